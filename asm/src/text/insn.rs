//! `.insn`, which spells an instruction by its fields.

use object::elf;
use rvkit_isa::{Compressed, Inst, Operand, Reg};

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::Cursor;
use super::instruction::Pending;
use crate::object::Kind;

#[rustfmt::skip]
const OPCODES: &[(&str, u32)] = &[
    ("C0", 0), ("C1", 1), ("C2", 2),
    ("LOAD", 0x03), ("LOAD_FP", 0x07), ("CUSTOM_0", 0x0b), ("MISC_MEM", 0x0f), ("OP_IMM", 0x13),
    ("AUIPC", 0x17), ("OP_IMM_32", 0x1b), ("STORE", 0x23), ("STORE_FP", 0x27), ("CUSTOM_1", 0x2b),
    ("AMO", 0x2f), ("OP", 0x33), ("LUI", 0x37), ("OP_32", 0x3b), ("MADD", 0x43), ("MSUB", 0x47),
    ("NMSUB", 0x4b), ("NMADD", 0x4f), ("OP_FP", 0x53), ("OP_V", 0x57), ("CUSTOM_2", 0x5b),
    ("BRANCH", 0x63), ("JALR", 0x67), ("JAL", 0x6f), ("SYSTEM", 0x73), ("CUSTOM_3", 0x7b),
];

/// One of the operands that follow the opcode.
#[derive(Clone, Copy)]
enum Field {
    /// An unsigned number in so many bits, from a bit up.
    Bits { count: u32, from: u32 },
    /// An integer or a floating-point register, from this bit up.
    Register(u32),
    /// One of registers 8 to 15, from this bit up.
    ShortRegister(u32),
    /// An operand of a 32-bit instruction that has an immediate.
    Full(Operand),
    /// The immediate of a compressed form, which is written as the operand is.
    Like(Compressed, Operand),
    /// Five unscaled bits, and a short register in brackets.
    ShortAddress,
}

/// The fields of the format called `name`. `is_address` is whether the statement ends in a bracket.
fn format(name: &[u8], is_address: bool) -> Option<&'static [Field]> {
    use {Field::*, Operand::*};
    const FUNCT3: Field = Bits { count: 3, from: 12 };
    const SHORT_FUNCT3: Field = Bits { count: 3, from: 13 };
    Some(match name {
        b"r" | b"r4" => {
            &[FUNCT3, Bits { count: 7, from: 25 }, Register(7), Register(15), Register(20)]
        }
        b"i" if is_address => &[FUNCT3, Register(7), Full(LoadAddress)],
        b"i" => &[FUNCT3, Register(7), Register(15), Full(Imm12)],
        b"s" => &[FUNCT3, Register(20), Full(StoreAddress)],
        b"b" | b"sb" => &[FUNCT3, Register(15), Register(20), Full(BranchTarget)],
        b"u" => &[Register(7), Full(Upper)],
        b"j" | b"uj" => &[Register(7), Full(JumpTarget)],
        b"cr" => &[Bits { count: 4, from: 12 }, Register(7), Register(2)],
        b"ci" => &[SHORT_FUNCT3, Register(7), Like(Compressed::Li, Imm12)],
        b"ciw" => &[SHORT_FUNCT3, ShortRegister(2), Bits { count: 8, from: 5 }],
        b"css" => &[SHORT_FUNCT3, Register(2), Bits { count: 6, from: 7 }],
        b"cl" | b"cs" => &[SHORT_FUNCT3, ShortRegister(2), ShortAddress],
        b"ca" => &[
            Bits { count: 6, from: 10 },
            Bits { count: 2, from: 5 },
            ShortRegister(7),
            ShortRegister(2),
        ],
        b"cb" => &[SHORT_FUNCT3, ShortRegister(7), Like(Compressed::Beqz, BranchTarget)],
        b"cj" => &[SHORT_FUNCT3, Like(Compressed::J, JumpTarget)],
        _ => return None,
    })
}

impl Assembler<'_, '_> {
    /// insn = [length] number | format opcode {field}
    pub fn insn(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        self.begin_instruction(cursor, start)?;
        let mut ahead = *cursor;
        ahead.skip_space();
        let name = ahead.word();
        let last = { ahead }.skip_statement().strip_suffix(b")");
        let base = last.and_then(|text| text.rsplit(|&byte| byte == b'(').next());
        let is_address = base.is_some_and(|base| Reg::parse(base.trim_ascii()).is_some());
        let Some(fields) = format(name, is_address) else { return self.whole_instruction(cursor) };
        *cursor = ahead;
        let size = if name[0] == b'c' { 2 } else { 4 };
        let mut bits = self.opcode(cursor, size)?;
        for &field in fields {
            bits |= self.field(cursor, start, field)?;
        }
        if name[0] == b'r' && cursor.has_operand() {
            bits |= self.any_register(cursor)? << 27;
        }
        self.out.encoded(&bits.to_le_bytes()[..size as usize]);
        Ok(())
    }

