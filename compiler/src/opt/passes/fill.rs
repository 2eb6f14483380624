//! Makes one call of all the appends of a loop that only adds the same element again and again.
//!
//! The loop keeps its shape, but its first iteration does the work of all of them.
//!
//! ```text
//! loop(row, i):                           loop(row, i):
//!     branch (lt i, n), body, done            branch (lt i, n), body, done
//! body:                           =>      body:
//!                                             count = sub n, i
//!     more = call @append(row, 0)             more = call @repeat(row, 0, count)
//!     jump loop(more, add i, 1)               jump loop(more, add i, count)
//! ```

use rustc_hash::FxHashSet;

use crate::ir::{
    BinOp, Block, Callee, Function, Loop, Module, Op, Routine, RoutineId, Type, Value,
};
use crate::opt::analysis::alias::Location;
use crate::opt::analysis::effects::LocationSet;
use crate::opt::analysis::induction::{Counter, counters, edge_between, staying_condition};
use crate::opt::edit::{Appender, ControlFlow, Emit, code, total_size};
use crate::opt::{Options, Scope};

/// A longer loop does more than append.
const MAX_SIZE: usize = 32;

pub const PASS: Scope = Scope::Module(run);

fn run(module: &mut Module, options: &Options) {
    if module.routines.values().all(|routine| routine.repeated_by.is_none()) {
        return;
    }
    for id in module.functions.keys() {
        let mut function = module[id].take();
        if let Some(flow) = ControlFlow::with_preheaders(&mut function) {
            for (id, _) in flow.loops.iter() {
                if let Some(fill) = Fill::find(module, &mut function, &flow, id) {
                    options.remarks.done(function[fill.call].span, "all appends made at once");
                    fill.apply(module, &mut function);
                }
            }
        }
        module[id] = function;
    }
}

/// A loop of two blocks, whose body appends.
struct Fill {
    header: Block,
    body: Block,
    call: Value,
    routine: RoutineId,
    /// The loop goes on while `low < high`, or `low <= high`. They get one closer each time.
    low: Value,
    high: Value,
    is_inclusive: bool,
    counters: Vec<Counter>,
}

impl Fill {
    fn find(
        module: &Module,
        function: &mut Function,
        flow: &ControlFlow,
        id: Loop,
    ) -> Option<Fill> {
        let &[header, body] = &flow.loops[id].blocks[..] else { return None };
        let [again] = function[body].terminator.edges() else { return None };
        if total_size(function, &[header, body]) > MAX_SIZE || !function[body].params.is_empty() {
            return None;
        }
        let again = again.clone();
        let (call, routine) = code(function, body).find_map(|inst| match function[inst].op {
            Op::Call(Callee::Routine(id)) if module[id].repeated_by.is_some() => Some((inst, id)),
            _ => None,
        })?;
        let (op, low, high, _) = staying_condition(function, flow, id, header)?;
        let counters = counters(function, flow, id);
        let effects = Effects::of(module, function, [header, body], call)?;

        let is_unchanging = |value| !effects.varying.contains(&value);
        let step = |value: Value| {
            let counter = counters.iter().find(|counter| counter.param == value);
            let is_length = effects.lengths.contains(&value);
            counter
                .map(|it| it.step)
                .or(is_length.then_some(1))
                .or(is_unchanging(value).then_some(0))
        };
        let is_counted = matches!((step(low)?, step(high)?), (1, 0) | (0, -1));
        let is_understood = |(param, &next): (&Value, &Value)| {
            is_unchanging(next) || next == call || counters.iter().any(|it| it.param == *param)
        };
        let args = &function[call].args;
        let is_fill = matches!(op, BinOp::Lt | BinOp::Le)
            && is_counted
            && effects.lists.contains(&args[0])
            && is_unchanging(args[1])
            && function[header].params.iter().zip(&again.args).all(is_understood);
        let is_inclusive = op == BinOp::Le;
        is_fill.then_some(Fill { header, body, call, routine, low, high, is_inclusive, counters })
    }

