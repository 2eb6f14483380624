//! Replaces calls by the bodies of their callees, from the leaves of the call graph upwards, so
//! that a callee is judged by its size after its own inlining and cleaning.
//!
//! ```text
//! y = call @square(x)           =>    y = mul x, x
//! square(a): return mul a, a
//! ```

use cranelift_entity::SecondaryMap;

use super::{branches, dead_code, promote, recursion, simplify};
use crate::ir::{Callee, FuncId, Function, Module, Op, Site, Value};
use crate::opt::analysis::calls::{CallGraph, instructions};
use crate::opt::analysis::effects::Footprints;
use crate::opt::edit::{code, size, splice_all};
use crate::opt::{Context, Level, Options, Scope, Stage};

/// For speed, a callee up to this size is inlined anywhere, and a larger one into a loop or a
/// recursive function.
const SMALL: usize = 24;
const HOT: usize = 90;
/// For size, a callee this short is likely to fold away if all its arguments are constants.
const FOLDING: usize = 4;
/// A caller stops taking callees that are larger than their calls once it has grown by this much.
const GROWTH: usize = 1500;
/// A callee that is called once is inlined up to this size.
const ONLY_CALL: usize = 1000;
/// A function is inlined into itself once, if it grows by no more than this.
const SELF: usize = 60;
/// Along a chain of calls, the same code is copied no more often than this.
const MAX_DEPTH: usize = 8;
/// A callee may have this many debug records, and two more for each instruction. They outlive code
/// that folds away, so along a chain of calls they would otherwise pile up.
const RECORDS: usize = 64;
/// A callee with more bytes of slots would make deep recursion use too much stack.
const FRAME: u64 = 128;
/// The entry function runs once, so its callees may bring this many bytes of slots between them.
const ENTRY_FRAME: u64 = 1 << 18;

const RECURSIVE: &str = "the function is recursive";
const TOO_DEEP: &str = "too much has been inlined into the function";

pub const PASS: Scope = Scope::Module(run);

fn run(module: &mut Module, options: &Options) {
    let calls = CallGraph::new(module);
    let stage = Stage::new(module, options, Footprints::new(module));
    let mut inliner = Inliner { calls: &calls, options, finished: SecondaryMap::new() };
    for group in calls.direct_groups() {
        for &id in &group.members {
            let mut function = module[id].take();
            let context = stage.context(module, id);
            // Calls that are repeated or needless can be seen only while they are calls.
            if callees(&function).any(|callee| context.footprints.is_pure(callee)) {
                clean(&mut function, &context);
            }
            let role =
                Role { id, is_recursive: group.is_recursive, is_entry: module.entry == Some(id) };
            let depth = inliner.inline_into(&mut function, module, role);
            if depth > 0 {
                branches::run(&mut function, &context);
                promote::promote(&mut function);
                clean(&mut function, &context);
            }
            if options.level == Level::Speed
                && group.is_recursive
                && recursion::cons::make_loop(&mut function, id, &options.remarks)
            {
                clean(&mut function, &context);
            }
            let size: usize = function.blocks.keys().map(|block| size(&function, block)).sum();
            let own_call = Op::Call(Callee::Function(id));
            let own_calls = instructions(&function).filter(|&inst| function[inst].op == own_call);
            let own_calls: Vec<_> = own_calls.map(|inst| function[inst].span).collect();
            if options.level == Level::Speed
                && (1..=SELF).contains(&(own_calls.len() * size))
                && function.slots.is_empty()
            {
                own_calls.iter().for_each(|&site| options.remarks.done(site, "call inlined once"));
                inline_into_itself(&mut function, id);
                clean(&mut function, &context);
            } else {
                own_calls.iter().for_each(|&site| inliner.remark(site, Err(RECURSIVE)));
            }
            let has_many_records = debug_records(&function) > RECORDS + 2 * size;
            let obstacle = (!own_calls.is_empty()).then_some(RECURSIVE);
            let obstacle = obstacle.or(has_many_records.then_some(TOO_DEEP));
            inliner.finished[id] = Some(Body { size, depth, obstacle });
            module[id] = function;
        }
    }
}

