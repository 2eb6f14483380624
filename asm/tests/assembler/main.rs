//! The assembler and the linker through their public interface, with no outside tool.

mod architecture;
mod dialects;
mod format;
mod items;
mod limits;
mod linking;
mod messages;
mod mutations;

use std::io;
use std::path::Path;

use goblin::elf::Elf;
use rvkit_asm::{Input, LinkOptions, Options, assemble, elf_width, link};
use rvkit_isa::{Dialect, Inst};
use rvkit_source::{Diagnostic, SourceMap, has_errors};

/// What came of building some source.
struct Built {
    dialect: Dialect,
    elf: Option<Vec<u8>>,
    messages: String,
    diagnostics: Vec<Diagnostic>,
}

/// Builds source in which a line `--- NAME` starts another file. Those whose names end in `.s`
/// are assembled, and the others may be included.
fn build_as(dialect: Option<Dialect>, source: impl AsRef<[u8]>) -> Built {
    build_with(Options { dialect, ..Options::default() }, source)
}

fn build_with(options: Options, source: impl AsRef<[u8]>) -> Built {
    let mut files = vec![("main.s".to_owned(), Vec::new())];
    for line in source.as_ref().split_inclusive(|&byte| byte == b'\n') {
        match line.strip_prefix(b"--- ") {
            Some(name) => files.push((String::from_utf8_lossy(name).trim().to_owned(), Vec::new())),
            None => files.last_mut().unwrap().1.extend(line),
        }
    }
    let read = |path: &Path| {
        let file = files.iter().find(|(name, _)| Path::new(name) == path);
        file.map(|(_, text)| text.clone()).ok_or(io::ErrorKind::NotFound.into())
    };
    let mut sources = SourceMap::new();
    let units = files.iter().filter(|(name, _)| name.to_lowercase().ends_with(".s"));
    let units: Vec<_> = units.map(|(name, text)| sources.add(name, text.clone())).collect();
    let options = Options { read: &read, include_dirs: &["lib".into()], ..options };
    let assembly = assemble(&mut sources, &units, &options);
    let (dialect, mut diagnostics, mut elf) = (assembly.dialect, assembly.diagnostics, None);
    if !has_errors(&diagnostics) {
        let inputs = assembly.objects.into_iter().map(Input::from).collect();
        match link(inputs, &LinkOptions { dialect, ..LinkOptions::default() }) {
            Ok(linked) => {
                diagnostics.extend(linked.warnings);
                elf = Some(linked.elf);
            }
            Err(errors) => diagnostics.extend(errors),
        }
    }
    let render = |diagnostic: &Diagnostic| diagnostic.render(&sources, false) + "\n\n";
    Built { dialect, elf, messages: diagnostics.iter().map(render).collect(), diagnostics }
}

fn build(source: impl AsRef<[u8]>) -> Built {
    build_as(None, source)
}

fn gnu(source: impl AsRef<[u8]>) -> Built {
    build_as(Some(Dialect::Gnu), source)
}

impl Built {
    fn bytes(&self) -> &[u8] {
        self.elf.as_ref().unwrap_or_else(|| panic!("{}", self.messages))
    }

    fn file(&self) -> Elf<'_> {
        Elf::parse(self.bytes()).unwrap()
    }

    fn section(&self, name: &str) -> &[u8] {
        let file = self.file();
        let header =
            file.section_headers.iter().find(|header| &file.shdr_strtab[header.sh_name] == name);
        header.map_or(&[], |header| &self.bytes()[header.file_range().unwrap()])
    }

    fn symbol(&self, name: &str) -> Option<u32> {
        let file = self.file();
        file.syms
            .iter()
            .find(|symbol| &file.strtab[symbol.st_name] == name)
            .map(|symbol| symbol.st_value as u32)
    }

    fn code(&self) -> Vec<String> {
        let (mut rest, mut code) = (self.section(".text"), Vec::new());
        while let Some(&first) = rest.first() {
            let (bytes, after) = rest.split_at(Inst::size_of(first.into()) as usize);
            let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
            code.push(match Inst::decode_at(bits, elf_width(self.bytes())) {
                Some(inst) if inst.compressed.is_some() => format!("c: {inst}"),
                Some(inst) => inst.to_string(),
                None => format!("{bits:#x}"),
            });
            rest = after;
        }
        code
    }

    #[track_caller]
    fn assert_refused(&self, words: &str) {
        assert!(
            self.elf.is_none() && self.messages.contains(words),
            "no `{words}` in:\n{}",
            self.messages
        );
    }
}
