//! The options of a run.

use std::ffi::OsString;
use std::num::{NonZero, NonZeroU8};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rvkit_debug::debugger::Launch;
use rvkit_debug::track;
use rvkit_isa::Arch;
use rvkit_sim::system::{self, FileError};
use rvkit_sim::{Vlen, timing};
use rvkit_source::{FileId, SourceMap, Span};

use crate::file_kind;

/// How to run a program, and what to record of it.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub engine: Engine,
    pub max_steps: Option<u64>,
    pub timeout: Option<Duration>,
    /// Whether to stop at the first broken calling convention, unset value or heap misuse.
    pub check: bool,
    /// What the checks leave out, and what they hold more strictly.
    pub checks: track::Settings,
    /// Whether reports quote no source. A program can name any file as its source.
    pub hides_source: bool,
    /// Where a function under test returns to. A run that ends there gets no fault report.
    pub return_address: Option<u32>,
    /// The pipeline to count cycles on.
    pub timing: Option<timing::Config>,
    pub profile: Option<ProfileFormat>,
    /// A diagram of the pipeline, which needs `timing`.
    pub pipeline: Option<DiagramFormat>,
    /// Whether to log the caches' accesses, which needs `timing`.
    pub logs_caches: bool,
    /// The steps that the diagram and the log cover, if not the first few.
    pub steps: Option<Range<u64>>,
    /// Whether to keep a PNG file of the display as the run leaves it.
    pub takes_screenshot: bool,
    /// Whether the report may suggest options, though the run went well.
    pub gives_advice: bool,
    /// The bytes in a line of the signature, if that is wanted.
    pub signature: Option<NonZeroU8>,
    /// The longest run whose statistics get the instruction mix.
    pub max_mix_steps: Option<u64>,
    pub guest: GuestOptions,
}

/// What the guest is given. `None` stands for the simulator's default.
#[derive(Clone, Debug, Default)]
pub struct GuestOptions {
    /// The most heap, in bytes.
    pub max_memory: Option<u64>,
    pub stack_size: Option<u32>,
    /// Folders in which it may open files, apart from its working directory.
    pub allow_dir: Vec<PathBuf>,
    pub vlen: Option<Vlen>,
    pub board: Option<system::Board>,
    pub display: Option<system::Bitmap>,
    pub keys: Option<system::Keys>,
    /// Cycles in a second of virtual time.
    pub clock: Option<NonZero<u64>>,
    /// Whether a person is at the console, for whom the guest keeps to the wall clock.
    pub is_live: bool,
    /// All that the machine runs, if that is not every extension.
    pub arch: Option<Arch>,
    /// The calls that fail on purpose.
    pub failing: system::Failing,
}

/// What carries a program out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Interpret, and translate hot code to the host's.
    #[default]
    Auto,
    /// Only interpret.
    Interpret,
    /// Interpret a Smpl program's syntax tree.
    Ast,
}

/// How a diagram of the pipeline is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiagramFormat {
    Text,
    Html,
}

impl DiagramFormat {
    /// The format that a file's name asks for.
    pub fn of(path: &Path) -> DiagramFormat {
        match &*file_kind::extension(path) {
            "html" | "htm" => DiagramFormat::Html,
            _ => DiagramFormat::Text,
        }
    }
}

/// How a profile is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProfileFormat {
    #[cfg(not(target_family = "wasm"))]
    FlameGraph {
        title: String,
    },
    Table,
    Lcov,
}

impl ProfileFormat {
    /// The format that a file's name asks for.
    pub fn of(path: &Path) -> ProfileFormat {
        match &*file_kind::extension(path) {
            #[cfg(not(target_family = "wasm"))]
            "svg" => ProfileFormat::FlameGraph {
                title: path.file_stem().unwrap_or_default().to_string_lossy().into(),
            },
            "txt" => ProfileFormat::Table,
            _ => ProfileFormat::Lcov,
        }
    }
}

impl Options {
    /// How the debugger starts the same guest, with `args` and working in `directory`.
    pub fn launch(&self, args: Vec<OsString>, directory: Option<PathBuf>) -> Launch {
        Launch {
            options: self.guest.system_options(args, directory),
            vlen: self.guest.vlen.unwrap_or_default(),
            arch: self.guest.arch,
            timing: self.timing,
            checks: self.checks.clone(),
            ..Launch::default()
        }
    }
}

impl GuestOptions {
    /// Checks that leave out `waivers`, and whose records take no more memory than the guest may.
    pub fn checks(&self, waivers: Vec<track::Waiver>) -> track::Settings {
        track::Settings { waivers, max_bytes: self.max_memory, by_hand: Vec::new() }
    }

    /// What a guest with `args`, working in `directory`, is given.
    pub fn system_options(
        &self,
        args: Vec<OsString>,
        directory: Option<PathBuf>,
    ) -> system::Options {
        let defaults = system::Options::default();
        system::Options {
            args,
            directories: directory.into_iter().chain(self.allow_dir.iter().cloned()).collect(),
            max_memory: self.max_memory.unwrap_or(defaults.max_memory),
            stack_size: self.stack_size.unwrap_or(defaults.stack_size),
            board: self.board.clone(),
            display: self.display,
            keys: self.keys.clone(),
            clock: self.clock.unwrap_or(defaults.clock),
            is_live: self.is_live,
            failing: self.failing,
            ..defaults
        }
    }
}

/// What `parse` makes of a board's file or a script of keys, or else its error with the place.
pub fn parse_file<T>(
    sources: &SourceMap,
    file: FileId,
    parse: impl FnOnce(&str) -> Result<T, FileError>,
) -> Result<T, String> {
    let text = str::from_utf8(sources[file].bytes()).map_err(|error| {
        let at = error.valid_up_to();
        FileError { message: "this is not UTF-8".to_owned(), span: at..at }
    });
    text.and_then(parse).map_err(|FileError { message, span }| {
        let (path, place) =
            (sources[file].path().display(), sources.position(Span::new(file, span)));
        rvkit_source::printable(&format!("{path}:{place}: {message}"))
    })
}

impl From<Engine> for rvkit_sim::Engine {
    fn from(engine: Engine) -> rvkit_sim::Engine {
        if engine == Engine::Interpret { Self::Interpret } else { Self::Auto }
    }
}
