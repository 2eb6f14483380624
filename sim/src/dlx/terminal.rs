//! The numbers that a DLX or Smpl program reads and writes, and the limits on its run.

use std::io;

use super::Stop;
use crate::limits::{Alarm, Limits};
use crate::outcome::{Limit, Outcome};
use crate::system::console::{Blocking, Channel, Console};
use crate::system::{Served, Streams};

/// How many steps are taken between looks at the clock and the interrupt flag.
const SLICE: u64 = 1 << 16;

/// A running program's streams and limits. Output is flushed when it is dropped, at the latest.
pub struct Terminal {
    console: Console,
    /// Input that has arrived and has not been read.
    input: std::vec::IntoIter<u8>,
    max_steps: Option<u64>,
    alarm: Alarm,
    output_left: u64,
}

impl Terminal {
    /// Starts the clock. The program may write `max_output` bytes.
    pub fn new(streams: Streams, limits: &Limits, max_output: Option<u64>) -> Terminal {
        Terminal {
            console: Console::new(streams),
            input: Default::default(),
            max_steps: limits.max_steps,
            alarm: Alarm::start(limits),
            output_left: max_output.unwrap_or(u64::MAX),
        }
    }

    /// How many steps may follow the first `steps` before this is asked again. Never 0.
    pub fn allowance(&mut self, steps: u64) -> Result<u64, Stop> {
        self.flush()?;
        self.alarm.check()?;
        match self.max_steps.map_or(SLICE, |most| most.saturating_sub(steps)) {
            0 => Err(Stop::Outside(Outcome::Limit(Limit::Steps))),
            left => Ok(left.min(SLICE)),
        }
    }

    /// The next word of the input, if it is a decimal integer of 32 bits.
    pub fn read_number(&mut self) -> Result<Option<i32>, Stop> {
        let mut byte = self.read_byte()?;
        while byte.is_some_and(|byte| byte <= b' ') {
            byte = self.read_byte()?;
        }
        let sign = if byte == Some(b'-') { -1 } else { 1 };
        if matches!(byte, Some(b'-' | b'+')) {
            byte = self.read_byte()?;
        }
        let mut number = None;
        while let Some(digit @ b'0'..=b'9') = byte {
            let tens = number.unwrap_or(0i32).checked_mul(10);
            number = tens.and_then(|tens| tens.checked_add(sign * i32::from(digit - b'0')));
            if number.is_none() {
                break;
            }
            byte = self.read_byte()?;
        }
        Ok(number.filter(|_| byte.is_none_or(|byte| byte <= b' ')))
    }

    /// Writes `number` as the course's simulator does: in decimal, then two spaces.
    pub fn write_number(&mut self, number: i32) -> Result<(), Stop> {
        self.write(itoa::Buffer::new().format(number).as_bytes())?;
        self.write(b"  ")
    }

    /// Writes to standard output.
    pub fn write(&mut self, text: &[u8]) -> Result<(), Stop> {
        let allowed = &text[..self.output_left.min(text.len() as u64) as usize];
        self.output_left -= allowed.len() as u64;
        self.send(Channel::Stdout, allowed)?;
        if allowed.len() < text.len() {
            return Err(Stop::Outside(Outcome::Limit(Limit::Output)));
        }
        Ok(())
    }

    /// Ends a run that gave `result`: a run-time error's text goes to standard error.
    pub fn finish(&mut self, result: Result<(), Stop>) -> Result<(), Stop> {
        if let Err(Stop::Error(error)) = &result {
            self.send(Channel::Stderr, format!("{error}\n").as_bytes())?;
        }
        self.flush().and(result)
    }

    /// Why output could not be written.
    pub fn output_failure(&self) -> Option<&io::Error> {
        self.console.failure()
    }

    fn send(&mut self, channel: Channel, bytes: &[u8]) -> Result<(), Stop> {
        while self.console.write(channel, bytes).is_err() {
            self.flush()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Stop> {
        Ok(self.alarm.drain(&mut self.console)?)
    }

    fn read_byte(&mut self) -> Result<Option<u8>, Stop> {
        if let Some(byte) = self.input.next() {
            return Ok(Some(byte));
        }
        loop {
            self.alarm.check()?;
            match self.console.read(Blocking::Wait) {
                // Input that cannot be read holds no number, like input that has ended.
                Ok(chunk) => {
                    self.input = chunk.unwrap_or_default().into_iter();
                    return Ok(self.input.next());
                }
                Err(Served::Waiting) => {}
                Err(Served::Blocked) => return Err(Stop::Outside(Outcome::Blocked)),
                Err(_) => return Err(Stop::Outside(Outcome::ClosedPipe)),
            }
        }
    }
}
