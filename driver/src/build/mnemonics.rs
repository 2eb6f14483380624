//! The mnemonics that a program's assembly uses, for a grader that forbids some.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rvkit_asm::WrittenInstruction;
use rvkit_isa::{Inst, ORDERING_SUFFIXES, Op};
use rvkit_source::{FileId, SourceMap};

/// The first use of a mnemonic in one file.
#[derive(Clone, Debug)]
pub struct Mnemonic {
    /// In lower case.
    pub name: String,
    /// Whether no machine instruction has this name, or it stands for several, as in
    /// `lw a0, label`.
    pub is_pseudo: bool,
    pub file: PathBuf,
    pub line: u32,
}

/// The first line of each file that has a name, and that has it for more than one instruction.
#[derive(Default)]
pub(super) struct FirstUses(BTreeMap<(FileId, Vec<u8>, bool), u32>);

impl FirstUses {
    pub fn add(&mut self, written: WrittenInstruction<'_>) {
        let is_several = written.bytes > Inst::NOP.size();
        let key = (written.file, written.mnemonic.to_ascii_lowercase(), is_several);
        self.0.entry(key).or_insert(written.line);
    }

    /// In the order of the source.
    pub fn mnemonics(self, sources: &SourceMap) -> Vec<Mnemonic> {
        let mut uses = Vec::from_iter(self.0);
        uses.sort_by_key(|&((file, ..), line)| (file, line));
        let mnemonic = |((file, name, is_several), line): ((FileId, Vec<u8>, bool), u32)| {
            let name = String::from_utf8_lossy(&name).into_owned();
            let is_pseudo = is_several || !is_machine_instruction(&name);
            Mnemonic { name, is_pseudo, file: sources[file].path().to_owned(), line }
        };
        uses.into_iter().map(mnemonic).collect()
    }
}

fn is_machine_instruction(name: &str) -> bool {
    let is_named = |op: &Op| {
        name.strip_prefix(op.mnemonic()).is_some_and(|it| ORDERING_SUFFIXES.contains(&it))
    };
    name.starts_with("c.") || Op::ALL.iter().any(is_named)
}
