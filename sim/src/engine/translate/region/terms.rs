//! Expressions over guest registers: the domain in which the translator reads `isa`'s semantics.

use rvkit_isa::semantics::rules::{Pattern, RULES, Rule, Variable};
use rvkit_isa::semantics::{Binary, Compare, Domain, Numbers, Unary, Width};
use rvkit_isa::{Reg, RegSet, Xlen};

/// A guest word. A truth value is the word 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Constant(u64),
    /// What the register holds when the instruction begins.
    Reg(Reg),
    /// What an atomic update has read from memory.
    Loaded,
    /// An index into [`Terms`].
    Computed(u32),
}

impl Term {
    pub fn is_leaf(self) -> bool {
        !matches!(self, Self::Computed(_))
    }

    pub fn constant(self) -> Option<u64> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Unary(Unary, Term),
    Binary(Binary, Term, Term),
    Compare(Compare, Term, Term),
    Select { test: Term, then: Term, otherwise: Term },
}

impl Operation {
    pub fn operands(self) -> impl Iterator<Item = Term> {
        let (all, count) = match self {
            Self::Unary(_, operand) => ([operand; 3], 1),
            Self::Binary(_, left, right) | Self::Compare(_, left, right) => {
                ([left, right, right], 2)
            }
            Self::Select { test, then, otherwise } => ([test, then, otherwise], 3),
        };
        all.into_iter().take(count)
    }

    fn map(self, mut change: impl FnMut(Term) -> Term) -> Self {
        match self {
            Self::Unary(op, operand) => Self::Unary(op, change(operand)),
            Self::Binary(op, left, right) => Self::Binary(op, change(left), change(right)),
            Self::Compare(op, left, right) => Self::Compare(op, change(left), change(right)),
            Self::Select { test, then, otherwise } => Self::Select {
                test: change(test),
                then: change(then),
                otherwise: change(otherwise),
            },
        }
    }
}

/// The operations that terms refer to, each with its width. One of 32 bits on RV64 reads only the
/// low halves of its operands, and only the low half of its result means anything.
pub struct Terms {
    operations: Vec<(Operation, Xlen)>,
    /// The width of the operations that are made now.
    xlen: Xlen,
}

/// What a rule's variables stand for, as far as that is settled.
type Bindings = [Option<Term>; Variable::COUNT];

impl Terms {
    pub fn new(xlen: Xlen) -> Self {
        Self { operations: Vec::new(), xlen }
    }

    pub fn operation(&self, term: Term) -> Option<Operation> {
        self.sized(term).map(|(operation, _)| operation)
    }

    pub fn sized(&self, term: Term) -> Option<(Operation, Xlen)> {
        match term {
            Term::Computed(index) => Some(self.operations[index as usize]),
            _ => None,
        }
    }

    /// The operation of `term`, if it has this width.
    pub fn operation_at(&self, term: Term, xlen: Xlen) -> Option<Operation> {
        self.sized(term).filter(|&(_, own)| own == xlen).map(|(operation, _)| operation)
    }

    /// The operand of `term`, if that only extends the sign of its low 32 bits.
    pub fn unextended(&self, term: Term) -> Option<Term> {
        match self.operation(term)? {
            Operation::Unary(Unary::SignExtend(Width::Word), operand) => Some(operand),
            _ => None,
        }
    }

    /// Takes apart a truth value that is not constant.
    pub fn comparison(&self, test: Term) -> (Compare, Term, Term, Xlen) {
        match self.sized(test) {
            Some((Operation::Compare(op, left, right), xlen)) => (op, left, right, xlen),
            other => unreachable!("{other:?} gives no truth value"),
        }
    }

    /// The registers that a term reads.
    pub fn registers(&self, term: Term) -> RegSet {
        match (term, self.operation(term)) {
            (Term::Reg(reg), _) => RegSet::EMPTY.with(reg),
            (_, None) => RegSet::EMPTY,
            (_, Some(operation)) => {
                operation.operands().fold(RegSet::EMPTY, |all, it| all | self.registers(it))
            }
        }
    }

    /// Whether two terms are written alike.
    pub fn are_equal(&self, first: Term, second: Term) -> bool {
        let Some(((one, width), (other, other_width))) = self.sized(first).zip(self.sized(second))
        else {
            return first == second;
        };
        let [shape, other_shape] = [one, other].map(|operation| operation.map(|_| Term::Loaded));
        (shape, width) == (other_shape, other_width)
            && one.operands().zip(other.operands()).all(|(a, b)| self.are_equal(a, b))
    }

    /// `term` with a `value` in place of each register, simplified.
    pub fn substitute(&mut self, term: Term, value: &dyn Fn(Reg) -> Term) -> Term {
        let Some((operation, xlen)) = self.sized(term) else {
            return if let Term::Reg(reg) = term { value(reg) } else { term };
        };
        let operation = operation.map(|operand| {
            let operand = self.substitute(operand, value);
            match operand {
                _ if xlen == Xlen::Rv64 => operand,
                Term::Constant(whole) => Term::Constant(xlen.truncate(whole)),
                _ => self.unextended(operand).unwrap_or(operand),
            }
        });
        let outer = std::mem::replace(&mut self.xlen, xlen);
        let result = match operation {
            Operation::Unary(op, operand) => self.unary(op, operand),
            Operation::Binary(op, left, right) => self.binary(op, left, right),
            Operation::Compare(op, left, right) => self.compare(op, left, right),
            Operation::Select { test, then, otherwise } => self.select(test, then, otherwise),
        };
        self.xlen = outer;
        result
    }

    fn add(&mut self, operation: Operation) -> Term {
        self.operations.push((operation, self.xlen));
        Term::Computed(self.operations.len() as u32 - 1)
    }

