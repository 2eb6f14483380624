//! Writes compiled functions as the assembler's items, with line records and call-frame information.

mod blocks;
mod inlined;
mod inst;
mod locations;
mod reach;
mod stubs;

use rvkit_asm::items::{Address, Cfi, Item, Loc, Name, Section, SectionKind, SymbolKind};
use rvkit_asm::source::{FileId, SourceMap};
use rvkit_isa::Reg as X;

use self::inlined::Inlining;
use self::locations::Locator;
use self::stubs::Stub;
use super::frame::Frame;
use super::names::Names;
use super::op::{Base, Symbol};
use super::{Code, Options, abi, data, dwarf, outline};
use crate::backend::{Goal, RegSet};
use crate::ir::{Module, Site};

pub(super) fn module(
    module: &Module,
    sources: &SourceMap,
    options: &Options,
    functions: &[Code],
) -> Vec<Item> {
    let names = Names::new(module);
    let mut emitter = Emitter {
        module,
        sources,
        options,
        names: &names,
        items: Vec::with_capacity(
            functions.iter().map(|code| 2 * code.function.insts().count()).sum(),
        ),
        tables: Vec::new(),
        labels: 0,
        files: Vec::new(),
        frame: &Frame::default(),
        held: RegSet::EMPTY,
        line: None,
        in_prologue: false,
        stubs: Vec::new(),
        locator: Locator::default(),
        inlining: Inlining::default(),
    };
    emitter.items.push(Item::Section(Section::text(".text")));
    let near = data::near_gp(module, functions);
    let sets_gp = data::gp_pays(options, functions, &near);
    let write = |code| emitter.function(code, sets_gp);
    let subprograms: Vec<dwarf::Subprogram> = functions.iter().map(write).collect();
    let Emitter { mut items, tables, files, .. } = emitter;
    let is_far = reach::lengthen(&mut items, 0, |target| !target.starts_with(".L"));
    if options.goal() == Goal::Size && options.runs("outline") && !is_far {
        items = outline::run(items, &tables, names.routines());
    }
    data::write(module, &names, &near, &mut items);
    if !tables.is_empty() {
        items.extend([
            Item::Section(Section::new(".rodata", SectionKind::ReadOnly)),
            Item::Align(abi::WORD as u32),
        ]);
        items.extend(tables);
    }
    if let Some(language) = options.debug.filter(|_| !files.is_empty()) {
        let unit = dwarf::Unit { module, sources, language, names: &names, files: &files };
        items.extend(unit.describe(&subprograms));
    }
    items
}

struct Emitter<'a> {
    module: &'a Module,
    sources: &'a SourceMap,
    options: &'a Options,
    names: &'a Names,
    items: Vec<Item>,
    /// The contents of the jump tables.
    tables: Vec<Item>,
    labels: u32,
    /// The source files, in the order of their numbers.
    files: Vec<FileId>,

    frame: &'a Frame,
    /// What is saved at this point of the code, with `sp` for an open frame.
    held: RegSet,
    line: Option<(FileId, u32)>,
    in_prologue: bool,
    stubs: Vec<Stub>,
    locator: Locator,
    inlining: Inlining,
}

impl<'a> Emitter<'a> {
    fn function(&mut self, code: &'a Code, sets_gp: bool) -> dwarf::Subprogram<'a> {
        let name = self.names.of(Symbol::Function(code.id));
        if self.module.entry == Some(code.id) {
            self.items.push(Item::Global(name.clone()));
        }
        self.items
            .extend([Item::Type(name.clone(), SymbolKind::Function), Item::Label(name.clone())]);
        (self.frame, self.held, self.line, self.in_prologue) =
            (&code.frame, RegSet::EMPTY, None, false);
        self.cfi(Cfi::StartProc);
        if !abi::returns(self.module, code.id) {
            self.cfi(Cfi::Undefined(X::RA));
        }
        self.inlining = Inlining::new(&self.module[code.id]);
        self.locate(self.module[code.id].span.map(Site::from));
        self.in_prologue = true;
        if sets_gp && self.module.entry == Some(code.id) {
            self.items.push(Item::La { rd: X::GP, address: Address::new("__global_pointer$", 0) });
        }
        let start = self.items.len();
        self.blocks(code);
        self.write_stubs();
        reach::lengthen(&mut self.items, start, |_| true);
        self.enter_call(None);
        self.cfi(Cfi::EndProc);
        self.items.push(Item::Size(name));
        let (end, stays) = self.finish_locations();
        dwarf::Subprogram {
            id: code.id,
            frame: &code.frame,
            end,
            stays,
            inlined: std::mem::take(&mut self.inlining).ranges(),
        }
    }

    fn new_label(&mut self) -> Name {
        self.labels += 1;
        format!(".L{}", self.labels).into()
    }

    fn cfi(&mut self, step: Cfi) {
        if self.options.debug.is_some() {
            self.items.push(Item::Cfi(step));
        }
    }

    /// Records that from here on the frame holds `held`.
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

    /// Starts a row of the line table, unless the code so far is of the same line.
    fn locate(&mut self, site: Option<Site>) {
        let Some(Site { span, call }) = site.filter(|_| self.options.debug.is_some()) else {
            return;
        };
        if self.enter_call(call) {
            self.line = None;
        }
        let line = Some((span.file, self.sources[span.file].line(span.start)));
        if std::mem::replace(&mut self.line, line) == line {
            return;
        }
        let file = self.file_number(span.file);
        let position = self.sources.position(span);
        let prologue_end = std::mem::take(&mut self.in_prologue);
        self.items.push(Item::Loc(Loc {
            file,
            line: position.line,
            column: position.column,
            is_statement: true,
            prologue_end,
        }));
    }

    fn file_number(&mut self, file: FileId) -> u32 {
        let index = self.files.iter().position(|&known| known == file).unwrap_or_else(|| {
            self.files.push(file);
            let path = self.sources[file].path().to_string_lossy().into_owned();
            self.items.push(Item::File { number: self.files.len() as u32, path });
            self.files.len() - 1
        });
        index as u32 + 1
    }
}
