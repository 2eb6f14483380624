//! Telling what a file is, from its name or its contents.

use std::path::Path;

use rvkit_compiler::pipeline::Language;

/// The extension of `path` in lower case, since Windows and macOS users may not notice its case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Whether `path` is named as assembly source.
pub fn is_assembly(path: &Path) -> bool {
    matches!(&*extension(path), "s" | "asm")
}

/// Whether `contents` are those of an ELF file, whatever it is named.
pub fn is_elf(contents: &[u8]) -> bool {
    contents.starts_with(b"\x7fELF")
}

/// The language of the program in `path`, as source or as a tree.
pub fn language(path: &Path) -> Option<Language> {
    Language::of(path).or(is_json_tree(path).then_some(Language::ChocoPy))
}

/// Whether `path` is named as a ChocoPy tree in JSON. Berkeley's end in `.ast` and `.ast.typed`.
pub fn is_json_tree(path: &Path) -> bool {
    matches!(&*extension(path), "json" | "ast" | "typed")
}

/// Whether a file holds the IR of Edinburgh's own compiler, going by its name or its first line.
pub fn is_mlir(path: &Path, contents: &[u8]) -> bool {
    let mut lines = contents.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"//")).unwrap_or_default();
    matches!(&*extension(path), "mlir" | "xdsl")
        || first.strip_prefix(b"\"").unwrap_or(first).starts_with(b"builtin.module")
}
