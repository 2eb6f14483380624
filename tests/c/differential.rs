//! The small C library against the host's, on seeded random formats, numbers and heaps.

use std::fmt::Write;
use std::process::Command;

use libtest_mimic::{Failed, Trial};

use crate::QEMU_64;
use crate::sandbox::{Said, Sandbox};
use crate::support::{self, GCC, QEMU};

const HOST_GCC: &str = "gcc";
const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c/programs");

/// For each calling convention, the least that it needs, and an emulator.
pub const MACHINES: [(&str, &str, &str); 6] = [
    ("ilp32", "rv32im", QEMU),
    ("ilp32f", "rv32imf", QEMU),
    ("ilp32d", "rv32imfd", QEMU),
    ("lp64", "rv64im", QEMU_64),
    ("lp64f", "rv64imf", QEMU_64),
    ("lp64d", "rv64gc", QEMU_64),
];

pub fn trials() -> Vec<Trial> {
    let trial = |program: &'static str| {
        let name = format!("differential::{program}");
        support::trial(name, &[GCC, HOST_GCC, QEMU, QEMU_64], move || agrees_with_the_host(program))
    };
    ["printf", "scanf", "memory"].map(trial).into()
}

fn agrees_with_the_host(program: &str) -> Result<(), Failed> {
    let folder = Sandbox::with(&[]);
    let compile = |compiler: &str, words: &[&str]| {
        let mut command = Command::new(compiler);
        command.args(["-w", "-fno-builtin", &format!("{PROGRAMS}/{program}.c")]).args(words);
        support::stdout(command.current_dir(folder.path("")))
    };
    compile(HOST_GCC, &["-o", "host"])?;
    for (seed, (abi, march, qemu)) in support::seeds(0..6).zip(MACHINES.into_iter().cycle()) {
        compile(
            GCC,
            &["-S", "-O1", &format!("-march={march}"), &format!("-mabi={abi}"), "-o", "a.s"],
        )?;
        folder.rvkit(&format!("build --march {march} a.s -o a")).expect(0, &[]);
        let mut on_qemu = Command::new(qemu);
        on_qemu.arg(folder.path("a"));
        let on_rvkit = folder.command(&format!("run --march {march} a"));
        for (rounds, mut command) in
            [(300, on_qemu), (50, on_rvkit), (10, folder.command("run --check a"))]
        {
            let input = input(seed, rounds);
            let expected = Said::by(&mut Command::new(folder.path("host")), &input).expect(0, &[]);
            let actual = Said::by(&mut command, &input).expect(0, &[]);
            assert!(expected.stdout.lines().count() > rounds);
            for (actual, expected) in actual.stdout.lines().zip(expected.stdout.lines()) {
                assert_eq!(actual, expected, "seed {seed}, {abi}, {command:?}");
            }
            assert_eq!(actual.stdout.len(), expected.stdout.len(), "seed {seed}, {abi}");
        }
    }
    Ok(())
}

/// It ends a little before the rounds do.
fn input(seed: u64, rounds: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut text = format!("{} {rounds}\n", random.u32(..));
    for line in 2..rounds {
        writeln!(text, "{} word{line}", random.i32(..)).expect("a String takes any text");
    }
    text
}
