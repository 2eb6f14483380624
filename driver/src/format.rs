//! Formatting a source file in whichever language it is.

use rvkit_compiler::pipeline::Language;
pub use rvkit_compiler::view::layout::CallStyle;
use rvkit_source::{Diagnostic, FileId, SourceMap};

/// The text of `file` in the one layout, or the errors that keep it from being formatted.
pub fn format(
    sources: &mut SourceMap,
    file: FileId,
    style: CallStyle,
) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let path = sources[file].path();
    if let Some(language) = Language::of(path) {
        return language.format(sources, file, style);
    }
    if crate::file_kind::is_assembly(path) {
        return rvkit_asm::format(sources, file);
    }
    let message = format!(
        "`{}` cannot be formatted: its name does not end in .py, .choc, .smpl, .s, .S or .asm",
        path.display()
    );
    Err(vec![Diagnostic::error(None, message)])
}
