//! The messages for common mistakes: what is wrong, and what to write instead.

use std::ops::Range;

use rvkit_isa::csr::Csr;
use rvkit_isa::{Op, Operand, Reg};
use rvkit_source::{Diagnostic, Span, nearest};

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::Cursor;
use super::mnemonic::{self, Form, IMMEDIATE_FORMS, Pseudo};
use super::{directive, lookalike};
use crate::object::family;

/// Mnemonics that people expect, from MIPS or by analogy, and what RISC-V has instead.
const MISSING: &[(&[&str], &str)] = &[
    (&["subi", "subiu"], "add the negative number, as in `addi t0, t0, -1`"),
    (
        &["muli", "divi", "remi"],
        "load the number with `li`, then use the instruction on two registers",
    ),
    (
        &["beqi", "bnei", "blti", "bgei", "bgti", "blei"],
        "a branch compares two registers, so load the number with `li` first",
    ),
    (&["addu", "addiu", "subu"], "that is MIPS; `add`, `addi` and `sub` never trap in RISC-V"),
    (
        &["mult", "multu", "mflo", "mfhi"],
        "that is MIPS; `mul`, `mulh`, `div` and `rem` write a register directly",
    ),
    (&["sllv", "srlv", "srav"], "that is MIPS; `sll`, `srl` and `sra` shift by a register"),
    (&["syscall"], "that is MIPS; RISC-V has `ecall`"),
    (&["nor"], "use `or` and then `not`"),
    (&["l.s", "l.d", "lwc1", "ldc1"], "that is MIPS; `flw` and `fld` load a float"),
    (&["s.s", "s.d", "swc1", "sdc1"], "that is MIPS; `fsw` and `fsd` store a float"),
    (
        &["fli", "fli.s", "fli.d", "li.s", "li.d"],
        "put the number in a `.float`, and load it with `flw`",
    ),
    (&["mov"], "`mv` copies a register, and `li` loads a number"),
    (&["jmp"], "`j` jumps"),
    (&["mod"], "`rem` gives the remainder"),
    (&["cmp"], "there are no flags; a branch such as `blt` compares two registers itself"),
    (&["inc", "dec"], "use `addi` with 1 or -1"),
    (&["push", "pop"], "move `sp` with `addi`, and use `sw` and `lw`"),
    (&["ldr", "str"], "that is ARM; RISC-V has `lw` and `sw`"),
];

/// The part of RISC-V that a mnemonic outside rvkit's table seems to belong to.
fn foreign_extension(name: &str) -> Option<&'static str> {
    let has_suffix =
        |suffix| name.starts_with('f') && name.split('.').skip(1).any(|part| part == suffix);
    Some(match name {
        _ if has_suffix("h") || matches!(name, "flh" | "fsh") => "half precision (Zfh)",
        _ if has_suffix("q") || matches!(name, "flq" | "fsq") => "quadruple precision (Q)",
        _ if name.starts_with("clmul") => "carry-less multiplication (Zbc)",
        "sret" | "sfence.vma" => "supervisor mode",
        _ if name.starts_with('v') && name.contains('.') || name == "vsetvl" => {
            "a part of the vector (V) extension"
        }
        _ => return None,
    })
}

/// How `operands` are written.
fn usage(operands: &[Operand]) -> String {
    use Operand::*;
    let mut sources = ["rs1", "rs2"].into_iter();
    let mut float_sources = ["fs1", "fs2", "fs3"].into_iter();
    let names = operands.iter().filter_map(|operand| {
        Some(match operand {
            Rd => "rd",
            Rs1 | Rs2 => sources.next()?,
            Imm12 | Shamt | WordShamt | Upper | Rs1Number | VectorImm | VectorShamt => "number",
            LoadAddress | StoreAddress => "offset(base)",
            BranchTarget | JumpTarget => "label",
            Csr => "csr",
            FenceSets => "iorw, iorw",
            Fd => "fd",
            Fs1 | Fs2 | Fs3 => float_sources.next()?,
            Ordering | Rounding | UnusedRounding => return None,
            Vd => "vd",
            Vs1 | Vs2 => "vs",
            V0 => "v0",
            BareAddress => "(base)",
            VectorType => "e32, m1, ta, ma",
        })
    });
    names.collect::<Vec<_>>().join(", ")
}

