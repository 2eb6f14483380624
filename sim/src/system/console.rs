//! Buffering of the guest's three streams.

use std::io::{self, ErrorKind, Read, Write};
use std::time::Instant;

use super::Served;
use super::streams::{BUFFER_BYTES, PATIENCE, Streams};
use crate::Outcome;
use crate::limits::Alarm;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    Stdout,
    Stderr,
}

/// Whether a read is worth waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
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

    /// Writes out the buffer, waiting for its reader as long as `alarm` allows.
    pub fn drain(&mut self, alarm: &mut Alarm) -> Result<(), Outcome> {
        loop {
            match self.flush() {
                Err(Served::Waiting) => alarm.check_with_grace()?,
                flushed => return flushed.map_err(|_| Outcome::ClosedPipe),
            }
        }
    }

    fn write_out(&mut self) -> io::Result<()> {
        let stream = match self.channel {
            Channel::Stdout => &mut self.streams.stdout,
            Channel::Stderr => &mut self.streams.stderr,
        };
        let started = Instant::now();
        while self.written < self.output.len() {
            match stream.write(&self.output[self.written..])? {
                0 => return Err(ErrorKind::WriteZero.into()),
                count => self.written += count,
            }
            if self.written < self.output.len() && started.elapsed() > PATIENCE {
                return Err(ErrorKind::TimedOut.into());
            }
        }
        stream.flush()
    }

    /// Why output could not be written.
    pub fn failure(&self) -> Option<&io::Error> {
        self.failure.as_ref()
    }

    /// The next chunk of input. It is empty at the end, or if none is ready and `need` allows.
    pub fn read(&mut self, need: Need) -> Result<io::Result<Vec<u8>>, Served> {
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
        if need == Need::Wait { Err(pause) } else { Ok(Ok(Vec::new())) }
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
        // Nobody is left to tell of a failure.
        let _ = self.flush();
    }
}
