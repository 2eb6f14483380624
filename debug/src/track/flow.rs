//! How tags flow through an instruction into its result, and which uses of an unset one count.

use rvkit_isa::{Class, Inst, Op, Reg};
use rvkit_sim::{Brief, Step};

use super::code::Author;
use super::tag::{ALL_BYTES, Origin, Tag};
use super::{ProblemKind, Touch, Tracker};

/// An `sp` that is copied in from this far away belongs to another stack.
const OTHER_STACK: u32 = 1024;

impl Tracker {
    /// Follows any instruction.
    #[inline(never)]
    pub(super) fn follow(&mut self, step: &Step) {
        let Inst { op, rs1, rs2, .. } = step.inst;
        match op.class() {
            Class::Integer | Class::Multiply | Class::Divide => {
                let (left, right) = (self.registers[rs1.index()], self.registers[rs2.index()]);
                let tag = if left.is_unset() || right.is_unset() {
                    self.combine_unset(step, left, right)
                } else {
                    Tag::result(step.inst, left, right)
                };
                self.write(&step.brief(), tag);
            }
            Class::Load => {
                let tag = self.load(step);
                self.write(&step.brief(), tag);
            }
            Class::Store => self.store(step),
            Class::Branch => {
                self.depend_on(step, rs1);
                self.depend_on(step, rs2);
            }
            Class::Jump => self.jump(step),
            Class::Fence | Class::Csr | Class::System | Class::Vector(_) => self.unusual(step),
        }
    }

    /// Gives the instruction's result its tag.
    #[inline(always)]
    pub(super) fn write(&mut self, brief: &Brief, tag: Tag) {
        let rd = brief.inst.rd;
        self.write_unwatched(brief, tag);
        if self.watched.contains(rd) {
            self.write_watched(brief.pc, brief.inst, brief.overwritten, brief.reg(rd));
        }
    }

    #[inline(always)]
    pub(super) fn write_unwatched(&mut self, brief: &Brief, tag: Tag) {
        self.registers[brief.inst.rd.index()] = tag;
        self.calls.note_write(brief.inst.rd, brief.pc);
    }

    #[inline(never)]
    fn write_watched(&mut self, pc: u32, inst: Inst, old: u32, new: u32) {
        if inst.rd == Reg::ZERO {
            self.registers[0] = Tag::PLAIN;
        } else if inst.rd == Reg::SP {
            let is_far_copy = inst.rs1 != Reg::SP && old.abs_diff(new) >= OTHER_STACK;
            self.calls.top_mut().took_sp |= inst.op == Op::Lw || is_far_copy;
            self.move_sp(old, new);
        } else {
            self.bump(pc, old, new);
        }
    }

    /// The tag of a result that has an unset operand.
    fn combine_unset(&mut self, step: &Step, left: Tag, right: Tag) -> Tag {
        let Inst { op, rs1, rs2, imm, .. } = step.inst;
        let has_zero = rs1 == Reg::ZERO || rs2 == Reg::ZERO;
        let unset = if left.is_unset() { left } else { right };
        match op {
            Op::Addi | Op::Ori if imm == 0 => return unset,
            Op::Add | Op::Or if has_zero => return unset,
            // These give zero whatever the register holds.
            Op::Xor | Op::Sub if rs1 == rs2 => return Tag::PLAIN,
            Op::And | Op::Mul if has_zero => return Tag::PLAIN,
            Op::Andi if imm == 0 => return Tag::PLAIN,
            _ => {}
        }
        if self.code.author(step.pc) == Author::Hand {
            self.depend_on(step, rs1);
            self.depend_on(step, rs2);
            return Tag::PLAIN;
        }
        // Compiled code fills a bit field by masking a word that is partly or wholly unset.
        let is_masking = matches!(op, Op::And | Op::Andi | Op::Or | Op::Ori | Op::Xor);
        if is_masking || unset.unset_bytes() != ALL_BYTES { Tag::PLAIN } else { unset }
    }

    /// Checks that `reg`, on which the course of the run depends, is set.
    #[inline(always)]
    pub(super) fn depend_on(&mut self, step: &Step, reg: Reg) {
        if self.registers[reg.index()].is_unset() {
            self.depend_on_unset(step, reg);
        }
    }

    #[cold]
    fn depend_on_unset(&mut self, step: &Step, reg: Reg) {
        let tag = self.registers[reg.index()];
        if self.counts_as_unset(step.pc, tag) && self.is_checked(step.pc) {
            self.registers[reg.index()] = Tag::PLAIN;
            self.report(
                step,
                ProblemKind::Unset { reg, origin: tag.origin() },
                self.source_of(tag),
            );
        }
    }

    /// Libraries read strings a word at a time, past their ends.
    pub(super) fn counts_as_unset(&self, pc: u32, tag: Tag) -> bool {
        tag.unset_bytes() == ALL_BYTES || tag.is_unset() && self.code.author(pc) == Author::Hand
    }

    pub(super) fn source_of(&self, tag: Tag) -> Option<u32> {
        tag.site().filter(|_| tag.origin() != Origin::Start).map(|site| self.code.pc(site))
    }

    /// Follows a system call, or an instruction for a counter or for vectors.
    #[inline(never)]
    fn unusual(&mut self, step: &Step) {
        if matches!(step.inst.op, Op::Ecall | Op::TeachingEcall) {
            return self.system_call(step);
        }
        step.inst.reads().iter().for_each(|reg| self.depend_on(step, reg));
        if let Some(touch) = step.access.map(Touch::from) {
            self.check_range(step, self.registers[step.inst.rs1.index()], touch);
            if touch.store {
                self.mark(touch.address..touch.address.saturating_add(touch.size), Tag::PLAIN);
            }
        }
        if step.inst.writes().is_some() {
            self.write(&step.brief(), Tag::PLAIN);
        }
    }
}
