//! The timing model, profiles and the vectorizer, through the library.

mod caches;
mod loops;
mod pipeline;
mod profile;
#[path = "../support/mod.rs"]
mod support;
mod timing;
mod vectors;

use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::Failed;
use rvkit::build::{self, Build, Executable};
use rvkit::run::{self, Environment, Finished, Stats};
use rvkit::sim::system::Streams;

fn main() -> ExitCode {
    support::main(
        timing::trials()
            .chain(pipeline::trials())
            .chain(caches::trials())
            .chain(profile::trials())
            .chain(vectors::trials())
            .collect(),
    )
}

struct Ran {
    stats: Stats,
    output: String,
    report: String,
    profile: String,
    pipeline: String,
    cache_log: String,
}

fn build_elf(path: &Path, options: &build::Options) -> Result<Vec<u8>, Failed> {
    let mut build = Build::new(options);
    match build.executable(&[path.to_owned()]) {
        Ok(Executable::RiscV(elf)) => Ok(elf),
        _ => Err(build.messages(false).into()),
    }
}

fn run_elf(elf: &[u8], options: &run::Options) -> Result<Ran, Failed> {
    let (streams, stdout, _) = Streams::captured([]);
    let environment = Environment { streams, ..Environment::default() };
    let Finished { stats, report, files, .. } =
        run::run(Executable::RiscV(elf.to_vec()), options, environment)?;
    let text = |file: Option<Vec<u8>>| String::from_utf8(file.unwrap_or_default());
    let (profile, pipeline, cache_log) =
        (text(files.profile)?, text(files.pipeline)?, text(files.cache_log)?);
    Ok(Ran {
        stats,
        report,
        profile,
        pipeline,
        cache_log,
        output: String::from_utf8(stdout.take())?,
    })
}

fn run_assembly(source: &str, options: &run::Options) -> Result<Ran, Failed> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("program.s");
    std::fs::write(&path, source)?;
    let vectors = build::Options { march: "rv32im_zve32x".parse().ok(), ..Default::default() };
    run_elf(&build_elf(&path, &vectors)?, options)
}
