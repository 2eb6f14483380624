//! The program under test, and building it.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{io, slice};

use rvkit_compiler::pipeline::Language;
use rvkit_isa::{Address, Xlen};
use rvkit_source::Severity;

use super::access::{Access, is_fault_of_host, read_regular};
use super::budget::Budget;
use super::flags::Invocation;
use super::toolchain::LimitedToolchain;
use super::{Cause, Failure, display};
use crate::build::{self, Build, Executable, Grant, Mnemonic, Origin, Part};
use crate::crosscheck::Peer;
use crate::files;

/// A program with its flags. It is built once, however many cases run it.
pub(super) struct Subject {
    /// The program's own files. There is at least one.
    own: Vec<PathBuf>,
    /// All that is built: the suite's files that go ahead, the program's, and those of its flags.
    pub files: Vec<PathBuf>,
    pub invocation: Invocation,
    pub access: Rc<Access>,
    /// What a compiler under test wrote, which stands for the program's file.
    compiled: Option<Vec<u8>>,
    built: OnceCell<Result<Built, Failure>>,
}

pub(super) struct Built {
    pub executable: Executable,
    /// The bytes of the program's own instructions, unless it came as an executable.
    pub code_size: Option<u64>,
    /// Those in the program's own assembly, if the build was asked to list them.
    pub mnemonics: Vec<Mnemonic>,
    /// The code that the suite or rvkit supplied, or that a compiler of rvkit's choosing wrote.
    trusted: Vec<Range<Address>>,
    /// The part of `trusted` that was compiled from the program's own C.
    own_c: Vec<Range<Address>>,
    /// The part of `trusted` that came from libraries.
    libraries: Vec<Range<Address>>,
}

/// Reads files for one build of a subject, as far as its [`Access`] allows.
struct Reader<'a> {
    subject: &'a Subject,
    /// The inputs that have yet to be read. Each is an input only once, so that a program cannot
    /// include a driver, which may hold the answers.
    unread: RefCell<Vec<PathBuf>>,
    /// The first failure to read a file, unless the program's text is to blame for it.
    failure: OnceCell<Failure>,
}

impl Reader<'_> {
    fn of(subject: &Subject) -> Reader<'_> {
        Reader { subject, unread: RefCell::new(subject.files.clone()), failure: OnceCell::new() }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let Subject { own, access, compiled, .. } = self.subject;
        let is_input = self.unread.borrow_mut().extract_if(.., |it| it == path).next().is_some();
        let (is_own, real) = (is_input && own.iter().any(|it| it == path), access.real(path));
        let admitted = match compiled {
            Some(assembly) if is_own => return Ok(assembly.clone()),
            _ if is_own => access.admit_program(&real),
            _ if is_input => Ok(()),
            _ => access.admit_included(&real),
        };
        let is_admitted = admitted.is_ok();
        admitted.and_then(|()| read_regular(&real)).inspect_err(|error| {
            let cause = match (is_own, is_input) {
                _ if is_admitted && is_fault_of_host(error) => Cause::Host,
                (true, _) => Cause::Missing,
                (_, true) => Cause::Suite,
                _ => return,
            };
            let summary = format!("cannot read {}: {error}", display::name(path));
            self.failure.get_or_init(|| Failure::new(summary).because(cause));
        })
    }
}

impl Subject {
    pub fn new(
        own: Vec<PathBuf>,
        ahead: Vec<PathBuf>,
        invocation: Invocation,
        access: Access,
    ) -> Subject {
        let files = [&ahead[..], &own, &invocation.files].concat();
        let (access, built) = (Rc::new(access), OnceCell::new());
        Subject { own, files, invocation, access, compiled: None, built }
    }

    /// The `assembly` that a compiler under test wrote for `source`, which is no more trusted than
    /// a submission.
    pub fn compiled(
        source: &Path,
        assembly: Vec<u8>,
        ahead: Vec<PathBuf>,
        invocation: Invocation,
    ) -> Subject {
        let name = Path::new(source.file_name().unwrap_or_default()).with_added_extension("s");
        let (folders, secrets) = (invocation.build.include_dirs.clone(), ahead.clone());
        let access = Access { folders, secrets, has_other_cases: true, ..Access::default() };
        Subject { compiled: Some(assembly), ..Subject::new(vec![name], ahead, invocation, access) }
    }

    /// The first of the program's own files.
    pub fn program(&self) -> &Path {
        &self.own[0]
    }

    pub fn is_submission(&self) -> bool {
        self.access.submission.is_some() || self.compiled.is_some()
    }

    pub fn built(&self) -> Result<&Built, Failure> {
        self.built.get_or_init(|| self.build(None)).as_ref().map_err(Failure::clone)
    }

    /// Builds for rvkit alone, or so that `peer` can run it too.
    pub fn build(&self, peer: Option<Peer>) -> Result<Built, Failure> {
        let reader = Reader::of(self);
        let read = |path: &Path| reader.read(path);
        let options = self.build_options();
        let plain = || Some(self.built().ok()?.executable.clone());
        let options = peer.map(|peer| peer.build_options(&options, plain)).unwrap_or(options);
        let build = Build::new(&options).for_engine(self.invocation.run.engine).reading_with(&read);
        let toolchain =
            LimitedToolchain::new(Budget::new(&self.invocation.run, None), &self.access);
        let build = build.compiling_with(&toolchain);
        let mut build = if peer.is_some() { build.portable() } else { build };
        let Ok(executable) = build.executable(&self.files) else {
            let cause = reader
                .failure
                .get()
                .cloned()
                .or_else(|| self.broken_supplied_file(&build, &options));
            return Err(cause.unwrap_or_else(|| self.unbuilt(&build)));
        };
        // An empty program would exit with status 0 and no output, which many cases expect.
        let code_size = self.code_size(&build);
        if code_size == Some(0) || self.is_blank_source(&build) {
            return Err(Failure::new("the program has no code").because(Cause::Missing));
        }
        let code = |is_chosen: &dyn Fn(&Part) -> bool| -> Vec<_> {
            build.parts.iter().filter(|it| is_chosen(it)).flat_map(|it| it.code.clone()).collect()
        };
        let trusted = code(&|part| !self.is_own_assembly(part));
        let own_c = code(&|part| self.is_own_c(part));
        let libraries = code(&|part| part.origin == Origin::Library);
        build.mnemonics.retain(|it| self.is_own_file(&it.file));
        Ok(Built { executable, code_size, mnemonics: build.mnemonics, trusted, own_c, libraries })
    }

