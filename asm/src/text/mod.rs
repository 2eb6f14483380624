//! Source text to objects.

mod address;
mod advice;
mod assembler;
mod blocks;
mod compressed;
mod conditions;
pub(crate) mod cursor;
mod data;
mod debug;
mod directive;
mod expansion;
mod expression;
mod files;
mod fixes;
mod float;
mod hash_lines;
mod infer;
mod insn;
mod instruction;
mod label;
mod literal;
mod lookalike;
mod macros;
pub(crate) mod mnemonic;
mod options;
mod position;
mod pseudo;
mod report;
mod section;
mod substitution;
mod symbol;

use std::io;
use std::path::{Path, PathBuf};

use rvkit_isa::{Abi, Arch, Dialect, Operand, Xlen};
use rvkit_source::{Diagnostic, FileId, SourceMap, has_errors, read_limited};

use self::assembler::Assembler;
use self::files::Files;
use self::infer::Choice;
use self::options::{Widening, Width};
use crate::limits;
use crate::object::Object;

/// Reads a file that the source names. A grader passes one that refuses to leave a folder.
pub type ReadFile<'a> = &'a dyn Fn(&Path) -> io::Result<Vec<u8>>;

/// How to assemble.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// `None` infers the dialect from the source.
    pub dialect: Option<Dialect>,
    /// The dialect of source that several would accept.
    pub default_dialect: Dialect,
    /// All that the source may use. `None` allows every scalar extension, and asks for none.
    pub march: Option<Arch>,
    /// The width, if there is no `march`. With neither it is RV32, unless the source shows that it
    /// is for RV64.
    pub xlen: Option<Xlen>,
    /// The calling convention that the objects say they follow. `None` lets them link with any.
    pub abi: Option<Abi>,
    /// Whether instructions get rows in the line table.
    pub line_info: bool,
    /// Where `.include` and `.incbin` look, after the folder of the file that names them.
    pub include_dirs: &'a [PathBuf],
    pub read: ReadFile<'a>,
    /// Constants that each file starts with, as if from `.set`.
    pub defines: &'a [(String, i64)],
    /// Is shown each instruction that assembles.
    pub on_instruction: Option<&'a dyn Fn(WrittenInstruction<'_>)>,
}

/// An instruction or a pseudo-instruction in the source.
#[derive(Clone, Copy, Debug)]
pub struct WrittenInstruction<'a> {
    pub mnemonic: &'a [u8],
    pub file: FileId,
    pub line: u32,
    /// The size of its code, before the linker shortens or lengthens that.
    pub bytes: u32,
}

/// Whether some dialect has an instruction or a pseudo-instruction called `name`.
pub fn is_mnemonic(name: &str) -> bool {
    mnemonic::find(name.as_bytes()).is_some()
}

/// Every mnemonic, with its operands if it always has the same. A few come twice.
pub fn mnemonics() -> impl Iterator<Item = (&'static str, Option<&'static [Operand]>)> {
    mnemonic::all().map(|(name, form)| match form {
        mnemonic::Form::Single(_, operands) => (name, Some(operands)),
        mnemonic::Form::Compressed(form) => (name, Some(form.operands())),
        mnemonic::Form::Pseudo(_) => (name, None),
    })
}

/// The directives that most programs use.
pub const COMMON_DIRECTIVES: &[&str] = directive::COMMON;

impl Default for Options<'_> {
    fn default() -> Self {
        Options {
            dialect: None,
            default_dialect: Dialect::Rars,
            march: None,
            xlen: None,
            abi: None,
            line_info: true,
            include_dirs: &[],
            read: &read_limited,
            defines: &[],
            on_instruction: None,
        }
    }
}

