//! Reading the instructions of one program.

use std::ops::Range;

use rvkit_isa::{Address, Inst, JumpKind, Xlen};
use rvkit_sim::Memory;

/// Decodes instructions as a program's ELF header says that they are encoded.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decoder {
    /// The width of the registers.
    pub xlen: Xlen,
    /// Whether the program has compressed instructions.
    pub compressed: bool,
}

impl Decoder {
    /// Instructions start at multiples of this.
    pub fn alignment(self) -> u32 {
        if self.compressed { 2 } else { 4 }
    }

    /// The bits of the instruction at `pc`: 16 or 32 of them.
    pub fn bits(self, memory: &Memory, pc: Address) -> Option<u32> {
        let bits = memory.read_instruction(pc).ok()?;
        if self.size(bits) == 2 { Some(bits & 0xffff) } else { memory.read_u32(pc).ok() }
    }

    /// The instruction at `pc`, if there is one.
    pub fn at(self, memory: &Memory, pc: Address) -> Option<Inst> {
        Inst::decode_at(self.bits(memory, pc)?, self.xlen)
    }

    /// The address of the call that returns to `link`, if there is one before it.
    pub fn call_before(self, memory: &Memory, link: Address) -> Option<Address> {
        let is_call = |&site: &Address| {
            self.at(memory, site)
                .is_some_and(|it| it.jump_kind() == Some(JumpKind::Call) && it.next(site) == link)
        };
        [4, 2].into_iter().map(|size| link.wrapping_sub(size)).find(is_call)
    }

    /// Where each instruction of `code` starts, or each word that is none.
    pub fn addresses(self, memory: &Memory, code: Range<Address>) -> impl Iterator<Item = Address> {
        let next =
            move |&pc: &Address| pc.checked_add(self.size(self.bits(memory, pc).unwrap_or(0)));
        std::iter::successors(Some(code.start), next).take_while(move |&pc| pc < code.end)
    }

    /// The instructions in `bytes`, which lie at `start`, with their addresses.
    pub fn all(self, start: Address, bytes: &[u8]) -> impl Iterator<Item = (Address, Inst)> {
        let mut offset = 0;
        let words = std::iter::from_fn(move || {
            let rest = bytes.get(offset..).filter(|rest| rest.len() >= 2)?;
            let bits = u32::from_le_bytes(std::array::from_fn(|n| *rest.get(n).unwrap_or(&0)));
            let pc = start.wrapping_add(offset as u32);
            offset += self.size(bits) as usize;
            Some((pc, bits))
        });
        words.filter_map(move |(pc, bits)| Some((pc, Inst::decode_at(bits, self.xlen)?)))
    }

    /// The bytes that a listing gives to what begins with `bits`.
    pub fn size(self, bits: u32) -> u32 {
        Inst::size_of(bits).max(self.alignment())
    }
}
