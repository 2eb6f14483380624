//! The generator that the specification of `java.util.Random` fixes, so that a seeded RARS
//! program draws the numbers that it draws in RARS.

const MULTIPLIER: u64 = 0x5_DEEC_E66D;
const MASK: u64 = (1 << 48) - 1;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct JavaRandom(u64);

impl JavaRandom {
    pub fn new(seed: i64) -> JavaRandom {
        JavaRandom((seed as u64 ^ MULTIPLIER) & MASK)
    }

    pub fn next(&mut self) -> u32 {
        self.bits(32)
    }

    /// A number in `0..bound`, where `bound` is in `1..2^31`.
    pub fn below(&mut self, bound: u32) -> u32 {
        if bound.is_power_of_two() {
            return ((u64::from(bound) * u64::from(self.bits(31))) >> 31) as u32;
        }
        loop {
            let drawn = self.bits(31);
            let value = drawn % bound;
            if drawn - value + (bound - 1) < 1 << 31 {
                return value;
            }
        }
    }

    /// A number in `0..1`.
    pub fn float(&mut self) -> f32 {
        self.bits(24) as f32 / (1 << 24) as f32
    }

    /// A number in `0..1`.
    pub fn double(&mut self) -> f64 {
        (u64::from(self.bits(26)) << 27 | u64::from(self.bits(27))) as f64 / (1u64 << 53) as f64
    }

    fn bits(&mut self, count: u32) -> u32 {
        self.0 = self.0.wrapping_mul(MULTIPLIER).wrapping_add(11) & MASK;
        (self.0 >> (48 - count)) as u32
    }
}

#[test]
fn draws_what_java_draws() {
    assert_eq!(JavaRandom::new(7).below(100), 36);
    assert_eq!(JavaRandom::new(42).next() as i32, -1_170_105_035);
    assert_eq!(JavaRandom::new(42).double(), 0.727_563_680_032_868_1);
    assert_eq!(JavaRandom::new(42).float(), 0.727_563_7);
}
