//! The `RUN` lines in a program, as LLVM's lit reads them. No shell is run: the lines only say
//! what the input is, which tool's output is checked, and with which of FileCheck's options.

use super::filecheck::{self, FileCheck, LineError};

/// One run of a tool, and the checks on its output.
#[derive(Clone, Debug)]
pub(super) struct CheckedRun {
    pub tool: Tool,
    pub input: Option<Vec<u8>>,
    pub checks: FileCheck,
}

/// Whose output the checks describe.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum Tool {
    /// The program's own.
    #[default]
    Program,
    /// That of Edinburgh's `riscv-interpreter`, which adds the status to it.
    Interpreter,
    /// That of `choco-opt`, where the program is not run.
    ChocoOpt { passes: String, to_assembly: bool },
}

/// The commands up to one `filecheck`.
#[derive(Default)]
struct Pipeline {
    tool: Tool,
    /// Whether it runs the program under Python, which tests the test and not the compiler.
    is_python: bool,
    input: Option<String>,
    options: filecheck::Options,
    line: usize,
}

/// Whether `source` says anything of its own output. A label called `CHECK` does not.
pub(super) fn has_checks(source: &str) -> bool {
    source.lines().filter_map(comment).any(filecheck::has_checks)
        || run_lines(source).iter().any(|(_, command)| calls_filecheck(command))
}

/// What follows the first mark that opens a comment in any of rvkit's languages.
fn comment(line: &str) -> Option<&str> {
    line.split_once(['#', ';', '/']).map(|(_, comment)| comment)
}

fn calls_filecheck(command: &str) -> bool {
    command.split([' ', '\t', '|']).any(is_filecheck)
}

/// Every run that `source` asks for. There is none if it has no checks.
pub(super) fn runs(source: &str) -> Result<Vec<CheckedRun>, LineError> {
    if !has_checks(source) {
        return Ok(Vec::new());
    }
    let pipelines = pipelines(source)?;
    let prefixes = pipelines.iter().flat_map(|it| it.options.prefixes().map(str::to_owned));
    let prefixes: Vec<String> = prefixes.collect();
    // Edinburgh's tests hold the same checks against Python, and then against the compiler.
    let is_repeated = |python: &Pipeline| {
        python.is_python && pipelines.iter().any(|it| !it.is_python && it.options == python.options)
    };
    let run = |pipeline: &Pipeline| {
        let mut options = pipeline.options.clone();
        (options.line, options.other_prefixes) = (pipeline.line, prefixes.clone());
        Ok(CheckedRun {
            tool: pipeline.tool.clone(),
            input: pipeline.input.clone().map(String::into_bytes),
            checks: FileCheck::new(source, options)?,
        })
    };
    pipelines.iter().filter(|it| !is_repeated(it)).map(run).collect()
}

/// Each command after a `RUN:` with its line. A backslash at the end joins the next one to it.
fn run_lines(source: &str) -> Vec<(usize, String)> {
    let mut commands: Vec<(usize, String)> = Vec::new();
    for (line, text) in (1..).zip(source.lines()) {
        let text = if calls_filecheck(text) { Some(text) } else { comment(text) };
        let Some((_, command)) = text.and_then(|it| it.split_once("RUN:")) else { continue };
        match commands.last_mut().filter(|(_, earlier)| earlier.ends_with('\\')) {
            Some((_, earlier)) => earlier.replace_range(earlier.len() - 1.., command.trim_end()),
            None => commands.push((line, command.trim().to_owned())),
        }
    }
    commands
}

fn pipelines(source: &str) -> Result<Vec<Pipeline>, LineError> {
    let (mut pipelines, mut open) = (Vec::new(), Pipeline::default());
    for (line, text) in run_lines(source) {
        let words =
            shlex::split(&text).ok_or((line, "this RUN line has an unclosed quote".into()))?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        for command in words.split(|&word| word == "|" || word == "&&") {
            open.line = line;
            open.add(command).map_err(|why| (line, why))?;
            if command.first().copied().is_some_and(is_filecheck) {
                pipelines.push(std::mem::take(&mut open));
            }
        }
    }
    if pipelines.is_empty() {
        pipelines.push(open);
    }
    Ok(pipelines)
}

fn is_filecheck(word: &str) -> bool {
    word.eq_ignore_ascii_case("filecheck")
}

impl Pipeline {
    fn add(&mut self, command: &[&str]) -> Result<(), String> {
        let choco_opt =
            |passes: &str, to_assembly| Tool::ChocoOpt { passes: passes.into(), to_assembly };
        let is_one_command = command.iter().all(|word| !word.contains(['|', ';', '&', '<']));
        match *command {
            ["echo", "-n", ref text @ ..] => self.input = Some(text.join(" ")),
            ["echo", "-e", ref text @ ..] | ["echo" | "printf", ref text @ ..] => {
                let end = if command[0] == "echo" { "\n" } else { "" };
                self.input = Some(text.join(" ").replace("\\n", "\n") + end);
            }
            [name, ref words @ ..] if is_filecheck(name) => {
                self.options = filecheck::Options::parse(words)?;
            }
            ["choco-opt", "-p", passes, "%s"] => self.tool = choco_opt(passes, false),
            ["choco-opt", "-p", passes, "-t", "riscv", "%s"]
            | ["choco-opt", "-t", "riscv", "-p", passes, "%s"] => {
                self.tool = choco_opt(passes, true)
            }
            // What it writes to a file is for the interpreter, which rvkit stands in for.
            ["choco-opt", .., ">" | "-o", _] if is_one_command => {}
            ["riscv-interpreter", _] if is_one_command => self.tool = Tool::Interpreter,
            ["python3" | "python", ..] if is_one_command => self.is_python = true,
            _ => return Err(format!("no shell is run, so `{}` cannot be", command.join(" "))),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_line_gives_the_input() {
        let source = "# RUN: echo 1 | python3 %s | filecheck %s\n\
            # RUN: choco-opt -p all -t riscv %s > %t && echo \"a b\" | \\\n\
            # RUN:   riscv-interpreter %t | filecheck %s\n\
            # CHECK: a";
        let [run] = &runs(source).unwrap()[..] else { panic!("there is one run") };
        assert_eq!((&run.tool, run.input.as_deref()), (&Tool::Interpreter, Some(&b"a b\n"[..])));
        assert_eq!(runs("# CHECK: a\n# RUN: make %s").unwrap_err().0, 2);
    }

    #[test]
    fn every_run_line_counts() {
        let source = "# RUN: echo 1 | riscv-interpreter %s | filecheck %s\n\
            # RUN: echo 2 | riscv-interpreter %s | FileCheck %s --check-prefix CHECK-TWO\n\
            # CHECK: 1\n# CHECK-TWO: 2";
        let verdicts = runs(source).unwrap().into_iter().map(|run| run.checks.verify(b"2").is_ok());
        assert_eq!(verdicts.collect::<Vec<_>>(), [false, true]);
    }
}
