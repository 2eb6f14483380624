//! Whether a guest has left the terminal's cursor in the middle of a line.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Clones share their state.
#[derive(Clone, Default)]
pub struct Cursor {
    is_mid_line: Arc<AtomicBool>,
}

impl Cursor {
    /// `stream`, with what is written to it moving this cursor.
    pub fn follow<W: Write>(&self, stream: W) -> impl Write + use<W> {
        Followed { stream, cursor: self.clone() }
    }

    /// `message`, made to start on a line of its own.
    pub fn on_fresh_line(&self, message: &str) -> String {
        let needs_break = !message.is_empty() && self.is_mid_line.load(Ordering::Relaxed);
        format!("{}{message}", if needs_break { "\n" } else { "" })
    }
}

struct Followed<W> {
    stream: W,
    cursor: Cursor,
}

impl<W: Write> Write for Followed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.stream.write(bytes)?;
        if let Some(&last) = bytes[..count].last() {
            self.cursor.is_mid_line.store(last != b'\n', Ordering::Relaxed);
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

#[test]
fn a_message_does_not_join_an_unfinished_line() -> io::Result<()> {
    let cursor = Cursor::default();
    let mut stream = cursor.follow(io::sink());
    stream.write_all(b"1\n6")?;
    assert_eq!(["fault\n", ""].map(|it| cursor.on_fresh_line(it)), ["\nfault\n", ""]);
    stream.write_all(b"\n")?;
    assert_eq!(cursor.on_fresh_line("fault\n"), "fault\n");
    Ok(())
}
