//! The vector unit: it repeats `isa`'s lane functions over groups of registers.

use std::ops::Range;
use std::str::FromStr;

use rvkit_isa::semantics::Concrete;
use rvkit_isa::vector::{self, DEFAULT_VLEN, Lane, Shape, VectorType};
use rvkit_isa::{Inst, Op, Operand, Reg};

use super::{Access, Cpu, FaultKind, Illegal};
use crate::memory::{BadAddress, Memory, Perms};

/// The width of a vector register: a power of two from 32 to 4096 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vlen(u32);

impl Vlen {
    /// This many bits, if that is a width that rvkit has.
    pub fn new(bits: u32) -> Option<Self> {
        (bits.is_power_of_two() && (32..=4096).contains(&bits)).then_some(Self(bits))
    }

    /// The width in bits.
    pub fn bits(self) -> u32 {
        self.0
    }

    fn lanes(self) -> usize {
        self.0 as usize / 32
    }
}

impl Default for Vlen {
    fn default() -> Self {
        Self(DEFAULT_VLEN)
    }
}

impl FromStr for Vlen {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().ok().and_then(Self::new).ok_or("expected a power of two from 32 to 4096")
    }
}

/// The vector registers, with their type and length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VectorUnit {
    vlen: Vlen,
    vtype: VectorType,
    vl: u32,
    /// `v0` to `v31`, end to end, so that a group is one slice.
    lanes: Box<[u32]>,
}

impl Default for VectorUnit {
    fn default() -> Self {
        Self::new(Vlen::default())
    }
}

impl VectorUnit {
    /// A unit as it is at reset.
    pub fn new(vlen: Vlen) -> Self {
        Self { vlen, vtype: VectorType::ILLEGAL, vl: 0, lanes: vec![0; 32 * vlen.lanes()].into() }
    }

    /// The width of a register.
    pub fn vlen(&self) -> Vlen {
        self.vlen
    }

    /// The type that the last `vsetvli` set, or [`VectorType::ILLEGAL`].
    pub fn vtype(&self) -> VectorType {
        self.vtype
    }

    /// How many lanes an instruction works on.
    pub fn vl(&self) -> u32 {
        self.vl
    }

    /// The lanes of the vector register with `reg`'s number.
    pub fn register(&self, reg: Reg) -> &[u32] {
        &self.lanes[self.first(reg)..][..self.vlen.lanes()]
    }

    fn first(&self, reg: Reg) -> usize {
        reg.number() as usize * self.vlen.lanes()
    }

    fn active(&self, reg: Reg) -> Range<usize> {
        self.first(reg)..self.first(reg) + self.vl as usize
    }

    /// Sets the type, and the length to as much of `wanted` as fits. With no `wanted` it is kept.
    fn configure(&mut self, vtype: VectorType, wanted: Option<u32>) {
        (self.vtype, self.vl) = match vtype.group() {
            Some(group) => (vtype, wanted.unwrap_or(self.vl).min(group * self.vlen.bits() / 32)),
            None => (VectorType::ILLEGAL, 0),
        };
    }

    /// Whether the specification allows `inst` under the present type.
    #[inline]
    fn allows(&self, inst: Inst, shape: Shape) -> bool {
        let Some(group) = self.vtype.group() else { return false };
        let aligned = |reg: Reg| reg.number() & (group - 1) == 0;
        // Fields that an instruction lacks are zero, and so aligned.
        let vs1 = if group > 1 && has(inst.op, Operand::Vs1) { inst.rs1 } else { Reg::ZERO };
        let inside = |source: Reg| {
            (source.number() + 1..source.number() + group).contains(&inst.rd.number())
        };
        match shape {
            Shape::Load | Shape::Store => aligned(inst.rd),
            Shape::Map => {
                let overwrites_mask = inst.rd == Reg::V0 && has(inst.op, Operand::V0);
                aligned(inst.rd) && aligned(inst.rs2) && aligned(vs1) && !overwrites_mask
            }
            Shape::Compare => {
                let overlaps = inside(inst.rs2) || has(inst.op, Operand::Vs1) && inside(vs1);
                aligned(inst.rs2) && aligned(vs1) && !overlaps
            }
            Shape::Reduce => aligned(inst.rs2),
            Shape::SetLength | Shape::ToScalar | Shape::FromScalar => true,
        }
    }

