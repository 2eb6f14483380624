//! Joining a board's devices to the hart.
//!
//! A device's registers lie in pages of ordinary memory, which the engines do not reach directly. A
//! load first has the device put the register's value there, and a store then shows the device what
//! is there. So any instruction and any width works, and so does the memory between registers.

use std::ops::Range;
use std::sync::Arc;

use rvkit_isa::{Address, Extension, boot};

use super::devices::{Bus, Device, Htif, Panel, Request};
use super::inputs::Inputs;
use super::{Board, Display, span};
use crate::hart::{Access, Cpu, Cycle, FaultKind, Interrupt, Privileged, TrapModel};
use crate::image::Image;
use crate::memory::{Memory, PAGE_SIZE, Perms, Region};
use crate::system::call::{Call, Failure, Stop};
use crate::system::{Served, System};

/// On a flat board, memory is mapped this much at a time as it is touched.
const FLAT_CHUNK: u32 = 1 << 16;

/// A board's devices at one moment.
#[derive(Clone, Debug, Default)]
pub(in crate::system) struct Peripherals {
    devices: Vec<Box<dyn Device>>,
    /// In order of address.
    registers: Arc<[Register]>,
    inputs: Inputs,
    /// Whether any device has an event ahead that does not wait for input.
    has_timer: bool,
    /// Whether any does wait for input.
    is_listening: bool,
}

#[derive(Clone, Debug)]
struct Register {
    bytes: Range<u64>,
    device: usize,
    /// Its place among the device's.
    index: usize,
}

impl System {
    /// The board that the program runs on.
    pub fn board(&self) -> &Board {
        &self.board
    }

    /// The bitmap display, if one is attached.
    pub fn display(&self) -> Option<Display> {
        self.display
    }

    /// What the lamps, the digits and the other devices show.
    pub fn panel(&self, cpu: &Cpu, memory: &Memory) -> Panel {
        let peripherals = self.state.peripherals.iter().flat_map(|it| &it.devices);
        let switches = self.state.peripherals.as_ref().map_or(0, |it| it.inputs.switches);
        self.board.description.device.panel(peripherals.map(Box::as_ref), switches, cpu, memory)
    }

    /// Whether the program has shown that time matters to it, by drawing, or using a timer or the
    /// keys.
    pub fn keeps_time(&self) -> bool {
        self.state.keeps_time || self.options.display.is_some()
    }

    /// Whether a device has looked for a key on standard input.
    pub fn reads_keys(&self) -> bool {
        self.state.reads_keys
    }

    /// Gives a loaded program its board.
    pub(in crate::system) fn attach_board(
        &mut self,
        image: &Image,
        cpu: &mut Cpu,
        memory: &mut Memory,
    ) -> Result<(), String> {
        self.board = self.options.board.clone().unwrap_or_else(|| Board::infer(image));
        let (own, data) =
            (self.board.display(), image.segments().iter().find(|it| it.perms.allows(Perms::W)));
        let usual = own
            .map(|it| it.address)
            .or(image.dialect().memory_map().data)
            .or(data.map(|it| it.address));
        let asked = self.options.display.map(|it| {
            it.placed(usual.unwrap_or(image.end().saturating_add(PAGE_SIZE - 1) & !(PAGE_SIZE - 1)))
        });
        self.display = asked.transpose()?.or(own);
        self.end_of_code = self.board.is_flat().then(|| mark_end_of_code(image, memory)).flatten();
        let description = &*self.board.description;
        cpu.privileged = Privileged::new(description.traps);
        cpu.clock = self.options.clock.get();
        cpu.plain_csrs = description.flat.then(Default::default);
        cpu.quirks.misaligned_access_traps &= !description.misaligned;
        let is_bare = description.traps == TrapModel::Machine;
        let (mut devices, mut memories) = (description.device.all(), Vec::new());
        if is_bare {
            cpu.arch = cpu.arch.with(Extension::C);
            devices.extend(Htif::of(image));
            memories.extend(stack_of(image));
            let segments = image.segments().iter().filter(|it| !it.perms.allows(Perms::X));
            memories.extend(segments.map(|it| span(it.address, it.size)));
        }
        memories.extend(description.memory.iter().map(|it| span(it.address, it.size)));
        memories.extend(description.device.ranges().into_iter().map(|(range, _)| range));
        memories.extend(self.display().iter().flat_map(Display::ranges));
        // Code that can be written runs more slowly, so it becomes that only at a store to it.
        let code = Vec::from_iter(memory.regions().filter(|region| region.perms == Perms::RX));
        memories.into_iter().for_each(|range| memory.grant(range, Perms::RW));
        for Region { start, end, perms } in code {
            memory
                .map(start, (end - u64::from(start)) as u32, perms)
                .expect("it was mapped before");
        }

        let mut registers = Vec::new();
        for (device, found) in devices.iter().enumerate() {
            let ranges = found.registers().into_iter().map(|(address, size)| span(address, size));
            registers.extend(ranges.enumerate().map(|(index, bytes)| Register {
                bytes,
                device,
                index,
            }));
        }
        registers.sort_by_key(|register| register.bytes.start);
        let see_through = self.display().filter(|it| it.transparent.is_some());
        let watched = registers
            .iter()
            .map(|it| it.bytes.clone())
            .chain(see_through.iter().flat_map(Display::frames));
        for range in watched {
            memory.grant(range.clone(), Perms::RW);
            memory.intercept(range);
        }
        let inputs = Inputs::new(self.options.keys.clone(), self.options.is_live);
        let peripherals =
            Peripherals { devices, registers: registers.into(), inputs, ..Default::default() };
        self.state.peripherals = Some(Box::new(peripherals)).filter(|it| !it.devices.is_empty());
        // A timer may be due from the start.
        self.state.next_event = if self.state.peripherals.is_some() { 0 } else { Cycle::MAX };
        Ok(())
    }

