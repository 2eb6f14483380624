//! Declarations. A scope's names are all entered before any body in it is checked.

use indexmap::IndexMap;
use rvkit_source::{Diagnostic, Span};

use super::berkeley::{Rule, Violation};
use super::statement::always_returns;
use super::{Checker, Scope, advice};
use crate::chocopy::ast::{
    Annotation, AnnotationKind, ClassDef, Declaration, FuncDef, Name, Program, TypedVar, VarDef,
};
use crate::chocopy::symbols::{
    Binding, Class, ClassId, Function, FunctionId, INIT, Owner, Variable,
};
use crate::chocopy::types::Type;
use crate::frontend::{declared_twice, suggest};

/// How many superclasses a class may have, `object` included.
const MAX_ANCESTORS: usize = 200;

impl Checker {
    pub(super) fn program(&mut self, program: &mut Program) {
        for declaration in &mut program.declarations {
            if let Declaration::Class(class) = declaration {
                self.reserve_class(&mut class.name);
            }
        }
        for declaration in &mut program.declarations {
            self.declare(declaration, Owner::Program);
        }
        self.bodies(&mut program.declarations);
        self.block(&mut program.statements);
    }

    /// Records `error` for a declaration of `name` that breaks `rule`.
    fn refuse(&mut self, error: Diagnostic, name: &Name, rule: Rule) {
        self.report(error, name.span, Violation::Declaration(rule, name.text.clone()));
    }

    /// Makes a class known to annotations, which may come before its definition.
    fn reserve_class(&mut self, name: &mut Name) {
        let class = self.symbols.classes.push(Class {
            name: name.text.clone(),
            span: Some(name.span),
            superclass: Some(ClassId::OBJECT),
            subclasses: Vec::new(),
            members: IndexMap::new(),
        });
        name.binding = Some(Binding::Class(class));
        self.class_names.entry(name.text.clone()).or_insert(Type::of(class));
    }

    fn declare(&mut self, declaration: &mut Declaration, owner: Owner) {
        match declaration {
            Declaration::Variable(def) => self.variable(def, owner),
            Declaration::Function(def) => self.signature(def, owner),
            Declaration::Class(def) => self.class(def),
            Declaration::Global(decl) => self.global(&mut decl.name),
            Declaration::Nonlocal(decl) => self.nonlocal(&mut decl.name),
        }
        self.enter(declaration.name(), owner);
    }

    /// Enters a name in the innermost scope, or among a class's members.
    fn enter(&mut self, name: &Name, owner: Owner) {
        let Name { text, span, binding } = name;
        let earlier = match owner {
            Owner::Class(class) => self.symbols[class].members.get(text).map(|&b| Some(b)),
            _ => self.scopes.last().and_then(|scope| scope.get(text).copied()),
        };
        if let Some(earlier) = earlier {
            let error = match earlier.map(|earlier| self.symbols.definition(earlier)) {
                Some(None) => Diagnostic::error(*span, format!("`{text}` is predefined")),
                first => declared_twice(text, *span, first.flatten()),
            };
            self.refuse(error, name, Rule::Duplicate);
        } else if let (Owner::Class(class), Some(member)) = (owner, *binding) {
            self.inherit(name, member, class);
            self.symbols.classes[class].members.insert(text.clone(), member);
        } else {
            if owner != Owner::Program && binding.is_some() && self.class_names.contains_key(text) {
                let error = Diagnostic::error(*span, format!("`{text}` is the name of a class"));
                self.refuse(error.note("nothing may shadow a class"), name, Rule::ShadowsClass);
            }
            if let Some(scope) = self.scopes.last_mut() {
                scope.insert(text.clone(), *binding);
            }
        }
    }

    fn variable(&mut self, def: &mut VarDef, owner: Owner) {
        let ty = self.annotation(&def.var.annotation);
        self.add_variable(&mut def.var, ty, owner);
        let found = self.expr(&mut def.value);
        if let Some(error) = self.mismatch(def.value.span, found, ty) {
            let error = error.related(def.var.annotation.span, "declared here");
            self.report(error, def.span, Violation::mismatch(ty, found));
        }
    }

