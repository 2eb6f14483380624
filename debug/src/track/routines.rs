//! Which labels of hand-written code start a routine, and so where a routine must not run on.
//!
//! A label that `jal` leads to need not be one, since beginners write `jal` for `j`.

use std::ops::Range;

use rustc_hash::FxHashSet;
use rvkit_isa::{Class, Inst, Reg};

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
        .filter(|code| program.instructions(code.clone()).any(|(_, inst)| inst == Inst::RET))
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
            None => inst.op.class() != Class::Jump || inst == Inst::RET,
        };
        stays && inst.writes() != Some(Reg::A1)
    })
}
