//! A guest program with its registers, memory and system, and the loop that runs it.

use rvkit_isa::{Arch, Reg};

use crate::code::Code;
use crate::hart::Quirks;
use crate::interpret::{Halt, Unprofiled};
use crate::limits::Alarm;
use crate::system::{self, System};
use crate::translate::Translator;
use crate::{
    BadAddress, Cpu, Image, Limit, Limits, LoadError, Memory, Observer, Outcome, State, VectorUnit,
    Vlen, memory,
};

/// How many instructions are interpreted between looks at the clock and the interrupt flag.
pub(crate) const INTERPRETED_SLICE: u64 = 1 << 20;

/// The journal may grow to this size, or to that of memory, before a new anchor replaces it.
const JOURNAL_ALLOWANCE: u64 = 16 << 20;

/// A new anchor is taken after this many instructions, or after [`STEPS_PER_BYTE_COPIED`] for each
/// byte of memory if that is more. It bounds the replay after a fault, at about 1% of a run's time.
const MIN_ANCHOR_STEPS: u64 = 1 << 31;
const STEPS_PER_BYTE_COPIED: u64 = 256;

/// How a machine runs instructions. Every engine gives the same results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Interpret, and translate hot code to the host's.
    #[default]
    Auto,
    /// Only interpret.
    Interpret,
    /// Translate code as soon as control has arrived at it this many times, whatever that costs.
    /// This is for testing the translator.
    Eager(u8),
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
    pub(crate) cpu: Cpu,
    pub(crate) memory: Box<Memory>,
    pub(crate) system: System,
    pub(crate) code: Code,
    pub(crate) exit_status: Option<u8>,
    pub(crate) engine: Engine,
    pub(crate) translator: Translator,
    /// The checkpoint from which this run can be replayed. An edit from outside drops it.
    anchor: Option<Checkpoint>,
    /// Whether checkpoints are held outside, which need the whole journal.
    keeps_journal: bool,
}

impl Machine {
    /// Loads `image`, ready to run its first instruction.
    pub fn new(image: &Image, mut system: System) -> Result<Self, LoadError> {
        let mut memory = Box::new(image.load());
        let quirks = Quirks { ignores_ebreak: image.dialect().is_teaching(), ..Quirks::default() };
        let mut cpu = Cpu { pc: image.entry, quirks, ..Cpu::new(image.arch()) };
        system.start(image, &mut cpu, &mut memory).map_err(LoadError::Start)?;
        Ok(Self {
            cpu,
            memory,
            system,
            code: Code::default(),
            exit_status: None,
            engine: Engine::default(),
            translator: Translator::default(),
            anchor: None,
            keeps_journal: false,
        })
    }

    /// Chooses the engine of [`run`](Self::run).
    #[must_use]
    pub fn with_engine(mut self, engine: Engine) -> Self {
        self.engine = engine;
        self
    }

    /// Gives the machine exactly `arch`'s extensions. The width stays that of the executable.
    #[must_use]
    pub fn with_arch(mut self, mut arch: Arch) -> Self {
        arch.xlen = self.cpu.xlen();
        self.cpu_mut().arch = arch;
        self.code.forget(0..1 << 32, arch.xlen);
        self
    }

    /// Chooses the width of the vector registers, and clears them.
    #[must_use]
    pub fn with_vlen(mut self, vlen: Vlen) -> Self {
        self.cpu_mut().vector = VectorUnit::new(vlen);
        self
    }

    /// Runs at full speed until the guest ends or a limit is reached. Output is flushed.
    pub fn run(&mut self, limits: &Limits) -> Outcome {
        self.run_in_slices(limits, Self::run_slice)
    }

    /// Like [`run`](Self::run), but interprets, and shows `observer` every instruction.
    pub fn run_observed(&mut self, limits: &Limits, observer: &mut impl Observer) -> Outcome {
        self.run_in_slices(limits, |machine, limit| {
            machine.observe(limit.min(machine.cpu.retired + INTERPRETED_SLICE), observer)
        })
    }

    /// Runs one instruction. Returns `None` if the guest can go on.
    pub fn step(&mut self) -> Option<Outcome> {
        let outcome = self.run_observed(&Limits::steps(self.cpu.retired + 1), &mut ());
        (outcome != Outcome::Limit(Limit::Steps)).then_some(outcome)
    }

    /// The earliest step that [`seek`](Self::seek) can go back to. It is 0 but in runs of billions
    /// of instructions or many megabytes of input, or after an edit.
    pub fn earliest_step(&self) -> u64 {
        self.anchor.as_ref().map_or(self.cpu.retired, Checkpoint::step)
    }

