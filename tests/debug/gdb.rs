//! The remote stub, driven by real gdb.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use libtest_mimic::{Failed, Trial};

use crate::support;

pub const GDB: &str = "gdb-multiarch";

pub fn trials() -> Vec<Trial> {
    vec![
        support::trial("gdb::both_ways", &[GDB], both_ways),
        support::trial("gdb::a_fault", &[GDB], a_fault),
    ]
}

/// Runs `elf` under gdb's `commands`, the last of which must let go of it. Returns what gdb
/// printed, and how the guest ended.
pub fn drive(elf: &Path, commands: &[impl AsRef<str>]) -> Result<(String, Output), Failed> {
    let mut stub = support::rvkit(["run", "--gdb", "0"])
        .arg(elf)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let mut notices = BufReader::new(stub.stderr.take().ok_or("no standard error")?).lines();
    let notice = notices.next().ok_or("no notice")??;
    let connect = notice
        .strip_prefix("waiting for gdb: ")
        .filter(|it| it.contains(" 127.0.0.1:"))
        .ok_or(notice.as_str())?;

    let mut gdb = Command::new(GDB);
    gdb.args(["-batch", "-nx", "-iex", "set debuginfod enabled off", "-ex", connect]).arg(elf);
    let commands = commands.iter().flat_map(|command| ["-ex", command.as_ref()]);
    let output = support::output(gdb.args(commands), b"")?;
    let transcript = String::from_utf8(output.stdout)? + &String::from_utf8(output.stderr)?;
    Ok((transcript, stub.wait_with_output()?))
}

/// Gives gdb each command, and expects the words beside them in order. Returns the guest's
/// output and status.
fn session(source: &str, dialogue: &[(&str, &str)]) -> Result<(String, Option<i32>), Failed> {
    let elf = tempfile::NamedTempFile::new()?.into_temp_path();
    support::stdout(support::rvkit(["build", source, "-o"]).arg(&elf))?;
    let (transcript, guest) = drive(&elf, &Vec::from_iter(dialogue.iter().map(|it| it.0)))?;
    let mut rest = transcript.as_str();
    for (command, wanted) in dialogue {
        let Some((_, after)) = rest.split_once(wanted) else {
            return Err(format!("`{command}` did not give `{wanted}` in\n{transcript}").into());
        };
        rest = after;
    }

    Ok((String::from_utf8(guest.stdout)?, guest.status.code()))
}

fn both_ways() -> Result<(), Failed> {
    let dialogue = [
        ("break squares.s:13", "line 13"),
        ("continue", "Breakpoint 1"),
        ("delete", ""),
        ("watch *(int *)($s0 + 8)", "Watchpoint 2"),
        ("continue", "New value = 4"),
        ("print $s1", "= 2"),
        ("next", ""),
        ("reverse-continue", "New value = 0"),
        ("frame", "sw   a0, 0(t0)"),
        ("delete", ""),
        ("reverse-stepi", "add  t0, t0, s0"),
        ("set $a0 = 104", ""),
        ("continue", "exited normally"),
    ];
    assert_eq!(session("examples/squares.s", &dialogue)?, ("114".to_owned(), Some(0)));
    Ok(())
}

fn a_fault() -> Result<(), Failed> {
    let dialogue = [
        ("continue", "SIGSEGV"),
        ("reverse-stepi", "call first"),
        ("reverse-continue", "No more reverse-execution history"),
        ("detach", "detached"),
    ];
    assert_eq!(session("tests/debug/faults/null.s", &dialogue)?.1, Some(139));
    Ok(())
}
