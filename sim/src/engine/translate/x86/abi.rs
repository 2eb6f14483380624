//! The host's registers, and the stubs that join translated code to Rust.

use std::mem::offset_of;

use iced_x86::Code::*;
use iced_x86::MemoryOperand;
use rvkit_isa::{Reg, Xlen};

use super::assembler::{Assembler, Condition, address};
use crate::engine::translate::cache::Table;
use crate::engine::translate::emit::{Convention, Host, Location, Piece, Stubs};
use crate::engine::translate::passes::ENTRY_FUEL;
use crate::engine::translate::scratch::{Helpers, Scratch};
use crate::host::HostCode;
use crate::host::processor::DEFAULT_FLOAT_CONTROL;
use crate::memory::SCRATCH_BELOW_BASE;

pub const RAX: Host = Host(0);
pub const RCX: Host = Host(1);
pub const RDX: Host = Host(2);
pub const RSP: Host = Host(4);
const RBP: Host = Host(5);
const RSI: Host = Host(6);
const RDI: Host = Host(7);
/// The instructions that may still run.
pub const FUEL: Host = Host(14);
/// [`SCRATCH_BELOW_BASE`] above the scratch page. That is guest address 0, unless memory is at the
/// origin.
pub const BASE: Host = Host(15);

pub const XMM0: Host = Host::float(0);
/// A second floating-point temporary.
pub const XMM1: Host = Host::float(1);
/// All ones. A single that takes its upper bits from this is NaN-boxed.
pub const ONES: Host = Host::float(2);

/// Division needs the last.
const INTEGER_POOL: [Host; 12] =
    [RCX, Host(3), RBP, RSI, RDI, Host(8), Host(9), Host(10), Host(11), Host(12), Host(13), RDX];

const FLOAT_POOL: [Host; 13] = {
    let mut pool = [XMM0; 13];
    let mut index = 0;
    while index < pool.len() {
        pool[index] = Host::float(3 + index as u8);
        index += 1;
    }
    pool
};

/// The registers that compilers use most are passed.
pub const CONVENTION: Convention = Convention {
    pools: [&INTEGER_POOL, &FLOAT_POOL],
    temporaries: [RAX, XMM0],
    passed: &[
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
    ],
};

/// The field of the scratch page at `offset`.
pub fn scratch(offset: usize) -> MemoryOperand {
    address(Some(BASE), None, offset as i32 - SCRATCH_BELOW_BASE as i32)
}

pub fn stubs(origins: [usize; 2], xlen: Xlen, helpers: Helpers) -> ([Piece; 2], Stubs) {
    let mut code = Assembler::new(origins, xlen);
    let enter = HostCode::at(code.here());
    let [again, out] = [(); 2].map(|()| code.label());
    code.op2(Lea_r64_m, BASE.wide(), address(Some(RDI), None, SCRATCH_BELOW_BASE as i32));
    code.op2(Mov_r64_rm64, RDX.wide(), RSI.wide());
    load_state(&mut code);
    code.bind(again);
    code.op1(Call_rm64, RDX.wide());
    code.op2(Cmp_rm32_imm8, scratch(offset_of!(Scratch, follows_returns)), 0);
    code.jump_if(Condition::EQUAL, out);
    // An odd pc is no address, and asks for the frames to be unwound.
    code.op2(Test_rm8_imm8, RAX.byte(), 1);
    code.jump_if(!Condition::EQUAL, out);
    code.op2(Cmp_rm64_imm8, FUEL.wide(), ENTRY_FUEL as i32);
    code.jump_if(Condition::LESS, out);
    find_translation(&mut code);
    code.op2(Cmp_r64_rm64, RDX.wide(), scratch(offset_of!(Scratch, resume)));
    code.jump_if(!Condition::EQUAL, again);
    code.bind(out);
    store_state(&mut code);
    code.op0(Retnq);
    let resume = hand_over(&mut code, helpers.resume as usize);
    let step = hand_over(&mut code, helpers.step as usize);
    let float = call_keeping_registers(&mut code, helpers.float as usize);
    (code.finish(), Stubs { enter, resume, step, float })
}

/// Leaves the translation of the pc in `rdx`, in which no guest register is passed, or else the
/// `resume` stub.
pub fn find_translation(code: &mut Assembler) {
    code.op2(Mov_r64_rm64, RDX.wide(), scratch(offset_of!(Scratch, table)));
    code.op2(Mov_r32_rm32, RDX.word(), address(Some(RDX), Some((RAX, Table::SCALE)), 0));
    code.op2(Add_r64_rm64, RDX.wide(), scratch(offset_of!(Scratch, resume)));
}

