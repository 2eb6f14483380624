//! No submission gets a mark that it has not earned, or loses one through another's fault.

use libtest_mimic::{Failed, Trial};

use crate::sandbox::{Said, Sandbox, printing};

pub fn trials() -> Vec<Trial> {
    #[allow(unused_mut, reason = "only Linux has more")]
    let mut trials = crate::trials![
        a_program_with_no_code_fails,
        a_missing_program_is_not_a_rejected_one,
        nothing_in_a_submission_switches_its_checks_off,
        the_teacher_can_waive_a_rule,
        a_costly_submission_fails_alone,
        a_failure_of_the_graders_is_no_zero,
        a_driver_that_does_not_assemble_is_no_zero,
    ];
    #[cfg(target_os = "linux")]
    trials.extend(crate::trials![
        a_submission_that_makes_rvkit_abort_fails_alone,
        a_full_disk_is_no_zero,
        names_that_are_not_text_stay_apart,
    ]);
    trials
}

const EXITS: &str = "version = 1\n[[case]]\nname = 'c'\nexpect.status = 0\n";

/// Grades the folder `in`, and gives each row's name and total.
#[track_caller]
fn marks(folder: &Sandbox, flags: &str, status: i32) -> String {
    folder.rvkit(&format!("test c.toml --submissions in --csv g.csv {flags}")).expect(status, &[]);
    totals(folder)
}

fn totals(folder: &Sandbox) -> String {
    let table = folder.read("g.csv");
    let rows =
        table.lines().skip(1).map(|row| row.split(',').take(2).collect::<Vec<_>>().join("="));
    rows.collect::<Vec<_>>().join(" ")
}

fn a_program_with_no_code_fails() -> Result<(), Failed> {
    let folder = Sandbox::with(&[
        ("c.toml", EXITS),
        ("in/data.s", ".data\nx: .word 1\n"),
        ("in/empty.py", "# nothing yet\n"),
        ("in/empty.s", ""),
        ("in/label.s", "# to do\n.text\nmain:\n"),
        ("in/nop.s", "nop\n"),
        ("driver.s", "li a7, 10\necall\n"),
        ("t/empty.s", "\n"),
        ("t/empty.status", "0"),
    ]);
    let expected = "data.s=0 empty.py=0 empty.s=0 label.s=0 nop.s=1";
    assert_eq!(marks(&folder, "", 1), expected);
    folder.write("c.toml", &format!("link = ['driver.s']\n{EXITS}"));
    assert_eq!(marks(&folder, "", 1), expected);
    folder.rvkit("test t").expect(1, &["has no code"]);
    Ok(())
}

fn a_missing_program_is_not_a_rejected_one() -> Result<(), Failed> {
    let cases = "version = 1\nprogram = 'p.s'\n[[case]]\nname = 'c'\nexpect.status = 'reject'\n";
    let folder =
        Sandbox::with(&[("c.toml", cases), ("in/bad/p.s", "addi"), ("in/none/notes.txt", "")]);
    assert_eq!(marks(&folder, "", 1), "bad=1 none=0");
    Ok(())
}

const CHECKED: &str =
    "version = 1\n[[case]]\nname = 'c'\ncall = 'f'\ncheck = true\nexpect.registers.a0 = 1\n";
const CLOBBERS: &str = ".globl f\nf: li s1, 1\nmv a0, s1\nret\n";
const USES_UNSET: &str = ".globl f\nf: add t1, t0, t0\nli a0, 1\nret\n";

fn nothing_in_a_submission_switches_its_checks_off() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("c.toml", CHECKED), ("in/right.s", "f: li a0, 1\nret\n")]);
    let disguises = [
        ".file 1 \"a.c\"\n",
        ".file 1 \"a.c\"\n.loc 1 1\n",
        ".ident \"GCC: 12.2.0\"\n",
        ".file 1 \"a.py\"\n.globl malloc\nmalloc:\n",
        ".section .text.other, \"ax\"\n.file 1 \"a.c\"\n.globl _start\n_start:\n",
    ];
    for (kind, mistake) in [("a", CLOBBERS), ("b", USES_UNSET)] {
        for (index, disguise) in disguises.iter().enumerate() {
            folder.write(&format!("in/{kind}{index}.s"), &format!("{disguise}{mistake}"));
        }
        folder.rvkit(&format!("build in/{kind}0.s -c -o in/{kind}.o")).expect(0, &[]);
        folder.rvkit(&format!("build in/{kind}2.s -o in/{kind}.elf")).expect(0, &[]);
    }
    let said = folder.rvkit("test c.toml --submissions in").expect(1, &["1 passed, 14 failed"]);
    assert_eq!(said.stderr.matches("the checks found a problem").count(), 14, "{}", said.stderr);
    Ok(())
}

fn the_teacher_can_waive_a_rule() -> Result<(), Failed> {
    let folder =
        Sandbox::with(&[("c.toml", CHECKED), ("in/a.s", CLOBBERS), ("in/b.s", USES_UNSET)]);
    assert_eq!(marks(&folder, "--waive unset", 1), "a.s=0 b.s=1");
    folder.write("c.toml", &format!("{CHECKED}waive = ['saved-register:f']\n"));
    assert_eq!(marks(&folder, "", 1), "a.s=1 b.s=0");
    folder.write("p.s", &format!("jal f\nli a7, 10\necall\n{CLOBBERS}"));
    folder.rvkit("run p.s --check --waive saved-register:g").expect(123, &[]);
    folder.rvkit("run p.s --check --waive saved-register:f").expect(0, &[]);
    folder.rvkit("run p.s --check --waive all").expect(2, &["saved-register"]);
    Ok(())
}

