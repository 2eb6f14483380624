//! What the editor knows of a language: colours, completion and help.
//!
//! It works on words, and needs no program that parses, since one that is being typed seldom does.

mod assembly;
mod compiled;
mod directives;
mod instructions;
mod system_calls;

use std::ops::Range;
use std::path::Path;

use rvkit_compiler::pipeline;
use rvkit_debug::info::Language;
use rvkit_debug::panes::syntax::{self, State};
use rvkit_debug::panes::{Role, Span};
use rvkit_driver::file_kind;
use rvkit_isa::Dialect;

use crate::calls::Answer;
use crate::text::{byte_offset, class, js_length};

messages! {
    /// The text of a file as far as it is on the screen, and the line from which it is.
    pub struct Visible {
        pub file: String,
        pub text: String,
        pub first_line: usize,
    }

    pub struct Token {
        pub from: usize,
        pub to: usize,
        pub role: String,
    }

    pub struct Cursor {
        pub file: String,
        pub text: String,
        pub offset: usize,
        /// What the last check without errors found.
        pub dialect: Option<String>,
    }

    pub struct Completions {
        /// The start of the word that they replace.
        pub from: usize,
        pub options: Vec<Entry>,
    }

    /// A word, and what is known of it.
    pub struct Entry {
        pub word: String,
        /// What follows it, such as its operands.
        pub detail: String,
        pub about: String,
    }

    pub struct Help {
        pub from: usize,
        pub to: usize,
        pub entry: Entry,
    }
}

impl Entry {
    fn new(word: impl Into<String>, detail: impl Into<String>, about: impl Into<String>) -> Entry {
        Entry { word: word.into(), detail: detail.into(), about: about.into() }
    }
}

/// A word of a file, in its surroundings.
struct Site<'a> {
    text: &'a str,
    word: Range<usize>,
    dialect: Dialect,
}

impl Site<'_> {
    fn word(&self) -> &str {
        &self.text[self.word.clone()]
    }

    /// What precedes the word on its line.
    fn before(&self) -> &str {
        self.text[..self.word.start].rsplit('\n').next().unwrap_or_default()
    }
}

/// What a language offers.
trait Assistant {
    /// The words that could stand at `site`.
    fn entries(&self, site: &Site) -> Vec<Entry>;

    /// What the word at `site` is.
    fn explain(&self, site: &Site) -> Option<Entry> {
        self.entries(site).into_iter().find(|it| it.word == site.word() && !it.about.is_empty())
    }
}

fn language(file: &str) -> Option<(Language, Option<&'static dyn Assistant>)> {
    let path = Path::new(file);
    Some(match (pipeline::Language::of(path), &*file_kind::extension(path)) {
        (Some(pipeline::Language::ChocoPy), _) => (Language::Python, Some(&compiled::CHOCOPY)),
        (Some(pipeline::Language::Smpl), _) => (Language::C, Some(&compiled::SMPL)),
        (_, "s" | "asm" | "inc") => (Language::Assembly, Some(&assembly::Assembly)),
        (_, "c" | "cpp" | "h") => (Language::C, None),
        _ => return None,
    })
}

pub fn colour(Visible { file, text, first_line }: Visible) -> Answer<Vec<Token>> {
    let Some((language, _)) = language(&file) else { return Ok(Vec::new()) };
    let mut lines = text.split('\n');
    let earlier = lines.clone().take(first_line.saturating_sub(1));
    let mut state = State::after(earlier, language);
    let earlier = lines.by_ref().take(first_line.saturating_sub(1));
    let (mut tokens, mut start) = (Vec::new(), earlier.map(|line| js_length(line) + 1).sum());
    for line in lines {
        let mut to = start;
        for Span { text, role } in syntax::colour(line, language, &mut state) {
            let from = to;
            to += js_length(&text);
            tokens.extend((role != Role::Plain).then(|| Token { from, to, role: class(role) }));
        }
        start += js_length(line) + 1;
    }
    Ok(tokens)
}

