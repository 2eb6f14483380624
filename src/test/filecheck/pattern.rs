//! A directive's pattern: text that stands for itself, with POSIX's extended regular expressions
//! between `{{` and `}}`. Like FileCheck's, it matches bytes and not characters.

use std::ops::Range;
use std::str::Bytes;

use regex_automata::nfa::thompson::{self, pikevm::PikeVM};
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};

use super::Options;
use super::directive::{Directive, Kind};

/// The largest number in a bound such as `{1,255}`.
const MAX_BOUND: u32 = 255;

#[derive(Clone, Debug)]
pub(super) enum Pattern {
    Text(String),
    /// POSIX takes the longest of the matches that start first. `first` finds that start.
    Expression {
        first: PikeVM,
        longest: PikeVM,
    },
}

impl Pattern {
    pub fn new(directive: &Directive, options: &Options) -> Result<Pattern, String> {
        let Directive { name, kind, is_literal, text, .. } = *directive;
        let text = match options.strict_whitespace && options.match_full_lines {
            true => text,
            // FileCheck skips blanks after a colon, so not at the start of an option's value.
            false if directive.prefix.is_empty() => text.trim_end_matches([' ', '\t']),
            false => text.trim_matches([' ', '\t']),
        };
        match (kind, text) {
            (Kind::Empty, "") => return Pattern::compile(r"\n$", false),
            (Kind::Empty, _) => return Err(format!("{name} takes no pattern")),
            (_, "") => return Err(format!("{name} takes a pattern")),
            _ => {}
        }
        let is_whole_line = options.match_full_lines && kind != Kind::Not && !is_literal;
        let is_plain = is_literal || !(text.contains("{{") || text.contains("[["));
        if is_plain && !is_whole_line && !options.ignore_case {
            return Ok(Pattern::Text(text.to_owned()));
        }
        let body = if is_plain { escaped(text) } else { translate(text)? };
        let margin = if options.strict_whitespace { "" } else { " *" };
        let whole = if is_whole_line { format!("^{margin}{body}{margin}$") } else { body };
        Pattern::compile(&whole, options.ignore_case)
    }

    fn compile(expression: &str, ignore_case: bool) -> Result<Pattern, String> {
        let syntax = syntax::Config::new().unicode(false).utf8(false).multi_line(true);
        let compile = |kind| {
            PikeVM::builder()
                .configure(PikeVM::config().match_kind(kind))
                .syntax(syntax.case_insensitive(ignore_case))
                .thompson(thompson::Config::new().utf8(false).nfa_size_limit(Some(10 << 20)))
                .build(expression)
                .map_err(|_| "its regular expression is malformed or too large".to_owned())
        };
        let (first, longest) = (compile(MatchKind::LeftmostFirst)?, compile(MatchKind::All)?);
        Ok(Pattern::Expression { first, longest })
    }

    /// The first match. The ends of `text` count as ends of lines.
    pub fn find(&self, text: &[u8]) -> Option<Range<usize>> {
        match self {
            Pattern::Text(wanted) => {
                memchr::memmem::find(text, wanted.as_bytes()).map(|at| at..at + wanted.len())
            }
            Pattern::Expression { first, longest } => {
                let start = first.find(&mut first.create_cache(), text)?.start();
                let there = Input::new(text).range(start..).anchored(Anchored::Yes);
                Some(start..longest.find(&mut longest.create_cache(), there)?.end())
            }
        }
    }
}

/// A pattern in the syntax of the regex crates.
fn translate(mut text: &str) -> Result<String, String> {
    let literal = |text: &str| match text.contains("[[") {
        true => Err("variables are not supported; for `[[` as text, use CHECK{LITERAL}".to_owned()),
        false => Ok(escaped(text)),
    };
    let mut translated = String::new();
    while let Some((before, rest)) = text.split_once("{{") {
        translated += &literal(before)?;
        let (expression, after) = rest.split_once("}}").ok_or("`{{` has no `}}`")?;
        let expression =
            from_posix(expression).map_err(|why| format!("in `{expression}`, {why}"))?;
        translated += &format!("(?:{expression})");
        text = after;
    }
    Ok(translated + &literal(text)?)
}

fn escaped(text: &str) -> String {
    text.bytes().map(byte).collect()
}

fn byte(value: u8) -> String {
    format!(r"\x{value:02x}")
}

/// What came last in a regular expression, which decides what may follow.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    Nothing,
    Repeatable,
    Unrepeatable,
}

