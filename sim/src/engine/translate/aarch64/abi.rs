//! The host's registers, and the stubs that join translated code to Rust.

use std::mem::offset_of;

use dynasmrt::DynasmApi;
use rvkit_isa::{Reg, Xlen};

use super::assembler::{Assembler, Condition, emit};
use super::float::FLAG_MASK;
use crate::engine::translate::cache::Table;
use crate::engine::translate::emit::{Convention, Host, Label, Location, Piece, Stubs};
use crate::engine::translate::passes::ENTRY_FUEL;
use crate::engine::translate::scratch::{Helpers, Scratch};
use crate::host::HostCode;
use crate::memory::SCRATCH_BELOW_BASE;

/// The pc register and the temporary.
pub const PC: Host = Host(16);
/// These hold the operands of one instruction that are in no other register.
pub const LEFT: Host = Host(17);
pub const RIGHT: Host = Host(15);
pub const SCRATCH: Host = Host(26);
/// The instructions that may still run.
pub const FUEL: Host = Host(27);
/// The address of guest memory, unless that is at the origin.
pub const BASE: Host = Host(28);
/// Where an instruction takes it so.
pub const ZERO: Host = Host(31);

pub const V0: Host = Host::float(0);
/// A second floating-point temporary.
pub const V1: Host = Host::float(1);
/// All ones, to NaN-box singles with.
pub const ONES: Host = Host::float(2);

/// The numbers by which `mrs` and `msr` know the floating-point control and status registers.
const FPCR: u32 = 0x5a20;
pub const FPSR: u32 = 0x5a21;

/// `x0` to `x14`, and `x19` to `x25`.
const INTEGER_POOL: [Host; 22] = pool(0, 15, 19);
/// `v4` to `v7`, and `v16` to `v31`. Rust expects those between to be kept.
const FLOAT_POOL: [Host; 20] = pool(Host::float(4).0, 4, Host::float(16).0);

/// So many registers from `first`, and the rest from `second`.
const fn pool<const N: usize>(first: u8, count: u8, second: u8) -> [Host; N] {
    let (mut pool, mut index) = ([Host(0); N], 0);
    while (index as usize) < N {
        pool[index as usize] =
            Host(if index < count { first + index } else { second + index - count });
        index += 1;
    }
    pool
}

pub const CONVENTION: Convention = Convention {
    pools: [&INTEGER_POOL, &FLOAT_POOL],
    temporaries: [PC, V0],
    passed: &[
        Reg::A0,
        Reg::A1,
        Reg::A2,
        Reg::A3,
        Reg::A4,
        Reg::A5,
        Reg::A6,
        Reg::A7,
        Reg::SP,
        Reg::RA,
        Reg::S0,
        Reg::S1,
        Reg::S2,
        Reg::S3,
        Reg::S4,
        Reg::S5,
        Reg::S6,
        Reg::S7,
        Reg::T1,
    ],
};

pub fn stubs(origins: [usize; 2], xlen: Xlen, helpers: Helpers) -> ([Piece; 2], Stubs) {
    let mut code = Assembler::new(origins);
    let [enter, resume, step, float, again, out] = [(); 6].map(|()| code.label());
    code.bind(enter);
    emit!(code; str x30, [sp, -16]!; mov X(SCRATCH), x0; mov X(LEFT), x1);
    code.add_constant(BASE, SCRATCH, SCRATCH_BELOW_BASE as i64, Xlen::Rv64);
    load_state(&mut code, xlen);
    code.bind(again);
    emit!(code; blr X(LEFT));
    code.load_field(RIGHT, offset_of!(Scratch, follows_returns), Xlen::Rv64);
    code.jump_if(Condition::Zero { host: RIGHT, xlen: Xlen::Rv64, holds_if: true }, out);
    // An odd pc is no address, and asks for the frames to be unwound.
    emit!(code; tst W(PC), 1);
    code.jump_if(!Condition::EQUAL, out);
    emit!(code; cmp XSP(FUEL), ENTRY_FUEL);
    code.jump_if(Condition::LESS, out);
    find_translation(&mut code);
    emit!(code; cmp X(LEFT), X(RIGHT));
    code.jump_if(!Condition::EQUAL, again);
    code.bind(out);
    store_state(&mut code, xlen);
    emit!(code; ldr x30, [sp], 16; ret);

    hand_over(&mut code, resume, helpers.resume as usize, xlen);
    hand_over(&mut code, step, helpers.step as usize, xlen);
    call_keeping_registers(&mut code, float, helpers.float as usize);
    let [enter, resume, step, float] =
        [enter, resume, step, float].map(|it| HostCode::at(code.address_of(it)));
    (code.finish().expect("the stubs are short"), Stubs { enter, resume, step, float })
}

