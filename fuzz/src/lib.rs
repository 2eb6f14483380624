//! What the fuzz targets share. No guest is given a file, and no build can include one.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use rvkit::build::{self, Build, Executable, Failed};
use rvkit::compiler::opt::Level;
use rvkit::format::{CallStyle, format};
use rvkit::run::{self, Environment, Finished, GuestOptions, Loaded};
use rvkit::sim::Image;
use rvkit::sim::system::{Capture, MemoryHost, Streams};
use rvkit::source::SourceMap;
use rvkit::test;

/// The steps that a guest may take.
pub const MAX_STEPS: u64 = 20_000;

/// What `work` makes of `bytes` as the only file there is. What the build has to say is rendered.
pub fn building<T>(
    (name, bytes): (&str, &[u8]),
    options: &build::Options,
    work: impl FnOnce(&mut Build, &[PathBuf]) -> Result<T, Failed>,
) -> Option<T> {
    let read =
        |path: &Path| (path == name).then(|| bytes.to_vec()).ok_or(io::ErrorKind::NotFound.into());
    let mut build = Build::new(options).reading_with(&read);
    let product = work(&mut build, &[name.into()]).ok();
    assert!(product.is_some() || !build.diagnostics.is_empty(), "it failed with no message");
    build.diagnostics.truncate(8);
    build.messages(false);
    product
}

/// The executable for `bytes`, as a file called `name`.
pub fn build(name: &str, bytes: &[u8], options: &build::Options) -> Option<Executable> {
    building((name, bytes), options, |build, paths| build.executable(paths))
}

/// The ELF file for a program that is part of a target.
pub fn fixture(name: &str, source: &str, options: &build::Options) -> Vec<u8> {
    match build(name, source.as_bytes(), options) {
        Some(Executable::RiscV(elf)) => elf,
        _ => panic!("{name} does not build"),
    }
}

/// The options of a brief run, with little memory.
pub fn briefly() -> run::Options {
    let guest = GuestOptions { max_memory: Some(16 << 20), ..Default::default() };
    let (max_steps, timeout) = (Some(MAX_STEPS), Some(Duration::from_millis(200)));
    run::Options { max_steps, timeout, hides_source: true, guest, ..Default::default() }
}

/// Some input, a host with no disk and a fixed clock, and what the guest prints.
pub fn environment() -> (Environment, Capture) {
    let (streams, stdout, _) = Streams::captured("7\n3\n");
    let host = Box::new(MemoryHost::new(Duration::ZERO, 0));
    let max_output = Some(1 << 16);
    (Environment { streams, host: Some(host), max_output, ..Default::default() }, stdout)
}

/// How a run ended, and what it printed.
pub fn run(executable: Executable, options: &run::Options) -> Option<(Finished, Vec<u8>)> {
    let (environment, stdout) = environment();
    Some((run::run(executable, options, environment).ok()?, stdout.take()))
}

/// A machine that is about to run `elf`.
pub fn load(elf: Vec<u8>, options: &run::Options) -> Loaded {
    Loaded::new(Image::parse(elf).unwrap(), options, environment().0).unwrap()
}

/// Runs `rvkit test` on the first of `files`, in a folder of its own. Any others are submissions.
pub fn test(files: &[(&str, &[u8])]) {
    let folder = tempfile::tempdir().unwrap();
    let mut paths: Vec<_> = files.iter().map(|(name, _)| folder.path().join(name)).collect();
    paths.iter().zip(files).for_each(|(path, (_, bytes))| fs::write(path, bytes).unwrap());
    let options = test::Options { submissions: paths.split_off(1), jobs: 1, ..Default::default() };
    test::Suite::find(&paths, options).unwrap().run(&|_| {}).unwrap();
}

/// Formats a source file twice, which must change it at most once.
pub fn format_twice(name: &str, bytes: &[u8]) {
    let formatted = |bytes: &[u8]| {
        let mut sources = SourceMap::new();
        let file = sources.add_saved(Path::new(name), bytes.to_vec()).ok()?;
        format(&mut sources, file, CallStyle::default()).ok()
    };
    if let Some(once) = formatted(bytes) {
        assert_eq!(formatted(&once), Some(once), "formatting twice changed more");
    }
}

/// Holds a source file's optimized builds to the plain one.
pub fn compile(name: &str, bytes: &[u8]) {
    let result = |level| {
        let options = build::Options { level: Some(level), ..Default::default() };
        let (finished, output) = run(build(name, bytes, &options)?, &briefly())?;
        (finished.stats.outcome == run::Ending::Exited).then_some((finished.stats.status, output))
    };
    if let Some(plain) = result(Level::None) {
        let level = if bytes.len().is_multiple_of(2) { Level::Speed } else { Level::Size };
        assert!(result(level).is_none_or(|optimized| optimized == plain), "{level:?} differs");
    }
}
