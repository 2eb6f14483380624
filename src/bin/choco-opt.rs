//! The `choco-opt` command of Edinburgh's Compiling Techniques course.

mod common;

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use rvkit::edinburgh::{self, Passes, Request};
use rvkit::files::{self, Mode, Product};
use rvkit::source::{MAX_SOURCE_BYTES, read_limited};

/// Compile ChocoPy for size, as far as the passes say
#[derive(Parser)]
#[command(name = "choco-opt", version)]
#[command(after_help = "Example:\n  choco-opt -p all -t riscv program.choc")]
struct Command {
    /// The program [default: standard input]
    file: Option<PathBuf>,

    /// The course's passes, separated by commas, or one of type, warn, ir, fold, riscv and all
    #[arg(short, long)]
    passes: Option<Passes>,

    /// Print assembly, whatever the passes
    #[arg(short, long, value_parser = ["riscv"])]
    target: Option<String>,

    /// Write here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    output_file: Option<PathBuf>,

    /// Print every stage on the way
    #[arg(long)]
    print_between_passes: bool,
}

fn main() -> ExitCode {
    common::main(|command: Command| {
        command.run().unwrap_or_else(|messages| {
            common::tell(format_args!("{}\n", messages.trim_end()));
            ExitCode::FAILURE
        })
    })
}

impl Command {
    fn run(self) -> Result<ExitCode, String> {
        let source = self.file.as_deref().map_or_else(read_standard_input, read_limited);
        let path = self.file.unwrap_or("<stdin>".into());
        let source =
            source.map_err(|e| format!("error: `{}` cannot be read: {e}", path.display()))?;
        let request = Request {
            passes: self.passes.unwrap_or_default(),
            to_assembly: self.target.is_some(),
            print_between_passes: self.print_between_passes,
            color: io::stderr().is_terminal(),
        };
        let text = edinburgh::choco_opt(&path, &source, &request)?;
        let Some(output) = self.output_file else { return Ok(common::print(text)) };
        let product = if request.gives_assembly() { Product::Assembly } else { Product::Listing };
        let written = files::refuse_overwrite(&output, product, [path])
            .and_then(|()| files::replace(&output, text.as_bytes(), Mode::Data));
        Ok(written.map_or_else(common::fail, |()| ExitCode::SUCCESS))
    }
}

fn read_standard_input() -> io::Result<Vec<u8>> {
    let mut source = Vec::new();
    match io::stdin().take(MAX_SOURCE_BYTES + 1).read_to_end(&mut source)? as u64 {
        ..=MAX_SOURCE_BYTES => Ok(source),
        _ => Err(io::ErrorKind::FileTooLarge.into()),
    }
}
