//! The screen of rvkit's terminal debugger.
//!
//! It keeps no state of the run: every key that moves or changes the program becomes one of the
//! debugger's commands, and what each pane shows comes from [`rvkit_debug::panes`]. This crate
//! only shares out the screen, gives text its styles, and reads keys.

mod app;
mod draw;
mod help;
mod keys;
mod layout;
pub mod live;
mod prompt;
mod screen;
mod terminal;
mod theme;

pub use app::{App, Host, Rebuild};
pub use keys::key_help;
pub use screen::Screen;
pub use terminal::run;
pub use theme::Theme;
