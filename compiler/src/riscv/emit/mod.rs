//! Writes compiled functions as the assembler's items, with line records and call-frame information.

mod inlined;
mod inst;
mod locations;
mod stubs;

use cranelift_entity::{EntityRef, EntitySet};
use rvkit_asm::items::{
    Address, Cfi, Item, Loc, Name, Section, SectionKind, SymbolKind, Value, Width,
};
use rvkit_asm::source::{FileId, SourceMap};
use rvkit_isa::Reg as X;

use self::inlined::Inlining;
use self::locations::Locator;
use self::stubs::Stub;
use super::frame::{self, Frame};
use super::op::{Base, Op, Symbol, inverse};
use super::{Code, Options, abi, data, dwarf, outline};
use crate::backend::{BlockId, Exit, Goal, Kind, Places, RegSet};
use crate::ir::{DataId, Module, Site};
use crate::opt::Level;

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
    let near = data::near_gp(module, &named_data(functions));
    let sets_gp = gp_pays(options, functions, &near);
    let write = |code| emitter.function(code, sets_gp);
    let subprograms: Vec<dwarf::Subprogram> = functions.iter().map(write).collect();
    let Emitter { mut items, tables, files, .. } = emitter;
    if options.goal() == Goal::Size && options.runs("outline") {
        items = outline::run(items, &tables, names.routines.as_slice());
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

/// The symbol of everything in a module.
pub(super) struct Names {
    functions: Vec<Name>,
    routines: Vec<Name>,
    data: Vec<Name>,
    globals: Vec<Name>,
}

impl Names {
    fn new(module: &Module) -> Names {
        Names {
            functions: module.functions.values().map(|it| it.name.as_str().into()).collect(),
            routines: module.routines.values().map(|it| it.name.as_str().into()).collect(),
            data: module.data.values().map(|it| it.name.as_str().into()).collect(),
            globals: module.globals.values().map(|it| it.name.as_str().into()).collect(),
        }
    }

    pub fn of(&self, symbol: Symbol) -> Name {
        match symbol {
            Symbol::Function(id) => self.functions[id.index()].clone(),
            Symbol::Routine(id) => self.routines[id.index()].clone(),
            Symbol::Data(id) => self.data[id.index()].clone(),
            Symbol::Global(id) => self.globals[id.index()].clone(),
            Symbol::Table(function, block) => {
                format!(".Ltable{}_{}", function.index(), block.index()).into()
            }
        }
    }
}

/// The symbols whose addresses instructions hold.
fn addressed(functions: &[Code]) -> impl Iterator<Item = Symbol> {
    functions.iter().flat_map(|code| code.function.insts()).filter_map(|inst| match inst.kind {
        Kind::Op(Op::Memory(_, Base::Symbol(symbol), ..))
        | Kind::Constant(Op::La(Base::Symbol(symbol), _)) => Some(symbol),
        _ => None,
    })
}

fn named_data(functions: &[Code]) -> EntitySet<DataId> {
    let mut named = EntitySet::new();
    for symbol in addressed(functions) {
        if let Symbol::Data(id) = symbol {
            named.insert(id);
        }
    }
    named
}

/// Whether setting `gp`, which takes two instructions, saves more than that.
fn gp_pays(options: &Options, functions: &[Code], near: &EntitySet<DataId>) -> bool {
    let own = addressed(functions).filter(|symbol| match *symbol {
        Symbol::Data(id) => near.contains(id),
        other => matches!(other, Symbol::Global(_)),
    });
    let mut called = EntitySet::new();
    let routines =
        functions.iter().flat_map(|code| code.function.insts()).filter(|inst| match inst.kind {
            Kind::Op(
                Op::Call(Some(Symbol::Routine(id)))
                | Op::TailCall(Some(Symbol::Routine(id)))
                | Op::Check(_, id),
            ) => called.insert(id),
            _ => false,
        });
    // A routine of the library names about one and a half small objects.
    options.level != Level::Size || 2 * own.count() + 3 * routines.count() > 4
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
        self.blocks(code);
        self.write_stubs();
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

    fn blocks(&mut self, code: &Code) {
        let function = &code.function;
        let following = |nth: usize| code.order.get(nth + 1).copied();
        let mut labels: Vec<Option<Name>> = vec![None; function.blocks.len()];
        for (nth, &block) in code.order.iter().enumerate() {
            let exit = &function[block].exit;
            let falls_into = following(nth).filter(|_| !matches!(exit, Exit::Table(_)));
            for target in exit.targets().iter().filter(|&&target| Some(target) != falls_into) {
                labels[target.index()].get_or_insert_with(|| self.new_label());
            }
        }
        let held = frame::held_on_entry(function);
        let mut places = Places::on_entry(function);
        for (nth, &id) in code.order.iter().enumerate() {
            let block = &function[id];
            self.items.extend(labels[id.index()].clone().map(Item::Label));
            self.hold(held[id.index()]);
            self.locator.enter(std::mem::take(&mut places[id.index()]));
            if labels[id.index()].is_some() {
                // A debugger stops here again even if the code before is of the same line.
                self.line = None;
            }
            let mut span = block.code().find_map(|inst| inst.span);
            for inst in &block.insts {
                if inst.is_note() || inst.kind == Kind::Entry {
                    self.locator.step(inst);
                    continue;
                }
                span = inst.span.or(span);
                let label =
                    |target: BlockId| labels[target.index()].clone().expect("a target has a label");
                let jump = |target: BlockId| {
                    (Some(target) != following(nth))
                        .then(|| Item::Jal { rd: X::ZERO, target: label(target) })
                };
                let items = match (&inst.kind, &block.exit) {
                    (Kind::Jump, &Exit::Jump(target)) => [jump(target), None],
                    (Kind::Op(Op::Branch(_)), &Exit::Branch([taken, other])) if taken == other => {
                        [jump(taken), None]
                    }
                    (&Kind::Op(Op::Branch(op)), &Exit::Branch([taken, other])) => {
                        let is_rare = block.chance < 0.5 && Some(other) != following(nth);
                        let (op, taken, other) = if Some(taken) == following(nth) || is_rare {
                            (inverse(op), other, taken)
                        } else {
                            (op, taken, other)
                        };
                        let (rs1, rs2) = (abi::x(inst.uses[0]), abi::x(inst.uses[1]));
                        [Some(Item::Branch { op, rs1, rs2, target: label(taken) }), jump(other)]
                    }
                    (kind, exit) => {
                        if let Kind::Op(Op::JumpThrough(table, entries)) = kind {
                            let entry = |&nth: &u32| {
                                Value::Address(Address::new(label(exit.targets()[nth as usize]), 0))
                            };
                            self.tables.push(Item::Label(self.names.of(*table)));
                            self.tables.extend(
                                entries.iter().map(|nth| Item::Data(Width::Word, entry(nth))),
                            );
                        }
                        self.locate(span);
                        self.inst(inst, span);
                        continue;
                    }
                };
                if items[0].is_some() {
                    self.locate(span);
                    self.record_locations(RegSet::EMPTY);
                    self.items.extend(items.into_iter().flatten());
                }
            }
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
