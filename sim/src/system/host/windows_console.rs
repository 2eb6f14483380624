//! Makes Windows's console behave for a guest as a Unix terminal does. Pipes and files need none of
//! this: their bytes pass unchanged on every host.

use std::io::{self, IsTerminal, Write};

pub(super) fn is_console(stream: &impl IsTerminal) -> bool {
    cfg!(windows) && stream.is_terminal()
}

/// The console ends a typed line with CR LF, and a guest expects LF.
pub(super) fn remove_carriage_returns(typed: &mut Vec<u8>) {
    typed.retain(|&byte| byte != b'\r');
}

/// The console refuses bytes that are not UTF-8, which would end the run. This shows them as `�`.
pub(super) struct Lossy<W> {
    console: W,
    /// The first bytes of a character whose others have yet to come.
    unfinished: Vec<u8>,
}

impl<W> Lossy<W> {
    pub fn new(console: W) -> Lossy<W> {
        Lossy { console, unfinished: Vec::new() }
    }
}

impl<W: Write> Write for Lossy<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut text = [&self.unfinished, bytes].concat();
        let last = text.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        let may_go_on = str::from_utf8(last).is_err_and(|error| error.error_len().is_none());
        self.unfinished = text.split_off(text.len() - if may_go_on { last.len() } else { 0 });
        self.console.write_all(String::from_utf8_lossy(&text).as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.console.flush()
    }
}

#[test]
fn a_character_may_come_in_parts_and_a_bad_byte_is_marked() -> io::Result<()> {
    let mut lossy = Lossy::new(Vec::new());
    [&b"a\xc3"[..], b"\xa9\xff", b"\xe9", b"b"].iter().try_for_each(|it| lossy.write_all(it))?;
    assert_eq!(lossy.console, "aé\u{fffd}\u{fffd}b".as_bytes());
    Ok(())
}
