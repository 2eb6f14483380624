//! Matches values against a table of [`patterns`](crate::riscv::patterns).

use rvkit_isa as isa;
use smallvec::SmallVec;

use super::Selector;
use crate::backend::Reg;
use crate::ir::Value;
use crate::riscv::abi;
use crate::riscv::patterns::{Operand, Pattern, Step, Term};

/// What a pattern's leaves matched.
#[derive(Clone, Copy)]
struct Leaves {
    values: [Value; 2],
    constant: i32,
}

/// An instruction without its result: the operation, its immediate, and its operands.
type LastStep = (isa::Op, i32, SmallVec<[Reg; 2]>);

impl Selector<'_> {
    /// Adds all but the last step of the first pattern that matches `root`, and returns the last.
    pub(super) fn apply(&mut self, table: &[Pattern], root: Value) -> LastStep {
        let mut leaves = Leaves { values: [root; 2], constant: 0 };
        let pattern = table.iter().find(|pattern| {
            self.matches(&pattern.tree, root, true, &mut leaves)
                && pattern.conditions.iter().all(|term| term.evaluate(&[], leaves.constant) != 0)
        });
        let steps = pattern.expect("the tables cover every operation of lowered IR").steps;
        let mut pending = self.step(&steps[0], leaves, abi::ZERO);
        for step in &steps[1..] {
            let previous = self.compute(pending.0, pending.1, &pending.2);
            pending = self.step(step, leaves, previous);
        }
        pending
    }

    fn step(&mut self, step: &Step, leaves: Leaves, previous: Reg) -> LastStep {
        let count = 1 + usize::from(step.op.reads_rs2());
        let uses = [step.rs1, step.rs2].into_iter().take(count).map(|operand| match operand {
            Operand::Zero => abi::ZERO,
            Operand::Value(number) => self.operand(leaves.values[usize::from(number)]),
            Operand::Previous => previous,
        });
        (step.op, step.imm.evaluate(&[], leaves.constant), uses.collect())
    }

    fn matches(&self, term: &Term, value: Value, is_root: bool, leaves: &mut Leaves) -> bool {
        match *term {
            Term::Value(number) => {
                leaves.values[usize::from(number)] = value;
                true
            }
            Term::Constant => {
                self.source.as_const(value).map(|number| leaves.constant = number).is_some()
            }
            Term::Literal(number) => self.source.as_const(value) == Some(number),
            Term::Binary(op, left, right) => {
                let Some((_, a, b)) = self.source.as_binary(value).filter(|found| found.0 == op)
                else {
                    return false;
                };
                // An inner node that is shared, or has been hoisted, is better read than redone.
                let foldable =
                    is_root || self.use_counts[value] == 1 && self.homes[value] == Some(self.block);
                let mut both = |a, b| {
                    self.matches(left, a, false, leaves) && self.matches(right, b, false, leaves)
                };
                foldable && (both(a, b) || op.commutes() && both(b, a))
            }
        }
    }
}
