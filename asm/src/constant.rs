//! The instructions that put a number in a register: what `li` becomes.

use rvkit_isa::{Inst, Op, Reg, Xlen};

/// Calls `emit` with each instruction that GNU as chooses to load `value`, which fits a register.
#[inline]
pub(crate) fn load(rd: Reg, value: i64, xlen: Xlen, emit: &mut impl FnMut(Inst)) {
    match Inst::split(value as u32) {
        (_, lower) if value == i64::from(lower) => emit(Inst::i(Op::Addi, rd, Reg::ZERO, lower)),
        _ => load_in_parts(rd, value, xlen, emit),
    }
}

/// A word is a `lui` and an addition. Anything wider is a shorter number, shifted left, plus its
/// own low 12 bits.
fn load_in_parts(rd: Reg, value: i64, xlen: Xlen, emit: &mut impl FnMut(Inst)) {
    let (upper, lower) = Inst::split(value as u32);
    if i32::try_from(value).is_err() {
        let rest = value.wrapping_sub(lower.into());
        let shift = rest.trailing_zeros();
        load_in_parts(rd, rest >> shift, xlen, emit);
        emit(Inst::i(Op::Slli, rd, rd, shift as i32));
        if lower != 0 {
            emit(Inst::i(Op::Addi, rd, rd, lower));
        }
        return;
    }
    if upper != 0 {
        emit(Inst::u(Op::Lui, rd, upper));
    }
    let base = if upper == 0 { Reg::ZERO } else { rd };
    if lower != 0 || base == Reg::ZERO {
        emit(Inst::i(add_to_word(xlen), rd, base, lower));
    }
}

/// RARS's way: always two instructions for a word, and eight for anything wider.
pub(crate) fn load_at_fixed_length(rd: Reg, value: i64, xlen: Xlen, emit: &mut impl FnMut(Inst)) {
    let is_wide = i32::try_from(value).is_err();
    let (upper, lower) = Inst::split(if is_wide { value >> 32 } else { value } as u32);
    if upper == 0 && !is_wide {
        return emit(Inst::i(Op::Addi, rd, Reg::ZERO, lower));
    }
    emit(Inst::u(Op::Lui, rd, upper));
    emit(Inst::i(add_to_word(xlen), rd, rd, lower));
    for (bits, from) in [(11, 21), (11, 10), (10, 0)].into_iter().filter(|_| is_wide) {
        emit(Inst::i(Op::Slli, rd, rd, bits));
        emit(Inst::i(Op::Addi, rd, rd, (value >> from) as i32 & ((1 << bits) - 1)));
    }
}

/// The addition whose sum wraps round at 32 bits.
fn add_to_word(xlen: Xlen) -> Op {
    match xlen {
        Xlen::Rv32 => Op::Addi,
        Xlen::Rv64 => Op::Addiw,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn execute(register: i64, inst: Inst) -> i64 {
        let (source, imm) = (if inst.rs1 == Reg::ZERO { 0 } else { register }, i64::from(inst.imm));
        assert_eq!(Inst::decode_at(inst.encode(), Xlen::Rv64), Some(inst));
        match inst.op {
            Op::Lui => imm,
            Op::Addi => source.wrapping_add(imm),
            Op::Addiw => (source.wrapping_add(imm) as i32).into(),
            Op::Slli => source << imm,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn both_ways_load_any_number() {
        let mut rng = fastrand::Rng::with_seed(1);
        let edges = (0..64).flat_map(|bit| {
            [-0x801, -0x800, -1, 0, 0x7ff, 0x800].map(|near| (1i64 << bit).wrapping_add(near))
        });
        let random = std::iter::repeat_with(|| rng.i64(..) >> rng.u32(..64) << rng.u32(..40));
        for value in edges.chain(random.take(5000)).flat_map(|value| [value, !value]) {
            let (mut short, mut fixed) = (1, 1);
            load(Reg::A0, value, Xlen::Rv64, &mut |inst| short = execute(short, inst));
            load_at_fixed_length(Reg::A0, value, Xlen::Rv64, &mut |inst| {
                fixed = execute(fixed, inst);
            });
            assert_eq!((short, fixed), (value, value));
        }
    }
}
