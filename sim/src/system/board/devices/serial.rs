//! Devices that carry text. What they send is standard output.

use std::time::Duration;

use rvkit_isa::Address;
use serde::Deserialize;

use super::{Bus, Device, Request};
use crate::hart::{Cpu, Cycle};
use crate::system::board::inputs::Interest;
use crate::system::call::Failure;

/// Characters on their way out. In `control`, bit 0 says that it is ready, which it always is, and
/// bit 1 enables an interrupt after each character.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TextDisplay {
    control: Address,
    data: Address,
    interrupt: Option<u32>,
    #[serde(skip)]
    interrupts: bool,
    /// When the last character has gone.
    #[serde(skip)]
    done_at: Option<Cycle>,
    #[serde(skip)]
    is_raised: bool,
}

impl TextDisplay {
    const CLEAR: u8 = 12;
    /// Bits 31 to 20 give the column, and 19 to 8 the row.
    const MOVE_CURSOR: u8 = 7;
    /// RARS's default is five instructions.
    const DELAY: Duration = Duration::from_nanos(50);
}

impl Device for TextDisplay {
    fn registers(&self) -> Vec<(Address, u32)> {
        vec![(self.control, 4), (self.data, 4)]
    }

    fn read(&mut self, register: usize, _: &mut Bus) -> Result<Option<u64>, Failure> {
        Ok((register == 0).then(|| 1 | u64::from(self.interrupts) << 1))
    }

    fn write(&mut self, register: usize, value: u64, bus: &mut Bus) -> Result<(), Failure> {
        self.is_raised = false;
        if register == 0 {
            self.interrupts = value & 2 != 0;
            return Ok(());
        }
        match value as u8 {
            Self::CLEAR if bus.inputs.is_live() => bus.call.send(1, b"\x1b[2J\x1b[H"),
            Self::MOVE_CURSOR if bus.inputs.is_live() => {
                let (row, column) = ((value >> 8 & 0xfff) + 1, (value >> 20) + 1);
                bus.call.send(1, format!("\x1b[{row};{column}H").as_bytes())
            }
            byte => bus.print(byte),
        }?;
        self.done_at = self.interrupts.then(|| bus.call.cpu.cycle_after(Self::DELAY));
        Ok(())
    }

    fn update(&mut self, bus: &mut Bus) -> Result<Option<Cycle>, Failure> {
        self.is_raised |= self.done_at.take_if(|cycle| *cycle <= bus.call.cpu.cycles()).is_some();
        Ok(self.done_at)
    }

    fn request(&self) -> Option<Request> {
        Request::external(self.interrupt, self.is_raised)
    }

    fn acknowledge(&mut self) {
        self.is_raised = false;
    }
}

/// A 16550, whose eight registers are a byte each. It sends at once, so it is always ready to.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Uart {
    address: Address,
    interrupt: Option<u32>,
    #[serde(skip)]
    received: Option<u8>,
    /// The interrupt enable register.
    #[serde(skip)]
    enabled: u8,
    /// Whether the first two registers are the divisor's for now.
    #[serde(skip)]
    sets_divisor: bool,
    /// Whether it has yet to report that it can send.
    #[serde(skip)]
    has_room: bool,
}

impl Uart {
    const DATA: usize = 0;
    const ENABLE: usize = 1;
    const IDENTIFY: usize = 2;
    const LINE_CONTROL: usize = 3;
    const LINE_STATUS: usize = 5;

    /// Bits of the interrupt enable register.
    const ON_RECEIVE: u8 = 1;
    const ON_ROOM: u8 = 2;

    fn receive(&mut self, bus: &mut Bus) -> Result<(), Failure> {
        if self.received.is_none()
            && let Some(byte) = bus.inputs(Interest::Typed)?.typed.pop_front()
        {
            self.received = Some(byte);
            bus.changed();
        }
        Ok(())
    }

    /// The code of the interrupt that is pending.
    fn pending(&self) -> Option<u64> {
        let received = self.enabled & Self::ON_RECEIVE != 0 && self.received.is_some();
        received.then_some(4).or((self.enabled & Self::ON_ROOM != 0 && self.has_room).then_some(2))
    }
}

impl Device for Uart {
    fn registers(&self) -> Vec<(Address, u32)> {
        (0..8).map(|offset| (self.address.saturating_add(offset), 1)).collect()
    }

    fn read(&mut self, register: usize, bus: &mut Bus) -> Result<Option<u64>, Failure> {
        Ok(Some(match register {
            Self::DATA | Self::ENABLE if self.sets_divisor => return Ok(None),
            Self::DATA => {
                self.receive(bus)?;
                bus.changed();
                self.received.take().unwrap_or(0).into()
            }
            Self::ENABLE => self.enabled.into(),
            Self::IDENTIFY => {
                let pending = self.pending();
                self.has_room &= pending != Some(2);
                bus.changed();
                0xc0 | pending.unwrap_or(1)
            }
            Self::LINE_STATUS => {
                self.receive(bus)?;
                0x60 | u64::from(self.received.is_some())
            }
            _ => return Ok(None),
        }))
    }

    fn write(&mut self, register: usize, value: u64, bus: &mut Bus) -> Result<(), Failure> {
        match register {
            Self::DATA | Self::ENABLE if self.sets_divisor => {}
            Self::DATA => {
                bus.print(value as u8)?;
                self.has_room = true;
            }
            Self::ENABLE => {
                self.has_room |= value as u8 & !self.enabled & Self::ON_ROOM != 0;
                self.enabled = value as u8 & 0xf;
            }
            Self::LINE_CONTROL => self.sets_divisor = value & 0x80 != 0,
            _ => {}
        }
        Ok(())
    }

    fn update(&mut self, bus: &mut Bus) -> Result<Option<Cycle>, Failure> {
        if self.enabled & Self::ON_RECEIVE != 0 {
            self.receive(bus)?;
            bus.is_listening |= self.received.is_none();
        }
        Ok(None)
    }

    fn request(&self) -> Option<Request> {
        Request::external(self.interrupt, self.pending().is_some())
    }

    fn describe(&self, _: &Cpu) -> Option<(&'static str, String)> {
        let state = self.received.map(|byte| format!("'{}' is ready", byte.escape_ascii()));
        Some(("UART", state.or((self.enabled != 0).then(|| "interrupts on".to_owned()))?))
    }
}
