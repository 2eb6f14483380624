//! A syntax tree as indented text and as a graph, and the tokens under it as a list.

use rvkit_asm::source::{SourceMap, Span};

use super::dot;

/// The nodes of a tree, each before its children.
#[derive(Debug, Default)]
pub struct Outline {
    nodes: Vec<Node>,
    /// The nodes whose children are still being added.
    open: Vec<usize>,
}

#[derive(Debug)]
struct Node {
    label: String,
    ty: Option<String>,
    span: Span,
    parent: Option<usize>,
    depth: usize,
}

impl Outline {
    /// Adds a node. Those added until the matching [`Outline::close`] are below it.
    pub fn open(&mut self, label: impl Into<String>, ty: Option<String>, span: Span) {
        let (parent, depth) = (self.open.last().copied(), self.open.len());
        self.open.push(self.nodes.len());
        self.nodes.push(Node { label: label.into(), ty, span, parent, depth });
    }

    /// Ends the innermost open node.
    pub fn close(&mut self) {
        self.open.pop();
    }

    /// Adds a node with no children.
    pub fn leaf(&mut self, label: impl Into<String>, ty: Option<String>, span: Span) {
        self.open(label, ty, span);
        self.close();
    }

    /// A line a node, such as `Binary + : int @ 3:7-3:11`. A range includes its last character.
    pub fn text(&self, sources: &SourceMap) -> String {
        let line = |node: &Node| {
            let (indent, range) = ("  ".repeat(node.depth), range(sources, node.span));
            format!("{indent}{} @ {range}\n", node.typed_label())
        };
        self.nodes.iter().map(line).collect()
    }

    /// The tree for Graphviz, with children in source order.
    pub fn dot(&self, sources: &SourceMap) -> String {
        let mut graph = dot::open("tree") + "  ordering=out;\n";
        for (index, node) in self.nodes.iter().enumerate() {
            let label = dot::label(&[&node.typed_label(), &range(sources, node.span)]);
            let style = if node.ty.is_some() { ", style=rounded" } else { "" };
            graph += &format!("  n{index} [label={label}{style}];\n");
            if let Some(parent) = node.parent {
                graph += &format!("  n{parent} -> n{index};\n");
            }
        }
        graph + "}\n"
    }
}

impl Node {
    fn typed_label(&self) -> String {
        match &self.ty {
            Some(ty) => format!("{} : {ty}", self.label),
            None => self.label.clone(),
        }
    }
}

fn range(sources: &SourceMap, span: Span) -> String {
    let last = span.end.saturating_sub(1).max(span.start);
    format!("{}-{}", place(sources, span, span.start), place(sources, span, last))
}

/// Only ASCII precedes a token on its line, so bytes count columns and no line is scanned.
fn place(sources: &SourceMap, span: Span, offset: u32) -> String {
    let file = &sources[span.file];
    let line = file.line(offset);
    format!("{line}:{}", offset as usize - file.line_range(line).start + 1)
}

/// Tokens as text, one a line: place, category and spelling.
pub(crate) fn token_listing(
    sources: &SourceMap,
    tokens: impl Iterator<Item = (&'static str, Span)>,
) -> String {
    let row = |(category, span): (&str, Span)| {
        let text = String::from_utf8_lossy(sources.slice(span));
        let row = format!("{:<8} {category:<10} {text}", place(sources, span, span.start));
        format!("{}\n", row.trim_end())
    };
    tokens.map(row).collect()
}
