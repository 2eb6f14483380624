//! Where Berkeley's parser says that a node is.
//!
//! A location runs from a node's first character to its last. But for that parser the ends of lines
//! and of blocks are tokens too, so whatever holds a block ends at one of those.

use std::fmt;

use rvkit_source::{SourceFile, Span};

use crate::chocopy::ast::{Declaration, Program, Stmt, StmtKind};
use crate::frontend::token_position;

/// The line and the column of a start, and those of an end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location(pub [u32; 4]);

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [line, column, last_line, last_column] = self.0;
        write!(f, "[{line},{column},{last_line},{last_column}]")
    }
}

impl Location {
    /// The characters of `span`. An empty span stands for the character after it.
    pub(super) fn of(file: &SourceFile, span: Span) -> Location {
        let first = token_position(file, span.start);
        let last = token_position(file, span.end.saturating_sub(1).max(span.start));
        Location([first.line, first.column, last.line, last.column])
    }

    /// From the start of `span` to the end of its last line, or to the end of so many `blocks`
    /// that close there.
    pub(super) fn closing(file: &SourceFile, span: Span, blocks: u32) -> Location {
        let Location([line, column, last_line, _]) = Location::of(file, span);
        let (end_line, end_column) = match blocks {
            0 => (last_line, file.position(file.line_range(last_line).end as u32).column),
            _ => dedent_after(file, last_line, blocks),
        };
        Location([line, column, end_line, end_column])
    }

    pub(super) fn of_program(file: &SourceFile, program: &Program) -> Location {
        let (declarations, statements) = (&program.declarations, &program.statements);
        let first = declarations.first().map(Declaration::span);
        let first = first.or(statements.first().map(|first| first.span));
        let last = statements.last().map(|last| (last.span, last.closed_blocks()));
        let last = last.or(declarations.last().map(|last| (last.span(), last.closed_blocks())));
        first.zip(last).map_or(Location::default(), |(first, (last, blocks))| {
            Location::closing(file, first.to(last), blocks)
        })
    }
}

/// Where Berkeley's lexer puts the dedent token that closes `blocks` blocks after `line`: on the
/// last column of the next code's indentation. At the end of the file, each dedent takes a column.
fn dedent_after(file: &SourceFile, line: u32, blocks: u32) -> (u32, u32) {
    let text = file.bytes();
    let lines = file.line(text.len().saturating_sub(1) as u32);
    let next_code = (line + 1..=lines).find_map(|line| {
        let text = &text[file.line_range(line)];
        let indentation = text.iter().position(|byte| !byte.is_ascii_whitespace())?;
        (text[indentation] != b'#').then_some((line, indentation as u32))
    });
    next_code.unwrap_or((lines + 1, blocks))
}

/// A part of a program that may hold blocks.
pub(super) trait HasBlocks {
    /// How many blocks end on its last line: 2 for a `while` whose last statement is a plain `if`.
    fn closed_blocks(&self) -> u32;
}

impl<T: HasBlocks> HasBlocks for [T] {
    fn closed_blocks(&self) -> u32 {
        self.last().map_or(0, T::closed_blocks)
    }
}

impl HasBlocks for Stmt {
    fn closed_blocks(&self) -> u32 {
        match &self.kind {
            StmtKind::While { body, .. } | StmtKind::For { body, .. } => 1 + body.closed_blocks(),
            StmtKind::If { otherwise: Some(otherwise), .. } => 1 + otherwise.body.closed_blocks(),
            StmtKind::If { arms, .. } => 1 + arms.last().map_or(0, |arm| arm.body.closed_blocks()),
            _ => 0,
        }
    }
}

impl HasBlocks for Declaration {
    fn closed_blocks(&self) -> u32 {
        match self {
            Declaration::Function(def) => 1 + def.body.closed_blocks(),
            Declaration::Class(def) => 1 + def.declarations.closed_blocks(),
            _ => 0,
        }
    }
}
