//! The bases in which registers and memory can be shown. Each spelling shows its base.

use rvkit_isa::named_enum;

use super::View;
use crate::eval::extend;
use crate::text;

named_enum! {
    /// How a word is shown.
    #[derive(Default)]
    pub enum Radix {
        /// As what it points at, or else in decimal if it is small and in hexadecimal if not.
        #[default]
        Automatic = "automatic",
        Hexadecimal = "hexadecimal",
        Signed = "signed",
        Unsigned = "unsigned",
        Binary = "binary",
        Character = "character",
    }
}

impl Radix {
    /// The one that a key switches to.
    #[must_use]
    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }

    /// The low `bytes` of `value`, unless the radix is automatic.
    pub(super) fn show(self, value: u64, bytes: u32) -> Option<String> {
        let (bits, width) = (8 * bytes, self.width(bytes));
        let value = extend(value.into(), bits, false) as u64;
        Some(match self {
            Self::Automatic => return None,
            Self::Hexadecimal => format!("{value:#0width$x}"),
            Self::Signed => extend(value.into(), bits, true).to_string(),
            Self::Unsigned => value.to_string(),
            Self::Binary => format!("{value:#0width$b}"),
            Self::Character => match (u8::try_from(value), value.to_le_bytes()) {
                (Ok(byte), _) => format!("'{}'", byte.escape_ascii()),
                (_, all) if all[..bytes as usize].iter().all(|it| (b' '..=b'~').contains(it)) => {
                    text::quoted(&all[..bytes as usize])
                }
                _ => format!("{value:#x}"),
            },
        })
    }

    /// The columns that any value of so many `bytes` fits in.
    pub(super) fn width(self, bytes: u32) -> usize {
        let bytes = bytes as usize;
        match self {
            Self::Automatic | Self::Hexadecimal => 2 + 2 * bytes,
            Self::Character => (2 + 2 * bytes).max(r"'\xff'".len()),
            Self::Signed | Self::Unsigned => (u64::MAX >> (64 - 8 * bytes)).to_string().len() + 1,
            Self::Binary => 2 + 8 * bytes,
        }
    }
}

impl View<'_> {
    /// A word as wide as a register, in the chosen radix.
    pub(super) fn show_word(&self, word: u64) -> String {
        let bytes = self.debugger.machine().cpu().xlen().bytes();
        self.viewpoint.radix.show(word, bytes).unwrap_or_else(|| self.debugger.show_word(word))
    }
}
