//! The standard calling convention, and what compiled code agrees on with the runtime library.

use rvkit_isa::{Reg as X, RegSet as Xs};

use crate::backend::{Machine, Reg, RegSet};
use crate::ir::{FuncId, Module, Routine};

pub const ZERO: Reg = reg(X::ZERO);
pub const RA: Reg = reg(X::RA);
pub const SP: Reg = reg(X::SP);
pub const RESULT: Reg = reg(X::A0);
/// Holds the address of an indirect call. A jump through `t0` would look like a return.
pub const CALLEE: Reg = reg(X::T2);
/// Never allocated: it serves within one operation, as it does in the assembler's `tail`.
pub const SCRATCH: X = X::T1;

pub const CALLEE_SAVED: RegSet = set(Xs::CALLEE_SAVED);
pub const CALLER_SAVED: RegSet = set(Xs::CALLER_SAVED.without(X::RA).without(SCRATCH));

pub const WORD: i32 = 4;
pub const STACK_ALIGNMENT: u32 = 16;

/// The routine that allocates, by moving [`HEAP_POINTER`] up. Compiled code may do that itself.
pub const ALLOCATOR: &str = "_malloc";
/// The forms of it that the runtime's other routines call.
pub const INNER_ALLOCATORS: [&str; 2] = ["_malloc_to_join", "_malloc_to_append"];
pub const HEAP_POINTER: X = X::TP;
/// How far [`HEAP_POINTER`] may go. It is reserved only in a program that allocates.
pub const HEAP_LIMIT: X = X::S11;
/// Makes room below [`HEAP_LIMIT`] for an object whose size fits an immediate. It keeps every
/// register but `ra`.
pub const REFILL: &str = "_refill";
pub const COLLECTOR: &str = "_collect";
pub const MOVER: &str = "_move_objects";

/// The order in which registers are tried. The first argument registers come late, to leave them
/// free for the values that are passed in them.
const ORDER: [X; 26] = [
    X::T0,
    X::A7,
    X::A6,
    X::A5,
    X::A4,
    X::A3,
    X::A2,
    X::A1,
    X::A0,
    X::T2,
    X::T3,
    X::T4,
    X::T5,
    X::T6,
    X::S0,
    X::S1,
    X::S2,
    X::S3,
    X::S4,
    X::S5,
    X::S6,
    X::S7,
    X::S8,
    X::S9,
    X::S10,
    X::S11,
];

pub const fn reg(x: X) -> Reg {
    Reg::physical(x.number() as u8)
}

/// The instruction set's name for an allocated register.
pub fn x(reg: Reg) -> X {
    X::new(reg.number().into())
}

const fn set(xs: Xs) -> RegSet {
    RegSet::from_bits(xs.0)
}

/// The registers of the first arguments. The others go on the stack, in order from `sp`.
pub fn arguments() -> impl ExactSizeIterator<Item = Reg> {
    X::ARGUMENTS.into_iter().map(reg)
}

/// What a call of `routine` overwrites, its result aside.
pub fn clobbers(routine: &Routine) -> RegSet {
    routine.clobbers.map_or(CALLER_SAVED, set) & CALLER_SAVED
}

/// Whether `id` has a caller whose registers it must keep. The entry function ends the program.
pub fn returns(module: &Module, id: FuncId) -> bool {
    module.entry != Some(id)
}

/// The registers for the allocator, without those that are `reserved`.
pub fn machine(returns: bool, reserved: Xs) -> Machine {
    let order = ORDER.into_iter().filter(|&x| !reserved.contains(x)).map(reg).collect();
    let callee_saved = if returns { CALLEE_SAVED - set(reserved) } else { RegSet::EMPTY };
    Machine { order, callee_saved }
}
