//! A function: its instructions, blocks and stack slots.

use std::ops::{Index, IndexMut};
use std::slice;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use rvkit_source::Span;
use smallvec::SmallVec;

use super::cfg::LastCfg;
use super::{
    BinOp, Block, DebugTypeId, InlineId, InlinedCall, Op, Range, Site, Slot, Symbol, Table, Type,
    Value, Variable, VariableId,
};

/// A function in SSA form, with block parameters in place of phi instructions.
///
/// The tables may hold blocks that cannot be reached and values that no block lists. Walk
/// [`Cfg::order`](super::Cfg::order) and each block's own lists.
#[derive(Clone, Debug)]
pub struct Function {
    /// The symbol, unique in the module.
    pub name: String,
    /// The name that the debugger shows, unless the front end made the function up.
    pub source_name: Option<String>,
    /// The head of the definition.
    pub span: Option<Span>,
    pub result: Type,
    /// What the result can be.
    pub range: Range,
    /// What parameters of blocks can be, where that is known.
    pub param_ranges: FxHashMap<Value, Range>,
    pub debug_result: Option<DebugTypeId>,
    pub values: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    /// The source variables, parameters first.
    pub variables: PrimaryMap<VariableId, Variable>,
    pub inlined: PrimaryMap<InlineId, InlinedCall>,
    /// Whether the clean-up passes have run since it last changed, and so may skip it. Adding a
    /// value or a block resets this.
    pub is_cleaned_up: bool,
    /// Whether it recurses on every path. Its calls then stay calls, so that the stack overflows.
    pub is_endless: bool,
    pub(super) last_cfg: LastCfg,
    pub(super) constants: FxHashMap<(Op, Type), Value>,
}

/// An operation with its operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: SmallVec<[Value; 4]>,
    pub span: Option<Site>,
}

/// Instructions that run in order, unless a check or a call ends the program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    /// The terminator's place in the source.
    pub span: Option<Site>,
    /// Seldom run, and best placed out of line.
    pub cold: bool,
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge unless the value is zero. Both may lead to one block.
    Branch(Value, [Edge; 2]),
    /// Takes the edge that the value numbers, or the last one if there is no such edge.
    /// Made only for a target that has jump tables.
    Switch(Value, Vec<Edge>),
    Return(Option<Value>),
    /// Follows a call that does not return.
    #[default]
    Unreachable,
}

/// A way to a block, with values for its parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub block: Block,
    pub args: SmallVec<[Value; 4]>,
}

/// Word-aligned bytes in the frame, undefined on entry.
#[derive(Clone, Copy, Debug)]
pub struct SlotData {
    pub size: u32,
}

impl Function {
    /// A function with an entry block and nothing in it.
    pub fn new(name: impl Into<String>, params: &[Type], result: Type) -> Function {
        let mut function = Function::without_blocks(name.into(), result);
        let entry = function.add_block();
        for &ty in params {
            function.add_param(entry, ty);
        }
        function
    }

    fn without_blocks(name: String, result: Type) -> Function {
        Function {
            name,
            source_name: None,
            span: None,
            result,
            range: Range::ANY,
            param_ranges: FxHashMap::default(),
            debug_result: None,
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            variables: PrimaryMap::new(),
            inlined: PrimaryMap::new(),
            is_cleaned_up: false,
            is_endless: false,
            last_cfg: LastCfg::default(),
            constants: FxHashMap::default(),
        }
    }

    /// Moves the function out, for the caller to put back. Only its result stays described.
    pub fn take(&mut self) -> Function {
        let stub = Function::without_blocks(String::new(), self.result);
        std::mem::replace(self, Function { range: self.range, ..stub })
    }

    /// The block that runs first. No edge leads to it.
    pub fn entry(&self) -> Block {
        Block::from_u32(0)
    }

    /// The function's parameters.
    pub fn params(&self) -> &[Value] {
        &self[self.entry()].params
    }

    /// Adds an empty block.
    pub fn add_block(&mut self) -> Block {
        self.is_cleaned_up = false;
        self.blocks.push(BlockData::default())
    }

