//! Which routines of the C libraries a program gets.

use std::path::PathBuf;

use rvkit_asm::{Archive, Object};
use rvkit_isa::{self as isa, Abi, Extension};
use rvkit_runtime::libc::{self, Selection};
use rvkit_source::Diagnostic;

use super::{Build, Failed, Origin};

/// What a submission, and the files that are linked with it, may take from the C libraries. Without
/// it, a student who wrote no `strlen` would be graded on the library's.
#[derive(Clone, Debug, Default)]
pub struct Grant {
    /// The routines that the case file lists. If it has no list there are none, except that a
    /// submission in C has its compiler's library.
    pub listed: Option<Vec<String>>,
    /// The submission's own files.
    pub submission: Vec<PathBuf>,
}

/// What the macros of <stdio.h> and <errno.h> stand for.
const BEHIND_MACROS: &[&str] =
    &["stdin", "stdout", "stderr", "fputc", "fgetc", "putc", "getc", "errno"];

const STREAMS: &[&str] = &["stdin", "stdout", "stderr"];

/// What a compiler calls of its own accord, as to copy a structure.
const BEHIND_ASSIGNMENTS: &[&str] = &["memcpy", "memmove", "memset", "memcmp"];

/// In a teaching dialect, a jump to one of these is to a label that is missing or misspelt.
const USUAL_LABELS: &[&str] = &["exit", "abort", "free"];

/// A program, and the archives that it is linked with.
pub(super) struct Linking<'a> {
    pub objects: &'a [Object],
    /// Of those that are the program's. A toolchain's come after them.
    pub origins: &'a [Origin],
    pub dialect: isa::Dialect,
    /// Those that the user named.
    pub given: &'a [Archive],
    /// Those of the C compiler.
    pub found: &'a [Archive],
}

impl Grant {
    fn allows(&self, user: &Origin, name: &str) -> bool {
        let is_compiled = matches!(user, Origin::C(_));
        let is_own_c =
            self.submission.iter().any(|own| *user == Origin::C(own.display().to_string()));
        let is_implied = is_compiled && (name.starts_with('_') || BEHIND_MACROS.contains(&name))
            || is_own_c && (self.listed.is_none() || BEHIND_ASSIGNMENTS.contains(&name));
        is_implied || self.lists(name)
    }

    fn lists(&self, name: &str) -> bool {
        let name = name.strip_prefix("__isoc99_").unwrap_or(name);
        self.listed.iter().flatten().any(|it| it.strip_prefix("__isoc99_").unwrap_or(it) == name)
    }
}

impl Linking<'_> {
    /// Whether a C library is among the archives.
    pub fn is_hosted(&self) -> bool {
        self.archives_define("exit")
    }

    fn archives_define(&self, name: &str) -> bool {
        self.given.iter().chain(self.found).any(|archive| archive.defines(name))
    }

    /// Whether the program has the name itself. If it has merely forgotten `.globl`, the linker's
    /// message is better than the library's routine.
    fn has_own(&self, name: &str) -> bool {
        self.objects.iter().any(|object| object.has_own(name))
    }

    fn exports(&self, name: &str) -> bool {
        self.objects.iter().flat_map(Object::defined_symbols).any(|defined| defined == name)
    }

    /// The routines of the small library that the program needs.
    fn wanted(&self) -> Vec<&'static str> {
        let mut wanted = Vec::new();
        for object in self.objects {
            let may_be_label = |name| self.dialect.is_teaching() && USUAL_LABELS.contains(&name);
            let is_meant =
                |&name: &&'static str| !may_be_label(name) || object.uses_as_routine(name);
            wanted.extend(object.undefined_symbols().filter_map(libc::routine).filter(is_meant));
        }
        wanted
    }

    /// With no word on the convention, a program that has floating-point registers uses them.
    fn has_hard_float(&self) -> bool {
        match self.objects.iter().find_map(Object::abi) {
            Some(abi) => !matches!(abi, Abi::Ilp32 | Abi::Ilp32e | Abi::Lp64),
            None => self.objects.iter().any(|object| object.arch().has(Extension::F)),
        }
    }
}

impl Build<'_> {
    /// What the small C library adds to a program.
    pub(super) fn select_routines(&mut self, linking: &Linking<'_>) -> Result<Selection, Failed> {
        let grant = self.options.grant.as_ref();
        if let Some(grant) = grant {
            self.report(refuse_unlisted(grant, linking))?;
        }
        let is_missing = |name: &&str| !linking.archives_define(name) && !linking.has_own(name);
        let mut routines = linking.wanted();
        routines.retain(is_missing);
        // A C library leaves its streams to the start-up code, which has ones of its kind.
        routines.retain(|name| !(STREAMS.contains(name) && linking.is_hosted()));
        if let Some(name) = routines.first()
            && self.options.march.is_some_and(|march| !march.has(Extension::M))
        {
            let message =
                format!("rvkit's `{name}` needs the M extension, which `--march` leaves out");
            return Err(self.fail(message));
        }
        // Only the linker will learn what the members of an archive need. It drops the rest.
        if !linking.given.is_empty() && !linking.is_hosted() {
            let is_granted = |name: &&str| grant.is_none_or(|grant| grant.lists(name));
            routines.extend(libc::STANDARD.iter().copied().filter(is_missing).filter(is_granted));
        }
        let hard_float = !routines.is_empty() && linking.has_hard_float();
        Ok(Selection { routines, hard_float, is_hosted: linking.is_hosted() })
    }
}

fn refuse_unlisted(grant: &Grant, linking: &Linking<'_>) -> Result<(), Vec<Diagnostic>> {
    let mut errors = Vec::new();
    for (user, origin) in linking.objects.iter().zip(linking.origins) {
        for name in user.undefined_symbols() {
            let is_in = |archives: &[Archive]| archives.iter().any(|it| it.defines(name));
            if (libc::routine(name).is_some() || is_in(linking.found))
                && !grant.allows(origin, name)
                && !is_in(linking.given)
                && !linking.exports(name)
                && user.refers_to(name)
            {
                let error =
                    Diagnostic::error(None, format!("{}: undefined symbol `{name}`", user.name()));
                errors.push(match linking.has_own(name) {
                    true => error.help(format!("the file that has it needs `.globl {name}`")),
                    false => error.note(
                        "a submission gets only the routines that its case file lists in `library`",
                    ),
                });
            }
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
