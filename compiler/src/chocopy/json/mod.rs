//! The syntax tree as JSON, in the schema of Berkeley's CS 164, whose first two assignments are
//! marked by comparing such trees.

mod location;
mod read;
mod write;

use rvkit_source::{Diagnostic, FileId, SourceMap};

pub use self::location::Location;
pub use self::read::{Imported, import};
use super::check::{as_berkeley_does, check};
use super::parse;
use crate::Recovered;

/// The tree of `file`, with any syntax errors in it. If the file was [imported](import), `given`
/// has the locations that came with it.
pub fn untyped(sources: &SourceMap, file: FileId, given: &[Location]) -> Recovered<String> {
    let Recovered { tree, errors } = parse(sources, file);
    let listed = errors.iter().map(|error| syntax_error(file, error)).collect();
    Recovered { tree: write::program(&sources[file], &tree, None, listed, given), errors }
}

/// As [`untyped`], with a type on each expression. The errors in the JSON are in the course's words
/// and on its nodes; those beside it are rvkit's own.
pub fn typed(sources: &SourceMap, file: FileId, given: &[Location]) -> Recovered<String> {
    let Ok(program) = parse(sources, file).into_result() else {
        return untyped(sources, file, given);
    };
    let errors = check(program.clone()).errors;
    let (program, symbols, listed) = as_berkeley_does(program, &sources[file]);
    let listed =
        listed.into_iter().map(|(node, message)| write::Error::on(node, message)).collect();
    let tree = write::program(&sources[file], &program, symbols.as_ref(), listed, given);
    Recovered { tree, errors }
}

fn syntax_error(file: FileId, error: &Diagnostic) -> write::Error {
    let span = error.span.unwrap_or(rvkit_source::Span::new(file, 0..0));
    write::Error { is_syntax: true, ..write::Error::on(span, error.message.clone()) }
}