    /// Whether a fault comes of having run past the last instruction, which ends a run on a flat
    /// board.
    pub(crate) fn is_past_the_end(&self, kind: &FaultKind, cpu: &Cpu) -> bool {
        let is_no_code = matches!(kind, FaultKind::Fetch | FaultKind::Illegal { inst: None, .. });
        is_no_code && Some(cpu.pc) == self.end_of_code
    }

    /// Hardware's memory allows everything, and a flat board has it everywhere. This provides what
    /// a fault shows to be wanted, and says whether the instruction can now be run again.
    pub(crate) fn provide_memory(&self, kind: &FaultKind, cpu: &Cpu, memory: &mut Memory) -> bool {
        let (address, size, wanted) = match *kind {
            FaultKind::Load { address } | FaultKind::Store { address } => (address, 1, Perms::RW),
            FaultKind::Fetch if memory.check(cpu.pc, 4, Perms::NONE).is_ok() => {
                (cpu.pc, 4, Perms::RX)
            }
            _ => return false,
        };
        if !self.allows_everything_at(address) || memory.check(address, size, wanted).is_ok() {
            return false;
        }
        if memory.perms_at(address).is_some() {
            memory.grant(span(address, size), wanted);
        } else if memory.mapped_bytes() < self.options.max_memory {
            let chunk = span(address & !(FLAT_CHUNK - 1), FLAT_CHUNK);
            let is_free = memory.is_free(chunk.start as Address, FLAT_CHUNK);
            memory.grant(if is_free { chunk } else { span(address, 1) }, wanted);
        }
        memory.check(address, size, wanted).is_ok()
    }

    /// Whether an instruction could be fetched from `address`.
    pub(crate) fn can_hold_code(&self, address: Address, memory: &Memory) -> bool {
        memory
            .perms_at(address)
            .is_some_and(|perms| perms.allows(Perms::X) || self.allows_everything_at(address))
    }

    fn allows_everything_at(&self, address: Address) -> bool {
        let mut ram = self.board.description.memory.iter().filter(|it| it.executable);
        self.board.is_flat() || ram.any(|it| span(it.address, it.size).contains(&address.into()))
    }

    /// The cycle at which the devices must next be brought up to date.
    #[inline]
    pub(crate) fn next_event(&self) -> Cycle {
        self.state.next_event
    }

    /// Brings the devices up to now, and tells the hart which interrupts they request.
    pub(crate) fn update_devices(&mut self, cpu: &mut Cpu, memory: &mut Memory) -> Served {
        self.on_bus(cpu, memory, |devices, _, bus| {
            let mut next = Cycle::MAX;
            for device in &mut **devices {
                next = next.min(device.update(bus)?.unwrap_or(Cycle::MAX));
            }
            bus.call.state.next_event =
                if bus.is_listening { next.min(bus.inputs.next_event(bus.call.cpu)) } else { next };
            bus.call.cpu.privileged.requested = requested(devices, bus.call.memory);
            bus.has_timer = Some(next < Cycle::MAX);
            Ok(())
        })
    }

    /// Waits for standard input, if only that can wake the hart.
    pub(crate) fn await_input(&mut self, cpu: &mut Cpu, memory: &mut Memory) -> Served {
        if !self.state.peripherals.as_ref().is_some_and(|it| it.is_listening && !it.has_timer) {
            return Served::Continue;
        }
        let served = self.on_bus(cpu, memory, |_, _, bus| bus.inputs.wait(bus.call));
        if served == Served::Continue { self.update_devices(cpu, memory) } else { served }
    }

    /// Tells the device whose `interrupt` is being taken, and gives its number. RARS has no
    /// controller, so a request ends when it is taken.
    pub(crate) fn acknowledge(&mut self, interrupt: Interrupt) -> u32 {
        if self.state.peripherals.is_some() {
            self.state.next_event = 0;
        }
        let mut devices = self.state.peripherals.iter_mut().flat_map(|it| &mut it.devices);
        let number = devices.find_map(|device| {
            let request = device.request().filter(|request| request.interrupt == interrupt)?;
            device.acknowledge();
            Some(request.number)
        });
        number.unwrap_or(0)
    }

