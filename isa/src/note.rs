//! The ELF note through which the simulator and the debugger learn about a program.
//!
//! Its descriptor is text: `version N`, then a line for each field, as a key and words. Code and
//! data are named by symbol, or by addresses that the linker fills in, so it needs no relocation.
//! A reader skips unknown keys; the
//! version rises only when the meaning of a known one changes.

use std::fmt::{self, Display};
use std::ops::Range;

use crate::{Address, Dialect, Reg, RegSet, Target, UnknownName};

/// The section that holds the note.
pub const SECTION: &str = ".note.rvkit";
/// The note's owner name.
pub const OWNER: &str = "rvkit";
/// The note's type. Tools read the small numbers as standard notes, whoever the owner is.
pub const KIND: u32 = u32::from_le_bytes(*b"RVKT");
/// Version 1 had [`TRAPPING_ECALL`](crate::boot::TRAPPING_ECALL) for a teaching dialect's `ecall`.
const VERSION: u32 = 2;

/// The debug section that names the operands of a compiled program's checks. It holds a word with
/// [`OPERANDS_VERSION`], and then for each check a word and some source text that ends in a zero
/// byte. The word is the address after the instruction that enters the error routine.
pub const OPERANDS_SECTION: &str = ".debug_rvkit_operands";
pub const OPERANDS_VERSION: u32 = 1;

crate::named_enum! {
    /// Why an error routine is entered, and so which values a report can give.
    pub enum ErrorCause {
        /// An index is out of range. The index and the length are the operands of the branch to
        /// the routine, or the arguments of its call.
        Index = "index",
        /// An operand is `None`.
        None = "none",
        /// `print` cannot take its argument, whose descriptor is in `a0`; 0 stands for `None`.
        Print = "print",
        /// The same, for `len`.
        Len = "len",
    }
}

/// What an ELF file says of itself. One without a note is read as the default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Note {
    pub dialect: Dialect,
    pub target: Target,
    /// In an executable of a teaching dialect, the code whose `ecall`s are Linux's.
    pub linux_code: Vec<Range<Address>>,
    /// Whether the file is older than version 2, so that its reader must [`restore_ecalls`].
    pub hides_ecalls: bool,
    /// Registers that hold program-wide state, outside the calling convention.
    pub reserved: RegSet,
    /// The routines that report a language's run-time errors, and do not return.
    pub error_routines: Vec<String>,
    /// Those of them whose cause is known, each with the cause.
    pub error_causes: Vec<(String, ErrorCause)>,
    /// The routines that take a size in `a0` and return a new object there.
    pub allocators: Vec<String>,
    /// The register that code advances over a new object when it allocates without a call. The
    /// object exists once its first word is stored.
    pub heap_pointer: Option<Reg>,
    /// The routine that collects garbage. While it runs, objects move and references change.
    pub collector: Option<String>,
    /// The routine that the collector calls for each run of live objects, moved or not, with the
    /// new address in `a0`, the old one in `a1` and the size in `a2`.
    pub mover: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoteError {
    #[error("its rvkit note has version {0}, which needs a newer rvkit")]
    TooNew(u32),
    #[error("its rvkit note has a malformed `{0}` line")]
    Malformed(String),
    #[error("in its rvkit note, {0}")]
    UnknownName(#[from] UnknownName),
}

impl Note {
    /// The note's descriptor.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_string().into_bytes()
    }

    /// Reads a descriptor.
    pub fn parse(descriptor: &[u8]) -> Result<Note, NoteError> {
        let mut note = Note::default();
        for line in String::from_utf8_lossy(descriptor).trim_end_matches('\0').lines() {
            let (key, value) = line.split_once(' ').unwrap_or((line, ""));
            let malformed = || NoteError::Malformed(key.to_owned());
            let words = value.split_whitespace();
            match key {
                "version" => match value.parse().map_err(|_| malformed())? {
                    version @ ..=VERSION => note.hides_ecalls = version < 2,
                    version => return Err(NoteError::TooNew(version)),
                },
                "dialect" => note.dialect = value.parse()?,
                "target" => note.target = value.parse()?,
                "linux-code" => {
                    note.linux_code =
                        words.map(parse_range).collect::<Option<_>>().ok_or_else(malformed)?;
                }
                "reserved" => {
                    note.reserved =
                        words.map(Reg::parse).collect::<Option<_>>().ok_or_else(malformed)?;
                }
                "errors" => note.error_routines = words.map(str::to_owned).collect(),
                "error-causes" => {
                    for word in words {
                        let (routine, cause) = word.split_once('=').ok_or_else(malformed)?;
                        // A later rvkit may know more causes.
                        note.error_causes.extend(cause.parse().map(|it| (routine.to_owned(), it)));
                    }
                }
                "allocators" => note.allocators = words.map(str::to_owned).collect(),
                "heap-pointer" => {
                    note.heap_pointer = Some(Reg::parse(value).ok_or_else(malformed)?)
                }
                "collector" => note.collector = Some(value.to_owned()),
                "mover" => note.mover = Some(value.to_owned()),
                _ => {}
            }
        }
        Ok(note)
    }
}

