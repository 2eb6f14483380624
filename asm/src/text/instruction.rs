//! Single instructions, whose operands are read as `isa`'s table lists them.

use object::elf;
use rvkit_isa::csr::Csr;
use rvkit_isa::float;
use rvkit_isa::vector::VectorType;
use rvkit_isa::{Class, Compressed, Extension, Inst, Op, Operand, Reg};

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::Cursor;
use super::mnemonic::{self, Form, IMMEDIATE_FORMS, relocations};
use crate::object::Kind;
use crate::value::{self, Term};

/// What is left to do for an instruction once its operands are read.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pending {
    Nothing,
    /// Nothing either, but GNU as would not compress it: its immediate is the `%lo` or `%hi` of a
    /// number, or a negative number that is written as 0xffffffff is.
    Uncompressed,
    /// The distance to where it branches or jumps.
    Target(Term),
    Fixup(Kind, Term),
    /// Its operand is this address, so an `auipc` into its base register must come first.
    Pair(Term),
    /// An immediate of any width, which riscemu allows.
    Wide(Term),
}

impl Assembler<'_, '_> {
    /// instruction = mnemonic [operand {"," operand}]
    pub fn instruction(&mut self, cursor: &mut Cursor, word: &[u8], start: usize) -> Parsed<()> {
        let (form, at_word) = (mnemonic::find(word), Cursor { at: start, ..*cursor });
        // The tool whose lists continue has no Zbb, so there `max` may well be a label.
        let may_be_name = || form.is_none_or(|it| it.op().is_some_and(is_bit_manipulation));
        if self.continues_list() && may_be_name() && self.is_value(at_word) {
            *cursor = at_word;
            return self.bare_values(cursor);
        }
        let Some(form) = form else { return Err(self.unknown_instruction(&at_word, word)) };
        self.begin_instruction(cursor, start)?;
        let (line, offset) = (cursor.line, self.out.section().len());
        let outcome = match form {
            Form::Single(template, operands) => self.single(cursor, start, template, operands),
            Form::Compressed(form) => self.compressed(cursor, start, form),
            Form::Pseudo(pseudo) => self.pseudo(cursor, start, pseudo),
        };
        if outcome.is_ok() && !cursor.has_operand() {
            if let Some(show) = self.options.on_instruction {
                let bytes = self.out.section().len() - offset;
                show(super::WrittenInstruction { mnemonic: word, file: cursor.file, line, bytes });
            }
            return Ok(());
        }
        let error = outcome.err().unwrap_or_else(|| self.unexpected(cursor, "the end of the line"));
        Err(super::advice::with_usage(*error, word, form).into())
    }

    /// Checks the section, and notes the line.
    #[inline]
    pub fn begin_instruction(&mut self, cursor: &Cursor, start: usize) -> Parsed<()> {
        self.sections.open_list = None;
        if !self.out.section().attributes.is_code() {
            return self.instruction_among_data(cursor, start);
        }
        self.note_line(cursor);
        Ok(())
    }

    #[inline]
    fn single(
        &mut self,
        cursor: &mut Cursor,
        start: usize,
        mut inst: Inst,
        operands: &[Operand],
    ) -> Parsed<()> {
        inst.op = self.require(cursor, start, inst.op)?;
        let written = inst.op;
        // RARS alone writes `csrw t0, fcsr`.
        let is_swapped =
            operands == [Operand::Csr, Operand::Rs1] && { *cursor }.register().is_some();
        let operands = if is_swapped { &[Operand::Rs1, Operand::Csr] } else { operands };
        let mut pending = Pending::Nothing;
        for (index, &operand) in operands.iter().enumerate() {
            let operand = if index + 1 == operands.len()
                && (operands.len() == 3 || inst.op.class() == Class::Csr)
            {
                self.last_operand(cursor, &mut inst, operand)
            } else {
                operand
            };
            match self.operand(cursor, operand, &mut inst)? {
                Pending::Nothing => {}
                found => pending = found,
            }
        }
        if inst.op == Op::Add && cursor.skip_separator() == b'%' {
            pending = self.relocation(cursor, Operand::Rs2, &mut inst)?;
        }
        if (written, inst.op) == (Op::Add, Op::Addi) && matches!(pending, Pending::Nothing) {
            return self.emit_exactly(self.compressed_add(inst).unwrap_or(inst), pending);
        }
        self.emit(inst, pending)
    }

