//! What the vector instructions do to one lane.
//!
//! rvkit has the unmasked instructions of Zve32x on 32-bit elements, in groups of 1, 2, 4 or 8
//! registers. The simulator repeats [`lane`] over a group as the instruction's [`Shape`] says, and
//! the vectorizer learns from the same function which expressions an instruction can replace.

use std::fmt;

use crate::Op;
use crate::op::{float_op, integer_op};
use crate::semantics::{self, Binary, Compare, Domain, first_if, set_if};

/// The width of a vector register in bits, unless the user chooses another.
pub const DEFAULT_VLEN: u32 = 128;

/// How a vector instruction applies to its first `vl` lanes. It leaves the others as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// Sets `vtype` and `vl`, and writes `vl` to `rd`.
    SetLength,
    Load,
    Store,
    /// `vd[i] = lane(..)`
    Map,
    /// Bit `i` of `vd` is `lane(..)`.
    Compare,
    /// `vd[0]` is the fold of `lane` over `vs2`, with the total so far, from `vs1[0]`, as `source`.
    Reduce,
    /// `rd = vs2[0]`, whatever `vl` is.
    ToScalar,
    /// `vd[0] = rs1`
    FromScalar,
}

impl Shape {
    /// Whether the work grows with `vl`.
    pub const fn spans_lanes(self) -> bool {
        !matches!(self, Shape::SetLength | Shape::ToScalar | Shape::FromScalar)
    }
}

/// What one lane reads. An instruction ignores those that it does not have.
#[derive(Clone, Copy, Debug)]
pub struct Lane<W, B> {
    /// `vs2[i]`
    pub element: W,
    /// `vs1[i]`, `rs1` or `imm`, by the instruction's operands.
    pub source: W,
    /// `vd[i]`
    pub old: W,
    /// `i`
    pub index: W,
    /// Bit `i` of `v0`.
    pub mask: B,
}

/// One lane's result, for a [`Shape::Map`], [`Shape::Compare`] (1 or 0) or [`Shape::Reduce`].
#[inline(always)]
pub fn lane<D: Domain>(d: &mut D, op: Op, lane: Lane<D::Word, D::Bool>) -> Option<D::Word> {
    use {
        Binary::{MulHighSigned, MulHighUnsigned, ShiftLeft, ShiftRight, ShiftRightSigned},
        Compare::*,
        Op::*,
    };
    let Lane { element, source, old, index, mask } = lane;
    Some(match op {
        VaddVv | VaddVx | VaddVi | VredsumVs => d.binary(Binary::Add, element, source),
        VsubVv | VsubVx => d.binary(Binary::Sub, element, source),
        VrsubVx | VrsubVi => d.binary(Binary::Sub, source, element),
        VandVv | VandVx | VandVi | VredandVs => d.binary(Binary::And, element, source),
        VorVv | VorVx | VorVi | VredorVs => d.binary(Binary::Or, element, source),
        VxorVv | VxorVx | VxorVi | VredxorVs => d.binary(Binary::Xor, element, source),
        VsllVv | VsllVx | VsllVi => d.binary(ShiftLeft, element, source),
        VsrlVv | VsrlVx | VsrlVi => d.binary(ShiftRight, element, source),
        VsraVv | VsraVx | VsraVi => d.binary(ShiftRightSigned, element, source),

        VminVv | VminVx | VredminVs => first_if(d, Lt, element, source),
        VmaxVv | VmaxVx | VredmaxVs => first_if(d, Ge, element, source),
        VminuVv | VminuVx | VredminuVs => first_if(d, LtUnsigned, element, source),
        VmaxuVv | VmaxuVx | VredmaxuVs => first_if(d, GeUnsigned, element, source),

        VmulVv | VmulVx => d.binary(Binary::Mul, element, source),
        VmulhVv | VmulhVx => d.binary(MulHighSigned, element, source),
        VmulhuVv | VmulhuVx => d.binary(MulHighUnsigned, element, source),
        VdivVv | VdivVx => semantics::div(d, element, source),
        VdivuVv | VdivuVx => semantics::divu(d, element, source),
        VremVv | VremVx => semantics::rem(d, element, source),
        VremuVv | VremuVx => semantics::remu(d, element, source),
        VmaccVv | VmaccVx => with_product(d, Binary::Add, old, source, element),
        VnmsacVv | VnmsacVx => with_product(d, Binary::Sub, old, source, element),
        VmaddVv | VmaddVx => with_product(d, Binary::Add, element, source, old),

        VmergeVvm | VmergeVxm | VmergeVim => d.select(mask, source, element),
        VmvVV | VmvVX | VmvVI => source,
        VidV => index,

        VmseqVv | VmseqVx | VmseqVi => set_if(d, Eq, element, source),
        VmsneVv | VmsneVx | VmsneVi => set_if(d, Ne, element, source),
        VmsltVv | VmsltVx => set_if(d, Lt, element, source),
        VmsltuVv | VmsltuVx => set_if(d, LtUnsigned, element, source),
        VmsleVv | VmsleVx | VmsleVi => set_if(d, Ge, source, element),
        VmsleuVv | VmsleuVx | VmsleuVi => set_if(d, GeUnsigned, source, element),
        VmsgtVx | VmsgtVi => set_if(d, Lt, source, element),
        VmsgtuVx | VmsgtuVi => set_if(d, LtUnsigned, source, element),
        Vsetvli | Vsetivli | Vle32V | Vse32V | VmvXS | VmvSX | integer_op!() | float_op!() => {
            return None;
        }
    })
}

