//! The ways out of a region.

use std::mem::offset_of;

use rvkit_isa::Address;

use super::{Emitter, Label, Stubs, Transfer};
use crate::engine::translate::cache::Table;
use crate::engine::translate::region::{Kind, Node, Target};
use crate::engine::translate::scratch::Scratch;

/// Every register is where the convention has it, and the fuel is up to date, at each of these.
pub(super) struct Exits<'a> {
    table: &'a Table,
    /// The region's entry.
    entry: Address,
    resume: Label,
    step: Label,
    /// A return, for passing on one that went elsewhere than to its link address.
    unwind: Label,
    links: Vec<((Address, Transfer), Label)>,
}

impl<'a> Exits<'a> {
    pub fn new(asm: &mut impl Emitter, table: &'a Table, stubs: Stubs, entry: Address) -> Self {
        let [resume, step] = [stubs.resume, stubs.step].map(|stub| asm.label_at(stub));
        Self { table, entry, resume, step, unwind: asm.label(), links: Vec::new() }
    }

    /// Leaves for Rust at `pc` unless there is fuel for `needed` instructions.
    pub fn check_fuel(&self, asm: &mut impl Emitter, pc: Address, needed: u32) {
        let out = asm.aside(|asm| self.out_of_fuel(asm, pc, 0));
        let is_short = asm.fuel_is_below(needed);
        asm.jump_if(is_short, out);
    }

    /// Leaves for Rust at the entry if the host's stack is deep.
    pub fn check_stack(&self, asm: &mut impl Emitter) {
        let out = asm.aside(|asm| self.resume_at(asm, self.entry));
        let is_deep = asm.stack_is_deep();
        asm.jump_if(is_deep, out);
    }

    /// Leaves for Rust at `pc`, from where the state is exact after `inexact_steps` more.
    pub fn out_of_fuel(&self, asm: &mut impl Emitter, pc: Address, inexact_steps: u32) {
        asm.record(offset_of!(Scratch, inexact_steps), inexact_steps);
        self.resume_at(asm, pc);
    }

    /// Writes a node that hands over. If control comes back, it goes on at the address given.
    pub fn leave(&mut self, asm: &mut impl Emitter, node: &Node) -> Option<Address> {
        let link = match node.kind {
            Kind::Call { target, link } => {
                self.transfer(asm, Transfer::Call, node.pc, target);
                link
            }
            Kind::Interpret { next, slot } => {
                asm.record(offset_of!(Scratch, slot), slot);
                asm.set_pc(node.pc);
                asm.transfer(Transfer::Call, self.step);
                next
            }
            _ => {
                self.leave_for_good(asm, node);
                return None;
            }
        };
        let is_back = asm.pc_is(link);
        asm.jump_if(!is_back, self.unwind);
        Some(link)
    }

    /// Writes what the body refers to, and gives the start of each jump or call that may be
    /// redirected.
    pub fn finish(self, asm: &mut impl Emitter) -> Vec<((Address, Transfer), Label)> {
        asm.bind(self.unwind);
        asm.ret();
        self.links
    }

    fn leave_for_good(&mut self, asm: &mut impl Emitter, node: &Node) {
        match node.kind {
            Kind::Jump(target) => self.transfer(asm, Transfer::Jump, node.pc, target),
            Kind::Miss(target) => {
                asm.record(offset_of!(Scratch, missed_from), self.entry);
                match target {
                    Target::Fixed => self.resume_at(asm, node.pc),
                    Target::Computed => asm.transfer_to_pc(Transfer::Jump),
                }
            }
            _ => asm.ret(),
        }
    }

    fn resume_at(&self, asm: &mut impl Emitter, pc: Address) {
        asm.set_pc(pc);
        asm.jump(self.resume);
    }

    fn transfer(&mut self, asm: &mut impl Emitter, kind: Transfer, pc: Address, target: Target) {
        if target == Target::Computed {
            return asm.transfer_to_pc(kind);
        }
        let callee = match self.table.get(pc) {
            Some(code) => asm.label_at(code),
            None => asm.aside(|asm| self.resume_at(asm, pc)),
        };
        let start = asm.label();
        asm.bind(start);
        asm.transfer(kind, callee);
        self.links.push(((pc, kind), start));
    }
}
