//! Simplifies the control-flow graph. It cuts off the code after an error that is certain, bypasses
//! blocks that only jump, drops parameters that always get one value, and merges a block with its
//! only successor.
//!
//! ```text
//!     branch c, b1, b2              branch c, b3(1), b3(0)
//! b1: jump b3(1)          =>
//! b2: jump b3(0)
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::ir::{Block, Callee, Cfg, Edge, Function, Module, Op, Terminator, Value, VariableId};
use crate::opt::edit::{Replacements, clear_unreachable, code, take_edge};
use crate::opt::{Context, Scope};

pub const PASS: Scope = Scope::Function(run);

/// This is the last of the clean-up passes, so it marks the function as cleaned up. Any change that
/// it makes takes the mark off again.
pub fn run(function: &mut Function, context: &Context) {
    if std::mem::replace(&mut function.is_cleaned_up, true) {
        return;
    }
    let module = context.module;
    let cfg = function.cfg();
    let passable = passable_blocks(function, &cfg);
    let mut has_changed = false;
    for &block in cfg.order().iter().rev() {
        has_changed |=
            cut_after_error(function, module, block) | bypass(function, block, &passable);
    }
    function.is_cleaned_up &= !has_changed;
    let cfg = if has_changed { function.cfg() } else { cfg };
    clear_unreachable(function, &cfg);
    let mut replacements = same_arguments(function, &cfg);
    for &block in cfg.order() {
        absorb_successors(function, &cfg, block, &mut replacements);
    }
    replacements.apply(function);
}

/// Drops what follows a check that always fails, or a call that never returns. Says whether there
/// was one.
fn cut_after_error(function: &mut Function, module: &Module, block: Block) -> bool {
    let fatal =
        function[block].insts.iter().enumerate().find_map(|(at, &inst)| match function[inst].op {
            Op::Check(error) if function.as_const(function[inst].args[0]) == Some(0) => {
                Some((at, error))
            }
            Op::Call(Callee::Routine(routine)) if module[routine].effects.diverges => {
                Some((at, routine))
            }
            _ => None,
        });
    let Some((at, routine)) = fatal else { return false };
    let inst = function[block].insts[at];
    if let Op::Check(_) = function[inst].op {
        function[inst].op = Op::Call(Callee::Routine(routine));
        function[inst].args.remove(0);
    }
    function[block].insts.truncate(at + 1);
    function[block].terminator = Terminator::Unreachable;
    true
}

/// The blocks with no code, whose parameters no other block uses, and that head no loop.
fn passable_blocks(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, bool> {
    let mut passable = cfg.block_map();
    let mut owners = function.value_map::<Option<Block>>();
    for &block in cfg.order() {
        // A cold block's arguments would be repeated on every edge that leads to it.
        let is_shared = function[block].cold && cfg.predecessors(block).len() > 1;
        if !is_shared && !cfg.is_cycle_head(block) && code(function, block).next().is_none() {
            passable[block] = true;
            function[block].params.iter().for_each(|&param| owners[param] = Some(block));
        }
        let operands = function[block].insts.iter().flat_map(|&inst| &function[inst].args);
        for used in operands.copied().chain(function[block].terminator.uses()) {
            if let Some(&Some(owner)) = owners.get(used).filter(|&&owner| owner != Some(block)) {
                passable[owner] = false;
            }
        }
    }
    passable
}

/// Leads the edges of `block` past the blocks that only jump. Says whether one may have changed.
fn bypass(function: &mut Function, block: Block, passable: &SecondaryMap<Block, bool>) -> bool {
    let mut has_changed = false;
    for index in 0..function[block].terminator.edges().len() {
        let edge = &function[block].terminator.edges()[index];
        if !passable[edge.block] {
            continue;
        }
        let mut onward = function[edge.block].terminator.clone();
        onward.map_uses(|used| function.across(edge, used));
        if let Terminator::Branch(condition, edges) = &onward
            && let Some(number) = function.as_const(*condition)
        {
            onward = Terminator::Jump(edges[usize::from(number == 0)].clone());
        }
        if !onward.edges().iter().all(|next| binds_again(function, edge.block, next)) {
            continue;
        }
        let span = function[edge.block].span;
        match (onward, &mut function[block]) {
            (Terminator::Jump(next), data) => data.terminator.edges_mut()[index] = next,
            (branch @ Terminator::Branch(..), data)
                if matches!(data.terminator, Terminator::Jump(_)) =>
            {
                (data.terminator, data.span) = (branch, span);
            }
            _ => continue,
        }
        has_changed = true;
    }
    if let [first, rest @ ..] = function[block].terminator.edges()
        && !rest.is_empty()
        && rest.iter().all(|edge| edge == first)
    {
        take_edge(function, block, 0);
        has_changed = true;
    }
    has_changed
}

/// Whether every variable that `skipped` binds is bound again at the target of `next`, so that the
/// debugger loses nothing if `skipped` is bypassed.
fn binds_again(function: &Function, skipped: Block, next: &Edge) -> bool {
    let leading = |block: Block| {
        function[block].insts.iter().map_while(|&inst| match function[inst].op {
            Op::Bind(variable) => Some(variable),
            _ => None,
        })
    };
    function[skipped].insts.is_empty() || {
        let bound: FxHashSet<VariableId> = leading(next.block).collect();
        leading(skipped).all(|variable| bound.contains(&variable))
    }
}

/// The parameters that get one value, or themselves, on every edge. A sweep settles one more
/// level of nested loops.
fn same_arguments(function: &Function, cfg: &Cfg) -> Replacements {
    const SWEEPS: usize = 6;
    let mut replacements = Replacements::default();
    let mut passed = function.value_map::<Option<Value>>();
    let mut blocks = cfg.order().to_vec();
    blocks.retain(|&block| function[block].terminator.edges().iter().any(|e| !e.args.is_empty()));
    for _ in 0..SWEEPS {
        for edge in blocks.iter().flat_map(|&block| function[block].terminator.edges()) {
            for (&param, &arg) in function[edge.block].params.iter().zip(&edge.args) {
                let arg = replacements.resolve(arg);
                if arg != param && *passed[param].get_or_insert(arg) != arg {
                    passed[param] = Some(param);
                }
            }
        }
        let mut is_done = true;
        for &param in cfg.order().iter().flat_map(|&block| &function[block].params) {
            if let Some(value) = passed[param].take().filter(|&value| value != param)
                && replacements.resolve(param) == param
            {
                replacements.insert(param, value);
                is_done = false;
            }
        }
        if is_done {
            break;
        }
    }
    replacements
}

fn absorb_successors(
    function: &mut Function,
    cfg: &Cfg,
    block: Block,
    replacements: &mut Replacements,
) {
    while let Terminator::Jump(edge) = &function[block].terminator
        && cfg.predecessors(edge.block).len() == 1
    {
        let edge = edge.clone();
        let next = std::mem::take(&mut function[edge.block]);
        for (&param, &arg) in next.params.iter().zip(&edge.args) {
            replacements.insert(param, arg);
        }
        function.is_cleaned_up = false;
        let data = &mut function[block];
        data.insts.extend(next.insts);
        (data.terminator, data.span) = (next.terminator, next.span);
    }
}
