//! The cases that a case file lists, for the file's own program or for a submission.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::access::{Access, read_saved};
use super::case_file::{Case, CaseFile, Status};
use super::expectation::{Expectation, Output};
use super::flags::Invocation;
use super::judge::Judge;
use super::subject::Subject;
use super::submission::Submission;
use super::trial::{RunResult, Trial};
use super::{CaseResult, Error, Failure, Options, Verdict, text};

/// A case file, and where it is.
pub(super) struct LoadedCases {
    pub path: PathBuf,
    /// Of its text, by which a worker knows that it has read the same file.
    pub hash: u64,
    file: CaseFile,
    /// The command line's flags, followed by the file's.
    invocation: Invocation,
}

/// One case of a case file, with the folder that its paths are relative to.
#[derive(Clone, Copy)]
pub(super) struct ListedCase<'a> {
    pub case: &'a Case,
    pub folder: &'a Path,
}

impl LoadedCases {
    /// Whether a TOML file that was merely found is a case file, and not something else.
    pub fn is_case_file(path: &Path) -> Result<bool, Error> {
        Ok(text::of_source(read_saved(path).map_err(Error::reading(path))?).contains("[[case]]"))
    }

    pub fn read(path: &Path, options: &Options) -> Result<Arc<LoadedCases>, Error> {
        let text = text::of_source(read_saved(path).map_err(Error::reading(path))?);
        let file = CaseFile::parse(&text)
            .map_err(|message| Error::CaseFile { path: path.to_owned(), message })?;
        let invocation = options.flags.followed_by(&file.flags, folder_of(path));
        let mut invocation = invocation.map_err(|why| mistake(path, &why))?;
        invocation.lists_mnemonics = file.cases.iter().any(|it| it.forbid != Default::default());
        invocation.library = file.library.clone();
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&text);
        Ok(Arc::new(LoadedCases { path: path.to_owned(), hash, file, invocation }))
    }

    pub fn case(&self, index: usize) -> &Case {
        &self.file.cases[index]
    }

    pub fn listed(&self, index: usize) -> ListedCase<'_> {
        ListedCase { case: self.case(index), folder: self.folder() }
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

    fn answer_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.file.cases.iter().flat_map(Case::answer_files)
    }

    /// The source files that it names.
    pub fn programs(&self) -> Vec<PathBuf> {
        let own = BTreeSet::from_iter(self.file.cases.iter().flat_map(|case| case.program.all()));
        self.beside(own.into_iter().chain(self.supplied_files()))
    }

    /// The source files that come with the suite, whoever's program is tested.
    fn supplied_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.file.link.iter().chain(&self.file.include)
    }

    /// The case file, and the files beside it that one case reads.
    pub fn files(&self, index: usize) -> Vec<PathBuf> {
        let case = self.case(index);
        let sources = case.program.all().iter().chain(self.supplied_files());
        let named = sources.chain(case.input_files()).chain(case.answer_files());
        [vec![self.path.clone()], self.beside(named)].concat()
    }

    /// Refuses the author's mistakes before any case is run, as they must not cost a class points.
    pub fn require_complete(&self, options: &Options) -> Result<(), Error> {
        let mut counts = self.file.cases.iter().map(|case| case.program.all().len());
        if options.compiler.is_some() && counts.clone().any(|count| count != 1) {
            return Err(mistake(
                &self.path,
                "for `--compiler`, its `program` must be one source file",
            ));
        }
        if options.submissions.is_empty() && counts.any(|count| count == 0) {
            let why = "it names no `program`: add one, or give `--submissions`";
            return Err(mistake(&self.path, why));
        }
        let inputs = self.file.cases.iter().flat_map(Case::input_files);
        let outputs = self.answer_files().filter(|_| !options.bless);
        let needed = self.beside(inputs.chain(outputs).chain(self.supplied_files()));
        let mut needed = needed.iter().chain(&self.invocation.files);
        needed.try_for_each(|path| fs::metadata(path).map(drop).map_err(Error::reading(path)))
    }

    /// The program that one of its cases runs.
    pub fn subject(
        &self,
        index: usize,
        submission: Option<&Submission>,
        judge: &Judge,
    ) -> Result<Subject, Failure> {
        let (wanted, link) = (self.case(index).program.all(), self.beside(&self.file.link));
        let mut invocation = self.invocation.clone();
        invocation.build.define.extend(self.case(index).define.clone());
        if let Some(compiler) = &judge.options.compiler {
            let source = self.folder().join(&wanted[0]);
            let assembly = judge.compile(compiler, &source, submission, &invocation)?;
            return Ok(Subject::compiled(&source, assembly, link, invocation));
        }
        let mut access = Access {
            folders: invocation.build.include_dirs.clone(),
            files: self.beside(&self.file.include),
            secrets: self.beside(self.answer_files().chain(&self.file.link)),
            submission: submission.map(|it| judge.open(it, &invocation)).transpose()?,
            ..Access::default()
        };
        let mut own = self.beside(wanted);
        match &access.submission {
            Some(opened) => (own, access.aliases) = opened.programs(wanted)?,
            None => access.folders.extend(own.iter().map(|it| folder_of(it).to_owned())),
        }
        invocation.build.include_dirs.push(self.folder().to_owned());
        Ok(Subject::new(own, link, invocation, access))
    }

    pub fn trial<'a>(&'a self, index: usize, subject: &'a Subject) -> Result<Trial<'a>, Failure> {
        let listed @ ListedCase { case, folder } = self.listed(index);
        let input = match &case.input_file {
            Some(name) => text::as_input(read(&folder.join(name))?),
            None => case.input.clone().unwrap_or_default().into(),
        };
        Ok(Trial { subject, input, listed: Some(listed) })
    }

    pub fn run(
        &self,
        index: usize,
        subject: Result<&Subject, &Failure>,
        judge: &Judge,
        result: &mut CaseResult,
    ) -> Result<Verdict, Failure> {
        let ListedCase { case, folder } = self.listed(index);
        if case.expect.status == Some(Status::Reject) {
            return judge.try_rejection(subject);
        }
        let trial = self.trial(index, subject.map_err(Failure::clone)?)?;
        let output_file = case.expect.output_file.as_ref().map(|name| folder.join(name));
        let is_unwritten =
            judge.options.bless && output_file.as_ref().is_some_and(|path| !path.exists());
        let output = match &output_file {
            Some(_) if is_unwritten => Output::Unwritten,
            Some(path) => Output::Text(read(path)?),
            None => case.expect.output.clone().map_or(Output::Any, |it| Output::Text(it.into())),
        };
        let status = case.expect.status.or(case.call.is_none().then_some(Status::Exit(0)));

        // Only an output file can be blessed, so all else must hold already.
        let bless = |ran: &RunResult| {
            let path = output_file.as_ref()?;
            let rest = Expectation { output: Output::Any, status };
            let saved = rest.verify(&trial, ran).and_then(|()| trial.save(path, &ran.output));
            Some(saved.map(|()| Verdict::Blessed))
        };
        judge.try_case(&trial, &Expectation { output, status }, result, bless)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    read_saved(path).map_err(|cause| Failure::in_file(path, cause))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

fn mistake(path: &Path, why: &str) -> Error {
    Error::Usage(format!("{}: {why}", path.display()))
}
