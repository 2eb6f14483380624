//! What a tool gives a running program: its memory, its start, and its processor's quirks.

use std::ops::Range;

use crate::RegSet;

/// Where a dialect puts things.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryMap {
    pub text: u32,
    /// `None` for the page after the text.
    pub data: Option<u32>,
    /// Where `.bss` goes, if not after the data.
    pub bss: Option<u32>,
    /// Where `.extern NAME SIZE` puts its variables, if not with `.bss`.
    pub externs: Option<u32>,
    /// The lowest start of the heap, which otherwise follows the data.
    pub heap: Option<u32>,
    /// The data segment: memory that can be used without asking for it.
    pub always_mapped: Range<u32>,
    /// Addresses below this are memory too. The tool has its text at 0, where rvkit does not, so
    /// that QEMU loads the file. The addresses that the code would have there stay unmapped, so
    /// that a null pointer faults.
    pub low_memory_end: u32,
    /// `sp` at entry, before any arguments are pushed.
    pub stack: u32,
    /// `gp` at entry.
    pub gp: u32,
}

/// How a program starts and ends.
#[derive(Clone, Copy, Debug)]
pub struct Start {
    /// It starts at the first of these that it has, or else at its first instruction.
    pub entries: &'static [EntryLabel],
    pub arguments: Arguments,
    /// The registers that start at zero, and that a correct program may read before it sets them.
    pub given: RegSet,
    pub past_the_end: PastTheEnd,
}

/// A label at which a program may start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryLabel {
    /// `_start`, global or not.
    Start,
    /// `main`, global or not.
    Main,
    GlobalMain,
    /// A global `main`, unless the text begins with code that nothing else could reach. The tool
    /// itself starts at `main` only with an option, which the source does not show.
    OptionalMain,
}

/// How a program receives its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arguments {
    /// There are none: `sp` points at zeros.
    None,
    /// As on Linux.
    OnStack,
    /// argc in `a0` and argv in `a1`, if there are any. The table lies at `sp`, below the strings.
    InRegisters {
        /// How many are left out. RARS leaves out the program's name.
        skipped: usize,
        /// The first string ends here, and each of the others below the one before.
        strings_end: u32,
        /// Whether argc is also pushed, below the table.
        pushes_count: bool,
    },
}

/// What happens to a program that runs past its last instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PastTheEnd {
    Fault,
    ExitWithZero,
    ExitWithA0,
}

/// Where a tool's processor differs from a RISC-V one under Linux.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quirks {
    /// Whether a load or a store traps unless its address is a multiple of its size. A multiple of
    /// 4 is enough for 8 bytes.
    pub misaligned_access_traps: bool,
    /// Whether `div` and `rem` round down as Python does, and any division by zero ends the run.
    pub division_rounds_down: bool,
    /// Whether the program runs on after an `ebreak`, outside a debugger.
    pub ignores_ebreak: bool,
    /// Whether a 64-bit register loses its upper half when it is used as an address.
    pub cuts_addresses: bool,
}

impl Quirks {
    /// What the address of a plain load or store of `size` bytes must be a multiple of.
    pub fn alignment(self, size: u32) -> u32 {
        if self.misaligned_access_traps { size.min(4) } else { 1 }
    }
}
