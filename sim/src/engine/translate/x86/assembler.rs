//! A buffer of x86-64 code with labels. `iced-x86` does the encoding.

use std::ops::Not;

use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, Register};
use rustc_hash::FxHashMap;
use rvkit_isa::Xlen;
use rvkit_isa::semantics::Width;

use super::abi::scratch;
use crate::engine::translate::emit::{Host, Label, Location, Piece, Section};

/// An integer register's number is that of the encoding.
impl Host {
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
pub enum Operand {
    /// An integer register at the assembler's present width, or an `xmm` register.
    Host(Host),
    /// A register of one size in particular.
    Register(Register),
    Memory(MemoryOperand),
    Immediate(i32),
}

impl Operand {
    pub fn host(self) -> Option<Host> {
        if let Self::Host(host) = self { Some(host) } else { None }
    }

    /// Whether it is an immediate, or one of the assembler's [constants](Assembler::constant).
    pub fn is_constant(self) -> bool {
        match self {
            Self::Memory(memory) => memory.base == Register::RIP,
            _ => matches!(self, Self::Immediate(_)),
        }
    }

    /// The low end of an integer register, or of memory.
    pub fn low(self, width: Width) -> Self {
        let Self::Host(host) = self else { return self };
        Self::Register(match width {
            Width::Byte => host.byte(),
            Width::Half => host.half(),
            Width::Word => host.word(),
            Width::Double => host.wide(),
        })
    }
}

impl From<Host> for Operand {
    fn from(host: Host) -> Self {
        Self::Host(host)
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
pub fn address(base: Option<Host>, index: Option<(Host, u32)>, offset: i32) -> MemoryOperand {
    let (index, scale) = index.map_or((Register::None, 1), |(host, scale)| (host.wide(), scale));
    let base = base.map_or(Register::None, Host::wide);
    // A size of 1 asks for the shortest offset that fits, and with no base there is no choice.
    let size = if base == Register::None { 8 } else { u32::from(offset != 0) };
    MemoryOperand::new(base, index, scale, offset.into(), size, false, Register::None)
}

/// The same in 32 bits, so that the sum wraps at 4 GiB.
pub fn narrow_address(
    base: Option<Host>,
    index: Option<(Host, u32)>,
    offset: i32,
) -> MemoryOperand {
    let [base_word, index_word] =
        [base, index.map(|(host, _)| host)].map(|it| it.map_or(Register::None, Host::word));
    let wide = address(base, index, offset);
    MemoryOperand { base: base_word, index: index_word, displ_size: wide.displ_size.min(4), ..wide }
}

/// A condition on the flags, by its number in the encoding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Condition(u32);

impl Condition {
    pub const BELOW: Self = Self(2);
    pub const EQUAL: Self = Self(4);
    pub const ABOVE: Self = Self(7);
    pub const NEGATIVE: Self = Self(8);
    /// A comparison of floats has met a NaN.
    pub const UNORDERED: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const GREATER: Self = Self(15);

    /// The `setcc` instruction.
    pub fn set(self) -> Code {
        self.variant(Code::Seto_rm8, 1)
    }

    /// The `cmovcc` instruction.
    pub fn move_if(self) -> Code {
        self.variant(Code::Cmovo_r32_rm32, 3)
    }

    /// `iced-x86` lists the conditional forms of an instruction in this order, `stride` apart.
    fn variant(self, first: Code, stride: u32) -> Code {
        Code::try_from(first as usize + (self.0 * stride) as usize).expect("there are sixteen")
    }
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// A section that is being written.
struct Buffer {
    encoder: Encoder,
    origin: usize,
    /// The host address of the next instruction.
    here: usize,
}

/// Instructions are named by their 32-bit forms. One that has an [`Operand::Host`] integer register
/// is written at the present width.
pub struct Assembler {
    /// The guest's width.
    xlen: Xlen,
    width: Xlen,
    buffers: [Buffer; 2],
    section: Section,
    /// The host address of each label that is bound.
    labels: Vec<Option<usize>>,
    /// The end of each instruction whose last four bytes are the distance to a label.
    relative: Vec<(usize, Label)>,
    /// The start of each eight bytes that hold a label's address.
    absolute: Vec<(usize, Label)>,
    constants: FxHashMap<u128, MemoryOperand>,
}

impl Assembler {
    /// `origins` are where the body and the rare code are to run. The second is the higher.
    pub fn new(origins: [usize; 2], xlen: Xlen) -> Self {
        let (labels, relative, absolute, constants) = Default::default();
        let buffers =
            origins.map(|origin| Buffer { encoder: Encoder::new(64), origin, here: origin });
        Self {
            xlen,
            width: xlen,
            buffers,
            section: Section::Body,
            labels,
            relative,
            absolute,
            constants,
        }
    }

    /// Goes on in `section`, and gives the one that was left.
    pub fn switch_to(&mut self, section: Section) -> Section {
        std::mem::replace(&mut self.section, section)
    }

    pub fn width(&self) -> Xlen {
        self.width
    }

    /// Changes the width, and gives the old one.
    pub fn set_width(&mut self, width: Xlen) -> Xlen {
        std::mem::replace(&mut self.width, width)
    }

    /// Has `write` write at another width.
    pub fn at<T>(&mut self, width: Xlen, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.set_width(width);
        let result = write(self);
        self.width = outer;
        result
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

    /// The host address of a label that is bound.
    pub fn address_of(&self, label: Label) -> usize {
        self.labels[label.0].expect("the label is bound")
    }

    pub fn op0(&mut self, code: Code) {
        self.emit(Ok(Instruction::with(code)));
    }

    pub fn op1(&mut self, code: Code, operand: impl Into<Operand>) {
        self.emit(match self.sized(code, [operand.into()]) {
            (code, [Operand::Register(register)]) => Instruction::with1(code, register),
            (code, [Operand::Memory(memory)]) => Instruction::with1(code, memory),
            (code, operands) => unreachable!("{code:?} cannot take {operands:?}"),
        });
    }

    pub fn op2(&mut self, code: Code, first: impl Into<Operand>, second: impl Into<Operand>) {
        use Operand::*;
        let (code, operands) = self.sized(code, [first.into(), second.into()]);
        self.emit(match operands {
            [Register(first), Register(second)] => Instruction::with2(code, first, second),
            [Register(first), Memory(second)] => Instruction::with2(code, first, second),
            [Register(first), Immediate(second)] => Instruction::with2(code, first, second),
            [Memory(first), Register(second)] => Instruction::with2(code, first, second),
            [Memory(first), Immediate(second)] => Instruction::with2(code, first, second),
            _ => unreachable!("{code:?} cannot take {operands:?}"),
        });
    }

    pub fn op3(
        &mut self,
        code: Code,
        first: impl Into<Operand>,
        second: impl Into<Operand>,
        third: impl Into<Operand>,
    ) {
        use Operand::*;
        let (code, operands) = self.sized(code, [first.into(), second.into(), third.into()]);
        self.emit(match operands {
            [Register(a), Register(b), Register(c)] => Instruction::with3(code, a, b, c),
            [Register(a), Register(b), Memory(c)] => Instruction::with3(code, a, b, c),
            [Register(a), Register(b), Immediate(c)] => Instruction::with3(code, a, b, c),
            [Register(a), Memory(b), Register(c)] => Instruction::with3(code, a, b, c),
            [Register(a), Memory(b), Immediate(c)] => Instruction::with3(code, a, b, c),
            _ => unreachable!("{code:?} cannot take {operands:?}"),
        });
    }

    /// An instruction with three operands and then a byte.
    pub fn op4(
        &mut self,
        code: Code,
        first: Host,
        second: Host,
        third: impl Into<Operand>,
        byte: i32,
    ) {
        use Operand::*;
        let (code, operands) = self.sized(code, [first.into(), second.into(), third.into()]);
        self.emit(match operands {
            [Register(a), Register(b), Register(c)] => Instruction::with4(code, a, b, c, byte),
            [Register(a), Register(b), Memory(c)] => Instruction::with4(code, a, b, c, byte),
            _ => unreachable!("{code:?} cannot take {operands:?}"),
        });
    }

    /// Gives each register its size. `iced-x86` lists a 64-bit form straight after the 32-bit one.
    #[inline]
    fn sized<const N: usize>(&self, code: Code, operands: [Operand; N]) -> (Code, [Operand; N]) {
        let mut is_wide = false;
        let operands = operands.map(|operand| match operand {
            Operand::Host(host) if host.is_float() => {
                Operand::Register(Register::XMM0 + u32::from(host.0 % 32))
            }
            Operand::Host(_) => {
                is_wide = self.width == Xlen::Rv64;
                operand.low(self.width.into())
            }
            _ => operand,
        });
        (
            Code::try_from(code as usize + usize::from(is_wide)).expect("it has a wide form"),
            operands,
        )
    }

    /// A guest register's value or a constant, as an operand at the present width.
    pub fn operand(&mut self, location: Location) -> Operand {
        match location {
            Location::Host(host) => host.into(),
            Location::Field(offset) => scratch(offset).into(),
            Location::Constant(value) => match i32::try_from(self.width.signed(value)) {
                Ok(immediate) => immediate.into(),
                Err(_) => self.constant(value.into()).into(),
            },
        }
    }

    /// Sixteen bytes of data among the rare code.
    pub fn constant(&mut self, value: u128) -> MemoryOperand {
        if let Some(&place) = self.constants.get(&value) {
            return place;
        }
        let past = self.label();
        let section = self.switch_to(Section::Rare);
        if section == Section::Rare {
            self.jump(past);
        }
        self.align(8);
        let place = MemoryOperand::with_base_displ(Register::RIP, self.here() as i64);
        self.bytes(&value.to_le_bytes());
        self.bind(past);
        self.section = section;
        self.constants.insert(value, place);
        place
    }

    /// Copies an integer at the present width, or a float, unless it is in place. The flags are
    /// kept.
    pub fn copy(&mut self, to: impl Into<Operand>, from: impl Into<Operand>) {
        use Operand::*;
        let (to, from) = (to.into(), from.into());
        let code = match (to, from) {
            _ if to == from => return,
            (Host(to), Immediate(value)) => {
                return self.load_constant(to, self.width.truncate(value as u64));
            }
            (Host(to), Host(_)) if to.is_float() => Code::VEX_Vmovaps_xmm_xmmm128,
            (Host(to), _) if to.is_float() => Code::VEX_Vmovsd_xmm_m64,
            (_, Host(from)) if from.is_float() => Code::VEX_Vmovsd_m64_xmm,
            (Memory(_), _) => Code::Mov_rm32_r32,
            // A processor forwards a store at no cost only to a load of the same size.
            (Host(to), Memory(_)) if self.xlen == Xlen::Rv64 => {
                return self.op2(Code::Mov_r64_rm64, to.wide(), from);
            }
            _ => Code::Mov_r32_rm32,
        };
        self.op2(code, to, from);
    }

    /// Loads all 64 bits, with the shortest instruction that keeps the flags.
    pub fn load_constant(&mut self, to: Host, value: u64) {
        match (u32::try_from(value), i32::try_from(value as i64)) {
            (Ok(low), _) => self.op2(Code::Mov_r32_imm32, to.word(), low as i32),
            (_, Ok(negative)) => self.op2(Code::Mov_rm64_imm32, to.wide(), negative),
            _ => self.emit(Instruction::with2(Code::Mov_r64_imm64, to.wide(), value)),
        }
    }

    /// Stores the low end of `value`, with no register.
    pub fn store_constant(&mut self, to: MemoryOperand, width: Width, value: u64) {
        match (width, i32::try_from(value as i64)) {
            (Width::Byte, _) => self.op2(Code::Mov_rm8_imm8, to, i32::from(value as u8)),
            (Width::Half, _) => self.op2(Code::Mov_rm16_imm16, to, i32::from(value as u16)),
            (Width::Word, _) => self.op2(Code::Mov_rm32_imm32, to, value as i32),
            (Width::Double, Ok(value)) => self.op2(Code::Mov_rm64_imm32, to, value),
            (Width::Double, Err(_)) => {
                let upper =
                    MemoryOperand { displacement: to.displacement + 4, displ_size: 1, ..to };
                self.store_constant(to, Width::Word, value);
                self.store_constant(upper, Width::Word, value >> 32);
            }
        }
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
pub fn distance(end: usize, target: usize) -> [u8; 4] {
    (target.wrapping_sub(end) as u32).to_le_bytes()
}