    /// For `add` with a number, GNU as tries other forms than for `addi`.
    fn compressed_add(&self, inst: Inst) -> Option<Inst> {
        let mut forms = [Compressed::Addi, Compressed::Addi4spn, Compressed::Addi16sp].into_iter();
        let may_compress = self.out.compress && inst.rd != Reg::ZERO;
        may_compress.then(|| forms.find_map(|form| form.compress(inst, self.width.xlen)))?
    }

    /// GNU as takes `add a0, a0, 1` for `addi`.
    #[inline]
    fn last_operand(&self, cursor: &mut Cursor, inst: &mut Inst, operand: Operand) -> Operand {
        let is_last_register =
            operand == Operand::Rs2 || operand == Operand::Rs1 && inst.op.class() == Class::Csr;
        if !is_last_register || { *cursor }.register().is_some() || !cursor.has_operand() {
            return operand;
        }
        let word = { *cursor }.word();
        let is_number = word.first().is_none_or(|first| first.is_ascii_digit() || *first == b'@')
            || self.is_symbol(word);
        match IMMEDIATE_FORMS.iter().find(|twins| twins.0 == inst.op) {
            Some(&(_, twin)) if is_number && inst.op.operands().last() == Some(&operand) => {
                inst.op = twin;
                twin.operands()[2]
            }
            _ => operand,
        }
    }

    /// Writes `inst`, compressed if that is asked for and nothing that is `pending` prevents it.
    #[inline]
    pub fn emit(&mut self, inst: Inst, pending: Pending) -> Parsed<()> {
        let compressed = match pending {
            Pending::Nothing | Pending::Target(_) => self.out.compressed(inst),
            _ => None,
        };
        self.emit_exactly(compressed.unwrap_or(inst), pending)
    }

    #[inline]
    pub fn emit_exactly(&mut self, inst: Inst, pending: Pending) -> Parsed<()> {
        match pending {
            Pending::Nothing | Pending::Uncompressed => self.out.exact(inst),
            Pending::Target(target) => self.out.jump(inst, target),
            Pending::Fixup(kind, term) => {
                self.out.fixup(kind, term);
                self.out.exact(inst);
            }
            Pending::Pair(address) => self.out.pair(inst, address),
            Pending::Wide(value) => return self.wide(inst, value),
        }
        Ok(())
    }

    #[inline]
    pub fn register(&mut self, cursor: &mut Cursor) -> Parsed<Reg> {
        cursor.register().ok_or_else(|| self.not_a_register(cursor))
    }

    pub fn float_register(&mut self, cursor: &mut Cursor) -> Parsed<Reg> {
        cursor.float_register().ok_or_else(|| self.not_a_float_register(cursor))
    }

