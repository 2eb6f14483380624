//! Finds the rotations, extensions and scaled additions that the base instructions spell with shifts, and the
//! remainders that follow their quotients.

use rvkit_isa::semantics::{Binary, Domain, Unary, Width};
use rvkit_isa::{Inst, Op, Reg, RegSet, Xlen};

use crate::engine::translate::region::{Action, Flow, Kind, NodeId, Operation, Region, Term, Terms};

/// Each division, with the remainder that goes with it, and whether they are of 32 bits on RV64.
const DIVISIONS: [(Op, Op, bool); 4] = [
    (Op::Div, Op::Rem, false),
    (Op::Divu, Op::Remu, false),
    (Op::Divw, Op::Remw, true),
    (Op::Divuw, Op::Remuw, true),
];

/// A shift by a constant, whose result is still in its register.
#[derive(Clone, Copy)]
struct Shift {
    node: NodeId,
    op: Binary,
    source: Reg,
    /// How many times `source` had been written when it was shifted.
    version: u32,
    by: u64,
    xlen: Xlen,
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
            for rd in (self.nodes[id].writes & RegSet::INTEGERS).iter() {
                run.shifts[rd.index()] = self.shift_at(id, &run);
                run.shifted = run.shifted.with(rd);
                run.versions[rd.index()] += 1;
                run.read = run.read.without(rd);
                let kept = run.division.filter(|division| division.rd != rd);
                let last = if DIVISIONS.iter().any(|row| row.0 == inst.op) { Some(inst) } else { kept };
                run.division = last.filter(|division| !division.reads().contains(rd));
            }
        }
    }

    /// A remainder is the dividend less the quotient times the divisor, in the corner cases too.
    fn reuse_quotient(&mut self, id: NodeId, inst: Inst, division: Inst) {
        let row = DIVISIONS.iter().find(|row| (row.0, row.1) == (division.op, inst.op));
        // An operand that is constant is in no register, and makes the division cheap.
        if let Some(&(.., is_narrow)) = row
            && (division.rs1, division.rs2) == (inst.rs1, inst.rs2)
            && self.nodes[id].reads.len() == 2
        {
            let [quotient, dividend, divisor] = [division.rd, inst.rs1, inst.rs2].map(Term::Reg);
            let xlen = if is_narrow { Xlen::Rv32 } else { self.assumptions.xlen };
            self.rewrite(id, xlen, |terms| {
                let product = terms.binary(Binary::Mul, quotient, divisor);
                terms.binary(Binary::Sub, dividend, product)
            });
        }
    }

    /// Has a node write what `compute` gives at the width `xlen`.
    fn rewrite(&mut self, id: NodeId, xlen: Xlen, compute: impl FnOnce(&mut Terms) -> Term) {
        let terms = &mut self.terms;
        let term = if xlen == Xlen::Rv32 { terms.as_rv32(compute) } else { compute(terms) };
        self.set_action(id, Some(Action::Write(term)));
    }

    /// The one operation that a node does, with its width.
    fn binary_at(&self, id: NodeId) -> Option<(Binary, Term, Term, Xlen)> {
        let Action::Write(term) = self.nodes[id].action? else { return None };
        match self.terms.sized(self.terms.unextended(term).unwrap_or(term))? {
            (Operation::Binary(op, left, right), xlen) => Some((op, left, right, xlen)),
            _ => None,
        }
    }

    fn shift_at(&self, node: NodeId, run: &Run) -> Option<Shift> {
        use Binary::{ShiftLeft, ShiftRight};
        let (op @ (ShiftLeft | ShiftRight), Term::Reg(source), Term::Constant(by), xlen) =
            self.binary_at(node)?
        else {
            return None;
        };
        Some(Shift { node, op, source, version: run.versions[source.index()], by, xlen })
    }

    fn combine(&mut self, id: NodeId, run: &Run, private: RegSet) {
        use Binary::*;
        let Some((op, left, right, xlen)) = self.binary_at(id).filter(|it| it.1 != it.2) else { return };
        let shift_in = |term| match term {
            Term::Reg(reg) if run.shifted.contains(reg) => run.shifts[reg.index()],
            _ => None,
        };
        for (term, other) in [(left, right), (right, left)] {
            let (Term::Reg(reg), Some(shift)) = (term, shift_in(term)) else { continue };
            let Shift { node, source, version, by, .. } = shift;
            // Only bitwise operations keep the extended signs of narrower shifts right.
            let suits = xlen == shift.xlen || matches!(op, Or | Xor);
            if !private.contains(reg) || !suits {
                continue;
            }
            let (is_left, rest) = (shift.op == ShiftLeft, u64::from(shift.xlen.bits()) - by);
            let completes_rotation = shift_in(other).is_some_and(|half| {
                (half.source, half.version, half.by, half.xlen) == (source, version, rest, shift.xlen)
                    && half.op != shift.op
            });
            let undoes_shift = is_left && term == left && other == Term::Constant(by);
            let kept = [Width::Byte, Width::Half, Width::Word].into_iter().find(|it| u64::from(it.bits()) == rest);
            // With the shift gone, a register that was shifted in place has its old value.
            let is_intact = source == reg || run.versions[source.index()] == version;
            match (op, kept) {
                (Or | Xor | Add, _) if completes_rotation => {
                    let by = Term::Constant(if is_left { rest } else { by });
                    self.rewrite(node, shift.xlen, |terms| terms.binary(RotateRight, Term::Reg(source), by));
                }
                (ShiftRight | ShiftRightSigned, Some(width)) if undoes_shift => {
                    let extend = if op == ShiftRight { Unary::ZeroExtend } else { Unary::SignExtend };
                    let whole = self.assumptions.xlen;
                    self.rewrite(node, whole, |terms| terms.unary(extend(width), Term::Reg(source)));
                }
                (Add, _)
                    if is_left
                        && is_intact
                        && xlen == self.assumptions.xlen
                        && let Some(scaled) = self.terms.scaled(other, source, by) =>
                {
                    self.set_action(node, None);
                    return self.set_action(id, Some(Action::Write(scaled)));
                }
                _ => continue,
            }
            // The shift now does the whole job, and this instruction only copies its result.
            return self.set_action(id, Some(Action::Write(term)));
        }
    }
}
