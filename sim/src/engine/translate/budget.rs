//! Pauses translation while it costs more than it saves.
//!
//! A guest that keeps changing its mappings makes the host change its own, and one that keeps
//! rewriting its code has it translated again and again. The interpreter is faster for both.

/// Costs are counted in interpreted instructions.
pub const HOST_CALL_COST: u64 = 1500;
pub const TRANSLATION_COST: u64 = 20_000;
pub const COST_PER_TRANSLATED_INSTRUCTION: u64 = 500;

/// A pause moves memory out of its reservation, and back, at about this many bytes an instruction.
const BYTES_MOVED_PER_STEP: u64 = 16;

/// The debt that is borne whatever the size of memory.
const MIN_DEBT: u64 = 200_000;

/// The first pause is this many times as long as the debt that led to it, and each later one twice
/// that before it, so that trying again costs little.
const PAUSE_PER_DEBT: u64 = 32;

#[derive(Default)]
pub struct Budget {
    /// What has been lost since translated code last paid for it.
    debt: u64,
    pauses: u32,
    /// The step at which the last pause ends.
    pub paused_until: u64,
}

impl Budget {
    pub fn charge(&mut self, cost: u64) {
        self.debt += cost;
    }

    pub fn credit(&mut self, translated_steps: u64) {
        self.debt = self.debt.saturating_sub(translated_steps);
    }

    /// Whether a pause would be cheaper than going on, for a guest with this much memory.
    pub fn is_spent(&self, memory_bytes: u64) -> bool {
        self.debt > MIN_DEBT + memory_bytes / BYTES_MOVED_PER_STEP
    }

    pub fn pause(&mut self, now: u64) {
        self.paused_until =
            now + ((std::mem::take(&mut self.debt) * PAUSE_PER_DEBT) << self.pauses.min(16));
        self.pauses += 1;
    }
}
