//! A case that is listed in a case file, for the file's own program or for a submission.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::case_file::{Case, CaseFile, Status};
use super::expectation::{Expectation, Output};
use super::find::{as_operand, is_program};
use super::judge::{Judge, Ran, Trial};
use super::report::Stake;
use super::subject::{Access, Subject, read_saved};
use super::{CaseResult, Error, Failure, Options, Verdict, text};
use crate::files::{self, Mode};

/// A case file, and where it is.
pub(super) struct Loaded {
    path: PathBuf,
    file: CaseFile,
}

/// One program under all of a file's cases.
struct Candidate {
    loaded: Arc<Loaded>,
    /// Its place among the submissions, and its path.
    submission: Option<(usize, PathBuf)>,
    subject: Result<Subject, String>,
}

pub(super) struct Listed {
    candidate: Arc<Candidate>,
    index: usize,
}

impl Loaded {
    /// Reads a case file. A TOML file that is merely found may be something else.
    pub fn read(path: &Path, is_named: bool) -> Result<Option<Arc<Loaded>>, Error> {
        let text = text::of_source(read_saved(path).map_err(Error::reading(path))?);
        if !is_named && !text.contains("[[case]]") {
            return Ok(None);
        }
        let path = path.to_owned();
        match CaseFile::parse(&text) {
            Ok(file) => Ok(Some(Arc::new(Loaded { path, file }))),
            Err(message) => Err(Error::CaseFile { path, message }),
        }
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    fn beside<'a>(&self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
        paths.into_iter().map(|path| self.folder().join(path)).collect()
    }

    fn output_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.file.cases.iter().filter_map(|case| case.expect.output_file.as_ref())
    }

    /// The source files that it names.
    pub fn programs(&self) -> Vec<PathBuf> {
        self.beside(self.file.program.iter().chain(&self.file.link).chain(&self.file.include))
    }

    /// Its cases, for each submission if there are any.
    pub fn cases(self: Arc<Self>, options: &Options) -> Result<Vec<Listed>, Error> {
        let mistake = |message: String| Error::Usage(format!("{}: {message}", self.path.display()));
        let mut invocation =
            options.flags.followed_by(&self.file.flags, self.folder()).map_err(mistake)?;
        self.require_files(options)?;
        let include_dirs = invocation.build.include_dirs.clone();
        invocation.build.include_dirs.push(self.folder().to_owned());
        let subject = |program: PathBuf, home: Option<PathBuf>| {
            let own_folder = program.parent().filter(|_| home.is_none()).map(Path::to_owned);
            let access = Access {
                folders: include_dirs.iter().cloned().chain(own_folder).collect(),
                files: self.beside(&self.file.include),
                secrets: self.beside(self.output_files().chain(&self.file.link)),
                has_rivals: false,
                home,
            };
            Subject::new(program, self.beside(&self.file.link), invocation.clone(), access)
        };

        let mut candidates = Vec::new();
        for (place, path) in options.submissions.iter().enumerate() {
            path.symlink_metadata().map_err(Error::reading(path))?;
            let found = self.program_in(path).map(|(program, home)| subject(program, Some(home)));
            candidates.push((Some((place, path.clone())), found));
        }
        if options.submissions.is_empty() {
            let missing =
                || mistake("it names no `program`: add one, or give `--submissions`".into());
            let program = self.folder().join(self.file.program.as_ref().ok_or_else(missing)?);
            candidates.push((None, Ok(subject(program, None))));
        }
        let cases = candidates.into_iter().flat_map(|(submission, subject)| {
            let candidate = Arc::new(Candidate { loaded: self.clone(), submission, subject });
            (0..self.file.cases.len())
                .map(move |index| Listed { candidate: candidate.clone(), index })
        });
        Ok(cases.collect())
    }

    /// A missing file is the author's mistake, and must not cost a class its points.
    fn require_files(&self, options: &Options) -> Result<(), Error> {
        let inputs =
            self.file.cases.iter().flat_map(|case| case.files.iter().chain(&case.input_file));
        let outputs = self.output_files().filter(|_| !options.bless);
        let needed =
            self.beside(inputs.chain(outputs).chain(&self.file.link).chain(&self.file.include));
        needed
            .iter()
            .try_for_each(|path| fs::metadata(path).map(drop).map_err(Error::reading(path)))
    }

    /// A submission's program, and the real path that all of its files must lie under.
    fn program_in(&self, submission: &Path) -> Result<(PathBuf, PathBuf), String> {
        let unreadable = |cause| format!("`{}` cannot be read: {cause}", submission.display());
        // The submission's own name is not followed, since it may be a link to another's work.
        let home = match (submission.parent(), submission.file_name()) {
            (Some(parent), Some(name)) => {
                Path::new(".").join(parent).canonicalize().map(|it| it.join(name))
            }
            _ => submission.canonicalize(),
        };
        let home = home.map_err(unreadable)?;
        if !submission.is_dir() {
            return Ok((submission.to_owned(), home));
        }
        if let Some(name) = self.file.program.as_ref().and_then(|program| program.file_name()) {
            return Ok((submission.join(name), home));
        }
        let entries = fs::read_dir(submission).map_err(unreadable)?.flatten();
        let programs: Vec<_> =
            entries.map(|entry| entry.path()).filter(|it| is_program(it)).collect();
        match <[PathBuf; 1]>::try_from(programs) {
            Ok([program]) => Ok((program, home)),
            Err(all) => {
                Err(format!("it holds {} programs, and the case file names none", all.len()))
            }
        }
    }
}

