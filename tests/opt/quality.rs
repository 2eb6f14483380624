//! What the passes achieve together. A program in `programs/` says so in comments: `# has: TEXT`
//! and `# lacks: TEXT` speak of the instructions in its IR at `-O2`.

use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};

use crate::support::{rvkit, stdout};

pub fn trials() -> Vec<Trial> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/opt/programs");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let trial = |path: std::path::PathBuf| {
        Trial::test(format!("quality::{}", path.file_stem().unwrap().display()), move || {
            check(&path)
        })
    };
    paths.map(trial).collect()
}

fn check(path: &Path) -> Result<(), Failed> {
    let ir = stdout(rvkit(["build", "--emit", "ir"]).arg(path))?;
    let has = |text| ir.lines().any(|line| line.starts_with(' ') && line.contains(text));
    let source = fs::read_to_string(path)?;
    let claims: Vec<_> =
        source.lines().filter_map(|line| line.strip_prefix("# ")?.split_once(": ")).collect();
    assert!(!claims.is_empty(), "the program claims nothing");
    for (claim, text) in claims {
        assert!(["has", "lacks"].contains(&claim), "`{claim}` is no claim");
        if has(text) != (claim == "has") {
            return Err(format!("{ir}\nexpected that this {claim} `{text}`").into());
        }
    }
    Ok(())
}