    /// Goes to `step`, or as near as [`earliest_step`](Self::earliest_step) and the guest's end
    /// allow, at full speed. What has run before is replayed with no input or output.
    pub fn seek(&mut self, step: u64) {
        if step < self.cpu.retired {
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
        self.cpu.clone_from(&checkpoint.cpu);
        self.memory.restore(&checkpoint.memory);
        self.system.restore(&checkpoint.system);
        self.exit_status = checkpoint.exit_status;
        self.anchor = None;
    }

    /// The registers.
    pub fn cpu(&self) -> &Cpu {
        &self.cpu
    }

    /// The memory.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// What serves the guest's calls.
    pub fn system(&self) -> &System {
        &self.system
    }

    /// The registers, the memory and the system together.
    pub fn state(&self) -> State<'_> {
        State { cpu: &self.cpu, memory: &self.memory, system: &self.system }
    }

    /// The guest's exit status, once it has exited.
    pub fn exit_status(&self) -> Option<u8> {
        self.exit_status
    }

    /// The registers, to edit. Calls recorded after this step are forgotten.
    pub fn cpu_mut(&mut self) -> &mut Cpu {
        self.discard_future();
        &mut self.cpu
    }

    /// The memory, to edit. Calls recorded after this step are forgotten.
    pub fn memory_mut(&mut self) -> &mut Memory {
        self.discard_future();
        &mut self.memory
    }

    /// Edits a register.
    pub fn set_reg(&mut self, reg: Reg, value: u32) {
        self.cpu_mut().set_reg(reg, value);
    }

    /// Edits mapped memory, read-only or not.
    pub fn poke(&mut self, address: u32, bytes: &[u8]) -> Result<(), BadAddress> {
        self.memory.check(address, bytes.len() as u32, crate::Perms::NONE)?;
        self.memory_mut().poke(address, bytes)
    }

    fn discard_future(&mut self) {
        self.system.discard_future();
        self.translator.forget_caution();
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
            let halt = match self.exit_status {
                Some(status) => Halt::Outcome(Outcome::Exited(status)),
                None => {
                    self.renew_anchor();
                    slice(self, limit)
                }
            };
            return match (halt, self.system.drain(&mut alarm)) {
                // A guest that has ended keeps its status, even if nobody reads its last output.
                (Halt::Outcome(outcome), Ok(()) | Err(Outcome::ClosedPipe)) => outcome,
                (_, Err(outcome)) => outcome,
                _ if self.cpu.retired >= limit => Outcome::Limit(Limit::Steps),
                _ if let Err(outcome) = alarm.check() => outcome,
                _ => continue,
            };
        }
    }

    fn run_slice(&mut self, limit: u64) -> Halt {
        match self.engine {
            Engine::Interpret => self.interpret_slice(limit),
            _ if self.cpu.xlen() == rvkit_isa::Xlen::Rv64 => self.interpret_slice(limit),
            Engine::Auto | Engine::Eager(_) => self.translated_slice(limit),
        }
    }

    pub(crate) fn interpret_slice(&mut self, limit: u64) -> Halt {
        self.interpret(limit.min(self.cpu.retired + INTERPRETED_SLICE), &mut Unprofiled)
    }

    /// Drops what was derived from instructions that have since been overwritten or unmapped.
    #[inline]
    pub(crate) fn forget_changed_code(&mut self) {
        if self.memory.code_has_changed() {
            let version = self.code.version();
            self.code.forget(self.memory.take_changed_code(), self.cpu.xlen());
            if version != self.code.version() {
                self.translator.invalidate();
            }
        }
    }

    fn capture(&mut self) -> Checkpoint {
        Checkpoint {
            cpu: self.cpu.clone(),
            memory: self.memory.snapshot(),
            system: self.system.snapshot(),
            exit_status: self.exit_status,
        }
    }

    /// Takes a new anchor if there is none, or if replaying from the old one has grown costly.
    fn renew_anchor(&mut self) {
        if let Some(anchor) = &self.anchor {
            let steps = self.cpu.retired - anchor.step();
            let journal = if self.keeps_journal { 0 } else { self.system.journal_bytes() as u64 };
            let is_due = |memory: u64| {
                steps > MIN_ANCHOR_STEPS.max(memory * STEPS_PER_BYTE_COPIED)
                    || journal > JOURNAL_ALLOWANCE.max(memory)
            };
            if !is_due(0) || !is_due(self.memory.snapshot_cost()) {
                return;
            }
        }
        // The old one goes first, so that there are never two copies.
        self.anchor = None;
        if !self.keeps_journal {
            self.system.forget_past();
        }
        self.anchor = Some(self.capture());
    }

    pub(crate) fn rewind_to_anchor(&mut self) {
        if let Some(anchor) = self.anchor.take() {
            self.restore(&anchor);
            self.anchor = Some(anchor);
        }
    }
}
