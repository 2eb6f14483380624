//! A Unix terminal edits lines itself, unless its modes are changed.

use std::io::{self, ErrorKind, IsTerminal, Read};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::stdio::stdin;
use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

pub(in crate::live) struct Input {
    /// The terminal's modes as they were, once they have been changed.
    modes: Option<Termios>,
    pub polls_keys: bool,
}

impl Input {
    /// The descriptor is read directly, as the reader that this replaces waits too long.
    pub fn replacing(_stdin: Box<dyn Read + Send>) -> Input {
        Input { modes: None, polls_keys: false }
    }

    /// Turns off the keys that would stop the process with no chance to restore the terminal. If it
    /// `polls_keys`, there is no more echo or editing of lines either.
    pub fn take_terminal(&mut self, polls_keys: bool) -> io::Result<()> {
        let was_polling = std::mem::replace(&mut self.polls_keys, polls_keys);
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

    /// Keys that the guest never took are dropped, so that they do not reach the shell.
    pub fn give_back_terminal(&mut self) {
        if let Some(modes) = self.modes.take() {
            _ = termios::tcsetattr(stdin(), OptionalActions::Flush, &modes);
        }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wait = super::longest_wait(self.polls_keys).try_into().unwrap_or_default();
        if poll(&mut [PollFd::new(&stdin(), PollFlags::IN)], Some(&wait))? == 0 {
            return Err(ErrorKind::TimedOut.into());
        }
        Ok(rustix::io::read(stdin(), buffer)?)
    }
}
