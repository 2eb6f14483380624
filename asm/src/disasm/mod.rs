//! An ELF file as GNU source that assembles back to the same bytes.
//!
//! Each instruction is shown in a form whose size is fixed, with its address and word beside it.

mod code;
mod listing;

use std::fmt::{self, Display, Formatter};

use object::elf;
use rvkit_isa::{Inst, Op};

use self::listing::{Listing, Part};
use crate::items::{Quoted, Spelled};

/// The width of a line before its comment.
const CODE_WIDTH: usize = 43;

/// The loaded sections of an executable or an object file, or why `bytes` is neither.
pub fn disassemble(bytes: &[u8]) -> Result<String, String> {
    Ok(Listing::read(bytes)?.to_string())
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "# rvkit: dialect gnu\n        .option norelax")?;
        if self.has(|op| op.vector_shape().is_some()) {
            writeln!(f, "        .option arch, +zve32x")?;
        }
        if self.is_teaching {
            let word = Inst::new(Op::TeachingEcall).encode();
            writeln!(f, "\n# Here `ecall` is a teaching dialect's call, and `scall` is Linux's.")?;
            writeln!(f, "        .macro  ecall\n        .insn   {word:#x}\n        .endm")?;
        }
        self.declarations.iter().try_for_each(|line| writeln!(f, "        {line}"))?;
        self.parts.iter().try_for_each(|part| self.write_part(f, part))
    }
}

impl Listing<'_> {
    fn write_part(&self, f: &mut Formatter<'_>, part: &Part) -> fmt::Result {
        let flags = [
            (elf::SHF_ALLOC, 'a'),
            (elf::SHF_WRITE, 'w'),
            (elf::SHF_EXECINSTR, 'x'),
            (elf::SHF_TLS, 'T'),
        ];
        let flags: String = flags
            .iter()
            .filter(|(flag, _)| part.attributes.has(*flag))
            .map(|(_, letter)| letter)
            .collect();
        // Nothing refers to a section of an executable by name, so the linker must be told to keep it.
        let is_plain = matches!(part.name, ".text" | ".data" | ".rodata" | ".bss");
        let retain = if self.is_linked && !is_plain { "R" } else { "" };
        let kind = if part.attributes.is_zeroed() { ", @nobits" } else { "" };
        writeln!(f, "\n        .section {}, \"{flags}{retain}\"{kind}", Spelled(part.name))?;
        writeln!(f, "        .balign {}", part.alignment)?;
        let mut offset = 0;
        loop {
            for label in part.labels.get(&offset).into_iter().flatten() {
                if let Some(directive) = label.binding {
                    writeln!(f, "\n        {directive:7} {}", Spelled(&label.name))?;
                }
                writeln!(f, "{}:", Spelled(&label.name))?;
            }
            if offset == part.size {
                return Ok(());
            }
            let next_label =
                part.labels.range(offset + 1..).next().map_or(part.size, |(&at, _)| at);
            let line = self
                .instruction(part, offset, next_label)
                .unwrap_or_else(|| self.data(part, offset, next_label));
            let (address, text) =
                (part.address.wrapping_add(offset), format!("        {}", line.text));
            writeln!(f, "{text:CODE_WIDTH$} # {address:08x}{}", line.remark)?;
            offset += line.size;
        }
    }

    /// As much data as reads well on one line, from `offset` and before `end`.
    fn data(&self, part: &Part, offset: u32, end: u32) -> Line {
        let line = |size, text| Line { size, text, remark: String::new() };
        if let Some((size, value)) =
            self.relocated_datum(part, offset).filter(|(size, _)| offset + size <= end)
        {
            return line(size, format!(".{size}byte  {value}"));
        }
        let end = part.relocations.range(offset + 1..end).next().map_or(end, |(&at, _)| at);
        let Some(bytes) = part.bytes.get(offset as usize..end as usize) else {
            return line(end - offset, format!(".zero   {}", end - offset));
        };
        let is_aligned = part.address.wrapping_add(offset).is_multiple_of(4);
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count() as u32;
        if zeros >= 8 && is_aligned {
            return line(zeros & !3, format!(".zero   {}", zeros & !3));
        }
        let is_text = |byte: &&u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
        let text = &bytes[..bytes.iter().take(64).take_while(is_text).count()];
        if !part.attributes.is_code() && (text.len() >= 4 || text.len() >= 2 && !is_aligned) {
            let is_terminated = bytes.get(text.len()) == Some(&0);
            let directive = if is_terminated { ".string" } else { ".ascii " };
            return line(
                text.len() as u32 + u32::from(is_terminated),
                format!("{directive} {}", Quoted(text)),
            );
        }
        if let Some(&word) = bytes.first_chunk().filter(|_| is_aligned) {
            let word = u32::from_le_bytes(word);
            let what = match part.attributes.is_code() {
                true => rvkit_isa::foreign_extension(word).map(str::to_owned),
                false => self.describe(word),
            };
            let remark = what.map_or(String::new(), |what| format!("  {what}"));
            return Line { size: 4, text: format!(".word   {word:#010x}"), remark };
        }
        let to_alignment = 4 - part.address.wrapping_add(offset) as usize % 4;
        let values: Vec<String> =
            bytes.iter().take(to_alignment).map(|byte| format!("{byte:#04x}")).collect();
        line(values.len() as u32, format!(".byte   {}", values.join(", ")))
    }

    /// The size and the expression of a datum that an object leaves to the linker.
    fn relocated_datum(&self, part: &Part, offset: u32) -> Option<(u32, String)> {
        match part.relocations.get(&offset)?.as_slice() {
            [only] if only.kind == elf::R_RISCV_32 => Some((4, only.target.to_string())),
            [plus, minus] => {
                let size = match (plus.kind, minus.kind) {
                    (elf::R_RISCV_ADD8, elf::R_RISCV_SUB8) => 1,
                    (elf::R_RISCV_ADD16, elf::R_RISCV_SUB16) => 2,
                    (elf::R_RISCV_ADD32, elf::R_RISCV_SUB32) => 4,
                    _ => return None,
                };
                Some((size, format!("{}-({})", plus.target, minus.target)))
            }
            _ => None,
        }
    }
}

/// One line of the listing, and the bytes that it covers.
struct Line {
    size: u32,
    text: String,
    /// What follows the address in the comment.
    remark: String,
}
