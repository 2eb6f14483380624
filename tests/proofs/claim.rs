//! What a row of each table claims, in terms of the IR's and the instruction set's own meanings.

use std::fmt;

use rvkit::compiler::ir::BinOp;
use rvkit::compiler::opt::rules::{Rule, Term, Variable};
use rvkit::compiler::riscv::patterns::{Operand, Pattern};
use rvkit::isa::semantics::{Domain, Effect, Inputs, effect};

/// A word for each of a row's variables.
pub type Words<W> = [W; Variable::ALL.len()];

#[derive(Clone, Copy)]
pub enum Claim {
    /// The result equals the pattern.
    Rewrite(Rule),
    /// The instructions can be encoded, and compute the tree.
    Value(Pattern),
    /// They can be encoded, and end in a branch that is taken just when the tree is not zero.
    Branch(Pattern),
}

impl Claim {
    /// 1 for `words` that meet the row's conditions and yet break it, and otherwise 0.
    pub fn violation<D: Domain>(&self, d: &mut D, words: &Words<D::Word>) -> D::Word {
        let (conditions, mut wanted) = match self {
            Claim::Rewrite(rule) => (vec![rule.condition], rule.pattern.evaluate(d, words)),
            Claim::Value(row) | Claim::Branch(row) => {
                (row.conditions.to_vec(), row.tree.evaluate(d, words))
            }
        };
        if let Claim::Branch(_) = self {
            wanted = truth(d, wanted);
        }
        let (got, misfit) = match self {
            Claim::Rewrite(rule) => (rule.result.evaluate(d, words), d.constant(0)),
            Claim::Value(row) | Claim::Branch(row) => execute(d, row, words),
        };
        let differs = BinOp::Ne.apply(d, wanted, got);
        let broken = BinOp::Or.apply(d, differs, misfit);
        conditions.iter().fold(broken, |broken, condition| {
            let value = condition.evaluate(d, words);
            let holds = truth(d, value);
            BinOp::And.apply(d, broken, holds)
        })
    }

    /// Whether it multiplies or divides.
    pub fn is_nonlinear(&self) -> bool {
        fn is_nonlinear(term: &Term) -> bool {
            matches!(*term, Term::Binary(op, left, right)
                if op == BinOp::Mul || op.divides() || is_nonlinear(left) || is_nonlinear(right))
        }
        match self {
            Claim::Rewrite(rule) => is_nonlinear(&rule.pattern),
            Claim::Value(row) | Claim::Branch(row) => is_nonlinear(&row.tree),
        }
    }
}

/// The last step's result, which for a branch is whether it is taken, and whether some immediate
/// does not fit its instruction.
fn execute<D: Domain>(d: &mut D, row: &Pattern, words: &Words<D::Word>) -> (D::Word, D::Word) {
    let zero = d.constant(0);
    let (mut previous, mut misfit) = (zero, zero);
    for step in row.steps {
        let [rs1, rs2] = [step.rs1, step.rs2].map(|operand| match operand {
            Operand::Zero => zero,
            Operand::Value(variable) => words[variable as usize],
            Operand::Previous => previous,
        });
        let imm = step.imm.evaluate(d, words);
        if let Some((range, _)) = step.op.immediate().and_then(|operand| operand.immediates()) {
            let [least, most] = [*range.start(), *range.end()].map(|end| d.constant(end as u64));
            for (low, high) in [(imm, least), (most, imm)] {
                let is_outside = BinOp::Lt.apply(d, low, high);
                misfit = BinOp::Or.apply(d, misfit, is_outside);
            }
        }
        previous = match effect(d, step.op, Inputs { rs1, rs2, imm, pc: zero }) {
            Effect::Write(result) => result,
            Effect::Branch { taken, .. } => d.word(taken),
            _ => panic!("`{}` neither computes nor branches", step.op.mnemonic()),
        };
    }
    (previous, misfit)
}

fn truth<D: Domain>(d: &mut D, word: D::Word) -> D::Word {
    let zero = d.constant(0);
    BinOp::Ne.apply(d, word, zero)
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (table, row) = match self {
            Claim::Rewrite(rule) => return write!(f, "rewrite {rule}"),
            Claim::Value(row) => ("value", row),
            Claim::Branch(row) => ("branch", row),
        };
        write!(f, "{table} {row}")
    }
}
