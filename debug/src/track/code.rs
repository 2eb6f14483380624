//! What the checks know about each instruction before the run: who wrote it, whether it starts an
//! allocator or ends a routine, and which rules are waived for it.

use std::ops::Range;

use rustc_hash::FxHashMap;
use rvkit_isa::{Inst, Reg, RegSet};

use super::tag::Site;
use super::{Rule, Settings, Waiver, routines};
use crate::Program;
use crate::info::{Decoder, Language, START_UP_PREFIX, Toolchain};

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
    /// That runtime's collector.
    Collector,
    /// What the collector calls to move objects.
    Mover,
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

/// Only this much code, from the first, has [`Facts`] of its own.
const MAX_CODE_BYTES: u32 = 16 << 20;
/// Instructions start at multiples of this.
const SITE_BYTES: u32 = 2;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Flags: u8 {
        /// It starts an allocator.
        const ALLOCATOR = 1;
        /// It is in a routine that allocates or frees on its caller's behalf.
        const IN_WRAPPER = 1 << 1;
        /// It is in a routine that cannot be returning a result in `a1`.
        const IGNORES_A1 = 1 << 2;
        /// It is hand-written, and what follows it is another routine or no code at all.
        const ENDS_ROUTINE = 1 << 3;
        /// It is a `jal` that may be meant as a plain jump.
        const MAY_BE_JUMP = 1 << 4;
        /// A label that is called, global or typed as a function stands before it.
        const STARTS_ROUTINE = 1 << 5;
    }
}

#[derive(Clone, Copy)]
struct Facts {
    author: Author,
    flags: Flags,
}

impl From<Author> for Facts {
    fn from(author: Author) -> Self {
        Self { author, flags: Flags::empty() }
    }
}

pub(super) struct Code {
    start: u32,
    facts: Vec<Facts>,
    /// What is assumed of code that `facts` does not cover, such as code that the program wrote.
    elsewhere: Facts,
    /// The instructions that have [`Flags::ENDS_ROUTINE`].
    pub routine_ends: Vec<(u32, Inst)>,
    allocators: FxHashMap<u32, Allocator>,
    /// Each waived rule, with the code that is excused.
    waivers: Vec<(Rule, Range<u32>)>,
    /// Whether some of the code is a submission, which may be trying to evade the checks.
    pub is_graded: bool,
    pub decoder: Decoder,
    /// How many bytes of `fs0` to `fs11` compiled code preserves.
    pub saved_float_bytes: u32,
    /// Registers outside the calling convention.
    pub reserved: RegSet,
    pub heap_pointer: Option<Reg>,
}

impl Code {
    pub fn new(program: &Program, settings: &Settings) -> Self {
        let (segments, note) = (program.info.symbols.code(), program.image.note());
        let start = segments.iter().map(|it| it.start).min().unwrap_or(0) & !3;
        let end = segments.iter().map(|it| it.end).max().unwrap_or(0);
        let sites = end.saturating_sub(start).min(MAX_CODE_BYTES).div_ceil(SITE_BYTES);
        let is_graded = !settings.by_hand.is_empty();
        // A submission that is a whole executable has written its own note.
        let trusts_note = !settings.by_hand.iter().any(|it| it.start <= start && end <= it.end);
        let waivers = settings.waivers.iter().flat_map(|waiver| {
            excused_code(program, waiver).into_iter().map(|code| (waiver.rule, code))
        });
        let mut code = Self {
            start,
            facts: vec![author_without_lines(program).into(); sites as usize],
            elsewhere: if is_graded { Author::Hand } else { Author::Compiler }.into(),
            routine_ends: Vec::new(),
            allocators: FxHashMap::default(),
            waivers: waivers.collect(),
            is_graded,
            decoder: program.info.decoder,
            saved_float_bytes: program.info.saved_float_bytes,
            reserved: if trusts_note { note.reserved } else { RegSet::EMPTY },
            heap_pointer: note.heap_pointer.filter(|_| trusts_note),
        };
        code.find_authors(program);
        settings.by_hand.iter().for_each(|range| code.set_author(range.clone(), Author::Hand));
        code.find_routines(program);
        code.find_allocators(program, settings);
        code
    }

