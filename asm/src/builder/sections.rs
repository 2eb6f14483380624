//! Choosing the section that is written, and putting sections in their order.

use rustc_hash::FxHashMap;

use super::Builder;
use crate::items::Name;
use crate::object::{Attributes, Definition, Section};

/// What tells one of a file's sections from another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SectionKey {
    pub name: String,
    pub subsection: u32,
    /// The signature of a COMDAT group.
    pub group: Option<Name>,
}

impl SectionKey {
    pub fn plain(name: &str) -> SectionKey {
        SectionKey { name: name.to_owned(), subsection: 0, group: None }
    }
}

impl Builder {
    pub fn section(&mut self) -> &mut Section {
        &mut self.object.sections[self.current]
    }

    /// Goes on with a section, which is created with `attributes` if it is new.
    pub fn switch(&mut self, key: SectionKey, attributes: Attributes) {
        self.current = *self.sections.entry(key).or_insert_with_key(|key| {
            self.resizable.push(Vec::new());
            let index = self.object.add_section(&key.name, attributes);
            self.object.sections[index].group.clone_from(&key.group);
            index
        });
    }

    /// Brings the subsections of each section together, in order of their numbers.
    pub(super) fn order_subsections(&mut self) {
        if self.sections.keys().all(|key| key.subsection == 0) {
            return;
        }
        let mut keys: Vec<_> = self.sections.iter().map(|(key, &index)| (index, key)).collect();
        keys.sort_by_key(|&(index, _)| index);
        let mut firsts = FxHashMap::default();
        keys.sort_by_cached_key(|&(index, key)| {
            (*firsts.entry((&key.name, &key.group)).or_insert(index), key.subsection)
        });

        let mut old = std::mem::take(&mut self.object.sections);
        let mut moved_to = vec![0; old.len()];
        for (index, _) in keys {
            moved_to[index] = self.object.sections.len();
            self.object.sections.push(std::mem::take(&mut old[index]));
        }
        for symbol in &mut self.object.symbols {
            if let Definition::Label { section, .. } = &mut symbol.definition {
                *section = moved_to[*section as usize] as u32;
            }
        }
        for frame in &mut self.object.frames {
            frame.section = moved_to[frame.section];
        }
    }
}
