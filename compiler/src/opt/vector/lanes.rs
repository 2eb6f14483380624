//! Expressions for one lane, in the operations that instructions are defined by.

use indexmap::IndexSet;
use rvkit_isa::semantics::{Binary, Compare, Domain, Unary};
use smallvec::{SmallVec, smallvec};

use crate::ir::{Function, Value};

/// A graph of expressions, each of which exists once.
#[derive(Default)]
pub struct Lanes {
    exprs: IndexSet<Expr, rustc_hash::FxBuildHasher>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Constant(u32),
    /// The same in every lane.
    Scalar(Value),
    /// The lane's number.
    Index,
    /// The lane's word of the memory that starts at this address, before any store.
    Load(Value),
    /// What the iteration before left in this parameter of a loop. No instruction can compute it.
    Carried(Value),
    /// An operand, in an instruction's pattern.
    Hole(Hole),
    Binary(Binary, Node, Node),
    Compare(Compare, Node, Node),
    Select(Node, Node, Node),
}

/// The inputs of [`rvkit_isa::vector::Lane`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hole {
    Element,
    Source,
    Old,
    Mask,
}

impl Expr {
    pub fn operands(self) -> SmallVec<[Node; 3]> {
        match self {
            Expr::Binary(_, a, b) | Expr::Compare(_, a, b) => smallvec![a, b],
            Expr::Select(test, then, otherwise) => smallvec![test, then, otherwise],
            _ => smallvec![],
        }
    }

    /// Whether the two differ in their operands at most.
    pub fn is_like(self, other: Expr) -> bool {
        match (self, other) {
            (Expr::Binary(a, ..), Expr::Binary(b, ..)) => a == b,
            (Expr::Compare(a, ..), Expr::Compare(b, ..)) => a == b,
            (Expr::Select(..), Expr::Select(..)) => true,
            _ => self == other,
        }
    }
}

impl Lanes {
    pub fn node(&mut self, expr: Expr) -> Node {
        Node(self.exprs.insert_full(expr).0 as u32)
    }

    pub fn expr(&self, node: Node) -> Expr {
        self.exprs[node.0 as usize]
    }

    /// `value` in every lane.
    pub fn uniform(&mut self, function: &Function, value: Value) -> Node {
        self.node(
            function.as_const(value).map_or(Expr::Scalar(value), |it| Expr::Constant(it as u32)),
        )
    }

    /// 0, `step`, twice that, and so on.
    pub fn multiples(&mut self, step: i32) -> Node {
        let (index, factor) = (self.node(Expr::Index), self.constant(step as u64));
        if step == 1 { index } else { self.binary(Binary::Mul, index, factor) }
    }

    /// The test that `word` is not zero.
    pub fn is_set(&mut self, word: Node) -> Node {
        let zero = self.constant(0);
        self.compare(Compare::Ne, word, zero)
    }

    /// The test that `word` is the 1 or 0 of.
    pub fn test_of(&self, word: Node) -> Option<Node> {
        let Expr::Select(test, then, otherwise) = self.expr(word) else { return None };
        ([then, otherwise].map(|arm| self.expr(arm)) == [1, 0].map(Expr::Constant)).then_some(test)
    }

    /// Whether `part` is `node` or lies beneath it.
    pub fn contains(&self, node: Node, part: Node) -> bool {
        // Operands come before their users, so one sweep down sees each node once.
        let mut is_beneath = vec![false; node.0 as usize + 1];
        is_beneath[node.0 as usize] = true;
        for index in (part.0 as usize..is_beneath.len()).rev() {
            for operand in self.exprs[index].operands() {
                is_beneath[operand.0 as usize] |= is_beneath[index];
            }
        }
        is_beneath.get(part.0 as usize) == Some(&true)
    }

