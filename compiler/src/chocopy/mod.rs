//! The front end for ChocoPy v2.2: [`parse`], [`check`], then `lower` to the IR.

pub mod ast;
mod check;
mod json;
mod lexer;
mod parser;
pub mod symbols;
pub mod token;
pub mod types;
pub mod visit;

use rvkit_asm::diagnostic::Diagnostic;
use rvkit_asm::source::{FileId, SourceMap};

pub use check::{Checked, check};
pub use json::to_json;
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
    let row = |Token { kind, span }| {
        let line = sources[file].line(span.start);
        let column = span.start as usize - sources[file].line_range(line).start + 1;
        let text = String::from_utf8_lossy(sources.slice(span));
        let row = format!("{:<8} {:<10} {text}", format!("{line}:{column}"), kind.category());
        format!("{}\n", row.trim_end())
    };
    Ok(tokens(sources, file)?.into_iter().map(row).collect())
}
