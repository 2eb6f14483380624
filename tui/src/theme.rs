//! The styles of the screen.

use ratatui::style::{Color, Style};

/// Styles that suit light and dark terminals alike: they set no background, and use only those of
/// the terminal's own colours that read well on both. Nothing is told by colour alone.
#[derive(Clone, Copy, Debug)]
pub struct Theme {
    pub(crate) faint: Style,
    pub(crate) strong: Style,
    pub(crate) name: Style,
    pub(crate) present: Style,
    pub(crate) changed: Style,
    pub(crate) trouble: Style,
    pub(crate) cursor: Style,
}

impl Theme {
    /// With colours, or with only bold, faint and reversed text.
    pub fn new(color: bool) -> Self {
        let tint = |tint: Color| if color { Style::new().fg(tint) } else { Style::new() };
        Self {
            faint: Style::new().dim(),
            strong: Style::new().bold(),
            name: tint(Color::Cyan),
            present: tint(Color::Green).bold(),
            changed: tint(Color::Magenta).bold(),
            trouble: tint(Color::Red).bold(),
            cursor: Style::new().reversed(),
        }
    }

    /// With colours, unless `NO_COLOR` is set.
    pub fn from_environment() -> Self {
        Self::new(std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()))
    }
}