impl Listed {
    fn case(&self) -> &Case {
        &self.candidate.loaded.file.cases[self.index]
    }

    pub fn name(&self) -> String {
        let Candidate { loaded, submission, .. } = &*self.candidate;
        let owner = submission.as_ref().map_or(&loaded.path, |(_, path)| path);
        text::visible(&format!("{} [{}]", owner.display(), self.case().name))
    }

    pub fn submission(&self) -> Option<usize> {
        self.candidate.submission.as_ref().map(|&(place, _)| place)
    }

    /// The case file, and the files that this case reads.
    pub fn files(&self) -> Vec<PathBuf> {
        let Candidate { loaded, subject, .. } = &*self.candidate;
        let case = self.case();
        let named = case.files.iter().chain(&case.input_file).chain(&case.expect.output_file);
        let built = subject.iter().flat_map(|subject| subject.files.clone());
        [loaded.path.clone()].into_iter().chain(loaded.beside(named)).chain(built).collect()
    }

    pub fn selection(&self) -> Vec<OsString> {
        let mut words = vec![as_operand(&self.candidate.loaded.path)];
        if let Some((_, path)) = &self.candidate.submission {
            words.extend(["--submission".into(), as_operand(path)]);
        }
        words.extend(["--filter".into(), format!("[{}]", self.case().name).into()]);
        words
    }

    pub fn stake(&self) -> Stake {
        let name = |(_, path): &(usize, PathBuf)| {
            path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
        };
        let (submission, case) = (self.candidate.submission.as_ref().map(name), self.case());
        Stake { submission, case: case.name.clone(), points: case.points, hidden: case.hidden }
    }

    pub fn run(&self, judge: &Judge, result: &mut CaseResult) -> Result<Verdict, Failure> {
        let (case, folder) = (self.case(), self.candidate.loaded.folder());
        let read = |path: &Path| read_saved(path).map_err(|cause| Failure::in_file(path, cause));
        let input = match &case.input_file {
            Some(name) => text::as_input(read(&folder.join(name))?),
            None => case.input.clone().unwrap_or_default().into(),
        };
        let output_file = case.expect.output_file.as_ref().map(|name| folder.join(name));
        let is_unwritten =
            judge.options.bless && output_file.as_ref().is_some_and(|path| !path.exists());
        let output = match &output_file {
            Some(_) if is_unwritten => Output::Unwritten,
            Some(path) => Output::Text(read(path)?),
            None => case.expect.output.clone().map_or(Output::Any, |it| Output::Text(it.into())),
        };
        let status = case.expect.status.or(case.call.is_none().then_some(Status::Exit(0)));
        let subject = self.candidate.subject.as_ref().map_err(Failure::new)?;
        let trial = Trial { subject, input, listed: Some((case, folder)) };
        let expectation = Expectation { output, status, directives: None };

        // Only an output file can be blessed, so all else must hold already.
        let bless = |ran: &Ran| {
            let path = output_file.as_ref()?;
            let rest = Expectation { output: Output::Any, status, directives: None };
            Some(rest.verify(&trial, ran).and_then(|()| {
                files::replace(path, &ran.output, Mode::Data).map_err(Failure::new)?;
                Ok(Verdict::Blessed)
            }))
        };
        judge.try_case(&trial, &expectation, result, bless)
    }
}
