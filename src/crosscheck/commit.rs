//! One line of a commit log, as Spike and `rvkit run --trace` write it:
//!
//! ```text
//! core   0: 0 0x00010078 (0x00a12023) x10 0x00000001 mem 0x7ffffff0 0x00000001
//! ```

use std::fmt;

use rvkit_isa::{Reg, RegClass};

/// What one instruction did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Commit {
    /// 0 is the user's. A processor that has only one level may leave it out.
    pub privilege: Option<u8>,
    pub pc: Number,
    pub bits: Number,
    /// The scalar register that it wrote, unless that is `zero`.
    pub write: Option<(Reg, Number)>,
    /// The address that it loaded from or stored to.
    pub address: Option<Number>,
    pub stored: Option<Number>,
}

/// A hexadecimal number. Its value is `None` if a digit is undefined, as Verilog's `x` and `z` are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Number {
    pub value: Option<u64>,
    pub digits: usize,
}

impl Commit {
    /// Whether `line` sets out to be a commit. A log may have other lines among them.
    pub fn is_in(line: &[u8]) -> bool {
        line.trim_ascii_start().starts_with(b"core")
    }

    /// Writes to CSRs and to vector registers are passed over.
    pub fn parse(line: &[u8]) -> Option<Commit> {
        let colon = line.iter().position(|&byte| byte == b':').filter(|_| Commit::is_in(line))?;
        let mut words = words(&line[colon + 1..]).peekable();
        let privilege = words.next_if(|word| word.len() == 1).map(|it| it[0].wrapping_sub(b'0'));
        let pc = Number::parse(words.next()?)?;
        let bits = Number::parse(words.next()?.strip_prefix(b"(")?.strip_suffix(b")")?)?;
        let mut commit = Commit { privilege, pc, bits, ..Commit::default() };
        while let Some(word) = words.next() {
            if word == b"mem" {
                commit.address = Some(Number::parse(words.next()?)?);
                commit.stored = words.next_if(|it| it.starts_with(b"0x")).and_then(Number::parse);
            } else if let Some(reg) = register(word) {
                let value = Number::parse(words.next()?)?;
                commit.write = (reg != Reg::ZERO).then_some((reg, value)).or(commit.write);
            }
        }
        Some(commit)
    }
}

impl Number {
    pub fn parse(word: &[u8]) -> Option<Number> {
        let digits = str::from_utf8(word.strip_prefix(b"0x").unwrap_or(word)).ok()?;
        let is_digit = |it: char| it.is_ascii_hexdigit() || "xXzZ".contains(it);
        let number = Number { value: u64::from_str_radix(digits, 16).ok(), digits: digits.len() };
        (!digits.is_empty() && digits.chars().all(is_digit)).then_some(number)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value {
            Some(value) => write!(f, "0x{value:0digits$x}", digits = self.digits),
            None => f.write_str("an undefined value"),
        }
    }
}

pub(super) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// `x5` or `f5`.
pub(super) fn register(word: &[u8]) -> Option<Reg> {
    let class = match word.first()? {
        b'x' => RegClass::Integer,
        b'f' => RegClass::Float,
        _ => return None,
    };
    let number = str::from_utf8(&word[1..]).ok()?.parse().ok().filter(|&number| number < 32)?;
    Some(Reg::of(class, number))
}
