//! Choosing the instructions for integer terms.

use iced_x86::Code::*;
use rvkit_isa::semantics::{Binary, Width};
use rvkit_isa::{Reg, Xlen};

use super::X86;
use super::abi::{FUEL, RAX, RDX, operand_slot};
use super::arithmetic::{needs_rdx, spares_rax};
use super::assembler::{Assembler, Condition, Operand, address};
use crate::engine::translate::emit::{Emitter, Host, Location, Selector, Skipped};
use crate::engine::translate::region::{Operation, Term};
use crate::engine::translate::scratch::Scratch;

/// The operand slot that holds [`Term::Loaded`].
pub const LOADED: usize = Scratch::OPERANDS - 1;

/// A select's test, and the way that it has gone.
type Decided = Option<(Term, bool)>;

impl Selector<'_, X86> {
    pub(super) fn write(&mut self, rd: Reg, term: Term) {
        if term.is_leaf() {
            return self.assign(rd, term);
        }
        // An RV64 `addw` is an `add` of 32 bits, and then an extension in place.
        let inner = self.terms.unextended(term).filter(|inner| !inner.is_leaf());
        let (operation, width) = self.terms.sized(inner.unwrap_or(term)).expect("it is computed");
        let define = |selector: &mut Self, hint: Location, may_bypass, compute: &dyn Fn(&mut Assembler, Host)| {
            selector.define(rd, hint.host(), may_bypass, |asm, to| {
                asm.code.at(width, |code| compute(code, to));
                if inner.is_some() {
                    asm.code.extend(to, to.into(), Width::Word, true);
                }
            });
        };
        match operation {
            Operation::Unary(op, operand @ Term::Reg(_)) => {
                let from = self.source(operand);
                define(self, from, true, &|code, to| {
                    let from = code.operand(from);
                    code.unary(op, to, from);
                });
            }
            Operation::Binary(op, left, right) if left.is_leaf() && right.is_leaf() && !needs_rdx(op, width) => {
                let (left, right) = (self.source(left), self.source(right));
                let operands = self.asm.code.at(width, |code| [left, right].map(|it| code.operand(it)));
                let may_bypass = spares_rax(op, operands[1]);
                define(self, left, may_bypass, &|code, to| code.binary(op, to, operands[0], operands[1]));
            }
            Operation::Compare(op, left, right) if left.is_leaf() && right.is_leaf() => {
                let [left, right] = [left, right].map(|leaf| self.source_operand(leaf));
                self.define(rd, None, true, |asm, to| asm.code.set_if(op, to, left, right));
            }
            Operation::Scaled { base, index, shift } => {
                let (base, offset) = match base {
                    Term::Reg(base) => (Some(self.resident(base)), 0),
                    _ => (None, self.terms.summands(base).1 as i32),
                };
                let index = self.index(index);
                let sum = address(base, Some((index, 1 << shift)), offset);
                define(self, Location::Host(index), true, &|code, to| code.op2(Lea_r32_m, to, sum));
            }
            Operation::Select { test, then, otherwise }
                if inner.is_none() && self.select_without_jump(test, then, otherwise).is_some() =>
            {
                self.define(rd, None, true, |asm, to| asm.code.copy(to, RAX));
            }
            _ => {
                self.vacate(RDX);
                self.evaluate(term, 0, None);
                self.define(rd, Some(RDX), true, |asm, to| asm.code.copy(to, RDX));
            }
        }
    }

    /// Sets the flags for a branch, and gives the condition under which it is taken.
    pub(super) fn test(&mut self, test: Term) -> Condition {
        let (op, left, right, _) = self.terms.comparison(test);
        let (left, right) = if left.is_leaf() && right.is_leaf() {
            (self.source_operand(left), self.source_operand(right))
        } else {
            self.vacate(RDX);
            self.operands(left, right, 0, None)
        };
        self.asm.code.compare(op, left, right)
    }

    pub(super) fn skip(&mut self, taken: Term, &Skipped { instructions, rd, value }: &Skipped) {
        let (op, left, right, _) = self.terms.comparison(taken);
        let to = self.resident(rd);
        let [left, right] = [left, right].map(|leaf| self.register_or_constant(leaf));
        if value.is_leaf() {
            self.asm.copy(Location::Host(RAX), self.location(value));
        } else {
            // A result that nothing wants goes to `rax`.
            self.write(Reg::ZERO, value);
        }
        let code = &mut self.asm.code;
        let runs = !code.compare(op, left, right);
        code.op2(runs.move_if(), to, RAX);
        code.at(Xlen::Rv64, |code| {
            code.op2(Lea_r32_m, RAX, address(Some(FUEL), None, -instructions));
            code.op2(runs.move_if(), FUEL, RAX);
        });
        self.changed_in_place(rd);
    }

    /// Leaves a jump's target in `rax`.
    pub(super) fn compute_pc(&mut self, target: Term) {
        match self.terms.operation(target) {
            Some(Operation::Binary(Binary::And, sum, mask)) => {
                self.sum_into_rax(sum);
                let mask = self.operand(mask);
                self.asm.code.binary(Binary::And, RAX, RAX.into(), mask);
            }
            _ => self.sum_into_rax(target),
        }
        if self.asm.surroundings.xlen == Xlen::Rv64 {
            self.asm.fail_if_high(RAX);
        }
    }

    /// Works out any term into `rdx`, keeping right operands in the scratch page from `depth` on.
    /// A select becomes a branch, inside which the `decided` test is known.
    pub(super) fn evaluate(&mut self, term: Term, depth: usize, decided: Decided) {
        let term = self.resolve(term, decided);
        let Some((operation, width)) = self.terms.sized(term) else {
            let from = self.operand(term);
            return self.asm.code.copy(RDX, from);
        };
        let outer = self.asm.code.set_width(width);
        match operation {
            Operation::Unary(op, operand) => {
                self.evaluate(operand, depth, decided);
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
                    selector.evaluate(then, depth, Some((test, true)));
                    selector.asm.jump(done);
                });
                self.asm.jump_if(condition, corner);
                self.evaluate(otherwise, depth, Some((test, false)));
                self.asm.bind(done);
            }
            Operation::Scaled { .. } => unreachable!("it is never part of another term"),
        }
        self.asm.code.set_width(outer);
    }

    /// Leaves a choice between two registers or constants in `rax`, if the test is as simple.
    fn select_without_jump(&mut self, test: Term, then: Term, otherwise: Term) -> Option<()> {
        let (op, left, right, _) = self.terms.comparison(test);
        let (op, moved, default) = match (then, otherwise) {
            _ if ![left, right, then, otherwise].iter().all(|term| term.is_leaf()) => return None,
            (Term::Reg(moved), _) => (op, moved, otherwise),
            (_, Term::Reg(moved)) => (op.negated(), moved, then),
            _ => return None,
        };
        let [left, right] = [left, right].map(|leaf| self.register_or_constant(leaf));
        let moved = self.resident(moved);
        self.asm.copy(Location::Host(RAX), self.location(default));
        let holds = self.asm.code.compare(op, left, right);
        self.asm.code.op2(holds.move_if(), RAX, moved);
        Some(())
    }

    fn operands(&mut self, left: Term, right: Term, depth: usize, decided: Decided) -> (Operand, Operand) {
        let [left, right] = [left, right].map(|term| self.resolve(term, decided));
        let right = if let Term::Computed(_) = right {
            assert!(depth < LOADED);
            self.evaluate(right, depth, decided);
            self.asm.code.copy(operand_slot(depth), RDX);
            operand_slot(depth).into()
        } else {
            self.operand(right)
        };
        // Nothing takes two constants, which a decided select can leave.
        let are_constant = matches!(left, Term::Constant(_)) && right.is_constant();
        if are_constant || matches!(left, Term::Computed(_)) {
            self.evaluate(left, depth + 1, decided);
            return (RDX.into(), right);
        }
        (self.operand(left), right)
    }

    fn resolve(&self, term: Term, decided: Decided) -> Term {
        match (self.terms.operation(term), decided) {
            (Some(Operation::Select { test, then, otherwise }), Some((known, holds))) if test == known => {
                if holds { then } else { otherwise }
            }
            _ => term,
        }
    }

    pub(super) fn sum_into_rax(&mut self, sum: Term) {
        match self.terms.summands(sum) {
            (None, constant) => self.asm.code.load_constant(RAX, constant),
            (Some(reg), 0) => self.asm.copy(Location::Host(RAX), self.location(Term::Reg(reg))),
            (Some(reg), offset) => {
                let base = self.operand(Term::Reg(reg));
                self.asm.code.binary(Binary::Add, RAX, base, (offset as i32).into());
            }
        }
    }

    /// A term that needs no working out, where it is now.
    pub(super) fn operand(&mut self, term: Term) -> Operand {
        if term == Term::Loaded {
            return operand_slot(LOADED).into();
        }
        self.asm.code.operand(self.location(term))
    }

    pub(super) fn source_operand(&mut self, leaf: Term) -> Operand {
        self.source(leaf);
        self.operand(leaf)
    }

    /// An operand that a comparison takes without using `rax`.
    fn register_or_constant(&mut self, leaf: Term) -> Operand {
        match leaf {
            Term::Reg(reg) => self.resident(reg).into(),
            _ => self.operand(leaf),
        }
    }

    /// An integer register in a host register, which may be `rax`.
    pub(super) fn index(&mut self, reg: Reg) -> Host {
        let operand = self.source_operand(Term::Reg(reg));
        self.asm.code.fetch(operand).host().expect("the register is not constant")
    }
}
