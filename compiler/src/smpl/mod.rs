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

use rvkit_source::{Diagnostic, FileId, SourceMap};

pub use format::format;
pub use interpret::{Halt, Host, interpret};
pub(crate) use lexer::categorized_tokens;
pub use lower::{Primitive, lower};
pub use parser::parse;

use crate::frontend::unless_errors;

/// Parses and checks `file`. Gives the tree with its warnings, or the errors.
pub fn analyze(
    sources: &SourceMap,
    file: FileId,
) -> Result<(ast::Program, Vec<Diagnostic>), Vec<Diagnostic>> {
    let mut program = parse(sources, file)?;
    let errors = check::check(&mut program);
    let program = unless_errors(program, errors)?;
    let warnings = uninitialized::uninitialized_reads(&program);
    Ok((program, warnings))
}
