//! The speed of runs that are watched.

use std::path::Path;

use crate::Bench;
use crate::support::{Result, race, rvkit};

/// The program must run at least this long.
const STEPS: u32 = 200_000_000;

impl Bench<'_> {
    pub fn watching(&self, elf: &Path) -> Result<()> {
        let profile = format!("--profile={}", self.scratch.join("profile.txt").display());
        for option in ["--engine=interpret", "--check", &profile, "--timing"] {
            let mut run = rvkit(["run", option, "--max-steps", &STEPS.to_string()]);
            run.arg(elf);
            let [seconds] = race(3, [run])?;
            let name = option.split('=').next().unwrap_or(option);
            println!(
                "{name:10} {:.0} million instructions a second",
                f64::from(STEPS) / seconds / 1e6
            );
        }
        Ok(())
    }
}
