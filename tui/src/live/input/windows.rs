//! Windows's console cannot be asked whether a line is ready, and a read of one cannot be called
//! off. So keys are always taken one by one, and lines are edited here.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::time::Duration;

use crossterm::event::{self, KeyCode, KeyEvent, KeyModifiers};

pub(in crate::live) struct Input {
    /// Standard input, if it is a file or a pipe.
    redirected: Option<Box<dyn Read + Send>>,
    /// The line that is being typed.
    line: String,
    /// What the guest may have.
    ready: VecDeque<u8>,
    pub polls_keys: bool,
}

impl Input {
    pub fn replacing(stdin: Box<dyn Read + Send>) -> Input {
        let redirected = (!io::stdin().is_terminal()).then_some(stdin);
        Input { redirected, line: String::new(), ready: VecDeque::new(), polls_keys: false }
    }

    /// The console's modes stay as they are, so Ctrl-C is still an interrupt.
    pub fn take_terminal(&mut self, polls_keys: bool) -> io::Result<()> {
        self.polls_keys = polls_keys;
        Ok(())
    }

    /// Keys that the guest never took are dropped, so that they do not reach the shell.
    pub fn give_back_terminal(&mut self) {
        let is_taken = self.polls_keys && self.redirected.is_none();
        while is_taken && event::poll(Duration::ZERO).unwrap_or(false) && event::read().is_ok() {}
    }

    /// Applies `typed` to the line, and gives its echo.
    fn edit<'a>(&mut self, typed: &'a str) -> &'a str {
        match typed {
            "\n" => self.ready.extend((std::mem::take(&mut self.line) + "\n").bytes()),
            "\x7f" => return self.line.pop().map_or("", |_| "\x08 \x08"),
            _ if typed != "\t" && typed.starts_with(char::is_control) => return "",
            _ => self.line += typed,
        }
        typed
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(stdin) = &mut self.redirected {
            return stdin.read(buffer);
        }
        while self.ready.is_empty() {
            if !event::poll(super::longest_wait(self.polls_keys))? {
                return Err(ErrorKind::TimedOut.into());
            }
            let typed = event::read()?.as_key_press_event().map(text_of).unwrap_or_default();
            match &*typed {
                _ if self.polls_keys => {
                    self.ready.extend((std::mem::take(&mut self.line) + &typed).bytes())
                }
                // Ctrl-D or Ctrl-Z.
                "\x04" | "\x1a" if self.line.is_empty() => return Ok(0),
                typed => {
                    io::stdout().write_all(self.edit(typed).as_bytes())?;
                    io::stdout().flush()?;
                }
            }
        }
        self.ready.read(buffer)
    }
}

/// What a Unix terminal passes on for `key`.
fn text_of(key: KeyEvent) -> String {
    let is_control = key.modifiers - KeyModifiers::SHIFT == KeyModifiers::CONTROL;
    let text = match key.code {
        KeyCode::Char(letter) if is_control => return char::from(letter as u8 & 0x1f).into(),
        KeyCode::Char(character) => return character.into(),
        KeyCode::Enter => "\n",
        KeyCode::Tab => "\t",
        KeyCode::Backspace => "\x7f",
        KeyCode::Esc => "\x1b",
        KeyCode::Up => "\x1b[A",
        KeyCode::Down => "\x1b[B",
        KeyCode::Right => "\x1b[C",
        KeyCode::Left => "\x1b[D",
        _ => "",
    };
    text.to_owned()
}
