//! Gives jumps and branches a longer form in code that `jal`, with its 1 MiB, may not span.

use rvkit_asm::items::{Item, Name};

use super::op::inverse;

/// Code of this many items, each of up to two words, leaves room for the runtime library after it.
const NEAR_ITEMS: usize = 120_000;

/// If `items` are too many, lets those whose targets are `chosen` reach any distance. Says whether
/// they were too many. `scope` keeps the new labels apart from those of other calls.
pub fn lengthen(items: &mut Vec<Item>, scope: &str, chosen: impl Fn(&str) -> bool) -> bool {
    let takes_room = |item: &&Item| {
        !matches!(item, Item::Label(_) | Item::Loc(_) | Item::Cfi(_) | Item::Comment(_))
    };
    if items.iter().filter(takes_room).count() <= NEAR_ITEMS {
        return false;
    }
    for item in std::mem::take(items) {
        match item {
            Item::Jal { target, .. } if chosen(&target) => items.push(Item::Tail(target)),
            Item::Branch { op, rs1, rs2, target } if chosen(&target) => {
                let past = Name::from(format!(".Lpast_{scope}_{}", items.len()));
                let skip = Item::Branch { op: inverse(op), rs1, rs2, target: past.clone() };
                items.extend([skip, Item::Tail(target), Item::Label(past)]);
            }
            other => items.push(other),
        }
    }
    true
}

#[test]
fn code_beyond_the_reach_of_jal_links() {
    use rvkit_asm::{Input, LinkOptions, items, link};
    use rvkit_isa::{Inst, Op, Reg};

    let (start, end) = (Name::from("_start"), Name::from(".Lend"));
    let mut code = vec![Item::Global(start.clone()), Item::Label(start.clone())];
    code.push(Item::Branch { op: Op::Beq, rs1: Reg::A0, rs2: Reg::A1, target: end.clone() });
    code.extend(std::iter::repeat_n(Item::Inst(Inst::NOP), 1 << 18));
    code.extend([Item::Label(end), Item::Jal { rd: Reg::ZERO, target: start }]);
    let links = |code: &[Item]| {
        let object = items::assemble("far", code);
        object.and_then(|it| link(vec![Input::Object(it.into())], &LinkOptions::default())).is_ok()
    };
    assert!(!links(&code));
    assert!(lengthen(&mut code, "far", |_| true) && links(&code));
}
