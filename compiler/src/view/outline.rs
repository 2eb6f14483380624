//! A syntax tree as indented text and as a graph, and the tokens under it as a list.

use std::fmt::{self, Display, Write};
use std::iter::repeat_n;
use std::ops::Range;

use rvkit_source::{SourceFile, SourceMap, Span};

use super::dot;
use crate::frontend::token_position;

/// The nodes of a tree, each before its children.
#[derive(Debug, Default)]
pub struct Outline {
    nodes: Vec<Node>,
    /// The labels of all the nodes, each with its type.
    labels: String,
    /// The nodes whose children are still being added.
    open: Vec<usize>,
}

#[derive(Debug)]
struct Node {
    label: Range<usize>,
    is_typed: bool,
    span: Span,
    parent: Option<usize>,
    depth: usize,
}

impl Outline {
    /// Adds a node. Those added until the matching [`Outline::close`] are below it.
    pub fn open(&mut self, label: impl Display, ty: Option<impl Display>, span: Span) {
        let start = self.labels.len();
        _ = match &ty {
            Some(ty) => write!(self.labels, "{label} : {ty}"),
            None => write!(self.labels, "{label}"),
        };
        let (parent, depth) = (self.open.last().copied(), self.open.len());
        self.open.push(self.nodes.len());
        let label = start..self.labels.len();
        self.nodes.push(Node { label, is_typed: ty.is_some(), span, parent, depth });
    }

    /// Ends the innermost open node.
    pub fn close(&mut self) {
        self.open.pop();
    }

    /// A line a node, such as `Binary + : int @ 3:7-3:11`. A range includes its last character.
    pub fn text(&self, sources: &SourceMap) -> String {
        let mut text = String::new();
        for node in &self.nodes {
            text.extend(repeat_n("  ", node.depth));
            text += &self.labels[node.label.clone()];
            _ = writeln!(text, " @ {}", range(sources, node.span));
        }
        text
    }

    /// The tree for Graphviz, with children in source order.
    pub fn dot(&self, sources: &SourceMap) -> String {
        let mut graph = dot::open("tree") + "  ordering=out;\n";
        for (index, node) in self.nodes.iter().enumerate() {
            let label = dot::escape(&self.labels[node.label.clone()]);
            let range = range(sources, node.span);
            let style = if node.is_typed { ", style=rounded" } else { "" };
            _ = writeln!(graph, "  n{index} [label=\"{label}\\n{range}\"{style}];");
            if let Some(parent) = node.parent {
                _ = writeln!(graph, "  n{parent} -> n{index};");
            }
        }
        graph + "}\n"
    }
}

fn range(sources: &SourceMap, span: Span) -> impl Display {
    let ends = [span.start, span.end.saturating_sub(1).max(span.start)];
    let [first, last] = ends.map(|offset| token_position(&sources[span.file], offset));
    fmt::from_fn(move |f| {
        write!(f, "{}:{}-{}:{}", first.line, first.column, last.line, last.column)
    })
}

/// Tokens as text, one a line: place, category and spelling.
pub(crate) fn token_listing(file: &SourceFile, tokens: &[(&str, Span)]) -> String {
    const PLACE_WIDTH: usize = 9;
    const CATEGORY_WIDTH: usize = 11;
    let pad = |text: &mut String, to: usize| {
        text.extend(repeat_n(' ', to.saturating_sub(text.len()).max(1)));
    };
    let mut text = String::new();
    for &(category, span) in tokens {
        let start = text.len();
        _ = write!(text, "{}", token_position(file, span.start));
        pad(&mut text, start + PLACE_WIDTH);
        let start = text.len();
        text += category;
        let spelling = file.bytes()[span.range()].trim_ascii();
        if !spelling.is_empty() {
            pad(&mut text, start + CATEGORY_WIDTH);
            text += &String::from_utf8_lossy(spelling);
        }
        text.push('\n');
    }
    text
}
