//! Finding the place to go on from after a syntax error.

use super::Parser;
use crate::chocopy::token::TokenKind;

/// How many tokens are searched for the bracket that a faulty line leaves open.
const MAX_LOOKAHEAD: usize = 1000;

impl Parser<'_> {
    /// Drops the rest of a line, with the lines after it that only close its brackets.
    pub(super) fn skip_line(&mut self) {
        self.skip_to_next_line();
        let (resume, mut indents) = (self.at, 0);
        while self.open_brackets > 0 {
            while let kind @ (TokenKind::Indent | TokenKind::Dedent) = self.peek() {
                indents += if kind == TokenKind::Indent { 1 } else { -1 };
                self.advance();
            }
            let before = self.open_brackets;
            let ended_open = self.continues_bracketed_text();
            self.skip_to_next_line();
            let continues = ended_open || self.open_brackets < before;
            if indents < 0 || !continues || self.at - resume > MAX_LOOKAHEAD {
                self.at = resume;
                return;
            }
        }
        while indents > 0 && self.eat(TokenKind::Dedent).is_some() {
            indents -= 1;
        }
        if indents > 0 {
            self.skip_blocks(indents);
        }
    }

    /// Whether the coming line reads as items of a list that an earlier line opened.
    fn continues_bracketed_text(&self) -> bool {
        let line = self.tokens[self.at..].iter().take_while(|t| t.kind != TokenKind::Newline);
        let last = line.last().map(|token| token.kind);
        let next_line = self.tokens[self.at..].iter().skip_while(|t| t.kind != TokenKind::Newline);
        let opener = next_line.map(|token| token.kind).find(|kind| {
            !matches!(kind, TokenKind::Newline | TokenKind::Indent | TokenKind::Dedent)
        });
        matches!(last, Some(TokenKind::Comma | TokenKind::Operator(_)))
            || matches!(opener, Some(TokenKind::CloseParen | TokenKind::CloseBracket))
    }

    fn skip_to_next_line(&mut self) {
        while !matches!(self.peek(), TokenKind::Newline | TokenKind::End) {
            self.advance();
        }
        self.advance();
    }

    /// Drops tokens until `open` indented blocks have ended.
    pub(super) fn skip_blocks(&mut self, mut open: i64) {
        while open > 0 && self.peek() != TokenKind::End {
            open += i64::from(self.peek() == TokenKind::Indent);
            open -= i64::from(self.peek() == TokenKind::Dedent);
            self.advance();
        }
    }
}
