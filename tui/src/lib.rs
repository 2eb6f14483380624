//! The screen of rvkit's terminal debugger.
//!
//! It keeps no state of the run: every key that moves or changes the program becomes one of the
//! debugger's commands, and every pane is drawn afresh from the debugger.

mod app;
mod draw;
mod keys;
mod layout;
mod panes;
mod prompt;
mod screen;
mod terminal;
mod theme;

pub use app::{App, Host, Rebuild};
pub use keys::key_help;
pub use screen::Screen;
pub use terminal::run;
pub use theme::Theme;
