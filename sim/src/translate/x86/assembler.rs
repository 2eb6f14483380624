//! A buffer of x86-64 code with labels. `iced-x86` does the encoding.

use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, Register};

/// A general-purpose register of the host, by its number in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Host(pub u8);

impl Host {
    pub const RAX: Self = Self(0);
    pub const RDX: Self = Self(2);
    pub const RSP: Self = Self(4);
    pub const RBP: Self = Self(5);
    pub const RSI: Self = Self(6);
    pub const RDI: Self = Self(7);

    pub fn index(self) -> usize {
        usize::from(self.0 & 15)
    }

    pub fn byte(self) -> Register {
        // The names of the high bytes come after the first four.
        Register::AL + u32::from(if self.0 < 4 { self.0 } else { self.0 + 4 })
    }

    pub fn half(self) -> Register {
        Register::AX + u32::from(self.0)
    }

    pub fn word(self) -> Register {
        Register::EAX + u32::from(self.0)
    }

    pub fn wide(self) -> Register {
        Register::RAX + u32::from(self.0)
    }
}

/// An instruction's operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Register(Register),
    Memory(MemoryOperand),
    Immediate(i32),
}

impl Operand {
    /// The register, if this is the low 32 bits of one.
    pub fn host(self) -> Option<Host> {
        match self {
            Self::Register(register) => {
                Some(Host((register as usize - Register::EAX as usize) as u8))
            }
            _ => None,
        }
    }
}

