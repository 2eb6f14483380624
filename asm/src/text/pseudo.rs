//! Pseudo-instructions, each expanded as the dialect's own tool does.

use object::elf;
use rvkit_isa::csr::Csr;
use rvkit_isa::{Class, Extension, Inst, Op, Operand, Reg, RegSet, Xlen};
use rvkit_source::Diagnostic;

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::{Cursor, is_name_byte};
use super::instruction::Pending;
use super::mnemonic::{Got, IMMEDIATE_FORMS, Pseudo};
use crate::object::{Definition, Kind};
use crate::value::{Term, as_register, fits};
use crate::{constant, limits};

impl Assembler<'_, '_> {
    pub fn pseudo(&mut self, cursor: &mut Cursor, start: usize, pseudo: Pseudo) -> Parsed<()> {
        match pseudo {
            Pseudo::Li => self.li(cursor)?,
            Pseudo::La(got) => self.la(cursor, got)?,
            Pseudo::LaThreadLocal { is_dynamic } => {
                let (rd, symbol) = (self.register(cursor)?, self.expression(cursor)?);
                match is_dynamic {
                    true => self.through_got(Op::Addi, rd, elf::R_RISCV_TLS_GD_HI20, symbol),
                    false => {
                        self.through_got(self.load_address(), rd, elf::R_RISCV_TLS_GOT_HI20, symbol)
                    }
                }
            }
            Pseudo::Move => {
                let [rd, rs] = self.registers(cursor)?;
                match (self.syntax.expansions.mv_is_add, rs) {
                    (true, _) => self.out.inst(Inst::r(Op::Add, rd, Reg::ZERO, rs)),
                    // GNU as compresses `mv` only to `c.mv`, which cannot read `zero`.
                    (false, Reg::ZERO) => self.out.exact(Inst::i(Op::Addi, rd, rs, 0)),
                    (false, _) => self.out.inst(Inst::i(Op::Addi, rd, rs, 0)),
                }
            }
            Pseudo::Jal => {
                let mut inst = Inst::u(Op::Jal, optional_destination(cursor).unwrap_or(Reg::RA), 0);
                let pending = self.target(cursor, Operand::JumpTarget, &mut inst)?;
                // GNU as compresses `j`, but never `jal`.
                self.emit_exactly(inst, pending)?;
            }
            Pseudo::Jalr(link) => self.jalr(cursor, link)?,
            Pseudo::Call => {
                let link = optional_destination(cursor);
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
            Pseudo::Unimplemented { is_compressed } if is_compressed || self.out.compress => {
                self.require_extension(cursor, start, Extension::C)?;
                self.out.encoded(&[0; 2]);
            }
            Pseudo::Unimplemented { .. } => {
                self.out.exact(Inst::i(Op::Csrrw, Reg::ZERO, Reg::ZERO, Csr::CYCLE.0.into()));
            }
            Pseudo::Extend { bits, is_signed } => self.extend(cursor, start, bits, is_signed)?,
            Pseudo::FloatMove(op) => {
                self.require(cursor, start, op)?;
                let (rd, rs) = (self.float_register(cursor)?, self.float_register(cursor)?);
                self.out.inst(Inst::r(op, rd, rs, rs));
            }
            Pseudo::SwapCsr(op, csr) => {
                self.require_extension(cursor, start, Extension::F)?;
                let old = optional_destination(cursor).unwrap_or(Reg::ZERO);
                let mut inst = Inst::i(op, old, Reg::ZERO, csr.0.into());
                self.operand(cursor, op.operands()[2], &mut inst)?;
                self.out.inst(inst);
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

    /// One instruction if its extension was asked for, and otherwise two shifts.
    fn extend(
        &mut self,
        cursor: &mut Cursor,
        start: usize,
        bits: u32,
        is_signed: bool,
    ) -> Parsed<()> {
        let xlen = self.width.xlen;
        if bits == xlen.bits() {
            return Err(self.not_at_this_width(cursor, start));
        }
        let [rd, rs] = self.registers(cursor)?;
        let single = match (bits, is_signed, xlen) {
            (8, ..) => Op::SextB,
            (16, true, _) => Op::SextH,
            (16, false, Xlen::Rv32) => Op::ZextH,
            (16, false, Xlen::Rv64) => Op::ZextHRv64,
            _ => Op::AddUw,
        };
        if self.mode.named.has(single.extension()) {
            self.out.inst(Inst::r(single, rd, rs, Reg::ZERO));
        } else {
            let shift = (xlen.bits() - bits) as i32;
            self.out.inst(Inst::i(Op::Slli, rd, rs, shift));
            self.out.inst(Inst::i(if is_signed { Op::Srai } else { Op::Srli }, rd, rd, shift));
        }
        Ok(())
    }

    /// The load that reads a whole address.
    fn load_address(&self) -> Op {
        if self.width.xlen == Xlen::Rv64 { Op::Ld } else { Op::Lw }
    }

    fn la(&mut self, cursor: &mut Cursor, got: Got) -> Parsed<()> {
        let rd = self.register(cursor)?;
        let start = cursor.at;
        let address = self.label_operand(cursor)?;
        let uses_got = match got {
            Got::Never => false,
            Got::IfPositionIndependent => self.mode.is_position_independent,
            Got::Always => true,
        };
        match address.as_number() {
            Some(number) => self.load_number(cursor, start, rd, number)?,
            None if uses_got => {
                self.through_got(self.load_address(), rd, elf::R_RISCV_GOT_HI20, address)
            }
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
    fn through_got(&mut self, op: Op, rd: Reg, entry: elf::RelocationType, symbol: Term) {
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
        let (number, xlen) = (self.operand_value(cursor, start, number)?, self.width.xlen);
        if as_register(number, xlen).is_none() {
            let message = format!("{number:#x} does not fit in a register's 32 bits");
            if !self.syntax.li_cuts_number {
                return self.fail(cursor, start, message);
            }
            self.warn(cursor, start, format!("{message}, so it is cut to {:#x}", number as u32));
        }
        let value = xlen.signed(number as u64);
        // GNU as has no `c.li` for `zero`, nor for a -1 that is written as 0xffffffff.
        let is_plain_addi = (rd == Reg::ZERO || value != number) && fits(Operand::Imm12, value);
        match self.syntax.expansions.li_always_adds {
            _ if is_plain_addi => self.out.exact(Inst::i(Op::Addi, rd, Reg::ZERO, value as i32)),
            true => constant::load_at_fixed_length(rd, value, xlen, &mut |it| self.out.inst(it)),
            false => self.out.load_immediate(rd, value),
        }
        Ok(())
    }

    /// `li` of a value that is not yet known.
    fn load_later(&mut self, rd: Reg, value: Term) {
        self.out.fixup(Kind::LoadImmediate, value);
        self.out.exact(Inst::u(Op::Lui, rd, 0));
        self.out.exact(Inst::i(Op::Addi, rd, rd, 0));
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
        let has_one_operand = second.is_none() && operands.is_empty();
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
        // GNU as compresses only `jr rs` and `jalr rs`.
        if has_one_operand { self.emit(inst, pending) } else { self.emit_exactly(inst, pending) }
    }

    /// An instruction whose immediate needs a register of its own.
    pub fn wide(&mut self, inst: Inst, value: Term) -> Parsed<()> {
        let Inst { op, rd, rs1, .. } = inst;
        let is_rd_free = op.writes_rd() && rd != rs1 && rd != Reg::ZERO;
        let scratch = if is_rd_free { rd } else { self.unused_register()? };
        match value.as_number() {
            Some(number) => self.out.load_immediate(scratch, (number as i32).into()),
            None => self.load_later(scratch, value),
        }
        match IMMEDIATE_FORMS.iter().find(|twins| twins.1 == op) {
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
            Diagnostic::error(self.out.source.span, message).help("load it with `li` first").into()
        })
    }
}

/// A destination that may be left out: a register, if another operand follows it. The last operand
/// is never one, as a label may be called `a1`.
fn optional_destination(cursor: &mut Cursor) -> Option<Reg> {
    let mut ahead = *cursor;
    let register = ahead.register().filter(|_| ahead.has_operand())?;
    *cursor = ahead;
    Some(register)
}