    /// The term for `operation`, by the first rule that applies to it.
    fn simplified(&mut self, operation: Operation) -> Term {
        // No rule is about two registers.
        let has_rules = !operation.operands().all(|it| matches!(it, Term::Reg(_)));
        let mut rules =
            RULES.iter().filter(|rule| has_rules && has_same_top(&rule.pattern, operation));
        rules.find_map(|rule| self.apply(rule, operation)).unwrap_or_else(|| self.add(operation))
    }

    #[inline]
    fn apply(&mut self, rule: &Rule, operation: Operation) -> Option<Term> {
        let bindings = self.bind_operation(&rule.pattern, operation, [None; _])?;
        let words = bindings.map(|term| term.unwrap_or(Term::Constant(0)));
        let holds = rule.condition.evaluate(self, &words) != Term::Constant(0);
        holds.then(|| rule.result.evaluate(self, &words))
    }

    #[inline]
    fn bind_operation(
        &self,
        pattern: &Pattern,
        operation: Operation,
        known: Bindings,
    ) -> Option<Bindings> {
        let (Pattern::Binary(_, a, b) | Pattern::Compare(_, a, b)) = *pattern else { return None };
        let both = |left, right| self.bind(a, left, self.bind(b, right, known)?);
        match operation {
            _ if !has_same_top(pattern, operation) => None,
            Operation::Binary(op, left, right) if op.commutes() => {
                both(left, right).or_else(|| both(right, left))
            }
            Operation::Binary(_, left, right) | Operation::Compare(_, left, right) => {
                both(left, right)
            }
            _ => None,
        }
    }

    fn bind(&self, pattern: &Pattern, term: Term, mut known: Bindings) -> Option<Bindings> {
        match *pattern {
            Pattern::Variable(variable) if variable.is_constant() && term.constant().is_none() => {
                None
            }
            Pattern::Variable(variable) => {
                (*known[variable as usize].get_or_insert(term) == term).then_some(known)
            }
            Pattern::Number(number) => (term == Term::Constant(number)).then_some(known),
            Pattern::Narrow(inner @ Pattern::Variable(_)) if self.xlen == Xlen::Rv64 => {
                self.bind(inner, self.unextended(term)?, known)
            }
            _ => self.bind_operation(pattern, self.operation_at(term, self.xlen)?, known),
        }
    }
}

#[inline(always)]
fn has_same_top(pattern: &Pattern, operation: Operation) -> bool {
    match (*pattern, operation) {
        (Pattern::Binary(wanted, ..), Operation::Binary(op, ..)) => wanted == op,
        (Pattern::Compare(wanted, ..), Operation::Compare(op, ..)) => wanted == op,
        _ => false,
    }
}

/// Constants are folded as terms are made, and go on the right where order does not matter.
impl Domain for Terms {
    type Word = Term;
    type Bool = Term;

    fn constant(&mut self, value: u64) -> Term {
        Term::Constant(self.xlen.truncate(value))
    }

    fn unary(&mut self, op: Unary, operand: Term) -> Term {
        match (op, operand) {
            (_, Term::Constant(value)) => Term::Constant(Numbers(self.xlen).unary(op, value)),
            (Unary::SignExtend(width) | Unary::ZeroExtend(width), _)
                if width == self.xlen.into() =>
            {
                operand
            }
            (Unary::SignExtend(Width::Word), _) => match self.operation(operand) {
                // One extension, to the whole width, does for both.
                Some(Operation::Unary(
                    inner @ (Unary::SignExtend(width) | Unary::ZeroExtend(width)),
                    it,
                )) if width < Width::Word || inner == op => self.unary(inner, it),
                _ => self.add(Operation::Unary(op, operand)),
            },
            _ => self.add(Operation::Unary(op, operand)),
        }
    }

    fn binary(&mut self, op: Binary, left: Term, right: Term) -> Term {
        match (left, right) {
            (Term::Constant(left), Term::Constant(right)) => {
                Term::Constant(Numbers(self.xlen).binary(op, left, right))
            }
            (Term::Constant(_), _) if op.commutes() => self.binary(op, right, left),
            // A select may become a branch, so this lets a divisor stay where it is.
            _ if let Some(Operation::Select { test, then, otherwise }) = self.operation(right) => {
                let [then, otherwise] = [then, otherwise].map(|right| self.binary(op, left, right));
                self.select(test, then, otherwise)
            }
            _ => {
                let right = right.constant().map_or(right, |value| self.constant(value));
                self.simplified(Operation::Binary(op, left, right))
            }
        }
    }

    fn compare(&mut self, op: Compare, left: Term, right: Term) -> Term {
        match (left, right) {
            (Term::Constant(left), Term::Constant(right)) => {
                Term::Constant(Numbers(self.xlen).compare(op, left, right).into())
            }
            _ => self.simplified(Operation::Compare(op, left, right)),
        }
    }

    fn select(&mut self, test: Term, then: Term, otherwise: Term) -> Term {
        match test {
            Term::Constant(0) => otherwise,
            Term::Constant(_) => then,
            _ => self.add(Operation::Select { test, then, otherwise }),
        }
    }

    fn word(&mut self, test: Term) -> Term {
        test
    }

    fn xlen(&self) -> Xlen {
        self.xlen
    }

    fn as_rv32(&mut self, compute: impl FnOnce(&mut Self) -> Term) -> Term {
        let xlen = std::mem::replace(&mut self.xlen, Xlen::Rv32);
        let result = compute(self);
        self.xlen = xlen;
        self.unary(Unary::SignExtend(Width::Word), result)
    }
}
