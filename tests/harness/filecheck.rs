//! `CHECK` lines against LLVM's FileCheck: rvkit gives the same verdict, or refuses the lines.

use std::process::Command;

use fastrand::Rng;
use libtest_mimic::{Failed, Trial};

use crate::sandbox::{Sandbox, printing};
use crate::support;

pub fn trials() -> Vec<Trial> {
    // Debian adds LLVM's version to the name.
    let names = ["FileCheck".to_owned()].into_iter();
    let mut names = names.chain((14..30).map(|version| format!("FileCheck-{version}")));
    let tool = names.find(|name| which::which(name).is_ok()).unwrap_or("FileCheck".into());
    let mut trials = crate::trials![no_directive_or_option_is_skipped, a_label_is_no_directive];
    let llvm = tool.clone();
    trials
        .push(support::trial("filecheck::agrees_with_llvm", &[&tool], move || agrees_with(&llvm)));
    trials
}

fn no_directive_or_option_is_skipped() -> Result<(), Failed> {
    let rows = [
        ("# CHECK-COUNT-3: b", "`CHECK-COUNT-3: b` does not match"),
        ("# CHECK{LITERAL}: {{b}}", "does not match"),
        ("# then CHECK: never", "`CHECK: never` does not match"),
        ("# CHECK-NEXT: b", "first matches on another line"),
        ("# CHECK-DAG: b", "CHECK-DAG is not supported"),
        ("# CHECK-NXET: b", "CHECK-NXET is not supported"),
        ("# CHECK: [[NAME:b]]", "variables are not supported"),
        (r"# CHECK-NOT: {{\w}}", "quotes only punctuation"),
        ("# RUN: python3 %s | filecheck --match-full-lines %s", "`CHECK: a` does not match"),
        ("# RUN: python3 %s | filecheck --check-prefixes=CHECK,OUT %s", "no `OUT:` line"),
        ("# RUN: python3 %s | filecheck --implicit-check-not b %s", "matches"),
        ("# RUN: python3 %s | filecheck -DNAME=b %s", "`-DNAME=b` is not supported"),
        ("# RUN: python3 %s | filecheck other.txt", "from this file"),
        ("# RUN: python3 %s|filecheck --match-full-lines %s", "no shell is run"),
    ];
    for (line, complaint) in rows {
        let program = format!("{}# CHECK: a\n{line}\n", printing(r"a b\nb\n"));
        Sandbox::with(&[("a.s", &program)]).rvkit("test a.s").expect(1, &[complaint]);
    }
    Ok(())
}

fn a_label_is_no_directive() -> Result<(), Failed> {
    let program = format!("RUN: nop\nCHECK: nop\n{}", printing(""));
    Sandbox::with(&[("a.s", &program), ("a.status", "0")]).rvkit("test .").expect(0, &["1 passed"]);
    Ok(())
}

fn agrees_with(llvm: &str) -> Result<(), Failed> {
    let folder = Sandbox::with(&[]);
    let mut expected = Vec::new();
    for seed in support::seeds(0..500) {
        let random = &mut Rng::with_seed(seed);
        let (output, options) = (output(random), options(random));
        let mut source = printing(&output.escape_default().to_string());
        source += &format!("# RUN: python3 %s | filecheck {} %s\n", options.join(" "));
        (0..random.usize(1..=3)).for_each(|index| source += &directive(random, index == 0));
        let name = format!("{seed:09}.s");
        folder.write(&name, &source);
        let mut command = Command::new(llvm);
        let ran =
            support::output(command.args(options).arg(folder.path(&name)), output.as_bytes())?;
        expected.push((ran.status.success(), source));
    }
    folder.rvkit("test . --json report.json");
    let report: serde_json::Value = serde_json::from_str(&folder.read("report.json"))?;
    let cases = report["cases"].as_array().ok_or("there are no cases")?;
    assert_eq!(cases.len(), expected.len());
    for (case, (passes, source)) in cases.iter().zip(&expected) {
        // Nothing that is generated is beyond rvkit, so only what LLVM refuses may be refused.
        assert_eq!(case["result"] == "passed", *passes, "{case}\n{source}");
    }
    let passing = expected.iter().filter(|(passes, _)| *passes).count();
    assert!(passing * 10 > cases.len(), "only {passing} pass, which proves little");
    Ok(())
}

fn pick(random: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[random.usize(..choices.len())]
}

fn output(random: &mut Rng) -> String {
    let pieces =
        ["a", "a", "b", "b", "ab", "A", "1", " ", " \t", "\n", "\n", "\n", "\r\n", "\r", "."];
    (0..random.usize(..24)).map(|_| pick(random, &pieces)).collect()
}

fn options(random: &mut Rng) -> Vec<&'static str> {
    let all = [
        "--match-full-lines",
        "--strict-whitespace",
        "-ignore-case",
        "--allow-empty",
        "--implicit-check-not=1",
        "--check-prefixes=CHECK,OUT",
        "--allow-unused-prefixes",
        "--comment-prefixes=RUN,then",
    ];
    all.into_iter().filter(|_| random.u8(..8) == 0).collect()
}

#[rustfmt::skip]
fn directive(random: &mut Rng, is_first: bool) -> String {
    let names = [
        "CHECK", "CHECK", "CHECK-NOT", "CHECK-LABEL", "CHECK-COUNT-2", "CHECK{LITERAL}", "see CHECK",
        "CHECK-NEXT", "CHECK-NEXT", "CHECK-SAME", "CHECK-EMPTY", "CHECK-NOT", "OUT", "OUT-NEXT",
        "COM: CHECK", "then: CHECK", "MY-CHECK", "CHECKS", "CHECK-COUNT-0", "CHECK-NEXT-NOT",
    ];
    let pieces = [
        "a", "a", "a", "b", "b", "b", " ", "  ", "\t", ".", "{{.*}}", "{{^}}", "{{$}}", "{{a|ab}}",
        "{{a?(ab)?}}", "{{[^a]+}}", "{{[[:space:]]}}", "{{[]a-b.]}}", "{{(a{1,2})}}", r"{{\.|b+}}",
        r"{{[\1-]}}", "{{ *}}", "{{a**}}", "{{b|}}",
    ];
    let name = pick(random, if is_first { &names[..7] } else { &names });
    let length = if name.ends_with("EMPTY") { 0 } else { 1 + random.usize(..5) / 3 };
    let pattern: String = (0..length).map(|_| pick(random, &pieces)).collect();
    format!("# {name}:{}{pattern}\n", pick(random, &[" ", " ", ""]))
}
