//! Replaces calls by the bodies of their callees, from the leaves of the call graph upwards, so
//! that a callee is judged by its size after its own inlining and cleaning.

use std::mem::take;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::{branches, dead_code, promote, simplify};
use crate::ir::{
    Block, BlockData, Callee, Edge, FuncId, Function, InlineId, InlinedCall, Module, Op, Site,
    Slot, Terminator, Type, Value, Variable, VariableId,
};
use crate::opt::analysis::calls::{CallGraph, instructions};
use crate::opt::edit::{code, size};
use crate::opt::{Context, Level, Options, Scope, Stage};

/// For speed, a callee up to this size is inlined anywhere, and a larger one into a loop or a
/// recursive function.
const SMALL: usize = 24;
const HOT: usize = 90;
/// A caller stops taking callees that are larger than their calls once it has grown by this much.
const GROWTH: usize = 1500;
/// A callee that is called once is inlined up to this size.
const ONLY_CALL: usize = 1000;
/// A function is inlined into itself once, if it grows by no more than this.
const SELF: usize = 60;
/// Along a chain of calls, the same code is copied no more often than this.
const MAX_DEPTH: usize = 8;
/// A callee with more bytes of slots would make deep recursion use too much stack.
const FRAME: u64 = 128;
/// The entry function runs once, so its callees may bring this many bytes of slots between them.
const ENTRY_FRAME: u64 = 1 << 18;

pub const PASS: Scope = Scope::Module(run);

fn run(module: &mut Module, options: &Options) {
    let calls = CallGraph::new(module);
    let stage = Stage::new(module, options);
    let mut inliner =
        Inliner { calls: &calls, level: options.level, finished: SecondaryMap::new() };
    for group in calls.direct_groups() {
        for &id in &group.members {
            let mut function = module[id].take();
            let context = stage.context(module, id);
            // Calls that are repeated or needless can be seen only while they are calls.
            if callees(&function).any(|callee| context.footprints.is_pure(callee)) {
                clean(&mut function, &context);
            }
            let role =
                Role { is_recursive: group.is_recursive, is_entry: module.entry == Some(id) };
            let depth = inliner.inline_into(&mut function, module, role);
            if depth > 0 {
                branches::run(&mut function, &context);
                promote::promote(&mut function);
                clean(&mut function, &context);
            }
            let size: usize = function.blocks.keys().map(|block| size(&function, block)).sum();
            let own_calls = callees(&function).filter(|&callee| callee == id).count();
            if options.level == Level::Speed
                && (1..=SELF).contains(&(own_calls * size))
                && function.slots.is_empty()
            {
                inline_into_itself(&mut function, id);
                clean(&mut function, &context);
            }
            inliner.finished[id] = (own_calls == 0).then_some(Body { size, depth });
            module[id] = function;
        }
    }
}

fn clean(function: &mut Function, context: &Context) {
    function.is_tidy = false;
    simplify::run(function, context);
    dead_code::run(function, context);
    branches::run(function, context);
}

fn inline_into_itself(function: &mut Function, id: FuncId) {
    let (body, own_call) = (function.clone(), Op::Call(Callee::Function(id)));
    splice_all(function, |function, inst| (function[inst].op == own_call).then_some(&body));
}

fn callees(function: &Function) -> impl Iterator<Item = FuncId> {
    instructions(function).filter_map(|inst| match function[inst].op {
        Op::Call(Callee::Function(callee)) => Some(callee),
        _ => None,
    })
}

struct Inliner<'a> {
    calls: &'a CallGraph,
    level: Level,
    /// The functions that are done with and do not call themselves.
    finished: SecondaryMap<FuncId, Option<Body>>,
}

#[derive(Clone, Copy)]
struct Body {
    size: usize,
    /// How often its innermost code has been inlined.
    depth: usize,
}

#[derive(Clone, Copy)]
struct Role {
    is_recursive: bool,
    is_entry: bool,
}

