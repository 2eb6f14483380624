//! A guest's streams on a terminal that may be showing its display.

use std::io::{self, IsTerminal, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rvkit_sim::system::Streams;

use super::input::Input;

/// Output past this is written to the main screen, so that a run cannot fill the memory.
const MAX_HELD_BYTES: usize = 16 << 20;

/// How much of it is searched for the last lines.
const TAIL_BYTES: usize = 2048;

pub(super) struct Console {
    shared: Shared,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Traffic>>);

struct Traffic {
    stdin: Input,
    stdout: Box<dyn Write + Send>,
    /// The output since the alternate screen was opened, if it is open.
    held: Option<Vec<u8>>,
    is_mid_line: bool,
    /// Whether the terminal has echoed a line over the alternate screen.
    has_echoed: bool,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Traffic> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Console {
    pub fn new(streams: &mut Streams) -> Console {
        let stdout = std::mem::replace(&mut streams.stdout, Box::new(io::sink()));
        let stdin = Input::replacing(std::mem::replace(&mut streams.stdin, Box::new(io::empty())));
        let traffic = Traffic { stdin, stdout, held: None, is_mid_line: false, has_echoed: false };
        let shared = Shared(Arc::new(traffic.into()));
        (streams.stdin, streams.stdout) = (Box::new(shared.clone()), Box::new(shared.clone()));
        Console { shared }
    }

    /// Takes charge of the keyboard. If it `polls_keys`, there is no echo or editing of lines.
    pub fn take_terminal(&mut self, polls_keys: bool) -> io::Result<()> {
        self.shared.lock().stdin.take_terminal(polls_keys)
    }

    /// Keeps output back from now on.
    pub fn hold(&self) {
        self.shared.lock().held.get_or_insert_default();
    }

    pub fn is_full(&self) -> bool {
        self.shared.lock().held.as_ref().is_some_and(|held| held.len() > MAX_HELD_BYTES)
    }

    /// Writes what was kept back, and lets output through again.
    pub fn release(&mut self) -> io::Result<()> {
        let held = self.shared.lock().held.take().unwrap_or_default();
        self.shared.write_all(&held)?;
        self.shared.flush()
    }

    pub fn end_line(&mut self) -> io::Result<()> {
        let is_mid_line = self.shared.lock().is_mid_line;
        self.shared.write_all(if is_mid_line { b"\n" } else { b"" })
    }

    /// The end of what is being kept back.
    pub fn tail(&self) -> String {
        let traffic = self.shared.lock();
        let held = traffic.held.as_deref().unwrap_or_default();
        String::from_utf8_lossy(&held[held.len().saturating_sub(TAIL_BYTES)..]).into_owned()
    }

    pub fn take_echo(&self) -> bool {
        std::mem::take(&mut self.shared.lock().has_echoed)
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.shared.lock().stdin.give_back_terminal();
    }
}

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut traffic = self.lock();
        let count = traffic.stdin.read(buffer)?;
        if let Traffic { held: Some(held), stdin, has_echoed, .. } = &mut *traffic
            && !stdin.polls_keys
            && io::stdin().is_terminal()
        {
            held.extend_from_slice(&buffer[..count]);
            *has_echoed = true;
        }
        Ok(count)
    }
}

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let traffic = &mut *self.lock();
        let count = match &mut traffic.held {
            Some(held) => held.write(bytes)?,
            None => traffic.stdout.write(bytes)?,
        };
        traffic.is_mid_line =
            bytes[..count].last().map_or(traffic.is_mid_line, |&last| last != b'\n');
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.lock().stdout.flush()
    }
}
