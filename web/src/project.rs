//! A user's files, with the settings that they are built and run with.

use std::io;
use std::path::{Component, Path, PathBuf};

use rvkit_debug::SourceFiles;
use rvkit_driver::file_kind;

use crate::calls::Answer;
use crate::settings::Settings;
use crate::text::Bytes;

/// The largest file that can be opened.
pub const MAX_FILE_BYTES: usize = 32 << 20;
const MAX_NAME_BYTES: usize = 200;

messages! {
    pub struct Project {
        pub name: String,
        pub files: Vec<File>,
        pub settings: Settings,
    }

    pub struct File {
        /// Its path from the project's folder, with `/` between the parts.
        pub name: String,
        pub content: Content,
        /// The lines that have one, from 1.
        pub breakpoints: Vec<u32>,
    }

    pub enum Content {
        Text(String),
        /// What an editor would not keep exactly, such as an ELF file.
        Bytes(Bytes),
    }

    /// A name that is wanted for a file.
    pub struct Naming {
        pub wanted: String,
        pub taken: Vec<String>,
    }

    /// A file from the user's disk.
    pub struct Upload {
        pub name: String,
        pub bytes: Bytes,
    }
}

/// The wanted name in its plain form, numbered if it is taken.
pub fn name(Naming { wanted, taken }: Naming) -> Answer<String> {
    let wanted = wanted.trim();
    let name = inside(Path::new(wanted)).filter(|name| !name.is_empty());
    match name {
        _ if wanted.len() > MAX_NAME_BYTES => Err("That name is too long.".into()),
        Some(name) if !name.contains(char::is_control) => {
            Ok(unused_name(&name, |name| taken.iter().any(|it| it == name)))
        }
        _ => Err("A file needs a name such as main.s or lib/print.s.".into()),
    }
}

/// `main.s`, or else the first of `main-2.s`, `main-3.s` and so on that is not taken.
pub fn unused_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let point = name.rfind('.').filter(|&at| !name[at..].contains('/'));
    let (stem, extension) = name.split_at(point.unwrap_or(name.len()));
    let numbered = (2..).map(|number| format!("{stem}-{number}{extension}"));
    let mut names = std::iter::once(name.to_owned()).chain(numbered);
    names.find(|name| !is_taken(name)).expect("there are fewer files than numbers")
}

/// Source gets the editor's line ends. A program must read any other file just as it was.
pub fn upload(Upload { name, bytes: Bytes(mut bytes) }: Upload) -> Answer<File> {
    if is_source(Path::new(&name)) && !file_kind::is_elf(&bytes) {
        bytes = rvkit_source::normalize(bytes);
    }
    let content = match String::from_utf8(bytes) {
        Ok(text) if !text.contains(['\0', '\r']) => Content::Text(text),
        Ok(text) => Content::Bytes(Bytes(text.into())),
        Err(error) => Content::Bytes(Bytes(error.into_bytes())),
    };
    Ok(File::new(name, content))
}

fn is_source(path: &Path) -> bool {
    file_kind::is_assembly(path)
        || file_kind::language(path).is_some()
        || matches!(&*file_kind::extension(path), "inc" | "h" | "c" | "cpp" | "toml" | "keys")
}

/// `path` with no `.` or `..`, unless it leads out of the project's folder.
fn inside(path: &Path) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => parts.push(name.to_str()?),
            Component::ParentDir => _ = parts.pop()?,
            Component::CurDir => {}
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(parts.join("/"))
}

impl File {
    pub fn new(name: impl Into<String>, content: Content) -> File {
        File { name: name.into(), content, breakpoints: Vec::new() }
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.name)
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.content {
            Content::Text(text) => text.as_bytes(),
            Content::Bytes(Bytes(bytes)) => bytes,
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Content::Text(text) = &self.content { Some(text) } else { None }
    }

    fn is_program(&self) -> bool {
        file_kind::is_assembly(self.path())
            || file_kind::language(self.path()).is_some()
            || file_kind::is_elf(self.bytes())
    }

