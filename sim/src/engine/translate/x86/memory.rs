//! The instructions that reach guest memory.

use iced_x86::Code::*;
use iced_x86::MemoryOperand;
use rvkit_isa::Xlen;
use rvkit_isa::semantics::{Binary, Fill, Width};

use super::X86;
use super::abi::{BASE, ONES, RAX, XMM0};
use super::assembler::{Operand, address, narrow_address};
use crate::engine::translate::emit::{Emitter, Host, Location};
use crate::engine::translate::region::Sum;

impl X86 {
    pub(super) fn load_guest(
        &mut self,
        to: Host,
        address: Sum<Location>,
        width: Width,
        fill: Fill,
    ) {
        let memory = self.guest_memory(address);
        match fill {
            Fill::Ones => self.code.op4(VEX_Vinsertps_xmm_xmm_xmmm32_imm8, to, ONES, memory, 0),
            _ if to.is_float() => self.code.copy(to, memory),
            _ => self.code.extend(to, memory.into(), width, fill == Fill::Sign),
        }
    }

    pub(super) fn store_guest(&mut self, address: Sum<Location>, width: Width, from: Location) {
        let to = self.guest_memory(address);
        let from = match from {
            Location::Constant(value) => return self.code.store_constant(to, width, value),
            _ => from.host().expect("it is resident"),
        };
        let code = match (width, from.is_float()) {
            (Width::Double, true) => return self.code.copy(to, from),
            (_, true) => return self.code.op2(VEX_Vmovss_m32_xmm, to, from),
            (Width::Byte, _) => Mov_rm8_r8,
            (Width::Half, _) => Mov_rm16_r16,
            (Width::Word, _) => Mov_rm32_r32,
            (Width::Double, _) => Mov_rm64_r64,
        };
        self.code.op2(code, to, Operand::Host(from).low(width));
    }

    /// Fills `xmm0` with copies of `element`.
    pub(super) fn spread(&mut self, width: Width, element: Location) {
        self.copy(Location::Host(RAX), element);
        self.code.at(Xlen::Rv64, |code| {
            let ones = code.operand(Location::Constant(u64::MAX / width.mask()));
            code.extend(RAX, RAX.into(), width, false);
            code.binary(Binary::Mul, RAX, RAX.into(), ones);
            code.op2(VEX_Vmovd_xmm_rm32, XMM0, RAX);
            code.op2(VEX_Vmovddup_xmm_xmmm64, XMM0, XMM0);
        });
    }

    /// This may change `rax`.
    pub(super) fn guest_memory(&mut self, sum: Sum<Location>) -> MemoryOperand {
        let must_wrap = sum.must_wrap();
        let sum = sum.map(|location| self.code.operand(location));
        let Sum { base, index, offset } = self.code.in_registers(sum);
        let index = index.map(|(host, shift)| (host, 1 << shift));
        let origin = Some(BASE).filter(|_| !self.surroundings.is_at_origin);
        let from_origin = |host, offset| match origin {
            Some(_) => address(origin, Some((host, 1)), offset),
            None => address(Some(host), None, offset),
        };
        match (base, index) {
            (None, None) if let Ok(low) = i32::try_from(offset) => address(origin, None, low),
            (None, None) => {
                self.code.load_constant(RAX, offset as u64);
                from_origin(RAX, 0)
            }
            (Some(base), None) if !must_wrap => from_origin(base, offset as i32),
            _ if origin.is_none() => narrow_address(base, index, offset as i32),
            _ => {
                self.code.op2(Lea_r32_m, RAX.word(), address(base, index, offset as i32));
                from_origin(RAX, 0)
            }
        }
    }
}
