//! The forest of natural loops.

use std::ops::Index;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use super::{Block, Cfg, Dominators, Function, Loop};

/// The loops of a function.
#[derive(Clone, Debug)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
}

/// A header and the blocks that can return to it without leaving what it dominates.
#[derive(Clone, Debug)]
pub struct LoopData {
    pub header: Block,
    /// The blocks with an edge back to the header.
    pub latches: SmallVec<[Block; 2]>,
    /// The blocks in [`Cfg::order`], those of inner loops included.
    pub blocks: SmallVec<[Block; 8]>,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    pub is_innermost: bool,
    /// How deep the loops inside it are nested: 0 for an innermost loop.
    pub height: u32,
    /// The loop and those inside it are numbered `first..first + count`.
    first: u32,
    count: u32,
}

impl Loops {
    /// Analyses the graph.
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut forest = Loops { loops: PrimaryMap::new(), innermost: cfg.block_map() };
        for &header in cfg.order().iter().rev().filter(|&&block| cfg.is_cycle_head(block)) {
            let sources = cfg.predecessors(header).iter().copied();
            let latches: SmallVec<_> =
                sources.filter(|&b| dominators.dominates(header, b)).collect();
            if !latches.is_empty() {
                forest.discover(cfg, header, latches);
            }
        }
        forest.number();
        for &block in cfg.order() {
            let mut around = forest.innermost[block];
            while let Some(id) = around {
                forest.loops[id].blocks.push(block);
                around = forest[id].parent;
            }
        }
        forest
    }

    /// Works out each loop's place in the forest.
    fn number(&mut self) {
        for id in self.loops.keys() {
            let LoopData { parent, height, count, .. } = self[id];
            if let Some(outer) = parent.map(|parent| &mut self.loops[parent]) {
                (outer.height, outer.count) = (outer.height.max(height + 1), outer.count + count);
            }
        }
        let (mut next_outermost, mut next_inside) = (0, SecondaryMap::<Loop, u32>::new());
        for id in self.loops.keys().rev() {
            let LoopData { parent, count, .. } = self[id];
            let next = parent.map_or(&mut next_outermost, |parent| &mut next_inside[parent]);
            let first = std::mem::replace(next, *next + count);
            next_inside[id] = first + 1;
            self.loops[id].first = first;
            self.loops[id].depth = parent.map_or(1, |outer| self[outer].depth + 1);
        }
    }

    /// Adds a loop, after all those inside it, by walking back from its latches.
    fn discover(&mut self, cfg: &Cfg, header: Block, latches: SmallVec<[Block; 2]>) {
        let mut pending = SmallVec::<[Block; 16]>::from_slice(&latches);
        let blocks = SmallVec::new();
        let (parent, is_innermost, [depth, height, first], count) = (None, true, [0; 3], 1);
        let data =
            LoopData { header, latches, blocks, parent, depth, is_innermost, height, first, count };
        let id = self.loops.push(data);
        self.innermost[header] = Some(id);
        while let Some(block) = pending.pop() {
            match self.around(block).last() {
                None => {
                    self.innermost[block] = Some(id);
                    pending.extend_from_slice(cfg.predecessors(block));
                }
                Some(inner) if inner != id => {
                    self.loops[inner].parent = Some(id);
                    self.loops[id].is_innermost = false;
                    pending.extend_from_slice(cfg.predecessors(self[inner].header));
                }
                Some(_) => {}
            }
        }
    }

    /// Every loop, each before the one around it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Loop, &LoopData)> {
        self.loops.iter()
    }

    /// Whether there is no loop.
    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// The smallest loop that holds `block`.
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops that hold `block`, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost[block], |&id| self[id].parent)
    }

    /// The number of loops that hold `block`.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |id| self[id].depth)
    }

    /// Whether the loop `id` holds `block`.
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        let LoopData { first, count, .. } = self[id];
        self.innermost[block].is_some_and(|inner| self[inner].first.wrapping_sub(first) < count)
    }

    /// Whether a value that is defined in `home`, or floats, is the same throughout the loop.
    pub fn is_outside(&self, id: Loop, home: Option<Block>) -> bool {
        home.is_none_or(|home| !self.contains(id, home))
    }

    /// The loop that `block` heads.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&id| self[id].header == block)
    }

    /// The only block outside the loop that leads to it, if that leads nowhere else.
    pub fn preheader(&self, id: Loop, function: &Function, cfg: &Cfg) -> Option<Block> {
        let sources = cfg.predecessors(self[id].header);
        let is_only = sources.len() == self[id].latches.len() + 1;
        (is_only && function[sources[0]].terminator.edges().len() == 1).then_some(sources[0])
    }
}

impl Index<Loop> for Loops {
    type Output = LoopData;

    fn index(&self, id: Loop) -> &LoopData {
        &self.loops[id]
    }
}
