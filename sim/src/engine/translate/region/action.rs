//! What an instruction does, in terms.

use rvkit_isa::float::{Operation, Precision};
use rvkit_isa::semantics::{self, Atomic, Domain, Effect, Fill, Inputs, Width};
use rvkit_isa::{Address, Inst, Reg, RegSet};

use super::{Term, Terms};

/// An instruction's [`Effect`], with all that it reads. A result goes to its `rd`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Write(Term),
    Load {
        address: Term,
        width: Width,
        fill: Fill,
    },
    Store {
        address: Term,
        width: Width,
        value: Term,
    },
    /// `lr`
    Reserve {
        address: Term,
        width: Width,
    },
    /// `sc`
    StoreIfReserved {
        address: Term,
        width: Width,
        value: Term,
    },
    /// Loads, and stores `value`, which may use [`Term::Loaded`].
    Update {
        address: Term,
        width: Width,
        value: Term,
    },
    /// Taken if the term is true.
    Branch(Term),
    /// Links, and goes to the term.
    Jump(Term),
    Float(Float),
    Choose(Choice),
}

/// What is left of a branch and its two arms: `test ? then : otherwise`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Choice {
    pub test: Term,
    pub then: Term,
    pub otherwise: Term,
    /// How many more instructions the first arm has than the second. The longer has been counted.
    pub longer_by: i32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Float {
    pub inst: Inst,
    pub precision: Precision,
    pub operation: Operation,
    /// `rs1`, which is constant only if it is an integer.
    pub first: Term,
    /// The floating-point registers that it reads.
    pub floats: RegSet,
    /// Whether a NaN that results must be the canonical one, as its bits may be seen.
    pub needs_exact_nan: bool,
}

impl Action {
    /// The action of `inst`, unless it has none. `value` gives the term for a register.
    pub fn of(
        terms: &mut Terms,
        inst: Inst,
        pc: Address,
        value: impl Fn(Reg) -> Term,
    ) -> Option<Self> {
        let (imm, pc) = (terms.constant(inst.imm as u64), terms.constant(pc.into()));
        let inputs @ Inputs { rs1, rs2, .. } =
            Inputs { rs1: value(inst.rs1), rs2: value(inst.rs2), imm, pc };
        Some(match semantics::effect(terms, inst.op, inputs) {
            Effect::Write(term) => Self::Write(term),
            Effect::Load { address, width, fill } => Self::Load { address, width, fill },
            Effect::Store { address, width, value } => Self::Store { address, width, value },
            Effect::Atomic { address, width, operation } => match operation {
                Atomic::Reserve => Self::Reserve { address, width },
                Atomic::Conditional => Self::StoreIfReserved { address, width, value: rs2 },
                Atomic::Update(update) => Self::Update {
                    address,
                    width,
                    value: update.apply(terms, width, Term::Loaded, rs2),
                },
            },
            Effect::Branch { taken, .. } => Self::Branch(taken),
            Effect::Jump { target } => Self::Jump(target),
            Effect::Float(precision, operation) => {
                let floats = inst.reads() & RegSet::FLOATS;
                Self::Float(Float {
                    inst,
                    precision,
                    operation,
                    first: rs1,
                    floats,
                    needs_exact_nan: true,
                })
            }
            // A region leaves only fences to translated code.
            Effect::System(_) => return None,
        })
    }

    /// The address and the width of its access to memory.
    pub fn access(self) -> Option<(Term, Width)> {
        match self {
            Self::Load { address, width, .. }
            | Self::Store { address, width, .. }
            | Self::Reserve { address, width }
            | Self::StoreIfReserved { address, width, .. }
            | Self::Update { address, width, .. } => Some((address, width)),
            _ => None,
        }
    }

    /// The term that the passes may rewrite: the value, the address or the test.
    pub fn operand(mut self) -> Option<Term> {
        self.operand_mut().copied()
    }

    pub fn with_operand(mut self, term: Term) -> Self {
        self.operand_mut().into_iter().for_each(|operand| *operand = term);
        self
    }

    fn operand_mut(&mut self) -> Option<&mut Term> {
        match self {
            Self::Write(term)
            | Self::Load { address: term, .. }
            | Self::Store { address: term, .. }
            | Self::Branch(term) => Some(term),
            _ => None,
        }
    }

    pub fn reads(self, terms: &Terms) -> RegSet {
        match self {
            Self::Write(term)
            | Self::Load { address: term, .. }
            | Self::Reserve { address: term, .. }
            | Self::Branch(term)
            | Self::Jump(term) => terms.registers(term),
            Self::Store { address, value, .. }
            | Self::StoreIfReserved { address, value, .. }
            | Self::Update { address, value, .. } => {
                terms.registers(address) | terms.registers(value)
            }
            Self::Choose(Choice { test, then, otherwise, .. }) => {
                terms.registers(test) | terms.registers(then) | terms.registers(otherwise)
            }
            Self::Float(float) => terms.registers(float.first) | float.floats,
        }
    }
}
