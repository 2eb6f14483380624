//! The state in which a program starts: stack, heap, arguments and registers.
//!
//! The boot code that an executable carries for other hosts sets up the same state, so that a
//! cross-check can compare registers from the first instruction.

use std::ops::Range;

use rvkit_isa::{Address, Dialect, Reg, boot};

use super::space::Space;
use super::{System, arguments};
use crate::hart::Cpu;
use crate::image::Image;
use crate::memory::{Memory, PAGE_SIZE, Perms};

/// Code and data of up to this size always load. A lower `--max-memory` limits only the heap.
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
        self.linux_code.clone_from(&image.note().linux_code);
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
        // `-Ttext=0x80000000` puts the ELF's headers in the page before, where the stack would end.
        let lowered = if memory.is_free(layout.stack_top - 1, 1) { 0 } else { PAGE_SIZE };
        let stack = layout.stack_top - lowered - size..layout.stack_top - lowered;
        if !memory.is_free(stack.start, size) {
            return Err(format!("a segment lies where the stack goes, at {stack:#010x?}"));
        }
        memory.map(stack.start, size, Perms::RW).map_err(|error| error.to_string())?;
        map_around_segments(memory, layout.always_mapped.clone())?;
        if layout.low_memory_end > 0 {
            let lowest = image.segments().iter().map(|segment| segment.address);
            let lowest = lowest.fold(self.dialect.memory_map().text, Address::min);
            self.null_guard = 0..own_code_size(image).min(lowest);
            map_around_segments(
                memory,
                self.null_guard.end & !(PAGE_SIZE - 1)..layout.low_memory_end,
            )?;
            memory.set_null_guard(self.null_guard.end);
        }

        self.attach_board(image, cpu, memory)?;

        let end = image.end().checked_next_multiple_of(layout.heap_alignment);
        let heap = end.ok_or("a segment leaves no room for the heap")?.max(layout.lowest_heap);
        let max_memory = self.options.max_memory;
        // The heap may begin in a board's memory.
        let mapped = memory.region_at(heap).and_then(|region| region.end.try_into().ok());
        let always_mapped = layout.always_mapped.end.max(mapped.unwrap_or(0));
        self.state.space = Space::new(memory, heap, always_mapped, stack, max_memory);
        if self.board.is_flat() {
            return Ok(());
        }

        cpu.set_value(Reg::SP, (layout.sp - lowered).into());
        cpu.set_value(Reg::GP, layout.gp.into());
        arguments::pass(layout.arguments, &self.options.args, image, cpu, memory)
            .map_err(|_| "its arguments do not fit on the stack".into())
    }

    /// The dialect of the program that was started.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The dialect that an `ecall` at `pc` follows. The runtime and compiled code make Linux's
    /// calls, even in a teaching program.
    #[inline]
    pub fn dialect_at(&self, pc: Address) -> Dialect {
        let is_linux = self.linux_code.iter().any(|code| code.contains(&pc));
        if is_linux { Dialect::default() } else { self.dialect }
    }

    /// The addresses at which the program's own tool would keep its code. They fault here, though
    /// the low addresses after them are memory.
    pub fn null_guard(&self) -> Range<Address> {
        self.null_guard.clone()
    }
}

/// The bytes of code that the program has, apart from the runtime's.
fn own_code_size(image: &Image) -> u32 {
    let code = image.segments().iter().filter(|segment| segment.perms.allows(Perms::X));
    let all = code.fold(0u32, |sum, segment| sum.saturating_add(segment.size));
    image.note().linux_code.iter().fold(all, |rest, code| rest.saturating_sub(code.len() as u32))
}

/// The program's own first instruction, if `entry` is that of boot code for other hosts.
fn past_boot_code(memory: &Memory, entry: u32) -> Option<u32> {
    let word_before = |bytes| memory.read_u32(entry.checked_sub(bytes)?).ok();
    word_before(4).filter(|_| word_before(8) == Some(boot::MARK))
}

/// Makes `addresses` usable, and leaves what is loaded there as it is.
fn map_around_segments(memory: &mut Memory, addresses: Range<Address>) -> Result<(), String> {
    let Range { start, end } = addresses;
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
