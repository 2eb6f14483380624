//! Runs the commands that the README and the manual show, and follows their links.
//!
//! Every line of an `sh` block must succeed. In a `console` block, the lines after a `$ ` command
//! are what it prints, if there are any, and `...` stands for any lines. A page's commands run in
//! order, in a copy of `examples/` and `tests/`.

#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Failed, Trial};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Outside tools that a page may call.
const TOOLS: &[&str] =
    &[support::QEMU, support::GCC, support::GNU_LD, "dot", "iverilog", "python3"];

fn main() -> ExitCode {
    let docs = Path::new(ROOT).join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut trials = Vec::new();
    let pages = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    for page in pages.chain([Path::new(ROOT).join("README.md")]) {
        let name = page.file_name().unwrap().display().to_string();
        let text = fs::read_to_string(&page).unwrap();
        let examples = examples(&text);
        let is_called = |tool: &&str| {
            // rvkit itself calls the compiler, for a file in C.
            let calls =
                |word: &str| word.ends_with(tool) || *tool == support::GCC && word.ends_with(".c");
            examples.iter().any(|it| it.command.split_whitespace().any(calls))
        };
        let tools: Vec<&str> = TOOLS.iter().copied().filter(is_called).collect();
        if !examples.is_empty() {
            trials.push(support::trial(format!("{name} commands"), &tools, move || run(&examples)));
        }
        if text.contains("](") {
            trials.push(Trial::test(format!("{name} links"), move || follow_links(&page, &text)));
        }
    }
    support::main(trials)
}

struct Example {
    command: String,
    prints: Vec<String>,
}

fn examples(page: &str) -> Vec<Example> {
    let mut found: Vec<Example> = Vec::new();
    for block in page.split("```").skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').unwrap_or_default();
        for line in body.replace("\\\n", "").lines() {
            let example =
                |command: &str| Example { command: command.to_owned(), prints: Vec::new() };
            match (language, line.strip_prefix("$ ")) {
                ("sh", _) => found.push(example(line)),
                ("console", Some(command)) => found.push(example(command)),
                ("console", None) => {
                    found.last_mut().expect("a command").prints.push(line.to_owned())
                }
                _ => {}
            }
        }
    }
    for example in &mut found {
        example.command = example.command.replace("cargo run --release --", "rvkit");
    }
    // These need the whole repository, or a terminal.
    let needs_screen =
        |command: &str| command.contains("rvkit debug") && !command.contains("--script");
    found.retain(|it| !it.command.contains("cargo ") && !needs_screen(&it.command));
    found
}

fn run(examples: &[Example]) -> Result<(), Failed> {
    let scratch = tempfile::tempdir()?;
    let sources = ["examples", "tests"].map(|folder| Path::new(ROOT).join(folder));
    support::stdout(Command::new("cp").arg("-R").args(sources).arg(scratch.path()))?;
    let binaries = PathBuf::from(env!("CARGO_BIN_EXE_rvkit")).with_file_name("");
    let path = env::join_paths([binaries].into_iter().chain(env::split_paths(&env::var("PATH")?)))?;

    // One shell, so that `cd` and variables last. A mark after each command carries its status.
    let marked = |it: &Example| format!("{}\nprintf '\\0%s\\0' $?\n", it.command);
    let script = format!("exec 2>&1\n{}", examples.iter().map(marked).collect::<String>());
    let mut shell = Command::new("bash");
    shell.args(["-c", &script]).current_dir(&scratch).env("PATH", path).env("HOME", scratch.path());
    let transcript = String::from_utf8(support::output(&mut shell, b"")?.stdout)?;
    let parts: Vec<&str> = transcript.split('\0').collect();
    assert_eq!(parts.len(), 2 * examples.len() + 1, "{transcript}");

    for (Example { command, prints }, [output, status]) in examples.iter().zip(parts.as_chunks().0)
    {
        let lines: Vec<&str> = output.trim_end().lines().collect();
        let is_as_shown = if prints.is_empty() { *status == "0" } else { fits(prints, &lines) };
        if !is_as_shown {
            return Err(format!("`{command}` gave status {status} and printed:\n{output}").into());
        }
    }
    Ok(())
}

fn fits(expected: &[String], lines: &[&str]) -> bool {
    match (expected, lines) {
        ([gap, rest @ ..], _) if gap.trim() == "..." => {
            (0..=lines.len()).any(|n| fits(rest, &lines[n..]))
        }
        ([first, rest @ ..], [line, others @ ..]) => {
            first.trim_end() == line.trim_end() && fits(rest, others)
        }
        _ => expected.is_empty() && lines.is_empty(),
    }
}

fn follow_links(page: &Path, text: &str) -> Result<(), Failed> {
    let prose = text.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2));
    let targets = prose
        .flat_map(|part| part.split("](").skip(1))
        .filter_map(|rest| rest.split([')', '#']).next());
    let is_broken =
        |target: &&str| !target.contains("://") && !page.with_file_name("").join(target).exists();
    match targets.filter(is_broken).collect::<Vec<_>>()[..] {
        [] => Ok(()),
        ref broken => Err(format!("no such files: {broken:?}").into()),
    }
}
