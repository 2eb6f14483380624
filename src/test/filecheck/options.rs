//! The words after `filecheck` in a `RUN` line.

use super::directive::is_word_character;

/// The options that are obeyed. The default is a run with none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::test) struct Options {
    /// The line of the program that gives them, or 0.
    pub line: usize,
    /// The prefixes of the program's other runs, whose directives are theirs to read.
    pub other_prefixes: Vec<String>,
    pub(super) check_prefixes: Vec<String>,
    pub(super) comment_prefixes: Vec<String>,
    pub(super) implicit_check_not: Vec<String>,
    pub(super) allow_empty: bool,
    pub(super) allow_unused_prefixes: bool,
    pub(super) ignore_case: bool,
    pub(super) match_full_lines: bool,
    pub(super) strict_whitespace: bool,
}

impl Options {
    /// Reads FileCheck's arguments, of which the file of checks must be the program itself.
    pub fn parse(words: &[&str]) -> Result<Options, String> {
        let (mut options, mut files) = (Options::default(), Vec::new());
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            let Some(option) = word.strip_prefix("--").or(word.strip_prefix('-')) else {
                files.push(word);
                continue;
            };
            let (name, attached) = option.split_once('=').unzip();
            let mut value = || {
                let value = attached.or_else(|| words.next());
                value
                    .map(str::to_owned)
                    .ok_or_else(|| format!("FileCheck's `{word}` needs a value"))
            };
            let list = |value: String| value.split(',').map(str::to_owned).collect::<Vec<_>>();
            match (name.unwrap_or(option), attached) {
                ("check-prefix", _) => options.check_prefixes.push(value()?),
                ("check-prefixes", _) => options.check_prefixes.extend(list(value()?)),
                ("comment-prefixes", _) => options.comment_prefixes.extend(list(value()?)),
                ("implicit-check-not", _) => options.implicit_check_not.push(value()?),
                ("allow-empty", None) => options.allow_empty = true,
                ("allow-unused-prefixes", None) => options.allow_unused_prefixes = true,
                ("ignore-case", None) => options.ignore_case = true,
                ("match-full-lines", None) => options.match_full_lines = true,
                ("strict-whitespace", None) => options.strict_whitespace = true,
                // These change only how a failure is shown.
                ("dump-input" | "dump-input-context" | "dump-input-filter", _) => drop(value()?),
                ("color" | "v" | "vv", None) => {}
                _ => return Err(format!("FileCheck's `{word}` is not supported")),
            }
        }
        if files != ["%s"] {
            return Err("FileCheck must read its checks from this file, as `%s`".into());
        }
        options.require_sound_prefixes().map(|()| options)
    }

    pub fn prefixes(&self) -> impl Iterator<Item = &str> {
        given_or(&self.check_prefixes, &["CHECK"])
    }

    pub(super) fn comment_prefixes(&self) -> impl Iterator<Item = &str> {
        given_or(&self.comment_prefixes, &["COM", "RUN"])
    }

    /// Whether `word`, which begins with `prefix`, is a directive with a longer prefix.
    pub(super) fn is_for_another_run(&self, word: &str, prefix: &str) -> bool {
        self.other_prefixes
            .iter()
            .any(|other| other.len() > prefix.len() && word.starts_with(other))
    }

    fn require_sound_prefixes(&self) -> Result<(), String> {
        let all: Vec<&str> = self.prefixes().chain(self.comment_prefixes()).collect();
        for (index, prefix) in all.iter().enumerate() {
            if prefix.is_empty() || !prefix.chars().all(is_word_character) {
                return Err(format!("`{prefix}` cannot be a prefix"));
            }
            if all[..index].contains(prefix) {
                return Err(format!("`{prefix}` is a prefix twice"));
            }
        }
        Ok(())
    }
}

fn given_or<'a>(given: &'a [String], defaults: &'a [&str]) -> impl Iterator<Item = &'a str> {
    let defaults = defaults.iter().copied().filter(|_| given.is_empty());
    given.iter().map(String::as_str).chain(defaults)
}