    fn find_authors(&mut self, program: &Program) {
        let info = &program.info;
        if info.toolchain() == Toolchain::Rvkit {
            let start_up =
                info.symbols.routines().filter(|(_, it)| it.name.starts_with(START_UP_PREFIX));
            start_up.for_each(|(range, _)| self.set_author(range, Author::Runtime));
        }
        let has_libraries = info.toolchain() == Toolchain::Compiler || !info.functions().is_empty();
        for (range, position) in info.lines.ranges() {
            let file = info.file(position.file);
            let is_library = has_libraries && !program.has_source(position.file);
            let by_hand = file.language == Language::Assembly && !file.generated && !is_library;
            self.set_author(range, if by_hand { Author::Hand } else { Author::Compiler });
        }
        info.function_ranges().for_each(|range| self.set_author(range, Author::Compiler));
    }

    fn find_routines(&mut self, program: &Program) {
        let symbols = &program.info.symbols;
        for (range, symbol) in symbols.routines() {
            let range = range.start..range.end.min(self.start.saturating_add(MAX_CODE_BYTES));
            self.flag_at(range.start, Flags::STARTS_ROUTINE);
            if self.author(range.start) == Author::Hand && routines::ignores_a1(program, &range) {
                self.flag(range.clone(), Flags::IGNORES_A1);
            }
            if symbol.name.ends_with("alloc")
                || matches!(symbol.name.trim_start_matches('_'), "brk" | "sbrk" | "free")
            {
                self.flag(range, Flags::IN_WRAPPER);
            }
        }
        for call in symbols.calls().iter().filter(|it| !routines::expects_return(symbols, it.next))
        {
            self.flag_at(call.site, Flags::MAY_BE_JUMP);
        }

        let starts: Vec<u32> = routines::returning(program).map(|code| code.start).collect();
        for segment in symbols.code() {
            let end = segment.end.min(self.start.saturating_add(MAX_CODE_BYTES));
            if !self.within(segment.clone()).any(|it| it.author == Author::Hand) {
                continue;
            }
            for (pc, inst) in program.instructions(segment.start..end) {
                let next = inst.next(pc);
                let leaves = starts.binary_search(&next).is_ok()
                    || next == segment.end
                    || self.author(next) != Author::Hand;
                if leaves && self.author(pc) == Author::Hand {
                    self.flag_at(pc, Flags::ENDS_ROUTINE);
                    self.routine_ends.push((pc, inst));
                }
            }
        }
    }

    fn find_allocators(&mut self, program: &Program, settings: &Settings) {
        let symbols = &program.info.symbols;
        let library = C_ALLOCATORS.iter().filter_map(|&(name, allocator)| {
            let entry = symbols.address(name).filter(|&entry| program.place(entry).is_none())?;
            (program.info.toolchain() != Toolchain::Assembler).then_some((entry, allocator))
        });
        let note = program.image.note();
        let named = (note.allocators.iter().map(|name| (name, Allocator::Collected)))
            .chain(note.collector.iter().map(|name| (name, Allocator::Collector)))
            .chain(note.mover.iter().map(|name| (name, Allocator::Mover)));
        let collected = named.filter_map(|(name, role)| Some((symbols.address(name)?, role)));
        for (entry, allocator) in library.chain(collected) {
            if !settings.by_hand.iter().any(|range| range.contains(&entry)) {
                self.flag_at(entry, Flags::ALLOCATOR);
                self.allocators.insert(entry, allocator);
            }
        }
    }

    fn set_author(&mut self, range: Range<u32>, author: Author) {
        self.within(range).for_each(|it| it.author = author);
    }

