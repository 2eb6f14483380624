//! The cases that a case file lists, for the file's own program or for a submission.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::access::{Access, read_saved};
use super::case_file::{Case, CaseFile, Status};
use super::expectation::{Expectation, Output};
use super::flags::Invocation;
use super::judge::{Judge, Ran, Trial};
use super::subject::Subject;
use super::submission::{Located, Submission};
use super::{CaseResult, Error, Failure, Options, Verdict, text};

/// A case file, and where it is.
pub(super) struct Loaded {
    pub path: PathBuf,
    /// Of its text, by which a worker knows that it has read the same file.
    pub hash: u64,
    file: CaseFile,
    /// The command line's flags, followed by the file's.
    invocation: Invocation,
}

impl Loaded {
    /// Reads a case file. A TOML file that is merely found may be something else.
    pub fn read(
        path: &Path,
        is_named: bool,
        options: &Options,
    ) -> Result<Option<Arc<Loaded>>, Error> {
        let text = text::of_source(read_saved(path).map_err(Error::reading(path))?);
        if !is_named && !text.contains("[[case]]") {
            return Ok(None);
        }
        let file = CaseFile::parse(&text)
            .map_err(|message| Error::CaseFile { path: path.to_owned(), message })?;
        let invocation = options.flags.followed_by(&file.flags, folder_of(path));
        let invocation = invocation.map_err(|why| mistake(path, &why))?;
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&text);
        Ok(Some(Arc::new(Loaded { path: path.to_owned(), hash, file, invocation })))
    }

    pub fn case(&self, index: usize) -> &Case {
        &self.file.cases[index]
    }

    pub fn len(&self) -> usize {
        self.file.cases.len()
    }

    fn folder(&self) -> &Path {
        folder_of(&self.path)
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

    /// The case file, and the files beside it that one case reads.
    pub fn files(&self, index: usize) -> Vec<PathBuf> {
        let case = self.case(index);
        let named = case.files.iter().chain(&case.input_file).chain(&case.expect.output_file);
        [vec![self.path.clone()], self.beside(named), self.programs()].concat()
    }

    /// Refuses the author's mistakes before any case is run, as they must not cost a class points.
    pub fn require_complete(&self, options: &Options) -> Result<(), Error> {
        if options.submissions.is_empty() && self.file.program.is_none() {
            let why = "it names no `program`: add one, or give `--submissions`";
            return Err(mistake(&self.path, why));
        }
        let inputs =
            self.file.cases.iter().flat_map(|case| case.files.iter().chain(&case.input_file));
        let outputs = self.output_files().filter(|_| !options.bless);
        let needed =
            self.beside(inputs.chain(outputs).chain(&self.file.link).chain(&self.file.include));
        let mut needed = needed.iter().chain(&self.invocation.files);
        needed.try_for_each(|path| fs::metadata(path).map(drop).map_err(Error::reading(path)))
    }

    /// The program that its cases run.
    pub fn subject(&self, submission: Option<&Submission>) -> Result<Subject, Failure> {
        let wanted = self.file.program.as_deref();
        let mut folders = self.invocation.build.include_dirs.clone();
        let (program, home) = match submission.map(|it| it.locate(wanted)).transpose()? {
            Some(Located { program, home }) => (program, Some(home)),
            None => {
                let program = self.folder().join(wanted.unwrap_or(Path::new("")));
                folders.push(folder_of(&program).to_owned());
                (program, None)
            }
        };
        let access = Access {
            folders,
            files: self.beside(&self.file.include),
            secrets: self.beside(self.output_files().chain(&self.file.link)),
            has_rivals: false,
            home,
        };
        let mut invocation = self.invocation.clone();
        invocation.build.include_dirs.push(self.folder().to_owned());
        Ok(Subject::new(program, self.beside(&self.file.link), invocation, access))
    }

    pub fn run(
        &self,
        index: usize,
        subject: &Subject,
        judge: &Judge,
        result: &mut CaseResult,
    ) -> Result<Verdict, Failure> {
        let (case, folder) = (self.case(index), self.folder());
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
        let trial = Trial { subject, input, listed: Some((case, folder)) };

        // Only an output file can be blessed, so all else must hold already.
        let bless = |ran: &Ran| {
            let path = output_file.as_ref()?;
            let rest = Expectation { output: Output::Any, status };
            let saved = rest.verify(&trial, ran).and_then(|()| trial.save(path, &ran.output));
            Some(saved.map(|()| Verdict::Blessed))
        };
        judge.try_case(&trial, &Expectation { output, status }, result, bless)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

fn mistake(path: &Path, why: &str) -> Error {
    Error::Usage(format!("{}: {why}", path.display()))
}
