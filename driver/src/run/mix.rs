//! How many instructions of each kind a run has executed.

use std::ops::{ControlFlow, Index};

use rvkit_isa::{Class, named_enum};
use rvkit_sim::{FastStep, Observer, Step};
use serde::{Serialize, Serializer};

named_enum! {
    /// The kinds of instruction that courses count apart.
    pub enum Kind {
        Integer = "integer",
        Multiply = "multiply",
        Divide = "divide",
        Load = "load",
        Store = "store",
        Atomic = "atomic",
        Branch = "branch",
        Jump = "jump",
        Float = "float",
        Vector = "vector",
        /// Calls to the environment, CSRs and fences.
        System = "system",
    }
}

/// A count for each [`Kind`], and the observer that makes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mix([u64; Kind::ALL.len()]);

impl From<Class> for Kind {
    #[inline(always)]
    fn from(class: Class) -> Kind {
        match class {
            Class::Integer => Kind::Integer,
            Class::Multiply => Kind::Multiply,
            Class::Divide => Kind::Divide,
            Class::Load => Kind::Load,
            Class::Store => Kind::Store,
            Class::Atomic => Kind::Atomic,
            Class::Branch => Kind::Branch,
            Class::Jump => Kind::Jump,
            Class::Float(..) => Kind::Float,
            Class::Vector(_) => Kind::Vector,
            Class::Fence | Class::Csr | Class::System => Kind::System,
        }
    }
}

impl Index<Kind> for Mix {
    type Output = u64;

    fn index(&self, kind: Kind) -> &u64 {
        &self.0[kind as usize]
    }
}

impl Observer for Mix {
    const HAS_FAST_PATH: bool = true;

    #[inline(always)]
    fn retired_fast(&mut self, step: &FastStep<'_>) -> bool {
        self.0[Kind::from(step.inst.op.class()) as usize] += 1;
        true
    }

    #[inline]
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        self.retired_fast(&step.fast());
        ControlFlow::Continue(())
    }
}

impl Serialize for Mix {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Kind::ALL.iter().map(|&kind| (kind.name(), self[kind])))
    }
}
