//! Checks and inline allocations. The rare half of each is a *stub*, after the function's last
//! block.

use rvkit_asm::items::{Cfi, Item, Name};
use rvkit_isa::{self as isa, Reg as X};

use super::Emitter;
use crate::backend::stack_maps::Safepoint;
use crate::backend::{Bindings, RegSet, shuffle};
use crate::ir::{RoutineId, Site};
use crate::opt::Level;
use crate::riscv::abi::{self, HEAP_LIMIT, HEAP_POINTER, SCRATCH};
use crate::riscv::op::Symbol;

/// Out-of-line code that calls the runtime.
pub(super) struct Stub {
    label: Name,
    span: Option<Site>,
    held: RegSet,
    task: Task,
}

enum Task {
    Fail(Failure),
    Refill(Refill),
}

/// A check that failed.
struct Failure {
    routine: RoutineId,
    /// Those of its branch.
    operands: [X; 2],
    /// Where the variables are.
    places: Bindings,
}

/// An allocation that found too little room.
struct Refill {
    bytes: i32,
    safepoint: Option<Box<Safepoint>>,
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
        if self.unit.options.level == Level::Size {
            let target = self.unit.names.of(Symbol::Routine(routine));
            self.items.push(Item::Branch { op, rs1, rs2, target });
            return self.describe_operand(routine, span);
        }
        // A stub of its own gives the check's line a place in a backtrace.
        let places = self.locator.places().clone();
        let target = self.stub(span, Task::Fail(Failure { routine, operands: [rs1, rs2], places }));
        self.items.push(Item::Branch { op, rs1, rs2, target });
    }

    pub(super) fn allocate(
        &mut self,
        bytes: i32,
        safepoint: Option<Box<Safepoint>>,
        span: Option<Site>,
    ) {
        let resume = self.new_label();
        let target =
            self.stub(span, Task::Refill(Refill { bytes, safepoint, resume: resume.clone() }));
        self.move_heap_pointer(bytes);
        let (op, rs1, rs2) = (isa::Op::Bltu, HEAP_LIMIT, HEAP_POINTER);
        self.items.extend([Item::Branch { op, rs1, rs2, target }, Item::Label(resume)]);
    }

    fn move_heap_pointer(&mut self, bytes: i32) {
        self.push(isa::Inst::i(isa::Op::Addi, HEAP_POINTER, HEAP_POINTER, bytes));
    }

    fn stub(&mut self, span: Option<Site>, task: Task) -> Name {
        let label = self.new_label();
        self.stubs.push(Stub { label: label.clone(), span, held: self.held, task });
        label
    }

    pub(super) fn write_stubs(&mut self) {
        for stub in std::mem::take(&mut self.stubs) {
            self.items.push(Item::Label(stub.label));
            self.hold(stub.held);
            self.line = None;
            self.locate(stub.span);
            match stub.task {
                Task::Fail(failure) => self.fail(failure, stub.span),
                Task::Refill(refill) => self.refill(refill),
            }
        }
    }

    /// Calls the error routine. One that takes an index and a length is given the branch's
    /// operands.
    fn fail(&mut self, Failure { routine, operands, places }: Failure, span: Option<Site>) {
        self.locator.enter(places);
        let passed = &operands[..self.unit.module[routine].params.len()];
        let copies: Vec<_> = abi::arguments().zip(passed.iter().copied().map(abi::reg)).collect();
        shuffle(&copies).for_each(|copy| self.inst(&copy, span));
        self.record_locations(|places| places.overwrite(abi::CALLER_SAVED));
        self.call(Symbol::Routine(routine), span);
    }

    /// Undoes the allocation, makes room and allocates again. The function needs no frame for this:
    /// a return address that is not saved waits in the scratch register.
    fn refill(&mut self, Refill { bytes, safepoint, resume }: Refill) {
        self.locator.enter(Bindings::default());
        self.record_locations(|_| false);
        let keeps_ra = !self.held.contains(abi::RA) && abi::returns(self.unit.module, self.id);
        self.move_heap_pointer(-bytes);
        if keeps_ra {
            self.copy(SCRATCH, X::RA);
            self.cfi(Cfi::Register(X::RA, SCRATCH));
        }
        self.items.push(Item::Call(abi::REFILL.into()));
        if let Some(safepoint) = safepoint {
            self.map_safepoint(&safepoint, if keeps_ra { abi::reg(SCRATCH) } else { abi::RA });
        }
        if keeps_ra {
            self.copy(X::RA, SCRATCH);
            self.cfi(Cfi::Restore(X::RA));
        }
        self.move_heap_pointer(bytes);
        self.items.push(Item::Jal { rd: X::ZERO, target: resume });
    }
}
