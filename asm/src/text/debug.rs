//! `.ident`, `.file`, `.loc` and `.cfi_*`, and the line table of source that has none of them.

use rustc_hash::FxHashMap;
use rvkit_isa::Reg;
use rvkit_source::{FileId, Span};

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::Cursor;
use crate::items::{Cfi, Loc, RUNTIME_FOLLOWS};
use crate::object::Row;
use crate::value::Term;

#[derive(Default)]
pub(super) struct DebugState {
    /// Whether the source has its own line table, which takes the place of ours.
    has_own_lines: bool,
    numbers: FxHashMap<FileId, u32>,
    last_file: Option<(FileId, u32)>,
    /// Whether the rest is rvkit's runtime, which has no source lines.
    in_runtime: bool,
    /// `is_stmt 0` holds until it is changed.
    is_not_statement: bool,
    pub open_frame: Option<Span>,
    /// The offset of the canonical frame address, and those that were remembered.
    frame_offset: i32,
    remembered: Vec<i32>,
}

impl Assembler<'_, '_> {
    /// Gives the next instruction a row. What a macro expands to belongs to the line that uses it.
    #[inline]
    pub fn note_line(&mut self, cursor: &Cursor) {
        if !self.options.line_info || self.debug.has_own_lines || self.debug.in_runtime {
            return;
        }
        let (file, line) = self
            .macros
            .uses
            .first()
            .map_or((cursor.file, cursor.line), |outer| (outer.span.file, outer.line));
        let file = match self.debug.last_file {
            Some((last, number)) if last == file => number,
            _ => self.number_file(file),
        };
        let section = self.out.section();
        let loc = Loc { file, line, column: 0, is_statement: true, prologue_end: false };
        if section.rows.last().is_none_or(|row| row.loc() != loc) {
            section.rows.push(Row::new(section.len(), loc));
        }
    }

    fn number_file(&mut self, file: FileId) -> u32 {
        let next = self.debug.numbers.len() as u32 + 1;
        let number = *self.debug.numbers.entry(file).or_insert_with(|| {
            let path = self.files.sources[file].path().as_os_str().as_encoded_bytes();
            self.out.name_file(next, path).map_or(1, |()| next)
        });
        self.debug.last_file = Some((file, number));
        number
    }

    /// ident = string
    pub fn ident(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let producer = self.string(cursor)?.into_owned();
        self.debug.in_runtime = producer == RUNTIME_FOLLOWS.as_bytes();
        self.out.object.producer = Some(producer);
        Ok(())
    }

    /// file = string | number [folder] string {word}
    pub fn file(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        if cursor.skip_space() == b'"' {
            return self.string(cursor).map(drop);
        }
        if !std::mem::replace(&mut self.debug.has_own_lines, true) {
            self.out.object.files.clear();
            self.out.object.sections.iter_mut().for_each(|section| section.rows.clear());
        }
        let number = self.bounded(cursor, u32::MAX)?;
        let mut path = self.string(cursor)?.into_owned();
        if cursor.skip_space() == b'"' {
            let name = self.string(cursor)?;
            // File 0's folder is the one that the compiler ran in, which its unit names too.
            let is_whole = number == 0 || name.starts_with(b"/") || path.is_empty();
            path = if is_whole { name.into_owned() } else { [&path, &b"/"[..], &name].concat() };
        }
        cursor.skip_statement();
        let outcome = self.out.name_file(number, &path);
        self.locate(cursor, start, outcome)
    }

    /// loc = file line [column] {option}
    pub fn loc(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        let (file, line) = (self.bounded(cursor, u32::MAX)?, self.bounded(cursor, u32::MAX)?);
        let column = if cursor.skip_separator().is_ascii_digit() {
            self.bounded(cursor, u32::MAX)?
        } else {
            0
        };
        let mut prologue_end = false;
        while cursor.has_operand() {
            let before = *cursor;
            match cursor.word() {
                b"prologue_end" => prologue_end = true,
                b"is_stmt" => self.debug.is_not_statement = self.bounded(cursor, 1)? == 0,
                b"basic_block" | b"epilogue_begin" => {}
                b"discriminator" | b"isa" => _ = self.constant(cursor)?,
                b"view" => self.view(cursor)?,
                _ => {
                    return Err(
                        self.unexpected(&before, "an option, such as `is_stmt` or `prologue_end`")
                    );
                }
            }
        }
        let outcome = self.out.loc(Loc {
            file,
            line,
            column,
            is_statement: !self.debug.is_not_statement,
            prologue_end,
        });
        self.locate(cursor, start, outcome)
    }

