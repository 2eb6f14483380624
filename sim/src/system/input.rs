//! Standard input that has arrived and has not been read.
//!
//! It is part of a snapshot, so the journal holds input by the chunk, however small the reads.

use std::sync::Arc;

use super::call::Failure;
use super::console::Blocking;
use super::journalled::JournalledHost;
use super::streams::BUFFER_BYTES;

/// A line longer than this is delivered in parts, so that endless input cannot fill the host.
const MAX_LINE_BYTES: usize = 1 << 24;

#[derive(Clone, Debug, Default)]
pub(super) struct Input {
    buffer: Arc<Vec<u8>>,
    /// How much of the buffer has been read.
    taken: usize,
    /// Whether the last chunk filled the buffer, so that more is likely to be ready. A read then
    /// goes on to the next chunk, as a read from a file gives all that was asked for.
    is_streaming: bool,
}

impl Input {
    /// Takes whatever is there, up to `most` bytes. It is empty only at the end of the input.
    pub fn available(&mut self, most: usize, host: &mut JournalledHost) -> Result<&[u8], Failure> {
        while self.unread().len() < most && (self.unread().is_empty() || self.is_streaming) {
            let blocking =
                if self.unread().is_empty() { Blocking::Wait } else { Blocking::IfReady };
            if !self.fill(blocking, host)? {
                break;
            }
        }
        Ok(self.take(most))
    }

    /// Takes one byte, if there is one. Input that cannot be read has none.
    pub fn byte(
        &mut self,
        blocking: Blocking,
        host: &mut JournalledHost,
    ) -> Result<Option<u8>, Failure> {
        if self.unread().is_empty()
            && let Err(stop @ Failure::Stop(_)) = self.fill(blocking, host)
        {
            return Err(stop);
        }
        Ok(self.take(1).first().copied())
    }

    /// Takes a line with its end, or `most` bytes of it.
    pub fn line(&mut self, most: usize, host: &mut JournalledHost) -> Result<&[u8], Failure> {
        let (most, mut searched) = (most.min(MAX_LINE_BYTES), 0);
        loop {
            let end = most.min(self.unread().len());
            if let Some(at) = self.unread()[searched..end].iter().position(|&byte| byte == b'\n') {
                return Ok(self.take(searched + at + 1));
            }
            if end == most || !self.fill(Blocking::Wait, host)? {
                return Ok(self.take(end));
            }
            searched = end;
        }
    }

    /// Waits until whole lines have arrived that hold `wanted` bytes, not counting carriage
    /// returns, or until the input ends. It takes nothing.
    pub fn await_lines(&mut self, wanted: usize, host: &mut JournalledHost) -> Result<(), Failure> {
        let has_enough = |unread: &[u8]| {
            let mut bytes = unread.iter().filter(|&&byte| byte != b'\r').skip(wanted - 1);
            unread.len() >= wanted && bytes.any(|&byte| byte == b'\n')
                || unread.len() > wanted + MAX_LINE_BYTES
        };
        while wanted > 0 && !has_enough(self.unread()) && self.fill(Blocking::Wait, host)? {}
        Ok(())
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.taken..]
    }

    fn take(&mut self, most: usize) -> &[u8] {
        let start = self.taken;
        self.taken += most.min(self.unread().len());
        &self.buffer[start..self.taken]
    }

    /// Adds a chunk, and says whether there was one.
    fn fill(&mut self, blocking: Blocking, host: &mut JournalledHost) -> Result<bool, Failure> {
        let chunk = host.read_console(blocking)?;
        let buffer = Arc::make_mut(&mut self.buffer);
        buffer.drain(..std::mem::take(&mut self.taken));
        buffer.extend(&chunk);
        self.is_streaming = chunk.len() >= BUFFER_BYTES;
        Ok(!chunk.is_empty())
    }
}
