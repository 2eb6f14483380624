//! Lays out ChocoPy source after PEP 8. Only white space changes.

use rvkit_source::{Diagnostic, FileId, SourceMap};

use super::ast::BinaryOp;
use super::token::TokenKind as T;
use crate::view::layout::{CallStyle, Output, SpacedToken, spaced_tokens};

/// The text of `file` in the one layout, or its syntax errors.
pub fn format(
    sources: &SourceMap,
    file: FileId,
    style: CallStyle,
) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let comments = super::parse(sources, file).into_result()?.comments;
    let mut depth = 0;
    let mut tokens: Vec<_> = comments.into_iter().map(|span| (Kind::Comment, span)).collect();
    for token in super::lexer::lex(sources, file)?.tokens {
        match token.kind {
            T::Indent => depth += 1,
            T::Dedent => depth -= 1,
            T::Newline | T::End => {}
            kind => tokens.push((Kind::Token { kind, depth }, token.span)),
        }
    }
    tokens.sort_by_key(|&(_, span)| span);
    let tokens = spaced_tokens(&sources[file], tokens.into_iter());

    let mut lines: Vec<_> =
        tokens.chunk_by(|_, next| next.indent.is_none()).map(Line::new).collect();
    indent_comments(&mut lines);
    attach_comments(&mut lines);
    Ok(print(&lines, style))
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A token inside `depth` blocks.
    Token {
        kind: T,
        depth: usize,
    },
    Comment,
}

/// A line that is not blank.
struct Line<'a> {
    tokens: &'a [SpacedToken<'a, Kind>],
    depth: usize,
    /// A `def` or a `class`.
    defines: bool,
    /// The first line of a definition, counting the comments directly above it.
    starts_definition: bool,
}

impl<'a> Line<'a> {
    fn new(tokens: &'a [SpacedToken<'a, Kind>]) -> Line<'a> {
        let (defines, depth) = match tokens[0].kind {
            Kind::Token { kind, depth } => (matches!(kind, T::Def | T::Class), depth),
            Kind::Comment => (false, 0),
        };
        Line { tokens, depth, defines, starts_definition: defines }
    }

    fn is_comment(&self) -> bool {
        self.tokens[0].kind == Kind::Comment
    }

    fn indent(&self) -> usize {
        self.tokens[0].indent.unwrap_or(0)
    }
}

/// A comment goes with the code after it, unless it is indented as part of a block that ends there.
fn indent_comments(lines: &mut [Line]) {
    // How the source indents each open block, outermost first.
    let mut margins = Vec::new();
    for group in lines.split_inclusive_mut(|line| !line.is_comment()) {
        let next_depth = group.last().map_or(0, |code| code.depth);
        for line in group {
            if line.is_comment() {
                let inside = margins.partition_point(|&margin| margin <= line.indent());
                line.depth = inside.max(next_depth);
                margins.truncate(line.depth);
            } else {
                margins.resize(line.depth, line.indent());
            }
        }
    }
}

fn attach_comments(lines: &mut [Line]) {
    for index in (1..lines.len()).rev() {
        if let [above, line] = &mut lines[index - 1..=index]
            && line.starts_definition
            && !line.tokens[0].after_blank
            && above.is_comment()
            && above.depth == line.depth
        {
            (above.starts_definition, line.starts_definition) = (true, false);
        }
    }
}

fn print(lines: &[Line], style: CallStyle) -> Vec<u8> {
    let mut output = Output::default();
    let (mut previous_depth, mut open_definitions) = (0, Vec::new());
    for line in lines {
        let still_open = open_definitions.partition_point(|&depth| depth < line.depth);
        let ends_definition = still_open < open_definitions.len();
        open_definitions.truncate(still_open);
        open_definitions.extend(line.defines.then_some(line.depth));
        let blank_lines = if line.depth > previous_depth {
            0
        } else if line.starts_definition || ends_definition {
            if line.depth == 0 { 2 } else { 1 }
        } else {
            usize::from(line.tokens[0].after_blank)
        };
        output.start_line(blank_lines, line.depth);
        print_line(&mut output, line.tokens, style);
        previous_depth = line.depth;
    }
    output.finish()
}

fn print_line(output: &mut Output, tokens: &[SpacedToken<Kind>], style: CallStyle) {
    // Whether the last token ends an operand, and whether the next one is joined to it.
    let (mut after_operand, mut joined) = (false, true);
    for token in tokens {
        let Kind::Token { kind, .. } = token.kind else {
            let write = if tokens.len() == 1 { Output::comment } else { Output::trailing_comment };
            return write(output, token.text);
        };
        let spaced = match kind {
            T::CloseParen | T::CloseBracket | T::Comma | T::Colon | T::Dot => false,
            T::OpenParen if after_operand => style == CallStyle::Spaced,
            T::OpenBracket if after_operand => false,
            _ => !joined,
        };
        output.write(if spaced { b" " } else { b"" });
        output.write(token.text);
        let negates = kind == T::Operator(BinaryOp::Sub) && !after_operand;
        joined = negates || matches!(kind, T::OpenParen | T::OpenBracket | T::Dot);
        after_operand = matches!(kind, T::CloseParen | T::CloseBracket | T::Identifier)
            || matches!(kind, T::Integer | T::String | T::True | T::False | T::None);
    }
}
