//! Writing for Graphviz.

use std::borrow::Cow;

/// The opening of a graph, with the look that all of ours share.
pub(super) fn open(name: &str) -> String {
    format!(
        "digraph {name} {{\n  graph [fontname=monospace];\n  \
         node [shape=box, fontname=monospace, fontsize=11];\n  \
         edge [fontname=monospace, fontsize=10];\n"
    )
}

/// A label of lines that are set flush left.
pub(super) fn listing(lines: &[String]) -> String {
    // Graphviz limits the length of one quoted string, so the lines are joined with its `+`.
    let lines: Vec<_> = lines.iter().map(|line| format!("\"{}\\l\"", escape(line))).collect();
    lines.join("\n      + ")
}

/// Escapes `text` so that Graphviz shows it as it is. A long text is cut short.
pub(super) fn escape(text: &str) -> Cow<'_, str> {
    const MAX_CHARACTERS: usize = 200;
    if text.len() <= MAX_CHARACTERS && !text.contains(['"', '\\', '&']) {
        return text.into();
    }
    let mut escaped = String::new();
    for (index, character) in text.chars().enumerate() {
        match character {
            _ if index == MAX_CHARACTERS => return (escaped + "…").into(),
            '"' | '\\' => escaped.extend(['\\', character]),
            '&' => escaped.push_str("&amp;"),
            _ => escaped.push(character),
        }
    }
    escaped.into()
}
