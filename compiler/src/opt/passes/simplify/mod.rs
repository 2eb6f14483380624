//! Folds constants, applies the rewrite rules, and numbers values, in one walk down the dominator
//! tree. A branch that folds is not followed, so constants also pass through joins.
//!
//! ```text
//! x = add a, 0             return 0
//! y = mul x, 8       =>
//! z = mul a, 8
//! return sub y, z
//! ```

mod numbering;
mod references;

use cranelift_entity::SecondaryMap;

use self::numbering::Numbering;
use crate::ir::{
    BinOp, Block, Callee, Dominators, Function, Module, Mutability, Op, Range, Site, Symbol,
    Terminator, Type, Value, Width,
};
use crate::opt::analysis::constants::Contents;
use crate::opt::analysis::effects::Footprints;
use crate::opt::analysis::ranges::declared;
use crate::opt::edit::{Emit, Replacements, take_edge};
use crate::opt::rules;
use crate::opt::{Context, Scope};

pub const PASS: Scope = Scope::Function(run);

pub fn run(function: &mut Function, context: &Context) {
    if function.is_cleaned_up {
        return;
    }
    let Context { module, footprints, contents, .. } = *context;
    let cfg = function.cfg();
    let dominators = cfg.dominators();
    let mut simplifier = Simplifier {
        numbering: Numbering::new(function),
        passed: function.value_map(),
        reached: SecondaryMap::with_capacity(function.blocks.len()),
        uses: function.use_counts(cfg.order()),
        block: function.entry(),
        original: Vec::new(),
        function,
        module,
        footprints,
        contents,
        dominators,
        replacements: Replacements::default(),
        span: None,
        fuel: 0,
    };
    for &block in dominators.preorder() {
        let is_head = cfg.is_cycle_head(block);
        if is_head || simplifier.reached[block] || dominators.parent(block).is_none() {
            simplifier.visit(block, is_head);
        }
    }
}

/// How many rules may be applied on behalf of one instruction.
const REWRITES: u32 = 24;

struct Simplifier<'a> {
    function: &'a mut Function,
    module: &'a Module,
    footprints: &'a Footprints,
    contents: &'a Contents,
    dominators: &'a Dominators,
    uses: SecondaryMap<Value, u32>,
    replacements: Replacements,
    numbering: Numbering,
    /// The value that all edges so far pass to a parameter, or the parameter if they differ.
    passed: SecondaryMap<Value, Option<Value>>,
    reached: SecondaryMap<Block, bool>,
    block: Block,
    /// The instructions that the block had.
    original: Vec<Value>,
    span: Option<Site>,
    fuel: u32,
}

