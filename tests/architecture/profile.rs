//! Profiles of a program whose counts are worked out in its comments.

use libtest_mimic::{Failed, Trial};
use rvkit::run::{self, ProfileFormat};

use crate::{build_elf, run_assembly, run_elf};

const PROGRAM: &str = "\
.globl _start
_start: li   s0, 3          # 1
1:      jal  outer          # 3
        addi s0, s0, -1     # 3
        bnez s0, 1b         # 3
        li   a0, 2          # 1
        jal  countdown      # 1
        li   a7, 93         # 1
        ecall               # 1: 14 in all
outer:  mv   s1, ra         # 3
        jal  \"<leaf>\"       # 3
        mv   ra, s1         # 3
        j    \"<leaf>\"       # 3, a tail call: 12 in all
\"<leaf>\": lw t0, 0(sp)      # 6
        mv   t1, t0         # 6, each with a stall
        ret                 # 6: 18 in all
countdown:
        beqz a0, 2f         # 3
        addi sp, sp, -16    # 2 each, from here
        sw   ra, 0(sp)
        addi a0, a0, -1
        jal  countdown
        lw   ra, 0(sp)
        addi sp, sp, 16
2:      ret                 # 3: 18 in all
        ebreak              # never
";

pub fn trials() -> [Trial; 5] {
    [
        Trial::test("profile::table", table),
        Trial::test("profile::cycles", cycles),
        Trial::test("profile::flame_graph", flame_graph),
        Trial::test("profile::lcov", lcov),
        Trial::test("profile::inlined", inlined),
    ]
}

/// The report on standard error and the file, with each run of spaces as one.
fn profile(name: &str, timing: Option<&str>) -> Result<[String; 2], Failed> {
    let timing = timing.map(str::parse).transpose()?;
    let options = run::Options {
        profile: Some(ProfileFormat::of(name.as_ref())),
        timing,
        ..Default::default()
    };
    let ran = run_assembly(PROGRAM, &options)?;
    let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n";
    Ok([ran.report, ran.profile].map(|text| text.lines().map(squeeze).collect()))
}

fn expect(text: &str, parts: &[&str]) -> Result<(), Failed> {
    match parts.iter().find(|part| !text.contains(*part)) {
        Some(part) => Err(format!("{part:?} is not in\n{text}").into()),
        None => Ok(()),
    }
}

fn table() -> Result<(), Failed> {
    let [report, file] = profile("p.txt", None)?;
    let functions = "18 29.0% <leaf>\n18 29.0% countdown\n14 22.6% _start\n12 19.4% outer\n";
    expect(&report, &[functions, "program.s:14\n", "(15 more)"])?;
    expect(&file, &[functions, "program.s:9\n"])
}

fn cycles() -> Result<(), Failed> {
    let [report, _] = profile("p.txt", Some("predictor=perfect,icache=perfect,dcache=perfect"))?;
    expect(&report, &["cycles 72\n", "load-use 6 ", "18 24 35.3% <leaf>\n", "6 12 17.6% "])
}

fn flame_graph() -> Result<(), Failed> {
    let [_, svg] = profile("p.svg", None)?;
    // The leaf runs once beneath `outer` and once in its place, and recursion is folded.
    assert_eq!(svg.matches("<title>&lt;leaf&gt; (9 instructions").count(), 2);
    assert_eq!(svg.matches("<title>countdown").count(), 1);
    expect(&svg, &["<title>_start (62 instructions", "<title>outer (21 instructions"])
}

fn lcov() -> Result<(), Failed> {
    let [_, text] = profile("p.info", None)?;
    let parts = ["program.s\n", "FN:18,countdown\nFNDA:3,countdown\n", "DA:14,6\n", "DA:26,0\n"];
    expect(&text, &parts)?;
    expect(&text, &["FNF:4\nFNH:4\n", "LF:24\nLH:23\nend_of_record\n"])
}

/// A function that is called once is inlined, and keeps its own row and frame.
fn inlined() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("p.py");
    let program = "def halve(n: int) -> int:\n    while n > 1:\n        n = n // 2\n    return n\n\n\
                   print(halve(len(input()) + 1000))\n";
    std::fs::write(&source, program)?;
    let options =
        run::Options { profile: Some(ProfileFormat::of("p.svg".as_ref())), ..Default::default() };
    let ran = run_elf(&build_elf(&source, &Default::default())?, &options)?;
    expect(&ran.report, &["%  halve\n", "%  <module>\n"])?;
    expect(&ran.profile, &["<title>halve ("])
}
