//! The options that every command that builds takes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::str::FromStr;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rvkit_compiler::opt::{Level, PASSES};
use rvkit_compiler::{dlx, riscv};
use rvkit_isa::{self as isa, March, UnknownName};
pub use rvkit_runtime::Course;

use crate::values::named;

/// How to build.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "build")]
#[command(next_help_heading = "Building")]
pub struct Options {
    /// Optimize not at all, for speed, or for size [default: 2; under `debug`, 0]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = level())]
    pub level: Option<Level>,

    /// The tool or course that the source was written for [default: inferred]
    #[arg(long, value_name = "NAME", value_parser = named::<Dialect>(Dialect::names()))]
    pub dialect: Option<Dialect>,

    /// Where the program is to run; `bare` gives one ELF for rvkit, QEMU and Spike
    #[arg(long, value_enum, default_value_t)]
    pub target: Target,

    /// How many registers the DLX back end may use for values [default: 26]
    #[arg(long, value_name = "N", value_parser = register_count())]
    pub registers: Option<u8>,

    /// The instructions that may be used
    #[arg(long, default_value_t, value_parser = named::<March>(March::NAMES.iter().copied()))]
    pub march: March,

    /// Give compiled code no lines, variables or call-frame information
    #[arg(long)]
    pub no_debug_info: bool,

    /// Keep calls and addresses at their full length
    #[arg(long)]
    pub no_relax: bool,

    /// Look here for `.include` and `.incbin` files too
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,

    /// Leave out an optimization
    #[arg(long, value_name = "PASS", value_parser = optional_step(), hide_possible_values = true)]
    pub disable: Vec<String>,

    /// Print the IR on standard error after a pass
    #[arg(long, value_name = "PASS", value_parser = pass(), hide_possible_values = true)]
    pub print_after: Vec<String>,

    /// Print the time that each stage of the compiler takes
    #[arg(long)]
    pub time_passes: bool,

    /// Collect garbage at every allocation, to test the compiler
    #[arg(long)]
    pub gc_stress: bool,
}

impl Options {
    pub(super) fn level(&self) -> Level {
        self.level.unwrap_or_default()
    }
}

/// The machine that a program is built for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Target {
    #[default]
    Linux,
    Bare,
    /// The machine of UC Irvine's CS 241, for Smpl
    Dlx,
}

impl Target {
    pub(super) fn host(self) -> isa::Target {
        if self == Target::Bare { isa::Target::Bare } else { isa::Target::Linux }
    }
}

/// What `--dialect` can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Assembly(isa::Dialect),
    ChocoPy(Course),
}

impl Dialect {
    fn names() -> impl Iterator<Item = &'static str> {
        isa::Dialect::NAMES.iter().chain(Course::NAMES).copied()
    }
}

impl FromStr for Dialect {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Dialect, UnknownName> {
        name.parse().map(Dialect::ChocoPy).or_else(|_| name.parse().map(Dialect::Assembly))
    }
}

fn register_count() -> impl TypedValueParser<Value = u8> {
    let (least, most) = dlx::REGISTER_COUNTS.into_inner();
    clap::value_parser!(u8).range(i64::from(least)..=i64::from(most))
}

fn level() -> impl TypedValueParser<Value = Level> {
    PossibleValuesParser::new(["0", "2", "s"]).map(|name| match name.as_str() {
        "0" => Level::None,
        "s" => Level::Size,
        _ => Level::Speed,
    })
}

/// A pass may stand in the table more than once.
fn pass() -> PossibleValuesParser {
    PossibleValuesParser::new(BTreeSet::from_iter(PASSES.iter().map(|pass| pass.name)))
}

fn optional_step() -> PossibleValuesParser {
    let passes = PASSES.iter().filter(|pass| !pass.is_required()).map(|pass| pass.name);
    PossibleValuesParser::new(BTreeSet::from_iter(
        passes.chain(riscv::OPTIONAL_STEPS.iter().copied()),
    ))
}
