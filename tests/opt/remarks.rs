//! What `--remarks` says of a program, whose comments give the remarks on their lines.

use std::path::{Path, PathBuf};

use libtest_mimic::{Failed, Trial};
use rvkit::build::{self, Build, Stage};

const PROGRAM: &str = include_str!("remarks.py");

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("remarks::by_line", by_line), Trial::test("remarks::in_the_page", in_the_page)]
}

/// What is emitted at `stage`, and the log.
fn emit(stage: Stage, remarks: bool) -> Result<(String, String), Failed> {
    let march = "rv32im_zve32x".parse().ok();
    let options = build::Options { remarks, march, ..Default::default() };
    let read = |_: &Path| Ok(PROGRAM.into());
    let mut build = Build::new(&options).reading_with(&read);
    Ok((build.emit(&[PathBuf::from("remarks.py")], stage)?, build.log))
}

/// Each expected remark, with the number of its line.
fn expected() -> impl Iterator<Item = (usize, &'static str)> {
    (1..)
        .zip(PROGRAM.lines())
        .filter_map(|(number, line)| Some((number, line.split_once(" # ")?.1)))
}

fn by_line() -> Result<(), Failed> {
    let (code, log) = emit(Stage::Ir, true)?;
    assert_eq!((code, String::new()), emit(Stage::Ir, false)?, "remarks change no code");
    for (number, remark) in expected() {
        let place = format!("remarks.py:{number}:");
        let is_made = log.lines().any(|line| line.starts_with(&place) && line.ends_with(remark));
        assert!(is_made, "line {number} lacks `{remark}` in\n{log}");
    }
    assert!(!log.contains("remarks.py:2:"), "a function that is never called has no remarks");
    Ok(())
}

fn in_the_page() -> Result<(), Failed> {
    let (page, _) = emit(Stage::Html, false)?;
    for (number, remark) in expected() {
        assert!(page.contains(&format!("{remark}\",{number},")), "the page lacks `{remark}`");
    }
    Ok(())
}
