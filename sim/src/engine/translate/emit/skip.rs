//! Branches that only skip one simple assignment. Where such a branch goes both ways, a conditional
//! move spares the processor its wrong guesses.

use rvkit_isa::Reg;
use rvkit_isa::semantics::{Binary, Unary};

use crate::engine::translate::region::{Action, Flow, Kind, Node, Operation, Region, Term, Terms};

/// The branch must have gone each way at least this often.
const MIN_SHARE: f32 = 0.2;

/// The assignment may take this many instructions, as an idiom does.
const MAX_SKIPPED: i32 = 3;

/// What a taken branch skips.
pub struct Skipped {
    pub instructions: i32,
    pub rd: Reg,
    pub value: Term,
}

impl Skipped {
    pub fn by(branch: &Node, region: &Region, flow: &Flow) -> Option<Self> {
        let (Kind::Branch(..), &[join, mut id]) = (&branch.kind, &branch.next[..]) else {
            return None;
        };
        if !(MIN_SHARE..=1.0 - MIN_SHARE).contains(&branch.probability(0)) || flow.is_header[join] {
            return None;
        }
        let mut assignment = None;
        for instructions in 1..=MAX_SKIPPED {
            let node = &region.nodes[id];
            let (Kind::Plain(inst), 1) = (&node.kind, flow.predecessors[id]) else { return None };
            match node.action {
                None => {}
                Some(Action::Write(Term::Reg(source))) if source == inst.rd => {}
                Some(Action::Write(value)) if assignment.is_none() => {
                    assignment = Some((inst.rd, value));
                }
                Some(_) => return None,
            }
            id = node.next[0];
            if id == join {
                let (rd, value) = assignment?;
                let varies = !region.nodes[join].constants.contains(rd);
                let skipped = Self { instructions, rd, value };
                return (varies && is_simple(value, &region.terms)).then_some(skipped);
            }
        }
        None
    }
}

/// Whether `value` is quick to work out, and needs no register but the temporary.
fn is_simple(value: Term, terms: &Terms) -> bool {
    use Binary::*;
    match terms.operation(terms.unextended(value).unwrap_or(value)) {
        Some(Operation::Binary(Add | Sub | And | Or | Xor, left, right))
        | Some(Operation::Binary(
            ShiftLeft | ShiftRight | ShiftRightSigned | RotateRight,
            left,
            right @ Term::Constant(_),
        )) => left.is_leaf() && right.is_leaf(),
        Some(Operation::Unary(Unary::SignExtend(_) | Unary::ZeroExtend(_), it)) => it.is_leaf(),
        None | Some(Operation::Scaled { .. }) => true,
        Some(_) => false,
    }
}
