//! Where in a program's code its source lines start, for stepping and for breakpoints.

use crate::Program;
use crate::info::{FileId, Language, SourcePosition};

/// The line that a step may stop on at `pc`: one whose source is at hand, past any prologue.
#[inline]
pub(super) fn stopping_line(program: &Program, pc: u32) -> Option<SourcePosition> {
    let row = program.info.lines.row(pc).filter(|row| row.statement)?;
    let place = row.place.filter(|place| program.has_source(place.file))?;
    (program.past_prologue(pc) == pc).then_some(place.whole_line())
}

/// Whether `pc` is the first instruction of a line of assembly.
pub(super) fn starts_assembly_line(program: &Program, pc: u32) -> bool {
    program.info.language(pc) == Some(Language::Assembly)
        && program.info.lines.row(pc).is_some_and(|row| row.address == pc)
}

/// Every address at which control enters a line.
pub(super) fn entries(program: &Program, file: FileId, line: u32) -> Vec<u32> {
    let (lines, place) = (&program.info.lines, SourcePosition { file, line, column: 0 });
    let continues_line = |start: u32| {
        let rows = lines.rows();
        let before = rows[..rows.partition_point(|row| row.address < start)].iter().rev();
        let previous = before.filter(|row| row.statement).find_map(|row| row.place);
        previous.map(SourcePosition::whole_line) == Some(place)
            && program.info.function(start).is_none_or(|it| it.entry() != start)
    };
    let starts: Vec<u32> = lines.code_of(file, line).map(|code| code.start).collect();
    let is_statement = |&start: &u32| lines.row(start).is_some_and(|row| row.statement);
    let mut entries: Vec<u32> = starts
        .iter()
        .copied()
        .filter(is_statement)
        .filter(|&start| !continues_line(start))
        .collect();
    // A function's heading also owns its epilogue.
    if let Some(&entry) = entries
        .iter()
        .find(|&&start| program.info.function(start).is_some_and(|it| it.entry() == start))
        && program.past_prologue(entry) != entry
    {
        return vec![program.past_prologue(entry)];
    }
    if entries.is_empty() {
        entries.extend(starts.first());
    }
    entries
}
