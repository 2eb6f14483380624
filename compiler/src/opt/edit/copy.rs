//! Copies blocks, and restores SSA form afterwards.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::ssa;
use crate::ir::{Block, Cfg, Function, Value};

/// Copies a region of a function, which then refers to its own values and blocks.
#[derive(Default)]
pub struct Copier {
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl Copier {
    /// Copies `blocks`, which are in [`Cfg::order`]. Edges to the first stay as they are.
    pub fn copy(function: &mut Function, blocks: &[Block]) -> Copier {
        let mut copier = Copier::default();
        let sizes = blocks.iter().map(|&it| function[it].params.len() + function[it].insts.len());
        copier.values.reserve(sizes.sum());
        for &block in blocks {
            copier.blocks.insert(block, function.add_block());
        }
        for &block in blocks {
            let mut data = function[block].clone();
            for value in data.params.iter_mut().chain(&mut data.insts) {
                let mut inst = function[*value].clone();
                inst.args.iter_mut().for_each(|arg| *arg = copier.value(*arg));
                let copy = function.values.push(inst);
                if let Some(&range) = function.param_ranges.get(value) {
                    function.param_ranges.insert(copy, range);
                }
                copier.values.insert(std::mem::replace(value, copy), copy);
            }
            data.terminator.map_uses(|value| copier.value(value));
            for edge in data.terminator.edges_mut().iter_mut().filter(|e| e.block != blocks[0]) {
                edge.block = copier.block(edge.block);
            }
            function[copier.block(block)] = data;
        }
        copier
    }

    /// The copy of `value`, or itself if it is from outside the region.
    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    /// The copy of `block`, or itself if it is outside the region.
    pub fn block(&self, block: Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or(block)
    }
}

/// Values that copying has given several definitions. Until [`Duplicates::repair`], a use of any
/// of them means the one that ran last.
#[derive(Default)]
pub struct Duplicates {
    /// For each value that has been copied, and each copy, the value that they all stem from.
    originals: FxHashMap<Value, Value>,
}

impl Duplicates {
    /// As [`Copier::copy`].
    pub fn copy(&mut self, function: &mut Function, blocks: &[Block]) -> Copier {
        let copier = Copier::copy(function, blocks);
        for (&value, &copy) in &copier.values {
            let original = *self.originals.entry(value).or_insert(value);
            self.originals.insert(copy, original);
        }
        copier
    }

    /// Gives the edge numbered `index` out of `from` its own copy of the block it leads to.
    pub fn copy_for_edge(&mut self, function: &mut Function, from: Block, index: usize) -> Block {
        let target = function[from].terminator.edges()[index].block;
        let copy = self.copy(function, &[target]).block(target);
        function[from].terminator.edges_mut()[index].block = copy;
        copy
    }

    /// Makes every use name the definition that reaches it.
    pub fn repair(self, function: &mut Function) {
        if self.originals.is_empty() {
            return;
        }
        let cfg = function.cfg();
        let (variables, variable_of) = self.variables(function, &cfg);
        ssa::construct(function, &cfg, &variables, |function, block, _, scope| {
            let variable = |value| variable_of[value];
            for &param in &function[block].params {
                variable(param).into_iter().for_each(|index| scope.set(index, param));
            }
            for position in 0..function[block].insts.len() {
                let inst = function[block].insts[position];
                for operand in 0..function[inst].args.len() {
                    if let Some(index) = variable(function[inst].args[operand]) {
                        function[inst].args[operand] = scope.get(function, index);
                    }
                }
                variable(inst).into_iter().for_each(|index| scope.set(index, inst));
            }
            let mut terminator = std::mem::take(&mut function[block].terminator);
            terminator.map_uses(|used| variable(used).map_or(used, |i| scope.get(function, i)));
            function[block].terminator = terminator;
        });
    }

    /// A variable for each original value that, with its copies, has a use outside the block of its
    /// definition.
    fn variables(
        &self,
        function: &Function,
        cfg: &Cfg,
    ) -> (Vec<ssa::Variable>, SecondaryMap<Value, Option<usize>>) {
        let homes = function.homes(cfg.order());
        let mut variables = Vec::new();
        let mut variable_of = function.value_map::<Option<usize>>();
        for &block in cfg.order() {
            let operands = function[block].insts.iter().flat_map(|&inst| &function[inst].args);
            for used in operands.copied().chain(function[block].terminator.uses()) {
                if homes[used] != Some(block)
                    && let Some(&original) = self.originals.get(&used)
                {
                    let index = *variable_of[original].get_or_insert_with(|| {
                        variables.push(ssa::Variable::new(function[used].ty));
                        variables.len() - 1
                    });
                    variables[index].read_in.get_or_insert_default().push(block);
                }
            }
        }
        for (&member, &original) in &self.originals {
            if let Some(index) = variable_of[original] {
                variable_of[member] = Some(index);
                variables[index].assigned_in.extend(homes[member]);
            }
        }
        (variables, variable_of)
    }
}
