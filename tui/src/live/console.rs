//! A guest's streams on a terminal that may be showing its display.

use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::stdio::stdin;
use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};
use rvkit_sim::system::Streams;

/// Output past this is written to the main screen, so that a run cannot fill the memory.
const MAX_HELD_BYTES: usize = 16 << 20;

/// How much of it is searched for the last lines.
const TAIL_BYTES: usize = 2048;

/// The wait for a line of input, after which the run's limits are checked.
const WAIT: Timespec = Timespec { tv_sec: 0, tv_nsec: 2_000_000 };

pub(super) struct Console {
    shared: Shared,
    /// The terminal's modes as they were, once they have been changed.
    modes: Option<Termios>,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Traffic>>);

struct Traffic {
    stdout: Box<dyn Write + Send>,
    /// The output since the alternate screen was opened, if it is open.
    held: Option<Vec<u8>>,
    is_mid_line: bool,
    /// Whether the terminal passes on each key as it is pressed.
    polls_keys: bool,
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
        let traffic = Traffic {
            stdout,
            held: None,
            is_mid_line: false,
            polls_keys: false,
            has_echoed: false,
        };
        let shared = Shared(Arc::new(traffic.into()));
        (streams.stdin, streams.stdout) = (Box::new(shared.clone()), Box::new(shared.clone()));
        Console { shared, modes: None }
    }

    /// Turns off the keys that would stop the process with no chance to restore the terminal. If it
    /// `polls_keys`, there is no more echo or editing of lines either.
    pub fn take_terminal(&mut self, polls_keys: bool) -> io::Result<()> {
        let was_polling = std::mem::replace(&mut self.shared.lock().polls_keys, polls_keys);
        if !io::stdin().is_terminal() || self.modes.is_some() && was_polling == polls_keys {
            return Ok(());
        }
        let mut modes = termios::tcgetattr(stdin())?;
        self.modes.get_or_insert_with(|| modes.clone());
        modes.special_codes[SpecialCodeIndex::VSUSP] = 0;
        modes.special_codes[SpecialCodeIndex::VQUIT] = 0;
        if polls_keys {
            modes.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
            modes.special_codes[SpecialCodeIndex::VMIN] = 1;
        }
        Ok(termios::tcsetattr(stdin(), OptionalActions::Now, &modes)?)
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
        // Keys that the guest never took must not reach the shell.
        if let Some(modes) = &self.modes {
            _ = termios::tcsetattr(stdin(), OptionalActions::Flush, modes);
        }
    }
}

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut traffic = self.lock();
        let wait = if traffic.polls_keys { Timespec::default() } else { WAIT };
        if poll(&mut [PollFd::new(&stdin(), PollFlags::IN)], Some(&wait))? == 0 {
            return Err(ErrorKind::TimedOut.into());
        }
        let count = rustix::io::read(stdin(), &mut *buffer)?;
        if let Traffic { held: Some(held), polls_keys: false, has_echoed, .. } = &mut *traffic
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