/// The assembler holds these 250 MB in memory.
const BLOATED: &str = "nop\n.data\n.fill 250000000, 1, 1\n";

fn a_costly_submission_fails_alone() -> Result<(), Failed> {
    let folder = Sandbox::with(&[
        ("c.toml", &format!("{EXITS}check = true\n")),
        ("in/a.s", &printing("")),
        ("in/bloated.s", BLOATED),
        ("in/sbrk.s", "again: li a0, 4\nli a7, 9\necall\nj again\n"),
        ("in/z.s", &printing("")),
    ]);
    folder
        .rvkit("test c.toml --submissions in --csv g.csv --max-memory 4M -j1")
        .expect(1, &["building the program reached the memory limit"]);
    assert_eq!(totals(&folder), "a.s=1 bloated.s=0 sbrk.s=0 z.s=1");
    Ok(())
}

/// Grades the folder `in` under a shell's `ulimit`.
#[cfg(target_os = "linux")]
fn graded_with_ulimit(folder: &Sandbox, limit: &str) -> Said {
    let script = format!("{limit}; exec \"$0\" test c.toml --submissions in --csv g.csv -j1");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_rvkit")]).current_dir(folder.path(""));
    Said::by(&mut shell, "")
}

#[cfg(target_os = "linux")]
fn a_submission_that_makes_rvkit_abort_fails_alone() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("c.toml", EXITS), ("in/b.s", BLOATED)]);
    ["a", "c", "d", "e"].iter().for_each(|it| folder.write(&format!("in/{it}.s"), &printing("")));
    graded_with_ulimit(&folder, "ulimit -d 200000").expect(1, &["ran out of memory or crashed"]);
    assert_eq!(totals(&folder), "a.s=1 b.s=0 c.s=1 d.s=1 e.s=1");
    Ok(())
}

#[cfg(target_os = "linux")]
fn a_full_disk_is_no_zero() -> Result<(), Failed> {
    let cases = format!("{EXITS}[[case]]\nname = 'given'\nfiles = ['large']\nexpect.status = 0\n");
    let folder =
        Sandbox::with(&[("c.toml", &cases), ("large", &"x".repeat(9000)), ("in/a.s", "nop")]);
    // A write past this limit either ends the process or, if the signal is ignored, fails.
    for limit in ["ulimit -f 4", "trap '' XFSZ; ulimit -f 4"] {
        graded_with_ulimit(&folder, limit).expect(3, &["not graded"]);
        assert!(folder.read("g.csv").ends_with("\na.s,,2,1,\n"), "{}", folder.read("g.csv"));
    }
    let writes = ".data\nname: .asciz \"f\"\n.space 9000\n.text\nla a0, name\nli a1, 1\nli a7, 1024\necall\n\
                  la a1, name\nli a2, 9000\nli a7, 64\necall\n";
    let folder = Sandbox::with(&[("c.toml", EXITS), ("in/a.s", writes)]);
    graded_with_ulimit(&folder, "trap '' XFSZ; ulimit -f 4").expect(3, &["not graded"]);
    Ok(())
}

fn a_driver_that_does_not_assemble_is_no_zero() -> Result<(), Failed> {
    let driver = "call f\nli a7, 10\necall\n";
    let folder = Sandbox::with(&[
        ("c.toml", &format!("link = ['driver.s']\n{EXITS}")),
        ("driver.s", driver),
        ("in/misnamed.s", ".globl g\ng: ret"),
        ("in/right.s", ".globl f\nf: ret"),
    ]);
    assert_eq!(marks(&folder, "", 1), "misnamed.s=0 right.s=1");
    folder.write("driver.s", &driver.replace("li", "lii"));
    assert_eq!(marks(&folder, "", 3), "misnamed.s= right.s=");
    Ok(())
}

fn a_failure_of_the_graders_is_no_zero() -> Result<(), Failed> {
    let cases = "version = 1\n[[case]]\nname = 'c'\nexpect.output_file = 'c.txt'\n";
    let folder = Sandbox::with(&[("c.toml", cases), ("c.txt", "a"), ("in/a.s", &printing("a"))]);
    let mut command = folder.command("test c.toml --submissions in --csv g.csv");
    Said::by(command.envs(["TMPDIR", "TMP"].map(|it| (it, folder.path("none")))), "")
        .expect(3, &[]);
    assert!(!folder.path("g.csv").exists());
    folder.rvkit("test c.toml --submissions in --csv none/g.csv").expect(3, &["cannot write"]);

    std::fs::write(folder.path("c.txt"), b"\xff\xfea\0")?;
    assert_eq!(marks(&folder, "--gradescope results", 3), "a.s=");
    assert!(!folder.path("results/a.s/results.json").exists());
    Ok(())
}

#[cfg(target_os = "linux")]
fn names_that_are_not_text_stay_apart() -> Result<(), Failed> {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let folder = Sandbox::with(&[("c.toml", EXITS), ("in/a.s", "nop")]);
    let programs = [(b"\xe8.s", "nop"), (b"\xe9.s", "addi")];
    for (name, text) in programs {
        std::fs::write(folder.path("in").join(OsStr::from_bytes(name)), text)?;
    }
    assert_eq!(marks(&folder, "--gradescope results", 1), r"a.s=1 \xe8.s=1 \xe9.s=0");
    assert_eq!(folder.path("results").read_dir()?.count(), 3);
    Ok(())
}
