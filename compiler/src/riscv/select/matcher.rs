//! Matches values against a table of [`patterns`](crate::riscv::patterns).

use rvkit_isa as isa;
use rvkit_isa::semantics::Concrete;
use smallvec::SmallVec;

use super::Selector;
use crate::backend::Reg;
use crate::ir::Value;
use crate::opt::rules::{Term, Variable};
use crate::riscv::abi;
use crate::riscv::patterns::{BRANCHES, Operand, Pattern, Step};

/// What a pattern's variables matched, in the order of [`Variable::ALL`].
#[derive(Clone, Copy)]
struct Leaves {
    values: [Value; Variable::ALL.len()],
    numbers: [u32; Variable::ALL.len()],
}

impl Leaves {
    fn evaluate(&self, term: &Term) -> i32 {
        term.evaluate(&mut Concrete, &self.numbers) as i32
    }
}

/// An instruction without its result: the operation, its immediate, and its operands.
type LastStep = (isa::Op, i32, SmallVec<[Reg; 2]>);

impl Selector<'_> {
    /// The branch that is taken if `condition` is nonzero.
    pub(super) fn test(&mut self, condition: Value) -> LastStep {
        // The last row only reads the condition.
        let first = if self.roots.settled.contains(condition) { BRANCHES.len() - 1 } else { 0 };
        self.apply(&BRANCHES[first..], condition)
    }

    /// Adds all but the last step of the first pattern that matches `root`, and returns the last.
    pub(super) fn apply(&mut self, table: &[Pattern], root: Value) -> LastStep {
        let mut leaves = Leaves { values: [root; _], numbers: [0; _] };
        let pattern = table.iter().find(|pattern| {
            self.matches(&pattern.tree, root, true, &mut leaves)
                && pattern.conditions.iter().all(|term| leaves.evaluate(term) != 0)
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
            Operand::Value(variable) => self.operand(leaves.values[variable as usize]),
            Operand::Previous => previous,
        });
        (step.op, leaves.evaluate(&step.imm), uses.collect())
    }

    fn matches(&self, term: &Term, value: Value, is_root: bool, leaves: &mut Leaves) -> bool {
        match *term {
            Term::Variable(variable) => {
                let number = self.source.as_const(value);
                leaves.values[variable as usize] = value;
                leaves.numbers[variable as usize] = number.unwrap_or_default() as u32;
                number.is_some() || !variable.is_constant()
            }
            Term::Number(number) => self.source.as_const(value) == Some(number),
            Term::Log2(_) => false,
            Term::Binary(op, left, right) => {
                let Some((_, a, b)) = self.source.as_binary(value).filter(|found| found.0 == op)
                else {
                    return false;
                };
                // An operand is folded in only if this is its one use and it is in this block. One
                // that is shared, or was hoisted out of a loop, would otherwise be computed again.
                let foldable = is_root
                    || self.use_counts[value] == 1
                        && self.homes[value] == Some(self.block)
                        && self.can_delay(value);
                let mut both = |a, b| {
                    self.matches(left, a, false, leaves) && self.matches(right, b, false, leaves)
                };
                foldable && (both(a, b) || op.commutes() && both(b, a))
            }
        }
    }
}
