//! A C program, linked by rvkit with picolibc and the runtime's start-up code.

use std::process::Command;

use libtest_mimic::{Failed, Trial};

use crate::sandbox::{Said, Sandbox};
use crate::support::{self, GCC, QEMU};

pub fn trials() -> Vec<Trial> {
    vec![support::trial("picolibc::a_c_program_runs", &[GCC, QEMU], a_c_program_runs)]
}

const PICOLIBC: &str = "/usr/lib/picolibc/riscv64-unknown-elf";

fn a_c_program_runs() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.c", include_str!("hosted.c"))]);
    let gcc = |args: &[&str]| {
        let mut command = Command::new(GCC);
        command.args([
            "-march=rv32im",
            "-mabi=ilp32",
            "-O2",
            "-isystem",
            &format!("{PICOLIBC}/include"),
        ]);
        support::stdout(command.args(args).current_dir(folder.path("")))
    };
    gcc(&["-c", "a.c"])?;
    let libgcc = gcc(&["-print-libgcc-file-name"])?;
    folder
        .rvkit(&format!("build a.o {PICOLIBC}/lib/rv32im/ilp32/libc.a {libgcc} -o a"))
        .expect(0, &[]);

    let mut qemu = Command::new(QEMU);
    qemu.args(["a", "note.txt"]).current_dir(folder.path(""));
    for mut command in [folder.command("run a -- note.txt"), qemu] {
        let said = Said::by(&mut command, "20 22\n").expect(3, &["to stderr"]);
        assert_eq!(
            said.stdout,
            "constructed\n42 2.50\nread back: 42\nmissing: 1\ntoo long: 1\ncreated: 1\n\
             alive: 1\ntime: 1\nat exit"
        );
    }
    Ok(())
}
