//! Keeps *derived pointers*, the addresses that are computed from an object's, from being live at a
//! safepoint. The collector could not tell which object one belongs to: it may point past the end.
//!
//! Such a pointer is split into the object, its *base*, and an offset, and is added up again where
//! it is used.
//!
//! ```text
//! v2 = add v0, v1                 v2 = add v0, v1
//! v3 = load %element v2[8]        v3 = load %element v2[8]
//! v4 = call @f(v3)          =>    v4 = call @f(v3)
//! store %element v2[8], v4        v5 = add v0, v1
//!                                 store %element v5[8], v4
//! ```

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::stretches::live_at_safepoints;
use crate::ir::{BinOp, Block, Cfg, Function, Op, Site, Type, Value};

const ADD: Op = Op::Binary(BinOp::Add);

pub fn split(function: &mut Function, safepoints: &EntitySet<Value>) {
    let cfg = function.cfg();
    let sources = sources(function, &cfg);
    let derived = derived_pointers(function, &cfg, &sources);
    let crossing = live_at_safepoints(function, safepoints, |value| derived.contains(value));
    if crossing.is_empty() {
        return;
    }
    // A pointer's offset is computed from those of the pointers that it comes from.
    let from_derived =
        |value: Value| sources[value].iter().copied().filter(|&it| derived.contains(it));
    let wanted = closure(crossing.iter().collect(), from_derived);
    let mut splitter = Splitter { function, parts: FxHashMap::default() };
    splitter.define_parts(&cfg, &wanted);
    cfg.order().iter().for_each(|&block| splitter.add_up_again(block, safepoints, &crossing));
}

type Lists = SecondaryMap<Value, SmallVec<[Value; 2]>>;

/// For each reference, those that it is a sum of or, as a block's parameter, is given.
fn sources(function: &Function, cfg: &Cfg) -> Lists {
    let mut sources = Lists::new();
    for &block in cfg.order() {
        let insts = function[block].insts.iter().filter(|&&inst| function[inst].op == ADD);
        let sums = insts.map(|&sum| (sum, function[sum].args[0]));
        let passed = function[block].terminator.edges().iter().flat_map(|edge| {
            function[edge.block].params.iter().copied().zip(edge.args.iter().copied())
        });
        for (value, source) in sums.chain(passed).filter(|it| function[it.0].ty == Type::Ref) {
            sources[value].push(source);
        }
    }
    sources
}

/// The values that may be an offset from an object on the heap.
fn derived_pointers(function: &Function, cfg: &Cfg, sources: &Lists) -> EntitySet<Value> {
    let mut users = Lists::new();
    let mut objects = Vec::new();
    for data in cfg.order().iter().map(|&block| &function[block]) {
        for &value in data.params.iter().chain(&data.insts) {
            sources[value].iter().for_each(|&source| users[source].push(value));
            if function[value].ty == Type::Ref && sources[value].is_empty() {
                objects.push(value);
            }
        }
    }
    let users = |value: Value| users[value].iter().copied();
    let on_heap = closure(objects, users);
    closure(on_heap.iter().filter(|&value| function[value].op == ADD).collect(), users)
}

/// The values `pending`, and all that `next` leads to from them.
fn closure<I: Iterator<Item = Value>>(
    mut pending: Vec<Value>,
    next: impl Fn(Value) -> I,
) -> EntitySet<Value> {
    let mut found = EntitySet::new();
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(next(value));
        }
    }
    found
}

struct Splitter<'a> {
    function: &'a mut Function,
    /// The base and the offset of each derived pointer that has been split.
    parts: FxHashMap<Value, [Value; 2]>,
}

impl Splitter<'_> {
    /// Computes a base and an offset beside each of the `wanted` pointers.
    fn define_parts(&mut self, cfg: &Cfg, wanted: &EntitySet<Value>) {
        let mut split_params = SecondaryMap::<Block, Vec<usize>>::new();
        for &block in cfg.order() {
            for index in 0..self.function[block].params.len() {
                let param = self.function[block].params[index];
                if wanted.contains(param) {
                    let parts = [Type::Ref, Type::Int].map(|ty| self.function.add_param(block, ty));
                    self.parts.insert(param, parts);
                    split_params[block].push(index);
                }
            }
            for inst in std::mem::take(&mut self.function[block].insts) {
                if wanted.contains(inst) {
                    let (left, right) = (self.function[inst].args[0], self.function[inst].args[1]);
                    let site = self.function[inst].span;
                    let parts = match self.parts.get(&left) {
                        Some(&[base, offset]) => [base, self.add(block, [offset, right], site)],
                        None => [left, right],
                    };
                    self.parts.insert(inst, parts);
                }
                self.function[block].insts.push(inst);
            }
        }
        let zero = self.function.int(0);
        for &block in cfg.order() {
            for edge in self.function[block].terminator.edges_mut() {
                for &index in &split_params[edge.block] {
                    let arg = edge.args[index];
                    edge.args.extend(self.parts.get(&arg).copied().unwrap_or([arg, zero]));
                }
            }
        }
    }

    /// Replaces the `crossing` pointers that `block` uses by sums made since the last safepoint.
    fn add_up_again(
        &mut self,
        block: Block,
        safepoints: &EntitySet<Value>,
        crossing: &EntitySet<Value>,
    ) {
        let mut fresh = FxHashMap::default();
        let renew = |this: &mut Self, fresh: &mut FxHashMap<Value, Value>, value: Value, site| {
            match crossing.contains(value) {
                true => {
                    *fresh.entry(value).or_insert_with(|| this.add(block, this.parts[&value], site))
                }
                false => value,
            }
        };
        for inst in std::mem::take(&mut self.function[block].insts) {
            let (mut args, site) = (self.function[inst].args.clone(), self.function[inst].span);
            args.iter_mut().for_each(|arg| *arg = renew(self, &mut fresh, *arg, site));
            self.function[inst].args = args;
            self.function[block].insts.push(inst);
            if safepoints.contains(inst) {
                fresh.clear();
            } else if crossing.contains(inst) {
                fresh.insert(inst, inst);
            }
        }
        let mut terminator = std::mem::take(&mut self.function[block].terminator);
        let site = self.function[block].span;
        terminator.map_uses(|value| renew(self, &mut fresh, value, site));
        self.function[block].terminator = terminator;
    }

    /// Appends a sum to `block`.
    fn add(&mut self, block: Block, operands: [Value; 2], site: Option<Site>) -> Value {
        let sum = self.function.add_value(ADD, self.function[operands[0]].ty, &operands, site);
        self.function[block].insts.push(sum);
        sum
    }
}
