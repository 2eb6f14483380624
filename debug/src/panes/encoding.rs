//! The next instruction's bits, field by field.

use rvkit_isa::{Class, Inst, Op, Operand, Reg};

use super::{Role, Row, View};

/// A format's name, and its fields from the top bit down, each with its width.
type Format = (&'static str, &'static [(&'static str, u32)]);

#[rustfmt::skip]
fn format(inst: Inst) -> Format {
    let has = |operand| inst.op.operands().contains(&operand);
    match inst.op.class() {
        Class::Atomic => ("R", &[("funct5", 5), ("aq", 1), ("rl", 1), ("rs2", 5), ("rs1", 5), ("funct3", 3), ("rd", 5), ("opcode", 7)]),
        Class::Float(..) if has(Operand::Fs3) => ("R4", &[("rs3", 5), ("fmt", 2), ("rs2", 5), ("rs1", 5), ("rm", 3), ("rd", 5), ("opcode", 7)]),
        Class::Float(..) => ("R", &[("funct5", 5), ("fmt", 2), ("rs2", 5), ("rs1", 5), ("rm", 3), ("rd", 5), ("opcode", 7)]),
        Class::Vector(_) if !has(Operand::VectorType) => ("V", &[("funct6", 6), ("vm", 1), ("rs2", 5), ("rs1", 5), ("funct3", 3), ("rd", 5), ("opcode", 7)]),
        Class::Store => ("S", &[("imm[11:5]", 7), ("rs2", 5), ("rs1", 5), ("funct3", 3), ("imm[4:0]", 5), ("opcode", 7)]),
        Class::Branch => ("B", &[("imm[12|10:5]", 7), ("rs2", 5), ("rs1", 5), ("funct3", 3), ("imm[4:1|11]", 5), ("opcode", 7)]),
        Class::Csr => ("I", &[("csr", 12), ("rs1", 5), ("funct3", 3), ("rd", 5), ("opcode", 7)]),
        _ if has(Operand::Upper) => ("U", &[("imm[31:12]", 20), ("rd", 5), ("opcode", 7)]),
        _ if inst.op == Op::Jal => ("J", &[("imm[20|10:1|11|19:12]", 20), ("rd", 5), ("opcode", 7)]),
        _ if has(Operand::Shamt) || has(Operand::WordShamt) => ("I", &[("funct6", 6), ("shamt", 6), ("rs1", 5), ("funct3", 3), ("rd", 5), ("opcode", 7)]),
        _ if has(Operand::Rs2) => ("R", &[("funct7", 7), ("rs2", 5), ("rs1", 5), ("funct3", 3), ("rd", 5), ("opcode", 7)]),
        _ => ("I", &[("imm[11:0]", 12), ("rs1", 5), ("funct3", 3), ("rd", 5), ("opcode", 7)]),
    }
}

/// The format of a 16-bit instruction, by its quadrant and its top three bits. A primed register
/// is one of `x8` to `x15`.
#[rustfmt::skip]
fn compressed_format(inst: Inst, bits: u32) -> Format {
    match (bits & 3, bits >> 13) {
        (0, 0) => ("CIW", &[("funct3", 3), ("imm", 8), ("rd'", 3), ("op", 2)]),
        (0, ..4) => ("CL", &[("funct3", 3), ("imm", 3), ("rs1'", 3), ("imm", 2), ("rd'", 3), ("op", 2)]),
        (0, _) => ("CS", &[("funct3", 3), ("imm", 3), ("rs1'", 3), ("imm", 2), ("rs2'", 3), ("op", 2)]),
        (1, _) if inst.op == Op::Jal => ("CJ", &[("funct3", 3), ("imm", 11), ("op", 2)]),
        (1, 4) if inst.op.reads_rs2() => ("CA", &[("funct6", 6), ("rd'", 3), ("funct2", 2), ("rs2'", 3), ("op", 2)]),
        (1, 4) => ("CB", &[("funct3", 3), ("imm", 1), ("funct2", 2), ("rd'", 3), ("imm", 5), ("op", 2)]),
        (1, 6..) => ("CB", &[("funct3", 3), ("imm", 3), ("rs1'", 3), ("imm", 5), ("op", 2)]),
        (2, 4) => ("CR", &[("funct4", 4), ("rd/rs1", 5), ("rs2", 5), ("op", 2)]),
        (2, 5..) => ("CSS", &[("funct3", 3), ("imm", 6), ("rs2", 5), ("op", 2)]),
        _ => ("CI", &[("funct3", 3), ("imm", 1), ("rd", 5), ("imm", 5), ("op", 2)]),
    }
}

/// The next instruction, its bits and its format.
fn next(view: &View) -> Option<(Inst, u32, Format)> {
    let (machine, inst) = (view.debugger.machine(), view.debugger.next_instruction()?);
    let bits = machine.memory().read_uint(machine.cpu().pc, inst.size()).ok()? as u32;
    Some((
        inst,
        bits,
        if inst.compressed.is_some() { compressed_format(inst, bits) } else { format(inst) },
    ))
}

pub(super) fn title(view: &View) -> String {
    let Some((inst, bits, (format, _))) = next(view) else { return "Encoding".to_owned() };
    let (text, digits) =
        (view.disassemble(view.debugger.machine().cpu().pc), 2 + 2 * inst.size() as usize);
    let form = inst.compressed.map(|form| format!(" as {}", form.mnemonic())).unwrap_or_default();
    format!("{text} is {bits:#0digits$x}{form}, format {format}")
}

/// The fields' names, their bits, and what they mean.
pub(super) fn rows(view: &View) -> Vec<Row> {
    let Some((inst, bits, (_, fields))) = next(view) else {
        return vec![Role::Faint.of("There is no instruction here.").into()];
    };
    let (mut rows, mut below) = (vec![Row::default(); 3], 8 * inst.size());
    for &(name, width) in fields {
        below -= width;
        let field = bits >> below & ((1 << width) - 1);
        let (digits, meaning) = (
            format!("{field:0count$b}", count = width as usize),
            view.respell(&meaning(inst, name, field)),
        );
        let spans = [Role::Faint.of(name), Role::Plain.of(digits), Role::Name.of(meaning)];
        let column = rows.iter().map(Row::width).max().unwrap_or(0)
            + 1
            + u16::from(!rows[0].spans.is_empty());
        rows = rows.into_iter().zip(spans).map(|(row, span)| row.pad(column).span(span)).collect();
    }
    rows
}

fn meaning(inst: Inst, name: &str, field: u32) -> String {
    // A field that the instruction does not use as a register holds a number.
    let register = |reg: Reg| {
        if reg.number() == field + if name.ends_with('\'') { 8 } else { 0 } {
            reg.to_string()
        } else {
            field.to_string()
        }
    };
    match name.trim_end_matches('\'') {
        "rd" => register(inst.rd),
        "rs1" => register(inst.rs1),
        "rs2" => register(inst.rs2),
        "rs3" => register(inst.rs3),
        "rd/rs1" => Reg::new(field).to_string(),
        "csr" => inst.operand(Operand::Csr).to_string(),
        "opcode" | "op" => inst.op.mnemonic().to_owned(),
        "imm[31:12]" => format!("{field:#x}"),
        "shamt" => field.to_string(),
        _ if name.starts_with("imm") && inst.op.immediate().is_some() => {
            format!("imm={}", inst.imm)
        }
        _ => String::new(),
    }
}