fn clean(function: &mut Function, context: &Context) {
    function.is_cleaned_up = false;
    simplify::run(function, context);
    dead_code::run(function, context);
    branches::run(function, context);
}

/// How many inlined calls and variables `function` describes to the debugger.
fn debug_records(function: &Function) -> usize {
    function.inlined.len() + function.variables.len()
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
    options: &'a Options,
    /// The functions that are done with.
    finished: SecondaryMap<FuncId, Option<Body>>,
}

#[derive(Clone, Copy)]
struct Body {
    size: usize,
    /// How often its innermost code has been inlined.
    depth: usize,
    /// Why no call of it is inlined, if that is so.
    obstacle: Option<&'static str>,
}

#[derive(Clone, Copy)]
struct Role {
    id: FuncId,
    is_recursive: bool,
    is_entry: bool,
}

impl Inliner<'_> {
    /// Inlines the chosen calls, and gives how many levels deep inlined code now goes.
    fn inline_into(&self, function: &mut Function, module: &Module, role: Role) -> usize {
        let chosen = self.choose(function, module, role);
        splice_all(function, |_, inst| chosen[inst].map(|callee| &module[callee]));
        let bodies = chosen.values().flatten().filter_map(|&callee| self.finished[callee]);
        bodies.map(|body| body.depth + 1).max().unwrap_or(0)
    }

    /// The calls to inline. The caller may grow only so much, so those in the deepest loops come
    /// first.
    fn choose(
        &self,
        function: &Function,
        module: &Module,
        role: Role,
    ) -> SecondaryMap<Value, Option<FuncId>> {
        let mut sites = Vec::new();
        for block in function.blocks.keys() {
            for inst in code(function, block) {
                let Op::Call(Callee::Function(callee)) = function[inst].op else { continue };
                match self.finished[callee] {
                    Some(body) => sites.push((block, inst, callee, body)),
                    None if callee == role.id => {}
                    None => self.remark(function[inst].span, Err(RECURSIVE)),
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
            let (limit, beyond) = match self.options.level {
                _ if body.depth >= MAX_DEPTH => (0, TOO_DEEP),
                _ if self.calls.call_sites(callee) == 1 && !self.calls.is_address_taken(callee) => {
                    (ONLY_CALL, "the function is too large")
                }
                Level::Speed if function[block].cold => (0, "it seldom runs"),
                Level::Speed if role.is_recursive || loops.depth(block) > 0 => {
                    (HOT, "the function is too large")
                }
                Level::Speed => (SMALL, "the function is too large for a call outside a loop"),
                _ if args.iter().all(|&arg| function[arg].op.floats()) => {
                    (FOLDING, "the program would grow")
                }
                _ => (0, "the program would grow"),
            };
            let frame: u64 = module[callee].slots.values().map(|slot| u64::from(slot.size)).sum();
            let fits = frame <= FRAME || role.is_entry && frame <= stack;
            let obstacle = (body.obstacle)
                .or((growth > limit).then_some(beyond))
                .or((growth > room).then_some("the caller has grown enough"))
                .or((!fits).then_some("the function needs too much stack"));
            if obstacle.is_none() {
                (room, stack) = (room - growth, stack.saturating_sub(frame));
                chosen[call] = Some(callee);
            }
            self.remark(function[call].span, obstacle.map_or(Ok(()), Err));
        }
        chosen
    }

    fn remark(&self, call: Option<Site>, outcome: Result<(), &str>) {
        match outcome {
            Ok(()) => self.options.remarks.done(call, "call inlined"),
            Err(why) => self.options.remarks.missed(call, format_args!("call not inlined: {why}")),
        }
    }
}
