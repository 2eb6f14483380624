//! The heap as a list of blocks, each with what points at it.

use std::fmt;

use rvkit_isa::Reg;
use rvkit_sim::Perms;

use super::Debugger;
use crate::eval::Value;
use crate::info::{Language, Storage, Type};
use crate::track::{Block, BlockKind};

/// The search for pointers gives up after this many words, and then calls nothing unreachable.
const MAX_SCANNED_WORDS: usize = 1 << 20;
/// Pointers are named by variable in this many frames.
const MAX_NAMED_FRAMES: usize = 16;
const MAX_REFERRERS: usize = 4;

/// A heap block with what points at it.
#[derive(Clone, Debug)]
pub struct BlockView {
    /// The block.
    pub block: Block,
    /// For an object that the program has carved from a block, its offset there.
    pub offset: Option<u32>,
    /// The first few variables, registers, stack slots, labels and blocks that point into it.
    pub referrers: Vec<Referrer>,
    /// Whether no chain of pointers leads to it.
    pub unreachable: bool,
}

/// What points into a block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Referrer {
    /// A variable, a register, a stack slot or a label.
    Named(String),
    /// The block of this number, or what lies at this offset in it.
    Block(u64, u32),
}

impl fmt::Display for Referrer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::Block(number, 0) => write!(f, "#{number}"),
            Self::Block(number, offset) => write!(f, "#{number}+{offset}"),
        }
    }
}

impl BlockView {
    /// `#2`, or for an object carved from it `#2+16`, as a pointer to it is shown.
    pub fn name(&self) -> Referrer {
        Referrer::Block(self.block.number, self.offset.unwrap_or(0))
    }

    /// The names of its referrers, with `separator` between them.
    pub fn referrer_list(&self, separator: &str) -> String {
        Vec::from_iter(self.referrers.iter().map(Referrer::to_string)).join(separator)
    }
}

struct Scan {
    views: Vec<BlockView>,
    /// Blocks that have been reached and not yet searched.
    pending: Vec<usize>,
    /// Whether a variable points at each block, which makes registers and slots redundant.
    is_named: Vec<bool>,
    budget: usize,
}

impl Scan {
    fn find(&self, word: u32) -> Option<usize> {
        let index = self.views.partition_point(|view| view.block.start <= word).checked_sub(1)?;
        self.views[index].block.range().contains(&word).then_some(index)
    }

    fn refer(&mut self, index: usize, name: Option<impl FnOnce() -> Referrer>) {
        let view = &mut self.views[index];
        if std::mem::take(&mut view.unreachable) {
            self.pending.push(index);
        }
        if let Some(name) = name.filter(|_| view.referrers.len() < MAX_REFERRERS).map(|name| name())
            && !view.referrers.contains(&name)
        {
            view.referrers.push(name);
        }
    }

    fn root(&mut self, word: u32, name: impl FnOnce() -> String) {
        if let Some(index) = self.find(word) {
            self.refer(index, (!self.is_named[index]).then_some(|| Referrer::Named(name())));
        }
    }
}

impl Debugger {
    /// The live blocks, oldest first. A collected language's garbage is left out, as its
    /// collector may have reclaimed it.
    pub fn heap_blocks(&self) -> Vec<BlockView> {
        let blocks = self.tracker().heap().blocks();
        if blocks.is_empty() || self.tracker().is_collecting() {
            return Vec::new();
        }
        let view =
            |block, offset| BlockView { block, offset, referrers: Vec::new(), unreachable: true };
        let mut views = Vec::new();
        for block in blocks {
            let objects = self.carve(&block);
            views.extend(objects.is_empty().then(|| view(block, None)));
            views.extend(objects.into_iter().map(|it| view(it, Some(it.start - block.start))));
        }
        let mut scan = Scan {
            is_named: vec![false; views.len()],
            views,
            pending: Vec::new(),
            budget: MAX_SCANNED_WORDS,
        };
        self.scan_variables(&mut scan);
        self.scan_roots(&mut scan);
        while let Some(holder) = scan.pending.pop() {
            let (block, name) = (scan.views[holder].block, scan.views[holder].name());
            for (_, word) in self.words(block.range(), &mut scan.budget) {
                if let Some(index) = scan.find(word) {
                    scan.refer(index, Some(|| name.clone()));
                }
            }
        }
        let mut views = scan.views;
        if scan.budget == 0 {
            views.iter_mut().for_each(|view| view.unreachable = false);
        }
        views.retain(|view| !(view.unreachable && view.block.kind == BlockKind::Collected));
        views.sort_unstable_by_key(|view| (view.block.number, view.offset));
        views
    }

