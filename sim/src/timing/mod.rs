//! A timing model: an in-order five-stage pipeline, with a branch predictor and caches.
//!
//! It watches retired instructions and works out the cycle in which each enters the execute stage,
//! where it needs all of its operands. It changes nothing that the program can see.

mod cache;
mod classify;
mod config;
mod hierarchy;
mod predictor;
mod record;
mod report;

use std::ops::ControlFlow;

use rvkit_isa::float::Operation;
use rvkit_isa::{Address, Class, Inst, Reg};

pub use self::cache::{Cache, Line, Lookup};
pub use self::classify::Miss;
pub use self::config::{CacheConfig, Config, ConfigError, Replacement, WritePolicy};
use self::hierarchy::Hierarchy;
pub use self::hierarchy::Level;
pub use self::predictor::Prediction;
use self::predictor::Predictor;
pub use self::record::{Hazard, Record, Stage};
pub use self::report::{CacheReport, HitRate, Report, Stall, Stalls};
use crate::hart::Access;
use crate::observer::{FastStep, Observer, Step};

/// How many of the latest instructions have a [`Record`].
const REMEMBERED: usize = 64;
/// The cycle in which the first instruction executes, if nothing holds it up.
const FIRST_EXECUTE: u64 = 3;
/// The stages but one: the cycles that a lone instruction spends beyond its own.
const DRAIN_CYCLES: u64 = 4;
/// With no forwarding, a result goes through memory and write-back before it is read.
const WRITE_BACK_LATENCY: u32 = 3;

/// The pipeline's state, and an observer that advances it.
#[derive(Clone, Debug)]
pub struct Timing {
    config: Config,
    predictor: Predictor,
    predictions: HitRate,
    caches: Hierarchy,
    /// By step, round and round.
    records: [Record; REMEMBERED],
    /// When each register can be used, and the cause of a wait for it.
    ready: [(u64, Stall); Reg::SCALARS],
    /// When the divider, which is not pipelined, can start again.
    divider_free: u64,
    /// The instructions so far and their stalls.
    clock: u64,
    instructions: u64,
    stalls: Stalls,
    latest: Stalls,
}

impl Observer for Timing {
    const HAS_FAST_PATH: bool = true;

    #[inline]
    fn retired_fast(&mut self, step: &FastStep<'_>) -> bool {
        self.advance_in_detail(step, 0);
        true
    }

    #[inline]
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        self.advance_in_detail(&step.fast(), elements(step));
        ControlFlow::Continue(())
    }
}

/// The same model for a run of which only the [`Report`] is wanted. It keeps no records and no
/// lookups, and is several times as fast.
pub struct Totals {
    timing: Timing,
    /// The start of the line that was fetched from last, and the offsets in it below which any
    /// instruction fits. A fetch from there is a hit that changes nothing, and is counted at the
    /// end.
    line: Address,
    room: u32,
    /// How many fetches have not been such.
    other_fetches: u64,
}

impl Totals {
    pub fn new(config: Config) -> Totals {
        Totals { timing: Timing::new(config), line: 0, room: 0, other_fetches: 0 }
    }

    pub fn report(&self) -> Report {
        let mut timing = self.timing.clone();
        let repeats = timing.instructions - self.other_fetches;
        timing
            .caches
            .get_mut(Level::Instruction)
            .into_iter()
            .for_each(|cache| cache.add_repeats(repeats));
        timing.report()
    }

    #[inline(always)]
    fn advance(&mut self, step: &FastStep<'_>, elements: u32) {
        let mut fetch_miss = 0;
        if step.pc.wrapping_sub(self.line) >= self.room {
            fetch_miss = self.fetch(step.pc, step.inst.size());
        }
        self.timing.advance::<false>(step, fetch_miss, elements);
    }

    #[inline(never)]
    fn fetch(&mut self, pc: Address, size: u32) -> u32 {
        (self.line, self.room) = match self.timing.config.instruction_cache {
            Some(CacheConfig { line_bytes, .. }) => {
                (pc.wrapping_add(size - 1) & !(line_bytes - 1), line_bytes - 3)
            }
            None => (0, u32::MAX),
        };
        self.other_fetches += 1;
        self.timing.fetch::<false>(pc, size)
    }
}

