//! `rvkit test` with case files and submissions.

use libtest_mimic::{Failed, Trial};

use crate::sandbox::{Said, Sandbox, printing};
use crate::support;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        the_example_class_gets_its_grades,
        a_budget_counts_the_functions_own_instructions,
        a_case_gives_files_and_globals,
        submissions_are_kept_apart,
        a_bad_case_file_names_its_line,
    ]
}

fn the_example_class_gets_its_grades() -> Result<(), Failed> {
    let out = Sandbox::with(&[]);
    let mut command = support::rvkit(["test", "cases.toml", "--submissions", "submissions"]);
    command.arg("--csv").arg(out.path("grades.csv")).arg("--gradescope").arg(out.path("results"));
    Said::by(command.current_dir("examples/grading"), "").expect(1, &[]);
    let table = "submission,score,max_score,three numbers,empty array,all negative,convention\n\
                 clobbers.s,8,10,4,2,2,0\ncorrect.s,10,10,4,2,2,2\nloops.s,2,10,0,2,0,0\n\
                 positive.s,8,10,4,2,0,2\ntypo.s,0,10,0,0,0,0\n";
    assert_eq!(out.read("grades.csv"), table);
    let results: serde_json::Value =
        serde_json::from_str(&out.read("results/positive.s/results.json"))?;
    assert_eq!(results["score"], 8.0);
    assert_eq!(results["tests"][2]["visibility"], "after_published");
    Ok(())
}

fn a_budget_counts_the_functions_own_instructions() -> Result<(), Failed> {
    let case = |budget| {
        format!(
            "[[case]]\nname = '{budget}'\ncall = 'store'\nmax_instructions = {budget}\n\
             memory.cell.space = 8\nregisters = {{ a0 = 'cell+4', a1 = -2 }}\n\
             expect.memory.cell.words = [0, 0xfffffffe]\n"
        )
    };
    let cases = format!("version = 1\nprogram = 'a.s'\n{}{}", case(2), case(1));
    let folder = Sandbox::with(&[("a.s", "store: sw a1, 0(a0)\nret\n"), ("a.toml", &cases)]);
    folder
        .rvkit("test .")
        .expect(1, &["[1]: it needs more than its budget of 1", "1 passed, 1 failed in"]);
    folder.write("a.s", "store: sh a1, 0(a0)\nret\n");
    folder.rvkit("test . --filter [2]").expect(1, &["cell[1] is 65534, not -2"]);
    Ok(())
}

fn a_case_gives_files_and_globals() -> Result<(), Failed> {
    let copy = ".data\nfrom: .asciz \"in.txt\"\nto: .asciz \"out.txt\"\nsize: .word 0\ntext: .space 9\n.text\n\
        la a0, from\nli a1, 0\nli a7, 1024\necall\nla a1, text\nlw a2, size\nli a7, 63\necall\n\
        la a0, to\nli a1, 1\nli a7, 1024\necall\nla a1, text\nli a7, 64\necall\n";
    let cases = "version = 1\nprogram = 'a.s'\n[[case]]\nname = 'copy'\nfiles = ['data/in.txt']\n\
        globals.size.words = [3]\nexpect.files.'out.txt' = 'abc'\nexpect.memory.text.string = 'abc'\n";
    let folder = Sandbox::with(&[("a.s", copy), ("a.toml", cases), ("data/in.txt", "abcdef")]);
    folder.rvkit("test a.toml").expect(0, &["1 passed"]);
    assert!(!folder.path("out.txt").exists());
    folder.write("data/in.txt", "xyz");
    folder
        .rvkit("test a.toml")
        .expect(1, &["text holds \"xyz\", not \"abc\"", "`out.txt` differs"]);
    Ok(())
}

fn submissions_are_kept_apart() -> Result<(), Failed> {
    let cases = "version = 1\nprogram = 'p.s'\ninclude = ['given.inc']\n\
                 [[case]]\nname = 'c'\nexpect.output_file = 'c.txt'\n";
    let honest = format!(".include \"given.inc\"\n{}", printing("answer"));
    let folder = Sandbox::with(&[
        ("cases.toml", cases),
        ("c.txt", "answer"),
        ("given.inc", "nop\n"),
        ("in/=1+1.s", &honest),
        ("in/folder/p.s", ".include \"part.s\""),
        ("in/folder/part.s", &honest),
        ("in/neighbour.s", ".include \"=1+1.s\""),
        ("in/peeks.s", ".data\n.incbin \"c.txt\""),
        ("in/renamed/q.s", &honest),
    ]);
    #[cfg(unix)]
    std::os::unix::fs::symlink("=1+1.s", folder.path("in/symlink.s"))?;
    folder.rvkit("test cases.toml --submissions in --csv g.csv").expect(1, &["2 passed"]);
    let rows = "'=1+1.s,1,1,1\nfolder,1,1,1\nneighbour.s,0,1,0\npeeks.s,0,1,0\nrenamed,0,1,0\n";
    assert!(folder.read("g.csv").contains(rows), "{}", folder.read("g.csv"));
    std::fs::remove_file(folder.path("c.txt"))?;
    folder.rvkit("test cases.toml --submissions in").expect(3, &["cannot read `c.txt`"]);
    folder.rvkit("test cases.toml --submissions in --against qemu").expect(2, &["not trusted"]);
    Ok(())
}

fn a_bad_case_file_names_its_line() -> Result<(), Failed> {
    let folder =
        Sandbox::with(&[("a.toml", "\u{feff}version = 1\r\n[[case]]\r\nname = 'a'\r\npoint = 1")]);
    folder.rvkit("test .").expect(1, &["a.toml:4:1: unknown field `point`"]);
    Ok(())
}