impl Inliner<'_> {
    /// Gives the depth of the inlining.
    fn inline_into(&self, function: &mut Function, module: &Module, role: Role) -> usize {
        let chosen = self.choose(function, module, role);
        splice_all(function, |_, inst| chosen[inst].map(|callee| &module[callee]));
        let bodies = chosen.values().flatten().filter_map(|&callee| self.finished[callee]);
        bodies.map(|body| body.depth + 1).max().unwrap_or(0)
    }

    /// The calls to inline. Those in the deepest loops have the first claim on room to grow.
    fn choose(
        &self,
        function: &Function,
        module: &Module,
        role: Role,
    ) -> SecondaryMap<Value, Option<FuncId>> {
        let mut sites = Vec::new();
        for block in function.blocks.keys() {
            for inst in code(function, block) {
                if let Op::Call(Callee::Function(callee)) = function[inst].op
                    && let Some(body) = self.finished[callee]
                {
                    sites.push((block, inst, callee, body));
                }
            }
        }
        let mut chosen = SecondaryMap::new();
        if sites.is_empty() {
            return chosen;
        }
        let loops = function.cfg().loops().clone();
        sites.sort_by_key(|&(block, ..)| std::cmp::Reverse(loops.depth(block)));
        let (mut room, mut stack) = (GROWTH, ENTRY_FRAME);
        for (block, call, callee, body) in sites {
            let args = &function[call].args;
            let growth = body.size.saturating_sub(args.len() + 2);
            let limit = match self.level {
                _ if body.depth >= MAX_DEPTH => 0,
                _ if self.calls.call_sites(callee) == 1 && !self.calls.is_open(callee) => ONLY_CALL,
                Level::Speed if function[block].cold => 0,
                Level::Speed if role.is_recursive || loops.depth(block) > 0 => HOT,
                Level::Speed => SMALL,
                // With constant arguments, a short body is likely to fold away.
                _ if args.iter().all(|&arg| function[arg].op.floats()) => 4,
                _ => 0,
            };
            let frame: u64 = module[callee].slots.values().map(|slot| u64::from(slot.size)).sum();
            let fits = frame <= FRAME || role.is_entry && frame <= stack;
            if growth <= limit.min(room) && fits {
                (room, stack) = (room - growth, stack.saturating_sub(frame));
                chosen[call] = Some(callee);
            }
        }
        chosen
    }
}

/// Inlines each call for which `body` gives one.
fn splice_all<'a>(
    function: &mut Function,
    body: impl Fn(&Function, Value) -> Option<&'a Function>,
) {
    for block in function.blocks.keys() {
        if !function[block].insts.iter().any(|&inst| body(function, inst).is_some()) {
            continue;
        }
        let BlockData { params, insts, terminator, span, cold } = take(&mut function[block]);
        (function[block].params, function[block].cold) = (params, cold);
        let mut current = block;
        for inst in insts {
            match body(function, inst) {
                Some(callee) => current = splice(function, current, inst, callee),
                None => function[current].insts.push(inst),
            }
        }
        (function[current].terminator, function[current].span) = (terminator, span);
    }
}

