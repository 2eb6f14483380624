//! The program under test, and building it.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rvkit_compiler::pipeline::Language;

use super::access::{Access, is_fault_of_host, read_regular};
use super::flags::Invocation;
use super::{Cause, Failure, text};
use crate::build::{Build, Executable, Origin, Part};
use crate::crosscheck::Peer;

/// A program with its flags. It is built once, however many cases run it.
pub(super) struct Subject {
    pub program: PathBuf,
    /// All that is built, the program included.
    pub files: Vec<PathBuf>,
    pub invocation: Invocation,
    access: Access,
    built: OnceCell<Result<Built, Failure>>,
}

pub(super) struct Built {
    pub executable: Executable,
    /// The code that the suite or rvkit supplied, or that a compiler of rvkit's choosing wrote.
    trusted: Vec<Range<u32>>,
}

impl Subject {
    pub fn new(
        program: PathBuf,
        ahead: Vec<PathBuf>,
        invocation: Invocation,
        access: Access,
    ) -> Subject {
        let mut files = ahead;
        files.push(program.clone());
        files.extend(invocation.files.iter().cloned());
        Subject { program, files, invocation, access, built: OnceCell::new() }
    }

    pub fn is_submission(&self) -> bool {
        self.access.home.is_some()
    }

    pub fn built(&self) -> Result<&Built, Failure> {
        self.built.get_or_init(|| self.build(None)).as_ref().map_err(Failure::clone)
    }

    /// Builds for rvkit alone, or so that `peer` can run it too.
    pub fn build(&self, peer: Option<Peer>) -> Result<Built, Failure> {
        // An input is read once, as an input: a driver may hold the answers.
        let unread = RefCell::new(self.files.clone());
        // A failure that is not a verdict on the program's text.
        let mishap = OnceCell::new();
        let read = |path: &Path| {
            let position = unread.borrow().iter().position(|input| input == path);
            let input = position.map(|index| unread.borrow_mut().remove(index));
            let admitted = match &input {
                Some(input) if *input == self.program => self.access.admit_program(path),
                Some(_) => Ok(()),
                None => self.access.admit_included(path),
            };
            let is_admitted = admitted.is_ok();
            admitted.and_then(|()| read_regular(path)).inspect_err(|error| {
                let failure = Failure::new(format!("cannot read {}: {error}", text::name(path)));
                if is_admitted && is_fault_of_host(error) {
                    _ = mishap.set(failure.because(Cause::Host));
                } else if input.is_some() {
                    _ = mishap.set(failure.because(Cause::Missing));
                }
            })
        };
        let mut options = self.invocation.build.options();
        options.grant = self.is_submission().then(Default::default);
        let options = peer.map(|peer| peer.suiting(&options)).unwrap_or(options);
        let build = Build::new(&options).for_engine(self.invocation.run.engine).reading_with(&read);
        let mut build = if peer.is_some() { build.portable() } else { build };
        let Ok(executable) = build.executable(&self.files) else {
            let unbuilt = || Failure::unbuilt(&build.messages(false));
            return Err(mishap.get().cloned().unwrap_or_else(unbuilt));
        };
        // An empty program would exit with status 0 and no output, which many cases expect.
        if self.has_no_code(&build) {
            return Err(Failure::new("the program has no code").because(Cause::Missing));
        }
        let trusted = build.parts.iter().filter(|part| !self.is_own_assembly(part));
        Ok(Built { executable, trusted: trusted.flat_map(|part| part.code.clone()).collect() })
    }

    /// Whether `part` is assembly or an object that belongs to the program under test.
    fn is_own_assembly(&self, part: &Part) -> bool {
        let Origin::File(name) = &part.origin else { return false };
        let mut given = self.files.iter().filter(|&file| *file != self.program);
        !given.any(|file| file.to_string_lossy() == *name) && !self.access.gives(Path::new(name))
    }

    fn has_no_code(&self, build: &Build) -> bool {
        if Language::of(&self.program).is_some() {
            // A compiler's own suite may rightly try it on an empty program.
            let is_blank = |line: &[u8]| matches!(line.trim_ascii_start(), [] | [b'#', ..]);
            let mut sources = build.sources.files().filter(|(_, it)| it.path() == self.program);
            return self.is_submission()
                && sources.all(|(_, it)| it.bytes().split(|&byte| byte == b'\n').all(is_blank));
        }
        let is_own = |part: &&Part| part.origin == Origin::Compiler || self.is_own_assembly(part);
        // A finished executable has no parts.
        !build.parts.is_empty() && build.parts.iter().filter(is_own).all(|it| it.code.is_empty())
    }
}

impl Built {
    /// Every address at which a submission could have put instructions of its own.
    pub fn untrusted(&self) -> Vec<Range<u32>> {
        let mut trusted = self.trusted.clone();
        trusted.sort_by_key(|range| range.start);
        let starts = [0].into_iter().chain(trusted.iter().map(|range| range.end));
        let ends = trusted.iter().map(|range| range.start).chain([u32::MAX]);
        starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect()
    }
}
