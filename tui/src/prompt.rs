//! The line at the bottom on which commands and the program's input are typed.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use rvkit_debug::debugger::COMMANDS;

/// What is being typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Command,
    Input,
    Address,
}

/// How a key ended the typing.
pub(crate) enum Ending {
    Entered(String),
    EndOfInput,
    Cancelled,
}

pub(crate) struct Prompt {
    pub purpose: Purpose,
    /// The text on each side of the cursor.
    pub before: String,
    pub after: String,
    /// How many lines back in the history it has gone.
    recalled: usize,
}

impl Prompt {
    pub fn new(purpose: Purpose, text: impl Into<String>) -> Self {
        Self { purpose, before: text.into(), after: String::new(), recalled: 0 }
    }

    pub fn label(&self) -> &'static str {
        match self.purpose {
            Purpose::Command => ":",
            Purpose::Input => "input> ",
            Purpose::Address => "show memory at: ",
        }
    }

    pub fn press(&mut self, key: KeyEvent, history: &[String]) -> Option<Ending> {
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => {
                return Some(Ending::Entered(self.take()));
            }
            (KeyCode::Esc, _) | (KeyCode::Char('c'), true) => return Some(Ending::Cancelled),
            (KeyCode::Char('d'), true) if self.before.is_empty() && self.after.is_empty() => {
                return Some(Ending::EndOfInput);
            }
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => _ = self.before.pop(),
            (KeyCode::Delete, _) if !self.after.is_empty() => _ = self.after.remove(0),
            (KeyCode::Left, _) => self.after.insert_str(0, &String::from_iter(self.before.pop())),
            (KeyCode::Right, _) if !self.after.is_empty() => self.before.push(self.after.remove(0)),
            (KeyCode::Home, _) | (KeyCode::Char('a'), true) => self.after = self.take(),
            (KeyCode::End, _) | (KeyCode::Char('e'), true) => self.before = self.take(),
            (KeyCode::Char('u'), true) => self.before.clear(),
            (KeyCode::Char('w'), true) => {
                self.before.truncate(self.before.trim_end().rfind(' ').map_or(0, |space| space + 1))
            }
            (KeyCode::Up, _) => self.recall(self.recalled + 1, history),
            (KeyCode::Down, _) => self.recall(self.recalled.saturating_sub(1), history),
            (KeyCode::Tab, _) if self.purpose == Purpose::Command => self.complete(),
            (KeyCode::Char(c), false) if !c.is_control() => self.before.push(c),
            _ => {}
        }
        None
    }

    fn take(&mut self) -> String {
        std::mem::take(&mut self.before) + &std::mem::take(&mut self.after)
    }

    fn recall(&mut self, steps: usize, history: &[String]) {
        if self.purpose == Purpose::Command && steps <= history.len() {
            self.recalled = steps;
            self.before = history.get(history.len() - steps).cloned().unwrap_or_default();
            self.after.clear();
        }
    }

    /// Extends a command's name as far as it is certain.
    fn complete(&mut self) {
        let names: Vec<&str> = COMMANDS
            .iter()
            .map(|command| command.names[0])
            .filter(|name| name.starts_with(&self.before))
            .collect();
        let Some(first) = names.first() else { return };
        let shared = (0..=first.len())
            .rev()
            .map(|end| &first[..end])
            .find(|start| names.iter().all(|name| name.starts_with(start)));
        self.before =
            format!("{}{}", shared.unwrap_or_default(), if names.len() == 1 { " " } else { "" });
    }
}
