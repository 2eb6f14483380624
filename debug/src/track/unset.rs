//! Uses of unset values, and which register each came from.
//!
//! Copying an unset register is no mistake, but the one to blame for a later use is the register
//! that was copied. So a copy's tag names the instruction that made it, and the tracker keeps the
//! tag that this instruction read.

use rvkit_isa::{Class, Reg};
use rvkit_sim::{Memory, Step};

use super::code::Author;
use super::tag::{ALL_BYTES, Origin, Site, Tag};
use super::{Handling, ProblemKind, Tracker};

impl Tracker {
    /// Checks that `reg`, on which the course of the run depends, is set.
    #[inline(always)]
    pub(super) fn depend_on(&mut self, step: &Step, reg: Reg) {
        if self.registers[reg.index()].is_unset() {
            self.depend_on_unset(step, reg);
        }
    }

    #[cold]
    fn depend_on_unset(&mut self, step: &Step, reg: Reg) {
        if self.is_checked(step.pc)
            && let Some((kind, cause)) = self.use_of_unset(step.memory, step.pc, reg)
        {
            self.registers[reg.index()] = Tag::PLAIN;
            self.report(step, kind, cause);
        }
    }

    /// What is wrong with a use of `reg` at `pc`, and the instruction to blame.
    pub(super) fn use_of_unset(
        &self,
        memory: &Memory,
        pc: u32,
        reg: Reg,
    ) -> Option<(ProblemKind, Option<u32>)> {
        let tag = self.registers[reg.index()];
        // Libraries read strings a word at a time, past their ends.
        let counts = tag.unset_bytes() == ALL_BYTES
            || tag.is_unset() && self.code.author(pc) == Author::Hand;
        if !counts {
            return None;
        }
        let (original, copy) = (self.original(tag), self.copy_of(memory, tag));
        let origin = original.origin();
        let cause = original.site().filter(|_| origin != Origin::Start);
        let kind = ProblemKind::Unset { reg, origin, copy: copy.filter(|it| it.reg != reg) };
        Some((kind, cause.map(|site| self.code.pc(site))))
    }

    /// The tag of what the instruction at `pc` has copied from a register with the unset `tag`.
    #[inline]
    pub(super) fn copy_unset(&mut self, pc: u32, tag: Tag) -> Tag {
        let is_registers_own =
            matches!(tag.origin(), Origin::Start | Origin::MayClobber | Origin::Clobber);
        let copy = Tag::unset(Origin::Copy, self.code.site(pc)).with_unset_bytes(tag.unset_bytes());
        match copy.site().filter(|_| is_registers_own) {
            Some(site) => {
                self.copied.set(key(site), tag.0);
                copy
            }
            None => tag,
        }
    }

    /// The tag of what a move has copied from the unset `reg`.
    pub(super) fn move_unset(&mut self, step: &Step, reg: Reg) -> Tag {
        let tag = self.registers[reg.index()];
        // A register that was saved and restored is no copy.
        let is_restored = self.copy_of(step.memory, tag).is_some_and(|copy| copy.reg == reg);
        self.copy_unset(step.pc, if is_restored { self.original(tag) } else { tag })
    }

    /// `tag`, or for a copy the tag of what was copied.
    pub(super) fn original(&self, tag: Tag) -> Tag {
        self.copy_site(tag).map_or(tag, |site| Tag(self.copied.get(key(site))))
    }

    fn copy_site(&self, tag: Tag) -> Option<Site> {
        tag.site().filter(|_| tag.is_unset() && tag.origin() == Origin::Copy)
    }

    /// The instruction that made the copy with this tag, and the register that it read.
    fn copy_of(&self, memory: &Memory, tag: Tag) -> Option<Handling> {
        let pc = self.code.pc(self.copy_site(tag)?);
        let inst = self.code.decoder.at(memory, pc)?;
        let reads_rs2 = inst.op.class() == Class::Store || inst.rs1 == Reg::ZERO;
        Some(Handling { pc, reg: if reads_rs2 { inst.rs2 } else { inst.rs1 } })
    }
}

/// A shadow has an entry for every fourth address.
#[inline]
fn key(site: Site) -> u32 {
    4 * site
}
