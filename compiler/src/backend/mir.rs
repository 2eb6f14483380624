//! The machine IR: blocks of a target's operations, whose register operands are listed apart.
//!
//! It is not in SSA form: a virtual register may be written many times, but must be written on
//! every path to a read. Before allocation an operand may be a register of the machine only if the
//! allocator does not hand that one out.

use std::fmt;
use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

use super::copies::{Copies, order_copies};
use super::stack_maps::{FrameRoots, Safepoint};
use super::{Reg, RegSet};
use crate::ir::Site;

/// A function whose instructions are the target's `Op`s.
#[derive(Clone)]
pub struct Function<Op> {
    /// The first is the entry, to which nothing may jump.
    pub blocks: Vec<Block<Op>>,
    /// The number of words that spilled values take.
    pub slots: u32,
    /// Where the frame holds references, once [stack maps](super::stack_maps) have been made.
    pub roots: FrameRoots,
    registers: usize,
}

/// A block of a [`Function`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

impl BlockId {
    pub const ENTRY: BlockId = BlockId(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A word of the frame that holds a spilled value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub u32);

/// Instructions that run in order. The last is the one that [`Block::exit`] describes.
#[derive(Clone, Debug)]
pub struct Block<Op> {
    pub insts: Vec<Inst<Op>>,
    pub exit: Exit,
    /// Whether the block hardly ever runs. One that ends in [`Exit::Stop`] is cold in any case.
    pub cold: bool,
    /// For a branch, the chance that its condition holds, as far as the condition tells.
    pub chance: f32,
}

/// Where a block's last instruction goes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Exit {
    /// The instruction is a [`Kind::Jump`].
    Jump(BlockId),
    /// To the first block if the instruction's condition holds, and else to the second.
    Branch([BlockId; 2]),
    /// To one of two or more different blocks, by a table that the instruction holds.
    Table(Vec<BlockId>),
    /// A return or a tail call, before which the frame is taken down.
    Return,
    /// The program ends, so nothing is restored.
    Stop,
}

impl Exit {
    pub fn targets(&self) -> &[BlockId] {
        match self {
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(targets) => targets,
            Exit::Table(targets) => targets,
            Exit::Return | Exit::Stop => &[],
        }
    }

    pub fn targets_mut(&mut self) -> &mut [BlockId] {
        match self {
            Exit::Jump(target) => std::slice::from_mut(target),
            Exit::Branch(targets) => targets,
            Exit::Table(targets) => targets,
            Exit::Return | Exit::Stop => &mut [],
        }
    }
}

/// An instruction. It reads all of `uses` before it writes any of `defs`.
#[derive(Clone, Debug)]
pub struct Inst<Op> {
    pub kind: Kind<Op>,
    pub defs: SmallVec<[Reg; 2]>,
    pub uses: SmallVec<[Reg; 2]>,
    pub fixed: Option<Box<Fixed>>,
    pub span: Option<Site>,
    /// A bit for each of `defs` that is given a reference to an object, other than by copying one.
    pub references: u8,
    /// Present if the instruction may collect garbage.
    pub safepoint: Option<Box<Safepoint>>,
    /// Whether the operation only computes its one result from its operands, and cannot fail.
    pure: bool,
}

/// What an instruction does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind<Op> {
    /// An operation of the target, which stays where it is unless it was made by [`Inst::pure`].
    Op(Op),
    /// An operation that reads nothing and always gives the same value. It is shared, hoisted out
    /// of loops, and repeated in place of a spill.
    Constant(Op),
    /// Defines the parameters. It comes first in the entry block, and takes no code.
    Entry,
    /// `defs[0] = uses[0]`.
    Copy,
    /// Exchanges its two registers. Only the allocator makes this and the next two.
    Swap,
    /// `slot = uses[0]`.
    Spill(Slot),
    /// `defs[0] = slot`.
    Reload(Slot),
    /// Ends a block with [`Exit::Jump`].
    Jump,
    /// A *debug note*: says where the source variable with this number is from here on. It takes no
    /// code, and keeps no value alive.
    Variable(u32, Storage),
}

/// Where a source variable's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Storage {
    Reg(Reg),
    Slot(Slot),
    Constant(i32),
    Nowhere,
}

/// The registers that a calling convention dictates for an instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fixed {
    /// Where each of the instruction's `uses` must be. All differ.
    pub uses: SmallVec<[Reg; 4]>,
    /// Where each of its `defs` appears.
    pub defs: SmallVec<[Reg; 4]>,
    /// What else it overwrites.
    pub clobbers: RegSet,
}

