//! Why a case did not pass.

use std::fmt::Display;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::display;

/// Why a case failed. All of it is safe to print, and short.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub cause: Cause,
    /// One line.
    pub summary: String,
    pub detail: String,
    /// A unified diff of the output.
    pub diff: String,
    /// The command that runs the case again.
    pub repeat: String,
    /// The command that opens it in the debugger, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub debug: Option<Box<str>>,
}

/// The kinds of [`Failure`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The program did not do what is expected.
    #[default]
    Wrong,
    /// The program has errors, or costs too much to build.
    Unbuilt,
    /// There is no program, or it has no code.
    Missing,
    /// The program made rvkit crash or run out of memory.
    Crash,
    /// The compiler under test died, or flooded its output.
    CompilerCrashed,
    CompilerTimedOut,
    /// The compiler under test refused a good program.
    Refused,
    /// The compiler under test accepted a bad program.
    Accepted,
    /// What the compiler under test wrote did not do what is expected.
    Miscompiled,
    /// One of the suite's own files is unreadable or mistaken.
    Suite,
    /// This computer failed, as with a full disk.
    Host,
}

impl Failure {
    pub(super) fn new(summary: impl Display) -> Failure {
        let line = display::visible(&summary.to_string());
        Failure { summary: display::excerpt(&line), ..Failure::default() }
    }

    /// Something is wrong with the suite's file at `path`.
    pub(super) fn in_file(path: &Path, why: impl Display) -> Failure {
        Failure::new(format_args!("{}: {why}", path.display())).because(Cause::Suite)
    }

    pub(super) fn of_host(summary: impl Display) -> Failure {
        Failure::new(summary).because(Cause::Host)
    }

    pub(super) fn unbuilt(messages: &str) -> Failure {
        Failure::new("the program does not build").with_detail(messages).because(Cause::Unbuilt)
    }

    pub(super) fn because(self, cause: Cause) -> Failure {
        Failure { cause, ..self }
    }

    pub(super) fn with_detail(self, detail: impl AsRef<str>) -> Failure {
        Failure { detail: display::excerpt(detail.as_ref()), ..self }
    }

    /// A line for each command that it offers.
    pub(super) fn commands(&self) -> String {
        let debug = self.debug.as_ref().map(|command| format!("\nto debug: {command}"));
        format!("to repeat: {}{}", self.repeat, debug.unwrap_or_default())
    }

    /// All but the commands, without colour.
    pub(super) fn plain(&self) -> String {
        let parts = [&*self.summary, &self.detail, &self.diff];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }
}
