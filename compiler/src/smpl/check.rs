//! Resolves names, and checks calls, indices and sizes.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use rvkit_source::{Diagnostic, Span};

use super::ast::{
    Builtin, Call, Callee, Condition, Expression, ExpressionKind, Name, Place, Program, Statement,
    StatementKind, Variable, VariableId,
};
use crate::frontend::{Recovered, declared_twice, point_at, suggest, wrong_argument_count};

/// The most integers that the global variables may hold together.
const MAX_GLOBAL_WORDS: u32 = 1 << 25;

/// The most integers that one routine's variables may hold together.
const MAX_LOCAL_WORDS: u32 = 1 << 20;

/// Resolves every name in `program` that can be.
pub fn check(mut program: Program) -> Recovered<Program> {
    let mut errors = Vec::new();
    let globals = Scope::declare(&program.globals, MAX_GLOBAL_WORDS, &mut errors);
    let signatures = signatures(&program, &mut errors);
    let mut check_body = |variables: &[Variable], void: Option<&Name>, body: &mut [Statement]| {
        let locals = Scope::declare(variables, MAX_LOCAL_WORDS, &mut errors);
        Checker { signatures: &signatures, globals: &globals, locals, void, errors: &mut errors }
            .statements(body);
    };
    for routine in &mut program.routines {
        let void = (!routine.returns_value).then_some(&routine.name);
        check_body(&routine.variables, void, &mut routine.body);
    }
    check_body(&[], None, &mut program.body);
    Recovered::new(program, errors)
}

/// What a call needs to know of its callee.
struct Signature {
    callee: Callee,
    parameter_count: usize,
    returns_value: bool,
    /// A built-in has no declaration.
    declared: Option<Span>,
}

/// The built-ins and the program's routines, which may hide them.
fn signatures(program: &Program, errors: &mut Vec<Diagnostic>) -> FxHashMap<String, Signature> {
    let mut signatures = FxHashMap::default();
    for (name, builtin) in Builtin::NAMES {
        let signature = Signature {
            callee: Callee::Builtin(builtin),
            parameter_count: builtin.parameter_count(),
            returns_value: builtin.returns_value(),
            declared: None,
        };
        signatures.insert(name.to_owned(), signature);
    }
    for (index, routine) in program.routines.iter().enumerate() {
        if let Some(first) = signatures.get(&routine.name.text).and_then(|it| it.declared) {
            errors.push(declared_twice(&routine.name.text, routine.name.span, Some(first)));
            continue;
        }
        let signature = Signature {
            callee: Callee::Routine(index),
            parameter_count: routine.parameter_count,
            returns_value: routine.returns_value,
            declared: Some(routine.name.span),
        };
        signatures.insert(routine.name.text.clone(), signature);
    }
    signatures
}

/// Variables by name, each with its index.
struct Scope<'a>(FxHashMap<&'a str, (usize, &'a Variable)>);

impl<'a> Scope<'a> {
    fn declare(variables: &'a [Variable], max_words: u32, errors: &mut Vec<Diagnostic>) -> Self {
        let mut scope = FxHashMap::<_, (_, &Variable)>::default();
        let mut words = 0u32;
        for (index, variable) in variables.iter().enumerate() {
            let Name { text, span } = &variable.name;
            match scope.entry(text.as_str()) {
                Entry::Vacant(entry) => _ = entry.insert((index, variable)),
                Entry::Occupied(first) => {
                    errors.push(declared_twice(text, *span, Some(first.get().1.name.span)));
                }
            }
            let fitted = words <= max_words;
            words = words.saturating_add(variable.words());
            if variable.words() == 0 {
                errors.push(Diagnostic::error(*span, format!("`{text}` has a size of 0")));
            } else if fitted && words > max_words {
                let limit =
                    format!("the variables of this scope hold at most {max_words} integers");
                errors.push(Diagnostic::error(*span, format!("`{text}` is too large")).note(limit));
            }
        }
        Scope(scope)
    }
}

/// Checks one body.
struct Checker<'a> {
    signatures: &'a FxHashMap<String, Signature>,
    globals: &'a Scope<'a>,
    locals: Scope<'a>,
    /// The routine being checked, if it returns nothing.
    void: Option<&'a Name>,
    errors: &'a mut Vec<Diagnostic>,
}