    /// gcc's `view` numbers the line table's rows that share an address. No debugger needs them, so
    /// each is 0.
    fn view(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let symbol = self.expression(cursor)?.symbol;
        if !self.out.object[symbol].is_defined() {
            self.out.set(symbol, Term::number(0));
        }
        Ok(())
    }

    pub fn cfi(&mut self, cursor: &mut Cursor, start: usize, name: &[u8]) -> Parsed<()> {
        let offset = self.debug.frame_offset;
        let step = match name {
            b"startproc" => {
                cursor.skip_statement();
                Cfi::StartProc
            }
            b"endproc" => Cfi::EndProc,
            b"def_cfa" => Cfi::DefCfa(self.frame_register(cursor)?, self.frame_offset(cursor)?),
            b"def_cfa_register" => Cfi::DefCfaRegister(self.frame_register(cursor)?),
            b"def_cfa_offset" => Cfi::DefCfaOffset(self.frame_offset(cursor)?),
            b"adjust_cfa_offset" => {
                Cfi::DefCfaOffset(offset.saturating_add(self.frame_offset(cursor)?).max(-MAX_FRAME))
            }
            b"offset" => Cfi::Offset(self.frame_register(cursor)?, self.frame_offset(cursor)?),
            b"rel_offset" => Cfi::Offset(
                self.frame_register(cursor)?,
                self.frame_offset(cursor)?.saturating_sub(offset).max(-MAX_FRAME),
            ),
            b"val_offset" => {
                Cfi::ValueOffset(self.frame_register(cursor)?, self.frame_offset(cursor)?)
            }
            b"register" => {
                Cfi::Register(self.frame_register(cursor)?, self.frame_register(cursor)?)
            }
            b"restore" => Cfi::Restore(self.frame_register(cursor)?),
            b"undefined" => Cfi::Undefined(self.frame_register(cursor)?),
            b"same_value" => Cfi::SameValue(self.frame_register(cursor)?),
            b"return_column" => Cfi::Register(Reg::RA, self.frame_register(cursor)?),
            b"remember_state" => Cfi::RememberState,
            b"restore_state" => Cfi::RestoreState,
            // Frames always go to `.debug_frame`, and nothing unwinds them at run time.
            b"sections" | b"personality" | b"lsda" | b"signal_frame" | b"escape" | b"label" => {
                cursor.skip_statement();
                return Ok(());
            }
            _ => {
                return self.fail(cursor, start, "there is no such call-frame directive");
            }
        };
        let outcome = self.out.cfi(step);
        self.locate(cursor, start, outcome)?;
        let span = self.span(cursor, cursor.since(start));
        let debug = &mut self.debug;
        match step {
            Cfi::StartProc => (debug.open_frame, debug.frame_offset) = (Some(span), 0),
            Cfi::EndProc => debug.open_frame = None,
            Cfi::DefCfa(_, offset) | Cfi::DefCfaOffset(offset) => debug.frame_offset = offset,
            Cfi::RememberState => debug.remembered.push(offset),
            Cfi::RestoreState => debug.frame_offset = debug.remembered.pop().unwrap_or(offset),
            Cfi::Restore(_) | Cfi::Undefined(_) => {
                while cursor.has_operand() {
                    let register = self.frame_register(cursor)?;
                    let outcome = self.out.cfi(if name == b"restore" {
                        Cfi::Restore(register)
                    } else {
                        Cfi::Undefined(register)
                    });
                    self.locate(cursor, start, outcome)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn frame_register(&mut self, cursor: &mut Cursor) -> Parsed<Reg> {
        if cursor.skip_separator().is_ascii_digit() {
            let index = self.bounded(cursor, Reg::SCALARS as u32 - 1)?;
            Ok(Reg::from_index(index as usize))
        } else {
            cursor.float_register().map_or_else(|| self.register(cursor), Ok)
        }
    }

    fn frame_offset(&mut self, cursor: &mut Cursor) -> Parsed<i32> {
        let start = cursor.at;
        let offset =
            i32::try_from(self.constant(cursor)?).ok().filter(|&offset| offset >= -MAX_FRAME);
        self.locate(cursor, start, offset.ok_or("this offset does not fit in 32 bits"))
    }
}

/// An offset is stored negated, so it cannot be `i32::MIN`.
const MAX_FRAME: i32 = i32::MAX;
