//! Buffering of the guest's three streams.

use std::io::{self, ErrorKind, Read, Write};

use super::Served;
use super::streams::{BUFFER_BYTES, Streams};

/// After so many partial writes to a slow reader, the run's limits are checked.
const WRITES_BETWEEN_CHECKS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    Stdout,
    Stderr,
}

/// Whether a read waits for input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Blocking {
    Wait,
    IfReady,
}

pub(crate) struct Console {
    streams: Streams,
    /// Input that was put back.
    input: Vec<u8>,
    /// Buffered output. It is all for one channel, which keeps the two in order.
    output: Vec<u8>,
    /// How much of it has been written.
    written: usize,
    channel: Channel,
    failure: Option<io::Error>,
}

impl Console {
    pub fn new(streams: Streams) -> Console {
        let (input, output) = Default::default();
        Console { streams, input, output, written: 0, channel: Channel::Stdout, failure: None }
    }

    /// Takes all of `bytes`, or none if what came before cannot be flushed.
    #[inline]
    pub fn write(&mut self, channel: Channel, bytes: &[u8]) -> Result<(), Served> {
        if channel != self.channel || self.output.len() >= BUFFER_BYTES {
            self.flush()?;
            self.channel = channel;
        }
        self.output.extend_from_slice(bytes);
        Ok(())
    }

    /// Writes out the buffer, or gives [`Served::Waiting`] if that is taking long.
    pub fn flush(&mut self) -> Result<(), Served> {
        if !self.output.is_empty() && self.failure.is_none() {
            match self.write_out() {
                Err(error) if is_transient(&error) => return Err(Served::Waiting),
                result => self.failure = result.err(),
            }
        }
        self.output.clear();
        self.written = 0;
        if self.failure.is_some() { Err(Served::ClosedPipe) } else { Ok(()) }
    }

    fn write_out(&mut self) -> io::Result<()> {
        let stream = match self.channel {
            Channel::Stdout => &mut self.streams.stdout,
            Channel::Stderr => &mut self.streams.stderr,
        };
        for _ in 0..WRITES_BETWEEN_CHECKS {
            if self.written < self.output.len() {
                match stream.write(&self.output[self.written..])? {
                    0 => return Err(ErrorKind::WriteZero.into()),
                    count => self.written += count,
                }
            }
        }
        if self.written < self.output.len() {
            Err(ErrorKind::TimedOut.into())
        } else {
            stream.flush()
        }
    }

    /// Why output could not be written.
    pub fn failure(&self) -> Option<&io::Error> {
        self.failure.as_ref()
    }

    /// The next chunk of input. It is empty at the end, or if none is ready and it need not wait.
    pub fn read(&mut self, blocking: Blocking) -> Result<io::Result<Vec<u8>>, Served> {
        if !self.input.is_empty() {
            return Ok(Ok(std::mem::take(&mut self.input)));
        }
        // A prompt must appear before the wait for its answer.
        self.flush()?;
        let mut buffer = [0; BUFFER_BYTES];
        let error = match self.streams.stdin.read(&mut buffer) {
            Ok(count) => return Ok(Ok(buffer[..count].to_vec())),
            Err(error) => error,
        };
        let pause = match error.kind() {
            ErrorKind::WouldBlock => Served::Blocked,
            _ if is_transient(&error) => Served::Waiting,
            _ => return Ok(Err(error)),
        };
        if blocking == Blocking::Wait { Err(pause) } else { Ok(Ok(Vec::new())) }
    }

    /// Puts input back, to be read again.
    pub fn unread(&mut self, bytes: Vec<u8>) {
        self.input.splice(..0, bytes);
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted)
}

impl Drop for Console {
    fn drop(&mut self) {
        // Nobody is left to tell of a failure, or to end a wait for a reader that takes nothing.
        let mut written = None;
        while written.replace(self.written) != Some(self.written)
            && self.flush() == Err(Served::Waiting)
        {}
    }
}
