//! `rvkit test` on programs with sidecars and `CHECK` lines.

use libtest_mimic::{Failed, Trial};

use crate::sandbox::{Sandbox, printing};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_failure_shows_a_diff_and_a_command_that_repeats_it,
        sidecars_may_be_saved_on_windows,
        berkeleys_files_are_read_as_they_are,
        check_lines_are_held_to,
        a_program_with_no_expectation_never_passes,
        a_runaway_case_fails_alone,
        a_case_cannot_read_its_expectation_or_a_rival,
        no_case_finds_the_files_of_another,
        blessing_makes_a_case_pass,
        shards_cover_the_suite_once,
        reports_keep_text_as_text,
    ]
}

const DOUBLE: &str =
    "li a7, 5\necall\nadd a0, a0, a0\nli a7, 1\necall\nli a0, 3\nli a7, 93\necall\n";

fn a_failure_shows_a_diff_and_a_command_that_repeats_it() -> Result<(), Failed> {
    let folder = Sandbox::with(&[
        ("t/naïve one.s", &printing(r"a\nb\n")),
        ("t/naïve one.out", "a\nc\n"),
        ("t/right.s", &printing("a")),
        ("t/right.out", "a"),
    ]);
    let said = folder.rvkit("test t -O0").expect(1, &["-c\n", "+b\n", "1 passed, 1 failed"]);
    let command = said.stderr.split_once("to repeat: rvkit ").unwrap().1.lines().next().unwrap();
    assert!(command.ends_with("-O0"), "{command}");
    folder.rvkit(command).expect(1, &["line 2, column 1", "0 passed, 1 failed"]);
    Ok(())
}

fn sidecars_may_be_saved_on_windows() -> Result<(), Failed> {
    let folder = Sandbox::with(&[
        ("a.s", DOUBLE),
        ("a.in", "\u{feff}21\r\n"),
        ("a.out", "\u{feff}42\r\n"),
        ("a.status", "\u{feff}3\r\n"),
        ("a.flags", "\u{feff}--dialect rars\r\n"),
        ("b.s", "subi a0, a0, 1"),
        ("b.status", "reject\r\n"),
    ]);
    folder.rvkit("test .").expect(0, &["2 passed"]);
    folder.write("a.status", "4");
    folder.write("b.s", DOUBLE);
    folder.rvkit("test .").expect(1, &["the status is 3, not 4", "should be rejected"]);
    std::fs::write(folder.path("a.out"), b"\xff\xfe4\x002\0")?;
    folder.rvkit("test a.s").expect(1, &["a.out: it is UTF-16"]);
    Ok(())
}

fn berkeleys_files_are_read_as_they_are() -> Result<(), Failed> {
    let folder = Sandbox::with(&[
        ("a.py", "print(len(input()))\nprint(1 // 0)\n"),
        ("a.py.in", "abc\n"),
        ("a.py.ast.typed.s.result", "4\nDivision by zero\nExited with error code 2\n"),
    ]);
    folder.rvkit("test .").expect(0, &["1 passed"]);
    folder.write("a.py.ast.typed.s.result", "4\nDivision by zero\n");
    folder.rvkit("test .").expect(1, &["the status is 2, not 0"]);
    Ok(())
}

fn check_lines_are_held_to() -> Result<(), Failed> {
    let run = "# RUN: choco-opt -p all -t riscv %s > %t && echo \"hi\" | riscv-interpreter %t | filecheck %s";
    let program = |expected| format!("{run}\nprint(input() + \"!\")\n# CHECK: {expected}\n");
    let folder = Sandbox::with(&[("a.choc", &program("hi!")), ("b.choc", &program("ho!"))]);
    folder
        .rvkit("test .")
        .expect(1, &["b.choc:3: `CHECK: ho!` does not match", "1 passed, 1 failed"]);
    Ok(())
}

fn a_program_with_no_expectation_never_passes() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("t/a.s", &printing("")), ("empty/notes.txt", "")]);
    folder.rvkit("test t").expect(1, &["a.s: it has no expectation", "0 passed", "no test case"]);
    folder.rvkit("test t/a.s").expect(1, &["it has no expectation"]);
    folder.rvkit("test empty").expect(1, &["no test case"]);
    folder.write("t/a.out", "");
    folder.rvkit("test t --filter b.s").expect(1, &["no test case"]);
    Ok(())
}

