//! Warns of scalars that may be read before they are assigned, once for each.
//!
//! Within a body this is definite assignment, as in Java. Across bodies it warns only where it is
//! sure: a global that any routine assigns counts as assigned after any call, and inside a routine
//! a global counts as assigned if any statement of the program assigns it.

use rustc_hash::FxHashSet;
use rvkit_source::Diagnostic;

use super::ast::{Call, Callee, Place, Program, Statement, StatementKind, VariableId};
use super::visit::{Visitor, walk_call, walk_place, walk_statement};

/// The warnings for a checked program.
pub fn uninitialized_reads(program: &Program) -> Vec<Diagnostic> {
    let mut in_routines = AssignedGlobals::default();
    program.routines.iter().for_each(|routine| in_routines.visit_routine(routine));
    let mut anywhere = AssignedGlobals::default();
    anywhere.visit_program(program);

    let mut flow = DefiniteAssignment::default();
    for routine in &program.routines {
        flow.start_body(Some(&anywhere));
        flow.assigned.extend((0..routine.parameter_count).map(VariableId::Local));
        flow.visit_block(&routine.body);
    }
    flow.start_body(None);
    flow.assigned_by_calls = Some(&in_routines);
    flow.visit_block(&program.body);
    flow.warnings
}

#[derive(Default)]
struct AssignedGlobals(FxHashSet<VariableId>);

impl Visitor<'_> for AssignedGlobals {
    fn visit_statement(&mut self, statement: &Statement) {
        if let StatementKind::Let { place, .. } = &statement.kind
            && let global @ VariableId::Global(_) = place.variable()
        {
            self.0.insert(global);
        }
        walk_statement(self, statement);
    }
}

#[derive(Default)]
struct DefiniteAssignment<'a> {
    /// The variables assigned on every path to here.
    assigned: FxHashSet<VariableId>,
    /// The same variables in the order of their assignment, so that a branch's can be undone after
    /// it.
    trail: Vec<VariableId>,
    /// Globals that another body may have assigned by now.
    assigned_elsewhere: Option<&'a AssignedGlobals>,
    assigned_by_calls: Option<&'a AssignedGlobals>,
    returned: bool,
    warned_locals: FxHashSet<usize>,
    warned_globals: FxHashSet<usize>,
    warnings: Vec<Diagnostic>,
}

impl<'a> DefiniteAssignment<'a> {
    fn start_body(&mut self, assigned_elsewhere: Option<&'a AssignedGlobals>) {
        *self = DefiniteAssignment {
            assigned_elsewhere,
            warned_globals: std::mem::take(&mut self.warned_globals),
            warnings: std::mem::take(&mut self.warnings),
            ..DefiniteAssignment::default()
        };
    }

    fn assign(&mut self, variable: VariableId) {
        if self.assigned.insert(variable) {
            self.trail.push(variable);
        }
    }

    /// Visits a block that may not run. Gives what it assigns, or `None` if it always returns.
    fn branch(&mut self, block: &[Statement]) -> Option<FxHashSet<VariableId>> {
        let mark = self.trail.len();
        self.visit_block(block);
        let assigned: FxHashSet<_> = self.trail.drain(mark..).collect();
        assigned.iter().for_each(|variable| _ = self.assigned.remove(variable));
        (!std::mem::take(&mut self.returned)).then_some(assigned)
    }
}

impl Visitor<'_> for DefiniteAssignment<'_> {
    fn visit_statement(&mut self, statement: &Statement) {
        match &statement.kind {
            _ if self.returned => {}
            StatementKind::Let { place, value } => {
                self.visit_expression(value);
                walk_place(self, place);
                self.assign(place.variable());
            }
            StatementKind::Call(call) => self.visit_call(call),
            StatementKind::If { condition, then_body, else_body } => {
                self.visit_condition(condition);
                match (self.branch(then_body), self.branch(else_body)) {
                    (Some(a), Some(b)) => a.intersection(&b).for_each(|&it| self.assign(it)),
                    (Some(a), None) | (None, Some(a)) => a.iter().for_each(|&it| self.assign(it)),
                    (None, None) => self.returned = true,
                }
            }
            StatementKind::While { condition, body } => {
                self.visit_condition(condition);
                self.branch(body);
            }
            StatementKind::Return(_) => {
                walk_statement(self, statement);
                self.returned = true;
            }
        }
    }

    fn visit_place(&mut self, place: &Place) {
        walk_place(self, place);
        let variable = place.variable();
        let is_set = !place.indices.is_empty()
            || self.assigned.contains(&variable)
            || self.assigned_elsewhere.is_some_and(|globals| globals.0.contains(&variable));
        let is_news = !is_set
            && match variable {
                VariableId::Global(index) => self.warned_globals.insert(index),
                VariableId::Local(index) => self.warned_locals.insert(index),
            };
        if is_news {
            let message = format!("`{}` may be used uninitialized", place.name.text);
            let warning = Diagnostic::warning(place.span, message).label("it is 0 until assigned");
            self.warnings.push(warning);
        }
    }

    fn visit_call(&mut self, call: &Call) {
        walk_call(self, call);
        if let Callee::Routine(_) = call.callee() {
            self.assigned_elsewhere = self.assigned_elsewhere.or(self.assigned_by_calls);
        }
    }
}
