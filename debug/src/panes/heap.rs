//! The heap's blocks, newest first, each with its size, its line, its contents and its pointers.

use std::ops::Range;

use super::{Content, Role, Row, Target, View, clip};
use crate::debugger::BlockView;
use crate::text::count;

/// A block's contents get at least this many columns.
const LEAST_CONTENTS: usize = 10;

fn blocks<'a>(view: &'a View) -> &'a [BlockView] {
    view.viewpoint.heap.get_or_init(|| view.debugger.heap_blocks())
}

pub(super) fn title(view: &View) -> String {
    if view.debugger.tracker().is_collecting() {
        return "Heap: being collected".to_owned();
    }
    let bytes: u64 = blocks(view).iter().map(|it| u64::from(it.block.size)).sum();
    format!("Heap: {} in {}", count(bytes, "byte"), count(blocks(view).len() as u64, "block"))
}

pub(super) fn content(view: &View, width: u16, window: Range<usize>) -> Content {
    let rows = blocks(view)
        .iter()
        .rev()
        .skip(window.start)
        .take(window.len())
        .map(|block| row(view, block, width));
    Content { rows: rows.collect(), total: blocks(view).len(), anchor: None }
}

fn row(view: &View, listed: &BlockView, width: u16) -> Row {
    let (debugger, BlockView { block, referrers, unreachable, offset }) = (view.debugger, listed);
    // A program that carves up its own heap has no one line that allocates, and frees nothing.
    let (site, dead) = match offset {
        Some(_) => (String::new(), Role::Faint.of(" garbage")),
        None => {
            (debugger.program().mention(block.site, view.frame.pc) + " ", Role::Problem.of(" lost"))
        }
    };
    let row = Row::default()
        .cell([Role::Strong.of(listed.name().to_string())], Target::Block(block.start))
        .span(Role::Faint.of(format!(" {}B {site}", block.size)));
    let pointers = match (unreachable, referrers.is_empty()) {
        (true, _) => dead,
        (false, true) => Role::Plain.of(""),
        (false, false) => Role::Name.of(format!(" ←{}", view.respell(&listed.referrer_list(",")))),
    };
    let room = usize::from(width.saturating_sub(row.width()))
        .saturating_sub(pointers.text.chars().count())
        .max(LEAST_CONTENTS);
    row.text(clip(&debugger.block_contents(listed, room), room)).span(pointers)
}
