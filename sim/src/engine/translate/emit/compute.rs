//! Working terms out, a tile at a time.

use rvkit_isa::semantics::{Binary, Domain, Unary, Width};
use rvkit_isa::{Reg, Xlen};

use super::{Emitter, Host, Location, Selector};
use crate::engine::translate::region::{Choice, Operation, Sum, Term, Test, Tile};

impl<E: Emitter> Selector<'_, E> {
    pub(super) fn write(&mut self, rd: Reg, term: Term) {
        if term.is_leaf() {
            return self.assign(rd, term);
        }
        if E::write_specially(self, rd, term) {
            return;
        }
        if let Some(Operation::Select { test, then, otherwise }) = self.terms.operation(term) {
            return self.choose(rd, Choice { test, then, otherwise, longer_by: 0 });
        }
        // An RV64 `addw` is an `add` of 32 bits, and then an extension in place.
        let narrow = self.terms.unextended(term).and_then(|inner| self.terms.tile(inner));
        let (tile, xlen) =
            narrow.or_else(|| self.terms.tile(term)).expect("it is no leaf and no select");
        let tile = self.locate(tile);
        let mut hint = None;
        tile.map(|operand| hint = hint.or(operand.host()));
        self.release_all();
        self.define(rd, hint, E::can_use_temporary(tile), |asm, to| {
            asm.operate(to, tile, xlen);
            if narrow.is_some() {
                asm.operate(
                    to,
                    Tile::Unary(Unary::SignExtend(Width::Word), Location::Host(to)),
                    Xlen::Rv64,
                );
            }
        });
    }

    /// Gives `rd` one of two values with no jump, and gives back the fuel that the shorter arm
    /// saves.
    pub(super) fn choose(&mut self, rd: Reg, Choice { test, then, otherwise, longer_by }: Choice) {
        let [then, otherwise] = [then, otherwise].map(|term| self.evaluate(term));
        let (test, xlen) = self.locate_test(test);
        let hint = self.location(Term::Reg(rd)).host().or(otherwise.host()).or(then.host());
        self.release_all();
        self.define(rd, hint, false, |asm, to| {
            let holds = asm.compare(test, xlen);
            asm.select(holds, to, then, otherwise);
            if longer_by != 0 {
                asm.refund_if(if longer_by < 0 { holds } else { !holds }, longer_by.abs());
            }
        });
    }

    /// Compares for a branch, and gives the condition under which it is taken.
    pub(super) fn test(&mut self, taken: Term) -> E::Condition {
        let (test, xlen) = self.locate_test(taken);
        self.asm.compare_for_jump(test, xlen)
    }

    /// Puts a computed jump's target in the pc register.
    pub(super) fn compute_pc(&mut self, target: Term) {
        let (xlen, pc) = (self.terms.xlen(), E::CONVENTION.temporaries[0]);
        if let Some(Operation::Binary(Binary::And, sum, Term::Constant(mask))) =
            self.terms.operation(target)
        {
            let sum = self.terms.sum(sum, xlen).map(|leaf| self.location(leaf));
            let sum = self.add_up(sum);
            self.asm.operate(pc, Tile::Binary(Binary::And, sum, Location::Constant(mask)), xlen);
        } else {
            self.asm.copy(Location::Host(pc), self.location(target));
        }
        if xlen == Xlen::Rv64 {
            self.asm.fail_if_high(Location::Host(pc));
        }
    }

    /// Where the value of any term is. A result is in a reserved register.
    pub(super) fn evaluate(&mut self, term: Term) -> Location {
        let to = match (self.terms.tile(term), self.terms.operation(term)) {
            (Some((tile, xlen)), _) => {
                let tile = self.locate(tile);
                tile.map(|operand| self.release(operand));
                let to = self.reserve();
                self.asm.operate(to, tile, xlen);
                to
            }
            (_, Some(Operation::Select { test, then, otherwise })) => {
                let [then, otherwise] = [then, otherwise].map(|term| self.evaluate(term));
                let (test, xlen) = self.locate_test(test);
                test.map(|operand| self.release(operand));
                [then, otherwise].into_iter().for_each(|operand| self.release(operand));
                let to = self.reserve();
                let holds = self.asm.compare(test, xlen);
                self.asm.select(holds, to, then, otherwise);
                to
            }
            _ => return self.source(term),
        };
        Location::Host(to)
    }

    /// The same, but a guest register is brought into the host's.
    pub(super) fn evaluate_in_host(&mut self, term: Term) -> Location {
        if let Term::Reg(reg) = term {
            Location::Host(self.resident(reg))
        } else {
            self.evaluate(term)
        }
    }

    /// Evaluates a sum's operands. If it has an index, they are in host registers.
    pub(super) fn locate_sum(&mut self, sum: Sum<Term>) -> Sum<Location> {
        sum.map(
            |term| {
                if sum.index.is_some() { self.evaluate_in_host(term) } else { self.evaluate(term) }
            },
        )
    }

    /// Where the value of a sum is, which may be the temporary. This moves no guest register.
    pub(super) fn add_up(&mut self, sum: Sum<Location>) -> Location {
        let (xlen, temporary) = (self.terms.xlen(), E::CONVENTION.temporaries[0]);
        match sum {
            Sum { base: Some(base @ Location::Host(_)), index: None, offset: 0 } => return base,
            Sum { base: Some(Location::Constant(base)), index: None, offset } => {
                self.asm.copy(
                    Location::Host(temporary),
                    Location::Constant(xlen.truncate(base.wrapping_add_signed(offset))),
                );
            }
            Sum { base: None, index: None, offset } => {
                self.asm.copy(Location::Host(temporary), Location::Constant(offset as u64));
            }
            _ => self.asm.operate(temporary, Tile::Sum(sum), xlen),
        }
        Location::Host(temporary)
    }

    /// Gives `rd` the value in a reserved register.
    pub(super) fn define_from(&mut self, rd: Reg, from: Host) {
        self.release_all();
        self.define(rd, Some(from), true, |asm, to| {
            asm.copy(Location::Host(to), Location::Host(from))
        });
    }

    fn locate(&mut self, tile: Tile<Term>) -> Tile<Location> {
        match tile {
            Tile::Sum(sum) => Tile::Sum(self.locate_sum(sum)),
            _ => tile.map(|term| self.evaluate(term)),
        }
    }

    fn locate_test(&mut self, term: Term) -> (Test<Location>, Xlen) {
        let (test, xlen) = self.terms.test(term);
        (test.map(|term| self.evaluate(term)), xlen)
    }
}
