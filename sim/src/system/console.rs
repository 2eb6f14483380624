//! Buffering of the guest's three streams.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};

use super::Served;
use super::streams::{BUFFER_BYTES, Streams};

/// A line longer than this is delivered in parts, so that endless input cannot fill the host.
const MAX_LINE_BYTES: usize = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    Stdout,
    Stderr,
}

/// How much input a call takes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Amount {
    /// Whatever is there, up to so many bytes.
    Available(usize),
    /// A line with its end, or so many bytes of it.
    Line(usize),
}

pub(crate) struct Console {
    streams: Streams,
    input: VecDeque<u8>,
    /// Whether the last read filled the buffer. Input from a file must then not come up short.
    is_streaming: bool,
    /// Unwritten output. It is all for one channel, which keeps the two in order.
    output: Vec<u8>,
    channel: Channel,
    failure: Option<io::Error>,
}

impl Console {
    pub fn new(streams: Streams) -> Console {
        let (input, is_streaming, output) = Default::default();
        Console { streams, input, is_streaming, output, channel: Channel::Stdout, failure: None }
    }

    #[inline]
    pub fn write(&mut self, channel: Channel, bytes: &[u8]) -> Result<(), Served> {
        if channel != self.channel || self.output.len() >= BUFFER_BYTES {
            self.flush()?;
            self.channel = channel;
        }
        self.output.extend_from_slice(bytes);
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), Served> {
        if !self.output.is_empty() && self.failure.is_none() {
            let stream = match self.channel {
                Channel::Stdout => &mut self.streams.stdout,
                Channel::Stderr => &mut self.streams.stderr,
            };
            self.failure = stream.write_all(&self.output).and_then(|()| stream.flush()).err();
        }
        self.output.clear();
        if self.failure.is_some() { Err(Served::ClosedPipe) } else { Ok(()) }
    }

    /// Why output could not be written.
    pub fn failure(&self) -> Option<&io::Error> {
        self.failure.as_ref()
    }

    /// Takes input. It is empty only at the end, or if nothing was asked for.
    pub fn read(&mut self, amount: Amount) -> Result<io::Result<Vec<u8>>, Served> {
        let mut searched = 0;
        let count = loop {
            match amount {
                Amount::Available(most) if most <= self.input.len() => break most,
                Amount::Available(_) if !self.input.is_empty() && !self.is_streaming => {
                    break self.input.len();
                }
                Amount::Available(_) => {}
                Amount::Line(most) => {
                    let most = most.min(MAX_LINE_BYTES);
                    let end = most.min(self.input.len());
                    match self.input.range(searched..end).position(|&byte| byte == b'\n') {
                        Some(index) => break searched + index + 1,
                        None if end == most => break most,
                        None => searched = end,
                    }
                }
            }
            self.is_streaming = false;
            match self.fill()? {
                Ok(0) => break self.input.len(),
                Ok(count) => self.is_streaming = count == BUFFER_BYTES,
                Err(error) => return Ok(Err(error)),
            }
        };
        Ok(Ok(self.input.drain(..count).collect()))
    }

    /// Puts input back, to be read again.
    pub fn unread(&mut self, bytes: Vec<u8>) {
        let later = std::mem::replace(&mut self.input, bytes.into());
        self.input.extend(later);
    }

    fn fill(&mut self) -> Result<io::Result<usize>, Served> {
        // A prompt must appear before the wait for its answer.
        self.flush()?;
        let mut buffer = [0; BUFFER_BYTES];
        match self.streams.stdin.read(&mut buffer) {
            Ok(count) => {
                self.input.extend(&buffer[..count]);
                Ok(Ok(count))
            }
            Err(error) => match error.kind() {
                ErrorKind::WouldBlock => Err(Served::Blocked),
                ErrorKind::TimedOut | ErrorKind::Interrupted => Err(Served::Waiting),
                _ => Ok(Err(error)),
            },
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        // Nobody is left to tell of a failure.
        let _ = self.flush();
    }
}
