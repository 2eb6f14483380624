//! Devices that steer the machine itself.

use rvkit_isa::Address;
use serde::Deserialize;

use super::{Bus, Device, Request};
use crate::hart::{Cpu, Interrupt};
use crate::memory::Memory;
use crate::system::call::{Failure, exit};
use crate::system::java_random::JavaRandom;

/// A word whose lowest bit requests a software interrupt.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SoftwareInterrupt {
    address: Address,
    #[serde(skip)]
    is_raised: bool,
}

impl Device for SoftwareInterrupt {
    fn registers(&self) -> Vec<(Address, u32)> {
        vec![(self.address, 4)]
    }

    fn read(&mut self, _: usize, _: &mut Bus) -> Result<Option<u64>, Failure> {
        Ok(Some(self.is_raised.into()))
    }

    fn write(&mut self, _: usize, value: u64, _: &mut Bus) -> Result<(), Failure> {
        self.is_raised = value & 1 != 0;
        Ok(())
    }

    fn request(&self) -> Option<Request> {
        self.is_raised.then_some(Request { interrupt: Interrupt::Software, number: 0 })
    }

    fn acknowledge(&mut self) {
        self.is_raised = false;
    }
}

/// The platform-level interrupt controller, with sources 1 to 31 and the one hart's machine mode.
/// Priorities, enables and the threshold are plain words, which it reads from memory.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Plic {
    address: Address,
    /// The sources that request an interrupt, and those that have been claimed and not completed.
    #[serde(skip)]
    requesting: u32,
    #[serde(skip)]
    claimed: u32,
}

impl Plic {
    const PENDING: u32 = 0x1000;
    const ENABLED: u32 = 0x2000;
    const THRESHOLD: u32 = 0x20_0000;
    const CLAIM: u32 = 0x20_0004;
    const OFFSETS: [(u32, u32); 5] =
        [(0, 128), (Self::PENDING, 4), (Self::ENABLED, 4), (Self::THRESHOLD, 4), (Self::CLAIM, 4)];

    fn pending(&self) -> u32 {
        self.requesting & !self.claimed
    }

    /// The enabled source of the highest priority above the threshold. The lowest number wins a
    /// tie.
    fn best(&self, memory: &Memory) -> Option<u32> {
        let word = |offset| memory.read_u32(self.address + offset).unwrap_or(0);
        let candidates =
            Some(self.pending()).filter(|&pending| pending != 0)? & word(Self::ENABLED);
        let sources = (1..32).rev().filter(|source| candidates >> source & 1 != 0);
        sources
            .max_by_key(|source| word(4 * source))
            .filter(|source| word(4 * source) > word(Self::THRESHOLD))
    }
}

impl Device for Plic {
    fn registers(&self) -> Vec<(Address, u32)> {
        Self::OFFSETS.map(|(offset, size)| (self.address.saturating_add(offset), size)).into()
    }

    fn read(&mut self, register: usize, bus: &mut Bus) -> Result<Option<u64>, Failure> {
        Ok(match Self::OFFSETS[register].0 {
            Self::PENDING => Some(self.pending().into()),
            Self::CLAIM => {
                let source = self.best(bus.call.memory);
                self.claimed |= source.map_or(0, |source| 1 << source);
                bus.changed();
                Some(source.unwrap_or(0).into())
            }
            _ => None,
        })
    }

    fn write(&mut self, register: usize, value: u64, _: &mut Bus) -> Result<(), Failure> {
        if Self::OFFSETS[register].0 == Self::CLAIM {
            self.claimed &= !1_u32.unbounded_shl(value as u32);
        }
        Ok(())
    }

    fn route(&mut self, sources: u32, memory: &Memory) -> Option<bool> {
        self.requesting = sources;
        Some(self.best(memory).is_some())
    }

    fn describe(&self, _: &Cpu) -> Option<(&'static str, String)> {
        let state = format!("pending {:#x}, claimed {:#x}", self.pending(), self.claimed);
        (self.requesting | self.claimed != 0).then_some(("interrupt controller", state))
    }
}

/// A word that ends the run: 0x5555 with status 0, and 0x3333 with the status in the upper half.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Finisher {
    address: Address,
}

impl Device for Finisher {
    fn registers(&self) -> Vec<(Address, u32)> {
        vec![(self.address, 4)]
    }

    fn write(&mut self, _: usize, value: u64, _: &mut Bus) -> Result<(), Failure> {
        match value as u16 {
            0x5555 => exit(0).map(drop),
            0x3333 => exit((value >> 16) as i32).map(drop),
            _ => Ok(()),
        }
    }
}

/// A word that reads as new bits each time. They are the same in every run, so that one can be
/// graded.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Random {
    address: Address,
    #[serde(skip)]
    generator: Option<JavaRandom>,
}

impl Device for Random {
    fn registers(&self) -> Vec<(Address, u32)> {
        vec![(self.address, 4)]
    }

    fn read(&mut self, _: usize, bus: &mut Bus) -> Result<Option<u64>, Failure> {
        bus.expiry = 0;
        Ok(Some(self.generator.get_or_insert_with(|| JavaRandom::new(0)).next().into()))
    }
}
