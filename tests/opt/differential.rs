//! Generated programs must do the same at every level, and with any one pass left out.
//!
//! `RVKIT_SEEDS=1000..5000` chooses the programs.

use std::ops::Range;
use std::path::{Path, PathBuf};

use libtest_mimic::{Failed, Trial};
use rvkit::build::{self, Build, Executable};
use rvkit::compiler::opt::{Level, PASSES};
use rvkit::run::{self, Ending, Engine, Environment};
use rvkit::sim::system::Streams;

use crate::kernels::{RUNS, generate};
use crate::support::seeds;

const QUICK_SEEDS: Range<u64> = 0..20;
/// A run that takes longer without optimization is not compared.
const MAX_STEPS: u64 = 100_000;

pub fn trials() -> Vec<Trial> {
    seeds(QUICK_SEEDS)
        .map(|seed| Trial::test(format!("agree::seed_{seed}"), move || agree(seed)))
        .collect()
}

fn agree(seed: u64) -> Result<(), Failed> {
    let text = generate(seed);
    let plain = compile(&text, &build::Options { level: Some(Level::None), ..Default::default() })?;
    let expected: Vec<_> = (0..RUNS).map(|run| observe(&plain, run, MAX_STEPS)).collect();

    let optional: Vec<_> = PASSES.iter().filter(|pass| !pass.is_required()).collect();
    let left_out = vec![optional[seed as usize % optional.len()].name.to_owned()];
    for (level, disable) in
        [(Level::Speed, vec![]), (Level::Size, vec![]), (Level::Speed, left_out)]
    {
        let options = build::Options { level: Some(level), disable, ..Default::default() };
        let elf = compile(&text, &options)?;
        for (run, expected) in
            expected.iter().enumerate().filter(|(_, seen)| seen.0 != Ending::Limit)
        {
            let found = observe(&elf, run, 2 * MAX_STEPS);
            if found != *expected {
                let way =
                    format!("{level:?} without {:?}, on a line of length {run}", options.disable);
                return Err(
                    format!("{text}\n{way}\nexpected {expected:?}\n   found {found:?}").into()
                );
            }
        }
    }
    Ok(())
}

fn compile(text: &str, options: &build::Options) -> Result<Vec<u8>, Failed> {
    let read = |_: &Path| Ok(text.as_bytes().to_vec());
    let mut build = Build::new(options).reading_with(&read);
    match build.executable(&[PathBuf::from("test.py")]) {
        Ok(Executable::RiscV(elf)) => Ok(elf),
        _ => Err(format!("{text}\n{}", build.messages(false)).into()),
    }
}

fn observe(elf: &[u8], run: usize, max_steps: u64) -> (Ending, u8, String) {
    let options = run::Options {
        max_steps: Some(max_steps),
        engine: Engine::Interpret,
        ..Default::default()
    };
    let (streams, stdout, _) = Streams::captured(format!("{}\n", "x".repeat(run)));
    let environment = Environment { streams, ..Environment::default() };
    let stats = run::run(Executable::RiscV(elf.to_vec()), &options, environment).unwrap().stats;
    (stats.outcome, stats.status, String::from_utf8_lossy(&stdout.take()).into_owned())
}
