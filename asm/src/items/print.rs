//! Items as GNU source.

use std::fmt::{self, Display, Formatter, Write};

use rvkit_isa::{Inst, Op, Operand, Reg};

use super::{Address, Cfi, Item, Section, SectionKind, SymbolKind, Value, Width};

pub(crate) const INDENT: &str = "        ";

/// Source text that assembles to the same bytes as `items`.
pub fn print(items: &[Item]) -> String {
    items.iter().fold(String::new(), |mut text, item| {
        let gap = if matches!(item, Item::Section(_)) && !text.is_empty() { "\n" } else { "" };
        writeln!(text, "{gap}{item}").expect("a string accepts any text");
        text
    })
}

/// One line, with no line end.
impl Display for Item {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        macro_rules! line {
            ($word:expr, $($operands:tt)*) => {
                write!(f, "{INDENT}{:7} {}", $word, format_args!($($operands)*))
            };
        }
        match self {
            Item::Section(section) => line!(".section", "{section}"),
            Item::Label(name) => write!(f, "{}:", Spelled(name)),
            Item::Global(name) => line!(".globl", "{}", Spelled(name)),
            Item::Weak(name) => line!(".weak", "{}", Spelled(name)),
            Item::Type(name, kind) => line!(".type", "{}, @{kind}", Spelled(name)),
            Item::Size(name) => line!(".size", "{0}, .-{0}", Spelled(name)),
            Item::Set(name, value) => line!(".set", "{}, {value}", Spelled(name)),
            Item::Align(bytes) => line!(".balign", "{bytes}"),

            Item::Inst(inst) => write_inst(f, *inst, None),
            Item::Li { rd, value } => line!("li", "{rd}, {value}"),
            Item::La { rd, address } => line!("la", "{rd}, {address}"),
            Item::Load { op, rd, address } => line!(op.mnemonic(), "{rd}, {address}"),
            Item::Store { op, source, address, scratch } => {
                line!(op.mnemonic(), "{source}, {address}, {scratch}")
            }
            Item::Hi { rd, address } => line!("lui", "{rd}, %hi({address})"),
            Item::Lo { inst, address } => write_inst(f, *inst, Some(address)),
            Item::Branch { op: op @ (Op::Beq | Op::Bne), rs1, rs2: Reg::ZERO, target } => {
                line!(if *op == Op::Beq { "beqz" } else { "bnez" }, "{rs1}, {}", Spelled(target))
            }
            Item::Branch { op, rs1, rs2, target } => {
                line!(op.mnemonic(), "{rs1}, {rs2}, {}", Spelled(target))
            }
            Item::Jal { rd: Reg::ZERO, target } => line!("j", "{}", Spelled(target)),
            Item::Jal { rd, target } => line!("jal", "{rd}, {}", Spelled(target)),
            Item::Call(target) => line!("call", "{}", Spelled(target)),
            Item::Tail(target) => line!("tail", "{}", Spelled(target)),

            Item::Data(width, value) => line!(width.directive(), "{value}"),
            Item::Uleb128(value) => line!(".uleb128", "{value}"),
            Item::Bytes(bytes) => line!(".ascii", "{}", Quoted(bytes)),
            Item::Zero(count) => line!(".zero", "{count}"),

            Item::File { number, path } => line!(".file", "{number} {}", Quoted(path.as_bytes())),
            Item::Loc(loc) => {
                let prologue_end = if loc.prologue_end { " prologue_end" } else { "" };
                let (file, line, column) = (loc.file, loc.line, loc.column);
                let is_statement = u8::from(loc.is_statement);
                line!(".loc", "{file} {line} {column} is_stmt {is_statement}{prologue_end}")
            }
            Item::Cfi(step) => write!(f, "{INDENT}.cfi_{step}"),
            Item::Ident(text) => line!(".ident", "{}", Quoted(text.as_bytes())),
            Item::Comment(text) => write!(f, "{INDENT}# {}", text.replace(char::is_control, " ")),
        }
    }
}

