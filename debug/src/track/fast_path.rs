//! The common instructions that have no problem, followed inside the interpreter's loop.
//!
//! The fast path either does all that [`Tracker::follow`] would, or leaves the instruction to it.

use rvkit_isa::{Class, Inst, Op, Reg};
use rvkit_sim::{Access, FastStep};

use super::Tracker;
use super::tag::Tag;

impl Tracker {
    /// Says whether it has dealt with the instruction. Its operation is a constant here, so only
    /// the arm for that is compiled.
    #[inline(always)]
    pub(super) fn follow_fast(&mut self, brief: &FastStep) -> bool {
        let Inst { op, rs1, rs2, .. } = brief.inst;
        let left = if op.reads_rs1() { self.registers[rs1.index()] } else { Tag::PLAIN };
        let right = if op.reads_rs2() { self.registers[rs2.index()] } else { Tag::PLAIN };
        match brief.access {
            _ if left.is_unset() => false,
            _ if op.class() != Class::Jump && self.code.ends_routine(brief.pc) => false,
            Some(access) if !self.is_harmless(left, access) => false,
            Some(Access { address, size, store: true, .. }) => {
                self.store_tag(brief.pc, address, size, right);
                true
            }
            Some(access) => self.fast_load(brief, access),
            None if op.class() == Class::Jump => self.fast_jump(brief),
            None if right.is_unset() => false,
            None => !op.writes_rd() || self.fast_write(brief, Tag::result(brief.inst, left, right)),
        }
    }

    #[inline(always)]
    fn fast_write(&mut self, brief: &FastStep, tag: Tag) -> bool {
        // Seldom does any other operation move `sp`, and their handlers are faster with no call.
        if brief.inst.op == Op::Addi {
            self.write(brief, tag);
        } else if self.watched.contains(brief.inst.rd) {
            return false;
        } else {
            self.write_unwatched(brief, tag);
        }
        true
    }

    #[inline(always)]
    fn is_harmless(&self, base: Tag, Access { address, size, .. }: Access) -> bool {
        address & (size - 1) == 0 && self.is_in_bounds(base, address, size)
    }

    #[inline(always)]
    fn fast_load(&mut self, brief: &FastStep, Access { address, size, .. }: Access) -> bool {
        let held = self.tag_at(address);
        if held.is_unset() && (size < 4 || held.is_fresh()) {
            return false;
        }
        if brief.inst.rd == Reg::RA {
            self.calls.top_mut().ra_slot = address;
        }
        self.fast_write(brief, if size == 4 { held } else { Tag::PLAIN })
    }
}
