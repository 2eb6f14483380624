//! The bitmap display, two pixels to a cell.

use rvkit_sim::system::Picture;

use super::{Role, Row, Size, View};

pub(super) fn title(view: &View) -> String {
    let size = view
        .debugger
        .machine()
        .system()
        .display()
        .map(|it| format!(": {}x{}", it.width, it.height));
    format!("Display{}", size.unwrap_or_default())
}

pub(super) fn rows(view: &View, size: Size) -> Vec<Row> {
    match view.picture() {
        Some(picture) => half_blocks(&picture, size),
        None => vec![Role::Faint.of("There is none: `--display WxH` attaches one.").into()],
    }
}

/// `picture` as text. One that does not fit in `size` is shrunk by a whole factor.
fn half_blocks(&Picture { width, height, ref pixels }: &Picture, size: Size) -> Vec<Row> {
    let [columns, rows] = [size.width, size.height].map(|side| u32::from(side).max(1));
    let factor = width.div_ceil(columns).max(height.div_ceil(2 * rows));
    // The brightest pixel of a square stands for it, so that a thin line stays in sight.
    let pixel = |left: u32, top: u32| {
        let starts = (top..height.min(top + factor)).map(|y| (y * width) as usize);
        let square = starts
            .flat_map(|start| &pixels[start..][left as usize..width.min(left + factor) as usize]);
        square
            .copied()
            .max_by_key(|color| color.map(u32::from).iter().sum::<u32>())
            .unwrap_or_default()
    };
    let cell = |x, y| {
        let halves = [pixel(x, y), pixel(x, y + factor)];
        // The shape alone says which halves are lit, for a screen without colours.
        match halves.map(|color| color != [0; 3]) {
            [false, false] => Role::Pixels(halves).of(" "),
            [false, true] => Role::Pixels([halves[1], halves[0]]).of("▄"),
            _ if halves[0] == halves[1] => Role::Pixels(halves).of("█"),
            _ => Role::Pixels(halves).of("▀"),
        }
    };
    let row = |y| Row::default().spans((0..width).step_by(factor as usize).map(|x| cell(x, y)));
    (0..height).step_by(2 * factor as usize).map(row).collect()
}
