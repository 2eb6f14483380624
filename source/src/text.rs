//! Source files and places in them.
//!
//! This is the one place that reads source text. It drops a byte-order mark and turns CRLF and a
//! lone CR into LF, so no parser sees either. Text stays bytes, as comments may hold anything.

use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, IsTerminal, Read};
use std::ops::{Index, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// The size of the largest source file that is read.
pub const MAX_SOURCE_BYTES: u64 = 1 << 30;

/// Every source file of a build.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<SourceFile>,
}

/// A file in a [`SourceMap`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

impl FileId {
    /// The number of files that were added before this one.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The bytes `range` of `file`.
    pub fn new(file: FileId, range: Range<usize>) -> Span {
        Span { file, start: range.start as u32, end: range.end as u32 }
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end), ..self }
    }

    /// The span as indices into [`SourceFile::bytes`].
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A line and a column in characters, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

impl SourceMap {
    /// A map with no files.
    pub fn new() -> SourceMap {
        SourceMap::default()
    }

    /// Adds text that is already in memory, under the name `path`.
    pub fn add(&mut self, path: impl Into<PathBuf>, text: impl Into<Vec<u8>>) -> FileId {
        let bytes = Arc::new(normalize(text.into()));
        let (line_starts, continuations) = Default::default();
        self.files.push(SourceFile { path: path.into(), bytes, line_starts, continuations });
        FileId(self.files.len() as u32 - 1)
    }

    /// Reads and adds the file at `path`.
    pub fn load(&mut self, path: &Path) -> io::Result<FileId> {
        self.add_saved(path, read_limited(path)?)
    }

    /// Adds the contents of a user's file, unless it is in an encoding that no parser reads.
    pub fn add_saved(&mut self, path: &Path, bytes: Vec<u8>) -> io::Result<FileId> {
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(io::Error::other("the file is saved as UTF-16; save it as UTF-8"));
        }
        Ok(self.add(path, bytes))
    }

    /// The files in the order in which they were added.
    pub fn files(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        (0..).map(FileId).zip(&self.files)
    }

    /// The text under `span`.
    pub fn slice(&self, span: Span) -> &[u8] {
        &self[span.file].bytes[span.range()]
    }

    /// Where `span` starts.
    pub fn position(&self, span: Span) -> Position {
        self[span.file].position(span.start)
    }
}

impl Index<FileId> for SourceMap {
    type Output = SourceFile;

    fn index(&self, file: FileId) -> &SourceFile {
        &self.files[file.index()]
    }
}

/// One file's name and text.
#[derive(Clone, Debug)]
pub struct SourceFile {
    path: PathBuf,
    bytes: Arc<Vec<u8>>,
    line_starts: OnceLock<Vec<u32>>,
    /// The offsets of the bytes that start no character. With them, a long line costs no more.
    continuations: OnceLock<Vec<u32>>,
}

impl SourceFile {
    /// The path as the user gave it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The text, with LF line ends. The last line may lack one.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The text, for a reader that adds files to the map as it goes.
    pub fn shared(&self) -> Arc<Vec<u8>> {
        Arc::clone(&self.bytes)
    }

    /// The line, counted from 1, that holds the byte at `offset`.
    pub fn line(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    /// The line and column of the byte at `offset`.
    pub fn position(&self, offset: u32) -> Position {
        let line = self.line(offset);
        let characters_before = |offset: usize| {
            offset - self.continuations().partition_point(|&at| (at as usize) < offset)
        };
        let (start, end) = (self.line_range(line).start, self.bytes.len().min(offset as usize));
        Position { line, column: (characters_before(end) - characters_before(start)) as u32 + 1 }
    }

    /// The bytes of a line, counted from 1, without its line end.
    pub fn line_range(&self, line: u32) -> Range<usize> {
        let start_of = |index: u32| self.line_starts().get(index as usize).map(|&at| at as usize);
        let end = start_of(line).map_or(self.bytes.len(), |next| next.saturating_sub(1));
        start_of(line.saturating_sub(1)).unwrap_or(end)..end
    }

    fn continuations(&self) -> &[u32] {
        self.continuations.get_or_init(|| {
            let (mut found, mut start) = (Vec::new(), 0);
            if self.bytes.is_ascii() {
                return found;
            }
            for chunk in self.bytes.utf8_chunks() {
                let characters = chunk.valid().chars().map(char::len_utf8);
                for length in characters.chain([chunk.invalid().len()]) {
                    found.extend(start + 1..start + length as u32);
                    start += length as u32;
                }
            }
            found
        })
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_line_ends = memchr::memchr_iter(b'\n', &self.bytes).map(|at| at as u32 + 1);
            std::iter::once(0).chain(after_line_ends).collect()
        })
    }
}

