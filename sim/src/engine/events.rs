//! What interrupts the flow of instructions: faults, which become traps, the devices' events, and
//! interrupts.

use std::ops::ControlFlow::{self, Break, Continue};

use rvkit_isa::{Address, Inst};

use super::{Guest, Halt};
use crate::hart::{Cause, Cycle, Fault, FaultKind, Privilege, Privileged, TrapModel};
use crate::observer::{Observer, State};
use crate::outcome::{Limit, Outcome};
use crate::system::Served;

/// A `wfi` lets the run's limits be checked after this many events that do not wake it.
const MAX_SKIPS: u32 = 1000;

/// Why an instruction has not completed.
pub(super) enum Unfinished {
    Fault(FaultKind),
    /// It is to be run again.
    Halt(Halt),
}

impl From<FaultKind> for Unfinished {
    fn from(kind: FaultKind) -> Self {
        Self::Fault(kind)
    }
}

impl Guest {
    /// The step before which nothing but instructions can happen. It depends on the guest's state
    /// alone, but for the next frame, so every engine takes an interrupt at the same step.
    #[inline]
    pub fn horizon(&self) -> u64 {
        match self.cpu.due_interrupt() {
            Some(_) => self.cpu.retired,
            None => self.system.next_event().min(self.next_frame).saturating_sub(self.cpu.idle),
        }
    }

    /// Sees to what is due at the horizon.
    #[cold]
    pub(super) fn attend(&mut self, observer: &mut impl Observer) -> ControlFlow<Halt> {
        if let Err(unfinished) = self.update_devices() {
            return self.abandon(unfinished, observer);
        }
        let Some(interrupt) = self.cpu.due_interrupt() else { return Continue(()) };
        self.trap(Cause::Interrupt(interrupt), observer)
    }

    #[cold]
    pub(super) fn abandon(
        &mut self,
        unfinished: Unfinished,
        observer: &mut impl Observer,
    ) -> ControlFlow<Halt> {
        match unfinished {
            Unfinished::Fault(kind) => self.raise(kind, observer),
            Unfinished::Halt(halt) => Break(halt),
        }
    }

    /// The one place where a fault becomes a trap, or else ends the run.
    #[cold]
    pub(super) fn raise(
        &mut self,
        kind: FaultKind,
        observer: &mut impl Observer,
    ) -> ControlFlow<Halt> {
        if self.system.is_past_the_end(&kind, &self.cpu) {
            self.exit_status = Some(0);
            return Break(Halt::Outcome(Outcome::Exited(0)));
        }
        if self.system.provide_memory(&kind, &self.cpu, &mut self.memory) {
            return Continue(());
        }
        self.code.exceptional.insert(self.cpu.pc);
        self.trap(Cause::Exception(kind), observer)
    }

    /// Carries out `wfi`, by skipping from event to event until one requests an interrupt.
    pub(super) fn wait_for_interrupt(&mut self, inst: Inst) -> Result<(), Unfinished> {
        let state = &self.cpu.privileged;
        if state.mode == Privilege::User && state.status & Privileged::FORBIDS_WAITING != 0 {
            return Err(self.cpu.forbidden(inst).into());
        }
        // The specification lets it do nothing, which is kinder than a sleep that cannot end.
        if state.enabled == 0 {
            return Ok(());
        }
        for _ in 0..MAX_SKIPS {
            self.update_devices()?;
            if self.cpu.privileged.waking() == 0 {
                let served = self.system.await_input(&mut self.cpu, &mut self.memory);
                self.heed(served)?;
            }
            match self.system.next_event() {
                _ if self.cpu.privileged.waking() != 0 => return Ok(()),
                Cycle::MAX => return Err(Unfinished::Halt(Halt::Outcome(Outcome::Asleep))),
                event => self.cpu.skip_to(event.min(self.next_frame)),
            }
        }
        Err(Unfinished::Halt(Halt::Waiting))
    }

    /// Acts on what the system has said. An exit is noted, and takes effect after the instruction.
    pub(super) fn heed(&mut self, served: Served) -> Result<(), Unfinished> {
        Err(Unfinished::Halt(match served {
            Served::Continue => return Ok(()),
            Served::Exit(status) => {
                self.exit_status = Some(status);
                return Ok(());
            }
            Served::Waiting => Halt::Waiting,
            Served::Blocked => Halt::Outcome(Outcome::Blocked),
            Served::OutputLimit => Halt::Outcome(Outcome::Limit(Limit::Output)),
            Served::ClosedPipe => Halt::Outcome(Outcome::ClosedPipe),
        }))
    }

    fn update_devices(&mut self) -> Result<(), Unfinished> {
        if self.cpu.cycles() >= self.next_frame {
            self.next_frame = Cycle::MAX;
            return Err(Unfinished::Halt(Halt::Waiting));
        }
        if self.cpu.cycles() >= self.system.next_event() {
            let served = self.system.update_devices(&mut self.cpu, &mut self.memory);
            self.heed(served)?;
        }
        self.exit_status
            .map_or(Ok(()), |status| Err(Unfinished::Halt(Halt::Outcome(Outcome::Exited(status)))))
    }

    fn trap(&mut self, cause: Cause, observer: &mut impl Observer) -> ControlFlow<Halt> {
        let has_code = |&address: &Address| self.system.can_hold_code(address, &self.memory);
        let Some(handler) = self.cpu.handler(&cause).filter(has_code) else {
            let kind = match cause {
                Cause::Exception(kind) => kind,
                Cause::Interrupt(interrupt) => FaultKind::NoHandler(interrupt),
            };
            return Break(Halt::Outcome(Outcome::Faulted(Fault { pc: self.cpu.pc, kind })));
        };
        let device = match cause {
            Cause::Interrupt(interrupt) if self.cpu.trap_model() == TrapModel::User => {
                self.system.acknowledge(interrupt)
            }
            _ => 0,
        };
        let trap = self.cpu.enter_trap(cause, handler, device);
        let Guest { cpu, memory, system, .. } = self;
        let flow = observer.trapped(&State { cpu, memory, system }, &trap);
        flow.map_break(|()| Halt::Outcome(Outcome::Stopped))
    }
}
