//! The table of a project's settings. The page's form is made from it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use rvkit_compiler::opt::Level;
use rvkit_driver::{build, run};
use rvkit_sim::system::{Board, FileError, Keys};

use crate::calls::Answer;
use crate::project::Project;

/// The heap that a program gets, and the most that it can be given, in MiB. The module has 4 GiB in
/// all, and going backwards keeps copies.
const HEAP_MIB: [u64; 2] = [256, 512];

/// What the user has typed in each field, by its key.
pub type Settings = BTreeMap<String, String>;

/// What the settings ask for.
#[derive(Default)]
pub struct Options {
    pub build: build::Options,
    pub run: run::Options,
    pub linked: Vec<String>,
    pub arguments: Vec<String>,
    /// The program's input, if it is not typed.
    pub input: Option<Vec<u8>>,
}

messages! {
    pub struct Field {
        pub key: String,
        pub group: String,
        pub label: String,
        /// What it is when it is left empty.
        pub default: String,
        pub help: String,
        pub suggestions: Vec<String>,
    }
}

struct Row {
    /// As the command line's option, where there is one.
    key: &'static str,
    group: &'static str,
    label: &'static str,
    default: &'static str,
    help: &'static str,
    suggestions: fn() -> Vec<&'static str>,
    apply: fn(&mut Options, &str, &Project) -> Answer<()>,
}

#[rustfmt::skip]
const ROWS: &[Row] = &[
    Row {
        key: "dialect", group: "Building", label: "Dialect", default: "inferred",
        help: "The tool or the course that the source was written for.",
        suggestions: || build::Dialect::names().collect(),
        apply: |it, text, _| set(&mut it.build.dialect, parse(text)),
    },
    Row {
        key: "march", group: "Building", label: "Architecture", default: "any extension, 32 bits",
        help: "The instructions that may be used.",
        suggestions: || vec!["rv32i", "rv32im", "rv32gc", "rv64gc", "rv32im_zve32x"],
        apply: |it, text, _| set(&mut it.build.march, parse(text)),
    },
    Row {
        key: "level", group: "Building", label: "Optimization", default: "O2 to run, O0 to debug",
        help: "For ChocoPy and Smpl.",
        suggestions: || vec!["O0", "Os", "O2"],
        apply: |it, text, _| set(&mut it.build.level, level(text)),
    },
    Row {
        key: "link", group: "Building", label: "Link with", default: "nothing",
        help: "More files to build with the program. One that it includes or imports needs no mention.",
        suggestions: Vec::new,
        apply: |it, text, _| words(text).map(|words| it.linked = words),
    },
    Row {
        key: "arguments", group: "Running", label: "Arguments", default: "none",
        help: "Words for the program, quoted as in a shell.",
        suggestions: Vec::new,
        apply: |it, text, _| words(text).map(|words| it.arguments = words),
    },
    Row {
        key: "stdin", group: "Running", label: "Input file", default: "typed in the console",
        help: "A file of the project, which the program reads as its input.",
        suggestions: Vec::new,
        apply: |it, name, project| set(&mut it.input, read(name, project)),
    },
    Row {
        key: "max-memory", group: "Running", label: "Heap, in MiB", default: "256",
        help: "Past this, the program is refused more memory.",
        suggestions: Vec::new,
        apply: |it, text, _| set(&mut it.run.guest.max_memory, heap(text)),
    },
    Row {
        key: "waive", group: "Running", label: "Checks to leave out", default: "none",
        help: "Rules that the debugger does not stop for, each as RULE or RULE:ROUTINE.",
        suggestions: Vec::new,
        apply: |it, text, _| text.split_whitespace().map(parse).collect::<Answer<_>>().map(|all| it.run.checks.waivers = all),
    },
    Row {
        key: "timing", group: "Machine", label: "Pipeline and caches", default: "off",
        help: "on, textbook, or settings such as forwarding=off,dcache=1K/2/16.",
        suggestions: || vec!["on", "textbook", "textbook,forwarding=off", "dcache=256/2/16"],
        apply: |it, text, _| set(&mut it.run.timing, parse(if text == "on" { "" } else { text })),
    },
    Row {
        key: "display", group: "Machine", label: "Bitmap display", default: "the board's own",
        help: "Its size in pixels, and perhaps its address. A pixel is a word, 0x00RRGGBB.",
        suggestions: || vec!["32x32", "64x64@0x10008000", "512x256@0x10010000"],
        apply: |it, text, _| set(&mut it.run.guest.display, parse(text)),
    },
    Row {
        key: "board", group: "Machine", label: "Board", default: "inferred",
        help: "The devices round the processor, by name or from a file of the project.",
        suggestions: || Board::names().collect(),
        apply: |it, name, project| {
            let from_file = || read_with(name, project, |text| Board::parse(name, text));
            set(&mut it.run.guest.board, Board::named(name).map_or_else(from_file, Ok))
        },
    },
    Row {
        key: "keys", group: "Machine", label: "Script of keys", default: "the keyboard",
        help: "A file of the project, with keys and their times.",
        suggestions: Vec::new,
        apply: |it, name, project| set(&mut it.run.guest.keys, read_with(name, project, Keys::parse)),
    },
    Row {
        key: "vlen", group: "Machine", label: "Vector length", default: "128",
        help: "The bits in a vector register.",
        suggestions: || vec!["128", "256", "512"],
        apply: |it, text, _| set(&mut it.run.guest.vlen, parse(text)),
    },
];

