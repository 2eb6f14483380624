//! What the checks know about a word in a register or in memory, beside its value.

use rvkit_isa::{Inst, Op};

use super::heap::BlockId;

/// Says that a word is plain data, that it points into a heap block, or that some of its bytes
/// were never set.
///
/// | Bit 31 | Bits 30 to 27 | Bits 26 to 24 | Bits 23 to 0 |
/// |---|---|---|---|
/// | 1 | the unset bytes | the [`Origin`] | the [`Site`] that it came from |
/// | 0 | the block, or 0 for plain data | | |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tag(pub u32);

/// An instruction, by its distance in halfwords from the start of the code.
pub(super) type Site = u32;

/// Why a value is unset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It was in a register when the program started.
    Start,
    /// It was in a register that a call was free to overwrite.
    MayClobber,
    /// It is what a compiled callee left in a register.
    Clobber,
    /// It was loaded from stack that nothing had written.
    Stack,
    /// It was loaded from heap that nothing had written.
    Heap,
    /// It is memory that nothing has written or loaded yet.
    Fresh,
    /// It was copied from a register that was unset. The tracker knows why that one was.
    Copy,
}

const UNSET: u32 = 1 << 31;
const BYTES_SHIFT: u32 = 27;
const ORIGIN_SHIFT: u32 = 24;
const SITE_MASK: u32 = (1 << ORIGIN_SHIFT) - 1;

/// A set of a word's four bytes.
pub(super) const ALL_BYTES: u32 = 0b1111;

impl Tag {
    pub const PLAIN: Tag = Tag(0);
    pub const NEVER_SET: Tag = Tag::unset(Origin::Start, 0);
    pub const FRESH: Tag = Tag::unset(Origin::Fresh, 0);
    /// Made from pointers into several blocks. Compilers reach one array through its distance
    /// from another, so what is added to such a word belongs to no block either.
    pub const MIXED: Tag = Tag(UNSET - 1);

    pub const fn unset(origin: Origin, site: Site) -> Tag {
        let site = if site > SITE_MASK { SITE_MASK } else { site };
        Tag(UNSET | ALL_BYTES << BYTES_SHIFT | (origin as u32) << ORIGIN_SHIFT | site)
    }

    pub fn pointer(block: BlockId) -> Tag {
        Tag(block.0)
    }

    #[inline(always)]
    pub fn is_unset(self) -> bool {
        self.0 & UNSET != 0
    }

    #[inline(always)]
    pub fn block(self) -> Option<BlockId> {
        (1..Tag::MIXED.0).contains(&self.0).then_some(BlockId(self.0))
    }

    #[inline]
    pub fn unset_bytes(self) -> u32 {
        if self.is_unset() { self.0 >> BYTES_SHIFT & ALL_BYTES } else { 0 }
    }

    /// This unset tag with other bytes unset; with none, plain data.
    #[inline]
    pub fn with_unset_bytes(self, bytes: u32) -> Tag {
        match bytes {
            0 => Tag::PLAIN,
            _ => Tag(self.0 & !(ALL_BYTES << BYTES_SHIFT) | bytes << BYTES_SHIFT),
        }
    }

    /// The tag of a doubleword. In a register, each bit of the unset bytes stands for two.
    pub fn of_doubleword(low: Tag, high: Tag) -> Tag {
        let half = |tag: Tag| match tag.unset_bytes() {
            0 => 0b00,
            ALL_BYTES => 0b11,
            _ => 0b10,
        };
        match half(low) | half(high) << 2 {
            0 => low,
            bytes => if low.is_unset() { low } else { high }.with_unset_bytes(bytes),
        }
    }

    /// The inverse of [`Tag::of_doubleword`]. Part of a word counts as set.
    pub fn words(self) -> [Tag; 2] {
        let word =
            |half: u32| self.with_unset_bytes(if half & 0b11 == 0b11 { ALL_BYTES } else { 0 });
        match self.unset_bytes() {
            0 => [self, Tag::PLAIN],
            bytes => [word(bytes), word(bytes >> 2)],
        }
    }

    /// This word after `bytes` of it were replaced by those of `new`.
    #[inline]
    pub fn overwrite(self, bytes: u32, new: Tag) -> Tag {
        let incoming = new.unset_bytes() & bytes;
        let source = if incoming == 0 { self } else { new };
        source.with_unset_bytes(self.unset_bytes() & !bytes | incoming)
    }

    #[inline]
    pub fn origin(self) -> Origin {
        use Origin::*;
        const BY_NUMBER: [Origin; 8] = [Start, MayClobber, Clobber, Stack, Heap, Fresh, Copy, Copy];
        BY_NUMBER[(self.0 >> ORIGIN_SHIFT & 7) as usize]
    }

    pub fn site(self) -> Option<Site> {
        Some(self.0 & SITE_MASK).filter(|&site| site != SITE_MASK)
    }

    /// Whether some of it is memory that nothing has written or loaded yet.
    #[inline(always)]
    pub fn is_fresh(self) -> bool {
        self.0 & !(ALL_BYTES << BYTES_SHIFT) == Tag::FRESH.0 & !(ALL_BYTES << BYTES_SHIFT)
    }

    /// The tag of what `inst` computes from two set words.
    #[inline(always)]
    pub fn result(inst: Inst, left: Tag, right: Tag) -> Tag {
        match inst.op {
            Op::Addi | Op::Add => left.sum(right),
            // These scale or extend an index, which may be the distance between two blocks.
            Op::Sh1add
            | Op::Sh2add
            | Op::Sh3add
            | Op::AddUw
            | Op::Sh1addUw
            | Op::Sh2addUw
            | Op::Sh3addUw => {
                if left == Tag::PLAIN {
                    right
                } else {
                    Tag::MIXED
                }
            }
            Op::Sub => left.difference(right),
            // Rounding a pointer down keeps it in its block.
            Op::Andi if inst.imm < 0 => left,
            _ => Tag::PLAIN,
        }
    }

    #[inline]
    fn sum(self, other: Tag) -> Tag {
        match (self, other) {
            (only, Tag::PLAIN) | (Tag::PLAIN, only) => only,
            _ => Tag::MIXED,
        }
    }

    #[inline]
    fn difference(self, other: Tag) -> Tag {
        match other {
            Tag::PLAIN => self,
            _ if self == other && self != Tag::MIXED => Tag::PLAIN,
            _ => Tag::MIXED,
        }
    }
}
