//! The ways in which terminals can draw real pixels.

use std::collections::BTreeMap;
use std::fmt::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ratatui::layout::Size;
use rvkit_driver::run::encode_png;
use rvkit_sim::system::Picture;

/// A terminal that draws pictures.
#[derive(Clone, Copy)]
pub(super) struct Graphics {
    protocol: Protocol,
    /// The pixels of one cell.
    pub cell: Size,
}

#[derive(Clone, Copy)]
enum Protocol {
    Kitty,
    Iterm,
    Sixel,
}

impl Graphics {
    /// Those of this process's terminal. `attributes` asks it for its device attributes.
    pub fn detect(attributes: impl FnOnce() -> Option<String>) -> Option<Graphics> {
        const SIXEL_ATTRIBUTE: &str = "4";
        let window = crossterm::terminal::window_size().ok()?;
        let cell = Size::new(
            window.width.checked_div(window.columns)?,
            window.height.checked_div(window.rows)?,
        );
        let says = |variable, names: &[&str]| {
            std::env::var(variable).is_ok_and(|value| names.iter().any(|name| value.contains(name)))
        };
        let protocol = match () {
            // These inherit the variables of the terminal that they were started in.
            _ if cell.width == 0 || cell.height == 0 || says("TERM", &["tmux", "screen"]) => {
                return None;
            }
            _ if says("TERM", &["kitty", "ghostty"]) => Protocol::Kitty,
            _ if says("TERM_PROGRAM", &["iTerm", "WezTerm"]) || says("LC_TERMINAL", &["iTerm"]) => {
                Protocol::Iterm
            }
            _ if attributes()?.split([';', 'c']).skip(1).any(|it| it == SIXEL_ATTRIBUTE) => {
                Protocol::Sixel
            }
            _ => return None,
        };
        Some(Graphics { protocol, cell })
    }

    /// What draws `picture` at the cursor, pixel for pixel.
    pub fn draw(self, picture: &Picture) -> String {
        let file = || BASE64_STANDARD.encode(encode_png(picture));
        match self.protocol {
            Protocol::Kitty => kitty(&file()),
            Protocol::Iterm => {
                let Picture { width, height, .. } = picture;
                format!("\x1b]1337;File=inline=1;width={width}px;height={height}px:{}\x07", file())
            }
            Protocol::Sixel => sixels(picture),
        }
    }
}

/// Each picture of this process has one number, and so takes the place of the last.
fn kitty(mut file: &str) -> String {
    const CHUNK_BYTES: usize = 4096;
    let (mut text, mut keys) =
        (String::new(), format!("a=T,f=100,i={},p=1,C=1,", std::process::id()));
    while !file.is_empty() {
        let chunk;
        (chunk, file) = file.split_at(CHUNK_BYTES.min(file.len()));
        let has_more = u8::from(!file.is_empty());
        _ = write!(text, "\x1b_G{}q=2,m={has_more};{chunk}\x1b\\", std::mem::take(&mut keys));
    }
    text
}

/// A sixel is a column of six pixels. Each band of six rows is painted once for each of its colours.
fn sixels(picture: &Picture) -> String {
    let (palette, width) = (palette(picture), picture.width as usize);
    let mut text = format!("\x1bPq\"1;1;{width};{}", picture.height);
    for (number, color) in palette.iter().enumerate() {
        let [red, green, blue] = color.map(|part| (u32::from(part) * 100 + 127) / 255);
        _ = write!(text, "#{number};2;{red};{green};{blue}");
    }
    for band in picture.pixels.chunks(6 * width) {
        let mut layers = BTreeMap::new();
        for (row, pixels) in band.chunks(width).enumerate() {
            let mut left = 0;
            for run in pixels.chunk_by(|a, b| a == b) {
                let number =
                    palette.binary_search(&run[0]).unwrap_or_else(|_| coarse_number(run[0]));
                let layer = layers.entry(number).or_insert_with(|| vec![0_u8; width]);
                layer[left..][..run.len()].iter_mut().for_each(|sixel| *sixel |= 1 << row);
                left += run.len();
            }
        }
        for (number, layer) in layers {
            _ = write!(text, "#{number}");
            for run in layer.chunk_by(|a, b| a == b) {
                _ = write!(text, "!{}{}", run.len(), char::from(b'?' + run[0]));
            }
            text.push('$');
        }
        text.push('-');
    }
    text.trim_end_matches('-').to_owned() + "\x1b\\"
}

/// A sixel picture has at most 256 colours, which is more than six shades of each primary make.
const MAX_COLORS: usize = 256;
const SHADES: usize = 6;
const SHADE_STEP: usize = 255 / (SHADES - 1);

/// The picture's own colours in order, or if they are too many, every mix of the shades.
fn palette(picture: &Picture) -> Vec<[u8; 3]> {
    let mut own = picture.pixels.clone();
    own.dedup();
    own.sort_unstable();
    own.dedup();
    let mix = |number: usize| {
        [2, 1, 0].map(|place| (number / SHADES.pow(place) % SHADES * SHADE_STEP) as u8)
    };
    if own.len() <= MAX_COLORS { own } else { (0..SHADES.pow(3)).map(mix).collect() }
}

/// The place of the nearest mix of shades.
fn coarse_number(color: [u8; 3]) -> usize {
    color.iter().fold(0, |number, &part| {
        number * SHADES + (usize::from(part) + SHADE_STEP / 2) / SHADE_STEP
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sixels_paint_each_band_once_for_each_colour() {
        let pixels =
            [[[255, 0, 0]; 2]; 6].concat().into_iter().chain([[0; 3], [255, 0, 0]]).collect();
        assert_eq!(
            sixels(&Picture { width: 2, height: 7, pixels }),
            "\x1bPq\"1;1;2;7#0;2;0;0;0#1;2;100;0;0#1!2~$-#0!1@!1?$#1!1?!1@$\x1b\\"
        );
    }

    #[test]
    fn too_many_colours_become_the_nearest_mix() {
        let pixels = (0..300_u32).map(|it| [it as u8, (it >> 8) as u8, 100]).collect();
        let palette = palette(&Picture { width: 300, height: 1, pixels });
        assert_eq!(palette[coarse_number([250, 1, 100])], [255, 0, 102]);
    }

    #[test]
    fn kitty_gets_a_long_file_in_chunks() {
        let text = kitty(&"A".repeat(4100));
        assert!(text.contains("C=1,q=2,m=1;AAAA") && text.ends_with("\x1b_Gq=2,m=0;AAAA\x1b\\"));
    }
}
