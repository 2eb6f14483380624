//! `rvkit build`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rvkit::build::{self, Executable, Failed, ImageFormat, Section, Stage};
use rvkit::files::{self, Mode, Product};
use rvkit::options::{self, Building, Emit};
use rvkit::toolchain::INSTALLED;

use crate::console;

/// Write an ELF executable with debug information, an object, or a stage of the compiler
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rvkit build examples/primes.py -o primes && qemu-riscv32 primes
  rvkit build examples/primes.py --emit asm
  rvkit build test.s --text-address 0 --emit hex -o text.hex")]
pub struct Build {
    /// Source, assembly, objects and archives to link together
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Where to write [default: the first FILE's name with .elf, .dlx or .o; for --emit, standard
    /// output]
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,

    /// Write an object, and do not link
    #[arg(short = 'c', conflicts_with = "emit")]
    object: bool,

    /// Write a stage of the compiler, or a memory image of the program alone
    #[arg(long, value_name = "STAGE", value_parser = options::emit())]
    emit: Option<Emit>,

    /// Which part of the program a memory image holds [default: text]
    #[arg(long, requires = "emit", value_parser = options::section())]
    section: Option<Section>,

    /// The board that the program is for; the text goes in its first executable memory
    #[arg(long, value_name = "NAME|FILE")]
    board: Option<PathBuf>,

    #[command(flatten)]
    options: Building,
}

struct Output {
    bytes: Vec<u8>,
    product: Product,
    /// Of the default file. Without one, the default is standard output.
    extension: Option<&'static str>,
}

impl Build {
    pub fn run(self) -> ExitCode {
        let options = match self.options.options_for_board(self.board.as_deref()) {
            Ok(options) => options,
            Err(why) => return console::fail(why),
        };
        let mut build = build::Build::new(&options).compiling_with(INSTALLED).portable();
        let built = self.make(&mut build);
        console::report(&build);
        let Ok(Output { bytes, product, extension }) = built else { return ExitCode::FAILURE };

        let stem = Path::new(self.files[0].file_name().unwrap_or_default());
        let output = self.output.or_else(|| Some(stem.with_extension(extension?)));
        let status = if build.has_failed() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        let Some(output) = output.filter(|path| path != "-") else {
            let printed = console::print(bytes);
            return if printed == ExitCode::SUCCESS { status } else { printed };
        };
        let mode = if extension == Some("elf") { Mode::Executable } else { Mode::Data };
        files::refuse_overwrite(&output, product, build.files.iter().chain(&self.board))
            .and_then(|()| files::replace(&output, &bytes, mode))
            .map_or_else(console::fail, |()| status)
    }

    fn make(&self, build: &mut build::Build<'_>) -> Result<Output, Failed> {
        let (bytes, product, extension) = match self.emit {
            Some(Emit::Image(format)) => {
                let product =
                    if format == ImageFormat::Binary { Product::Image } else { Product::Listing };
                (build.image(&self.files, self.section.unwrap_or_default(), format)?, product, None)
            }
            Some(Emit::Stage(stage)) => {
                let product =
                    if stage == Stage::Asm { Product::Assembly } else { Product::Listing };
                (build.emit(&self.files, stage)?.into(), product, None)
            }
            None if self.object => (build.object(&self.files)?, Product::Elf, Some("o")),
            None => match build.executable(&self.files)? {
                Executable::RiscV(elf) => (elf, Product::Elf, Some("elf")),
                Executable::Dlx(program) => (program.object.write(), Product::Image, Some("dlx")),
                Executable::Tree(_) => unreachable!("a tree is built only for its engine"),
            },
        };
        Ok(Output { bytes, product, extension })
    }
}
