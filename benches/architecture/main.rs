//! What the scheduler and the vectorizer gain. These are exact counts, not times.
//!
//! `cargo bench --bench architecture -- [FOLDER]` schedules the ChocoPy programs of the folder.

#[path = "../support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::Value;
use support::{Result, files_in, geometric_mean, rvkit, stem, succeed};

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder =
        support::arguments().next().map_or(root.join("benches/chocopy/programs"), PathBuf::from);
    scheduling(&folder)?;
    vectors(&root.join("tests/cases/vector"))
}

fn scheduling(folder: &Path) -> Result<()> {
    println!("{:<16}{:>26}{:>26}", "scheduling", "load-use stalls off, on", "instructions off, on");
    let mut totals = [0; 4];
    let row =
        |name: &str, [a, b, c, d]: [u64; 4]| println!("{name:<16}{a:>13}{b:>13}{c:>13}{d:>13}");
    for program in files_in(folder, "py")? {
        let off = stats(&program, &["--timing", "--disable", "schedule"])?;
        let on = stats(&program, &["--timing"])?;
        let stalls = [&off, &on].map(|stats| count(&stats["stalls"]["load-use"]));
        let counts =
            [stalls[0], stalls[1], count(&off["instructions"]), count(&on["instructions"])];
        row(&stem(&program), counts);
        totals = std::array::from_fn(|column| totals[column] + counts[column]);
    }
    row("total", totals);
    let change = |from: u64, to: u64| 100.0 * (to as f64 / from as f64 - 1.0);
    println!(
        "stalls {:+.1}%, instructions {:+.2}%\n",
        change(totals[0], totals[1]),
        change(totals[2], totals[3])
    );
    Ok(())
}

fn vectors(folder: &Path) -> Result<()> {
    let cases = |flags: &[&str]| -> Result<Vec<Value>> {
        let mut command = rvkit(["test", ".", "--json", "/dev/stdout"]);
        let mut report: Value =
            serde_json::from_slice(&succeed(command.args(flags).current_dir(folder))?)?;
        Ok(serde_json::from_value(report["cases"].take())?)
    };
    println!("{:<28}{:>13}{:>13}{:>8}", "vectors", "scalar", "VLEN 128", "ratio");
    let mut ratios = Vec::new();
    for (scalar, vector) in cases(&[])?.iter().zip(&cases(&["--march", "rv32im_zve32x"])?) {
        let name = scalar["name"].as_str().unwrap_or_default();
        let [scalar, vector] = [scalar, vector].map(|case| count(&case["instructions"]));
        let ratio = scalar as f64 / vector as f64;
        println!("{name:<28}{scalar:>13}{vector:>13}{ratio:>8.1}");
        ratios.push(ratio);
    }
    println!("{:<54}{:>8.1}", "geometric mean", geometric_mean(&ratios));
    Ok(())
}

/// What `--stats` says of a run on the program's `.in` file, if it has one.
fn stats(program: &Path, flags: &[&str]) -> Result<Value> {
    let record = tempfile::NamedTempFile::new()?;
    let mut command = rvkit(["run"]);
    command.arg(program).args(flags).arg("--stats").arg(record.path());
    if let Ok(input) = File::open(program.with_extension("in")) {
        command.stdin(input);
    }
    succeed(&mut command)?;
    Ok(serde_json::from_slice(&fs::read(record.path())?)?)
}

fn count(value: &Value) -> u64 {
    value.as_u64().expect("the statistics have this count")
}
