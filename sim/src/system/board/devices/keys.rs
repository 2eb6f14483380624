//! Devices that show the keys and the switches.

use rvkit_isa::Address;
use serde::Deserialize;

use super::{Bus, Device, Request};
use crate::hart::{Cpu, Cycle};
use crate::system::board::inputs::{Inputs, Interest, scan_code};
use crate::system::call::Failure;

/// The keys that are down, for a device that a person plays on.
fn held<'a>(bus: &'a mut Bus) -> Result<&'a mut Inputs, Failure> {
    bus.keep_time();
    bus.inputs(Interest::Held)
}

/// Typed characters. In `control`, bit 0 says that one is ready, and bit 1 enables the interrupt.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Keyboard {
    control: Address,
    data: Address,
    interrupt: Option<u32>,
    #[serde(skip)]
    key: u8,
    #[serde(skip)]
    is_ready: bool,
    #[serde(skip)]
    interrupts: bool,
    #[serde(skip)]
    is_acknowledged: bool,
}

impl Keyboard {
    fn receive(&mut self, bus: &mut Bus) -> Result<(), Failure> {
        bus.keep_time();
        if !self.is_ready
            && let Some(key) = bus.inputs(Interest::Typed)?.typed.pop_front()
        {
            (self.key, self.is_ready, self.is_acknowledged) = (key, true, false);
            bus.changed();
        }
        Ok(())
    }
}

impl Device for Keyboard {
    fn registers(&self) -> Vec<(Address, u32)> {
        vec![(self.control, 4), (self.data, 4)]
    }

    fn read(&mut self, register: usize, bus: &mut Bus) -> Result<Option<u64>, Failure> {
        self.receive(bus)?;
        if register == 0 {
            return Ok(Some(u64::from(self.is_ready) | u64::from(self.interrupts) << 1));
        }
        if std::mem::take(&mut self.is_ready) {
            bus.changed();
        }
        Ok(Some(self.key.into()))
    }

    fn write(&mut self, register: usize, value: u64, _: &mut Bus) -> Result<(), Failure> {
        if register == 0 {
            self.interrupts = value & 2 != 0;
        }
        Ok(())
    }

    fn update(&mut self, bus: &mut Bus) -> Result<Option<Cycle>, Failure> {
        if self.interrupts {
            self.receive(bus)?;
            bus.is_listening |= !self.is_ready;
        }
        Ok(None)
    }

    fn request(&self) -> Option<Request> {
        Request::external(self.interrupt, self.interrupts && self.is_ready && !self.is_acknowledged)
    }

    fn acknowledge(&mut self) {
        self.is_acknowledged = true;
    }

    fn describe(&self, _: &Cpu) -> Option<(&'static str, String)> {
        let key = self.key.escape_ascii();
        let state =
            if self.is_ready { format!("'{key}' is ready") } else { "no key is ready".to_owned() };
        let suffix = if self.interrupts { ", interrupts on" } else { "" };
        (self.interrupts || self.key != 0).then(|| ("keyboard", state + suffix))
    }
}

/// Whether a key is down, and which.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HeldKey {
    control: Address,
    data: Address,
    #[serde(skip)]
    key: u8,
}

impl Device for HeldKey {
    fn registers(&self) -> Vec<(Address, u32)> {
        vec![(self.control, 4), (self.data, 4)]
    }

    fn read(&mut self, register: usize, bus: &mut Bus) -> Result<Option<u64>, Failure> {
        let latest = held(bus)?.held.last().copied();
        self.key = latest.unwrap_or(self.key);
        Ok(Some(if register == 0 { latest.is_some().into() } else { self.key.into() }))
    }
}

/// A bit for each of 128 scan codes, and the last eight codes that were sent.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct KeyMap {
    address: Address,
    history: Address,
}

impl Device for KeyMap {
    fn registers(&self) -> Vec<(Address, u32)> {
        vec![(self.address, 8), (self.address.saturating_add(8), 8), (self.history, 8)]
    }

