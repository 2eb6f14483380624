//! Counting instructions a block at a time, when no cycles are wanted.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use rvkit_isa::{Address, Class, Reg};
use rvkit_sim::{Blocks, Profiler, Span};

use super::stacks::NodeId;
use super::{Cost, Profile};

const TALLY_BITS: u32 = 12;

/// Adds a run to a profile. The profile has all of it once this is dropped.
pub struct BlockCounter<'p, 'a> {
    profile: &'p mut Profile<'a>,
    /// A direct-mapped cache of counts that the profile has yet to be given.
    tallies: Box<[Tally; 1 << TALLY_BITS]>,
    addresses: FxHashMap<Span, Box<[Address]>>,
}

/// How often one block has run under one caller.
#[derive(Clone, Copy, Default)]
struct Tally {
    block: Span,
    runs: u64,
    caller: Option<NodeId>,
    /// Where its last instruction counts.
    node: Option<NodeId>,
}

impl<'p, 'a> BlockCounter<'p, 'a> {
    pub fn new(profile: &'p mut Profile<'a>) -> Self {
        Self { profile, tallies: Box::new([Tally::default(); _]), addresses: FxHashMap::default() }
    }

    /// Counts a block's first run at once, and has its tally take the place of the one at `index`.
    #[inline(never)]
    fn replace(&mut self, index: usize, blocks: &Blocks<'_>, block: Span, caller: Option<NodeId>) {
        self.settle(self.tallies[index]);
        self.addresses.entry(block).or_insert_with(|| blocks.addresses(block).collect());
        let tally = Tally { block, runs: 1, caller, node: None };
        self.tallies[index] = Tally { runs: 0, node: self.settle(tally), ..tally };
    }

    /// Gives the profile a tally's runs, and says where its last instruction counted.
    fn settle(&mut self, Tally { block, runs, caller, .. }: Tally) -> Option<NodeId> {
        let cost = Cost { cycles: runs, instructions: runs, ..Cost::default() };
        let addresses = self.addresses.get(&block).filter(|_| runs > 0)?;
        addresses.iter().fold(None, |_, &pc| Some(self.profile.charge(pc, cost, caller)))
    }
}

impl Profiler for BlockCounter<'_, '_> {
    fn ran(&mut self, blocks: &Blocks<'_>) -> ControlFlow<()> {
        let (caller, mut index) = (self.profile.stacks.caller(), 0);
        let context = u64::from(caller.map_or(0, NodeId::number)) << 44;
        for &block in blocks.spans() {
            index = ((block.id() ^ context).wrapping_mul(0x9e37_79b9_7f4a_7c15)
                >> (u64::BITS - TALLY_BITS)) as usize;
            match &mut self.tallies[index] {
                tally if (tally.block, tally.caller) == (block, caller) => tally.runs += 1,
                _ => self.replace(index, blocks, block, caller),
            }
        }
        if let Some((pc, inst, to)) =
            blocks.jump().filter(|(_, inst, _)| inst.op.class() == Class::Jump)
        {
            self.profile.stacks.jump(self.tallies[index].node, pc, inst, to, blocks.reg(Reg::SP));
        }
        ControlFlow::Continue(())
    }
}

impl Drop for BlockCounter<'_, '_> {
    fn drop(&mut self) {
        for index in 0..self.tallies.len() {
            self.settle(self.tallies[index]);
        }
    }
}
