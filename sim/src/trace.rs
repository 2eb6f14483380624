//! A log of every instruction, in the format of `spike --log-commits`.

use std::io::{self, Write};
use std::ops::ControlFlow;

use rvkit_isa::{Class, Extension, Op, Reg};

use crate::hart::{Access, Privilege};
use crate::observer::{Observer, RegisterWrite, Step};

const BUFFER_SIZE: usize = 1 << 16;

/// An observer that writes a line for each instruction:
///
/// ```text
/// core   0: 0 0x00010078 (0x00012503) x10 0x00000001 mem 0x7ffffff0
/// ```
///
/// The digit after the colon is the privilege mode that it ran in. A line shows the
/// scalar register that was written, the address of a load, and the address and value of a store.
pub struct Trace<W: Write> {
    sink: W,
    buffer: Vec<u8>,
    error: Option<io::Error>,
}

impl<W: Write> Trace<W> {
    /// A trace into `sink`, which needs no buffer of its own.
    pub fn new(sink: W) -> Self {
        Self { sink, buffer: Vec::with_capacity(BUFFER_SIZE + Line::CAPACITY), error: None }
    }

    /// Writes what is buffered. An error in writing stops the run, and is returned here.
    pub fn finish(mut self) -> io::Result<W> {
        self.error.map_or(Ok(()), Err)?;
        self.sink.write_all(&self.buffer)?;
        self.sink.flush()?;
        Ok(self.sink)
    }

    #[cold]
    fn drain(&mut self) -> ControlFlow<()> {
        self.error = self.error.take().or_else(|| self.sink.write_all(&self.buffer).err());
        self.buffer.clear();
        if self.error.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl<W: Write> Observer for Trace<W> {
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        let start = self.buffer.len();
        self.buffer.extend_from_slice(&[0; Line::CAPACITY]);
        let mut line = Line { bytes: &mut self.buffer[start..], len: 0 };
        let xlen_digits = 2 * step.cpu.xlen().bytes();
        let mode = if step.inst.op == Op::Mret { Privilege::Machine } else { step.cpu.privilege() };
        line.text(if mode == Privilege::Machine { b"core   0: 3 0x" } else { b"core   0: 0 0x" });
        line.hex(step.pc.into(), xlen_digits);
        line.text(b" (0x");
        // Only a fence has bits that decoding drops.
        let class = step.inst.op.class();
        let in_memory = (class == Class::Fence).then(|| step.memory.read_u32(step.pc));
        let bits = in_memory.and_then(Result::ok).unwrap_or(step.inst.encode());
        line.hex(bits.into(), 2 * step.inst.size());
        line.text(b")");
        if let Some(RegisterWrite { reg, new, .. }) = step.write {
            line.register(reg);
            let float_digits = || if step.cpu.arch().has(Extension::D) { 16 } else { 8 };
            line.hex(new, if reg.is_float() { float_digits() } else { xlen_digits });
        }
        if let Some(Access { address, size, store, value }) = step.access {
            // An atomic update is a load and a store.
            let loads_too =
                store && class == Class::Atomic && !matches!(step.inst.op, Op::ScW | Op::ScD);
            for _ in 0..=usize::from(loads_too) {
                line.text(b" mem 0x");
                line.hex(address.into(), xlen_digits);
            }
            if store {
                line.text(b" 0x");
                line.hex(value, 2 * if matches!(class, Class::Vector(_)) { 4 } else { size });
            }
        }
        line.text(b"\n");
        let end = start + line.len;
        self.buffer.truncate(end);
        if end >= BUFFER_SIZE { self.drain() } else { ControlFlow::Continue(()) }
    }
}

/// A line being written. `write!` would take most of a traced run's time.
struct Line<'a> {
    bytes: &'a mut [u8],
    len: usize,
}

impl Line<'_> {
    const CAPACITY: usize = 144;

    #[inline(always)]
    fn text<const N: usize>(&mut self, text: &[u8; N]) {
        self.bytes[self.len..self.len + N].copy_from_slice(text);
        self.len += N;
    }

    #[inline(always)]
    fn register(&mut self, reg: Reg) {
        let [tens, ones] = [reg.number() / 10, reg.number() % 10].map(|digit| b'0' + digit as u8);
        self.text(if reg.is_float() { b" f" } else { b" x" });
        self.text(&if tens == b'0' { [ones, b' '] } else { [tens, ones] });
        self.text(b" 0x");
    }

    /// The low `digits` hexadecimal digits of `value`: up to 8, or 16.
    #[inline(always)]
    fn hex(&mut self, value: u64, digits: u32) {
        if digits > 8 {
            self.hex_word((value >> 32) as u32, 8);
        }
        self.hex_word(value as u32, digits.min(8) as usize);
    }

    /// This works out all eight digits at once.
    #[inline(always)]
    fn hex_word(&mut self, value: u32, digits: usize) {
        const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
        let mut nibbles = u64::from(value << (32 - 4 * digits));
        nibbles = (nibbles | nibbles << 16) & 0x0000_ffff_0000_ffff;
        nibbles = (nibbles | nibbles << 8) & 0x00ff_00ff_00ff_00ff;
        nibbles = (nibbles | nibbles << 4) & 0x0f0f_0f0f_0f0f_0f0f;
        let letters = (nibbles + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
        let ascii = nibbles + u64::from(b'0') * EACH_BYTE + letters * u64::from(b'a' - b'0' - 10);
        self.text(&ascii.to_be_bytes());
        self.len -= 8 - digits;
    }
}