    fn read(&mut self, register: usize, bus: &mut Bus) -> Result<Option<u64>, Failure> {
        let inputs = held(bus)?;
        let map = inputs
            .held
            .iter()
            .filter_map(|&key| scan_code(key))
            .fold(0, |map, code| map | 1_u128 << code);
        Ok(Some([map as u64, (map >> 64) as u64, inputs.history][register]))
    }
}

/// Sixteen keys, `0` to `f`, in four rows. A program selects a row, with any upper bit enabling the
/// interrupt, and reads the row and the column of a key that is down there.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Keypad {
    select: Address,
    key: Address,
    interrupt: Option<u32>,
    #[serde(skip)]
    selection: u8,
    #[serde(skip)]
    down: Option<u32>,
    #[serde(skip)]
    is_raised: bool,
}

impl Keypad {
    fn interrupts(&self) -> bool {
        self.selection >> 4 != 0
    }

    fn scan(&mut self, bus: &mut Bus) -> Result<(), Failure> {
        let down = held(bus)?.held.iter().rev().find_map(|&key| char::from(key).to_digit(16));
        if down != std::mem::replace(&mut self.down, down) && down.is_some() && self.interrupts() {
            self.is_raised = true;
            bus.changed();
        }
        Ok(())
    }
}

impl Device for Keypad {
    fn registers(&self) -> Vec<(Address, u32)> {
        vec![(self.select, 1), (self.key, 1)]
    }

    fn read(&mut self, register: usize, bus: &mut Bus) -> Result<Option<u64>, Failure> {
        if register == 0 {
            return Ok(None);
        }
        self.scan(bus)?;
        let in_row = self.down.filter(|key| 1 << (key / 4) == self.selection & 0xf);
        Ok(Some(in_row.map_or(0, |key| 1 << (key / 4) | 0x10 << (key % 4))))
    }

    fn write(&mut self, register: usize, value: u64, _: &mut Bus) -> Result<(), Failure> {
        if register == 0 {
            self.selection = value as u8;
        }
        Ok(())
    }

    fn update(&mut self, bus: &mut Bus) -> Result<Option<Cycle>, Failure> {
        if self.interrupts() {
            self.scan(bus)?;
            bus.is_listening = true;
        }
        Ok(None)
    }

    fn request(&self) -> Option<Request> {
        Request::external(self.interrupt, self.is_raised)
    }

    fn acknowledge(&mut self) {
        self.is_raised = false;
    }

    fn describe(&self, _: &Cpu) -> Option<(&'static str, String)> {
        let state = self.down.map_or("no key is down".to_owned(), |key| format!("{key:x} is down"));
        (self.selection != 0).then_some(("keypad", state))
    }
}

/// Buttons that follow `keys`: a word for each, or with `packed` a bit of one word.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Buttons {
    address: Address,
    keys: String,
    #[serde(default)]
    packed: bool,
}

impl Device for Buttons {
    fn registers(&self) -> Vec<(Address, u32)> {
        let words = if self.packed { 1 } else { self.keys.len().min(32) as u32 };
        (0..words).map(|index| (self.address.saturating_add(4 * index), 4)).collect()
    }

    fn read(&mut self, register: usize, bus: &mut Bus) -> Result<Option<u64>, Failure> {
        let inputs = held(bus)?;
        let bits =
            self.keys.bytes().rev().fold(0, |bits, key| bits << 1 | u64::from(inputs.is_held(key)));
        Ok(Some(if self.packed { bits } else { bits >> register & 1 }))
    }
}

/// A row of switches, a bit each. A digit from standard input flips the switch with its number.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Switches {
    address: Address,
    pub count: u8,
}

impl Device for Switches {
    fn registers(&self) -> Vec<(Address, u32)> {
        vec![(self.address, 4)]
    }

    fn read(&mut self, _: usize, bus: &mut Bus) -> Result<Option<u64>, Failure> {
        let absent = u32::MAX.unbounded_shl(self.count.into());
        Ok(Some((held(bus)?.switches & !absent).into()))
    }
}