    /// Has the devices put in memory what a load is about to read.
    pub(crate) fn before_load(
        &mut self,
        access: Access,
        cpu: &mut Cpu,
        memory: &mut Memory,
    ) -> Served {
        let mut expiry = 0;
        let served = self.on_bus(cpu, memory, |devices, registers, bus| {
            for Register { bytes, device, index } in touched(registers, access) {
                if let Some(value) = devices[*device].read(*index, bus)? {
                    let size = (bytes.end - bytes.start).min(8) as usize;
                    bus.call.memory.poke(bytes.start as Address, &value.to_le_bytes()[..size])?;
                }
            }
            expiry = bus.expiry.min(bus.inputs.next_event(bus.call.cpu));
            Ok(())
        });
        self.load_expiry = expiry.min(self.state.next_event);
        served
    }

    /// Until this cycle, repeating the last load from a device would give the same and change
    /// nothing. It is zero if there has been no such load since the last call.
    pub(crate) fn take_load_expiry(&mut self) -> Cycle {
        std::mem::take(&mut self.load_expiry)
    }

    /// Shows the devices what a store has written. `old` is what those bytes held before.
    pub(crate) fn after_store(
        &mut self,
        access: Access,
        old: u64,
        cpu: &mut Cpu,
        memory: &mut Memory,
    ) -> Served {
        let in_frame =
            |display: &Display| display.frames().any(|it| it.contains(&access.address.into()));
        if let Some(transparent) = self.display().filter(in_frame).and_then(|it| it.transparent) {
            let mut bytes = access.value.to_le_bytes();
            let pairs = bytes.iter_mut().zip(old.to_le_bytes());
            pairs.filter(|(byte, _)| **byte == transparent).for_each(|(byte, old)| *byte = old);
            memory
                .poke(access.address, &bytes[..access.size as usize])
                .expect("it was just written");
            self.state.keeps_time = true;
            return Served::Continue;
        }
        self.on_bus(cpu, memory, |devices, registers, bus| {
            for Register { bytes, device, index } in touched(registers, access) {
                let value = bus
                    .call
                    .memory
                    .read_uint(bytes.start as Address, (bytes.end - bytes.start).min(8) as u32)?;
                devices[*device].write(*index, value, bus)?;
                bus.changed();
            }
            Ok(())
        })
    }

    fn on_bus(
        &mut self,
        cpu: &mut Cpu,
        memory: &mut Memory,
        work: impl FnOnce(&mut Vec<Box<dyn Device>>, &[Register], &mut Bus) -> Result<(), Failure>,
    ) -> Served {
        let Some(mut peripherals) = self.state.peripherals.take() else { return Served::Continue };
        let Peripherals { devices, registers, inputs, has_timer, is_listening } = &mut *peripherals;
        let (host, state, record) = (&mut self.host, &mut self.state, &mut self.last_call);
        let call = &mut Call { cpu, memory, host, state, record };
        let mut bus =
            Bus { call, inputs, is_listening: false, has_timer: None, expiry: Cycle::MAX };
        let result = work(devices, registers, &mut bus);
        if let Some(found) = bus.has_timer {
            (*has_timer, *is_listening) = (found, bus.is_listening);
        }
        self.state.peripherals = Some(peripherals);
        match result {
            Err(Failure::Stop(Stop::Served(served))) => served,
            // A device has nobody to tell that the console or a buffer is of no use.
            _ => Served::Continue,
        }
    }
}

/// The address after the program's last instruction. rvkit's linker puts code that exits there,
/// which would change registers and show in a trace, so its first word is made zero, as in a core's
/// memory.
fn mark_end_of_code(image: &Image, memory: &mut Memory) -> Option<Address> {
    let Some(end) = image.symbol("__rvkit_end") else { return image.end_of_code() };
    memory.poke(end, &[0; 4]).ok().map(|()| end)
}

fn touched(registers: &[Register], access: Access) -> impl Iterator<Item = &Register> {
    let bytes = span(access.address, access.size);
    let first = registers.partition_point(|register| register.bytes.end <= bytes.start);
    registers[first..].iter().take_while(move |register| register.bytes.start < bytes.end)
}

/// The set of interrupts that reach the hart. The external ones pass through any controller.
fn requested(devices: &mut [Box<dyn Device>], memory: &Memory) -> u32 {
    let (mut interrupts, mut sources) = (0, 0_u32);
    for Request { interrupt, number } in devices.iter().filter_map(|device| device.request()) {
        interrupts |= interrupt.bit();
        sources |= u32::from(interrupt == Interrupt::External).unbounded_shl(number);
    }
    match devices.iter_mut().find_map(|device| device.route(sources, memory)) {
        Some(passes) => {
            interrupts & !Interrupt::External.bit()
                | if passes { Interrupt::External.bit() } else { 0 }
        }
        None => interrupts,
    }
}

/// The stack of a program whose linker script gives it no segment: all below `__stack` that is not
/// another's.
fn stack_of(image: &Image) -> Option<Range<u64>> {
    let top = u64::from(image.symbol("__stack")?);
    let ends = image.segments().iter().map(|segment| span(segment.address, segment.size).end);
    let floor = top.saturating_sub(u64::from(boot::STACK_SIZE));
    Some(ends.filter(|&end| end <= top).fold(floor, u64::max)..top)
}
