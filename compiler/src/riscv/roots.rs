//! Keeps stale references out of the collector's sight, in programs where they could matter.

use cranelift_entity::EntitySet;

use super::abi;
use super::op::{Inst, Op, Symbol};
use crate::backend::{Function, Kind, Scrubber};
use crate::ir::{self, ClassId, FuncId, Module, Mutability, Range, Type};

/// What is known of a module's use of the heap.
pub struct Roots<'a> {
    module: &'a Module,
    /// Whether objects are linked through their fields, so that one can keep any number alive.
    has_chains: bool,
    /// The functions that are known not to allocate.
    quiet: EntitySet<FuncId>,
}

impl<'a> Roots<'a> {
    pub fn new(module: &'a Module) -> Roots<'a> {
        let links = |function: &ir::Function, inst: &ir::Inst| {
            let ir::Op::Store(access) = inst.op else { return false };
            let (class, value) = (&module[access.class], &function[inst.args[1]]);
            let is_field =
                class.mutability == Mutability::Private && access.class != ClassId::local();
            // A chain must end somewhere, so its link can be null.
            is_field
                && class.range != Range::NON_NULL
                && value.ty == Type::Ref
                && !value.op.floats()
        };
        let has_chains = module.functions.values().any(|function| {
            let mut insts = function.blocks.values().flat_map(|block| &block.insts);
            insts.any(|&inst| links(function, &function[inst]))
        });
        Roots { module, has_chains, quiet: EntitySet::new() }
    }

    /// Whether `inst`, of the function `id`, may allocate.
    fn allocates(&self, id: FuncId, inst: &Inst) -> bool {
        match &inst.kind {
            Kind::Op(Op::Allocate(..)) => true,
            Kind::Op(Op::Call(callee) | Op::TailCall(callee)) => match *callee {
                Some(Symbol::Routine(routine)) => self.module[routine].effects.allocates,
                Some(Symbol::Function(callee)) => callee != id && !self.quiet.contains(callee),
                _ => true,
            },
            _ => false,
        }
    }

    /// Learns, for the sake of its callers, that a function has nothing to scrub for.
    pub fn set_quiet(&mut self, id: FuncId) {
        self.quiet.insert(id);
    }

    /// Whether `function` leaves no stale reference that could matter.
    pub fn is_quiet(&self, id: FuncId, function: &Function<Op>) -> bool {
        !self.has_chains || !function.insts().any(|inst| self.allocates(id, inst))
    }

    /// Scrubs a function whose registers are allocated.
    pub fn scrub(&self, id: FuncId, function: &mut Function<Op>) {
        let allocates = |inst: &Inst| self.allocates(id, inst);
        // Only the entry runs seldom enough to pay for this at every call.
        let runs_long = |inst: &Inst| {
            let calls_function =
                matches!(inst.kind, Kind::Op(Op::Call(Some(Symbol::Function(_)) | None)));
            self.module.entry == Some(id) && calls_function && allocates(inst)
        };
        let allocatable = abi::CALLER_SAVED | abi::CALLEE_SAVED;
        Scrubber {
            zero: (Op::Li(0), abi::ZERO),
            allocatable,
            allocates: &allocates,
            runs_long: &runs_long,
        }
        .run(function);
    }
}
