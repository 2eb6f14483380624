//! How the commands name, read and replace files.

use libtest_mimic::{Failed, Trial};

use crate::sandbox::{Said, Sandbox};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_name_may_have_capitals_spaces_and_accents,
        a_case_reads_the_same_however_it_was_saved,
        an_input_is_never_overwritten,
        no_output_replaces_a_file_of_another_kind,
        an_output_replaces_its_own_kind,
        lost_output_is_a_failure,
        a_failed_build_leaves_the_earlier_output,
        a_file_in_shared_memory_is_replaced_like_any_other,
    ]
}

const PRINTS_7: &str = "li a0, 7\nli a7, 1\necall\n";

fn a_name_may_have_capitals_spaces_and_accents() -> Result<(), Failed> {
    let programs = [("é x/A B.ASM", PRINTS_7), ("é x/C.PY", "print(7)")];
    let folder = Sandbox::with(&programs);
    for (name, _) in programs {
        assert_eq!(folder.rvkit(&format!("run '{name}'")).expect(0, &[]).stdout.trim(), "7");
        folder.rvkit(&format!("fmt '{name}'")).expect(0, &[]);
    }
    folder.write("é x/A B.out", "7");
    folder.write("é x/C.out", "7");
    folder.rvkit("test .").expect(0, &["2 passed"]);
    Ok(())
}

fn a_case_reads_the_same_however_it_was_saved() -> Result<(), Failed> {
    let echo = "print(input() + input())\n";
    let case = "version = 1\nprogram = 'a.py'\n[[case]]\nname = 'é'\ninput = '''\nx\ny\n'''\n\
                expect.output = '''\nx\ny\n'''\n";
    let files = [
        ("a.py", echo),
        ("a.in", "x\ny\n"),
        ("a.out", "x\ny\n"),
        ("a.status", "0\n"),
        ("a.flags", "-O0\n--check\n"),
        ("b.py", "print(1)\nprint(2)\n# CHECK: 1\n# CHECK-NEXT: 2\n"),
        ("c.TOML", case),
    ];
    let folder = Sandbox::with(&[]);
    for (name, text) in files {
        folder.write(name, &format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    folder.rvkit("test .").expect(0, &["3 passed"]);
    for (name, text) in files {
        let is_data = name.ends_with(".in") || name.ends_with(".out");
        folder.write(name, &text.trim_end().replace('\n', if is_data { "\n" } else { "\r" }));
    }
    folder.rvkit("test .").expect(0, &["3 passed"]);
    Ok(())
}

fn an_input_is_never_overwritten() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.s", ".include \"b.s\"\n"), ("b.s", PRINTS_7)]);
    folder.rvkit("build a.s -o ./b.s").expect(1, &["it is one of the inputs"]);
    folder.rvkit("run a.s --stats b.s").expect(125, &["it is one of the inputs"]);
    assert_eq!(folder.read("b.s"), PRINTS_7);

    folder.write("c.s", "nop\n.data\n.incbin \"data\"\n");
    folder.write("data", "kept");
    folder.rvkit("build c.s -o data").expect(1, &["it is one of the inputs"]);
    folder.write("b.out", "7");
    for input in ["b.s", "b.out"] {
        folder.rvkit(&format!("test . --json {input}")).expect(2, &["it is one of the inputs"]);
    }
    folder.rvkit("test a.s b.s --shard 1/2 --json b.s").expect(2, &["it is one of the inputs"]);
    folder.rvkit("test . --filter a.s --json b.out").expect(2, &["it is one of the inputs"]);
    assert_eq!(["data", "b.s", "b.out"].map(|name| folder.read(name)), ["kept", PRINTS_7, "7"]);
    Ok(())
}

