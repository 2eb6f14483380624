//! `rvkit generate`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rvkit::files::{self, Mode, Product, WriteError};
use rvkit::generate::{Options, generate};
use rvkit::isa::Arch;

use crate::console;

/// Write random test programs for a processor, dense in hazards
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rvkit generate --march rv32im --seed 7 -o test.s
  rvkit generate --count 100 -o tests/

A program sets every register and byte that it uses, saves its registers between begin_signature \
and end_signature, and ends at its only ecall.")]
pub struct Generate {
    /// The instructions that may be used
    #[arg(long, value_name = "ISA", default_value = "rv32i")]
    march: Arch,

    /// The same seed gives the same program
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// The most statements in the main block; a loop, a branch or a call is one
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    length: u32,

    /// Write this many programs, from the seed upwards, as OUT/SEED.s
    #[arg(long, value_name = "N", requires = "output")]
    count: Option<u64>,

    /// Where to write [default: standard output]
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl Generate {
    pub fn run(self) -> ExitCode {
        let options = Options { arch: self.march, length: self.length as usize, is_hosted: false };
        let write = |path: &Path, seed| {
            files::refuse_overwrite(path, Product::Assembly, None::<&Path>)?;
            files::replace(path, generate(seed, options).as_bytes(), Mode::Data)
        };
        let written = match (&self.output, self.count) {
            (None, _) => return console::print(generate(self.seed, options)),
            (Some(path), None) => write(path, self.seed),
            (Some(folder), Some(count)) => {
                let mut seeds = self.seed..self.seed.saturating_add(count);
                std::fs::create_dir_all(folder).map_err(WriteError::at(folder)).and_then(|()| {
                    seeds.try_for_each(|seed| write(&folder.join(format!("{seed}.s")), seed))
                })
            }
        };
        written.map_or_else(console::fail, |()| ExitCode::SUCCESS)
    }
}