fn a_runaway_case_fails_alone() -> Result<(), Failed> {
    let folder = Sandbox::with(&[
        ("loops.s", "again: j again"),
        ("floods.s", "li a7, 1\nagain: ecall\nj again"),
        ("sleeps.s", "_start: la a0, t\nli a7, 101\necall\n.data\nt: .word 1000, 0, 0, 0"),
        ("sleeps.flags", "--timeout 0.05"),
        ("faults.s", "lw a0, 0(zero)"),
        ("broken.s", "addi a0"),
        ("hoards.s", ".bss\n.zero 300 << 20\n.text\nnop"),
        ("right.s", &printing("")),
    ]);
    for name in ["hoards", "loops", "floods", "sleeps", "faults", "broken", "right"] {
        folder.write(&format!("{name}.out"), "");
    }
    let causes = [
        "step limit",
        "output limit",
        "time limit",
        "cannot load",
        "does not build",
        "memory limit",
    ];
    folder
        .rvkit("test . --max-steps 100000 --max-output 1K")
        .expect(1, &causes)
        .expect(1, &["1 passed, 6 failed"]);
    Ok(())
}

fn a_case_cannot_read_its_expectation_or_a_rival() -> Result<(), Failed> {
    let pasting = |name| format!(".data\n.incbin \"{name}\"\n");
    let folder = Sandbox::with(&[
        ("t/honest.s", &format!(".include \"shared.inc\"\n{}", printing("secret"))),
        ("t/shared.inc", "nop\n"),
        ("t/own.s", &pasting("own.out")),
        ("t/rival.s", ".include \"honest.s\"\n"),
        ("t/above.s", &pasting("../answers.txt")),
        ("answers.txt", "secret"),
    ]);
    let path = folder.path("t/opens.out");
    let opens = "\n.text\nla a0, name\nli a1, 0\nli a7, 1024\necall\nli a7, 1\necall\n";
    folder.write("t/opens.s", &format!(".data\nname: .asciz \"{}\"{opens}", path.display()));
    for name in ["honest", "own", "rival", "above"] {
        folder.write(&format!("t/{name}.out"), "secret");
    }
    folder.write("t/opens.out", "-1");
    let refusals =
        ["cannot read an expectation", "cannot read another", "only from its own folder"];
    let said = folder.rvkit("test t").expect(1, &refusals).expect(1, &["2 passed, 3 failed"]);
    assert!(!said.stderr.contains("secret"), "{}", said.stderr);
    Ok(())
}

fn no_case_finds_the_files_of_another() -> Result<(), Failed> {
    let open =
        |flags| format!("la a0, name\nli a1, {flags}\nli a7, 1024\necall\nli a7, 1\necall\n");
    let program =
        format!(".data\nname: .asciz \"left\"\n.text\n{}{}# CHECK: -13\n", open(0), open(1));
    let folder = Sandbox::with(&[("a.s", &program), ("b.s", &program)]);
    folder.rvkit("test . -j1").expect(0, &["2 passed"]);
    Ok(())
}

fn blessing_makes_a_case_pass() -> Result<(), Failed> {
    let folder = Sandbox::with(&[
        ("new.s", DOUBLE),
        ("new.in", "4"),
        ("stale.s", &printing("b")),
        ("stale.out", "a"),
        ("stale.status", "1"),
        ("faults.s", "lw a0, 0(zero)"),
        ("faults.out", "kept"),
    ]);
    folder.rvkit("test . --bless").expect(1, &["1 failed, 2 blessed"]);
    assert_eq!(
        ["new.out", "new.status", "faults.out"].map(|it| folder.read(it)),
        ["8", "3\n", "kept"]
    );
    folder.rvkit("test new.s stale.s").expect(0, &["2 passed"]);
    Ok(())
}

fn shards_cover_the_suite_once() -> Result<(), Failed> {
    let folder = Sandbox::with(&[]);
    let mut names = Vec::new();
    for index in 0..7 {
        folder.write(&format!("t/{index}.s"), &format!("{}# CHECK: a\n", printing("a")));
    }
    for shard in 1..=3 {
        folder.rvkit(&format!("test t --shard {shard}/3 --json r.json")).expect(0, &[]);
        let report: serde_json::Value = serde_json::from_str(&folder.read("r.json"))?;
        names.extend(report["cases"].as_array().unwrap().iter().map(|it| it["name"].to_string()));
    }
    names.sort();
    assert_eq!(names, (0..7).map(|index| format!("\"t/{index}.s\"")).collect::<Vec<_>>());
    folder.rvkit("test t --shard 0/3").expect(2, &["I/N"]);
    Ok(())
}

fn reports_keep_text_as_text() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a&b.s", &printing("</failure>\x1b[2J")), ("a&b.out", "")]);
    let said = folder.rvkit("test . --junit r.xml --json r.json").expect(1, &["␛[2J"]);
    let xml = folder.read("r.xml");
    assert!(!said.stderr.contains('\x1b') && !xml.contains('\x1b'));
    assert!(xml.contains("a&amp;b.s") && xml.contains("failures=\"1\""), "{xml}");
    assert_eq!(xml.matches("</failure>").count(), 1);
    let report: serde_json::Value = serde_json::from_str(&folder.read("r.json"))?;
    assert_eq!(report["cases"][0]["result"], "failed");
    Ok(())
}
