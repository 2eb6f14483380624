//! A RISC-V assembler and linker for GNU, RARS, Ripes and Venus source.
//!
//! [`assemble`] turns text into [`Object`]s, and [`items::assemble`] does the same for a compiler's
//! typed items. [`link()`] makes an ELF executable of them.

mod builder;
mod constant;
mod disasm;
mod dwarf;
mod elf;
mod format;
mod imports;
pub mod items;
mod layout;
pub mod limits;
pub mod link;
mod names;
mod object;
mod text;
mod value;

pub use crate::disasm::disassemble;
pub use crate::dwarf::Output as DwarfOutput;
pub use crate::elf::{Archive, elf_width};
pub use crate::format::format;
pub use crate::link::{Input, LinkOptions, Linked, link};
pub use crate::object::Object;
pub use crate::text::{
    Assembly, COMMON_DIRECTIVES, Options, ReadFile, WrittenInstruction, assemble, assemble_str,
    assemble_str_at, is_mnemonic, mnemonics,
};
