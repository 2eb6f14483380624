//! The options of a build.

use std::path::PathBuf;
use std::str::FromStr;

use rvkit_compiler::opt::Level;
use rvkit_isa::{self as isa, Abi, Address, Arch, UnknownName, Xlen};
pub use rvkit_runtime::Course;

use super::Grant;

/// How to build.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `None` optimizes for speed.
    pub level: Option<Level>,
    /// `None` infers it from the source.
    pub dialect: Option<Dialect>,
    pub target: Target,
    /// How many registers the DLX back end may use for values. `None` is all of them.
    pub registers: Option<u8>,
    /// The instructions that may be used. `None` allows every scalar extension.
    pub march: Option<Arch>,
    /// The width, if there is no `march`. `None` leaves it to the inputs.
    pub xlen: Option<Xlen>,
    /// The calling convention that assembly follows. `None` lets it link with any.
    pub abi: Option<Abi>,
    /// Whether compiled code goes without lines, variables and call-frame information.
    pub no_debug_info: bool,
    /// Whether calls and addresses stay at their full length.
    pub no_relax: bool,
    /// Where `.include`, `.incbin` and `#include` look, after the folder of the file that names
    /// them.
    pub include_dirs: Vec<PathBuf>,
    /// Constants that each assembly file starts with.
    pub defines: Vec<(String, i64)>,
    /// Where the text starts, if not where the dialect has it. The data then follows it.
    pub text_address: Option<Address>,
    /// Where the constants and the data start.
    pub data_address: Option<Address>,
    /// Whether the build notes which mnemonics its assembly uses.
    pub lists_mnemonics: bool,
    /// The names of optimizations to leave out.
    pub disable: Vec<String>,
    /// The names of passes after which the IR is added to the build's log.
    pub print_after: Vec<String>,
    /// Whether what the optimizer did, and why it could not do more, is added to the log.
    pub remarks: bool,
    /// Whether the time that each stage of the compiler takes is added to the log.
    pub time_passes: bool,
    /// Whether the program collects garbage at every allocation, to test the compiler.
    pub gc_stress: bool,
    /// Whether the program is under test, so that it must reach no file but through the build.
    pub is_under_test: bool,
    /// What a submission gets of the C libraries. `None` is everything.
    pub grant: Option<Grant>,
}

impl Options {
    /// The width that the options ask for.
    pub fn width(&self) -> Option<Xlen> {
        self.march.map(|march| march.xlen).or(self.abi.map(Abi::xlen)).or(self.xlen)
    }

    pub(super) fn level(&self) -> Level {
        self.level.unwrap_or_default()
    }
}

/// The machine that a program is built for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    #[default]
    Linux,
    /// No kernel: one ELF for rvkit, QEMU and Spike.
    Bare,
    /// The machine of UC Irvine's CS 241, for Smpl.
    Dlx,
}

impl Target {
    pub(super) fn host(self) -> isa::Target {
        if self == Target::Bare { isa::Target::Bare } else { isa::Target::Linux }
    }
}

/// The tool or the course that a source file was written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Assembly(isa::Dialect),
    ChocoPy(Course),
}

impl Dialect {
    /// Every name that parses.
    pub fn names() -> impl Iterator<Item = &'static str> {
        isa::Dialect::NAMES.iter().chain(Course::NAMES).copied()
    }
}

impl FromStr for Dialect {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Dialect, UnknownName> {
        name.parse().map(Dialect::ChocoPy).or_else(|_| name.parse().map(Dialect::Assembly))
    }
}
