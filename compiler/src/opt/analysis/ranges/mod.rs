//! Range and nullness analysis of one function.
//!
//! A walk down the dominator tree collects [`Facts`] from definitions, branches and checks. The
//! parameters of loop headers start with what their first edge passes, and are weakened from
//! walk to walk until every edge agrees. A last walk then shows the facts to an [`Observer`].

mod assumption;
mod facts;
mod interval;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

pub use self::assumption::LARGE;
use self::assumption::{Assumption, Bounds, MAX_BOUNDS, Params};
use self::facts::Bound;
pub use self::facts::Facts;
pub use self::interval::declared;
use crate::ir::{
    Block, Callee, Cfg, Dominators, FuncId, Function, Module, Op, Range, Terminator, Type, Value,
};

/// Sees the code that can run, with what is known there.
pub trait Observer {
    /// At the start of `block`.
    fn block(&mut self, _facts: &Facts, _block: Block) {}
    /// Before a check, and after any other instruction.
    fn inst(&mut self, _facts: &Facts, _block: Block, _inst: Value) {}
    /// Before the terminator of `block`.
    fn end(&mut self, _facts: &Facts, _block: Block) {}
    /// On the edge numbered `index` out of `block`. What it adds to `facts` is taken back.
    fn edge(&mut self, _facts: &mut Facts, _block: Block, _index: usize) {}
}

/// A function to analyse.
pub struct Subject<'a> {
    pub module: &'a Module,
    pub id: FuncId,
    pub function: &'a Function,
    /// What all callers but the function itself pass, if that is known.
    pub arguments: Option<&'a [Range]>,
}

/// After this many walks, an assumption that still breaks is dropped instead of widened.
const WIDENING_WALKS: usize = 7;
/// After this many, all assumptions are dropped.
const MAX_WALKS: usize = 15;

/// Analyses a function for `observer`.
pub fn analyse(subject: &Subject, observer: &mut impl Observer) {
    let (function, cfg) = (subject.function, subject.function.cfg());
    let mut walker = Walker::new(subject, &cfg);
    let calls_itself = |inst: Value| function[inst].op == Op::Call(Callee::Function(subject.id));
    if subject.arguments.is_some() && super::calls::instructions(function).any(calls_itself) {
        walker.heads.push(function.entry());
        walker.last_latch = usize::MAX;
    }
    if !walker.heads.is_empty() {
        let is_stable = (0..MAX_WALKS).any(|walk| {
            walker.walk(None);
            !walker.weaken(walk >= WIDENING_WALKS)
        });
        walker.narrow(is_stable);
    }
    walker.walk(Some(observer));
}

/// As [`analyse`], in one walk: of the parameters of loops it knows only the recorded ranges.
pub fn analyse_once(subject: &Subject, observer: &mut impl Observer) {
    Walker::new(subject, &subject.function.cfg()).walk(Some(observer));
}

/// Removes from `unproved` each block at whose end `holds` is true of the facts.
pub fn at_block_ends(
    subject: &Subject,
    unproved: &mut FxHashSet<Block>,
    holds: impl Fn(&Facts, Block) -> bool,
) {
    struct Prover<'a, Holds>(&'a mut FxHashSet<Block>, Holds);
    impl<Holds: Fn(&Facts, Block) -> bool> Observer for Prover<'_, Holds> {
        fn end(&mut self, facts: &Facts, block: Block) {
            if self.0.contains(&block) && self.1(facts, block) {
                self.0.remove(&block);
            }
        }
    }
    let mut prover = Prover(unproved, holds);
    // The single walk is enough in most cases.
    for look in [analyse_once, analyse] {
        if !prover.0.is_empty() {
            look(subject, &mut prover);
        }
    }
}

struct Walker<'a> {
    subject: &'a Subject<'a>,
    function: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    homes: SecondaryMap<Value, Option<Block>>,
    facts: Facts<'a>,
    params: Params,
    reached: SecondaryMap<Block, bool>,
    /// The blocks that a later one leads to.
    heads: Vec<Block>,
    /// The position of the last block that leads to one. What follows cannot break an assumption.
    last_latch: usize,
}

