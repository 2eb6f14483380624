//! What a person sees of a board at one moment, and how it is drawn.

use std::io;

use crossterm::cursor::{MoveTo, RestorePosition, SavePosition};
use crossterm::style::Print;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect, Size};
use ratatui::text::{Line, Text};
use rvkit_debug::panes::{self, half_blocks};
use rvkit_debug::text::printable;
use rvkit_sim::State;
use rvkit_sim::system::{Indicators, Picture};

use super::graphics::Graphics;
use crate::Theme;

/// The rows of the guest's output beneath the picture.
const TEXT_ROWS: u16 = 3;

pub(super) struct Scene {
    picture: Option<Picture>,
    indicators: Indicators,
    /// The picture in the terminal's terms, and the room that it was made for.
    encoded: Option<(Size, Encoded)>,
}

struct Encoded {
    /// Half blocks, or blank lines for the pixels to go over.
    text: Text<'static>,
    /// What draws the pixels, until it has been sent.
    pixels: Option<String>,
}

impl Scene {
    pub fn of(State { cpu, memory, system }: &State<'_>) -> Scene {
        let picture = system.display().map(|display| display.picture(memory));
        Scene { picture, indicators: system.panel(cpu, memory).indicators, encoded: None }
    }

    /// This scene, which takes over the work done for an `earlier` one with the same picture.
    pub fn after(self, earlier: Option<Scene>) -> Scene {
        let encoded = earlier.filter(|it| it.picture == self.picture).and_then(|it| it.encoded);
        Scene { encoded, ..self }
    }

    /// Whether nothing is drawn or lit.
    pub fn is_dark(&self) -> bool {
        self.picture.iter().all(Picture::is_black) && self.indicators.is_dark()
    }

    /// The rows that it takes in a terminal of this size, leaving some for text.
    pub fn height(&mut self, graphics: Option<Graphics>, Size { width, height }: Size) -> u16 {
        let rows = self.indicators.lines().len() as u16;
        let room = Size::new(width, height.saturating_sub(rows + TEXT_ROWS));
        rows + self.encode(graphics, room).map_or(0, |encoded| encoded.text.height() as u16)
    }

    /// Fills the screen, with the last lines of `text` at the bottom.
    pub fn draw_with_text(
        &mut self,
        frame: &mut Frame,
        graphics: Option<Graphics>,
        text: &str,
        shows_cursor: bool,
    ) {
        let height = self.height(graphics, frame.area().as_size());
        let [top, bottom] =
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(frame.area());
        self.draw(frame, top);
        let mut lines = Vec::from_iter(
            text.rsplit('\n').take(bottom.height.into()).map(|it| Line::from(printable(it))),
        );
        lines.reverse();
        if let Some(last) = lines.last().filter(|_| shows_cursor) {
            frame.set_cursor_position((last.width() as u16, bottom.y + lines.len() as u16 - 1));
        }
        frame.render_widget(Text::from(lines), bottom);
    }

    /// Draws in an area of its [`height`](Self::height).
    pub fn draw(&self, frame: &mut Frame, area: Rect) {
        let rows = self.indicators.lines();
        let [top, bottom] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(rows.len() as u16)])
                .areas(area);
        if let Some((_, encoded)) = &self.encoded {
            frame.render_widget(&encoded.text, top);
        }
        frame.render_widget(Text::from_iter(rows), bottom);
    }

    /// Sends any new pixels, once the text has been drawn with its `corner` there.
    pub fn send_pixels(&mut self, corner: Position) -> io::Result<()> {
        let Some(pixels) = self.encoded.as_mut().and_then(|(_, it)| it.pixels.take()) else {
            return Ok(());
        };
        let to_corner = MoveTo(corner.x, corner.y);
        crossterm::execute!(io::stdout(), SavePosition, to_corner, Print(pixels), RestorePosition)
    }

    fn encode(&mut self, graphics: Option<Graphics>, room: Size) -> Option<&Encoded> {
        if self.encoded.as_ref().is_none_or(|&(size, _)| size != room) {
            self.encoded = Some((room, encode(self.picture.as_ref()?, graphics, room)));
        }
        self.encoded.as_ref().map(|(_, encoded)| encoded)
    }
}

fn encode(picture: &Picture, graphics: Option<Graphics>, room: Size) -> Encoded {
    /// A half block is two pixels, one above the other.
    const HALF_BLOCK: Size = Size::new(1, 2);
    let cell = graphics.map_or(HALF_BLOCK, |it| it.cell);
    let [across, down] = [(room.width, cell.width), (room.height, cell.height)]
        .map(|(cells, pixels)| u32::from(cells.max(1)) * u32::from(pixels));
    // Only a whole factor keeps a small picture sharp.
    let factor = (across / picture.width).min(down / picture.height).max(1);
    let Some(graphics) = graphics else {
        let size = panes::Size { width: room.width, height: room.height };
        let rows = half_blocks(&scale(picture, factor, 1), size);
        let theme = Theme::from_environment();
        return Encoded { text: rows.iter().map(|row| theme.line(row)).collect(), pixels: None };
    };
    let picture =
        scale(picture, factor, picture.width.div_ceil(across).max(picture.height.div_ceil(down)));
    let blank = (0..picture.height.div_ceil(cell.height.into())).map(|_| Line::default());
    Encoded { text: blank.collect(), pixels: Some(graphics.draw(&picture)) }
}

fn scale(picture: &Picture, times: u32, divisor: u32) -> Picture {
    let [width, height] =
        [picture.width, picture.height].map(|side| (side * times).div_ceil(divisor));
    let from = |place: u32| place * divisor / times;
    let pixel = |x, y| picture.pixels[(from(y) * picture.width + from(x)) as usize];
    let pixels = (0..height).flat_map(|y| (0..width).map(move |x| pixel(x, y)));
    Picture { width, height, pixels: pixels.collect() }
}
