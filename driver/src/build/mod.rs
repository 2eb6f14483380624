//! The build driver: from a command's files to an executable, an object or a listing.

pub mod c;
mod clock;
mod compile;
mod dlx;
mod emit;
mod image;
mod inputs;
mod libraries;
mod mnemonics;
mod options;

use std::cell::RefCell;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rvkit_asm::{Assembly, Input, LinkOptions, Object, ReadFile, WrittenInstruction};
use rvkit_compiler::chocopy::json::Location;
use rvkit_compiler::opt::Remark;
use rvkit_compiler::pipeline::Tree;
use rvkit_isa::{self as isa, Note, Xlen};
use rvkit_runtime::Request;
use rvkit_source::{Diagnostic, FileId, SourceMap, has_errors, render_all};

use self::c::{Compiled, Linkable, NoToolchain, Toolchain};
pub use self::dlx::{DlxProgram, TreeProgram};
pub use self::emit::Stage;
pub use self::image::{ImageFormat, Section};
use self::inputs::Inputs;
pub use self::libraries::Grant;
use self::libraries::Linking;
use self::mnemonics::FirstUses;
pub use self::mnemonics::Mnemonic;
pub use self::options::{Course, Dialect, Options, Target};
use crate::run::Engine;

/// One build, and all that it has to say.
pub struct Build<'a> {
    options: &'a Options,
    read: ReadFile<'a>,
    toolchain: &'a dyn Toolchain,
    is_portable: bool,
    /// Whether a C compiler is asked for all its warnings.
    lints: bool,
    /// Whether the program is for a processor's own memories.
    is_image: bool,
    /// Those that came with a program that was given as a JSON tree.
    locations: Vec<Location>,
    /// What the optimizer had to say, if it was asked.
    remarks: Vec<Remark>,
    engine: Engine,
    /// Every file that was read, of any kind.
    pub files: Vec<PathBuf>,
    /// The source files among them.
    pub sources: SourceMap,
    /// Errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// What `--remarks`, `--print-after` and `--time-passes` asked for.
    pub log: String,
    /// The objects that were linked.
    pub parts: Vec<Part>,
    /// Whether the build failed for want of a C compiler, which is no fault of the program.
    pub lacks_toolchain: bool,
    /// Those that the assembly uses, if [`Options::lists_mnemonics`].
    pub mnemonics: Vec<Mnemonic>,
}

/// One object of an executable.
#[derive(Clone, Debug)]
pub struct Part {
    pub origin: Origin,
    /// The addresses of its instructions.
    pub code: Vec<Range<u32>>,
}

/// Where an object came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The assembly or object file of this name.
    File(String),
    /// The C or C++ file of this name.
    C(String),
    /// One of rvkit's compilers.
    Compiler,
    /// The runtime, or an archive.
    Library,
}

/// A build went wrong. Its [`diagnostics`](Build::diagnostics) say how.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the program could not be built")]
pub struct Failed;

/// A program that can be run.
#[derive(Clone, Debug)]
pub enum Executable {
    /// The bytes of an ELF file.
    RiscV(Vec<u8>),
    Dlx(DlxProgram),
    /// What [`Engine::Ast`] runs.
    Tree(TreeProgram),
}