/// Ends `from` with a jump to a copy of `callee`, and gives the block that the copy returns to.
/// The value of `call` becomes that block's parameter.
fn splice(function: &mut Function, from: Block, call: Value, callee: &Function) -> Block {
    let cfg = callee.cfg();
    let cold = function[from].cold;
    let mut blocks = SecondaryMap::<Block, Option<Block>>::new();
    cfg.order().iter().for_each(|&block| blocks[block] = Some(function.add_block()));
    let copy_of = |block: Block| blocks[block].expect("a successor is reachable");
    let after = function.add_block();
    function[after].cold = cold;
    let args = take(&mut function[call].args);
    function[from].terminator = Terminator::Jump(Edge { block: copy_of(callee.entry()), args });
    if function[call].ty != Type::Void {
        function[call].op = Op::Param;
        function[after].params.push(call);
        function.param_ranges.insert(call, callee.range);
    }

    let slots: PrimaryMap<Slot, Slot> =
        callee.slots.values().map(|&slot| function.slots.push(slot)).collect();
    let origin = Origin::add(function, callee, function[call].span, &slots);
    let mut values = callee.value_map::<Option<Value>>();
    let translate =
        |function: &mut Function, values: &SecondaryMap<_, Option<Value>>, value: Value| {
            values[value].unwrap_or_else(|| match callee[value].op {
                Op::SlotAddress(slot) => function.constant(Op::SlotAddress(slots[slot]), Type::Ref),
                op => function.constant(op, callee[value].ty),
            })
        };
    for &block in cfg.order() {
        let (source, copy) = (&callee[block], copy_of(block));
        for &param in &source.params {
            let new = function.add_param(copy, callee[param].ty);
            function
                .param_ranges
                .extend(callee.param_ranges.get(&param).map(|&range| (new, range)));
            values[param] = Some(new);
        }
        for &inst in &source.insts {
            let mut data = callee[inst].clone();
            if let Op::Bind(variable) = &mut data.op {
                *variable = origin.variable(*variable);
            }
            data.args.iter_mut().for_each(|arg| *arg = translate(function, &values, *arg));
            data.span = origin.site(data.span);
            let new = function.values.push(data);
            function[copy].insts.push(new);
            values[inst] = Some(new);
        }
        let mut terminator = source.terminator.clone();
        terminator.map_uses(|value| translate(function, &values, value));
        terminator.edges_mut().iter_mut().for_each(|edge| edge.block = copy_of(edge.block));
        if let Terminator::Return(result) = terminator {
            terminator = Terminator::Jump(Edge::new(after, result.as_slice()));
        }
        let data = &mut function[copy];
        (data.terminator, data.span, data.cold) =
            (terminator, origin.site(source.span), source.cold || cold);
    }
    after
}

/// Tells a debugger which call some inlined code came from.
struct Origin {
    /// Where the call was.
    site: Option<Site>,
    /// The call that the callee's own code belongs to.
    call: Option<InlineId>,
    /// The new numbers of the callee's first inlined call and first variable.
    first_call: u32,
    first_variable: u32,
}

impl Origin {
    /// Gives `function` a record of the call, and `callee`'s records and variables.
    fn add(
        function: &mut Function,
        callee: &Function,
        site: Option<Site>,
        slots: &PrimaryMap<Slot, Slot>,
    ) -> Origin {
        let call = match callee.source_name.clone().zip(site) {
            Some((name, site)) => Some(function.inlined.push(InlinedCall { name, site })),
            None => site.and_then(|site| site.call),
        };
        let (first_call, first_variable) =
            (function.inlined.len() as u32, function.variables.len() as u32);
        let origin = Origin { site, call, first_call, first_variable };
        for inner in callee.inlined.values() {
            let site = Site { call: origin.call(inner.site.call), ..inner.site };
            function.inlined.push(InlinedCall { site, ..inner.clone() });
        }
        for variable in callee.variables.values() {
            let home = variable.home.map(|(slot, offset)| (slots[slot], offset));
            function.variables.push(Variable {
                home,
                call: origin.call(variable.call),
                ..variable.clone()
            });
        }
        origin
    }

    fn call(&self, inner: Option<InlineId>) -> Option<InlineId> {
        inner.map(|inner| InlineId::from_u32(self.first_call + inner.as_u32())).or(self.call)
    }

    fn site(&self, inner: Option<Site>) -> Option<Site> {
        inner.map(|site| Site { call: self.call(site.call), ..site }).or(self.site)
    }

    fn variable(&self, inner: VariableId) -> VariableId {
        VariableId::from_u32(self.first_variable + inner.as_u32())
    }
}
