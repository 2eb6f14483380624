//! A drawn screen with its styles: as letters for a snapshot, and as a picture for the README.

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

/// A letter for each cell: its colour's initial, or `=` bold, `.` faint and `#` reversed.
pub fn styles(buffer: &Buffer) -> String {
    let letter = |cell: &Cell| match cell.fg {
        _ if cell.modifier.contains(Modifier::REVERSED) => '#',
        _ if cell.symbol() == " " => ' ',
        Color::Reset if cell.modifier.contains(Modifier::DIM) => '.',
        Color::Reset if cell.modifier.contains(Modifier::BOLD) => '=',
        Color::Reset => ' ',
        color => color.to_string().trim_start_matches("Light").chars().next().unwrap_or('?'),
    };
    let rows = buffer.content.chunks(buffer.area.width.into());
    rows.map(|row| row.iter().map(letter).collect::<String>().trim_end().to_owned() + "\n")
        .collect()
}

const CELL: (usize, usize) = (9, 19);
const MARGIN: usize = 10;

/// The screen as a dark terminal shows it. Borders are lines, so that they join in any font.
pub fn svg(buffer: &Buffer) -> String {
    let (columns, rows) = (usize::from(buffer.area.width), usize::from(buffer.area.height));
    let (width, height) = (columns * CELL.0 + 2 * MARGIN, rows * CELL.1 + 2 * MARGIN);
    let (mut text, mut borders) = (String::new(), String::new());
    for (row, cells) in buffer.content.chunks(columns).enumerate() {
        let (mut left, middle) = (MARGIN, MARGIN + row * CELL.1 + CELL.1 / 2);
        let is_word = |cell: &Cell| cell.symbol() != " " && arms(cell).is_none();
        for run in cells.chunk_by(|a, b| is_word(a) && is_word(b) && a.style() == b.style()) {
            let centre = left + CELL.0 / 2;
            if let Some(arms) = arms(&run[0]) {
                borders.extend(arms.iter().map(|arm| format!("M{centre} {middle}{arm}")));
            } else if is_word(&run[0]) {
                let xs: Vec<_> =
                    (0..run.len()).map(|index| (left + index * CELL.0).to_string()).collect();
                let word: String = run.iter().map(Cell::symbol).collect();
                let (xs, word) = (xs.join(" "), quick_xml::escape::escape(&word));
                text += &format!(
                    "<text x=\"{xs}\" y=\"{}\"{}>{word}</text>\n",
                    middle + 5,
                    paint(&run[0])
                );
            }
            left += run.len() * CELL.0;
        }
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" \
         font-family=\"Menlo, Consolas, DejaVu Sans Mono, monospace\" font-size=\"15\" fill=\"#d8dee9\">\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"#1b1f27\"/>\n\
         <path stroke=\"#59616e\" d=\"{borders}\"/>\n{text}</svg>\n"
    )
}

/// The strokes of a box-drawing character, from the centre of its cell.
fn arms(cell: &Cell) -> Option<Vec<&'static str>> {
    let strokes = [("─┐┘┤┬┴┼", "h-5"), ("─┌└├┬┴┼", "h5"), ("│└┘├┤┴┼", "v-10"), ("│┌┐├┤┬┼", "v10")];
    let arms = strokes.into_iter().filter(|(symbols, _)| symbols.contains(cell.symbol()));
    Some(arms.map(|(_, stroke)| stroke).collect::<Vec<_>>()).filter(|arms| !arms.is_empty())
}

fn paint(cell: &Cell) -> String {
    let fill = match cell.fg {
        Color::Red => "#ff7b72",
        Color::Green => "#7ee787",
        Color::Yellow => "#e3b341",
        Color::LightBlue => "#79b8ff",
        Color::Magenta => "#d2a8ff",
        Color::Cyan => "#56d4dd",
        _ if cell.modifier.contains(Modifier::DIM) => "#7d8590",
        _ => "#d8dee9",
    };
    let weight = if cell.modifier.contains(Modifier::BOLD) { " font-weight=\"bold\"" } else { "" };
    format!(" fill=\"{fill}\"{weight}")
}
