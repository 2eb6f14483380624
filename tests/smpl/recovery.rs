//! One mistake in a program gives few errors.

use libtest_mimic::{Failed, Trial};
use rvkit::compiler::smpl::analyze;
use rvkit::source::SourceMap;

use crate::generator::generate;

pub fn trials() -> Vec<Trial> {
    vec![Trial::test("recovery::any_token_left_out", any_token_left_out)]
}

fn any_token_left_out() -> Result<(), Failed> {
    let (text, _) = generate(3);
    let words: Vec<_> = text.split_inclusive([' ', '(', '[']).take(400).collect();
    for missing in 0..words.len() {
        let damaged = [&words[..missing], &words[missing + 1..]].concat().concat();
        let mut sources = SourceMap::new();
        let file = sources.add("t.smpl", damaged.as_str());
        let found = analyze(&sources, file).map_or_else(|errors| errors, |(_, warnings)| warnings);
        assert!((1..=4).contains(&found.len()), "{found:?} in\n{damaged}");
    }
    Ok(())
}
