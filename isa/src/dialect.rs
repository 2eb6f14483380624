//! The worlds that a program may be written for: dialects, hosts and instruction sets.

use crate::Reg;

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

named_enum! {
    /// The instructions that a build may use.
    #[derive(Default)]
    pub enum March {
        #[default]
        Rv32im = "rv32im",
        Rv32imZve32x = "rv32im_zve32x",
    }
}

impl Target {
    /// Where Spike's memory starts, and so a bare executable.
    pub const BARE_BASE: u32 = 0x8000_0000;
}

impl March {
    pub const fn has_vectors(self) -> bool {
        matches!(self, March::Rv32imZve32x)
    }
}

/// Where a dialect puts things.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryMap {
    pub text: u32,
    /// `None` for the page after the text.
    pub data: Option<u32>,
    /// The lowest start of the heap, which otherwise follows the data.
    pub heap: Option<u32>,
    /// `sp` at entry, before any arguments are pushed.
    pub stack: u32,
    /// `gp` at entry.
    pub gp: u32,
}

impl Dialect {
    pub const fn memory_map(self) -> MemoryMap {
        match self {
            Dialect::Gnu | Dialect::Riscemu => {
                MemoryMap { text: 0x1_0000, data: None, heap: None, stack: 0x7fff_fff0, gp: 0 }
            }
            Dialect::Rars => MemoryMap {
                text: 0x40_0000,
                data: Some(0x1001_0000),
                heap: Some(0x1004_0000),
                stack: 0x7fff_effc,
                gp: 0x1000_8000,
            },
            // These tools put text at 0. Higher up, a null pointer faults and QEMU loads the file.
            Dialect::Ripes | Dialect::Venus | Dialect::Venus164 => MemoryMap {
                text: 0x1_0000,
                data: Some(0x1000_0000),
                heap: Some(0x1000_8000),
                stack: 0x7fff_fff0,
                gp: 0x1000_0000,
            },
        }
    }

    /// Whether the dialect's call numbers must be kept from Linux.
    pub const fn is_teaching(self) -> bool {
        !matches!(self, Dialect::Gnu)
    }

    /// The register that holds an environment call's number.
    pub const fn call_register(self) -> Reg {
        match self {
            Dialect::Venus | Dialect::Venus164 => Reg::A0,
            _ => Reg::A7,
        }
    }
}
