//! What to tell someone who has written Python that ChocoPy lacks.

use rvkit_source::Diagnostic;

use super::Parser;
use crate::chocopy::ast::BinaryOp;
use crate::chocopy::token::{Token, TokenKind as T};

impl Parser<'_> {
    /// Adds the likely cause to `error`, which says that the next token is not what was `wanted`.
    pub(super) fn advise(&self, error: Diagnostic, wanted: &str) -> Diagnostic {
        let (previous, Token { kind, span }) =
            (self.tokens[self.at.saturating_sub(1)], self.token());
        let (word, touches) = (&self.text[previous.span.range()], previous.span.end == span.start);
        let in_brackets = self.open_brackets > 0;
        match (previous.kind, kind) {
            (_, T::Reserved) => {
                let word = self.spelling(span);
                error.note(format!("`{word}` is reserved: Python has it, but ChocoPy does not"))
            }
            (_, T::Newline) if in_brackets => {
                error.note("brackets must close on the line where they open")
            }
            (T::Operator(_), T::Assign) if touches => {
                error.help("there is no `+=` or the like: write `x = x + 1`")
            }
            (_, T::Assign) if wanted == "`,` or `)`" => {
                error.help("there are no keyword or default arguments; to compare, use `==`")
            }
            (_, T::Assign) if wanted != "a name" => {
                error.help("an assignment is a statement; to compare, use `==`")
            }
            (T::Else, T::If) => error.fix(previous.span.to(span), "elif", "use `elif`"),
            (T::Operator(BinaryOp::Mul), T::Operator(BinaryOp::Mul)) => {
                error.help("there is no `**`: multiply in a loop")
            }
            (_, T::In | T::Not)
                if [kind, self.peek_second()].contains(&T::In) && previous.kind != T::For =>
            {
                error.help("`in` belongs only to `for`: search with a loop")
            }
            (_, T::For) if in_brackets => {
                error.help("there are no comprehensions: build the list in a loop")
            }
            (_, T::Colon) if wanted == "`]`" => error.help("there are no slices: copy in a loop"),
            (_, T::Comma | T::CloseParen) if word == b"self" && wanted == "`:` and a type" => {
                error.help("`self` has a type too, as in `self: \"Point\"`")
            }
            (_, T::Comma) if matches!(wanted, "the end of the line" | "`)`" | "`in`") => {
                error.note("ChocoPy has no tuples")
            }
            (_, T::String) if word == b"f" && touches => {
                error.help("there are no f-strings: join strings with `+`")
            }
            (_, T::Identifier | T::Integer | T::String) if word == b"print" => {
                error.help("`print` is a function: write `print(x)`")
            }
            _ => error,
        }
    }
}
