//! ELF files and archives, in and out.

mod read;
mod relocatable;
pub(crate) mod writer;

pub use self::read::Archive;
pub(crate) use self::read::{DAMAGED, is_mapping_symbol, parse};
