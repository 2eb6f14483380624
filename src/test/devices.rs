//! Holds the display, the lamps and the digits to what a case expects when its run has ended.

use std::path::{Path, PathBuf};

use rvkit_sim::Machine;
use rvkit_sim::system::{Indicators, Picture};

use super::access::read_regular;
use super::listed::ListedCase;
use super::{Cause, Failure, display};
use crate::files::{self, Mode};
use crate::run::{decode_png, encode_png};

/// The colour of a wrong pixel in the picture of a difference. The others are darkened.
const WRONG: [u8; 3] = [255, 0, 255];

/// A line for each device that is not as the case expects.
pub(super) fn mismatches(
    ListedCase { case, folder }: ListedCase,
    program: &Path,
    machine: &Machine,
) -> Result<Vec<String>, Failure> {
    let mut lines = Vec::new();
    if case.expect.lamps.is_some() || case.expect.digits.is_some() {
        let Indicators { lamps, digits, .. } =
            machine.system().panel(machine.cpu(), machine.memory()).indicators;
        let lamps = Vec::from_iter(lamps.iter().map(|row| Indicators::spell_bits(row, ['0', '1'])));
        let digits = Vec::from_iter(digits.iter().map(|row| Indicators::spell(row)));
        for (name, rows, expected) in
            [("lamps", lamps, &case.expect.lamps), ("digits", digits, &case.expect.digits)]
        {
            let actual = rows.join("\n");
            let wrong =
                expected.as_deref().map(|it| it.trim_end_matches('\n')).filter(|&it| it != actual);
            lines.extend(wrong.map(|it| format!("the {name} show {actual:?}, not {it:?}")));
        }
    }
    if let Some(name) = &case.expect.screen {
        lines.extend(screen_mismatch(&folder.join(name), program, machine)?);
    }
    Ok(lines)
}

fn screen_mismatch(
    png: &Path,
    program: &Path,
    machine: &Machine,
) -> Result<Option<String>, Failure> {
    let bytes = read_regular(png).map_err(|cause| Failure::in_file(png, cause))?;
    let expected = decode_png(&bytes).map_err(|why| Failure::in_file(png, why))?;
    let drawn = machine.system().display().map(|display| display.picture(machine.memory()));
    let Some(drawn) = drawn.filter(|it| (it.width, it.height) == (expected.width, expected.height))
    else {
        let (width, height) = (expected.width, expected.height);
        let why = format!("`expect.screen` needs `--display {width}x{height}` among the flags");
        return Err(Failure::new(why).because(Cause::Suite));
    };
    if drawn.pixels == expected.pixels {
        return Ok(None);
    }
    let (mut pixels, mut wrong) = (Vec::new(), Vec::new());
    for (index, (drawn, expected)) in (0..).zip(drawn.pixels.iter().zip(&expected.pixels)) {
        wrong.extend((drawn != expected).then_some(index));
        pixels.push(if drawn == expected { drawn.map(|level| level / 4) } else { WRONG });
    }
    let difference = Picture { pixels, ..drawn };
    let saved = [("drawn", &drawn), ("difference", &difference)]
        .map(|(what, picture)| save(png, program, what, picture))
        .join("\n");
    let (count, x, y) = (wrong.len(), wrong[0] % drawn.width, wrong[0] / drawn.width);
    Ok(Some(format!("the screen differs in {count} of its pixels, first at x {x}, y {y}\n{saved}")))
}

/// Writes `picture` in a folder beside the expected one, and says where. The mark does not depend
/// on whether that can be done.
fn save(png: &Path, program: &Path, what: &str, picture: &Picture) -> String {
    let folder = png.with_extension("failures");
    let owner = display::name(program).replace(['/', '\\', ':'], "-");
    let path: PathBuf = folder.join(format!("{}.{what}.png", owner.trim_start_matches(['-', '.'])));
    let written = std::fs::create_dir_all(&folder)
        .map_err(files::WriteError::at(&folder))
        .and_then(|()| files::replace(&path, &encode_png(picture), Mode::Data));
    written.map_or_else(|error| error.to_string(), |()| format!("{what}: {}", path.display()))
}
