//! Writes the stack maps that the collector reads. `runtime/guest/chocopy/roots.s` gives the
//! format.

use rustc_hash::FxHashMap;
use rvkit_asm::items::{Address, Item, Name, Section, SectionKind, Value, Width};

use super::Emitter;
use crate::backend::stack_maps::{Safepoint, Word};
use crate::backend::{Reg, RegSet};
use crate::ir::{Module, Type};
use crate::riscv::abi;
use crate::riscv::names::Names;
use crate::riscv::op::{Base, Symbol};

/// The stack maps of some functions.
#[derive(Default)]
pub(in crate::riscv) struct StackMaps {
    /// A row for each safepoint, in the order of the code.
    rows: Vec<Item>,
    /// The lists that the rows point to.
    lists: Vec<Item>,
}

impl StackMaps {
    /// Adds the maps of the function that comes next in the code.
    pub fn append(&mut self, mut other: StackMaps) {
        self.rows.append(&mut other.rows);
        self.lists.append(&mut other.lists);
    }

    /// Writes the maps of a whole module, and the list of its globals that hold references.
    pub fn write(mut self, module: &Module, names: &Names, items: &mut Vec<Item>) {
        let export = |name: &str| [Item::Global(name.into()), Item::Label(name.into())];
        items.push(Item::Section(Section::new(".rodata.stack_maps", SectionKind::ReadOnly)));
        items.push(Item::Align(abi::WORD as u32));
        items.extend(export("_stack_maps"));
        items.append(&mut self.rows);
        items.extend(export("_stack_maps_end"));
        items.append(&mut self.lists);
        items.extend(export("_global_roots"));
        let roots = module.globals.iter().filter(|(_, global)| global.ty == Type::Ref);
        items.extend(roots.map(|(id, _)| address(names.of(Symbol::Global(id)))));
        items.push(word(0));
    }
}

/// One function's maps so far, with the labels of the lists that several may share.
#[derive(Default)]
pub(super) struct Mapper {
    pub maps: StackMaps,
    registers: FxHashMap<RegSet, Name>,
    /// By what is saved, and the register with the return address.
    frames: FxHashMap<(RegSet, Reg), Name>,
    slots: Option<Name>,
}

impl Emitter<'_> {
    /// Writes the map for the call that has just been written. During that call, the function's own
    /// return address is where `link` is saved, or else in it.
    pub(super) fn map_safepoint(&mut self, safepoint: &Safepoint, link: Reg) {
        let return_address = self.new_label();
        self.items.push(Item::Label(return_address.clone()));
        let link = if abi::returns(self.unit.module, self.id) { link } else { abi::ZERO };
        let (registers, frame) =
            (self.register_list(safepoint.roots), self.frame_description(link));
        let row = [
            address(return_address),
            address(registers),
            word(safepoint.number as i32),
            address(frame),
        ];
        self.mapper.maps.rows.extend(row);
    }

    fn register_list(&mut self, roots: RegSet) -> Name {
        if !self.mapper.registers.contains_key(&roots) {
            let mut bytes: Vec<u8> = roots.iter().map(|reg| register(reg) as u8).collect();
            bytes.resize((bytes.len() + 1).next_multiple_of(abi::WORD as usize), 0);
            let label = self.list(vec![Item::Bytes(bytes)]);
            self.mapper.registers.insert(roots, label);
        }
        self.mapper.registers[&roots].clone()
    }

    fn frame_description(&mut self, link: Reg) -> Name {
        let key = (self.held, link);
        if !self.mapper.frames.contains_key(&key) {
            let mut items =
                vec![word(self.depth()), word(register(link)), address(self.slot_list())];
            for reg in (self.held & self.frame.saved).iter() {
                items.extend([register(reg), self.frame.offset(Base::Saved(reg))].map(word));
            }
            items.push(word(0));
            let label = self.list(items);
            self.mapper.frames.insert(key, label);
        }
        self.mapper.frames[&key].clone()
    }

    fn slot_list(&mut self) -> Name {
        if let Some(label) = &self.mapper.slots {
            return label.clone();
        }
        let locals = &self.unit.roots[self.id].locals;
        let offset_of = |(slot, offset)| self.frame.offset(Base::Slot(slot)) + offset;
        let mut words = Vec::new();
        words.extend(locals.permanent.iter().flat_map(|&local| [i32::MAX, 0, offset_of(local)]));
        for (&root, live) in &self.roots.0 {
            let offset = match root {
                Word::Spill(slot) => self.frame.spill_offset(slot),
                Word::Local(number) => offset_of(locals.transient[number as usize]),
            };
            words.extend(live.iter().flat_map(|it| [it.len() as i32, it.start as i32, offset]));
        }
        let label = self.list(words.into_iter().chain([0]).map(word).collect());
        self.mapper.slots.insert(label).clone()
    }

    /// Adds a list, and gives its label.
    fn list(&mut self, items: Vec<Item>) -> Name {
        let label = self.new_label();
        self.mapper.maps.lists.push(Item::Label(label.clone()));
        self.mapper.maps.lists.extend(items);
        label
    }
}

/// How a map names `reg`: by its offset in an array of all the registers.
fn register(reg: Reg) -> i32 {
    abi::WORD * i32::from(reg.number())
}

fn word(number: i32) -> Item {
    Item::Data(Width::Word, Value::Constant(number.into()))
}

fn address(label: Name) -> Item {
    Item::Data(Width::Word, Value::Address(Address::new(label, 0)))
}
