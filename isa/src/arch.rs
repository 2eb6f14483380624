//! An architecture: the width of the registers and a set of extensions, as an ISA string names
//! them.

use std::fmt;
use std::str::FromStr;

use crate::named_enum;

/// A place in the guest's memory. It has 32 bits at either width, so a register's value, a `u64`,
/// becomes one only through [`Xlen::address`].
pub type Address = u32;

/// The width of the integer registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Xlen {
    #[default]
    Rv32,
    Rv64,
}

impl Xlen {
    #[inline(always)]
    pub const fn bits(self) -> u32 {
        match self {
            Xlen::Rv32 => 32,
            Xlen::Rv64 => 64,
        }
    }

    #[inline(always)]
    pub const fn bytes(self) -> u32 {
        self.bits() / 8
    }

    /// As much of `value` as a register holds. RV32's upper half is always zero.
    #[inline(always)]
    pub const fn truncate(self, value: u64) -> u64 {
        value & u64::MAX >> (64 - self.bits())
    }

    /// A register's value, read with a sign.
    #[inline(always)]
    pub const fn signed(self, value: u64) -> i64 {
        match self {
            Xlen::Rv32 => value as i32 as i64,
            Xlen::Rv64 => value as i64,
        }
    }

    /// The address that `value` names, unless that is above the 4 GiB in which every guest lives.
    #[inline(always)]
    pub fn address(self, value: u64) -> Option<Address> {
        Address::try_from(self.truncate(value)).ok()
    }
}

impl fmt::Display for Xlen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RV{}", self.bits())
    }
}

named_enum! {
    /// A part of the instruction set, in the order in which an ISA string lists them.
    pub enum Extension {
        /// The base, with the privileged instructions.
        I = "i",
        /// Division. It implies `Zmmul`.
        M = "m",
        A = "a",
        F = "f",
        D = "d",
        C = "c",
        Zicond = "zicond",
        Zicsr = "zicsr",
        Zifencei = "zifencei",
        /// Multiplication.
        Zmmul = "zmmul",
        Zba = "zba",
        Zbb = "zbb",
        Zbs = "zbs",
        Zve32x = "zve32x",
    }
}

/// Names that stand for several extensions, for part of one, or for what every machine here has.
const ALIASES: &[(&str, &[Extension])] = {
    use Extension::*;
    &[
        ("g", &[M, A, F, D]),
        ("b", &[Zba, Zbb, Zbs]),
        ("zaamo", &[A]),
        ("zalrsc", &[A]),
        ("zca", &[C]),
        ("zcf", &[C, F]),
        ("zcd", &[C, D]),
        ("zicntr", &[]),
        ("zicclsm", &[]),
        ("zvl32b", &[]),
    ]
};

/// Each first extension needs the second.
const DEPENDENCIES: [(Extension, Extension); 2] =
    [(Extension::M, Extension::Zmmul), (Extension::D, Extension::F)];

/// What a machine can run, or what a build may use.
///
/// ```
/// use rvkit_isa::{Arch, Extension, Xlen};
///
/// let arch: Arch = "rv64gc_zba".parse().unwrap();
/// assert!(arch.xlen == Xlen::Rv64 && arch.has(Extension::D) && !arch.has(Extension::Zbb));
/// assert_eq!(arch.to_string(), "rv64imafdc_zba");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Arch {
    pub xlen: Xlen,
    /// A bit for each [`Extension`].
    extensions: u32,
}

/// Why a string names no architecture that rvkit has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArchError {
    #[error(
        "`{0}` is not an ISA string: one begins `rv32i`, `rv32g`, `rv64i` or `rv64g`, \
         as in `rv32im` or `rv64gc_zba`"
    )]
    Base(String),
    #[error("rvkit has no extension `{0}`; it has {known}", known = Extension::NAMES.join(", "))]
    Extension(String),
    #[error("rvkit has vector instructions only on RV32")]
    VectorsOnRv64,
}

impl Arch {
    /// What the compilers write.
    pub const RV32IM: Arch = Arch::base(Xlen::Rv32).with(Extension::M);

    /// The base instructions, with Zicsr and Zifencei, which are always allowed.
    pub const fn base(xlen: Xlen) -> Arch {
        let base = Arch { xlen, extensions: 0 };
        base.with(Extension::I).with(Extension::Zicsr).with(Extension::Zifencei)
    }

