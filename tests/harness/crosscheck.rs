//! rvkit against real QEMU and Spike.
//!
//! `RVKIT_SEEDS=0..10000 cargo test --release --test harness random` makes the long run.

use libtest_mimic::{Failed, Trial};
use rvkit::generate::{Options, generate};

use crate::sandbox::{Said, Sandbox};
use crate::support::{self, QEMU};

pub fn trials() -> Vec<Trial> {
    let mut trials = crate::trials![a_missing_peer_says_how_to_install_it];
    #[cfg(unix)]
    trials.push(support::trial(
        "crosscheck::a_planted_difference_is_caught",
        &[QEMU],
        a_planted_difference_is_caught,
    ));
    #[cfg(unix)]
    trials.extend(crate::trials![a_peer_that_did_not_start_is_an_error]);
    for (peer, tool) in [("qemu", QEMU), ("spike", "spike")] {
        let tests = [
            ("random_programs", random_programs as fn(_) -> _),
            ("system_calls", system_calls),
            ("a_trap_handler", a_trap_handler),
        ];
        for (name, test) in tests {
            let trial =
                support::trial(format!("crosscheck::{name}_on_{peer}"), &[tool], move || {
                    test(peer)
                });
            // No distribution packages Spike, so even CI may lack it.
            trials.push(if peer == "spike" {
                trial.with_ignored_flag(which::which(tool).is_err())
            } else {
                trial
            });
        }
    }
    trials
}

/// Older versions of QEMU have no Zicond.
const ARCHES: [&str; 6] =
    ["rv32im", "rv32gc_zba_zbb_zbs", "rv64gc_zba_zbb_zbs", "rv32if", "rv64im", "rv32g"];

fn random_programs(peer: &'static str) -> Result<(), Failed> {
    let folder = Sandbox::with(&[]);
    for seed in support::seeds(0..24) {
        let arch = ARCHES[seed as usize / 2 % ARCHES.len()].parse()?;
        folder.write("random.s", &generate(seed, Options { arch, is_hosted: true, length: 60 }));
        // Half are bare, so that QEMU runs the boot code too.
        let target = if seed % 2 == 0 { "linux" } else { "bare" };
        let said = folder
            .rvkit(&format!("crosscheck random.s --against {peer} --lockstep --target {target}"));
        assert_eq!(said.status, 0, "seed {seed}: {}", said.stderr);
    }
    Ok(())
}

/// The shim and Spike's kernel give what rvkit gives.
fn system_calls(peer: &'static str) -> Result<(), Failed> {
    let mut command =
        support::rvkit(["test", "tests/cases/system/portable", "--lockstep", "--against", peer]);
    let said = Said::by(&mut command, "").expect(0, &["agreed in lockstep"]);
    assert!(!said.stderr.contains("could not"), "{}", said.stderr);
    Ok(())
}

/// A program in machine mode runs on Spike as it is. QEMU's user mode cannot run it.
fn a_trap_handler(peer: &'static str) -> Result<(), Failed> {
    let program = |csr: &str| {
        format!(
            ".globl _start, tohost, fromhost\n_start: la t0, handler\ncsrw mtvec, t0\necall\n\
             handler: csrr t1, {csr}\ncsrr a0, mcause\nslli a0, a0, 1\naddi a0, a0, 1\n\
             sw a0, tohost, t0\n1: j 1b\n.data\n.balign 64\ntohost: .dword 0\nfromhost: .dword 0\n"
        )
    };
    let files = [("a.s", &*program("mepc")), ("a.status", "11"), ("b.s", &program("marchid"))];
    let folder = Sandbox::with(&files);
    let compare = |words: &str| folder.rvkit(&format!("{words} --against {peer}"));
    if peer == "qemu" {
        compare("crosscheck a.s").expect(1, &["only with Spike"]);
        return Ok(());
    }
    compare("crosscheck a.s").expect(0, &["status (11)"]);
    compare("test a.s --lockstep").expect(0, &["agreed in lockstep"]);
    compare("crosscheck b.s --lockstep").expect(1, &["b.s:5", "spike    writes 0x00000005 to t1"]);
    Ok(())
}

/// Real QEMU is given a program with one other constant, in a register that is never used.
#[cfg(unix)]
fn a_planted_difference_is_caught() -> Result<(), Failed> {
    let program = |unused, status| {
        format!(".globl _start\n_start: nop\nli t3, {unused}\nli a0, {status}\nli a7, 93\necall\n")
    };
    let folder = Sandbox::with(&[
        ("a.s", &program(5, 0)),
        ("dead.s", &program(6, 0)),
        ("live.s", &program(5, 1)),
    ]);
    let (qemu, planted) = (which::which(QEMU)?, folder.path("planted"));
    let wrapper = format!(
        "case $1 in -d) set -- $1 $2 $3 $4;; *) set --;; esac\nexec '{}' \"$@\" '{}'\n",
        qemu.display(),
        planted.display()
    );
    folder.write_script("bin/qemu-riscv32", &wrapper);
    let compare = |source: &str, flags: &str| {
        folder.rvkit(&format!("build {source} -o planted")).expect(0, &[]);
        let mut command = folder.command(&format!("crosscheck a.s --against qemu {flags}"));
        Said::by(command.env("PATH", folder.path("bin")), "")
    };
    compare("a.s", "--lockstep").expect(0, &["agree at every step"]);
    compare("dead.s", "").expect(0, &["agree"]);
    compare("dead.s", "--lockstep")
        .expect(1, &["after instruction 2", "a.s:3", "* t3   00000005 00000006"]);
    compare("live.s", "").expect(1, &["end differently", "status 1"]);
    Ok(())
}

/// A peer that gives up with the very status that the program has does not agree with it.
#[cfg(unix)]
fn a_peer_that_did_not_start_is_an_error() -> Result<(), Failed> {
    let program = ".globl _start\n_start: li a0, 1\nli a7, 93\necall\n";
    let folder = Sandbox::with(&[("a.s", program), ("a.status", "1")]);
    for (peer, tool) in [("qemu", QEMU), ("spike", "spike")] {
        folder.write_script(&format!("bin/{tool}"), "echo no such processor >&2; exit 1");
        let message = format!("{peer} did not start the program: no such processor");
        for (words, status) in
            [("crosscheck a.s", 1), ("crosscheck a.s --lockstep", 1), ("test .", 3)]
        {
            let mut command = folder.command(&format!("{words} --against {peer}"));
            Said::by(command.env("PATH", folder.path("bin")), "").expect(status, &[&message]);
        }
    }
    Ok(())
}

fn a_missing_peer_says_how_to_install_it() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.s", "nop"), ("a.out", "")]);
    let without_tools = |words| Said::by(folder.command(words).env("PATH", folder.path("")), "");
    without_tools("crosscheck a.s --against qemu").expect(1, &["apt install qemu-user"]);
    without_tools("test . --against spike").expect(1, &["riscv-isa-sim"]);
    Ok(())
}
