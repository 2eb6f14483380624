use super::*;
use crate::testing::{awkward_double, awkward_single, seeds};

const NX: Flags = Flags::INEXACT;

fn single(operation: Operation, sources: [u32; 3], rounding: Rounding) -> (u32, Flags) {
    let (sources, mut flags) = (sources.map(|bits| NAN_BOX | u64::from(bits)), Flags::NONE);
    (compute(Precision::Single, operation, sources, rounding, &mut flags) as u32, flags)
}

#[test]
fn the_corners_where_hosts_differ_follow_the_manual() {
    use {Operation::*, Rounding::*};
    const NV: Flags = Flags::INVALID;
    let [nan, signaling, infinity] = [0x7fc0_0000, 0x7f80_0001, 0x7f80_0000];
    let [one, two, largest] = [1.0, 2.0, f32::MAX].map(f32::to_bits);
    let [minus_zero, minus_half] = [-0.0, -0.5].map(f32::to_bits);
    for (operation, sources, rounding, result) in [
        (Add, [0xffc1_2345, one, 0], NearestEven, (nan, Flags::NONE)),
        (Add, [one, 0x3380_0000, 0], NearestAway, (one + 1, NX)),
        (Sub, [one, one, 0], Down, (minus_zero, Flags::NONE)),
        (Mul, [largest, two, 0], TowardZero, (largest, Flags::OVERFLOW | NX)),
        // Each rounds to the smallest normal number, but only the first is tiny after rounding.
        (Mul, [0x0080_0000, 0x3f7f_ffff, 0], NearestEven, (0x0080_0000, Flags::UNDERFLOW | NX)),
        (Mul, [0x007f_ffff, 0x3f80_0001, 0], NearestEven, (0x0080_0000, NX)),
        (Div, [one, 0, 0], NearestEven, (infinity, Flags::DIVIDE_BY_ZERO)),
        (Sqrt, [two, 0, 0], Up, (0x3fb5_04f4, NX)),
        (Sqrt, [minus_zero, 0, 0], Up, (minus_zero, Flags::NONE)),
        (Fused(self::Fused::MulAdd), [infinity, 0, nan], NearestEven, (nan, NV)),
        (Min, [0, minus_zero, 0], NearestEven, (minus_zero, Flags::NONE)),
        (Max, [signaling, one, 0], NearestEven, (one, NV)),
        (Eq, [nan, nan, 0], NearestEven, (0, Flags::NONE)),
        (Le, [nan, one, 0], NearestEven, (0, NV)),
        (ToInteger(Integer::I32), [nan | 1 << 31, 0, 0], TowardZero, (i32::MAX as u32, NV)),
        (ToInteger(Integer::U32), [minus_half, 0, 0], TowardZero, (0, NX)),
        (ToInteger(Integer::U32), [minus_half, 0, 0], Down, (0, NV)),
    ] {
        assert_eq!(single(operation, sources, rounding), result, "{operation:?} {sources:x?}");
    }
}

#[test]
fn a_single_that_is_not_boxed_reads_as_the_canonical_nan() {
    let one = u64::from(1_f32.to_bits());
    let run = |operation| {
        compute(Precision::Single, operation, [one; 3], Rounding::NearestEven, &mut Flags(0))
    };
    assert_eq!(run(Operation::InjectSign(Sign::Copy)), Precision::Single.canonical_nan());
    assert_eq!(run(Operation::ToBits), one);
}

#[test]
fn the_hosts_arithmetic_is_used_only_where_software_agrees() {
    fn check<F: Format>(numbers: [u64; 3], double: u64) {
        let [a, b, c] = numbers.map(F::unbox);
        let integer = Arithmetic::FromInteger((double as i64 >> (double % 64)).into());
        let conversion = Arithmetic::FromDouble(f64::from_bits(double));
        use Arithmetic::*;
        for arithmetic in
            [Add(a, b), Mul(a, b), Div(a, b), Sqrt(a), MulAdd(a, b, c), integer, conversion]
        {
            for before in [Flags::NONE, NX] {
                let Some(quick) = native::compute(arithmetic, Rounding::NearestEven, before) else {
                    continue;
                };
                let mut after = before;
                let exact = soft::compute(arithmetic, Rounding::NearestEven, &mut after);
                assert_eq!((quick.boxed(), before), (exact, after), "{numbers:x?} {double:x}");
            }
        }
    }
    for seed in seeds(0..20_000) {
        let mut rng = fastrand::Rng::with_seed(seed);
        check::<f32>(
            [(); 3].map(|()| NAN_BOX | awkward_single(rng.u64(..))),
            awkward_double(rng.u64(..)),
        );
        check::<f64>([(); 3].map(|()| awkward_double(rng.u64(..))), rng.u64(..));
    }
}
