//! Selects parameters, calls, tail calls and allocation.

use rvkit_isa as isa;
use smallvec::SmallVec;

use super::Selector;
use crate::backend::stack_maps::Safepoint;
use crate::backend::{Exit, Fixed, Kind, Reg};
use crate::ir::{self, Callee, RoutineId, Terminator, Value};
use crate::opt::Level;
use crate::riscv::abi;
use crate::riscv::op::{Alias, Base, Inst, Op, Symbol, fits};

/// How a call can end its block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Tail,
    NoReturn,
}

impl Selector<'_> {
    pub(super) fn parameters(&mut self) {
        let params = self.source.params();
        let (mut defs, mut fixed) = (Vec::new(), Fixed::default());
        let mut references = 0;
        for (&param, home) in params.iter().zip(abi::arguments()) {
            if self.needed.contains(param) {
                references |= self.reference_bit(param) << defs.len();
                defs.push(self.reg(param));
                fixed.defs.push(home);
            }
        }
        let mut entry = Inst::new(Kind::Entry, &defs, &[]).with(fixed);
        entry.references = references;
        self.sequence.push(entry);
        for (nth, &param) in (0..).zip(params.iter().skip(abi::arguments().len())) {
            if self.needed.contains(param) {
                let load = Op::Memory(isa::Op::Lw, Base::Incoming, nth * abi::WORD, Alias::Frame);
                self.define(param, load, &[]);
            }
        }
    }

    pub(super) fn call(&mut self, value: Value, callee: Callee) {
        if let Some(instruction) = self.instruction(callee) {
            let operand = self.source[value].args.first().map(|&arg| self.operand(arg));
            let result = self.needed.contains(value).then(|| self.reg(value));
            return self.push(Op::Encoded(instruction), result.as_slice(), operand.as_slice());
        }
        let mut call = self.call_inst(value, callee, Op::Call);
        if let Some(fixed) = &mut call.fixed {
            if self.needed.contains(value) {
                call.defs.push(self.reg(value));
                call.references = self.reference_bit(value);
                fixed.defs.push(abi::RESULT);
            }
            if self.source[value].ty != ir::Type::Void {
                fixed.clobbers.insert(abi::RESULT);
            }
        }
        self.sequence.push(call);
        for slot in self.lent_slots(value) {
            self.push(Op::KeepAlive(slot), &[], &[]);
        }
    }

    /// The slots whose addresses `call` is given, and whose references are roots only while live.
    fn lent_slots(&self, call: Value) -> Vec<ir::Slot> {
        let slot = |&arg: &Value| match self.source[arg].op {
            ir::Op::SlotAddress(slot) if !self.roots.locals.in_slot(slot).is_empty() => Some(slot),
            _ => None,
        };
        self.source[call].args.iter().filter_map(slot).collect()
    }

    /// A safepoint for the stack maps to fill in, if `inst` may collect garbage.
    fn safepoint(&self, inst: Value) -> Option<Box<Safepoint>> {
        self.roots.safepoints.contains(inst).then(Box::default)
    }

    fn instruction(&self, callee: Callee) -> Option<isa::Inst> {
        let Callee::Routine(routine) = callee else { return None };
        self.unit.module[routine].instruction
    }

    pub(super) fn allocate(&mut self, value: Value, routine: RoutineId) {
        let is_inline = self.unit.options.level == Level::Speed
            && self.unit.module[routine].name == abi::ALLOCATOR;
        match self.source.as_const(self.source[value].args[0]) {
            Some(bytes) if is_inline && fits(bytes) => {
                let mut allocate = Inst::op(Op::Allocate(bytes), &[], &[]);
                allocate.safepoint = self.safepoint(value);
                self.sequence.push(allocate);
                self.define(
                    value,
                    Op::Compute(isa::Op::Addi, -bytes),
                    &[abi::reg(abi::HEAP_POINTER)],
                );
            }
            _ => self.call(value, Callee::Routine(routine)),
        }
    }

    /// The index of the call with which the block can end, if there is one.
    pub(super) fn last_call(&self) -> Option<(usize, Ending)> {
        let block = &self.source[self.block];
        let is_code = |&inst: &Value| !matches!(self.source[inst].op, ir::Op::Bind(_));
        let index = block.insts.iter().rposition(is_code)?;
        let call = block.insts[index];
        let ir::Op::Call(callee) = self.source[call].op else { return None };
        if self.instruction(callee).is_some() || !self.lent_slots(call).is_empty() {
            return None;
        }
        if block.terminator == Terminator::Unreachable {
            return Some((index, Ending::NoReturn));
        }
        let returned = self.source.returned_after(self.block)?;
        let arguments = self.source[call].args.len() - usize::from(callee == Callee::Indirect);
        let allowed = self.returns
            && self.unit.options.runs("tail-calls")
            && returned.is_none_or(|result| result == call)
            && arguments <= abi::arguments().len()
            && !self.source.is_endless
            && !self.has_slots();
        allowed.then_some((index, Ending::Tail))
    }

    /// Whether a callee might be given an address in this frame.
    fn has_slots(&self) -> bool {
        self.source.slots.values().any(|slot| slot.size > 0)
    }

    pub(super) fn end_with_call(&mut self, value: Value, ending: Ending) {
        let ir::Op::Call(callee) = self.source[value].op else {
            unreachable!("the block ends in a call")
        };
        let op = if ending == Ending::Tail { Op::TailCall } else { Op::Call };
        let mut call = self.call_inst(value, callee, op);
        if let Some(fixed) = &mut call.fixed {
            fixed.clobbers.insert(abi::RESULT);
        }
        // A tail call leaves no frame to describe.
        call.safepoint.take_if(|_| ending == Ending::Tail);
        self.end(call, if ending == Ending::Tail { Exit::Return } else { Exit::Stop });
    }

    /// Stores the arguments that go on the stack, and returns the call without its result.
    fn call_inst(&mut self, value: Value, callee: Callee, op: fn(Option<Symbol>) -> Op) -> Inst {
        let args = self.source[value].args.as_slice();
        let (symbol, clobbers) = match callee {
            Callee::Function(function) => {
                (Some(Symbol::Function(function)), self.unit.clobbers[function])
            }
            Callee::Routine(routine) => {
                (Some(Symbol::Routine(routine)), abi::clobbers(&self.unit.module[routine]))
            }
            Callee::Indirect => (None, abi::CALLER_SAVED),
        };
        let (address, args) = args.split_at(usize::from(symbol.is_none()));
        for (nth, &arg) in (0..).zip(args.iter().skip(abi::arguments().len())) {
            let stored = self.operand(arg);
            self.push(
                Op::Memory(isa::Op::Sw, Base::Outgoing, nth * abi::WORD, Alias::Frame),
                &[],
                &[stored],
            );
        }
        let passed = args.iter().zip(abi::arguments()).chain(address.iter().zip([abi::CALLEE]));
        let (uses, homes): (Vec<Reg>, SmallVec<_>) =
            passed.map(|(&arg, home)| (self.operand(arg), home)).unzip();
        let fixed = Fixed { uses: homes, clobbers, ..Fixed::default() };
        let mut call = Inst::op(op(symbol), &[], &uses).with(fixed);
        call.safepoint = self.safepoint(value);
        call
    }
}
