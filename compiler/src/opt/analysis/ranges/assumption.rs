//! The ranges that the analysis assumes for block parameters, and how it widens them.

use std::ops::{Index, IndexMut};

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::facts::Bound;
use crate::ir::{BinOp, Cfg, Function, Op, Range, Value};

/// A widening threshold: a growing range tries this bound before it loses its bound. It is low
/// enough for the sum of two such numbers not to wrap.
pub const LARGE: i32 = (1 << 30) - 1;
/// A lower threshold for a factor, low enough for the product of two such numbers not to wrap.
const FACTOR: i32 = i32::MAX.isqrt();
/// The same for a counter that is stepped before it is multiplied, as in trial division.
const STEPPED_FACTOR: i32 = 40_000;
pub const MAX_BOUNDS: usize = 4;

pub type Bounds = SmallVec<[Bound; MAX_BOUNDS]>;

/// What holds of a parameter.
#[derive(Clone)]
pub struct Assumption {
    pub range: Range,
    pub bounds: Bounds,
    /// How often the range has had to grow.
    widenings: u8,
}

/// What is known of one parameter.
#[derive(Default)]
pub struct Param {
    /// What the edges seen in this walk have passed to it.
    pub passed: Option<Assumption>,
    /// What the walk takes for granted, if a later block leads to the parameter's.
    pub assumed: Option<Assumption>,
    /// Where its range stops growing before [`LARGE`], if it is multiplied.
    low_threshold: Option<i32>,
}

/// The parameters of a function's blocks.
pub struct Params {
    indices: SecondaryMap<Value, u32>,
    states: Vec<Param>,
}

impl Params {
    pub fn new(function: &Function, cfg: &Cfg) -> Params {
        let (mut indices, mut count) = (function.value_map(), 0);
        for &param in cfg.order().iter().flat_map(|&block| &function[block].params) {
            indices[param] = count;
            count += 1;
        }
        let mut params = Params { indices, states: (0..count).map(|_| Param::default()).collect() };
        for &inst in cfg.order().iter().flat_map(|&block| &function[block].insts) {
            let Some((BinOp::Mul, left, right)) = function.as_binary(inst) else { continue };
            for factor in [left, right].into_iter().filter(|_| !function[right].op.floats()) {
                let (base, stop) = match function.as_offset(factor) {
                    Some((base, _)) => (base, STEPPED_FACTOR),
                    None => (factor, FACTOR),
                };
                if function[base].op == Op::Param {
                    let low_threshold = &mut params[base].low_threshold;
                    *low_threshold = Some(low_threshold.map_or(stop, |other| other.min(stop)));
                }
            }
        }
        params
    }

    /// Gets ready for another walk.
    pub fn forget_passed(&mut self) {
        self.states.iter_mut().for_each(|state| state.passed = None);
    }
}

impl Index<Value> for Params {
    type Output = Param;

    fn index(&self, param: Value) -> &Param {
        &self.states[self.indices[param] as usize]
    }
}

impl IndexMut<Value> for Params {
    fn index_mut(&mut self, param: Value) -> &mut Param {
        &mut self.states[self.indices[param] as usize]
    }
}

impl Param {
    /// Makes the assumption hold of what the edges from earlier blocks have passed.
    pub fn assume_passed(&mut self) {
        let anything = Assumption::new(Range::ANY);
        let passed = self.passed.as_ref().unwrap_or(&anything);
        let assumed = self.assumed.get_or_insert_with(|| passed.clone());
        assumed.range = assumed.range.union(passed.range);
    }

    /// Weakens the assumption if the last walk has broken it, and says whether it had.
    pub fn weaken(&mut self, gives_up: bool) -> bool {
        let (Some(assumed), Some(passed)) = (&mut self.assumed, &self.passed) else { return false };
        let has_grown = assumed.widen(passed.range, self.low_threshold);
        let is_broken = has_grown || assumed.bounds != passed.bounds;
        assumed.bounds.clone_from(&passed.bounds);
        if gives_up && is_broken {
            *assumed = Assumption::new(if has_grown { Range::ANY } else { assumed.range });
        }
        is_broken
    }
}

impl Assumption {
    pub fn new(range: Range) -> Assumption {
        Assumption { range, bounds: Bounds::new(), widenings: 0 }
    }

    /// Grows to hold `range`, and says whether it had to. From the second time on it jumps to the
    /// next threshold, so that the analysis ends.
    fn widen(&mut self, range: Range, low_threshold: Option<i32>) -> bool {
        let old = self.range;
        self.range = old.union(range);
        if self.range == old {
            return false;
        }
        self.widenings += 1;
        if self.widenings > 1 && range.min < old.min {
            let thresholds = [0, -1, -LARGE];
            self.range.min =
                thresholds.into_iter().find(|&stop| stop <= range.min).unwrap_or(i32::MIN);
        }
        if self.widenings > 1 && range.max > old.max {
            let mut thresholds = low_threshold.into_iter().chain([LARGE]);
            self.range.max = thresholds.find(|&stop| range.max <= stop).unwrap_or(i32::MAX);
        }
        true
    }
}
