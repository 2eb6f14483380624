//! Pseudo-instructions, each expanded as the dialect's own tool does.

use object::elf;
use rvkit_isa::{Class, Inst, Op, Operand, Reg, RegSet};
use rvkit_source::Diagnostic;

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::{Cursor, is_name_byte};
use super::instruction::Pending;
use super::mnemonic::{IMMEDIATE_TWINS, Pseudo, Table};
use crate::limits;
use crate::object::{Definition, Kind};
use crate::value::{Term, as_word};

impl Assembler<'_, '_> {
    pub fn pseudo(&mut self, cursor: &mut Cursor, pseudo: Pseudo) -> Parsed<()> {
        match pseudo {
            Pseudo::Li => self.li(cursor)?,
            Pseudo::La(table) => self.la(cursor, table)?,
            Pseudo::LaThreadLocal { is_dynamic } => {
                let (rd, symbol) = (self.register(cursor)?, self.expression(cursor)?);
                match is_dynamic {
                    true => self.through_table(Op::Addi, rd, elf::R_RISCV_TLS_GD_HI20, symbol),
                    false => self.through_table(Op::Lw, rd, elf::R_RISCV_TLS_GOT_HI20, symbol),
                }
            }
            Pseudo::Move => {
                let [rd, rs] = self.registers(cursor)?;
                self.out.inst(if self.syntax.expansions.mv_is_add {
                    Inst::r(Op::Add, rd, Reg::ZERO, rs)
                } else {
                    Inst::i(Op::Addi, rd, rs, 0)
                });
            }
            Pseudo::Jal => {
                let mut inst = Inst::u(Op::Jal, link_register(cursor).unwrap_or(Reg::RA), 0);
                let pending = self.target(cursor, Operand::JumpTarget, &mut inst)?;
                self.emit(inst, pending)?;
            }
            Pseudo::Jalr(link) => self.jalr(cursor, link)?,
            Pseudo::Call => {
                let link = link_register(cursor);
                let keeps_t1 = link.is_none() && !self.syntax.expansions.call_overwrites_t1;
                let target = self.label_operand(cursor)?;
                let scratch = if keeps_t1 { Reg::RA } else { Reg::T1 };
                self.out.call(link.unwrap_or(Reg::RA), scratch, target);
            }
            Pseudo::Tail => {
                let target = self.label_operand(cursor)?;
                self.out.call(Reg::ZERO, Reg::T1, target);
            }
            Pseudo::Jump => {
                let (target, scratch) = (self.label_operand(cursor)?, self.register(cursor)?);
                self.out.call(Reg::ZERO, scratch, target);
            }
            Pseudo::Fence => {
                let mut inst = Inst { imm: 0xff, ..Inst::new(Op::Fence) };
                if cursor.has_operand() {
                    self.operand(cursor, Operand::FenceSets, &mut inst)?;
                }
                self.out.inst(inst);
            }
            Pseudo::Ecall if self.dialect.is_teaching() => {
                self.out.inst(Inst::new(Op::TeachingEcall))
            }
            Pseudo::Ecall => self.out.inst(Inst::new(Op::Ecall)),
            Pseudo::Extend(back, bits) => {
                let [rd, rs] = self.registers(cursor)?;
                self.out.inst(Inst::i(Op::Slli, rd, rs, bits));
                self.out.inst(Inst::i(back, rd, rd, bits));
            }
            Pseudo::SetIfEqual(is_equal) => {
                let [rd, rs1, rs2] = self.registers(cursor)?;
                self.out.inst(Inst::r(Op::Sub, rd, rs1, rs2));
                self.out.inst(if is_equal {
                    Inst::i(Op::Sltiu, rd, rd, 1)
                } else {
                    Inst::r(Op::Sltu, rd, Reg::ZERO, rd)
                });
            }
            Pseudo::SetUnlessLess { op, is_swapped } => {
                let [rd, rs1, rs2] = self.registers(cursor)?;
                let (left, right) = if is_swapped { (rs2, rs1) } else { (rs1, rs2) };
                self.out.inst(Inst::r(op, rd, left, right));
                self.out.inst(Inst::i(Op::Xori, rd, rd, 1));
            }
        }
        Ok(())
    }

