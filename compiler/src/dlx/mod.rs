//! The back end for DLX, on the machine IR and register allocator that RISC-V uses.
//!
//! | Register | Use |
//! |---|---|
//! | R1 to RN | Values. The first eight arguments arrive here, and the result leaves in R1. |
//! | R27 | Holds an offset or an address that is too long for its instruction. |
//! | R29, R30, R31 | The stack pointer, the top of the globals, the return address. |
//!
//! A caller saves what it needs of the registers that the callee writes. A frame holds, upward
//! from R29: the return address, the further arguments of calls, spilled values, and arrays.

mod data;
mod emit;
mod program;
mod select;

use std::ops::RangeInclusive;

use cranelift_entity::SecondaryMap;
use rvkit_isa::dlx;
use rvkit_source::{Diagnostic, Span};

use crate::backend::{self, Goal, Machine, Reg, RegSet};
use crate::ir::{self, FuncId, Module};
use crate::opt;
use data::Globals;
pub use program::{Line, Program};

/// How many registers the allocator can be given.
pub const REGISTER_COUNTS: RangeInclusive<u8> = 3..=26;

/// What the optimizer may assume of DLX.
pub const TARGET: opt::Target =
    opt::Target { multiply_high: false, jump_tables: false, vectors: false };

const MAX_REGISTER_ARGUMENTS: usize = 8;

/// Compiles an optimized module, keeping its values in R1 to R`registers`.
///
/// The module may use only words, direct calls and Smpl's [primitives](crate::smpl::Primitive).
pub fn compile(module: &Module, registers: u8, goal: Goal) -> Result<Program, Diagnostic> {
    if !REGISTER_COUNTS.contains(&registers) {
        let (least, most) = REGISTER_COUNTS.into_inner();
        return Err(Diagnostic::error(None, format!("DLX takes {least} to {most} registers")));
    }
    let order = (1..=registers).map(Reg::physical).collect();
    let machine = Machine { order, callee_saved: RegSet::EMPTY };
    let mut context = Context {
        module,
        globals: Globals::lay_out(module),
        clobbers: SecondaryMap::with_default(machine.allocatable()),
        machine,
    };
    let mut functions = Vec::new();
    let callees_first = opt::calls::CallGraph::new(module).direct_groups();
    for id in callees_first.into_iter().flat_map(|group| group.members) {
        let mut code = select::function(&context, id)?;
        backend::allocate(&mut code, &context.machine, goal);
        context.clobbers[id] = code.insts().fold(RegSet::EMPTY, |all, inst| all | inst.writes());
        functions.push((id, emit::function(&context, id, code, goal)?));
    }
    // The program is entered at address 0.
    functions.sort_by_key(|&(id, _)| (module.entry != Some(id), id));
    Program::link(module, functions)
}

/// What is known of the whole program while its functions are compiled.
struct Context<'a> {
    module: &'a Module,
    globals: Globals,
    machine: Machine,
    /// What a call overwrites: everything, until the callee has been compiled.
    clobbers: SecondaryMap<FuncId, RegSet>,
}

impl Context<'_> {
    fn argument_registers(&self) -> &[Reg] {
        &self.machine.order[..self.machine.order.len().min(MAX_REGISTER_ARGUMENTS)]
    }
}

/// An operation of the machine IR. Its results and then its operands fill the register fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Op {
    /// An instruction with its constant, if it takes one. That may be of any size.
    Plain(dlx::Op, i32),
    /// Sets a register to a number.
    Number(i32),
    /// `LDW`, `STW` or `ADDI` at an offset in an area that is reached from R29 or R30.
    At(dlx::Op, Area, i32),
    Call(FuncId),
    /// Ends a block with a conditional branch.
    Branch(dlx::Op),
    Return,
    OpenFrame,
    CloseFrame,
}

/// Memory at a distance from R30 or R29 that is known at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Area {
    Globals,
    Slot(ir::Slot),
    /// The arguments that the function finds on the stack.
    Incoming,
    /// The arguments that it leaves there.
    Outgoing,
}

fn fits_field(constant: i32) -> bool {
    i16::try_from(constant).is_ok()
}

fn unsupported(span: Option<Span>, what: &str) -> Diagnostic {
    Diagnostic::error(span, format!("the DLX back end has no {what}"))
}
