//! What the checks find.

use rvkit_isa::Reg;
use rvkit_sim::Access;

use super::{Backtrace, Block, Origin, Rule};

/// A mistake in a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// What went wrong.
    pub kind: ProblemKind,
    /// The instruction at which it showed.
    pub pc: u32,
    /// How many instructions had run before that one.
    pub step: u64,
    /// The earlier instruction that is to blame, if one is.
    pub cause: Option<u32>,
    /// The calls that led to `pc`.
    pub backtrace: Backtrace,
}

/// A use of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryUse {
    /// The first byte.
    pub address: u32,
    /// In bytes.
    pub size: u32,
    /// Whether it wrote.
    pub store: bool,
}

impl From<Access> for MemoryUse {
    fn from(Access { address, size, store, .. }: Access) -> Self {
        Self { address, size, store }
    }
}

/// An earlier instruction that handled a bad value, and the register that held the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handling {
    /// The instruction.
    pub pc: u32,
    /// The register.
    pub reg: Reg,
}

/// The kinds of [`Problem`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    /// The routine at `entry` returned with another value in `reg` than it was given.
    NotRestored { entry: u32, reg: Reg, given: u64, returned: u64, was_saved: bool },
    /// The handler at `entry` returned from an interrupt with another value in `reg` than it found.
    HandlerChanged { entry: u32, reg: Reg, given: u64, returned: u64 },
    /// The routine at `entry` returned to `target`, and not to `expected`.
    WrongReturn { entry: u32, target: u32, expected: u32, how: RaChange },
    /// An instruction depended on `reg`, which held no defined value, perhaps as a `copy` of
    /// another register.
    Unset { reg: Reg, origin: Origin, copy: Option<Handling> },
    /// The routine at `entry` ran on past its last instruction, to `next`.
    FallThrough { entry: u32, next: u32 },
    /// An address that was made from `base` was no multiple of `alignment`.
    Misaligned { access: MemoryUse, alignment: u32, base: Reg },
    /// A system call read memory that nothing had written.
    UnsetBuffer { call: &'static str, address: u32, block: Option<Block> },
    /// A pointer into `block` reached outside it, or into it after it was freed.
    /// It was last `moved` by that instruction, if it no longer pointed at the start.
    OutsideBlock { access: MemoryUse, block: Block, moved: Option<Handling> },
    /// Memory past the break was used.
    PastBreak { access: MemoryUse, end: u32 },
    /// Stack below `sp` was used.
    BelowStack { access: MemoryUse, sp: u32 },
    /// `block` was freed a second time.
    DoubleFree { block: Block },
    /// The program ended with blocks of Venus's `malloc` still allocated.
    Leak { first: Block, blocks: usize, bytes: u64 },
    /// The checks can record no more than this many blocks, so they miss what follows.
    TooManyBlocks { blocks: usize },
}

impl ProblemKind {
    /// The rule that was broken, if it is one that can be waived.
    pub fn rule(&self) -> Option<Rule> {
        Some(match self {
            Self::NotRestored { reg: Reg::SP, .. } => Rule::StackPointer,
            Self::NotRestored { .. } => Rule::SavedRegister,
            Self::HandlerChanged { .. } => Rule::Handler,
            Self::WrongReturn { .. } => Rule::ReturnAddress,
            Self::FallThrough { .. } => Rule::FallThrough,
            Self::Unset { origin: Origin::MayClobber | Origin::Clobber, .. } => Rule::Clobbered,
            Self::Unset { .. } | Self::UnsetBuffer { .. } => Rule::Unset,
            Self::Misaligned { .. } => Rule::Misaligned,
            Self::OutsideBlock { block: Block { freed: Some(_), .. }, .. }
            | Self::DoubleFree { .. } => Rule::Freed,
            Self::OutsideBlock { .. } | Self::PastBreak { .. } => Rule::HeapBounds,
            Self::BelowStack { .. } => Rule::BelowSp,
            Self::Leak { .. } => Rule::Leak,
            Self::TooManyBlocks { .. } => return None,
        })
    }

    /// For a problem with how a routine ends, where that routine was entered.
    pub(super) fn entry(&self) -> Option<u32> {
        match *self {
            Self::NotRestored { entry, .. }
            | Self::HandlerChanged { entry, .. }
            | Self::WrongReturn { entry, .. }
            | Self::FallThrough { entry, .. } => Some(entry),
            _ => None,
        }
    }
    /// The heap block that it is about.
    pub fn block(&self) -> Option<&Block> {
        match self {
            Self::OutsideBlock { block, .. }
            | Self::DoubleFree { block }
            | Self::Leak { first: block, .. } => Some(block),
            Self::UnsetBuffer { block, .. } => block.as_ref(),
            _ => None,
        }
    }
}

/// How `ra` came to be wrong. The problem's cause is the instruction that did it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RaChange {
    /// A call overwrote it.
    Call,
    /// The stack slot that it was saved in was overwritten.
    SlotOverwritten,
    /// It was loaded from the wrong place, or computed.
    Written,
}
