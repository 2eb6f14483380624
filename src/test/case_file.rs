//! The TOML case file, as it is written. `docs/testing.md` describes it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;
use std::num::NonZeroU32;
use std::path::{Component, PathBuf};
use std::str::FromStr;

use rvkit_debug::track::Waiver;
use rvkit_isa::Reg;
use rvkit_sim::system::{FileError, Keys, Service};
use serde::{Deserialize, Deserializer, de};

use super::data::{Data, Tolerance, Value};
use super::forbid::Forbidden;

/// The newest version of the format. A file of an older one must always read as it did.
const VERSION: u32 = 2;

/// The largest block of memory that a case may give to a function.
const MAX_BLOCK_BYTES: u32 = 1 << 26;

/// Cases for one program, or for every submission of it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseFile {
    #[serde(rename = "version")]
    _version: u32,
    /// Beside the case file, or in a submission's folder.
    #[serde(default)]
    program: Files,
    /// Files beside the case file that are built with the program, ahead of it.
    #[serde(default)]
    pub(super) link: Vec<PathBuf>,
    /// Files beside the case file that the program may include.
    #[serde(default)]
    pub(super) include: Vec<PathBuf>,
    /// The routines of the C library that a submission gets.
    pub(super) library: Option<Vec<String>>,
    /// Words for `rvkit run`.
    #[serde(default)]
    pub(super) flags: Vec<String>,
    /// What every case forbids.
    #[serde(default)]
    forbid: Forbidden,
    #[serde(rename = "case")]
    pub(super) cases: Vec<Case>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    pub name: String,
    #[serde(default = "one_point")]
    pub points: f64,
    /// Whether Gradescope keeps the result from the student until grades are published.
    #[serde(default)]
    pub hidden: bool,

    /// The file's `program`, unless the case names its own.
    #[serde(default)]
    pub program: Files,

    #[serde(default)]
    pub args: Vec<String>,
    pub input: Option<String>,
    pub input_file: Option<PathBuf>,
    /// A script of keys and switches.
    pub keys: Option<Parsed<Script>>,
    /// Copied into the working directory.
    #[serde(default)]
    pub files: Vec<PathBuf>,
    /// Made in the working directory.
    #[serde(default)]
    pub create: BTreeMap<PathBuf, Contents>,
    /// Written over the program's labels.
    #[serde(default)]
    pub globals: BTreeMap<String, Data>,

    /// Constants that each assembly file starts with.
    #[serde(default)]
    pub define: BTreeMap<String, i64>,

    /// Which use of each of these fails, counted from 1.
    #[serde(default)]
    pub fail: HashMap<Parsed<Service>, NonZeroU32>,

    /// The function to call, in place of running the program.
    pub call: Option<String>,
    #[serde(default)]
    pub registers: BTreeMap<Register, Value>,
    /// New blocks, which values may point to by name.
    #[serde(default)]
    pub memory: BTreeMap<String, Data>,

    pub max_instructions: Option<u64>,
    #[serde(default)]
    pub check: bool,
    /// Rules of the checks that do not apply.
    #[serde(default)]
    pub waive: Vec<Parsed<Waiver>>,
    #[serde(default)]
    pub forbid: Forbidden,
    #[serde(default)]
    pub expect: Expected,
}

fn one_point() -> f64 {
    1.0
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Expected {
    pub output: Option<String>,
    pub output_file: Option<PathBuf>,
    pub status: Option<Status>,
    #[serde(default)]
    pub registers: BTreeMap<Register, Value>,
    /// By the name of a block or of a label.
    #[serde(default)]
    pub memory: BTreeMap<String, Data>,
    /// Files that the program leaves in its working directory.
    #[serde(default)]
    pub files: BTreeMap<PathBuf, Contents>,
    #[serde(default)]
    pub tolerance: Tolerance,
    /// How many blocks of Venus's `malloc` have not been freed.
    pub live_blocks: Option<usize>,
    /// A PNG file of the display.
    pub screen: Option<PathBuf>,
    /// A line for each row, of `0` and `1`.
    pub lamps: Option<String>,
    pub digits: Option<String>,
}

/// One file or several.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a file's name, or a list of them")]
pub(super) enum Files {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

impl Default for Files {
    fn default() -> Files {
        Files::Several(Vec::new())
    }
}

impl Files {
    pub fn all(&self) -> &[PathBuf] {
        match self {
            Files::One(path) => std::slice::from_ref(path),
            Files::Several(paths) => paths,
        }
    }
}

/// What a file holds.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected text, { same_as = \"FILE\" }, or data such as { words = [1, 2] }"
)]
pub(super) enum Contents {
    Text(String),
    /// Exactly the bytes of a file beside the case file.
    SameAs {
        same_as: PathBuf,
    },
    Data(Data),
}

