//! ELF files and archives, in and out.

mod archive;
mod read;
mod relocatable;
pub(crate) mod writer;

pub use self::archive::Archive;
pub use self::read::elf_width;
pub(crate) use self::read::{DAMAGED, has_compressed, is_mapping_symbol, parse};
