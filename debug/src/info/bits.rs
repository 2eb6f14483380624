//! A value that lies nowhere in one piece.

/// Bits from the least significant up. Those of a part that was optimized out are unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bits(Vec<Option<bool>>);

impl Bits {
    /// The bits of little-endian `bytes`.
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(bytes.iter().flat_map(|byte| (0..8).map(move |n| Some(byte >> n & 1 != 0))).collect())
    }

    /// The 128 bits of `number`.
    pub fn of_number(number: i128) -> Self {
        Self::of_bytes(&number.to_le_bytes())
    }

    /// All but the first `count`.
    #[must_use]
    pub fn skip(&self, count: usize) -> Self {
        Self(self.0.get(count..).unwrap_or_default().to_vec())
    }

    /// Appends the first `count` of `other`, which are unknown where it has too few.
    pub(super) fn append(&mut self, other: &Self, count: usize) {
        self.0.extend((0..count).map(|index| other.0.get(index).copied().flatten()));
    }

    /// Whether any bit is known.
    pub(super) fn has_any(&self) -> bool {
        self.0.iter().any(Option::is_some)
    }

    /// The first `width` bits, at most 128, if all of them are known.
    pub fn number(&self, width: u32) -> Option<u128> {
        let mut bits = self.0.get(..width.min(128) as usize)?.iter().rev();
        bits.try_fold(0, |number, bit| Some(number << 1 | u128::from((*bit)?)))
    }
}