impl Observer for Totals {
    const HAS_FAST_PATH: bool = true;

    #[inline(always)]
    fn retired_fast(&mut self, step: &FastStep<'_>) -> bool {
        self.advance(step, 0);
        true
    }

    #[inline]
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        self.advance(&step.fast(), elements(step));
        ControlFlow::Continue(())
    }
}

/// How many elements a vector instruction has worked on.
#[inline]
fn elements(step: &Step<'_>) -> u32 {
    let spans_lanes = step.inst.op.vector_shape().is_some_and(|shape| shape.spans_lanes());
    if spans_lanes { step.cpu.vector.vl() } else { 0 }
}

impl Timing {
    pub fn new(config: Config) -> Timing {
        Timing {
            config,
            predictor: Predictor::new(config.prediction, config.predictor_entries),
            predictions: HitRate::default(),
            caches: Hierarchy::new(&config),
            records: [Record::BEFORE_START; REMEMBERED],
            ready: [(0, Stall::WriteBack); Reg::SCALARS],
            divider_free: 0,
            clock: 0,
            instructions: 0,
            stalls: Stalls::default(),
            latest: Stalls::default(),
        }
    }

    /// The cycles that the instructions so far take.
    pub fn cycles(&self) -> u64 {
        if self.instructions == 0 { 0 } else { self.clock + DRAIN_CYCLES }
    }

    /// The stalls that the latest instruction suffered or caused. It cost one cycle more.
    pub fn latest(&self) -> &Stalls {
        &self.latest
    }

