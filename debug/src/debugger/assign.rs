//! The `set` command.

use rvkit_isa::Reg;
use rvkit_sim::Edit;

use super::Debugger;
use super::expression::Expression;
use crate::info::Storage;

impl Debugger {
    /// Gives the register, memory or variable `target` the value of the expression `source`.
    pub(super) fn assign(&mut self, target: &str, source: &str) -> Result<(), String> {
        let (frame, word) = (self.frame(), self.word_of(source)?);
        let value = self.scope(&frame).evaluate(&Expression::parse(target)?)?;
        let edit = match value.storage {
            _ if matches!(target, "pc" | "$pc") => Edit::Pc(word),
            Storage::Register(0, _) => return Err("zero is always 0".to_owned()),
            Storage::Register(..) if frame.depth < self.tracker().calls().depth() => {
                return Err(format!(
                    "`{target}` is in a register, which can be set only in the innermost frame"
                ));
            }
            Storage::Register(number, _) => Edit::Register(Reg::new(number.into()), word.into()),
            Storage::Memory(address) => {
                // Only an integer that can be read may be written.
                self.values().integer(&value)?;
                let bytes = i64::from(word as i32).to_le_bytes();
                Edit::Memory(address, bytes[..self.values().size(&value).min(8) as usize].to_vec())
            }
            Storage::Computed(_) => {
                return Err(format!(
                    "`{target}` cannot be set; for the word at an address, write `*{target}`"
                ));
            }
        };
        self.edit(&edit)
    }
}
