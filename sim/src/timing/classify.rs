//! Sorts a cache's misses into the three Cs (Hill and Smith, "Evaluating associativity in CPU
//! caches", 1989), by running a fully associative LRU cache of the same size beside it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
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
    /// The fully associative cache.
    nodes: Vec<Node>,
    by_line: FxHashMap<u32, u32>,
    /// Each node, by a stamp that it once had. A hit does not bring this up to date.
    oldest: BinaryHeap<Reverse<(u64, u32)>>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    line: u32,
    /// When it was last used.
    stamp: u64,
}

impl Classifier {
    pub fn new(lines: u32) -> Self {
        let (seen, by_line) = Default::default();
        let nodes = vec![Node { line: u32::MAX, stamp: 0 }; lines as usize];
        Self { seen, nodes, by_line, oldest: (0..lines).map(|node| Reverse((0, node))).collect() }
    }

    /// The memory that a clone takes.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..])
            + size_of_val(self.oldest.as_slice())
            + self.by_line.capacity() * size_of::<(u32, u32)>()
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

    /// Gives `line` the latest `stamp`, and says which node has it.
    pub fn touch(&mut self, line: u32, stamp: u64) -> u32 {
        let node = self.by_line.get(&line).copied().unwrap_or_else(|| self.bring_in(line));
        self.nodes[node as usize].stamp = stamp;
        node
    }

    /// Does the same if `node` still has the line, and says whether it has.
    #[inline(always)]
    pub fn touch_again(&mut self, node: u32, line: u32, stamp: u64) -> bool {
        self.nodes
            .get_mut(node as usize)
            .filter(|node| node.line == line)
            .map(|node| node.stamp = stamp)
            .is_some()
    }

    #[cold]
    fn bring_in(&mut self, line: u32) -> u32 {
        let (page, word, bit) = position(line);
        let page = self.seen.entry(page).or_insert_with(|| Arc::new([0; _]));
        if page[word] & bit == 0 {
            Arc::make_mut(page)[word] |= bit;
        }
        let node = loop {
            let mut oldest = self.oldest.peek_mut().expect("a cache has a line");
            let Reverse((stamp, node)) = &mut *oldest;
            if std::mem::replace(stamp, self.nodes[*node as usize].stamp) == *stamp {
                break *node;
            }
        };
        self.by_line.remove(&std::mem::replace(&mut self.nodes[node as usize].line, line));
        self.by_line.insert(line, node);
        node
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
            for (stamp, line) in (1..500).map(|stamp| (stamp, rng.u32(..12))) {
                let expected = match newest_first.iter().position(|&held| held == line) {
                    None => Miss::Compulsory,
                    Some(age) if age < size as usize => Miss::Conflict,
                    Some(_) => Miss::Capacity,
                };
                assert_eq!(classifier.classify(line), expected);
                classifier.touch(line, stamp);
                newest_first.retain(|&held| held != line);
                newest_first.insert(0, line);
            }
        }
    }
}
