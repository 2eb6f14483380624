//! The integer registers, and their roles under the standard calling convention.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Not, Sub};

/// One of `x0` to `x31`. It prints as its ABI name.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Reg(u8);

macro_rules! registers {
    ($($number:literal $constant:ident $name:literal)*) => {
        impl Reg {
            $(pub const $constant: Reg = Reg($number);)*

            /// The ABI name.
            pub const fn name(self) -> &'static str {
                [$($name),*][self.index()]
            }

            /// The register that an ABI name, `fp` or `x0` to `x31` stands for.
            #[inline]
            pub fn parse(name: impl AsRef<[u8]>) -> Option<Reg> {
                $(const $constant: &[u8] = $name.as_bytes();)*
                match name.as_ref() {
                    $($constant => Some(Reg($number)),)*
                    b"fp" => Some(Reg::S0),
                    [b'x', digits @ ..] => Reg::parse_number(digits),
                    _ => None,
                }
            }
        }
    };
}

registers! {
    0 ZERO "zero"  1 RA "ra"   2 SP "sp"     3 GP "gp"     4 TP "tp"   5 T0 "t0"   6 T1 "t1"   7 T2 "t2"
    8 S0 "s0"      9 S1 "s1"   10 A0 "a0"    11 A1 "a1"    12 A2 "a2"  13 A3 "a3"  14 A4 "a4"  15 A5 "a5"
    16 A6 "a6"     17 A7 "a7"  18 S2 "s2"    19 S3 "s3"    20 S4 "s4"  21 S5 "s5"  22 S6 "s6"  23 S7 "s7"
    24 S8 "s8"     25 S9 "s9"  26 S10 "s10"  27 S11 "s11"  28 T3 "t3"  29 T4 "t4"  30 T5 "t5"  31 T6 "t6"
}

impl Reg {
    /// The argument registers, in order.
    pub const ARGUMENTS: [Reg; 8] =
        [Reg::A0, Reg::A1, Reg::A2, Reg::A3, Reg::A4, Reg::A5, Reg::A6, Reg::A7];

    /// The register whose number is in the low five bits of `bits`.
    #[inline]
    pub const fn new(bits: u32) -> Reg {
        Reg((bits & 31) as u8)
    }

    /// The number, which is also the DWARF number.
    #[inline]
    pub const fn number(self) -> u32 {
        self.0 as u32
    }

    /// The number, masked so that indexing an array of 32 needs no bounds check.
    #[inline]
    pub const fn index(self) -> usize {
        (self.0 & 31) as usize
    }

    /// Whether a jump that writes it is a call, and one that reads it a return, by the
    /// specification's hints.
    #[inline]
    pub const fn is_link(self) -> bool {
        matches!(self, Reg::RA | Reg::T0)
    }

    /// `x0` to `x31`.
    pub fn all() -> impl DoubleEndedIterator<Item = Reg> + ExactSizeIterator + Clone {
        (0..32).map(Reg)
    }

    /// The number of one of `v0` to `v31`, as an instruction's register field holds it.
    pub fn parse_vector(name: impl AsRef<[u8]>) -> Option<Reg> {
        Reg::parse_number(name.as_ref().strip_prefix(b"v")?)
    }

    fn parse_number(digits: &[u8]) -> Option<Reg> {
        let number = match *digits {
            [ones @ b'0'..=b'9'] => ones - b'0',
            [tens @ b'1'..=b'3', ones @ b'0'..=b'9'] => (tens - b'0') * 10 + (ones - b'0'),
            _ => return None,
        };
        (number < 32).then_some(Reg(number))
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

/// A set of registers: bit *n* stands for `x`*n*.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RegSet(pub u32);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);
    /// `a0` to `a7`.
    pub const ARGUMENTS: RegSet = RegSet(0x0003_fc00);
    /// `t0` to `t6`.
    pub const TEMPORARIES: RegSet = RegSet(0xf000_00e0);
    /// `s0` to `s11`. A callee restores these, and `sp`.
    pub const CALLEE_SAVED: RegSet = RegSet(0x0ffc_0300);
    /// `ra`, the arguments and the temporaries.
    pub const CALLER_SAVED: RegSet =
        RegSet(RegSet::ARGUMENTS.0 | RegSet::TEMPORARIES.0).with(Reg::RA);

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

    /// The members, lowest number first.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Reg> + Clone {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let lowest = (rest != 0).then(|| Reg::new(rest.trailing_zeros()))?;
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
        for wrong in ["x32", "x01", "x", "T0", "s12", ""] {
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
    }
}