impl Contents {
    fn original(&self) -> Option<&PathBuf> {
        match self {
            Contents::SameAs { same_as } => Some(same_as),
            Contents::Text(_) | Contents::Data(_) => None,
        }
    }

    fn data(&self) -> Option<&Data> {
        match self {
            Contents::Data(data) => Some(data),
            Contents::Text(_) | Contents::SameAs { .. } => None,
        }
    }
}

/// How a case must end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub(super) enum Status {
    Exit(u8),
    /// The program must exit, with whatever status.
    Any,
    /// The program must not build.
    Reject,
}

impl FromStr for Status {
    type Err = String;

    fn from_str(text: &str) -> Result<Status, String> {
        let wrong =
            |_| format!("a status is a number from 0 to 255, `any` or `reject`, not `{text}`");
        match text {
            "any" => Ok(Status::Any),
            "reject" => Ok(Status::Reject),
            _ => text.parse().map(Status::Exit).map_err(wrong),
        }
    }
}

impl TryFrom<Value> for Status {
    type Error = String;

    fn try_from(value: Value) -> Result<Status, String> {
        match value {
            Value::Number(number) => number.to_string().parse(),
            Value::Text(text) => text.parse(),
            Value::Float { .. } | Value::Double { .. } => Err("a status is a whole number".into()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Register(pub Reg);

impl TryFrom<String> for Register {
    type Error = String;

    fn try_from(name: String) -> Result<Register, String> {
        Reg::parse(&name)
            .or(Reg::parse_float(&name))
            .map(Register)
            .ok_or_else(|| format!("`{name}` is not a register"))
    }
}

/// A name in the file, as what it stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Parsed<T>(pub T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Parsed).map_err(de::Error::custom)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Script(pub Keys);

impl FromStr for Script {
    type Err = FileError;

    fn from_str(text: &str) -> Result<Script, FileError> {
        Keys::parse(text).map(Script)
    }
}

impl CaseFile {
    /// Reads the text of a case file. An error names the line or the case.
    pub fn parse(text: &str) -> Result<CaseFile, String> {
        #[derive(Deserialize)]
        struct Header {
            version: Option<u32>,
        }
        let located = |error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let column = before.chars().rev().take_while(|&character| character != '\n').count();
            format!("{}:{}: {}", before.split('\n').count(), column + 1, error.message())
        };
        // The version comes first, since a newer file may have keys that are unknown here.
        match toml::from_str::<Header>(text).map_err(located)?.version {
            Some(1..=VERSION) => {}
            Some(0) | None => return Err(format!("1:1: it must begin with `version = {VERSION}`")),
            Some(newer) => return Err(format!("1:1: version {newer} needs a newer rvkit")),
        }
        let mut file: CaseFile = toml::from_str(text).map_err(located)?;
        for case in &mut file.cases {
            case.forbid.extend(&file.forbid);
            if case.program.all().is_empty() {
                case.program = file.program.clone();
            }
        }
        let mut names = HashSet::new();
        for (index, case) in file.cases.iter().enumerate() {
            let repeated = (!names.insert(&case.name)).then_some("has the name of an earlier one");
            if let Some(flaw) = repeated.or_else(|| case.flaw()) {
                let headers = (1..).zip(text.lines()).filter(|(_, line)| line.contains("[[case]]"));
                let line = headers.map(|(line, _)| line).nth(index).unwrap_or(1);
                return Err(format!("{line}:1: the case `{}` {flaw}", case.name));
            }
        }
        Ok(file)
    }
}

impl Case {
    /// Whether it reaches into the machine.
    pub fn needs_machine(&self) -> bool {
        let given = [&self.globals, &self.memory, &self.expect.memory];
        self.call.is_some()
            || self.keys.is_some()
            || self.expect.live_blocks.is_some()
            || self.expect.screen.is_some()
            || self.expect.lamps.is_some()
            || self.expect.digits.is_some()
            || !self.fail.is_empty()
            || self.forbid != Forbidden::default()
            || !self.expect.registers.is_empty()
            || given.iter().any(|it| !it.is_empty())
    }

    /// The files beside the case file that the program is given.
    pub fn input_files(&self) -> impl Iterator<Item = &PathBuf> {
        let copied = self.create.values().filter_map(Contents::original);
        self.files.iter().chain(&self.input_file).chain(copied)
    }

    /// The files beside the case file that hold what it expects.
    pub fn answer_files(&self) -> impl Iterator<Item = &PathBuf> {
        let references = self.expect.files.values().filter_map(Contents::original);
        self.expect.output_file.iter().chain(&self.expect.screen).chain(references)
    }

    fn flaw(&self) -> Option<&'static str> {
        let Case { expect, .. } = self;
        let in_files = self.create.values().chain(expect.files.values()).filter_map(Contents::data);
        let in_memory =
            [&self.memory, &self.globals, &expect.memory].into_iter().flat_map(BTreeMap::values);
        let mut data = in_memory.chain(in_files);
        let leads_out = |name: &PathBuf| {
            name.components().any(|part| !matches!(part, Component::Normal(_) | Component::CurDir))
        };
        let is_unknown = |name: &String| !rvkit_asm::is_mnemonic(name);
        let flaws = [
            (
                self.forbid.instructions.iter().any(is_unknown),
                "forbids an instruction that does not exist",
            ),
            (!(0.0..).contains(&expect.tolerance.0), "must have a tolerance of 0 or more"),
            (
                *expect == Expected { tolerance: expect.tolerance, ..Expected::default() },
                "expects nothing: give it an `expect` table",
            ),
            (self.create.keys().any(leads_out), "creates a file outside its working directory"),
            (self.input.is_some() && self.input_file.is_some(), "has `input` and `input_file`"),
            (
                expect.output.is_some() && expect.output_file.is_some(),
                "has `output` and `output_file`",
            ),
            (!(0.0..1e9).contains(&self.points), "must be worth 0 points or more"),
            (self.call.is_none() && !self.registers.is_empty(), "has `registers` but no `call`"),
            (
                self.registers.keys().any(|reg| matches!(reg.0, Reg::ZERO | Reg::RA)),
                "sets `zero` or `ra`, which the call itself fixes",
            ),
            (data.any(|data| data.len() > MAX_BLOCK_BYTES as usize), "has a block of over 64 MiB"),
        ];
        flaws.into_iter().find_map(|(is_flawed, flaw)| is_flawed.then_some(flaw))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(case: &str) -> String {
        CaseFile::parse(&format!("version = 1\n[[case]]\nname = 'a'\n{case}")).unwrap_err()
    }

    #[test]
    fn errors_name_the_place_and_the_cause() {
        assert!(error("").starts_with("2:1: the case `a` expects nothing"));
        assert!(error("expect.outptu = ''").starts_with("4:8: unknown field `outptu`"));
        assert!(error("expect.status = 0\ncreate.'../a' = ''").contains("outside its working"));
        assert!(error("expect.status = 256").contains("from 0 to 255"));
        assert!(error("expect.registers.r1 = 0").contains("`r1` is not a register"));
        assert!(error("expect.registers.fa0 = 1.5").contains("{ float = 1.5 }"));
        assert!(error("expect.memory.m.bytes = [256]").contains("256 does not fit 8 bits"));
    }

    #[test]
    fn a_newer_version_is_refused_before_its_keys() {
        assert!(CaseFile::parse("version = 3\nnew = 1").unwrap_err().contains("newer rvkit"));
        assert!(CaseFile::parse("[[case]]").unwrap_err().contains("version = 2"));
    }
}