/// Reads a whole file, and refuses one of more than [`MAX_SOURCE_BYTES`].
pub fn read_limited(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    // `/dev/zero` would be read right up to the limit. `/dev/null` and a terminal are fine.
    if is_device(&metadata) && !file.is_terminal() && (&file).read(&mut [0])? > 0 {
        return Err(io::Error::other("it is a device, not a file"));
    }
    let (size, mut bytes) = (metadata.len(), Vec::new());
    if size <= MAX_SOURCE_BYTES {
        bytes.reserve_exact(size as usize);
        file.take(MAX_SOURCE_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > MAX_SOURCE_BYTES {
        return Err(io::Error::other("the file is larger than the limit of 1 GiB"));
    }
    Ok(bytes)
}

#[cfg(unix)]
fn is_device(metadata: &Metadata) -> bool {
    use std::os::unix::fs::FileTypeExt;
    metadata.file_type().is_char_device() || metadata.file_type().is_block_device()
}

#[cfg(not(unix))]
fn is_device(_: &Metadata) -> bool {
    false
}

/// One line of text with its tabs expanded and its control characters made visible, so that it
/// cannot send a terminal an escape sequence.
pub fn printable(line: &str) -> String {
    const TAB_STOP: usize = 8;
    let mut shown = String::with_capacity(line.len());
    let mut column = 0;
    for c in line.chars() {
        let width = if c == '\t' { TAB_STOP - column % TAB_STOP } else { 1 };
        column += width;
        match c {
            '\t' => shown.extend(std::iter::repeat_n(' ', width)),
            '\0'..' ' => shown.extend(char::from_u32('␀' as u32 + c as u32)),
            // The last two ranges reorder the text around them.
            '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                shown.push(char::REPLACEMENT_CHARACTER)
            }
            _ => shown.push(c),
        }
    }
    shown
}

/// `bytes` with no byte-order mark, and with LF for every line end.
pub fn normalize(mut bytes: Vec<u8>) -> Vec<u8> {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    if bytes.starts_with(BYTE_ORDER_MARK) {
        bytes.drain(..BYTE_ORDER_MARK.len());
    }
    if memchr::memchr(b'\r', &bytes).is_some() {
        let mut after_return = false;
        bytes.retain_mut(|byte| {
            let ends_crlf = after_return && *byte == b'\n';
            after_return = *byte == b'\r';
            if after_return {
                *byte = b'\n';
            }
            !ends_crlf
        });
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_forms_read_as_the_clean_one() {
        let mut sources = SourceMap::new();
        for text in ["\u{feff}a\n\nb\n", "a\r\n\r\nb\r\n", "a\r\rb\r"] {
            let file = sources.add("f", text);
            assert_eq!(sources[file].bytes(), b"a\n\nb\n");
        }
    }

    #[test]
    fn columns_count_characters() {
        let mut sources = SourceMap::new();
        let file = sources.add("f", "ab\n\u{e9}x");
        assert_eq!(sources[file].position(5), Position { line: 2, column: 2 });
        assert_eq!(sources[file].line_range(1), 0..2);
        assert_eq!(sources[file].line_range(2), 3..6);
    }

    #[test]
    fn utf16_is_refused_by_name() {
        let refusal = SourceMap::new().add_saved(Path::new("f"), b"\xff\xfea\0".to_vec());
        assert!(refusal.unwrap_err().to_string().contains("UTF-16"));
    }
}
