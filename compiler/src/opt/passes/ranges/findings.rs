//! The changes that the facts about one function allow.

use rustc_hash::FxHashSet;

use super::program::Flows;
use crate::ir::{BinOp, Block, Cfg, Function, Op, Range, Symbol, Terminator, Type, Value, Width};
use crate::opt::Level;
use crate::opt::analysis::constants::{Contents, Progression};
use crate::opt::analysis::ranges::{Facts, Observer, Subject, analyse};
use crate::opt::edit::{Appender, Duplicates, Emit, Replacements, code, size, take_edge};
use crate::opt::rules::{self, Match};

/// The largest block that is copied to save its branch.
const THREADED_SIZE: usize = 8;
/// The most jumps of one function that a run threads. Threading a long series of related tests
/// makes two parallel chains of blocks with edges between them, and repairing SSA form there is
/// quadratic.
const MAX_THREADS: usize = 200;
/// The longest stretch of constant bytes that is searched for a progression.
const SEARCHED_BYTES: i64 = 256;

/// What to change, collected while the function must stay as it is.
#[derive(Default)]
pub struct Findings {
    /// In the order of their blocks' instructions.
    rewrites: Vec<(Block, Value, Rewrite)>,
    constants: Vec<(Value, i32)>,
    param_ranges: Vec<(Value, Range)>,
    /// Blocks whose branch always takes the same edge.
    decided: Vec<(Block, usize)>,
    threads: Vec<Thread>,
}

/// An edge after which the next branch always goes the same way.
struct Thread {
    from: Block,
    /// The numbers of the edge, and of the one that follows it.
    edge: usize,
    onward: usize,
}

enum Rewrite {
    Rule(Match),
    /// A load from constant data, as a function of its index.
    Progression(Value, Progression),
    Passes,
    Fails,
}

/// What to change in a function, and what it hands to the rest of the program.
pub fn find(subject: &Subject, level: Level, contents: &Contents) -> (Findings, Flows) {
    let (found, flows, cfg) = (Findings::default(), Flows::default(), &subject.function.cfg());
    let mut finder = Finder { subject, cfg, level, contents, found, flows };
    analyse(subject, &mut finder);
    (finder.found, finder.flows)
}

struct Finder<'a> {
    subject: &'a Subject<'a>,
    cfg: &'a Cfg,
    level: Level,
    contents: &'a Contents,
    found: Findings,
    flows: Flows,
}

impl<'a> Finder<'a> {
    fn function(&self) -> &'a Function {
        self.subject.function
    }

    fn constant(&self, facts: &Facts, value: Value) -> Option<i32> {
        match self.function().as_binary(value) {
            Some((op, ..)) if op.compares() => facts.truth(value).map(i32::from),
            _ => facts
                .range(value)
                .single()
                .filter(|&n| n == 0 || self.function()[value].ty == Type::Int),
        }
    }

    fn rewrite(&self, facts: &Facts, inst: Value) -> Option<Rewrite> {
        let function = self.function();
        let args = &function[inst].args;
        match function[inst].op {
            Op::Check(_) => {
                Some(if facts.truth(args[0])? { Rewrite::Passes } else { Rewrite::Fails })
            }
            Op::Binary(op) => {
                let found = rules::find(
                    function,
                    (op, args[0], args[1]),
                    |v| facts.fresh_range(v),
                    |_| false,
                );
                found.filter(|found| !found.is_unconditional()).map(Rewrite::Rule)
            }
            Op::Load(access) if access.width == Width::Byte => {
                let (BinOp::Add, base, index) = function.as_binary(args[0])? else { return None };
                let Op::Address(Symbol::Data(data), start) = function[base].op else { return None };
                let (min, max) = facts.fresh_range(index).wide();
                if max - min >= SEARCHED_BYTES {
                    return None;
                }
                let offsets = (min..=max).map(|at| start.wrapping_add(at as i32));
                let Progression { first, step } =
                    self.contents.progression(self.subject.module, data, offsets, access)?;
                let first = first.wrapping_sub(step.wrapping_mul(min as i32));
                Some(Rewrite::Progression(index, Progression { first, step }))
            }
            _ => None,
        }
    }
}

