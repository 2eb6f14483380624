//! Objects and archives to a static executable.
//!
//! Each phase is a file: `resolve` matches names to definitions, `live` drops what nothing refers
//! to, `outputs` gathers the rest, `place` gives addresses, and `write` makes the ELF file.

mod abi;
mod call_ranges;
mod entry;
mod externs;
mod gp;
mod live;
mod outputs;
mod place;
mod provided;
mod resolve;
mod write;

use std::ops::Range;

use rvkit_isa::{Abi, Dialect, Note};
use rvkit_source::Diagnostic;

pub use self::entry::{Entry, entry};
use crate::elf::Archive;
use crate::object::{Object, Section, SymbolId};

/// Something to link.
#[derive(Debug)]
pub enum Input {
    Object(Box<Object>),
    Archive(Archive),
}

impl From<Object> for Input {
    fn from(object: Object) -> Input {
        Input::Object(Box::new(object))
    }
}

/// How to link.
#[derive(Clone, Debug)]
pub struct LinkOptions {
    /// Gives the memory map and the entry point.
    pub dialect: Dialect,
    /// Where the text starts, with the data after it, in place of the dialect's memory map.
    pub base: Option<u32>,
    /// Where the constants and then the data start, in place of that.
    pub data: Option<u32>,
    /// Whether text and data are for separate memories, and so may have the same addresses.
    pub is_harvard: bool,
    /// Whether calls are shortened, and addresses taken from `gp` in a program that sets it.
    pub relax: bool,
    pub note: Option<Note>,
}

impl Default for LinkOptions {
    fn default() -> LinkOptions {
        LinkOptions {
            dialect: Dialect::Gnu,
            base: None,
            data: None,
            is_harvard: false,
            relax: true,
            note: None,
        }
    }
}

/// An executable.
#[derive(Debug)]
pub struct Linked {
    pub elf: Vec<u8>,
    pub warnings: Vec<Diagnostic>,
    /// Where each object's code lies: the objects given, in order, then the members of archives.
    pub code: Vec<Vec<Range<u32>>>,
}

/// Links `inputs`. Sections of one kind lie in the order of their objects.
///
/// The executable starts at `__rvkit_start` if an object defines that, and otherwise at the
/// program's own [`Entry`].
pub fn link(inputs: Vec<Input>, options: &LinkOptions) -> Result<Linked, Vec<Diagnostic>> {
    let mut program = resolve::resolve(inputs, options.dialect)?;
    let is_foreign =
        |object: &&Object| object.dialect.is_teaching() && object.dialect != options.dialect;
    if let Some(Object { name, dialect, .. }) = program.objects.iter().find(is_foreign) {
        let message = format!(
            "{name} is in the {dialect} dialect, and the rest of the program in {}",
            options.dialect
        );
        return Err(vec![Diagnostic::error(None, message)]);
    }
    let live = live::find(&program)?;
    let gp = if options.relax { gp::find(&mut program, &live) } else { None };
    let layout = place::lay_out(&mut program, &live, gp, options)?;
    write::executable(&program, &layout, options)
}

/// A symbol of the whole program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct SymbolRef {
    object: usize,
    symbol: SymbolId,
}

/// A section of the whole program.
#[derive(Clone, Copy, Debug)]
struct InputSection {
    object: usize,
    section: usize,
}

impl InputSection {
    fn of(self, objects: &[Object]) -> &Section {
        &objects[self.object].sections[self.section]
    }
}

fn sections(objects: &[Object]) -> impl Iterator<Item = (InputSection, &Section)> {
    (0..).zip(objects).flat_map(|(object, file)| {
        (0..).map(move |section| InputSection { object, section }).zip(&file.sections)
    })
}

/// Objects whose names are matched to their definitions.
struct Program {
    /// The last holds the symbols that the linker provides.
    objects: Vec<Object>,
    /// The calling convention, if any object names one.
    abi: Option<Abi>,
    /// The program's own entry, unless that is the start of the text.
    entry: Option<SymbolRef>,
    /// The start-up code that runs before the entry.
    start: Option<SymbolRef>,
    global_pointer: Option<SymbolRef>,
    /// The shim's table, which the linker fills.
    teaching_code_table: Option<SymbolRef>,
}
