//! Holds a program's output to the `CHECK` lines in its source, as LLVM's FileCheck does.
//!
//! Whatever FileCheck reads is either obeyed in the same way or refused by name, and a
//! differential test holds this module to that. `CHECK-DAG` and variables are refused.

mod directive;
mod options;
mod pattern;

use std::borrow::Cow;
use std::ops::Range;

use self::directive::{Directive, Kind};
pub(super) use self::options::Options;
use self::pattern::Pattern;

/// A line of the program, and what is wrong there.
pub(super) type LineError = (usize, String);

/// The checks of one run of FileCheck.
#[derive(Clone, Debug)]
pub(super) struct FileCheck {
    checks: Vec<Check>,
    /// What `--implicit-check-not` forbids between any two matches.
    implicit: Vec<Check>,
    options: Options,
}

#[derive(Clone, Debug)]
struct Check {
    line: usize,
    kind: Kind,
    /// The directive and its pattern, for a message.
    written: String,
    pattern: Pattern,
}

/// Whether `text` has a directive for FileCheck's default options, sound or not.
pub(super) fn has_checks(text: &str) -> bool {
    text.contains("CHECK")
        && directive::scan(text, &Options::default()).map_or(true, |found| !found.is_empty())
}

impl FileCheck {
    /// Reads the directives of `source`.
    pub fn new(source: &str, options: Options) -> Result<FileCheck, LineError> {
        let source = options.canonical(source.as_bytes());
        let source = String::from_utf8_lossy(&source);
        let directives = directive::scan(&source, &options)?;
        let is_unused = |prefix: &&str| directives.iter().all(|it| it.prefix != *prefix);
        let may_be_unused = options.allow_unused_prefixes && !directives.is_empty();
        if let Some(prefix) = options.prefixes().find(is_unused).filter(|_| !may_be_unused) {
            return Err((options.line, format!("there is no `{prefix}:` line")));
        }
        let first = directives.iter().find(|it| it.kind != Kind::Not);
        if let Some(first) = first.filter(|it| it.kind.lines_after_previous().is_some()) {
            return Err((first.line, format!("{} needs an earlier check to follow", first.name)));
        }
        let implicit = options.implicit_check_not.iter().map(|text| Directive {
            line: options.line,
            prefix: "",
            name: "--implicit-check-not",
            kind: Kind::Not,
            is_literal: false,
            text,
        });
        let check = |directive: Directive| Check::new(&directive, &options);
        let implicit = implicit.map(check).collect::<Result<_, _>>()?;
        let checks = directives.into_iter().map(check).collect::<Result<_, _>>()?;
        Ok(FileCheck { checks, implicit, options })
    }

    /// The first check that `output` fails.
    pub fn verify(&self, output: &[u8]) -> Result<(), LineError> {
        if output.is_empty() && !self.options.allow_empty {
            return Err((self.checks[0].line, "there is no output to check".into()));
        }
        let output = self.options.canonical(output);
        // Labels are found first. Each ends the part of the output that the checks before it see.
        let mut rest = &output[..];
        for group in self.checks.split_inclusive(|check| check.kind == Kind::Label) {
            let part = match group.last().filter(|check| check.kind == Kind::Label) {
                Some(label) => rest.split_off(..label.find(rest)?.end).unwrap_or_default(),
                None => return self.verify_last(group, rest),
            };
            self.verify_in_order(group, part)?;
        }
        self.verify_last(&[], rest)
    }

    /// As [`Self::verify_in_order`], but what follows the last match is held to the `NOT`s too.
    fn verify_last(&self, checks: &[Check], text: &[u8]) -> Result<(), LineError> {
        let rest = self.verify_in_order(checks, text)?;
        self.require_absent(checks.rsplit(|it| it.kind != Kind::Not).next().unwrap_or(&[]), rest)
    }

    /// Matches `checks` one after another, and gives the text after the last match.
    fn verify_in_order<'a>(
        &self,
        checks: &[Check],
        mut text: &'a [u8],
    ) -> Result<&'a [u8], LineError> {
        for group in checks.split_inclusive(|check| check.kind != Kind::Not) {
            let Some((check, absent)) = group.split_last().filter(|it| it.0.kind != Kind::Not)
            else {
                break;
            };
            let found = check.find(text)?;
            let skipped = &text[..found.start];
            if check.kind.lines_after_previous().is_some_and(|it| it != line_ends(skipped)) {
                return Err(check.error("first matches on another line"));
            }
            self.require_absent(absent, skipped)?;
            text = &text[found.end..];
        }
        Ok(text)
    }

    fn require_absent(&self, checks: &[Check], text: &[u8]) -> Result<(), LineError> {
        let present = self.implicit.iter().chain(checks).find(|it| it.pattern.find(text).is_some());
        present.map_or(Ok(()), |check| Err(check.error("matches")))
    }
}

impl Check {
    fn new(directive: &Directive, options: &Options) -> Result<Check, LineError> {
        let Directive { line, name, kind, text, .. } = *directive;
        let pattern = Pattern::new(directive, options).map_err(|why| (line, why))?;
        Ok(Check { line, kind, written: format!("{name}: {}", text.trim()), pattern })
    }

    /// The first match in `text`. For `CHECK-COUNT`, from the first match to the last.
    fn find(&self, text: &[u8]) -> Result<Range<usize>, LineError> {
        let find = |from: usize| {
            let found = self.pattern.find(&text[from..]);
            let found = found.ok_or_else(|| self.error("does not match"))?;
            Ok(from + found.start..from + found.end)
        };
        let first = find(0)?;
        match self.kind {
            // The match is the line end before the empty line.
            Kind::Empty => Ok(first.end..first.end),
            Kind::Count(count) => {
                Ok(first.start
                    ..(1..count).try_fold(first.end, |end, _| find(end).map(|it| it.end))?)
            }
            _ => Ok(first),
        }
    }

    fn error(&self, what: &str) -> LineError {
        (self.line, format!("`{}` {what}", self.written))
    }
}

impl Options {
    /// `text` with LF for CRLF, and unless white space is strict, one space for each run of blanks.
    fn canonical<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let mut text = super::text::without_crlf(text);
        if !self.strict_whitespace {
            let text = text.to_mut();
            text.iter_mut().filter(|byte| **byte == b'\t').for_each(|byte| *byte = b' ');
            text.dedup_by(|one, other| (*one, *other) == (b' ', b' '));
        }
        text
    }
}

/// How many lines end in `text`. A CR ends one too, and a CR and an LF together only one.
fn line_ends(text: &[u8]) -> usize {
    let (mut count, mut unpaired) = (0, None);
    for &byte in text {
        let is_end = matches!(byte, b'\n' | b'\r') && unpaired.is_none_or(|other| other == byte);
        count += usize::from(is_end);
        unpaired = is_end.then_some(byte);
    }
    count
}
