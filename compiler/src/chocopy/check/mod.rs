//! Name resolution and type checking (manual, chapters 2 and 5).
//!
//! What is in error gets [`Type::UNKNOWN`], or no binding, and causes no further message.

mod advice;
mod declaration;
mod expression;
mod statement;

use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_source::{Diagnostic, Span};

use super::ast::{Name, Program};
use super::symbols::{Binding, ClassId, FunctionId, Owner, Symbols};
use super::types::Type;
use crate::frontend::{point_at, suggest, unless_errors};

/// A program with no errors, every name bound and every expression typed.
#[derive(Clone, Debug)]
pub struct Checked {
    pub program: Program,
    pub symbols: Symbols,
}

/// Checks a parsed program, or gives all its errors.
pub fn check(mut program: Program) -> Result<Checked, Vec<Diagnostic>> {
    let symbols = Symbols::predefined();
    let classes = symbols.classes.iter().map(|(id, class)| (&class.name, Binding::Class(id)));
    let functions = symbols.functions.iter().filter(|(_, f)| f.owner == Owner::Program);
    let functions = functions.map(|(id, function)| (&function.name, Binding::Function(id)));
    let globals = classes.chain(functions).map(|(name, binding)| (name.clone(), Some(binding)));
    let mut checker = Checker {
        scopes: vec![globals.collect()],
        class_names: symbols.classes.iter().map(|(id, c)| (c.name.clone(), Type::of(id))).collect(),
        symbols,
        orphans: FxHashSet::default(),
        function: None,
        errors: Vec::new(),
    };
    checker.program(&mut program);
    unless_errors(Checked { program, symbols: checker.symbols }, checker.errors)
}

/// The names that one function, or the program, declares. A faulty declaration binds `None`.
type Scope = FxHashMap<String, Option<Binding>>;

struct Checker {
    symbols: Symbols,
    /// The globals, then each enclosing function.
    scopes: Vec<Scope>,
    /// What a name means in an annotation, where nothing shadows a class.
    class_names: FxHashMap<String, Type>,
    /// Classes whose superclass is in error, and which may so have any member.
    orphans: FxHashSet<ClassId>,
    function: Option<FunctionId>,
    errors: Vec<Diagnostic>,
}

impl Checker {
    /// What `name` means here, after reporting it if it means nothing.
    fn resolve(&mut self, name: &mut Name, sought: &str) -> Option<Binding> {
        if let Some(binding) = self.lookup(&name.text) {
            name.binding = binding;
            return binding;
        }
        self.errors.push(self.unknown_name(name, sought));
        None
    }

    /// The innermost entry for `name`, if there is one.
    fn lookup(&self, name: &str) -> Option<Option<Binding>> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name)).copied()
    }

    fn unknown_name(&self, Name { text, span, .. }: &Name, sought: &str) -> Diagnostic {
        let error = Diagnostic::error(*span, format!("there is no {sought} `{text}`"));
        if self.enclosing_class().is_some_and(|class| self.symbols.member(class, text).is_some()) {
            return error.fix(*span, format!("self.{text}"), "reach a member through its object");
        }
        if let Some(advice) = advice::for_name(text) {
            return error.help(advice);
        }
        let visible = self.scopes.iter().flat_map(|scope| scope.keys().map(String::as_str));
        suggest(error, text, visible.chain(["True", "False", "None"]), &self.errors)
    }

    /// The class whose method is being checked.
    fn enclosing_class(&self) -> Option<ClassId> {
        match self.symbols[self.function?].owner {
            Owner::Class(class) => Some(class),
            _ => None,
        }
    }

    /// Points `error` at the definition of `binding`, if the program has one.
    fn defined_here(&self, error: Diagnostic, binding: Binding, text: &str) -> Diagnostic {
        point_at(error, self.symbols.definition(binding), text)
    }

    /// The error, if a `found` at `span` does not fit an `expected`.
    fn mismatch(&self, span: Span, found: Type, expected: Type) -> Option<Diagnostic> {
        if self.symbols.fits(found, expected) {
            return None;
        }
        let message = format!("expected {}, found {}", self.show(expected), self.show(found));
        let error = Diagnostic::error(span, message);
        Some(match (found.element(), expected.element()) {
            (Some(found), Some(expected)) if self.symbols.fits(found, expected) => {
                error.note("a list fits only a list of exactly the same element type")
            }
            _ if found == Type::NONE => error.note("an `int`, `bool` or `str` is never `None`"),
            _ => error,
        })
    }

    /// A type as a message names it.
    fn show(&self, ty: Type) -> String {
        match ty {
            Type::NONE => "`None`".into(),
            Type::EMPTY => "`[]`".into(),
            _ => format!("`{}`", self.symbols.type_name(ty)),
        }
    }

    /// The kind of thing that a binding is, with its article.
    fn describe(&self, binding: Binding) -> &'static str {
        match binding {
            Binding::Class(_) => "a class",
            Binding::Variable(variable) => match self.symbols[variable].owner {
                Owner::Class(_) => "an attribute",
                _ => "a variable",
            },
            Binding::Function(function) => match self.symbols[function].owner {
                Owner::Class(_) => "a method",
                _ => "a function",
            },
        }
    }

    /// Reports that `name` is bound to something other than what is `wanted`.
    fn wrong_kind(&mut self, name: &Name, binding: Binding, wanted: &str) {
        let message = format!("`{}` is {}, not {wanted}", name.text, self.describe(binding));
        let error = Diagnostic::error(name.span, message);
        self.errors.push(self.defined_here(error, binding, "defined here"));
    }
}
