//! Vector builds do what scalar ones do, in fewer instructions.

use std::ops::Range;
use std::path::Path;
use std::process::Command;

use libtest_mimic::{Failed, Trial};
use rvkit::compiler::opt::Level;
use rvkit::compiler::pipeline::Language;
use rvkit::crosscheck::Peer;
use rvkit::files::{self, Mode};
use rvkit::sim::Vlen;
use rvkit::test::{self, CaseResult, Comparison, Flags, Suite};
use rvkit::{build, run};

use crate::{Ran, build_elf, loops, run_elf, support};

/// `RVKIT_SEEDS=0..2000` runs more.
const SEEDS: Range<u64> = 0..12;

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![support::trial("vectors::kernels", &[support::QEMU], kernels)];
    for seed in support::seeds(SEEDS) {
        for (language, extension) in [(Language::ChocoPy, "py"), (Language::Smpl, "smpl")] {
            let name = format!("vectors::seed_{seed}.{extension}");
            trials.push(support::trial(name, &[support::QEMU], move || {
                let (folder, source) = (tempfile::tempdir()?, loops::generate(language, seed));
                let path = folder.path().join("loops").with_extension(extension);
                std::fs::write(&path, &source)?;
                let failed = |error: Failed| format!("{source}\n{}", error.message().unwrap_or(""));
                Ok(agrees(&path).map_err(failed)?)
            }));
        }
    }
    trials
}

/// Each kernel gives its expected output at several widths and on QEMU, in half the instructions.
fn kernels() -> Result<(), Failed> {
    let run = |flags: &str, against| -> Result<Vec<CaseResult>, Failed> {
        let flags = Flags::parse(flags.split(' '))?;
        let options = test::Options { flags, against, ..Default::default() };
        let report = Suite::find(&["tests/cases/vector".into()], options)?.run(&|_| {})?;
        assert_eq!(report.passed(), report.results.len(), "{}", report.failures());
        Ok(report.results)
    };
    let vector = |bits, against| run(&format!("--march rv32im_zve32x --vlen {bits}"), against);
    for (bits, against) in [(32, None), (256, Some(Peer::Qemu)), (1024, None)] {
        vector(bits, against)?;
    }
    for (scalar, vector) in run("-O2", None)?.iter().zip(vector(128, Some(Peer::Qemu))?) {
        assert_eq!(vector.comparison, Some(Comparison::Results));
        assert!(2 * vector.instructions <= scalar.instructions, "{vector:?}\n{scalar:?}");
    }
    Ok(())
}

/// Holds the vector build, at several widths and on QEMU, to an unoptimized scalar one.
fn agrees(path: &Path) -> Result<(), Failed> {
    let scalar =
        build_elf(path, &build::Options { level: Some(Level::None), ..Default::default() })?;
    let vector = build_elf(
        path,
        &build::Options { march: "rv32im_zve32x".parse().ok(), ..Default::default() },
    )?;
    let expected = run_elf(&scalar, &run::Options::default())?;
    let compare = |host: String, status: Option<i32>, output: &str| {
        if (status, output) == (Some(expected.stats.status.into()), &expected.output) {
            return Ok(());
        }
        Err(format!("{host}: status {status:?} and\n{output}\nin place of\n{}", expected.output))
    };

    for bits in [32, 128, 1024] {
        let mut options = run::Options::default();
        options.guest.vlen = Vlen::new(bits);
        let Ran { stats, output, .. } = run_elf(&vector, &options)?;
        compare(format!("VLEN {bits}"), Some(stats.status.into()), &output)?;
    }
    let folder = tempfile::tempdir()?;
    let elf = folder.path().join("vector");
    files::replace(&elf, &vector, Mode::Executable)?;
    for bits in [128, 256] {
        let cpu = format!("rv32,v=true,vext_spec=v1.0,vlen={bits}");
        let ran = support::output(Command::new(support::QEMU).args(["-cpu", &cpu]).arg(&elf), b"")?;
        compare(format!("QEMU at {bits}"), ran.status.code(), &String::from_utf8(ran.stdout)?)?;
    }
    Ok(())
}
