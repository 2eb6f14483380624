//! Floating-point instructions that go to Rust's exact routine, always or in their corner cases.

use std::mem::offset_of;

use rvkit_isa::float::{Integer, Operation, Precision, Rounding, Sign};

use super::{Emitter, Label, Location, Selector, Transfer};
use crate::engine::translate::region::{Float, Term};
use crate::engine::translate::scratch::Scratch;

impl<E: Emitter> Selector<'_, E> {
    pub(super) fn float(&mut self, float: Float) {
        use Operation::*;
        let Float { inst, precision, operation, .. } = float;
        let is_exact = precision == Precision::Double
            && matches!(operation, Convert | FromInteger(Integer::I32 | Integer::U32));
        // Hosts keep the mode in a register, but for conversions to integers.
        let has_own_mode = operation.rounds() && inst.imm != Rounding::DYNAMIC && !is_exact;
        match operation {
            InjectSign(Sign::Copy) if inst.rs1 == inst.rs2 => self.assign(inst.rd, float.first),
            ToInteger(_) => E::float(self, float),
            _ if has_own_mode || operation == Classify => self.in_software(float),
            _ => E::float(self, float),
        }
    }

    /// Has `common` leave the result in `rd`'s temporary, or else jump to the label that it is
    /// given, where software does. It must move no guest register.
    pub fn with_fallback(&mut self, float: Float, common: impl FnOnce(&mut E, Label)) {
        let done = self.asm.label();
        let fallback = self.aside(|selector| {
            selector.call_software(float);
            selector.asm.jump(done);
        });
        common(self.asm, fallback);
        self.asm.bind(done);
        self.define_from_temporary(float.inst.rd);
    }

    pub fn in_software(&mut self, float: Float) {
        self.call_software(float);
        self.define_from_temporary(float.inst.rd);
    }

    fn call_software(&mut self, Float { inst, first, .. }: Float) {
        let others = [(inst.rs2, inst.op.reads_rs2()), (inst.rs3, inst.op.reads_rs3())];
        let others =
            others.into_iter().filter(|&(_, is_read)| is_read).map(|(reg, _)| Term::Reg(reg));
        for (index, source) in [first].into_iter().chain(others).enumerate() {
            let through = Location::Host(E::CONVENTION.temporary(inst.rs1));
            self.asm.copy(through, self.location(source));
            self.asm.copy(Location::operand(index), through);
        }
        self.asm.record(offset_of!(Scratch, float_instruction), Scratch::float_instruction(inst));
        let stub = self.asm.label_at(self.stubs.float);
        self.asm.transfer(Transfer::Call, stub);
        self.asm.copy(Location::Host(E::CONVENTION.temporary(inst.rd)), Location::operand(0));
    }
}

/// The bits of the least number that is too large, in size, to be sure of converting to `integer`.
pub fn conversion_limit(precision: Precision, integer: Integer) -> u64 {
    let greatest = integer.limits().1.min(i64::MAX.into());
    match precision {
        Precision::Single => (greatest as f32).to_bits().into(),
        Precision::Double => (greatest as f64).to_bits(),
    }
}
