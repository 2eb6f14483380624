//! Finds the directives in a program. As for FileCheck, they need not be in comments.

use super::{LineError, Options};

/// One directive, such as `CHECK-NEXT: text`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Directive<'a> {
    pub line: usize,
    pub prefix: &'a str,
    /// All that comes before the colon.
    pub name: &'a str,
    pub kind: Kind,
    /// Whether `{LITERAL}` takes the meaning from `{{` and `[[`.
    pub is_literal: bool,
    /// The rest of the line.
    pub text: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// So many matches, anywhere further on. A plain `CHECK` is one.
    Count(u32),
    Next,
    Same,
    Empty,
    Not,
    Label,
}

impl Kind {
    /// How many line ends must lie between the previous match and this one, if that is fixed.
    pub fn lines_after_previous(self) -> Option<usize> {
        match self {
            Kind::Same => Some(0),
            Kind::Next | Kind::Empty => Some(1),
            Kind::Count(_) | Kind::Not | Kind::Label => None,
        }
    }

    fn of(suffix: &str) -> Option<Kind> {
        Some(match suffix {
            "" => Kind::Count(1),
            "-NEXT" => Kind::Next,
            "-SAME" => Kind::Same,
            "-EMPTY" => Kind::Empty,
            "-NOT" => Kind::Not,
            "-LABEL" => Kind::Label,
            _ => {
                let count: i32 = suffix.strip_prefix("-COUNT-")?.parse().ok()?;
                Kind::Count(u32::try_from(count).ok().filter(|&count| count > 0)?)
            }
        })
    }
}

/// The directives of `source`, at most one a line.
pub(super) fn scan<'a>(
    source: &'a str,
    options: &'a Options,
) -> Result<Vec<Directive<'a>>, LineError> {
    let in_line =
        |(line, text)| first_in(line, text, options).map_err(|why| (line, why)).transpose();
    (1..).zip(source.split('\n')).filter_map(in_line).collect()
}

fn first_in<'a>(
    line: usize,
    text: &'a str,
    options: &'a Options,
) -> Result<Option<Directive<'a>>, String> {
    for (start, word) in words(text) {
        let after = &text[start + word.len()..];
        if after.starts_with(':') && options.comment_prefixes().any(|prefix| prefix == word) {
            break;
        }
        let longest =
            options.prefixes().filter(|it| word.starts_with(it)).max_by_key(|it| it.len());
        let Some(prefix) = longest else { continue };
        let suffix = &word[prefix.len()..];
        let braced = after.strip_prefix('{').and_then(|rest| rest.split_once("}:"));
        let (modifiers, rest) = match (braced, after.strip_prefix(':')) {
            (Some((modifiers, rest)), _) => (Some(modifiers), rest),
            (None, Some(rest)) => (None, rest),
            (None, None) if suffix.starts_with("-COUNT-") => {
                return Err(format!("{word} needs a colon after it"));
            }
            (None, None) => continue,
        };
        let name = &text[start..text.len() - rest.len() - 1];
        let is_sound = modifiers.is_none_or(|all| all.split(',').all(|it| it.trim() == "LITERAL"));
        match Kind::of(suffix).filter(|_| is_sound) {
            Some(kind) => {
                let is_literal = modifiers.is_some();
                return Ok(Some(Directive { line, prefix, name, kind, is_literal, text: rest }));
            }
            // Another word that happens to begin so, such as `CHECKSUM:` or the label `CHECK_END:`.
            None if !suffix.is_empty() && !suffix.starts_with('-') => {}
            None if options.is_for_another_run(word, prefix) => {}
            None => return Err(format!("{name} is not supported")),
        }
    }
    Ok(None)
}

/// Each run of the characters that a prefix may hold, with its offset.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|character| !is_word_character(character));
    words.filter(|word| !word.is_empty()).map(|it| (it.as_ptr().addr() - text.as_ptr().addr(), it))
}

pub(super) fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_')
}
