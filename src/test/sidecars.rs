//! A case that is a program with files beside it, or with `CHECK` lines in it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::access::{Access, read_regular, read_saved};
use super::case_file::Status;
use super::expectation::{Expectation, Output};
use super::judge::{Judge, Ran, Trial};
use super::lit::{self, CheckedRun, Tool};
use super::subject::Subject;
use super::{CaseResult, Cause, Failure, Verdict, text};
use crate::files;

/// What Berkeley's build adds to the name of a ChocoPy file to name its assembly.
const BERKELEY_ASSEMBLY: &str = ".ast.typed.s";

/// The last line of a Berkeley result after an error. Venus prints it, not the program.
const VENUS_EXIT: &str = "Exited with error code ";

pub(super) fn is_sidecar(path: &Path) -> bool {
    files::is_sidecar(path) || files::extension(path) == "toml"
}

pub(super) fn has_expectation(program: &Path) -> bool {
    let names = Names::of(program);
    let has_checks = |source: Vec<u8>| lit::has_checks(&text::of_source(source));
    [names.output, names.status, names.berkeley_result].iter().any(|path| path.exists())
        || read_regular(program).is_ok_and(has_checks)
}

/// `program`, and wherever its sidecars would be.
pub(super) fn files(program: &Path) -> Vec<PathBuf> {
    let Names { input, output, status, flags, berkeley_input, berkeley_result, .. } =
        Names::of(program);
    vec![program.into(), input, output, status, flags, berkeley_input, berkeley_result]
}

/// Where a program's sidecars would be.
struct Names {
    input: PathBuf,
    output: PathBuf,
    status: PathBuf,
    flags: PathBuf,
    berkeley_input: PathBuf,
    berkeley_result: PathBuf,
    /// Whether the program is a compiler's output for Venus, which prints the exit line itself.
    runs_on_venus: bool,
}

impl Names {
    fn of(program: &Path) -> Names {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let source = name.strip_suffix(BERKELEY_ASSEMBLY);
        let berkeley =
            |suffix| program.with_file_name(format!("{}{suffix}", source.unwrap_or(&name)));
        Names {
            input: program.with_extension("in"),
            output: program.with_extension("out"),
            status: program.with_extension("status"),
            flags: program.with_extension("flags"),
            berkeley_input: berkeley(".in"),
            berkeley_result: berkeley(&format!("{BERKELEY_ASSEMBLY}.result")),
            runs_on_venus: source.is_some(),
        }
    }
}

pub(super) fn run(
    program: &Path,
    is_named: bool,
    judge: &Judge,
    result: &mut CaseResult,
) -> Result<Verdict, Failure> {
    let names = Names::of(program);
    let expectations = expectations(program, &names)?;
    if expectations.is_empty() && !judge.options.bless {
        let missing = "it has no expectation: no `.out`, no `.status` and no CHECK line";
        return if is_named { Err(Failure::new(missing)) } else { Ok(Verdict::Untested) };
    }
    let subject = subject(program, &names, judge)?;
    let input = match read(&names.input)? {
        Some(input) => Some(input),
        None => read(&names.berkeley_input)?,
    };
    let input = input.map(text::as_input);
    let trial = |echoed: Option<Vec<u8>>| Trial {
        subject: &subject,
        input: input.clone().or(echoed).unwrap_or_default(),
        listed: None,
    };

    if expectations.is_empty() {
        let trial = trial(None);
        return match judge.run(&trial, result) {
            Ok(ran) if ran.has_exited() => bless(&names, &trial, &ran),
            Err(failure) if failure.cause == Cause::Host => Err(failure),
            // A file that does not run by itself is a part of other programs.
            _ if !is_named => Ok(Verdict::Untested),
            ran => Err(ran?.ending()),
        };
    }
    expectations.iter().try_fold(Verdict::Passed, |_, expectation| match &expectation.output {
        Output::Checked(run) => {
            judge.try_case(&trial(run.input.clone()), expectation, result, |_| None)
        }
        _ => {
            let trial = trial(None);
            judge.try_case(&trial, expectation, result, |ran| Some(bless(&names, &trial, ran)))
        }
    })
}

