//! Choosing the instructions that reach guest memory, and checking their addresses.

use std::mem::offset_of;

use iced_x86::Code::*;
use iced_x86::MemoryOperand;
use rvkit_isa::semantics::{Binary, Compare, Fill, Width};
use rvkit_isa::{Address, Reg, Xlen};

use super::X86;
use super::abi::{BASE, ONES, RAX, RDX, XMM0, operand_slot, scratch};
use super::assembler::{Assembler, Condition, Operand, address};
use super::select::LOADED;
use crate::engine::translate::emit::{Emitter, Host, Location, Selector};
use crate::engine::translate::region::{Source, Term};
use crate::engine::translate::scratch::Scratch;
use crate::memory::GUARD_SIZE;

impl X86 {
    /// Deoptimizes unless `host` is below 4 GiB.
    pub(super) fn fail_if_high(&mut self, host: Host) {
        self.code.op2(Cmp_r64_rm64, host.wide(), scratch(offset_of!(Scratch, address_limit)));
        self.fail_if(!Condition::BELOW);
    }
}

impl Assembler {
    fn store(&mut self, to: MemoryOperand, width: Width, from: Host) {
        let code = match (width, from.is_float()) {
            (Width::Double, true) => return self.copy(to, from),
            (_, true) => return self.op2(VEX_Vmovss_m32_xmm, to, from),
            (Width::Byte, _) => Mov_rm8_r8,
            (Width::Half, _) => Mov_rm16_r16,
            (Width::Word, _) => Mov_rm32_r32,
            (Width::Double, _) => Mov_rm64_r64,
        };
        self.op2(code, to, Operand::Host(from).low(width));
    }
}

impl Selector<'_, X86> {
    pub(super) fn check_range(&mut self, reg: Reg) {
        let host = self.index(reg);
        self.asm.fail_if_high(host);
    }

    pub(super) fn check_alignment(&mut self, address: Term, mask: u8) {
        let host = match self.terms.summands(address) {
            (Some(base), offset) if offset as u8 & mask == 0 => self.index(base),
            _ => {
                self.sum_into_rax(address);
                RAX
            }
        };
        self.asm.code.op2(Test_rm8_imm8, host.byte(), i32::from(mask));
        self.asm.fail_if(!Condition::EQUAL);
    }

    /// A load happens even if nothing wants its result, as it may fault.
    pub(super) fn load(&mut self, rd: Reg, address: Term, width: Width, fill: Fill) {
        let memory = self.guest_memory(address);
        self.define(rd, None, true, |asm, to| match fill {
            Fill::Ones => asm.code.op4(VEX_Vinsertps_xmm_xmm_xmmm32_imm8, to, ONES, memory, 0),
            _ if to.is_float() => asm.code.copy(to, memory),
            _ => asm.code.extend(to, memory.into(), width, fill == Fill::Sign),
        });
    }

    pub(super) fn store(&mut self, address: Term, width: Width, value: Term) {
        match value {
            Term::Reg(reg) => {
                let (from, to) = (self.resident(reg), self.guest_memory(address));
                self.asm.code.store(to, width, from);
            }
            _ => {
                let to = self.guest_memory(address);
                self.asm.code.store_constant(to, width, self.terms.summands(value).1);
            }
        }
    }

    pub(super) fn reserve(&mut self, rd: Reg, address: Term, width: Width) {
        self.sum_into_rax(address);
        self.asm.code.op2(Mov_rm64_r64, scratch(offset_of!(Scratch, reservation)), RAX.wide());
        self.load(rd, address, width, Fill::Sign);
    }

    pub(super) fn store_if_reserved(&mut self, rd: Reg, address: Term, width: Width, value: Term) {
        let (reservation, done) = (scratch(offset_of!(Scratch, reservation)), self.asm.label());
        self.vacate(RDX);
        self.evaluate(value, 0, None);
        let memory = self.guest_memory_through_rax(address);
        let code = &mut self.asm.code;
        code.op2(Cmp_r64_rm64, RAX.wide(), reservation);
        code.jump_if(!Condition::EQUAL, done);
        code.store(memory, width, RDX);
        code.bind(done);
        code.op1((!Condition::EQUAL).set(), RDX.byte());
        code.store_constant(reservation, Width::Double, Scratch::UNRESERVED);
        self.define(rd, Some(RDX), true, |asm, to| asm.code.extend(to, RDX.into(), Width::Byte, false));
    }

    pub(super) fn update(&mut self, rd: Reg, address: Term, width: Width, value: Term) {
        self.vacate(RDX);
        let memory = self.guest_memory_through_rax(address);
        self.asm.code.extend(RDX, memory.into(), width, true);
        self.asm.code.copy(operand_slot(LOADED), RDX);
        self.evaluate(value, 0, None);
        let memory = self.guest_memory_through_rax(address);
        self.asm.code.store(memory, width, RDX);
        self.define(rd, None, true, |asm, to| asm.code.copy(to, operand_slot(LOADED)));
    }

    /// Sets the flags, and gives the condition under which a store to `address` may hit code.
    pub(super) fn hits_code(&mut self, address: Term) -> Condition {
        self.sum_into_rax(address);
        self.asm.code.at(Xlen::Rv32, |code| {
            code.op2(Sub_r32_rm32, RAX, scratch(offset_of!(Scratch, guarded_start)));
            code.compare(Compare::LtUnsigned, RAX.into(), scratch(offset_of!(Scratch, guarded_len)).into())
        })
    }

    pub(super) fn batch(&mut self, source: Source, address: Term, width: Width, value: Term) {
        match source {
            Source::Copy(_) => {
                let from = self.guest_memory(value);
                self.asm.code.op2(VEX_Vmovups_xmm_xmmm128, XMM0, from);
            }
            Source::Fill(_) => {
                self.asm.copy(Location::Host(RAX), self.location(value));
                self.asm.code.at(Xlen::Rv64, |code| {
                    let ones = code.operand(Location::Constant(u64::MAX / width.mask()));
                    code.extend(RAX, RAX.into(), width, false);
                    code.binary(Binary::Mul, RAX, RAX.into(), ones);
                    code.op2(VEX_Vmovd_xmm_rm32, XMM0, RAX);
                    code.op2(VEX_Vmovddup_xmm_xmmm64, XMM0, XMM0);
                });
            }
        }
        let to = self.guest_memory(address);
        self.asm.code.op2(VEX_Vmovups_xmmm128_xmm, to, XMM0);
    }

    /// The offset is not wrapped at 4 GiB. Where that matters the access hits a guard page, and is
    /// then left to the interpreter.
    fn guest_memory(&mut self, sum: Term) -> MemoryOperand {
        match self.terms.summands(sum) {
            (Some(reg), offset) => {
                let offset = offset as i32;
                assert!((offset.unsigned_abs() as usize) < GUARD_SIZE / 4, "an offset stays in the guard");
                address(Some(BASE), Some((self.index(reg), 1)), offset)
            }
            (None, low) if let Ok(low) = i32::try_from(low) => address(Some(BASE), None, low),
            (None, _) => self.guest_memory_through_rax(sum),
        }
    }

    /// An address that has no offset, which this leaves in `rax`. It moves no guest register.
    fn guest_memory_through_rax(&mut self, sum: Term) -> MemoryOperand {
        self.sum_into_rax(sum);
        if sum.constant().is_some_and(|value| Address::try_from(value).is_err()) {
            self.asm.fail_if_high(RAX);
        }
        address(Some(BASE), Some((RAX, 1)), 0)
    }
}
