//! The caches on sweeps of an array, held to the rates that theory predicts.

use libtest_mimic::{Failed, Trial};
use rvkit::run::{self, ProfileFormat};

use crate::run_assembly;

/// The settings; the array's bytes, the stride and the sweeps; and lines that the report must have.
const SWEEPS: &[(&str, [u32; 3], &[&str])] = &[
    // The stride is the cache's size, so every store lands in one set.
    ("dcache=32/1/8", [128, 32, 4], &["0.00% (0 of 16)", "4 compulsory, 0 capacity, 12 conflict"]),
    (
        "dcache=32/full/8",
        [128, 32, 4],
        &["75.00% (12 of 16)", "4 compulsory, 0 capacity, 0 conflict"],
    ),
    // Two stores to a line, and LRU has lost each line before the next sweep.
    (
        "dcache=64/4/8",
        [256, 4, 2],
        &["50.00% (64 of 128)", "32 compulsory, 32 capacity, 0 conflict; 56 written"],
    ),
    ("dcache=64/4/8/write-through", [256, 4, 2], &["50.00% (64 of 128)", "128 written"]),
    ("dcache=64/4/8/no-allocate", [256, 4, 2], &["0.00% (0 of 128)"]),
    // The second level sees the first's misses. It holds the array, so only one sweep misses there.
    (
        "dcache=32/1/8,l2=128/1/8",
        [128, 4, 1],
        &["50.00% (16 of 32)", "l2           0.00% (0 of 16)"],
    ),
    ("dcache=32/1/8,l2=128/1/8", [128, 4, 4], &["l2           75.00% (48 of 64)"]),
    // 16 misses in both levels at 3 + 10 cycles, and 16 in the first alone at 3.
    (
        "dcache=32/1/8,l2=128/1/8,l2-latency=3,miss=10",
        [128, 4, 2],
        &["dcache-miss             256"],
    ),
];

pub fn trials() -> impl Iterator<Item = Trial> {
    let sweeps = SWEEPS.iter().map(|&(settings, shape, wanted)| {
        Trial::test(format!("caches::{settings} {shape:?}"), move || {
            let report = sweep(settings, shape)?.report;
            assert!(wanted.iter().all(|line| report.contains(line)), "{report}");
            Ok(())
        })
    });
    sweeps.chain([Trial::test("caches::the log and the profile", logs_and_profiles)])
}

fn sweep(settings: &str, [bytes, stride, sweeps]: [u32; 3]) -> Result<crate::Ran, Failed> {
    let source = std::fs::read_to_string("examples/stride.s")?
        .replace("BYTES, 128", &format!("BYTES, {bytes}"))
        .replace("STRIDE, 4", &format!("STRIDE, {stride}"))
        .replace("SWEEPS, 2", &format!("SWEEPS, {sweeps}"));
    let (timing, profile) =
        (Some(format!("textbook,{settings}").parse()?), Some(ProfileFormat::Table));
    run_assembly(
        &source,
        &run::Options { timing, profile, logs_caches: true, ..Default::default() },
    )
}

fn logs_and_profiles() -> Result<(), Failed> {
    let ran = sweep("dcache=16/1/8", [24, 4, 1])?;
    let fields =
        ran.cache_log.lines().skip(1).map(|line| line.splitn(5, ',').last().unwrap_or_default());
    let expected = [
        "0x10010000,0x1001000,0,0,0,compulsory,",
        "0x10010004,0x1001000,0,4,0,hit,",
        "0x10010008,0x1001000,1,0,0,compulsory,",
        "0x1001000c,0x1001000,1,4,0,hit,",
        "0x10010010,0x1001001,0,0,0,compulsory,0x1001000",
        "0x10010014,0x1001001,0,4,0,hit,",
    ];
    assert_eq!(fields.collect::<Vec<_>>(), expected);
    let store =
        ran.profile.lines().find(|line| line.ends_with("program.s:13")).ok_or("no store")?;
    assert!(store.contains(" 6    50.0%"), "{}", ran.profile);
    Ok(())
}
