//! Each optional step does what it is for, by the simulator's exact counts.

use std::path::Path;

use libtest_mimic::{Failed, Trial};

use crate::support::{output, rvkit, stdout};

const RECORDS: &str = "tests/cases/backend/records.py";
const ARGUMENTS: &str = "tests/cases/backend/arguments.py";

pub fn trials() -> Vec<Trial> {
    vec![
        Trial::test("scheduling halves the load-use stalls", scheduling),
        Trial::test("merging tails saves instructions", || shrinks(RECORDS, "merge-tails")),
        Trial::test("outlining saves instructions", || shrinks(ARGUMENTS, "outline")),
        Trial::test("checked runs are silent at every level", checked_runs),
        Trial::test("a listing quotes its source and uses its labels", listing),
    ]
}

fn listing() -> Result<(), Failed> {
    let source = std::fs::read_to_string(RECORDS)?;
    let lines: Vec<&str> = source.lines().map(str::trim).collect();
    for flags in [&["-O0"][..], &["-O2"], &["-Os"], &["-Os", "--no-debug-info"]] {
        let listing = stdout(rvkit(["build", "--emit", "asm", RECORDS]).args(flags))?;
        let comments = listing.lines().filter_map(|row| row.trim().strip_prefix("# "));
        let quoted: Vec<_> = comments.filter_map(|comment| comment.split_once(": ")).collect();
        assert!(quoted.len() > lines.len() / 4, "{flags:?}");
        for (number, text) in quoted {
            assert_eq!(text, lines[number.parse::<usize>()? - 1]);
        }
        let words: Vec<&str> = listing.split([' ', ',', '+', '-', '\n']).collect();
        let labels = words.iter().filter_map(|word| word.strip_suffix(':'));
        for label in labels.filter(|label| label.starts_with(".L")) {
            assert!(words.contains(&label), "{label} is unused with {flags:?}");
        }
    }
    Ok(())
}

fn scheduling() -> Result<(), Failed> {
    let measure = |flags: &[&str]| -> Result<[u64; 2], Failed> {
        let stats = tempfile::NamedTempFile::new()?.into_temp_path();
        stdout(rvkit(["run", RECORDS, "--timing", "--stats"]).arg(&stats).args(flags))?;
        let stats: serde_json::Value = serde_json::from_slice(&std::fs::read(&stats)?)?;
        let count = |path: &str| {
            stats
                .pointer(path)
                .and_then(|count| count.as_u64())
                .ok_or(format!("no {path} in {stats}"))
        };
        Ok([count("/instructions")?, count("/stalls/load-use")?])
    };
    let ([count, stalls], [plain_count, plain_stalls]) =
        (measure(&[])?, measure(&["--disable", "schedule"])?);
    assert!(
        2 * stalls <= plain_stalls && plain_stalls > 0,
        "{stalls} stalls of {plain_stalls} are left"
    );
    assert!(100 * count <= 101 * plain_count, "{count} instructions in place of {plain_count}");
    Ok(())
}

fn shrinks(program: &str, step: &str) -> Result<(), Failed> {
    let size = |flags: &[&str]| -> Result<usize, Failed> {
        let listing = stdout(rvkit(["build", program, "-Os", "--emit", "asm"]).args(flags))?;
        Ok(listing
            .lines()
            .filter(|row| row.starts_with(' ') && !row.trim_start().starts_with('.'))
            .count())
    };
    let (with, without) = (size(&[])?, size(&["--disable", step])?);
    assert!(with < without, "{with} instructions with the step, and {without} without");
    Ok(())
}

fn checked_runs() -> Result<(), Failed> {
    for entry in Path::new("tests/cases/backend").read_dir()? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "py" || extension == "smpl") {
            let expected = std::fs::read(path.with_extension("out"))?;
            for level in ["-O0", "-Os", "-O2"] {
                let ran = output(rvkit(["run", "--check", level]).arg(&path), b"")?;
                let said = String::from_utf8_lossy(&ran.stderr);
                assert!(
                    ran.status.success() && said.is_empty(),
                    "{} {level}: {said}",
                    path.display()
                );
                assert_eq!(ran.stdout, expected, "{} {level}", path.display());
            }
        }
    }
    Ok(())
}
