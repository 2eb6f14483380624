//! Telling quickly that an instruction is not what a search looks for, as nearly all are not.

use std::ops::Range;

use rvkit_isa::{Inst, RegSet};
use rvkit_sim::FastStep;

use super::watched::{Watched, overlaps};

/// A cheap test that may let through an instruction that is no hit, but never rejects a hit.
pub(super) struct Prefilter {
    /// A Bloom filter of the addresses that matter.
    addresses: [bool; FILTER_SIZE],
    /// With fewer calls than this under way, any instruction may be a hit.
    match_below: usize,
    /// With fewer calls than this, its registers and memory must be looked at, not only its
    /// successor.
    inspect_below: usize,
    registers: RegSet,
    /// It covers all the memory that is watched.
    memory: Range<u32>,
}

const FILTER_SIZE: usize = 2048;

impl Prefilter {
    /// Every instruction will matter at a depth under `match_below`.
    pub fn new(match_below: usize) -> Self {
        let addresses = [false; FILTER_SIZE];
        Self {
            addresses,
            match_below,
            inspect_below: match_below,
            registers: RegSet::EMPTY,
            memory: 0..0,
        }
    }

    pub fn add_address(&mut self, address: u32) {
        self.addresses[address as usize / 2 % FILTER_SIZE] = true;
    }

    /// Makes the instruction at `pc` matter, as well as arriving at it.
    pub fn add_instruction(&mut self, pc: u32) {
        self.add_address(pc);
        self.inspect_below = usize::MAX;
    }

    pub fn add_watched(&mut self, watched: &Watched) {
        self.inspect_below = usize::MAX;
        match watched {
            Watched::Register(reg) => self.registers = self.registers.with(*reg),
            Watched::Object(..) => self.memory = 0..u32::MAX,
            Watched::Memory(range) if self.memory.is_empty() => self.memory = range.clone(),
            Watched::Memory(range) => {
                self.memory = self.memory.start.min(range.start)..self.memory.end.max(range.end);
            }
        }
    }

    /// Whether nothing matters.
    pub fn is_empty(&self) -> bool {
        self.inspect_below == 0 && !self.addresses.contains(&true)
    }

    #[inline(always)]
    pub fn may_contain(&self, address: u32) -> bool {
        self.addresses[address as usize / 2 % FILTER_SIZE]
    }

    /// Whether an instruction that leaves the run at least `depth` deep is surely no hit.
    #[inline(always)]
    pub fn rules_out(&self, depth: usize, step: &FastStep) -> bool {
        if depth < self.inspect_below {
            std::hint::cold_path();
            let Inst { rd, rs1, rs2, rs3, .. } = step.inst;
            let matters = depth < self.match_below
                || [rd, rs1, rs2, rs3].into_iter().any(|reg| self.registers.contains(reg))
                || step.access.is_some_and(|it| overlaps(&self.memory, it.address, it.size))
                || self.may_contain(step.pc);
            if matters {
                return false;
            }
        }
        !self.may_contain(step.next)
    }
}
