//! What the checks know about each instruction before the run: who wrote it, and whether it starts
//! an allocator.

use std::ops::Range;

use rvkit_isa::{Class, Inst, Reg, RegSet};

use super::tag::Site;
use crate::Program;
use crate::info::{Language, Toolchain};

/// Who wrote an instruction, which decides the rules that it is held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Author {
    /// Held to the standard calling convention, and may compute with no unset value.
    Hand,
    /// A compiler or a library. It may know what its callees leave alone, and may compute with an
    /// unset value as long as nothing depends on the result.
    Compiler,
    /// rvkit's runtime, with its collector. Nothing is reported there.
    Runtime,
}

/// What an allocator does, with the numbers of the argument registers that say how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Allocator {
    Malloc {
        size: u8,
    },
    Calloc {
        count: u8,
    },
    Realloc {
        old: u8,
    },
    Free {
        old: u8,
    },
    /// Reads the allocator's own records, which lie outside every block.
    Inspect,
    /// A runtime's routine that the ELF note names.
    Collected,
}

/// The allocators of picolibc and newlib.
const C_ALLOCATORS: &[(&str, Allocator)] = &[
    ("malloc", Allocator::Malloc { size: 0 }),
    ("memalign", Allocator::Malloc { size: 1 }),
    ("aligned_alloc", Allocator::Malloc { size: 1 }),
    ("calloc", Allocator::Calloc { count: 0 }),
    ("realloc", Allocator::Realloc { old: 0 }),
    ("free", Allocator::Free { old: 0 }),
    ("malloc_usable_size", Allocator::Inspect),
    ("mallinfo", Allocator::Inspect),
    ("_malloc_r", Allocator::Malloc { size: 1 }),
    ("_memalign_r", Allocator::Malloc { size: 2 }),
    ("_calloc_r", Allocator::Calloc { count: 1 }),
    ("_realloc_r", Allocator::Realloc { old: 1 }),
    ("_free_r", Allocator::Free { old: 1 }),
];

/// Code further than this from the first is treated as a compiler's.
const MAX_CODE_BYTES: u32 = 64 << 20;

#[derive(Clone, Copy)]
struct Facts {
    author: Author,
    allocator: Option<Allocator>,
    /// It is in a routine that allocates or frees on its caller's behalf.
    is_wrapper: bool,
    /// It is in a routine that cannot be returning a result in `a1`.
    ignores_a1: bool,
}

const UNKNOWN: Facts =
    Facts { author: Author::Compiler, allocator: None, is_wrapper: false, ignores_a1: false };

pub(super) struct Code {
    start: u32,
    facts: Vec<Facts>,
    /// Registers outside the calling convention.
    pub reserved: RegSet,
    pub heap_pointer: Option<Reg>,
}

impl Code {
    pub fn new(program: &Program) -> Self {
        let (info, note) = (&program.info, program.image.note());
        let start = info.symbols.code().iter().map(|it| it.start).min().unwrap_or(0) & !3;
        let end = info.symbols.code().iter().map(|it| it.end).max().unwrap_or(0);
        let author = match info.toolchain() {
            Toolchain::Rvkit => Author::Runtime,
            Toolchain::Compiler => Author::Compiler,
            Toolchain::Assembler => Author::Hand,
        };
        let facts = vec![
            Facts { author, ..UNKNOWN };
            (end.saturating_sub(start).min(MAX_CODE_BYTES) / 4) as usize
        ];
        let mut code =
            Self { start, facts, reserved: note.reserved, heap_pointer: note.heap_pointer };

        for (range, place) in info.lines.ranges() {
            let file = info.file(place.file);
            let is_library =
                info.toolchain() == Toolchain::Compiler && !program.has_source(place.file);
            let by_hand = file.language == Language::Assembly && !file.generated && !is_library;
            code.within(range)
                .for_each(|it| it.author = if by_hand { Author::Hand } else { Author::Compiler });
        }
        for range in info.function_ranges() {
            code.within(range).for_each(|it| it.author = Author::Compiler);
        }
        for (range, symbol) in info.symbols.routines() {
            let range = range.start..range.end.min(start.saturating_add(MAX_CODE_BYTES));
            if code.author(range.start) == Author::Hand && ignores_a1(program, &range) {
                code.within(range.clone()).for_each(|it| it.ignores_a1 = true);
            }
            if symbol.name.ends_with("alloc")
                || matches!(symbol.name.trim_start_matches('_'), "brk" | "sbrk" | "free")
            {
                code.within(range).for_each(|it| it.is_wrapper = true);
            }
        }
        let library = C_ALLOCATORS.iter().filter_map(|&(name, allocator)| {
            let entry =
                info.symbols.address(name).filter(|&entry| program.place(entry).is_none())?;
            (info.toolchain() != Toolchain::Assembler).then_some((entry, allocator))
        });
        let collected = note
            .allocators
            .iter()
            .filter_map(|name| Some((info.symbols.address(name)?, Allocator::Collected)));
        for (entry, allocator) in library.chain(collected) {
            code.within(entry..entry.saturating_add(4))
                .for_each(|it| it.allocator = Some(allocator));
        }
        code
    }

    fn within(&mut self, range: Range<u32>) -> impl Iterator<Item = &mut Facts> {
        let index = |address: u32| {
            ((address.saturating_sub(self.start) / 4) as usize).min(self.facts.len())
        };
        let indices = index(range.start)..index(range.end.max(range.start));
        self.facts[indices].iter_mut()
    }

    #[inline]
    fn facts(&self, pc: u32) -> Facts {
        self.facts.get(self.site(pc) as usize).copied().unwrap_or(UNKNOWN)
    }

    /// The registers, apart from `sp`, that a call must leave as it found them.
    #[inline(always)]
    pub fn preserved(&self) -> RegSet {
        RegSet::CALLEE_SAVED - self.reserved
    }

    #[inline]
    pub fn author(&self, pc: u32) -> Author {
        self.facts(pc).author
    }

    #[inline]
    pub fn allocator(&self, pc: u32) -> Option<Allocator> {
        self.facts(pc).allocator
    }

    /// Whether a call that went in at `entry` and came out at `exit` gives no result in `a1`.
    #[inline(always)]
    pub fn ignores_a1(&self, entry: u32, exit: u32) -> bool {
        self.facts(exit).ignores_a1 && self.facts(entry).ignores_a1
    }

    /// Whether an allocation at `pc` is better credited to the caller.
    pub fn allocates_for_caller(&self, pc: u32) -> bool {
        self.facts(pc).is_wrapper || self.author(pc) == Author::Runtime
    }

    #[inline]
    pub fn site(&self, pc: u32) -> Site {
        pc.wrapping_sub(self.start) / 4
    }

    pub fn pc(&self, site: Site) -> u32 {
        self.start.wrapping_add(4 * site)
    }
}

/// Whether a routine neither writes `a1` nor leads to other code, which might.
fn ignores_a1(program: &Program, routine: &Range<u32>) -> bool {
    program.instructions(routine.clone()).all(|(pc, inst)| {
        let stays =
            inst.target(pc).map_or(inst.op.class() != Class::Jump || inst == Inst::RET, |it| {
                routine.contains(&it)
            });
        stays && inst.writes() != Some(Reg::A1)
    })
}
