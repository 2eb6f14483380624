//! `.insn`, which spells an instruction by its fields.

use rvkit_isa::{Inst, Op, Operand};

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::Cursor;
use super::instruction::Pending;
use crate::object::Kind;

#[rustfmt::skip]
const OPCODES: &[(&str, u32)] = &[
    ("LOAD", 0x03), ("LOAD_FP", 0x07), ("CUSTOM_0", 0x0b), ("MISC_MEM", 0x0f), ("OP_IMM", 0x13),
    ("AUIPC", 0x17), ("OP_IMM_32", 0x1b), ("STORE", 0x23), ("STORE_FP", 0x27), ("CUSTOM_1", 0x2b),
    ("AMO", 0x2f), ("OP", 0x33), ("LUI", 0x37), ("OP_32", 0x3b), ("MADD", 0x43), ("MSUB", 0x47),
    ("NMSUB", 0x4b), ("NMADD", 0x4f), ("OP_FP", 0x53), ("OP_V", 0x57), ("CUSTOM_2", 0x5b),
    ("BRANCH", 0x63), ("JALR", 0x67), ("JAL", 0x6f), ("SYSTEM", 0x73), ("CUSTOM_3", 0x7b),
];

impl Assembler<'_, '_> {
    /// insn = [length] word | format opcode [funct3 [funct7]] operands
    pub fn insn(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        self.begin_instruction(cursor, start)?;
        let mut ahead = *cursor;
        ahead.skip_space();
        // An instruction of each format, whose fields other than operands are then replaced.
        let (op, has_funct3) = match ahead.word() {
            b"r" | b"r4" => (Op::Add, true),
            b"i" => (Op::Addi, true),
            b"s" => (Op::Sb, true),
            b"b" | b"sb" => (Op::Beq, true),
            b"u" => (Op::Lui, false),
            b"j" | b"uj" => (Op::Jal, false),
            _ => return self.whole_word(cursor),
        };
        *cursor = ahead;
        let mut bits = self.opcode(cursor)?;
        if has_funct3 {
            bits |= self.bounded(cursor, 7)? << 12;
        }
        if op == Op::Add {
            bits |= self.bounded(cursor, 0x7f)? << 25;
        }
        let (mut inst, mut pending) = (Inst::new(op), Pending::Nothing);
        for &operand in op.operands() {
            if op == Op::Addi && operand == Operand::Rs1 && { *cursor }.register().is_none() {
                pending = self.address(cursor, Operand::LoadAddress, &mut inst)?;
                break;
            }
            pending = self.operand(cursor, operand, &mut inst)?;
        }
        if op == Op::Add && cursor.has_operand() {
            bits |= self.register(cursor)?.number() << 27;
        }
        match pending {
            Pending::Nothing => {}
            // An unknown instruction has no opposite to lengthen it with.
            Pending::Fixup(Kind::Branch, target) => {
                self.out.fixup(Kind::elf(object::elf::R_RISCV_BRANCH), target)
            }
            Pending::Fixup(kind @ Kind::Elf(_), term) => self.out.fixup(kind, term),
            _ => {
                return self.fail(cursor, start, "`.insn` needs an immediate that is known here");
            }
        }
        self.out.bytes(&(inst.encode() & !0x7f | bits).to_le_bytes());
        Ok(())
    }

    fn opcode(&mut self, cursor: &mut Cursor) -> Parsed<u32> {
        cursor.skip_separator();
        let mut ahead = *cursor;
        let word = ahead.word();
        let Some(&(_, opcode)) = OPCODES.iter().find(|(name, _)| name.as_bytes() == word) else {
            return self.bounded(cursor, 0x7f);
        };
        *cursor = ahead;
        Ok(opcode)
    }

    fn whole_word(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let start = cursor.at;
        let mut word = self.bounded(cursor, u32::MAX)?;
        if cursor.has_operand() {
            word = self.bounded(cursor, u32::MAX)?;
        }
        if word & 3 != 3 {
            return self.fail(
                cursor,
                start,
                "this is a compressed (C) instruction, which RV32IM lacks",
            );
        }
        self.out.bytes(&word.to_le_bytes());
        Ok(())
    }
}
