//! Writes a module's globals and data. Data that instructions address goes near `gp`, as far as
//! there is room, where one instruction reaches it.

use cranelift_entity::EntitySet;
use rvkit_asm::items::{Address, Item, Name, Section, SectionKind, SymbolKind, Value, Width};

use super::abi;
use super::names::Names;
use super::op::{Base, Op, Symbol};
use crate::backend::{Function, Kind};
use crate::ir::{self, Constant, Data, DataId, Linkage, Module, RoutineId};

/// How much of the 4 KiB round `gp` is filled. The rest is left to the runtime library.
const NEAR_BYTES: u32 = 3584;

/// The symbols that instructions name.
#[derive(Default)]
pub(super) struct References {
    /// Once for each instruction that holds an address.
    addressed: Vec<Symbol>,
    called: Vec<RoutineId>,
}

impl References {
    pub fn of(function: &Function<Op>) -> References {
        let mut references = References::default();
        for inst in function.insts() {
            match inst.kind {
                Kind::Op(Op::Memory(_, Base::Symbol(symbol), ..))
                | Kind::Constant(Op::La(Base::Symbol(symbol), _)) => {
                    references.addressed.push(symbol);
                }
                Kind::Op(
                    Op::Call(Some(Symbol::Routine(id)))
                    | Op::TailCall(Some(Symbol::Routine(id)))
                    | Op::Check(_, id),
                ) => references.called.push(id),
                _ => {}
            }
        }
        references
    }

    pub fn append(&mut self, mut other: References) {
        self.addressed.append(&mut other.addressed);
        self.called.append(&mut other.called);
    }

    /// Whether setting `gp`, which takes two instructions, saves more than that.
    pub fn is_gp_worth_setting(&self, near: &EntitySet<DataId>) -> bool {
        let own = self.addressed.iter().filter(|symbol| match **symbol {
            Symbol::Data(id) => near.contains(id),
            other => matches!(other, Symbol::Global(_)),
        });
        let mut seen = EntitySet::new();
        let routines = self.called.iter().filter(|&&id| seen.insert(id));
        // Each address saves one instruction, and a runtime routine has about one and a half of
        // them.
        2 * own.count() + 3 * routines.count() > 4
    }
}

/// The data that goes near `gp`: the smallest of those that are named by an instruction.
pub(super) fn near_gp(module: &Module, references: &References) -> EntitySet<DataId> {
    let mut named = EntitySet::new();
    for symbol in &references.addressed {
        if let Symbol::Data(id) = *symbol {
            named.insert(id);
        }
    }
    let defined = module
        .data
        .iter()
        .filter(|(id, data)| named.contains(*id) && data.linkage != Linkage::Imported);
    let mut sizes: Vec<(u32, DataId)> =
        defined.map(|(id, data)| (data.size().next_multiple_of(4), id)).collect();
    sizes.sort();
    let mut room = NEAR_BYTES.saturating_sub(4 * module.globals.len() as u32);
    let mut near = EntitySet::new();
    for (size, id) in sizes {
        let Some(left) = room.checked_sub(size) else { break };
        room = left;
        near.insert(id);
    }
    near
}

pub fn write(module: &Module, names: &Names, near: &EntitySet<DataId>, items: &mut Vec<Item>) {
    let word = |constant: Constant| {
        let value = match constant {
            Constant::Int(number) => Value::Constant(number.into()),
            Constant::Address(symbol, offset) => {
                Value::Address(Address::new(names.of(symbol.into()), offset))
            }
        };
        Item::Data(Width::Word, value)
    };
    let mut writer = Writer { items, section: None };
    for (id, global) in &module.globals {
        writer.object(
            Section::new(".sdata", SectionKind::Data),
            names.of(Symbol::Global(id)),
            [word(global.initial)],
        );
    }
    let defined = module.data.iter().filter(|(_, data)| data.linkage != Linkage::Imported);
    let mut placed: Vec<_> =
        defined.map(|(id, data)| (section(data, near.contains(id)), id)).collect();
    placed.sort_by(|(a, _), (b, _)| b.name.cmp(&a.name));
    for (section, id) in placed {
        let name = names.of(Symbol::Data(id));
        let is_zeroed = section.kind == SectionKind::Zeroed;
        let contents = module[id].items.iter().map(|item| match *item {
            _ if is_zeroed => Item::Zero(item.size()),
            ir::Item::Word(constant) => word(constant),
            ir::Item::Method(method, _) => word(Constant::Address(ir::Symbol::Function(method), 0)),
            ir::Item::Bytes(ref bytes) => Item::Bytes(bytes.clone()),
            ir::Item::Zeros(count) => Item::Zero(count),
        });
        writer.object(section, name.clone(), contents);
        if module[id].linkage == Linkage::Exported {
            writer.items.push(Item::Global(name));
        }
    }
}

fn section(data: &Data, near: bool) -> Section {
    let is_zero =
        |item: &ir::Item| matches!(item, ir::Item::Zeros(_) | ir::Item::Word(Constant::Int(0)));
    let (name, kind) = match (data.writable, near) {
        (false, true) => (".srodata", SectionKind::ReadOnly),
        (false, false) => (".rodata", SectionKind::ReadOnly),
        (true, true) => (".sdata", SectionKind::Data),
        (true, false) if data.items.iter().all(is_zero) => (".bss", SectionKind::Zeroed),
        (true, false) => (".data", SectionKind::Data),
    };
    Section::new(name, kind)
}

struct Writer<'a> {
    items: &'a mut Vec<Item>,
    section: Option<Section>,
}

impl Writer<'_> {
    fn object(&mut self, section: Section, name: Name, contents: impl IntoIterator<Item = Item>) {
        if self.section.as_ref() != Some(&section) {
            self.items.push(Item::Section(self.section.insert(section).clone()));
        }
        self.items.extend([
            Item::Align(abi::WORD as u32),
            Item::Type(name.clone(), SymbolKind::Object),
            Item::Label(name.clone()),
        ]);
        self.items.extend(contents);
        self.items.push(Item::Size(name));
    }
}
