//! The table of value numbering.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Block, Function, Op, Value};

/// A value, and the block from which on it is known.
pub type Known = (Value, Block);

/// The last value to compute each thing. In a walk down the dominator tree, one that does not
/// dominate the current block dominates no later one.
///
/// Most values are the first operand of only a few instructions, so each value has a short list of
/// those, and only the overflow is hashed. That is quicker, however large the function is.
pub struct Numbering {
    /// The newest entry that each value is the first operand of.
    newest: SecondaryMap<Value, Option<u32>>,
    listed: Vec<Entry>,
    others: FxHashMap<(Op, SmallVec<[Value; 4]>), Known>,
}

struct Entry {
    op: Op,
    second: PackedOption<Value>,
    known: Known,
    older: Option<u32>,
}

/// The most entries that are listed beside one value.
const LISTED: usize = 6;

impl Numbering {
    pub fn new(function: &Function) -> Numbering {
        let listed = Vec::with_capacity(function.values.len() / 2);
        Numbering { newest: function.value_map(), listed, others: FxHashMap::default() }
    }

    /// What is known to be `op` of `args`, which is `new` if nothing was.
    pub fn entry(&mut self, op: Op, args: &[Value], new: Known) -> &mut Known {
        if let &[first] | &[first, _] = args {
            let second = args.get(1).copied().into();
            let (mut next, mut count) = (self.newest[first], 0);
            while let Some(index) = next {
                let entry = &self.listed[index as usize];
                if entry.second == second && entry.op == op {
                    return &mut self.listed[index as usize].known;
                }
                (next, count) = (entry.older, count + 1);
            }
            if count < LISTED {
                let older = self.newest[first].replace(self.listed.len() as u32);
                return &mut self.listed.push_mut(Entry { op, second, known: new, older }).known;
            }
        }
        self.others.entry((op, SmallVec::from_slice(args))).or_insert(new)
    }
}
