//! An ELF file as GNU source that assembles back to the same bytes.
//!
//! No instruction is shown as a pseudo-instruction that could assemble to another size. Each is
//! printed with its address and bits beside it.

mod code;
mod data;
mod listing;

use std::fmt::{self, Display, Formatter, Write};

use object::elf;
use rvkit_isa::{Arch, Extension, Inst};

use self::listing::{Listing, Section};
use crate::items::{INDENT, Spelled};
use crate::object::is_plain_section;

/// The width of an instruction or a directive, before its comment.
const CODE_WIDTH: usize = 35;

/// The loaded sections of an executable or an object file, or why `bytes` is neither.
pub fn disassemble(bytes: &[u8]) -> Result<String, String> {
    Ok(Listing::read(bytes)?.to_string())
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // The heading names the extensions that turn up, so it is written last.
        let (mut body, mut line) = (String::new(), Line::default());
        for section in &self.sections {
            self.write_heading(&mut body, section)?;
            self.write_contents(&mut body, section, &mut line)?;
        }
        writeln!(f, "# rvkit: dialect gnu\n        .option norelax")?;
        let arch = self.arch.union(Arch::RV32IM).union(line.needs);
        if arch != Arch::RV32IM {
            writeln!(f, "        .attribute arch, \"{}\"", arch.with_versions())?;
        }
        if arch.has(Extension::C) {
            writeln!(f, "        .option exact")?;
        }
        self.declarations.iter().try_for_each(|line| writeln!(f, "        {line}"))?;
        f.write_str(&body)
    }
}

impl Listing<'_> {
    fn write_heading(&self, f: &mut String, section: &Section) -> fmt::Result {
        let flags = [
            (elf::SHF_ALLOC, 'a'),
            (elf::SHF_WRITE, 'w'),
            (elf::SHF_EXECINSTR, 'x'),
            (elf::SHF_TLS, 'T'),
        ];
        let flags: String = flags
            .iter()
            .filter(|(flag, _)| section.attributes.has(*flag))
            .map(|(_, letter)| letter)
            .collect();
        // Nothing refers to a section of an executable by name, so the linker must be told to keep
        // it.
        let retain = if self.is_linked && !is_plain_section(section.name) { "R" } else { "" };
        let kind = if section.attributes.is_zeroed() { ", @nobits" } else { "" };
        writeln!(f, "\n        .section {}, \"{flags}{retain}\"{kind}", Spelled(section.name))?;
        // Code is padded to a multiple of its alignment, which a linker's output need not be.
        let is_unpadded =
            section.attributes.is_code() && !section.size.is_multiple_of(section.alignment);
        let alignment = if is_unpadded { self.arch.code_alignment() } else { section.alignment };
        writeln!(f, "        .balign {alignment}")
    }

    fn write_contents(&self, f: &mut String, section: &Section, line: &mut Line) -> fmt::Result {
        let mut offset = 0;
        let labelled = section.labels.iter().map(|(&at, labels)| (at, labels.as_slice()));
        for (end, labels) in labelled.chain([(section.size, &[][..])]) {
            while offset < end {
                line.text.clear();
                line.remark.clear();
                let size = match self.instruction(section, offset, end, line) {
                    Some(size) => size,
                    None => self.data(section, offset, end, line),
                };
                line.write(f, section.address.wrapping_add(offset))?;
                offset += size;
            }
            for label in labels {
                if let Some(directive) = label.binding {
                    writeln!(f, "\n{INDENT}{directive:7} {}", Spelled(&label.name))?;
                }
                writeln!(f, "{}:", Spelled(&label.name))?;
            }
        }
        Ok(())
    }
}

/// One line of the listing, which is all ASCII. Its buffers serve every line.
#[derive(Default)]
struct Line {
    text: String,
    /// What follows the address in the comment.
    remark: String,
    /// The last instruction so far, and its address.
    previous: Option<(Inst, u32)>,
    /// The extensions of all the instructions so far.
    needs: Arch,
}

impl Line {
    fn push(&mut self, text: impl Display) {
        write!(self.text, "{text}").expect("a string takes any text");
    }

    fn add_remark(&mut self, remark: impl Display) {
        write!(self.remark, "  {remark}").expect("a string takes any text");
    }

    fn write(&mut self, f: &mut String, address: u32) -> fmt::Result {
        self.pad(CODE_WIDTH);
        writeln!(f, "{INDENT}{} # {address:08x}{}", self.text, self.remark)
    }

    /// Several times as fast as a width in a format string, which writes a blank at a time.
    fn pad(&mut self, width: usize) {
        const BLANKS: &str = "                                   ";
        self.text += &BLANKS[..width.saturating_sub(self.text.len())];
    }
}
