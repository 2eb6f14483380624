//! Where each register holds a value that is still needed.
//!
//! A virtual register gets live ranges over a numbering of the instructions. They are found by
//! walking back from each read to the writes, for 64 registers at once.
//! The machine's registers get a bit set for each block, by the usual dataflow analysis.

use std::collections::BinaryHeap;
use std::ops::{Range, RangeInclusive};

use smallvec::{SmallVec, smallvec};

use super::{BlockId, Cfg, Function, Inst, Kind, Reg, RegSet, Storage, set_bits};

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

/// The work that [`Liveness::bounded`] may do, in visits to blocks and ranges made, for each
/// instruction of the function. Ordinary code takes about one.
const WORK_PER_INST: usize = 8;
/// Instructions that are added to every function's count, so that a small one never runs out.
const EXTRA_INSTS: usize = 4096;

/// The live ranges of a function's virtual registers, indexed by [`Reg::index`].
pub struct Liveness {
    /// The number of each block's first instruction, by rank, and then the number of instructions.
    starts: Vec<u32>,
    /// The block of each instruction.
    block: Vec<BlockId>,
    pub mentions: Vec<SmallVec<[Mention; 3]>>,
    pub ranges: Vec<Ranges>,
    /// The registers that were left without ranges, because the budget ran out.
    pub skipped: Vec<Reg>,
}

impl Liveness {
    /// Analyses `function`. A debug note whose register is dead is changed to say "optimized out".
    pub fn new<Op>(function: &mut Function<Op>, cfg: &Cfg) -> Liveness {
        Liveness::within(usize::MAX, function, cfg, |_| true)
    }

    /// As [`Liveness::new`], for the registers that are `wanted`, and in time that is linear in the
    /// function's size. Where thousands of values are live across thousands of branches, their
    /// ranges would be quadratic, and some registers are [skipped](Liveness::skipped).
    pub fn bounded<Op>(
        function: &mut Function<Op>,
        cfg: &Cfg,
        wanted: impl Fn(Reg) -> bool,
    ) -> Liveness {
        let insts: usize = function.blocks.iter().map(|block| block.insts.len()).sum();
        Liveness::within(WORK_PER_INST * (insts + EXTRA_INSTS), function, cfg, wanted)
    }

