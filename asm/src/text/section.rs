//! The directives that choose a section, or a place in one.

use object::elf;
use rustc_hash::FxHashSet;
use rvkit_isa::Dialect;

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::{Cursor, is_name_byte};
use super::data::List;
use crate::diagnostic::Diagnostic;
use crate::items::SectionKind;
use crate::limits;
use crate::object::{Attributes, Definition, Kind, SymbolId};
use crate::value::{Operator, Term};

#[derive(Default)]
pub(super) struct SectionState {
    /// The section that `.previous` returns to.
    previous: usize,
    stack: Vec<(usize, usize)>,
    /// For `.text` and `.data`, the subsection that RARS's last address opened.
    addressed: [u32; 2],
    /// Whether `.align 0` has turned RARS's alignment of data off.
    pub is_packed: bool,
    /// The directive whose list RARS lets the next line continue.
    pub open_list: Option<List>,
    /// The names that `.local` makes `.comm` allocate here.
    pub declared_local: FxHashSet<SymbolId>,
    /// The sections that have been reported for holding instructions.
    misused: FxHashSet<usize>,
    /// The sections with no flags, which hold code if an instruction comes and otherwise data.
    unflagged: FxHashSet<String>,
}

impl Assembler<'_, '_> {
    fn enter(&mut self, name: &str, subsection: u32, attributes: Attributes) {
        if self.out.object.sections.len() >= limits::SECTIONS {
            let message =
                format!("the file has more sections than the limit of {}", limits::SECTIONS);
            self.abandon(Diagnostic::error(None, message));
        }
        self.sections.previous = self.out.current;
        self.sections.is_packed = false;
        self.out.switch(name, subsection, attributes);
    }

    /// `.text` and its like, where a number is a subsection to GNU as and an address to RARS.
    pub fn standard_section(&mut self, cursor: &mut Cursor, directive: &[u8]) -> Parsed<()> {
        let name = format!(".{}", directive.escape_ascii());
        let (attributes, slot) = (Attributes::of_name(&name), usize::from(directive != b"text"));
        let takes_address = matches!(directive, b"text" | b"data");
        if !cursor.has_operand() {
            self.enter(
                &name,
                if takes_address { self.sections.addressed[slot] } else { 0 },
                attributes,
            );
            return Ok(());
        }
        let start = cursor.at;
        let number = self.bounded(cursor, u32::MAX)?;
        let is_address = self.dialect == Dialect::Rars && takes_address;
        let surprise = (!is_address && number >= 0x1000)
            .then(|| "this number does not set the address".to_owned());
        let readings = ["RARS puts what follows at this address", "GNU as and Venus do not"];
        self.ambiguous(cursor, start, readings, surprise)?;
        let map = self.dialect.memory_map();
        if !is_address || [Some(map.text), map.data][slot] == Some(number) {
            self.enter(&name, if self.dialect == Dialect::Gnu { number } else { 0 }, attributes);
            return Ok(());
        }
        self.sections.addressed[slot] = number;
        self.enter(&name, number, attributes);
        self.out.section().address = Some(number);
        Ok(())
    }

    /// section = name [flags ["@" type [entry size] {word}]]
    pub fn section(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let name = match cursor.skip_space() {
            b'"' => self.name(cursor)?,
            _ => cursor.take_while(|byte| is_name_byte(byte) || matches!(byte, b'-' | b'+')).into(),
        };
        if name.is_empty() {
            return Err(self.unexpected(cursor, "a section's name"));
        }
        let name = String::from_utf8_lossy(&name);
        let mut attributes = Attributes::of_name(&name);
        let mut subsection = 0;
        if cursor.skip_separator().is_ascii_digit() {
            subsection = self.bounded(cursor, u32::MAX)?;
        }
        let has_flags = cursor.skip_separator() == b'"';
        if has_flags {
            attributes = self.section_flags(cursor, attributes)?;
        } else if !attributes.is_loaded() && !is_for_tools(&name) {
            // GNU as would leave it out of the program, which is never what was meant.
            attributes = SectionKind::Data.into();
            self.sections.unflagged.insert(name.to_string());
        }
        if matches!(cursor.skip_separator(), b'@' | b'%') {
            cursor.at += 1;
            attributes.kind = self.section_type(cursor)?;
        }
        if attributes.has(elf::SHF_MERGE) && cursor.has_operand() {
            attributes.entry_size = self.bounded(cursor, u32::MAX)?;
        }
        // A group's members are weak or local, so the linker needs no groups to choose among them.
        cursor.skip_statement();
        self.enter(&name, subsection, attributes);
        if has_flags {
            let known = &mut self.out.section().attributes;
            known.flags |=
                attributes.flags & (elf::SHF_WRITE | elf::SHF_EXECINSTR | elf::SHF_GNU_RETAIN);
        }
        Ok(())
    }

