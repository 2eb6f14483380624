//! A profile as line and function coverage, in the trace-file format of lcov.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::Profile;
use crate::info::{FileId, SymbolKind};
use crate::text::printable;

#[derive(Default)]
struct Coverage {
    /// How often each line that has code ran.
    lines: BTreeMap<u32, u64>,
    /// Each function's line and calls, by name.
    functions: BTreeMap<String, (u32, u64)>,
}

impl Profile<'_> {
    /// Writes a record for each source file. A line counts as often as its busiest instruction.
    pub fn write_lcov(&self, mut out: impl Write) -> io::Result<()> {
        for (file, Coverage { lines, functions }) in self.coverage() {
            writeln!(out, "SF:{}", printable(&self.info.file(file).path.to_string_lossy()))?;
            for (name, (line, calls)) in &functions {
                writeln!(out, "FN:{line},{name}\nFNDA:{calls},{name}")?;
            }
            let called = functions.values().filter(|&&(_, calls)| calls > 0).count();
            writeln!(out, "FNF:{}\nFNH:{called}", functions.len())?;
            for (line, runs) in &lines {
                writeln!(out, "DA:{line},{runs}")?;
            }
            let reached = lines.values().filter(|&&runs| runs > 0).count();
            writeln!(out, "LF:{}\nLH:{reached}\nend_of_record", lines.len())?;
        }
        Ok(())
    }

    fn coverage(&self) -> BTreeMap<FileId, Coverage> {
        let mut files: BTreeMap<FileId, Coverage> = BTreeMap::new();
        for (code, place) in self.info.lines.ranges() {
            let runs = files.entry(place.file).or_default().lines.entry(place.line).or_default();
            *runs = self.runs(code).max(*runs);
        }
        let symbols = self.info.symbols.all().iter();
        for entry in symbols.filter(|it| it.kind == SymbolKind::Routine).map(|it| it.address) {
            if let Some((place, name)) = self.info.place(entry).zip(self.info.function_name(entry))
            {
                let name = printable(name);
                let function = (place.line, self.at(entry).instructions);
                files.entry(place.file).or_default().functions.entry(name).or_insert(function);
            }
        }
        files
    }
}