/// What a program's source files assemble to.
#[derive(Debug)]
pub struct Assembly {
    /// One for each file, given or imported. They are incomplete if there are errors.
    pub objects: Vec<Object>,
    pub dialect: Dialect,
    /// Whether nothing in the source showed its dialect.
    pub is_guess: bool,
    pub xlen: Xlen,
    /// The files that need the C preprocessor first. Each has an error that says so.
    pub to_preprocess: Vec<FileId>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Assembles the files of one program, in one dialect. Files that they name join `sources`.
pub fn assemble(sources: &mut SourceMap, files: &[FileId], options: &Options) -> Assembly {
    let mut loader = Files::new(sources, options, files);
    let given = options.march.map(|march| march.xlen).or(options.xlen);
    let mut assembly = Assembly {
        objects: Vec::new(),
        dialect: options.default_dialect,
        is_guess: true,
        xlen: given.unwrap_or_default(),
        to_preprocess: Vec::new(),
        diagnostics: Vec::new(),
    };
    // Such a space can hide the evidence of the dialect, so it is looked for first.
    assembly.diagnostics.extend(
        files.iter().flat_map(|&file| lookalike::spaces(loader.sources[file].bytes(), file)),
    );
    if !assembly.diagnostics.is_empty() {
        return assembly;
    }
    let choice = match infer::choose(&mut loader, files, options, &mut assembly.diagnostics) {
        Ok(choice) => choice,
        Err(error) => return Assembly { diagnostics: vec![*error], ..assembly },
    };
    (assembly.dialect, assembly.is_guess) = (choice.dialect, choice.is_guess);
    if assembly.xlen == Xlen::Rv64 && !choice.syntax().has_rv64 {
        let message =
            format!("the program is RV64, and the {} dialect has only RV32", choice.dialect);
        return Assembly { diagnostics: vec![Diagnostic::error(None, message)], ..assembly };
    }
    let mut width = Width { xlen: assembly.xlen, is_open: given.is_none() };
    let (objects, diagnostics) = loop {
        match assemble_units(&mut loader, options, choice, width) {
            Ok(assembled) => break assembled,
            Err(widening) => assembly.diagnostics.extend(widening.note),
        }
        width = Width { xlen: Xlen::Rv64, is_open: false };
        loader.restart(files);
    };
    (assembly.objects, assembly.xlen) = (objects, width.xlen);
    assembly.to_preprocess = loader.to_preprocess;
    assembly.diagnostics.extend(diagnostics);
    if !has_errors(&assembly.diagnostics) {
        assembly.diagnostics.extend(choice.unexplained_call.map(infer::unexplained_call));
    }
    assembly
}

/// Assembles each file in the queue, which the files that they import join.
fn assemble_units(
    loader: &mut Files,
    options: &Options,
    choice: Choice,
    width: Width,
) -> Result<(Vec<Object>, Vec<Diagnostic>), Box<Widening>> {
    let (mut objects, mut diagnostics) = (Vec::new(), Vec::new());
    while let Some(file) = loader.next_unit() {
        let (object, reports) = Assembler::new(loader, options, choice, width, file).assemble()?;
        objects.push(object);
        diagnostics.extend(reports);
        if diagnostics.len() > limits::DIAGNOSTICS && has_errors(&diagnostics) {
            break;
        }
    }
    Ok((objects, diagnostics))
}

/// A result whose error is about the source.
type Parsed<T> = Result<T, Box<Diagnostic>>;

/// Assembles GNU source that is part of rvkit, with no line table. The error is ready to print.
pub fn assemble_str(name: &str, text: &str) -> Result<Object, String> {
    assemble_str_at(name, text, None)
}

/// [`assemble_str`] at a given width. With `None`, the source shows it.
pub fn assemble_str_at(
    name: &str,
    text: &str,
    xlen: impl Into<Option<Xlen>>,
) -> Result<Object, String> {
    let mut sources = SourceMap::new();
    let file = sources.add(name, text);
    let (dialect, xlen) = (Some(Dialect::Gnu), xlen.into());
    let options = Options { dialect, xlen, line_info: false, ..Options::default() };
    let mut assembly = assemble(&mut sources, &[file], &options);
    match assembly.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
        Some(error) => Err(error.render(&sources, false)),
        None => Ok(assembly.objects.swap_remove(0).without_spans()),
    }
}
