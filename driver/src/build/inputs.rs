//! Reading a command's files, and telling what each is.

use std::io;
use std::path::{Path, PathBuf};

use rvkit_asm::{Archive, Object};
use rvkit_compiler::chocopy::json;
use rvkit_compiler::pipeline::Language;
use rvkit_isa::dlx;
use rvkit_source::{Diagnostic, FileId};

use super::{Build, Executable, Failed, c};
use crate::file_kind;

/// Where an ELF header says what kind of file it is.
const ELF_KIND_OFFSET: usize = 16;
const ELF_KIND_OBJECT: u8 = 1;

/// The files of one program, by kind.
#[derive(Default)]
pub(super) struct Inputs {
    pub source: Option<Source>,
    pub c: Vec<c::Unit>,
    pub assembly: Vec<FileId>,
    pub objects: Vec<Object>,
    pub archives: Vec<Archive>,
    pub archive_paths: Vec<PathBuf>,
    /// A finished program, which comes alone.
    pub executable: Option<Executable>,
}

/// A file for a compiler.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub language: Language,
    pub file: FileId,
}

impl Build<'_> {
    pub(super) fn read_inputs(&mut self, paths: &[PathBuf]) -> Result<Inputs, Failed> {
        let mut inputs = Inputs::default();
        let mut outcome = Ok(());
        self.files.extend_from_slice(paths);
        for path in paths {
            let read = self.read_input(path, paths.len() == 1, &mut inputs);
            outcome = outcome.and(self.report(read));
        }
        outcome.map(|()| inputs)
    }

    /// Adds the source text of a JSON tree. It gets a name of its own, or a report of a run-time
    /// error would quote a line of the JSON.
    fn import(&mut self, path: &Path, tree: Vec<u8>) -> Result<FileId, String> {
        let json::Imported { text, locations } = json::import(&rvkit_source::normalize(tree))?;
        self.locations = locations;
        Ok(self.sources.add(path.with_added_extension("py"), text))
    }

    fn read_input(
        &mut self,
        path: &Path,
        is_alone: bool,
        inputs: &mut Inputs,
    ) -> Result<(), Vec<Diagnostic>> {
        let name = path.display().to_string();
        let refuse = |cause: &str| vec![Diagnostic::error(None, format!("`{name}` {cause}"))];
        let unreadable = |error: io::Error| refuse(&format!("cannot be read: {error}"));
        let bytes = (self.read)(path).map_err(unreadable)?;
        let is_elf = file_kind::is_elf(&bytes);
        let extension = file_kind::extension(path);

        if is_elf && bytes.get(ELF_KIND_OFFSET) != Some(&ELF_KIND_OBJECT) {
            if !is_alone {
                return Err(refuse("is an executable, and cannot be linked with other files"));
            }
            inputs.executable = Some(Executable::RiscV(bytes));
        } else if is_elf || extension == "o" {
            inputs.objects.push(Object::read(&name, &bytes)?);
        } else if extension == "dlx" {
            if !is_alone {
                return Err(refuse("is a DLX program, and cannot be linked with other files"));
            }
            let object = dlx::Object::read(&bytes);
            let object = object.map_err(|rule| refuse(&format!("cannot be loaded: {rule}")))?;
            inputs.executable = Some(Executable::Dlx(object.into()));
        } else if extension == "a" {
            inputs.archives.push(Archive::read(&name, bytes)?);
            inputs.archive_paths.push(path.to_owned());
        } else if file_kind::is_mlir(path, &bytes) {
            return Err(refuse(
                "is MLIR, which rvkit does not read: of Edinburgh's tests, only those that start \
                 from ChocoPy source and check what it prints can run",
            ));
        } else if file_kind::is_assembly(path) {
            inputs.assembly.push(self.sources.add_saved(path, bytes).map_err(unreadable)?);
        } else if let Some(language) = file_kind::language(path) {
            let file = match file_kind::is_json_tree(path) {
                true => self.import(path, bytes).map_err(|fault| refuse(&fault))?,
                false => self.sources.add_saved(path, bytes).map_err(unreadable)?,
            };
            if inputs.source.replace(Source { language, file }).is_some() {
                return Err(refuse("is a second ChocoPy or Smpl file, and a program has only one"));
            }
        } else if let Some(language) = c::Language::of(path) {
            let file = self.sources.add_saved(path, bytes).map_err(unreadable)?;
            inputs.c.push(c::Unit { language, file });
        } else {
            return Err(refuse(
                "is not an ELF file, and its name does not end in \
                 .py, .choc, .smpl, .json, .c, .cpp, .s, .S, .asm, .o, .a or .dlx",
            ));
        }
        Ok(())
    }
}
