//! How the commands name, read and replace files.

use libtest_mimic::{Failed, Trial};

use crate::sandbox::Sandbox;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_name_may_have_capitals_spaces_and_accents,
        a_case_reads_the_same_however_it_was_saved,
        an_input_is_never_overwritten,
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

fn a_failed_build_leaves_the_earlier_output() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("bad.s", "j nowhere\n"), ("a.s", PRINTS_7), ("out", "earlier")]);
    folder.rvkit("build bad.s -o out").expect(1, &["nowhere"]);
    assert_eq!(folder.read("out"), "earlier");
    folder.rvkit("build a.s -o missing/out").expect(1, &["`missing/out`: No such file"]);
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
