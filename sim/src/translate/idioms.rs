//! Finds the rotations, extensions and scaled additions that RV32IM spells with shifts, and the
//! remainders that follow their quotients.

use rvkit_isa::semantics::{Binary, Effect, Width};
use rvkit_isa::{Inst, Op, Reg, RegSet};

use super::flow::Flow;
use super::region::{Kind, NodeId, Region};
use super::terms::{Operation, Term};

/// A shift by a constant, whose result is still in its register.
#[derive(Clone, Copy)]
struct Shift {
    node: NodeId,
    op: Binary,
    source: Reg,
    /// How many times `source` had been written when it was shifted.
    version: u32,
    by: u32,
}

/// What is known in a run of instructions with no way in or out.
#[derive(Default)]
struct Run {
    /// The last shift into each register, which counts only if that is among `shifted`.
    shifts: [Option<Shift>; 32],
    shifted: RegSet,
    versions: [u32; 32],
    /// The registers that have been read since they were last written.
    read: RegSet,
    /// The last division, if its result and its operands are still in their registers.
    division: Option<Inst>,
}

impl Region {
    /// `live` is what [`Region::remove_dead_code`] gave.
    pub fn combine_idioms(&mut self, flow: &Flow, live: &[RegSet]) {
        let mut run = Run::default();
        let mut follows = None;
        for &id in &flow.order {
            if follows != Some(id) || flow.predecessors[id] > 1 {
                (run.shifted, run.division) = (RegSet::EMPTY, None);
            }
            let Kind::Plain(inst) = self.nodes[id].kind else {
                follows = None;
                continue;
            };
            let next = self.nodes[id].next[0];
            follows = Some(next);
            // A shift may be changed if this instruction is the only one to see its result.
            self.combine(id, &run, !run.read & (!live[next]).with(inst.rd));
            if let Some(division) = run.division {
                self.reuse_quotient(id, inst, division);
            }
            run.read |= self.nodes[id].reads;
            for rd in self.nodes[id].writes.iter() {
                run.shifts[rd.index()] = self.shift_at(id, &run);
                run.shifted = run.shifted.with(rd);
                run.versions[rd.index()] += 1;
                run.read = run.read.without(rd);
                let kept = run.division.filter(|division| division.rd != rd);
                let last = if matches!(inst.op, Op::Div | Op::Divu) { Some(inst) } else { kept };
                run.division = last.filter(|division| !division.reads().contains(rd));
            }
        }
    }

    /// A remainder is the dividend less the quotient times the divisor, in the corner cases too.
    fn reuse_quotient(&mut self, id: NodeId, inst: Inst, division: Inst) {
        let is_pair = matches!((division.op, inst.op), (Op::Div, Op::Rem) | (Op::Divu, Op::Remu))
            && (division.rs1, division.rs2) == (inst.rs1, inst.rs2);
        // An operand that is constant is in no register, and makes the division cheap.
        if is_pair && self.nodes[id].reads.len() == 2 {
            let [quotient, dividend, divisor] = [division.rd, inst.rs1, inst.rs2].map(Term::Reg);
            let product = self.terms.add(Operation::Binary(Binary::Mul, quotient, divisor));
            let remainder = self.terms.add(Operation::Binary(Binary::Sub, dividend, product));
            self.set_action(id, Some(Effect::Write(remainder)));
        }
    }

    fn binary_at(&self, id: NodeId) -> Option<(Binary, Term, Term)> {
        let Effect::Write(term) = self.nodes[id].action? else { return None };
        let Operation::Binary(op, left, right) = self.terms.operation(term)? else { return None };
        Some((op, left, right))
    }

    fn shift_at(&self, node: NodeId, run: &Run) -> Option<Shift> {
        use Binary::{ShiftLeft, ShiftRight};
        let (op @ (ShiftLeft | ShiftRight), Term::Reg(source), Term::Constant(by)) =
            self.binary_at(node)?
        else {
            return None;
        };
        Some(Shift { node, op, source, version: run.versions[source.index()], by })
    }

    fn combine(&mut self, id: NodeId, run: &Run, private: RegSet) {
        use Binary::*;
        let Some((op, left, right)) = self.binary_at(id).filter(|(_, left, right)| left != right)
        else {
            return;
        };
        let shift_in = |term| match term {
            Term::Reg(reg) if run.shifted.contains(reg) => run.shifts[reg.index()],
            _ => None,
        };
        for (term, other) in [(left, right), (right, left)] {
            let (Term::Reg(reg), Some(shift)) = (term, shift_in(term)) else { continue };
            if !private.contains(reg) {
                continue;
            }
            let Shift { node, source, version, by, .. } = shift;
            let is_left = shift.op == ShiftLeft;
            let completes_rotation = shift_in(other).is_some_and(|half| {
                (half.source, half.version, half.by) == (source, version, 32 - by)
                    && half.op != shift.op
            });
            let undoes_shift = is_left && term == left && other == Term::Constant(by);
            // The shift does the whole job, and this instruction only copies its result.
            let whole = match (op, by) {
                (Or | Xor | Add, _) if completes_rotation => {
                    Some(Operation::RotateRight(source, if is_left { 32 - by } else { by }))
                }
                (ShiftRight | ShiftRightSigned, 16 | 24) if undoes_shift => {
                    let width = if by == 16 { Width::Half } else { Width::Byte };
                    Some(Operation::Extend { source, width, signed: op == ShiftRightSigned })
                }
                _ => None,
            };
            if let Some(whole) = whole {
                let whole = self.terms.add(whole);
                self.set_action(node, Some(Effect::Write(whole)));
                self.set_action(id, Some(Effect::Write(term)));
                return;
            }
            // With the shift gone, a register that was shifted in place has its old value.
            let is_intact = source == reg || run.versions[source.index()] == version;
            if op == Add && is_left && by <= 3 && is_intact {
                let scaled = Operation::Scaled { base: other, index: source, shift: by };
                self.set_action(node, None);
                let scaled = self.terms.add(scaled);
                self.set_action(id, Some(Effect::Write(scaled)));
                return;
            }
        }
    }
}