impl<'a> Build<'a> {
    pub fn new(options: &'a Options) -> Build<'a> {
        Build {
            options,
            read: &crate::disk::read,
            toolchain: &NoToolchain,
            is_portable: false,
            lints: false,
            is_image: false,
            locations: Vec::new(),
            remarks: Vec::new(),
            engine: Engine::default(),
            files: Vec::new(),
            sources: SourceMap::new(),
            diagnostics: Vec::new(),
            log: String::new(),
            parts: Vec::new(),
            lacks_toolchain: false,
            mnemonics: Vec::new(),
        }
    }

    /// Reads the inputs, and the files that they include, through `read`.
    #[must_use]
    pub fn reading_with(self, read: ReadFile<'a>) -> Build<'a> {
        Build { read, ..self }
    }

    /// Has `toolchain` compile C and C++, and preprocess assembly.
    #[must_use]
    pub fn compiling_with(self, toolchain: &'a dyn Toolchain) -> Build<'a> {
        Build { toolchain, ..self }
    }

    /// Gives a program in a teaching dialect the shim that it needs on other hosts.
    #[must_use]
    pub fn portable(self) -> Build<'a> {
        Build { is_portable: true, ..self }
    }

    /// Builds what `engine` runs: for the tree interpreter, no code at all.
    #[must_use]
    pub fn for_engine(self, engine: Engine) -> Build<'a> {
        Build { engine, ..self }
    }

    /// Compiles, assembles and links `paths`. A lone executable is taken as it is.
    pub fn executable(&mut self, paths: &[PathBuf]) -> Result<Executable, Failed> {
        let mut inputs = self.read_inputs(paths)?;
        let alone = inputs.source.filter(|_| paths.len() == 1);
        match inputs.executable.take() {
            _ if self.engine == Engine::Ast => self.tree_program(alone).map(Executable::Tree),
            Some(Executable::RiscV(elf)) => {
                self.check_width(&paths[0].display().to_string(), rvkit_asm::elf_width(&elf))?;
                Ok(Executable::RiscV(elf))
            }
            Some(executable) => Ok(executable),
            None if self.options.target == Target::Dlx => {
                self.dlx_program(alone).map(Executable::Dlx)
            }
            None if self.options.registers.is_some() => {
                Err(self.fail("`--registers` needs `--target dlx`"))
            }
            None => self.link(inputs).map(Executable::RiscV),
        }
    }

    /// Compiles or assembles one file to an ELF object.
    pub fn object(&mut self, paths: &[PathBuf]) -> Result<Vec<u8>, Failed> {
        let inputs = self.read_inputs(paths)?;
        let object = match (inputs.source, paths.len()) {
            _ if self.options.target == Target::Dlx => {
                return Err(self.fail("DLX has no linker: leave out `-c`"));
            }
            (Some(source), 1) => {
                // With its runtime routines inside, the object links anywhere.
                let text = self.listing(source)?;
                let object = rvkit_asm::assemble_str(&paths[0].display().to_string(), &text);
                object.map_err(|error| self.fail(error))?
            }
            (None, 1) if inputs.assembly.len() == 1 => {
                self.assemble(&inputs.assembly, isa::Dialect::Gnu, None)?.0.swap_remove(0)
            }
            (None, 1) if inputs.c.len() == 1 => {
                self.c_objects(&inputs.c, self.c_machine(&[]))?.swap_remove(0)
            }
            _ => return Err(self.fail("`-c` takes one source or assembly file")),
        };
        let written = object.write(!self.options.no_relax);
        self.report(written)
    }

    /// Looks for errors in one program, and lints a source file that has none.
    /// Gives that file's tree, for further lints.
    pub fn check(&mut self, paths: &[PathBuf]) -> Result<Option<Tree>, Failed> {
        let inputs = self.read_inputs(paths)?;
        if let Some(source) = inputs.source {
            let tree = self.analyze(source)?;
            self.diagnostics.extend(tree.lints());
            return Ok(Some(tree));
        }
        if !inputs.assembly.is_empty() || !inputs.c.is_empty() {
            self.lints = true;
            self.link(inputs)?;
        }
        Ok(None)
    }

    /// Whether an error has been found.
    pub fn has_failed(&self) -> bool {
        has_errors(&self.diagnostics)
    }

    /// The diagnostics, as text that ends in a newline.
    pub fn messages(&self, color: bool) -> String {
        render_all(&self.diagnostics, &self.sources, color)
    }

    fn link(&mut self, inputs: Inputs) -> Result<Vec<u8>, Failed> {
        let Inputs { source, c, assembly, objects: foreign, archives, archive_paths, .. } = inputs;
        let is_only_assembly =
            source.is_none() && c.is_empty() && foreign.is_empty() && archives.is_empty();
        let recorded = foreign.iter().map(Object::dialect).find(|dialect| dialect.is_teaching());
        let likely =
            if is_only_assembly { isa::Dialect::Rars } else { recorded.unwrap_or_default() };

        let (mut objects, mut note, mut library) = (Vec::new(), Note::default(), None);
        if let Some(source) = source {
            let compiled = self.compile_riscv(source, None)?;
            let object = rvkit_asm::items::assemble(&compiled.name, &compiled.items);
            objects.push(self.report(object)?);
            (note, library) = (compiled.note, Some(compiled.library));
        }
        for object in &foreign {
            self.check_width(object.name(), object.xlen())?;
        }
        let xlen = objects.iter().chain(&foreign).map(Object::xlen).next();
        let xlen = xlen.or_else(|| archives.iter().find_map(rvkit_asm::Archive::xlen));
        let (assembled, dialect) = self.assemble(&assembly, likely, xlen)?;
        let dialect = match (library, dialect.is_teaching()) {
            // `--dialect` may be meant for the other programs of a suite.
            (Some(_), true) if assembly.is_empty() && recorded.is_none() => isa::Dialect::Gnu,
            (Some(_), true) => {
                return Err(self.fail(format!(
                    "compiled code makes Linux's system calls, so it cannot be linked with \
                     {dialect} assembly: write that for GNU as"
                )));
            }
            (None, true) if !c.is_empty() && assembly.is_empty() => likely,
            _ => dialect,
        };
        let mut origins = vec![Origin::Compiler; objects.len()];
        objects.extend(assembled.into_iter().chain(foreign));
        origins.extend(objects.iter().skip(origins.len()).map(|it| Origin::File(it.name().into())));

        let mut found = Linkable::default();
        if !c.is_empty() {
            match self.compile_c(&c, &objects)? {
                Compiled::ForLinux(machine) => {
                    return self.link_for_linux(&c, objects, &archive_paths, machine);
                }
                Compiled::Objects(compiled, libraries) => {
                    origins.extend(compiled.iter().map(|it| Origin::C(it.name().into())));
                    objects.extend(compiled);
                    found = libraries;
                }
            }
        }
        objects.append(&mut found.objects);

        let linking = Linking {
            objects: &objects,
            origins: &origins,
            dialect,
            given: &archives,
            found: &found.archives,
        };
        // A compiled language's heap takes the break for its own.
        let routines =
            if library.is_some() { Default::default() } else { self.select_routines(&linking)? };
        let target = self.options.target.host();
        let picolibc = linking.is_hosted() && !found.is_self_sufficient;
        let request = Request { target, dialect, library, picolibc, portable: self.is_portable };
        if !self.is_image || library.is_some() || !routines.routines.is_empty() {
            objects.extend(rvkit_runtime::support(&objects, &request, &routines));
        }

        let options = LinkOptions {
            dialect,
            base: self
                .options
                .text_address
                .or((target == isa::Target::Bare).then_some(isa::Target::BARE_BASE)),
            data: self.options.data_address,
            is_harvard: self.is_image,
            relax: !self.options.no_relax,
            note: Some(Note { dialect, target, ..note }),
        };
        let archives = archives.into_iter().chain(found.archives).map(Input::Archive);
        let inputs = objects.into_iter().map(Input::from).chain(archives);
        let linked = self.report(rvkit_asm::link(inputs.collect(), &options))?;
        self.diagnostics.extend(linked.warnings);
        let origins = origins.into_iter().chain(std::iter::repeat(Origin::Library));
        self.parts = origins.zip(linked.code).map(|(origin, code)| Part { origin, code }).collect();
        Ok(linked.elf)
    }

    /// Refuses the file called `name` unless the options allow its width.
    fn check_width(&mut self, name: &str, xlen: Xlen) -> Result<(), Failed> {
        match self.options.width().filter(|&wanted| wanted != xlen) {
            Some(wanted) => {
                Err(self.fail(format!("{name} is for {xlen}, and the build is for {wanted}")))
            }
            None => Ok(()),
        }
    }

    /// The objects of `files` and their dialect, which is `likely` if nothing shows it. `xlen` is
    /// the width of the rest of the program.
    fn assemble(
        &mut self,
        files: &[FileId],
        likely: isa::Dialect,
        xlen: Option<Xlen>,
    ) -> Result<(Vec<Object>, isa::Dialect), Failed> {
        let dialect = match self.options.dialect {
            Some(Dialect::Assembly(dialect)) => Some(dialect),
            _ => None,
        };
        if files.is_empty() {
            return Ok((Vec::new(), dialect.unwrap_or(likely)));
        }
        if let Some(abi) = self.options.abi {
            self.check_width(&format!("`--mabi {abi}`"), abi.xlen())?;
        }
        let first_uses = RefCell::new(FirstUses::default());
        let note_use = |written: WrittenInstruction<'_>| first_uses.borrow_mut().add(written);
        let options = rvkit_asm::Options {
            defines: &self.options.defines,
            on_instruction: self.options.lists_mnemonics.then_some(&note_use),
            dialect,
            default_dialect: likely,
            march: self.options.march,
            xlen: self.options.width().or(xlen),
            abi: self.options.abi,
            line_info: true,
            ..Default::default()
        };
        let mut assembly = self.run_assembler(files, options);
        if files.iter().any(|file| assembly.to_preprocess.contains(file)) {
            let files = self.preprocess(files, &assembly.to_preprocess, xlen)?;
            assembly = self.run_assembler(&files, options);
        }
        self.mnemonics.extend(first_uses.take().mnemonics(&self.sources));
        self.accept(assembly).map(|assembly| (assembly.objects, assembly.dialect))
    }

    /// Assembles `files`, which reach other files as the build allows.
    fn run_assembler(&mut self, files: &[FileId], options: rvkit_asm::Options<'_>) -> Assembly {
        let (read, included) = (self.read, RefCell::new(Vec::new()));
        let options = rvkit_asm::Options {
            include_dirs: &self.options.include_dirs,
            read: &|path: &Path| read(path).inspect(|_| included.borrow_mut().push(path.into())),
            ..options
        };
        let assembly = rvkit_asm::assemble(&mut self.sources, files, &options);
        self.files.extend(included.take());
        assembly
    }

    /// Keeps the diagnostics of `assembly`, and gives it back if none is an error.
    fn accept(&mut self, mut assembly: Assembly) -> Result<Assembly, Failed> {
        let has_failed = has_errors(&assembly.diagnostics);
        self.diagnostics.append(&mut assembly.diagnostics);
        if has_failed { Err(Failed) } else { Ok(assembly) }
    }

    /// Keeps the errors of a stage that failed.
    fn report<T>(&mut self, result: Result<T, Vec<Diagnostic>>) -> Result<T, Failed> {
        result.map_err(|errors| {
            self.diagnostics.extend(errors);
            Failed
        })
    }

    fn fail(&mut self, message: impl Into<String>) -> Failed {
        self.diagnostics.push(Diagnostic::error(None, message));
        Failed
    }
}
