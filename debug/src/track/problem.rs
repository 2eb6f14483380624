//! What the checks find.

use rvkit_isa::Reg;
use rvkit_sim::Access;

use super::{Backtrace, Block, Origin};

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
pub struct Touch {
    /// The first byte.
    pub address: u32,
    /// In bytes.
    pub size: u32,
    /// Whether it wrote.
    pub store: bool,
}

impl From<Access> for Touch {
    fn from(Access { address, size, store, .. }: Access) -> Self {
        Self { address, size, store }
    }
}

/// The kinds of [`Problem`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    /// The routine at `entry` returned with another value in `reg` than it was given.
    NotRestored { entry: u32, reg: Reg, given: u32, returned: u32, was_saved: bool },
    /// The routine at `entry` returned to `target`, and not to `expected`.
    WrongReturn { entry: u32, target: u32, expected: u32, how: RaChange },
    /// An instruction depended on `reg`, which held no defined value.
    Unset { reg: Reg, origin: Origin },
    /// A system call read memory that nothing had written.
    UnsetBuffer { call: &'static str, address: u32, block: Option<Block> },
    /// A pointer into `block` reached outside it, or into it after it was freed.
    OutsideBlock { touch: Touch, block: Block },
    /// Memory past the break was used.
    PastBreak { touch: Touch, end: u32 },
    /// Stack below `sp` was used.
    BelowStack { touch: Touch, sp: u32 },
    /// `block` was freed a second time.
    DoubleFree { block: Block },
    /// The program ended with blocks of Venus's `malloc` still allocated.
    Leak { first: Block, blocks: usize, bytes: u64 },
}

impl ProblemKind {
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
