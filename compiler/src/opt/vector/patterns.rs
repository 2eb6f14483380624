//! The expression that each vector instruction computes, derived from its lane semantics.

use std::sync::LazyLock;

use rvkit_isa::Op;
use rvkit_isa::semantics::{Binary, Concrete, Domain};
use rvkit_isa::vector::{Lane, Shape, lane};

use super::lanes::{Expr, Hole, Lanes, Node};

/// What fills each [`Hole`] of a pattern.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filling([Option<Node>; 4]);

impl Filling {
    pub fn get(self, hole: Hole) -> Option<Node> {
        self.0[hole as usize]
    }
}

struct Table {
    lanes: Lanes,
    /// Each instruction with its pattern. That of a comparison is the test itself.
    rows: Vec<(Op, Node)>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut lanes = Lanes::default();
    let [element, source, old, mask] = [Hole::Element, Hole::Source, Hole::Old, Hole::Mask]
        .map(|hole| lanes.node(Expr::Hole(hole)));
    let symbols = Lane { element, source, old, mask, index: lanes.node(Expr::Index) };
    let row = |&op: &Op| {
        let result = lane(&mut lanes, op, symbols)?;
        Some((
            op,
            if op.vector_shape()? == Shape::Compare { lanes.test_of(result)? } else { result },
        ))
    };
    let rows = Op::ALL.iter().filter_map(row).collect();
    Table { lanes, rows }
});

/// Every way in which one instruction of `shape` computes `node`.
pub fn matches(lanes: &mut Lanes, shape: Shape, node: Node) -> Vec<(Op, Filling)> {
    let rows = TABLE.rows.iter().filter(|(op, _)| op.vector_shape() == Some(shape));
    let of_row = |&(op, pattern): &(Op, Node)| {
        fill(lanes, pattern, node, Filling::default()).into_iter().map(move |filling| (op, filling))
    };
    rows.flat_map(of_row).collect()
}

/// Every way to extend `filling` so that `pattern` is `node`.
fn fill(lanes: &mut Lanes, pattern: Node, node: Node, mut filling: Filling) -> Vec<Filling> {
    let wanted = TABLE.lanes.expr(pattern);
    if let Expr::Hole(hole) = wanted {
        let agrees = *filling.0[hole as usize].get_or_insert(node) == node;
        return Vec::from_iter(agrees.then_some(filling));
    }
    let mut all = Vec::new();
    for spelling in lanes.spellings(node).into_iter().filter(|it| it.is_like(wanted)) {
        let mut partial = vec![filling];
        for (pattern, node) in wanted.operands().into_iter().zip(spelling.operands()) {
            partial =
                partial.into_iter().flat_map(|so_far| fill(lanes, pattern, node, so_far)).collect();
        }
        all.extend(partial);
    }
    all
}

/// A total to which each iteration contributes, by a reducing instruction.
#[derive(Clone, Copy, Debug)]
pub struct Reduction {
    pub op: Op,
    pub contribution: Node,
}

impl Reduction {
    /// How the total that is `carried` into an iteration becomes `next`, if it is a reduction.
    pub fn find(lanes: &mut Lanes, carried: Node, next: Node) -> Option<Reduction> {
        let mut ops = Op::ALL.iter().filter(|op| op.vector_shape() == Some(Shape::Reduce));
        ops.find_map(|&op| {
            let identity = lanes.constant(identity(op)?.into());
            let contribution = Factoring { op, carried, identity }.contribution(lanes, next)?;
            Some(Reduction { op, contribution })
        })
    }
}

/// The contribution that leaves every total as it is.
fn identity(op: Op) -> Option<u32> {
    const EXTREMES: [u32; 4] = [0, u32::MAX, i32::MIN as u32, i32::MAX as u32];
    let combine = |element, source| {
        lane(&mut Concrete, op, Lane { element, source, old: 0, index: 0, mask: false })
    };
    let is_neutral = |&candidate: &u32| EXTREMES.iter().all(|&x| combine(candidate, x) == Some(x));
    EXTREMES.into_iter().find(is_neutral)
}

/// Takes a total out of an expression. Every reduction is associative and commutes.
struct Factoring {
    op: Op,
    carried: Node,
    identity: Node,
}

impl Factoring {
    /// What, combined with the total, gives `node`.
    fn contribution(&self, lanes: &mut Lanes, node: Node) -> Option<Node> {
        if node == self.carried {
            return Some(self.identity);
        }
        let is_free = |lanes: &Lanes, node| !lanes.contains(node, self.carried);
        match lanes.expr(node) {
            _ if is_free(lanes, node) => return None,
            Expr::Select(test, then, otherwise) if is_free(lanes, test) => {
                let (then, otherwise) =
                    (self.contribution(lanes, then)?, self.contribution(lanes, otherwise)?);
                return Some(lanes.select(test, then, otherwise));
            }
            Expr::Binary(Binary::Sub, total, part) if is_free(lanes, part) => {
                let zero = lanes.constant(0);
                let negated = lanes.binary(Binary::Sub, zero, part);
                let sum = lanes.binary(Binary::Add, total, negated);
                return self.contribution(lanes, sum);
            }
            _ => {}
        }
        let (element, total) =
            matches(lanes, Shape::Reduce, node).into_iter().find_map(|(op, it)| {
                let (element, total) = (it.get(Hole::Element)?, it.get(Hole::Source)?);
                (op == self.op && is_free(lanes, element)).then_some((element, total))
            })?;
        let source = self.contribution(lanes, total)?;
        if source == self.identity {
            return Some(element);
        }
        lane(lanes, self.op, Lane { element, source, old: source, index: source, mask: source })
    }
}
