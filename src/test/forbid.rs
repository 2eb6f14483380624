//! What a case file does not let a program use.

use std::ops::{ControlFlow, Range};

use rvkit_debug::info::DebugInfo;
use rvkit_isa::Address;
use rvkit_sim::{Image, Observer, Step};
use serde::Deserialize;

use super::Failure;
use crate::build::Mnemonic;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Forbidden {
    /// Mnemonics, of instructions or of pseudo-instructions.
    pub instructions: Vec<String>,
    /// Whether every pseudo-instruction is.
    pub pseudo: bool,
    /// Labels that the program's own code must not reach.
    pub calls: Vec<String>,
}

/// Follows a run, and stops it where the program's own code does something forbidden. Unlike a
/// look at the source, this sees through `.word`, pseudo-instructions and calls by pointer.
pub(super) struct Watcher<'a> {
    forbidden: &'a Forbidden,
    own_code: Vec<Range<Address>>,
    labels: Vec<(Address, &'a str)>,
    /// The instruction at fault, and what it does.
    found: Option<(Address, String)>,
}

impl Forbidden {
    /// Adds all that `more` forbids.
    pub fn extend(&mut self, more: &Forbidden) {
        self.instructions.extend_from_slice(&more.instructions);
        self.calls.extend_from_slice(&more.calls);
        self.pseudo |= more.pseudo;
    }

    fn names(&self, mnemonic: &str) -> bool {
        self.instructions.iter().any(|name| name.eq_ignore_ascii_case(mnemonic))
    }

    /// Fails if the program's source has a forbidden mnemonic, whether or not that is ever run.
    pub fn verify_source(&self, written: &[Mnemonic]) -> Result<(), Failure> {
        let is_forbidden = |it: &&Mnemonic| self.names(&it.name) || self.pseudo && it.is_pseudo;
        let Some(Mnemonic { name, is_pseudo, file, line }) = written.iter().find(is_forbidden)
        else {
            return Ok(());
        };
        let kind = if *is_pseudo { "pseudo-instruction" } else { "instruction" };
        Err(Failure::new(format!("{}:{line}: the {kind} `{name}` is forbidden", file.display())))
    }

    /// `None` if there is nothing to watch for.
    pub fn watcher(&self, image: &Image, own_code: Vec<Range<Address>>) -> Option<Watcher<'_>> {
        let labels = self.calls.iter().filter_map(|name| Some((image.symbol(name)?, &**name)));
        let watcher = Watcher { forbidden: self, own_code, labels: labels.collect(), found: None };
        (!self.instructions.is_empty() || !watcher.labels.is_empty()).then_some(watcher)
    }
}

impl Watcher<'_> {
    pub fn verdict(self, image: &Image) -> Option<String> {
        let (pc, what) = self.found?;
        Some(format!("{}: {what}, which is forbidden", DebugInfo::parse(image.bytes()).locate(pc)))
    }
}

impl Observer for Watcher<'_> {
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        let mnemonic = step.inst.op.mnemonic();
        let called = self.labels.iter().find(|&&(address, _)| address == step.cpu.pc);
        let is_own = || self.own_code.iter().any(|range| range.contains(&step.pc));
        let what = match called {
            Some((_, label)) if is_own() => format!("this calls `{label}`"),
            _ if self.forbidden.names(mnemonic) && is_own() => format!("this runs `{mnemonic}`"),
            _ => return ControlFlow::Continue(()),
        };
        self.found = Some((step.pc, what));
        ControlFlow::Break(())
    }
}