    fn add_variable(&mut self, var: &mut TypedVar, ty: Type, owner: Owner) {
        let variable = Variable { name: var.name.text.clone(), span: var.name.span, owner, ty };
        var.name.binding = Some(Binding::Variable(self.symbols.variables.push(variable)));
    }

    fn signature(&mut self, def: &mut FuncDef, owner: Owner) {
        let params: Vec<_> = def.params.iter().map(|p| self.annotation(&p.annotation)).collect();
        let returns = def.returns.as_ref().map_or(Type::NONE, |returns| self.annotation(returns));
        if let Owner::Class(class) = owner {
            let class_name = &self.symbols[class].name;
            let own_type = self.class_names[class_name];
            if params.first().is_none_or(|&first| first != own_type && first != Type::UNKNOWN) {
                let message = "a method's first parameter must have the type of its class";
                let help = format!("start with `self: \"{class_name}\"`");
                let error = Diagnostic::error(def.name.span, message).help(help);
                self.refuse(error, &def.name, Rule::BadSelf);
            }
        }
        let (name, span) = (def.name.text.clone(), Some(def.name.span));
        let function = Function { name, span, owner, params, returns, overrides: None };
        def.name.binding = Some(Binding::Function(self.symbols.functions.push(function)));
    }

    fn class(&mut self, def: &mut ClassDef) {
        let Some(class) = def.name.class() else { return };
        let superclass = self.superclass(&mut def.superclass);
        self.symbols.classes[class].superclass = Some(superclass.unwrap_or(ClassId::OBJECT));
        self.symbols.classes[superclass.unwrap_or(ClassId::OBJECT)].subclasses.push(class);
        if superclass.is_none() {
            self.unknown_superclass.insert(class);
        }
        for member in &mut def.declarations {
            self.declare(member, Owner::Class(class));
        }
    }

    fn superclass(&mut self, name: &mut Name) -> Option<ClassId> {
        let text = name.text.clone();
        let is_defined = self.scopes[0].contains_key(&text);
        let rule = if is_defined { Rule::SuperclassNoClass } else { Rule::UndefinedSuperclass };
        let (message, rule) = match self.resolve(name, "class", Binding::class) {
            Err(_) if !is_defined && self.class_names.contains_key(&text) => {
                (format!("`{text}` must be defined before it is extended"), rule)
            }
            Err(error) => {
                self.refuse(error?, name, rule);
                return None;
            }
            Ok(class) if Type::of(class).is_value() => {
                (format!("`{text}` cannot be extended"), Rule::SpecialSuperclass)
            }
            Ok(class) if self.symbols.lineage(class).count() > MAX_ANCESTORS => {
                let message = format!("a class may have at most {MAX_ANCESTORS} superclasses");
                (message, Rule::SpecialSuperclass)
            }
            Ok(class) => return Some(class),
        };
        self.refuse(Diagnostic::error(name.span, message), name, rule);
        None
    }

    /// Checks a new member of `class` against the inherited one of the same name.
    fn inherit(&mut self, name: &Name, member: Binding, class: ClassId) {
        let Some(inherited) = self.symbols.member(class, &name.text) else { return };
        let (error, rule) = match (member, inherited) {
            (Binding::Function(method), Binding::Function(original)) => {
                self.symbols.functions[method].overrides = Some(original);
                if self.same_signature(method, original) {
                    return;
                }
                let message =
                    format!("`{}` does not match the method that it overrides", name.text);
                let note = match name.text.as_str() {
                    INIT => "`__init__` takes only `self`, and has no return type",
                    _ => "the parameters after the first, and the return type, must be the same",
                };
                (Diagnostic::error(name.span, message).note(note), Rule::BadOverride)
            }
            _ => {
                let kind = self.describe(inherited);
                let message = format!("`{}` is already {kind} of a superclass", name.text);
                (Diagnostic::error(name.span, message), Rule::Redefined)
            }
        };
        self.refuse(self.defined_here(error, inherited, "inherited from here"), name, rule);
    }

