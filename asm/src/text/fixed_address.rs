//! Spots a program that reads its data at a fixed address, which is all that may tell Ripes's
//! from RARS's.

use rvkit_isa::{Class, Dialect, Op, Reg, RegSet};

use super::cursor::Cursor;
use super::literal::parse_number;
use super::mnemonic::{self, Form, Pseudo};

/// Whether an address where Ripes puts data is first used to load. In RARS nothing is there, and
/// a program that wants that memory, as for a display, stores first.
pub(super) fn reads_ripes_data(mut cursor: Cursor) -> bool {
    let map = Dialect::Ripes.memory_map();
    let data = map.data.map_or(0, u64::from)..map.heap.map_or(0, u64::from);
    if [&b"0x1000"[..], b"26843", b"65536"]
        .iter()
        .all(|it| memchr::memmem::find(cursor.text, it).is_none())
    {
        return false;
    }
    let mut pointers = RegSet::EMPTY;
    while !cursor.is_done() {
        cursor.skip_space();
        let form = mnemonic::find(cursor.keyword());
        let first = cursor.register();
        cursor.skip_separator();
        let rest = cursor.skip_statement().trim_ascii();
        cursor.next_statement();

        let uses_pointer = || {
            rest.split(|byte| !byte.is_ascii_alphanumeric())
                .filter_map(Reg::parse)
                .any(|reg| pointers.contains(reg))
        };
        let is_data =
            |shift: u32| parse_number(rest).is_some_and(|number| data.contains(&(number << shift)));
        let holds_pointer = match form {
            Some(Form::Pseudo(Pseudo::Li)) => is_data(0),
            Some(Form::Pseudo(Pseudo::Move)) => uses_pointer(),
            Some(Form::Single(inst, _)) => match inst.op.class() {
                class @ (Class::Load | Class::Store) if uses_pointer() => {
                    return class == Class::Load;
                }
                _ if inst.op == Op::Lui => is_data(12),
                _ if !inst.op.writes_rd() => continue,
                _ => matches!(inst.op, Op::Add | Op::Addi) && uses_pointer(),
            },
            _ => false,
        };
        if let Some(reg) = first {
            pointers = if holds_pointer { pointers.with(reg) } else { pointers.without(reg) };
        }
    }
    false
}
