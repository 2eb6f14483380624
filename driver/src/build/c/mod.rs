//! C and C++ inputs, and assembly that needs the C preprocessor.
//!
//! The compiler writes assembly, and rvkit assembles and links that. Each header that it
//! has read is read again through the build's own reader. If that refuses one, as a grader's may,
//! nothing that the compiler wrote is used or shown.

mod linux;
mod messages;
mod preprocessed;
mod toolchain;

use std::path::Path;

use rvkit_asm::{Archive, Object};
use rvkit_isa::{self as isa, Abi, Arch, Extension, Xlen};
use rvkit_source::{Diagnostic, FileId, has_errors};

pub use self::toolchain::{
    File, Job, Language, Libraries, Linked, Machine, NoToolchain, System, Toolchain, Translation,
    Unavailable,
};
use super::{Build, Failed};
use crate::file_kind;

/// A C or C++ input.
#[derive(Clone, Copy)]
pub(super) struct Unit {
    pub language: Language,
    pub file: FileId,
}

/// What became of a program's C and C++.
pub(super) enum Compiled {
    Objects(Vec<Object>, Linkable),
    /// Nothing yet: it is for the toolchain for Linux.
    ForLinux(Machine),
}

/// A toolchain's libraries, ready to link.
#[derive(Default)]
pub(super) struct Linkable {
    pub objects: Vec<Object>,
    pub archives: Vec<Archive>,
    pub is_self_sufficient: bool,
}