impl Cursor {
    /// The word at the cursor, unless that is in a comment or a string.
    fn site(&self) -> Option<(Site<'_>, &'static dyn Assistant)> {
        let ((language, assistant), text) = (language(&self.file)?, &*self.text);
        let at = byte_offset(text, self.offset);
        let is_word = |c: char| {
            c.is_alphanumeric() || c == '_' || language == Language::Assembly && ".$@".contains(c)
        };
        let start = text[..at].trim_end_matches(is_word).len();
        let end = text.len() - text[at..].trim_start_matches(is_word).len();
        let dialect = self.dialect.as_ref().and_then(|name| name.parse().ok());
        let site = Site { text, word: start..end, dialect: dialect.unwrap_or(Dialect::Rars) };

        let earlier = &text[..start - site.before().len()];
        let mut state = State::after(earlier.lines(), language);
        // A word that is typed here would be coloured like this one.
        let spans = syntax::colour(&format!("{} x", site.before()), language, &mut state);
        let is_code = spans.last().is_some_and(|span| span.text == "x");
        is_code.then_some((site, assistant?))
    }
}

pub fn complete(cursor: Cursor) -> Answer<Completions> {
    let Some((site, assistant)) = cursor.site() else {
        return Ok(Completions { from: cursor.offset, options: Vec::new() });
    };
    let from = js_length(&site.text[..site.word.start]);
    Ok(Completions { from, options: assistant.entries(&site) })
}

pub fn help(cursor: Cursor) -> Answer<Option<Help>> {
    Ok(cursor.site().and_then(|(site, assistant)| {
        let from = js_length(&site.text[..site.word.start]);
        Some(Help { from, to: from + js_length(site.word()), entry: assistant.explain(&site)? })
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `‸` marks the cursor.
    fn cursor(file: &str, marked: &str, dialect: &str) -> Cursor {
        let offset = js_length(marked.split('‸').next().unwrap());
        let (text, dialect) = (marked.replace('‸', ""), Some(dialect.into()));
        Cursor { file: file.into(), text, offset, dialect }
    }

    #[test]
    fn completion_offers_what_can_stand_there() {
        for (file, text, offered, absent) in [
            ("a.s", "top: ad‸", "addi", "a0"),
            ("a.s", "top: .wo‸", ".word", "top"),
            ("a.s", "top: j t‸", "top", "addi"),
            ("a.s", ".eqv SIZE, 4\nli a0, S‸", "SIZE", "addi"),
            ("a.s", "li a7, ‸", "4", "a0"),
            ("a.s", "csrr a0, m‸", "mcause", "addi"),
            ("a.s", "fadd.s f‸", "fa0", "addi"),
            ("a.py", "count: int = 0\nco‸", "count", "co"),
            ("a.smpl", "call Out‸", "OutputNum", "print"),
        ] {
            let options = complete(cursor(file, text, "rars")).unwrap().options;
            let has = |word| options.iter().any(|it| it.word == word);
            assert!(has(offered) && !has(absent), "{text}");
        }
        for text in ["nop # ad‸", ".string \"ad‸", "/*\nad‸"] {
            assert_eq!(complete(cursor("a.s", text, "rars")).unwrap().options, [], "{text}");
        }
    }

    #[test]
    fn help_explains_the_word_under_the_pointer() {
        for (file, text, dialect, expected) in [
            ("a.s", "AD‸DI a0, a0, 1", "rars", "rd = rs1 + imm"),
            ("a.s", "amoadd.w.a‸q a0, a1, (a2)", "gnu", "atomic"),
            ("a.s", "li a7, 4\nla a0, s\nec‸all", "rars", "string at the address in a0"),
            ("a.s", "addi a0, x0, 4\nec‸all", "venus", "string at the address in a1"),
            ("a.s", "li a7, 4\nmv a7, t0\nec‸all", "rars", "number is in a7"),
            ("a.s", "li a7, 6‸4", "gnu", "Writes a2 bytes"),
            ("a.s", "mv s‸1, a0", "rars", "x9"),
            ("a.py", "pri‸nt(1)", "rars", "Prints"),
            ("a.py", "def f(x: int) -> int:\n    pass\n‸f(1)", "rars", "line 1"),
        ] {
            let Entry { detail, about, .. } =
                help(cursor(file, text, dialect)).unwrap().expect(text).entry;
            assert!(format!("{detail} {about}").contains(expected), "{text}: {detail} {about}");
        }
    }

    #[test]
    fn colours_are_placed_as_javascript_counts() {
        let visible = Visible { file: "a.s".into(), text: "/* 😀\n*/ nop".into(), first_line: 2 };
        let tokens = colour(visible).unwrap().into_iter().map(|it| (it.from, it.to, it.role));
        assert_eq!(Vec::from_iter(tokens), [(6, 8, "comment".into()), (9, 12, "keyword".into())]);
    }
}