    fn section_flags(&mut self, cursor: &mut Cursor, implied: Attributes) -> Parsed<Attributes> {
        let start = cursor.at;
        self.string(cursor)?.iter().try_fold(implied, |attributes, letter| {
            Ok(attributes.with(match letter {
                b'a' => elf::SHF_ALLOC,
                b'w' => elf::SHF_WRITE,
                b'x' => elf::SHF_EXECINSTR,
                b'M' => elf::SHF_MERGE,
                b'S' => elf::SHF_STRINGS,
                b'T' => elf::SHF_TLS,
                b'R' => elf::SHF_GNU_RETAIN,
                b'e' => elf::SHF_EXCLUDE,
                b'G' | b'o' | b'?' => elf::SectionFlags(0),
                _ => {
                    let message = format!(
                        "`{}` is not a section flag; they are `awxMSTRG`",
                        letter.escape_ascii()
                    );
                    return Err(self.error(cursor, start, message).into());
                }
            }))
        })
    }

    fn section_type(&mut self, cursor: &mut Cursor) -> Parsed<elf::SectionType> {
        let before = *cursor;
        Ok(match cursor.word() {
            b"progbits" | b"unwind" => elf::SHT_PROGBITS,
            b"nobits" => elf::SHT_NOBITS,
            b"note" => elf::SHT_NOTE,
            b"init_array" => elf::SHT_INIT_ARRAY,
            b"fini_array" => elf::SHT_FINI_ARRAY,
            b"preinit_array" => elf::SHT_PREINIT_ARRAY,
            _ => {
                return Err(
                    self.unexpected(&before, "a section type, such as `progbits` or `nobits`")
                );
            }
        })
    }

    pub fn section_stack(
        &mut self,
        cursor: &mut Cursor,
        start: usize,
        directive: &[u8],
    ) -> Parsed<()> {
        let (current, previous) = (self.out.current, self.sections.previous);
        match directive {
            b"pushsection" => {
                self.sections.stack.push((current, previous));
                return self.section(cursor);
            }
            b"popsection" => {
                let saved = self.sections.stack.pop().ok_or("no `.pushsection` comes before this");
                (self.out.current, self.sections.previous) = self.blame(cursor, start, saved)?;
            }
            b"previous" => (self.out.current, self.sections.previous) = (previous, current),
            _ => {
                let (name, attributes) =
                    (self.out.section().name.clone(), self.out.section().attributes);
                let number = self.bounded(cursor, u32::MAX)?;
                self.enter(&name, number, attributes);
            }
        }
        Ok(())
    }

    #[cold]
    pub fn instruction_among_data(&mut self, cursor: &Cursor, start: usize) -> Parsed<()> {
        let section = self.out.section();
        if self.sections.unflagged.contains(&section.name) {
            (section.attributes, section.alignment) =
                (SectionKind::Text.into(), section.alignment.max(4));
            return Ok(());
        }
        let (message, is_zeroed) = (
            format!("this instruction is in `{}`, where it cannot run", section.name),
            section.attributes.is_zeroed(),
        );
        let span = self.span(cursor, cursor.since(start));
        let help = "add a `.text` line before the code";
        if is_zeroed {
            self.out.current = 0;
            return Err(Diagnostic::error(span, message).help(help).into());
        }
        if self.sections.misused.insert(self.out.current) {
            // GNU as allows it, for code that is copied elsewhere.
            let is_allowed = matches!(self.dialect, Dialect::Gnu);
            self.report(
                if is_allowed {
                    Diagnostic::warning(span, message)
                } else {
                    Diagnostic::error(span, message)
                }
                .help(help),
            );
        }
        Ok(())
    }

