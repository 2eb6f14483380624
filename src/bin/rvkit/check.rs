//! `rvkit check`

use std::path::PathBuf;
use std::process::ExitCode;
use std::slice;

use rvkit::build::Build;
use rvkit::debug::text::printable;
use rvkit::file_kind;
use rvkit::options::Building;
use rvkit::toolchain::INSTALLED;

use crate::console;

/// Report errors and lints without running anything
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  rvkit check --format json examples/primes.py

The status is 1 if there is an error or a warning.")]
pub struct Check {
    /// Each ChocoPy or Smpl file is a program; the other files make one together
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// How to show the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// List the recursive functions, and the groups that call each other
    #[arg(long, conflicts_with = "format")]
    recursion: bool,

    /// Warn of names that break the language's conventions
    #[arg(long)]
    naming: bool,

    #[command(flatten)]
    options: Building,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// With source lines, on standard error
    #[default]
    Human,
    /// An object a line, on standard output
    Json,
}

impl Check {
    pub fn run(self) -> ExitCode {
        let (sources, others): (Vec<_>, Vec<_>) =
            self.files.into_iter().partition(|path| file_kind::language(path).is_some());
        let options = self.options.options();
        let (mut status, mut output) = (ExitCode::SUCCESS, String::new());
        for program in sources.iter().map(slice::from_ref).chain([&others[..]]) {
            let mut build = Build::new(&options).compiling_with(INSTALLED);
            let checked = build.check(program);
            if let Ok(Some(tree)) = &checked {
                if self.naming {
                    build.diagnostics.extend(tree.view().naming_lints());
                }
                if self.recursion {
                    if sources.len() > 1 {
                        output += &(printable(&program[0].to_string_lossy()) + ":\n");
                    }
                    output += &tree.view().call_graph().recursion();
                }
            }
            if checked.is_ok() && build.diagnostics.is_empty() {
                continue;
            }
            status = ExitCode::FAILURE;
            match self.format {
                Format::Human => console::report(&build),
                Format::Json => {
                    let lines =
                        build.diagnostics.iter().map(|it| it.to_json(&build.sources) + "\n");
                    output.extend(lines);
                }
            }
        }
        let printed = console::print(output);
        if status == ExitCode::SUCCESS { printed } else { status }
    }
}
