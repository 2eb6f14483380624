//! Range and nullness analysis of one function.
//!
//! A walk down the dominator tree collects [`Facts`] from definitions, branches and checks. The
//! parameters of loop headers start with what their first edge passes, and are weakened from
//! walk to walk until every edge agrees. A last walk then shows the facts to an [`Observer`].

mod facts;
mod interval;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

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

/// After so many walks, an assumption that breaks is given up, and after so many, all are.
const PATIENT_WALKS: usize = 6;
const MAX_WALKS: usize = 14;
/// The stop on the way to no limit, low enough for the sum of two such numbers not to wrap.
const LARGE: i32 = (1 << 30) - 1;
const MAX_BOUNDS: usize = 4;

/// Analyses a function for `observer`.
pub fn analyse(subject: &Subject, observer: &mut impl Observer) {
    let (function, cfg) = (subject.function, subject.function.cfg());
    let mut walker = Walker::new(subject, &cfg);
    let calls_itself = |inst: Value| function[inst].op == Op::Call(Callee::Function(subject.id));
    if subject.arguments.is_some() && super::calls::instructions(function).any(calls_itself) {
        walker.heads.push(function.entry());
    }
    if !walker.heads.is_empty() {
        let is_stable = (0..MAX_WALKS).any(|walk| {
            walker.walk(None);
            !walker.weaken(walk >= PATIENT_WALKS)
        });
        walker.settle(is_stable);
    }
    walker.walk(Some(observer));
}

/// As [`analyse`], in one walk: of the parameters of loops it knows only the recorded ranges.
pub fn recall(subject: &Subject, observer: &mut impl Observer) {
    Walker::new(subject, &subject.function.cfg()).walk(Some(observer));
}

/// What holds of a block parameter.
#[derive(Clone)]
struct Assumption {
    range: Range,
    bounds: SmallVec<[Bound; MAX_BOUNDS]>,
    /// How often the range has had to grow.
    widenings: u8,
}

struct Walker<'a> {
    subject: &'a Subject<'a>,
    function: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    homes: SecondaryMap<Value, Option<Block>>,
    facts: Facts<'a>,
    /// What the edges seen in this walk have passed to each parameter.
    passed: SecondaryMap<Value, Option<Box<Assumption>>>,
    /// What the walk takes for granted of the parameters of `heads`.
    assumed: SecondaryMap<Value, Option<Box<Assumption>>>,
    reached: SecondaryMap<Block, bool>,
    /// The blocks that a later one leads to.
    heads: Vec<Block>,
}

