//! The x86-64 emitter. It needs what Haswell brought: AVX, FMA, and the bit-manipulation sets.
//!
//! `rax` is the pc register and the integer temporary, and `rdx` takes the results of division.

mod abi;
mod arithmetic;
mod assembler;
mod division;
mod float;
mod memory;

use std::mem::offset_of;

use iced_x86::Code::*;
use rvkit_isa::float::{Flags, Rounding};
use rvkit_isa::semantics::{Binary, Compare, Fill, Width};
use rvkit_isa::{Address, Reg, Xlen};

use self::abi::{FUEL, RAX, RDX, RSP, XMM0, scratch};
use self::assembler::{Assembler, Condition, address};
use super::emit::{
    Convention, Emitter, Host, Label, Location, Piece, Section, Selector, Stubs, Surroundings,
    Transfer,
};
use super::region::{Float, Sum, Term, Test, Tile};
use super::scratch::{Helpers, Scratch};
use crate::host::HostCode;

const LOOP_ALIGNMENT: usize = 16;

pub struct X86 {
    code: Assembler,
    surroundings: Surroundings,
    /// An instruction that faults, for a check that fails.
    deoptimize: Option<Label>,
    jump_tables: Vec<(Label, Vec<Label>)>,
}

impl Emitter for X86 {
    type Condition = Condition;

    const CONVENTION: &Convention = &abi::CONVENTION;
    const FLAG_BITS: &[(Flags, u32)] = &float::FLAG_BITS;

    fn is_supported() -> bool {
        is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
            && is_x86_feature_detected!("fma")
    }

    fn stubs(origins: [usize; 2], xlen: Xlen, helpers: Helpers) -> ([Piece; 2], Stubs) {
        abi::stubs(origins, xlen, helpers)
    }

    fn relink(_: Transfer, start: usize, target: usize) -> (usize, [u8; 4]) {
        (start + 1, assembler::distance(start + 5, target))
    }

    fn mode_bits(rounding: Rounding) -> Option<u32> {
        float::mode_bits(rounding)
    }

    fn new(surroundings: Surroundings) -> Self {
        let code = Assembler::new(surroundings.origins, surroundings.xlen);
        Self { code, surroundings, deoptimize: None, jump_tables: Vec::new() }
    }

