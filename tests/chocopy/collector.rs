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
        Trial::test("collector waits for a routine with no stack map", no_stack_map),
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

/// The replacement allocates several times the first heap, while `main` holds a list.
fn no_stack_map() -> Result<(), Failed> {
    let routine = ".globl _print_int\n_print_int:\naddi sp, sp, -16\nsw ra, 0(sp)\n\
                   li a0, 4000\ncall _malloc\nlw ra, 0(sp)\naddi sp, sp, 16\nret\n";
    let program = "a: [int] = None\nwhile a is None or a[0] < 8000:\n    \
                   a = [1 if a is None else a[0] + 1]\n    print(0)\nprint(a[0] == 8000)\n";
    let folder = tempfile::tempdir()?;
    for (name, text) in [("a.py", program), ("print.s", routine)] {
        std::fs::write(folder.path().join(name), text)?;
    }
    for level in LEVELS {
        let mut command = rvkit(["run", "a.py", "print.s", level]);
        assert_eq!(stdout(command.current_dir(&folder))?, "True\n", "{level}");
    }
    Ok(())
}