impl Simplifier<'_> {
    fn visit(&mut self, block: Block, is_head: bool) {
        self.block = block;
        for index in 0..self.function[block].params.len() {
            let param = self.function[block].params[index];
            if let Some(value) = self.passed[param].filter(|_| !is_head) {
                self.replace(param, value);
            }
        }
        self.original.clear();
        self.original.append(&mut self.function[block].insts);
        for index in 0..self.original.len() {
            let inst = self.original[index];
            self.replacements.apply_to(self.function, inst);
            (self.span, self.fuel) = (self.function[inst].span, REWRITES);
            match self.fold(inst).or_else(|| self.number(inst)) {
                Some(value) => self.replace(inst, value),
                None => self.function[block].insts.push(inst),
            }
        }
        self.replacements.apply_to_end(self.function, block);
        self.fold_terminator();
        for edge in self.function[block].terminator.edges() {
            self.reached[edge.block] = true;
            for (&param, &arg) in self.function[edge.block].params.iter().zip(&edge.args) {
                if *self.passed[param].get_or_insert(arg) != arg {
                    self.passed[param] = Some(param);
                }
            }
        }
    }

    fn replace(&mut self, old: Value, new: Value) {
        if old != new {
            self.uses[new] = self.uses[new].saturating_add(self.uses[old]);
            self.replacements.insert(old, new);
        }
    }

    fn range(&self, value: Value) -> Range {
        let declared = |value| declared(self.module, self.function, value);
        match self.function.as_binary(value) {
            Some((op, left, right)) if self.function[left].ty == Type::Int => {
                declared(left).apply(op, declared(right))
            }
            _ => declared(value),
        }
    }

    /// A value that makes `inst` needless. Failing that, it may improve `inst` in place.
    fn fold(&mut self, inst: Value) -> Option<Value> {
        let first = self.function[inst].args.first().copied();
        match self.function[inst].op {
            Op::Binary(op) => {
                let [left, right] = self.ordered(op, first?, self.function[inst].args[1]);
                self.function[inst].args.copy_from_slice(&[left, right]);
                self.fold_binary(op, left, right)
            }
            Op::Row(table) => {
                let offset = self.function.as_const(first?)? << table.shift;
                Some(
                    self.function
                        .constant(Op::Address(Symbol::Data(table.data), offset), Type::Ref),
                )
            }
            Op::Load(_) => {
                let access = self.fold_offset(inst)?;
                self.fold_load(self.function[inst].args[0], access, self.function[inst].ty)
            }
            Op::Store(_) => self.fold_offset(inst).and(None),
            Op::Check(_) => {
                let condition = self.without_test(first?);
                self.function[inst].args[0] = condition;
                self.range(condition).truth()?.then_some(inst)
            }
            Op::Call(Callee::Indirect) => {
                if let Op::Address(Symbol::Function(callee), 0) = self.function[first?].op {
                    self.function[inst].op = Op::Call(Callee::Function(callee));
                    self.function[inst].args.remove(0);
                }
                None
            }
            Op::Call(Callee::Routine(routine)) => {
                let table = self.module[routine].identity_on?;
                self.fold_equality(table, first?, self.function[inst].args[1])
            }
            _ => None,
        }
    }

    /// The operands, in the one order that an operation which commutes is given.
    fn ordered(&self, op: BinOp, left: Value, right: Value) -> [Value; 2] {
        let rank = |value: Value| (self.function[value].op.floats(), value);
        let is_free = op.commutes() && self.function[left].ty == self.function[right].ty;
        if is_free && rank(right) < rank(left) { [right, left] } else { [left, right] }
    }

    fn fold_binary(&mut self, op: BinOp, left: Value, right: Value) -> Option<Value> {
        if self.function[left].ty == Type::Ref {
            return self.fold_references(op, left, right);
        }
        if let Some(number) = self.range(left).apply(op, self.range(right)).single() {
            return Some(self.function.int(number));
        }
        self.fuel = self.fuel.checked_sub(1)?;
        let is_used_once = |value| self.uses[value] <= 1;
        let found = rules::find(self.function, (op, left, right), |v| self.range(v), is_used_once)?;
        Some(found.build(self))
    }

    /// An earlier instruction that did the same as `inst`.
    fn number(&mut self, inst: Value) -> Option<Value> {
        let data = &self.function[inst];
        let is_immutable = |class| self.module.classes[class].mutability == Mutability::Immutable;
        let op = match data.op {
            Op::Binary(_) | Op::Row(_) => data.op,
            Op::Load(access) if is_immutable(access.class) => data.op,
            // Each check that is sure to fail stays, to be warned of. `branches` cuts after the
            // first.
            Op::Check(_) if self.function[data.args[0]].op.floats() => return None,
            // A check repeats any earlier one of the same condition, whichever error that raises,
            // so all checks share one key.
            Op::Check(_) => Op::Param,
            Op::Call(_) if self.footprints.of(self.module, self.function, inst).is_repeatable() => {
                data.op
            }
            Op::Store(access) if is_immutable(access.class) && access.width == Width::Word => {
                let stored = (data.args[1], self.block);
                *self.numbering.entry(Op::Load(access), &data.args[..1], stored) = stored;
                return None;
            }
            _ => return None,
        };
        let key = if op == Op::Param { &data.args[..1] } else { &data.args[..] };
        let entry = self.numbering.entry(op, key, (inst, self.block));
        let is_usable =
            self.dominators.dominates(entry.1, self.block) && self.function[entry.0].ty == data.ty;
        if !is_usable {
            *entry = (inst, self.block);
        }
        (entry.0 != inst).then_some(entry.0)
    }

    /// `x` for `x != 0`, which is as good where only the truth counts.
    fn without_test(&self, condition: Value) -> Value {
        match self.function.as_binary(condition) {
            Some((BinOp::Ne, value, zero)) if self.function.as_const(zero) == Some(0) => value,
            _ => condition,
        }
    }

    fn fold_terminator(&mut self) {
        let block = self.block;
        let Some(mut operand) = self.function[block].terminator.operand() else { return };
        let mut is_negated = false;
        match self.function[block].terminator {
            Terminator::Branch(..) => {
                if let Some((BinOp::Eq, value, zero)) = self.function.as_binary(operand)
                    && self.function.as_const(zero) == Some(0)
                {
                    (operand, is_negated) = (value, true);
                }
                operand = self.without_test(operand);
            }
            Terminator::Switch(_, ref edges) => {
                if let Some(index) = self.function.as_const(operand) {
                    let index = (index as u32 as usize).min(edges.len() - 1);
                    take_edge(self.function, block, index);
                }
                return;
            }
            _ => return,
        }
        if let Some(truth) = self.range(operand).truth() {
            take_edge(self.function, block, usize::from(truth == is_negated));
        } else if let Terminator::Branch(condition, edges) = &mut self.function[block].terminator {
            *condition = operand;
            if is_negated {
                edges.reverse();
            }
        }
    }
}

impl Emit for Simplifier<'_> {
    fn function(&mut self) -> &mut Function {
        self.function
    }

    fn binary(&mut self, op: BinOp, left: Value, right: Value) -> Value {
        let [left, right] = self.ordered(op, left, right);
        self.fold_binary(op, left, right).unwrap_or_else(|| {
            let ty = self.function.binary_type(op, left);
            let inst = self.function.add_value(Op::Binary(op), ty, &[left, right], self.span);
            self.number(inst).unwrap_or_else(|| {
                self.function[self.block].insts.push(inst);
                inst
            })
        })
    }
}