impl Build<'_> {
    /// Compiles `units` for a program whose other files are `others`. What one toolchain refuses,
    /// the one for Linux may take, as its libraries are much larger.
    pub(super) fn compile_c(
        &mut self,
        units: &[Unit],
        others: &[Object],
    ) -> Result<Compiled, Failed> {
        let (machine, earlier) = (self.c_machine(others), self.diagnostics.len());
        let Ok(texts) = self.translate_all(units, machine) else {
            let machine = self.linux_machine(others).ok_or(Failed)?;
            self.diagnostics.truncate(earlier);
            self.lacks_toolchain = false;
            return Ok(Compiled::ForLinux(machine));
        };
        let objects = self.assemble_all(units, texts, machine)?;
        let mut libraries = self.c_libraries(machine)?;
        let xlen = machine.arch.xlen;
        if units.iter().any(|unit| unit.language == Language::Cxx) {
            libraries.objects.extend(rvkit_runtime::cxx_support(xlen));
        }
        let has_main = others.iter().chain(&objects).any(|object| object.has_own("main"));
        if self.options.is_under_test && !has_main {
            libraries.objects.extend(rvkit_runtime::unreachable_main(xlen));
        }
        Ok(Compiled::Objects(objects, libraries))
    }

    /// What C is compiled for: as the options say, or else as `others` were.
    pub(super) fn c_machine(&self, others: &[Object]) -> Machine {
        let machine = self.machine_at(others.first().map(Object::xlen));
        let abi = self.options.abi.or_else(|| others.iter().find_map(Object::abi));
        Machine { abi: abi.unwrap_or(machine.abi), ..machine }
    }

    /// Left to itself a machine has hardware floats, and no compressed instructions, which are
    /// harder to read.
    fn machine_at(&self, xlen: Option<Xlen>) -> Machine {
        let base = Arch::base(self.options.width().or(xlen).unwrap_or(Xlen::Rv32));
        let usual = base.with(Extension::M).with(Extension::A).with(Extension::D);
        let arch = self.options.march.unwrap_or(usual);
        let abi = self.options.abi.unwrap_or(Abi::implied_by(arch));
        Machine { arch, abi, system: System::Embedded }
    }

    /// The object of each of `units`.
    pub(super) fn c_objects(
        &mut self,
        units: &[Unit],
        machine: Machine,
    ) -> Result<Vec<Object>, Failed> {
        let texts = self.translate_all(units, machine)?;
        self.assemble_all(units, texts, machine)
    }

    /// The assembly of each of `units`. The errors of all are reported.
    fn translate_all(&mut self, units: &[Unit], machine: Machine) -> Result<Vec<Vec<u8>>, Failed> {
        let mut texts = Vec::new();
        for &unit in units {
            texts.push(self.translate(unit, machine, !self.options.no_debug_info));
            if self.lacks_toolchain {
                break;
            }
        }
        texts.into_iter().collect()
    }

    /// Each object has the name of its unit.
    fn assemble_all(
        &mut self,
        units: &[Unit],
        texts: Vec<Vec<u8>>,
        machine: Machine,
    ) -> Result<Vec<Object>, Failed> {
        let options = rvkit_asm::Options {
            dialect: Some(isa::Dialect::Gnu),
            march: self.options.march,
            xlen: Some(machine.arch.xlen),
            abi: Some(machine.abi),
            line_info: false,
            ..Default::default()
        };
        let assemble = |(unit, text): (&Unit, Vec<u8>)| {
            let name = self.sources[unit.file].path().display().to_string();
            let file = self.sources.add(format!("{name}'s assembly"), text);
            let assembly = self.run_assembler(&[file], options);
            Ok(self.accept(assembly)?.objects.swap_remove(0).named(name))
        };
        units.iter().zip(texts).map(assemble).collect()
    }

    /// `files`, with each that is in `chosen` preprocessed, under the same name and with the same
    /// lines. `xlen` is the width of the rest of the program.
    pub(super) fn preprocess(
        &mut self,
        files: &[FileId],
        chosen: &[FileId],
        xlen: Option<Xlen>,
    ) -> Result<Vec<FileId>, Failed> {
        let mut files = files.to_vec();
        for file in files.iter_mut().filter(|file| chosen.contains(file)) {
            let unit = Unit { language: Language::Assembly, file: *file };
            let output = self.translate(unit, self.machine_at(xlen), false)?;
            let source = &self.sources[*file];
            let line_count = source.line(source.bytes().len() as u32) as usize;
            let path = source.path().to_owned();
            *file = self.sources.add(path, preprocessed::realign(&output, line_count));
        }
        Ok(files)
    }

    /// What the compiler makes of `unit`.
    pub(super) fn translate(
        &mut self,
        Unit { language, file }: Unit,
        machine: Machine,
        debug_info: bool,
    ) -> Result<Vec<u8>, Failed> {
        self.refuse_embedding(file)?;
        let path = self.sources[file].path().to_owned();
        let translated = self.toolchain.translate(&Job {
            path: &path,
            language,
            machine,
            level: self.options.level(),
            debug_info,
            lints: self.lints,
            keeps_calls: self.options.grant.is_some(),
            include_dirs: &self.options.include_dirs,
            defines: &self.options.defines,
        });
        let translated = translated.map_err(|Unavailable(error)| {
            let tool = if language == Language::Assembly { "preprocessor" } else { "compiler" };
            Unavailable(error.note(format!("`{}` needs the C {tool}", path.display())).into())
        });
        let Translation { assembly, headers, messages } = self.if_available(translated)?;
        let mut files = vec![file];
        for header in headers {
            if !files.iter().any(|&file| self.sources[file].path() == header) {
                files.extend(self.read_header(&header, &path)?);
            }
        }
        let found = messages::diagnostics(&messages, &self.sources, &files);
        let is_explained = has_errors(&found);
        self.diagnostics.extend(found);
        if assembly.is_none() && !is_explained {
            let error =
                Diagnostic::error(None, format!("the compiler failed on `{}`", path.display()));
            let last_words = messages.iter().rev().filter(|line| !line.is_empty()).take(3);
            self.diagnostics.push(last_words.fold(error, Diagnostic::note));
        }
        assembly.ok_or(Failed)
    }

    fn c_libraries(&mut self, machine: Machine) -> Result<Linkable, Failed> {
        let Libraries { files, is_self_sufficient } =
            self.if_available(self.toolchain.libraries(machine))?;
        let mut linkable = Linkable { is_self_sufficient, ..Linkable::default() };
        for (path, bytes) in files {
            let name = path.display().to_string();
            if file_kind::is_elf(&bytes) {
                linkable.objects.push(self.report(Object::read(&name, &bytes))?);
            } else {
                linkable.archives.push(self.report(Archive::read(&name, bytes))?);
            }
        }
        Ok(linkable)
    }

    /// A line marker can name a header that is not there, which matters only under test.
    fn read_header(&mut self, header: &Path, unit: &Path) -> Result<Option<FileId>, Failed> {
        match (self.read)(header) {
            Ok(bytes) => {
                self.files.push(header.to_owned());
                let file = self.sources.add(header, bytes);
                self.refuse_embedding(file).map(|()| Some(file))
            }
            Err(cause) if self.options.is_under_test => {
                let (unit, header) = (unit.display(), header.display());
                Err(self.fail(format!("`{unit}` cannot include `{header}`: {cause}")))
            }
            Err(_) => Ok(None),
        }
    }

    /// Compilers do not say which files `#embed` has read.
    fn refuse_embedding(&mut self, file: FileId) -> Result<(), Failed> {
        let source = &self.sources[file];
        if self.options.is_under_test && may_embed(source.bytes()) {
            let path = source.path().display();
            return Err(
                self.fail(format!("`{path}` has `#embed`, which a program under test may not"))
            );
        }
        Ok(())
    }

    fn if_available<T>(&mut self, result: Result<T, Unavailable>) -> Result<T, Failed> {
        self.lacks_toolchain |= result.is_err();
        self.report(result.map_err(|Unavailable(error)| vec![*error]))
    }
}

/// Whether the directive is in `text`, however it is spelled: with `%:` for `#`, after a comment,
/// or split over lines. No macro can make a directive.
fn may_embed(text: &[u8]) -> bool {
    const SPELLINGS: [&[u8]; 3] = [b"#embed", b"%:embed", b"*/embed"];
    let mut visible = Vec::new();
    (0..).zip(text).filter(|(_, byte)| byte.is_ascii_graphic() && **byte != b'\\').any(
        |(at, &byte)| {
            visible.push(byte);
            let ends_word = text.get(at + 1).is_none_or(|next| !next.is_ascii_alphanumeric());
            ends_word && SPELLINGS.iter().any(|spelling| visible.ends_with(spelling))
        },
    )
}
