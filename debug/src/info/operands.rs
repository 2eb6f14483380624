//! The source text of the operands that a compiled program's checks test.

use std::borrow::Cow;
use std::ffi::CStr;

use rvkit_isa::Address;
use rvkit_isa::note::OPERANDS_VERSION;

/// The contents of [`rvkit_isa::note::OPERANDS_SECTION`]. A run looks up one row at most.
#[derive(Debug, Default)]
pub(crate) struct Operands(pub(super) Vec<u8>);

impl Operands {
    /// The operand of the check whose last instruction ends at `address`.
    pub fn before(&self, address: Address) -> Option<Cow<'_, str>> {
        let mut rows = self.0.strip_prefix(&OPERANDS_VERSION.to_le_bytes())?;
        loop {
            let (end, rest) = rows.split_first_chunk()?;
            let text = CStr::from_bytes_until_nul(rest).ok()?;
            if Address::from_le_bytes(*end) == address {
                return Some(text.to_string_lossy());
            }
            rows = &rest[text.count_bytes() + 1..];
        }
    }
}