    fn build_options(&self) -> build::Options {
        let mut options = self.invocation.build.options();
        options.lists_mnemonics = self.invocation.lists_mnemonics;
        options.is_under_test = true;
        // What a compiler under test wrote may call all of the small C library.
        let grant =
            || Grant { listed: self.invocation.library.clone(), submission: self.own.clone() };
        options.grant = self.access.submission.is_some().then(grant);
        // A submission cannot choose RV64 for itself. `--march` overrides this.
        options.xlen = self.is_submission().then_some(Xlen::Rv32);
        options
    }

    /// If the errors of `build` come of assembly that the suite supplies, the failure that says so.
    /// Such a file is assembled alone to find out, as it also has errors when the program lacks a
    /// label that it uses.
    fn broken_supplied_file(&self, build: &Build, options: &build::Options) -> Option<Failure> {
        let has_error_in = |build: &Build, path: &Path| {
            let errors = build.diagnostics.iter().filter(|it| it.severity == Severity::Error);
            errors.filter_map(|it| it.span).any(|span| build.sources[span.file].path() == path)
        };
        let supplied =
            self.files.iter().filter(|it| !self.own.contains(it) && files::is_assembly(it));
        supplied.filter(|path| has_error_in(build, path)).find_map(|path| {
            let reader = Reader::of(self);
            let read = |path: &Path| reader.read(path);
            let mut alone = Build::new(options).reading_with(&read);
            alone.object(slice::from_ref(path)).err().filter(|_| has_error_in(&alone, path))?;
            Some(Failure::in_file(path, "it does not build").with_detail(alone.messages(false)))
        })
    }

    fn unbuilt(&self, build: &Build) -> Failure {
        let failure = Failure::unbuilt(&build.messages(false));
        match self.compiled {
            _ if build.lacks_toolchain => {
                Failure { summary: "no C compiler can be run".into(), ..failure }
                    .because(Cause::Host)
            }
            Some(_) => {
                Failure { summary: "the compiler's assembly does not build".into(), ..failure }
            }
            None => failure,
        }
    }

    /// Whether the file that the build called `name` belongs to the program under test.
    fn is_own_file(&self, name: &Path) -> bool {
        let mut given = self.files.iter().filter(|file| !self.own.contains(file));
        let is_given = given.any(|file| file.to_string_lossy() == name.to_string_lossy());
        !is_given && !self.access.gives(name)
    }

    /// Whether `part` is assembly or an object that belongs to the program under test.
    fn is_own_assembly(&self, part: &Part) -> bool {
        matches!(&part.origin, Origin::File(name) if self.is_own_file(Path::new(name)))
    }

    fn is_own_c(&self, part: &Part) -> bool {
        matches!(&part.origin, Origin::C(name) if self.is_own_file(Path::new(name)))
    }

    fn code_size(&self, build: &Build) -> Option<u64> {
        // Compiled code is the program's own only if the program is source, and not a driver's.
        let is_source = !self.own.iter().all(|it| is_written_by_hand(it));
        let is_own = |part: &&Part| {
            is_source && part.origin == Origin::Compiler
                || self.is_own_assembly(part)
                || self.is_own_c(part)
        };
        let code = build.parts.iter().filter(is_own).flat_map(|part| &part.code);
        (!build.parts.is_empty()).then(|| code.map(|range| range.len() as u64).sum())
    }

    /// Whether a submission in ChocoPy or Smpl has only comments. In a suite's own program that is
    /// allowed, as it tests the compiler.
    fn is_blank_source(&self, build: &Build) -> bool {
        let is_blank = |line: &[u8]| matches!(line.trim_ascii_start(), [] | [b'#', ..]);
        let mut sources = build.sources.files().filter(|(_, it)| it.path() == self.program());
        self.is_submission()
            && Language::of(self.program()).is_some()
            && sources.all(|(_, it)| it.bytes().split(|&byte| byte == b'\n').all(is_blank))
    }
}

fn is_written_by_hand(path: &Path) -> bool {
    files::is_assembly(path) || matches!(&*files::extension(path), "o" | "a")
}

impl Built {
    /// Whether the instruction at `address` came from a library, and so earns nobody a mark.
    pub fn is_in_library(&self, address: Address) -> bool {
        self.libraries.iter().any(|range| range.contains(&address))
    }

    /// The code that the program's author answers for, whether a compiler wrote it or not.
    pub fn authored(&self) -> Vec<Range<Address>> {
        [self.untrusted(), self.own_c.clone()].concat()
    }

    /// Every address at which a submission could have put instructions of its own.
    pub fn untrusted(&self) -> Vec<Range<Address>> {
        let mut trusted = self.trusted.clone();
        trusted.sort_by_key(|range| range.start);
        let starts = [0].into_iter().chain(trusted.iter().map(|range| range.end));
        let ends = trusted.iter().map(|range| range.start).chain([Address::MAX]);
        starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect()
    }
}
