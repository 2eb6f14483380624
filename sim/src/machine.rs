//! A guest program with its registers, memory and system, and the loop that runs it.

use std::time::Duration;

use rvkit_isa::{Arch, Reg};

use crate::engine::code::Code;
use crate::engine::interpret::Profiler;
use crate::engine::{
    Deoptimized, Engine, Guest, Halt, INTERPRETED_SLICE, TranslationStats, Translator,
};
use crate::hart::{Cpu, Cycle, VectorUnit, Vlen};
use crate::image::{Image, LoadError};
use crate::limits::{Alarm, Limits};
use crate::memory::{self, BadAddress, Memory, Perms};
use crate::observer::{Observer, State};
use crate::outcome::{Limit, Outcome};
use crate::system::{self, System};

/// The journal may grow to this size, or to that of memory, before a new anchor replaces it.
const JOURNAL_ALLOWANCE: u64 = 16 << 20;

/// A new anchor is taken after this many instructions, or after [`STEPS_PER_BYTE_COPIED`] for each
/// byte of memory if that is more. It bounds the replay after a fault, at about 1% of a run's time.
const MIN_ANCHOR_STEPS: u64 = 1 << 31;
const STEPS_PER_BYTE_COPIED: u64 = 256;

/// A replay longer than this is not made twice: a run that goes on after one takes a new anchor.
const MAX_REPEATED_REPLAY: u64 = 1 << 24;

/// The virtual time between two frames that a [`Viewer`] is shown.
const FRAME: Duration = Duration::from_millis(16);

