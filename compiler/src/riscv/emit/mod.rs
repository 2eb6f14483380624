//! Writes a compiled function as the assembler's items, with line records and call-frame
//! information.

mod blocks;
mod inlined;
mod inst;
mod locations;
pub(super) mod operands;
mod stack_maps;
mod stubs;

use std::fmt::Write;

use rvkit_asm::items::{Cfi, Item, Loc, Name, SymbolKind};
use rvkit_isa::Reg as X;
use rvkit_source::{FileId, Span};

use self::inlined::Inlining;
use self::locations::Locator;
use self::stack_maps::Mapper;
pub(super) use self::stack_maps::StackMaps;
use self::stubs::Stub;
use super::frame::Frame;
use super::op::{Base, Symbol};
use super::{Code, Unit, abi, dwarf, reach};
use crate::backend::RegSet;
use crate::backend::stack_maps::FrameRoots;
use crate::ir::{FuncId, Site};

/// A function as it is written out.
pub(super) struct Text {
    pub items: Vec<Item>,
    /// The index of the item with which its instructions start.
    pub start: usize,
    /// The contents of its jump tables.
    pub tables: Vec<Item>,
    pub stack_maps: StackMaps,
    /// The descriptions of what its checks test.
    pub operands: Vec<Item>,
    pub subprogram: dwarf::Subprogram,
}

pub(super) fn function(unit: &Unit, code: Code) -> Text {
    let Code { id, ref function, ref frame, .. } = code;
    let size: usize = function.blocks.iter().map(|block| block.insts.len()).sum();
    let mut emitter = Emitter {
        unit,
        id,
        frame,
        roots: &function.roots,
        items: Vec::with_capacity(2 * size + 8),
        tables: Vec::new(),
        operands: Vec::new(),
        labels: 0,
        spelling: String::new(),
        held: RegSet::EMPTY,
        line: None,
        quoted: None,
        in_prologue: false,
        stubs: Vec::new(),
        mapper: Mapper::default(),
        locator: Locator::default(),
        inlining: Inlining::new(&unit.module[id]),
    };
    emitter.head();
    let start = emitter.items.len();
    emitter.blocks(&code);
    emitter.write_stubs();
    let name = unit.names.of(Symbol::Function(id));
    reach::lengthen(&mut emitter.items, &id.to_string(), |_| true);
    emitter.enter_call(None);
    emitter.cfi(Cfi::EndProc);
    emitter.items.push(Item::Size(name));
    let (end, locations) = emitter.finish_locations();
    let Emitter { items, tables, operands, mapper, inlining, .. } = emitter;
    let inlined = inlining.ranges();
    let subprogram = dwarf::Subprogram { id, frame: code.frame, end, locations, inlined };
    Text { items, start, tables, stack_maps: mapper.maps, operands, subprogram }
}

struct Emitter<'a> {
    unit: &'a Unit<'a>,
    id: FuncId,
    frame: &'a Frame,
    roots: &'a FrameRoots,
    items: Vec<Item>,
    tables: Vec<Item>,
    operands: Vec<Item>,
    labels: u32,
    /// A buffer for the names of labels.
    spelling: String,
    /// The registers that have been saved at this point of the code. `sp` is among them if the
    /// frame is open.
    held: RegSet,
    line: Option<(FileId, u32)>,
    /// The source line that was last written as a comment.
    quoted: Option<(FileId, u32)>,
    in_prologue: bool,
    stubs: Vec<Stub>,
    mapper: Mapper,
    locator: Locator,
    inlining: Inlining,
}

impl Emitter<'_> {
    /// Writes what comes before the first instruction.
    fn head(&mut self) {
        let name = self.unit.names.of(Symbol::Function(self.id));
        let is_entry = !abi::returns(self.unit.module, self.id);
        if is_entry {
            self.items.push(Item::Global(name.clone()));
        }
        self.items.extend([Item::Type(name.clone(), SymbolKind::Function), Item::Label(name)]);
        self.cfi(Cfi::StartProc);
        if is_entry {
            self.cfi(Cfi::Undefined(X::RA));
        }
        self.locate(self.unit.module[self.id].span.map(Site::from));
        self.in_prologue = true;
    }

    fn new_label(&mut self) -> Name {
        self.labels += 1;
        self.spelling.clear();
        let _ = write!(self.spelling, ".L{}_{}", self.id.as_u32(), self.labels);
        self.spelling.as_str().into()
    }

    fn cfi(&mut self, step: Cfi) {
        if self.unit.options.debug.is_some() {
            self.items.push(Item::Cfi(step));
        }
    }

    /// Writes the call-frame information that says that `held` are saved from here on.
    fn hold(&mut self, held: RegSet) {
        let before = std::mem::replace(&mut self.held, held);
        for reg in ((held - before) | (before - held)).iter() {
            self.cfi(match (reg, held.contains(reg)) {
                (abi::SP, _) => Cfi::DefCfaOffset(self.depth()),
                (_, true) => {
                    Cfi::Offset(abi::x(reg), self.frame.offset(Base::Saved(reg)) - self.frame.size)
                }
                (_, false) => Cfi::Restore(abi::x(reg)),
            });
        }
    }

    /// How far `sp` is below where it was on entry.
    fn depth(&self) -> i32 {
        if self.held.contains(abi::SP) { self.frame.size } else { 0 }
    }

    /// Writes the source line of `span` as a comment, unless the code so far is of the same line.
    fn quote(&mut self, span: Span) {
        /// Generated source can have very long lines.
        const MAX_COLUMNS: usize = 120;
        let source = &self.unit.sources[span.file];
        let line = source.line(span.start);
        if self.quoted.replace((span.file, line)) != Some((span.file, line)) {
            let text = source.bytes()[source.line_range(line)].trim_ascii();
            let text = String::from_utf8_lossy(&text[..text.len().min(MAX_COLUMNS)]);
            self.items.push(Item::Comment(format!("{line}: {text}")));
        }
    }

    /// Starts a row of the line table, unless the code so far is of the same line.
    fn locate(&mut self, site: Option<Site>) {
        if let Some(site) = site.filter(|_| self.unit.options.for_reading) {
            self.quote(site.span);
        }
        let Some(Site { span, call }) = site.filter(|_| self.unit.options.debug.is_some()) else {
            return;
        };
        if self.enter_call(call) {
            self.line = None;
        }
        let line = Some((span.file, self.unit.sources[span.file].line(span.start)));
        if std::mem::replace(&mut self.line, line) == line {
            return;
        }
        let Some(index) = self.unit.files.iter().position(|&file| file == span.file) else {
            return;
        };
        let position = self.unit.sources.position(span);
        let prologue_end = std::mem::take(&mut self.in_prologue);
        self.items.push(Item::Loc(Loc {
            file: index as u32 + 1,
            line: position.line,
            column: position.column,
            is_statement: true,
            prologue_end,
        }));
    }
}
