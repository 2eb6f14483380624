//! The registers, and their roles under the standard calling convention.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Not, Sub};

/// A file of 32 registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegClass {
    Integer,
    Float,
    Vector,
}

/// A register of any class. It prints as its ABI name.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Reg(u8);

macro_rules! registers {
    ($names:ident, $parse:ident: $($number:literal $constant:ident $name:literal)*) => {
        const $names: [&str; 32] = [$($name),*];

        impl Reg {
            $(pub const $constant: Reg = Reg($number);)*

            #[inline]
            fn $parse(name: &[u8]) -> Option<Reg> {
                $(const $constant: &[u8] = $name.as_bytes();)*
                match name {
                    $($constant => Some(Reg($number)),)*
                    _ => None,
                }
            }
        }
    };
}

registers! {
    INTEGER_NAMES, from_integer_name:
    0 ZERO "zero"  1 RA "ra"   2 SP "sp"     3 GP "gp"     4 TP "tp"   5 T0 "t0"   6 T1 "t1"   7 T2 "t2"
    8 S0 "s0"      9 S1 "s1"   10 A0 "a0"    11 A1 "a1"    12 A2 "a2"  13 A3 "a3"  14 A4 "a4"  15 A5 "a5"
    16 A6 "a6"     17 A7 "a7"  18 S2 "s2"    19 S3 "s3"    20 S4 "s4"  21 S5 "s5"  22 S6 "s6"  23 S7 "s7"
    24 S8 "s8"     25 S9 "s9"  26 S10 "s10"  27 S11 "s11"  28 T3 "t3"  29 T4 "t4"  30 T5 "t5"  31 T6 "t6"
}

registers! {
    FLOAT_NAMES, from_float_name:
    32 FT0 "ft0"     33 FT1 "ft1"     34 FT2 "ft2"     35 FT3 "ft3"
    36 FT4 "ft4"     37 FT5 "ft5"     38 FT6 "ft6"     39 FT7 "ft7"
    40 FS0 "fs0"     41 FS1 "fs1"     42 FA0 "fa0"     43 FA1 "fa1"
    44 FA2 "fa2"     45 FA3 "fa3"     46 FA4 "fa4"     47 FA5 "fa5"
    48 FA6 "fa6"     49 FA7 "fa7"     50 FS2 "fs2"     51 FS3 "fs3"
    52 FS4 "fs4"     53 FS5 "fs5"     54 FS6 "fs6"     55 FS7 "fs7"
    56 FS8 "fs8"     57 FS9 "fs9"     58 FS10 "fs10"   59 FS11 "fs11"
    60 FT8 "ft8"     61 FT9 "ft9"     62 FT10 "ft10"   63 FT11 "ft11"
}

#[rustfmt::skip]
const VECTOR_NAMES: [&str; 32] = [
    "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10",
    "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21",
    "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31",
];

impl Reg {
    /// The integer and the floating-point registers together.
    pub const SCALARS: usize = 64;

    /// The integer argument registers, in order.
    pub const ARGUMENTS: [Reg; 8] =
        [Reg::A0, Reg::A1, Reg::A2, Reg::A3, Reg::A4, Reg::A5, Reg::A6, Reg::A7];

    /// The mask register.
    pub const V0: Reg = Reg::of(RegClass::Vector, 0);

    /// The integer register whose number is in the low five bits of `bits`.
    #[inline]
    pub const fn new(bits: u32) -> Reg {
        Reg::of(RegClass::Integer, bits)
    }

    /// The register of `class` whose number is in the low five bits of `bits`.
    #[inline]
    pub const fn of(class: RegClass, bits: u32) -> Reg {
        Reg((class as u8) << 5 | (bits & 31) as u8)
    }

    /// The inverse of [`index`](Reg::index).
    #[inline]
    pub const fn from_index(index: usize) -> Reg {
        Reg((index % Reg::SCALARS) as u8)
    }