/// Adds how the instruction is written.
pub(super) fn with_usage(error: Diagnostic, word: &[u8], form: Form) -> Diagnostic {
    let operands = match form {
        Form::Single(_, operands) => usage(operands),
        Form::Compressed(form) => usage(form.operands()),
        Form::Pseudo(pseudo) => match pseudo {
            Pseudo::Li => "rd, number",
            Pseudo::La(_) | Pseudo::LaThreadLocal { .. } => "rd, label",
            Pseudo::Move | Pseudo::Extend { .. } | Pseudo::SwapCsr(Op::Csrrw, _) => "rd, rs",
            Pseudo::SwapCsr(..) => "rd, number",
            Pseudo::FloatMove(_) => "fd, fs",
            Pseudo::Jal | Pseudo::Call | Pseudo::Tail => "label",
            Pseudo::Jalr(Reg::ZERO) => "rs",
            Pseudo::Jalr(_) => "rd, offset(base)",
            Pseudo::Jump => "label, scratch",
            Pseudo::Fence | Pseudo::Unimplemented { .. } => "",
            Pseudo::SetIfEqual(_) | Pseudo::SetUnlessLess { .. } => "rd, rs1, rs2",
        }
        .to_owned(),
    };
    match error.message.starts_with("expected") {
        true => error.note(format!(
            "the form is `{}`",
            format!("{} {operands}", word.escape_ascii()).trim_end()
        )),
        false => error,
    }
}

impl Assembler<'_, '_> {
    #[cold]
    pub fn unexpected(&self, cursor: &Cursor, expected: &str) -> Box<Diagnostic> {
        let mut cursor = *cursor;
        cursor.skip_space();
        if cursor.rest().starts_with(b"/*") {
            return Diagnostic::error(
                self.span(&cursor, cursor.at..cursor.at + 2),
                "this comment has no `*/`",
            )
            .into();
        }
        let token = cursor.token();
        let (span, text) = (self.span(&cursor, token.clone()), &cursor.text[token]);
        let text = String::from_utf8_lossy(&text[..text.len().min(40)]);
        let found =
            if cursor.at_end() { "the end of the line".to_owned() } else { format!("`{text}`") };
        with_lookalike(
            Diagnostic::error(span, format!("expected {expected}, found {found}")),
            &text,
        )
        .into()
    }

    #[cold]
    pub fn not_a_register(&self, cursor: &Cursor) -> Box<Diagnostic> {
        const NAMES: &str = "`a0` to `a7`, `t0` to `t6` and `s0` to `s11`";
        let (token, error) = (cursor.token(), *self.unexpected(cursor, "a register"));
        let (span, word) =
            (self.span(cursor, token.clone()), String::from_utf8_lossy(&cursor.text[token]));
        let bare = word.trim_start_matches('$').to_lowercase();
        let numbered = format!("x{}", bare.trim_start_matches('r'));
        let is_numbered = word.ends_with(|c: char| c.is_ascii_digit());
        let is_number = word.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        Box::new(match Reg::parse(&bare) {
            Some(_) if word.starts_with('$') => {
                error.fix(span, bare, "RISC-V registers have no `$`")
            }
            Some(_) => error.fix(span, bare, "register names are in lower case"),
            None if word.starts_with(['$', 'r']) && Reg::parse(&numbered).is_some() => {
                error.fix(span, numbered, "the registers are `x0` to `x31`")
            }
            None if word.starts_with('$') => {
                error.note(format!("that looks like MIPS; RISC-V has {NAMES}"))
            }
            None if Reg::parse_float(&bare).is_some() => {
                error.note("that is a floating-point register, and this operand is an integer one")
            }
            None if is_number => error.help("load a number into a register with `li` first"),
            None if word.starts_with(['a', 't', 's', 'x']) && is_numbered => {
                error.note(format!("the registers are {NAMES}, or `x0` to `x31`"))
            }
            None => with_nearest(error, span, nearest(&word, ["zero"]), "a register"),
        })
    }