#[inline(always)]
fn with_product<D: Domain>(
    d: &mut D,
    op: Binary,
    base: D::Word,
    a: D::Word,
    b: D::Word,
) -> D::Word {
    let product = d.binary(Binary::Mul, a, b);
    d.binary(op, base, product)
}

/// The `vtype` register: element width, registers in a group, and the tail and mask policies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorType(pub u32);

/// The place and the names of each field of `vtype`, in the order in which they are written.
const FIELDS: [(u32, &[&str]); 4] = [
    (3, &["e8", "e16", "e32", "e64", "", "", "", ""]),
    (0, &["m1", "m2", "m4", "m8", "", "mf8", "mf4", "mf2"]),
    (6, &["tu", "ta"]),
    (7, &["mu", "ma"]),
];

impl VectorType {
    /// What `vtype` holds at start-up.
    pub const ILLEGAL: VectorType = VectorType(1 << 31);
    const WORDS: u32 = 2 << 3;

    /// `e32` in groups of `registers` (1, 2, 4 or 8), with the tail undisturbed.
    pub const fn words(registers: u32) -> VectorType {
        VectorType(VectorType::WORDS | registers.ilog2())
    }

    /// The type that `names` such as `["e32", "m2", "ta"]` spell. Missing fields are zero.
    pub fn parse<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<VectorType> {
        let mut fields = FIELDS.iter();
        let mut bits = 0;
        for name in names {
            bits |= fields.find_map(|(shift, values)| {
                let value = values.iter().position(|value| !name.is_empty() && *value == name)?;
                Some((value as u32) << shift)
            })?;
        }
        Some(VectorType(bits))
    }

    /// Whether Zve32x has this type, although rvkit may not: elements of 8, 16 or 32 bits, in a
    /// group or in a fraction of a register that holds one.
    pub const fn is_in_zve32x(self) -> bool {
        let (width, group) = (self.0 >> 3 & 7, self.0 & 7);
        self.0 <= 0xff && width <= 2 && (group < 4 || width + (8 - group) <= 2)
    }

    /// The registers in a group, if this is a type that rvkit supports.
    #[inline]
    pub const fn group(self) -> Option<u32> {
        if self.0 & !0xc3 == VectorType::WORDS { Some(1 << (self.0 & 3)) } else { None }
    }
}

impl fmt::Display for VectorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = FIELDS.map(|(shift, values)| values[(self.0 >> shift) as usize % values.len()]);
        if self.0 > 0xff || names.contains(&"") {
            return write!(f, "{}", self.0);
        }
        f.write_str(&names.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::semantics::Concrete;

    #[test]
    fn every_computing_instruction_has_a_lane_function() {
        let inputs = Lane { element: 1, source: 2, old: 3, index: 4, mask: true };
        for &op in Op::ALL {
            let computes =
                matches!(op.vector_shape(), Some(Shape::Map | Shape::Compare | Shape::Reduce));
            assert_eq!(lane(&mut Concrete, op, inputs).is_some(), computes, "{op:?}");
        }
    }

    #[test]
    fn types_parse_and_print() {
        let parsed = VectorType::parse(["e32", "m4", "ta"]).unwrap();
        assert_eq!((parsed.to_string().as_str(), parsed.group()), ("e32, m4, ta, mu", Some(4)));
        assert_eq!(VectorType::parse(["m4", "e32"]), None);
        assert_eq!(VectorType::parse(["e8", "m1"]).unwrap().group(), None);
        assert_eq!(VectorType::ILLEGAL.group(), None);
    }
}