    fn same_signature(&self, a: FunctionId, b: FunctionId) -> bool {
        let same = |a: &Type, b: &Type| a == b || *a == Type::UNKNOWN || *b == Type::UNKNOWN;
        let (a, b) = (&self.symbols[a], &self.symbols[b]);
        a.params.len().max(1) == b.params.len().max(1)
            && a.params.iter().zip(&b.params).skip(1).all(|(a, b)| same(a, b))
            && same(&a.returns, &b.returns)
    }

    fn global(&mut self, name: &mut Name) {
        match self.scopes[0].get(&name.text) {
            Some(&binding @ Some(Binding::Variable(_))) => name.binding = binding,
            _ => {
                let message = format!("there is no global variable `{}`", name.text);
                let error = Diagnostic::error(name.span, message);
                let globals = self.scopes[0].keys().filter(|global| **global != name.text);
                let error = suggest(error, &name.text, globals.map(String::as_str), &self.errors);
                self.refuse(error, name, Rule::NotGlobal);
            }
        }
    }

    fn nonlocal(&mut self, name: &mut Name) {
        let outer = self.scopes.iter().rev().skip(1).find_map(|scope| scope.get(&name.text));
        let message = format!("no enclosing function has a variable `{}`", name.text);
        let error = Diagnostic::error(name.span, message);
        match outer {
            Some(&binding @ Some(Binding::Variable(variable))) => {
                if self.symbols[variable].owner == Owner::Program {
                    let error = error.help(format!("it is global: write `global {}`", name.text));
                    self.refuse(error, name, Rule::NotNonlocal);
                } else {
                    name.binding = binding;
                }
            }
            _ => self.refuse(error, name, Rule::NotNonlocal),
        }
    }

    fn annotation(&mut self, annotation: &Annotation) -> Type {
        match &annotation.kind {
            AnnotationKind::List(element) => self.annotation(element).list(),
            AnnotationKind::Class { name, quoted } => {
                if let Some(&ty) = self.class_names.get(name) {
                    return ty;
                }
                let (Span { file, start, end }, quote) = (annotation.span, u32::from(*quoted));
                let span = Span { file, start: start + quote, end: end - quote };
                let error = Diagnostic::error(span, format!("there is no class `{name}`"));
                let classes = self.class_names.keys().map(String::as_str);
                let error = match advice::for_class(name) {
                    Some(advice) => error.help(advice),
                    None => suggest(error, name, classes, &self.errors),
                };
                let broken = Violation::Declaration(Rule::UnknownClass, name.clone());
                self.report(error, annotation.span, broken);
                Type::UNKNOWN
            }
        }
    }

    /// Checks the bodies of the functions and methods among `declarations`.
    fn bodies(&mut self, declarations: &mut [Declaration]) {
        for declaration in declarations {
            match declaration {
                Declaration::Function(def) => self.function_body(def),
                Declaration::Class(def) => self.bodies(&mut def.declarations),
                _ => {}
            }
        }
    }

    fn function_body(&mut self, def: &mut FuncDef) {
        let Some(function) = def.name.function() else { return };
        let owner = Owner::Function(function);
        let outer = self.function.replace(function);
        self.scopes.push(Scope::default());
        for (index, param) in def.params.iter_mut().enumerate() {
            self.add_variable(param, self.symbols[function].params[index], owner);
            self.enter(&param.name, owner);
        }
        for declaration in &mut def.declarations {
            self.declare(declaration, owner);
        }
        self.bodies(&mut def.declarations);
        self.block(&mut def.body);
        let returns = self.symbols[function].returns;
        if returns.is_value() && !always_returns(&def.body) {
            let message = format!("`{}` does not return a value on every path", def.name.text);
            let note = format!("falling off its end gives `None`, not {}", self.show(returns));
            let error = Diagnostic::error(def.name.span, message).note(note);
            self.refuse(error, &def.name, Rule::MissingReturn);
        }
        self.scopes.pop();
        self.function = outer;
    }
}