impl Observer for Finder<'_> {
    fn block(&mut self, facts: &Facts, block: Block) {
        for &param in &self.function()[block].params {
            match self.constant(facts, param) {
                Some(number) => self.found.constants.push((param, number)),
                None => self.found.param_ranges.push((param, facts.range(param))),
            }
        }
    }

    fn inst(&mut self, facts: &Facts, block: Block, inst: Value) {
        self.flows.record(self.subject.module, self.function(), facts, inst);
        if self.function()[inst].ty != Type::Void
            && let Some(number) = self.constant(facts, inst)
        {
            self.found.constants.push((inst, number));
        } else if let Some(rewrite) = self.rewrite(facts, inst) {
            self.found.rewrites.push((block, inst, rewrite));
        }
    }

    fn end(&mut self, facts: &Facts, block: Block) {
        match self.function()[block].terminator {
            Terminator::Return(Some(value)) => {
                self.flows.record_result(self.subject.id, facts.fresh_range(value))
            }
            Terminator::Branch(condition, _) => {
                self.found
                    .decided
                    .extend(facts.truth(condition).map(|truth| (block, usize::from(!truth))));
            }
            _ => {}
        }
    }

    fn edge(&mut self, facts: &mut Facts, block: Block, index: usize) {
        let function = self.function();
        let edge = &function[block].terminator.edges()[index];
        let Terminator::Branch(condition, _) = function[edge.block].terminator else { return };
        let limit = if self.level == Level::Speed { THREADED_SIZE } else { 1 };
        // A copy of a header would give its loop a second way in.
        if self.cfg.is_cycle_head(edge.block)
            || function[edge.block].insts.len() > 4 * THREADED_SIZE
            || size(function, edge.block) > limit
        {
            return;
        }
        for (&param, &arg) in function[edge.block].params.iter().zip(&edge.args) {
            facts.define_param(param, facts.fresh_range(arg));
            if let Some(truth) = facts.truth(arg) {
                facts.assume(param, truth);
            }
        }
        code(function, edge.block).for_each(|inst| facts.step(inst));
        if let Some(truth) = facts.truth(condition) {
            self.found.threads.push(Thread { from: block, edge: index, onward: (!truth).into() });
        }
    }
}

impl Findings {
    /// Makes the changes.
    pub fn apply(self, function: &mut Function) {
        let mut replacements = Replacements::default();
        for rewrites in self.rewrites.chunk_by(|a, b| a.0 == b.0) {
            rewrite_block(function, rewrites, &mut replacements);
            function.is_cleaned_up = false;
        }
        for (value, number) in self.constants {
            replacements.insert(value, function.constant(Op::Const(number), function[value].ty));
        }
        replacements.apply(function);
        function
            .param_ranges
            .extend(self.param_ranges.into_iter().filter(|known| known.1 != Range::ANY));

        let mut duplicates = Duplicates::default();
        let is_decided: FxHashSet<Block> = self.decided.iter().map(|decided| decided.0).collect();
        for Thread { from, edge, onward } in self.threads.into_iter().take(MAX_THREADS) {
            if !is_decided.contains(&function[from].terminator.edges()[edge].block) {
                let copy = duplicates.copy_for_edge(function, from, edge);
                take_edge(function, copy, onward);
            }
        }
        self.decided.into_iter().for_each(|(block, index)| take_edge(function, block, index));
        duplicates.repair(function);
    }
}

fn rewrite_block(
    function: &mut Function,
    rewrites: &[(Block, Value, Rewrite)],
    replacements: &mut Replacements,
) {
    let block = rewrites[0].0;
    let mut rewrites = rewrites.iter().peekable();
    for inst in std::mem::take(&mut function[block].insts) {
        let mut emit = Appender { span: function[inst].span, function, block };
        match rewrites.next_if(|rewrite| rewrite.1 == inst).map(|rewrite| &rewrite.2) {
            None => function[block].insts.push(inst),
            Some(Rewrite::Rule(found)) => replacements.insert(inst, found.build(&mut emit)),
            Some(&Rewrite::Progression(index, Progression { first, step })) => {
                let scaled = emit.binary_with(BinOp::Mul, index, step);
                replacements.insert(inst, emit.binary_with(BinOp::Add, scaled, first));
            }
            Some(Rewrite::Passes) => {}
            Some(Rewrite::Fails) => {
                function[inst].args[0] = function.int(0);
                function[block].insts.push(inst);
            }
        }
    }
}