fn from_posix(expression: &str) -> Result<String, &'static str> {
    let (mut translated, mut last, mut depth) = (String::new(), Last::Nothing, 0_usize);
    let mut bytes = expression.bytes();
    while let Some(next) = bytes.next() {
        let is_bound = next == b'{' && bytes.clone().next().is_some_and(|it| it.is_ascii_digit());
        let itself = || char::from(next).to_string();
        let (piece, now) = match next {
            _ if (is_bound || b"*+?".contains(&next)) && last != Last::Repeatable => {
                return Err("there is nothing to repeat");
            }
            b'|' | b')' if last == Last::Nothing => return Err("an alternative is empty"),
            b'{' if is_bound => (bound(&mut bytes)?, Last::Unrepeatable),
            b'*' | b'+' | b'?' | b'^' | b'$' => (itself(), Last::Unrepeatable),
            b'|' => (itself(), Last::Nothing),
            b'(' => {
                depth += 1;
                ("(?:".to_owned(), Last::Nothing)
            }
            b')' => {
                depth = depth.checked_sub(1).ok_or("`)` has no `(`")?;
                (itself(), Last::Repeatable)
            }
            b'.' => (itself(), Last::Repeatable),
            b'[' => (bracket(&mut bytes)?, Last::Repeatable),
            b'\\' => match bytes.next().filter(|it| !it.is_ascii_alphanumeric()) {
                Some(quoted) => (byte(quoted), Last::Repeatable),
                None => return Err(r"`\` quotes only punctuation: for `\d` write `[0-9]`"),
            },
            _ => (byte(next), Last::Repeatable),
        };
        translated += &piece;
        last = now;
    }
    match (last, depth) {
        (Last::Nothing, _) => Err("an alternative is empty"),
        (_, 1..) => Err("`(` has no `)`"),
        _ => Ok(translated),
    }
}

/// The rest of `{m}`, `{m,}` or `{m,n}`.
fn bound(bytes: &mut Bytes) -> Result<String, &'static str> {
    let length = bytes.clone().position(|it| it == b'}').ok_or("`{` has no `}`")?;
    let inside: String = bytes.take(length).map(char::from).collect();
    bytes.next();
    let is_number = |text: &str| {
        text.bytes().all(|it| it.is_ascii_digit())
            && text.parse().is_ok_and(|n: u32| n <= MAX_BOUND)
    };
    let (least, most) = inside.split_once(',').unwrap_or((&inside, ""));
    if is_number(least) && (most.is_empty() || is_number(most)) {
        Ok(format!("{{{inside}}}"))
    } else {
        Err("a bound is one or two numbers up to 255")
    }
}

/// The rest of a set such as `[^]a-z[:digit:]]`, in which a backslash stands for itself.
fn bracket(bytes: &mut Bytes) -> Result<String, &'static str> {
    const CLASSES: [&str; 12] = [
        "[:alnum:]",
        "[:alpha:]",
        "[:blank:]",
        "[:cntrl:]",
        "[:digit:]",
        "[:graph:]",
        "[:lower:]",
        "[:print:]",
        "[:punct:]",
        "[:space:]",
        "[:upper:]",
        "[:xdigit:]",
    ];
    let all: Vec<u8> = bytes.clone().collect();
    // No match of a negated set ends a line.
    let (mut set, mut rest) = match all.strip_prefix(b"^") {
        Some(rest) => (String::from(r"[^\n"), rest),
        None => (String::from("["), &all[..]),
    };
    let first = rest.len();
    loop {
        let is_first = rest.len() == first;
        let class = CLASSES.iter().find(|class| rest.starts_with(class.as_bytes()));
        let (piece, length) = match (class, rest) {
            (Some(class), _) => (class.to_string(), class.len()),
            (_, []) => return Err("`[` has no `]`"),
            (_, [b']', ..]) if !is_first => break,
            (_, [b'[', b':' | b'.' | b'=', ..] | [_, b'-', b'[', b'.', ..]) => {
                return Err("only POSIX's twelve classes, such as `[:digit:]`, are supported");
            }
            (_, &[only @ (b']' | b'-'), ..]) if is_first => (byte(only), 1),
            (_, [b'-', b']', ..]) => (byte(b'-'), 1),
            (_, [b'-', ..]) => return Err("a `-` for itself comes first or last in a set"),
            (_, &[low, b'-', high, ..]) if high != b']' => (byte(low) + "-" + &byte(high), 3),
            (_, &[only, ..]) => (byte(only), 1),
        };
        set += &piece;
        rest = &rest[length..];
    }
    bytes.nth(all.len() - rest.len());
    Ok(set + "]")
}
