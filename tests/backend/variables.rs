//! In optimized code a variable shows the value that it has at `-O0`, or is optimized out.

use std::collections::BTreeMap;
use std::io::Write;

use libtest_mimic::{Failed, Trial};

use crate::support::{self, output, rvkit, stdout};

const PROGRAM: &str = "tests/cases/backend/pressure.py";
const READELF: &str = "riscv64-unknown-elf-readelf";
const STOPS: usize = 12;

pub fn trials() -> Vec<Trial> {
    vec![
        Trial::test("variables are right or optimized out", variables),
        support::trial("readelf reads the DWARF without a warning", &[READELF], readelf),
    ]
}

/// The variables of the function that prints, and of its caller, each time that it does.
fn views(level: &str) -> Result<Vec<BTreeMap<String, String>>, Failed> {
    let mut script = tempfile::NamedTempFile::new()?;
    write!(
        script,
        "break _print_int\n{}",
        "continue\nup\ninfo locals\nup\ninfo locals\n".repeat(STOPS)
    )?;
    let session = stdout(rvkit(["debug", PROGRAM, level, "--script"]).arg(script.path()))?;
    let view = |answer: &str| {
        let rows = answer.lines().skip(1).filter_map(|row| row.split_once(" = "));
        rows.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    };
    Ok(session
        .split("(rvkit) ")
        .filter(|answer| answer.starts_with("info locals"))
        .map(view)
        .collect())
}

fn variables() -> Result<(), Failed> {
    let plain = views("-O0")?;
    for level in ["-O2", "-Os"] {
        let optimized = views(level)?;
        assert_eq!(optimized.len(), 2 * STOPS);
        let mut shown = 0;
        for (stop, (optimized, plain)) in optimized.iter().zip(&plain).enumerate() {
            for (name, value) in optimized.iter().filter(|(_, value)| *value != "<optimized out>") {
                assert_eq!(Some(value), plain.get(name), "{name} in view {stop} at {level}");
                shown += 1;
            }
        }
        assert!(shown >= 16 * STOPS, "only {shown} values are shown at {level}");
    }
    Ok(())
}

fn readelf() -> Result<(), Failed> {
    let elf = tempfile::NamedTempFile::new()?.into_temp_path();
    for level in ["-O0", "-Os", "-O2"] {
        stdout(rvkit(["build", PROGRAM, level, "-o"]).arg(&elf))?;
        let dump = output(std::process::Command::new(READELF).arg("--debug-dump").arg(&elf), b"")?;
        assert_eq!(String::from_utf8_lossy(&dump.stderr), "", "{level}");
        assert!(String::from_utf8_lossy(&dump.stdout).contains("DW_TAG_formal_parameter"));
    }
    Ok(())
}