    fn within<Op>(
        budget: usize,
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
            skipped: Vec::new(),
        };
        for &block in &cfg.order {
            liveness.starts.push(liveness.block.len() as u32);
            for inst in &function[block].insts {
                liveness.record(inst, |reg| reg.is_virtual() && wanted(reg));
                liveness.block.push(block);
            }
        }
        liveness.starts.push(liveness.block.len() as u32);
        liveness.find_ranges(cfg, budget);
        for reg in Reg::PHYSICAL..function.registers() {
            liveness.forget_dead_notes(reg, function, cfg);
        }
        liveness
    }

    fn find_ranges(&mut self, cfg: &Cfg, budget: usize) {
        let mut others = Vec::new();
        for reg in Reg::PHYSICAL..self.ranges.len() {
            match self.single_range(reg) {
                Some(range) => self.ranges[reg] = range,
                None if self.mentions[reg].is_empty() => {}
                None => others.push(Reg::from_index(reg)),
            }
        }
        // Registers that are live in the same places share a batch, and the longest lived go last.
        others.sort_unstable_by_key(|reg| {
            let mentions = &self.mentions[reg.index()];
            let (first, last) = (mentions[0].inst, mentions[mentions.len() - 1].inst);
            ((last - first + 1).ilog2(), first)
        });
        let mut walk = Walk { marks: vec![Marks::default(); cfg.order.len()], ..Walk::default() };
        for batch in others.chunks(Batch::BITS as usize) {
            if walk.work > budget {
                self.skipped.extend(batch);
            } else {
                walk.mark(batch, self, cfg);
                walk.collect_ranges(batch, self);
            }
        }
    }

    /// The range of a register that is written once, and then only read in the same block. Most
    /// are.
    fn single_range(&self, reg: usize) -> Option<Ranges> {
        let (first, later) = self.mentions[reg].split_first()?;
        let last = later.iter().rfind(|mention| mention.reads);
        let is_single = first.writes
            && !first.reads
            && last.is_none_or(|last| self.block(first.inst) == self.block(last.inst))
            && !later.iter().any(|mention| mention.writes);
        let end = last.map_or(write_point(first.inst) + 1, |last| clobber_point(last.inst));
        is_single.then(|| smallvec![write_point(first.inst)..end])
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
        let Liveness { starts, block, mentions, ranges, .. } = self;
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

/// A set of the registers that are being walked together, by their places among those.
type Batch = u64;

/// The registers that one block writes, and that are live at its two ends.
#[derive(Clone, Copy, Default)]
struct Marks {
    written: Batch,
    live_in: Batch,
    live_out: Batch,
}

/// Buffers that serve one batch after another. A block is known by its rank.
#[derive(Default)]
struct Walk {
    marks: Vec<Marks>,
    /// The blocks that have a mark.
    marked: Vec<u32>,
    /// The blocks whose predecessors have yet to learn what is live. The last goes first, so that
    /// the walks of all the registers move together.
    pending: BinaryHeap<u32>,
    /// The reads and writes in order, each with its register's place in the batch.
    mentions: Vec<(Mention, usize)>,
    work: usize,
}

impl Walk {
    /// Marks the blocks in which each register of `batch` is written or live.
    fn mark(&mut self, batch: &[Reg], liveness: &Liveness, cfg: &Cfg) {
        for (nth, reg) in batch.iter().enumerate() {
            for &mention in liveness.mentions[reg.index()].iter().filter(|m| m.reads || m.writes) {
                self.mentions.push((mention, nth));
                let rank = cfg.rank[liveness.block(mention.inst).index()];
                self.add(rank, Batch::from(mention.reads) << nth);
                self.marks[rank as usize].written |= Batch::from(mention.writes) << nth;
            }
        }
        while let Some(rank) = self.pending.pop() {
            if self.pending.peek() == Some(&rank) {
                continue;
            }
            let live = self.marks[rank as usize].live_in;
            for pred in &cfg.preds[cfg.order[rank as usize].index()] {
                let pred = cfg.rank[pred.index()];
                self.marks[pred as usize].live_out |= live;
                self.add(pred, live);
                self.work += 1;
            }
        }
    }

    /// Notes that `read` are needed in a block, and so on entry to it, unless it has written them.
    fn add(&mut self, rank: u32, read: Batch) {
        let marks = &mut self.marks[rank as usize];
        let known = marks.written | marks.live_in;
        if known == 0 {
            self.marked.push(rank);
        }
        if read & !known != 0 {
            marks.live_in |= read & !known;
            self.pending.push(rank);
        }
    }

    /// Turns the marks into ranges, and clears them. A range that runs through a block costs
    /// nothing there: its end is set only where it is read, or where it stops.
    fn collect_ranges(&mut self, batch: &[Reg], liveness: &mut Liveness) {
        self.marked.sort_unstable();
        self.mentions.sort_unstable_by_key(|(mention, _)| mention.inst);
        let mut mentions = self.mentions.drain(..).peekable();
        // The registers whose last range runs on from the block before.
        let mut open: Batch = 0;
        for rank in self.marked.drain(..) {
            let Marks { live_in, live_out, .. } = std::mem::take(&mut self.marks[rank as usize]);
            let span = liveness.span(rank);
            let mut extend = |nth: usize, start: Option<Point>, end: Point| {
                let ranges = &mut liveness.ranges[batch[nth].index()];
                ranges.extend(start.map(|start| start..end));
                ranges.last_mut().expect("a range has been started").end = end;
                self.work += 1;
            };
            let start = read_point(span.start);
            set_bits(live_in & !open).for_each(|nth| extend(nth, Some(start), start));
            while let Some((mention, nth)) = mentions.next_if(|(it, _)| it.inst < span.end) {
                if mention.reads {
                    extend(nth, None, clobber_point(mention.inst));
                }
                if mention.writes {
                    extend(nth, Some(write_point(mention.inst)), write_point(mention.inst) + 1);
                }
            }
            open = live_out & self.marks.get(rank as usize + 1).map_or(0, |next| next.live_in);
            set_bits(live_out & !open).for_each(|nth| extend(nth, None, read_point(span.end)));
        }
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