impl Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        line(f, "version", [VERSION])?;
        line(f, "dialect", [self.dialect])?;
        line(f, "target", [self.target])?;
        let range = |range: &Range<Address>| format!("{:x}-{:x}", range.start, range.end);
        line(f, "linux-code", self.linux_code.iter().map(range))?;
        line(f, "reserved", self.reserved.iter())?;
        line(f, "errors", &self.error_routines)?;
        let causes = self.error_causes.iter().map(|(routine, cause)| format!("{routine}={cause}"));
        line(f, "error-causes", causes)?;
        line(f, "allocators", &self.allocators)?;
        line(f, "heap-pointer", self.heap_pointer)?;
        line(f, "collector", &self.collector)?;
        line(f, "mover", &self.mover)
    }
}

fn parse_range(text: &str) -> Option<Range<Address>> {
    let (start, end) = text.split_once('-')?;
    Some(Address::from_str_radix(start, 16).ok()?..Address::from_str_radix(end, 16).ok()?)
}

/// Turns the words that stood for a teaching dialect's `ecall` in version 1 into the instruction.
/// Gives the offsets of the `ecall`s that `code` had already, which are Linux's.
pub fn restore_ecalls(code: &mut [u8]) -> Vec<u32> {
    let ecall = crate::Inst::new(crate::Op::Ecall).encode().to_le_bytes();
    let mut linux = Vec::new();
    for (offset, word) in (0..).step_by(4).zip(code.as_chunks_mut().0) {
        if *word == ecall {
            linux.push(offset);
        } else if *word == crate::boot::TRAPPING_ECALL.to_le_bytes() {
            *word = ecall;
        }
    }
    linux
}

/// Writes `key` and `words`, unless there are none.
fn line(
    f: &mut fmt::Formatter<'_>,
    key: &str,
    words: impl IntoIterator<Item: Display>,
) -> fmt::Result {
    let words: String = words.into_iter().map(|word| format!(" {word}")).collect();
    if words.is_empty() { Ok(()) } else { writeln!(f, "{key}{words}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Users keep their ELF files, so this text must always read as it does now.
    #[test]
    fn version_1_reads() {
        let text = "version 1\ndialect venus\ntarget bare\nreserved gp s11\nerrors _a _b\n\
                    allocators _new\nheap-pointer tp\n";
        let note = Note::parse(text.as_bytes()).unwrap();
        assert_eq!((note.dialect, note.target), (Dialect::Venus, Target::Bare));
        assert_eq!(note.reserved, RegSet::from_iter([Reg::GP, Reg::S11]));
        assert_eq!(note.error_routines, ["_a", "_b"]);
        assert_eq!((&note.allocators[0][..], note.heap_pointer), ("_new", Some(Reg::TP)));
        assert!(note.hides_ecalls);
        assert_eq!(note.to_string(), text.replace("version 1", "version 2"));
    }

    #[test]
    fn version_2_reads_and_writes() {
        let text =
            "version 2\ndialect rars\ntarget linux\nlinux-code 400010-40001c 500000-500004\n";
        let note = Note::parse(text.as_bytes()).unwrap();
        assert_eq!(note.linux_code, [0x40_0010..0x40_001c, 0x50_0000..0x50_0004]);
        assert_eq!((note.hides_ecalls, note.to_string()), (false, text.to_owned()));
    }

    #[test]
    fn an_unknown_key_is_skipped_and_a_newer_version_refused() {
        assert_eq!(Note::parse(b"version 2\ncolour blue\n"), Ok(Note::default()));
        assert_eq!(Note::parse(b"version 3\n"), Err(NoteError::TooNew(3)));
    }
}