    /// The names that its `.include` and `.import` lines lead to.
    fn includes(&self) -> impl Iterator<Item = String> {
        self.text().unwrap_or_default().lines().filter_map(|line| {
            let line = line.trim_start();
            let rest = line.strip_prefix(".include").or(line.strip_prefix(".import"))?.trim();
            let name = match rest.strip_prefix('"') {
                Some(quoted) => quoted.split('"').next(),
                None => rest.split_whitespace().next(),
            };
            inside(&self.path().with_file_name(name?))
        })
    }
}

impl Project {
    pub fn file(&self, name: &str) -> Option<&File> {
        self.files.iter().find(|file| file.name == name)
    }

    /// What a build reads with.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = inside(path).and_then(|name| self.file(&name));
        let missing = || io::Error::new(io::ErrorKind::NotFound, "the project has no such file");
        file.map(|file| file.bytes().to_vec()).ok_or_else(missing)
    }

    /// The file that debug information calls `path`. It may have been built in any folder.
    pub fn source(&self, path: &Path) -> Option<&File> {
        let path = inside(path).map_or_else(|| path.to_owned(), PathBuf::from);
        let fitting = self.files.iter().filter(|file| path.ends_with(file.path()));
        fitting.max_by_key(|file| file.name.len())
    }

    /// The files to build while the user looks at `visible`. The first is the program itself: that
    /// file, or if it is only a part of another, the other.
    pub fn program(&self, visible: &str, linked: &[String]) -> Answer<Vec<PathBuf>> {
        let includer = |file: &&File| {
            self.files.iter().find(|other| other.includes().any(|name| name == file.name))
        };
        let whole = std::iter::successors(self.file(visible), includer).take(self.files.len());
        let is_main = |file: &&File| file.is_program() && !linked.contains(&file.name);
        let first = || self.files.iter().filter(is_main).find(|file| includer(file).is_none());
        let main = whole.last().filter(is_main).or_else(first).ok_or(
            "There is no program to build. Its name must end in .s or .asm for assembly, in .py for \
             ChocoPy or in .smpl, or it must be an ELF file.",
        )?;
        Ok(std::iter::once(&main.name).chain(linked).map(PathBuf::from).collect())
    }
}

impl SourceFiles for Project {
    fn exists(&self, path: &Path) -> bool {
        self.source(path).is_some()
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        self.source(path).map(|file| file.bytes().to_vec())
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn project(files: &[(&str, &str)]) -> Project {
        let files = files.iter().map(|&(name, text)| File::new(name, Content::Text(text.into())));
        Project { name: "test".into(), files: files.collect(), settings: Settings::default() }
    }

    #[test]
    fn the_visible_file_runs_unless_it_is_part_of_another() {
        let project = project(&[
            ("notes.txt", ""),
            ("lib/a.s", ".include \"../b c.s\""),
            ("b c.s", ""),
            ("main.s", "  .import lib/a.s # why"),
            ("other.py", ""),
        ]);
        for (visible, main) in
            [("b c.s", "main.s"), ("notes.txt", "main.s"), ("other.py", "other.py")]
        {
            assert_eq!(project.program(visible, &[]).unwrap(), [PathBuf::from(main)], "{visible}");
        }
    }

    #[test]
    fn source_gets_plain_line_ends_and_data_stays_as_it_is() {
        let open = |wanted: &str| {
            let name = name(Naming { wanted: wanted.into(), taken: vec!["a.s".into()] })?;
            upload(Upload { name, bytes: Bytes("\u{feff}nop\r\n".into()) })
        };
        assert_eq!(open("./a.s"), Ok(File::new("a-2.s", Content::Text("nop\n".into()))));
        assert_eq!(open("a.txt").unwrap().bytes(), "\u{feff}nop\r\n".as_bytes());
        assert!(open("../a.s").is_err() && open(" ").is_err());
    }
}
