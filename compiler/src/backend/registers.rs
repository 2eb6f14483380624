//! Registers, sets of them, and what the allocator knows of a target.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// A register of the machine, or a virtual one that stands for it until allocation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);

impl Reg {
    /// How many numbers are kept for the machine's registers.
    pub const PHYSICAL: usize = 64;

    /// The machine's register `number`.
    pub const fn physical(number: u8) -> Reg {
        assert!((number as usize) < Reg::PHYSICAL);
        Reg(number as u32)
    }

    /// The number of a register of the machine.
    pub fn number(self) -> u8 {
        debug_assert!(!self.is_virtual(), "{self:?} has not been allocated");
        self.0 as u8
    }

    /// Whether the register has yet to be allocated.
    pub fn is_virtual(self) -> bool {
        self.index() >= Reg::PHYSICAL
    }

    /// A dense index over the machine's registers and then the virtual ones.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub(super) fn from_index(index: usize) -> Reg {
        Reg(index as u32)
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_virtual() { '%' } else { 'r' }, self.0)
    }
}

/// A set of the machine's registers.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RegSet(u64);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);

    /// The set that has register `n` if `bits` has bit `n`.
    pub const fn from_bits(bits: u64) -> RegSet {
        RegSet(bits)
    }

    pub fn contains(self, reg: Reg) -> bool {
        !reg.is_virtual() && self.0 >> reg.0 & 1 == 1
    }

    pub fn insert(&mut self, reg: Reg) {
        self.0 |= 1 << reg.number();
    }

    pub fn remove(&mut self, reg: Reg) {
        self.0 &= !(1 << reg.number());
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The members, lowest number first.
    pub fn iter(self) -> impl Iterator<Item = Reg> {
        set_bits(self.0).map(Reg::from_index)
    }
}

/// The positions of the ones in `bits`, lowest first.
pub fn set_bits(bits: u64) -> impl Iterator<Item = usize> {
    let nonzero = |bits: u64| (bits != 0).then_some(bits);
    std::iter::successors(nonzero(bits), move |bits| nonzero(bits & (bits - 1)))
        .map(|bits| bits.trailing_zeros() as usize)
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(regs: I) -> RegSet {
        RegSet(regs.into_iter().fold(0, |bits, reg| bits | 1 << reg.number()))
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: RegSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;

    fn sub(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }
}

impl fmt::Debug for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// What the allocator knows of a target.
#[derive(Clone, Debug)]
pub struct Machine {
    /// The registers that it may hand out, the most preferred first. There must be as many as any
    /// one instruction reads, and as many as any one writes.
    pub order: Vec<Reg>,
    /// Those that the function has to save before it writes them.
    pub callee_saved: RegSet,
}

impl Machine {
    /// The registers that the allocator may hand out.
    pub fn allocatable(&self) -> RegSet {
        self.order.iter().copied().collect()
    }
}
