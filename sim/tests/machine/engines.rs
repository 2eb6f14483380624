//! The translator against the interpreter, on random programs.

use rvkit_sim::{Engine, Image, Limits, Outcome, Perms};

use crate::guest::{DATA, DATA_SIZE, start};
use crate::{straight, sweeps, tangle};

/// Stops both engines at several steps, and compares all that can be seen. Returns how the program
/// ended, and the share of it that ran translated.
fn compare(generate: fn(u64) -> Vec<u8>, seed: u64) -> (Outcome, f64) {
    let mut random = fastrand::Rng::with_seed(!seed);
    let image = Image::parse(generate(seed)).unwrap();
    let eager = Engine::Eager([1, 2, 3, 10, 40][random.usize(..5)]);
    let [mut exact, mut fast] = [Engine::Interpret, eager].map(|engine| start(&image, engine, b""));
    // Memory that has a page this low cannot lie at the host's address 0.
    if random.bool() {
        for (machine, _) in [&mut exact, &mut fast] {
            machine.memory_mut().map(0x2000, 1, Perms::R).unwrap();
        }
    }
    let mut limit = 0;
    let mut outcome = Outcome::Stopped;
    for _ in 0..6 {
        let scale = random.u32(1..=14);
        limit += random.u64(..1 << scale) + random.u64(..4000);
        let [expected, found] = [&mut exact, &mut fast].map(|(machine, output)| {
            let outcome = machine.run(&Limits::steps(limit));
            let data = machine.memory().read_vec(DATA, DATA_SIZE).unwrap();
            (outcome, machine.cpu().clone(), output.take(), data)
        });
        assert_eq!((&found.0, &found.1), (&expected.0, &expected.1), "seed {seed}");
        assert!(found == expected, "seed {seed}: output or memory differs at step {limit}");
        outcome = found.0;
    }
    let stats = fast.0.translation_stats();
    assert_eq!(stats.unexplained_faults, 0, "seed {seed}");
    (outcome, stats.translated as f64 / fast.0.cpu().retired as f64)
}

/// `RVKIT_SEEDS=A..B` asks for other programs.
fn check(generate: fn(u64) -> Vec<u8>) {
    let results: Vec<_> =
        rvkit_isa::testing::seeds(0..1000).map(|seed| compare(generate, seed)).collect();
    let seeds = results.len();
    let faults = results.iter().filter(|(outcome, _)| matches!(outcome, Outcome::Faulted(_)));
    assert!((seeds / 50..seeds / 2).contains(&faults.count()), "some, not most, fault");
    if Engine::CAN_TRANSLATE {
        let share = results.iter().map(|(_, share)| share).sum::<f64>() / seeds as f64;
        assert!(share > 0.5, "only {share} of the instructions ran translated");
    }
}

#[test]
fn the_engines_agree_on_random_programs() {
    check(tangle::generate);
}

#[test]
fn the_engines_agree_on_fills_and_copies() {
    check(sweeps::generate);
}

#[test]
fn the_engines_agree_on_long_blocks() {
    check(straight::generate);
}
