//! The heap's blocks, newest first, each with its size, its line, its contents and its pointers.

use std::ops::Range;

use ratatui::text::Span;
use rvkit_debug::debugger::BlockView;
use rvkit_debug::text::count;

use super::{Content, Row, Target, View, clip};

/// A block's contents get at least this many columns.
const LEAST_CONTENTS: usize = 10;

fn blocks<'a>(view: &'a View) -> &'a [BlockView] {
    view.screen.heap.get_or_init(|| view.debugger.heap_blocks())
}

pub(super) fn title(view: &View) -> String {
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

fn row(view: &View, BlockView { block, referrers, unreachable }: &BlockView, width: u16) -> Row {
    let (debugger, theme) = (view.debugger, view.theme);
    let number = [Span::styled(format!("#{}", block.number), theme.strong)];
    let facts =
        format!(" {}B {} ", block.size, debugger.program().mention(block.site, view.frame.pc));
    let row = Row::default()
        .cell(number, Target::Block(block.start))
        .text(Span::styled(facts, theme.faint));
    let pointers = match (unreachable, referrers.is_empty()) {
        (true, _) => Span::styled(" lost", theme.trouble),
        (false, true) => Span::raw(""),
        (false, false) => Span::styled(format!(" ←{}", referrers.join(",")), theme.name),
    };
    let room = usize::from(width.saturating_sub(row.width()))
        .saturating_sub(pointers.width())
        .max(LEAST_CONTENTS);
    row.text(clip(&debugger.block_contents(block, room), room)).text(pointers)
}