fn subject(program: &Path, names: &Names, judge: &Judge) -> Result<Subject, Failure> {
    let folder = program.parent().unwrap_or(Path::new(""));
    let words = match read_text(&names.flags)? {
        Some(text) => shlex::split(&text).ok_or("a quote is not closed".to_owned()),
        None => Ok(Vec::new()),
    };
    let invocation = words.and_then(|words| judge.options.flags.followed_by(&words, folder));
    let invocation = invocation.map_err(|why| Failure::in_file(&names.flags, why))?;
    let mut folders = invocation.build.include_dirs.clone();
    folders.push(folder.to_owned());
    let access = Access { folders, has_rivals: true, ..Access::default() };
    Ok(Subject::new(program.to_owned(), Vec::new(), invocation, access))
}

/// There is more than one if the program has several `RUN` lines.
fn expectations(program: &Path, names: &Names) -> Result<Vec<Expectation>, Failure> {
    let status = read_text(&names.status)?.map(|text| text.trim().parse::<Status>());
    let mut status = status.transpose().map_err(|why| Failure::in_file(&names.status, why))?;
    let mut output = read(&names.output)?;
    if output.is_none()
        && let Some(result) = read(&names.berkeley_result)?.map(|it| text::of_output(&it))
    {
        let (printed, exit) = split_venus_exit(&result);
        output = Some(if names.runs_on_venus { &result } else { printed }.into());
        status = status.or(exit);
    }
    // Beside a whole expected output, CHECK lines are some other tool's.
    let runs = if output.is_none() { checked_runs(program)? } else { Vec::new() };
    let success = Status::Exit(0);
    if runs.is_empty() && (output.is_some() || status.is_some()) {
        let output = Output::Text(output.unwrap_or_default());
        return Ok(vec![Expectation { output, status: status.or(Some(success)) }]);
    }
    let expectation = |run: CheckedRun| Expectation {
        // Under `riscv-interpreter` the status is a part of the text that is checked.
        status: status.or((run.tool == Tool::Program).then_some(success)),
        output: Output::Checked(run),
    };
    Ok(runs.into_iter().map(expectation).collect())
}

fn checked_runs(program: &Path) -> Result<Vec<CheckedRun>, Failure> {
    let source = read_regular(program).map_err(|cause| Failure::in_file(program, cause))?;
    lit::runs(&text::of_source(source)).map_err(|(line, why)| {
        Failure::new(format!("{}:{line}: {why}", program.display())).because(Cause::Suite)
    })
}

fn split_venus_exit(result: &str) -> (&str, Option<Status>) {
    let exit = result.rsplit_once(VENUS_EXIT).and_then(|(printed, code)| {
        Some((printed, Some(Status::Exit(code.trim().parse::<i32>().ok()? as u8))))
    });
    exit.unwrap_or((result, None))
}

/// Saves what the program did, in the form that its expectation already has.
fn bless(names: &Names, trial: &Trial, ran: &Ran) -> Result<Verdict, Failure> {
    let status = ran.outcome.status();
    if !names.output.exists() && names.berkeley_result.exists() {
        let is_told = status == 0 || names.runs_on_venus;
        let exit = if is_told { String::new() } else { format!("{VENUS_EXIT}{status}\n") };
        trial.save(&names.berkeley_result, &[&ran.output, exit.as_bytes()].concat())?;
        return Ok(Verdict::Blessed);
    }
    trial.save(&names.output, &ran.output)?;
    if status != 0 {
        trial.save(&names.status, format!("{status}\n").as_bytes())?;
    } else if names.status.exists() {
        fs::remove_file(&names.status).map_err(|cause| Failure::in_file(&names.status, cause))?;
    }
    Ok(Verdict::Blessed)
}

fn read(path: &Path) -> Result<Option<Vec<u8>>, Failure> {
    match read_saved(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Failure::in_file(path, cause)),
    }
}

fn read_text(path: &Path) -> Result<Option<String>, Failure> {
    Ok(read(path)?.map(text::of_source))
}
