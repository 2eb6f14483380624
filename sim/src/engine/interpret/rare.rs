//! The instructions that need more than the scalar registers and memory.

use std::ops::ControlFlow::{self, Break};

use rvkit_isa::semantics::System as Special;
use rvkit_isa::{Class, Inst};

use super::execute::{Unexecuted, execute_any};
use crate::engine::events::Unfinished;
use crate::engine::{Guest, Halt};
use crate::hart::{Access, FaultKind, Purpose};
use crate::observer::{Observer, RegisterWrite, Step};
use crate::outcome::Outcome;

impl Guest {
    /// Runs the instruction at the pc, which has been left undone.
    #[inline(never)]
    pub(super) fn execute_rare(
        &mut self,
        inst: Inst,
        why: Unexecuted,
        observer: &mut impl Observer,
    ) -> ControlFlow<Halt> {
        let pc = self.cpu.pc;
        let operands = [self.cpu.value(inst.rs1), self.cpu.value(inst.rs2)];
        let old = self.cpu.value(inst.rd);
        let access = match self.perform(inst, why) {
            Ok(access) => access,
            Err(unfinished) => return self.abandon(unfinished, observer),
        };
        let Guest { cpu, memory, system, .. } = self;
        let write = inst.writes().map(|reg| RegisterWrite { reg, old, new: cpu.value(reg) });
        let call_writes = memory.call_writes();
        let step = Step { pc, inst, operands, write, access, call_writes, cpu, memory, system };
        let flow = observer.retired(&step);
        match self.exit_status {
            Some(status) => Break(Halt::Outcome(Outcome::Exited(status))),
            None => flow.map_break(|()| Halt::Outcome(Outcome::Stopped)),
        }
    }

    fn perform(&mut self, inst: Inst, why: Unexecuted) -> Result<Option<Access>, Unfinished> {
        self.memory.begin_call();
        let (mut next, mut access) = (inst.next(self.cpu.pc), None);
        match why {
            Unexecuted::Fault(kind) => return Err(kind.into()),
            Unexecuted::Uncached => unreachable!("only the fast path declines an access"),
            Unexecuted::Device => access = self.access_device(inst)?,
            // Stores reach instruction fetch at once, so there is nothing to synchronize.
            Unexecuted::System(Special::Nothing | Special::SyncInstructions) => {}
            Unexecuted::System(Special::Call) => self.call()?,
            Unexecuted::System(Special::Breakpoint) => self.breakpoint()?,
            Unexecuted::System(Special::TrapReturn) => next = self.cpu.return_from_trap(inst)?,
            Unexecuted::System(Special::WaitForInterrupt) => self.wait_for_interrupt(inst)?,
            Unexecuted::System(Special::Csr) => self.cpu.execute_csr(inst)?,
            Unexecuted::System(Special::Vector) => {
                access = self.cpu.execute_vector(inst, &mut self.memory)?
            }
        }
        self.cpu.retired += 1;
        if self.exit_status.is_none() {
            self.cpu.pc = next;
        }
        Ok(access)
    }

    fn call(&mut self) -> Result<(), Unfinished> {
        if self.cpu.serves_own_calls() {
            return Err(FaultKind::EnvironmentCall.into());
        }
        let served = self.system.call(&mut self.cpu, &mut self.memory).map_err(FaultKind::Call)?;
        self.heed(served)
    }

    fn breakpoint(&mut self) -> Result<(), Unfinished> {
        match self.system.semihost(&mut self.cpu, &mut self.memory) {
            Some(served) => self.heed(served),
            None if self.cpu.quirks.ignores_ebreak => Ok(()),
            None => Err(FaultKind::Breakpoint.into()),
        }
    }

    /// Runs a load or a store in a page that has a device's registers.
    fn access_device(&mut self, inst: Inst) -> Result<Option<Access>, Unfinished> {
        self.code.exceptional.insert(self.cpu.pc);
        let intended = self.cpu.intended_access(inst).expect("its access was declined");
        if inst.op.class() != Class::Store {
            let served = self.system.before_load(intended, &mut self.cpu, &mut self.memory);
            self.heed(served)?;
        }
        let Guest { cpu, memory, system, code, .. } = self;
        let old =
            intended.store.then(|| memory.read_uint(intended.address, intended.size).unwrap_or(0));
        let slot = &code.slots()[code.find_quickly(cpu.pc).expect("it is decoded")];
        memory.lets_through = true;
        let executed = execute_any(slot, cpu, memory);
        memory.lets_through = false;
        let access = match executed {
            Ok(executed) => executed.next_and_access(slot).1,
            Err(Unexecuted::Fault(kind)) => return Err(kind.into()),
            Err(_) => unreachable!("only a fault stops an access that is let through"),
        };
        if let Some((access, old)) = access.zip(old) {
            let served = system.after_store(access, old, cpu, memory);
            self.heed(served)?;
        }
        Ok(access)
    }

    /// The fault that physical memory protection gives the next instruction, if any.
    #[cold]
    pub(super) fn protection_fault(&mut self) -> Option<FaultKind> {
        let Guest { cpu, memory, code, .. } = self;
        let inst = code.reach(cpu.pc, memory, cpu).ok().map(|index| code.slots()[index].inst);
        let fetch = (cpu.pc, inst.map_or(2, Inst::size), Purpose::Fetch);
        // An atomic's misalignment is found first.
        let is_atomic = inst.is_some_and(|inst| inst.op.class() == Class::Atomic);
        let access = inst.and_then(|inst| cpu.intended_access(inst));
        let access = access.filter(|it| !is_atomic || it.address.is_multiple_of(it.size));
        let access = access
            .map(|it| (it.address, it.size, if it.store { Purpose::Store } else { Purpose::Load }));
        let mut uses = [fetch].into_iter().chain(access);
        let (address, _, purpose) =
            uses.find(|&(address, size, purpose)| !cpu.is_allowed(address, size, purpose))?;
        Some(FaultKind::denied(address, purpose))
    }
}
