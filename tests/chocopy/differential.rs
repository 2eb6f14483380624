//! Generated programs must do the same in every build, and on CPython.
//!
//! `CHOCOPY_SEEDS=FROM..TO` chooses the programs. One that fails is reduced before it is shown.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use libtest_mimic::{Failed, Trial};
use rvkit::build::{self, Build};
use rvkit::compiler::opt::Level;
use rvkit::run::{self, Engine, Environment};
use rvkit::sim::system::Streams;

use crate::generator::{COUNTER, INPUT, generate};
use crate::support;

const QUICK_SEEDS: Range<u64> = 0..16;
const MAX_STEPS: u64 = 300_000_000;
/// Reduction is slow, and further failures tend to have the same cause.
const MAX_FAILURES: usize = 3;

/// Each level, and whether it collects at every allocation.
type Variant = (Level, bool);
const PLAIN: [Variant; 3] = [(Level::None, false), (Level::Speed, false), (Level::Size, false)];

pub fn trials() -> Vec<Trial> {
    vec![support::trial("generated_programs_agree", &["python3"], generated_programs_agree)]
}

fn generated_programs_agree() -> Result<(), Failed> {
    let mut oracle = Oracle::start()?;
    let mut failures = Vec::new();
    let (mut programs, mut lines, mut completed) = (0, 0, 0);
    for seed in seeds()? {
        let program = generate(seed);
        let expected = oracle.run(&program)?;
        programs += 1;
        lines += program.lines().count();
        completed += usize::from(matches!(expected, Behaviour::Ran { status: 0, .. }));
        let stressed = (PLAIN[seed as usize % PLAIN.len()].0, true);
        for variant in PLAIN.into_iter().chain((seed % 4 == 0).then_some(stressed)) {
            let found = run(&program, variant);
            if found != expected {
                let program = reduce(&program, variant, &found, &mut oracle)?;
                let (found, expected) = (run(&program, variant), oracle.run(&program)?);
                let report = format!("seed {seed}, {variant:?}:\n{program}\ngave {found:?}\nnot {expected:?}");
                failures.push(report);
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

fn seeds() -> Result<Range<u64>, Failed> {
    let Ok(range) = std::env::var("CHOCOPY_SEEDS") else { return Ok(QUICK_SEEDS) };
    let (from, to) = range.split_once("..").ok_or("CHOCOPY_SEEDS must look like 0..100")?;
    Ok(from.parse()?..to.parse()?)
}

#[derive(Debug, PartialEq, Eq)]
enum Behaviour {
    Ran { output: String, status: u8 },
    Rejected(String),
    Panicked,
    Endless,
}

fn run(program: &str, (level, gc_stress): Variant) -> Behaviour {
    let attempt = || {
        let options = build::Options { level: Some(level), gc_stress, ..Default::default() };
        let read = |_: &Path| Ok(program.into());
        let mut build = Build::new(&options).reading_with(&read);
        let Ok(executable) = build.executable(&["generated.py".into()]) else {
            return Ok(Behaviour::Rejected(build.messages(false)));
        };
        let mut capture = tempfile::tempfile()?;
        let (stdin, stdout) = (Box::new(INPUT.as_bytes()), Box::new(capture.try_clone()?));
        let streams = Streams { stdin, stdout, ..Streams::null() };
        let options = run::Options { engine: Engine::Interpret, max_steps: Some(MAX_STEPS), ..Default::default() };
        let environment = Environment { streams, ..Environment::default() };
        let stats = run::run(executable, &options, environment).map_err(io::Error::other)?.stats;
        let mut output = Vec::new();
        capture.rewind()?;
        capture.read_to_end(&mut output)?;
        io::Result::Ok(match stats.instructions {
            MAX_STEPS => Behaviour::Endless,
            _ => Behaviour::Ran { output: String::from_utf8_lossy(&output).into(), status: stats.status },
        })
    };
    panic::catch_unwind(AssertUnwindSafe(attempt)).map_or(Behaviour::Panicked, Result::unwrap)
}

/// Drops each line, with the block under it, whose loss leaves the program failing in the same way.
fn reduce(program: &str, variant: Variant, failure: &Behaviour, oracle: &mut Oracle) -> Result<String, Failed> {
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
            let found = run(&text, variant);
            let still_fails = match (failure, &found) {
                (Behaviour::Ran { .. }, Behaviour::Ran { .. }) => found != oracle.run(&text)?,
                (Behaviour::Panicked, Behaviour::Panicked) => true,
                _ => false,
            };
            if still_fails {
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
        Ok(Behaviour::Ran { output, status })
    }

    fn finish(mut self) -> io::Result<()> {
        self.process.wait().map(drop)
    }
}
