//! The garbage collector: its cases hold at every level and on QEMU, and so does its memory bound.

use libtest_mimic::{Failed, Trial};

use crate::support::{self, QEMU, output, rvkit, stdout};

const CASES: &str = "tests/cases/collector";
const LEVELS: [&str; 3] = ["-O0", "-O2", "-Os"];

pub fn trials() -> Vec<Trial> {
    let cases = |level| {
        let run = move || stdout(&mut rvkit(["test", CASES, level])).map(drop);
        Trial::test(format!("collector cases at {level}"), run)
    };
    let on_qemu = || stdout(&mut rvkit(["test", CASES, "--against", "qemu"])).map(drop);
    let others = [
        support::trial("collector cases on QEMU", &[QEMU], on_qemu),
        Trial::test("collector serves a third of the memory limit", a_third_of_the_limit),
    ];
    LEVELS.into_iter().map(cases).chain(others).collect()
}

fn a_third_of_the_limit() -> Result<(), Failed> {
    for seed in support::seeds(0..6) {
        let limit = fastrand::Rng::with_seed(seed).u32(64 << 10..1 << 20);
        let level = LEVELS[seed as usize % LEVELS.len()];
        let mut command = rvkit(["run", "tests/chocopy/bounded_live_data.py", level]);
        command.args(["--max-memory", &limit.to_string()]);
        let ran = output(&mut command, format!("{seed}\n{}\n", limit / 3).as_bytes())?;
        assert_eq!(String::from_utf8_lossy(&ran.stdout), "0\n", "seed {seed}, {limit} bytes");
    }
    Ok(())
}
