//! The words of a function's own stack slots that hold references: unoptimized variables, and those
//! that nested functions share.

use std::collections::BTreeSet;
use std::ops::Range;

use cranelift_entity::EntitySet;

use crate::backend::stack_maps::LocalAccess;
use crate::ir::{Access, ClassId, Function, Op, Slot, Type, Value};

/// A slot, and an offset in it.
pub type Local = (Slot, i32);

/// A function's local words that hold references.
#[derive(Clone, Default)]
pub struct Locals {
    /// Roots at every safepoint: the function's variables, which a debugger may show at any time.
    pub permanent: Vec<Local>,
    /// Roots only where they are live, such as the variables of an inlined call. In order.
    pub transient: Vec<Local>,
}

impl Locals {
    /// Finds them, and has each permanent one hold a value from the first safepoint on.
    pub(super) fn find(function: &mut Function, safepoints: &EntitySet<Value>) -> Locals {
        let cfg = function.cfg();
        let insts = cfg.order().iter().flat_map(|&block| &function[block].insts);
        let all: BTreeSet<Local> = insts.filter_map(|&inst| stored(function, inst)).collect();
        let own = function.variables.values().filter(|variable| variable.call.is_none());
        let named: BTreeSet<Local> = own.filter_map(|variable| variable.home.map(local)).collect();
        let escaped = escaped(function);
        let (permanent, transient): (Vec<Local>, Vec<Local>) =
            all.iter().partition(|word| named.contains(word) || escaped.contains(word.0));

        // Where it is dead, a transient word may dangle, so the debugger must not show it.
        for variable in function.variables.values_mut() {
            variable.home.take_if(|home| transient.binary_search(&local(*home)).is_ok());
        }

        let entry = function.entry();
        let prologue = function[entry].insts.iter().take_while(|&&inst| !safepoints.contains(inst));
        let set: BTreeSet<Local> = prologue.filter_map(|&inst| stored(function, inst)).collect();
        let null = function.constant(Op::Const(0), Type::Ref);
        let clear = |&(slot, offset): &Local| {
            let address = function.constant(Op::SlotAddress(slot), Type::Ref);
            let store = Op::Store(Access::word(offset, ClassId::local()));
            function.add_value(store, Type::Void, &[address, null], None)
        };
        let stores: Vec<Value> =
            permanent.iter().filter(|word| !set.contains(word)).map(clear).collect();
        function[entry].insts.splice(..0, stores);
        Locals { permanent, transient }
    }

    /// The numbers of the transient words in `slot`.
    pub fn in_slot(&self, slot: Slot) -> Range<u32> {
        let start = self.transient.partition_point(|word| word.0 < slot);
        start as u32..self.transient.partition_point(|word| word.0 <= slot) as u32
    }

    /// What a load or a store of `word` does to the transient words.
    pub fn access(&self, word: Local, is_store: bool) -> Option<LocalAccess> {
        let number = self.transient.binary_search(&word).ok()? as u32;
        Some(if is_store {
            LocalAccess::Write(number)
        } else {
            LocalAccess::Read(number..number + 1)
        })
    }
}

fn local((slot, offset): (Slot, u32)) -> Local {
    (slot, offset as i32)
}

/// The word in which `inst` stores a reference, if it is local.
fn stored(function: &Function, inst: Value) -> Option<Local> {
    let Op::Store(access) = function[inst].op else { return None };
    let [address, value] = [0, 1].map(|nth| &function[function[inst].args[nth]]);
    let Op::SlotAddress(slot) = address.op else { return None };
    (value.ty == Type::Ref).then_some((slot, access.offset))
}

/// The slots whose address goes further than into a load, a store or a call. There is no telling
/// when those are read.
fn escaped(function: &Function) -> EntitySet<Slot> {
    let mut escaped = EntitySet::new();
    for &block in function.cfg().order() {
        let operands = function[block].insts.iter().flat_map(|&inst| match function[inst].op {
            Op::Load(_) | Op::Call(_) | Op::Bind(_) => &[],
            Op::Store(_) => &function[inst].args[1..],
            _ => &function[inst].args[..],
        });
        for value in operands.copied().chain(function[block].terminator.uses()) {
            if let Op::SlotAddress(slot) = function[value].op {
                escaped.insert(slot);
            }
        }
    }
    escaped
}
