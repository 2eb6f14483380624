//! Completion and help in ChocoPy and Smpl.

use std::collections::BTreeMap;

use rvkit_debug::info::Language;
use rvkit_debug::panes::Role;
use rvkit_debug::panes::syntax::{self, State};

use super::{Assistant, Entry, Site};

pub struct Compiled {
    language: Language,
    keywords: &'static str,
    /// The keywords before a name that is being defined.
    definers: &'static [&'static str],
    /// Each name, with what follows it and what it does.
    built_ins: &'static [[&'static str; 3]],
}

pub const CHOCOPY: Compiled = Compiled {
    language: Language::Python,
    keywords: "and bool class def elif else False for global if in int is None nonlocal not object \
        or pass return str True while",
    definers: &["def", "class"],
    built_ins: &[
        ["print", "(value)", "Prints an int, a bool or a str, and ends the line."],
        ["len", "(value) -> int", "The length of a str or a list."],
        ["input", "() -> str", "Reads a line. At the end of the input it gives an empty string."],
    ],
};

pub const SMPL: Compiled = Compiled {
    language: Language::C,
    keywords: "array call do else fi function if let main od return then var void while",
    definers: &["function"],
    built_ins: &[
        ["InputNum", "()", "Reads the next word of the input as an integer."],
        ["OutputNum", "(x)", "Writes x and two spaces."],
        ["OutputNewLine", "()", "Ends the line."],
    ],
};

impl Assistant for Compiled {
    fn entries(&self, site: &Site) -> Vec<Entry> {
        let keywords = self.keywords.split(' ').map(|word| Entry::new(word, "", ""));
        let built_ins =
            self.built_ins.iter().map(|&[word, detail, about]| Entry::new(word, detail, about));
        let mut entries =
            BTreeMap::from_iter(keywords.chain(built_ins).map(|it| (it.word.clone(), it)));
        let (mut state, mut end) = (State::default(), 0);
        for (number, line) in (1..).zip(site.text.split('\n')) {
            let (mut column, mut is_defined) = (0, false);
            for span in syntax::colour(line, self.language, &mut state) {
                let is_being_typed = end + column == site.word.start;
                column += span.text.len();
                let is_name = span.role == Role::Plain
                    && span.text.starts_with(|c: char| c.is_alphabetic() || c == '_');
                if is_name && is_defined {
                    let detail = line[column..].trim_end_matches([':', ';', ' ', '{']);
                    let about = format!("Defined on line {number}.");
                    entries.insert(span.text.clone(), Entry::new(&span.text, detail, about));
                } else if is_name && !is_being_typed {
                    entries
                        .entry(span.text.clone())
                        .or_insert_with(|| Entry::new(&span.text, "", ""));
                }
                if span.text != " " {
                    is_defined = self.definers.contains(&&*span.text);
                }
            }
            end += line.len() + 1;
        }
        entries.into_values().collect()
    }
}
