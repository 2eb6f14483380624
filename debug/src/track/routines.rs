//! Which labels of hand-written code start a routine, and so where a routine must not run on.
//!
//! A label that `jal` leads to need not be one, since beginners write `jal` for `j`.

use std::ops::Range;

use rustc_hash::FxHashSet;
use rvkit_isa::{Class, Inst, JumpKind, Reg};

use crate::Program;
use crate::info::Symbols;

/// The code of each routine that returns, and that is declared as one or is truly called.
pub(super) fn returning(program: &Program) -> impl Iterator<Item = Range<u32>> {
    let symbols = &program.info.symbols;
    let true_calls = symbols.calls().iter().filter(|call| expects_return(symbols, call.next));
    let called: FxHashSet<u32> = true_calls.map(|call| call.target).collect();
    symbols
        .routines()
        // Start-up code often runs on into `main`.
        .filter(move |(_, it)| called.contains(&it.address) || it.declared && it.name != "main")
        .map(|(code, _)| code)
        .filter(|code| program.instructions(code.clone()).any(|(_, inst)| is_ret(inst)))
}

/// Whether the call before `next` is surely meant to return: only a return can lead there.
pub(super) fn expects_return(symbols: &Symbols, next: u32) -> bool {
    symbols.at(next).is_none_or(|label| label.address != next) && symbols.is_code(next)
}

/// Whether a routine neither writes `a1` nor leads to other code, which might.
pub(super) fn ignores_a1(program: &Program, routine: &Range<u32>) -> bool {
    program.instructions(routine.clone()).all(|(pc, inst)| {
        let stays = match inst.target(pc) {
            Some(target) => routine.contains(&target),
            None => inst.op.class() != Class::Jump || is_ret(inst),
        };
        stays && inst.writes() != Some(Reg::A1)
    })
}

/// Whether it returns through `ra`. The other link register, `t0`, serves for helpers that share
/// their caller's frame, and beginners jump through it too.
#[inline(always)]
pub(crate) fn is_ret(inst: Inst) -> bool {
    inst.jump_kind() == Some(JumpKind::Return) && inst.rs1 == Reg::RA
}

/// Whether it calls through `ra`.
#[inline(always)]
pub(super) fn is_standard_call(inst: Inst) -> bool {
    inst.jump_kind() == Some(JumpKind::Call) && inst.rd == Reg::RA
}
