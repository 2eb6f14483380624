//! Places the checks that the host's page protection cannot make: that an RV64 address is below 4
//! GiB, that an access is aligned where it must be, that a store changes no instruction, and that a
//! single is NaN-boxed.
//!
//! A check that has passed holds until its register changes, so a forward analysis drops most. An
//! address that was used may also have a small number added without a new check: if it has left the
//! guest's memory, it is still within the guard pages.

use rvkit_isa::float::Precision;
use rvkit_isa::semantics::{Binary, Fill, Unary, Width};
use rvkit_isa::{Class, Inst, Reg, RegSet, Xlen};

use crate::engine::translate::region::{
    Action, Assumptions, Batch, Checks, Flow, Kind, NodeId, Operation, Region, Source, Sum, Term,
    Terms,
};
use crate::memory::{GUARD_SIZE, Perms};

/// The sizes in bits by which small numbers are sorted. One of the last may be added unchecked.
const SIZES: [u32; 3] = [8, 16, 20];
const MAX_STEP_BITS: u32 = SIZES[2];
const _: () = assert!(2 << MAX_STEP_BITS <= GUARD_SIZE);

/// What is certain of registers on entering a node.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Facts {
    /// Those within an access's offset of the guest's memory.
    in_range: RegSet,
    /// Those within a step of that.
    near: RegSet,
    /// Those that are not negative, and fit each of the [`SIZES`].
    small: [RegSet; 3],
    /// Multiples of 2, of 4 and of 8.
    aligned: [RegSet; 3],
    boxed: RegSet,
}

impl Facts {
    const NONE: Self = Self::all(RegSet::EMPTY);

    const fn all(regs: RegSet) -> Self {
        Self { in_range: regs, near: regs, small: [regs; 3], aligned: [regs; 3], boxed: regs }
    }

    fn meet(self, other: Self) -> Self {
        Self {
            in_range: self.in_range & other.in_range,
            near: self.near & other.near,
            small: std::array::from_fn(|at| self.small[at] & other.small[at]),
            aligned: std::array::from_fn(|at| self.aligned[at] & other.aligned[at]),
            boxed: self.boxed & other.boxed,
        }
    }

    /// How many of the low bits of `term` are surely zero.
    fn zeros(&self, terms: &Terms, term: Term) -> u32 {
        let of = |term| self.zeros(terms, term);
        match (term, terms.operation(term)) {
            (Term::Constant(value), _) => value.trailing_zeros(),
            (Term::Reg(reg), _) => {
                self.aligned.iter().filter(|set| set.contains(reg)).count() as u32
            }
            (_, Some(Operation::Unary(Unary::SignExtend(_) | Unary::ZeroExtend(_), it))) => of(it),
            (_, Some(Operation::Binary(Binary::Add | Binary::Sub, a, b))) => of(a).min(of(b)),
            (_, Some(Operation::Binary(Binary::And, a, b))) => of(a).max(of(b)),
            (_, Some(Operation::Binary(Binary::Mul, a, b))) => of(a) + of(b),
            (_, Some(Operation::Binary(Binary::ShiftLeft, a, Term::Constant(by)))) => {
                of(a) + by as u32
            }
            _ => 0,
        }
    }

    /// How many bits `term` may need, as a number with no sign.
    fn bits(&self, terms: &Terms, term: Term) -> u32 {
        let of = |term| self.bits(terms, term);
        match (term, terms.sized(term)) {
            (Term::Constant(value), _) => u64::BITS - value.leading_zeros(),
            (Term::Reg(reg), _) => self
                .small
                .iter()
                .position(|set| set.contains(reg))
                .map_or(u64::BITS, |at| SIZES[at]),
            (_, Some((Operation::Unary(Unary::ZeroExtend(width), _), _))) => width.bits(),
            (_, Some((Operation::Unary(Unary::SignExtend(width), it), _)))
                if of(it) < width.bits() =>
            {
                of(it)
            }
            (_, Some((Operation::Binary(Binary::And, a, b), _))) => of(a).min(of(b)),
            (_, Some((Operation::Binary(Binary::Or | Binary::Xor, a, b), _))) => of(a).max(of(b)),
            (_, Some((Operation::Binary(Binary::ShiftLeft, a, Term::Constant(by)), _))) => {
                of(a) + by as u32
            }
            (_, Some((Operation::Binary(Binary::ShiftRight, a, Term::Constant(by)), xlen))) => {
                of(a).min(xlen.bits()).saturating_sub(by as u32)
            }
            _ => u64::BITS,
        }
    }

    fn is_in_range(&self, term: Term) -> bool {
        match term {
            Term::Reg(reg) => self.in_range.contains(reg),
            _ => term.constant().is_some_and(|value| Xlen::Rv64.address(value).is_some()),
        }
    }

    fn is_near(&self, terms: &Terms, term: Term) -> bool {
        let is_step = |step: Term| match step {
            Term::Constant(step) => (step as i64).unsigned_abs() >> MAX_STEP_BITS == 0,
            _ => self.bits(terms, step) <= MAX_STEP_BITS,
        };
        match (term, terms.sized(term)) {
            (Term::Reg(reg), _) => self.near.contains(reg),
            (_, Some((Operation::Binary(Binary::Add, a, b), Xlen::Rv64))) => {
                self.is_in_range(a) && is_step(b) || self.is_in_range(b) && is_step(a)
            }
            _ => self.is_in_range(term),
        }
    }

