//! Which of the interpreter's handlers runs an instruction.
//!
//! Two things make threaded code slow: the jump from each handler to the next, and the wait for a
//! value that has just been stored in the register file. So two common instructions in a row share
//! a handler, and the last result is also passed on in a register of the host's.

use rvkit_isa::{Inst, Op, Xlen};

/// An operation, and which of its sources is the result of the instruction before it. It is a
/// number, so that it can be a generic argument.
pub(crate) type Form = usize;

pub(crate) const RS1_FORWARDED: Form = 1;
pub(crate) const RS2_FORWARDED: Form = 2;
const VARIANTS: Form = 3;

pub(crate) const fn plain(op: Op) -> Form {
    op as usize * VARIANTS
}

/// The operation, and the source that is forwarded or 0.
pub(crate) const fn parts(form: Form) -> (Op, Form) {
    (Op::ALL[form / VARIANTS % Op::ALL.len()], form % VARIANTS)
}

/// For RV32 and for RV64, the commonest forms in compiled code. Their number squared is that of the
/// handlers for pairs, which take long to compile.
#[rustfmt::skip]
pub(crate) const COMMON: [&[Form]; 2] = {
    use Op::*;
    const fn first(op: Op) -> Form {
        plain(op) + RS1_FORWARDED
    }
    const fn second(op: Op) -> Form {
        plain(op) + RS2_FORWARDED
    }
    [
        &[
            plain(Addi), plain(Lw), plain(Add), plain(Sw), plain(Bne), plain(Beq), plain(Slli),
            plain(Srli), plain(Andi), plain(Lbu), plain(Xor), plain(Or), plain(Sub), plain(Mul),
            plain(Blt), plain(Bge), plain(Bltu), plain(Lh), first(Addi), first(Lw), first(Add),
            second(Add), first(Slli), first(Andi), first(Xor), second(Xor),
        ],
        &[
            plain(Addi), plain(Ld), plain(Add), plain(Sd), plain(Bne), plain(Beq), plain(Slli),
            plain(Srli), plain(Andi), plain(Lbu), plain(Xor), plain(Lw), plain(Addiw), plain(Addw),
        ],
    ]
};

/// WebAssembly's handlers are the arms of one `match`, which has no room for so many.
pub(crate) const USES_COMMON: bool = !cfg!(target_family = "wasm");

/// An index into the interpreter's table of handlers. Each width has a handler for each operation,
/// then one for each common form, and then those for pairs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct HandlerId(u16);

impl HandlerId {
    pub const COUNT: usize = 2048;
    pub const UNDECODED: Self = Self(Self::COUNT as u16 - 1);
    pub const LINK: Self = Self(Self::COUNT as u16 - 2);
    pub const SLOW_PATH: Self = Self(Self::COUNT as u16 - 3);

    pub const fn single(op: Op, xlen: Xlen) -> Self {
        Self::within(op as usize, xlen)
    }

    /// The handler for one of the [`COMMON`] forms, and perhaps a second.
    pub const fn common(first: usize, second: Option<usize>, xlen: Xlen) -> Self {
        let row = if let Some(second) = second { second + 1 } else { 0 };
        Self::within(Op::ALL.len() + row * COMMON[xlen as usize].len() + first, xlen)
    }

    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize % Self::COUNT
    }

    /// The handler for `inst`, given those that are decoded on either side of it.
    pub fn of(before: Option<Inst>, inst: Inst, after: Option<Inst>, xlen: Xlen) -> Self {
        let rank = |before: Option<Inst>, inst: Inst| {
            let last = before.and_then(Inst::writes);
            let sources =
                [(RS1_FORWARDED, Some(inst.rs1)), (RS2_FORWARDED, Some(inst.rs2)), (0, last)];
            let mut forms = sources
                .into_iter()
                .filter(|&(_, source)| source == last)
                .map(|(variant, _)| plain(inst.op) + variant);
            forms.find_map(|form| COMMON[xlen as usize].iter().position(|&common| common == form))
        };
        match rank(before, inst).filter(|_| USES_COMMON) {
            Some(first) => {
                Self::common(first, after.and_then(|after| rank(Some(inst), after)), xlen)
            }
            None => Self::single(inst.op, xlen),
        }
    }

    const fn within(offset: usize, xlen: Xlen) -> Self {
        let rv32_count = Op::ALL.len() + COMMON[0].len() * (COMMON[0].len() + 1);
        let index = xlen as usize * rv32_count + offset;
        assert!(index < Self::SLOW_PATH.0 as usize);
        Self(index as u16)
    }
}
