//! The state of the keys and switches, which every input device shows in its own way.
//!
//! They follow a script if there is one, and otherwise standard input. That is read only while a
//! device asks, so a program that uses the console calls keeps its input.

use std::collections::VecDeque;
use std::time::Duration;

use super::keys::{Event, Keys};
use crate::hart::{Cpu, Cycle};
use crate::system::call::{Call, Failure};
use crate::system::console::Blocking;

/// A terminal reports no release, so a key from standard input is held for this long.
const HOLD: Duration = Duration::from_millis(100);

/// The time between two looks at standard input. While nothing comes and nobody is typing, it
/// doubles up to [`MAX_DOUBLINGS`] times, as each look at a silent pipe takes real time.
const INTERVAL: Duration = Duration::from_millis(1);
const MAX_DOUBLINGS: u32 = 10;

/// Characters from standard input that nothing takes are dropped past this many.
const MAX_WAITING: usize = 64;

/// Each key at the place of its scan code on a PC.
const SCAN_CODES: &[u8] =
    b"\0\x1b1234567890-=\x08\tqwertyuiop[]\n\0asdfghjkl;'`\0\\zxcvbnm,./\0\0\0 ";

/// What comes before the scan code of a key that is released.
const RELEASE_CODE: u64 = 0xf0;

/// What a device wants to know.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Interest {
    /// Characters, one at a time.
    Typed,
    /// Which keys are down.
    Held,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Inputs {
    script: Option<Keys>,
    /// How many of the script's events have happened.
    done: usize,
    /// Whether a person is at standard input.
    is_live: bool,
    pub typed: VecDeque<u8>,
    /// The keys that are down, the latest last.
    pub held: Vec<u8>,
    /// The latest scan codes, the newest in the low byte.
    pub history: u64,
    pub switches: u32,
    /// The key from standard input that is down, and when it goes up.
    release: Option<(u8, Cycle)>,
    next_look: Cycle,
    doublings: u32,
    has_ended: bool,
}

pub(super) fn scan_code(key: u8) -> Option<u8> {
    let place = SCAN_CODES.iter().position(|&known| known == key.to_ascii_lowercase());
    place.filter(|_| key != 0).map(|place| place as u8)
}

impl Inputs {
    pub fn new(script: Option<Keys>, is_live: bool) -> Self {
        Self { script, is_live, ..Self::default() }
    }

    pub fn is_live(&self) -> bool {
        self.is_live
    }

    pub fn is_held(&self, key: u8) -> bool {
        self.held.iter().any(|held| held.eq_ignore_ascii_case(&key))
    }

    /// Brings the state up to now.
    pub fn refresh(&mut self, call: &mut Call, interest: Interest) -> Result<(), Failure> {
        let now = call.cpu.cycles();
        while let Some((_, event)) = self.scripted(call.cpu).filter(|&(cycle, _)| cycle <= now) {
            self.apply(event);
            self.done += 1;
        }
        if let Some((key, _)) = self.release.take_if(|&mut (_, cycle)| cycle <= now) {
            self.apply(Event::Release(key));
        }
        let has_room = interest == Interest::Held || self.typed.is_empty();
        if self.reads_console() && now >= self.next_look && has_room {
            call.state.reads_keys = true;
            let key = call.state.input.byte(Blocking::IfReady, call.host)?;
            self.arrive(key, call.cpu, interest);
        }
        Ok(())
    }

    /// Waits for standard input, if nothing else can happen first.
    pub fn wait(&mut self, call: &mut Call) -> Result<(), Failure> {
        if self.reads_console() && !self.is_live && self.typed.is_empty() && self.release.is_none()
        {
            let key = call.state.input.byte(Blocking::Wait, call.host)?;
            self.has_ended = key.is_none();
            self.arrive(key, call.cpu, Interest::Held);
        }
        Ok(())
    }

    /// When the state may next change, or [`Cycle::MAX`].
    pub fn next_event(&self, cpu: &Cpu) -> Cycle {
        let will_look = self.reads_console() && self.next_look > cpu.cycles();
        let look = if will_look { self.next_look } else { Cycle::MAX };
        let scripted = self.scripted(cpu).map_or(Cycle::MAX, |(cycle, _)| cycle);
        look.min(scripted).min(self.release.map_or(Cycle::MAX, |(_, cycle)| cycle))
    }

    fn reads_console(&self) -> bool {
        self.script.is_none() && !self.has_ended
    }

    fn scripted(&self, cpu: &Cpu) -> Option<(Cycle, Event)> {
        let &(time, event) = self.script.as_ref()?.0.get(self.done)?;
        Some((cpu.cycles_in(time), event))
    }

    /// Takes what a look at standard input has found.
    fn arrive(&mut self, key: Option<u8>, cpu: &Cpu, interest: Interest) {
        let Some(key) = key else {
            self.next_look = cpu.cycle_after(INTERVAL * (1 << self.doublings));
            self.doublings = if self.is_live { 0 } else { MAX_DOUBLINGS.min(self.doublings + 1) };
            return;
        };
        if let Some((earlier, _)) = self.release.replace((key, cpu.cycle_after(HOLD))) {
            self.apply(Event::Release(earlier));
        }
        self.apply(Event::Hold(key));
        self.typed.drain(..self.typed.len().saturating_sub(MAX_WAITING));
        if let Some(switch) = char::from(key).to_digit(10) {
            self.switches ^= 1 << switch;
        }
        // Keys from a file must go up between one and the next, to be told apart.
        let gap = if interest == Interest::Held && !self.is_live { 2 * HOLD } else { INTERVAL };
        (self.next_look, self.doublings) = (cpu.cycle_after(gap), 0);
    }

    fn apply(&mut self, event: Event) {
        match event {
            Event::Type(key) => self.typed.push_back(key),
            Event::Hold(key) => {
                self.typed.push_back(key);
                self.held.retain(|&held| held != key);
                self.held.push(key);
                self.history = self.history << 8 | u64::from(scan_code(key).unwrap_or(0));
            }
            Event::Release(key) => {
                self.held.retain(|&held| held != key);
                self.history = (self.history << 8 | RELEASE_CODE) << 8
                    | u64::from(scan_code(key).unwrap_or(0));
            }
            Event::Switches(bits) => self.switches = bits,
        }
    }
}