    #[cold]
    pub fn not_a_float_register(&self, cursor: &Cursor) -> Box<Diagnostic> {
        let (token, error) =
            (cursor.token(), *self.unexpected(cursor, "a floating-point register"));
        let (span, word) =
            (self.span(cursor, token.clone()), String::from_utf8_lossy(&cursor.text[token]));
        let bare = word.trim_start_matches('$').to_lowercase();
        Box::new(if Reg::parse_float(&bare).is_some() {
            error.fix(span, bare, "register names are in lower case, with no `$`")
        } else if Reg::parse(&bare).is_some() {
            error.help("`fcvt.s.w` converts an integer to a float, and `fmv.w.x` copies its bits")
        } else if word.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
            error.help("put the number in a `.float` or a `.double`, and load it from there")
        } else {
            error.note(
                "they are `fa0` to `fa7`, `ft0` to `ft11` and `fs0` to `fs11`, or `f0` to `f31`",
            )
        })
    }

    /// Refuses a register where a number belongs.
    pub fn refuse_register(&self, cursor: &Cursor, op: Op) -> Parsed<()> {
        if !self.is_register_here(cursor) {
            return Ok(());
        }
        let error = *self.unexpected(cursor, "a number");
        Err(Box::new(match IMMEDIATE_FORMS.iter().find(|twins| twins.1 == op) {
            Some((twin, _)) => error.help(format!("`{}` takes a register there", twin.mnemonic())),
            None => error,
        }))
    }

    #[cold]
    pub fn missing_brackets(
        &self,
        cursor: &Cursor,
        offset: Option<Range<usize>>,
    ) -> Box<Diagnostic> {
        let token = cursor.token();
        let span = self.span(cursor, token.start..offset.as_ref().unwrap_or(&token).end);
        let register = cursor.text[token].escape_ascii();
        let (offset, help) = match offset {
            Some(offset) => (&cursor.text[offset], "the offset comes first"),
            None => (&b"0"[..], "for the address that the register holds"),
        };
        let error = Diagnostic::error(span, "an address is an offset and a register in brackets");
        error.fix(span, format!("{}({register})", String::from_utf8_lossy(offset)), help).into()
    }

    #[cold]
    pub fn missing_scratch(
        &self,
        cursor: &Cursor,
        start: usize,
        operand: Operand,
    ) -> Box<Diagnostic> {
        let range = cursor.since(start);
        let (span, address) =
            (self.span(cursor, range.clone()), String::from_utf8_lossy(&cursor.text[range]));
        let access =
            if operand == Operand::StoreAddress { "a store to" } else { "loading a float from" };
        let message = format!("{access} a label needs a spare register, to hold the address");
        let error = Diagnostic::error(span, message);
        error.fix(span, format!("{address}, t6"), "name one that may be overwritten").into()
    }

    #[cold]
    pub fn out_of_range(
        &self,
        cursor: &Cursor,
        start: usize,
        message: String,
        number: i64,
        operand: Operand,
    ) -> Box<Diagnostic> {
        let span = self.span(cursor, cursor.since(start));
        let error = Diagnostic::error(span, message);
        let with_register = "load the number with `li`, then use the instruction on two registers";
        Box::new(match (operand, number) {
            (Operand::Imm12, 0x800..=0xfff) => error
                .note(format!(
                    "the 12 bits are signed, so {number:#x} there would mean {}",
                    number - 0x1000
                ))
                .help(format!("for {number} itself, {with_register}"))
                .fix(span, (number - 0x1000).to_string(), "for those 12 bits, extended with ones"),
            (Operand::Imm12, 0xffff_f800..=0xffff_ffff) => error
                .note("RARS and Ripes extend the sign of eight digits, as with `--dialect rars`")
                .fix(span, (number as i32).to_string(), "for that negative number"),
            (Operand::Imm12, _) => error.help(with_register),
            (Operand::LoadAddress | Operand::StoreAddress, _) => {
                error.help("add the offset to the base first, with `li` and `add`")
            }
            (Operand::Shamt, 32..64) => {
                error.note("only RV64 shifts so far, under `--march rv64g`")
            }
            (Operand::Upper, _) => {
                error.help("this gives the upper 20 bits alone; `li` loads any number")
            }
            _ => error,
        })
    }

    #[cold]
    pub fn not_a_number(&self, cursor: &Cursor, start: usize, word: &[u8]) -> Box<Diagnostic> {
        let is_digits = |digits: &[u8], radix| {
            !digits.is_empty() && digits.iter().all(|&digit| char::from(digit).is_digit(radix))
        };
        let message = match word {
            [b'0', ..] if is_digits(word, 10) && !is_digits(word, 8) => {
                "a number that starts with 0 is octal, and has no 8 or 9"
            }
            _ if is_digits(word, 10) => "this number does not fit in 64 bits",
            [b'0', b'x' | b'X', digits @ ..] if is_digits(digits, 16) => {
                "this number does not fit in 64 bits"
            }
            _ if word.contains(&b'.') => "this is not a whole number",
            _ => "this is not a number; they are written as `42`, `0x2a` or `0b101010`",
        };
        self.error(cursor, start, message).into()
    }

    #[cold]
    pub fn unknown_csr(&self, cursor: &Cursor, name: &[u8]) -> Box<Diagnostic> {
        let (error, span) = (
            *self.unexpected(cursor, "a control and status register"),
            self.span(cursor, cursor.token()),
        );
        let names: Vec<String> = Csr::named().map(|(name, _)| name).collect();
        let near = nearest(&String::from_utf8_lossy(name), names.iter().map(String::as_str));
        with_nearest(error, span, near, "one").into()
    }

    #[cold]
    pub fn unknown_instruction(&self, cursor: &Cursor, word: &[u8]) -> Box<Diagnostic> {
        let span = self.span(cursor, cursor.token());
        let word = String::from_utf8_lossy(&word[..word.len().min(40)]);
        let name = word.to_lowercase();
        if let Some(extension) = foreign_extension(&name) {
            let message = format!("`{word}` belongs to {extension}, which rvkit does not have");
            return Diagnostic::error(span, message).into();
        }
        let error = Diagnostic::error(span, format!("there is no instruction `{word}`"));
        let dotted = format!(".{name}");
        let mut rest = Cursor { at: cursor.token().end, ..*cursor };
        let (is_alone, is_before_directive) = (rest.at_end(), directive::is_next(rest));
        let is_here = |form: &Form| form.op().is_none_or(|op| op.exists_at(self.width.xlen));
        let here = mnemonic::all().filter(|(_, form)| is_here(form));
        let mut known: Vec<&str> = here.map(|(name, _)| name).collect();
        known.extend(self.macros.names());
        let near = nearest(&name, known)
            .filter(|near| !is_alone || ["ecall", "ebreak", "ret", "nop"].contains(near));
        let missing = MISSING.iter().find(|(names, _)| names.contains(&name.as_str()));
        Box::new(if is_before_directive {
            error.fix(span, format!("{word}:"), "a label ends with a colon")
        } else if let Some((_, advice)) = missing {
            error.help(*advice)
        } else if !word.is_ascii() {
            with_lookalike(error, &word)
        } else if directive::COMMON.contains(&dotted.as_str()) {
            error.fix(span, dotted, "a directive starts with a dot")
        } else if word.starts_with(|c: char| c.is_ascii_digit()) {
            error.help("data needs a directive on each line, such as `.word`")
        } else if is_alone && near.is_none() {
            error.fix(span, format!("{word}:"), "a label ends with a colon")
        } else {
            with_nearest(error, span, near, "one")
        })
    }

    #[cold]
    pub fn unknown_directive(&self, cursor: &Cursor, start: usize, word: &[u8]) -> Box<Diagnostic> {
        let (span, word) = (
            self.span(cursor, start..start + word.len()),
            String::from_utf8_lossy(&word[..word.len().min(40)]),
        );
        if matches!(family(&word), ".data_start" | ".struct" | ".offset" | ".nops" | ".ds" | ".dcb")
        {
            return Diagnostic::error(span, format!("`{word}` is not supported")).into();
        }
        let error = Diagnostic::error(span, format!("there is no directive `{word}`"));
        with_nearest(error, span, nearest(&word, directive::COMMON.iter().copied()), "one").into()
    }
}

fn with_nearest(error: Diagnostic, span: Span, near: Option<&str>, what: &str) -> Diagnostic {
    match near {
        Some(name) => error.fix(span, name, format!("{what} has a similar name")),
        None => error,
    }
}

fn with_lookalike(error: Diagnostic, text: &str) -> Diagnostic {
    match lookalike::find(text).map(u32::from) {
        Some(code) => error
            .note(format!("this has the character U+{code:04X}, which is not ASCII; type it anew")),
        None => error,
    }
}
