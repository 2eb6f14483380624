//! Lengthens an array once, before a loop that appends to it a known number of times. Each append
//! then becomes a store.
//!
//! ```text
//!                                         long = call @repeat(row, 0, n)
//! loop(row, i):                       loop(i, at):
//!     more = call @append(row, i)  =>     store long[at], i
//!     j = add i, 1                        j = add i, 1
//!     branch (lt j, n), loop(more, j)     branch (lt j, n), loop(j, add at, 1)
//! ```
//!
//! Inside the loop, `at` stands for the array's length, so nothing sees the elements to come.

use cranelift_entity::SecondaryMap;

use super::fill::repeater;
use crate::ir::{
    Access, BinOp, Block, Callee, Edge, Function, Loop, Module, Op, RoutineId, Symbol, Type, Value,
};
use crate::opt::analysis::effects::{Footprints, LocationSet};
use crate::opt::analysis::induction::{counters, edge_between, staying_condition};
use crate::opt::edit::{Appender, ControlFlow, Duplicates, Emit, Guards, code, total_size};
use crate::opt::{Options, Scope};

/// The largest loop that is copied, and how many in one function.
const MAX_SIZE: usize = 60;
const MAX_LOOPS: usize = 12;
/// A longer run of appends is left to the copy of the loop, since an error may end it long before
/// it would need all that memory.
const MAX_COUNT: i32 = 1 << 16;

pub const PASS: Scope = Scope::Module(run);

fn run(module: &mut Module, options: &Options) {
    if module.routines.values().all(|routine| routine.repeated_by.is_none()) {
        return;
    }
    let footprints = Footprints::new(module);
    for id in module.functions.keys() {
        let mut function = module[id].take();
        if let Some(flow) = ControlFlow::with_preheaders(&mut function) {
            let finder = Finder {
                module,
                flow: &flow,
                homes: function.homes(flow.cfg.order()),
                uses: function.use_counts(flow.cfg.order()),
                written: footprints.written_in_loops(module, &function, &flow.loops),
            };
            let found = flow.loops.iter().filter_map(|(id, _)| finder.find(&mut function, id));
            let found: Vec<_> = found.take(MAX_LOOPS).collect();
            let mut duplicates = Duplicates::default();
            for appends in found {
                let site = function[appends.call].span;
                options.remarks.done(site, "room for all appends reserved before the loop");
                let repeat = repeater(module, appends.routine);
                appends.reserve(&mut function, &flow, repeat, &mut duplicates);
            }
            duplicates.repair(&mut function);
        }
        module[id] = function;
    }
}

/// A loop that appends once in each iteration.
struct Appends {
    id: Loop,
    call: Value,
    routine: RoutineId,
    /// The header's parameter that holds the array.
    array: Value,
    length: Access,
    element: Access,
    /// The loop goes on while `low < high`, or `low <= high`. These are their first values, where
    /// `None` stands for the array's length.
    low: Option<Value>,
    high: Value,
    is_inclusive: bool,
}

struct Finder<'a> {
    module: &'a Module,
    flow: &'a ControlFlow,
    homes: SecondaryMap<Value, Option<Block>>,
    uses: SecondaryMap<Value, u32>,
    written: SecondaryMap<Loop, LocationSet>,
}

