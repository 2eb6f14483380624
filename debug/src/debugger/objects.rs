//! A heap that a program carves up itself, read by ChocoPy's standard layout.
//!
//! Berkeley's runtime takes one large block, and lays objects end to end in it. Each starts with
//! three words: its type's tag, its size in words, and its dispatch table.

use super::Debugger;
use crate::info::SymbolKind;
use crate::text;
use crate::track::{Block, BlockKind};

const HEADER_BYTES: u32 = 12;
const LIST: i32 = -1;
const INT: i32 = 1;
const BOOL: i32 = 2;
const STR: i32 = 3;

/// Objects after this many are left as one block.
const MAX_OBJECTS: usize = 1 << 16;

struct Header<'a> {
    tag: i32,
    size: u32,
    /// The label of its dispatch table, which a list does without.
    table: &'a str,
}

impl Debugger {
    /// The objects in `block`, each as a block with its number, if it starts with one.
    pub(super) fn carve(&self, block: &Block) -> Vec<Block> {
        let (mut objects, mut rest) = (Vec::new(), *block);
        while block.kind != BlockKind::Collected
            && objects.len() < MAX_OBJECTS
            && let Some(Header { size, .. }) =
                self.header(rest.start).filter(|it| it.size <= rest.size)
        {
            objects.push(Block { size, ..rest });
            (rest.start, rest.size) = (rest.start + size, rest.size - size);
        }
        if !objects.is_empty() && rest.size > 0 && !self.tracker().is_fresh(rest.start) {
            objects.push(rest);
        }
        objects
    }

    fn header(&self, address: u32) -> Option<Header<'_>> {
        let [tag, words, table] =
            [0, 4, 8].map(|offset| self.written_word(address.checked_add(offset)?));
        let (tag, size, table) = (tag? as i32, words?.checked_mul(4)?, table?);
        let table = match self.program.info.symbols.at(table) {
            _ if tag == LIST => (table == 0).then_some("")?,
            Some(it) if it.address == table && it.kind == SymbolKind::Data && tag >= 0 => &it.name,
            _ => return None,
        };
        let is_table = tag == LIST || table.contains("dispatch");
        (is_table && size >= HEADER_BYTES).then_some(Header { tag, size, table })
    }

    fn written_word(&self, address: u32) -> Option<u32> {
        self.machine().memory().read_u32(address).ok().filter(|_| !self.tracker().is_fresh(address))
    }

    /// The object at `start`, in about `limit` bytes of text.
    pub(super) fn show_object(&self, start: u32, limit: usize) -> Option<String> {
        let Header { tag, size, table } = self.header(start)?;
        let (body, length) = (start + HEADER_BYTES, self.written_word(start + HEADER_BYTES));
        let words = |from: u32, count: u32| {
            let shown = count.min(limit as u32 / 2);
            let word =
                |index| self.written_word(from + 4 * index).map(|it| self.show_word(it.into()));
            let words: Vec<_> =
                (0..shown).map(|it| word(it).unwrap_or_else(|| "·".into())).collect();
            words.join(", ") + if shown < count { "..." } else { "" }
        };
        let room = (size - HEADER_BYTES).saturating_sub(4);
        Some(match tag {
            INT => format!("int({})", length? as i32),
            BOOL => if length? == 0 { "False" } else { "True" }.to_owned(),
            STR => {
                let shown = length?.min(room).min(limit as u32);
                let bytes = self.machine().memory().read_vec(body + 4, shown).ok()?;
                text::quoted(&bytes) + if shown < length? { "..." } else { "" }
            }
            LIST => format!("[{}]", words(body + 4, length?.min(room / 4))),
            _ => {
                let class = table.split('$').find(|part| !part.is_empty()).unwrap_or(table);
                format!("{class}({})", words(body, (size - HEADER_BYTES) / 4))
            }
        })
    }
}
