//! Spots a program that reads its data by address and not by label, which may be all that tells
//! Ripes's from RARS's.

use rvkit_isa::{Class, Dialect, Op, RegSet};

use super::statement::{self, Flow};
use crate::text::cursor::Cursor;
use crate::text::literal::parse_number;
use crate::text::mnemonic::{self, Form};

/// Whether an address where Ripes puts data is first used to load. In RARS nothing is there, and
/// a program that wants that memory, as for a display, stores first. `pointers` hold such an
/// address at the start.
pub(super) fn reads_ripes_data(texts: &[Cursor], mut pointers: RegSet) -> bool {
    let map = Dialect::Ripes.memory_map();
    let data = map.data.map_or(0, u64::from)..map.heap.map_or(0, u64::from);
    // The beginnings of those addresses and of their upper parts, in hexadecimal and in decimal.
    let may_load_one = statement::mention(texts, &["0x1000", "26843", "65536"]);
    let has_data =
        statement::mention(texts, &[".data"]) && !statement::mention(texts, &[".extern"]);
    if !has_data || pointers == RegSet::EMPTY && !may_load_one {
        return false;
    }
    for it in statement::all(texts).filter(|it| it.flow == Flow::Next) {
        let uses_pointer = it.sources & pointers != RegSet::EMPTY;
        let is_data = |shift: u32| {
            parse_number(it.target()).is_some_and(|number| data.contains(&(number << shift)))
        };
        let holds_pointer = match mnemonic::find(it.word) {
            _ if it.constant.is_some() => is_data(0),
            Some(Form::Single(inst, _)) => match inst.op.class() {
                class @ (Class::Load | Class::Store) if uses_pointer => {
                    return class == Class::Load;
                }
                _ if inst.op == Op::Lui => is_data(12),
                _ => matches!(inst.op, Op::Add | Op::Addi) && uses_pointer,
            },
            _ => it.word == b"mv" && uses_pointer,
        };
        if let Some(reg) = it.destination {
            pointers = if holds_pointer { pointers.with(reg) } else { pointers.without(reg) };
        }
    }
    false
}
