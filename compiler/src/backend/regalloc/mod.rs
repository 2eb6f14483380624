//! The register allocator.
//!
//! 1. [`coalesce`] merges the registers of each copy whose live ranges do not overlap, and [`sink`]
//!    removes some of the others.
//! 2. [`early_exit`] gives values new names where a function first needs a frame.
//! 3. [`assign`] gives each virtual register one of the machine's, or asks for it to be split.
//! 4. [`split`] cuts those into pieces joined through memory, and step 3 is repeated. A piece that
//!    keeps failing ends up as short as one instruction, and then evicts whatever is in its way.
//! 5. [`rewrite`] puts the machine's registers in, with the copies that calls need.
//!
//! A register whose live ranges would take too long to find is kept in memory, which needs none.

mod assign;
#[cfg(test)]
mod checker;
mod coalesce;
mod early_exit;
mod plan;
mod rewrite;
mod sink;
mod split;
mod timeline;

use super::liveness::Liveness;
use super::{Cfg, Function, Goal, Kind, Machine, Reg, Slot};

/// After this many rounds, a register that gets no home is simply reloaded at every use.
const PLANNED_ROUNDS: u32 = 4;

pub fn run<Op: Clone + Eq>(
    function: &mut Function<Op>,
    cfg: &Cfg,
    machine: &Machine,
    goal: Goal,
    schedule: impl FnOnce(&mut Function<Op>, &Cfg),
) {
    let weights = match goal {
        Goal::Speed => cfg.frequency.clone(),
        Goal::Size => vec![1.0; cfg.order.len()],
    };
    coalesce::run(function, cfg, &weights);
    sink::run(function, cfg);
    schedule(function, cfg);
    let mut liveness = Liveness::bounded(function, cfg, |_| true);
    let framed = early_exit::framed_blocks(function, cfg, machine, goal);
    if liveness.skipped.is_empty() && early_exit::rename(function, cfg, &liveness, &framed) {
        liveness = Liveness::bounded(function, cfg, |_| true);
    }
    let frame_frequency = early_exit::frame_frequency(function, cfg, &framed);
    let mut origins = origins(function);
    for round in 0.. {
        let context = Context {
            function,
            cfg,
            liveness: &liveness,
            weights: &weights,
            origins: &origins,
            goal,
            framed: &framed,
            frame_frequency,
        };
        let outcome = match liveness.skipped.as_slice() {
            [] => assign::run(&context, machine, round < PLANNED_ROUNDS),
            skipped => Err(skipped.iter().map(|&reg| split::everywhere(&context, reg)).collect()),
        };
        match outcome {
            Ok(homes) => return rewrite::run(function, &homes, &origins),
            Err(plans) => plan::apply(function, cfg, &mut origins, plans),
        }
        liveness = Liveness::bounded(function, cfg, |_| true);
    }
}

/// What one round of allocation reads.
struct Context<'a, Op> {
    function: &'a Function<Op>,
    cfg: &'a Cfg,
    liveness: &'a Liveness,
    /// The cost of an instruction in each block.
    weights: &'a [f32],
    origins: &'a [Origin<Op>],
    goal: Goal,
    /// The blocks that are expected to run with a frame, and how often they are entered.
    framed: &'a [bool],
    frame_frequency: f32,
}

impl<Op> Context<'_, Op> {
    /// The cost of an instruction beside the one numbered `inst`.
    fn weight(&self, inst: u32) -> f32 {
        self.weights[self.liveness.block(inst).index()]
    }
}

/// What a virtual register inherits from the one that it is a piece of.
#[derive(Clone)]
struct Origin<Op> {
    backing: Backing<Op>,
    stage: Stage,
}

/// Where a value comes from when it is not in a register.
#[derive(Clone)]
enum Backing<Op> {
    /// It has not been split, so it is always in a register.
    None,
    Slot(Slot),
    Constant(Op),
}

/// How far a register has been split.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Whole,
    Split,
    SplitTwice,
    /// It lives only between one instruction and its reload or spill.
    Shortest,
}

/// The origins before any splitting. A register that only ever holds one constant needs no slot.
fn origins<Op: Clone + Eq>(function: &Function<Op>) -> Vec<Origin<Op>> {
    let mut constants: Vec<Option<Option<&Op>>> = vec![None; function.registers()];
    for inst in function.insts() {
        let op = if let Kind::Constant(op) = &inst.kind { Some(op) } else { None };
        for reg in inst.defs.iter().copied().map(Reg::index) {
            constants[reg] = Some(op.filter(|_| constants[reg].is_none_or(|other| other == op)));
        }
    }
    let backing = |op: Option<&Op>| op.cloned().map_or(Backing::None, Backing::Constant);
    constants
        .into_iter()
        .map(|op| Origin { backing: backing(op.flatten()), stage: Stage::Whole })
        .collect()
}

/// Disjoint sets of small numbers.
struct UnionFind(Vec<u32>);

impl UnionFind {
    fn new(count: usize) -> UnionFind {
        UnionFind((0..count as u32).collect())
    }

    /// Adds a set with one new member.
    fn add(&mut self) -> usize {
        self.0.push(self.0.len() as u32);
        self.0.len() - 1
    }

    /// The member that stands for `member`'s set.
    fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    /// Moves all of `member`'s set into `into`'s.
    fn merge(&mut self, member: usize, into: usize) {
        let (member, into) = (self.find(member), self.find(into));
        self.0[member] = into as u32;
    }
}