    /// The ways to write `node` with its operands in another order, and itself.
    pub fn spellings(&mut self, node: Node) -> SmallVec<[Expr; 4]> {
        use Binary::*;
        let expr = self.expr(node);
        let mut all = smallvec![expr];
        match expr {
            Expr::Binary(
                op @ (Add | Mul | And | Or | Xor | MulHighSigned | MulHighUnsigned),
                a,
                b,
            ) => {
                all.push(Expr::Binary(op, b, a));
            }
            Expr::Compare(op @ (Compare::Eq | Compare::Ne), a, b) => {
                all.push(Expr::Compare(op, b, a))
            }
            Expr::Select(test, then, otherwise) => {
                all.push(Expr::Select(self.not(test), otherwise, then));
                // In a choice between the two things compared, a tie may go either way.
                if let Expr::Compare(op, a, b) = self.expr(test)
                    && !matches!(op, Compare::Eq | Compare::Ne)
                    && ([then, otherwise] == [a, b] || [then, otherwise] == [b, a])
                {
                    let mirrored = self.node(Expr::Compare(op, b, a));
                    all.push(Expr::Select(mirrored, otherwise, then));
                    all.push(Expr::Select(self.not(mirrored), then, otherwise));
                }
            }
            _ => {}
        }
        all
    }

    /// `if a then x else if b then y else x` needs no `a`, if that and `b` never hold together.
    /// A search for the least and the greatest at once has this form.
    pub fn without_idle_test(&mut self, function: &Function, node: Node) -> Node {
        for outer in self.spellings(node) {
            let Expr::Select(first, kept, inner) = outer else { continue };
            let spellings = self.spellings(inner);
            let is_enough = |spelling| match spelling {
                Expr::Select(second, _, otherwise) => {
                    otherwise == kept
                        && (self.excludes(function, first, second)
                            || self.excludes(function, second, first))
                }
                _ => false,
            };
            if spellings.into_iter().any(is_enough) {
                return inner;
            }
        }
        node
    }

    /// Whether the tests are `x < low` and `high < x`, of totals whose ranges are in that order.
    fn excludes(&self, function: &Function, below: Node, above: Node) -> bool {
        let range = |node| match self.expr(node) {
            Expr::Carried(param) => function.param_ranges.get(&param),
            _ => None,
        };
        matches!((self.expr(below), self.expr(above)),
            (Expr::Compare(Compare::Lt, x, low), Expr::Compare(Compare::Lt, high, y))
            if x == y && range(low).zip(range(high)).is_some_and(|(low, high)| low.max <= high.min))
    }

    fn not(&mut self, test: Node) -> Node {
        use Compare::*;
        let Expr::Compare(op, a, b) = self.expr(test) else {
            unreachable!("a test is a comparison")
        };
        let opposite = match op {
            Eq => Ne,
            Ne => Eq,
            Lt => Ge,
            Ge => Lt,
            LtUnsigned => GeUnsigned,
            GeUnsigned => LtUnsigned,
        };
        self.node(Expr::Compare(opposite, a, b))
    }
}

impl Domain for Lanes {
    type Word = Node;
    type Bool = Node;

    fn constant(&mut self, value: u64) -> Node {
        self.node(Expr::Constant(value as u32))
    }

    fn unary(&mut self, op: Unary, _: Node) -> Node {
        unreachable!("neither the IR nor a vector instruction has {op:?}")
    }

    fn binary(&mut self, op: Binary, left: Node, right: Node) -> Node {
        self.node(Expr::Binary(op, left, right))
    }

    fn compare(&mut self, op: Compare, left: Node, right: Node) -> Node {
        match (op, self.test_of(left), self.expr(right)) {
            (Compare::Ne, Some(test), Expr::Constant(0)) => test,
            (Compare::Eq, Some(test), Expr::Constant(0)) => self.not(test),
            _ => self.node(Expr::Compare(op, left, right)),
        }
    }

    fn select(&mut self, test: Node, then: Node, otherwise: Node) -> Node {
        if then == otherwise { then } else { self.node(Expr::Select(test, then, otherwise)) }
    }
}
