//! Where each register holds a value that is still needed.
//!
//! A virtual register gets live ranges over a numbering of the instructions. They are found by
//! walking back from each read to the writes, so the time is in proportion to the ranges' length.
//! The machine's registers get a bit set for each block, by the usual dataflow analysis.

use std::ops::{Range, RangeInclusive};

use smallvec::{SmallVec, smallvec};

use super::{BlockId, Cfg, Function, Inst, Kind, Reg, RegSet, Storage};

/// A moment in the function. Each instruction has three: it reads, clobbers, and then writes.
pub type Point = u32;

pub const fn read_point(inst: u32) -> Point {
    inst * 4
}

pub const fn clobber_point(inst: u32) -> Point {
    inst * 4 + 1
}

pub const fn write_point(inst: u32) -> Point {
    inst * 4 + 2
}

/// The number of the instruction that `point` belongs to.
pub const fn inst_at(point: Point) -> u32 {
    point / read_point(1)
}

/// Sorted, disjoint ranges of points.
pub type Ranges = SmallVec<[Range<Point>; 2]>;

/// An instruction that names a register. A note for a debugger neither reads nor writes it.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub inst: u32,
    pub reads: bool,
    pub writes: bool,
}

/// The live ranges of a function's virtual registers, indexed by [`Reg::index`].
pub struct Liveness {
    /// The number of each block's first instruction, by rank, and then the number of instructions.
    starts: Vec<u32>,
    /// The block of each instruction.
    block: Vec<BlockId>,
    pub mentions: Vec<SmallVec<[Mention; 3]>>,
    pub ranges: Vec<Ranges>,
}

impl Liveness {
    /// Analyses `function`. A debug note whose register is dead is changed to say "optimized out".
    pub fn new<Op>(function: &mut Function<Op>, cfg: &Cfg) -> Liveness {
        Liveness::of_some(function, cfg, |_| true)
    }

    /// As [`Liveness::new`], for the registers that are `wanted` alone.
    pub fn of_some<Op>(
        function: &mut Function<Op>,
        cfg: &Cfg,
        wanted: impl Fn(Reg) -> bool,
    ) -> Liveness {
        let registers = 0..function.registers();
        let mut liveness = Liveness {
            starts: Vec::with_capacity(cfg.order.len() + 1),
            block: Vec::with_capacity(function.blocks.iter().map(|it| it.insts.len()).sum()),
            mentions: registers.clone().map(|_| SmallVec::new()).collect(),
            ranges: registers.map(|_| Ranges::new()).collect(),
        };
        for &block in &cfg.order {
            liveness.starts.push(liveness.block.len() as u32);
            for inst in &function[block].insts {
                liveness.record(inst, |reg| reg.is_virtual() && wanted(reg));
                liveness.block.push(block);
            }
        }
        liveness.starts.push(liveness.block.len() as u32);
        let mut walk = Walk { marks: vec![Marks::default(); cfg.order.len()], ..Walk::default() };
        for reg in Reg::PHYSICAL..function.registers() {
            if !liveness.mentions[reg].is_empty() {
                liveness.ranges[reg] = (liveness.single_range(reg))
                    .unwrap_or_else(|| walk.ranges(reg as u32, &liveness, cfg));
                liveness.forget_dead_notes(reg, function, cfg);
            }
        }
        liveness
    }

    /// The range of a register that is written once, and then only read in the same block. Most are.
    fn single_range(&self, reg: usize) -> Option<Ranges> {
        let (first, later) = self.mentions[reg].split_first()?;
        let last = later.iter().rfind(|mention| mention.reads)?;
        let is_single = first.writes
            && !first.reads
            && self.block(first.inst) == self.block(last.inst)
            && !later.iter().any(|mention| mention.writes);
        is_single.then(|| smallvec![write_point(first.inst)..clobber_point(last.inst)])
    }

    fn record<Op>(&mut self, inst: &Inst<Op>, wanted: impl Fn(Reg) -> bool) {
        let number = self.block.len() as u32;
        let mut mention = |reg: Reg, reads: bool, writes: bool| {
            if wanted(reg) {
                let mentions = &mut self.mentions[reg.index()];
                match mentions.last_mut() {
                    Some(last) if last.inst == number => last.writes |= writes,
                    _ => mentions.push(Mention { inst: number, reads, writes }),
                }
            }
        };
        inst.uses.iter().for_each(|&reg| mention(reg, true, false));
        inst.defs.iter().for_each(|&reg| mention(reg, false, true));
        if let Kind::Variable(_, Storage::Reg(reg)) = inst.kind {
            mention(reg, false, false);
        }
    }

    /// The block of the instruction numbered `inst`.
    pub fn block(&self, inst: u32) -> BlockId {
        self.block[inst as usize]
    }

    /// The numbers of the instructions in the block of rank `rank`.
    pub fn span(&self, rank: u32) -> Range<u32> {
        self.starts[rank as usize]..self.starts[rank as usize + 1]
    }

