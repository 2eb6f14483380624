//! The sizes that GNU as gives to a section's branches and jumps.
//!
//! More than one layout can be consistent. A forward branch over 252 bytes reaches its target if it
//! is compressed, and does not if it is not, so both sizes are right. The rest of `layout` would
//! find the smaller. To write the same bytes as GNU as, this follows its search: sweep the section
//! from the start, resizing each site in turn, while labels further on still have the addresses
//! of the sweep before.

use super::{Placement, Relaxation, padding};
use crate::object::{Binding, Definition, Fixup, Kind, Object, Section};

/// How many sites all the sweeps of a section may visit before the search is given up. GNU as
/// sweeps a large section many times, which takes quadratic time.
const VISITS: usize = 1 << 22;

/// A label in the section, and how many sites come before it.
#[derive(Clone, Copy)]
struct Label {
    offset: u32,
    sites_before: usize,
}

impl Placement {
    /// Sets the size of each branch and jump to a label in `section`, if the search ends in time.
    pub(super) fn size_as_gnu_does(
        &mut self,
        object: &Object,
        section: &Section,
        rules: Relaxation,
    ) {
        let label = |fixup: &Fixup| match (fixup.kind, object[fixup.symbol].definition) {
            (Kind::Branch { .. } | Kind::Jump, Definition::Label { section: index, offset })
                if object.sections[index as usize].start == section.start
                    && object[fixup.symbol].binding != Binding::Weak =>
            {
                Some(Label { offset, sites_before: self.sites_before(offset) })
            }
            _ => None,
        };
        let fixups = self.sites.iter().map(|site| &section.fixups[site.fixup as usize]);
        let targets: Vec<_> = fixups.map(|fixup| (fixup, label(fixup))).collect();

        let mut trial = self.clone();
        let mut sweeps = 0..(VISITS / targets.len().max(1)).min(16 + targets.len() / 8);
        if sweeps.any(|number| !trial.sweep(section, &targets, rules, number == 0) && number > 0) {
            for ((site, found), (_, label)) in self.sites.iter_mut().zip(trial.sites).zip(targets) {
                site.size = label.map_or(site.size, |_| found.size);
            }
        }
    }

    /// Resizes each site in turn, and says whether any changed.
    fn sweep(
        &mut self,
        section: &Section,
        targets: &[(&Fixup, Option<Label>)],
        rules: Relaxation,
        is_first: bool,
    ) -> bool {
        let (mut shift, mut has_changed) = (0, false);
        for (index, &(fixup, label)) in targets.iter().enumerate() {
            let here = fixup.offset.wrapping_add_signed(shift);
            let placeholder = fixup.placeholder().unwrap_or(0);
            let size = match (label, fixup.kind) {
                (Some(Label { offset, sites_before }), kind) => {
                    let address = match is_first && sites_before > index {
                        true => offset_in_fragment(section, offset),
                        false => offset.wrapping_add_signed(self.shift_after(sites_before)),
                    };
                    let distance = i64::from(address) + i64::from(fixup.addend) - i64::from(here);
                    rules.jump_size(kind, Some(distance))
                }
                (None, kind @ (Kind::Branch { .. } | Kind::Jump)) => rules.jump_size(kind, None),
                (None, _) => padding(fixup, here).unwrap_or(placeholder),
            };
            shift = shift.wrapping_add(size.wrapping_sub(placeholder) as i32);
            let site = &mut self.sites[index];
            has_changed |= size != site.size;
            (site.size, site.shift) = (size, shift);
        }
        has_changed
    }
}

/// Where the first sweep sees a label that it has not come to. GNU as cuts a section into fragments
/// at each site and each upper part of an address, and they all start at 0 until they are placed.
fn offset_in_fragment(section: &Section, offset: u32) -> u32 {
    let before = &section.fixups[..section.fixups.partition_point(|it| it.offset < offset)];
    let end = |fixup: &Fixup| fixup.offset + fixup.placeholder().unwrap_or(super::UPPER_SIZE);
    offset.saturating_sub(before.last().map_or(0, end))
}
