//! The `c.` mnemonics, in GNU's spelling and in Ripes's.

use rvkit_isa::{Compressed, Extension, Inst, Operand, Reg};
use rvkit_source::Diagnostic;

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::Cursor;
use super::instruction::Pending;

impl Assembler<'_, '_> {
    pub fn compressed(
        &mut self,
        cursor: &mut Cursor,
        start: usize,
        form: Compressed,
    ) -> Parsed<()> {
        if !form.exists_at(self.width.xlen) {
            return Err(self.not_at_this_width(cursor, start));
        }
        self.require_extension(cursor, start, Extension::C)?;
        self.require(cursor, start, form.op())?;
        let (mut inst, mut pending) = (form.template(), Pending::Nothing);
        for &operand in form.operands() {
            pending = self.compressed_operand(cursor, operand, &mut inst)?;
        }
        if !matches!(pending, Pending::Nothing | Pending::Uncompressed | Pending::Target(_)) {
            return self.fail(cursor, start, "a compressed instruction needs a number, known here");
        }
        match form.compress(form.complete(inst), self.width.xlen) {
            Some(inst) => self.emit_exactly(inst, pending),
            None => Err(self.does_not_compress(cursor, start, form, inst).into()),
        }
    }

    /// Ripes leaves out an implied `sp`, writes `c.lw a0, a1, 4`, and gives `c.lui` its whole
    /// value.
    fn compressed_operand(
        &mut self,
        cursor: &mut Cursor,
        operand: Operand,
        inst: &mut Inst,
    ) -> Parsed<Pending> {
        let (first, is_at_register) = (cursor.skip_separator(), { *cursor }.register().is_some());
        let is_address = matches!(operand, Operand::LoadAddress | Operand::StoreAddress);
        match operand {
            Operand::Rd if inst.rd == Reg::SP && !is_at_register => {}
            Operand::Rs1 if inst.rs1 == Reg::SP && !is_at_register => {}
            _ if is_address && !{ *cursor }.skip_statement().ends_with(b")") => {
                if is_at_register || inst.rs1 != Reg::SP {
                    inst.rs1 = self.register(cursor)?;
                }
                return self.immediate(cursor, operand, inst);
            }
            Operand::Upper if first != b'%' => {
                let (start, value) = (cursor.at, self.expression(cursor)?);
                match value.as_number().and_then(|number| i32::try_from(number).ok()) {
                    Some(whole) if Compressed::Lui.fits(whole) => inst.imm = whole,
                    _ => return self.fit(cursor, start, value, operand, inst),
                }
            }
            _ => return self.operand(cursor, operand, inst),
        }
        Ok(Pending::Nothing)
    }

    #[cold]
    fn does_not_compress(
        &self,
        cursor: &Cursor,
        start: usize,
        form: Compressed,
        inst: Inst,
    ) -> Diagnostic {
        let (range, step) = form.immediates();
        let (least, most) = range.into_inner();
        let is_short = |reg: Reg| matches!(reg.number(), 8..16);
        let takes_sp = form.template().reads().contains(Reg::SP);
        let written = form.operands().iter().filter_map(|operand| match operand {
            Operand::Rd | Operand::Fd => Some(inst.rd),
            Operand::Rs2 | Operand::Fs2 => Some(inst.rs2),
            Operand::Rs1 | Operand::LoadAddress | Operand::StoreAddress if !takes_sp => {
                Some(inst.rs1)
            }
            _ => None,
        });
        let needs = match form {
            Compressed::Lui if !form.fits(inst.imm) => {
                "1 to 0x1f, or 0xfffe0 to 0xfffff".to_owned()
            }
            _ if !form.fits(inst.imm) && step == 1 => format!("a number from {least} to {most}"),
            _ if !form.fits(inst.imm) => format!("a multiple of {step} from {least} to {most}"),
            _ if takes_sp && form.complete(inst).rs1 != Reg::SP => "only `sp` there".to_owned(),
            _ if form.has_short_registers() && !{ written }.all(is_short) => {
                "only registers 8 to 15: `s0`, `s1` and `a0` to `a5`, or their `f` namesakes".into()
            }
            _ => "no such operands, as that encoding is reserved or has another meaning".to_owned(),
        };
        self.error(cursor, start, format!("`{}` takes {needs}", form.mnemonic()))
            .help(format!("`{}` has more room", form.op().mnemonic()))
    }
}
