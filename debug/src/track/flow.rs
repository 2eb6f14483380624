//! How tags flow through an instruction into its result.

use rvkit_isa::float::Operation;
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
        let Inst { op, rd, rs1, rs2, .. } = step.inst;
        self.calls.has_floats |= rd.is_float() || rs1.is_float() || rs2.is_float();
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
            Class::Atomic => {
                let tag = self.update_atomically(step);
                self.write(&step.fast(), tag);
            }
            Class::Float(_, operation) => {
                let tag = self.float_result(step, operation);
                self.write(&step.fast(), tag);
            }
            Class::Branch => {
                self.depend_on(step, rs1);
                self.depend_on(step, rs2);
            }
            Class::Jump => self.jump(step),
            Class::System if matches!(op, Op::Mret | Op::Uret) => return self.leave_handler(step),
            Class::Fence | Class::Csr | Class::System | Class::Vector(_) => self.follow_other(step),
        }
        if op.class() != Class::Jump && step.cpu.pc == step.inst.next(step.pc) {
            self.check_fall_through(step, step.pc);
        }
    }

    /// Gives the instruction's result its tag.
    #[inline(always)]
    pub(super) fn write(&mut self, step: &FastStep, tag: Tag) {
        let rd = step.inst.rd;
        self.write_unwatched(step, tag);
        if self.watched.contains(rd) {
            // An `Inst` would be passed in memory, which keeps a handler from ending in a jump.
            let source = (step.inst.op.class() != Class::Load).then_some(step.inst.rs1);
            self.write_watched(step.pc, rd, source, step.overwritten as u32, step.reg(rd));
        }
    }

    #[inline(always)]
    pub(super) fn write_unwatched(&mut self, step: &FastStep, tag: Tag) {
        self.registers[step.inst.rd.index()] = tag;
        self.calls.note_write(step.inst.rd, step.pc);
    }

    /// `source` is the register that the new value was made from, unless it was loaded.
    #[inline(never)]
    fn write_watched(&mut self, pc: u32, rd: Reg, source: Option<Reg>, old: u32, new: u32) {
        if rd == Reg::ZERO {
            self.registers[0] = Tag::PLAIN;
        } else if rd == Reg::SP {
            let is_far_copy = source != Some(Reg::SP) && old.abs_diff(new) >= OTHER_STACK;
            self.calls.top_mut().took_sp |= source.is_none() || is_far_copy;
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
            Op::Addi | Op::Addiw | Op::Ori if imm == 0 => return self.move_unset(step, rs1),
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

    fn float_result(&mut self, step: &Step, operation: Operation) -> Tag {
        let Inst { rs1, rs2, .. } = step.inst;
        let sources = step.inst.reads();
        let Some(unset) = sources.iter().find(|reg| self.registers[reg.index()].is_unset()) else {
            return Tag::PLAIN;
        };
        match operation {
            Operation::InjectSign(_) if rs1 == rs2 => self.move_unset(step, unset),
            Operation::ToBits | Operation::FromBits => self.move_unset(step, unset),
            _ if self.code.author(step.pc) == Author::Hand => {
                sources.iter().for_each(|reg| self.depend_on(step, reg));
                Tag::PLAIN
            }
            _ => self.registers[unset.index()],
        }
    }

    /// Follows a system call, or an instruction for a counter or for vectors.
    #[inline(never)]
    fn follow_other(&mut self, step: &Step) {
        if step.inst.op == Op::Ecall {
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
