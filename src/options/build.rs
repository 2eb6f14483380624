//! The options that every command that builds takes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use rvkit_compiler::opt::{Level, PASSES};
use rvkit_compiler::{dlx, riscv};
use rvkit_isa::{Abi, Address, Arch};

use crate::build::{self, Dialect, ImageFormat, Section, Stage, Target};
use crate::values::{Choice, address, choice, definition, named};

const LEVELS: &[Choice<Level>] =
    &[("0", Level::None, ""), ("2", Level::Speed, ""), ("s", Level::Size, "")];

const TARGETS: &[Choice<Target>] = &[
    ("linux", Target::Linux, ""),
    ("bare", Target::Bare, ""),
    ("dlx", Target::Dlx, "The machine of UC Irvine's CS 241, for Smpl"),
];

const SECTIONS: &[Choice<Section>] = &[("text", Section::Text, ""), ("data", Section::Data, "")];

/// What `--emit` can write.
#[derive(Clone, Copy, Debug)]
pub enum Emit {
    Stage(Stage),
    Image(ImageFormat),
}

const IMAGES: &[Choice<ImageFormat>] = &[
    ("hex", ImageFormat::Hex, "Machine code, a word a line, for Verilog's $readmemh"),
    ("logisim", ImageFormat::Logisim, "The same, for a memory in Logisim"),
    ("ihex", ImageFormat::IntelHex, "The same, as Intel HEX"),
    ("bin", ImageFormat::Binary, "The same, as bytes"),
];

const STAGES: &[Choice<Stage>] = &[
    ("tokens", Stage::Tokens, "The tokens, one a line"),
    ("ast", Stage::Ast, "The syntax tree, indented, with source ranges and types"),
    ("ast-dot", Stage::AstDot, "The same, for Graphviz"),
    ("ast-json", Stage::AstJson, "ChocoPy's syntax tree, in Berkeley's JSON schema"),
    ("typed-json", Stage::TypedJson, "The same, with types"),
    ("call-dot", Stage::CallDot, "The call graph, for Graphviz"),
    ("ir", Stage::Ir, "The optimized IR"),
    ("ir-dot", Stage::IrDot, "The same, for Graphviz, with dominators"),
    ("asm", Stage::Asm, "Assembly, with the runtime routines that it uses; for DLX, a listing"),
    (
        "html",
        Stage::Html,
        "A page that follows each function from source through every pass to assembly",
    ),
];

// How to build.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Building")]
pub struct Building {
    /// Optimize not at all, for speed, or for size [default: 2; under `debug`, 0]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = choice(LEVELS))]
    pub level: Option<Level>,

    /// The tool or course that the source was written for [default: inferred]
    #[arg(long, value_name = "NAME", value_parser = named::<Dialect>(Dialect::names()))]
    pub dialect: Option<Dialect>,

    /// Where the program is to run; `bare` gives one ELF for rvkit, QEMU and Spike
    #[arg(long, default_value = "linux", value_parser = choice(TARGETS))]
    pub target: Target,

    /// How many registers the DLX back end may use for values [default: 26]
    #[arg(long, value_name = "N", value_parser = register_count())]
    pub registers: Option<u8>,

    /// The instructions that may be used, such as `rv32im` or `rv64gc_zba` [default: any but
    /// vectors, and nothing is compressed]
    #[arg(long, value_name = "ISA")]
    pub march: Option<Arch>,

    /// The calling convention that assembly follows, for other linkers to check
    #[arg(long, value_name = "ABI", value_parser = named::<Abi>(Abi::NAMES.iter().copied()))]
    pub mabi: Option<Abi>,

    /// Give compiled code no lines, variables or call-frame information
    #[arg(long)]
    pub no_debug_info: bool,

    /// Keep calls and addresses at their full length
    #[arg(long)]
    pub no_relax: bool,

    /// Look here for `.include`, `.incbin` and `#include` files too
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,

    /// Give assembly a constant, as .set would
    #[arg(long, value_name = "NAME=N", value_parser = definition)]
    pub define: Vec<(String, i64)>,

    /// Where the text starts; the data follows it unless it has an address too
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    pub text_address: Option<Address>,

    /// Where the constants and the data start
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    pub data_address: Option<Address>,

    /// Leave out an optimization
    #[arg(long, value_name = "PASS", value_parser = optional_step(), hide_possible_values = true)]
    pub disable: Vec<String>,

    /// Print the IR on standard error after a pass
    #[arg(long, value_name = "PASS", value_parser = pass(), hide_possible_values = true)]
    pub print_after: Vec<String>,

    /// Say by source line what the optimizer did, or why it could not
    #[arg(long)]
    pub remarks: bool,

    /// Print the time that each stage of the compiler takes
    #[arg(long)]
    pub time_passes: bool,

    /// Collect garbage at every allocation, to test the compiler
    #[arg(long)]
    pub gc_stress: bool,
}

impl Building {
    /// The driver's options for a program that is to be loaded on `board`, if one is named.
    pub fn options_for_board(&self, board: Option<&Path>) -> Result<build::Options, String> {
        let board = board.map(super::devices::board).transpose()?;
        let text_address = self.text_address.or(board.and_then(|it| it.code_address()));
        Ok(build::Options { text_address, ..self.options() })
    }

    /// The driver's options.
    pub fn options(&self) -> build::Options {
        build::Options {
            level: self.level,
            dialect: self.dialect,
            target: self.target,
            registers: self.registers,
            march: self.march,
            xlen: None,
            abi: self.mabi,
            no_debug_info: self.no_debug_info,
            no_relax: self.no_relax,
            include_dirs: self.include_dirs.clone(),
            defines: self.define.clone(),
            text_address: self.text_address,
            data_address: self.data_address,
            lists_mnemonics: false,
            disable: self.disable.clone(),
            print_after: self.print_after.clone(),
            remarks: self.remarks,
            time_passes: self.time_passes,
            gc_stress: self.gc_stress,
            ..Default::default()
        }
    }
}

/// Reads the name of one of the compiler's stages.
pub fn stage() -> impl TypedValueParser<Value = Stage> {
    choice(STAGES)
}

/// Reads the value of `--emit` for `rvkit build`, which writes memory images too.
pub fn emit() -> impl TypedValueParser<Value = Emit> {
    let stages = STAGES.iter().map(|&(name, stage, help)| (name, Emit::Stage(stage), help));
    let images = IMAGES.iter().map(|&(name, format, help)| (name, Emit::Image(format), help));
    choice(&Vec::from_iter(stages.chain(images)))
}

/// Reads the value of `--section`.
pub fn section() -> impl TypedValueParser<Value = Section> {
    choice(SECTIONS)
}

fn register_count() -> impl TypedValueParser<Value = u8> {
    let (least, most) = dlx::REGISTER_COUNTS.into_inner();
    clap::value_parser!(u8).range(i64::from(least)..=i64::from(most))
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