/// What one of [`Function::parallel_copy`]'s registers receives.
#[derive(Clone, Debug)]
pub enum Source<Op> {
    Reg(Reg),
    Constant(Op),
}

impl<Op> Inst<Op> {
    pub fn new(kind: Kind<Op>, defs: &[Reg], uses: &[Reg]) -> Inst<Op> {
        let (defs, uses) = (SmallVec::from_slice(defs), SmallVec::from_slice(uses));
        Inst {
            kind,
            defs,
            uses,
            fixed: None,
            span: None,
            references: 0,
            safepoint: None,
            pure: false,
        }
    }

    pub fn op(op: Op, defs: &[Reg], uses: &[Reg]) -> Inst<Op> {
        Inst::new(Kind::Op(op), defs, uses)
    }

    /// An operation that cannot fail and has no effect but its result, so that it may be moved.
    pub fn pure(op: Op, def: Reg, uses: &[Reg]) -> Inst<Op> {
        Inst { pure: true, ..Inst::op(op, &[def], uses) }
    }

    pub fn constant(op: Op, def: Reg) -> Inst<Op> {
        Inst::new(Kind::Constant(op), &[def], &[])
    }

    pub fn copy(to: Reg, from: Reg) -> Inst<Op> {
        Inst::new(Kind::Copy, &[to], &[from])
    }

    pub fn jump() -> Inst<Op> {
        Inst::new(Kind::Jump, &[], &[])
    }

    /// The instruction, with its operands in the registers `fixed`.
    pub fn with(self, fixed: Fixed) -> Inst<Op> {
        debug_assert!(fixed.uses.len() == self.uses.len() && fixed.defs.len() == self.defs.len());
        Inst { fixed: Some(Box::new(fixed)), ..self }
    }

    /// The instruction, as code for the source text at `span`.
    pub fn at(self, span: Option<Site>) -> Inst<Op> {
        Inst { span, ..self }
    }

    /// Whether the instruction does nothing but give one register a value.
    pub fn is_pure(&self) -> bool {
        self.pure || matches!(self.kind, Kind::Copy | Kind::Constant(_) | Kind::Reload(_))
    }

    /// Whether the instruction only informs a debugger.
    pub fn is_note(&self) -> bool {
        matches!(self.kind, Kind::Variable(..))
    }

    /// Makes a note say that its variable is at `new`.
    pub fn relocate(&mut self, new: Storage) {
        if let Kind::Variable(_, place) = &mut self.kind {
            *place = new;
        }
    }

    /// Every register that the instruction overwrites, once it is allocated.
    pub fn writes(&self) -> RegSet {
        let clobbers = self.fixed.as_ref().map_or(RegSet::EMPTY, |fixed| fixed.clobbers);
        clobbers | self.defs.iter().copied().collect()
    }

    /// Every register that the instruction reads, once it is allocated.
    pub fn reads(&self) -> RegSet {
        self.uses.iter().copied().collect()
    }

    /// Replaces each register that the instruction names.
    pub fn rename(&mut self, mut new: impl FnMut(Reg) -> Reg) {
        for reg in self.defs.iter_mut().chain(&mut self.uses) {
            *reg = new(*reg);
        }
        if let Kind::Variable(_, Storage::Reg(reg)) = &mut self.kind {
            *reg = new(*reg);
        }
    }
}

impl<Op> Block<Op> {
    /// Ends the block with a jump to `target`.
    pub fn jump(&mut self, target: BlockId) {
        self.end(Inst::jump(), Exit::Jump(target));
    }

    /// Ends the block with `last`, which goes to `exit`.
    pub fn end(&mut self, last: Inst<Op>, exit: Exit) {
        self.insts.push(last);
        self.exit = exit;
    }

    /// Puts `insts` before the instruction that ends the block.
    pub fn insert_before_end(&mut self, insts: impl IntoIterator<Item = Inst<Op>>) {
        let last = self.insts.len() - 1;
        self.insts.splice(last..last, insts);
    }

    /// The instructions without the notes for a debugger.
    pub fn code(&self) -> impl DoubleEndedIterator<Item = &Inst<Op>> {
        self.insts.iter().filter(|inst| !inst.is_note())
    }
}

impl<Op> Default for Function<Op> {
    fn default() -> Function<Op> {
        let roots = FrameRoots::default();
        Function { blocks: Vec::new(), slots: 0, roots, registers: Reg::PHYSICAL }
    }
}