    /// Every extension that rvkit has at this width.
    pub const fn full(xlen: Xlen) -> Arch {
        let all = Arch { xlen, extensions: (1 << Extension::ALL.len()) - 1 };
        match xlen {
            Xlen::Rv32 => all,
            Xlen::Rv64 => all.without(Extension::Zve32x),
        }
    }

    #[inline]
    pub const fn has(self, extension: Extension) -> bool {
        self.extensions >> extension as u32 & 1 != 0
    }

    /// The bytes that an instruction's address is a multiple of.
    pub const fn code_alignment(self) -> u32 {
        if self.has(Extension::C) { 2 } else { 4 }
    }

    /// Adds `extension`, and what it needs.
    #[must_use]
    pub const fn with(mut self, extension: Extension) -> Arch {
        self.extensions |= 1 << extension as u32;
        let mut rest = DEPENDENCIES.as_slice();
        while let &[(dependent, needed), ref others @ ..] = rest {
            self.extensions |= (self.has(dependent) as u32) << needed as u32;
            rest = others;
        }
        self
    }

    /// Removes `extension`, and what needs it.
    #[must_use]
    pub const fn without(mut self, extension: Extension) -> Arch {
        self.extensions &= !(1 << extension as u32);
        let mut rest = DEPENDENCIES.as_slice();
        while let &[(dependent, needed), ref others @ ..] = rest {
            self.extensions &= !((!self.has(needed) as u32) << dependent as u32);
            rest = others;
        }
        self
    }

    /// Adds the extensions of `other`. The width stays.
    #[must_use]
    pub const fn union(self, other: Arch) -> Arch {
        Arch { extensions: self.extensions | other.extensions, ..self }
    }

    /// Keeps only the extensions that `other` has too. The width stays.
    #[must_use]
    pub const fn intersection(self, other: Arch) -> Arch {
        Arch { extensions: self.extensions & other.extensions, ..self }
    }

    /// Follows a `+name` or a `-name` of `.option arch`. A name that rvkit lacks changes nothing.
    pub fn changed(self, change: &str) -> Option<Arch> {
        let (sign, name) = change.split_at_checked(1)?;
        let name = name.to_ascii_lowercase();
        let named = Extension::within(names_in(&name).next()?).iter().copied();
        match sign {
            "+" => Some(named.fold(self, Arch::with)),
            "-" => {
                // Who takes M away means multiplication too.
                let named = named.map(|it| if it == Extension::M { Extension::Zmmul } else { it });
                Some(named.fold(self, Arch::without).union(Arch::base(self.xlen)))
            }
            _ => None,
        }
    }

    /// The ISA string as an ELF attribute holds it: in full, and with versions.
    pub fn with_versions(self) -> String {
        let is_implied = |it| it == Extension::Zmmul && self.has(Extension::M);
        let names = self.extensions().filter(|&it| !is_implied(it)).map(|it| match it {
            Extension::I | Extension::A => format!("{it}2p1"),
            Extension::F | Extension::D => format!("{it}2p2"),
            Extension::M | Extension::C | Extension::Zicsr | Extension::Zifencei => {
                format!("{it}2p0")
            }
            Extension::Zve32x => format!("{it}1p0_zvl32b1p0"),
            _ => format!("{it}1p0"),
        });
        format!("rv{}{}", self.xlen.bits(), names.collect::<Vec<_>>().join("_"))
    }

    pub fn extensions(self) -> impl Iterator<Item = Extension> {
        Extension::ALL.iter().copied().filter(move |&extension| self.has(extension))
    }

    /// Reads an ISA string that another tool may have written, and gives apart the names in it that
    /// rvkit does not know.
    pub fn parse_leniently(text: &str) -> Result<(Arch, Vec<String>), ArchError> {
        let lower = text.to_ascii_lowercase();
        let (xlen, rest) = match lower.split_at_checked(4) {
            Some(("rv32", rest)) if rest.starts_with(['i', 'g', 'e']) => (Xlen::Rv32, rest),
            Some(("rv64", rest)) if rest.starts_with(['i', 'g', 'e']) => (Xlen::Rv64, rest),
            _ => return Err(ArchError::Base(text.to_owned())),
        };
        let (mut arch, mut unknown) = (Arch::base(xlen), Vec::new());
        for name in rest.split('_').flat_map(names_in) {
            arch = Extension::within(name).iter().copied().fold(arch, Arch::with);
            if Extension::named(name).is_none() {
                unknown.push(name.to_owned());
            }
        }
        Ok((arch, unknown))
    }
}

