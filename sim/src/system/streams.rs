//! The three streams that a caller gives to a guest, and ready-made ends for them.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

/// The longest that one call waits, for input or in a sleep, before the run's limits are checked.
pub(super) const PATIENCE: Duration = Duration::from_millis(20);

/// The size of the console's buffers.
pub(super) const BUFFER_BYTES: usize = 64 << 10;

/// A guest's standard input, output and error. The system buffers them.
pub struct Streams {
    /// [`ErrorKind::WouldBlock`] ends the run as blocked, to be continued when there is input.
    /// After [`ErrorKind::TimedOut`] the run checks its limits and reads again.
    pub stdin: Box<dyn Read + Send>,
    pub stdout: Box<dyn Write + Send>,
    pub stderr: Box<dyn Write + Send>,
}

impl Streams {
    /// The streams of this process.
    pub fn inherit() -> Streams {
        Streams {
            stdin: Box::new(ProcessInput::default()),
            stdout: Box::new(io::stdout()),
            stderr: Box::new(io::stderr()),
        }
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
fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The process's standard input, read on a thread so that a limit or Ctrl-C can end the wait.
/// The thread starts at the first read, and reads only when asked.
#[derive(Default)]
struct ProcessInput {
    reader: Option<Reader>,
    asked: bool,
    received: VecDeque<u8>,
}

impl Read for ProcessInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.received.is_empty() {
            let (ask, answers) = match &self.reader {
                Some(reader) => reader,
                None => self.reader.insert(spawn_reader()?),
            };
            if !std::mem::replace(&mut self.asked, true) {
                ask.send(()).map_err(io::Error::other)?;
            }
            let answer = answers.recv_timeout(PATIENCE).map_err(|error| match error {
                RecvTimeoutError::Timeout => ErrorKind::TimedOut,
                RecvTimeoutError::Disconnected => ErrorKind::BrokenPipe,
            })?;
            self.asked = false;
            self.received = answer?.into();
        }
        self.received.read(buffer)
    }
}

/// Where to ask the thread for input, and where it answers.
type Reader = (Sender<()>, Receiver<io::Result<Vec<u8>>>);

fn spawn_reader() -> io::Result<Reader> {
    let (ask, requests) = mpsc::channel();
    let (answer, answers) = mpsc::channel();
    thread::Builder::new().name("stdin".into()).spawn(move || {
        let mut buffer = vec![0; BUFFER_BYTES];
        requests.iter().try_for_each(|()| {
            answer.send(io::stdin().read(&mut buffer).map(|count| buffer[..count].to_vec()))
        })
    })?;
    Ok((ask, answers))
}