    fn flag(&mut self, range: Range<u32>, flag: Flags) {
        self.within(range).for_each(|it| it.flags |= flag);
    }

    fn flag_at(&mut self, pc: u32, flag: Flags) {
        self.flag(pc..pc.saturating_add(SITE_BYTES), flag);
    }

    fn within(&mut self, range: Range<u32>) -> impl Iterator<Item = &mut Facts> {
        let index = |address: u32| {
            ((address.saturating_sub(self.start) / SITE_BYTES) as usize).min(self.facts.len())
        };
        let indices = index(range.start)..index(range.end.max(range.start));
        self.facts[indices].iter_mut()
    }

    #[inline(always)]
    fn facts(&self, pc: u32) -> Facts {
        *self.facts.get(self.site(pc) as usize).unwrap_or(&self.elsewhere)
    }

    #[inline(always)]
    fn has(&self, pc: u32, flag: Flags) -> bool {
        self.facts(pc).flags.contains(flag)
    }

    /// The integer registers, apart from `sp`, that a call must leave as it found them.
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
        if self.has(pc, Flags::ALLOCATOR) { self.allocators.get(&pc).copied() } else { None }
    }

    /// Whether a call that went in at `entry` and came out at `exit` gives no result in `a1`.
    #[inline(always)]
    pub fn ignores_a1(&self, entry: u32, exit: u32) -> bool {
        self.has(exit, Flags::IGNORES_A1) && self.has(entry, Flags::IGNORES_A1)
    }

    /// Whether an allocation at `pc` is better credited to the caller.
    pub fn allocates_for_caller(&self, pc: u32) -> bool {
        self.has(pc, Flags::IN_WRAPPER) || self.author(pc) == Author::Runtime
    }

    pub fn starts_routine(&self, pc: u32) -> bool {
        self.has(pc, Flags::STARTS_ROUTINE)
    }

    /// Whether going on to the instruction after `pc` runs off the end of a routine.
    #[inline(always)]
    pub fn ends_routine(&self, pc: u32) -> bool {
        self.has(pc, Flags::ENDS_ROUTINE)
    }

    /// Whether the call at `pc` may be a `jal` that was written for `j`.
    pub fn may_be_jump(&self, pc: u32) -> bool {
        self.has(pc, Flags::MAY_BE_JUMP)
    }

    /// Whether `rule` is waived for the instruction at `pc`.
    pub fn waives(&self, rule: Rule, pc: u32) -> bool {
        self.waivers.iter().any(|(waived, code)| *waived == rule && code.contains(&pc))
    }

    #[inline(always)]
    pub fn site(&self, pc: u32) -> Site {
        pc.wrapping_sub(self.start) / SITE_BYTES
    }

    pub fn pc(&self, site: Site) -> u32 {
        self.start.wrapping_add(SITE_BYTES * site)
    }
}

/// Who wrote the code that the line table does not cover.
fn author_without_lines(program: &Program) -> Author {
    match program.info.toolchain() {
        Toolchain::Rvkit if program.has_language_runtime() => Author::Runtime,
        Toolchain::Rvkit | Toolchain::Compiler => Author::Compiler,
        Toolchain::Assembler => Author::Hand,
    }
}

/// All code, or that of the routine that `waiver` names.
fn excused_code(program: &Program, waiver: &Waiver) -> Vec<Range<u32>> {
    const EVERYWHERE: Range<u32> = 0..u32::MAX;
    let Some(name) = &waiver.routine else { return vec![EVERYWHERE] };
    let (info, symbols) = (&program.info, &program.info.symbols);
    let functions = info.functions().iter().filter(|function| function.name == *name);
    let routine = symbols.address(name).and_then(|start| {
        let (code, _) = symbols.routines().find(|(code, _)| code.contains(&start))?;
        Some(start..code.end)
    });
    functions.flat_map(|function| function.ranges.iter().cloned()).chain(routine).collect()
}