/// The low 32 bits of the register.
impl From<Host> for Operand {
    fn from(host: Host) -> Self {
        Self::Register(host.word())
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<MemoryOperand> for Operand {
    fn from(memory: MemoryOperand) -> Self {
        Self::Memory(memory)
    }
}

impl From<i32> for Operand {
    fn from(value: i32) -> Self {
        Self::Immediate(value)
    }
}

/// `[base + index * scale + offset]`
pub(super) fn address(
    base: Option<Host>,
    index: Option<(Host, u32)>,
    offset: i32,
) -> MemoryOperand {
    let (index, scale) = index.map_or((Register::None, 1), |(host, scale)| (host.wide(), scale));
    let base = base.map_or(Register::None, Host::wide);
    // A size of 1 asks for the shortest offset that fits, and with no base there is no choice.
    let size = if base == Register::None { 8 } else { u32::from(offset != 0) };
    MemoryOperand::new(base, index, scale, offset.into(), size, false, Register::None)
}

/// A condition on the flags, by its number in the encoding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Condition(u32);

impl Condition {
    pub const BELOW: Self = Self(2);
    pub const EQUAL: Self = Self(4);
    pub const ABOVE: Self = Self(7);
    pub const NEGATIVE: Self = Self(8);
    pub const LESS: Self = Self(12);
    pub const GREATER: Self = Self(15);

    pub fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// The `setcc` instruction.
    pub fn set(self) -> Code {
        self.variant(Code::Seto_rm8, 1)
    }

    /// The `cmovcc` instruction for 32 bits.
    pub fn move_word(self) -> Code {
        self.variant(Code::Cmovo_r32_rm32, 3)
    }

    /// The `cmovcc` instruction for 64 bits.
    pub fn move_wide(self) -> Code {
        self.variant(Code::Cmovo_r64_rm64, 3)
    }

    /// `iced-x86` lists the conditional forms of an instruction in this order, `stride` apart.
    fn variant(self, first: Code, stride: u32) -> Code {
        Code::try_from(first as usize + (self.0 * stride) as usize).expect("there are sixteen")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Label(usize);

/// Code, and the host address that it is to run at.
pub(in crate::translate) struct Piece {
    pub origin: usize,
    pub bytes: Vec<u8>,
}

/// Code is written in two places at once, so that what runs lies close together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Body,
    Rare,
}

/// A section that is being written.
struct Buffer {
    encoder: Encoder,
    origin: usize,
    /// The host address of the next instruction.
    here: usize,
}

pub(super) struct Assembler {
    buffers: [Buffer; 2],
    section: Section,
    /// The host address of each label that is bound.
    labels: Vec<Option<usize>>,
    /// The end of each instruction whose last four bytes are the distance to a label.
    relative: Vec<(usize, Label)>,
    /// The start of each eight bytes that hold a label's address.
    absolute: Vec<(usize, Label)>,
}

impl Assembler {
    /// `origins` are where the body and the rare code are to run. The second is the higher.
    pub fn new(origins: [usize; 2]) -> Self {
        let (labels, relative, absolute) = Default::default();
        let buffers =
            origins.map(|origin| Buffer { encoder: Encoder::new(64), origin, here: origin });
        Self { buffers, section: Section::Body, labels, relative, absolute }
    }

    /// Goes on in `section`.
    pub fn switch_to(&mut self, section: Section) {
        self.section = section;
    }

    /// Has `write` write rare code, which ends with a jump, and gives its label.
    pub fn aside(&mut self, write: impl FnOnce(&mut Self)) -> Label {
        let [start, past] = [(); 2].map(|()| self.label());
        let section = std::mem::replace(&mut self.section, Section::Rare);
        if section == Section::Rare {
            self.jump(past);
        }
        self.bind(start);
        write(self);
        self.bind(past);
        self.section = section;
        start
    }

    /// The host address of the next instruction.
    pub fn here(&self) -> usize {
        self.buffers[self.section as usize].here
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    /// A label for code that lies elsewhere in the arena.
    pub fn label_at(&mut self, address: usize) -> Label {
        self.labels.push(Some(address));
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0] = Some(self.here());
    }

    pub fn op0(&mut self, code: Code) {
        self.emit(Ok(Instruction::with(code)));
    }

    pub fn op1(&mut self, code: Code, operand: impl Into<Operand>) {
        self.emit(match operand.into() {
            Operand::Register(register) => Instruction::with1(code, register),
            Operand::Memory(memory) => Instruction::with1(code, memory),
            Operand::Immediate(value) => Instruction::with1(code, value),
        });
    }

    pub fn op2(&mut self, code: Code, first: impl Into<Operand>, second: impl Into<Operand>) {
        use Operand::*;
        self.emit(match (first.into(), second.into()) {
            (Register(first), Register(second)) => Instruction::with2(code, first, second),
            (Register(first), Memory(second)) => Instruction::with2(code, first, second),
            (Register(first), Immediate(second)) => Instruction::with2(code, first, second),
            (Memory(first), Register(second)) => Instruction::with2(code, first, second),
            (Memory(first), Immediate(second)) => Instruction::with2(code, first, second),
            operands => unreachable!("{code:?} cannot take {operands:?}"),
        });
    }

    pub fn op3(&mut self, code: Code, first: Register, second: Operand, third: impl Into<Operand>) {
        use Operand::*;
        self.emit(match (second, third.into()) {
            (Register(second), Register(third)) => Instruction::with3(code, first, second, third),
            (Register(second), Immediate(third)) => Instruction::with3(code, first, second, third),
            (Memory(second), Register(third)) => Instruction::with3(code, first, second, third),
            (Memory(second), Immediate(third)) => Instruction::with3(code, first, second, third),
            operands => unreachable!("{code:?} cannot take {operands:?}"),
        });
    }

    /// Copies 32 bits, unless they are in place. The flags are kept.
    pub fn copy(&mut self, to: impl Into<Operand>, from: impl Into<Operand>) {
        match (to.into(), from.into()) {
            (to, from) if to == from => {}
            (to @ Operand::Register(_), from @ Operand::Immediate(_)) => {
                self.op2(Code::Mov_r32_imm32, to, from);
            }
            (to, from @ Operand::Immediate(_)) => self.op2(Code::Mov_rm32_imm32, to, from),
            (to @ Operand::Memory(_), from) => self.op2(Code::Mov_rm32_r32, to, from),
            (to, from) => self.op2(Code::Mov_r32_rm32, to, from),
        }
    }

    pub fn load_wide(&mut self, to: Host, value: u64) {
        self.emit(Instruction::with2(Code::Mov_r64_imm64, to.wide(), value));
    }

    pub fn load_address(&mut self, to: Host, label: Label) {
        let here = MemoryOperand::with_base_displ(Register::RIP, self.here() as i64);
        self.op2(Code::Lea_r64_m, to.wide(), here);
        self.relative.push((self.here(), label));
    }

    pub fn jump(&mut self, to: Label) {
        self.branch(Code::Jmp_rel8_64, Code::Jmp_rel32_64, to);
    }

    pub fn jump_if(&mut self, condition: Condition, to: Label) {
        let forms = [Code::Jo_rel8_64, Code::Jo_rel32_64].map(|first| condition.variant(first, 3));
        self.branch(forms[0], forms[1], to);
    }

    /// A jump or a call that ends with the distance to `to`, in four bytes.
    pub fn far(&mut self, code: Code, to: Label) {
        self.emit(Instruction::with_branch(code, self.here() as u64));
        self.relative.push((self.here(), to));
    }

    /// Eight bytes that hold the label's address.
    pub fn pointer(&mut self, to: Label) {
        self.absolute.push((self.here(), to));
        self.bytes(&[0; 8]);
    }

    /// Pads to a multiple of `alignment`, with the no-ops that the processors' manuals recommend.
    pub fn align(&mut self, alignment: usize) {
        const NO_OPS: [&[u8]; 11] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0f, 0x1f, 0x00],
            &[0x0f, 0x1f, 0x40, 0x00],
            &[0x0f, 0x1f, 0x44, 0x00, 0x00],
            &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
            &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
            &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
            &[0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
            &[0x66, 0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
            &[0x66, 0x66, 0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
        ];
        while let gap @ 1.. = self.here().next_multiple_of(alignment) - self.here() {
            self.bytes(NO_OPS[gap.min(NO_OPS.len()) - 1]);
        }
    }

    /// The code. Every label that was used must be bound.
    pub fn finish(self) -> [Piece; 2] {
        let mut pieces = self.buffers.map(|Buffer { mut encoder, origin, .. }| Piece {
            origin,
            bytes: encoder.take_buffer(),
        });
        let address = |label: Label| self.labels[label.0].expect("the label is bound");
        let mut patch = |at: usize, bytes: &[u8]| {
            let piece =
                pieces.iter_mut().rfind(|piece| piece.origin <= at).expect("it was written");
            piece.bytes[at - piece.origin..][..bytes.len()].copy_from_slice(bytes);
        };
        for &(end, label) in &self.relative {
            patch(end - 4, &distance(end, address(label)));
        }
        for &(start, label) in &self.absolute {
            patch(start, &(address(label) as u64).to_le_bytes());
        }
        pieces
    }

    fn branch(&mut self, short: Code, near: Code, to: Label) {
        match self.labels[to.0] {
            Some(address) if self.here().wrapping_sub(address) <= 126 => {
                self.emit(Instruction::with_branch(short, address as u64));
            }
            _ => self.far(near, to),
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        let Buffer { encoder, here, .. } = &mut self.buffers[self.section as usize];
        bytes.iter().for_each(|&byte| encoder.write_u8(byte));
        *here += bytes.len();
    }

    fn emit(&mut self, instruction: Result<Instruction, IcedError>) {
        let Buffer { encoder, here, .. } = &mut self.buffers[self.section as usize];
        let encoded =
            instruction.and_then(|instruction| encoder.encode(&instruction, *here as u64));
        *here += encoded.expect("the operands suit the instruction");
    }
}

/// The last four bytes of a jump or a call that ends at `end` and leads to `target`.
pub(in crate::translate) fn distance(end: usize, target: usize) -> [u8; 4] {
    (target.wrapping_sub(end) as u32).to_le_bytes()
}
