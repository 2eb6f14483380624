//! Follows the values of source variables through allocated code.
//!
//! A debug note says that a variable is in one register or slot. After a copy, a spill or a reload
//! it is in two, and when one is overwritten it is no longer there. Where paths meet, only what is
//! true on all of them is kept, so a debugger is never shown a wrong value.

use smallvec::SmallVec;

use super::cfg::reverse_postorder;
use super::stack_maps::FrameRoots;
use super::{BlockId, Function, Inst, Kind, RegSet, Storage};

/// Past this many places the oldest are forgotten, which bounds the work for each instruction.
const MOST_BINDINGS: usize = 96;

/// Where variables are at one point: each entry is a variable's number and one of its places.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bindings(Vec<(u32, Storage)>);

impl Bindings {
    /// The places on entry to each block.
    pub fn on_entry<Op>(function: &Function<Op>) -> Vec<Bindings> {
        let mut on_entry: Vec<Option<Bindings>> = vec![None; function.blocks.len()];
        if function.insts().any(Inst::is_note) {
            on_entry[BlockId::ENTRY.index()] = Some(Bindings::default());
            let order = reverse_postorder(function);
            let mut stale = vec![true; function.blocks.len()];
            let mut places = Bindings::default();
            while stale.contains(&true) {
                for &block in &order {
                    if !std::mem::take(&mut stale[block.index()]) {
                        continue;
                    }
                    places.0.clear();
                    places.0.extend(on_entry[block.index()].iter().flat_map(Bindings::all));
                    for inst in &function[block].insts {
                        places.step(inst, &function.roots);
                    }
                    for target in function[block].exit.targets() {
                        match &mut on_entry[target.index()] {
                            Some(known) => {
                                stale[target.index()] |= known.retain(|it| places.0.contains(it))
                            }
                            unseen => *unseen = Some(places.clone()),
                        }
                    }
                }
            }
        }
        on_entry.into_iter().map(Option::unwrap_or_default).collect()
    }

    /// Every variable that is somewhere, once for each of its places, the oldest first.
    pub fn all(&self) -> &[(u32, Storage)] {
        &self.0
    }

    /// Applies the effect of `inst`, and says whether it had any.
    pub fn step<Op>(&mut self, inst: &Inst<Op>, roots: &FrameRoots) -> bool {
        let (from, to) = match inst.kind {
            Kind::Variable(variable, place) => {
                self.retain(|it| it.0 != variable);
                self.add((place != Storage::Nowhere).then_some((variable, place)));
                return true;
            }
            Kind::Copy => (Storage::Reg(inst.uses[0]), Storage::Reg(inst.defs[0])),
            Kind::Spill(slot) => (Storage::Reg(inst.uses[0]), Storage::Slot(slot)),
            Kind::Reload(slot) => (Storage::Slot(slot), Storage::Reg(inst.defs[0])),
            _ => return self.overwrite(inst.writes()) | self.collect(inst, roots),
        };
        let moved: SmallVec<[_; 4]> =
            self.0.iter().filter(|it| it.1 == from).map(|it| (it.0, to)).collect();
        let changed = self.retain(|it| it.1 != to) || !moved.is_empty();
        self.add(moved);
        changed
    }

    /// Forgets what is in `regs`, and says whether there was any such.
    pub fn overwrite(&mut self, regs: RegSet) -> bool {
        self.retain(|it| !matches!(it.1, Storage::Reg(reg) if regs.contains(reg)))
    }

    /// Forgets the references that would dangle if `inst` collected garbage, and says whether there
    /// were any.
    fn collect<Op>(&mut self, inst: &Inst<Op>, roots: &FrameRoots) -> bool {
        let Some(safepoint) = &inst.safepoint else { return false };
        self.retain(|it| !roots.is_stale(it.1, safepoint))
    }

    /// Forgets what is in the frame.
    pub fn close_frame(&mut self) {
        self.retain(|it| !matches!(it.1, Storage::Slot(_)));
    }

    fn add(&mut self, places: impl IntoIterator<Item = (u32, Storage)>) {
        self.0.extend(places);
        self.0.drain(..self.0.len().saturating_sub(MOST_BINDINGS));
    }

    fn retain(&mut self, keep: impl FnMut(&(u32, Storage)) -> bool) -> bool {
        let before = self.0.len();
        self.0.retain(keep);
        self.0.len() < before
    }
}
