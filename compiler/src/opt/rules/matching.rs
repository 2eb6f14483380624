//! Finds the rule that fits an instruction, and builds its result.

use std::sync::LazyLock;

use super::{RULES, Rule, Term, Variable};
use crate::ir::{BinOp, Function, Op, Range, Type, Value};
use crate::opt::edit::Emit;

/// A rule with values for its variables.
#[derive(Clone, Copy)]
pub struct Match {
    rule: &'static Rule,
    bound: [Option<Value>; Variable::ALL.len()],
    /// How many matched instructions nothing else uses.
    freed: usize,
}

static BY_ROOT: LazyLock<Vec<Vec<&Rule>>> = LazyLock::new(|| {
    let has_root = |rule: &Rule, root| matches!(rule.pattern, Term::Binary(op, ..) if op == root);
    let rules_for = |&op| RULES.iter().filter(|rule| has_root(rule, op)).collect();
    BinOp::ALL.iter().map(rules_for).collect()
});

/// The first rule that fits `left op right` and leaves no more instructions than there were.
pub fn find(
    function: &Function,
    (op, left, right): (BinOp, Value, Value),
    range: impl Fn(Value) -> Range,
    is_used_once: impl Fn(Value) -> bool,
) -> Option<Match> {
    // Regrouping the sum of a reference could leave none that points into its object.
    if function[left].ty == Type::Ref {
        return None;
    }
    let matcher = Matcher { function, is_used_once: &is_used_once };
    let ops = [function[left].op, function[right].op];
    BY_ROOT[op as usize].iter().find_map(|&rule| {
        let Term::Binary(_, a, b) = rule.pattern else { return None };
        let fit = |[left, right]: [Op; 2]| may_match(a, left) && may_match(b, right);
        if !(fit(ops) || op.commutes() && fit([ops[1], ops[0]])) {
            return None;
        }
        let start = Match { rule, bound: [None; _], freed: 1 };
        let accept = |found: Match| {
            let range = |value: Value| {
                if function[value].ty == Type::Int { range(value) } else { Range::ANY }
            };
            let is_cheaper = cost(&rule.result) <= found.freed;
            (is_cheaper && found.holds(&rule.condition, &range)).then_some(found)
        };
        matcher.operands(op, [a, b], [left, right], start, &accept)
    })
}

/// A quick look at the top of a pattern, which rules most of them out.
#[inline]
fn may_match(term: &Term, op: Op) -> bool {
    match *term {
        Term::Number(number) => op == Op::Const(number),
        Term::Variable(variable) => !variable.is_constant() || matches!(op, Op::Const(_)),
        Term::Binary(wanted, ..) => op == Op::Binary(wanted),
        Term::Log2(_) => false,
    }
}

struct Matcher<'a> {
    function: &'a Function,
    is_used_once: &'a dyn Fn(Value) -> bool,
}

/// The rest of a match, so that a failure further on can try the other order of operands.
type Rest<'a> = &'a dyn Fn(Match) -> Option<Match>;

impl Matcher<'_> {
    fn operands(
        &self,
        op: BinOp,
        terms: [&Term; 2],
        values: [Value; 2],
        found: Match,
        rest: Rest,
    ) -> Option<Match> {
        let in_order = |[left, right]: [Value; 2]| {
            self.term(terms[0], left, found, &|found| self.term(terms[1], right, found, rest))
        };
        in_order(values).or_else(|| op.commutes().then(|| in_order([values[1], values[0]]))?)
    }

    fn term(&self, term: &Term, value: Value, mut found: Match, rest: Rest) -> Option<Match> {
        let number = self.function.as_const(value);
        match *term {
            Term::Number(wanted) if number == Some(wanted) => rest(found),
            Term::Variable(variable) => {
                let is_number = number.is_some() && self.function[value].ty == Type::Int;
                let is_same = *found.bound[variable as usize].get_or_insert(value) == value;
                (is_same && (is_number || !variable.is_constant())).then(|| rest(found))?
            }
            Term::Binary(wanted, a, b) => {
                let (op, left, right) = self.function.as_binary(value)?;
                if op != wanted || self.function[value].ty != Type::Int {
                    return None;
                }
                found.freed += usize::from((self.is_used_once)(value));
                self.operands(op, [a, b], [left, right], found, rest)
            }
            Term::Number(_) | Term::Log2(_) => None,
        }
    }
}

/// The number of instructions in a result, but for those that fold.
fn cost(term: &Term) -> usize {
    fn is_constant(term: &Term) -> bool {
        match term {
            Term::Variable(variable) => variable.is_constant(),
            Term::Binary(_, left, right) => is_constant(left) && is_constant(right),
            Term::Number(_) | Term::Log2(_) => true,
        }
    }
    match term {
        Term::Binary(_, left, right) if !is_constant(term) => 1 + cost(left) + cost(right),
        _ => 0,
    }
}

impl Match {
    /// Whether the rule would fit whatever the ranges were.
    pub fn is_unconditional(&self) -> bool {
        matches!(self.rule.condition, Term::Number(_))
    }

    /// The result, built by `emit`.
    pub fn build(&self, emit: &mut impl Emit) -> Value {
        self.build_term(&self.rule.result, emit)
    }

    fn build_term(&self, term: &Term, emit: &mut impl Emit) -> Value {
        match *term {
            Term::Variable(variable) => {
                self.bound[variable as usize].expect("the pattern binds it")
            }
            Term::Number(number) => emit.function().int(number),
            Term::Binary(op, left, right) => {
                let (left, right) = (self.build_term(left, emit), self.build_term(right, emit));
                match (emit.function().as_const(left), emit.function().as_const(right)) {
                    (Some(left), Some(right)) => emit.function().int(op.evaluate(left, right)),
                    _ => emit.binary(op, left, right),
                }
            }
            Term::Log2(of) => {
                let of = self.build_term(of, emit);
                let number = emit.function().as_const(of).expect("only constants have logarithms");
                emit.function().int((number as u32).checked_ilog2().unwrap_or(0) as i32)
            }
        }
    }

    fn holds(&self, condition: &Term, of: &impl Fn(Value) -> Range) -> bool {
        match *condition {
            // Conditions are joined from tests, each of which is 0 or 1.
            Term::Binary(BinOp::And, a, b) => self.holds(a, of) && self.holds(b, of),
            _ => self.range(condition, of).truth() == Some(true),
        }
    }

    fn range(&self, term: &Term, of: &impl Fn(Value) -> Range) -> Range {
        match *term {
            Term::Variable(variable) => self.bound[variable as usize].map_or(Range::ANY, of),
            Term::Number(number) => Range::exactly(number),
            Term::Binary(op, left, right) => self.range(left, of).apply(op, self.range(right, of)),
            Term::Log2(_) => Range::new(0, 31),
        }
    }
}
