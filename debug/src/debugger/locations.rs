//! From the words for a place in the program to its addresses.

use std::path::Path;

use super::{Debugger, lines};
use crate::info::{FileId, SourcePosition};

impl Debugger {
    /// The addresses of `LINE`, `FILE:LINE`, a function, a label or `*ADDRESS`, with the line if
    /// it was given as one. Nothing means the present instruction.
    pub(super) fn resolve(
        &self,
        location: &str,
    ) -> Result<(Vec<u32>, Option<SourcePosition>), String> {
        let (program, memory, frame) = (&*self.program, self.machine().memory(), self.frame());
        let (file, line) =
            location.rsplit_once(':').map_or((None, location), |(file, line)| (Some(file), line));
        if let Ok(line) = line.parse::<u32>() {
            let file = match file {
                Some(name) => self.find_file(name)?,
                None => {
                    self.frames()
                        .skip(self.selected)
                        .find_map(|it| it.place)
                        .ok_or("there is no source file here; give FILE:LINE")?
                        .file
                }
            };
            let name = &program.info.file(file).name;
            let line = program
                .info
                .lines
                .next_with_code(file, line)
                .ok_or_else(|| format!("{name} has no code at or after line {line}"))?;
            return Ok((
                lines::entries(program, file, line),
                Some(SourcePosition { file, line, column: 0 }),
            ));
        }
        let is_named = |name: &str| {
            let outer = name.strip_suffix(location).filter(|_| !location.is_empty());
            outer.is_some_and(|it| it.is_empty() || it.ends_with('.') || it.ends_with("::"))
        };
        let functions = program.info.functions();
        let entries = functions
            .iter()
            .filter(|it| is_named(&it.name))
            .map(|it| program.past_prologue(it.entry()));
        let inlined = functions.iter().flat_map(|it| &it.inlined).filter(|it| is_named(&it.name));
        let mut addresses: Vec<u32> =
            entries.chain(inlined.filter_map(|it| Some(it.ranges.first()?.start))).collect();
        if addresses.is_empty() {
            addresses.push(match (location, program.info.symbols.address(location)) {
                ("", _) => frame.pc,
                (_, Some(address)) => address,
                _ => self.address_of(location.strip_prefix('*').unwrap_or(location))?,
            });
        }
        let is_code = |&address: &u32| {
            address.is_multiple_of(program.info.decoder.alignment())
                && memory.check(address, 2, rvkit_sim::Perms::X).is_ok()
        };
        if addresses.iter().all(is_code) {
            Ok((addresses, None))
        } else {
            Err(format!("there is no instruction at `{location}`"))
        }
    }

    pub(super) fn find_file(&self, name: &str) -> Result<FileId, String> {
        let lines = &self.program.info.lines;
        let with_code = || lines.files().filter(|&(id, _)| lines.next_with_code(id, 0).is_some());
        let exact = with_code().find(|(_, file)| file.name == name);
        let found =
            exact.or_else(|| with_code().find(|(_, file)| file.path.ends_with(Path::new(name))));
        found.map(|(id, _)| id).ok_or_else(|| {
            format!(
                "the program has no file `{name}`{}",
                crate::text::suggestion(name, with_code().map(|it| it.1.name.as_str()))
            )
        })
    }
}
