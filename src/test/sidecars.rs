//! A case that is a program with files beside it, or with `CHECK` lines in it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::case_file::Status;
use super::directives::{self, Directives};
use super::expectation::{Expectation, Output};
use super::judge::{Judge, Ran, Trial};
use super::subject::{Access, Subject, read_regular, read_saved};
use super::{CaseResult, Failure, Verdict, text};
use crate::files::{self, Mode};

/// What Berkeley's build adds to the name of a ChocoPy file to name its assembly.
const BERKELEY_ASSEMBLY: &str = ".ast.typed.s";

/// The last line of a Berkeley result after an error. Venus prints it, not the program.
const VENUS_EXIT: &str = "Exited with error code ";

pub(super) fn is_sidecar(path: &Path) -> bool {
    files::is_sidecar(path) || files::extension(path) == "toml"
}

pub(super) fn has_expectation(program: &Path) -> bool {
    let names = Names::of(program);
    let has_checks = |source: Vec<u8>| directives::are_in(&text::of_source(source));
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
    let expectation = expectation(program, &names)?;
    if expectation.is_none() && !judge.options.bless {
        let missing = "it has no expectation: no `.out`, no `.status` and no CHECK line";
        return if is_named { Err(Failure::new(missing)) } else { Ok(Verdict::Untested) };
    }
    let subject = subject(program, &names, judge)?;
    let typed = expectation.as_ref().and_then(|it| it.directives.as_ref()?.input.clone());
    let input = match read(&names.input)? {
        Some(input) => Some(input),
        None => read(&names.berkeley_input)?,
    };
    let input = input.map(text::as_input).or(typed).unwrap_or_default();
    let trial = Trial { subject: &subject, input, listed: None };

    let Some(expectation) = expectation else {
        // A file that does not run by itself is a part of other programs.
        return match judge.run(&trial, result) {
            Ok(ran) if ran.has_exited() => bless(&names, &ran),
            _ if !is_named => Ok(Verdict::Untested),
            ran => Err(ran?.ending()),
        };
    };
    let can_bless = expectation.directives.is_none();
    judge.try_case(&trial, &expectation, result, |ran| can_bless.then(|| bless(&names, ran)))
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

fn expectation(program: &Path, names: &Names) -> Result<Option<Expectation>, Failure> {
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
    let directives = if output.is_none() { directives(program)? } else { None };
    if output.is_none() && status.is_none() && directives.is_none() {
        return Ok(None);
    }
    // Under `riscv-interpreter` the status is a part of the text that is checked.
    let checks_status = directives.as_ref().is_some_and(|it| it.tool != directives::Tool::Program);
    Ok(Some(Expectation {
        output: if directives.is_some() {
            Output::Any
        } else {
            Output::Text(output.unwrap_or_default())
        },
        status: status.or((!checks_status).then_some(Status::Exit(0))),
        directives,
    }))
}

fn directives(program: &Path) -> Result<Option<Directives>, Failure> {
    let source = read_regular(program).map_err(|cause| Failure::in_file(program, cause))?;
    Directives::parse(&text::of_source(source))
        .map_err(|(line, why)| Failure::new(format!("{}:{line}: {why}", program.display())))
}

fn split_venus_exit(result: &str) -> (&str, Option<Status>) {
    let exit = result.rsplit_once(VENUS_EXIT).and_then(|(printed, code)| {
        Some((printed, Some(Status::Exit(code.trim().parse::<i32>().ok()? as u8))))
    });
    exit.unwrap_or((result, None))
}

/// Saves what the program did, in the form that its expectation already has.
fn bless(names: &Names, ran: &Ran) -> Result<Verdict, Failure> {
    let save =
        |path: &Path, bytes: &[u8]| files::replace(path, bytes, Mode::Data).map_err(Failure::new);
    let status = ran.outcome.status();
    if !names.output.exists() && names.berkeley_result.exists() {
        let is_told = status == 0 || names.runs_on_venus;
        let exit = if is_told { String::new() } else { format!("{VENUS_EXIT}{status}\n") };
        save(&names.berkeley_result, &[&ran.output, exit.as_bytes()].concat())?;
        return Ok(Verdict::Blessed);
    }
    save(&names.output, &ran.output)?;
    if status != 0 {
        save(&names.status, format!("{status}\n").as_bytes())?;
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
