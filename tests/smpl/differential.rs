//! Compiled Smpl against the tree interpreter, on the cases and on generated programs.
//!
//! `RVKIT_SEEDS=1000..5000` chooses the generated programs. One that fails is reduced first.

use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use libtest_mimic::{Failed, Trial};
use rvkit::build::{self, Build, Target};
use rvkit::compiler::opt::Level;
use rvkit::run::{self, Ending, Engine, Environment};
use rvkit::sim::system::Streams;

use crate::generator::generate;
use crate::support::seeds;

/// A way to run a program.
#[derive(Clone, Copy, Debug)]
enum Way {
    Tree,
    RiscV(Level),
    Vectorized,
    Dlx(Level, u8),
}

const COMPILED: [Way; 7] = [
    Way::RiscV(Level::None),
    Way::RiscV(Level::Size),
    Way::RiscV(Level::Speed),
    Way::Vectorized,
    Way::Dlx(Level::None, 26),
    Way::Dlx(Level::Size, 3),
    Way::Dlx(Level::Speed, 5),
];

/// What a run shows.
#[derive(Debug, PartialEq)]
struct Seen {
    ending: Ending,
    status: u8,
    stdout: String,
    stderr: String,
}

pub fn trials() -> Vec<Trial> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/smpl");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let programs = paths.filter(|path| path.extension().is_some_and(|it| it == "smpl"));
    let cases = programs.map(|path| {
        Trial::test(format!("agree::{}", path.file_stem().unwrap().display()), move || case(&path))
    });
    let generated = seeds(0..12)
        .map(|seed| Trial::test(format!("agree::seed_{seed}"), move || generated(seed)));
    cases.chain(generated).collect()
}

fn case(path: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let input = fs::read_to_string(path.with_extension("in")).unwrap_or_default();
    let expected = observe(Way::Tree, &text, &input);
    for way in COMPILED {
        assert_eq!(observe(way, &text, &input), expected, "{way:?}");
    }
    Ok(())
}

fn generated(seed: u64) -> Result<(), Failed> {
    let (text, input) = generate(seed);
    let expected = observe(Way::Tree, &text, &input)?;
    assert_eq!(expected.ending, Ending::Exited, "a generated program ends");
    let agrees = |way| observe(way, &text, &input).is_ok_and(|seen| seen == expected);
    let Some(way) = COMPILED.into_iter().find(|&way| !agrees(way)) else { return Ok(()) };

    let reduced = reduce(&text, |text| {
        let expected = observe(Way::Tree, text, &input);
        expected.as_ref().is_ok_and(|it| it.ending == Ending::Exited)
            && observe(way, text, &input) != expected
    });
    let [expected, found] = [Way::Tree, way].map(|way| observe(way, &reduced, &input));
    let input = input.lines().take(30).collect::<Vec<_>>().join(" ");
    Err(format!("{reduced}input: {input}\nTree: {expected:?}\n{way:?}: {found:?}").into())
}

/// Drops lines, blocks and the wrappers of blocks for as long as the program `fails`.
fn reduce(text: &str, fails: impl Fn(&str) -> bool) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    loop {
        let before = lines.len();
        let mut at = 0;
        while at < lines.len() {
            let closes = |line: &&str| {
                indent(line) == indent(lines[at]) && ["fi;", "od;", "};"].contains(&line.trim())
            };
            let end = lines[at..].iter().position(closes).map_or(at, |offset| at + offset);
            let inside = &lines[(at + 1).min(end)..end];
            let candidates = [
                [&lines[..at], &lines[end + 1..]].concat(),
                [&lines[..at], &lines[at + 1..]].concat(),
                [&lines[..at], inside, &lines[end + 1..]].concat(),
            ];
            match candidates.into_iter().find(|candidate| fails(&candidate.concat())) {
                Some(smaller) => lines = smaller,
                None => at += 1,
            }
        }
        if lines.len() == before {
            return lines.concat();
        }
    }
}

fn observe(way: Way, text: &str, input: &str) -> Result<Seen, String> {
    let mut options = build::Options::default();
    let mut limits = run::Options { max_steps: Some(200_000_000), ..run::Options::default() };
    match way {
        Way::Tree => (limits.engine, limits.max_steps) = (Engine::Ast, Some(200_000)),
        Way::RiscV(level) => options.level = Some(level),
        Way::Vectorized => options.march = "rv32im_zve32x".parse().ok(),
        Way::Dlx(level, registers) => {
            options.target = Target::Dlx;
            (options.level, options.registers) = (Some(level), Some(registers));
        }
    }
    let run = || {
        let read = |_: &Path| Ok(text.as_bytes().to_vec());
        let mut build = Build::new(&options).for_engine(limits.engine).reading_with(&read);
        let executable = build.executable(&[PathBuf::from("test.smpl")]);
        let executable = executable.map_err(|_| build.diagnostics[0].message.clone())?;
        let (streams, stdout, stderr) = Streams::captured(input);
        let environment = Environment { streams, ..Environment::default() };
        let stats = run::run(executable, &limits, environment).map_err(|it| it.to_string())?.stats;
        let [stdout, stderr] = [stdout, stderr].map(|it| String::from_utf8(it.take()).unwrap());
        Ok(Seen { ending: stats.outcome, status: stats.status, stdout, stderr })
    };
    catch_unwind(run).unwrap_or_else(|_| Err("the compiler panicked".to_owned()))
}
