//! `rvkit fmt`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use rvkit::debug::text::printable;
use rvkit::files::{self, Mode};
use rvkit::format::{CallStyle, format};
use rvkit::source::{SourceMap, read_limited, render_all};
use similar::TextDiff;

use crate::console;

/// Lay out ChocoPy, Smpl and assembly files in place, keeping their comments
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  rvkit fmt --check examples/queens.smpl

A file with errors is left as it is. The status is 1 if there is one, or if --check finds a file \
that would change.")]
pub struct Fmt {
    /// The files to format
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Write nothing, and show what would change
    #[arg(long)]
    check: bool,

    /// `tight` gives foo(bar(k), 1), and `spaced` gives foo (bar (k), 1)
    #[arg(long, value_name = "STYLE", default_value_t)]
    #[arg(value_parser = PossibleValuesParser::new(CallStyle::NAMES).try_map(|it| it.parse::<CallStyle>()))]
    call_style: CallStyle,
}

impl Fmt {
    pub fn run(self) -> ExitCode {
        let failures = self.files.iter().filter(|path| self.file(path) != ExitCode::SUCCESS);
        if failures.count() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn file(&self, path: &Path) -> ExitCode {
        let mut sources = SourceMap::new();
        let read = read_limited(path).and_then(|it| Ok((sources.add_saved(path, it.clone())?, it)));
        let (file, saved) = match read {
            Ok(read) => read,
            Err(cause) => {
                return console::fail(format_args!("`{}` cannot be read: {cause}", path.display()));
            }
        };
        match format(&mut sources, file, self.call_style) {
            Ok(formatted) if formatted == saved => ExitCode::SUCCESS,
            Ok(formatted) if self.check => {
                // The status is a failing one already.
                _ = console::print(difference(path, sources[file].bytes(), &formatted));
                ExitCode::FAILURE
            }
            Ok(formatted) => files::replace(path, &formatted, Mode::Data)
                .map_or_else(console::fail, |()| ExitCode::SUCCESS),
            Err(errors) => {
                console::tell(render_all(&errors, &sources, true));
                ExitCode::FAILURE
            }
        }
    }
}

/// A unified diff. `before` has already lost its byte-order mark and its CRs.
fn difference(path: &Path, before: &[u8], after: &[u8]) -> String {
    let name = printable(&path.to_string_lossy());
    if before == after {
        return format!("{name}: has CR line ends or a byte-order mark\n");
    }
    let (before, after) = (String::from_utf8_lossy(before), String::from_utf8_lossy(after));
    let mut settings = TextDiff::configure();
    let diff =
        settings.timeout(std::time::Duration::from_millis(200)).diff_lines(&*before, &*after);
    let text = diff.unified_diff().header(&name, &name).to_string();
    text.replace(|it: char| it.is_control() && !matches!(it, '\n' | '\t'), "\u{fffd}")
}