fn write_inst(f: &mut Formatter<'_>, inst: Inst, low_part: Option<&Address>) -> fmt::Result {
    let Inst { op, rd, rs1, imm, .. } = inst;
    match (op, low_part) {
        _ if inst == Inst::RET && low_part.is_none() => return write!(f, "{INDENT}ret"),
        (Op::Addi, None) if rs1 == Reg::ZERO => return write!(f, "{INDENT}li      {rd}, {imm}"),
        (Op::Addi, None) if imm == 0 => return write!(f, "{INDENT}mv      {rd}, {rs1}"),

        _ if op.operands().is_empty() => return write!(f, "{INDENT}{inst}"),
        _ => write!(f, "{INDENT}{:7}", inst.mnemonic())?,
    }
    for (index, operand) in inst.written_operands().enumerate() {
        f.write_str(if index == 0 { " " } else { ", " })?;
        match (operand, low_part) {
            (Operand::Imm12, Some(address)) => write!(f, "%lo({address})")?,
            (Operand::LoadAddress | Operand::StoreAddress, Some(address)) => {
                write!(f, "%lo({address})({rs1})")?;
            }
            _ => inst.operand(operand).fmt(f)?,
        }
    }
    Ok(())
}

impl Display for Section {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (flags, kind) = match self.kind {
            SectionKind::Text => ("ax", "progbits"),
            SectionKind::ReadOnly => ("a", "progbits"),
            SectionKind::Data => ("aw", "progbits"),
            SectionKind::Zeroed => ("aw", "nobits"),
            SectionKind::Debug => ("", "progbits"),
        };
        write!(f, "{}, \"{flags}\", @{kind}", Spelled(&self.name))
    }
}

impl Display for SymbolKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            SymbolKind::Unknown => "notype",
            SymbolKind::Function => "function",
            SymbolKind::Object => "object",
        })
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Spelled(&self.symbol).fmt(f)?;
        if self.offset == 0 { Ok(()) } else { write!(f, "{:+}", self.offset) }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Value::Constant(number) => number.fmt(f),
            Value::Address(address) => address.fmt(f),
            Value::Difference { end, start } => write!(f, "{}-{}", Spelled(end), Spelled(start)),
        }
    }
}

impl Width {
    fn directive(self) -> &'static str {
        match self {
            Width::Byte => ".byte",
            Width::Half => ".half",
            Width::Word => ".word",
            Width::Double => ".dword",
        }
    }
}

/// The directive without its `.cfi_`.
impl Display for Cfi {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Cfi::StartProc => f.write_str("startproc"),
            Cfi::EndProc => f.write_str("endproc"),
            Cfi::DefCfa(reg, offset) => write!(f, "def_cfa {reg}, {offset}"),
            Cfi::DefCfaRegister(reg) => write!(f, "def_cfa_register {reg}"),
            Cfi::DefCfaOffset(offset) => write!(f, "def_cfa_offset {offset}"),
            Cfi::Offset(reg, offset) => write!(f, "offset {reg}, {offset}"),
            Cfi::ValueOffset(reg, offset) => write!(f, "val_offset {reg}, {offset}"),
            Cfi::Register(reg, holder) => write!(f, "register {reg}, {holder}"),
            Cfi::Restore(reg) => write!(f, "restore {reg}"),
            Cfi::Undefined(reg) => write!(f, "undefined {reg}"),
            Cfi::SameValue(reg) => write!(f, "same_value {reg}"),
            Cfi::RememberState => f.write_str("remember_state"),
            Cfi::RestoreState => f.write_str("restore_state"),
        }
    }
}

/// A name, in quotes if it would otherwise read as something else.
pub(crate) struct Spelled<'a>(pub &'a str);

impl Display for Spelled<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$');
        let starts_well = self.0.starts_with(|c: char| !c.is_ascii_digit()) && self.0 != ".";
        if starts_well && self.0.chars().all(is_plain) {
            f.write_str(self.0)
        } else {
            Quoted(self.0.as_bytes()).fmt(f)
        }
    }
}

/// Any bytes, as a string literal in printable ASCII.
pub(crate) struct Quoted<'a>(pub &'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b'"' | b'\\' => write!(f, "\\{}", char::from(byte))?,
                b'\n' => f.write_str("\\n")?,
                b'\t' => f.write_str("\\t")?,
                b' '..=b'~' => f.write_char(char::from(byte))?,
                _ => write!(f, "\\{byte:03o}")?,
            }
        }
        f.write_char('"')
    }
}