    fn la(&mut self, cursor: &mut Cursor, table: Table) -> Parsed<()> {
        let rd = self.register(cursor)?;
        let start = cursor.at;
        let address = self.label_operand(cursor)?;
        let uses_table = match table {
            Table::Never => false,
            Table::IfPositionIndependent => self.mode.is_position_independent,
            Table::Always => true,
        };
        match address.as_number() {
            Some(number) => self.load_number(cursor, start, rd, number)?,
            None if uses_table => self.through_table(Op::Lw, rd, elf::R_RISCV_GOT_HI20, address),
            None => self.out.pair(Inst::i(Op::Addi, rd, rd, 0), address),
        }
        Ok(())
    }

    fn registers<const N: usize>(&mut self, cursor: &mut Cursor) -> Parsed<[Reg; N]> {
        let mut registers = [Reg::ZERO; N];
        for register in &mut registers {
            *register = self.register(cursor)?;
        }
        Ok(registers)
    }

    /// `op` on a symbol's entry in the global offset table.
    fn through_table(&mut self, op: Op, rd: Reg, entry: elf::RelocationType, symbol: Term) {
        let label = self.out.here();
        self.out.relocated(Inst::u(Op::Auipc, rd, 0), entry, symbol);
        self.out.relocated(Inst::i(op, rd, rd, 0), elf::R_RISCV_PCREL_LO12_I, label);
    }

    fn li(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let mut inst = Inst::i(Op::Addi, self.register(cursor)?, Reg::ZERO, 0);
        let first = cursor.skip_separator();
        let start = cursor.at;
        if first == b'%' {
            let pending = self.immediate(cursor, Operand::Imm12, &mut inst)?;
            return self.emit(inst, pending);
        }
        if first.is_ascii_lowercase() && self.is_register_here(cursor) {
            let error = Diagnostic::error(
                self.span(cursor, cursor.token()),
                "`li` loads a number, not a register",
            );
            return Err(error.help("`mv` copies a register").into());
        }
        let value = self.expression(cursor)?;
        if let Some(number) = value.as_number() {
            return self.load_number(cursor, start, inst.rd, number);
        }
        self.load_later(inst.rd, value);
        Ok(())
    }

    /// Once all labels are known, refuses each `li` of one, as all but two of the tools do.
    pub fn refuse_loaded_labels(&mut self) {
        if self.syntax.li_takes_label {
            return;
        }
        let (object, message) = (&self.out.object, "`li` loads a number, and this is an address");
        let fixups = object
            .sections
            .iter()
            .flat_map(|section| section.fixups.iter().map(move |fixup| (section, fixup)));
        let errors: Vec<Diagnostic> = fixups
            .filter(|(_, fixup)| fixup.kind == Kind::LoadImmediate)
            .filter(|(_, fixup)| {
                matches!(object[fixup.symbol].definition, Definition::Label { .. })
            })
            .take(limits::DIAGNOSTICS)
            .map(|(section, fixup)| object.error(section, fixup, message.to_owned()))
            .collect();
        for error in errors {
            self.report(error.help("`la` loads an address, and `lw` the word that is there"));
        }
    }

    #[inline]
    fn load_number(&mut self, cursor: &Cursor, start: usize, rd: Reg, number: i64) -> Parsed<()> {
        if as_word(number).is_none() {
            let message = format!("{number:#x} does not fit in a register's 32 bits");
            if !self.syntax.li_cuts_number {
                return self.fail(cursor, start, message);
            }
            self.warn(cursor, start, format!("{message}, so it is cut to {:#x}", number as u32));
        }
        let (upper, lower) = Inst::split(number as u32);
        self.out.load_immediate(rd, number as i32);
        if upper != 0 && lower == 0 && rd != Reg::ZERO && self.syntax.expansions.li_always_adds {
            self.out.inst(Inst::i(Op::Addi, rd, rd, 0));
        }
        Ok(())
    }

