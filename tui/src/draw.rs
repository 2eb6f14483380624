//! Draws the screen: the header, the panes with their borders, a problem, and the footer.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::symbols::merge::MergeStrategy;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear, Widget};
use rvkit_debug::debugger::Debugger;
use rvkit_debug::panes::{Pane, ProblemView, Role, Row, Size, View, wrap};
use rvkit_debug::text;
use unicode_width::UnicodeWidthStr;

use crate::{Screen, keys, layout};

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
        let view = View::new(debugger, &self.viewpoint);
        self.draw_header(&view, header, buffer);

        let problem = view.problem(body.width - 4).filter(|_| !self.running);
        let taken =
            problem.as_ref().map_or(0, |it| (it.rows.len() as u16).min(body.height / 3) + 1);
        let panes_area = Rect { height: body.height - taken, ..body };
        let problem_area = Rect { y: panes_area.bottom() - 1, height: taken + 1, ..body };
        let shown = self.shown(&view);
        let focus = if self.viewpoint.zoomed || shown.contains(&self.focus) {
            self.focus
        } else {
            Pane::Source
        };
        let placed = match self.viewpoint.zoomed {
            true => vec![(focus, panes_area)],
            false => layout::arrange(&view, &shown, focus, panes_area),
        };
        for area in placed.iter().map(|it| it.1).chain(problem.as_ref().map(|_| problem_area)) {
            let border = Block::bordered().border_style(self.theme.style(Role::Faint));
            border.merge_borders(MergeStrategy::Exact).render(area, buffer);
        }
        self.focus = focus;
        Pane::ALL.iter().for_each(|&pane| self.pane_mut(pane).area = Rect::ZERO);
        placed.iter().for_each(|&(pane, area)| self.draw_pane(debugger, pane, area, buffer));
        if let Some(problem) = problem {
            self.draw_problem(&problem, problem_area, buffer);
        }
        inscribe(buffer, body, body.bottom() - 1, self.theme.span(&self.status), End::Left);
        self.draw_popup(body, buffer);
        self.draw_footer(footer, frame);
    }

    fn draw_header(&self, view: &View, area: Rect, buffer: &mut Buffer) {
        self.theme.line(&view.header()).render(area.inner(Margin::new(1, 0)), buffer);
        if let Some(state) =
            if self.running { Some(Role::Present.of("running")) } else { view.state() }
        {
            inscribe(buffer, area, area.y, self.theme.span(&state), End::Right);
        }
    }

    fn draw_pane(&mut self, debugger: &Debugger, pane: Pane, outer: Rect, buffer: &mut Buffer) {
        let mut area = outer.inner(Margin::new(1, 1));
        let view = View::new(debugger, &self.viewpoint);
        let mut notes = pane.notes(&view, area.width);
        notes.truncate(usize::from(area.height).saturating_sub(1));
        area.height -= notes.len() as u16;
        for (y, note) in (area.bottom()..).zip(notes) {
            self.draw_row(&note, Rect { y, height: 1, ..area }, buffer);
        }
        let key = if pane == Pane::Memory { " (key x)" } else { "" };
        let (title, height) = (pane.title(&view) + key, usize::from(area.height));
        let size = Size { width: area.width, height: area.height };
        let reach = self.pane(pane).scroll.max(self.pane(pane).cursor.row) + 2 * height;
        let extent = pane.content(&view, size, reach..reach);
        let is_focused = pane == self.focus;
        let state = self.pane_mut(pane);
        (state.area, state.total) = (area, extent.total);
        // A cursor that the user has put on a register stays there.
        state.follows &= !(is_focused && matches!(pane, Pane::Registers | Pane::Floats));
        state.settle(extent.anchor, pane == Pane::Memory);
        let (scroll, cursor) = (state.scroll, state.cursor);
        let rows =
            pane.content(&View::new(debugger, &self.viewpoint), size, scroll..scroll + height).rows;

        let style = if is_focused { self.theme.accent() } else { Style::new() };
        inscribe(buffer, outer, outer.y, Span::styled(title, style), End::Left);
        if !matches!(pane, Pane::Source | Pane::Memory) {
            let more = [(scroll > 0, "↑"), (scroll + height < extent.total, "↓")];
            let arrows = more.map(|(is_more, arrow)| if is_more { arrow } else { "" }).concat();
            inscribe(buffer, outer, outer.y, self.theme.span(&Role::Faint.of(arrows)), End::Right);
        }
        let mut cells = Vec::new();
        for ((line, index), row) in area.rows().zip(scroll..).zip(rows) {
            self.draw_row(&row, line, buffer);
            if is_focused && index == cursor.row {
                let cell = row.cells.get(cursor.cell).or(row.cells.last());
                let columns = cell.map_or(0..1, |cell| cell.columns.clone());
                let x = line.x.saturating_add(columns.start);
                let marked = Rect { x, width: columns.len() as u16, ..line };
                buffer.set_style(marked.intersection(line), Style::new().reversed());
            }
            cells.push(row.cells);
        }
        self.pane_mut(pane).cells = cells;
    }

    /// A row that does not fit ends in an ellipsis.
    fn draw_row(&self, row: &Row, area: Rect, buffer: &mut Buffer) {
        let line = self.theme.line(row);
        if line.width() > area.width.into() {
            line.render(Rect { width: area.width - 1, ..area }, buffer);
            buffer.set_string(area.right() - 1, area.y, "…", self.theme.style(Role::Faint));
        } else {
            line.render(area, buffer);
        }
    }

    fn draw_problem(&self, problem: &ProblemView, area: Rect, buffer: &mut Buffer) {
        inscribe(
            buffer,
            area,
            area.y,
            self.theme.span(&Role::Problem.of(problem.title)),
            End::Left,
        );
        for (row, line) in problem.rows.iter().zip(area.inner(Margin::new(2, 1)).rows()) {
            self.draw_row(row, line, buffer);
        }
        if let Some(cause) = problem.cause.as_ref().filter(|_| self.status.text.is_empty()) {
            let hint = Role::Present.of(format!("Enter: go back to {cause}"));
            inscribe(buffer, area, area.bottom() - 1, self.theme.span(&hint), End::Right);
        }
    }

    fn draw_popup(&mut self, body: Rect, buffer: &mut Buffer) {
        let Some(popup) = &mut self.popup else { return };
        let width = body.width - 4;
        let wrapped = |row: &Row| match row.width() <= width {
            true => vec![row.clone()],
            false => {
                let text: String = row.spans.iter().map(|span| span.text.as_str()).collect();
                wrap(text.trim_end(), width.into())
                    .into_iter()
                    .map(|it| Role::Plain.of(it).into())
                    .collect()
            }
        };
        let rows: Vec<Row> = popup.rows.iter().flat_map(wrapped).collect();
        let height = rows.len().min(usize::from(body.height) - 2);
        popup.scroll = popup.scroll.min(rows.len() - height);
        let area = Rect { y: body.bottom() - height as u16 - 2, height: height as u16 + 2, ..body };
        Clear.render(area, buffer);
        Block::bordered().render(area, buffer);
        inscribe(buffer, area, area.y, self.theme.span(&Role::Strong.of(&popup.title)), End::Left);
        let hint =
            if rows.len() > height { "↑ ↓ Space: scroll   Esc: close" } else { "Esc: close" };
        inscribe(
            buffer,
            area,
            area.bottom() - 1,
            self.theme.span(&Role::Faint.of(hint)),
            End::Right,
        );
        for (row, line) in rows[popup.scroll..].iter().zip(area.inner(Margin::new(2, 1)).rows()) {
            self.theme.line(row).render(line, buffer);
        }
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
            let hints = keys::footer(area.width.into(), !self.pane(Pane::Pipeline).area.is_empty())
                .into_iter();
            let spans = hints.flat_map(|(key, word)| {
                [
                    Span::styled(format!(" {key}"), self.theme.accent()),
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
