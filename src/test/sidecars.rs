//! A case that is a program with files beside it, or with `CHECK` lines in it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rvkit_isa::named_enum;

use super::access::{Access, read_regular, read_saved};
use super::case_file::Status;
use super::expectation::{Expectation, Output};
use super::judge::Judge;
use super::lit::{self, CheckedRun, Tool};
use super::subject::Subject;
use super::submission::Submission;
use super::trial::{RunResult, Trial};
use super::{CaseResult, Cause, Failure, Options, Verdict, text};
use crate::files;

/// What Berkeley's build adds to the name of a ChocoPy file to name its assembly.
const BERKELEY_ASSEMBLY: &str = ".ast.typed.s";

/// The last line of a Berkeley result after an error. Venus prints it, not the program.
const VENUS_EXIT: &str = "Exited with error code ";

/// What Imperial's tests add to a source's stem to name the program that calls it.
const DRIVER_SUFFIX: &str = "_driver";

named_enum! {
    /// Where a suite has the status of a program that has no `.status` file.
    pub enum StatusRule {
        Zero = "0",
        /// On the last line of the `.out` file, as in SysY's tests.
        LastLine = "last-line",
        Any = "any",
    }
}

impl StatusRule {
    fn of(program: &Path, options: &Options) -> StatusRule {
        let is_sysy = files::extension(program) == "sy";
        options.status.unwrap_or(if is_sysy { StatusRule::LastLine } else { StatusRule::Zero })
    }
}

/// The driver that a compiler's output for `source` is linked with, if it has one.
fn driver(source: &Path) -> Option<PathBuf> {
    let mut stem = source.file_stem()?.to_owned();
    stem.push(DRIVER_SUFFIX);
    let named = |extension| source.with_file_name(&stem).with_added_extension(extension);
    ["c", "s", "o"].into_iter().map(named).find(|path| path.is_file())
}

pub(super) fn is_driver(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem.as_encoded_bytes().ends_with(DRIVER_SUFFIX.as_bytes()))
}

/// Whether `source` says what a compiler's output for it must do. Checks on what `choco-opt`
/// prints do not.
pub(super) fn can_test_compiler(source: &Path) -> bool {
    let is_run = |run: &CheckedRun| !matches!(run.tool, Tool::ChocoOpt { .. });
    SidecarPaths::of(source).has_expectation()
        || driver(source).is_some()
        || checked_runs(source).is_ok_and(|runs| !runs.is_empty() && runs.iter().all(is_run))
        || has_expectation(source) && checked_runs(source).is_err()
}

pub(super) fn is_sidecar(path: &Path) -> bool {
    files::is_sidecar(path) || files::extension(path) == "toml"
}

pub(super) fn has_expectation(program: &Path) -> bool {
    let has_checks = |source: Vec<u8>| lit::has_checks(&text::of_source(source));
    SidecarPaths::of(program).has_expectation() || read_regular(program).is_ok_and(has_checks)
}

/// `program`, and wherever its sidecars would be.
pub(super) fn files(program: &Path) -> Vec<PathBuf> {
    let SidecarPaths { input, output, status, flags, berkeley_input, berkeley_result, .. } =
        SidecarPaths::of(program);
    vec![program.into(), input, output, status, flags, berkeley_input, berkeley_result]
}

/// Where a program's sidecars would be.
struct SidecarPaths {
    input: PathBuf,
    output: PathBuf,
    status: PathBuf,
    flags: PathBuf,
    berkeley_input: PathBuf,
    berkeley_result: PathBuf,
    /// Whether the program is a compiler's output for Venus, which prints the exit line itself.
    runs_on_venus: bool,
}

impl SidecarPaths {
    fn has_expectation(&self) -> bool {
        [&self.output, &self.status, &self.berkeley_result].iter().any(|path| path.exists())
    }

