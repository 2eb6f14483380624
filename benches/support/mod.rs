//! What the benchmarks share: timing whole processes side by side.

#![allow(dead_code, reason = "each benchmark uses its own part of this module")]

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The words after `cargo bench --bench NAME --`.
pub fn arguments() -> impl Iterator<Item = String> {
    std::env::args().skip(1).filter(|word| word != "--bench")
}

/// The `rvkit` binary that is measured: the one that `RVKIT` names, or else this build's.
pub fn binary() -> PathBuf {
    std::env::var_os("RVKIT").unwrap_or(env!("CARGO_BIN_EXE_rvkit").into()).into()
}

/// That binary, with `args`.
pub fn rvkit(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    let mut command = Command::new(binary());
    command.args(args);
    command
}

/// The least time in seconds that `work` takes in so many `runs`, with its last result.
pub fn fastest<T>(runs: usize, mut work: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    let mut least = f64::INFINITY;
    let mut timed = || {
        let start = Instant::now();
        let result = work();
        least = least.min(start.elapsed().as_secs_f64());
        result
    };
    (1..runs).try_for_each(|_| timed().map(drop))?;
    let result = timed()?;
    Ok((least, result))
}

/// Each command's least time in seconds, over `runs` turns about. All must print the same.
pub fn race<const N: usize>(runs: usize, mut commands: [Command; N]) -> Result<[f64; N]> {
    let mut least = [f64::INFINITY; N];
    let mut expected = None;
    for _ in 0..runs {
        for (command, least) in commands.iter_mut().zip(&mut least) {
            let (seconds, Output { status, stdout, .. }) = fastest(1, || output(command))?;
            *least = least.min(seconds);
            if *expected.get_or_insert_with(|| (status, stdout.clone())) != (status, stdout) {
                return Err(format!("{command:?} gives another result than its peer").into());
            }
        }
    }
    Ok(least)
}

/// The standard output of a command that must succeed.
pub fn succeed(command: &mut Command) -> Result<Vec<u8>> {
    let Output { status, stdout, stderr } = output(command)?;
    if !status.success() {
        return Err(format!("{command:?}: {status}\n{}", String::from_utf8_lossy(&stderr)).into());
    }
    Ok(stdout)
}

fn output(command: &mut Command) -> Result<Output> {
    Ok(command.output().map_err(|error| format!("{command:?}: {error}"))?)
}

/// The files in `folder` with `extension`, in order.
pub fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension() == Some(OsStr::new(extension)));
    paths.sort();
    Ok(paths)
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
