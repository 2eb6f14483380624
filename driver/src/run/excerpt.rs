//! The records of a range of steps in the timing model: the pipeline's diagram and the caches' log.

use std::ops::Range;

use rvkit_debug::Program;
use rvkit_debug::timing::{CacheLog, Diagram};
use rvkit_isa::Address;
use rvkit_sim::Memory;
use rvkit_sim::timing::{Record, Timing};

use super::{DiagramFormat, Options};

/// The steps that are drawn, and logged, unless others are chosen.
const DRAWN_STEPS: Range<u64> = 0..500;
const LOGGED_STEPS: Range<u64> = 0..MAX_EXCERPT_STEPS;
/// The most steps that can be chosen.
pub const MAX_EXCERPT_STEPS: u64 = 100_000;

pub(super) struct Excerpts {
    diagram: Option<(DiagramFormat, Range<u64>)>,
    records: Vec<Record>,
    log: Option<(CacheLog, Range<u64>)>,
}

impl Excerpts {
    pub fn new(options: &Options) -> Self {
        let steps = |default| options.steps.clone().unwrap_or(default);
        Self {
            diagram: options.pipeline.map(|format| (format, steps(DRAWN_STEPS))),
            records: Vec::new(),
            log: options.logs_caches.then(|| (CacheLog::default(), steps(LOGGED_STEPS))),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.diagram.is_none() && self.log.is_none()
    }

    /// Takes in the instruction at `pc`, which ran at `step` and which `timing` has just seen.
    #[inline]
    pub fn record(&mut self, step: u64, pc: Address, timing: &Timing) {
        if self.diagram.as_ref().is_some_and(|(_, steps)| steps.contains(&step)) {
            // The first takes those before it along, as its operands may come from them.
            let known = self.records.last().map(|record| record.step);
            self.records.extend(timing.records().filter(|record| Some(record.step) > known));
        }
        if let Some((log, _)) = self.log.as_mut().filter(|(_, steps)| steps.contains(&step)) {
            log.record(pc, timing);
        }
    }

    /// A line for the user for each excerpt that leaves out some of a run of `total` steps.
    pub fn omissions(&self, total: u64) -> String {
        let ranges = [
            ("diagram", self.diagram.as_ref().map(|it| &it.1)),
            ("log", self.log.as_ref().map(|it| &it.1)),
        ];
        let partial = ranges.into_iter().filter_map(|(what, steps)| {
            let steps = steps.filter(|steps| steps.start > 0 || steps.end < total)?;
            Some(format!("the {what} has steps {steps:?} of {total}; `--steps` chooses others\n"))
        });
        partial.collect()
    }

    /// The diagram's file. `program` is called only if there is one.
    pub fn diagram<'a>(
        &self,
        program: impl FnOnce() -> &'a Program,
        memory: &Memory,
        timing: &Timing,
    ) -> Option<String> {
        let (format, steps) = self.diagram.as_ref()?;
        let diagram = Diagram::new(program(), memory, timing.config(), &self.records, steps.start);
        Some(match format {
            DiagramFormat::Text => format!("{diagram}{}\n", Diagram::LEGEND),
            DiagramFormat::Html => diagram.html(&timing.report().to_string()).to_string(),
        })
    }

    pub fn into_log(self) -> Option<String> {
        self.log.map(|(log, _)| log.into_text())
    }
}