/// Leaves the `resume` stub in [`RIGHT`], and in [`LEFT`] the translation of the pc or else that
/// stub.
pub fn find_translation(code: &mut Assembler) {
    code.load_field(LEFT, offset_of!(Scratch, table), Xlen::Rv64);
    code.load_field(RIGHT, offset_of!(Scratch, resume), Xlen::Rv64);
    emit!(code
        ; add X(LEFT), X(LEFT), X(PC), lsl Table::SCALE.ilog2()
        ; ldr W(LEFT), [X(LEFT)]
        ; add X(LEFT), X(LEFT), X(RIGHT)
    );
}

/// Writes a stub that has `helper` take over. If that gives back code, the stub jumps to it.
fn hand_over(code: &mut Assembler, start: Label, helper: usize, xlen: Xlen) {
    let back = code.label();
    code.bind(start);
    store_state(code, xlen);
    call_rust(code, helper);
    emit!(code; mov X(LEFT), x0);
    load_state(code, xlen);
    code.jump_if(Condition::Zero { host: LEFT, xlen: Xlen::Rv64, holds_if: true }, back);
    emit!(code; br X(LEFT));
    code.bind(back);
    emit!(code; ret);
}

fn call_keeping_registers(code: &mut Assembler, start: Label, helper: usize) {
    code.bind(start);
    let (integers, floats) = (INTEGER_POOL.as_chunks().0, FLOAT_POOL.as_chunks().0);
    integers.iter().for_each(|&[a, b]| emit!(code; stp X(a), X(b), [sp, -16]!));
    floats.iter().for_each(|&[a, b]| emit!(code; stp D(a), D(b), [sp, -16]!));
    leave_float_mode(code);
    call_rust(code, helper);
    enter_float_mode(code);
    floats.iter().rev().for_each(|&[a, b]| emit!(code; ldp D(a), D(b), [sp], 16));
    integers.iter().rev().for_each(|&[a, b]| emit!(code; ldp X(a), X(b), [sp], 16));
    emit!(code; ret);
}

/// Calls `helper` with the scratch page.
fn call_rust(code: &mut Assembler, helper: usize) {
    code.load_constant(LEFT, helper as u64);
    emit!(code; mov x0, X(SCRATCH); str x30, [sp, -16]!; blr X(LEFT); ldr x30, [sp], 16);
}

/// This keeps [`LEFT`].
fn load_state(code: &mut Assembler, xlen: Xlen) {
    if_floats_are_used(code, enter_float_mode);
    code.load_field(FUEL, offset_of!(Scratch, fuel), Xlen::Rv64);
    code.load_field(PC, offset_of!(Scratch, pc), Xlen::Rv32);
    for (&reg, host) in CONVENTION.passed.iter().zip(INTEGER_POOL) {
        code.copy(Location::Host(host), Location::home(reg), xlen);
    }
}

fn store_state(code: &mut Assembler, xlen: Xlen) {
    code.store_field(offset_of!(Scratch, fuel), FUEL, Xlen::Rv64);
    code.store_field(offset_of!(Scratch, pc), PC, Xlen::Rv32);
    for (&reg, host) in CONVENTION.passed.iter().zip(INTEGER_POOL) {
        code.copy(Location::home(reg), Location::Host(host), xlen);
    }
    if_floats_are_used(code, leave_float_mode);
}

/// Changing the control register is slow, so a program with no floating point is spared it.
fn if_floats_are_used(code: &mut Assembler, write: fn(&mut Assembler)) {
    let past = code.label();
    code.load_field(RIGHT, offset_of!(Scratch, float_control), Xlen::Rv32);
    code.jump_if(Condition::Zero { host: RIGHT, xlen: Xlen::Rv32, holds_if: true }, past);
    write(code);
    code.bind(past);
}

/// The two registers' bits do not overlap, so one word holds both.
fn enter_float_mode(code: &mut Assembler) {
    code.load_field(RIGHT, offset_of!(Scratch, float_control), Xlen::Rv32);
    emit!(code
        ; and WSP(PC), W(RIGHT), FLAG_MASK
        ; msr FPSR, X(PC)
        ; bic W(PC), W(RIGHT), W(PC)
        ; msr FPCR, X(PC)
        ; movi V(ONES).B16, 0xff
    );
}

fn leave_float_mode(code: &mut Assembler) {
    emit!(code
        ; mrs X(PC), FPSR
        ; mrs X(RIGHT), FPCR
        ; and WSP(PC), W(PC), FLAG_MASK
        ; orr W(RIGHT), W(RIGHT), W(PC)
        ; msr FPCR, xzr
    );
    code.store_field(offset_of!(Scratch, float_control), RIGHT, Xlen::Rv32);
}
