//! A timing model: an in-order five-stage pipeline, with a branch predictor and two caches.
//!
//! It watches retired instructions and works out the cycle in which each enters the execute stage,
//! where it needs all of its operands. It changes nothing that the program can see.

mod cache;
mod config;
mod predictor;
mod report;

use std::ops::ControlFlow;

use rvkit_isa::{Class, Inst, Reg};

use self::cache::Cache;
pub use self::config::{CacheShape, Config, ConfigError};
pub use self::predictor::Prediction;
use self::predictor::Predictor;
pub use self::report::{HitRate, Report, Stall, Stalls};
use crate::{Observer, Step};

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
    instruction_cache: Option<Cache>,
    data_cache: Option<Cache>,
    /// When each register can be used, and the cause of a wait for it.
    ready: [(u64, Stall); Reg::SCALARS],
    /// When the divider, which is not pipelined, can start again.
    divider_free: u64,
    /// The cycle in which the next instruction executes if nothing holds it up.
    clock: u64,
    instructions: u64,
    stalls: Stalls,
    latest: Stalls,
}

impl Observer for Timing {
    #[inline]
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        self.advance(step);
        ControlFlow::Continue(())
    }
}

impl Timing {
    pub fn new(config: Config) -> Timing {
        Timing {
            config,
            predictor: Predictor::new(config.prediction, config.predictor_entries),
            predictions: HitRate::default(),
            instruction_cache: config.instruction_cache.map(Cache::new),
            data_cache: config.data_cache.map(Cache::new),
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
            instruction_cache: self.instruction_cache.as_ref().map(|cache| cache.rate),
            data_cache: self.data_cache.as_ref().map(|cache| cache.rate),
        }
    }

    #[inline]
    fn advance(&mut self, &Step { pc, inst, access, cpu, .. }: &Step<'_>) {
        let Config { latencies, miss_penalty, .. } = self.config;
        let class = inst.op.class();
        self.latest = Stalls::default();

        let misses =
            self.instruction_cache.as_mut().map_or(0, |cache| cache.misses(pc, inst.size()));
        self.stall(Stall::InstructionCache, misses * miss_penalty);

        let operands = inst.reads().iter().map(|reg| self.ready[reg.index()]);
        if let Some((ready, cause)) = operands.max_by_key(|&(ready, _)| ready) {
            self.wait_until(ready, cause);
        }
        if class == Class::Divide {
            self.wait_until(self.divider_free, Stall::Divide);
            self.divider_free = self.clock + u64::from(latencies.divide);
        }

        // A miss freezes the pipeline, so a load's latency runs from the line's arrival.
        if let (Some(cache), Some(access)) = (&mut self.data_cache, access) {
            let misses = cache.misses(access.address, access.size);
            self.stall(Stall::DataCache, misses * miss_penalty);
        }
        if let Some(rd) = inst.writes() {
            let (latency, cause) = self.latency(inst);
            self.ready[rd.index()] = (self.clock + u64::from(latency), cause);
        }

        if matches!(class, Class::Branch | Class::Jump)
            && !self.predictions.record(self.predictor.foresees(pc, inst, cpu.pc))
        {
            self.stall(Stall::Mispredict, self.config.mispredict_penalty);
        }
        if inst.op.vector_shape().is_some_and(|shape| shape.spans_lanes()) {
            let cycles = cpu.vector.vl().div_ceil(self.config.lanes);
            self.stall(Stall::Vector, cycles.saturating_sub(1));
        }
        self.clock += 1;
        self.instructions += 1;
    }

    /// When the result of `inst` can be used, counted from its own execution.
    fn latency(&self, inst: Inst) -> (u32, Stall) {
        let forwarded = self.config.latencies.of(inst.op);
        let (stages_to_go, cause) = match inst.op.class() {
            Class::Load | Class::Atomic => (WRITE_BACK_LATENCY - 2, Stall::LoadUse),
            Class::Multiply => (WRITE_BACK_LATENCY - 1, Stall::Multiply),
            Class::Divide => (WRITE_BACK_LATENCY - 1, Stall::Divide),
            _ => (WRITE_BACK_LATENCY - 1, Stall::WriteBack),
        };
        (if self.config.forwarding { forwarded } else { forwarded + stages_to_go }, cause)
    }

    #[inline]
    fn wait_until(&mut self, cycle: u64, cause: Stall) {
        self.stall(cause, cycle.saturating_sub(self.clock) as u32);
    }

    #[inline]
    fn stall(&mut self, cause: Stall, cycles: u32) {
        if cycles > 0 {
            self.clock += u64::from(cycles);
            self.latest[cause] += u64::from(cycles);
            self.stalls[cause] += u64::from(cycles);
        }
    }
}
