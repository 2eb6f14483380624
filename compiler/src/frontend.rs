//! What the front ends share: their limits, and the words for the mistakes that both can meet.

use rvkit_source::{Diagnostic, Position, SourceFile, Span, nearest};

/// How deep blocks and brackets may nest, so that no walk of a tree overflows the stack.
pub const MAX_NESTING: usize = 200;
/// Compiling takes some hundreds of times a file's size in memory.
const MAX_MEBIBYTES: usize = 16;
/// Each suggestion searches every name in scope, so only the first errors get one.
const MAX_SUGGESTIONS: usize = 50;
const TAB_STOP: usize = 8;

/// Proof that a syntax error has been recorded.
pub struct Reported;

pub type Parsed<Node> = Result<Node, Reported>;

/// The text of `file`, unless it is too large to compile.
pub fn text_of(file: &SourceFile) -> Result<&[u8], Vec<Diagnostic>> {
    if file.bytes().len() <= MAX_MEBIBYTES << 20 {
        return Ok(file.bytes());
    }
    let path = file.path().display();
    let message = format!("`{path}` is larger than the limit of {MAX_MEBIBYTES} MiB for a program");
    Err(vec![Diagnostic::error(None, message)])
}

/// As much of a tree as a parser or a checker could make, with the errors that it met. An editor
/// can use the tree even so; a compiler takes [`Recovered::into_result`].
#[derive(Clone, Debug)]
pub struct Recovered<Tree> {
    pub tree: Tree,
    /// In source order.
    pub errors: Vec<Diagnostic>,
}

impl<Tree> Recovered<Tree> {
    pub(crate) fn new(tree: Tree, mut errors: Vec<Diagnostic>) -> Recovered<Tree> {
        errors.sort_by_key(|error| error.span);
        Recovered { tree, errors }
    }

    /// The tree if it has no errors, and otherwise those.
    pub fn into_result(self) -> Result<Tree, Vec<Diagnostic>> {
        if self.errors.is_empty() { Ok(self.tree) } else { Err(self.errors) }
    }
}

pub fn nested_too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this is nested more than {MAX_NESTING} deep"))
}

pub fn declared_twice(name: &str, span: Span, first: Option<Span>) -> Diagnostic {
    let error = Diagnostic::error(span, format!("`{name}` is declared twice"));
    point_at(error, first, "first declared here")
}

pub fn wrong_argument_count(name: &str, span: Span, wanted: usize, given: usize) -> Diagnostic {
    let noun = if wanted == 1 { "argument" } else { "arguments" };
    Diagnostic::error(span, format!("`{name}` takes {wanted} {noun}, but is given {given}"))
}

/// Points `error` at a declaration too, unless what it is about is predefined.
pub fn point_at(error: Diagnostic, declaration: Option<Span>, text: &str) -> Diagnostic {
    match declaration {
        Some(span) => error.related(span, text),
        None => error,
    }
}

/// Offers the candidate that `name`, which `error` is at, may be a misspelling of.
pub fn suggest<'a>(
    error: Diagnostic,
    name: &str,
    candidates: impl Iterator<Item = &'a str>,
    earlier_errors: &[Diagnostic],
) -> Diagnostic {
    if earlier_errors.len() < MAX_SUGGESTIONS
        && let (Some(span), Some(meant)) = (error.span, nearest(name, candidates))
    {
        return error.fix(span, meant, format!("did you mean `{meant}`?"));
    }
    error
}

/// How many columns the white space at the start of a line takes. A form feed starts again.
pub fn indentation(margin: &[u8]) -> usize {
    margin.iter().fold(0, |column, byte| match byte {
        b'\t' => (column / TAB_STOP + 1) * TAB_STOP,
        b' ' => column + 1,
        _ => 0,
    })
}

/// Where a byte of a token is. Only ASCII precedes one on its line, so that is not scanned.
pub fn token_position(file: &SourceFile, offset: u32) -> Position {
    let line = file.line(offset);
    Position { line, column: offset - file.line_range(line).start as u32 + 1 }
}
