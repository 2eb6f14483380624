//! What the fuzz targets share. None of them touches a file.

use std::io;
use std::path::Path;

use rvkit::build::{self, Build, Executable};
use rvkit::compiler::opt::Level;
use rvkit::format::{CallStyle, format};
use rvkit::run::{self, Environment, Finished};
use rvkit::sim::system::Streams;
use rvkit::source::SourceMap;

/// Builds `bytes` as the only file there is, and renders what the build has to say.
pub fn build(name: &str, bytes: &[u8], options: &build::Options) -> Option<Executable> {
    let read =
        |path: &Path| (path == name).then(|| bytes.to_vec()).ok_or(io::ErrorKind::NotFound.into());
    let mut build = Build::new(options).reading_with(&read);
    let executable = build.executable(&[name.into()]).ok();
    assert!(executable.is_some() || !build.diagnostics.is_empty(), "it failed with no message");
    build.diagnostics.truncate(8);
    build.messages(false);
    executable
}

/// Runs briefly, and gives what was printed.
pub fn run(executable: Executable, check: bool) -> Option<(Finished, Vec<u8>)> {
    let mut options =
        run::Options { max_steps: Some(20_000), check, hides_source: true, ..Default::default() };
    options.guest.max_memory = Some(16 << 20);
    options.timeout = Some(std::time::Duration::from_millis(200));
    let (streams, stdout, _) = Streams::captured("7\n3\n");
    let environment = Environment { streams, max_output: Some(1 << 16), ..Default::default() };
    Some((run::run(executable, &options, environment).ok()?, stdout.take()))
}

/// Formats a source file twice, and holds its optimized builds to the plain one.
pub fn compile(name: &str, bytes: &[u8]) {
    let formatted = |bytes: &[u8]| {
        let mut sources = SourceMap::new();
        let file = sources.add_saved(Path::new(name), bytes.to_vec()).ok()?;
        format(&mut sources, file, CallStyle::default()).ok()
    };
    if let Some(once) = formatted(bytes) {
        assert_eq!(formatted(&once), Some(once), "formatting twice changed more");
    }
    let result = |level| {
        let options = build::Options { level: Some(level), ..Default::default() };
        let (finished, output) = run(build(name, bytes, &options)?, false)?;
        (finished.stats.outcome == run::Ending::Exited).then_some((finished.stats.status, output))
    };
    if let Some(plain) = result(Level::None) {
        let level = if bytes.len().is_multiple_of(2) { Level::Speed } else { Level::Size };
        assert!(result(level).is_none_or(|optimized| optimized == plain), "{level:?} differs");
    }
}
