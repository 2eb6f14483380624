//! The common instructions that have no problem, followed inside the interpreter's loop.
//!
//! A shortcut either does all that [`Tracker::follow`] would, or declines and changes nothing.

use rvkit_isa::{Class, Inst, Op, Reg};
use rvkit_sim::{Access, Step};

use super::Tracker;
use super::tag::Tag;

/// The instructions that only compute, compare, load or store, as bits by [`Op`].
const ORDINARY: u64 = {
    let (mut set, mut index) = (0, 0);
    while index < u64::BITS as usize {
        use Class::*;
        let is_ordinary =
            matches!(Op::ALL[index].class(), Integer | Multiply | Divide | Branch | Load | Store);
        set |= (is_ordinary as u64) << index;
        index += 1;
    }
    set
};

impl Tracker {
    /// Says whether it has dealt with `step`.
    #[inline(always)]
    pub(super) fn take_shortcut(&mut self, step: &Step) -> bool {
        let Inst { op, rd, rs1, rs2, .. } = step.inst;
        if ORDINARY.unbounded_shr(op as u32) & 1 == 0 {
            return false;
        }
        let (left, right) = (self.registers[rs1.index()], self.registers[rs2.index()]);
        let tag = match step.access {
            None if left.0 | right.0 == 0 => Tag::PLAIN,
            None if left.is_unset() || right.is_unset() => return false,
            None => Tag::result(step.inst, left, right),
            Some(access) if left.is_unset() || !self.is_harmless(left, access) => return false,
            Some(Access { address, size, store, .. }) => {
                let held = self.tag_at(address);
                if size != 4 && (held != Tag::PLAIN || right.is_unset())
                    || !store && held.is_fresh()
                {
                    return false;
                }
                if store {
                    self.memory.set(address, if size == 4 { right.0 } else { held.0 });
                    self.note_store(step.pc, address);
                    return true;
                }
                if rd == Reg::RA {
                    self.calls.top_mut().ra_slot = address;
                }
                held
            }
        };
        if op.writes_rd() {
            self.write(step, tag);
        }
        true
    }

    #[inline(always)]
    fn is_harmless(&self, base: Tag, Access { address, size, .. }: Access) -> bool {
        address & (size - 1) == 0 && self.is_in_bounds(base, address, size)
    }
}
