//! An executable with its debug information and its source text.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use rvkit_isa::{Class, Inst, Operand};
use rvkit_sim::{Image, Memory};
use rvkit_source::SourceMap;

use crate::info::{DebugInfo, FileId, Function, Language, SourcePosition, Toolchain};
use crate::text;

/// A prologue is no longer than this.
const MAX_PROLOGUE_BYTES: u32 = 256;

/// Gives access to the source files that a program's debug information names.
pub trait SourceFiles {
    /// Whether there is such a file.
    fn exists(&self, path: &Path) -> bool;

    /// Its contents, if it can be read.
    fn read(&self, path: &Path) -> Option<Vec<u8>>;
}

impl<T: SourceFiles + ?Sized> SourceFiles for Rc<T> {
    fn exists(&self, path: &Path) -> bool {
        T::exists(self, path)
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        T::read(self, path)
    }
}

/// No files at all.
impl SourceFiles for () {
    fn exists(&self, _: &Path) -> bool {
        false
    }

    fn read(&self, _: &Path) -> Option<Vec<u8>> {
        None
    }
}

/// What is known about a program before it runs.
pub struct Program {
    /// What the simulator loads.
    pub image: Image,
    /// Its symbols and DWARF.
    pub info: DebugInfo,
    files: Box<dyn SourceFiles>,
    sources: FxHashMap<FileId, Source>,
    /// The prologue of each compiled function that has one, by address.
    prologues: OnceCell<Vec<Range<u32>>>,
}

#[derive(Default)]
struct Source {
    exists: OnceCell<bool>,
    lines: OnceCell<Vec<String>>,
}

impl Program {
    /// Reads the debug information of `image`. A source file is read when it is first shown.
    pub fn new(image: Image, files: impl SourceFiles + 'static) -> Self {
        let info = DebugInfo::parse(image.bytes());
        let sources = info.lines.files().map(|(id, _)| (id, Source::default())).collect();
        Self { image, info, files: Box::new(files), sources, prologues: OnceCell::new() }
    }

    /// If `hides`, no source file will be read. That is for a program that is not trusted, whose
    /// debug information may name any file.
    #[must_use]
    pub fn hiding_source(mut self, hides: bool) -> Self {
        if hides {
            self.sources.values_mut().for_each(|source| source.lines = Vec::new().into());
        }
        self
    }

    /// Whether a source file is at hand. That tells the user's code from a library's.
    pub fn has_source(&self, file: FileId) -> bool {
        *self.sources[&file].exists.get_or_init(|| self.files.exists(&self.info.file(file).path))
    }

    /// The files that are at hand and have code.
    pub fn source_files(&self) -> impl Iterator<Item = FileId> {
        let files = self.info.lines.files().map(|(id, _)| id);
        files.filter(|&id| self.info.lines.next_with_code(id, 0).is_some() && self.has_source(id))
    }

    pub(crate) fn has_any_source(&self) -> bool {
        self.source_files().next().is_some()
    }

    /// The lines of a source file, fit to print; none if it cannot be read.
    pub fn source(&self, file: FileId) -> &[String] {
        let path = &self.info.file(file).path;
        let read = || split_lines(path, self.has_source(file).then(|| self.files.read(path))??);
        self.sources[&file].lines.get_or_init(|| read().unwrap_or_default())
    }

    /// The text of the line that `place` is on.
    pub fn line(&self, place: SourcePosition) -> Option<&str> {
        self.source(place.file).get(place.line.checked_sub(1)? as usize).map(String::as_str)
    }

    /// Where the instruction at `pc` was written, if its source is at hand.
    pub fn place(&self, pc: u32) -> Option<SourcePosition> {
        self.info.place(pc).filter(|place| self.has_source(place.file))
    }

    /// Whether `pc` lies in rvkit's own start-up code or runtime, which has no lines.
    pub fn is_runtime(&self, pc: u32) -> bool {
        self.info.toolchain() == Toolchain::Rvkit
            && self.info.language(pc).is_none()
            && self.info.symbols.is_code(pc)
    }

    /// Whether the runtime of a compiled language is linked in.
    pub(crate) fn has_language_runtime(&self) -> bool {
        self.info.is_compiled_by_rvkit() || !self.image.note().error_routines.is_empty()
    }

