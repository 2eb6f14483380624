//! The places in a section that wait for a symbol's value.

use ::object::elf;
use rvkit_isa::{Compressed, Inst, Op, Reg, Xlen};
use rvkit_source::Span;

use super::SymbolId;

/// Bytes that are filled in once the value of `symbol + addend` is known: a relocation, or
/// something whose size depends on that value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fixup {
    pub offset: u32,
    pub kind: Kind,
    pub symbol: SymbolId,
    pub addend: i32,
    pub source: SourceLocation,
}

/// Where a fixup was written.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SourceLocation {
    pub span: Span,
    /// One more than an index into [`Object::macro_uses`](super::Object::macro_uses), or 0.
    pub macro_use: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// One of the psABI's relocations, by number.
    Elf(u8),
    /// A datum of so many bytes.
    Data(u8),
    /// An instruction's immediate, which must fit whole.
    Immediate,
    /// `auipc` and an instruction that uses it, at a fixed size.
    FixedPair,

    // The rest have a size that layout chooses.
    /// A branch, or the opposite branch over a jump.
    Branch {
        may_compress: bool,
    },
    /// `c.j` or `c.jal`, or `jal`.
    Jump,
    /// `auipc` and `jalr`, or `jal`.
    Call {
        may_compress: bool,
    },
    /// `auipc` and an instruction that uses its result, or that instruction alone with `gp` as its
    /// base.
    Pair,
    /// `lui` and `addi`, or `addi`. On RV64, all that `li` needs for the value.
    LoadImmediate,
    /// Padding to a multiple of `1 << log2`, unless it would exceed the addend.
    Align {
        log2: u8,
        fill: Option<u8>,
    },
    /// `R_RISCV_ALIGN`: the addend counts bytes of `nop`, and layout keeps only as many as the
    /// alignment needs.
    ElfAlign,
    /// Padding up to the offset in the addend.
    Org {
        fill: u8,
    },
    /// As many bytes as the value says.
    Space {
        fill: u8,
    },
    Leb128 {
        is_signed: bool,
    },
}

impl Kind {
    pub const fn elf(relocation: elf::RelocationType) -> Kind {
        Kind::Elf(relocation.0 as u8)
    }

    /// A call that links in `link`, in code that `is_compressed` or not.
    pub fn call(link: Reg, is_compressed: bool, xlen: Xlen) -> Kind {
        let has_short_form = || Compressed::choose(Inst::u(Op::Jal, link, 0), xlen).is_some();
        Kind::Call { may_compress: is_compressed && has_short_form() }
    }

    /// The size of a datum that holds a whole address, if this is one.
    pub fn address_size(self) -> Option<usize> {
        match self {
            Kind::Data(bytes @ (4 | 8)) => Some(bytes.into()),
            _ if self == Kind::elf(elf::R_RISCV_32) => Some(4),
            _ => (self == Kind::elf(elf::R_RISCV_64)).then_some(8),
        }
    }
}

impl Fixup {
    /// How many bytes hold this fixup's place until layout chooses its size, or `None` if its size
    /// is fixed. There is always at least one, so that a label before it and a label after it have
    /// different offsets.
    pub fn placeholder(&self) -> Option<u32> {
        match self.kind {
            Kind::Elf(_) | Kind::Data(_) | Kind::Immediate | Kind::FixedPair => None,
            Kind::Branch { .. } | Kind::Jump => Some(4),
            Kind::Call { .. } | Kind::Pair | Kind::LoadImmediate => Some(8),
            Kind::ElfAlign => Some(self.addend as u32),
            Kind::Align { .. } | Kind::Org { .. } | Kind::Space { .. } | Kind::Leb128 { .. } => {
                Some(1)
            }
        }
    }
}