    /// `li` of a value that is not yet known.
    fn load_later(&mut self, rd: Reg, value: Term) {
        self.out.fixup(Kind::LoadImmediate, value);
        self.out.inst(Inst::u(Op::Lui, rd, 0));
        self.out.inst(Inst::i(Op::Addi, rd, rd, 0));
    }

    /// jalr = [rd] (rs1 [offset] | [offset] "(" rs1 ")")
    fn jalr(&mut self, cursor: &mut Cursor, link: Reg) -> Parsed<()> {
        let mut inst = Inst::i(Op::Jalr, link, Reg::ZERO, 0);
        let first = cursor.register();
        let second = first.filter(|_| link != Reg::ZERO).and_then(|_| cursor.register());
        let operands = { *cursor }.skip_statement();
        let is_bracketed = operands.ends_with(b")")
            && operands.iter().rposition(|&byte| byte == b'(').is_some_and(|open| {
                Reg::parse(operands[open + 1..operands.len() - 1].trim_ascii()).is_some()
            });
        let pending = match (first, second) {
            (_, None) if is_bracketed && (first.is_none() || link != Reg::ZERO) => {
                inst.rd = first.unwrap_or(link);
                self.address(cursor, Operand::LoadAddress, &mut inst)?
            }
            (None, _) => return Err(self.not_a_register(cursor)),
            (Some(first), _) => {
                (inst.rd, inst.rs1) = second.map_or((link, first), |second| (first, second));
                if cursor.has_operand() {
                    self.immediate(cursor, Operand::Imm12, &mut inst)?
                } else {
                    Pending::Nothing
                }
            }
        };
        self.emit(inst, pending)
    }

    /// An instruction whose immediate needs a register of its own.
    pub fn wide(&mut self, inst: Inst, value: Term) -> Parsed<()> {
        let Inst { op, rd, rs1, .. } = inst;
        let is_rd_free = op.writes_rd() && rd != rs1 && rd != Reg::ZERO;
        let scratch = if is_rd_free { rd } else { self.unused_register()? };
        match value.as_number() {
            Some(number) => self.out.load_immediate(scratch, number as i32),
            None => self.load_later(scratch, value),
        }
        match IMMEDIATE_TWINS.iter().find(|twins| twins.1 == op) {
            _ if op == Op::Addi && rs1 == Reg::ZERO && is_rd_free => {}
            Some(&(twin, _)) => self.out.inst(Inst::r(twin, rd, rs1, scratch)),
            None => {
                debug_assert!(matches!(op.class(), Class::Load | Class::Store | Class::Jump));
                self.out.inst(Inst::r(Op::Add, scratch, scratch, rs1));
                self.out.inst(Inst { rs1: scratch, ..inst });
            }
        }
        Ok(())
    }

    /// A register that no file of the program names, and that no pseudo-instruction or call uses.
    fn unused_register(&mut self) -> Parsed<Reg> {
        if self.scratch.is_none() {
            let words = self
                .files
                .sources
                .files()
                .flat_map(|(_, file)| file.bytes().split(|&byte| !is_name_byte(byte)));
            let named: RegSet = words.filter_map(Reg::parse).collect();
            let free = (RegSet::TEMPORARIES | RegSet::CALLEE_SAVED)
                .without(Reg::T1)
                .with(Reg::GP)
                .with(Reg::TP)
                - named;
            self.scratch = free.iter().next();
        }
        let message =
            "this needs a spare register to hold its immediate, and the program names them all";
        self.scratch.ok_or_else(|| {
            Diagnostic::error(self.out.place.span, message).help("load it with `li` first").into()
        })
    }
}

/// The register before a target, unless that is the target: a label may be called `a1`.
fn link_register(cursor: &mut Cursor) -> Option<Reg> {
    let mut ahead = *cursor;
    let register = ahead.register().filter(|_| ahead.has_operand())?;
    *cursor = ahead;
    Some(register)
}
