//! The two commands of Edinburgh's Compiling Techniques course.

mod choco_opt;
mod interpreter;

pub use self::choco_opt::{Passes, Request, choco_opt};
pub use self::interpreter::interpret;
