//! `.option` and `.attribute`, and the architecture that they and the build choose.
//!
//! `--march` is a ceiling, and the source may narrow it. With neither, any scalar instruction is
//! allowed, but nothing is shortened to an instruction of an extension that nobody named.

use rvkit_isa::{Arch, Extension, Op, Xlen};
use rvkit_source::{Diagnostic, Span};

use super::assembler::{Assembler, Flow};
use super::cursor::Cursor;
use super::{Options, Parsed};

/// The width at which a program is being assembled.
#[derive(Clone, Copy, Debug)]
pub(super) struct Width {
    pub xlen: Xlen,
    /// Whether the source may still show that it is for RV64.
    pub is_open: bool,
}

/// The source has shown that it is for RV64, so the whole program must be assembled again.
pub(super) struct Widening {
    /// Tells the user, unless the source asked in so many words.
    pub note: Option<Diagnostic>,
}

/// What `.option` sets, and `.option push` saves.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mode {
    /// What instructions may need.
    allowed: Arch,
    /// What the build or the source has asked for by name.
    pub named: Arch,
    /// The directive that last took something from `allowed`.
    narrowed_at: Option<Span>,
    /// Whether each instruction keeps the form in which it is written.
    is_exact: bool,
    may_relax: bool,
    pub is_position_independent: bool,
}

impl Mode {
    pub fn new(options: &Options, xlen: Xlen, may_relax: bool) -> Mode {
        Mode {
            allowed: options.march.unwrap_or(Arch::full(xlen).without(Extension::Zve32x)),
            named: options.march.unwrap_or(Arch::base(xlen)),
            narrowed_at: None,
            is_exact: false,
            may_relax,
            is_position_independent: false,
        }
    }
}

impl Assembler<'_, '_> {
    /// option = "push" | "pop" | "relax" | "rvc" | "pic" | ... | "arch" change {change}
    pub fn option(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        cursor.skip_space();
        let before = *cursor;
        match cursor.word() {
            b"push" => self.saved_modes.push(self.mode),
            b"pop" => {
                let saved = self.saved_modes.pop().ok_or("no `.option push` comes before this");
                self.mode = self.locate(cursor, start, saved)?;
            }
            word @ (b"relax" | b"norelax") => self.mode.may_relax = word == b"relax",
            word @ (b"pic" | b"nopic") => self.mode.is_position_independent = word == b"pic",
            word @ (b"exact" | b"noexact") => self.mode.is_exact = word == b"exact",
            b"rvc" => {
                self.change_arch(cursor, start, "+c")?;
                if !self.mode.allowed.has(Extension::C) {
                    self.warn(cursor, start, "nothing is compressed, as `--march` leaves out C");
                }
            }
            b"norvc" => self.change_arch(cursor, start, "-c")?,
            b"arch" => {
                for change in String::from_utf8_lossy(cursor.skip_statement()).split(',') {
                    match change.trim().trim_start_matches('=') {
                        "" => {}
                        change => self.change_arch(cursor, start, change)?,
                    }
                }
            }
            b"csr" | b"no" => _ = cursor.skip_statement(),
            _ => {
                let expected = "an option, such as `push`, `pop` or `norelax`";
                return Err(self.unexpected(&before, expected));
            }
        }
        self.follow_mode();
        Ok(())
    }

    /// attribute = tag value. Only the architecture means anything here.
    pub fn attribute(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        cursor.skip_space();
        if !matches!(cursor.word(), b"arch" | b"5" | b"Tag_RISCV_arch") {
            cursor.skip_statement();
            return Ok(());
        }
        let text = self.string(cursor)?;
        self.replace_arch(cursor, start, &String::from_utf8_lossy(&text))?;
        self.follow_mode();
        self.out.is_for_compressed = self.out.compress;
        Ok(())
    }

    /// Passes the mode on to the builder.
    pub fn follow_mode(&mut self) {
        let Mode { named, is_exact, may_relax, .. } = self.mode;
        self.out.relax = may_relax && !is_exact;
        self.out.compress =
            named.has(Extension::C) && self.syntax.expansions.may_compress && !is_exact;
        self.out.object.arch = self.out.object.arch.union(named);
    }

    /// change = "+" name | "-" name | ISA string
    fn change_arch(&mut self, cursor: &Cursor, start: usize, change: &str) -> Parsed<()> {
        match (self.mode.allowed.changed(change), self.mode.named.changed(change)) {
            (Some(allowed), Some(named)) => self.set_arch(cursor, start, allowed, named),
            _ => self.replace_arch(cursor, start, change)?,
        }
        Ok(())
    }

