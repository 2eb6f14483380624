//! Checks and allocations, whose rare halves go after the function's last block.

use rvkit_asm::items::{Address, Cfi, Item, Name};
use rvkit_isa::{self as isa, Reg as X};

use super::Emitter;
use crate::backend::{Places, RegSet};
use crate::ir::{RoutineId, Site};
use crate::opt::Level;
use crate::riscv::abi::{self, HEAP_POINTER, SCRATCH};
use crate::riscv::op::Symbol;

/// Out-of-line code that calls a routine.
pub(super) struct Stub {
    label: Name,
    routine: RoutineId,
    span: Option<Site>,
    held: RegSet,
    places: Places,
    /// Without this the routine reports an error.
    refill: Option<Refill>,
}

/// An allocation that found too little room.
struct Refill {
    result: X,
    bytes: i32,
    resume: Name,
}

impl Emitter<'_> {
    pub(super) fn check(
        &mut self,
        op: isa::Op,
        [rs1, rs2]: [X; 2],
        routine: RoutineId,
        span: Option<Site>,
    ) {
        // A stub of its own gives the check's line a place in a backtrace.
        let target = match self.unit.options.level {
            Level::Size => self.unit.names.of(Symbol::Routine(routine)),
            _ => self.stub(routine, span, None),
        };
        self.items.push(Item::Branch { op, rs1, rs2, target });
    }

    pub(super) fn allocate(
        &mut self,
        result: X,
        bytes: i32,
        routine: RoutineId,
        span: Option<Site>,
    ) {
        let resume = self.new_label();
        let target =
            self.stub(routine, span, Some(Refill { result, bytes, resume: resume.clone() }));
        self.items.push(Item::Load {
            op: isa::Op::Lw,
            rd: SCRATCH,
            address: Address::new(abi::HEAP_LIMIT, 0),
        });
        self.copy(result, HEAP_POINTER);
        self.push(isa::Inst::i(isa::Op::Addi, HEAP_POINTER, HEAP_POINTER, bytes));
        self.items.push(Item::Branch {
            op: isa::Op::Bltu,
            rs1: SCRATCH,
            rs2: HEAP_POINTER,
            target,
        });
        self.items.push(Item::Label(resume));
    }

    fn stub(&mut self, routine: RoutineId, span: Option<Site>, refill: Option<Refill>) -> Name {
        let label = self.new_label();
        let places =
            if refill.is_some() { Places::default() } else { self.locator.places().clone() };
        self.stubs.push(Stub {
            label: label.clone(),
            routine,
            span,
            held: self.held,
            places,
            refill,
        });
        label
    }

    pub(super) fn write_stubs(&mut self) {
        for stub in std::mem::take(&mut self.stubs) {
            self.items.push(Item::Label(stub.label));
            self.hold(stub.held);
            self.line = None;
            self.locate(stub.span);
            self.locator.enter(stub.places);
            self.record_locations(abi::CALLER_SAVED);
            match stub.refill {
                Some(refill) => self.refill(stub.routine, refill),
                None => {
                    self.items.push(Item::Call(self.unit.names.of(Symbol::Routine(stub.routine))))
                }
            }
        }
    }

    /// Calls the allocator and keeps every register, so that the function needs no frame for it.
    fn refill(&mut self, routine: RoutineId, Refill { result, bytes, resume }: Refill) {
        let mut kept = abi::clobbers(&self.unit.module[routine])
            | [abi::RA, abi::RESULT].into_iter().collect();
        kept.remove(abi::reg(result));
        let size =
            (abi::WORD as u32 * kept.len() as u32).next_multiple_of(abi::STACK_ALIGNMENT) as i32;
        let places = || kept.iter().map(abi::x).zip((0..).step_by(abi::WORD as usize));
        let describes_ra = !self.held.contains(abi::RA);
        self.copy(HEAP_POINTER, result);
        // At the end of a run this points at a live object, which it must not keep.
        self.copy(result, X::ZERO);
        self.move_sp(-size);
        self.cfi(Cfi::RememberState);
        self.cfi(Cfi::DefCfaOffset(self.depth() + size));
        for (reg, offset) in places() {
            self.on_stack(isa::Op::Sw, reg, offset);
            if reg == X::RA && describes_ra {
                self.cfi(Cfi::Offset(X::RA, offset - size - self.depth()));
            }
        }
        self.items.push(Item::Li { rd: X::A0, value: bytes });
        self.items.push(Item::Call(self.unit.names.of(Symbol::Routine(routine))));
        if result != X::A0 {
            self.copy(result, X::A0);
        }
        places().for_each(|(reg, offset)| self.on_stack(isa::Op::Lw, reg, offset));
        self.move_sp(size);
        self.cfi(Cfi::RestoreState);
        self.items.push(Item::Jal { rd: X::ZERO, target: resume });
    }
}
