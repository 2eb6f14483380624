//! The runtime routines that compiled code calls, which are in `runtime/guest/chocopy`.

use rustc_hash::FxHashMap;

use super::Body;
use crate::chocopy::ast::Expr;
use crate::ir::Type::{Int, Ref, Void};
use crate::ir::{self, Effects, Range, RoutineId, Terminator, Value};

/// A run-time error that compiled code detects.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Failure {
    /// `print` or `len` cannot take its argument.
    Print,
    Len,
    DivisionByZero,
    IterateNone,
    LenNone,
    OnNone,
    IndexNone,
    OutOfBounds,
}

impl Failure {
    fn routine(self) -> &'static str {
        match self {
            Failure::Print => "_error_print",
            Failure::Len => "_error_len",
            Failure::DivisionByZero => "_error_div_zero",
            Failure::IterateNone => "_error_iterate_none",
            Failure::LenNone => "_error_len_none",
            Failure::OnNone => "_error_none",
            Failure::IndexNone => "_list_index_none",
            Failure::OutOfBounds => "_list_index_oob",
        }
    }

    /// What its routine is given, for the sake of the report: a descriptor, or an index and a
    /// length.
    fn params(self) -> &'static [ir::Type] {
        match self {
            Failure::Print | Failure::Len => &[Ref],
            Failure::OutOfBounds => &[Int, Int],
            _ => &[],
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Routine {
    Malloc,
    Input,
    PrintInt,
    PrintBool,
    PrintStr,
    StrEq,
    StrConcat,
    ListConcat,
    /// One routine under two names, for an element that is an integer and one that is not.
    ListAppend(ir::Type),
    ListExtend(ir::Type),
    StrExtend,
    Fail(Failure),
}

/// The routines declared so far.
pub(super) type Routines = FxHashMap<Routine, RoutineId>;

impl Routine {
    fn declaration(self) -> ir::Routine {
        let copies = Effects { reads: true, ..Effects::ALLOCATES };
        let grows = Effects { grows: true, ..copies };
        let (name, params, result, effects): (_, &[_], _, _) = match self {
            Routine::Malloc => ("_malloc", &[Int], Ref, Effects::ALLOCATES),
            Routine::Input => ("_input", &[], Ref, Effects { allocates: true, ..Effects::IO }),
            Routine::PrintInt => ("_print_int", &[Int], Void, Effects::IO),
            Routine::PrintBool => ("_print_bool", &[Int], Void, Effects::IO),
            Routine::PrintStr => ("_print_str", &[Ref], Void, Effects::IO),
            Routine::StrEq => ("_str_eq", &[Ref, Ref], Int, Effects::NONE),
            Routine::StrConcat => ("_str_concat", &[Ref, Ref], Ref, Effects::ALLOCATES),
            Routine::ListConcat => ("_list_concat", &[Ref, Ref, Ref], Ref, copies),
            Routine::ListAppend(Int) => ("_list_append_int", &[Ref, Int, Ref], Ref, copies),
            Routine::ListAppend(_) => ("_list_append", &[Ref, Ref, Ref], Ref, copies),
            Routine::ListExtend(Int) => ("_list_extend_int", &[Ref, Int, Ref, Int], Ref, grows),
            Routine::ListExtend(_) => ("_list_extend", &[Ref, Ref, Ref, Int], Ref, grows),
            Routine::StrExtend => {
                ("_str_extend", &[Ref, Ref, Int], Ref, Effects { reads: false, ..grows })
            }
            Routine::Fail(failure) => (failure.routine(), failure.params(), Void, Effects::EXITS),
        };
        let range = match result {
            Ref => Range::NON_NULL,
            Int => Range::BOOL,
            Void => Range::ANY,
        };
        let clobbers = rvkit_runtime::clobbers(name);
        let repeated_by =
            matches!(self, Routine::ListExtend(_)).then(|| name.replace("extend", "repeat"));
        ir::Routine {
            range,
            clobbers,
            repeated_by,
            ..ir::Routine::new(name, params, result, effects)
        }
    }
}

impl Body<'_, '_> {
    pub(super) fn routine(&mut self, routine: Routine) -> RoutineId {
        let unit = &mut *self.unit;
        *unit.routines.entry(routine).or_insert_with(|| {
            let mut declaration = routine.declaration();
            if routine == Routine::StrEq {
                declaration.identity_on = Some(unit.layout.characters(&mut unit.module).data);
            }
            unit.module.routines.push(declaration)
        })
    }

    pub(super) fn call_routine(&mut self, routine: Routine, args: &[Value]) -> Value {
        let id = self.routine(routine);
        self.code.call_routine(self.unit.module[id].result, id, args)
    }

    /// Fails if `condition` is zero or null.
    pub(super) fn check(&mut self, condition: Value, failure: Failure) {
        let routine = self.routine(Routine::Fail(failure));
        self.code.check(condition, routine);
    }

    /// Runs `checks`, whose failure the report blames on `operand`.
    pub(super) fn blaming(&mut self, operand: &Expr, checks: impl FnOnce(&mut Self)) {
        let outer = self.code.span.replace(operand.span);
        checks(self);
        self.code.span = outer;
    }

    /// Fails unless `condition` holds, as `argument` has the wrong type: that of `descriptor`.
    pub(super) fn check_type(
        &mut self,
        condition: Value,
        failure: Failure,
        argument: &Expr,
        descriptor: Value,
    ) {
        let (right, wrong) = (self.code.block(), self.code.cold_block());
        self.code.branch(condition, right, wrong);
        self.code.switch_to(wrong);
        self.blaming(argument, |this| {
            this.call_routine(Routine::Fail(failure), &[descriptor]);
            this.code.terminate(Terminator::Unreachable);
        });
        self.code.switch_to(right);
    }

    /// As [`Body::check_type`], for a type that is always wrong. It is still a branch, so that the
    /// code after it gets its own warnings.
    pub(super) fn refuse(&mut self, failure: Failure, argument: &Expr, descriptor: Value) {
        let never = self.code.int(0);
        self.check_type(never, failure, argument, descriptor);
    }
}
