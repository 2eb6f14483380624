//! The front end for ChocoPy v2.2: [`parse`], [`check`], then [`lower`] to the IR.

pub mod ast;
mod check;
mod format;
pub mod json;
mod lexer;
pub mod lint;
mod lower;
mod parser;
pub mod symbols;
mod token;
pub mod types;
pub mod visit;

use rvkit_source::{Diagnostic, FileId, SourceMap, Span};

pub use check::{Checked, check};
pub use format::format;
pub use lower::lower;
pub use parser::parse;
pub use symbols::Symbols;

use crate::frontend::Recovered;

/// Parses and checks a file, or gives its errors. Syntax errors end the analysis.
pub fn analyze(sources: &SourceMap, file: FileId) -> Result<Checked, Vec<Diagnostic>> {
    check(parse(sources, file).into_result()?).into_result()
}

/// Each token of a file under the name of its category, or the file's lexical errors.
pub(crate) fn categorized_tokens(
    sources: &SourceMap,
    file: FileId,
) -> Result<Vec<(&'static str, Span)>, Vec<Diagnostic>> {
    let lexed = lexer::lex(sources, file)?;
    let tokens = lexed.tokens.iter().map(|token| (token.kind.category(), token.span));
    Recovered::new(tokens.collect(), lexed.errors).into_result()
}
