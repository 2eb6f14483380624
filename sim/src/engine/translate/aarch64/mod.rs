//! The AArch64 emitter. It needs only the base architecture.
//!
//! A guest call is a `bl`, round which the caller keeps its own return address on the stack.

mod abi;
mod arithmetic;
mod assembler;
mod float;
mod memory;

use std::mem::offset_of;

use dynasmrt::DynasmApi;
use rvkit_isa::float::{Flags, Rounding};
use rvkit_isa::semantics::{Compare, Fill, Width};
use rvkit_isa::{Address, Xlen};

use self::abi::{FUEL, LEFT, PC, RIGHT, V0};
use self::assembler::{Assembler, Condition, Reference, emit};
use self::memory::Mode;
use super::emit::{
    Convention, Emitter, Host, Label, Location, Piece, Section, Selector, Stubs, Surroundings,
    Transfer,
};
use super::region::{Float, Sum, Test, Tile};
use super::scratch::{Helpers, Scratch};
use crate::host::HostCode;

pub struct AArch64 {
    code: Assembler,
    surroundings: Surroundings,
    /// An instruction that faults, for a check that fails.
    deoptimize: Option<Label>,
}

impl AArch64 {
    /// Has `write` write the jump or the call.
    fn keeping_return_address(&mut self, kind: Transfer, write: impl FnOnce(&mut Assembler)) {
        if kind == Transfer::Jump {
            return write(&mut self.code);
        }
        emit!(self.code; str x30, [sp, -16]!);
        write(&mut self.code);
        emit!(self.code; ldr x30, [sp], 16);
    }
}

fn direct(kind: Transfer) -> Reference {
    if kind == Transfer::Call { Reference::Call } else { Reference::Jump }
}

impl Emitter for AArch64 {
    type Condition = Condition;

    const CONVENTION: &Convention = &abi::CONVENTION;
    const FLAG_BITS: &[(Flags, u32)] = &float::FLAG_BITS;

    fn is_supported() -> bool {
        true
    }

    fn stubs(origins: [usize; 2], xlen: Xlen, helpers: Helpers) -> ([Piece; 2], Stubs) {
        abi::stubs(origins, xlen, helpers)
    }

    fn relink(kind: Transfer, start: usize, target: usize) -> (usize, [u8; 4]) {
        let at = start + if kind == Transfer::Call { 4 } else { 0 };
        (at, direct(kind).encode(at, target).expect("the arena is within reach"))
    }

    fn mode_bits(rounding: Rounding) -> Option<u32> {
        float::mode_bits(rounding)
    }

    fn new(surroundings: Surroundings) -> Self {
        Self { code: Assembler::new(surroundings.origins), surroundings, deoptimize: None }
    }

    fn finish(mut self, labels: &[Label]) -> Option<([Piece; 2], Vec<usize>)> {
        if let Some(label) = self.deoptimize {
            self.code.bind(label);
            emit!(self.code; mov X(LEFT), xzr; ldr xzr, [X(LEFT)]);
        }
        let addresses = labels.iter().map(|&label| self.code.address_of(label)).collect();
        Some((self.code.finish()?, addresses))
    }

    fn label(&mut self) -> Label {
        self.code.label()
    }

    fn label_at(&mut self, code: HostCode) -> Label {
        self.code.label_at(code.address())
    }

    fn bind(&mut self, label: Label) {
        self.code.bind(label);
    }

    fn switch_to(&mut self, section: Section) -> Section {
        self.code.switch_to(section)
    }

    fn jump(&mut self, to: Label) {
        self.code.jump(to);
    }

    fn jump_if(&mut self, condition: Condition, to: Label) {
        self.code.jump_if(condition, to);
    }

    fn copy(&mut self, to: Location, from: Location) {
        self.code.copy(to, from, self.surroundings.xlen);
    }

    fn swap(&mut self, first: Host, second: Host) {
        let spare = if first.is_float() { V0 } else { LEFT };
        for (to, from) in [(spare, first), (first, second), (second, spare)] {
            self.copy(Location::Host(to), Location::Host(from));
        }
    }

    fn record(&mut self, offset: usize, value: u32) {
        self.code.copy(Location::Field(offset), Location::Constant(value.into()), Xlen::Rv32);
    }

    fn burn(&mut self, instructions: i32) -> Condition {
        match instructions {
            0..4096 => emit!(self.code; subs X(FUEL), XSP(FUEL), instructions as u32),
            -4095..0 => emit!(self.code; adds X(FUEL), XSP(FUEL), -instructions as u32),
            _ => {
                self.code.load_constant(RIGHT, i64::from(instructions) as u64);
                emit!(self.code; subs X(FUEL), X(FUEL), X(RIGHT));
            }
        }
        !Condition::NEGATIVE
    }

