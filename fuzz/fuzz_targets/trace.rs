//! A processor's commit log, held to a run of `examples/squares.s`.

#![no_main]

use std::sync::LazyLock;

use rvkit::crosscheck::{Verdict, against_trace};
use rvkit::run::Loaded;
use rvkit::sim::Limits;

static IMAGE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    rvkit_fuzz::fixture("squares.s", include_str!("../../examples/squares.s"), &Default::default())
});

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    let Loaded { image, mut machine, .. } = rvkit_fuzz::load(IMAGE.clone(), &rvkit_fuzz::briefly());
    let limits = Limits::steps(rvkit_fuzz::MAX_STEPS);
    if let Ok(Verdict::Differ(difference)) =
        against_trace((&mut machine, &image), &[], &mut &*log, &limits)
    {
        assert!(!difference.to_string().is_empty());
    }
});
