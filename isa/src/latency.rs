//! How long results take. The timing model and the compiler's scheduler both read this.

use crate::{Class, Op};

/// Cycles from an instruction's issue until one that uses its result can issue, with forwarding.
/// A latency of 1 never stalls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Latencies {
    pub load: u32,
    pub multiply: u32,
    pub divide: u32,
}

impl Latencies {
    /// A five-stage pipeline with a pipelined multiplier and an iterative divider.
    pub const DEFAULT: Latencies = Latencies { load: 2, multiply: 3, divide: 20 };

    #[inline]
    pub const fn of(self, op: Op) -> u32 {
        match op.class() {
            Class::Load => self.load,
            Class::Multiply => self.multiply,
            Class::Divide => self.divide,
            _ => 1,
        }
    }
}

impl Default for Latencies {
    fn default() -> Latencies {
        Latencies::DEFAULT
    }
}
