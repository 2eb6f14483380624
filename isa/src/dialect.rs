//! The worlds that a program may be written for: dialects, hosts and instruction sets.

mod environment;
mod rows;
mod syntax;

pub use self::environment::{Arguments, EntryLabel, MemoryMap, PastTheEnd, Quirks, Start};
pub use self::syntax::{
    DataInText, Escapes, Expansions, FloatLiterals, RegisterAsAddress, SectionNumber, Semicolon,
    Syntax,
};
use crate::Reg;
use crate::calls::CallTable;

/// A name that is not one of an option's choices.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{found}` is not one of {}", expected.join(", "))]
pub struct UnknownName {
    pub found: String,
    pub expected: &'static [&'static str],
}

/// Declares an enum whose variants have names on the command line, with `ALL`, `NAMES`, `name`,
/// `Display` and `FromStr`.
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* $vis:vis enum $type:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $name:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $vis enum $type {
            $($(#[$variant_meta])* $variant,)*
        }

        impl $type {
            pub const ALL: &[$type] = &[$($type::$variant),*];
            pub const NAMES: &[&str] = &[$($name),*];

            pub const fn name(self) -> &'static str {
                $type::NAMES[self as usize]
            }
        }

        impl ::std::fmt::Display for $type {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl ::std::str::FromStr for $type {
            type Err = $crate::UnknownName;

            fn from_str(name: &str) -> ::std::result::Result<$type, $crate::UnknownName> {
                let known = $type::ALL.iter().copied().find(|choice| choice.name() == name);
                known.ok_or_else(|| $crate::UnknownName {
                    found: name.to_owned(),
                    expected: $type::NAMES,
                })
            }
        }
    };
}

named_enum! {
    /// The tool that assembly was written for. It fixes syntax, memory map and environment calls.
    #[derive(Default)]
    pub enum Dialect {
        /// GNU as, ld and Linux. Compiled programs are in this dialect.
        #[default]
        Gnu = "gnu",
        Rars = "rars",
        /// RARS's calls at Venus's addresses.
        Ripes = "ripes",
        /// The CS 61C edition of Venus.
        Venus = "venus",
        /// The Venus that Berkeley's ChocoPy compilers target.
        Venus164 = "venus164",
        Riscemu = "riscemu",
    }
}

named_enum! {
    /// The host that a RISC-V executable is linked for.
    #[derive(Default)]
    pub enum Target {
        #[default]
        Linux = "linux",
        /// One ELF for rvkit, qemu-riscv32 and Spike with no kernel.
        Bare = "bare",
    }
}

impl Target {
    /// Where Spike's memory starts, and so a bare executable.
    pub const BARE_BASE: u32 = 0x8000_0000;
}

impl Dialect {
    /// The tool's name, for messages.
    pub const fn tool(self) -> &'static str {
        rows::of(self).tool
    }

    pub const fn syntax(self) -> &'static Syntax {
        &rows::of(self).syntax
    }

    pub const fn memory_map(self) -> &'static MemoryMap {
        &rows::of(self).memory
    }

    pub const fn start(self) -> &'static Start {
        &rows::of(self).start
    }

    pub const fn quirks(self) -> Quirks {
        rows::of(self).quirks
    }

    pub const fn calls(self) -> CallTable {
        rows::of(self).calls
    }

    /// The name of the board that has the tool's own traps and devices, if it has any.
    pub const fn board(self) -> Option<&'static str> {
        rows::of(self).board
    }

    /// Whether this is a teaching tool, whose call numbers must be kept from Linux.
    pub const fn is_teaching(self) -> bool {
        !matches!(self.calls(), CallTable::Linux)
    }

    /// The register that holds an environment call's number.
    pub const fn call_register(self) -> Reg {
        self.calls().register()
    }
}
