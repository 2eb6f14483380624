//! RISC-V operations in the machine IR. Registers are the instruction's `defs` and `uses`, in the
//! order `rd`; `rs1`, `rs2`.

use std::sync::Arc;

use rvkit_isa as isa;

use crate::backend;
use crate::ir::{self, ClassId, DataId, FuncId, GlobalId, RoutineId};

pub type Inst = backend::Inst<Op>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Arithmetic, with its immediate if it has one.
    Compute(isa::Op, i32),
    Li(i32),
    /// Takes an address that needs no register.
    La(Base, i32),
    /// A load or a store. The base, if it is a register, is the first operand.
    Memory(isa::Op, Base, i32, Alias),
    /// An instruction that the optimizer chose, without its scalar registers.
    Encoded(isa::Inst),
    /// Calls the error routine, from out of line, if the branch is taken.
    Check(isa::Op, RoutineId),
    /// Moves the heap pointer past a new object of so many bytes. It calls the runtime only if
    /// there is no room.
    Allocate(i32),
    /// Without a symbol, calls the address in its last operand.
    Call(Option<Symbol>),
    /// Follows a call that was given the slot's address, and so may have read all of it. It takes
    /// no code, and is dropped once the stack maps are made.
    KeepAlive(ir::Slot),
    /// Moves `sp` down by the size of the frame.
    OpenFrame,
    CloseFrame,

    // These end a block, as may a call that does not return.
    Branch(isa::Op),
    /// Jumps to the address stored at its operand. The table lists the block's targets by number.
    JumpThrough(Symbol, Arc<[u32]>),
    TailCall(Option<Symbol>),
    Return,
    /// Ends the program, with the status in `a0`.
    Exit,
    Unreachable,
}

/// What an address is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Register,
    Symbol(Symbol),
    /// The arguments that the function passes on the stack.
    Outgoing,
    /// Where the register is saved.
    Saved(backend::Reg),
    Slot(ir::Slot),
    /// The arguments that the function receives on the stack.
    Incoming,
}

/// Accesses with different aliases never touch the same memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alias {
    Class(ClassId),
    Global(GlobalId),
    /// A word of the frame whose address is never taken.
    Frame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Function(FuncId),
    Routine(RoutineId),
    Data(DataId),
    Global(GlobalId),
    /// The jump table of a block.
    Table(FuncId, ir::Block),
}

impl From<ir::Symbol> for Symbol {
    fn from(symbol: ir::Symbol) -> Symbol {
        match symbol {
            ir::Symbol::Function(function) => Symbol::Function(function),
            ir::Symbol::Data(data) => Symbol::Data(data),
        }
    }
}

/// The branch that is taken when `branch` is not.
pub fn inverse(branch: isa::Op) -> isa::Op {
    use isa::Op::*;
    match branch {
        Beq => Bne,
        Bne => Beq,
        Blt => Bge,
        Bge => Blt,
        Bltu => Bgeu,
        Bgeu => Bltu,
        _ => unreachable!("{branch:?} is not a branch"),
    }
}

/// Whether `number` can be the immediate of an `addi`, a load or a store.
pub fn fits(number: i32) -> bool {
    isa::Operand::Imm12.fits(number)
}
