//! The memory in which RISC-V's architecture tests leave their results.

use std::num::NonZeroU8;

use rvkit_isa::Address;
use rvkit_sim::{Image, Memory};

use super::Error;

pub(super) struct Signature {
    start: Address,
    len: u32,
    line_bytes: usize,
}

impl Signature {
    pub fn of(image: &Image, line_bytes: NonZeroU8) -> Result<Signature, Error> {
        let labels = image.symbol("begin_signature").zip(image.symbol("end_signature"));
        let (start, end) = labels.filter(|(start, end)| start <= end).ok_or(Error::NoSignature)?;
        Ok(Signature { start, len: end - start, line_bytes: line_bytes.get().into() })
    }

    /// As Spike writes it: a little-endian number a line, the last one filled up with zeros.
    pub fn text(&self, memory: &Memory) -> Result<Vec<u8>, Error> {
        let mut bytes = memory.read_vec(self.start, self.len).map_err(|_| Error::NoSignature)?;
        bytes.resize(bytes.len().next_multiple_of(self.line_bytes), 0);
        let line = |chunk: &[u8]| {
            chunk.iter().rev().map(|byte| format!("{byte:02x}")).collect::<String>() + "\n"
        };
        Ok(bytes.chunks(self.line_bytes).map(line).collect::<String>().into())
    }
}
