//! Works a remainder out from the quotient before it, which spares a second division.

use rvkit_isa::semantics::{Domain, remainder_from_quotient};
use rvkit_isa::{Inst, Op, Xlen};

use crate::engine::translate::region::{Action, Flow, Kind, Region, Term, Terms};

/// Each division, with the remainder that goes with it, and whether they are of 32 bits on RV64.
const DIVISIONS: [(Op, Op, bool); 4] = [
    (Op::Div, Op::Rem, false),
    (Op::Divu, Op::Remu, false),
    (Op::Divw, Op::Remw, true),
    (Op::Divuw, Op::Remuw, true),
];

impl Region {
    pub fn reuse_quotients(&mut self, flow: &Flow) {
        // The last division, while its result and its operands are still in their registers.
        let mut division: Option<Inst> = None;
        let mut follows = None;
        for &id in &flow.order {
            let node = &self.nodes[id];
            let Kind::Plain(inst) = node.kind else {
                follows = None;
                continue;
            };
            division = division.filter(|_| follows == Some(id) && !flow.is_join(id));
            follows = Some(node.next[0]);
            // An operand that is constant is in no register, and makes the division cheap.
            let has_two_registers = node.reads.len() == 2;
            if let Some(earlier) =
                division.filter(|it| has_two_registers && (it.rs1, it.rs2) == (inst.rs1, inst.rs2))
                && let Some(&(.., is_narrow)) =
                    DIVISIONS.iter().find(|row| (row.0, row.1) == (earlier.op, inst.op))
            {
                let [dividend, divisor, quotient] = [inst.rs1, inst.rs2, earlier.rd].map(Term::Reg);
                let compute =
                    |terms: &mut Terms| remainder_from_quotient(terms, dividend, divisor, quotient);
                let is_narrow = is_narrow && self.assumptions.xlen == Xlen::Rv64;
                let term =
                    if is_narrow { self.terms.as_rv32(compute) } else { compute(&mut self.terms) };
                self.set_action(id, Some(Action::Write(term)));
            }
            let Some(rd) = inst.writes() else { continue };
            let divides = has_two_registers && DIVISIONS.iter().any(|row| row.0 == inst.op);
            let last = if divides { Some(inst) } else { division.filter(|it| it.rd != rd) };
            division = last.filter(|it| !it.reads().contains(rd));
        }
    }
}
