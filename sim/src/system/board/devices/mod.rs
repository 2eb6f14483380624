//! The kinds of device that boards are made of. Each is a struct, whose fields are what a board
//! file says of it and then its state.

mod control;
mod htif;
mod indicators;
mod keys;
mod serial;
mod timers;

use std::fmt;
use std::ops::Range;

use dyn_clone::DynClone;
use rvkit_isa::Address;
use serde::Deserialize;

pub(super) use self::htif::Htif;
pub use self::indicators::{Indicators, Panel};
use super::inputs::{Inputs, Interest};
use super::span;
use crate::hart::{Cpu, Cycle, Interrupt};
use crate::memory::Memory;
use crate::system::call::{Call, Failure};

/// A register is named by its place in [`Device::registers`].
pub(super) trait Device: DynClone + Send + Sync + fmt::Debug {
    /// The address and the size of each register.
    fn registers(&self) -> Vec<(Address, u32)>;

    /// The value that a load finds, unless that is whatever was last stored.
    fn read(&mut self, _register: usize, _bus: &mut Bus) -> Result<Option<u64>, Failure> {
        Ok(None)
    }

    fn write(&mut self, _register: usize, _value: u64, _bus: &mut Bus) -> Result<(), Failure> {
        Ok(())
    }

    /// Does what is due by now, and gives the later cycle at which there is more to do.
    fn update(&mut self, _bus: &mut Bus) -> Result<Option<Cycle>, Failure> {
        Ok(None)
    }

    fn request(&self) -> Option<Request> {
        None
    }

    /// The hart has taken its interrupt, on a board where that ends the request.
    fn acknowledge(&mut self) {}

    /// For an interrupt controller, whether it passes on any of the `sources`, which are a bit for
    /// each device's number.
    fn route(&mut self, _sources: u32, _memory: &Memory) -> Option<bool> {
        None
    }

    /// Its name and its state in words, once it has been used.
    fn describe(&self, _cpu: &Cpu) -> Option<(&'static str, String)> {
        None
    }
}

dyn_clone::clone_trait_object!(Device);

/// A device's request for an interrupt.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub interrupt: Interrupt,
    /// What tells the device from others: in `utval`, or as a source of the interrupt controller.
    pub number: u32,
}

impl Request {
    /// The request of a device that has a `number`, if it `is_raised`.
    fn external(number: Option<u32>, is_raised: bool) -> Option<Request> {
        number
            .filter(|_| is_raised)
            .map(|number| Request { interrupt: Interrupt::External, number })
    }
}

/// What a device can reach.
pub(super) struct Bus<'a, 'b> {
    pub call: &'a mut Call<'b>,
    pub inputs: &'a mut Inputs,
    /// Whether a device will interrupt when input comes.
    pub is_listening: bool,
    /// After an update, whether any device has an event ahead.
    pub has_timer: Option<bool>,
    /// When a register that has been read changes of its own accord.
    pub expiry: Cycle,
}

impl Bus<'_, '_> {
    /// Notes that an access may have changed a request, or the time of an event.
    pub fn changed(&mut self) {
        self.call.state.next_event = 0;
    }

    /// The keys and switches as they are now.
    fn inputs(&mut self, interest: Interest) -> Result<&mut Inputs, Failure> {
        self.inputs.refresh(self.call, interest)?;
        Ok(self.inputs)
    }

    /// Notes that the program's speed matters to whoever is watching.
    fn keep_time(&mut self) {
        self.call.state.keeps_time = true;
    }

    fn print(&mut self, byte: u8) -> Result<(), Failure> {
        self.call.send(1, &[byte])
    }
}

macro_rules! devices {
    ($($field:ident: $type:ty = $kind:literal,)*) => {
        /// A board file's devices, by kind.
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub(super) struct Devices {
            $($field: Vec<$type>,)*
            lamps: Vec<indicators::Lamps>,
            digits: Vec<indicators::Digits>,
        }

        impl Devices {
            /// Those that do more than show what is in memory, each with its kind.
            fn active(&self) -> impl Iterator<Item = (&(dyn Device + 'static), &'static str)> {
                std::iter::empty()$(.chain(self.$field.iter().map(|it| (it as &dyn Device, $kind))))*
            }
        }
    };
}

devices! {
    keyboard: keys::Keyboard = "keyboard",
    held_key: keys::HeldKey = "keyboard",
    key_map: keys::KeyMap = "keyboard",
    keypad: keys::Keypad = "keypad",
    buttons: keys::Buttons = "buttons",
    switches: keys::Switches = "switches",
    text_display: serial::TextDisplay = "text display",
    uart: serial::Uart = "UART",
    timer: timers::Timer = "timer",
    counter: timers::Counter = "counter",
    software_interrupt: control::SoftwareInterrupt = "software interrupt",
    plic: control::Plic = "interrupt controller",
    finisher: control::Finisher = "finisher",
    random: control::Random = "source of random bits",
}

impl Devices {
    pub fn len(&self) -> usize {
        self.active().count() + self.lamps.len() + self.digits.len()
    }

    /// The devices as they are at reset.
    pub fn all(&self) -> Vec<Box<dyn Device>> {
        self.active().map(|(device, _)| dyn_clone::clone_box(device)).collect()
    }

    /// The addresses of each register, with the kind of device that has it.
    pub fn ranges(&self) -> Vec<(Range<u64>, &'static str)> {
        let active = self
            .active()
            .flat_map(|(device, kind)| device.registers().into_iter().map(move |it| (it, kind)));
        let lamps = self.lamps.iter().map(|it| (it.register(), "lamps"));
        let digits = self.digits.iter().map(|it| (it.register(), "digits"));
        active
            .chain(lamps)
            .chain(digits)
            .map(|((address, size), kind)| (span(address, size), kind))
            .collect()
    }
}
