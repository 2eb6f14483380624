//! Generated programs must do the same in every build, and on CPython.
//!
//! One that fails is reduced before it is shown. `RVKIT` may name the binary to test.

use std::io::{self, BufRead, BufReader, Write};
use std::ops::Range;
use std::process::{Child, ChildStdout, Command, Stdio};

use libtest_mimic::{Failed, Trial};

use crate::generator::{COUNTER, INPUT, generate};
use crate::support;

const QUICK_SEEDS: Range<u64> = 0..16;
/// Reduction is slow, and further failures tend to have the same cause.
const MAX_FAILURES: usize = 3;

/// The builds of every program.
const LEVELS: [&str; 3] = ["-O0", "-O2", "-Os"];
/// The further builds that programs take turns at. Every second one collects at each allocation.
const EXTRAS: [Option<&str>; 12] = [
    Some("-O2 --gc-stress"),
    None,
    Some("-Os --gc-stress"),
    Some("-O2 --march rv32im_zve32x"),
    Some("-O2 --gc-stress"),
    None,
    Some("-O0 --gc-stress"),
    None,
    Some("-O2 --gc-stress"),
    Some("-O2 --march rv32im_zve32x"),
    Some("-O2 --march rv32im_zve32x --gc-stress"),
    None,
];

pub fn trials() -> Vec<Trial> {
    vec![support::trial("generated_programs_agree", &["python3"], generated_programs_agree)]
}

fn generated_programs_agree() -> Result<(), Failed> {
    let mut oracle = Oracle::start()?;
    let mut failures = Vec::new();
    let (mut programs, mut lines, mut completed) = (0, 0, 0);
    for seed in support::seeds(QUICK_SEEDS) {
        let program = generate(seed);
        let expected = oracle.run(&program)?;
        programs += 1;
        lines += program.lines().count();
        completed += usize::from(expected.status == Some(0));
        let extra = EXTRAS[seed as usize % EXTRAS.len()];
        for flags in LEVELS.into_iter().chain(extra) {
            if run(&program, flags)? != expected {
                let program = reduce(&program, flags, &mut oracle)?;
                let (found, expected) = (run(&program, flags)?, oracle.run(&program)?);
                failures.push(format!(
                    "seed {seed}, {flags}:\n{program}\ngave {found:?}\nnot {expected:?}"
                ));
                break;
            }
        }
        if failures.len() == MAX_FAILURES {
            break;
        }
    }
    oracle.finish()?;
    println!("{programs} programs of {lines} lines, of which {completed} ended without an error");
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n\n").into()) }
}

#[derive(Debug, PartialEq, Eq)]
struct Behaviour {
    output: String,
    status: Option<i32>,
    /// What rvkit itself had to say.
    report: String,
}

impl Behaviour {
    /// Whether the program was refused, or did not end.
    fn is_inconclusive(&self) -> bool {
        matches!(self.status, Some(124 | 125))
    }
}

fn run(program: &str, flags: &str) -> Result<Behaviour, Failed> {
    let file = tempfile::Builder::new().suffix(".py").tempfile()?;
    std::fs::write(&file, program)?;
    let binary = std::env::var_os("RVKIT").unwrap_or(env!("CARGO_BIN_EXE_rvkit").into());
    let mut command = Command::new(binary);
    // A collection at every allocation can cost ten thousand times the instructions.
    let steps = if flags.contains("--gc-stress") { "20000000000" } else { "1000000000" };
    command.args(["run", "--engine", "interpret", "--max-steps", steps]);
    let ran = support::output(command.args(flags.split(' ')).arg(file.path()), INPUT.as_bytes())?;
    let [output, report] =
        [ran.stdout, ran.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
    let status = ran.status.code();
    // A program's own run-time error may come with a note of where it happened.
    Ok(Behaviour {
        output,
        status,
        report: if matches!(status, Some(1..=5)) { String::new() } else { report },
    })
}

/// Drops each line, with the block under it, without which the program still fails.
fn reduce(program: &str, flags: &str, oracle: &mut Oracle) -> Result<String, Failed> {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let mut lines: Vec<&str> = program.lines().collect();
    let mut before = usize::MAX;
    while std::mem::replace(&mut before, lines.len()) > lines.len() {
        for at in (0..lines.len()).rev() {
            // A loop without its counting would never end.
            if lines[at].trim_start().starts_with(COUNTER) && lines[at].contains(" = i") {
                continue;
            }
            let depth = indentation(lines[at]);
            let block = lines[at + 1..].iter().take_while(|line| indentation(line) > depth).count();
            let shorter = [&lines[..at], &lines[at + 1 + block..]].concat();
            let text = shorter.join("\n");
            let found = run(&text, flags)?;
            if !found.is_inconclusive() && found != oracle.run(&text)? {
                lines = shorter;
            }
        }
    }
    Ok(lines.join("\n"))
}

/// One CPython process that runs program after program.
struct Oracle {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Oracle {
    fn start() -> Result<Oracle, Failed> {
        let mut python = Command::new("python3");
        python.args(["-c", include_str!("oracle.py")]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = python.spawn()?;
        Ok(Oracle { answers: BufReader::new(process.stdout.take().ok_or("no pipe")?), process })
    }

    fn run(&mut self, program: &str) -> Result<Behaviour, Failed> {
        let request = serde_json::to_string(&(program, INPUT))? + "\n";
        self.process.stdin.as_mut().ok_or("no pipe")?.write_all(request.as_bytes())?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        let (output, status) = serde_json::from_str(&answer)?;
        Ok(Behaviour { output, status, report: String::new() })
    }

    fn finish(mut self) -> io::Result<()> {
        self.process.wait().map(drop)
    }
}