    fn replace_arch(&mut self, cursor: &Cursor, start: usize, text: &str) -> Parsed<()> {
        let (arch, _) = Arch::parse_leniently(text)
            .map_err(|error| self.error(cursor, start, error.to_string()))?;
        if arch.xlen != self.width.xlen {
            let message = format!("this asks for {}", arch.xlen);
            return Err(self.other_width(cursor, start, message, arch.xlen, None));
        }
        self.width.is_open = false;
        self.set_arch(cursor, start, arch, arch);
        Ok(())
    }

    fn set_arch(&mut self, cursor: &Cursor, start: usize, allowed: Arch, named: Arch) {
        let ceiling = self.options.march.unwrap_or(Arch::full(self.width.xlen));
        if self.mode.allowed.intersection(allowed) != self.mode.allowed {
            self.mode.narrowed_at = Some(self.span(cursor, cursor.since(start)));
        }
        self.mode.allowed = allowed.intersection(ceiling);
        self.mode.named = named.intersection(ceiling);
    }

    /// Refuses the mnemonic before the cursor unless the architecture has `op`. Gives `op`, or its
    /// namesake at this width.
    #[inline]
    pub fn require(&mut self, cursor: &Cursor, start: usize, op: Op) -> Parsed<Op> {
        let op = if op.exists_at(self.width.xlen) { op } else { self.namesake(cursor, start, op)? };
        self.require_extension(cursor, start, op.extension()).map(|()| op)
    }

    #[cold]
    fn namesake(&mut self, cursor: &Cursor, start: usize, op: Op) -> Parsed<Op> {
        let is_it = |it: &&Op| it.mnemonic() == op.mnemonic() && it.exists_at(self.width.xlen);
        Op::ALL.iter().find(is_it).copied().ok_or_else(|| self.not_at_this_width(cursor, start))
    }

    #[inline]
    pub fn require_extension(&self, cursor: &Cursor, start: usize, it: Extension) -> Parsed<()> {
        if self.mode.allowed.has(it) { Ok(()) } else { Err(self.not_allowed(cursor, start, it)) }
    }

    #[cold]
    fn not_allowed(&self, cursor: &Cursor, start: usize, extension: Extension) -> Box<Diagnostic> {
        let extension = if extension == Extension::Zmmul { Extension::M } else { extension };
        let (word, name) = (cursor.text[cursor.since(start)].escape_ascii(), extension.name());
        let message = format!(
            "`{word}` belongs to the {}{} extension, which is not enabled",
            name[..1].to_ascii_uppercase(),
            &name[1..]
        );
        let error = self.error(cursor, start, message);
        Box::new(
            match (self.options.march.filter(|it| !it.has(extension)), self.mode.narrowed_at) {
                (Some(march), _) => error
                    .note(format!("the build is for `--march {march}`"))
                    .help(format!("`--march {}` has it", march.with(extension))),
                (None, Some(span)) => error
                    .related(span, "the architecture is set here")
                    .help(format!("`.option arch, +{name}` adds it")),
                (None, None) => {
                    error.help(format!("build with `--march {}`", Arch::RV32IM.with(extension)))
                }
            },
        )
    }

    /// The error for a mnemonic that only the other width has.
    #[cold]
    pub fn not_at_this_width(&mut self, cursor: &Cursor, start: usize) -> Box<Diagnostic> {
        let needed = if self.width.xlen == Xlen::Rv32 { Xlen::Rv64 } else { Xlen::Rv32 };
        let word = cursor.text[cursor.since(start)].escape_ascii();
        let message = format!("`{word}` is an {needed} instruction");
        let span = self.span(cursor, cursor.since(start));
        let note = Diagnostic::remark(span, format!("{message}, so the program is built for RV64"))
            .help("`--march rv64g` says so, and `--march rv32g` refuses such instructions");
        self.other_width(cursor, start, message, needed, Some(note))
    }

    /// The error for a statement that needs the other width. It is never shown if the program may
    /// become RV64: then reading stops, to start again.
    fn other_width(
        &mut self,
        cursor: &Cursor,
        start: usize,
        message: String,
        needed: Xlen,
        note: Option<Diagnostic>,
    ) -> Box<Diagnostic> {
        let error =
            self.error(cursor, start, format!("{message}, and the program is {}", self.width.xlen));
        if needed == Xlen::Rv64 && !self.syntax.has_rv64 {
            return error.note(format!("the {} dialect has only RV32", self.dialect)).into();
        }
        if needed == Xlen::Rv64 && self.width.is_open {
            (self.widening, self.flow) = (Some(Widening { note }), Flow::Stop);
        }
        Box::new(match (self.options.march, self.mode.narrowed_at) {
            (Some(march), _) => error.note(format!("the build is for `--march {march}`")),
            (None, Some(span)) => error.related(span, "the architecture is set here"),
            (None, None) => error.note("all the files of a program have one width"),
        })
    }
}
