//! Which registers matter where, and dropping the work that nothing can see.

use rvkit_isa::float::{Operation as FloatOperation, Precision};
use rvkit_isa::semantics::{Binary, Unary, Width};
use rvkit_isa::{Reg, RegSet, Xlen};

use crate::engine::translate::region::{
    Action, Choice, Flow, NodeId, Operation, Region, Term, Terms,
};

/// What must be right at a node for a run to be exact again soon after.
///
/// A loop need not keep its temporaries up to date from one turn to the next: should the fuel run
/// out, the interpreter runs on until it has overwritten them.
#[derive(Clone, Copy)]
pub struct Needs {
    pub registers: RegSet,
    /// Within this many instructions, every other register is written without being read.
    pub steps: u32,
}

impl Region {
    /// What each node needs if translated code stops there and the interpreter goes on.
    pub fn needs(&self, flow: &Flow) -> Vec<Needs> {
        let all = self.registers();
        let mut needs = vec![Needs { registers: all, steps: 0 }; self.nodes.len()];
        for &id in flow.order.iter().rev().filter(|&&id| !self.nodes[id].hands_over()) {
            let node = &self.nodes[id];
            let beyond = || node.next.iter().map(|&to| needs[to]);
            let mut registers = beyond().fold(RegSet::EMPTY, |any, next| any | next.registers);
            if let Some(inst) = node.inst() {
                registers = registers.without(inst.writes().unwrap_or(Reg::ZERO)) | inst.reads();
            }
            let steps = beyond().map(|next| next.steps + 1).max().filter(|_| registers != all);
            needs[id] = Needs { registers, steps: steps.unwrap_or(0) };
        }
        needs
    }

    /// Drops the actions whose results nothing can see, and gives the registers whose values matter
    /// on entering each node.
    pub fn remove_dead_code(&mut self, flow: &Flow, needs: &[Needs]) -> Vec<RegSet> {
        self.propagate_demand(flow, needs, |region, id, is_wanted| {
            let is_pure = matches!(
                region.nodes[id].action,
                Some(Action::Write(_) | Action::Choose(Choice { longer_by: 0, .. }))
            );
            if is_pure && !is_wanted {
                region.set_action(id, None);
            }
            region.nodes[id].reads
        })
    }

    /// On RV64, drops each extension of a 32-bit result whose upper half nothing reads.
    ///
    /// ```text
    /// a5 = sext(a0 +32 a1); a5 = sext(a5 <<32 2)    =>    a5 = a0 +32 a1; a5 = sext(a5 <<32 2)
    /// ```
    pub fn drop_unseen_extensions(&mut self, flow: &Flow, needs: &[Needs]) {
        self.propagate_demand(flow, needs, |region, id, is_wanted| match region.nodes[id].action {
            Some(Action::Write(term)) => {
                let term = region.terms.unextended(term).filter(|_| !is_wanted).unwrap_or(term);
                region.set_action(id, Some(Action::Write(term)));
                upper_halves(&region.terms, term, is_wanted)
            }
            Some(Action::Store { address, width, .. })
                if width < Width::Double && region.nodes[id].inst().is_some() =>
            {
                region.terms.registers(address)
            }
            _ => region.nodes[id].reads,
        });
    }

    /// Lets arithmetic give any NaN where only more arithmetic sees it, as one is as good as
    /// another. But a double's NaN may have the bits of a boxed single, which is a number.
    pub fn drop_unseen_nan_fixes(&mut self, flow: &Flow, needs: &[Needs]) {
        for made in [Precision::Single, Precision::Double] {
            self.propagate_demand(flow, needs, |region, id, is_wanted| {
                let node = &mut region.nodes[id];
                let Some(Action::Float(float)) = &mut node.action else { return node.reads };
                if float.precision == made {
                    float.needs_exact_nan = is_wanted;
                }
                match (float.operation, float.operation.source(float.precision)) {
                    (FloatOperation::InjectSign(_) | FloatOperation::ToBits, _) => node.reads,
                    (_, Some(Precision::Single)) if made == Precision::Double => node.reads,
                    _ => RegSet::EMPTY,
                }
            });
        }
    }

    /// Finds, backwards, the registers of which some aspect is wanted on entering each node.
    /// `visit` is told whether that of a node's result is, and says whose the node wants.
    /// Translated code may stop at a loop's header, so that wants all of its `needs`.
    fn propagate_demand(
        &mut self,
        flow: &Flow,
        needs: &[Needs],
        mut visit: impl FnMut(&mut Self, NodeId, bool) -> RegSet,
    ) -> Vec<RegSet> {
        let mut wanted: Vec<_> = needs.iter().map(|needs| needs.registers).collect();
        for &id in flow.order.iter().rev() {
            let after = self.nodes[id].next.iter().fold(RegSet::EMPTY, |any, &to| any | wanted[to]);
            let reads = visit(self, id, !(self.nodes[id].writes & after).is_empty());
            let node = &self.nodes[id];
            if !node.hands_over() && !flow.is_header[id] {
                wanted[id] = (after - node.writes) | reads;
            }
        }
        wanted
    }
}

/// The registers whose upper halves matter to `term`: to all of it if `is_whole`, or else to its
/// low half.
fn upper_halves(terms: &Terms, term: Term, is_whole: bool) -> RegSet {
    use Binary::*;
    let Some((operation, xlen)) = terms.sized(term) else {
        return if is_whole { terms.registers(term) } else { RegSet::EMPTY };
    };
    match operation {
        _ if xlen == Xlen::Rv32 => RegSet::EMPTY,
        Operation::Unary(Unary::SignExtend(_) | Unary::ZeroExtend(_), operand) => {
            upper_halves(terms, operand, false)
        }
        // No carry runs downwards.
        Operation::Binary(Add | Sub | And | Or | Xor | Mul | ShiftLeft, left, right) => {
            upper_halves(terms, left, is_whole) | upper_halves(terms, right, is_whole)
        }
        _ => terms.registers(term),
    }
}
