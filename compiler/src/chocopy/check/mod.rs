//! Name resolution and type checking (manual, chapters 2 and 5).
//!
//! What is in error gets [`Type::UNKNOWN`], or no binding, and causes no further message.

mod advice;
mod berkeley;
mod declaration;
mod expression;
mod statement;

use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_source::{Diagnostic, Span};

use self::berkeley::Violation;
pub(super) use self::berkeley::as_berkeley_does;
use super::ast::{Name, Program};
use super::symbols::{Binding, ClassId, FunctionId, Owner, Symbols};
use super::types::Type;
use crate::frontend::{Recovered, point_at, suggest};

/// A checked program. Unless it has errors, every name is bound and every expression typed.
#[derive(Clone, Debug)]
pub struct Checked {
    pub program: Program,
    pub symbols: Symbols,
}

/// Checks a parsed program.
pub fn check(mut program: Program) -> Recovered<Checked> {
    let Checker { symbols, errors, .. } = Checker::run(&mut program, Recovery::Unknown);
    Recovered::new(Checked { program, symbols }, errors)
}

/// Which type to give an expression that has an error, so that checking can go on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Recovery {
    Unknown,
    /// The one that Berkeley's reference compiler gives it.
    Berkeley,
}

/// The names that one function, or the program, declares. A faulty declaration binds `None`.
type Scope = FxHashMap<String, Option<Binding>>;

struct Checker {
    symbols: Symbols,
    /// The globals, then each enclosing function.
    scopes: Vec<Scope>,
    /// The classes by name. Annotations look here, since no variable hides a class from them.
    class_names: FxHashMap<String, Type>,
    /// Classes whose superclass could not be found. They might have inherited any member, so a
    /// missing one is not reported.
    unknown_superclass: FxHashSet<ClassId>,
    function: Option<FunctionId>,
    recovery: Recovery,
    errors: Vec<Diagnostic>,
    /// The same errors as Berkeley's compiler sees them, each with the span of its node.
    violations: Vec<(Span, Violation)>,
}

impl Checker {
    fn run(program: &mut Program, recovery: Recovery) -> Checker {
        let symbols = Symbols::predefined();
        let classes = symbols.classes.iter().map(|(id, class)| (&class.name, Binding::Class(id)));
        let functions = symbols.functions.iter().filter(|(_, f)| f.owner == Owner::Program);
        let functions = functions.map(|(id, function)| (&function.name, Binding::Function(id)));
        let globals = classes.chain(functions).map(|(name, binding)| (name.clone(), Some(binding)));
        let class_names = symbols.classes.iter().map(|(id, it)| (it.name.clone(), Type::of(id)));
        let mut checker = Checker {
            scopes: vec![globals.collect()],
            class_names: class_names.collect(),
            symbols,
            unknown_superclass: FxHashSet::default(),
            function: None,
            recovery,
            errors: Vec::new(),
            violations: Vec::new(),
        };
        checker.program(program);
        checker
    }

    /// Records `error` for the user, and the same `violation` at `node` for Berkeley's JSON.
    fn report(&mut self, error: Diagnostic, node: Span, violation: Violation) {
        self.errors.push(error);
        self.violations.push((node, violation));
    }

    /// The type to go on with after an error. `theirs` is the one that Berkeley's compiler uses.
    fn recover(&self, theirs: Type) -> Type {
        if self.recovery == Recovery::Berkeley { theirs } else { Type::UNKNOWN }
    }

    /// Looks `name` up and records its binding, which `wanted` accepts or refuses. The error is
    /// `None` if the name's declaration has already been reported.
    fn resolve<T>(
        &self,
        name: &mut Name,
        sought: &str,
        wanted: impl FnOnce(Binding) -> Option<T>,
    ) -> Result<T, Option<Diagnostic>> {
        let found = self.lookup(&name.text).ok_or_else(|| self.unknown_name(name, sought))?;
        name.binding = found;
        let binding = found.ok_or(None)?;
        wanted(binding).ok_or_else(|| Some(self.wrong_kind(name, binding, &format!("a {sought}"))))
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

    /// The error for a `name` that is bound to something other than what is `wanted`.
    fn wrong_kind(&self, name: &Name, binding: Binding, wanted: &str) -> Diagnostic {
        let message = format!("`{}` is {}, not {wanted}", name.text, self.describe(binding));
        self.defined_here(Diagnostic::error(name.span, message), binding, "defined here")
    }
}