    #[inline]
    pub const fn class(self) -> RegClass {
        match self.0 >> 5 {
            0 => RegClass::Integer,
            1 => RegClass::Float,
            _ => RegClass::Vector,
        }
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self.class(), RegClass::Float)
    }

    /// The number within its class, as an instruction holds it.
    #[inline]
    pub const fn number(self) -> u32 {
        (self.0 & 31) as u32
    }

    /// A scalar register's place among the [`SCALARS`](Reg::SCALARS), the integer ones first. This
    /// is also its DWARF number.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize % Reg::SCALARS
    }

    /// A number that no register of any class shares.
    #[inline(always)]
    pub const fn id(self) -> u8 {
        self.0
    }

    /// The ABI name.
    pub const fn name(self) -> &'static str {
        [&INTEGER_NAMES, &FLOAT_NAMES, &VECTOR_NAMES][self.class() as usize][self.number() as usize]
    }

    /// Whether it is one of the two that the specification sets apart for return addresses.
    #[inline]
    pub const fn is_link(self) -> bool {
        matches!(self, Reg::RA | Reg::T0)
    }

    /// `x0` to `x31`.
    pub fn all() -> impl DoubleEndedIterator<Item = Reg> + ExactSizeIterator + Clone {
        (0..32).map(Reg)
    }

    /// `f0` to `f31`.
    pub fn floats() -> impl DoubleEndedIterator<Item = Reg> + ExactSizeIterator + Clone {
        (32..64).map(Reg)
    }

    /// The integer register that an ABI name, `fp` or `x0` to `x31` stands for.
    #[inline]
    pub fn parse(name: impl AsRef<[u8]>) -> Option<Reg> {
        Reg::from_integer_name(name.as_ref()).or_else(|| match name.as_ref() {
            b"fp" => Some(Reg::S0),
            name => Reg::numbered(RegClass::Integer, name.strip_prefix(b"x")?),
        })
    }

    /// The floating-point register that an ABI name or `f0` to `f31` stands for.
    pub fn parse_float(name: impl AsRef<[u8]>) -> Option<Reg> {
        Reg::from_float_name(name.as_ref())
            .or_else(|| Reg::numbered(RegClass::Float, name.as_ref().strip_prefix(b"f")?))
    }

    /// One of `v0` to `v31`.
    pub fn parse_vector(name: impl AsRef<[u8]>) -> Option<Reg> {
        Reg::numbered(RegClass::Vector, name.as_ref().strip_prefix(b"v")?)
    }

    fn numbered(class: RegClass, digits: &[u8]) -> Option<Reg> {
        let number = match *digits {
            [ones @ b'0'..=b'9'] => ones - b'0',
            [tens @ b'1'..=b'3', ones @ b'0'..=b'9'] => (tens - b'0') * 10 + (ones - b'0'),
            _ => return None,
        };
        (number < 32).then_some(Reg::of(class, number.into()))
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A set of scalar registers, with a bit for each at its [index](Reg::index).
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RegSet(pub u64);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);
    /// `x0` to `x31`.
    pub const INTEGERS: RegSet = RegSet(0xffff_ffff);
    /// `f0` to `f31`.
    pub const FLOATS: RegSet = RegSet(0xffff_ffff << 32);
    /// `a0` to `a7`.
    pub const ARGUMENTS: RegSet = RegSet(0x0003_fc00);
    /// `t0` to `t6`.
    pub const TEMPORARIES: RegSet = RegSet(0xf000_00e0);
    /// `s0` to `s11`. A callee restores these, and `sp`.
    pub const CALLEE_SAVED: RegSet = RegSet(0x0ffc_0300);
    /// `ra`, the arguments and the temporaries.
    pub const CALLER_SAVED: RegSet =
        RegSet(RegSet::ARGUMENTS.0 | RegSet::TEMPORARIES.0).with(Reg::RA);
    /// `fa0` to `fa7`.
    pub const FLOAT_ARGUMENTS: RegSet = RegSet(RegSet::ARGUMENTS.0 << 32);
    /// `fs0` to `fs11`. Under a hard-float convention, a callee restores these.
    pub const FLOAT_CALLEE_SAVED: RegSet = RegSet(RegSet::CALLEE_SAVED.0 << 32);
    /// `fa0` to `fa7`, and `ft0` to `ft11`.
    pub const FLOAT_CALLER_SAVED: RegSet = RegSet(RegSet::FLOATS.0 ^ RegSet::FLOAT_CALLEE_SAVED.0);

    #[inline]
    #[must_use]
    pub const fn with(self, reg: Reg) -> RegSet {
        RegSet(self.0 | 1 << reg.index())
    }

    #[inline]
    #[must_use]
    pub const fn without(self, reg: Reg) -> RegSet {
        RegSet(self.0 & !(1 << reg.index()))
    }

    #[inline]
    pub const fn contains(self, reg: Reg) -> bool {
        self.0 >> reg.index() & 1 != 0
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The members, lowest index first.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Reg> + Clone {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let lowest = (rest != 0).then(|| Reg::from_index(rest.trailing_zeros() as usize))?;
            rest &= rest - 1;
            Some(lowest)
        })
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(regs: I) -> RegSet {
        regs.into_iter().fold(RegSet::EMPTY, RegSet::with)
    }
}

impl BitOr for RegSet {
    type Output = RegSet;
    #[inline]
    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }
}

impl BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: RegSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;
    #[inline]
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;
    #[inline]
    fn sub(self, other: RegSet) -> RegSet {
        self & !other
    }
}

impl Not for RegSet {
    type Output = RegSet;
    #[inline]
    fn not(self) -> RegSet {
        RegSet(!self.0)
    }
}

impl fmt::Debug for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_parses_back() {
        for reg in Reg::all() {
            assert_eq!(Reg::parse(reg.name()), Some(reg));
            assert_eq!(Reg::parse(format!("x{}", reg.number())), Some(reg));
        }
        for reg in Reg::floats() {
            assert_eq!(Reg::parse_float(reg.name()), Some(reg));
            assert_eq!(Reg::parse_float(format!("f{}", reg.number())), Some(reg));
        }
        for wrong in ["fa0", "x32", "x01", "x", "T0", "s12", ""] {
            assert_eq!(Reg::parse(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn the_sets_follow_the_names() {
        let named = |letter| {
            let numbered = |reg: &Reg| reg.name().as_bytes()[1].is_ascii_digit();
            Reg::all().filter(|reg| reg.name().starts_with(letter)).filter(numbered).collect()
        };
        assert_eq!(RegSet::ARGUMENTS, named('a'));
        assert_eq!(RegSet::TEMPORARIES, named('t'));
        assert_eq!(RegSet::CALLEE_SAVED, named('s'));
        let floats = |prefix| Reg::floats().filter(|reg| reg.name().starts_with(prefix)).collect();
        assert_eq!(RegSet::FLOAT_ARGUMENTS, floats("fa"));
        assert_eq!(RegSet::FLOAT_CALLEE_SAVED, floats("fs"));
    }
}
