//! `display`: expressions that are shown at every stop.

use super::Debugger;

/// An expression that is shown at every stop.
#[derive(Clone, Debug)]
pub(super) struct Display {
    pub number: u32,
    pub text: String,
    pub format: Option<char>,
}

#[derive(Default)]
pub(super) struct Displays {
    pub all: Vec<Display>,
    last_number: u32,
}

impl Debugger {
    pub(super) fn add_display(&mut self, text: &str, format: Option<char>) -> Result<(), String> {
        self.scope(&self.frame()).check_names(&self.parse(text)?)?;
        format.map(|letter| self.format(0, 4, letter)).transpose()?;
        self.displays.last_number += 1;
        let number = self.displays.last_number;
        self.displays.all.push(Display { number, text: text.to_owned(), format });
        Ok(())
    }

    /// Each display whose names mean something in the selected frame, with its value as text.
    pub(super) fn displayed(&self, limit: usize) -> impl Iterator<Item = (&Display, String)> {
        let frame = self.frame();
        self.displays.all.iter().filter_map(move |display| {
            self.scope(&frame).check_names(&self.parse(&display.text).ok()?).ok()?;
            let shown = self.show_expression(&display.text, display.format, limit);
            Some((display, shown.unwrap_or_else(|reason| format!("<{reason}>"))))
        })
    }

    pub(super) fn describe_displays(&self) -> String {
        let line =
            |(it, value): (&Display, String)| format!("{}: {} = {value}", it.number, it.text);
        self.displayed(super::print::LONG_VALUE).map(line).collect::<Vec<_>>().join("\n")
    }
}
