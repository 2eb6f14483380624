//! Records the source text of the operand that each check tests, for the report of a run-time
//! error. [`rvkit_isa::note::OPERANDS_SECTION`] gives the format.

use rvkit_asm::items::{Address, Item, Section, SectionKind, Value, Width};
use rvkit_isa::note::{OPERANDS_SECTION, OPERANDS_VERSION};

use super::Emitter;
use crate::ir::{RoutineId, Site};

/// A longer expression is not quoted.
const LONGEST: usize = 60;

impl Emitter<'_> {
    /// Describes the branch to `routine`, or the call of it, that has just been written.
    pub(super) fn describe_operand(&mut self, routine: RoutineId, site: Option<Site>) {
        let is_wanted = self.unit.options.debug.is_some()
            && rvkit_runtime::cause(&self.unit.module[routine].name).is_some();
        let text = site.filter(|_| is_wanted).map(|site| self.unit.sources.slice(site.span));
        if let Some(text) = text.filter(|text| (1..=LONGEST).contains(&text.len())) {
            let after = self.new_label();
            self.items.push(Item::Label(after.clone()));
            let address = Item::Data(Width::Word, Value::Address(Address::new(after, 0)));
            self.operands.extend([address, Item::Bytes([text, &[0]].concat())]);
        }
    }
}

/// Writes the section that holds the descriptions of all functions.
pub(in crate::riscv) fn write(mut operands: Vec<Item>, items: &mut Vec<Item>) {
    if !operands.is_empty() {
        items.push(Item::Section(Section::new(OPERANDS_SECTION, SectionKind::Debug)));
        items.push(Item::Data(Width::Word, Value::Constant(OPERANDS_VERSION.into())));
        items.append(&mut operands);
    }
}
