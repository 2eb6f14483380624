//! The translator of a host that has none.

use std::ops::Range;

use super::{Engine, Guest, Halt, TranslationStats};

#[derive(Default)]
pub struct Translator {}

/// This is never made.
pub struct Deoptimized {
    pub steps: Range<u64>,
    pub is_explained: bool,
}

impl Translator {
    pub fn new(_: Engine) -> Self {
        Self {}
    }

    pub fn stats(&self) -> TranslationStats {
        TranslationStats::default()
    }

    pub fn run_slice(&mut self, guest: &mut Guest, limit: u64) -> Result<Halt, Deoptimized> {
        Ok(guest.interpret_slice(limit))
    }

    pub fn explain(&mut self, _: &mut Guest, _: &Deoptimized) -> Halt {
        unreachable!("nothing is translated on this host")
    }
}
