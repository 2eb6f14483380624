//! Finds and reads the files that source names, each once.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_source::{FileId, SourceMap};

use super::Options;

pub(super) struct Files<'a> {
    pub sources: &'a mut SourceMap,
    options: &'a Options<'a>,
    loaded: FxHashMap<PathBuf, FileId>,
    /// The files that are assembled each to an object.
    units: Vec<FileId>,
    queue: VecDeque<FileId>,
    /// What [`Files::import`] has seen, by real path.
    imported: FxHashSet<PathBuf>,
    /// The files that were found to need the C preprocessor.
    pub to_preprocess: Vec<FileId>,
}

impl<'a> Files<'a> {
    pub fn new(
        sources: &'a mut SourceMap,
        options: &'a Options<'a>,
        units: &[FileId],
    ) -> Files<'a> {
        let (loaded, imported) = (FxHashMap::default(), FxHashSet::default());
        Files {
            sources,
            options,
            loaded,
            units: units.to_vec(),
            queue: units.iter().copied().collect(),
            imported,
            to_preprocess: Vec::new(),
        }
    }

    /// Starts the program over, with `units` as its only files. Nothing is read a second time.
    pub fn restart(&mut self, units: &[FileId]) {
        (self.units, self.queue) = (units.to_vec(), units.iter().copied().collect());
        self.imported.clear();
    }

    pub fn next_unit(&mut self) -> Option<FileId> {
        self.queue.pop_front()
    }

    /// Has `file` assembled, unless it is already a part of the program.
    pub fn import(&mut self, file: FileId) {
        for unit in std::mem::take(&mut self.units) {
            self.imported.insert(identity(self.sources[unit].path()));
        }
        if self.imported.insert(identity(self.sources[file].path())) {
            self.queue.push_back(file);
        }
    }

    /// Whether a file's name asks a compiler to run the C preprocessor on it.
    pub fn is_for_preprocessor(&self, file: FileId) -> bool {
        self.sources[file].path().extension().is_some_and(|extension| extension == "S")
    }

    /// The source file that `from` calls `name`.
    pub fn source(&mut self, from: FileId, name: &[u8]) -> io::Result<FileId> {
        self.search(from, name, |files, path| {
            let key = identity(path);
            if let Some(&file) = files.loaded.get(&key) {
                return Ok(file);
            }
            let file = files.sources.add_saved(path, (files.options.read)(path)?)?;
            files.loaded.insert(key, file);
            Ok(file)
        })
    }

    /// The bytes of the file that `from` calls `name`.
    pub fn binary(&mut self, from: FileId, name: &[u8]) -> io::Result<Vec<u8>> {
        self.search(from, name, |files, path| (files.options.read)(path))
    }

    /// Tries beside `from`, then the include folders, then the working folder as GNU as does.
    fn search<T>(
        &mut self,
        from: FileId,
        name: &[u8],
        open: impl Fn(&mut Self, &Path) -> io::Result<T>,
    ) -> io::Result<T> {
        let name = PathBuf::from(String::from_utf8_lossy(name).replace('\\', "/"));
        let beside = self.sources[from].path().with_file_name("").join(&name);
        let first = open(self, &beside);
        if !first.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            return first;
        }
        let others =
            self.options.include_dirs.iter().map(|folder| folder.join(&name)).chain([name.clone()]);
        others.map(|path| open(self, &path)).find(Result::is_ok).unwrap_or(first)
    }
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
