//! How a program is handed its arguments: as Linux lays them on the stack, or as a teaching tool
//! does.

use std::ffi::OsString;

use rvkit_isa::dialect::Arguments;
use rvkit_isa::{Address, Reg};

use crate::hart::Cpu;
use crate::image::Image;
use crate::memory::{BadAddress, Memory, PAGE_SIZE};

/// The keys of Linux's auxiliary vector.
const AT_NULL: u32 = 0;
const AT_PHDR: u32 = 3;
const AT_PHENT: u32 = 4;
const AT_PHNUM: u32 = 5;
const AT_PAGESZ: u32 = 6;
const AT_ENTRY: u32 = 9;
const AT_SECURE: u32 = 23;
const AT_RANDOM: u32 = 25;

/// What `AT_RANDOM` points at. It is fixed, so that runs repeat.
const STACK_CANARY_SEED: [u8; 16] =
    *b"\x00\x9e\x37\x79\xb9\x7f\x4a\x7c\x15\xf3\x9c\xc0\x60\x5c\xed\xc8";

/// Puts `args` on the stack, which starts at `sp`, and sets the registers that tell of them.
pub(super) fn pass(
    how: Arguments,
    args: &[OsString],
    image: &Image,
    cpu: &mut Cpu,
    memory: &mut Memory,
) -> Result<(), BadAddress> {
    let mut stack = Stack { top: cpu.reg(Reg::SP), memory };
    match how {
        Arguments::OnStack => stack.push_for_linux(args, image)?,
        Arguments::InRegisters { skipped, strings_end, pushes_count } if args.len() > skipped => {
            let (args, sp) = (&args[skipped..], stack.top);
            stack.top = strings_end;
            let mut table = stack.push_strings(args.iter())?;
            table.push(0);
            stack.top = (stack.top & !3).min(sp + 4);
            // RARS's pointers have 32 bits on RV64 too.
            cpu.set_value(Reg::A1, stack.push_numbers(&table, 4, 4)?.into());
            cpu.set_value(Reg::A0, args.len() as u64);
            if pushes_count {
                stack.push_numbers(&[args.len() as u32], 4, 4)?;
            }
        }
        Arguments::InRegisters { .. } | Arguments::None => {}
    }
    cpu.set_value(Reg::SP, stack.top.into());
    Ok(())
}

struct Stack<'a> {
    top: Address,
    memory: &'a mut Memory,
}

impl Stack<'_> {
    /// From the top of the stack: argc, argv, an empty environment and the auxiliary vector.
    fn push_for_linux(&mut self, args: &[OsString], image: &Image) -> Result<(), BadAddress> {
        let mut numbers = vec![args.len() as u32];
        numbers.extend(self.push_strings(args.iter().rev())?.iter().rev());
        numbers.extend([0, 0, AT_PAGESZ, PAGE_SIZE]);
        // glibc finds its thread-local data through the program headers, so a file that does not
        // load them has no such library, and needs no more.
        if let Some(headers) = image.program_headers() {
            let auxiliary = [
                [AT_PHDR, headers.address],
                [AT_PHENT, headers.entry_size.into()],
                [AT_PHNUM, headers.count.into()],
                [AT_ENTRY, image.entry],
                [AT_SECURE, 0],
                [AT_RANDOM, self.push(&STACK_CANARY_SEED, 1)?],
            ];
            numbers.extend(auxiliary.as_flattened());
        }
        numbers.extend([AT_NULL, 0]);
        self.push_numbers(&numbers, image.arch().xlen.bytes() as usize, 16).map(drop)
    }

    /// Pushes each with a NUL, and gives their addresses.
    fn push_strings<'s>(
        &mut self,
        strings: impl Iterator<Item = &'s OsString>,
    ) -> Result<Vec<Address>, BadAddress> {
        strings.map(|text| self.push(&[text.as_encoded_bytes(), b"\0"].concat(), 1)).collect()
    }

    /// Pushes an array whose items have `size` bytes.
    fn push_numbers(
        &mut self,
        numbers: &[u32],
        size: usize,
        alignment: u32,
    ) -> Result<Address, BadAddress> {
        let bytes = |&number| u64::from(number).to_le_bytes().into_iter().take(size);
        self.push(&numbers.iter().flat_map(bytes).collect::<Vec<_>>(), alignment)
    }

    fn push(&mut self, bytes: &[u8], alignment: u32) -> Result<Address, BadAddress> {
        let len = bytes.len().try_into().unwrap_or(u32::MAX);
        self.top = self.top.saturating_sub(len) & !(alignment - 1);
        self.memory.write(self.top, bytes).map(|()| self.top)
    }
}
