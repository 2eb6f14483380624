//! How a program starts. The simulator sets this state up itself; on QEMU and Spike, boot code
//! in the executable does.

use std::ops::Range;

use crate::{Dialect, Target};

/// Boot code has this word eight bytes before its entry, and then the address of the program's
/// own first instruction. The simulator starts there.
pub const MARK: u32 = u32::from_le_bytes(*b"RVBT");

/// The size of the stack, as on Linux.
pub const STACK_SIZE: u32 = 8 << 20;

/// Where boot code keeps its own state, far from anything that a program overruns.
pub const SCRATCH: Range<u32> = 0xf010_0000..0xf030_0000;

/// How a program receives its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arguments {
    /// There are none: `sp` points at zeros.
    None,
    /// As on Linux.
    OnStack,
    /// argc in `a0` and argv in `a1`. RARS skips one, the program's name.
    InRegisters { skipped: usize },
}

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
    /// The heap starts here, or at the end of the data if that is higher.
    pub lowest_heap: u32,
    pub heap_alignment: u32,
}

impl Layout {
    pub fn new(dialect: Dialect, target: Target) -> Layout {
        let map = dialect.memory_map();
        let linux = Layout {
            stack_top: 0x8000_0000,
            sp: map.stack,
            gp: map.gp,
            arguments: Arguments::OnStack,
            always_mapped: 0..0,
            lowest_heap: 0,
            heap_alignment: 4096,
        };
        let teaching = |skipped, always_mapped| Layout {
            arguments: Arguments::InRegisters { skipped },
            always_mapped,
            lowest_heap: map.heap.unwrap_or(0),
            heap_alignment: 8,
            ..linux.clone()
        };
        match (target, dialect) {
            (Target::Bare, _) => Layout {
                stack_top: 0xf000_0000,
                sp: 0xf000_0000 - 32,
                gp: 0,
                arguments: Arguments::None,
                ..linux
            },
            (_, Dialect::Gnu) => linux,
            (_, Dialect::Riscemu) => Layout { arguments: Arguments::None, ..linux },
            // These two let a program use its whole data segment with no sbrk.
            (_, Dialect::Rars | Dialect::Ripes) => teaching(1, 0x1000_0000..0x1040_0000),
            (_, Dialect::Venus | Dialect::Venus164) => teaching(0, 0x1000_0000..0x1000_8000),
        }
    }
}