impl<'a> Checker<'a> {
    fn statements(&mut self, statements: &mut [Statement]) {
        for statement in statements {
            match &mut statement.kind {
                StatementKind::Let { place, value } => {
                    self.place(place);
                    self.expression(value);
                }
                StatementKind::Call(call) => _ = self.call(call),
                StatementKind::If { condition, then_body, else_body } => {
                    self.condition(condition);
                    self.statements(then_body);
                    self.statements(else_body);
                }
                StatementKind::While { condition, body } => {
                    self.condition(condition);
                    self.statements(body);
                }
                StatementKind::Return(None) => {}
                StatementKind::Return(Some(value)) => {
                    self.expression(value);
                    if let Some(Name { text, span }) = self.void {
                        let message = format!("`{text}` cannot return a value");
                        let error = Diagnostic::error(value.span, message)
                            .related(*span, "declared without a result");
                        self.errors.push(error);
                    }
                }
            }
        }
    }

    fn condition(&mut self, condition: &mut Condition) {
        self.expression(&mut condition.left);
        self.expression(&mut condition.right);
    }

    fn expression(&mut self, expression: &mut Expression) {
        match &mut expression.kind {
            ExpressionKind::Number(_) => {}
            ExpressionKind::Place(place) => self.place(place),
            ExpressionKind::Call(call) => {
                if let Some(signature) = self.call(call)
                    && !signature.returns_value
                {
                    let message = format!("`{}` returns no value", call.name.text);
                    self.misuse(Diagnostic::error(call.span, message), signature.declared);
                }
            }
            ExpressionKind::Chain { first, rest } => {
                self.expression(first);
                rest.iter_mut().for_each(|(_, operand)| self.expression(operand));
            }
        }
    }

    fn place(&mut self, place: &mut Place) {
        place.indices.iter_mut().for_each(|index| self.expression(index));
        let name = place.name.text.as_str();
        let (id, variable) = match (self.locals.0.get(name), self.globals.0.get(name)) {
            (Some(&(index, variable)), _) => (VariableId::Local(index), variable),
            (None, Some(&(index, variable))) => (VariableId::Global(index), variable),
            (None, None) => {
                let visible = self.locals.0.keys().chain(self.globals.0.keys()).copied();
                let mut error = self.undeclared("variable", &place.name, visible);
                if self.signatures.contains_key(name) {
                    error = error.help(format!("to run the routine, write `call {name}`"));
                }
                return self.errors.push(error);
            }
        };
        place.resolved = Some(id);
        let (wanted, given) = (variable.dimensions.len(), place.indices.len());
        if wanted != given {
            let message = match wanted {
                0 => format!("`{name}` is not an array"),
                1 => format!("`{name}` takes 1 index, but is given {given}"),
                _ => format!("`{name}` takes {wanted} indices, but is given {given}"),
            };
            self.misuse(Diagnostic::error(place.span, message), Some(variable.name.span));
        }
    }

    fn call(&mut self, call: &mut Call) -> Option<&'a Signature> {
        call.arguments.iter_mut().for_each(|argument| self.expression(argument));
        let name = &call.name.text;
        let Some(signature) = self.signatures.get(name) else {
            let known = self.signatures.keys().map(String::as_str);
            self.errors.push(self.undeclared("routine", &call.name, known));
            return None;
        };
        call.resolved = Some(signature.callee);
        let (wanted, given) = (signature.parameter_count, call.arguments.len());
        if wanted != given {
            self.misuse(wrong_argument_count(name, call.span, wanted, given), signature.declared);
        }
        Some(signature)
    }

    fn misuse(&mut self, error: Diagnostic, declared: Option<Span>) {
        self.errors.push(point_at(error, declared, "declared here"));
    }

    fn undeclared<'n>(
        &self,
        kind: &str,
        Name { text, span }: &Name,
        known: impl Iterator<Item = &'n str>,
    ) -> Diagnostic {
        let error = Diagnostic::error(*span, format!("there is no {kind} `{text}`"));
        suggest(error, text, known, self.errors)
    }
}
