//! Sets one case of a case file up for the debugger.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use rvkit_debug::Program;
use rvkit_debug::debugger::{Input, Launch};
use rvkit_sim::Image;
use tempfile::TempDir;

use super::budget::Meter;
use super::fixture::Fixture;
use super::judge::Judge;
use super::listed::LoadedCases;
use super::scratch::give_files;
use super::subject::Subject;
use super::submission::Submission;
use super::{Failure, Flags, Options};
use crate::build::Executable;

/// A case, with the scratch folder that it runs in.
pub struct DebuggedCase {
    file: Arc<LoadedCases>,
    index: usize,
    submission: Option<Submission>,
    options: Options,
    scratch: TempDir,
}

impl DebuggedCase {
    /// The case called `name` in the case file at `path`.
    pub fn find(
        path: &Path,
        name: &str,
        submission: Option<&Path>,
        flags: Flags,
    ) -> Result<DebuggedCase, String> {
        let submissions = Vec::from_iter(submission.map(Path::to_owned));
        let options = Options { flags, submissions, ..Options::default() };
        let file = LoadedCases::read(path, &options).map_err(|error| error.to_string())?;
        file.require_complete(&options).map_err(|error| error.to_string())?;
        let names = || (0..file.len()).map(|index| &*file.case(index).name);
        let index = names().position(|it| it == name).ok_or_else(|| {
            format!(
                "there is no case `{name}`; the cases are {}",
                names().collect::<Vec<_>>().join(", ")
            )
        })?;
        let submission = submission.map(|path| Submission::new(0, path.to_owned()));
        let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
        Ok(DebuggedCase { file, index, submission, options, scratch })
    }

    /// Builds the program from its files as they are now, and says how to start it.
    pub fn build(&self) -> Result<(Program, Launch), String> {
        let meter = Meter::default();
        let judge = Judge::new(&self.options, self.scratch.path(), &meter);
        let subject = self.file.subject(self.index, self.submission.as_ref(), &judge);
        subject.and_then(|subject| self.launch(&subject, &judge)).map_err(|failure| failure.plain())
    }

    fn launch(&self, subject: &Subject, judge: &Judge) -> Result<(Program, Launch), Failure> {
        let built = subject.built()?;
        let Executable::RiscV(elf) = &built.executable else {
            return Err(Failure::new("the debugger needs a RISC-V program"));
        };
        let trial = self.file.trial(self.index, subject)?;
        let options = trial.options(built, &judge.budget(&subject.invocation))?;
        let directory = judge.folders.make()?.keep();
        give_files(self.file.listed(self.index), &directory)?;

        let (file, index) = (self.file.clone(), self.index);
        let prepare = move |image: &Image, machine: &mut _| {
            Fixture::install(file.case(index), image, machine)
                .map(|it| it.return_address)
                .map_err(|it| it.summary)
        };
        let launch = Launch {
            input: Input::Bytes(trial.input.clone()),
            prepare: Some(Rc::new(prepare)),
            ..options.launch(trial.args(), Some(directory))
        };
        let image = Image::parse(elf.clone()).map_err(Failure::new)?;
        Ok((Program::new(image, subject.access.clone()), launch))
    }
}
