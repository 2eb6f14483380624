//! `rvkit test --compiler`, with shell scripts as the students' compilers.

use libtest_mimic::{Failed, Trial};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, printing};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        each_way_of_going_wrong_is_told_apart,
        a_compiler_is_given_only_the_source,
        its_children_end_with_it,
        a_suite_says_where_the_status_is_and_what_to_link,
        only_right_runs_are_ranked,
    ]
}

const GRADE: &str = "test t --submissions in --compiler 'sh {submission} {source} {output}'";

/// The tests are assembly already, so a right compiler copies those that are not marked.
const COPIES: &str = "! grep -q bad \"$1\" && cp \"$1\" \"$2\"";

fn suite() -> Sandbox {
    Sandbox::with(&[
        ("t/good.lang", &printing("a")),
        ("t/good.out", "a"),
        ("t/wrong.lang", "# bad"),
        ("t/wrong.status", "reject"),
        ("t/README.md", "not a test"),
    ])
}

/// The cause of each case's failure, or `passed`.
fn causes(folder: &Sandbox, words: &str) -> Result<String, Failed> {
    let said = folder.rvkit(&format!("{words} --json r.json"));
    assert!(folder.path("r.json").exists(), "{}", said.stderr);
    let report: Value = serde_json::from_str(&folder.read("r.json"))?;
    let cause = |case: &Value| case["failure"]["cause"].as_str().unwrap_or("passed").to_owned();
    Ok(report["cases"].as_array().into_iter().flatten().map(cause).collect::<Vec<_>>().join(" "))
}

fn each_way_of_going_wrong_is_told_apart() -> Result<(), Failed> {
    let rows = [
        (COPIES, "passed passed"),
        ("", "missing missing"),
        ("kill -SEGV $$", "compiler-crashed compiler-crashed"),
        ("exit 1", "refused passed"),
        ("true", "missing accepted"),
        ("echo addi > \"$2\"", "unbuilt accepted"),
        ("echo nop > \"$2\"", "miscompiled accepted"),
        ("rm \"$2\"; mkfifo \"$2\"", "missing missing"),
        ("ln -sf \"$1\" \"$2\"", "missing missing"),
        ("printf '.incbin \"%s\"' \"$PWD/t/good.out\" > \"$2\"", "unbuilt accepted"),
    ];
    for (script, expected) in rows {
        let folder = suite();
        folder.write("in/student", script);
        assert_eq!(causes(&folder, GRADE)?, expected, "{script}");
    }
    let folder = suite();
    let slow = causes(&folder, "test t --compiler 'sleep 100' --timeout 0.1")?;
    assert_eq!(slow, "compiler-timed-out compiler-timed-out");
    folder.rvkit("test t --compiler no-such-compiler").expect(3, &["cannot start"]);
    folder.write("in/student/other", "exit 1");
    let absent = "test t --submissions in --compiler 'sh {submission}/cc'";
    folder.rvkit(absent).expect(1, &["there is no `cc` among other", "0 passed"]);
    Ok(())
}

fn a_compiler_is_given_only_the_source() -> Result<(), Failed> {
    let folder = suite();
    folder.write("in/{output} $x", "ls \"$(dirname \"$1\")\" > seen; cp \"$1\" \"$2\"");
    folder.rvkit(&format!("{GRADE} --filter good")).expect(0, &["1 passed"]);
    assert_eq!(folder.read("seen"), "good.lang\ngood.lang.s\n");
    folder.rvkit("test t/good.lang --compiler cat").expect(0, &["1 passed"]);
    Ok(())
}

fn its_children_end_with_it() -> Result<(), Failed> {
    let folder = suite();
    let script = "sleep 100 & echo $! > pids; setsid sleep 100 & echo $! >> pids; cp \"$1\" \"$2\"";
    folder.write("in/student", script);
    folder.rvkit(&format!("{GRADE} --filter good")).expect(0, &[]);
    for pid in folder.read("pids").lines() {
        assert!(!std::path::Path::new("/proc").join(pid).exists(), "{pid} is still there");
    }
    Ok(())
}

fn a_suite_says_where_the_status_is_and_what_to_link() -> Result<(), Failed> {
    let prints_7_and_exits_3 = "li a0, 7\nli a7, 1\necall\nli a0, 3\nli a7, 93\necall\n";
    let folder = Sandbox::with(&[
        ("t/a.sy", prints_7_and_exits_3),
        ("t/a.out", "7\r\n3\r\n"),
        ("u/a.mx", prints_7_and_exits_3),
        ("u/a.out", "7"),
        ("v/f.lang", ".globl f\nf: li a0, 0\nret\n"),
        ("v/f_driver.s", ".globl _start\n_start: li a0, 1\ncall f\nli a7, 93\necall\n"),
    ]);
    folder.rvkit("test t v --compiler cat").expect(0, &["2 passed"]);
    folder.rvkit("test u --compiler cat").expect(1, &["the status is 3, not 0"]);
    folder.rvkit("test u --compiler cat --status any").expect(0, &[]);
    folder.rvkit("test u --compiler cat --status last-line --bless").expect(0, &["1 blessed"]);
    assert_eq!(folder.read("u/a.out"), "7\n3\n");
    Ok(())
}

fn only_right_runs_are_ranked() -> Result<(), Failed> {
    let folder = Sandbox::with(&[
        ("t/a.lang", "li a0, 0\nli a7, 93\necall\n"),
        ("t/a.status", "0"),
        ("base", "cp \"$1\" \"$2\""),
        ("in/<b>wrong", "echo 'li a7, 93; li a0, 1; ecall' > \"$2\""),
        ("in/slow", "(echo 'mul t0, t0, t0; lw t0, 0(sp); nop'; cat \"$1\") > \"$2\""),
    ]);
    let reports = "--csv m.csv --gradescope results --html page.html";
    folder
        .rvkit(&format!("{GRADE} --dialect gnu --baseline base --weights {reports}"))
        .expect(1, &[]);
    let table = folder.read("m.csv");
    let rows: Vec<&str> = table.lines().collect();
    assert!(
        rows[0].starts_with("submission,score,max_score,t/a.lang,instructions,instructions_ratio,")
    );
    assert_eq!(rows[1], format!("<b>wrong,0,1,0{}", ",".repeat(12)));
    assert_eq!(rows[2], format!("slow,1,1,1{}", ",6,2.0000,72,24.0000,24,2.0000".repeat(2)));
    let results: Value = serde_json::from_str(&folder.read("results/slow/results.json"))?;
    assert_eq!(
        results["leaderboard"][0],
        json!({"name": "instructions", "value": 2.0, "order": "asc"})
    );
    let page = folder.read("page.html");
    assert!(page.contains("&lt;b&gt;wrong") && !page.contains("<b>"), "{page}");
    assert!(page.contains("miscompiled: the status is 1, not 0"), "{page}");
    Ok(())
}