    /// Adds a last parameter to `block`.
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.add_value(Op::Param, ty, &[], None);
        self[block].params.push(param);
        param
    }

    /// Makes an instruction, which the caller then lists in a block.
    pub fn add_value(&mut self, op: Op, ty: Type, args: &[Value], span: Option<Site>) -> Value {
        self.is_cleaned_up = false;
        self.values.push(Inst { op, ty, args: SmallVec::from_slice(args), span })
    }

    /// The one value for an operation that [floats](Op::floats).
    pub fn constant(&mut self, op: Op, ty: Type) -> Value {
        let inst = || Inst { op, ty, args: SmallVec::new(), span: None };
        *self.constants.entry((op, ty)).or_insert_with(|| self.values.push(inst()))
    }

    /// Every value that [`Function::constant`] has made, in no order.
    pub fn constants(&self) -> impl Iterator<Item = Value> {
        self.constants.values().copied()
    }

    /// Whether any of those is the address of a function.
    pub fn has_function_address(&self) -> bool {
        self.constants.keys().any(|(op, _)| matches!(op, Op::Address(Symbol::Function(_), _)))
    }

    /// Changes every operation, constants included. `map` gives `None` for one that is unused
    /// and no longer means anything.
    pub fn map_ops(&mut self, map: impl Fn(Op) -> Option<Op>) {
        for inst in self.values.values_mut() {
            inst.op = map(inst.op).unwrap_or(Op::Param);
        }
        if self.constants.keys().all(|&(op, _)| map(op) == Some(op)) {
            return;
        }
        let constants = std::mem::take(&mut self.constants).into_iter();
        self.constants =
            constants.filter_map(|((op, ty), value)| Some(((map(op)?, ty), value))).collect();
    }

    /// An integer constant.
    pub fn int(&mut self, number: i32) -> Value {
        self.constant(Op::Const(number), Type::Int)
    }

    /// The number that `value` is, if it is a constant or null.
    pub fn as_const(&self, value: Value) -> Option<i32> {
        match self[value].op {
            Op::Const(number) => Some(number),
            _ => None,
        }
    }

    /// The parts of `value`, if it is a binary operation.
    pub fn as_binary(&self, value: Value) -> Option<(BinOp, Value, Value)> {
        let inst = &self[value];
        match inst.op {
            Op::Binary(op) => Some((op, inst.args[0], inst.args[1])),
            _ => None,
        }
    }

    /// The parts of `value`, if it is another value plus a constant.
    pub fn as_offset(&self, value: Value) -> Option<(Value, i32)> {
        let (BinOp::Add, base, offset) = self.as_binary(value)? else { return None };
        Some((base, self.as_const(offset)?))
    }

    /// The index of the row of `table` that `value` is the address of, if it plainly is one.
    pub fn row_index(&mut self, table: Table, value: Value) -> Option<Value> {
        match self[value].op {
            Op::Row(own) if own == table => Some(self[value].args[0]),
            Op::Address(symbol, offset) => {
                table.index_at(symbol, offset).map(|index| self.int(index))
            }
            _ => None,
        }
    }

    /// The type of `op` applied to a left operand `left`.
    pub fn binary_type(&self, op: BinOp, left: Value) -> Type {
        if op == BinOp::Add { self[left].ty } else { Type::Int }
    }

    /// What is returned right after `block`, if no code runs in between. The inner `None` is a
    /// return without a value.
    pub fn returned_after(&self, block: Block) -> Option<Option<Value>> {
        let is_bind = |&inst: &Value| matches!(self[inst].op, Op::Bind(_));
        match &self[block].terminator {
            Terminator::Return(value) => Some(*value),
            Terminator::Jump(edge) if self[edge.block].insts.iter().all(is_bind) => {
                let Terminator::Return(value) = self[edge.block].terminator else { return None };
                Some(value.map(|value| self.across(edge, value)))
            }
            _ => None,
        }
    }

    /// What `value`, as the target of `edge` sees it, is before that edge.
    pub fn across(&self, edge: &Edge, value: Value) -> Value {
        let position = self[edge.block].params.iter().position(|&param| param == value);
        position.map_or(value, |position| edge.args[position])
    }

    /// Visits every value that `block` uses, but for those that it only binds to variables.
    pub fn for_each_use(&self, block: Block, mut visit: impl FnMut(Value)) {
        for &inst in &self[block].insts {
            if !matches!(self[inst].op, Op::Bind(_)) {
                self[inst].args.iter().copied().for_each(&mut visit);
            }
        }
        self[block].terminator.uses().for_each(visit);
    }

    /// A map with a default entry for each value, which is quicker than growing one.
    pub fn value_map<T: Clone + Default>(&self) -> SecondaryMap<Value, T> {
        let mut map = SecondaryMap::new();
        map.resize(self.values.len());
        map
    }

    /// How often each value is used in `blocks`.
    pub fn use_counts(&self, blocks: &[Block]) -> SecondaryMap<Value, u32> {
        let mut counts = self.value_map();
        for &block in blocks {
            self.for_each_use(block, |value| counts[value] += 1);
        }
        counts
    }

    /// Which of `blocks` defines each value.
    pub fn homes(&self, blocks: &[Block]) -> SecondaryMap<Value, Option<Block>> {
        let mut homes = self.value_map();
        for &block in blocks {
            for &value in self[block].params.iter().chain(&self[block].insts) {
                homes[value] = Some(block);
            }
        }
        homes
    }

    /// Puts an empty block on the edge numbered `index` out of `from`.
    pub fn split_edge(&mut self, from: Block, index: usize) -> Block {
        let middle = self.add_block();
        let edge = std::mem::replace(&mut self[from].terminator.edges_mut()[index], middle.into());
        self[middle].cold = self[from].cold || self[edge.block].cold;
        self[middle].terminator = Terminator::Jump(edge);
        middle
    }
}

