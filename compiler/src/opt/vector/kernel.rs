//! Covers lane expressions with the fewest vector instructions.

use rustc_hash::FxHashMap;
use rvkit_isa::vector::Shape;
use rvkit_isa::{Op, Operand};

use super::lanes::{Expr, Hole, Lanes, Node};
use super::patterns::{Filling, Reduction, matches};
use crate::ir::Value;

/// Straight-line vector code, before it has registers.
pub struct Kernel {
    pub(super) steps: Vec<Step>,
    pub(super) totals: usize,
}

/// One instruction.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub op: Op,
    /// What `vd` holds beforehand: a store's data, or an operand that the instruction overwrites.
    pub old: Option<Place>,
    pub element: Option<Place>,
    pub source: Option<Source>,
}

/// Where a vector is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// The result of the step with this index.
    Step(usize),
    /// The register of the reduction with this index.
    Total(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    Vector(Place),
    Scalar(Value),
    Constant(i32),
}

impl Kernel {
    /// Code that adds to each of `reductions`, and makes `stores` (an address and its data) after
    /// all of its loads. `None` if no instruction computes some part.
    pub fn select(
        lanes: &mut Lanes,
        reductions: &[Reduction],
        stores: &[(Value, Node)],
    ) -> Option<Kernel> {
        let (choices, done) = Default::default();
        let mut cover = Cover { lanes, choices, done, mask: None, steps: Vec::new() };
        for (index, &Reduction { op, contribution }) in reductions.iter().enumerate() {
            let (element, total) = (cover.compute(contribution)?, Place::Total(index));
            cover.push(op, Some(total), Some(element), Some(Source::Vector(total)));
        }
        let data: Vec<Place> =
            stores.iter().map(|&(_, data)| cover.compute(data)).collect::<Option<_>>()?;
        for (&(address, _), data) in stores.iter().zip(data) {
            cover.push(Op::Vse32V, Some(data), None, Some(Source::Scalar(address)));
        }
        Some(Kernel { steps: cover.steps, totals: reductions.len() })
    }

    /// The number of instructions.
    pub fn cost(&self) -> usize {
        self.steps.len()
    }
}

#[derive(Clone, Copy)]
struct Choice {
    op: Op,
    filling: Filling,
    /// In quarters of an instruction, operands included. A register operand costs a quarter more
    /// than an immediate.
    cost: u32,
}

const INSTRUCTION: u32 = 4;

struct Cover<'a> {
    lanes: &'a mut Lanes,
    choices: FxHashMap<Node, Option<Choice>>,
    done: FxHashMap<Node, Place>,
    /// The test that `v0` holds.
    mask: Option<Node>,
    steps: Vec<Step>,
}

impl Cover<'_> {
    fn choose(&mut self, node: Node) -> Option<Choice> {
        if let Some(&known) = self.choices.get(&node) {
            return known;
        }
        // A move instruction matches any node, with that node as its operand. Skip it, or the
        // search
        // would never end.
        self.choices.insert(node, None);
        let is_test = matches!(self.lanes.expr(node), Expr::Compare(..));
        let candidates =
            matches(self.lanes, if is_test { Shape::Compare } else { Shape::Map }, node);
        let priced = candidates.into_iter().filter_map(|(op, filling)| self.price(op, filling));
        let best = priced.min_by_key(|choice| choice.cost);
        self.choices.insert(node, best);
        best
    }

    fn price(&mut self, op: Op, filling: Filling) -> Option<Choice> {
        let mut cost = INSTRUCTION;
        for hole in [Hole::Element, Hole::Source, Hole::Old, Hole::Mask] {
            let Some(node) = filling.get(hole) else { continue };
            let operand = match self.lanes.expr(node) {
                _ if hole == Hole::Source && !takes_vector_source(op) => {
                    self.scalar(op, node)?;
                    u32::from(op.reads_rs1())
                }
                Expr::Load(_) => INSTRUCTION,
                _ => self.choose(node)?.cost,
            };
            cost = cost.saturating_add(operand);
        }
        Some(Choice { op, filling, cost })
    }

    /// `node` as the register or the immediate of `op`.
    fn scalar(&self, op: Op, node: Node) -> Option<Source> {
        match (self.lanes.expr(node), op.immediate()) {
            (Expr::Scalar(value), None) => Some(Source::Scalar(value)),
            (Expr::Constant(number), field) if field.is_none_or(|it| it.fits(number as i32)) => {
                Some(Source::Constant(number as i32))
            }
            _ => None,
        }
    }

    fn compute(&mut self, node: Node) -> Option<Place> {
        if let Some(&place) = self.done.get(&node) {
            return Some(place);
        }
        let place = match self.lanes.expr(node) {
            Expr::Load(address) => self.push(Op::Vle32V, None, None, Some(Source::Scalar(address))),
            _ => self.apply(node)?,
        };
        self.done.insert(node, place);
        Some(place)
    }

    /// Adds the chosen instruction for `node`, after those for its operands.
    fn apply(&mut self, node: Node) -> Option<Place> {
        let Choice { op, filling, .. } = self.choose(node)?;
        // Each operand was priced, so it can be computed.
        let mut vector = |hole| self.compute(filling.get(hole)?);
        let (element, old) = (vector(Hole::Element), vector(Hole::Old));
        let source = match takes_vector_source(op) {
            true => vector(Hole::Source).map(Source::Vector),
            false => filling.get(Hole::Source).and_then(|source| self.scalar(op, source)),
        };
        if let Some(test) = filling.get(Hole::Mask).filter(|&test| self.mask != Some(test)) {
            self.apply(test)?;
            self.mask = Some(test);
        }
        Some(self.push(op, old, element, source))
    }

    fn push(
        &mut self,
        op: Op,
        old: Option<Place>,
        element: Option<Place>,
        source: Option<Source>,
    ) -> Place {
        self.steps.push(Step { op, old, element, source });
        Place::Step(self.steps.len() - 1)
    }
}

fn takes_vector_source(op: Op) -> bool {
    op.operands().contains(&Operand::Vs1)
}
