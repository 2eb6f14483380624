//! The symbol table, by address and by name.

use std::ops::Range;

use goblin::elf::{Elf, sym};
use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_isa::{Inst, Op, Reg};

use super::Decoder;

/// What a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SymbolKind {
    /// A place in a data section.
    Data,
    /// A place inside a routine.
    Label,
    /// Code that is called, global or typed as a function.
    Routine,
}

/// A named address.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// The name as the linker knows it.
    pub name: String,
    /// Where it starts.
    pub address: u32,
    /// Where it ends: by its size, or else at the end of its section.
    pub end: u32,
    /// What it names.
    pub kind: SymbolKind,
    /// Whether it is global, or typed as a function.
    pub declared: bool,
}

/// A `call` or `jal ra` in the code.
#[derive(Clone, Copy, Debug)]
pub struct DirectCall {
    /// The instruction that jumps.
    pub site: u32,
    /// The instruction after it.
    pub next: u32,
    /// Where it leads.
    pub target: u32,
}

/// The symbols that name something in memory.
#[derive(Debug, Default)]
pub struct Symbols {
    /// By address; of several at one address, the best name is last.
    all: Vec<Symbol>,
    routines: Vec<usize>,
    by_name: FxHashMap<String, u32>,
    /// The offset of each thread-local variable from the thread pointer, if its name is unique.
    thread_locals: FxHashMap<String, Option<u32>>,
    code: Vec<Range<u32>>,
    calls: Vec<DirectCall>,
}

impl Symbols {
    pub(super) fn read(elf: &Elf, bytes: &[u8], decoder: Decoder) -> Self {
        let extent =
            |start: u64, size: u64| start as u32..(start as u32).saturating_add(size as u32);
        let mut symbols = Self::default();
        let mut called = FxHashSet::from_iter([elf.entry as u32]);
        let segments = elf.program_headers.iter().filter(|it| it.is_executable());
        for segment in segments.take(MAX_CODE_SEGMENTS) {
            symbols.code.push(extent(segment.p_vaddr, segment.p_memsz));
            let code = bytes.get(segment.file_range()).unwrap_or_default();
            for (site, inst, target) in code_references(decoder.all(segment.p_vaddr as u32, code)) {
                called.insert(target);
                let call = DirectCall { site, next: inst.next(site), target };
                symbols.calls.extend((inst.op != Op::Addi).then_some(call));
            }
        }
        for symbol in &elf.syms {
            let name = elf.strtab.get_at(symbol.st_name).unwrap_or_default();
            let address = symbol.st_value as u32;
            if symbol.st_type() == sym::STT_TLS {
                // gcc calls a function's own `name.0`, which is kept as `name.`.
                let numbered = name.trim_end_matches(|c: char| c.is_ascii_digit());
                let key = if numbered.ends_with('.') { numbered } else { name };
                let entry = symbols.thread_locals.entry(key.to_owned());
                entry.and_modify(|it| *it = None).or_insert(Some(address));
            }
            let is_mapping = name == "$d" || name == "$x" || name.starts_with("$xrv");
            if name.is_empty()
                || is_mapping
                || symbol.st_type() > sym::STT_FUNC
                || symbol.st_shndx == 0
            {
                continue;
            }
            let global = symbol.st_bind() != sym::STB_LOCAL;
            if global || !symbols.by_name.contains_key(name) {
                symbols.by_name.insert(name.to_owned(), address);
            }
            let Some(section) = elf.section_headers.get(symbol.st_shndx).filter(|it| it.is_alloc())
            else {
                continue;
            };
            let section_range = extent(section.sh_addr, section.sh_size);
            if !section_range.contains(&address) || name.starts_with(".L") {
                continue;
            }
            let declared = symbol.is_function() || global;
            let kind = if !section.is_executable() || symbol.st_type() == sym::STT_OBJECT {
                SymbolKind::Data
            } else if declared || called.contains(&address) || name.starts_with(START_UP_PREFIX) {
                SymbolKind::Routine
            } else {
                SymbolKind::Label
            };
            let sized = extent(symbol.st_value, symbol.st_size);
            let end = if sized.is_empty() { section_range.end } else { sized.end };
            let name = crate::text::printable(name);
            symbols.all.push(Symbol { name, address, end, kind, declared });
        }
        // The linker's own markers, such as `__bss_start`, share addresses with the user's names.
        symbols.all.sort_by_key(|it| (it.address, it.kind, !it.name.starts_with('_')));
        symbols.routines = (0..symbols.all.len())
            .filter(|&i| symbols.all[i].kind == SymbolKind::Routine)
            .collect();
        symbols
    }

