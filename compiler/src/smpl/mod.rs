//! The front end for Smpl, the language of UC Irvine's CS 241, in both of its dialects.

pub mod ast;
mod check;
mod format;
mod interpret;
mod lexer;
mod lower;
mod parser;
#[cfg(test)]
mod tests;
mod uninitialized;
pub mod visit;

use rvkit_isa::dlx::RunError;
use rvkit_source::{Diagnostic, FileId, SourceMap};

pub use check::check;
pub use format::format;
pub use interpret::{Halt, Host, interpret};
pub(crate) use lexer::categorized_tokens;
pub use lower::{Primitive, lower};
pub use parser::parse;

/// Parses and checks `file`. Gives the tree with its warnings, or the errors.
pub fn analyze(
    sources: &SourceMap,
    file: FileId,
) -> Result<(ast::Program, Vec<Diagnostic>), Vec<Diagnostic>> {
    let program = check(parse(sources, file).into_result()?).into_result()?;
    let warnings = uninitialized::uninitialized_reads(&program);
    Ok((program, warnings))
}

/// The warning for code that is sure to call `routine`, which ends the program with an error.
pub(crate) fn certain_error(routine: &str) -> &'static str {
    match Primitive::named(routine) {
        Some(Primitive::Fail(RunError::IndexOutOfBounds)) => "this index is always out of bounds",
        _ => "this always divides by zero",
    }
}
