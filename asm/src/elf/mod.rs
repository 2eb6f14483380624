//! ELF files and archives, in and out.

mod archive;
mod read;
mod relocatable;
pub(crate) mod writer;

pub use self::archive::Archive;
pub(crate) use self::read::{DAMAGED, is_mapping_symbol, parse};
