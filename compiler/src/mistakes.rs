//! Warnings, for any language, of code that is sure to fail if it runs.

use rvkit_source::Diagnostic;

use crate::ir::Module;
use crate::opt::{Certain, certain_failures};

/// For a routine that ends the program with an error, the warning in the language's own words.
pub type Wording = fn(&str) -> &'static str;

/// The warnings for a program, given its unoptimized IR.
pub fn warnings(module: Module, wording: Wording) -> Vec<Diagnostic> {
    let warning = |(span, certain)| match certain {
        Certain::Error(routine) => Diagnostic::warning(span, wording(&routine))
            .note("if the program gets here, it stops with a run-time error"),
        Certain::EndlessRecursion(name) => {
            Diagnostic::warning(span, format!("`{name}` recurses on every path"))
                .note("a call of it never returns, and overflows the stack")
                .help("add a base case, which returns without a recursive call")
        }
    };
    certain_failures(module).into_iter().map(warning).collect()
}
