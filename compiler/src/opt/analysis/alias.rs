//! Whether two accesses can touch the same memory.

use super::effects::LocationSet;
use crate::ir::{Access, BinOp, Function, GlobalId, Module, Mutability, Op, Value};

/// Where mutable state is read or written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Location {
    Global(GlobalId),
    Memory(Value, Access),
}

impl Location {
    /// What `inst` reads or writes, and the value if it writes.
    pub fn of(
        module: &Module,
        function: &Function,
        inst: Value,
    ) -> Option<(Location, Option<Value>)> {
        let args = &function[inst].args;
        match function[inst].op {
            Op::Get(global) | Op::Set(global) => {
                Some((Location::Global(global), args.first().copied()))
            }
            Op::Load(access) | Op::Store(access)
                if module[access.class].mutability != Mutability::Immutable =>
            {
                Some((Location::Memory(args[0], access), args.get(1).copied()))
            }
            _ => None,
        }
    }

    /// A set that holds it.
    pub fn places(self) -> LocationSet {
        match self {
            Location::Global(global) => LocationSet::global(global),
            Location::Memory(_, access) => LocationSet::class(access.class),
        }
    }

    /// Whether the two can share a byte.
    pub fn may_overlap(self, other: Location, function: &Function) -> bool {
        let (Location::Memory(p, a), Location::Memory(q, b)) = (self, other) else {
            return self == other;
        };
        if a.class != b.class {
            return false;
        }
        if p == q {
            let distance = a.offset.wrapping_sub(b.offset);
            return -a.width.bytes() < distance && distance < b.width.bytes();
        }
        !are_distinct(function, object(function, p), object(function, q))
    }
}

/// The reference from which `address` was reached by adding offsets.
pub fn object(function: &Function, mut address: Value) -> Value {
    while let Some((BinOp::Add, base, _)) = function.as_binary(address) {
        address = base;
    }
    address
}

/// Whether two references are known to point into different objects.
pub fn are_distinct(function: &Function, one: Value, other: Value) -> bool {
    let is_new = |value: Value| matches!(function[value].op, Op::Alloc(_) | Op::SlotAddress(_));
    let is_old = |value: Value| function[value].op.floats() || function.params().contains(&value);
    match (function[one].op, function[other].op) {
        (Op::Address(a, _), Op::Address(b, _)) => a != b,
        _ if is_new(one) => one != other && (is_new(other) || is_old(other)),
        _ => is_new(other) && is_old(one),
    }
}