impl<'a> Walker<'a> {
    fn new(subject: &'a Subject<'a>, cfg: &'a Cfg) -> Walker<'a> {
        let function = subject.function;
        Walker {
            subject,
            function,
            cfg,
            dominators: cfg.dominators(),
            homes: function.homes(cfg.order()),
            facts: Facts::new(subject.module, function),
            passed: function.value_map(),
            assumed: function.value_map(),
            reached: SecondaryMap::new(),
            heads: cfg.order().iter().copied().filter(|&block| cfg.is_cycle_head(block)).collect(),
        }
    }

    /// Without an observer, it follows even edges that seem impossible, since the assumptions
    /// are not yet sound. Every loop then makes progress in every walk.
    fn walk(&mut self, mut observer: Option<&mut dyn Observer>) {
        let (function, dominators) = (self.function, self.dominators);
        for &param in dominators.preorder().iter().flat_map(|&block| &function[block].params) {
            self.passed[param] = None;
        }
        self.reached.clear();
        self.reached[function.entry()] = true;
        for (index, &param) in function.params().iter().enumerate() {
            let range = self.subject.arguments.map_or(Range::ANY, |ranges| ranges[index]);
            self.passed[param] = Some(Assumption::new(range));
        }

        let mut marks = Vec::new();
        for &block in dominators.preorder() {
            if let Some(&mark) = marks.get(dominators.depth(block)) {
                marks.truncate(dominators.depth(block));
                self.facts.restore(mark);
            }
            marks.push(self.facts.mark());
            if self.reached[block] || self.is_entered_sideways(block) {
                self.enter(block, observer.is_some());
                self.visit(block, &mut observer);
            }
        }
        self.facts.restore(marks[0]);
    }

    /// Whether `block` heads a cycle that has a second way in, which the walk meets later.
    fn is_entered_sideways(&self, block: Block) -> bool {
        let cfg = self.cfg;
        cfg.predecessors(block).iter().any(|&from| {
            cfg.position(from) > cfg.position(block) && !self.dominators.dominates(block, from)
        })
    }

    fn enter(&mut self, block: Block, is_settled: bool) {
        let function = self.function;
        // What the only way in says of older values still holds after a way round.
        if let [from, ref others @ ..] = *self.cfg.predecessors(block)
            && others.iter().all(|&other| self.dominators.dominates(block, other))
            && let Terminator::Branch(condition, edges) = &function[from].terminator
        {
            self.facts.assume(*condition, edges[0].block == block);
        }
        let is_head = self.cfg.is_cycle_head(block) || self.heads.last() == Some(&block);
        for &param in &function[block].params {
            if is_head && !is_settled {
                let passed = self.passed[param].clone().unwrap_or(Assumption::new(Range::ANY));
                let assumed = self.assumed[param].get_or_insert_with(|| passed.clone());
                assumed.range = assumed.range.union(passed.range);
            }
            let known = if is_head { &self.assumed[param] } else { &self.passed[param] };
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
            let is_watched =
                observer.is_some() && self.cfg.predecessors(edge.block).len() > 1;
            if is_watched || !edge.args.is_empty() {
                let mark = self.facts.mark();
                condition
                    .into_iter()
                    .for_each(|condition| self.facts.assume(condition, index == 0));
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
            if self.passed[param].is_none() {
                let mut first = Assumption::new(range);
                first.bounds = match &self.assumed[param] {
                    Some(assumed) => assumed.bounds.clone(),
                    None => self.candidates(target, arg),
                };
                self.passed[param] = Some(first);
            }
            let (facts, passed) = (&self.facts, self.passed[param].as_mut().expect("just set"));
            passed.range = passed.range.union(range);
            passed.bounds.retain(|bound| {
                facts.proves(arg, bound.gap, bound.limit)
                    || std::mem::take(&mut bound.gap) > 0 && facts.proves(arg, 0, bound.limit)
            });
        }
    }

    /// The bounds of `arg` that the parameter which receives it may keep.
    fn candidates(&self, target: Block, arg: Value) -> SmallVec<[Bound; MAX_BOUNDS]> {
        if self.function[arg].ty != Type::Int || self.function[arg].op.floats() {
            return SmallVec::new();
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
            if let (Some(assumed), Some(passed)) = (&mut self.assumed[param], &self.passed[param]) {
                let has_grown = assumed.widen(passed.range);
                let has_fewer_bounds = assumed.bounds != passed.bounds;
                assumed.bounds.clone_from(&passed.bounds);
                if gives_up && (has_grown || has_fewer_bounds) {
                    *assumed = Assumption::new(if has_grown { Range::ANY } else { assumed.range });
                }
                is_broken |= has_grown || has_fewer_bounds;
            }
        }
        is_broken
    }

    /// Takes what was really passed under sound assumptions, which is often less.
    fn settle(&mut self, is_stable: bool) {
        for &param in self.heads.iter().flat_map(|&head| &self.function[head].params) {
            self.assumed[param] = self.passed[param].take().filter(|_| is_stable);
        }
    }
}

impl Assumption {
    fn new(range: Range) -> Box<Assumption> {
        Box::new(Assumption { range, bounds: SmallVec::new(), widenings: 0 })
    }

    /// Grows to hold `range`, by more each time, and says whether it had to.
    fn widen(&mut self, range: Range) -> bool {
        let old = self.range;
        self.range = old.union(range);
        if self.range == old {
            return false;
        }
        self.widenings += 1;
        if self.widenings > 1 && range.min < old.min {
            let stops = [0, -1, -LARGE];
            self.range.min = stops.into_iter().find(|&stop| stop <= range.min).unwrap_or(i32::MIN);
        }
        if self.widenings > 1 && range.max > old.max {
            self.range.max = if range.max <= LARGE { LARGE } else { i32::MAX };
        }
        true
    }
}