    /// align = amount [[fill] [most]]
    pub fn align(&mut self, cursor: &mut Cursor, start: usize, is_exponent: bool) -> Parsed<()> {
        let log2 = self.alignment(cursor, start, is_exponent)?;
        let has_fill = cursor.eat(b',') && cursor.skip_space() != b',' && !cursor.at_end();
        let fill = if has_fill { Some(self.constant(cursor)? as u8) } else { None };
        let most =
            if cursor.has_operand() { self.bounded(cursor, i32::MAX as u32)? as i32 } else { 0 };
        self.sections.is_packed |= log2 == 0;
        let before = self.out.position();
        let outcome = self.out.align(log2, fill, if most == 0 { i32::MAX } else { most });
        self.blame(cursor, start, outcome)?;
        if !self.out.section().attributes.is_code()
            && self.out.position() != before
            && self.has_label_at(before)
        {
            let readings = [
                "GNU as and Venus leave the label before the padding",
                "RARS moves the label past it",
            ];
            self.ambiguous(cursor, start, readings, None)?;
            self.move_labels(before);
        }
        Ok(())
    }

    fn alignment(&mut self, cursor: &mut Cursor, start: usize, is_exponent: bool) -> Parsed<u32> {
        let amount = if cursor.at_end() { 0 } else { self.bounded(cursor, u32::MAX)? };
        self.mark(cursor, start);
        match is_exponent {
            true => Ok(amount),
            false if amount.count_ones() <= 1 => Ok(amount.max(1).ilog2()),
            false => {
                Err(self.error(cursor, start, format!("{amount} is not a power of two")).into())
            }
        }
    }

    /// `.balignw` and its like, whose fill is two or four bytes wide.
    pub fn align_with_pattern(
        &mut self,
        cursor: &mut Cursor,
        start: usize,
        directive: &[u8],
    ) -> Parsed<()> {
        let log2 = self
            .alignment(cursor, start, directive.starts_with(b"p2"))?
            .min(limits::ALIGNMENT_LOG2 + 1);
        if cursor.has_operand() {
            let pattern = self.constant(cursor)?.to_le_bytes();
            let pattern = &pattern[..if directive.ends_with(b"w") { 2 } else { 4 }];
            if !self.out.is_rigid() {
                return Err(self
                    .error(
                        cursor,
                        start,
                        "after a branch or a call, padding takes a fill of one byte",
                    )
                    .into());
            }
            let (padding, width) =
                (self.out.section().len().wrapping_neg() % (1 << log2), pattern.len() as u32);
            let outcome = self
                .out
                .fill((padding % width).into(), &[0])
                .and_then(|()| self.out.fill((padding / width).into(), pattern));
            self.blame(cursor, start, outcome)?;
        }
        let outcome = self.out.align(log2, None, i32::MAX);
        self.blame(cursor, start, outcome)
    }

    fn has_label_at(&self, position: Definition) -> bool {
        self.fresh_labels.last().is_some_and(|&label| self.out.object[label].definition == position)
    }

    /// In RARS, brings the labels that stood at `before` to the next byte.
    pub fn move_labels(&mut self, before: Definition) {
        if self.is_rars() && self.has_label_at(before) {
            let after = self.out.position();
            for &label in &self.fresh_labels {
                self.out.object[label].definition = after;
            }
        }
    }

    /// org = offset [fill]
    pub fn org(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        let goal = self.expression(cursor)?;
        let fill = if cursor.has_operand() { self.constant(cursor)? as u8 } else { 0 };
        self.mark(cursor, start);
        let here = match self.out.fold(goal).as_number() {
            Some(0..=0x7fff_ffff) if !self.out.is_rigid() => {
                self.out.resizable(Kind::Org { fill }, self.out.fold(goal));
                return Ok(());
            }
            Some(_) => Term::number(self.out.section().len().into()),
            None => self.out.here(),
        };
        let gap = self.out.combine(Operator::Subtract, self.out.fold(goal), here);
        let gap = self.blame(cursor, start, gap)?;
        if gap.as_number().is_some_and(i64::is_negative) {
            return Err(self.error(cursor, start, "`.org` cannot move backwards").into());
        }
        self.reserve(cursor, start, gap, fill)
    }
}

/// Whether a section is for debuggers and other tools, and so is not loaded.
fn is_for_tools(name: &str) -> bool {
    [".debug", ".note", ".comment", ".gnu", ".llvm", ".riscv", ".stab"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}
