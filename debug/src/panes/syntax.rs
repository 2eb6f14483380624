//! Tells the words of a source line apart, to colour them. It need not be right about wrong code.

use super::{Role, Span, fit, spelling};
use crate::info::Language;

const PYTHON: &str =
    "and class def elif else for global if in is nonlocal not or pass return while";
/// Those of C, C++ and Smpl.
const C: &str = "auto bool break case char class const continue default delete do double else enum \
    extern float for goto if inline int long namespace new private public return short signed \
    sizeof static struct switch template typedef union unsigned using virtual void volatile while \
    array call fi function let od then var";
const CONSTANTS: &str = "True False None true false NULL nullptr";

/// More of a line than any screen shows.
const MAX_COLUMNS: usize = 1000;

/// What one line leaves open for the next.
#[derive(Clone, Copy, Default)]
pub struct State {
    in_comment: bool,
}

impl State {
    /// What `lines` leave open. Only those that can open or close a comment are read.
    pub fn after<'a>(lines: impl Iterator<Item = &'a str>, language: Language) -> Self {
        let mut state = Self::default();
        for line in lines.filter(|line| line.contains('*')) {
            colour(line, language, &mut state);
        }
        state
    }
}

/// A line as spans that join to make it, or as much of it as any screen shows.
pub fn colour(line: &str, language: Language, state: &mut State) -> Vec<Span> {
    let (mut spans, mut rest, mut expects_mnemonic) =
        (Vec::new(), fit(line, MAX_COLUMNS), language == Language::Assembly);
    while !rest.is_empty() {
        let (length, mut role) = token(rest, language, state);
        let (text, after) = rest.split_at(length);
        if text.starts_with(is_word) && role == Role::Plain {
            let is_label = after.starts_with(':');
            let is_among = |words: &str| words.split(' ').any(|word| word == text);
            role = match language {
                Language::Assembly if is_label => Role::Strong,
                Language::Assembly if std::mem::take(&mut expects_mnemonic) => Role::Keyword,
                Language::Assembly if spelling::parse(text).is_some() => Role::Name,
                Language::Assembly => Role::Plain,
                _ if is_among(CONSTANTS) => Role::Literal,
                _ if is_among(if language == Language::Python { PYTHON } else { C }) => {
                    Role::Keyword
                }
                _ => Role::Plain,
            };
        }
        spans.push(role.of(text));
        rest = after;
    }
    spans
}

/// The length of the token that `text` starts with, and its role unless it is a word.
fn token(text: &str, language: Language, state: &mut State) -> (usize, Role) {
    let has_c_comments = language != Language::Python;
    let opens_comment = !state.in_comment && has_c_comments && text.starts_with("/*");
    if state.in_comment || opens_comment {
        let skipped = if opens_comment { 2 } else { 0 };
        let end = text[skipped..].find("*/");
        state.in_comment = end.is_none();
        return (end.map_or(text.len(), |end| skipped + end + 2), Role::Comment);
    }
    // In assembly a point is part of a word, as in `fadd.s`.
    let continues = |c: char| is_word(c) && (c != '.' || language == Language::Assembly);
    let word = text.find(|c| !continues(c)).unwrap_or(text.len());
    match text.chars().next().unwrap_or_default() {
        '#' if language != Language::C => (text.len(), Role::Comment),
        '/' if has_c_comments && text.starts_with("//") => (text.len(), Role::Comment),
        quote @ ('"' | '\'') => (quoted_length(text, quote), Role::Literal),
        '0'..='9' => (word, Role::Literal),
        first => (word.max(first.len_utf8()), Role::Plain),
    }
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = true;
    let closes = |c: char| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = c == '\\' && !was_escaped;
        c == quote && !was_escaped
    };
    text.find(closes).map_or(text.len(), |end| end + 1)
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$' | '@' | '.')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roles(line: &str, language: Language) -> String {
        let spans = colour(line, language, &mut State::default());
        assert_eq!(spans.iter().map(|span| span.text.as_str()).collect::<String>(), line);
        let marked = spans.iter().filter(|span| span.role != Role::Plain);
        marked.map(|span| format!("{:?}({}) ", span.role, span.text)).collect()
    }

    #[test]
    fn each_word_gets_its_role() {
        assert_eq!(
            roles("top: fadd.s f1, é, '#' # why", Language::Assembly),
            "Strong(top) Keyword(fadd.s) Name(f1) Literal('#') Comment(# why) "
        );
        assert_eq!(
            roles(r#"if p.is_x // 2: "a\"b""#, Language::Python),
            r#"Keyword(if) Literal(2) Literal("a\"b") "#
        );
        assert_eq!(
            roles("/*/ a */ int /* b", Language::C),
            "Comment(/*/ a */) Keyword(int) Comment(/* b) "
        );
    }
}