    fn refund_if(&mut self, condition: Condition, instructions: i32) {
        self.code.add_constant(LEFT, FUEL, instructions.into(), Xlen::Rv64);
        self.code.select(condition, FUEL, LEFT, FUEL);
    }

    fn fuel_is_below(&mut self, instructions: u32) -> Condition {
        let needed = Location::Constant(instructions.into());
        self.code.test(Test::Compare(Compare::Lt, Location::Host(FUEL), needed), Xlen::Rv64)
    }

    fn stack_is_deep(&mut self) -> Condition {
        self.code.load_field(LEFT, offset_of!(Scratch, stack_limit), Xlen::Rv64);
        emit!(self.code; cmp sp, X(LEFT), uxtx 0);
        Condition::BELOW
    }

    fn transfer(&mut self, kind: Transfer, to: Label) {
        self.keeping_return_address(kind, |code| code.refer(direct(kind), to));
    }

    fn transfer_to_pc(&mut self, kind: Transfer) {
        abi::find_translation(&mut self.code);
        self.keeping_return_address(kind, |code| match kind {
            Transfer::Call => emit!(code; blr X(LEFT)),
            Transfer::Jump => emit!(code; br X(LEFT)),
        });
    }

    fn ret(&mut self) {
        emit!(self.code; ret);
    }

    fn jump_table(
        &mut self,
        spare: Host,
        low: Address,
        stride: u32,
        slots: Vec<Label>,
        otherwise: Label,
    ) {
        let (table, code) = (self.code.label(), &mut self.code);
        // An address between two slots rotates out of range.
        code.add_constant(spare, PC, -i64::from(low), Xlen::Rv32);
        emit!(code; ror W(spare), W(spare), stride.ilog2());
        let count = Location::Constant(slots.len() as u64);
        let is_outside =
            code.test(Test::Compare(Compare::GeUnsigned, Location::Host(spare), count), Xlen::Rv32);
        code.jump_if(is_outside, otherwise);
        code.refer(Reference::Address(LEFT), table);
        emit!(code; add X(LEFT), X(LEFT), X(spare), lsl 2; br X(LEFT));
        code.bind(table);
        slots.into_iter().for_each(|slot| code.jump(slot));
    }

    fn operate(&mut self, to: Host, tile: Tile<Location>, xlen: Xlen) {
        self.code.operate(to, tile, xlen);
    }

    fn compare(&mut self, test: Test<Location>, xlen: Xlen) -> Condition {
        self.code.test(test, xlen)
    }

    fn compare_for_jump(&mut self, test: Test<Location>, xlen: Xlen) -> Condition {
        match test {
            Test::Compare(op @ (Compare::Eq | Compare::Ne), word, Location::Constant(0)) => {
                Condition::Zero {
                    host: self.code.source(word, LEFT, xlen),
                    xlen,
                    holds_if: op == Compare::Eq,
                }
            }
            _ => self.compare(test, xlen),
        }
    }

    fn select(&mut self, condition: Condition, to: Host, then: Location, otherwise: Location) {
        let [then, otherwise] = self.code.sources([then, otherwise], self.surroundings.xlen);
        self.code.select(condition, to, then, otherwise);
    }

    fn fail_if(&mut self, condition: Condition) {
        let label = *self.deoptimize.get_or_insert_with(|| self.code.label());
        self.code.jump_if(condition, label);
    }

    fn load(&mut self, to: Host, address: Sum<Location>, width: Width, fill: Fill) {
        let mode = self.mode(address, width.bytes());
        self.code.load(to, mode, width, fill, self.surroundings.xlen);
    }

    fn store(&mut self, address: Sum<Location>, width: Width, from: Location) {
        self.store_guest(address, width, from);
    }

    fn load_from_host(&mut self, address: Host, width: Width) {
        self.code.load(address, Mode::Scaled(address, 0), width, Fill::Zeros, Xlen::Rv64);
    }

    fn copy_batch(&mut self, to: Sum<Location>, from: Sum<Location>) {
        self.load_batch(from);
        self.store_batch(to);
    }

    fn fill_batch(&mut self, to: Sum<Location>, width: Width, element: Location) {
        self.spread(width, element);
        self.store_batch(to);
    }

    fn is_boxed(&mut self, host: Host) -> Condition {
        emit!(self.code; umov W(LEFT), V(host).S[1]; cmn WSP(LEFT), 1);
        Condition::EQUAL
    }

    fn float(selector: &mut Selector<'_, Self>, float: Float) {
        selector.float_on_host(float);
    }
}
