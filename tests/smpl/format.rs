//! The formatter on generated programs, with comments and blank lines strewn anywhere.

use libtest_mimic::{Failed, Trial};
use rvkit::format::{CallStyle, format};
use rvkit::source::SourceMap;

use crate::generator::generate;
use crate::support::seeds;

const GAPS: [&str; 8] = [" ", " ", " ", " ", "\n\n", " #c\n", "\n//c\n", "\n\n#c\n\n#c\n"];

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("format::comments_are_kept_and_settle_at_once", || {
        seeds(0..20).try_for_each(check)
    })]
}

fn check(seed: u64) -> Result<(), Failed> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (program, _) = generate(seed);
    let words = program.split_whitespace();
    let text: String = words.flat_map(|word| [word, GAPS[rng.usize(..GAPS.len())]]).collect();
    let once = formatted(&text)?;
    assert_eq!(formatted(&once)?, once);
    let visible = |text: &str| String::from_iter(text.split_whitespace());
    assert_eq!(visible(&once), visible(&text));
    Ok(())
}

fn formatted(text: &str) -> Result<String, Failed> {
    let mut sources = SourceMap::new();
    let file = sources.add("t.smpl", text);
    let bytes =
        format(&mut sources, file, CallStyle::Tight).map_err(|errors| format!("{errors:?}"))?;
    Ok(String::from_utf8(bytes)?)
}
