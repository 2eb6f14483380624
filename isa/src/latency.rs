//! How long results take. The timing model and the compiler's scheduler both read this.

use crate::float::Operation;
use crate::{Class, Op};

/// Cycles from an instruction's issue until one that uses its result can issue, with forwarding.
/// A latency of 1 never stalls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Latencies {
    pub load: u32,
    pub multiply: u32,
    pub divide: u32,
    /// Floating-point arithmetic and conversions, but for the next.
    pub float: u32,
    /// Floating-point division and square root.
    pub float_divide: u32,
}

impl Latencies {
    /// A five-stage pipeline with a pipelined multiplier and an iterative divider.
    pub const DEFAULT: Latencies =
        Latencies { load: 2, multiply: 3, divide: 20, float: 4, float_divide: 20 };

    #[inline]
    pub const fn of(self, op: Op) -> u32 {
        match op.class() {
            Class::Load | Class::Atomic => self.load,
            Class::Multiply => self.multiply,
            Class::Divide => self.divide,
            Class::Float(_, Operation::Div | Operation::Sqrt) => self.float_divide,
            Class::Float(_, operation) if operation.rounds() => self.float,
            _ => 1,
        }
    }
}

impl Default for Latencies {
    fn default() -> Latencies {
        Latencies::DEFAULT
    }
}