    /// Every symbol, by address.
    pub fn all(&self) -> &[Symbol] {
        &self.all
    }

    /// The value of the symbol with this name.
    pub fn address(&self, name: &str) -> Option<u32> {
        self.by_name.get(name).copied()
    }

    /// How far the thread-local variable with this name is from the thread pointer.
    pub fn thread_local(&self, name: &str) -> Option<u32> {
        *self.thread_locals.get(name)?
    }

    /// The nearest symbol at or before `address` that reaches it.
    pub fn at(&self, address: u32) -> Option<&Symbol> {
        let before = &self.all[..self.all.partition_point(|it| it.address <= address)];
        before.last().filter(|it| address < it.end)
    }

    /// The routine that holds `pc`, or failing that the nearest label.
    pub fn routine(&self, pc: u32) -> Option<&Symbol> {
        let before =
            &self.routines[..self.routines.partition_point(|&i| self.all[i].address <= pc)];
        let routine = before.last().map(|&i| &self.all[i]).filter(|it| pc < it.end);
        routine.or_else(|| self.at(pc).filter(|it| it.kind == SymbolKind::Label))
    }

    /// Every routine, with the code up to the next one.
    pub fn routines(&self) -> impl Iterator<Item = (Range<u32>, &Symbol)> {
        let symbols = self.routines.iter().map(|&i| &self.all[i]);
        let limits = symbols.clone().skip(1).map(|next| next.address).chain([u32::MAX]);
        symbols.zip(limits).map(|(symbol, limit)| (symbol.address..symbol.end.min(limit), symbol))
    }

    /// An address as `name` or `name+offset`.
    pub fn label(&self, address: u32) -> Option<String> {
        let symbol = self.at(address)?;
        Some(match address - symbol.address {
            0 => symbol.name.clone(),
            offset => format!("{}+{offset}", symbol.name),
        })
    }

    /// The calls whose targets can be read from the code.
    pub fn calls(&self) -> &[DirectCall] {
        &self.calls
    }

    /// The executable segments.
    pub fn code(&self) -> &[Range<u32>] {
        &self.code
    }

    /// Whether `address` lies in an executable segment.
    pub fn is_code(&self, address: u32) -> bool {
        super::covers(&self.code, address)
    }
}

/// The routines of rvkit's start-up code have names that begin with this.
pub(crate) const START_UP_PREFIX: &str = "__rvkit";

/// Real executables have one or two.
const MAX_CODE_SEGMENTS: usize = 16;

/// Each `call`, `jal ra` and `la`: its last instruction with that one's address, and its target.
fn code_references(
    code: impl Iterator<Item = (u32, Inst)>,
) -> impl Iterator<Item = (u32, Inst, u32)> {
    let mut upper = None;
    code.filter_map(move |(pc, inst)| {
        let previous = upper.take().filter(|&(reg, _)| reg == inst.rs1);
        let base: u32 = match (inst.op, inst.rd) {
            (Op::Auipc, _) => {
                upper = Some((inst.rd, pc.wrapping_add_signed(inst.imm)));
                return None;
            }
            (Op::Jal, Reg::RA) => pc,
            (Op::Jalr, Reg::RA) => previous?.1,
            (Op::Addi, rd) if rd != Reg::RA && rd != Reg::ZERO => previous?.1,
            _ => return None,
        };
        Some((pc, inst, base.wrapping_add_signed(inst.imm)))
    })
}
