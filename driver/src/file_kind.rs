//! Telling what a file is, from its name or its contents.

use std::path::Path;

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
