//! Moves a computation into the one arm of a branch that needs it.
//!
//! ```text
//!     x = mul a, b                     branch c, use, skip
//!     branch c, use, skip    =>    use: x = mul a, b
//! use: return x                        return x
//! ```

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Callee, Function, Inst, Mutability, Op, Type, Value};
use crate::opt::edit::ControlFlow;
use crate::opt::{Context, Scope};

/// How many branches an instruction passes at most.
const MAX_STEPS: usize = 8;

pub const PASS: Scope = Scope::Function(run);

/// For each value, the first and the last block that uses it in the dominator tree's preorder.
/// A block that dominates both dominates every use.
type Users = SecondaryMap<Value, Option<(Block, Block)>>;

fn run(function: &mut Function, context: &Context) {
    let module = context.module;
    let flow = ControlFlow::new(function);
    let preorder = flow.dominators.preorder();
    let mut ranks = flow.cfg.block_map::<usize>();
    preorder.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
    let note = |users: &mut Users, value: Value, block: Block| {
        let (first, last) = users[value].get_or_insert((block, block));
        *first = std::cmp::min_by_key(*first, block, |&block| ranks[block]);
        *last = std::cmp::max_by_key(*last, block, |&block| ranks[block]);
    };

    let any_routine_grows = module.routines.values().any(|routine| routine.effects.grows);
    let grows = |inst: &Inst| match inst.op {
        Op::Call(Callee::Routine(id)) => module[id].effects.grows,
        Op::Call(_) => any_routine_grows,
        _ => false,
    };
    let may_move_loads = !function.values.values().any(grows);
    let allocates = |&inst: &Value| {
        matches!(function[inst].op, Op::Call(_))
            && context.footprints.of(module, function, inst).allocates
    };
    let mut may_collect = flow.cfg.block_map::<bool>();
    preorder.iter().for_each(|&it| may_collect[it] = function[it].insts.iter().any(allocates));
    let mut users = function.value_map();
    let mut arrivals = SecondaryMap::<Block, Vec<Value>>::new();
    let mut new_homes = SecondaryMap::<Value, Option<Block>>::new();
    for &block in preorder.iter().rev() {
        function[block].terminator.uses().for_each(|value| note(&mut users, value, block));
        for &inst in function[block].insts.iter().rev() {
            let can_move = match function[inst].op {
                Op::Bind(_) => continue,
                Op::Load(access) => {
                    may_move_loads && module[access.class].mutability == Mutability::Immutable
                }
                op => op.is_pure(),
            };
            // A number such as `len(big)` is smaller than its operand. Computing it after a call
            // that allocates would keep the object alive meanwhile.
            let is_object =
                |&arg: &Value| function[arg].ty == Type::Ref && !function[arg].op.floats();
            let frees_object =
                function[inst].ty == Type::Int && function[inst].args.iter().any(is_object);
            let can_pass = |above: Block| !(frees_object && may_collect[above]);
            let home = users[inst]
                .filter(|_| can_move)
                .map_or(block, |users| lowest(function, &flow, block, users, can_pass));
            if home != block {
                arrivals[home].push(inst);
                new_homes[inst] = Some(home);
            }
            function[inst].args.iter().for_each(|&arg| note(&mut users, arg, home));
        }
    }

    if arrivals.is_empty() {
        return;
    }
    function.is_cleaned_up = false;
    for &block in preorder {
        let staying = function[block].insts.iter().filter(|&&inst| new_homes[inst].is_none());
        let insts: Vec<_> = arrivals[block].iter().rev().chain(staying).copied().collect();
        for &inst in &insts {
            // Only a bind can be left behind by its operand.
            function[inst].args.retain(|arg| {
                new_homes[*arg].is_none_or(|home| flow.dominators.dominates(home, block))
            });
        }
        function[block].insts = insts;
    }
}

/// The block furthest below `block`, in the same loop, that comes before both `users` and is
/// reached through blocks that it `can_pass`.
fn lowest(
    function: &Function,
    flow: &ControlFlow,
    block: Block,
    users: (Block, Block),
    can_pass: impl Fn(Block) -> bool,
) -> Block {
    let below = |&above: &Block| {
        function[above].terminator.successors().take(2).find(|&next| {
            can_pass(above)
                && flow.cfg.predecessors(next).len() == 1
                && flow.loops.innermost(next) == flow.loops.innermost(block)
                && flow.dominators.dominates(next, users.0)
                && flow.dominators.dominates(next, users.1)
        })
    };
    std::iter::successors(Some(block), below).take(1 + MAX_STEPS).last().unwrap_or(block)
}
