//! Standard input that has arrived and has not been read.
//!
//! It is part of a snapshot, so the journal holds input by the chunk, however small the reads.

use std::sync::Arc;

use super::call::Failure;
use super::console::Need;
use super::host::Host;
use super::streams::BUFFER_BYTES;

/// A line longer than this is delivered in parts, so that endless input cannot fill the host.
const MAX_LINE_BYTES: usize = 1 << 24;

#[derive(Clone, Debug, Default)]
pub(super) struct Input {
    buffer: Arc<Vec<u8>>,
    /// How much of the buffer has been read.
    taken: usize,
    /// Whether the last chunk was a full one. Input from a file must then not come up short.
    is_streaming: bool,
}

impl Input {
    /// Takes whatever is there, up to `most` bytes. It is empty only at the end of the input.
    pub fn available(&mut self, most: usize, host: &mut Host) -> Result<&[u8], Failure> {
        while self.unread().len() < most && (self.unread().is_empty() || self.is_streaming) {
            let need = if self.unread().is_empty() { Need::Wait } else { Need::IfReady };
            if !self.fill(need, host)? {
                break;
            }
        }
        Ok(self.take(most))
    }

    /// Takes a line with its end, or `most` bytes of it.
    pub fn line(&mut self, most: usize, host: &mut Host) -> Result<&[u8], Failure> {
        let (most, mut searched) = (most.min(MAX_LINE_BYTES), 0);
        loop {
            let end = most.min(self.unread().len());
            if let Some(at) = self.unread()[searched..end].iter().position(|&byte| byte == b'\n') {
                return Ok(self.take(searched + at + 1));
            }
            if end == most || !self.fill(Need::Wait, host)? {
                return Ok(self.take(end));
            }
            searched = end;
        }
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
    fn fill(&mut self, need: Need, host: &mut Host) -> Result<bool, Failure> {
        let chunk = host.read_console(need)?;
        let buffer = Arc::make_mut(&mut self.buffer);
        buffer.drain(..std::mem::take(&mut self.taken));
        buffer.extend(&chunk);
        self.is_streaming = chunk.len() >= BUFFER_BYTES;
        Ok(!chunk.is_empty())
    }
}