/// Shows a run to a person, and keeps it to their pace.
pub trait Viewer: Send {
    /// Called at least once a frame of virtual time. It may wait a little, and is called again at
    /// once if it returns false, as it does while the guest is ahead of the wall clock.
    fn show(&mut self, state: &State<'_>) -> bool;

    /// Called when it is shown no more.
    fn finish(&mut self, state: &State<'_>);
}

/// A machine's whole state at one step. Memory pages are shared until they are written.
#[derive(Clone)]
pub struct Checkpoint {
    cpu: Cpu,
    pub(crate) memory: memory::Snapshot,
    system: system::Snapshot,
    exit_status: Option<u8>,
}

impl Checkpoint {
    /// How many instructions had retired.
    pub fn step(&self) -> u64 {
        self.cpu.retired
    }
}

/// A loaded program.
pub struct Machine {
    guest: Guest,
    translator: Translator,
    /// The checkpoint from which this run can be replayed. An edit from outside drops it.
    anchor: Option<Checkpoint>,
    /// Whether checkpoints are held outside, which need the whole journal.
    keeps_journal: bool,
    viewer: Option<Box<dyn Viewer>>,
}

impl Machine {
    /// Loads `image`, ready to run its first instruction.
    pub fn new(image: &Image, mut system: System) -> Result<Self, LoadError> {
        let mut memory = Box::new(image.load());
        let mut cpu =
            Cpu { pc: image.entry, quirks: image.dialect().quirks(), ..Cpu::new(image.arch()) };
        system.start(image, &mut cpu, &mut memory).map_err(LoadError::Start)?;
        let guest = Guest {
            cpu,
            memory,
            system,
            code: Code::default(),
            exit_status: None,
            next_frame: Cycle::MAX,
        };
        Ok(Self {
            guest,
            translator: Translator::default(),
            anchor: None,
            keeps_journal: false,
            viewer: None,
        })
    }

    /// Chooses the engine of [`run`](Self::run).
    #[must_use]
    pub fn with_engine(mut self, engine: Engine) -> Self {
        self.translator = Translator::new(engine);
        self
    }

    /// Gives the machine exactly `arch`'s extensions, if there is one. The width stays that of the
    /// executable.
    #[must_use]
    pub fn with_arch(mut self, arch: Option<Arch>) -> Self {
        if let Some(mut arch) = arch {
            arch.xlen = self.guest.cpu.xlen();
            self.cpu_mut().arch = arch;
            self.guest.code.forget(0..1 << 32, arch.xlen);
        }
        self
    }

    /// Chooses the width of the vector registers, and clears them.
    #[must_use]
    pub fn with_vlen(mut self, vlen: Vlen) -> Self {
        self.cpu_mut().vector = VectorUnit::new(vlen);
        self
    }

    /// Shows runs to `viewer` from now on, or to nobody.
    pub fn set_viewer(&mut self, viewer: Option<Box<dyn Viewer>>) {
        self.guest.next_frame = if viewer.is_some() { 0 } else { Cycle::MAX };
        if let Some(mut old) = std::mem::replace(&mut self.viewer, viewer) {
            old.finish(&self.state());
        }
    }

    /// Runs at full speed until the guest ends or a limit is reached. Output is flushed.
    pub fn run(&mut self, limits: &Limits) -> Outcome {
        self.run_in_slices(limits, Self::run_slice)
    }

    /// Like [`run`](Self::run), but interprets, and shows `observer` every instruction.
    pub fn run_observed(&mut self, limits: &Limits, observer: &mut impl Observer) -> Outcome {
        self.run_in_slices(limits, |machine, limit| {
            machine
                .guest
                .observe(limit.min(machine.guest.cpu.retired + INTERPRETED_SLICE), observer)
        })
    }

    /// Like [`run`](Self::run), but interprets, and shows `profiler` every block.
    pub fn run_in_blocks(&mut self, limits: &Limits, profiler: &mut dyn Profiler) -> Outcome {
        self.run_in_slices(limits, |Self { guest, .. }, limit| {
            match guest.interpret(limit.min(guest.cpu.retired + INTERPRETED_SLICE), Some(profiler))
            {
                Halt::Profiled => Halt::Outcome(Outcome::Stopped),
                halt => halt,
            }
        })
    }

    /// Runs one instruction. Returns `None` if the guest can go on.
    pub fn step(&mut self) -> Option<Outcome> {
        let outcome = self.run_observed(&Limits::steps(self.guest.cpu.retired + 1), &mut ());
        (outcome != Outcome::Limit(Limit::Steps)).then_some(outcome)
    }

    /// The earliest step that [`seek`](Self::seek) can go back to. It is 0 but in runs of billions
    /// of instructions or many megabytes of input, or after an edit.
    pub fn earliest_step(&self) -> u64 {
        self.anchor.as_ref().map_or(self.guest.cpu.retired, Checkpoint::step)
    }

    /// Goes to `step`, or as near as [`earliest_step`](Self::earliest_step) and the guest's end
    /// allow, at full speed. What has run before is replayed with no input or output.
    pub fn seek(&mut self, step: u64) {
        if step < self.guest.cpu.retired {
            self.rewind_to_anchor();
        }
        self.run(&Limits::steps(step));
    }

    /// Records the whole state. From now on the machine keeps its whole journal of calls.
    pub fn checkpoint(&mut self) -> Checkpoint {
        self.keeps_journal = true;
        self.capture()
    }

    /// Returns to one of this machine's checkpoints. The calls that followed it are replayed with
    /// no input or output, unless the machine is edited.
    pub fn restore(&mut self, checkpoint: &Checkpoint) {
        self.guest.cpu.clone_from(&checkpoint.cpu);
        self.guest.memory.restore(&checkpoint.memory);
        self.guest.system.restore(&checkpoint.system);
        self.guest.exit_status = checkpoint.exit_status;
        self.guest.next_frame = if self.viewer.is_some() { 0 } else { Cycle::MAX };
        self.anchor = None;
    }

    /// The registers.
    pub fn cpu(&self) -> &Cpu {
        &self.guest.cpu
    }

    /// The memory.
    pub fn memory(&self) -> &Memory {
        &self.guest.memory
    }

    /// What serves the guest's calls.
    pub fn system(&self) -> &System {
        &self.guest.system
    }

    /// The registers, the memory and the system together.
    pub fn state(&self) -> State<'_> {
        State { cpu: &self.guest.cpu, memory: &self.guest.memory, system: &self.guest.system }
    }

    /// What the translator has done so far.
    pub fn translation_stats(&self) -> TranslationStats {
        self.translator.stats()
    }

    /// The guest's exit status, once it has exited.
    pub fn exit_status(&self) -> Option<u8> {
        self.guest.exit_status
    }

    /// The registers, to edit. Calls recorded after this step are forgotten.
    pub fn cpu_mut(&mut self) -> &mut Cpu {
        self.discard_future();
        &mut self.guest.cpu
    }

    /// The memory, to edit. Calls recorded after this step are forgotten.
    pub fn memory_mut(&mut self) -> &mut Memory {
        self.discard_future();
        &mut self.guest.memory
    }

    /// Edits a register.
    pub fn set_reg(&mut self, reg: Reg, value: u32) {
        self.cpu_mut().set_reg(reg, value);
    }

    /// Edits mapped memory, read-only or not.
    pub fn poke(&mut self, address: u32, bytes: &[u8]) -> Result<(), BadAddress> {
        self.guest.memory.check(address, bytes.len() as u32, Perms::NONE)?;
        self.memory_mut().poke(address, bytes)
    }

    fn discard_future(&mut self) {
        self.guest.system.discard_future();
        self.anchor = None;
    }

    fn run_in_slices(
        &mut self,
        limits: &Limits,
        mut slice: impl FnMut(&mut Self, u64) -> Halt,
    ) -> Outcome {
        let mut alarm = Alarm::start(limits);
        let limit = limits.max_steps.unwrap_or(u64::MAX);
        loop {
            let halt = match self.guest.exit_status {
                Some(status) => Halt::Outcome(Outcome::Exited(status)),
                None => {
                    self.renew_anchor();
                    slice(self, limit)
                }
            };
            return match (halt, alarm.drain(self.guest.system.console())) {
                // A guest that has ended keeps its status, even if nobody reads its last output.
                (Halt::Outcome(outcome), Ok(()) | Err(Outcome::ClosedPipe)) => outcome,
                (_, Err(outcome)) => outcome,
                _ if self.guest.cpu.retired >= limit => Outcome::Limit(Limit::Steps),
                _ if let Err(outcome) = self.show_frame(&alarm) => outcome,
                _ => continue,
            };
        }
    }

    /// Checks the alarm, and waits for any viewer.
    fn show_frame(&mut self, alarm: &Alarm) -> Result<(), Outcome> {
        if let Some(viewer) = &mut self.viewer {
            let Guest { cpu, memory, system, next_frame, .. } = &mut self.guest;
            *next_frame = cpu.cycle_after(FRAME);
            while !viewer.show(&State { cpu, memory, system }) {
                alarm.check()?;
            }
        }
        alarm.check()
    }

    /// Runs some of the instructions up to `limit`. If translated code faults, this replays the run
    /// from the anchor to find out why.
    fn run_slice(&mut self, limit: u64) -> Halt {
        let mut unexplained: Option<Deoptimized> = None;
        // A timeout must not cut a replay short, which would seem to undo output.
        let mut reached = 0;
        loop {
            let Self { guest, translator, .. } = self;
            let now = guest.cpu.retired;
            let ran = match unexplained.take_if(|fault| fault.steps.start <= now) {
                Some(fault) => Ok(translator.explain(guest, &fault)),
                None => translator
                    .run_slice(guest, unexplained.as_ref().map_or(limit, |it| it.steps.start)),
            };
            match ran {
                Err(fault) => {
                    reached = reached.max(fault.steps.start);
                    unexplained = Some(fault).filter(|it| !it.is_explained);
                    self.rewind_to_anchor();
                }
                Ok(Halt::Spent | Halt::Waiting)
                    if unexplained.is_some() || guest.cpu.retired < reached => {}
                Ok(Halt::Spent) if reached > self.earliest_step() + MAX_REPEATED_REPLAY => {
                    self.anchor = None;
                    return Halt::Spent;
                }
                Ok(halt) => return halt,
            }
        }
    }

    fn capture(&mut self) -> Checkpoint {
        Checkpoint {
            cpu: self.guest.cpu.clone(),
            memory: self.guest.memory.snapshot(),
            system: self.guest.system.snapshot(),
            exit_status: self.guest.exit_status,
        }
    }

    /// Takes a new anchor if there is none, or if replaying from the old one has grown costly.
    fn renew_anchor(&mut self) {
        if let Some(anchor) = &self.anchor {
            let steps = self.guest.cpu.retired - anchor.step();
            let journal =
                if self.keeps_journal { 0 } else { self.guest.system.journal_bytes() as u64 };
            let is_due = |memory: u64| {
                steps > MIN_ANCHOR_STEPS.max(memory * STEPS_PER_BYTE_COPIED)
                    || journal > JOURNAL_ALLOWANCE.max(memory)
            };
            if !is_due(0) || !is_due(self.guest.memory.snapshot_cost()) {
                return;
            }
        }
        // The old one goes first, so that there are never two copies.
        self.anchor = None;
        if !self.keeps_journal {
            self.guest.system.forget_past();
        }
        self.anchor = Some(self.capture());
    }

    fn rewind_to_anchor(&mut self) {
        if let Some(anchor) = self.anchor.take() {
            self.restore(&anchor);
            self.anchor = Some(anchor);
        }
    }
}
