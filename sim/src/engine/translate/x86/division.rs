//! Terms that divide, or want the high half of a 64-bit product. Those instructions need `rdx` and
//! `rax`, so the whole term is worked out in them.

use rvkit_isa::Reg;

use super::X86;
use super::abi::RDX;
use super::arithmetic::needs_rdx;
use super::assembler::Operand;
use crate::engine::translate::emit::{Emitter, Location, Selector};
use crate::engine::translate::region::{Operation, Term, Terms};

/// A select's test, and the way that it has gone.
type Decided = Option<(Term, bool)>;

pub fn is_for_rdx(terms: &Terms, term: Term) -> bool {
    terms.sized(term).is_some_and(|(operation, width)| {
        matches!(operation, Operation::Binary(op, ..) if needs_rdx(op, width))
            || operation.operands().any(|operand| is_for_rdx(terms, operand))
    })
}

impl Selector<'_, X86> {
    pub(super) fn write_through_rdx(&mut self, rd: Reg, term: Term) {
        self.vacate(RDX);
        self.evaluate_in_rdx(term, 0, None);
        self.define(rd, Some(RDX), true, |asm, to| asm.code.copy(to, RDX));
    }

    /// Works out any term into `rdx`, keeping right operands in the scratch page from `depth` on.
    /// A select becomes a branch, inside which the `decided` test is known.
    fn evaluate_in_rdx(&mut self, term: Term, depth: usize, decided: Decided) {
        let term = self.resolve(term, decided);
        let Some((operation, width)) = self.terms.sized(term) else {
            let from = self.operand(term);
            return self.asm.code.copy(RDX, from);
        };
        let outer = self.asm.code.set_width(width);
        match operation {
            Operation::Unary(op, operand) => {
                self.evaluate_in_rdx(operand, depth, decided);
                self.asm.code.unary(op, RDX, RDX.into());
            }
            Operation::Binary(op, left, right) => {
                let (left, right) = self.operands(left, right, depth, decided);
                self.asm.code.binary(op, RDX, left, right);
            }
            Operation::Compare(op, left, right) => {
                let (left, right) = self.operands(left, right, depth, decided);
                self.asm.code.set_if(op, RDX, left, right);
            }
            Operation::Select { test, then, otherwise } => {
                let (op, left, right, _) = self.terms.comparison(test);
                let (left, right) = self.operands(left, right, depth, decided);
                let condition = self.asm.code.compare(op, left, right);
                let done = self.asm.label();
                // Meanings this large select only for corner cases.
                let corner = self.aside(|selector| {
                    selector.evaluate_in_rdx(then, depth, Some((test, true)));
                    selector.asm.jump(done);
                });
                self.asm.jump_if(condition, corner);
                self.evaluate_in_rdx(otherwise, depth, Some((test, false)));
                self.asm.bind(done);
            }
        }
        self.asm.code.set_width(outer);
    }

    fn operands(
        &mut self,
        left: Term,
        right: Term,
        depth: usize,
        decided: Decided,
    ) -> (Operand, Operand) {
        let [left, right] = [left, right].map(|term| self.resolve(term, decided));
        let right = if let Term::Computed(_) = right {
            let slot = self.asm.code.operand(Location::operand(depth));
            self.evaluate_in_rdx(right, depth, decided);
            self.asm.code.copy(slot, RDX);
            slot
        } else {
            self.operand(right)
        };
        // Nothing takes two constants, which a decided select can leave.
        let are_constant = matches!(left, Term::Constant(_)) && right.is_constant();
        if are_constant || matches!(left, Term::Computed(_)) {
            self.evaluate_in_rdx(left, depth + 1, decided);
            return (RDX.into(), right);
        }
        (self.operand(left), right)
    }

    fn resolve(&self, term: Term, decided: Decided) -> Term {
        match (self.terms.operation(term), decided) {
            (Some(Operation::Select { test, then, otherwise }), Some((known, holds)))
                if test == known =>
            {
                if holds {
                    then
                } else {
                    otherwise
                }
            }
            _ => term,
        }
    }

    /// A register or a constant, where it is now.
    pub(super) fn operand(&mut self, leaf: Term) -> Operand {
        self.asm.code.operand(self.location(leaf))
    }
}