    /// What a block holds, in about `limit` bytes of text.
    pub fn block_contents(&self, view: &BlockView, limit: usize) -> String {
        let block = &view.block;
        if let Some(object) = view.offset.and_then(|_| self.show_object(block.start, limit)) {
            return object;
        }
        let header = self
            .machine()
            .memory()
            .read_u32(block.start)
            .ok()
            .filter(|_| block.kind == BlockKind::Collected);
        match header.and_then(|word| self.program.info.types.class(word)) {
            Some(ty) => self.values().show(
                &Value { ty, language: Language::Python, storage: Storage::Memory(block.start) },
                limit,
            ),
            None => self.show_bytes(block.start, block.size, limit),
        }
    }

    fn scan_variables(&self, scan: &mut Scan) {
        for (index, frame) in self.frames().take(MAX_NAMED_FRAMES).enumerate() {
            let scope = self.scope(&frame);
            for variable in scope.locals().chain(self.own_globals().filter(|_| index == 0)) {
                let pointer = scope
                    .read(variable)
                    .filter(|value| matches!(self.values().type_of(value), Type::Pointer(_)));
                let is_set = |value: &Value| !matches!(value.storage, Storage::Memory(address) if self.tracker().is_fresh(address));
                if let Some(index) = pointer
                    .filter(is_set)
                    .and_then(|value| scan.find(self.values().address(&value).ok()?))
                {
                    scan.refer(index, Some(|| Referrer::Named(variable.name.clone())));
                    scan.is_named[index] = true;
                }
            }
        }
    }

    fn scan_roots(&self, scan: &mut Scan) {
        let (cpu, stack) = (self.machine().cpu(), self.machine().system().stack());
        let heap_pointer = self.program.image.note().heap_pointer;
        for reg in Reg::all()
            .filter(|&reg| Some(reg) != heap_pointer && self.tracker().unset(reg).is_none())
        {
            scan.root(referent(cpu.reg(reg), self.tracker().block_of(reg)), || reg.to_string());
        }
        let sp = cpu.reg(Reg::SP).clamp(stack.start, stack.end);
        for (address, word) in self.words(sp..stack.end, &mut scan.budget) {
            scan.root(word, || format!("sp+{}", address - sp));
        }
        for segment in
            self.program.image.segments().iter().filter(|segment| segment.perms.allows(Perms::W))
        {
            for (address, word) in self.words(
                segment.address..segment.address.saturating_add(segment.size),
                &mut scan.budget,
            ) {
                // An allocator may keep its blocks in static memory.
                if scan.find(address).is_none() {
                    scan.root(word, || self.program.address(address));
                }
            }
        }
    }

    /// The aligned words of `range` that have been written: each one's address and [`referent`].
    fn words(
        &self,
        range: std::ops::Range<u32>,
        budget: &mut usize,
    ) -> impl Iterator<Item = (u32, u32)> + use<'_> {
        let start = range.start.saturating_add(3) & !3;
        let count = (range.end.saturating_sub(start) as usize / 4).min(*budget);
        *budget -= count;
        let written = (start..range.end)
            .step_by(4)
            .take(count)
            .filter(|&address| !self.tracker().is_fresh(address));
        written.filter_map(|address| {
            let word = self.machine().memory().read_u32(address).ok()?;
            Some((address, referent(word, self.tracker().block_at(address))))
        })
    }
}

/// An address in the block that `word` leads to. A pointer that has strayed from the block that it
/// was made from can come back, so it still counts for that block.
fn referent(word: u32, made_from: Option<&Block>) -> u32 {
    let is_live = |block: &&Block| block.freed.is_none() && block.kind != BlockKind::Break;
    made_from
        .filter(is_live)
        .filter(|block| !block.holds(word, 1))
        .map_or(word, |block| block.start)
}
