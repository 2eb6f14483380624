//! The options of the commands that run a program.

use std::num::NonZeroU8;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rvkit_debug::timing::CacheLog;
use rvkit_debug::track::Waiver;
use rvkit_sim::{Vlen, timing};

use super::Building;
use crate::files::Product;
use crate::run::{self, DiagramFormat, Engine, MAX_EXCERPT_STEPS, ProfileFormat};
use crate::values::{Choice, bytes, choice, seconds};

/// `--stats` costs a longer run nothing, unless it is watched anyway.
const MAX_MIX_STEPS: u64 = 50_000_000;

const SIGNATURE_GRANULARITY: NonZeroU8 = NonZeroU8::new(4).unwrap();

const ENGINES: &[Choice<Engine>] = &[
    ("auto", Engine::Auto, "Interpret, and translate hot code to the host's"),
    ("interpret", Engine::Interpret, "Only interpret"),
    ("ast", Engine::Ast, "Interpret a Smpl program's syntax tree"),
];

// How to run a program, and what to record of it.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct Running {
    /// What runs the program
    #[arg(long, default_value = "auto", value_parser = choice(ENGINES))]
    pub engine: Engine,

    /// Stop after this many instructions, with status 124
    #[arg(long, value_name = "N")]
    pub max_steps: Option<u64>,

    /// Stop after this long, with status 124
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,

    /// Write the outcome, instruction count and mix, and registers as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,

    /// Write every instruction, in the format of Spike's commit log
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,

    /// Stop at the first broken calling convention, unset value or heap misuse, with status 123
    #[arg(long)]
    pub check: bool,

    /// Leave one rule out of the checks, everywhere or in one routine
    #[arg(long, value_name = "RULE[:ROUTINE]")]
    pub waive: Vec<Waiver>,

    /// Wait for gdb on this port of 127.0.0.1; 0 takes a free one
    #[arg(long, value_name = "PORT", conflicts_with_all = ["max_steps", "timeout", "trace", "timing", "profile", "pipeline", "cache_log"])]
    pub gdb: Option<u16>,

    /// Count cycles on a five-stage pipeline; settings look like load=3,dcache=4K/2/32
    #[arg(long, value_name = "SETTINGS", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pub timing: Option<timing::Config>,

    /// Write a flame graph (.svg), a table (.txt) or lcov coverage (any other name)
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,

    /// Draw the instructions by cycle through the pipeline, as text or in a page (.html)
    #[arg(long, value_name = "FILE")]
    pub pipeline: Option<PathBuf>,

    /// Write every access to the caches, in CSV
    #[arg(long, value_name = "FILE")]
    pub cache_log: Option<PathBuf>,

    /// The steps that --pipeline and --cache-log cover [default: 0..500 and 0..100000]
    #[arg(long, value_name = "FIRST..END", value_parser = steps)]
    pub steps: Option<Range<u64>>,
    /// Write the memory between begin_signature and end_signature, as the architecture tests need
    #[arg(long, value_name = "FILE")]
    pub signature: Option<PathBuf>,

    /// The bytes in a line of the signature [default: 4]
    #[arg(long, value_name = "N", requires = "signature")]
    pub signature_granularity: Option<NonZeroU8>,

    /// Write the display as the run leaves it, as a PNG file
    #[arg(long, value_name = "FILE")]
    pub screenshot: Option<PathBuf>,

    #[command(flatten)]
    pub guest: Guest,
}

// What the guest is given.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "The guest")]
pub struct Guest {
    /// Refuse the guest more heap than this [default: 1G]
    #[arg(long, value_name = "SIZE", value_parser = bytes::<u64>)]
    pub max_memory: Option<u64>,

    /// The size of the guest's stack [default: 8M]
    #[arg(long, value_name = "SIZE", value_parser = bytes::<u32>)]
    pub stack_size: Option<u32>,

    /// Let the guest open files beneath DIR, as it may beneath the working directory
    #[arg(long, value_name = "DIR")]
    pub allow_dir: Vec<PathBuf>,

    /// The width of a vector register [default: 128]
    #[arg(long, value_name = "BITS")]
    pub vlen: Option<Vlen>,

    #[command(flatten)]
    pub devices: super::Devices,
}

impl Running {
    /// The driver's options, or what is wrong with these. `--march` binds the machine too.
    pub fn options(&self, build: &Building) -> Result<run::Options, String> {
        let guest = self.guest.options(build)?;
        let is_watched = self.timing.is_some() || self.profile.is_some();
        let max_mix_steps = if is_watched { u64::MAX } else { MAX_MIX_STEPS };
        Ok(run::Options {
            max_mix_steps: self.stats.as_ref().map(|_| max_mix_steps),
            engine: self.engine,
            max_steps: self.max_steps,
            timeout: self.timeout,
            check: self.check,
            timing: self
                .timing
                .or((self.pipeline.is_some() || self.cache_log.is_some()).then(Default::default)),
            pipeline: self.pipeline.as_deref().map(DiagramFormat::of),
            logs_caches: self.cache_log.is_some(),
            steps: self.steps.clone(),
            signature: self
                .signature
                .as_ref()
                .map(|_| self.signature_granularity.unwrap_or(SIGNATURE_GRANULARITY)),
            profile: self.profile.as_deref().map(ProfileFormat::of),
            checks: guest.checks(self.waive.clone()),
            takes_screenshot: self.screenshot.is_some(),
            guest,
            ..run::Options::default()
        })
    }

    /// The files that a run writes.
    pub fn outputs(&self) -> impl Iterator<Item = (&Path, Product)> {
        let outputs = [
            (&self.stats, Product::Record { opening: "{\"outcome\":" }),
            (&self.trace, Product::Record { opening: "core   0: " }),
            (&self.signature, Product::Listing),
            (&self.profile, Product::Record { opening: "SF:" }),
            (&self.pipeline, Product::Record { opening: "cycle " }),
            (&self.cache_log, Product::Record { opening: CacheLog::HEADING }),
            (&self.screenshot, Product::Image),
        ];
        outputs.into_iter().filter_map(|(path, product)| Some((path.as_deref()?, product)))
    }
}

impl Guest {
    /// The driver's options, or what is wrong with these. `--march` binds the machine too.
    pub fn options(&self, build: &Building) -> Result<run::GuestOptions, String> {
        let Guest { max_memory, stack_size, allow_dir, vlen, devices } = self.clone();
        if let Some(path) = allow_dir.iter().find(|path| !path.is_dir()) {
            return Err(format!("`--allow-dir` takes a folder, and `{}` is none", path.display()));
        }
        Ok(run::GuestOptions {
            max_memory,
            stack_size,
            allow_dir,
            vlen,
            arch: build.march,
            ..devices.options()?
        })
    }
}

/// `FIRST..END`, which leaves `END` out.
fn steps(text: &str) -> Result<Range<u64>, String> {
    let bounds =
        text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    match bounds.filter(|steps: &Range<u64>| !steps.is_empty()) {
        None => Err("expected a first step and a later one, as in 1000..1200".to_owned()),
        Some(steps) if steps.end - steps.start > MAX_EXCERPT_STEPS => {
            Err(format!("that is more than {MAX_EXCERPT_STEPS} steps"))
        }
        Some(steps) => Ok(steps),
    }
}
