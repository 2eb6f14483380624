//! Draws the screen: the header, the panes with their borders, a problem, and the footer.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::symbols::merge::MergeStrategy;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear, Widget};
use rvkit_debug::debugger::{Debugger, Stop};
use rvkit_debug::report::{Report, Subject};
use rvkit_debug::text;
use unicode_width::UnicodeWidthStr;

use crate::panes::{Pane, View, wrap};
use crate::{Screen, keys, layout};

/// The header names this many of the innermost functions.
const HEADER_FRAMES: usize = 4;

impl Screen {
    /// Draws `debugger`'s present state.
    pub fn draw(&mut self, frame: &mut Frame, debugger: &Debugger) {
        let (area, (columns, rows)) = (frame.area(), layout::MINIMUM);
        if area.width < columns || area.height < rows {
            return frame.render_widget(format!("The debugger needs {columns}x{rows}."), area);
        }
        let [header, body, footer] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)])
                .areas(area);
        let buffer = frame.buffer_mut();
        self.draw_header(debugger, header, buffer);

        let report = debugger.report().filter(|_| !self.running);
        let mut problem = report
            .map(|report| self.problem_lines(debugger, report, body.width - 4))
            .unwrap_or_default();
        problem.truncate(usize::from(body.height / 3));
        let taken = if problem.is_empty() { 0 } else { problem.len() as u16 + 1 };
        let placed = layout::arrange(
            &View::new(debugger, self),
            Rect { height: body.height - taken, ..body },
        );
        let problem_area = Rect { y: body.bottom() - taken - 1, height: taken + 1, ..body };
        for area in placed.iter().map(|it| it.1).chain(report.map(|_| problem_area)) {
            Block::bordered()
                .border_style(self.theme.faint)
                .merge_borders(MergeStrategy::Exact)
                .render(area, buffer);
        }
        if !placed.iter().any(|it| it.0 == self.focus) {
            self.focus = Pane::Source;
        }
        Pane::ALL.iter().for_each(|&pane| self.pane_mut(pane).area = Rect::ZERO);
        placed.iter().for_each(|&(pane, area)| self.draw_pane(debugger, pane, area, buffer));
        if let Some(report) = report {
            self.draw_problem(report, debugger, problem, problem_area, buffer);
        }
        inscribe(buffer, body, body.bottom() - 1, self.status.clone(), End::Left);
        self.draw_popup(body, buffer);
        self.draw_footer(footer, frame);
    }

    fn draw_header(&self, debugger: &Debugger, area: Rect, buffer: &mut Buffer) {
        let (program, frame) = (debugger.program(), debugger.frame());
        let kind = if program.is_assembly(frame.pc) {
            format!("{}  ", program.image.dialect())
        } else {
            String::new()
        };
        let furthest = debugger.furthest_step();
        let of = if furthest > debugger.step() && debugger.report().is_none() {
            format!(" of {furthest}")
        } else {
            String::new()
        };
        let mut names: Vec<String> =
            debugger.frames().take(HEADER_FRAMES + 1).map(|frame| frame.name).collect();
        if let Some(outer) = names.get_mut(HEADER_FRAMES) {
            *outer = "…".to_owned();
        }
        let mut spans = vec![Span::raw(format!(" {kind}step {}{of}   ", debugger.step()))];
        for (index, name) in names.into_iter().enumerate().rev() {
            let style =
                if index == debugger.selected() { self.theme.strong } else { Default::default() };
            spans.extend([
                Span::styled(name, style),
                Span::styled(if index > 0 { " > " } else { "" }, self.theme.faint),
            ]);
        }
        Line::from(spans).render(area, buffer);
        let (state, style) = match debugger.stop() {
            _ if self.running => ("running".to_owned(), self.theme.present),
            _ if debugger.report().is_some() => ("1 problem".to_owned(), self.theme.trouble),
            Stop::Exited(status, _) => (format!("exited with {status}"), self.theme.present),
            Stop::Blocked => ("waiting for input".to_owned(), self.theme.changed),
            _ => return,
        };
        Line::styled(format!("  {state} "), style).right_aligned().render(
            Rect {
                x: area.right() - state.len() as u16 - 3,
                width: state.len() as u16 + 3,
                ..area
            },
            buffer,
        );
    }

    fn draw_pane(&mut self, debugger: &Debugger, pane: Pane, outer: Rect, buffer: &mut Buffer) {
        let mut area = outer.inner(Margin::new(1, 1));
        let view = View::new(debugger, self);
        let notes = pane.notes(&view, area.width);
        area.height = area.height.saturating_sub(notes.len() as u16);
        for (y, note) in (area.bottom()..outer.bottom() - 1).zip(notes) {
            self.draw_line(&note, Rect { y, height: 1, ..area }, buffer);
        }
        let (title, height) = (pane.title(&view), usize::from(area.height));
        let reach = self.pane(pane).scroll.max(self.pane(pane).cursor.row) + 2 * height;
        let extent = pane.content(&view, area, reach..reach);
        let state = self.pane_mut(pane);
        (state.area, state.total) = (area, extent.total);
        state.settle(extent.anchor, pane == Pane::Memory);
        let (scroll, cursor) = (state.scroll, state.cursor);
        let rows = pane.content(&View::new(debugger, self), area, scroll..scroll + height).rows;

        let is_focused = pane == self.focus;
        let style =
            if is_focused { self.theme.strong.patch(self.theme.name) } else { Default::default() };
        inscribe(buffer, outer, outer.y, Span::styled(title, style), End::Left);
        let more = [(scroll > 0, "↑"), (scroll + height < extent.total, "↓")]
            .map(|(is_more, arrow)| if is_more { arrow } else { "" });
        if !matches!(pane, Pane::Source | Pane::Memory) {
            inscribe(
                buffer,
                outer,
                outer.y,
                Span::styled(more.concat(), self.theme.faint),
                End::Right,
            );
        }
        let mut cells = Vec::new();
        for ((y, index), row) in (area.y..area.bottom()).zip(scroll..).zip(rows) {
            let line = Rect { y, height: 1, ..area };
            self.draw_line(&row.line, line, buffer);
            if is_focused && index == cursor.row {
                let columns = row
                    .cells
                    .get(cursor.cell)
                    .or(row.cells.last())
                    .map_or(0..1, |cell| cell.columns.clone());
                let marked = Rect {
                    x: line.x.saturating_add(columns.start),
                    width: columns.len() as u16,
                    ..line
                };
                buffer.set_style(marked.intersection(line), self.theme.cursor);
            }
            cells.push(row.cells);
        }
        self.pane_mut(pane).cells = cells;
    }

    /// A line that does not fit ends in an ellipsis.
    fn draw_line(&self, line: &Line, area: Rect, buffer: &mut Buffer) {
        if line.width() > area.width.into() {
            line.render(Rect { width: area.width - 1, ..area }, buffer);
            buffer.set_string(area.right() - 1, area.y, "…", self.theme.faint);
        } else {
            line.render(area, buffer);
        }
    }

    fn problem_lines(
        &self,
        debugger: &Debugger,
        report: &Report,
        width: u16,
    ) -> Vec<Line<'static>> {
        let (program, focus) = (debugger.program(), report.focus(debugger.program()));
        let causes = report
            .causes
            .iter()
            .map(|cause| format!("{}: {}.", program.mention(cause.pc, focus), cause.action));
        let details = report.notes.iter().cloned().chain(causes);
        let place = if let Stop::Exited(..) = debugger.stop() {
            format!("{}: ", program.mention(focus, focus))
        } else {
            String::new()
        };
        let message = wrap(&format!("{place}{}.", report.message), width.into())
            .into_iter()
            .map(|line| Line::styled(line, self.theme.strong));
        message
            .chain(details.flat_map(|detail| wrap(&detail, width.into())).map(Line::from))
            .collect()
    }

    fn draw_problem(
        &self,
        report: &Report,
        debugger: &Debugger,
        lines: Vec<Line>,
        area: Rect,
        buffer: &mut Buffer,
    ) {
        let title = match report.subject {
            Subject::Fault => "Fault",
            Subject::Error => "Run-time error",
            Subject::Check => "Problem",
            Subject::Stop => "Stopped",
        };
        inscribe(buffer, area, area.y, Span::styled(title, self.theme.trouble), End::Left);
        lines
            .into_iter()
            .zip(area.inner(Margin::new(2, 1)).rows())
            .for_each(|(line, row)| line.render(row, buffer));
        if self.status.content.is_empty()
            && let Some(pc) = debugger.blamed()
        {
            let hint = format!(
                "Enter: go back to {}",
                debugger.program().mention(pc, report.focus(debugger.program()))
            );
            inscribe(
                buffer,
                area,
                area.bottom() - 1,
                Span::styled(hint, self.theme.present),
                End::Right,
            );
        }
    }

    fn draw_popup(&mut self, body: Rect, buffer: &mut Buffer) {
        let Some(popup) = &mut self.popup else { return };
        let lines: Vec<String> =
            popup.lines.iter().flat_map(|line| wrap(line, usize::from(body.width) - 4)).collect();
        let height = lines.len().min(usize::from(body.height) - 2);
        popup.scroll = popup.scroll.min(lines.len() - height);
        let area = Rect { y: body.bottom() - height as u16 - 2, height: height as u16 + 2, ..body };
        Clear.render(area, buffer);
        Block::bordered().render(area, buffer);
        inscribe(buffer, area, area.y, Span::styled(&popup.title, self.theme.strong), End::Left);
        let hint =
            if lines.len() > height { "↑ ↓ Space: scroll   Esc: close" } else { "Esc: close" };
        inscribe(buffer, area, area.bottom() - 1, Span::styled(hint, self.theme.faint), End::Right);
        lines[popup.scroll..]
            .iter()
            .zip(area.inner(Margin::new(2, 1)).rows())
            .for_each(|(line, row)| line.as_str().render(row, buffer));
    }

    fn draw_footer(&self, area: Rect, frame: &mut Frame) {
        if let Some(prompt) = &self.prompt {
            let before = format!("{}{}", prompt.label(), text::printable(&prompt.before));
            // A long line slides left, to keep the cursor on the screen.
            let mut tails = before.char_indices().map(|(index, _)| &before[index..]);
            let before = tails.find(|tail| tail.width() < area.width.into()).unwrap_or_default();
            frame.set_cursor_position((area.x + before.width() as u16, area.y));
            frame.render_widget(format!("{before}{}", text::printable(&prompt.after)), area);
        } else if self.running {
            frame.render_widget(" Any key stops the run.", area);
        } else {
            let hints = keys::footer(area.width.into()).into_iter();
            let spans = hints.flat_map(|(key, word)| {
                [
                    Span::styled(format!(" {key}"), self.theme.strong.patch(self.theme.name)),
                    Span::raw(format!(" {word} ")),
                ]
            });
            frame.render_widget(Line::from_iter(spans), area);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Left,
    Right,
}

/// Writes at one end of a horizontal border of `area`.
fn inscribe(buffer: &mut Buffer, area: Rect, y: u16, text: Span, end: End) {
    if !text.content.is_empty() {
        let width = (text.width() + 2).min(usize::from(area.width) - 2) as u16;
        let place = Rect::new(
            if end == End::Right { area.right() - 1 - width } else { area.x + 1 },
            y,
            width,
            1,
        );
        Clear.render(place, buffer);
        text.render(place.inner(Margin::new(1, 0)), buffer);
    }
}
