//! What a person sees of a board at one moment, and how it is drawn.

use image::imageops::FilterType;
use image::{DynamicImage, RgbImage};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::text::{Line, Text};
use ratatui_image::picker::{Picker, ProtocolType};
use ratatui_image::protocol::Protocol;
use ratatui_image::protocol::halfblocks::Halfblocks;
use ratatui_image::{Image, Resize};
use rvkit_debug::text::printable;
use rvkit_sim::State;
use rvkit_sim::system::{Indicators, Picture};

/// The rows of the guest's output beneath the picture.
const TEXT_ROWS: u16 = 3;

pub(super) struct Scene {
    picture: Option<Picture>,
    indicators: Indicators,
    /// The picture in the terminal's terms, and the room that it was made for.
    encoded: Option<(Size, Protocol)>,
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
    pub fn height(&mut self, picker: &Picker, Size { width, height }: Size) -> u16 {
        let rows = self.indicators.lines().len() as u16;
        let room = Size::new(width, height.saturating_sub(rows + TEXT_ROWS));
        rows + self.encode(picker, room).map_or(0, |protocol| protocol.size().height)
    }

    /// Fills the screen, with the last lines of `text` at the bottom.
    pub fn draw_with_text(
        &mut self,
        frame: &mut Frame,
        picker: &Picker,
        text: &str,
        shows_cursor: bool,
    ) {
        let height = self.height(picker, frame.area().as_size());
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
        if let Some((_, protocol)) = &self.encoded {
            frame.render_widget(Image::new(protocol), top);
        }
        frame.render_widget(Text::from_iter(rows), bottom);
    }

    fn encode(&mut self, picker: &Picker, room: Size) -> Option<&Protocol> {
        if self.encoded.as_ref().is_none_or(|&(size, _)| size != room) {
            self.encoded =
                encode(self.picture.as_ref()?, picker, room).map(|protocol| (room, protocol));
        }
        self.encoded.as_ref().map(|(_, protocol)| protocol)
    }
}

fn encode(picture: &Picture, picker: &Picker, room: Size) -> Option<Protocol> {
    let Picture { width, height, ref pixels } = *picture;
    let image =
        DynamicImage::from(RgbImage::from_raw(width, height, pixels.as_flattened().into())?);
    if picker.protocol_type() != ProtocolType::Halfblocks {
        return picker.new_protocol(image, room, Resize::Scale(Some(FilterType::Nearest))).ok();
    }
    // A cell is two pixels, one above the other. Only a whole factor keeps a small picture sharp.
    let (columns, halves) = (u32::from(room.width), 2 * u32::from(room.height));
    let image = match (columns / width).min(halves / height) {
        0 => image.thumbnail(columns.max(1), halves.max(1)),
        factor => image.resize_exact(factor * width, factor * height, FilterType::Nearest),
    };
    let size = Size::new(image.width() as u16, image.height().div_ceil(2) as u16);
    let mut even = RgbImage::new(size.width.into(), 2 * u32::from(size.height));
    image::imageops::replace(&mut even, &image.into_rgb8(), 0, 0);
    Halfblocks::new(even.into(), size).ok().map(Protocol::Halfblocks)
}
