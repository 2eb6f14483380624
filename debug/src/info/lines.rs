//! The line table: from an address to a place in the source, and back.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{Entry, Language, Symbols, Unit};
use crate::text::printable;

/// A source file of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

/// Where a source file is, and what to call it.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// The path as it was given to the tool that built the program.
    pub name: String,
    /// The path from the directory in which that tool ran.
    pub path: PathBuf,
    /// The language of the first unit that uses it.
    pub language: Language,
    /// Whether it is assembly that a compiler wrote.
    pub generated: bool,
}

/// A position in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourcePosition {
    /// The file.
    pub file: FileId,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1; 0 when unknown.
    pub column: u32,
}

impl SourcePosition {
    /// The whole line that this place is on.
    pub fn whole_line(self) -> Self {
        Self { column: 0, ..self }
    }
}

/// A run of instructions from one place. It ends where the next row starts.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The first instruction.
    pub address: u32,
    /// Absent in a gap, and for code that belongs to no line.
    pub place: Option<SourcePosition>,
    /// Whether the producer recommends stopping here.
    pub statement: bool,
    /// Whether the function's frame is complete here.
    pub prologue_end: bool,
}

/// The line table of the whole program.
#[derive(Debug, Default)]
pub struct Lines {
    files: Vec<SourceFile>,
    by_path: FxHashMap<PathBuf, FileId>,
    rows: Vec<Row>,
    /// The rows that have a place, by line and then by address.
    by_line: Vec<usize>,
}

/// A unit's files, by the number that it gives them.
pub(super) type UnitFiles = Vec<Option<FileId>>;

/// The file that the attribute `name` of `entry` gives by number.
pub(super) fn file_of(entry: &Entry, name: gimli::DwAt, files: &UnitFiles) -> Option<FileId> {
    let gimli::AttributeValue::FileIndex(file) = entry.attr_value(name)? else { return None };
    *files.get(file as usize)?
}

impl Lines {
    pub(super) fn read(&mut self, unit: Unit, symbols: &Symbols) -> gimli::Result<UnitFiles> {
        let Some(program) = unit.line_program.clone() else { return Ok(Vec::new()) };
        let header = program.header();
        let language = Language::of(unit);
        let generated = super::producer(unit).is_some_and(|it| super::names_a_compiler(&it));
        let string = |value| unit.attr_string(value).map(|it| it.to_string_lossy().into_owned());
        let root = unit.comp_dir.map(|it| it.to_string_lossy().into_owned()).unwrap_or_default();
        let mut files = Vec::new();
        for index in 0..=header.file_names().len() {
            let file = header.file(index as u64).map(|file| {
                let directory = file.directory(header).filter(|_| file.directory_index() != 0);
                let directory = directory.map(string).transpose()?.unwrap_or_default();
                let name = Path::new(&directory).join(string(file.path_name())?);
                let (path, name) =
                    (Path::new(&root).join(&name), printable(&name.to_string_lossy()));
                gimli::Result::Ok(self.intern(SourceFile { name, path, language, generated }))
            });
            files.push(file.transpose()?);
        }

        let mut rows = program.rows();
        // The linker leaves the sequences of dropped functions at address 0. Assembly may really be
        // there, as a processor's first instructions are.
        let may_be_at_zero = language == Language::Assembly && !generated;
        let mut live = None;
        let mut start = self.rows.len();
        while let Some((_, row)) = rows.next_row()? {
            let address = row.address() as u32;
            if *live
                .get_or_insert_with(|| (address != 0 || may_be_at_zero) && symbols.is_code(address))
            {
                let file = files.get(row.file_index() as usize).copied().flatten();
                let place =
                    file.zip(row.line()).filter(|_| !row.end_sequence()).map(|(file, line)| {
                        let column = match row.column() {
                            gimli::ColumnType::Column(column) => column.get() as u32,
                            gimli::ColumnType::LeftEdge => 0,
                        };
                        SourcePosition { file, line: line.get() as u32, column }
                    });
                let mut row = Row {
                    address,
                    place,
                    statement: row.is_stmt(),
                    prologue_end: row.prologue_end(),
                };
                if self.rows.len() > start
                    && let Some(empty) = self.rows.pop_if(|it| it.address == address)
                {
                    row.statement |= empty.statement;
                    // An optimized function's heading has no code of its own.
                    row.prologue_end |= empty.prologue_end || empty.statement;
                }
                self.rows.push(row);
            }
            if row.end_sequence() {
                (live, start) = (None, self.rows.len());
            }
        }
        Ok(files)
    }

    fn intern(&mut self, file: SourceFile) -> FileId {
        *self.by_path.entry(file.path.clone()).or_insert_with(|| {
            self.files.push(file);
            FileId(self.files.len() as u32 - 1)
        })
    }

    pub(super) fn finish(&mut self) {
        // Where one sequence ends and the next starts, the start wins.
        self.rows.sort_by_key(|row| (row.address, row.place.is_none()));
        self.rows.dedup_by_key(|row| row.address);
        self.by_line = (0..self.rows.len()).filter(|&i| self.rows[i].place.is_some()).collect();
        self.by_line.sort_by_key(|&i| self.rows[i].place.map(SourcePosition::whole_line));
    }

    /// The file that `id` names.
    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    /// Every file that the table mentions.
    pub fn files(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        (0..).map(FileId).zip(&self.files)
    }

    /// Every row, by address.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The row that covers `pc`.
    pub fn row(&self, pc: u32) -> Option<&Row> {
        self.rows[..self.rows.partition_point(|row| row.address <= pc)].last()
    }

    /// Every run of instructions that has a place, by address.
    pub fn ranges(&self) -> impl Iterator<Item = (Range<u32>, SourcePosition)> {
        self.rows
            .windows(2)
            .filter_map(|pair| Some((pair[0].address..pair[1].address, pair[0].place?)))
    }

    /// The instructions of one source line, by address.
    pub fn code_of(&self, file: FileId, line: u32) -> impl Iterator<Item = Range<u32>> {
        let wanted = Some(SourcePosition { file, line, column: 0 });
        let on_line = self
            .from(file, line)
            .iter()
            .take_while(move |&&i| self.rows[i].place.map(SourcePosition::whole_line) == wanted);
        on_line.filter_map(|&i| Some(self.rows[i].address..self.rows.get(i + 1)?.address))
    }

    /// The first line at or after `line` that has instructions.
    pub fn next_with_code(&self, file: FileId, line: u32) -> Option<u32> {
        let place = self.rows[*self.from(file, line).first()?].place?;
        (place.file == file).then_some(place.line)
    }

    fn from(&self, file: FileId, line: u32) -> &[usize] {
        let wanted = Some(SourcePosition { file, line, column: 0 });
        &self.by_line[self
            .by_line
            .partition_point(|&i| self.rows[i].place.map(SourcePosition::whole_line) < wanted)..]
    }
}
