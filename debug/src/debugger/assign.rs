//! The `set` command.

use rvkit_isa::float::NAN_BOX;
use rvkit_sim::Edit;

use super::Debugger;
use crate::info::Storage;

impl Debugger {
    /// Gives the register, memory or variable `target` the value of the expression `source`.
    pub(super) fn assign(&mut self, target: &str, source: &str) -> Result<(), String> {
        let (frame, values) = (self.frame(), self.values());
        let (old, new) = (self.evaluate(target)?, self.evaluate(source)?);
        let converted = self.scope(&frame).convert(&new, &old.ty)?;
        let size = values.size(&old) as usize;
        if values.size(&converted) as usize != size {
            return Err(format!("a float of {size} bytes cannot be set"));
        }
        let bits = values.bits(&converted)?;
        let edit = match old.storage {
            _ if matches!(target, "pc" | "$pc") => Edit::Pc(values.address(&new)?),
            Storage::Register(rvkit_isa::Reg::ZERO, _) => return Err("zero is always 0".to_owned()),
            Storage::Register(..) if frame.depth < self.tracker().calls().depth() => {
                return Err(format!(
                    "`{target}` is in a register, which can be set only in the innermost frame"
                ));
            }
            Storage::Register(reg, _) if reg.is_float() && size == 4 => {
                Edit::Register(reg, bits as u64 | NAN_BOX)
            }
            // RV64 keeps every 32-bit integer with its sign extended.
            Storage::Register(reg, _) if size == 4 => Edit::Register(reg, bits as i32 as u64),
            Storage::Register(reg, _) => Edit::Register(reg, bits as u64),
            Storage::Memory(address) => {
                // Only what can be read may be written.
                values.bits(&old)?;
                Edit::Memory(address, bits.to_le_bytes()[..size.min(16)].to_vec())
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
