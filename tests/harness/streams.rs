//! A guest's streams and files, through `rvkit run`.

use std::io::{Read, Write};
use std::process::{Child, Stdio};

use libtest_mimic::{Failed, Trial};

use crate::sandbox::{Said, Sandbox};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_prompt_appears_before_a_read_blocks,
        a_time_limit_ends_a_blocked_read,
        a_closed_pipe_ends_the_run_quietly,
        input_from_a_file_never_comes_up_short,
        files_are_opened_only_beneath_allowed_folders,
        a_call_that_is_not_served_is_named,
    ]
}

const ASKS: &str = "li a0, '?'\nli a7, 11\necall\nli a7, 5\necall\nli a7, 93\necall\n";

fn spawn(folder: &Sandbox, words: &str) -> std::io::Result<Child> {
    folder
        .command(words)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
}

fn a_prompt_appears_before_a_read_blocks() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.s", ASKS)]);
    let mut child = spawn(&folder, "run a.s --timeout 60")?;
    child.stdout.as_mut().unwrap().read_exact(&mut [0])?;
    child.stdin.as_mut().unwrap().write_all(b"7\n")?;
    assert_eq!(child.wait()?.code(), Some(7));
    Ok(())
}

fn a_time_limit_ends_a_blocked_read() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.s", ASKS)]);
    let mut child = spawn(&folder, "run a.s --timeout 0.05")?;
    let _still_open = child.stdin.take();
    let output = child.wait_with_output()?;
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(124), &b"?"[..]));
    Ok(())
}

fn a_closed_pipe_ends_the_run_quietly() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.s", "li a7, 1\nagain: ecall\nj again")]);
    let mut child = spawn(&folder, "run a.s --timeout 60")?;
    drop(child.stdout.take());
    let output = child.wait_with_output()?;
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(141), &b""[..]));
    Ok(())
}

fn input_from_a_file_never_comes_up_short() -> Result<(), Failed> {
    let count_full_reads = ".data\nbuffer: .space 1000\n.text\n\
        again: addi s0, s0, 1\nli a0, 0\nla a1, buffer\nli a2, 1000\nli a7, 63\necall\nbeq a0, a2, again\n\
        mv a0, s0\nli a7, 93\necall\n";
    let folder = Sandbox::with(&[("a.s", count_full_reads)]);
    Said::by(&mut folder.command("run a.s"), &"x".repeat(200_000)).expect(201, &[]);
    Ok(())
}

fn files_are_opened_only_beneath_allowed_folders() -> Result<(), Failed> {
    let opens_its_argument = "lw a0, 0(a1)\nli a1, 0\nli a7, 1024\necall\nli a7, 1\necall\n";
    let folder = Sandbox::with(&[("work/a.s", opens_its_argument), ("other/data", "")]);
    let open = |flags: &str, name: &str| {
        let mut command = folder.command(&format!("run a.s {flags} --"));
        Said::by(command.arg(name).current_dir(folder.path("work")), "").stdout
    };
    let outside = folder.path("other/data").display().to_string();
    assert_eq!([open("", "a.s"), open("", "../work/a.s")], ["3", "3"]);
    assert_eq!([open("", "../other/data"), open("", &outside), open("", ".")], ["-1"; 3]);
    let allowed = "--allow-dir ../other";
    assert_eq!([open(allowed, "../other/data"), open(allowed, &outside)], ["3", "3"]);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../other", folder.path("work/link"))?;
        assert_eq!(open("", "link/data"), "-1");
    }
    Ok(())
}

fn a_call_that_is_not_served_is_named() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.s", "li a7, 35\necall")]);
    folder.rvkit("run a.s --dialect gnu").expect(159, &["unlinkat", "--dialect rars"]);
    Ok(())
}
