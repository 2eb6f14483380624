//! The instructions that reach guest memory.

use dynasmrt::DynasmApi;
use rvkit_isa::Xlen;
use rvkit_isa::semantics::{Fill, Width};

use super::AArch64;
use super::abi::{BASE, LEFT, PC, V1};
use super::assembler::{Assembler, emit};
use crate::engine::translate::emit::{Host, Location};
use crate::engine::translate::region::{Batch, Sum};

/// How an instruction finds its address.
#[derive(Clone, Copy)]
pub enum Mode {
    /// An offset that is a multiple of the access's size.
    Scaled(Host, u32),
    /// Any offset of nine bits.
    Unscaled(Host, i32),
    /// A distance from guest address 0.
    FromBase(Host),
}

/// Writes a load or a store, whose instruction has another name for an unscaled offset.
macro_rules! access {
    ($code:expr, $mode:expr; $op:ident / $unscaled:ident $kind:ident($reg:expr)) => {
        match $mode {
            Mode::Scaled(base, offset) => emit!($code; $op $kind($reg), [X(base), offset]),
            Mode::Unscaled(base, offset) => emit!($code; $unscaled $kind($reg), [X(base), offset]),
            Mode::FromBase(distance) => emit!($code; $op $kind($reg), [X(BASE), X(distance)]),
        }
    };
}

impl Assembler {
    /// A sign is extended to `xlen`.
    pub fn load(&mut self, to: Host, mode: Mode, width: Width, fill: Fill, xlen: Xlen) {
        match (width, (fill == Fill::Sign).then_some(xlen)) {
            (Width::Double, _) if to.is_float() => access!(self, mode; ldr/ldur D(to)),
            _ if to.is_float() => {
                access!(self, mode; ldr/ldur S(to));
                self.nan_box(to);
            }
            (Width::Byte, None) => access!(self, mode; ldrb/ldurb W(to)),
            (Width::Byte, Some(Xlen::Rv32)) => access!(self, mode; ldrsb/ldursb W(to)),
            (Width::Byte, Some(Xlen::Rv64)) => access!(self, mode; ldrsb/ldursb X(to)),
            (Width::Half, None) => access!(self, mode; ldrh/ldurh W(to)),
            (Width::Half, Some(Xlen::Rv32)) => access!(self, mode; ldrsh/ldursh W(to)),
            (Width::Half, Some(Xlen::Rv64)) => access!(self, mode; ldrsh/ldursh X(to)),
            (Width::Word, Some(Xlen::Rv64)) => access!(self, mode; ldrsw/ldursw X(to)),
            (Width::Word, _) => access!(self, mode; ldr/ldur W(to)),
            (Width::Double, _) => access!(self, mode; ldr/ldur X(to)),
        }
    }
}

impl AArch64 {
    pub(super) fn store_guest(&mut self, address: Sum<Location>, width: Width, from: Location) {
        let mode = self.mode(address, width.bytes());
        let (code, xlen) = (&mut self.code, self.surroundings.xlen);
        let from = code.source_or_zero(from, PC, xlen);
        match (width, from.is_float()) {
            (Width::Double, true) => access!(code, mode; str/stur D(from)),
            (_, true) => access!(code, mode; str/stur S(from)),
            (Width::Byte, _) => access!(code, mode; strb/sturb W(from)),
            (Width::Half, _) => access!(code, mode; strh/sturh W(from)),
            (Width::Word, _) => access!(code, mode; str/stur W(from)),
            (Width::Double, _) => access!(code, mode; str/stur X(from)),
        }
    }

    pub(super) fn load_batch(&mut self, from: Sum<Location>) {
        let mode = self.mode(from, Batch::BYTES);
        access!(self.code, mode; ldr/ldur Q(V1));
    }

    /// Makes a batch of copies of `element`.
    pub(super) fn spread(&mut self, width: Width, element: Location) {
        let element = self.code.source_or_zero(element, LEFT, self.surroundings.xlen);
        match width {
            Width::Byte => emit!(self.code; dup V(V1).B16, W(element)),
            Width::Half => emit!(self.code; dup V(V1).H8, W(element)),
            Width::Word => emit!(self.code; dup V(V1).S4, W(element)),
            Width::Double => emit!(self.code; dup V(V1).D2, X(element)),
        }
    }

    pub(super) fn store_batch(&mut self, to: Sum<Location>) {
        let mode = self.mode(to, Batch::BYTES);
        access!(self.code, mode; str/stur Q(V1));
    }

    /// Adds up all of an address but what an access of `size` bytes can hold itself.
    pub(super) fn mode(&mut self, sum: Sum<Location>, size: u32) -> Mode {
        let xlen = self.surroundings.xlen;
        if !self.surroundings.is_at_origin {
            return Mode::FromBase(self.code.add_up(LEFT, sum, xlen));
        }
        let low = sum.offset as u32 & 0xfff;
        let mut rest =
            |kept: i64| self.code.add_up(LEFT, Sum { offset: sum.offset - kept, ..sum }, xlen);
        match sum.offset {
            near @ -256..0 => Mode::Unscaled(rest(near), near as i32),
            _ if low.is_multiple_of(size) => Mode::Scaled(rest(low.into()), low),
            _ if low < 256 => Mode::Unscaled(rest(low.into()), low as i32),
            _ => Mode::Scaled(rest(0), 0),
        }
    }
}
