//! How a program starts. The simulator sets this state up itself; on QEMU and Spike, boot code
//! in the executable does.

use std::ops::Range;

pub use crate::dialect::Arguments;
use crate::{Dialect, Target};

/// Boot code has this word eight bytes before its entry, and then the address of the program's
/// own first instruction. The simulator starts there.
pub const MARK: u32 = u32::from_le_bytes(*b"RVBT");

/// The symbol of a table in boot code, which the linker fills with the start and the end of each
/// run of code in a teaching dialect. Zeros follow the last.
pub const TEACHING_CODE_TABLE: &str = "__rvkit_teaching_code";

/// How many runs that table has room for, not counting its final zeros.
pub const TEACHING_CODE_RUNS: usize = 32;

/// A word that is no instruction. On other hosts, boot code puts it over each teaching `ecall`, so
/// that the call traps to the shim and never reaches Linux. Files with version 1 of the note have
/// it in place of that `ecall`.
pub const TRAPPING_ECALL: u32 = 0xeca1_100b;

/// The size of the stack, as on Linux.
pub const STACK_SIZE: u32 = 8 << 20;

/// Where boot code keeps its own state, far from anything that a program overruns.
pub const SCRATCH: Range<u32> = 0xf010_0000..0xf030_0000;

/// The memory and registers that a program starts with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub stack_top: u32,
    /// `sp` before any arguments are pushed.
    pub sp: u32,
    pub gp: u32,
    pub arguments: Arguments,
    /// Memory that can be used without asking for it.
    pub always_mapped: Range<u32>,
    /// See [`MemoryMap::low_memory_end`](crate::MemoryMap::low_memory_end).
    pub low_memory_end: u32,
    /// The heap starts here, or at the end of the data if that is higher.
    pub lowest_heap: u32,
    pub heap_alignment: u32,
}

impl Layout {
    pub fn new(dialect: Dialect, target: Target) -> Layout {
        if target == Target::Bare {
            let hosted = Layout::new(Dialect::default(), Target::Linux);
            let stack_top = 0xf000_0000;
            return Layout { stack_top, sp: stack_top - 32, arguments: Arguments::None, ..hosted };
        }
        let map = dialect.memory_map();
        Layout {
            stack_top: 0x8000_0000,
            sp: map.stack,
            gp: map.gp,
            arguments: dialect.start().arguments,
            always_mapped: map.always_mapped.clone(),
            low_memory_end: map.low_memory_end,
            lowest_heap: map.heap.unwrap_or(0),
            heap_alignment: if map.heap.is_some() { 8 } else { 4096 },
        }
    }
}
