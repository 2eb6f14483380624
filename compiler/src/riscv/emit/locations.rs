//! Records the stretches of code over which each source variable stays in one place.

use rvkit_asm::items::{Address, Item, Name};

use super::Emitter;
use crate::backend::stack_maps::FrameRoots;
use crate::backend::{Bindings, Kind, Storage};
use crate::riscv::dwarf::LocationRange;
use crate::riscv::op::{Inst, Op};

#[derive(Default)]
pub(super) struct Locator {
    places: Bindings,
    /// Whether `places` may have changed since `open` was brought up to date.
    changed: bool,
    /// The ranges that have begun and not yet ended, each with its start.
    open: Vec<(u32, Storage, Address)>,
    locations: Vec<LocationRange>,
}

impl Locator {
    pub fn places(&self) -> &Bindings {
        &self.places
    }

    pub fn enter(&mut self, places: Bindings) {
        self.changed |= self.places != places;
        self.places = places;
    }

    pub fn step(&mut self, inst: &Inst, roots: &FrameRoots) {
        self.changed |= self.places.step(inst, roots);
        if inst.kind == Kind::Op(Op::CloseFrame) {
            self.places.close_frame();
            self.changed = true;
        }
    }

    /// Ends the ranges of the variables that have moved, and begins new ones, at the address that
    /// `here` gives.
    fn update(&mut self, mut here: impl FnMut() -> Address) {
        if !std::mem::take(&mut self.changed) {
            return;
        }
        let places = self.places.all();
        for (variable, place, start) in
            self.open.extract_if(.., |open| !places.contains(&(open.0, open.1)))
        {
            self.locations.push(LocationRange { variable, place, start, end: here() });
        }
        for &(variable, place) in places {
            if self.open.iter().all(|open| open.0 != variable) {
                self.open.push((variable, place, here()));
            }
        }
    }
}

impl Emitter<'_> {
    /// Records where the variables are before the next instruction. If that is a call, a debugger
    /// in the callee looks up an address within it, and must not trust the places that the call
    /// changes. `forget` removes those, and says whether there were any.
    pub(super) fn record_locations(&mut self, forget: impl FnOnce(&mut Bindings) -> bool) {
        let mut locator = std::mem::take(&mut self.locator);
        let mut label = None;
        let mut here =
            |offset| Address::new(label.get_or_insert_with(|| self.new_label()).clone(), offset);
        locator.update(|| here(0));
        locator.changed = forget(&mut locator.places);
        locator.update(|| here(1));
        self.items.extend(label.map(Item::Label));
        self.locator = locator;
    }

    /// Marks the end of a function, and gives that label with all the function's location ranges.
    pub(super) fn finish_locations(&mut self) -> (Name, Vec<LocationRange>) {
        let end = self.new_label();
        if self.unit.options.debug.is_some() {
            self.items.push(Item::Label(end.clone()));
        }
        self.locator.enter(Bindings::default());
        self.locator.update(|| Address::new(end.clone(), 0));
        (end, std::mem::take(&mut self.locator.locations))
    }
}