    /// A file's name without its directory, unless another file has the same.
    pub fn short_name(&self, file: FileId) -> &str {
        fn base(name: &str) -> &str {
            name.rsplit('/').next().unwrap_or(name)
        }
        let name = &self.info.file(file).name;
        let is_shared = self
            .info
            .lines
            .files()
            .any(|(_, other)| other.name != *name && base(&other.name) == base(name));
        if is_shared { name } else { base(name) }
    }

    /// Names the instruction at `pc` in a sentence: `line 7`, with the file if it is not `near`'s.
    pub fn mention(&self, pc: u32, near: u32) -> String {
        let here = self.info.place(near).map(|it| it.file).or_else(|| self.source_files().next());
        match self.info.place(pc) {
            Some(place) if here == Some(place.file) => format!("line {}", place.line),
            Some(place) => format!("{}:{}", self.short_name(place.file), place.line),
            None => self.info.symbols.label(pc).unwrap_or_else(|| format!("{pc:#x}")),
        }
    }

    /// The instruction at `pc`, if there is one.
    pub fn instruction(&self, memory: &Memory, pc: u32) -> Option<Inst> {
        self.info.decoder.at(memory, pc)
    }

    /// The instruction at `pc`, with its target as a label.
    pub fn disassemble(&self, memory: &Memory, pc: u32) -> String {
        let decoder = self.info.decoder;
        let Some(bits) = decoder.bits(memory, pc) else { return "(no memory)".to_owned() };
        let inst = match decoder.at(memory, pc) {
            Some(inst) => inst,
            None if decoder.size(bits) == 2 => return format!(".half {bits:#06x}"),
            None => return format!(".word {bits:#010x}"),
        };
        let operands = inst.written_operands().map(|operand| match (operand, inst.target(pc)) {
            (Operand::BranchTarget | Operand::JumpTarget, Some(target)) => self.address(target),
            _ => inst.operand(operand).to_string(),
        });
        format!("{} {}", inst.mnemonic(), operands.collect::<Vec<_>>().join(", "))
            .trim_end()
            .to_owned()
    }

    /// The instructions in `range` as the file has them, with their addresses.
    pub(crate) fn instructions(&self, range: Range<u32>) -> impl Iterator<Item = (u32, Inst)> {
        let segment =
            self.image.segments().iter().find(|it| range.start.wrapping_sub(it.address) < it.size);
        let bytes = segment.and_then(|it| {
            self.image.bytes()[it.contents.clone()].get((range.start - it.address) as usize..)
        });
        let bytes = bytes.unwrap_or_default();
        self.info.decoder.all(range.start, &bytes[..range.len().min(bytes.len())])
    }

    /// `pc`, or if that is in a compiled function's prologue, the first instruction at which the
    /// function's parameters can be read.
    pub(crate) fn past_prologue(&self, pc: u32) -> u32 {
        let prologues = self.prologues.get_or_init(|| {
            let mut all =
                Vec::from_iter(self.info.functions().iter().filter_map(|it| self.prologue(it)));
            all.sort_unstable_by_key(|code| code.start);
            all
        });
        let earlier = &prologues[..prologues.partition_point(|code| code.start <= pc)];
        earlier.last().map_or(pc, |code| pc.max(code.end))
    }

    fn prologue(&self, function: &Function) -> Option<Range<u32>> {
        let Range { start, end } = *function.ranges.first()?;
        let heading = self.info.place(start);
        for (address, inst) in
            self.instructions(start..end.min(start.saturating_add(MAX_PROLOGUE_BYTES)))
        {
            let row = self.info.lines.row(address);
            if row
                .is_some_and(|row| row.prologue_end || row.place.is_some() && row.place != heading)
            {
                return Some(start..address);
            }
            // Whatever follows a branch may be skipped.
            if matches!(inst.op.class(), Class::Branch | Class::Jump) {
                break;
            }
        }
        None
    }

    /// Whether the instruction at `pc` is assembly whose source is at hand.
    pub fn is_assembly(&self, pc: u32) -> bool {
        self.info.language(pc) == Some(Language::Assembly) && self.place(pc).is_some()
    }

    /// An address as a label, or else in hexadecimal.
    pub fn address(&self, address: u32) -> String {
        self.info.symbols.label(address).unwrap_or_else(|| format!("{address:#x}"))
    }
}

/// The lines of a file, numbered as the assembler and the compilers number them.
fn split_lines(path: &Path, bytes: Vec<u8>) -> Option<Vec<String>> {
    let mut sources = SourceMap::new();
    let file = sources.add_saved(path, bytes).ok()?;
    Some(String::from_utf8_lossy(sources[file].bytes()).lines().map(text::printable).collect())
}
