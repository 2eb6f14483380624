//! `rvkit disasm`

use std::path::PathBuf;
use std::process::ExitCode;
use std::slice;

use rvkit::asm::disassemble;
use rvkit::build::{Build, Executable};
use rvkit::options::Building;
use rvkit::source::read_limited;
use rvkit::toolchain::INSTALLED;

use crate::console;

/// Show a program's machine code, as assembly that builds to the same bytes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rvkit disasm hello.s")]
pub struct Disasm {
    /// An ELF executable or object file, a DLX object, or a source file to build first
    #[arg(value_name = "FILE")]
    file: PathBuf,

    #[command(flatten)]
    options: Building,
}

impl Disasm {
    pub fn run(self) -> ExitCode {
        let name = self.file.display();
        // An object is shown as it is, where a build would link it.
        let elf = match read_limited(&self.file) {
            Ok(bytes) if rvkit::files::is_elf(&bytes) => bytes,
            _ => {
                let options = self.options.options();
                let mut build = Build::new(&options).compiling_with(INSTALLED);
                let built = build.executable(slice::from_ref(&self.file));
                console::report(&build);
                match built {
                    Ok(Executable::RiscV(bytes)) => bytes,
                    Ok(Executable::Dlx(program)) => {
                        return console::print(program.object.to_string());
                    }
                    Ok(Executable::Tree(_)) => unreachable!("a tree is built only for its engine"),
                    Err(_) => return ExitCode::FAILURE,
                }
            }
        };
        match disassemble(&elf) {
            Ok(listing) => console::print(listing),
            Err(cause) => console::fail(format_args!("{name}: {cause}")),
        }
    }
}
