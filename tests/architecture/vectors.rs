//! Vector builds do what scalar ones do, in fewer instructions.

use std::ops::Range;
use std::path::Path;
use std::process::Command;

use libtest_mimic::{Failed, Trial};
use rvkit::compiler::opt::Level;
use rvkit::compiler::pipeline::Language;
use rvkit::files::{self, Mode};
use rvkit::isa::March;
use rvkit::sim::Vlen;
use rvkit::{build, run};

use crate::{Ran, build_elf, loops, run_elf, support};

/// `RVKIT_SEEDS=0..2000` runs more.
const SEEDS: Range<u64> = 0..12;

pub fn trials() -> Vec<Trial> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/vector");
    let mut trials = Vec::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if Language::of(&path).is_some() {
            let name = format!("vectors::kernel {}", path.file_name().unwrap().display());
            trials.push(support::trial(name, &[support::QEMU], move || kernel(&path)));
        }
    }
    for seed in support::seeds(SEEDS) {
        for (language, extension) in [(Language::ChocoPy, "py"), (Language::Smpl, "smpl")] {
            let name = format!("vectors::seed_{seed}.{extension}");
            trials.push(support::trial(name, &[support::QEMU], move || {
                let (folder, source) = (tempfile::tempdir()?, loops::generate(language, seed));
                let path = folder.path().join("loops").with_extension(extension);
                std::fs::write(&path, &source)?;
                let failed = |error: Failed| format!("{source}\n{}", error.message().unwrap_or(""));
                Ok(agrees(&path, Level::None).map(drop).map_err(failed)?)
            }));
        }
    }
    trials
}

fn kernel(path: &Path) -> Result<(), Failed> {
    let [scalar, vector] = agrees(path, Level::Speed)?;
    if 2 * vector > scalar {
        return Err(format!("{vector} instructions with vectors, and {scalar} without").into());
    }
    Ok(())
}

/// Holds the vector build, at several widths and on QEMU, to a scalar one at `level`. Gives the
/// instructions that the two execute.
fn agrees(path: &Path, level: Level) -> Result<[u64; 2], Failed> {
    let scalar = build_elf(path, &build::Options { level: Some(level), ..Default::default() })?;
    let vector =
        build_elf(path, &build::Options { march: March::Rv32imZve32x, ..Default::default() })?;
    let expected = run_elf(&scalar, &run::Options::default())?;
    let compare = |host: String, status: Option<i32>, output: &str| {
        if (status, output) == (Some(expected.stats.status.into()), &expected.output) {
            return Ok(());
        }
        Err(format!("{host}: status {status:?} and\n{output}\nin place of\n{}", expected.output))
    };

    let mut executed = 0;
    for bits in [32, 1024, 128] {
        let mut options = run::Options::default();
        options.guest.vlen = Vlen::new(bits);
        let Ran { stats, output, .. } = run_elf(&vector, &options)?;
        compare(format!("VLEN {bits}"), Some(stats.status.into()), &output)?;
        executed = stats.instructions;
    }
    let folder = tempfile::tempdir()?;
    let elf = folder.path().join("vector");
    files::replace(&elf, &vector, Mode::Executable)?;
    for bits in [128, 256] {
        let cpu = format!("rv32,v=true,vext_spec=v1.0,vlen={bits}");
        let ran = support::output(Command::new(support::QEMU).args(["-cpu", &cpu]).arg(&elf), b"")?;
        compare(format!("QEMU at {bits}"), ran.status.code(), &String::from_utf8(ran.stdout)?)?;
    }
    Ok([expected.stats.instructions, executed])
}
