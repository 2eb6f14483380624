//! A buffer of AArch64 code with labels. `dynasm` does the encoding.
//!
//! A conditional branch reaches only a megabyte, so the rare code goes straight after the body.

use std::ops::Not;

use dynasmrt::{DynasmApi, SimpleAssembler};
use rvkit_isa::Xlen;

use crate::engine::translate::emit::{Host, Label, Piece, Section};

/// Writes instructions.
macro_rules! emit {
    ($code:expr; $($instructions:tt)*) => {{
        let buffer = $code.buffer();
        dynasmrt::dynasm!(buffer; .arch aarch64; $($instructions)*);
    }};
}

/// Writes an instruction whose registers are of their first kind or their second, by a width or a
/// precision. Any other operands follow a semicolon.
macro_rules! emit_sized {
    ($code:expr, $size:expr; $op:ident $($narrow:ident / $wide:ident ($reg:expr)),* $(; $($rest:tt)*)?) => {
        match $size as usize {
            0 => emit!($code; $op $($narrow($reg)),* $(, $($rest)*)?),
            _ => emit!($code; $op $($wide($reg)),* $(, $($rest)*)?),
        }
    };
}

pub(super) use {emit, emit_sized};

/// The number in an instruction of an integer or a floating-point register.
impl From<Host> for u8 {
    fn from(host: Host) -> u8 {
        host.0 % 32
    }
}

#[derive(Clone, Copy)]
pub enum Condition {
    /// One on the flags, by its number in the encoding.
    Flags(u32),
    /// Whether a register is zero. Only a jump can test this.
    Zero { host: Host, xlen: Xlen, holds_if: bool },
}

impl Condition {
    pub const EQUAL: Self = Self::Flags(0);
    pub const BELOW: Self = Self::Flags(3);
    pub const NEGATIVE: Self = Self::Flags(4);
    /// A comparison of floats has met a NaN.
    pub const UNORDERED: Self = Self::Flags(6);
    pub const ABOVE: Self = Self::Flags(8);
    pub const LESS: Self = Self::Flags(11);
    pub const GREATER: Self = Self::Flags(12);
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Flags(number) => Self::Flags(number ^ 1),
            Self::Zero { host, xlen, holds_if } => Self::Zero { host, xlen, holds_if: !holds_if },
        }
    }
}

/// An instruction that holds the distance to a label.
#[derive(Clone, Copy)]
pub enum Reference {
    Jump,
    Call,
    JumpIf(Condition),
    Address(Host),
}

impl Reference {
    /// The instruction, if it reaches that far.
    pub fn encode(self, from: usize, to: usize) -> Option<[u8; 4]> {
        let reach = if matches!(self, Self::Jump | Self::Call) { 128 << 20 } else { 1 << 20 };
        let distance = i32::try_from(to.wrapping_sub(from) as isize)
            .ok()
            .filter(|it| (-reach..reach).contains(it))?;
        let mut code = Assembler::new([from; 2]);
        match self {
            Self::Jump => emit!(code; b distance),
            Self::Call => emit!(code; bl distance),
            Self::JumpIf(condition @ Condition::Flags(_)) => {
                emit!(code; b.eq distance);
                code.set_condition(condition, 0);
            }
            Self::JumpIf(Condition::Zero { host, xlen, holds_if: true }) => {
                emit_sized!(code, xlen; cbz W/X(host); distance)
            }
            Self::JumpIf(Condition::Zero { host, xlen, .. }) => {
                emit_sized!(code, xlen; cbnz W/X(host); distance)
            }
            Self::Address(to) => emit!(code; adr X(to), distance),
        }
        code.buffer().ops.first_chunk().copied()
    }
}

#[derive(Clone, Copy)]
enum Position {
    Within(Section, usize),
    Absolute(usize),
}

pub struct Assembler {
    origins: [usize; 2],
    buffers: [SimpleAssembler; 2],
    section: Section,
    labels: Vec<Option<Position>>,
    references: Vec<(Position, Reference, Label)>,
}

impl Assembler {
    /// All of the code is to run at the first of `origins`.
    pub fn new(origins: [usize; 2]) -> Self {
        let buffers = [(); 2].map(|()| SimpleAssembler::new());
        Self {
            origins,
            buffers,
            section: Section::Body,
            labels: Vec::new(),
            references: Vec::new(),
        }
    }

    pub fn buffer(&mut self) -> &mut SimpleAssembler {
        &mut self.buffers[self.section as usize]
    }

    /// Goes on in `section`, and gives the one that was left.
    pub fn switch_to(&mut self, section: Section) -> Section {
        std::mem::replace(&mut self.section, section)
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    /// A label for code that lies elsewhere in the arena.
    pub fn label_at(&mut self, address: usize) -> Label {
        self.labels.push(Some(Position::Absolute(address)));
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0] = Some(self.here());
    }

    /// The host address of a label that is bound. In the rare code, it is settled once the body is.
    pub fn address_of(&self, label: Label) -> usize {
        self.address(self.labels[label.0].expect("the label is bound"))
    }

    /// Leaves room for an instruction, which is written when all labels are bound.
    pub fn refer(&mut self, kind: Reference, label: Label) {
        self.references.push((self.here(), kind, label));
        emit!(self; nop);
    }

    pub fn jump(&mut self, to: Label) {
        self.refer(Reference::Jump, to);
    }

    pub fn jump_if(&mut self, condition: Condition, to: Label) {
        self.refer(Reference::JumpIf(condition), to);
    }

    /// `to = condition ? then : otherwise`
    pub fn select(&mut self, condition: Condition, to: Host, then: Host, otherwise: Host) {
        emit!(self; csel X(to), X(then), X(otherwise), eq);
        self.set_condition(condition, 12);
    }

    /// `to = condition ? 1 : 0`
    pub fn set_if(&mut self, condition: Condition, to: Host) {
        emit!(self; csinc W(to), wzr, wzr, eq);
        self.set_condition(!condition, 12);
    }

    /// The code, unless a branch cannot reach its label. Every label that was used must be bound.
    pub fn finish(self) -> Option<[Piece; 2]> {
        let mut bytes =
            self.buffers.iter().flat_map(|buffer| &buffer.ops).copied().collect::<Vec<_>>();
        for (position, kind, label) in &self.references {
            let at = self.address(*position);
            bytes[at - self.origins[0]..][..4]
                .copy_from_slice(&kind.encode(at, self.address_of(*label))?);
        }
        Some([
            Piece { origin: self.origins[0], bytes },
            Piece { origin: self.origins[1], bytes: Vec::new() },
        ])
    }

    /// `dynasm` takes a condition only as a literal, so the last instruction was written with `eq`,
    /// which is 0.
    fn set_condition(&mut self, condition: Condition, shift: u32) {
        let Condition::Flags(number) = condition else {
            unreachable!("only a jump tests a register")
        };
        let word = self.buffer().ops.last_chunk_mut().expect("an instruction was written");
        *word = (u32::from_le_bytes(*word) | number << shift).to_le_bytes();
    }

    fn here(&self) -> Position {
        Position::Within(self.section, self.buffers[self.section as usize].offset().0)
    }

    fn address(&self, position: Position) -> usize {
        match position {
            Position::Within(Section::Body, offset) => self.origins[0] + offset,
            Position::Within(Section::Rare, offset) => {
                self.origins[0] + self.buffers[0].ops.len() + offset
            }
            Position::Absolute(address) => address,
        }
    }
}
