//! The TOML case file, as it is written. `docs/testing.md` describes it.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use rvkit_debug::track::Waiver;
use rvkit_isa::Reg;
use serde::Deserialize;

/// The newest version of the format. A file of an older one must always read as it did.
const VERSION: u32 = 1;

/// The largest block of memory that a case may give to a function.
const MAX_BLOCK_BYTES: u32 = 1 << 26;

/// Cases for one program, or for every submission of it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseFile {
    #[serde(rename = "version")]
    _version: u32,
    /// Beside the case file, or in a submission's folder.
    pub(super) program: Option<PathBuf>,
    /// Files beside the case file that are built with the program, ahead of it.
    #[serde(default)]
    pub(super) link: Vec<PathBuf>,
    /// Files beside the case file that the program may include.
    #[serde(default)]
    pub(super) include: Vec<PathBuf>,
    /// Words for `rvkit run`.
    #[serde(default)]
    pub(super) flags: Vec<String>,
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

    #[serde(default)]
    pub args: Vec<String>,
    pub input: Option<String>,
    pub input_file: Option<PathBuf>,
    /// Copied into the working directory.
    #[serde(default)]
    pub files: Vec<PathBuf>,
    /// Written over the program's labels.
    #[serde(default)]
    pub globals: BTreeMap<String, Data>,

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
    pub waive: Vec<Waived>,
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
    /// The text of files that the program leaves in its working directory.
    #[serde(default)]
    pub files: BTreeMap<PathBuf, String>,
}

/// How a case must end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub(super) enum Status {
    Exit(u8),
    /// The program must not build.
    Reject,
}

impl std::str::FromStr for Status {
    type Err = String;

    fn from_str(text: &str) -> Result<Status, String> {
        let wrong = |_| format!("a status is a number from 0 to 255, or `reject`, not `{text}`");
        if text == "reject" {
            Ok(Status::Reject)
        } else {
            text.parse().map(Status::Exit).map_err(wrong)
        }
    }
}

impl TryFrom<Value> for Status {
    type Error = String;

    fn try_from(value: Value) -> Result<Status, String> {
        match value {
            Value::Number(number) => number.to_string().parse(),
            Value::Address(text) => text.parse(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Register(pub Reg);

impl TryFrom<String> for Register {
    type Error = String;

    fn try_from(name: String) -> Result<Register, String> {
        Reg::parse(&name).map(Register).ok_or_else(|| format!("`{name}` is not a register"))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Waived(pub Waiver);

impl TryFrom<String> for Waived {
    type Error = String;

    fn try_from(text: String) -> Result<Waived, String> {
        text.parse::<Waiver>().map(Waived).map_err(|error| error.to_string())
    }
}

/// A word.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "a value is a 32-bit number, or a name such as \"array+4\"")]
pub(super) enum Value {
    Number(Integer<32>),
    /// A block or a label, perhaps with `+` and an offset.
    Address(String),
}

/// A number that fits so many bits, signed or not.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "i64")]
pub(super) struct Integer<const BITS: u32>(pub i64);

impl<const BITS: u32> TryFrom<i64> for Integer<BITS> {
    type Error = String;

    fn try_from(number: i64) -> Result<Self, String> {
        let fits = (-1 << (BITS - 1)..1 << BITS).contains(&number);
        fits.then_some(Integer(number)).ok_or_else(|| format!("{number} does not fit {BITS} bits"))
    }
}

impl<const BITS: u32> std::fmt::Display for Integer<BITS> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// The contents of some memory.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Data {
    Words(Vec<Value>),
    Halves(Vec<Integer<16>>),
    Bytes(Vec<Integer<8>>),
    /// With a NUL after it.
    String(String),
    /// So many zeros.
    Space(u32),
}

impl Data {
    pub fn len(&self) -> usize {
        match self {
            Data::Words(words) => 4 * words.len(),
            Data::Halves(halves) => 2 * halves.len(),
            Data::Bytes(bytes) => bytes.len(),
            Data::String(text) => text.len() + 1,
            Data::Space(size) => *size as usize,
        }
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
        let file: CaseFile = toml::from_str(text).map_err(located)?;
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
    pub fn needs_fixture(&self) -> bool {
        let given = [&self.globals, &self.memory, &self.expect.memory];
        self.call.is_some()
            || !self.expect.registers.is_empty()
            || given.iter().any(|it| !it.is_empty())
    }

    fn flaw(&self) -> Option<&'static str> {
        let Case { expect, .. } = self;
        let mut data =
            self.memory.values().chain(self.globals.values()).chain(expect.memory.values());
        let flaws = [
            (*expect == Expected::default(), "expects nothing: give it an `expect` table"),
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
        assert!(error("expect.status = 256").contains("from 0 to 255"));
        assert!(error("expect.registers.r1 = 0").contains("`r1` is not a register"));
        assert!(error("expect.registers.a0 = 0x100000000").contains("32-bit number"));
        assert!(error("expect.memory.m.bytes = [256]").contains("256 does not fit 8 bits"));
    }

    #[test]
    fn a_newer_version_is_refused_before_its_keys() {
        assert!(CaseFile::parse("version = 2\nnew = 1").unwrap_err().contains("newer rvkit"));
        assert!(CaseFile::parse("[[case]]").unwrap_err().contains("version = 1"));
    }
}
