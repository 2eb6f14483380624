//! The front end for ChocoPy v2.2: [`parse`], [`check`], then [`lower`] to the IR.

pub mod ast;
mod check;
mod format;
mod heap;
mod json;
mod lexer;
pub mod lint;
mod lower;
mod parser;
pub mod symbols;
pub mod token;
pub mod types;
pub mod visit;

use rvkit_asm::diagnostic::Diagnostic;
use rvkit_asm::source::{FileId, SourceMap};

pub use check::{Checked, check};
pub use format::format;
pub use heap::needs_collector;
pub use json::to_json;
pub use lower::lower;
pub use parser::parse;
pub use symbols::Symbols;
use token::Token;

/// Parses and checks a file, or gives its errors. Syntax errors end the analysis.
pub fn analyze(sources: &SourceMap, file: FileId) -> Result<Checked, Vec<Diagnostic>> {
    check(parse(sources, file)?)
}

/// A file's tokens, or its lexical errors.
pub fn tokens(sources: &SourceMap, file: FileId) -> Result<Vec<Token>, Vec<Diagnostic>> {
    let lexed = lexer::lex(sources[file].bytes(), file);
    if lexed.errors.is_empty() { Ok(lexed.tokens) } else { Err(lexed.errors) }
}

/// A file's tokens as text, one a line: place, category and spelling.
pub fn token_listing(sources: &SourceMap, file: FileId) -> Result<String, Vec<Diagnostic>> {
    let rows = tokens(sources, file)?.into_iter().map(|token| (token.kind.category(), token.span));
    Ok(crate::view::token_listing(sources, rows))
}