/// Writes a stub that has `helper` take over. If that gives back code, the stub jumps to it.
fn hand_over(code: &mut Assembler, helper: usize) -> HostCode {
    code.align(16);
    let start = HostCode::at(code.here());
    store_state(code);
    call_rust(code, helper);
    code.op2(Mov_r64_rm64, RDX.wide(), RAX.wide());
    load_state(code);
    let back = code.label();
    code.op2(Test_rm64_r64, RDX.wide(), RDX.wide());
    code.jump_if(Condition::EQUAL, back);
    code.op1(Jmp_rm64, RDX.wide());
    code.bind(back);
    code.op0(Retnq);
    start
}

fn call_keeping_registers(code: &mut Assembler, helper: usize) -> HostCode {
    code.align(16);
    let start = HostCode::at(code.here());
    let room = 8 * FLOAT_POOL.len() as i32;
    let floats = || (0..).step_by(8).map(|offset| address(Some(RSP), None, offset)).zip(FLOAT_POOL);
    INTEGER_POOL.iter().for_each(|host| code.op1(Push_r64, host.wide()));
    code.op2(Sub_rm64_imm32, RSP.wide(), room);
    floats().for_each(|(slot, host)| code.copy(slot, host));
    leave_float_mode(code);
    call_rust(code, helper);
    enter_float_mode(code);
    floats().for_each(|(slot, host)| code.copy(host, slot));
    code.op2(Add_rm64_imm32, RSP.wide(), room);
    INTEGER_POOL.iter().rev().for_each(|host| code.op1(Pop_r64, host.wide()));
    code.op0(Retnq);
    start
}

/// Calls `helper` with the scratch page. Rust needs an aligned stack, and keeps `rbp`.
fn call_rust(code: &mut Assembler, helper: usize) {
    code.op2(Mov_r64_rm64, RBP.wide(), RSP.wide());
    code.op2(And_rm64_imm8, RSP.wide(), -16);
    code.op2(Lea_r64_m, RDI.wide(), scratch(0));
    code.load_constant(RAX, helper as u64);
    code.op1(Call_rm64, RAX.wide());
    code.op2(Mov_r64_rm64, RSP.wide(), RBP.wide());
}

fn load_state(code: &mut Assembler) {
    code.op2(Mov_r64_rm64, FUEL.wide(), scratch(offset_of!(Scratch, fuel)));
    code.op2(Mov_r32_rm32, RAX.word(), scratch(offset_of!(Scratch, pc)));
    for (&reg, host) in CONVENTION.passed.iter().zip(INTEGER_POOL) {
        let home = code.operand(Location::home(reg));
        code.copy(host, home);
    }
    if_floats_are_used(code, enter_float_mode);
}

fn store_state(code: &mut Assembler) {
    code.op2(Mov_rm64_r64, scratch(offset_of!(Scratch, fuel)), FUEL.wide());
    code.op2(Mov_rm32_r32, scratch(offset_of!(Scratch, pc)), RAX.word());
    for (&reg, host) in CONVENTION.passed.iter().zip(INTEGER_POOL) {
        let home = code.operand(Location::home(reg));
        code.copy(home, host);
    }
    if_floats_are_used(code, leave_float_mode);
}

/// Changing the control word is slow, so a program with no floating point is spared it.
fn if_floats_are_used(code: &mut Assembler, write: fn(&mut Assembler)) {
    let past = code.label();
    code.op2(Cmp_rm32_imm8, scratch(offset_of!(Scratch, float_control)), 0);
    code.jump_if(Condition::EQUAL, past);
    write(code);
    code.bind(past);
}

fn enter_float_mode(code: &mut Assembler) {
    code.op1(VEX_Vldmxcsr_m32, scratch(offset_of!(Scratch, float_control)));
    code.op3(VEX_Vpcmpeqd_xmm_xmm_xmmm128, ONES, ONES, ONES);
}

fn leave_float_mode(code: &mut Assembler) {
    code.op1(VEX_Vstmxcsr_m32, scratch(offset_of!(Scratch, float_control)));
    let default = code.constant(DEFAULT_FLOAT_CONTROL.into());
    code.op1(VEX_Vldmxcsr_m32, default);
}
