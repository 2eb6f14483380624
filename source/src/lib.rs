//! Source text, places in it, and the diagnostics that point at them. Every parser and the
//! debugger share these.

mod diagnostic;
mod text;

pub use diagnostic::*;
pub use text::*;
