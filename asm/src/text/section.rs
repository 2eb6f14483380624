//! The directives that choose a section.

use object::elf;
use rustc_hash::FxHashSet;
use rvkit_isa::dialect::SectionNumber;
use rvkit_source::Diagnostic;

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::{Cursor, is_name_byte};
use super::data::List;
use crate::builder::SectionKey;
use crate::items::SectionKind;
use crate::limits;
use crate::object::{Attributes, Section, SymbolId, family};

#[derive(Default)]
pub(super) struct SectionState {
    /// The section that `.previous` returns to.
    previous: usize,
    /// The current and the previous section at each `.pushsection`.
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
    fn enter(
        &mut self,
        cursor: &Cursor,
        start: usize,
        key: SectionKey,
        attributes: Attributes,
    ) -> Parsed<()> {
        let count = self.out.object.sections.len();
        if count >= limits::SECTIONS {
            let message =
                format!("the file has more sections than the limit of {}", limits::SECTIONS);
            self.abandon(self.error(cursor, start, message));
        }
        self.sections.previous = self.out.current;
        self.sections.is_packed = false;
        self.out.switch(key, attributes);
        match self.out.current == count {
            true => self.charge_if_repeated(cursor, start, limits::SECTION_COST),
            false => Ok(()),
        }
    }

    /// The part of `.data` that a bare `.data` line goes on with.
    fn data_key(&self) -> SectionKey {
        SectionKey { subsection: self.sections.addressed[1], ..SectionKey::plain(".data") }
    }

    /// Goes on with `.data`, as no directive has asked: the caller switches back.
    pub fn switch_to_data(&mut self) {
        self.out.switch(self.data_key(), SectionKind::Data.into());
    }

    /// `.text` and its like, where a number is a subsection to GNU as and an address to RARS.
    pub fn standard_section(
        &mut self,
        cursor: &mut Cursor,
        start: usize,
        directive: &[u8],
    ) -> Parsed<()> {
        let mut key = SectionKey::plain(&format!(".{}", directive.escape_ascii()));
        let attributes = Attributes::of_name(&key.name);
        // Which of `addressed` this is.
        let segment = [b"text", b"data"].iter().position(|name| *name == directive);
        if !cursor.has_operand() {
            key.subsection = segment.map_or(0, |segment| self.sections.addressed[segment]);
            self.enter(cursor, start, key, attributes)?;
            if directive == b"bss" {
                self.out.section().address = self.dialect.memory_map().bss;
            }
            return Ok(());
        }
        let operand = cursor.at;
        let number = self.bounded(cursor, u32::MAX)?;
        let segment = segment.filter(|_| self.syntax.section_number == SectionNumber::Address);
        let surprise = (segment.is_none() && number >= 0x1000)
            .then_some("this number does not set the address");
        let readings = ["RARS puts what follows at this address", "GNU as and Venus do not"];
        self.ambiguous(cursor, operand, readings, surprise)?;
        let Some(segment) = segment else {
            if self.syntax.section_number == SectionNumber::Subsection {
                key.subsection = number;
            }
            return self.enter(cursor, start, key, attributes);
        };
        let map = self.dialect.memory_map();
        let address = ([Some(map.text), map.data][segment] != Some(number)).then_some(number);
        key.subsection = address.unwrap_or(0);
        self.sections.addressed[segment] = key.subsection;
        self.enter(cursor, start, key, attributes)?;
        self.out.section().address = address;
        Ok(())
    }

    /// section = name [subsection] [flags ["@" type [entry size] [symbol]
    ///           [group ["comdat"]] {word}]]
    pub fn section(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        let mut key = SectionKey::plain(&self.section_name(cursor)?);
        let mut attributes = Attributes::of_name(&key.name);
        if cursor.skip_separator().is_ascii_digit() {
            key.subsection = self.bounded(cursor, u32::MAX)?;
        }
        let has_flags = cursor.skip_separator() == b'"';
        if has_flags {
            attributes = self.section_flags(cursor, attributes)?;
        } else if !attributes.is_loaded() && !is_for_tools(&key.name) {
            // GNU as would leave it out of the program, which is never what was meant.
            attributes = SectionKind::Data.into();
            self.sections.unflagged.insert(key.name.clone());
        }
        if matches!(cursor.skip_separator(), b'@' | b'%') {
            cursor.at += 1;
            attributes.kind = self.section_type(cursor)?;
        }
        if attributes.has(elf::SHF_MERGE) && cursor.has_operand() {
            attributes.entry_size = self.bounded(cursor, u32::MAX)?;
        }
        // The signature comes just before `comdat`. A group of another kind changes nothing here.
        let mut last = None;
        while attributes.has(elf::SHF_GROUP) && key.group.is_none() && cursor.has_operand() {
            match self.section_name(cursor)? {
                word if word == "comdat" => key.group = last.take(),
                word => last = Some(word.into()),
            }
        }
        cursor.skip_statement();
        let is_data = matches!(family(&key.name), ".data" | ".rodata" | ".sdata");
        if self.syntax.has_one_data_section && is_data && !attributes.is_code() {
            (key, attributes) = (self.data_key(), SectionKind::Data.into());
        }
        self.enter(cursor, start, key, attributes)?;
        if has_flags {
            let known = &mut self.out.section().attributes;
            known.flags |=
                attributes.flags & (elf::SHF_WRITE | elf::SHF_EXECINSTR | elf::SHF_GNU_RETAIN);
        }
        Ok(())
    }

    fn section_name(&mut self, cursor: &mut Cursor) -> Parsed<String> {
        let name = match cursor.skip_space() {
            b'"' => self.name(cursor)?,
            _ => cursor.take_while(|byte| is_name_byte(byte) || matches!(byte, b'-' | b'+')).into(),
        };
        match name.is_empty() {
            true => Err(self.unexpected(cursor, "a section's name")),
            false => Ok(String::from_utf8_lossy(&name).into_owned()),
        }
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
                b'G' => elf::SHF_GROUP,
                b'o' | b'?' => elf::SectionFlags(0),
                _ => {
                    let message = format!(
                        "`{}` is not a section flag; they are `awxMSTRG`",
                        letter.escape_ascii()
                    );
                    return self.fail(cursor, start, message);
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
                return self.section(cursor, start);
            }
            b"popsection" => {
                let saved = self.sections.stack.pop().ok_or("no `.pushsection` comes before this");
                (self.out.current, self.sections.previous) = self.locate(cursor, start, saved)?;
            }
            b"previous" => (self.out.current, self.sections.previous) = (previous, current),
            _ => {
                let subsection = self.bounded(cursor, u32::MAX)?;
                let Section { name, group, attributes, .. } = &self.out.object.sections[current];
                let key = SectionKey { name: name.clone(), subsection, group: group.clone() };
                return self.enter(cursor, start, key, *attributes);
            }
        }
        Ok(())
    }

    #[cold]
    pub fn instruction_among_data(&mut self, cursor: &Cursor, start: usize) -> Parsed<()> {
        let section = self.out.section();
        if self.sections.unflagged.contains(&section.name) {
            section.attributes = SectionKind::Text.into();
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
            let report = match self.syntax.allows_code_in_data {
                true => Diagnostic::warning(span, message),
                false => Diagnostic::error(span, message),
            };
            self.report(report.help(help));
        }
        Ok(())
    }
}

/// Whether a section is for debuggers and other tools, and so is not loaded.
fn is_for_tools(name: &str) -> bool {
    [".debug", ".note", ".comment", ".gnu", ".llvm", ".riscv", ".stab"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}
