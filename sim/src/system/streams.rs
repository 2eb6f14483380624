//! The three streams that a caller gives to a guest, and ready-made ends for them.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The longest that one call waits, on a stream or in a sleep, before the run's limits are checked.
pub(super) const LONGEST_WAIT: Duration = Duration::from_millis(20);

/// The size of the console's buffers.
pub(super) const BUFFER_BYTES: usize = 64 << 10;

/// A guest's standard input, output and error. The system buffers them.
///
/// After [`ErrorKind::TimedOut`] from any of them, the run checks its limits and tries again.
pub struct Streams {
    /// [`ErrorKind::WouldBlock`] ends the run as blocked, to be continued when there is input.
    pub stdin: Box<dyn Read + Send>,
    pub stdout: Box<dyn Write + Send>,
    pub stderr: Box<dyn Write + Send>,
}

impl Streams {
    /// A browser's page has no streams of its own, so these are [`null`](Self::null).
    #[cfg(target_family = "wasm")]
    pub fn inherit() -> Streams {
        Streams::null()
    }

    /// No input, and output that goes nowhere.
    pub fn null() -> Streams {
        Streams {
            stdin: Box::new(io::empty()),
            stdout: Box::new(io::sink()),
            stderr: Box::new(io::sink()),
        }
    }

    /// Streams that read `input`, with the captures of standard output and standard error.
    pub fn captured(input: impl Into<Vec<u8>>) -> (Streams, Capture, Capture) {
        let (stdout, stderr) = (Capture::default(), Capture::default());
        let streams = Streams {
            stdin: Box::new(io::Cursor::new(input.into())),
            stdout: Box::new(stdout.clone()),
            stderr: Box::new(stderr.clone()),
        };
        (streams, stdout, stderr)
    }
}

/// Output kept in memory. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Capture(Arc<Mutex<Vec<u8>>>);

impl Capture {
    /// Removes and returns what has been written so far.
    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut lock(&self.0))
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(&self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Input that is supplied on demand: a guest that finds it empty blocks. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Feed(Arc<Mutex<Pending>>);

#[derive(Debug, Default)]
struct Pending {
    bytes: VecDeque<u8>,
    closed: bool,
}

impl Feed {
    /// Adds input.
    pub fn push(&self, bytes: &[u8]) {
        lock(&self.0).bytes.extend(bytes);
    }

    /// Ends the input after what has been pushed.
    pub fn close(&self) {
        lock(&self.0).closed = true;
    }
}

impl Read for Feed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut pending = lock(&self.0);
        if pending.bytes.is_empty() && !pending.closed {
            return Err(ErrorKind::WouldBlock.into());
        }
        pending.bytes.read(buffer)
    }
}

/// Bytes stay whole when a holder of the lock panics, so poisoning means nothing here.
pub(super) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
