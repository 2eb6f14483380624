//! Picks out of a library's text the routines that a program needs, so that a small program does
//! not pay to assemble the rest.
//!
//! A file is cut before each `.section` line. What comes before the first is its preamble of
//! constants and macros. A piece defines the labels that start its lines, and needs every piece
//! whose label it mentions.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Library;

pub(crate) struct File {
    preamble: &'static str,
    pieces: Vec<&'static str>,
    piece_of: FxHashMap<&'static str, usize>,
}

impl File {
    pub fn new(text: &'static str) -> File {
        let (mut cuts, mut piece_of, mut offset) = (Vec::new(), FxHashMap::default(), 0);
        for line in text.split_inclusive('\n') {
            if line.trim_ascii_start().starts_with(".section") {
                cuts.push(offset);
            } else if let (Some(label), Some(piece)) = (label(line), cuts.len().checked_sub(1)) {
                piece_of.insert(label, piece);
            }
            offset += line.len();
        }
        cuts.push(text.len());
        let pieces = cuts.windows(2).map(|cut| &text[cut[0]..cut[1]]).collect();
        File { preamble: &text[..cuts[0]], pieces, piece_of }
    }
}

/// The text that defines `wanted` and all that it needs, except the names in `defined`.
pub(crate) fn select<'a>(
    library: Library,
    wanted: impl IntoIterator<Item = &'a str>,
    defined: &FxHashSet<&str>,
) -> String {
    let text = select_from(&library.files(), wanted.into_iter().collect(), defined);
    if text.is_empty() { text } else { library.settings().to_owned() + &text }
}

pub(crate) fn select_from(
    files: &[&File],
    mut wanted: Vec<&str>,
    defined: &FxHashSet<&str>,
) -> String {
    let mut chosen = BTreeSet::new();
    while let Some(name) = wanted.pop() {
        let mut places = files.iter().enumerate();
        let place = places.find_map(|(index, file)| Some((index, *file.piece_of.get(name)?)));
        if let Some((file, piece)) = place
            && !defined.contains(name)
            && chosen.insert((file, piece))
        {
            wanted.extend(mentions(files[file].pieces[piece]));
        }
    }
    // A file with no routines is there for its preamble, which the others may use.
    let is_used = |index| chosen.range((index, 0)..(index + 1, 0)).next().is_some();
    let preambles = files.iter().enumerate().filter_map(|(index, file)| {
        (is_used(index) || file.pieces.is_empty() && !chosen.is_empty()).then_some(file.preamble)
    });
    preambles.chain(chosen.iter().map(|&(file, piece)| files[file].pieces[piece])).collect()
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '$')
}

/// The named label that starts `line`.
fn label(line: &str) -> Option<&str> {
    let (name, rest) = line.split_at(line.find(|character| !is_in_name(character))?);
    (rest.starts_with(':') && !name.starts_with(|c: char| c.is_ascii_digit())).then_some(name)
}

fn mentions(piece: &str) -> impl Iterator<Item = &str> {
    let words = piece.lines().flat_map(|line| without_comment(line).split(|c| !is_in_name(c)));
    words.filter(|word| !word.is_empty())
}

/// `line` up to a `#` that is not in quotes.
pub(crate) fn without_comment(line: &str) -> &str {
    let is_quoted =
        |at: usize| line[..at].matches('"').count() % 2 == 1 || line[..at].ends_with('\'');
    let comment = line.match_indices('#').find(|&(at, _)| !is_quoted(at));
    comment.map_or(line, |(at, _)| &line[..at])
}

#[test]
fn only_what_is_needed_is_selected() {
    let first = File::new(".equ N, 1\n.section a\na: call b # not c\n.section c\nc: ret\n");
    let second = File::new(".section a2\na: nop\n.section b\nb: j d\n.section d\nd: ret\n");
    let text = select_from(&[&first, &second], vec!["a"], &FxHashSet::from_iter(["d"]));
    assert_eq!(text, ".equ N, 1\n.section a\na: call b # not c\n.section b\nb: j d\n");
    assert_eq!(select_from(&[&first], vec!["unknown"], &FxHashSet::default()), "");
}
