//! Fills a new object through the heap pointer, and takes the object's address only when it is
//! needed.
//!
//! A loop that builds a linked list stores the old head in the new one. Once the old head is dead,
//! the new one can have the same register, which saves a copy.
//!
//! ```text
//! mv   t0, tp                  addi tp, tp, 8
//! addi tp, tp, 8               bltu s11, tp, refill
//! bltu s11, tp, refill    =>   sw   a0, -4(tp)
//! sw   a0, 4(t0)               addi a0, tp, -8
//! mv   a0, t0
//! ```

use rvkit_isa as isa;

use super::abi;
use super::op::{Base, Inst, Op};
use crate::backend::{Function, Kind, Reg, Storage};

const HEAP_POINTER: Reg = abi::reg(abi::HEAP_POINTER);

/// Moves down the instruction that takes each new object's address. Registers are still virtual.
pub fn delay_addresses(function: &mut Function<Op>) {
    let allocates = |inst: &Inst| matches!(inst.kind, Kind::Op(Op::Allocate(_)));
    for block in function.blocks.iter_mut().filter(|block| block.insts.iter().any(allocates)) {
        let mut insts = std::mem::take(&mut block.insts).into_iter().peekable();
        while let Some(inst) = insts.next() {
            if let Kind::Op(Op::Allocate(bytes)) = block.insts.push_mut(inst).kind {
                let address = insts.next().expect("an allocation is followed by its address");
                let object = address.defs[0];
                let passed = std::iter::from_fn(|| insts.next_if(|inst| can_pass(inst, object)));
                let notes = fill(passed, object, bytes, &mut block.insts);
                block.insts.extend([address].into_iter().chain(notes));
            }
        }
    }
}

/// Whether `inst` leaves the heap pointer alone, and uses `object` only to store into it.
fn can_pass(inst: &Inst, object: Reg) -> bool {
    match inst.kind {
        Kind::Op(Op::Memory(isa::Op::Sw, Base::Register, ..)) => inst.uses[1] != object,
        Kind::Op(Op::Memory(..) | Op::Compute(..)) | Kind::Constant(_) | Kind::Variable(..) => {
            !inst.uses.contains(&object)
        }
        _ => false,
    }
}

/// Adds `passed` to `code` with no mention of `object`, which has so many `bytes`. Returns the
/// debugger's notes that must wait for its address.
fn fill(
    passed: impl Iterator<Item = Inst>,
    object: Reg,
    bytes: i32,
    code: &mut Vec<Inst>,
) -> Vec<Inst> {
    let mut notes = Vec::<Inst>::new();
    for mut inst in passed {
        match &mut inst.kind {
            Kind::Op(Op::Memory(_, Base::Register, offset, _)) if inst.uses[0] == object => {
                (inst.uses[0], *offset) = (HEAP_POINTER, *offset - bytes);
            }
            &mut Kind::Variable(variable, place) => {
                notes.retain(|note| !matches!(note.kind, Kind::Variable(it, _) if it == variable));
                if place == Storage::Reg(object) {
                    notes.push(inst.clone());
                    inst.relocate(Storage::Nowhere);
                }
            }
            _ => {}
        }
        code.push(inst);
    }
    notes
}
