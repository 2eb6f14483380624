//! The state in which a program starts: stack, heap, arguments and registers.
//!
//! The boot code that an executable carries for other hosts sets up the same state, so that a
//! cross-check can compare registers from the first instruction.

use std::ffi::OsString;

use rvkit_isa::{Dialect, Reg, boot};

use super::System;
use super::space::Space;
use crate::{BadAddress, Cpu, Image, Memory, PAGE_SIZE, Perms};

/// The auxiliary vector's key for the size of a page.
const AT_PAGESZ: u32 = 6;

/// A memory limit that is lower than this is meant for the heap alone.
const ALWAYS_LOADABLE: u64 = 16 << 20;

impl System {
    /// Prepares a machine whose segments are loaded and whose pc is at the ELF entry.
    pub(crate) fn start(
        &mut self,
        image: &Image,
        cpu: &mut Cpu,
        memory: &mut Memory,
    ) -> Result<(), String> {
        self.dialect = image.dialect();
        let layout = boot::Layout::new(self.dialect, image.note().target);
        if let Some(entry) = past_boot_code(memory, cpu.pc) {
            cpu.pc = entry;
        }

        let loaded: u64 = image.segments().iter().map(|segment| u64::from(segment.size)).sum();
        if loaded > self.options.max_memory.max(ALWAYS_LOADABLE) {
            return Err(format!(
                "its code and data take {loaded} bytes, more than its memory limit"
            ));
        }

        let size = self.options.stack_size.min(layout.stack_top / 2).next_multiple_of(PAGE_SIZE);
        let stack = layout.stack_top - size..layout.stack_top;
        if !memory.is_free(stack.start, size) {
            return Err(format!("a segment lies where the stack goes, at {stack:#010x?}"));
        }
        memory.map(stack.start, size, Perms::RW).map_err(|error| error.to_string())?;
        map_around_segments(memory, layout.always_mapped.start, layout.always_mapped.end)?;

        let end = image.end().checked_next_multiple_of(layout.heap_alignment);
        let heap = end.ok_or("a segment leaves no room for the heap")?.max(layout.lowest_heap);
        let max_memory = self.options.max_memory;
        self.state.space = Space::new(memory, heap, layout.always_mapped.end, stack, max_memory);

        cpu.set_reg(Reg::SP, layout.sp);
        cpu.set_reg(Reg::GP, layout.gp);
        let args = &self.options.args[..];
        let pushed = match layout.arguments {
            boot::Arguments::None => Ok(()),
            boot::Arguments::OnStack => push_for_linux(cpu, memory, args),
            boot::Arguments::InRegisters { skipped } => {
                push_for_teaching(cpu, memory, args.get(skipped..).unwrap_or_default())
            }
        };
        pushed.map_err(|_| "its arguments do not fit on the stack".into())
    }

    /// The dialect of the program that was started.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }
}

/// The program's own first instruction, if `entry` is that of boot code for other hosts.
fn past_boot_code(memory: &Memory, entry: u32) -> Option<u32> {
    let word_before = |bytes| memory.read_u32(entry.checked_sub(bytes)?).ok();
    word_before(4).filter(|_| word_before(8) == Some(boot::MARK))
}

/// Makes `start..end` usable, and leaves what is loaded there as it is.
fn map_around_segments(memory: &mut Memory, start: u32, end: u32) -> Result<(), String> {
    let loaded: Vec<_> = memory.regions().filter(|region| region.start < end).collect();
    let gaps = loaded.iter().map(|region| (region.start, region.end.min(end.into()) as u32));
    let mut next = start;
    for (gap_end, resume) in gaps.chain([(end, end)]) {
        let len = gap_end.saturating_sub(next);
        memory.map(next, len, Perms::RW).map_err(|error| error.to_string())?;
        next = next.max(resume);
    }
    Ok(())
}

/// Puts argc at `sp`, then argv, an empty environment and the auxiliary vector.
fn push_for_linux(cpu: &mut Cpu, memory: &mut Memory, args: &[OsString]) -> Result<(), BadAddress> {
    let mut words = vec![args.len() as u32];
    words.extend(push_strings(cpu, memory, args)?);
    words.extend([0, 0, AT_PAGESZ, PAGE_SIZE, 0, 0]);
    push_words(cpu, memory, &words)
}

/// Puts argc in `a0` and argv in `a1`, if there are arguments.
fn push_for_teaching(
    cpu: &mut Cpu,
    memory: &mut Memory,
    args: &[OsString],
) -> Result<(), BadAddress> {
    if !args.is_empty() {
        let mut words = push_strings(cpu, memory, args)?;
        words.push(0);
        push_words(cpu, memory, &words)?;
        cpu.set_reg(Reg::A0, args.len() as u32);
        cpu.set_reg(Reg::A1, cpu.reg(Reg::SP));
    }
    Ok(())
}

/// Pushes the strings, the first lowest, and returns their addresses.
fn push_strings(
    cpu: &mut Cpu,
    memory: &mut Memory,
    args: &[OsString],
) -> Result<Vec<u32>, BadAddress> {
    let mut addresses = vec![0; args.len()];
    for (address, arg) in addresses.iter_mut().zip(args).rev() {
        *address = cpu.reg(Reg::SP).saturating_sub(arg.len() as u32 + 1);
        memory.write(*address, arg.as_encoded_bytes())?;
        cpu.set_reg(Reg::SP, *address);
    }
    Ok(addresses)
}

fn push_words(cpu: &mut Cpu, memory: &mut Memory, words: &[u32]) -> Result<(), BadAddress> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    cpu.set_reg(Reg::SP, cpu.reg(Reg::SP).saturating_sub(bytes.len() as u32) & !15);
    memory.write(cpu.reg(Reg::SP), &bytes)
}