impl Terminator {
    /// The ways out.
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Switch(_, edges) => edges,
            Terminator::Return(_) | Terminator::Unreachable => &[],
        }
    }

    /// The ways out, to change.
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Switch(_, edges) => edges,
            Terminator::Return(_) | Terminator::Unreachable => &mut [],
        }
    }

    /// The blocks that can run next, one for each edge.
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> {
        self.edges().iter().map(|edge| edge.block)
    }

    /// The value that is tested or returned.
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Terminator::Branch(value, _) | Terminator::Switch(value, _) => Some(value),
            Terminator::Return(value) => value,
            Terminator::Jump(_) | Terminator::Unreachable => None,
        }
    }

    /// The operand and the arguments of every edge.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let arguments = self.edges().iter().flat_map(|edge| edge.args.iter().copied());
        self.operand().into_iter().chain(arguments)
    }

    /// Replaces each of [`Terminator::uses`].
    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Terminator::Branch(value, _)
        | Terminator::Switch(value, _)
        | Terminator::Return(Some(value)) = self
        {
            *value = map(*value);
        }
        for edge in self.edges_mut() {
            edge.args.iter_mut().for_each(|arg| *arg = map(*arg));
        }
    }
}

impl Edge {
    /// The edge to `block` with `args`.
    pub fn new(block: Block, args: &[Value]) -> Edge {
        Edge { block, args: SmallVec::from_slice(args) }
    }
}

impl From<Block> for Edge {
    fn from(block: Block) -> Edge {
        Edge::new(block, &[])
    }
}

macro_rules! index_by {
    ($owner:ty: $($key:ty => $field:ident: $entry:ty),* $(,)?) => {$(
        impl Index<$key> for $owner {
            type Output = $entry;

            #[inline]
            fn index(&self, key: $key) -> &$entry {
                &self.$field[key]
            }
        }

        impl IndexMut<$key> for $owner {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut $entry {
                &mut self.$field[key]
            }
        }
    )*};
}
pub(super) use index_by;

index_by!(Function: Value => values: Inst, Block => blocks: BlockData);
