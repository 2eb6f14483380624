//! Pictures as PNG files, and the advice for a program that draws with no display.

use std::io::Cursor;
use std::ops::Range;

use png::{BitDepth, ColorType, Transformations};
use rvkit_debug::Program;
use rvkit_isa::Address;
use rvkit_sim::system::{MAX_DISPLAY_SIDE, Picture};
use rvkit_sim::{Image, Machine};

/// Where RARS's bitmap display can be put: the global data, `gp`, the static data and the heap.
const BASES: [Address; 4] = [0x1000_0000, 0x1000_8000, 0x1001_0000, 0x1004_0000];
const DRAWABLE: Range<Address> = BASES[0]..BASES[3] + 512 * 256 * 4;

/// So many words of one colour in a row are taken for a drawing.
const STROKE: usize = 16;

/// A label with one of these in it is taken to name a display.
const TELLING_NAMES: [&str; 5] = ["display", "bitmap", "frame", "screen", "pixel"];

pub fn encode_png(picture: &Picture) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width, picture.height);
    encoder.set_color(ColorType::Rgb);
    let written = encoder
        .write_header()
        .and_then(|mut it| it.write_image_data(picture.pixels.as_flattened()));
    written.expect("a picture has a pixel for each place, and memory takes any bytes");
    bytes
}

/// Reads a PNG file of any colour type. Transparency is ignored.
pub fn decode_png(bytes: &[u8]) -> Result<Picture, String> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
    let (width, height) = reader.info().size();
    if width.max(height) > MAX_DISPLAY_SIDE {
        return Err(format!(
            "it is {width} by {height}, and no display has more than {MAX_DISPLAY_SIDE} pixels each way"
        ));
    }
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut samples).map_err(|error| error.to_string())?;
    debug_assert_eq!(frame.bit_depth, BitDepth::Eight);
    let pixels = samples.chunks(frame.color_type.samples()).map(|pixel| match *pixel {
        [red, green, blue, ..] => [red, green, blue],
        _ => [pixel[0]; 3],
    });
    Ok(Picture { width, height, pixels: pixels.collect() })
}

/// Says how to attach a display, if the program seems to have drawn without one. `program` is
/// called only if it may have.
pub(super) fn advice<'a>(
    image: &Image,
    machine: &Machine,
    program: impl Fn() -> &'a Program,
) -> Option<String> {
    let system = machine.system();
    if system.display().is_some() || system.board().name() != "rars" {
        return None;
    }
    let is_own = |address: Address| {
        let in_segment =
            image.segments().iter().any(|it| address.wrapping_sub(it.address) < it.size);
        in_segment || system.heap().contains(&address)
    };
    let is_named = |address| {
        let label = program().info.symbols.label(address).map(|it| it.to_string().to_lowercase());
        label.is_some_and(|label| TELLING_NAMES.iter().any(|name| label.contains(name)))
    };
    let pages = machine.memory().used_pages(DRAWABLE);
    let mut strokes =
        pages.iter().filter_map(|(start, page)| Some(start + first_stroke(&page[..])?));
    let drawn = strokes.find(|&address| !is_own(address) || is_named(address))?;
    let base = BASES.into_iter().rfind(|&base| base <= drawn)?;
    Some(format!(
        "note: the program seems to draw at {drawn:#010x}, and no display is attached; \
         attach one with its size in pixels, as in `--display 64x64@{base:#x}`\n"
    ))
}

/// The offset of the first run of one colour. A small number is more likely a count than a dark
/// blue.
fn first_stroke(page: &[u8]) -> Option<u32> {
    let words = page.as_chunks::<4>().0;
    let is_color = |word: [u8; 4]| (0xff..1 << 24).contains(&u32::from_le_bytes(word));
    let run = words.chunk_by(|a, b| a == b).find(|run| run.len() >= STROKE && is_color(run[0]))?;
    Some((run.as_ptr().addr() - page.as_ptr().addr()) as u32)
}