impl Extension {
    /// The extensions that one lower-case name of an ISA string stands for.
    pub fn named(name: &str) -> Option<&'static [Extension]> {
        let single = Extension::ALL.iter().find(|known| known.name() == name);
        let alias = || ALIASES.iter().find(|(alias, _)| *alias == name).map(|&(_, all)| all);
        single.map(std::slice::from_ref).or_else(alias)
    }

    /// What rvkit has of the extension called `name`, which may be more than rvkit knows.
    fn within(name: &str) -> &'static [Extension] {
        let has_vectors = name == "v" || name.starts_with("zve");
        Extension::named(name).unwrap_or(if has_vectors { &[Extension::Zve32x] } else { &[] })
    }
}

/// The names between two underscores, without their versions: single letters, then at most one
/// long name.
fn names_in(mut rest: &str) -> impl Iterator<Item = &str> {
    let is_digit = |c: char| c.is_ascii_digit();
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        if matches!(first, 'z' | 's' | 'x') {
            let name = std::mem::take(&mut rest).trim_end_matches(is_digit);
            let major = name.strip_suffix('p').filter(|name| name.ends_with(is_digit));
            return Some(major.unwrap_or(name).trim_end_matches(is_digit));
        }
        let (name, version) = rest.split_at(first.len_utf8());
        rest = version.trim_start_matches(is_digit);
        if let Some(minor) = rest.strip_prefix('p').filter(|_| rest != version) {
            rest = minor.trim_start_matches(is_digit);
        }
        Some(name)
    })
}

impl Default for Arch {
    fn default() -> Arch {
        Arch::base(Xlen::default())
    }
}

impl FromStr for Arch {
    type Err = ArchError;

    fn from_str(text: &str) -> Result<Arch, ArchError> {
        let (arch, unknown) = Arch::parse_leniently(text)?;
        match unknown.into_iter().next() {
            Some(name) => Err(ArchError::Extension(name)),
            None if arch.xlen == Xlen::Rv64 && arch.has(Extension::Zve32x) => {
                Err(ArchError::VectorsOnRv64)
            }
            None => Ok(arch),
        }
    }
}

/// The shortest ISA string, without what is implied.
impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rv{}", self.xlen.bits())?;
        self.extensions().try_for_each(|extension| match extension {
            Extension::Zicsr | Extension::Zifencei => Ok(()),
            Extension::Zmmul if self.has(Extension::M) => Ok(()),
            _ if extension.name().len() == 1 => write!(f, "{extension}"),
            _ => write!(f, "_{extension}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn isa_strings_read_as_compilers_write_them() {
        for (text, shortest) in [
            ("rv32i", "rv32i"),
            ("RV32IMZba", "rv32im_zba"),
            ("rv32i_zmmul", "rv32i_zmmul"),
            ("rv32id", "rv32ifd"),
            ("rv64gcb", "rv64imafdc_zba_zbb_zbs"),
            ("rv32i2p1_m2p0_c2_zicsr2p0_zmmul1p0_zve32x1p0_zvl32b1p0", "rv32imc_zve32x"),
        ] {
            assert_eq!(text.parse::<Arch>().unwrap().to_string(), shortest);
        }
    }

    #[test]
    fn what_is_not_served_is_named() {
        let error = |text: &str| text.parse::<Arch>().unwrap_err();
        assert_eq!(error("rv128i"), ArchError::Base("rv128i".into()));
        assert_eq!(error("rv32e"), ArchError::Extension("e".into()));
        assert_eq!(error("rv32imq"), ArchError::Extension("q".into()));
        assert_eq!(error("rv32i_zfh1p0"), ArchError::Extension("zfh".into()));
        assert_eq!(error("rv64i_zve32x"), ArchError::VectorsOnRv64);
    }

    #[test]
    fn a_change_adds_or_removes() {
        let changed = |change| "rv32imfd".parse::<Arch>().unwrap().changed(change);
        for (change, expected) in [
            ("+zbb1p0", "rv32imfd_zbb"),
            ("+v", "rv32imfd_zve32x"),
            ("+zfh", "rv32imfd"),
            ("-d", "rv32imf"),
            ("-m", "rv32ifd"),
            ("-zicsr", "rv32imfd"),
        ] {
            assert_eq!(changed(change), expected.parse().ok(), "{change}");
        }
        assert_eq!([changed("m"), changed("+"), changed("")], [None; 3]);
    }

    #[test]
    fn removing_an_extension_removes_what_needs_it() {
        assert!(!Arch::full(Xlen::Rv32).without(Extension::F).has(Extension::D));
    }
}
