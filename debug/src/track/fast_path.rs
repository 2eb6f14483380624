//! The common instructions that have no problem, followed inside the interpreter's loop.
//!
//! The fast path either does all that [`Tracker::follow`] would, or leaves the instruction to it.

use std::rc::Rc;

use rvkit_isa::{Class, Extension, Inst, Op, Reg};
use rvkit_sim::{Access, FastStep};

use super::Tracker;
use super::tag::Tag;

impl Tracker {
    /// Says whether it has dealt with the instruction. Its operation is a constant here, so only
    /// the arm for that is compiled.
    #[inline(always)]
    pub(super) fn follow_fast(&mut self, step: &FastStep) -> bool {
        let Inst { op, rs1, rs2, rs3, .. } = step.inst;
        let left = if op.reads_rs1() { self.registers[rs1.index()] } else { Tag::PLAIN };
        let right = if op.reads_rs2() { self.registers[rs2.index()] } else { Tag::PLAIN };
        if matches!(op.extension(), Extension::F | Extension::D) {
            self.calls.has_floats = true;
        }
        match step.access {
            _ if left.is_unset() || !is_scalar_work(step.inst) => false,
            _ if op.reads_rs3() && self.registers[rs3.index()].is_unset() => false,
            _ if op.class() != Class::Jump && self.open_ends.may_include(step.pc) => false,
            Some(Access { address, size, .. }) if !self.is_in_bounds(left, address, size) => false,
            Some(Access { address, size, store: true, .. }) if step.is_offered_again => {
                self.try_store(step.pc, address, size, right)
            }
            Some(Access { address, size, store: true, .. }) => {
                self.store_value(step.pc, address, size, right);
                true
            }
            Some(access) => self.fast_load(step, access),
            None if op.class() == Class::Jump => self.fast_jump(step),
            None if right.is_unset() => false,
            None => !op.writes_rd() || self.fast_write(step, Tag::result(step.inst, left, right)),
        }
    }

    #[inline(always)]
    fn fast_write(&mut self, step: &FastStep, tag: Tag) -> bool {
        // Seldom does any other operation move `sp`.
        if step.inst.op == Op::Addi && !step.is_offered_again {
            self.write(step, tag);
        } else if self.watched.contains(step.inst.rd) {
            return false;
        } else {
            self.write_unwatched(step, tag);
        }
        true
    }

    /// Follows an aligned store of a word or less, if that takes no call. Otherwise it has done no
    /// more than [`Self::store_value`] will do again.
    #[inline(always)]
    fn try_store(&mut self, pc: u32, address: u32, size: u32, tag: Tag) -> bool {
        !tag.is_unset()
            && match size {
                4 => self.memory.try_set(address, tag.0),
                _ => self.tag_at(address) == Tag::PLAIN,
            }
            && match address >= self.stack.start {
                true => !self.is_collecting() && self.slot_writers.try_set(address, pc),
                false => !self.allocations.awaits(address),
            }
    }

    #[inline(always)]
    fn fast_load(&mut self, step: &FastStep, Access { address, size, .. }: Access) -> bool {
        let held = self.tag_at(address);
        let is_half_unset = size == 8 && (held.is_unset() || self.tag_at(address + 4).is_unset());
        if is_half_unset || held.is_unset() && (size < 4 || held.is_fresh()) {
            return false;
        }
        if step.inst.rd == Reg::RA {
            self.calls.top_mut().ra_slot = address;
        }
        self.fast_write(step, if size >= 4 { held } else { Tag::PLAIN })
    }
}

/// The instructions that could run off the end of a routine on the fast path, and perhaps a few
/// more. Every instruction asks, and most programs have none.
#[derive(Clone)]
pub(super) struct OpenEnds {
    by_low_bits: Option<Rc<[bool; 1 << u16::BITS]>>,
}

impl OpenEnds {
    pub fn new(routine_ends: &[(u32, Inst)]) -> Self {
        let is_open = |inst: Inst| is_scalar_work(inst) && inst.op.class() != Class::Jump;
        let mut by_low_bits = None;
        for &(pc, _) in routine_ends.iter().filter(|&&(_, inst)| is_open(inst)) {
            Rc::make_mut(by_low_bits.get_or_insert_with(|| Rc::new([false; _])))
                [usize::from(pc as u16)] = true;
        }
        Self { by_low_bits }
    }

    #[inline(always)]
    fn may_include(&self, pc: u32) -> bool {
        self.by_low_bits.as_ref().is_some_and(|table| {
            std::hint::cold_path();
            table[usize::from(pc as u16)]
        })
    }
}

#[inline(always)]
fn is_scalar_work(inst: Inst) -> bool {
    use Class::*;
    matches!(
        inst.op.class(),
        Integer | Multiply | Divide | Branch | Jump | Load | Store | Float(..)
    )
}
