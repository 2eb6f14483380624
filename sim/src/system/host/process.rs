//! This process's own streams. They are used through threads, so that a limit or Ctrl-C can end
//! the wait on a silent pipe or a full one.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;

use super::windows_console::{Lossy, is_console, remove_carriage_returns};
use crate::system::streams::{BUFFER_BYTES, LONGEST_WAIT, Streams};

impl Streams {
    /// The streams of this process. A timeout or an interrupt ends a wait for input, but not one on
    /// a full pipe.
    pub fn inherit() -> Streams {
        Streams {
            stdin: Box::new(ProcessInput::new()),
            stdout: writer(io::stdout(), io::stdout()),
            stderr: writer(io::stderr(), io::stderr()),
        }
    }

    /// Like [`inherit`](Self::inherit), but a wait on a full pipe can be ended too. That costs each
    /// flush a trip to another thread.
    pub fn inherit_interruptibly() -> Streams {
        let stdout = writer(io::stdout(), ProcessOutput::stdout());
        let stderr = writer(io::stderr(), ProcessOutput::stderr());
        Streams { stdout, stderr, ..Streams::inherit() }
    }
}

/// `usual`, which writes to `stream`, unless that is Windows's console.
fn writer(
    stream: impl IsTerminal + Write + Send + 'static,
    usual: impl Write + Send + 'static,
) -> Box<dyn Write + Send> {
    if is_console(&stream) { Box::new(Lossy::new(stream)) } else { Box::new(usual) }
}

/// Standard input, which is read only when the guest asks.
struct ProcessInput {
    worker: Worker<(), Vec<u8>>,
    received: VecDeque<u8>,
}

impl ProcessInput {
    fn new() -> Self {
        let worker = Worker::new(|()| {
            let mut buffer = [0; BUFFER_BYTES];
            let count = io::stdin().read(&mut buffer)?;
            let mut bytes = buffer[..count].to_vec();
            if is_console(&io::stdin()) {
                remove_carriage_returns(&mut bytes);
            }
            Ok(bytes)
        });
        Self { worker, received: VecDeque::new() }
    }
}

impl Read for ProcessInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.received.is_empty() {
            self.received = self.worker.call(|| ())?.into();
        }
        self.received.read(buffer)
    }
}

/// Standard output or error. A write that has timed out goes on, and the next collects its result.
struct ProcessOutput(Worker<Vec<u8>, usize>);

impl ProcessOutput {
    fn stdout() -> Self {
        Self(Worker::new(|bytes| write_out(io::stdout(), &bytes)))
    }

    fn stderr() -> Self {
        Self(Worker::new(|bytes| write_out(io::stderr(), &bytes)))
    }
}

impl Write for ProcessOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.call(|| bytes[..bytes.len().min(2 * BUFFER_BYTES)].to_vec())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_out(mut stream: impl Write, bytes: &[u8]) -> io::Result<usize> {
    stream.write_all(bytes)?;
    stream.flush()?;
    Ok(bytes.len())
}

/// Does a job that may block on a thread, which starts at the first request.
struct Worker<Request, Answer> {
    job: fn(Request) -> io::Result<Answer>,
    link: Option<Link<Request, Answer>>,
    is_busy: bool,
}

struct Link<Request, Answer> {
    requests: Sender<Request>,
    answers: Receiver<io::Result<Answer>>,
}

impl<Request: Send + 'static, Answer: Send + 'static> Worker<Request, Answer> {
    fn new(job: fn(Request) -> io::Result<Answer>) -> Self {
        Self { job, link: None, is_busy: false }
    }

    /// Starts the job unless it is under way, and waits a little for its answer.
    fn call(&mut self, request: impl FnOnce() -> Request) -> io::Result<Answer> {
        self.link = self.link.take().or_else(|| self.spawn().ok());
        // A grader's sandbox may allow no second thread.
        let Some(Link { requests, answers }) = &self.link else { return (self.job)(request()) };
        if !std::mem::replace(&mut self.is_busy, true) {
            requests.send(request()).map_err(|_| ErrorKind::BrokenPipe)?;
        }
        let answer = answers.recv_timeout(LONGEST_WAIT).map_err(|error| match error {
            RecvTimeoutError::Timeout => ErrorKind::TimedOut,
            RecvTimeoutError::Disconnected => ErrorKind::BrokenPipe,
        })?;
        self.is_busy = false;
        answer
    }

    fn spawn(&self) -> io::Result<Link<Request, Answer>> {
        let (requests, inbox) = mpsc::channel();
        let (outbox, answers) = mpsc::channel();
        let job = self.job;
        let serve = move || inbox.iter().try_for_each(|request| outbox.send(job(request)));
        thread::Builder::new().name("stream".into()).spawn(serve)?;
        Ok(Link { requests, answers })
    }
}