    #[inline]
    pub fn operand(
        &mut self,
        cursor: &mut Cursor,
        operand: Operand,
        inst: &mut Inst,
    ) -> Parsed<Pending> {
        use Operand::*;
        match operand {
            Rd => inst.rd = self.register(cursor)?,
            Rs1 => inst.rs1 = self.register(cursor)?,
            Rs2 => inst.rs2 = self.register(cursor)?,
            Imm12 | Shamt | WordShamt | Upper | VectorImm | VectorShamt => {
                return self.immediate(cursor, operand, inst);
            }
            LoadAddress | StoreAddress => return self.address(cursor, operand, inst),
            BranchTarget | JumpTarget => return self.target(cursor, operand, inst),
            Csr => inst.imm = self.csr(cursor)?,
            Rs1Number => inst.rs1 = Reg::new(self.bounded(cursor, 31)?),
            FenceSets => inst.imm = self.fence_set(cursor)? << 4 | self.fence_set(cursor)?,
            Vd => inst.rd = self.vector_register(cursor, None)?,
            Vs1 => inst.rs1 = self.vector_register(cursor, None)?,
            Vs2 => inst.rs2 = self.vector_register(cursor, None)?,
            V0 => _ = self.vector_register(cursor, Some(Reg::V0))?,
            BareAddress => {
                cursor.skip_separator();
                cursor.eat(b'0');
                inst.rs1 = self.base(cursor)?;
            }
            Fd => inst.rd = self.float_register(cursor)?,
            Fs1 => inst.rs1 = self.float_register(cursor)?,
            Fs2 => inst.rs2 = self.float_register(cursor)?,
            Fs3 => inst.rs3 = self.float_register(cursor)?,
            Rounding | UnusedRounding => inst.imm = self.rounding(cursor, operand)?,
            // The mnemonic has said it.
            Ordering => {}
            VectorType => inst.imm = self.vector_type(cursor)?,
        }
        Ok(Pending::Nothing)
    }

    /// immediate = "%" name expression | expression
    #[inline]
    pub fn immediate(
        &mut self,
        cursor: &mut Cursor,
        operand: Operand,
        inst: &mut Inst,
    ) -> Parsed<Pending> {
        let first = cursor.skip_separator();
        if first == b'%' {
            return self.relocation(cursor, operand, inst);
        }
        if first.is_ascii_lowercase() {
            self.refuse_register(cursor, inst.op)?;
        }
        let start = cursor.at;
        let term = self.expression(cursor)?;
        self.fit(cursor, start, term, operand, inst)
    }

    #[inline]
    pub fn fit(
        &mut self,
        cursor: &Cursor,
        start: usize,
        term: Term,
        operand: Operand,
        inst: &mut Inst,
    ) -> Parsed<Pending> {
        let may_be_wide = self.syntax.has_wide_immediates
            && matches!(operand, Operand::Imm12 | Operand::LoadAddress | Operand::StoreAddress);
        let Some(mut number) = term.as_number() else {
            return Ok(if may_be_wide {
                Pending::Wide(term)
            } else {
                Pending::Fixup(Kind::Immediate, term)
            });
        };
        if operand == Operand::Upper
            && self.syntax.has_negative_upper
            && (-0x8_0000..0).contains(&number)
        {
            number &= 0xf_ffff;
        }
        if self.syntax.hex_immediates_wrap {
            number = self.wrap_bit_pattern(cursor, start, number, operand);
        }
        number = self.operand_value(cursor, start, number)?;
        match value::immediate(operand, number, self.width.xlen) {
            Ok(imm) => {
                inst.imm = imm;
                if imm < 0 && number > 0 && operand != Operand::Upper {
                    return Ok(Pending::Uncompressed);
                }
            }
            Err(_) if may_be_wide && value::as_word(number).is_some() => {
                self.point_at(cursor, start);
                return Ok(Pending::Wide(term));
            }
            Err(message) => return Err(self.out_of_range(cursor, start, message, number, operand)),
        }
        Ok(Pending::Nothing)
    }

    pub fn relocation(
        &mut self,
        cursor: &mut Cursor,
        operand: Operand,
        inst: &mut Inst,
    ) -> Parsed<Pending> {
        let start = cursor.at;
        cursor.at += 1;
        let name = cursor.word();
        let known = relocations(operand);
        let Some(&(_, relocation)) =
            known.iter().find(|(known, _)| known.as_bytes().eq_ignore_ascii_case(name))
        else {
            let error =
                self.error(cursor, start, format!("`%{}` cannot stand here", name.escape_ascii()));
            let names: Vec<String> = known.iter().map(|(name, _)| format!("`%{name}`")).collect();
            return Err(Box::new(if names.is_empty() {
                error
            } else {
                error.note(format!("this operand takes {}", names.join(", ")))
            }));
        };
        let term = self.expression(cursor)?;
        match (relocation, term.as_number().map(|number| Inst::split(number as u32))) {
            (elf::R_RISCV_HI20, Some((upper, _))) => inst.imm = upper,
            (elf::R_RISCV_LO12_I | elf::R_RISCV_LO12_S, Some((_, lower))) => inst.imm = lower,
            _ => {
                self.point_at(cursor, start);
                return Ok(Pending::Fixup(Kind::elf(relocation), term));
            }
        }
        Ok(Pending::Uncompressed)
    }