    /// The ranks of the blocks that `range` touches.
    pub fn ranks(&self, cfg: &Cfg, range: &Range<Point>) -> RangeInclusive<u32> {
        let rank = |point: Point| cfg.rank[self.block(inst_at(point)).index()];
        rank(range.start)..=rank(range.end - 1)
    }

    /// The instruction numbered `inst`.
    pub fn inst<'f, Op>(&self, function: &'f Function<Op>, cfg: &Cfg, inst: u32) -> &'f Inst<Op> {
        let block = self.block(inst);
        &function[block].insts[(inst - self.starts[cfg.rank[block.index()] as usize]) as usize]
    }

    pub fn is_live(&self, reg: Reg, point: Point) -> bool {
        covers(&self.ranges[reg.index()], point)
    }

    /// Makes each note that names `reg` where it is dead say that its variable is nowhere.
    fn forget_dead_notes<Op>(&mut self, reg: usize, function: &mut Function<Op>, cfg: &Cfg) {
        let Liveness { starts, block, mentions, ranges } = self;
        mentions[reg].retain(|&mut Mention { inst, reads, writes }| {
            let is_kept = reads || writes || covers(&ranges[reg], read_point(inst));
            if !is_kept {
                let block = block[inst as usize];
                let index = inst - starts[cfg.rank[block.index()] as usize];
                function[block].insts[index as usize].relocate(Storage::Nowhere);
            }
            is_kept
        });
    }
}

fn covers(ranges: &[Range<Point>], point: Point) -> bool {
    let after = ranges.partition_point(|held| held.end <= point);
    ranges.get(after).is_some_and(|held| held.start <= point)
}

/// For one block, the last register that was found to be written, live on entry, and live on exit.
#[derive(Clone, Copy, Default)]
struct Marks {
    written: u32,
    live_in: u32,
    live_out: u32,
}

/// Buffers that serve one register after another.
#[derive(Default)]
struct Walk {
    marks: Vec<Marks>,
    pending: Vec<BlockId>,
    ranks: Vec<u32>,
}

impl Walk {
    fn ranges(&mut self, reg: u32, liveness: &Liveness, cfg: &Cfg) -> Ranges {
        let mentions = liveness.mentions[reg as usize].iter().filter(|m| m.reads || m.writes);
        self.ranks.clear();
        for mention in mentions.clone() {
            let block = liveness.block(mention.inst);
            let marks = &mut self.marks[block.index()];
            if mention.reads && marks.written != reg && marks.live_in != reg {
                marks.live_in = reg;
                self.pending.push(block);
            }
            if mention.writes {
                marks.written = reg;
            }
            self.ranks.push(cfg.rank[block.index()]);
        }
        while let Some(block) = self.pending.pop() {
            for &pred in &cfg.preds[block.index()] {
                let marks = &mut self.marks[pred.index()];
                marks.live_out = reg;
                if marks.written != reg && marks.live_in != reg {
                    marks.live_in = reg;
                    self.pending.push(pred);
                    self.ranks.push(cfg.rank[pred.index()]);
                }
            }
        }
        self.ranks.sort();
        self.ranks.dedup();

        let mut ranges = Ranges::new();
        let mut mentions = mentions.peekable();
        for &rank in &self.ranks {
            let marks = self.marks[cfg.order[rank as usize].index()];
            let span = liveness.span(rank);
            let start = read_point(span.start);
            if marks.live_in == reg && ranges.last().is_none_or(|last| last.end != start) {
                ranges.push(start..start);
            }
            let extend = |ranges: &mut Ranges, end| ranges.last_mut().map(|last| last.end = end);
            while let Some(mention) = mentions.next_if(|mention| mention.inst < span.end) {
                if mention.reads {
                    extend(&mut ranges, clobber_point(mention.inst));
                }
                if mention.writes {
                    ranges.push(write_point(mention.inst)..write_point(mention.inst) + 1);
                }
            }
            if marks.live_out == reg {
                extend(&mut ranges, read_point(span.end));
            }
        }
        ranges
    }
}

/// The machine's registers that are live on entry to each block of an allocated function.
pub fn live_in<Op>(function: &Function<Op>, cfg: &Cfg) -> Vec<RegSet> {
    let summary = |block: &super::Block<Op>| {
        block.insts.iter().rev().fold((RegSet::EMPTY, RegSet::EMPTY), |(read, written), inst| {
            ((read - inst.writes()) | inst.reads(), written | inst.writes())
        })
    };
    let (mut live, written): (Vec<RegSet>, Vec<RegSet>) =
        function.blocks.iter().map(summary).unzip();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in cfg.order.iter().rev() {
            let through = live_out(function, &live, block) - written[block.index()];
            changed |= !(through - live[block.index()]).is_empty();
            live[block.index()] |= through;
        }
    }
    live
}

/// The machine's registers that are live at the end of `block`.
pub fn live_out<Op>(function: &Function<Op>, live_in: &[RegSet], block: BlockId) -> RegSet {
    let targets = function[block].exit.targets().iter();
    targets.fold(RegSet::EMPTY, |live, target| live | live_in[target.index()])
}
