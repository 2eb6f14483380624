//! Static libraries.

use std::ops::Range;

use goblin::archive::{Index, Member, SIZEOF_MAGIC};
use rustc_hash::FxHashMap;
use rvkit_isa::Xlen;
use rvkit_source::Diagnostic;

use super::read::{elf_width, refusal};
use crate::object::Object;

/// A static library. The linker takes from it only the members that it needs.
#[derive(Debug)]
pub struct Archive {
    bytes: Vec<u8>,
    /// For each symbol, the header's offset of the first member that defines it.
    index: FxHashMap<String, u64>,
    /// The members that are not yet taken, by their headers' offsets.
    members: FxHashMap<u64, Contents>,
}

#[derive(Debug)]
struct Contents {
    /// As messages give it: `libc.a(puts.o)`.
    name: String,
    range: Range<usize>,
}

impl Archive {
    /// Reads the `ar` file called `name`.
    pub fn read(name: &str, bytes: Vec<u8>) -> Result<Archive, Vec<Diagnostic>> {
        let archive = goblin::archive::Archive::parse(&bytes).map_err(|error| {
            refusal(name, format!("this is not an archive that can be read: {error}"))
        })?;
        let mut index = FxHashMap::default();
        for (symbol, header) in stored_index(&bytes).into_iter().flatten() {
            index.entry(symbol.to_owned()).or_insert(header.into());
        }
        let has_index = !index.is_empty();
        let mut members = FxHashMap::default();
        for member in (0..).map_while(|position| archive.get_at(position)) {
            let name = format!("{name}({:.255})", member.extended_name());
            let contents = Contents { name, range: extent(member) };
            // A member that cannot be read defines nothing.
            if !has_index && let Ok(object) = contents.read(&bytes) {
                for symbol in object.defined_symbols() {
                    index.entry(symbol.to_owned()).or_insert(member.header_offset);
                }
            }
            members.insert(member.header_offset, contents);
        }
        Ok(Archive { bytes, index, members })
    }

    /// Whether a member defines `symbol`.
    pub fn defines(&self, symbol: &str) -> bool {
        self.index.contains_key(symbol)
    }

    /// The width of the first member that defines anything. Others do not count: Debian's `libm.a`
    /// for picolibc is one empty RV64 object, even among the RV32 libraries.
    pub fn xlen(&self) -> Option<Xlen> {
        let first = self.members.get(self.index.values().min()?)?;
        self.bytes.get(first.range.clone()).map(elf_width)
    }

    /// The member that defines `symbol`, unless it has been taken already.
    pub(crate) fn take(&mut self, symbol: &str) -> Option<Result<Object, Vec<Diagnostic>>> {
        Some(self.members.remove(self.index.get(symbol)?)?.read(&self.bytes))
    }
}

impl Contents {
    fn read(&self, archive: &[u8]) -> Result<Object, Vec<Diagnostic>> {
        Object::read(&self.name, archive.get(self.range.clone()).unwrap_or_default())
    }
}

/// Each symbol with its member's header, as `ar` listed them. goblin's own table keeps the last
/// member that defines a symbol, where a linker takes the first.
fn stored_index(bytes: &[u8]) -> Option<impl Iterator<Item = (&str, u32)>> {
    let first = Member::parse(bytes, &mut { SIZEOF_MAGIC }).ok()?;
    let table = bytes.get(extent(&first)).filter(|_| first.raw_name().trim_end() == "/")?;
    let index = Index::parse_sysv_index(table).ok()?;
    Some(index.strtab.into_iter().zip(index.symbol_indexes))
}

fn extent(member: &Member) -> Range<usize> {
    let start = member.offset as usize;
    start..start.saturating_add(member.size())
}