    fn apply(self, module: &mut Module, function: &mut Function) {
        let Fill { header, body, call, .. } = self;
        let rest = std::mem::take(&mut function[body].insts);
        let mut emit = Appender { span: function[call].span, function, block: body };
        let distance = emit.binary(BinOp::Sub, self.high, self.low);
        let count = emit.binary_with(BinOp::Add, distance, self.is_inclusive.into());
        emit.function[body].insts.extend(rest);
        emit.function[call].op = Op::Call(Callee::Routine(repeater(module, self.routine)));
        emit.function[call].args.push(count);
        for Counter { param, step, .. } in self.counters {
            let travel = emit.binary_with(BinOp::Mul, count, step);
            let end = emit.binary(BinOp::Add, param, travel);
            let position = emit.function[header].params.iter().position(|&it| it == param);
            let position = position.expect("a counter is a parameter of the header");
            emit.function[body].terminator.edges_mut()[0].args[position] = end;
        }
    }
}

/// What the values of a loop are, if its only effect is to append and to store the result.
#[derive(Default)]
struct Effects {
    /// Those that may differ from one iteration to the next.
    varying: FxHashSet<Value>,
    /// Those that hold what the last iteration's append gave, and their lengths.
    lists: FxHashSet<Value>,
    lengths: FxHashSet<Value>,
}

impl Effects {
    fn of(module: &Module, function: &Function, blocks: [Block; 2], call: Value) -> Option<Self> {
        let [header, body] = blocks;
        let insts = || blocks.into_iter().flat_map(|block| code(function, block));
        let (mut written, mut homes) = (LocationSet::default(), Vec::new());
        for (location, stored) in insts().filter_map(|inst| Location::of(module, function, inst)) {
            if let Some(stored) = stored {
                written |= location.places();
                homes.push((location, stored));
            }
        }
        // A read from `home` gives the last result if nothing else is stored in its class.
        let holds_result = |home: Location| {
            let mut near = homes.iter().filter(|(other, _)| other.places() == home.places());
            near.next() == Some(&(home, call)) && near.next().is_none()
        };
        let is_length = |access| {
            module.classes.values().any(|class| class.extent.is_some_and(|it| it.length == access))
        };

        let mut found = Effects::default();
        let again = edge_between(function, body, header);
        found.varying.extend(function[header].params.iter().chain([&call]));
        let passed = function[header].params.iter().zip(&again.args);
        found.lists.extend(passed.filter(|&(_, &next)| next == call).map(|(param, _)| param));
        // With two homes, the list that is measured might at first not be the one that grows.
        if found.lists.len() + homes.iter().filter(|&&(_, stored)| stored == call).count() != 1 {
            return None;
        }
        let mut is_past_call = false;
        for inst in insts() {
            let args = &function[inst].args;
            let is_unchanging = |value: &Value| !found.varying.contains(value);
            let of_list = args.first().is_some_and(|first| found.lists.contains(first));
            let mut varies = !args.iter().all(is_unchanging);
            match (function[inst].op, Location::of(module, function, inst)) {
                _ if inst == call => is_past_call = true,
                (_, Some((_, Some(_)))) => {
                    let is_repeatable = |value: &Value| is_unchanging(value) || *value == call;
                    let is_fixed = args[..args.len() - 1].iter().all(is_unchanging);
                    (is_past_call && is_fixed && args.iter().all(is_repeatable)).then_some(())?;
                }
                (_, Some((location, None))) if !varies => {
                    varies = written.overlaps(location.places());
                    found.lists.extend((holds_result(location) && !is_past_call).then_some(inst));
                }
                (Op::Load(access), _) if of_list && is_length(access) => {
                    found.lengths.insert(inst);
                }
                (Op::Load(_) | Op::Check(_), _) if !varies => {}
                (Op::Check(_), _) if of_list => {}
                (op, _) if op.is_pure() => {}
                _ => return None,
            }
            found.varying.extend(varies.then_some(inst));
        }
        Some(found)
    }
}

/// The routine that does the work of many calls of `routine`. It is declared on first use.
pub(super) fn repeater(module: &mut Module, routine: RoutineId) -> RoutineId {
    let once = module[routine].clone();
    let name = once.repeated_by.clone().expect("the routine can be repeated");
    let declared = module.routines.iter().find(|(_, other)| other.name == name).map(|(id, _)| id);
    declared.unwrap_or_else(|| {
        let params = once.params.iter().copied().chain([Type::Int]).collect();
        module.routines.push(Routine { name, params, repeated_by: None, clobbers: None, ..once })
    })
}
