//! A script of keys and switches, with their times.
//!
//! ```text
//! version 1
//! 100ms type hello\n
//! +1s   hold w
//! +50ms release w
//! 2s    switches 0b101
//! ```

use std::sync::Arc;
use std::time::Duration;

use super::{FileError, number};

const VERSION: &str = "1";

/// What a person does at the machine, in order of virtual time. Clones are cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Keys(pub(super) Arc<[(Duration, Event)]>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Event {
    /// A character for a keyboard or a UART.
    Type(u8),
    /// A key goes down, which types it too.
    Hold(u8),
    Release(u8),
    Switches(u32),
}

impl Keys {
    /// Reads a script. Its first line may be `version 1`.
    pub fn parse(text: &str) -> Result<Keys, FileError> {
        let (mut events, mut now) = (Vec::new(), Duration::ZERO);
        for line in
            text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            // Each part is a slice of the text, which gives its place.
            let fail = |part: &str, message: &str| {
                let start = part.as_ptr().addr() - text.as_ptr().addr();
                FileError { message: message.to_owned(), span: start..start + part.len() }
            };
            let (time, rest) = first_word(line);
            let (verb, argument) = first_word(rest);
            if time == "version" {
                (rest == VERSION)
                    .then_some(())
                    .ok_or_else(|| fail(rest, "this rvkit reads version 1"))?;
                continue;
            }
            let duration = duration(time.trim_start_matches('+')).ok_or_else(|| {
                fail(time, "expected a time, such as `250ms`, `2s`, or `+10us` after the last")
            })?;
            now = match time.starts_with('+') {
                true => now.saturating_add(duration),
                false if duration < now => {
                    return Err(fail(time, "this is earlier than the line before"));
                }
                false => duration,
            };
            let typed = || {
                unescape(argument).ok_or_else(|| {
                    fail(argument, r"the escapes are \n, \r, \t, \e, \s (a space), \\ and \xHH")
                })
            };
            let key = || match typed()?[..] {
                [key] => Ok(key),
                _ => Err(fail(argument, "expected one key")),
            };
            match verb {
                "type" => events.extend(typed()?.into_iter().map(|key| (now, Event::Type(key)))),
                "hold" => events.push((now, Event::Hold(key()?))),
                "release" => events.push((now, Event::Release(key()?))),
                "switches" => {
                    let bits = number(argument);
                    events.push((
                        now,
                        Event::Switches(
                            bits.ok_or_else(|| fail(argument, "expected a number of 32 bits"))?,
                        ),
                    ));
                }
                _ => return Err(fail(verb, "expected `type`, `hold`, `release` or `switches`")),
            }
        }
        Ok(Keys(events.into()))
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    (word, rest.trim_start())
}

fn duration(text: &str) -> Option<Duration> {
    let units = [("ms", 1e-3), ("us", 1e-6), ("s", 1.0)];
    let (number, seconds) =
        units.into_iter().find_map(|(unit, seconds)| Some((text.strip_suffix(unit)?, seconds)))?;
    Duration::try_from_secs_f64(number.parse::<f64>().ok()? * seconds).ok()
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let (mut bytes, mut rest) = (Vec::new(), text.bytes());
    while let Some(byte) = rest.next() {
        bytes.push(match byte {
            b'\\' => match rest.next()? {
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                b'e' => 0x1b,
                b's' => b' ',
                b'\\' => b'\\',
                b'x' => u8::from_str_radix(str::from_utf8(&[rest.next()?, rest.next()?]).ok()?, 16)
                    .ok()?,
                _ => return None,
            },
            _ => byte,
        });
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_absolute_or_follow_the_last() {
        let keys =
            Keys::parse("version 1\n# play\n1s type a \\n\n+0.5ms\thold \\s\n2s switches 0b11")
                .unwrap();
        let at = |microseconds, event| (Duration::from_micros(microseconds), event);
        let typed = b"a \n".map(|key| at(1_000_000, Event::Type(key)));
        let rest = [at(1_000_500, Event::Hold(b' ')), at(2_000_000, Event::Switches(3))];
        assert_eq!(*keys.0, [&typed[..], &rest].concat()[..]);
    }

    #[test]
    fn a_bad_line_is_refused_at_its_word() {
        for (text, word) in [
            ("version 2", "2"),
            ("5 type a", "5"),
            ("2s type a\n1s type b", "1s"),
            ("1s press a", "press"),
            ("1s hold ab", "ab"),
            ("1s type \\q", "\\q"),
            ("1s switches -1", "-1"),
        ] {
            assert_eq!(&text[Keys::parse(text).unwrap_err().span], word);
        }
    }
}