fn no_output_replaces_a_file_of_another_kind() -> Result<(), Failed> {
    let kept = ["main.s", "B.ASM", "c.py", "d.c", "cases.toml", "main.out", "main.in", "lib.a"];
    let folder = Sandbox::with(&[("a.s", PRINTS_7), ("a.out", "7"), ("p.py", "pass")]);
    kept.iter().for_each(|name| folder.write(name, "kept"));
    let commands = [
        ("run a.s --trace", 125),
        ("run a.s --stats", 125),
        ("run a.s --profile", 125),
        ("build p.py --emit ast -o", 1),
        ("test a.s --json", 2),
        ("test a.s --junit", 2),
        ("test a.s --csv", 2),
        ("test a.s --gradescope", 2),
    ];
    for name in kept {
        for (command, status) in commands {
            folder.rvkit(&format!("{command} {name}")).expect(status, &["would be lost"]);
        }
    }
    for words in ["a.s -o main.s", "a.s -c -o main.out", "p.py --emit asm -o c.py"] {
        folder.rvkit(&format!("build {words}")).expect(1, &["would be lost"]);
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("main.s", folder.path("link"))?;
        folder.rvkit("run a.s --trace link").expect(125, &["would be lost"]);
    }
    std::fs::hard_link(folder.path("main.s"), folder.path("twin"))?;
    folder.rvkit("run a.s --trace twin").expect(0, &[]);
    assert_eq!(kept.map(|name| folder.read(name)), kept.map(|_| "kept"));
    Ok(())
}

fn an_output_replaces_its_own_kind() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.s", PRINTS_7), ("t.s", PRINTS_7), ("t.out", "7")]);
    folder.write("p.smpl", "main { call OutputNum(3) }.");
    let commands = [
        "build a.s -o a.out",
        "build a.s -c",
        "build p.smpl --target dlx -o p.out",
        "build p.smpl --emit asm -o x.s",
        "build p.smpl --emit ast -o tree.out",
        "run a.s --trace trace.out --stats stats.out --profile lcov.out",
        "test t.s --json json.out --junit junit.out --csv csv.out",
    ];
    for command in commands.repeat(2) {
        folder.rvkit(command).expect(0, &[]);
    }
    Ok(())
}

fn lost_output_is_a_failure() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.s", PRINTS_7), ("script", "continue\n")]);
    folder.write("p.py", "def f():\n    f()\n\n\nf()\n");
    let rvkit = env!("CARGO_BIN_EXE_rvkit");
    let commands = [
        (rvkit, "--help"),
        (rvkit, "--version"),
        (rvkit, "run a.s"),
        (rvkit, "build p.py --emit asm"),
        (rvkit, "check --recursion p.py"),
        (rvkit, "disasm a.s"),
        (rvkit, "debug a.s --script script"),
        (rvkit, "completions bash"),
        (env!("CARGO_BIN_EXE_choco-opt"), "--help"),
        (env!("CARGO_BIN_EXE_choco-opt"), "-p all p.py"),
        (env!("CARGO_BIN_EXE_riscv-interpreter"), "--version"),
        (env!("CARGO_BIN_EXE_riscv-interpreter"), "a.s"),
    ];
    // Only Linux has a device that is always full.
    for (program, words) in commands.into_iter().filter(|_| cfg!(target_os = "linux")) {
        let mut command = std::process::Command::new(program);
        command.args(words.split(' ')).current_dir(folder.path(""));
        let said = Said::by(command.stdout(std::fs::File::create("/dev/full")?), "");
        assert!(said.status > 0 && said.stderr.contains("No space"), "{words}: {said:?}");
    }
    Ok(())
}

fn a_failed_build_leaves_the_earlier_output() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("bad.s", "j nowhere\n"), ("a.s", PRINTS_7), ("out", "earlier")]);
    folder.rvkit("build bad.s -o out").expect(1, &["nowhere"]);
    assert_eq!(folder.read("out"), "earlier");
    folder.rvkit("build a.s -o missing/out").expect(1, &["`missing/out`: ", "(os error"]);
    Ok(())
}

fn a_file_in_shared_memory_is_replaced_like_any_other() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.s", PRINTS_7)]);
    // Only Linux has this folder.
    let shared = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir())?;
    let output = shared.path().join("out");
    let build = || {
        folder.rvkit(&format!("build a.s -o '{}'", output.display())).expect(0, &[]);
        std::fs::read(&output)
    };
    assert_eq!(build()?, build()?);
    Ok(())
}