impl Finder<'_> {
    fn find(&self, function: &mut Function, id: Loop) -> Option<Appends> {
        let (module, flow, data) = (self.module, self.flow, &self.flow.loops[id]);
        let &[latch] = &data.latches[..] else { return None };
        if !data.is_innermost || total_size(function, &data.blocks) > MAX_SIZE {
            return None;
        }
        let always_run = data.blocks.iter().filter(|&&it| flow.dominators.dominates(it, latch));
        let mut insts = always_run.flat_map(|&block| code(function, block));
        let (call, routine) = insts.find_map(|inst| match function[inst].op {
            Op::Call(Callee::Routine(id)) if module[id].repeated_by.is_some() => Some((inst, id)),
            _ => None,
        })?;
        drop(insts);
        let args = function[call].args.clone();
        let Op::Address(Symbol::Data(header), 0) = function[*args.get(2)?].op else { return None };
        let class = module[header].elements?;
        let extent = module[class].extent?;

        let is_invariant = |value: Value| flow.loops.is_outside(id, self.homes[value]);
        let (op, low, high, _) = staying_condition(function, flow, id, latch)?;
        let counters = counters(function, flow, id);
        let start = |next: Value, step: i32| {
            counters.iter().find(|it| it.next == next && it.step == step).map(|it| it.start)
        };
        let is_new_length =
            function[low].op == Op::Load(extent.length) && function[low].args[0] == call;
        let (low, high) = match (is_invariant(low), is_invariant(high)) {
            (false, true) if is_new_length => (None, high),
            (false, true) => (Some(start(low, 1)?), high),
            (true, false) => (Some(low), start(high, -1)?),
            _ => return None,
        };
        let appends = Appends {
            id,
            call,
            routine,
            array: args[0],
            length: extent.length,
            element: Access::word(extent.start, class),
            low,
            high,
            is_inclusive: op == BinOp::Le,
        };
        let is_known_before =
            |&arg: &Value| is_invariant(arg) || function[data.header].params.contains(&arg);
        // Until its first append the array may be shared, so a store there could change it.
        let is_sound = matches!(op, BinOp::Lt | BinOp::Le)
            && args[2..].iter().all(is_known_before)
            && !self.written[id].overlaps(LocationSet::class(class))
            && self.is_only_read(function, &appends);
        is_sound.then_some(appends)
    }

    /// Whether the loop ends only at its latch, and its array is passed from one append to the
    /// next and otherwise only looked into.
    fn is_only_read(&self, function: &Function, appends: &Appends) -> bool {
        let Appends { id, call, array, .. } = *appends;
        let data = &self.flow.loops[id];
        let again = edge_between(function, data.latches[0], data.header);
        let is_array = |value: &Value| *value == array || *value == call;
        let mut reads_of_old = 0;
        for inst in data.blocks.iter().flat_map(|&block| code(function, block)) {
            let (op, args) = (function[inst].op, &function[inst].args);
            let looks_in =
                inst == call || matches!(op, Op::Load(_) | Op::Check(_) | Op::Binary(BinOp::Add));
            if args.iter().skip(looks_in.into()).any(is_array) {
                return false;
            }
            reads_of_old += u32::from(args.first() == Some(&array));
        }
        let edges = || data.blocks.iter().flat_map(|&block| function[block].terminator.edges());
        let stays = |edge: &&Edge| self.flow.loops.contains(id, edge.block);
        let passed = edges().filter(stays).flat_map(|edge| &edge.args).filter(|it| is_array(it));
        function[data.header].params.contains(&array)
            && function.across(again, array) == call
            && self.uses[array] == reads_of_old
            && passed.count() == 1
            && edges().filter(|edge| !stays(edge)).count() == 1
    }
}

impl Appends {
    fn reserve(
        &self,
        function: &mut Function,
        flow: &ControlFlow,
        repeat: RoutineId,
        duplicates: &mut Duplicates,
    ) {
        let data = &flow.loops[self.id];
        let entering = edge_between(function, flow.preheader(data.header), data.header);
        let mut args: Vec<Value> =
            function[self.call].args.iter().map(|&arg| function.across(entering, arg)).collect();
        args[1] = function.constant(Op::Const(0), function[args[1]].ty);

        let mut guards = Guards::new(function, flow, self.id, duplicates);
        guards.emit.span = guards.emit.function[self.call].span;
        guards.require(args[0]);
        let first = guards.emit.push(Op::Load(self.length), Type::Int, &args[..1]);
        let low = self.low.unwrap_or(first);
        guards.compare(if self.is_inclusive { BinOp::Le } else { BinOp::Lt }, low, self.high);
        let distance = guards.emit.binary(BinOp::Sub, self.high, low);
        let most = guards.emit.function.int(MAX_COUNT);
        guards.compare(BinOp::LtU, distance, most);
        args.push(guards.emit.binary_with(BinOp::Add, distance, self.is_inclusive.into()));
        let long = guards.emit.push(Op::Call(Callee::Routine(repeat)), Type::Ref, &args);

        let preheader = guards.emit.block;
        let length = function.add_param(data.header, Type::Int);
        let next = self.store_instead(function, &data.blocks, long, length);
        for (from, arg) in [(preheader, first), (data.latches[0], next)] {
            let edges = function[from].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.block == data.header).for_each(|edge| edge.args.push(arg));
        }
    }

    /// Makes `blocks` work on `long`, of which `length` elements are filled. Gives the next length.
    fn store_instead(
        &self,
        function: &mut Function,
        blocks: &[Block],
        long: Value,
        length: Value,
    ) -> Value {
        let mut next = length;
        let zero = function.int(0);
        for &block in blocks {
            for inst in std::mem::take(&mut function[block].insts) {
                let (op, args) = (function[inst].op, function[inst].args.clone());
                let is_of_array =
                    args.first().is_some_and(|it| [self.array, self.call].contains(it));
                let mut alias = None;
                if inst == self.call {
                    let mut emit = Appender { span: function[inst].span, function, block };
                    let bytes = emit.binary_with(BinOp::Shl, length, 2);
                    let address = emit.binary(BinOp::Add, long, bytes);
                    emit.push(Op::Store(self.element), Type::Void, &[address, args[1]]);
                    next = emit.binary_with(BinOp::Add, length, 1);
                    alias = Some(long);
                } else if is_of_array {
                    match op {
                        Op::Bind(_) => function[inst].args.clear(),
                        _ if op != Op::Load(self.length) => function[inst].args[0] = long,
                        _ => alias = Some(if args[0] == self.call { next } else { length }),
                    }
                }
                // The value keeps its number, since code after the loop may use it.
                if let Some(alias) = alias {
                    function[inst].op = Op::Binary(BinOp::Add);
                    function[inst].args = [alias, zero].into_iter().collect();
                }
                function[block].insts.push(inst);
            }
        }
        next
    }
}
