//! The timing model in view: a diagram of the pipeline, and a log of the caches' accesses.

mod cache_log;
mod diagram;
mod events;
mod html;

pub use cache_log::CacheLog;
pub use diagram::{Column, Diagram, Mark, Row};
pub use events::{Event, EventKind};