    fn opcode(&mut self, cursor: &mut Cursor, size: u32) -> Parsed<u32> {
        cursor.skip_separator();
        let (start, mut ahead) = (cursor.at, *cursor);
        let word = ahead.word();
        let opcode = match OPCODES.iter().find(|(name, _)| name.as_bytes() == word) {
            Some(&(_, opcode)) => {
                *cursor = ahead;
                opcode
            }
            None => self.bounded(cursor, if size == 2 { 2 } else { 0x7f })?,
        };
        if Inst::size_of(opcode) != size {
            let message = format!("this is not the opcode of a {}-bit instruction", size * 8);
            return self.fail(cursor, start, message);
        }
        Ok(opcode)
    }

    /// The bits of the next field, in place.
    fn field(&mut self, cursor: &mut Cursor, start: usize, field: Field) -> Parsed<u32> {
        Ok(match field {
            Field::Bits { count, from } => self.bounded(cursor, (1 << count) - 1)? << from,
            Field::Register(from) => self.any_register(cursor)? << from,
            Field::ShortRegister(from) => {
                let number = self.any_register(cursor)?;
                self.short_register(cursor, start, number)? << from
            }
            Field::Full(operand) => {
                let inst = self.field_with_immediate(cursor, start, operand, false)?;
                operand.place_immediate(inst.imm) | inst.rs1.number() << 15
            }
            Field::Like(form, operand) => {
                let imm = self.field_with_immediate(cursor, start, operand, true)?.imm;
                if !form.fits(imm) {
                    return self.fail(cursor, start, format!("{imm} does not fit in this format"));
                }
                form.place_immediate(imm).into()
            }
            Field::ShortAddress => {
                let has_offset = cursor.skip_separator() != b'(';
                let offset = if has_offset { self.bounded(cursor, 31)? } else { 0 };
                let base = self.base(cursor)?.number();
                self.short_register(cursor, start, base)? << 7
                    | (offset & 3) << 5
                    | offset >> 2 << 10
            }
        })
    }

    /// Reads `operand` into an instruction that is otherwise blank.
    fn field_with_immediate(
        &mut self,
        cursor: &mut Cursor,
        start: usize,
        operand: Operand,
        is_compressed: bool,
    ) -> Parsed<Inst> {
        let mut inst = Inst::NOP;
        match self.operand(cursor, operand, &mut inst)? {
            Pending::Nothing | Pending::Uncompressed => {}
            // An unknown instruction has no longer form, so its target must be in reach.
            Pending::Target(target) => {
                let relocation = match (operand, is_compressed) {
                    (Operand::BranchTarget, false) => elf::R_RISCV_BRANCH,
                    (Operand::BranchTarget, true) => elf::R_RISCV_RVC_BRANCH,
                    (_, false) => elf::R_RISCV_JAL,
                    (_, true) => elf::R_RISCV_RVC_JUMP,
                };
                self.out.fixup(Kind::elf(relocation), target);
            }
            Pending::Fixup(kind @ Kind::Elf(_), term) if !is_compressed => {
                self.out.fixup(kind, term)
            }
            _ => return self.fail(cursor, start, "`.insn` needs an immediate that is known here"),
        }
        Ok(inst)
    }

    /// The number of a register of either scalar class.
    fn any_register(&mut self, cursor: &mut Cursor) -> Parsed<u32> {
        cursor.float_register().map_or_else(|| self.register(cursor), Ok).map(Reg::number)
    }

    fn short_register(&self, cursor: &Cursor, start: usize, number: u32) -> Parsed<u32> {
        let short = number.checked_sub(8).filter(|&short| short < 8);
        self.locate(cursor, start, short.ok_or("this format has room only for registers 8 to 15"))
    }

    fn whole_instruction(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let (start, first) = (cursor.at, self.constant(cursor)? as u64);
        let (length, bits) = match cursor.has_operand() {
            true => (Some(first), self.constant(cursor)? as u64),
            false => (None, first),
        };
        let size = match bits & 0x7f {
            0x1f | 0x5f => 6,
            0x3f => 8,
            _ => Inst::size_of(bits as u32),
        };
        if length.is_some_and(|length| length != u64::from(size))
            || bits.unbounded_shr(size * 8) != 0
        {
            let message = format!("the low bits of this number make it {size} bytes long");
            return self.fail(cursor, start, message);
        }
        self.out.encoded(&bits.to_le_bytes()[..size as usize]);
        Ok(())
    }
}