impl<'a> Walker<'a> {
    fn new(subject: &'a Subject<'a>, cfg: &'a Cfg) -> Walker<'a> {
        let function = subject.function;
        let heads: Vec<Block> =
            cfg.order().iter().copied().filter(|&block| cfg.is_cycle_head(block)).collect();
        let latches = heads.iter().flat_map(|&head| cfg.predecessors(head));
        Walker {
            subject,
            function,
            cfg,
            dominators: cfg.dominators(),
            homes: function.homes(cfg.order()),
            facts: Facts::new(subject.module, function),
            params: Params::new(function, cfg),
            reached: SecondaryMap::with_capacity(function.blocks.len()),
            last_latch: latches.map(|&latch| cfg.position(latch)).max().unwrap_or(0),
            heads,
        }
    }

    /// Without an observer, it follows even edges that seem impossible, since the assumptions
    /// are not yet sound. Every loop then makes progress in every walk.
    fn walk(&mut self, mut observer: Option<&mut dyn Observer>) {
        let (function, dominators) = (self.function, self.dominators);
        self.params.forget_passed();
        self.reached.clear();
        self.reached.resize(function.blocks.len());
        self.reached[function.entry()] = true;
        for (index, &param) in function.params().iter().enumerate() {
            let range = self.subject.arguments.map_or(Range::ANY, |ranges| ranges[index]);
            self.params[param].passed = Some(Assumption::new(range));
        }

        let mut marks = Vec::with_capacity(dominators.preorder().len());
        for &block in dominators.preorder() {
            if let Some(&mark) = marks.get(dominators.depth(block)) {
                marks.truncate(dominators.depth(block));
                self.facts.restore(mark);
            }
            marks.push(self.facts.mark());
            let matters = observer.is_some() || self.cfg.position(block) <= self.last_latch;
            if matters && (self.reached[block] || self.heads_irreducible_loop(block)) {
                self.enter(block, observer.is_some());
                self.visit(block, &mut observer);
            }
        }
        self.facts.restore(marks[0]);
    }

    /// Whether `block` heads an irreducible loop: one with a second entry, which the walk meets
    /// later.
    fn heads_irreducible_loop(&self, block: Block) -> bool {
        let cfg = self.cfg;
        cfg.predecessors(block).iter().any(|&from| {
            cfg.position(from) > cfg.position(block) && !self.dominators.dominates(block, from)
        })
    }

    fn enter(&mut self, block: Block, is_narrowed: bool) {
        let function = self.function;
        // If a block has one entering edge, the condition of that edge holds in it. Back edges do
        // not change that, as the condition is about values from before the loop.
        if let [from, ref others @ ..] = *self.cfg.predecessors(block)
            && others.iter().all(|&other| self.dominators.dominates(block, other))
            && let Terminator::Branch(condition, edges) = &function[from].terminator
        {
            self.facts.assume(*condition, edges[0].block == block);
        }
        let is_head = self.cfg.is_cycle_head(block) || self.heads.last() == Some(&block);
        for &param in &function[block].params {
            let state = &mut self.params[param];
            if is_head && !is_narrowed {
                state.assume_passed();
            }
            let known = if is_head { &state.assumed } else { &state.passed };
            self.facts.define_param(param, known.as_ref().map_or(Range::ANY, |known| known.range));
            for &bound in known.iter().flat_map(|known| &known.bounds) {
                self.facts.add_bound(param, bound);
            }
        }
    }

    fn visit(&mut self, block: Block, observer: &mut Option<&mut dyn Observer>) {
        let function = self.function;
        observer.iter_mut().for_each(|observer| observer.block(&self.facts, block));
        for &inst in &function[block].insts {
            let op = function[inst].op;
            if let Op::Check(_) = op {
                observer.iter_mut().for_each(|observer| observer.inst(&self.facts, block, inst));
                self.facts.step(inst);
            } else if !matches!(op, Op::Bind(_)) {
                self.facts.step(inst);
                observer.iter_mut().for_each(|observer| observer.inst(&self.facts, block, inst));
            }
            if op == Op::Call(Callee::Function(self.subject.id)) {
                self.pass(function.entry(), &function[inst].args);
            }
        }

        observer.iter_mut().for_each(|observer| observer.end(&self.facts, block));
        let terminator = &function[block].terminator;
        let condition =
            terminator.operand().filter(|_| matches!(terminator, Terminator::Branch(..)));
        let truth = condition.filter(|_| observer.is_some()).and_then(|c| self.facts.truth(c));
        for (index, edge) in terminator.edges().iter().enumerate() {
            if truth == Some(index != 0) {
                continue;
            }
            self.reached[edge.block] = true;
            let is_watched = observer.is_some() && self.cfg.predecessors(edge.block).len() > 1;
            if is_watched || !edge.args.is_empty() {
                let mark = self.facts.mark();
                if let Some(condition) = condition {
                    self.facts.assume(condition, index == 0);
                }
                self.pass(edge.block, &edge.args);
                if let Some(observer) = observer.as_mut().filter(|_| is_watched) {
                    observer.edge(&mut self.facts, block, index);
                }
                self.facts.restore(mark);
            }
        }
    }

    /// Weakens what is known of the parameters of `target` until it holds of `args`.
    fn pass(&mut self, target: Block, args: &[Value]) {
        for (&param, &arg) in self.function[target].params.iter().zip(args) {
            let range = self.facts.fresh_range(arg);
            if self.params[param].passed.is_none() {
                let mut first = Assumption::new(range);
                first.bounds = match &self.params[param].assumed {
                    Some(assumed) => assumed.bounds.clone(),
                    None => self.candidates(target, arg),
                };
                self.params[param].passed = Some(first);
            }
            let (facts, passed) =
                (&self.facts, self.params[param].passed.as_mut().expect("it is set"));
            passed.range = passed.range.union(range);
            passed.bounds.retain(|bound| {
                facts.proves(arg, bound.gap, bound.limit)
                    || std::mem::take(&mut bound.gap) > 0 && facts.proves(arg, 0, bound.limit)
            });
        }
    }

    /// The bounds of `arg` that the parameter which receives it may keep.
    fn candidates(&self, target: Block, arg: Value) -> Bounds {
        if self.function[arg].ty != Type::Int || self.function[arg].op.floats() {
            return Bounds::new();
        }
        let near = self.facts.bounds(arg).take(3);
        let far = self.facts.bounds(arg).take(2).flat_map(|near| {
            self.facts
                .bounds(near.limit)
                .take(2)
                .map(move |far| Bound { gap: near.gap + far.gap, ..far })
        });
        let is_in_scope = |bound: &Bound| {
            let home = self.homes[bound.limit];
            home.is_some_and(|home| home != target && self.dominators.dominates(home, target))
        };
        let all = std::iter::once(Bound { limit: arg, gap: 0 }).chain(near).chain(far);
        all.filter(is_in_scope).take(MAX_BOUNDS).collect()
    }

    /// Weakens the assumptions that the last walk has broken, and says whether there were any.
    fn weaken(&mut self, gives_up: bool) -> bool {
        let mut is_broken = false;
        for &param in self.heads.iter().flat_map(|&head| &self.function[head].params) {
            is_broken |= self.params[param].weaken(gives_up);
        }
        is_broken
    }

    /// Narrowing: once the assumptions hold, replaces each by what the edges really passed, which
    /// is often a smaller range.
    fn narrow(&mut self, is_stable: bool) {
        for &param in self.heads.iter().flat_map(|&head| &self.function[head].params) {
            let state = &mut self.params[param];
            state.assumed = state.passed.take().filter(|_| is_stable);
        }
    }
}
