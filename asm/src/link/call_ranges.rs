//! Whose calls each `ecall` makes. The word is the same in every dialect, so only its address can
//! say: the runtime and compiled code make Linux's calls, even in a teaching program.

use std::ops::Range;

use object::elf;
use object::write::elf::ProgramHeader;
use rvkit_isa::boot::{TEACHING_CODE_RUNS, TEACHING_CODE_TABLE};
use rvkit_isa::{Address, Note};
use rvkit_source::Diagnostic;

use super::place::{Layout, PAGE};
use super::{Program, SymbolRef};

/// `note`, with the code that makes Linux's calls.
pub(super) fn complete(note: &Note, program: &Program, layout: &Layout) -> Note {
    let is_mixed = note.dialect.is_teaching();
    let linux_code = if is_mixed { runs(program, layout, false) } else { Vec::new() };
    Note { linux_code, ..note.clone() }
}

/// If the program has the shim, lists in its table the code whose calls it must catch.
pub(super) fn fill_table(
    file: &mut [u8],
    segments: &[ProgramHeader],
    program: &Program,
    layout: &Layout,
) -> Result<(), Vec<Diagnostic>> {
    let Some(table) = program.teaching_code_table else { return Ok(()) };
    let runs = runs(program, layout, true);
    let bounds = runs.iter().flat_map(|run| [run.start, run.end]);
    let bytes: Vec<u8> = bounds.flat_map(Address::to_le_bytes).collect();
    let room = offset_of(table, segments, layout).and_then(|at| file.get_mut(at..at + bytes.len()));
    let message = || match runs.len() > TEACHING_CODE_RUNS {
        true => {
            format!("the code lies in more separate places than the limit of {TEACHING_CODE_RUNS}")
        }
        false => format!("the name `{TEACHING_CODE_TABLE}` is rvkit's own"),
    };
    let room = room.filter(|_| runs.len() <= TEACHING_CODE_RUNS);
    room.ok_or_else(|| vec![Diagnostic::error(None, message())])?.copy_from_slice(&bytes);
    Ok(())
}

/// Where in the file a symbol's bytes are.
fn offset_of(symbol: SymbolRef, segments: &[ProgramHeader], layout: &Layout) -> Option<usize> {
    let address = layout.value(symbol).offset as u64;
    let holds = |it: &&ProgramHeader| (it.p_vaddr..it.p_vaddr + it.p_filesz).contains(&address);
    let segment = segments.iter().filter(|it| it.p_type == elf::PT_LOAD).find(holds)?;
    Some((segment.p_offset + address - segment.p_vaddr) as usize)
}

/// The code of the objects that are in a teaching dialect, or of the others. Neighbours are joined.
fn runs(program: &Program, layout: &Layout, is_teaching: bool) -> Vec<Range<Address>> {
    let mut inputs = Vec::new();
    for (object, code) in program.objects.iter().zip(layout.code(&program.objects)) {
        inputs.extend(code.into_iter().map(|range| (object.dialect.is_teaching(), range)));
    }
    inputs.sort_by_key(|(_, range)| range.start);
    let runs = inputs.chunk_by(|(a, first), (b, next)| a == b && next.start < first.end + PAGE);
    let wanted = runs.filter(|run| run[0].0 == is_teaching);
    wanted.map(|run| run[0].1.start..run[run.len() - 1].1.end).collect()
}
