//! What only Windows has: drive letters, device names, backslashes, wildcards and job objects.

use std::fs;

use libtest_mimic::{Failed, Trial};

use crate::sandbox::{Said, Sandbox, printing};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        no_spelling_of_a_path_leads_a_guest_outside,
        no_spelling_of_a_path_reaches_an_expectation,
        a_device_is_written_and_not_replaced,
        wildcards_are_expanded,
        a_compilers_children_end_with_it,
    ]
}

fn no_spelling_of_a_path_leads_a_guest_outside() -> Result<(), Failed> {
    let opens_its_argument = "lw a0, 0(a1)\nli a1, 0\nli a7, 1024\necall\nli a7, 1\necall\n";
    let files = [("work/a.s", opens_its_argument), ("work/sub/data", ""), ("other/data", "")];
    let folder = Sandbox::with(&files);
    let open = |name: &str| {
        let mut command = folder.command("run a.s --");
        Said::by(command.arg(name).current_dir(folder.path("work")), "").stdout
    };
    let [inside, outside] =
        [r"work\sub\data", r"other\data"].map(|it| folder.path(it).display().to_string());
    for name in [r"sub\data", "SUB/Data", r"..\work\sub\data", &inside] {
        assert_eq!(open(name), "3", "{name}");
    }
    let (drive, rooted) = outside.split_at("C:".len());
    let spellings = [format!(r"\\?\{outside}"), format!(r"{drive}..\other\data")];
    let names = [r"..\other\data", r"sub\..\..\other\data", &outside, rooted, "NUL", "sub/nul.txt"];
    for name in names.into_iter().chain(spellings.iter().map(String::as_str)) {
        assert_eq!(open(name), "-1", "{name}");
    }
    Ok(())
}

fn no_spelling_of_a_path_reaches_an_expectation() -> Result<(), Failed> {
    for name in ["A.OUT", "a.out.", "a.out::$DATA", r"..\\t\\a.out", r"..\\answers", "NUL"] {
        let program = format!("nop\n.data\n.incbin \"{name}\"\n");
        let folder = Sandbox::with(&[("t/a.s", &program), ("t/a.out", ""), ("answers", "")]);
        folder.rvkit("test t").expect(1, &["does not build"]);
    }
    Ok(())
}

fn a_device_is_written_and_not_replaced() -> Result<(), Failed> {
    let folder = Sandbox::with(&[("a.s", &printing("a")), ("a.out", "a")]);
    folder.rvkit("run a.s --trace NUL --stats /dev/null").expect(0, &[]);
    let report = folder.rvkit("test a.s --json /dev/stdout").expect(0, &[]).stdout;
    assert!(report.starts_with("{\"version\":"), "{report}");
    assert_eq!(folder.path("").read_dir()?.count(), 2);
    Ok(())
}

fn wildcards_are_expanded() -> Result<(), Failed> {
    let program = &printing("");
    let folder =
        Sandbox::with(&[("t/a.s", program), ("t/a.out", ""), ("t/b.s", program), ("t/b.out", "")]);
    folder.rvkit(r"test 't\*.s'").expect(0, &["2 passed"]);
    Ok(())
}

fn a_compilers_children_end_with_it() -> Result<(), Failed> {
    let lingers = ".data\nname: .asciz \"started\"\n.text\n\
        la a0, name\nli a1, 1\nli a7, 1024\necall\nli a0, 60000\nli a7, 32\necall\n";
    let compiler = "@echo off\r\nstart /b child.exe run lingers.s\r\n\
        :wait\r\nif not exist started goto wait\r\ntype %1\r\n";
    let folder = Sandbox::with(&[
        ("t/a.lang", &printing("a")),
        ("t/a.out", "a"),
        ("lingers.s", lingers),
        ("in/ada/cc.bat", compiler),
    ]);
    fs::copy(env!("CARGO_BIN_EXE_rvkit"), folder.path("child.exe"))?;
    let grade = r"test t --submissions in --compiler 'cmd /c {submission}\cc.bat {source}'";
    folder.rvkit(grade).expect(0, &["1 passed"]);
    // A program that is running cannot be opened for writing.
    Ok(fs::File::options().write(true).open(folder.path("child.exe")).map(drop)?)
}