    fn of(program: &Path) -> SidecarPaths {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let source = name.strip_suffix(BERKELEY_ASSEMBLY);
        let berkeley =
            |suffix| program.with_file_name(format!("{}{suffix}", source.unwrap_or(&name)));
        SidecarPaths {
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
    submission: Option<&Submission>,
    judge: &Judge,
    result: &mut CaseResult,
) -> Result<Verdict, Failure> {
    let paths = SidecarPaths::of(program);
    let expectations = expectations(program, &paths, judge.options)?;
    if expectations.is_empty() && !judge.options.bless {
        let missing = "it has no expectation: no `.out`, no `.status` and no CHECK line";
        return if is_named { Err(Failure::new(missing)) } else { Ok(Verdict::Untested) };
    }
    let subject = subject(program, &paths, submission, judge);
    if expectations.iter().any(|it| it.status == Some(Status::Reject)) {
        return judge.try_rejection(subject.as_ref());
    }
    let (subject, rule) = (subject?, StatusRule::of(program, judge.options));
    let input = match read(&paths.input)? {
        Some(input) => Some(input),
        None => read(&paths.berkeley_input)?,
    };
    let input = input.map(text::as_input);
    let trial = |echoed: Option<Vec<u8>>| Trial {
        subject: &subject,
        input: input.clone().or(echoed).unwrap_or_default(),
        listed: None,
    };

    if expectations.is_empty() {
        let trial = trial(None);
        return match judge.run(&trial) {
            Ok(ran) if ran.has_exited() => bless(&paths, rule, &trial, &ran),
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
            judge
                .try_case(&trial, expectation, result, |ran| Some(bless(&paths, rule, &trial, ran)))
        }
    })
}

fn subject(
    program: &Path,
    paths: &SidecarPaths,
    submission: Option<&Submission>,
    judge: &Judge,
) -> Result<Subject, Failure> {
    let folder = program.parent().unwrap_or(Path::new(""));
    let words = match read_text(&paths.flags)? {
        Some(text) => shlex::split(&text).ok_or("a quote is not closed".to_owned()),
        None => Ok(Vec::new()),
    };
    let invocation = words.and_then(|words| judge.options.flags.followed_by(&words, folder));
    let invocation = invocation.map_err(|why| Failure::in_file(&paths.flags, why))?;
    if let Some(compiler) = &judge.options.compiler {
        let assembly = judge.compile(compiler, program, submission, &invocation)?;
        return Ok(Subject::compiled(
            program,
            assembly,
            Vec::from_iter(driver(program)),
            invocation,
        ));
    }
    let mut folders = invocation.build.include_dirs.clone();
    folders.push(folder.to_owned());
    let access = Access { folders, has_other_cases: true, ..Access::default() };
    Ok(Subject::new(vec![program.to_owned()], Vec::new(), invocation, access))
}

/// There is more than one if the program has several `RUN` lines.
fn expectations(
    program: &Path,
    paths: &SidecarPaths,
    options: &Options,
) -> Result<Vec<Expectation>, Failure> {
    let given = read_text(&paths.status)?.map(|text| text.trim().parse::<Status>());
    let given = given.transpose().map_err(|why| Failure::in_file(&paths.status, why))?;
    let rule = StatusRule::of(program, options);
    let usual = if rule == StatusRule::Any { Status::Any } else { Status::Exit(0) };
    let only = |output, status: Option<Status>| {
        Ok(vec![Expectation { output, status: given.or(status).or(Some(usual)) }])
    };
    // If there is a `.out` file, any CHECK lines are meant for some other tool, and are ignored.
    match read(&paths.output)? {
        Some(output) if rule == StatusRule::LastLine && given.is_none() => {
            let (output, status) =
                split_last_line(&output).map_err(|why| Failure::in_file(&paths.output, why))?;
            return only(Output::Text(output), Some(status));
        }
        Some(output) => return only(Output::Text(output), None),
        None => {}
    }
    if let Some(result) = read(&paths.berkeley_result)?.map(|it| text::of_output(&it)) {
        let (printed, exit) = split_venus_exit(&result);
        return match options.compiler {
            Some(_) => only(Output::BeforeExitLine(printed.into()), exit),
            None => {
                only(Output::Text(if paths.runs_on_venus { &result } else { printed }.into()), exit)
            }
        };
    }
    let expectation = |run: CheckedRun| Expectation {
        // Under `riscv-interpreter` the status is a part of the text that is checked.
        status: given.or((run.tool == Tool::Program).then_some(usual)),
        output: Output::Checked(run),
    };
    match checked_runs(program)? {
        runs if !runs.is_empty() => Ok(runs.into_iter().map(expectation).collect()),
        _ if options.compiler.is_some() && driver(program).is_some() => only(Output::Any, None),
        _ if given.is_some() => only(Output::Text(Vec::new()), None),
        _ => Ok(Vec::new()),
    }
}

fn split_last_line(expected: &[u8]) -> Result<(Vec<u8>, Status), String> {
    let expected = expected.trim_ascii_end();
    let start = expected.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    let status = text::of_output(&expected[start..]).trim().parse();
    Ok((expected[..start].to_vec(), status.map_err(|why| format!("on its last line, {why}"))?))
}

fn checked_runs(program: &Path) -> Result<Vec<CheckedRun>, Failure> {
    let source = read_regular(program).map_err(|cause| Failure::in_file(program, cause))?;
    lit::runs(&text::of_source(source)).map_err(|(line, why)| {
        Failure::new(format!("{}:{line}: {why}", program.display())).because(Cause::Suite)
    })
}

pub(super) fn split_venus_exit(result: &str) -> (&str, Option<Status>) {
    let exit = result.rsplit_once(VENUS_EXIT).and_then(|(printed, code)| {
        Some((printed, Some(Status::Exit(code.trim().parse::<i32>().ok()? as u8))))
    });
    exit.unwrap_or((result, None))
}

/// Saves what the program did, in the form that its expectation already has.
fn bless(
    paths: &SidecarPaths,
    rule: StatusRule,
    trial: &Trial,
    ran: &RunResult,
) -> Result<Verdict, Failure> {
    let status = ran.outcome.status();
    if !paths.output.exists() && paths.berkeley_result.exists() {
        let is_told = status == 0 || paths.runs_on_venus;
        let exit = if is_told { String::new() } else { format!("{VENUS_EXIT}{status}\n") };
        trial.save(&paths.berkeley_result, &[&ran.output, exit.as_bytes()].concat())?;
        return Ok(Verdict::Blessed);
    }
    let mut output = ran.output.clone();
    if rule == StatusRule::LastLine {
        output.extend(output.last().filter(|&&last| last != b'\n').map(|_| b'\n'));
        output.extend(format!("{status}\n").bytes());
    }
    trial.save(&paths.output, &output)?;
    if status != 0 && rule == StatusRule::Zero {
        trial.save(&paths.status, format!("{status}\n").as_bytes())?;
    } else if paths.status.exists() {
        fs::remove_file(&paths.status).map_err(|cause| Failure::in_file(&paths.status, cause))?;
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
