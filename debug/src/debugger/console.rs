//! The guest's input and output, kept so that the output can be shown as it was at any step.

use std::io::Cursor;

use rvkit_sim::system::{Capture, Feed, Streams};

use super::Debugger;
use crate::text;

/// Where a guest's standard input comes from.
#[derive(Clone, Debug, Default)]
pub enum Input {
    /// From [`Debugger::type_input`]. A guest that has read it all waits.
    #[default]
    Typed,
    /// These bytes.
    Bytes(Vec<u8>),
    /// From what this opens, at the start and after each reload.
    Reader(fn() -> Box<dyn std::io::Read + Send>),
}

#[derive(Default)]
pub(super) struct Console {
    feed: Option<Feed>,
    capture: Capture,
    output: Vec<u8>,
    echoes: Vec<Echo>,
}

/// Typed input, which a terminal would have shown among the output.
struct Echo {
    step: u64,
    position: usize,
    text: String,
}

impl Console {
    pub fn new(input: &Input) -> (Self, Streams) {
        let mut console = Self::default();
        let stdin: Box<dyn std::io::Read + Send> = match input {
            Input::Typed => Box::new(console.feed.insert(Feed::default()).clone()),
            Input::Bytes(bytes) => Box::new(Cursor::new(bytes.clone())),
            Input::Reader(open) => open(),
        };
        let streams = Streams {
            stdin,
            stdout: Box::new(console.capture.clone()),
            stderr: Box::new(console.capture.clone()),
        };
        (console, streams)
    }

    pub fn collect(&mut self) {
        self.output.append(&mut self.capture.take());
    }

    /// Output by position, as far as it has been written.
    pub fn between(&self, start: u64, end: u64) -> &[u8] {
        let end = self.output.len().min(end as usize);
        &self.output[end.min(start as usize)..end]
    }

    pub fn discard_after(&mut self, step: u64, position: u64) {
        self.output.truncate(position as usize);
        self.echoes.retain(|echo| echo.step <= step);
    }
}

impl Debugger {
    /// What the guest has written up to the present step.
    pub fn output(&self) -> &[u8] {
        self.console.between(0, self.machine().system().output_len())
    }

    /// The last `most_bytes` or so of that, with typed input echoed, as lines that are fit to
    /// print. The last line is the unfinished one.
    pub fn output_lines(&self, most_bytes: usize) -> Vec<String> {
        let output = self.output();
        let mut position = output.len().saturating_sub(most_bytes);
        let mut shown = Vec::new();
        for echo in self.console.echoes.iter().filter(|echo| echo.step < self.step()) {
            if let Some(before) = output.get(position..echo.position) {
                shown.extend(before.iter().chain(echo.text.as_bytes()));
                position = echo.position;
            }
        }
        shown.extend(&output[position..]);
        String::from_utf8_lossy(&shown)
            .split('\n')
            .map(|line| text::printable(line.strip_suffix('\r').unwrap_or(line)))
            .collect()
    }

    /// Gives the guest a key, with no echo, as a terminal does once a device looks for keys.
    pub fn press_key(&mut self, key: &str) {
        self.console.feed.iter().for_each(|feed| feed.push(key.as_bytes()));
    }

    /// Gives the guest a line of input, or with `None` ends its input.
    pub fn type_input(&mut self, line: Option<&str>) -> Result<(), String> {
        let feed = self.console.feed.as_ref().ok_or("the program's input is not typed here")?;
        match line.map(|line| format!("{line}\n")) {
            Some(text) => {
                feed.push(text.as_bytes());
                self.console.echoes.push(Echo {
                    step: self.furthest_step(),
                    position: self.console.output.len(),
                    text,
                });
            }
            None => feed.close(),
        }
        Ok(())
    }
}
