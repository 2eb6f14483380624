//! Turns a chain of comparisons of one value with constants into one test.
//!
//! If the cases differ only in the constants that they pass to one block, those are computed, or
//! read from a table. A long chain of other cases becomes a jump table.
//!
//! ```text
//! branch (eq x, 0), done(10), b1              branch (ltu x, 4), b1, other
//! b1: branch (eq x, 1), done(20), b2    =>    b1: jump done(add (mul x, 10), 10)
//! b2: ...
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::ir::{
    Access, BinOp, Block, Cfg, Constant, Data, Edge, Function, Item, Module, Mutability, Op, Range,
    Symbol, Terminator, Type, Value,
};
use crate::opt::edit::{Appender, Emit, code};
use crate::opt::{Options, Scope};

/// The fewest cases for which a lookup, and a jump table, take fewer instructions on average.
const MIN_LOOKUP: usize = 4;
const MIN_JUMP_TABLE: usize = 8;
const MAX_CASES: usize = 256;
/// A shorter chain that is of no use is tried again from its second case.
const MAX_RETRIED: usize = 32;
/// How many entries a jump table may have for each case.
const SPARSENESS: usize = 4;

pub const PASS: Scope = Scope::Module(run);

fn run(module: &mut Module, options: &Options) {
    for id in module.functions.keys() {
        let mut function = module[id].take();
        let cfg = function.cfg();
        let mut is_taken = SecondaryMap::<Block, bool>::new();
        for &block in cfg.order() {
            let Some(mut chain) =
                (!is_taken[block]).then(|| Chain::find(&function, &cfg, block)).flatten()
            else {
                continue;
            };
            let uniform = chain.uniform_cases(&function);
            if uniform >= MIN_LOOKUP {
                chain.cases.truncate(uniform);
                chain.make_lookup(&mut function, module);
            } else if options.target.jump_tables && chain.suits_jump_table() {
                chain.make_switch(&mut function);
            } else if chain.cases.len() < MAX_RETRIED {
                continue;
            }
            chain.cases.iter().for_each(|case| is_taken[case.block] = true);
        }
        module[id] = function;
    }
}

/// A block that ends by comparing a value with `number`.
struct Case {
    block: Block,
    number: i32,
    equal: Edge,
    unequal: Edge,
}

/// Cases of one value, each of which alone leads to the next.
struct Chain {
    value: Value,
    cases: Vec<Case>,
}

impl Case {
    fn find(function: &Function, block: Block) -> Option<(Value, Case)> {
        let Terminator::Branch(condition, edges) = &function[block].terminator else { return None };
        let (value, number, equal) = match function.as_binary(*condition) {
            Some((op, value, number)) if op.compares() => (
                value,
                function.as_const(number)?,
                [BinOp::Eq, BinOp::Ne].iter().position(|&o| o == op)?,
            ),
            _ => (*condition, 0, 1),
        };
        let case = || Case {
            block,
            number,
            equal: edges[equal].clone(),
            unequal: edges[1 - equal].clone(),
        };
        (function[value].ty == Type::Int).then(|| (value, case()))
    }
}

impl Chain {
    fn find(function: &Function, cfg: &Cfg, block: Block) -> Option<Chain> {
        let (value, first) = Case::find(function, block)?;
        let mut next = first.unequal.block;
        let mut cases = vec![first];
        while cases.len() < MAX_CASES
            && cfg.predecessors(next).len() == 1
            && function[next].params.is_empty()
            && code(function, next).all(|inst| {
                Some(inst) == function[next].terminator.operand()
                    && function.as_binary(inst).is_some_and(|(op, ..)| op.compares())
            })
            && let Some((own, case)) = Case::find(function, next)
            && own == value
            && cases.iter().all(|earlier| earlier.number != case.number)
        {
            next = case.unequal.block;
            cases.push(case);
        }
        Some(Chain { value, cases })
    }

    /// The least number, and how many there are up to the greatest.
    fn extent(cases: &[Case]) -> (i32, usize) {
        let range = cases.iter().map(|case| Range::exactly(case.number)).reduce(Range::union);
        range.map_or((0, 0), |range| (range.min, range.max.abs_diff(range.min) as usize + 1))
    }

