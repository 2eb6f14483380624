//! The project's run-and-compare cases, and the tests of the commands that run them.

mod assignments;
#[cfg(target_os = "linux")]
mod compilers;
mod crosscheck;
mod filecheck;
mod files;
mod grading;
mod marks;
mod options;
mod picolibc;
mod processors;
mod released;
mod runner;
mod sandbox;
mod streams;
#[path = "../support/mod.rs"]
mod support;
mod systems;
#[cfg(windows)]
mod windows;

use std::process::ExitCode;

use libtest_mimic::{Failed, Trial};
use rvkit::test::{Flags, Options, Suite};

/// Trials named after the functions that they run, which need no outside tool.
macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$(libtest_mimic::Trial::test(
            concat!(module_path!(), "::", stringify!($test)).trim_start_matches("harness::"),
            $test,
        )),*]
    };
}
use trials;

fn main() -> ExitCode {
    let areas = std::fs::read_dir("tests/cases").expect("tests run in the project's root");
    let mut trials = Vec::new();
    for area in areas.flatten() {
        for level in ["-O0", "-O2"] {
            let (name, path) =
                (format!("cases::{}{level}", area.file_name().display()), area.path());
            trials.push(Trial::test(name, move || run_cases(path, level)));
        }
    }
    let groups = [
        runner::trials,
        filecheck::trials,
        assignments::trials,
        #[cfg(target_os = "linux")]
        compilers::trials,
        processors::trials,
        files::trials,
        marks::trials,
        options::trials,
        grading::trials,
        streams::trials,
        crosscheck::trials,
        picolibc::trials,
        released::trials,
        systems::trials,
        #[cfg(windows)]
        windows::trials,
    ];
    trials.extend(groups.iter().flat_map(|group| group()));
    support::main(trials)
}

fn run_cases(folder: std::path::PathBuf, level: &str) -> Result<(), Failed> {
    let options = Options { flags: Flags::parse([level])?, ..Options::default() };
    let report = Suite::find(&[folder], options)?.run(&|_| {})?;
    if report.failed() > 0 || report.passed() == 0 {
        return Err(format!("{}{}", report.failures(), report.summary()).into());
    }
    Ok(())
}