    /// Whether the next word is a register's name that no symbol has taken.
    pub fn is_register_here(&self, cursor: &Cursor) -> bool {
        let word = { *cursor }.word();
        Reg::parse(word).is_some() && !self.is_symbol(word)
    }

    fn csr(&mut self, cursor: &mut Cursor) -> Parsed<i32> {
        let first = cursor.skip_separator();
        let mut ahead = *cursor;
        let name = ahead.word();
        if let Some(csr) = str::from_utf8(name).ok().and_then(Csr::parse) {
            *cursor = ahead;
            return Ok(csr.0.into());
        }
        if first.is_ascii_alphabetic() && !self.is_symbol(name) {
            // No standard has this one, so a program's own symbol of that name comes first.
            if name == b"tohost" {
                *cursor = ahead;
                return Ok(Csr::TOHOST.0.into());
            }
            return Err(self.unknown_csr(cursor, name));
        }
        Ok(self.bounded(cursor, 0xfff)? as i32)
    }

    fn rounding(&mut self, cursor: &mut Cursor, operand: Operand) -> Parsed<i32> {
        let mode = if cursor.has_operand() { None } else { operand.default_immediate() };
        let before = *cursor;
        mode.or_else(|| float::Rounding::parse(cursor.word())).ok_or_else(|| {
            self.unexpected(&before, "a rounding mode: `rne`, `rtz`, `rdn`, `rup`, `rmm` or `dyn`")
        })
    }

    fn fence_set(&mut self, cursor: &mut Cursor) -> Parsed<i32> {
        cursor.skip_separator();
        let before = *cursor;
        let word = cursor.word();
        if let Some(bits @ 0..16) = super::literal::parse_number(word) {
            return Ok(bits as i32);
        }
        let bit = |letter: &u8| b"wroi".iter().position(|known| known == letter).map(|at| 1 << at);
        let bits = word
            .iter()
            .try_fold(0, |bits, letter| Some(bits | bit(letter)?))
            .filter(|&bits| bits != 0);
        bits.ok_or_else(|| self.unexpected(&before, "some of the letters `iorw`"))
    }

    fn vector_register(&mut self, cursor: &mut Cursor, only: Option<Reg>) -> Parsed<Reg> {
        cursor.skip_separator();
        let before = *cursor;
        let register =
            Reg::parse_vector(cursor.word()).filter(|&found| only.is_none_or(|only| only == found));
        register.ok_or_else(|| {
            self.unexpected(&before, if only.is_some() { "`v0`" } else { "a vector register" })
        })
    }

    fn vector_type(&mut self, cursor: &mut Cursor) -> Parsed<i32> {
        if cursor.skip_separator().is_ascii_digit() {
            return Ok(self.bounded(cursor, 0x3ff)? as i32);
        }
        let (start, mut names) = (cursor.at, Vec::new());
        while cursor.skip_separator().is_ascii_lowercase() {
            names.push(str::from_utf8(cursor.word()).unwrap_or_default());
        }
        let parsed = VectorType::parse(names.iter().copied()).filter(|_| !names.is_empty());
        let expected = || {
            self.error(cursor, start, "expected a vector type, such as `e32, m1, ta, ma`").into()
        };
        parsed.map(|vtype| vtype.0 as i32).ok_or_else(expected)
    }
}

fn is_bit_manipulation(op: Op) -> bool {
    matches!(op.extension(), Extension::Zba | Extension::Zbb | Extension::Zbs)
}