impl<Op> Function<Op> {
    /// Adds an empty block. The first one is the entry.
    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block { insts: Vec::new(), exit: Exit::Stop, cold: false, chance: 0.5 });
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// A virtual register that nothing names yet.
    pub fn new_reg(&mut self) -> Reg {
        self.registers += 1;
        Reg::from_index(self.registers - 1)
    }

    /// One more than the highest [`Reg::index`].
    pub fn registers(&self) -> usize {
        self.registers
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<Op> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst<Op>> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    /// Appends to `block` code that gives all the registers their sources at once, as a jump does
    /// for the parameters of an SSA block.
    pub fn parallel_copy(&mut self, block: BlockId, moves: Vec<(Reg, Source<Op>)>) {
        let copy = |(to, source): &(Reg, Source<Op>)| match *source {
            Source::Reg(from) => Some((*to, from)),
            Source::Constant(_) => None,
        };
        let copies: Copies = moves.iter().filter_map(copy).collect();
        self[block].insts.reserve(moves.len() + 1);
        let (ordered, cycles) = order_copies(&copies);
        self[block].insts.extend(ordered.into_iter().map(|(to, from)| Inst::copy(to, from)));
        for cycle in cycles {
            let spare = self.new_reg();
            let chain = [&[spare], cycle.as_slice(), &[spare]].concat();
            self[block].insts.extend(chain.windows(2).map(|pair| Inst::copy(pair[0], pair[1])));
        }
        for (to, source) in moves {
            if let Source::Constant(op) = source {
                self[block].insts.push(Inst::constant(op, to));
            }
        }
    }

    /// Puts a new block on the edge from `block` to its `nth` target.
    pub fn split_edge(&mut self, block: BlockId, nth: usize) -> BlockId {
        let middle = self.new_block();
        let target = std::mem::replace(&mut self[block].exit.targets_mut()[nth], middle);
        self[middle].jump(target);
        self[middle].cold = self[target].cold;
        middle
    }

    /// Leaves no edge from a block with several successors to one with several predecessors.
    pub(super) fn split_critical_edges(&mut self) {
        let entering = self.entering_edges();
        for block in self.block_ids() {
            let targets = self[block].exit.targets().len();
            for nth in 0..targets {
                if targets > 1 && entering[self[block].exit.targets()[nth].index()] > 1 {
                    self.split_edge(block, nth);
                }
            }
        }
    }

    /// How many edges lead to each block.
    pub fn entering_edges(&self) -> Vec<u32> {
        let mut entering = vec![0; self.blocks.len()];
        for target in self.blocks.iter().flat_map(|block| block.exit.targets()) {
            entering[target.index()] += 1;
        }
        entering
    }

    /// Drops the blocks that the entry does not lead to. The others keep their order.
    pub fn remove_unreachable_blocks(&mut self) {
        let mut reached = vec![false; self.blocks.len()];
        let mut pending = Vec::with_capacity(self.blocks.len());
        pending.push(BlockId::ENTRY);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut reached[block.index()], true) {
                pending.extend(self[block].exit.targets());
            }
        }
        if !reached.contains(&false) {
            return;
        }
        let number =
            |next: &mut u32, &kept: &bool| Some(std::mem::replace(next, *next + kept as u32));
        let numbers: Vec<u32> = reached.iter().scan(0, number).collect();
        let mut kept = reached.into_iter();
        self.blocks.retain(|_| kept.next() == Some(true));
        for target in self.blocks.iter_mut().flat_map(|block| block.exit.targets_mut()) {
            *target = BlockId(numbers[target.index()]);
        }
    }
}

impl<Op> Index<BlockId> for Function<Op> {
    type Output = Block<Op>;

    fn index(&self, block: BlockId) -> &Block<Op> {
        &self.blocks[block.index()]
    }
}

impl<Op> IndexMut<BlockId> for Function<Op> {
    fn index_mut(&mut self, block: BlockId) -> &mut Block<Op> {
        &mut self.blocks[block.index()]
    }
}

impl<Op: fmt::Debug> fmt::Debug for Function<Op> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, block) in self.blocks.iter().enumerate() {
            writeln!(f, "block{number}: -> {:?}", block.exit)?;
            for inst in &block.insts {
                write!(f, "    {:?} = {:?} {:?}", inst.defs, inst.kind, inst.uses)?;
                inst.fixed.iter().try_for_each(|fixed| write!(f, " {fixed:?}"))?;
                writeln!(f)?;
            }
        }
        Ok(())
    }
}