    fn finish(mut self, labels: &[Label]) -> Option<([Piece; 2], Vec<usize>)> {
        if let Some(label) = self.deoptimize {
            self.code.bind(label);
            self.code.op0(Hlt);
        }
        for (table, slots) in self.jump_tables {
            self.code.align(8);
            self.code.bind(table);
            slots.into_iter().for_each(|slot| self.code.pointer(slot));
        }
        let addresses = labels.iter().map(|&label| self.code.address_of(label)).collect();
        Some((self.code.finish(), addresses))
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

    fn align_loop(&mut self) {
        self.code.align(LOOP_ALIGNMENT);
    }

    fn jump(&mut self, to: Label) {
        self.code.jump(to);
    }

    fn jump_if(&mut self, condition: Condition, to: Label) {
        self.code.jump_if(condition, to);
    }

    fn copy(&mut self, to: Location, from: Location) {
        match (to, from) {
            (Location::Host(to), Location::Constant(value)) => self.code.load_constant(to, value),
            (Location::Field(offset), Location::Constant(value)) => {
                self.code.store_constant(scratch(offset), self.surroundings.xlen.into(), value);
            }
            _ => {
                let [to, from] = [to, from].map(|location| self.code.operand(location));
                self.code.copy(to, from);
            }
        }
    }

    fn swap(&mut self, first: Host, second: Host) {
        if first.is_float() {
            self.code.copy(XMM0, first);
            self.code.copy(first, second);
            self.code.copy(second, XMM0);
        } else {
            self.code.op2(Xchg_rm32_r32, first, second);
        }
    }

    fn record(&mut self, offset: usize, value: u32) {
        self.code.store_constant(scratch(offset), Width::Word, value.into());
    }

    fn burn(&mut self, instructions: i32) -> Condition {
        self.code.at(Xlen::Rv64, |code| code.combine(arithmetic::SUB, FUEL, instructions.into()));
        !Condition::NEGATIVE
    }

    fn refund_if(&mut self, condition: Condition, instructions: i32) {
        self.code.at(Xlen::Rv64, |code| {
            code.op2(Lea_r32_m, RAX, address(Some(FUEL), None, instructions));
            code.op2(condition.move_if(), FUEL, RAX);
        });
    }

    fn fuel_is_below(&mut self, instructions: u32) -> Condition {
        let needed = (instructions as i32).into();
        self.code.at(Xlen::Rv64, |code| code.compare(Compare::Lt, FUEL.into(), needed))
    }

    fn stack_is_deep(&mut self) -> Condition {
        self.code.op2(Cmp_r64_rm64, RSP.wide(), scratch(offset_of!(Scratch, stack_limit)));
        Condition::BELOW
    }

    fn transfer(&mut self, kind: Transfer, to: Label) {
        self.code.far(if kind == Transfer::Call { Call_rel32_64 } else { Jmp_rel32_64 }, to);
    }

    fn transfer_to_pc(&mut self, kind: Transfer) {
        abi::find_translation(&mut self.code);
        self.code.op1(if kind == Transfer::Call { Call_rm64 } else { Jmp_rm64 }, RDX.wide());
    }

    fn ret(&mut self) {
        self.code.op0(Retnq);
    }

    fn jump_table(
        &mut self,
        spare: Host,
        low: Address,
        stride: u32,
        slots: Vec<Label>,
        otherwise: Label,
    ) {
        let (table, gap) = (self.label(), self.label());
        self.code.at(Xlen::Rv32, |code| {
            // An address between two slots rotates out of range.
            code.binary(Binary::Add, spare, RAX.into(), (low as i32).wrapping_neg().into());
            code.op2(Ror_rm32_imm8, spare, stride.ilog2() as i32);
            let outside =
                code.compare(Compare::GeUnsigned, spare.into(), (slots.len() as i32).into());
            code.jump_if(outside, otherwise);
            code.load_address(RAX, table);
            code.op1(Jmp_rm64, address(Some(RAX), Some((spare, 8)), 0));
            // A slot with no case must put the address back.
            code.bind(gap);
            code.op2(Lea_r32_m, RAX, address(None, Some((spare, stride)), low as i32));
            code.jump(otherwise);
        });
        let slots = slots.into_iter().map(|slot| if slot == otherwise { gap } else { slot });
        self.jump_tables.push((table, slots.collect()));
    }

    fn operate(&mut self, to: Host, tile: Tile<Location>, xlen: Xlen) {
        self.code.at(xlen, |code| {
            let tile = tile.map(|location| code.operand(location));
            code.operate(to, tile);
        });
    }

    fn can_use_temporary(tile: Tile<Location>) -> bool {
        match tile {
            Tile::Binary(op, _, right) => {
                arithmetic::spares_rax(op, matches!(right, Location::Constant(_)))
            }
            _ => true,
        }
    }

    fn write_specially(selector: &mut Selector<'_, Self>, rd: Reg, term: Term) -> bool {
        division::is_for_rdx(selector.terms, term)
            .then(|| selector.write_through_rdx(rd, term))
            .is_some()
    }

    fn compare(&mut self, test: Test<Location>, xlen: Xlen) -> Condition {
        self.code.at(xlen, |code| {
            let test = test.map(|location| code.operand(location));
            code.test(test)
        })
    }

    fn select(&mut self, condition: Condition, to: Host, then: Location, otherwise: Location) {
        let [then, otherwise] = [then, otherwise].map(|location| self.code.operand(location));
        self.code.select(condition, to, then, otherwise);
    }

    fn fail_if(&mut self, condition: Condition) {
        let label = *self.deoptimize.get_or_insert_with(|| self.code.label());
        self.code.jump_if(condition, label);
    }

    fn load(&mut self, to: Host, address: Sum<Location>, width: Width, fill: Fill) {
        self.load_guest(to, address, width, fill);
    }

    fn store(&mut self, address: Sum<Location>, width: Width, from: Location) {
        self.store_guest(address, width, from);
    }

    fn load_from_host(&mut self, host: Host, width: Width) {
        self.code.extend(host, address(Some(host), None, 0).into(), width, false);
    }

    fn copy_batch(&mut self, to: Sum<Location>, from: Sum<Location>) {
        let from = self.guest_memory(from);
        self.code.op2(VEX_Vmovups_xmm_xmmm128, XMM0, from);
        let to = self.guest_memory(to);
        self.code.op2(VEX_Vmovups_xmmm128_xmm, to, XMM0);
    }

    fn fill_batch(&mut self, to: Sum<Location>, width: Width, element: Location) {
        self.spread(width, element);
        let to = self.guest_memory(to);
        self.code.op2(VEX_Vmovups_xmmm128_xmm, to, XMM0);
    }

    fn is_boxed(&mut self, host: Host) -> Condition {
        self.code.at(Xlen::Rv32, |code| {
            code.op3(VEX_Vpextrd_rm32_xmm_imm8, RAX, host, 1);
            code.compare(Compare::Eq, RAX.into(), (-1).into())
        })
    }

    fn float(selector: &mut Selector<'_, Self>, float: Float) {
        selector.float_on_host(float);
    }
}