    pub fn report(&self) -> Report {
        Report {
            instructions: self.instructions,
            cycles: self.cycles(),
            stalls: self.stalls,
            predictions: self.predictions,
            caches: std::array::from_fn(|level| self.cache(Level::ALL[level]).map(Cache::report)),
        }
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Roughly the host's memory that a clone takes.
    pub fn host_bytes(&self) -> usize {
        Level::ALL.iter().filter_map(|&level| self.cache(level)).map(Cache::host_bytes).sum()
    }

    /// The cache at `level`, unless it is perfect or absent.
    pub fn cache(&self, level: Level) -> Option<&Cache> {
        self.caches.get(level)
    }

    /// The lookups that the latest instruction made in the cache at `level`.
    pub fn lookups(&self, level: Level) -> impl Iterator<Item = &Lookup> {
        let latest = self.cache(level).map_or(&[][..], Cache::latest);
        latest.iter().filter(|lookup| lookup.step + 1 == self.instructions)
    }

    /// The latest few instructions, oldest first.
    pub fn records(&self) -> impl DoubleEndedIterator<Item = &Record> {
        let steps = self.instructions.saturating_sub(REMEMBERED as u64)..self.instructions;
        steps.map(|step| &self.records[step as usize % REMEMBERED])
    }

    #[inline(never)]
    fn advance_in_detail(&mut self, step: &FastStep<'_>, elements: u32) {
        self.latest = Stalls::default();
        let fetch_miss = self.fetch::<true>(step.pc, step.inst.size());
        self.advance::<true>(step, fetch_miss, elements);
    }

    /// The cycles that fetching an instruction waits for its line.
    #[inline(always)]
    fn fetch<const IN_DETAIL: bool>(&mut self, pc: Address, size: u32) -> u32 {
        self.caches.access::<IN_DETAIL>(Level::Instruction, self.instructions, pc, size, false)
    }

    /// Takes an instruction through the pipeline. A vector instruction has so many `elements`.
    #[inline(always)]
    fn advance<const IN_DETAIL: bool>(
        &mut self,
        &FastStep { pc, next, inst, access, .. }: &FastStep<'_>,
        fetch_miss: u32,
        elements: u32,
    ) {
        let (step, class) = (self.instructions, inst.op.class());
        self.stall(Stall::InstructionCache, fetch_miss);
        let hazard = self.wait_for_operands(inst);
        let execute = self.clock + FIRST_EXECUTE;

        // A miss freezes the pipeline, so a load's latency runs from the line's arrival.
        let data_miss = match access {
            Some(Access { address, size, store, .. }) => {
                self.caches.access::<IN_DETAIL>(Level::Data, step, address, size, store)
            }
            None => 0,
        };
        self.stall(Stall::DataCache, data_miss);
        if let Some(rd) = inst.writes() {
            let (latency, cause) = self.latency(inst);
            self.ready[rd.index()] = (self.clock + u64::from(latency), cause);
        }

        let mut wrong_guess = None;
        if matches!(class, Class::Branch | Class::Jump) {
            let guess = self.predictor.guess(pc, inst, next);
            wrong_guess = (!self.predictions.record(guess == next)).then_some(guess);
        }
        let penalty = wrong_guess.map_or(0, |_| self.config.mispredict_penalty);
        self.stall(Stall::Mispredict, penalty);
        let lane_cycles = if elements > 0 { (elements - 1) / self.config.lanes } else { 0 };
        self.stall(Stall::Vector, lane_cycles);

        if IN_DETAIL {
            let before = &self.records[step.wrapping_sub(1) as usize % REMEMBERED];
            let decode = before.cycle(Stage::Execute) + u64::from(before.penalty + fetch_miss);
            let memory = execute + 1 + u64::from(lane_cycles);
            let entered =
                [before.next_fetch(), decode, execute, memory, memory + 1 + u64::from(data_miss)];
            self.records[step as usize % REMEMBERED] =
                Record { step, pc, inst, entered, fetch_miss, hazard, wrong_guess, penalty };
        }
        self.clock += 1;
        self.instructions += 1;
    }

    /// Stalls until `inst` has its operands, and the divider if it needs that.
    #[inline(always)]
    fn wait_for_operands(&mut self, inst: Inst) -> Option<Hazard> {
        let (start, mut awaited) = (self.clock, None);
        let (mut reg, mut ready) = (Reg::ZERO, 0);
        for (source, is_read) in [
            (inst.rs1, inst.op.reads_rs1()),
            (inst.rs2, inst.op.reads_rs2()),
            (inst.rs3, inst.op.reads_rs3()),
        ] {
            // Of two that are ready together, the later register is named.
            let own = if is_read { self.ready[source.index()].0 } else { 0 };
            if own > start && (own > ready || own == ready && source.index() > reg.index()) {
                (reg, ready) = (source, own);
            }
        }
        if ready > 0 {
            let cause = self.ready[reg.index()].1;
            awaited = Some((cause, Some(reg)));
            self.wait_until(ready, cause);
        }
        if let Class::Divide | Class::Float(_, Operation::Div | Operation::Sqrt) = inst.op.class() {
            self.wait_until(self.divider_free, Stall::Divide);
            self.divider_free = self.clock + u64::from(self.config.latencies.of(inst.op));
        }
        let (cause, operand) = awaited.unwrap_or((Stall::Divide, None));
        (self.clock > start).then(|| Hazard { cause, operand, cycles: (self.clock - start) as u32 })
    }

    /// When the result of `inst` can be used, counted from its own execution.
    #[inline(always)]
    fn latency(&self, inst: Inst) -> (u32, Stall) {
        let forwarded = self.config.latencies.of(inst.op);
        let (stages_to_go, cause) = match inst.op.class() {
            Class::Load | Class::Atomic => (WRITE_BACK_LATENCY - 2, Stall::LoadUse),
            Class::Multiply => (WRITE_BACK_LATENCY - 1, Stall::Multiply),
            Class::Divide => (WRITE_BACK_LATENCY - 1, Stall::Divide),
            Class::Float(..) if forwarded > 1 => (WRITE_BACK_LATENCY - 1, Stall::Float),
            _ => (WRITE_BACK_LATENCY - 1, Stall::WriteBack),
        };
        (if self.config.forwarding { forwarded } else { forwarded + stages_to_go }, cause)
    }

    #[inline(always)]
    fn wait_until(&mut self, cycle: u64, cause: Stall) {
        self.stall(cause, cycle.saturating_sub(self.clock) as u32);
    }

    #[inline(always)]
    fn stall(&mut self, cause: Stall, cycles: u32) {
        if cycles > 0 {
            self.clock += u64::from(cycles);
            self.latest[cause] += u64::from(cycles);
            self.stalls[cause] += u64::from(cycles);
        }
    }
}