    /// Runs a [`Shape::Map`], [`Shape::Compare`] or [`Shape::Reduce`]. `scalar` is the source of
    /// one that has no `vs1`.
    fn compute(&mut self, inst: Inst, shape: Shape, scalar: u32) {
        let [vd, vs1, vs2] = [inst.rd, inst.rs1, inst.rs2].map(|reg| self.first(reg));
        let has_vs1 = has(inst.op, Operand::Vs1);
        let lanes = &mut *self.lanes;
        let mut total = lanes[vs1];
        for index in 0..self.vl as usize {
            let (word, bit) = (index / 32, index % 32);
            let inputs = Lane {
                element: lanes[vs2 + index],
                source: match shape {
                    Shape::Reduce => total,
                    _ if has_vs1 => lanes[vs1 + index],
                    _ => scalar,
                },
                old: if shape == Shape::Map { lanes[vd + index] } else { 0 },
                index: index as u32,
                mask: lanes[word] >> bit & 1 != 0,
            };
            let result = vector::lane(&mut Concrete, inst.op, inputs).expect("it computes");
            match shape {
                Shape::Reduce => total = result,
                // Even when `vd` is a source, the lane that holds this bit has been read by now.
                Shape::Compare => lanes[vd + word] = lanes[vd + word] & !(1 << bit) | result << bit,
                _ => lanes[vd + index] = result,
            }
        }
        if shape == Shape::Reduce && self.vl > 0 {
            lanes[vd] = total;
        }
    }

    fn load(&mut self, vd: Reg, address: u32, memory: &mut Memory) -> Result<(), BadAddress> {
        memory.check_quickly(address, 4 * self.vl, Perms::R)?;
        let active = self.active(vd);
        for (index, lane) in (0..).zip(&mut self.lanes[active]) {
            let at = address.wrapping_add(4 * index);
            *lane = memory.load_cached(at, 4).map_or_else(|| memory.load(at, 4), Ok)? as u32;
        }
        Ok(())
    }

    fn store(&self, vd: Reg, address: u32, memory: &mut Memory) -> Result<(), BadAddress> {
        memory.check_quickly(address, 4 * self.vl, Perms::W)?;
        for (index, &lane) in (0..).zip(&self.lanes[self.active(vd)]) {
            let at = address.wrapping_add(4 * index);
            if !memory.store_cached(at, 4, lane.into()) {
                memory.store(at, 4, lane.into())?;
            }
        }
        Ok(())
    }
}

impl Cpu {
    /// Runs a vector instruction. One that faults changes nothing.
    #[inline(always)]
    pub(crate) fn execute_vector(
        &mut self,
        inst: Inst,
        memory: &mut Memory,
    ) -> Result<Option<Access>, FaultKind> {
        let rs1 = self.reg(inst.rs1);
        let unit = &mut self.vector;
        let allowed = |&shape: &Shape| shape == Shape::SetLength || unit.allows(inst, shape);
        let Some(shape) = inst.op.vector_shape().filter(allowed) else {
            return Err(FaultKind::illegal(inst, Illegal::VectorState));
        };
        match shape {
            Shape::SetLength => {
                let wanted = match (inst.op.reads_rs1(), inst.rs1, inst.rd) {
                    (false, number, _) => Some(number.number()),
                    (true, Reg::ZERO, Reg::ZERO) => None,
                    (true, Reg::ZERO, _) => Some(u32::MAX),
                    (true, _, _) => Some(rs1),
                };
                let vtype = VectorType(inst.imm as u32);
                // Setting `vill` would tell the program that Zve32x has no such type.
                if vtype.group().is_none() && vtype.is_in_zve32x() {
                    return Err(FaultKind::illegal(inst, Illegal::VectorType));
                }
                unit.configure(vtype, wanted);
                self.set_reg(inst.rd, self.vector.vl);
            }
            Shape::Load | Shape::Store => {
                let store = shape == Shape::Store;
                if store {
                    unit.store(inst.rd, rs1, memory)
                        .map_err(|BadAddress { address }| FaultKind::Store { address })?;
                } else {
                    unit.load(inst.rd, rs1, memory)
                        .map_err(|BadAddress { address }| FaultKind::Load { address })?;
                }
                let value = unit.register(inst.rd)[0].into();
                let access = Access { address: rs1, size: 4 * unit.vl, store, value };
                return Ok((unit.vl > 0).then_some(access));
            }
            Shape::Map | Shape::Compare | Shape::Reduce => {
                unit.compute(inst, shape, if inst.op.reads_rs1() { rs1 } else { inst.imm as u32 });
            }
            Shape::ToScalar => self.set_reg(inst.rd, self.vector.register(inst.rs2)[0]),
            Shape::FromScalar if unit.vl > 0 => unit.lanes[unit.first(inst.rd)] = rs1,
            Shape::FromScalar => {}
        }
        Ok(None)
    }
}

fn has(op: Op, operand: Operand) -> bool {
    op.operands().contains(&operand)
}
