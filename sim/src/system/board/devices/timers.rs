//! Devices that count virtual time.

use std::num::NonZero;

use rvkit_isa::Address;
use serde::Deserialize;

use super::{Bus, Device, Request};
use crate::hart::{Cpu, Cycle, Interrupt};
use crate::system::call::Failure;

/// A count of 64 bits, and a register that it is compared with.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Timer {
    time: Address,
    compare: Option<Address>,
    hz: NonZero<u64>,
    /// Whether the count has only 32 bits.
    #[serde(default)]
    short: bool,
    /// Whether it interrupts once for each write to `compare`. Otherwise it does for as long as the
    /// count has reached that.
    #[serde(default)]
    once: bool,
    /// What RARS puts in `utval`.
    #[serde(default)]
    number: u32,
    #[serde(skip)]
    limit: u64,
    /// What writes have added to the count.
    #[serde(skip)]
    offset: u64,
    #[serde(skip)]
    is_armed: bool,
    #[serde(skip)]
    is_raised: bool,
}

impl Timer {
    fn count(&self, cpu: &Cpu) -> u64 {
        cpu.ticks(self.hz.get()).wrapping_add(self.offset)
    }
}

impl Device for Timer {
    fn registers(&self) -> Vec<(Address, u32)> {
        [(self.time, if self.short { 4 } else { 8 })]
            .into_iter()
            .chain(self.compare.map(|at| (at, 8)))
            .collect()
    }

    fn read(&mut self, register: usize, bus: &mut Bus) -> Result<Option<u64>, Failure> {
        bus.keep_time();
        let (cpu, hz) = (&*bus.call.cpu, self.hz.get());
        bus.expiry = cpu.cycle_of_tick(cpu.ticks(hz).saturating_add(1), hz).unwrap_or(0);
        Ok((register == 0).then(|| self.count(bus.call.cpu)))
    }

    fn write(&mut self, register: usize, value: u64, bus: &mut Bus) -> Result<(), Failure> {
        bus.keep_time();
        match register {
            0 => self.offset = value.wrapping_sub(bus.call.cpu.ticks(self.hz.get())),
            _ => (self.limit, self.is_armed) = (value, true),
        }
        Ok(())
    }

    fn update(&mut self, bus: &mut Bus) -> Result<Option<Cycle>, Failure> {
        let cpu = &*bus.call.cpu;
        let is_on = self.compare.is_some() && (self.is_armed || !self.once);
        self.is_raised = is_on && self.count(cpu) >= self.limit;
        let ticks = cpu.ticks(self.hz.get()).checked_add(self.limit.wrapping_sub(self.count(cpu)));
        Ok(ticks
            .filter(|_| is_on && !self.is_raised)
            .and_then(|ticks| cpu.cycle_of_tick(ticks, self.hz.get())))
    }

    fn request(&self) -> Option<Request> {
        self.is_raised.then_some(Request { interrupt: Interrupt::Timer, number: self.number })
    }

    fn acknowledge(&mut self) {
        (self.is_armed, self.is_raised) = (false, false);
    }

    fn describe(&self, cpu: &Cpu) -> Option<(&'static str, String)> {
        self.is_armed.then(|| ("timer", format!("at {}, due at {}", self.count(cpu), self.limit)))
    }
}

/// While its byte is not zero, it raises a timer interrupt every `period` cycles.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Counter {
    address: Address,
    period: NonZero<u32>,
    #[serde(default)]
    number: u32,
    #[serde(skip)]
    due_at: Option<Cycle>,
    #[serde(skip)]
    is_raised: bool,
}

impl Counter {
    fn restart(&mut self, cpu: &Cpu) {
        self.due_at = Some(cpu.cycles() + u64::from(self.period.get()));
    }
}

impl Device for Counter {
    fn registers(&self) -> Vec<(Address, u32)> {
        vec![(self.address, 1)]
    }

    fn write(&mut self, _: usize, value: u64, bus: &mut Bus) -> Result<(), Failure> {
        self.due_at = None;
        if value != 0 {
            self.restart(bus.call.cpu);
        }
        Ok(())
    }

    fn update(&mut self, bus: &mut Bus) -> Result<Option<Cycle>, Failure> {
        if self.due_at.is_some_and(|cycle| cycle <= bus.call.cpu.cycles()) {
            self.is_raised = true;
            self.restart(bus.call.cpu);
        }
        Ok(self.due_at)
    }

    fn request(&self) -> Option<Request> {
        self.is_raised.then_some(Request { interrupt: Interrupt::Timer, number: self.number })
    }

    fn acknowledge(&mut self) {
        self.is_raised = false;
    }

    fn describe(&self, cpu: &Cpu) -> Option<(&'static str, String)> {
        Some(("counter", format!("due in {} cycles", self.due_at?.saturating_sub(cpu.cycles()))))
    }
}
