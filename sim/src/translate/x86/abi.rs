//! The convention between translated functions, and the stubs that join them to Rust.
//!
//! Throughout, [`BASE`] holds the address of guest memory and [`FUEL`] the instructions left in the
//! slice. Across a call, a jump or a return, the [`PASSED`] guest registers are in fixed host
//! registers and the rest in the [`Scratch`] page. A function has no frame and saves nothing. It
//! returns in `eax` the pc at which the guest goes on, and a stub is passed its pc there.

use std::mem::offset_of;

use iced_x86::{Code, MemoryOperand};
use rvkit_isa::{Reg, RegSet};

use super::assembler::{Assembler, Condition, Host, Piece, address};
use crate::memory::SCRATCH_BELOW_BASE;
use crate::translate::cache::HostCode;
use crate::translate::dispatch::{self, Scratch};

pub(super) const BASE: Host = Host(15);
pub(super) const FUEL: Host = Host(14);

/// The host registers that may hold guest registers. Division needs the last.
pub(super) const POOL: [Host; 12] = [
    Host(1),
    Host(3),
    Host(5),
    Host(6),
    Host(7),
    Host(8),
    Host(9),
    Host(10),
    Host(11),
    Host(12),
    Host(13),
    Host::RDX,
];

/// The guest registers that travel in the first of the [`POOL`]: those that compilers use most.
pub(super) const PASSED: [Reg; 11] = [
    Reg::A5,
    Reg::A4,
    Reg::A0,
    Reg::A1,
    Reg::A2,
    Reg::A3,
    Reg::SP,
    Reg::S0,
    Reg::S1,
    Reg::RA,
    Reg::S2,
];

pub(super) fn passed() -> RegSet {
    PASSED.into_iter().collect()
}

/// The field of the scratch page at `offset`.
pub(super) fn scratch(offset: usize) -> MemoryOperand {
    address(Some(BASE), None, offset as i32 - SCRATCH_BELOW_BASE as i32)
}

/// Where a guest register lives when it is in no host register.
pub(super) fn home(reg: Reg) -> MemoryOperand {
    scratch(offset_of!(Scratch, x) + 4 * reg.index())
}

/// The code that is not translated from the guest's.
#[derive(Clone, Copy)]
pub(in crate::translate) struct Stubs {
    /// Called from Rust with the base and a translated function, which it runs on the scratch
    /// page's state. It keeps no register.
    pub enter: HostCode,
    /// Stands in for a function that has not been translated.
    pub resume: HostCode,
    /// Stands in for a function that runs one instruction.
    pub step: HostCode,
}

/// Writes the stubs, to run at the first of `origins`.
pub(in crate::translate) fn stubs(origins: [usize; 2]) -> ([Piece; 2], Stubs) {
    let mut asm = Assembler::new(origins);
    let enter = HostCode::at(asm.here());
    asm.op2(Code::Mov_r64_rm64, BASE.wide(), Host::RDI.wide());
    asm.op2(Code::Mov_r64_rm64, Host::RDX.wide(), Host::RSI.wide());
    load_state(&mut asm);
    asm.op1(Code::Call_rm64, Host::RDX.wide());
    store_state(&mut asm);
    asm.op0(Code::Retnq);
    let resume = call_out(&mut asm, dispatch::resume);
    let step = call_out(&mut asm, dispatch::step);
    (asm.finish(), Stubs { enter, resume, step })
}

/// Writes a stub that has `helper` do the work. If that gives back code, the stub jumps to it.
fn call_out(
    asm: &mut Assembler,
    helper: unsafe extern "C" fn(*mut Scratch) -> Option<HostCode>,
) -> HostCode {
    asm.align(16);
    let start = HostCode::at(asm.here());
    store_state(asm);
    // Rust needs an aligned stack, and keeps rbp.
    asm.op2(Code::Mov_r64_rm64, Host::RBP.wide(), Host::RSP.wide());
    asm.op2(Code::And_rm64_imm8, Host::RSP.wide(), -16);
    asm.op2(Code::Lea_r64_m, Host::RDI.wide(), scratch(0));
    asm.load_wide(Host::RAX, helper as usize as u64);
    asm.op1(Code::Call_rm64, Host::RAX.wide());
    asm.op2(Code::Mov_r64_rm64, Host::RSP.wide(), Host::RBP.wide());
    asm.op2(Code::Mov_r64_rm64, Host::RDX.wide(), Host::RAX.wide());
    load_state(asm);
    let back = asm.label();
    asm.op2(Code::Test_rm64_r64, Host::RDX.wide(), Host::RDX.wide());
    asm.jump_if(Condition::EQUAL, back);
    asm.op1(Code::Jmp_rm64, Host::RDX.wide());
    asm.bind(back);
    asm.op0(Code::Retnq);
    start
}

fn load_state(asm: &mut Assembler) {
    asm.op2(Code::Mov_r64_rm64, FUEL.wide(), scratch(offset_of!(Scratch, fuel)));
    asm.copy(Host::RAX, scratch(offset_of!(Scratch, pc)));
    for (&reg, host) in PASSED.iter().zip(POOL) {
        asm.copy(host, home(reg));
    }
}

fn store_state(asm: &mut Assembler) {
    asm.op2(Code::Mov_rm64_r64, scratch(offset_of!(Scratch, fuel)), FUEL.wide());
    asm.copy(scratch(offset_of!(Scratch, pc)), Host::RAX);
    for (&reg, host) in PASSED.iter().zip(POOL) {
        asm.copy(home(reg), host);
    }
}