pub fn fields() -> Vec<Field> {
    let field = |row: &Row| Field {
        key: row.key.into(),
        group: row.group.into(),
        label: row.label.into(),
        default: row.default.into(),
        help: row.help.into(),
        suggestions: (row.suggestions)().into_iter().map(String::from).collect(),
    };
    ROWS.iter().map(field).collect()
}

impl Options {
    pub fn of(project: &Project) -> Answer<Options> {
        let mut options = Options::default();
        options.run.guest.max_memory = Some(HEAP_MIB[0] << 20);
        for row in ROWS {
            let text = project.settings.get(row.key).map_or("", |text| text.trim());
            if !text.is_empty() && text != row.default {
                (row.apply)(&mut options, text, project)
                    .map_err(|cause| format!("In the settings, “{}”: {cause}", row.label))?;
            }
        }
        options.run.guest.arch = options.build.march;
        options.run.guest.is_live = options.input.is_none();
        options.run.checks.max_bytes = options.run.guest.max_memory;
        Ok(options)
    }
}

fn set<T>(option: &mut Option<T>, value: Answer<T>) -> Answer<()> {
    value.map(|value| *option = Some(value))
}

fn parse<T: FromStr<Err: Display>>(text: &str) -> Answer<T> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

fn words(text: &str) -> Answer<Vec<String>> {
    shlex::split(text).ok_or_else(|| "a quote is not closed".into())
}

fn level(text: &str) -> Answer<Level> {
    match text.trim_start_matches(['-', 'O']) {
        "0" => Ok(Level::None),
        "s" => Ok(Level::Size),
        "2" => Ok(Level::Speed),
        _ => Err("expected O0, Os or O2".into()),
    }
}

fn heap(text: &str) -> Answer<u64> {
    let mebibytes = text.parse::<u64>().ok().filter(|it| (1..=HEAP_MIB[1]).contains(it));
    mebibytes.map(|it| it << 20).ok_or_else(|| format!("expected 1 to {}", HEAP_MIB[1]))
}

fn read(name: &str, project: &Project) -> Answer<Vec<u8>> {
    project.read(name.as_ref()).map_err(|error| format!("`{name}`: {error}"))
}

fn read_with<T>(
    name: &str,
    project: &Project,
    parse: impl FnOnce(&str) -> Result<T, FileError>,
) -> Answer<T> {
    let mut sources = rvkit_source::SourceMap::new();
    let file = sources.add(name, read(name, project)?);
    run::parse_file(&sources, file, parse)
}
