//! How tags flow through an instruction into its result.

use rvkit_isa::{Class, Inst, Op, Reg};
use rvkit_sim::{FastStep, Step};

use super::code::Author;
use super::tag::{ALL_BYTES, Tag};
use super::{MemoryUse, Tracker};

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
                self.write(&step.fast(), tag);
            }
            Class::Load => {
                let tag = self.load(step);
                self.write(&step.fast(), tag);
            }
            Class::Store => self.store(step),
            Class::Branch => {
                self.depend_on(step, rs1);
                self.depend_on(step, rs2);
            }
            Class::Jump => self.jump(step),
            _ => self.follow_other(step),
        }
        if op.class() != Class::Jump && step.cpu.pc == step.pc.wrapping_add(4) {
            self.check_fall_through(step, step.pc);
        }
    }

    /// Gives the instruction's result its tag.
    #[inline(always)]
    pub(super) fn write(&mut self, brief: &FastStep, tag: Tag) {
        let rd = brief.inst.rd;
        self.write_unwatched(brief, tag);
        if self.watched.contains(rd) {
            self.write_watched(brief.pc, brief.inst, brief.overwritten as u32, brief.reg(rd));
        }
    }

    #[inline(always)]
    pub(super) fn write_unwatched(&mut self, brief: &FastStep, tag: Tag) {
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
            Op::Addi | Op::Ori if imm == 0 => return self.move_unset(step, rs1),
            Op::Add | Op::Or if has_zero => {
                return self.move_unset(step, if rs1 == Reg::ZERO { rs2 } else { rs1 });
            }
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

    /// Follows a system call, or an instruction for a counter or for vectors.
    #[inline(never)]
    fn follow_other(&mut self, step: &Step) {
        if matches!(step.inst.op, Op::Ecall | Op::TeachingEcall) {
            return self.system_call(step);
        }
        step.inst.reads().iter().for_each(|reg| self.depend_on(step, reg));
        if let Some(access) = step.access.map(MemoryUse::from) {
            self.check_access(step, access);
            if access.store {
                self.mark(access.address..access.address.saturating_add(access.size), Tag::PLAIN);
            }
        }
        if step.inst.writes().is_some() {
            self.write(&step.fast(), Tag::PLAIN);
        }
    }
}
