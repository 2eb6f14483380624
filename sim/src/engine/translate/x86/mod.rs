//! The x86-64 emitter. It needs what Haswell brought: AVX, FMA, and the bit-manipulation sets.
//!
//! `rax` is the pc register and the integer temporary, and `rdx` takes the results of any term that
//! needs several instructions.

mod abi;
mod arithmetic;
mod assembler;
mod float;
mod memory;
mod select;

use std::mem::offset_of;

use iced_x86::Code::*;
use rvkit_isa::float::{Flags, Rounding};
use rvkit_isa::semantics::{Binary, Compare, Width};
use rvkit_isa::{Address, Inst, Xlen};

use self::abi::{FUEL, RAX, RDX, RSP, XMM0, home, scratch};
use self::assembler::{Assembler, Condition, address};
use super::cache::Table;
use super::emit::{
    Convention, Emitter, Host, Label, Location, Piece, Section, Selector, Skipped, Stubs,
    Surroundings, Transfer,
};
use super::region::{Action, Checks, Source, Term};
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

impl X86 {
    /// Deoptimizes if `condition` holds.
    fn fail_if(&mut self, condition: Condition) {
        let label = *self.deoptimize.get_or_insert_with(|| self.code.label());
        self.code.jump_if(condition, label);
    }
}

impl Emitter for X86 {
    type Condition = Condition;

    const CONVENTION: &Convention = &abi::CONVENTION;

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

    fn relink(end: usize, target: usize) -> (usize, [u8; 4]) {
        (end - 4, assembler::distance(end, target))
    }

    fn float_control(rounding: Rounding, flags: Flags) -> Option<u32> {
        float::control(rounding, flags)
    }

    fn float_flags(control: u32) -> Flags {
        float::flags(control)
    }

    fn new(surroundings: Surroundings) -> Self {
        let code = Assembler::new(surroundings.origins, surroundings.xlen);
        Self { code, surroundings, deoptimize: None, jump_tables: Vec::new() }
    }

    fn finish(mut self) -> [Piece; 2] {
        if let Some(label) = self.deoptimize {
            self.code.bind(label);
            self.code.op0(Hlt);
        }
        for (table, slots) in self.jump_tables {
            self.code.align(8);
            self.code.bind(table);
            slots.into_iter().for_each(|slot| self.code.pointer(slot));
        }
        self.code.finish()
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
            (Location::Home(reg), Location::Constant(value)) => {
                self.code.store_constant(home(reg), self.surroundings.xlen.into(), value);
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

    fn fuel_is_below(&mut self, instructions: u32) -> Condition {
        let needed = (instructions as i32).into();
        self.code.at(Xlen::Rv64, |code| code.compare(Compare::Lt, FUEL.into(), needed))
    }

    fn stack_is_deep(&mut self) -> Condition {
        self.code.op2(Cmp_r64_rm64, RSP.wide(), scratch(offset_of!(Scratch, stack_limit)));
        Condition::BELOW
    }

    fn set_pc(&mut self, pc: Address) {
        self.code.load_constant(RAX, pc.into());
    }

    fn pc_is(&mut self, pc: Address) -> Condition {
        self.code.at(Xlen::Rv32, |code| code.compare(Compare::Eq, RAX.into(), (pc as i32).into()))
    }

    fn transfer(&mut self, kind: Transfer, to: Label) -> usize {
        self.code.far(if kind == Transfer::Call { Call_rel32_64 } else { Jmp_rel32_64 }, to);
        self.code.here()
    }

    /// No guest register is passed in `rdx`.
    fn transfer_to_pc(&mut self, kind: Transfer) {
        let code = &mut self.code;
        code.load_constant(RDX, self.surroundings.table as u64);
        code.op2(Mov_r64_rm64, RDX.wide(), address(Some(RDX), Some((RAX, Table::SCALE)), 0));
        code.op2(Add_r64_rm64, RDX.wide(), scratch(offset_of!(Scratch, resume)));
        code.op1(if kind == Transfer::Call { Call_rm64 } else { Jmp_rm64 }, RDX.wide());
    }

    fn ret(&mut self) {
        self.code.op0(Retnq);
    }

    fn jump_table(&mut self, spare: Host, low: Address, stride: u32, slots: Vec<Label>, otherwise: Label) {
        let (table, gap) = (self.label(), self.label());
        self.code.at(Xlen::Rv32, |code| {
            // An address between two slots rotates out of range.
            code.binary(Binary::Add, spare, RAX.into(), (low as i32).wrapping_neg().into());
            code.op2(Ror_rm32_imm8, spare, stride.ilog2() as i32);
            let outside = code.compare(Compare::GeUnsigned, spare.into(), (slots.len() as i32).into());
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

    fn check(selector: &mut Selector<'_, Self>, checks: Checks, action: Action) {
        checks.in_range.iter().for_each(|reg| selector.check_range(reg));
        checks.boxed.iter().for_each(|reg| selector.check_boxed(reg));
        if let (mask @ 1.., Some((address, _))) = (checks.alignment_mask, action.access()) {
            selector.check_alignment(address, mask);
        }
    }

    fn action(selector: &mut Selector<'_, Self>, inst: Inst, action: Action) {
        let rd = inst.rd;
        match action {
            Action::Write(term) => selector.write(rd, term),
            Action::Load { address, width, fill } => selector.load(rd, address, width, fill),
            Action::Store { address, width, value } => selector.store(address, width, value),
            Action::Reserve { address, width } => selector.reserve(rd, address, width),
            Action::StoreIfReserved { address, width, value } => {
                selector.store_if_reserved(rd, address, width, value);
            }
            Action::Update { address, width, value } => selector.update(rd, address, width, value),
            Action::Float(float) => selector.float(inst, float),
            Action::Branch(_) | Action::Jump(_) => unreachable!("the layout sees to control"),
        }
    }

    fn compute_pc(selector: &mut Selector<'_, Self>, target: Term) {
        selector.compute_pc(target);
    }

    fn test(selector: &mut Selector<'_, Self>, taken: Term) -> Condition {
        selector.test(taken)
    }

    fn skip(selector: &mut Selector<'_, Self>, taken: Term, skipped: &Skipped) {
        selector.skip(taken, skipped);
    }

    fn hits_code(selector: &mut Selector<'_, Self>, address: Term) -> Condition {
        selector.hits_code(address)
    }

    fn batch(selector: &mut Selector<'_, Self>, source: Source, address: Term, width: Width, value: Term) {
        selector.batch(source, address, width, value);
    }
}