    fn shrink(&mut self, reg: Reg, bits: u32) {
        let sets = self.small.iter_mut().zip(SIZES).filter(|&(_, size)| bits <= size);
        sets.for_each(|(set, _)| *set = set.with(reg));
    }

    fn align(&mut self, reg: Reg, zeros: u32) {
        self.aligned.iter_mut().take(zeros as usize).for_each(|set| *set = set.with(reg));
    }

    /// Notes that `action` has written `rd`.
    fn write(&mut self, terms: &Terms, action: Action, rd: Reg) {
        let (before, only) = (*self, RegSet::EMPTY.with(rd));
        *self = self.meet(Self::all(!only));
        let where_it = |holds: bool| if holds { only } else { RegSet::EMPTY };
        match action {
            Action::Write(term) => {
                self.align(rd, before.zeros(terms, term));
                self.shrink(rd, before.bits(terms, term));
                self.in_range |= where_it(before.is_in_range(term));
                self.near |= where_it(before.is_near(terms, term));
            }
            Action::Load { width, fill: Fill::Zeros, .. } => self.shrink(rd, width.bits()),
            Action::Load { fill, .. } => self.boxed |= where_it(fill == Fill::Ones),
            Action::Float(float) => self.boxed |= where_it(float.precision == Precision::Single),
            _ => {}
        }
    }
}

impl Region {
    /// Whether `inst` needs a check unless one is known to pass.
    pub fn may_need_checks(&self, inst: Inst) -> bool {
        match inst.op.class() {
            Class::Load | Class::Store => {
                let Assumptions { xlen, quirks, addressing, .. } = self.assumptions;
                xlen == Xlen::Rv64 || quirks.misaligned_access_traps || addressing.checks_rights
            }
            Class::Atomic => true,
            Class::Float(precision, operation) => {
                operation.source(precision) == Some(Precision::Single)
            }
            _ => false,
        }
    }

    pub fn place_checks(&mut self, flow: &Flow) {
        let is_checked = |kind: &Kind| match *kind {
            Kind::Plain(inst) => self.may_need_checks(inst),
            _ => matches!(kind, Kind::Batch(_)),
        };
        if !self.assumptions.has_writable_code
            && !self.nodes.iter().any(|node| is_checked(&node.kind))
        {
            return;
        }
        let mut entering = vec![Facts::all(!RegSet::EMPTY); self.nodes.len()];
        entering[0] = Facts::NONE;
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for &id in &flow.order {
                let mut facts = entering[id];
                self.nodes[id].checks = self.check(id, &mut facts);
                for &to in &self.nodes[id].next {
                    let met = entering[to].meet(facts);
                    is_settled &= met == entering[to] || !flow.is_back_edge(id, to);
                    entering[to] = met;
                }
            }
        }
    }

    /// The checks that a node needs. This takes `facts` past it.
    fn check(&self, id: NodeId, facts: &mut Facts) -> Checks {
        let (node, mut checks) = (&self.nodes[id], Checks::default());
        if node.hands_over() {
            *facts = Facts::NONE;
        }
        let Some(action) = node.action else { return checks };
        if let Some((address, width)) = action.access() {
            let bases = match node.kind {
                Kind::Batch(Batch { source: Source::Copy(_), .. }) => node.reads,
                _ => self.terms.registers(address),
            };
            // A failed `sc` touches no memory, so no guard page stops it, and it proves nothing.
            let touches = !matches!(action, Action::StoreIfReserved { .. });
            let Assumptions { xlen, addressing, has_writable_code, .. } = self.assumptions;
            if xlen == Xlen::Rv64 {
                checks.in_range = if touches { bases - facts.near } else { bases };
            }
            if touches {
                facts.in_range |= bases;
                facts.near |= bases;
            }
            let stores = !matches!(action, Action::Load { .. } | Action::Reserve { .. });
            checks.rights =
                addressing.checks_rights.then_some(if stores { Perms::W } else { Perms::R });
            checks.avoids_code = stores && has_writable_code;
            let zeros = self.alignment(action, width).ilog2();
            if facts.zeros(&self.terms, address) < zeros {
                checks.alignment_mask = (1 << zeros) - 1;
                if let Sum { base: Some(Term::Reg(base)), index: None, offset } =
                    self.terms.sum(address, xlen)
                {
                    facts.align(base, zeros.min(offset.trailing_zeros()));
                }
            }
        }
        if let Action::Float(float) = action
            && float.operation.source(float.precision) == Some(Precision::Single)
        {
            checks.boxed = float.floats - facts.boxed;
            facts.boxed |= float.floats;
        }
        node.writes.iter().for_each(|rd| facts.write(&self.terms, action, rd));
        checks
    }

    /// What the address of an access must be a multiple of.
    fn alignment(&self, action: Action, width: Width) -> u32 {
        match action {
            // An aligned access lies in one page.
            _ if self.assumptions.addressing.checks_rights => width.bytes(),
            Action::Load { .. } | Action::Store { .. } => {
                self.assumptions.quirks.alignment(width.bytes())
            }
            _ => width.bytes(),
        }
    }
}