    /// How many of the first cases leave no gap, and pass one block nothing but constants and
    /// the same other values.
    fn uniform_cases(&self, function: &Function) -> usize {
        let first = &self.cases[0].equal;
        let is_constant =
            |value: Value| matches!(function[value].op, Op::Const(_) | Op::Address(..));
        let is_like_first = |case: &&Case| {
            let mut pairs = case.equal.args.iter().zip(&first.args);
            case.equal.block == first.block
                && pairs.all(|(&a, &b)| a == b || is_constant(a) && is_constant(b))
        };
        let alike = self.cases.iter().take_while(is_like_first).count();
        (MIN_LOOKUP..=alike)
            .rev()
            .find(|&count| Chain::extent(&self.cases[..count]).1 == count)
            .unwrap_or(0)
    }

    fn suits_jump_table(&self) -> bool {
        let count = self.cases.len();
        count >= MIN_JUMP_TABLE && Chain::extent(&self.cases).1 <= SPARSENESS * count
    }

    /// Gathers the chain in its first block, and gives the value's distance from the least case.
    fn gather(&self, function: &mut Function) -> Value {
        let head = self.cases[0].block;
        let mut unbound = FxHashSet::default();
        for case in &self.cases[1..] {
            for inst in std::mem::take(&mut function[case.block].insts) {
                if let Op::Bind(variable) = function[inst].op {
                    function[inst].args.clear();
                    if !unbound.insert(variable) {
                        continue;
                    }
                }
                function[head].insts.push(inst);
            }
            function[case.block].terminator = Terminator::Unreachable;
        }
        let mut emit = Appender { span: function[head].span, function, block: head };
        emit.binary_with(BinOp::Add, self.value, Chain::extent(&self.cases).0.wrapping_neg())
    }

    fn otherwise(&self) -> Edge {
        self.cases[self.cases.len() - 1].unequal.clone()
    }

    fn make_switch(&self, function: &mut Function) {
        let (least, count) = Chain::extent(&self.cases);
        let mut edges = vec![self.otherwise(); count + 1];
        for case in &self.cases {
            edges[case.number.abs_diff(least) as usize] = case.equal.clone();
        }
        let index = self.gather(function);
        function[self.cases[0].block].terminator = Terminator::Switch(index, edges);
    }

    fn make_lookup(&self, function: &mut Function, module: &mut Module) {
        let (head, index) = (self.cases[0].block, self.gather(function));
        let (span, block) = (function[head].span, function.add_block());
        let within = Appender { function, block: head, span }.binary_with(
            BinOp::LtU,
            index,
            self.cases.len() as i32,
        );
        function[head].terminator = Terminator::Branch(within, [block.into(), self.otherwise()]);

        let mut sorted: Vec<_> = self.cases.iter().collect();
        sorted.sort_by_key(|case| case.number);
        let mut edge = sorted[0].equal.clone();
        for (position, arg) in edge.args.iter_mut().enumerate() {
            let column: Vec<_> = sorted.iter().map(|case| case.equal.args[position]).collect();
            if column.iter().any(|other| other != arg) {
                *arg = look_up(&mut Appender { function, block, span }, module, index, &column);
            }
        }
        function[block].terminator = Terminator::Jump(edge);
    }
}

/// The constant numbered `index` in `column`.
fn look_up(emit: &mut Appender, module: &mut Module, index: Value, column: &[Value]) -> Value {
    let function = &*emit.function;
    let ty = function[column[0]].ty;
    let numbers: Option<Vec<_>> = column.iter().map(|&value| function.as_const(value)).collect();
    if let Some(numbers) = numbers.as_ref().filter(|_| ty == Type::Int) {
        let step = numbers[1].wrapping_sub(numbers[0]);
        if numbers.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == step) {
            let scaled = emit.binary_with(BinOp::Mul, index, step);
            return emit.binary_with(BinOp::Add, scaled, numbers[0]);
        }
    }
    let constant = |&value: &Value| match function[value].op {
        Op::Address(symbol, offset) => Constant::Address(symbol, offset),
        _ => Constant::Int(function.as_const(value).expect("the cases pass constants")),
    };
    let range = column.iter().map(|value| constant(value).range()).reduce(Range::union);
    let name = format!("{}.table.{}", function.name, module.classes.len());
    let class = module.add_class(&name, Mutability::Immutable, range.unwrap_or(Range::ANY));
    let data = module
        .data
        .push(Data::constant(name, column.iter().map(constant).map(Item::Word).collect()));
    let start = emit.function.constant(Op::Address(Symbol::Data(data), 0), Type::Ref);
    let offset = emit.binary_with(BinOp::Shl, index, 2);
    let address = emit.binary(BinOp::Add, start, offset);
    emit.push(Op::Load(Access::word(0, class)), ty, &[address])
}
