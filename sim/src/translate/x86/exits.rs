//! The ways out of a region, and the code and tables that follow its body.

use std::mem::offset_of;

use iced_x86::Code;
use rvkit_isa::RegSet;
use rvkit_isa::semantics::{Binary, Compare};

use super::State;
use super::abi::{FUEL, Stubs, scratch};
use super::assembler::{Assembler, Condition, Host, Label, address};
use super::registers::Registers;
use crate::translate::cache::Table;
use crate::translate::dispatch::Scratch;
use crate::translate::region::{Kind, Node, Target};

const RAX: Host = Host::RAX;
/// No guest register is passed in this one.
const RDX: Host = Host::RDX;

pub(super) struct Exits<'a> {
    table: &'a Table,
    resume: Label,
    step: Label,
    /// A `ret`, for passing on a return that went elsewhere than to its link address.
    unwind: Label,
    jump_tables: Vec<(Label, Vec<Label>)>,
    links: Vec<(u32, usize)>,
}

/// Takes `instructions` from the fuel, and sets the flags by what is left.
pub(super) fn burn(asm: &mut Assembler, instructions: i32) {
    let is_short = i8::try_from(instructions).is_ok();
    asm.op2(
        if is_short { Code::Sub_rm64_imm8 } else { Code::Sub_rm64_imm32 },
        FUEL.wide(),
        instructions,
    );
}

/// Brings the registers and the fuel to what other code expects. It keeps `rax`.
pub(super) fn hand_over(asm: &mut Assembler, state: &State) {
    for step in state.registers.moves_to(&Registers::conventional(), !RegSet::EMPTY) {
        step.emit(asm);
    }
    if state.uncounted != 0 {
        burn(asm, state.uncounted);
    }
}

impl<'a> Exits<'a> {
    pub fn new(asm: &mut Assembler, table: &'a Table, stubs: Stubs) -> Self {
        Self {
            table,
            resume: asm.label_at(stubs.resume.address()),
            step: asm.label_at(stubs.step.address()),
            unwind: asm.label(),
            jump_tables: Vec::new(),
            links: Vec::new(),
        }
    }

    /// Leaves for Rust at `entry` if the fuel is spent, or with `checks_stack` if the stack is deep.
    pub fn check(&mut self, asm: &mut Assembler, entry: u32, checks_stack: bool) {
        let out = self.resumption(asm, entry);
        asm.op2(Code::Test_rm64_r64, FUEL.wide(), FUEL.wide());
        asm.jump_if(Condition::NEGATIVE, out);
        if checks_stack {
            asm.op2(
                Code::Cmp_r64_rm64,
                Host::RSP.wide(),
                scratch(offset_of!(Scratch, stack_limit)),
            );
            asm.jump_if(Condition::BELOW, out);
        }
    }

    /// Writes a node that hands over, once the registers are in place.
    pub fn leave(&mut self, asm: &mut Assembler, node: &Node, entry: u32) {
        const CALL: [Code; 2] = [Code::Call_rel32_64, Code::Call_rm64];
        const JUMP: [Code; 2] = [Code::Jmp_rel32_64, Code::Jmp_rm64];
        match node.kind {
            Kind::Call { target, link } => {
                self.transfer(asm, CALL, node.pc, target);
                self.expect_return(asm, link);
            }
            Kind::Interpret => {
                asm.copy(RAX, node.pc as i32);
                asm.far(Code::Call_rel32_64, self.step);
                self.expect_return(asm, node.pc.wrapping_add(4));
            }
            Kind::Jump(target) => self.transfer(asm, JUMP, node.pc, target),
            Kind::Miss(target) => {
                asm.copy(scratch(offset_of!(Scratch, missed_from)), entry as i32);
                match target {
                    Target::Fixed => self.resume_at(asm, node.pc),
                    Target::Computed => self.transfer(asm, JUMP, node.pc, target),
                }
            }
            _ => asm.op0(Code::Retnq),
        }
    }

    /// Leaves for Rust at a loop's header, from where the state is exact after `steps` more.
    pub fn stop_in_loop(&mut self, asm: &mut Assembler, pc: u32, steps: u32) {
        asm.copy(scratch(offset_of!(Scratch, inexact_steps)), steps as i32);
        self.resume_at(asm, pc);
    }

    fn resume_at(&mut self, asm: &mut Assembler, pc: u32) {
        asm.copy(RAX, pc as i32);
        asm.jump(self.resume);
    }

    /// Jumps to the slot for the guest address in `eax`. There is one for each word from `low`.
    pub fn jump_table(
        &mut self,
        asm: &mut Assembler,
        spare: Host,
        low: u32,
        slots: Vec<Label>,
        otherwise: Label,
    ) {
        // An odd multiple of 2 rotates out of range.
        asm.binary(Binary::Add, spare, RAX.into(), (low as i32).wrapping_neg().into());
        asm.op2(Code::Ror_rm32_imm8, spare, 2);
        let outside = asm.compare(Compare::GeUnsigned, spare.into(), (slots.len() as i32).into());
        asm.jump_if(outside, otherwise);
        let (table, gap) = (asm.label(), asm.label());
        asm.load_address(RAX, table);
        asm.op1(Code::Jmp_rm64, address(Some(RAX), Some((spare, 8)), 0));
        // A slot with no case must put the address back.
        asm.bind(gap);
        asm.op2(Code::Lea_r32_m, RAX, address(None, Some((spare, 4)), low as i32));
        asm.jump(otherwise);
        let slots = slots.into_iter().map(|slot| if slot == otherwise { gap } else { slot });
        self.jump_tables.push((table, slots.collect()));
    }

    /// Writes what the body refers to, and gives the jumps and calls that may be redirected.
    pub fn finish(self, asm: &mut Assembler) -> Vec<(u32, usize)> {
        asm.bind(self.unwind);
        asm.op0(Code::Retnq);
        for (table, slots) in self.jump_tables {
            asm.align(8);
            asm.bind(table);
            slots.into_iter().for_each(|slot| asm.pointer(slot));
        }
        self.links
    }

    fn transfer(
        &mut self,
        asm: &mut Assembler,
        [direct, indirect]: [Code; 2],
        pc: u32,
        target: Target,
    ) {
        if target == Target::Fixed {
            let callee = match self.table.get(pc) {
                Some(code) => asm.label_at(code.address()),
                None => self.resumption(asm, pc),
            };
            asm.far(direct, callee);
            self.links.push((pc, asm.here()));
        } else {
            asm.load_wide(RDX, self.table.address() as u64);
            asm.op2(
                Code::Mov_r64_rm64,
                RDX.wide(),
                address(Some(RDX), Some((RAX, Table::SCALE)), 0),
            );
            asm.op2(Code::Add_r64_rm64, RDX.wide(), scratch(offset_of!(Scratch, resume)));
            asm.op1(indirect, RDX.wide());
        }
    }

    fn expect_return(&mut self, asm: &mut Assembler, link: u32) {
        let elsewhere = asm.compare(Compare::Ne, RAX.into(), (link as i32).into());
        asm.jump_if(elsewhere, self.unwind);
    }

    /// A label that leads to the `resume` stub with `pc`.
    fn resumption(&mut self, asm: &mut Assembler, pc: u32) -> Label {
        asm.aside(|asm| self.resume_at(asm, pc))
    }
}
