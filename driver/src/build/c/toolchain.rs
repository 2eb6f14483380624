//! What a build asks of a C compiler. Finding and running one is its host's business.

use std::path::{Path, PathBuf};

use rvkit_compiler::opt::Level;
use rvkit_isa::{Abi, Arch};
use rvkit_source::Diagnostic;

use crate::file_kind;

/// A C and C++ compiler for RISC-V, with its libraries.
pub trait Toolchain {
    /// Whether there is a compiler for `system`.
    fn serves(&self, system: System) -> bool;

    /// Runs the compiler. It writes nothing but what it returns.
    fn translate(&self, job: &Job<'_>) -> Result<Translation, Unavailable>;

    /// What rvkit links with code for [`System::Embedded`].
    fn libraries(&self, machine: Machine) -> Result<Libraries, Unavailable>;

    /// Links assembly, objects and archives for [`System::Linux`]. Their names say which each is.
    fn link(&self, files: &[File], has_cxx: bool) -> Result<Linked, Unavailable>;
}

/// A file's name and its bytes.
pub type File = (PathBuf, Vec<u8>);

/// An executable, or the linker's messages.
pub type Linked = Result<Vec<u8>, Vec<String>>;

/// The toolchain of a host that has none.
pub struct NoToolchain;

/// Why a toolchain could not do its work, which is no fault of the program.
#[derive(Clone, Debug)]
pub struct Unavailable(pub Box<Diagnostic>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    /// Assembly, which is only preprocessed.
    Assembly,
}

/// What code is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    pub arch: Arch,
    pub abi: Abi,
    pub system: System,
}

/// The two kinds of toolchain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    /// For either width, with picolibc, newlib or no C library. rvkit links its code.
    Embedded,
    /// For RV64, with glibc and all of C++'s library. Those need the toolchain's own linker.
    Linux,
}

/// One file to turn into assembly.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    pub path: &'a Path,
    pub language: Language,
    pub machine: Machine,
    pub level: Level,
    pub debug_info: bool,
    /// Whether to warn of all that is usually a mistake.
    pub lints: bool,
    /// Whether a call of `printf` must stay one, and not become a call of `puts`.
    pub keeps_calls: bool,
    pub include_dirs: &'a [PathBuf],
    pub defines: &'a [(String, i64)],
}

/// What came of a [`Job`].
#[derive(Clone, Debug)]
pub struct Translation {
    /// `None` if the compiler refused the file.
    pub assembly: Option<Vec<u8>>,
    /// Every file that it included, in order, but for the toolchain's own.
    pub headers: Vec<PathBuf>,
    /// Its messages, in gcc's form. They quote no line of source.
    pub messages: Vec<String>,
}

/// A toolchain's libraries.
#[derive(Clone, Debug, Default)]
pub struct Libraries {
    /// Objects and archives.
    pub files: Vec<File>,
    /// Whether they have their own start-up code and system calls, as picolibc does not.
    pub is_self_sufficient: bool,
}

impl Language {
    /// The language of a C or C++ file.
    pub fn of(path: &Path) -> Option<Language> {
        match &*file_kind::extension(path) {
            "c" => Some(Language::C),
            "cpp" | "cc" | "cxx" | "c++" => Some(Language::Cxx),
            _ => None,
        }
    }
}

impl Unavailable {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Unavailable {
        Unavailable(Diagnostic::error(None, message).help(help).into())
    }
}

impl NoToolchain {
    fn refusal<T>() -> Result<T, Unavailable> {
        let help = "compile it elsewhere, and give rvkit the assembly";
        Err(Unavailable::new("this program needs a C compiler, and none can be run here", help))
    }
}

impl Toolchain for NoToolchain {
    fn serves(&self, _: System) -> bool {
        false
    }

    fn translate(&self, _: &Job<'_>) -> Result<Translation, Unavailable> {
        NoToolchain::refusal()
    }

    fn libraries(&self, _: Machine) -> Result<Libraries, Unavailable> {
        NoToolchain::refusal()
    }

    fn link(&self, _: &[File], _: bool) -> Result<Linked, Unavailable> {
        NoToolchain::refusal()
    }
}
