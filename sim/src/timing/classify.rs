//! Sorts a cache's misses into the three Cs (Hill and Smith, "Evaluating associativity in CPU
//! caches", 1989), by running a fully associative LRU cache of the same size beside it.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use rvkit_isa::named_enum;

named_enum! {
    /// Why a line was not in a cache.
    pub enum Miss {
        /// It had never been there.
        Compulsory = "compulsory",
        /// A fully associative cache of this size would have lost it too.
        Capacity = "capacity",
        /// That cache would have kept it.
        Conflict = "conflict",
    }
}

const PAGE_LINES: u32 = 1 << 15;
type Page = [u64; PAGE_LINES as usize / 64];

#[derive(Clone, Debug)]
pub(super) struct Classifier {
    /// A bit for each line that has ever been brought in. Checkpoints share the pages.
    seen: BTreeMap<u32, Arc<Page>>,
    /// The fully associative cache, as a ring from the newest line to the oldest.
    nodes: Vec<Node>,
    by_line: FxHashMap<u32, u32>,
    newest: u32,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    line: u32,
    older: u32,
    newer: u32,
}

impl Classifier {
    pub fn new(lines: u32) -> Self {
        let node = |index| Node {
            line: u32::MAX,
            older: (index + 1) % lines,
            newer: (index + lines - 1) % lines,
        };
        let (seen, by_line) = Default::default();
        Self { seen, nodes: (0..lines).map(node).collect(), by_line, newest: 0 }
    }

    /// The memory that a clone takes.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..]) + self.by_line.capacity() * size_of::<(u32, u32)>()
    }

    /// The kind of a miss on `line`, before it is touched.
    pub fn classify(&self, line: u32) -> Miss {
        let (page, word, bit) = position(line);
        if self.by_line.contains_key(&line) {
            Miss::Conflict
        } else if self.seen.get(&page).is_some_and(|page| page[word] & bit != 0) {
            Miss::Capacity
        } else {
            Miss::Compulsory
        }
    }

    /// Makes `line` the newest. What it returns, given as the `hint` next time, saves a search.
    #[inline]
    pub fn touch(&mut self, line: u32, hint: u32) -> u32 {
        let node = if self.nodes[hint as usize].line == line { hint } else { self.bring_in(line) };
        if node != self.newest {
            let Node { older, newer, .. } = self.nodes[node as usize];
            self.link(newer, older);
            self.link(self.nodes[self.newest as usize].newer, node);
            self.link(node, self.newest);
            self.newest = node;
        }
        node
    }

    fn link(&mut self, newer: u32, older: u32) {
        self.nodes[newer as usize].older = older;
        self.nodes[older as usize].newer = newer;
    }

    #[cold]
    fn bring_in(&mut self, line: u32) -> u32 {
        if let Some(&node) = self.by_line.get(&line) {
            return node;
        }
        let (page, word, bit) = position(line);
        let page = self.seen.entry(page).or_insert_with(|| Arc::new([0; _]));
        if page[word] & bit == 0 {
            Arc::make_mut(page)[word] |= bit;
        }
        // The ring turns by one, so that its oldest node is the newest.
        self.newest = self.nodes[self.newest as usize].newer;
        self.by_line.remove(&std::mem::replace(&mut self.nodes[self.newest as usize].line, line));
        self.by_line.insert(line, self.newest);
        self.newest
    }
}

/// The page, the word and the bit of `line` in [`Classifier::seen`].
fn position(line: u32) -> (u32, usize, u64) {
    (line / PAGE_LINES, (line % PAGE_LINES / 64) as usize, 1 << (line % 64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_plain_list() {
        let mut rng = fastrand::Rng::with_seed(7);
        for size in [1, 2, 8] {
            let (mut classifier, mut newest_first) = (Classifier::new(size), Vec::new());
            for line in std::iter::repeat_with(|| rng.u32(..12)).take(500) {
                let expected = match newest_first.iter().position(|&held| held == line) {
                    None => Miss::Compulsory,
                    Some(age) if age < size as usize => Miss::Conflict,
                    Some(_) => Miss::Capacity,
                };
                assert_eq!(classifier.classify(line), expected);
                classifier.touch(line, 0);
                newest_first.retain(|&held| held != line);
                newest_first.insert(0, line);
            }
        }
    }
}
