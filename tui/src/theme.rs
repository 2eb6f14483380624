//! The styles of the screen.

use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use rvkit_debug::panes::{self, Role, Row};

/// Styles that suit light and dark terminals alike: they set no background, and use only those of
/// the terminal's own colours that read well on both. Nothing is told by colour alone.
#[derive(Clone, Copy, Debug)]
pub struct Theme {
    color: bool,
}

impl Theme {
    /// With colours, or with only bold, faint and reversed text.
    pub fn new(color: bool) -> Self {
        Self { color }
    }

    /// With colours, unless `NO_COLOR` is set.
    pub fn from_environment() -> Self {
        Self::new(std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()))
    }

    pub(crate) fn style(self, role: Role) -> Style {
        let tint = |tint: Color| if self.color { Style::new().fg(tint) } else { Style::new() };
        match role {
            Role::Plain => Style::new(),
            Role::Faint | Role::Comment => Style::new().dim(),
            Role::Strong => Style::new().bold(),
            Role::Name => tint(Color::Cyan),
            Role::Present => tint(Color::Green).bold(),
            Role::Changed => tint(Color::Magenta).bold(),
            Role::Problem => tint(Color::Red).bold(),
            Role::Keyword => tint(Color::LightBlue),
            Role::Literal => tint(Color::Yellow),
            Role::Pixels(colors) if self.color => {
                let [shape, rest] = colors.map(|[red, green, blue]| Color::Rgb(red, green, blue));
                Style::new().fg(shape).bg(rest)
            }
            Role::Pixels(_) => Style::new(),
        }
    }

    /// The style of a key, and of the focused pane's title.
    pub(crate) fn accent(self) -> Style {
        self.style(Role::Name).bold()
    }

    pub(crate) fn span(self, span: &panes::Span) -> Span<'static> {
        Span::styled(span.text.clone(), self.style(span.role))
    }

    pub(crate) fn line(self, row: &Row) -> Line<'static> {
        let emphasis = if row.is_emphasized { Style::new().bold() } else { Style::new() };
        Line::from_iter(row.spans.iter().map(|span| self.span(span).patch_style(emphasis)))
    }
}
