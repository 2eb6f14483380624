//! The observers that a run's options ask for.

use std::io::{self, Write};
use std::ops::ControlFlow;

use rvkit_debug::Program;
use rvkit_debug::info::DebugInfo;
use rvkit_debug::profile::{BlockCounter, Profile, Unit};
use rvkit_debug::track::Tracker;
use rvkit_sim::timing::{Report, Timing, Totals};
use rvkit_sim::{Limits, Machine, Observer, Outcome, Step, Trace};

use super::excerpt::Excerpts;
use super::{Error, Files, Options, ProfileFormat};

/// How many functions, and how many lines, the profile's table shows in a report.
const PROFILE_ROWS: usize = 8;

pub(super) struct Watchers<'a> {
    trace: Option<Trace<Box<dyn Write + Send>>>,
    timing: Option<Timing>,
    /// Stands in for `timing` when that is all that watches.
    totals: Option<Totals>,
    excerpts: Excerpts,
    profile: Option<(Profile<'a>, &'a ProfileFormat)>,
}

/// What the watchers have made of a run.
pub(super) struct Records {
    /// For the user to read.
    pub tables: String,
    pub files: Files,
}

impl<'a> Watchers<'a> {
    /// `info` is called only if it is needed.
    pub fn new(
        options: &'a Options,
        trace: Option<Box<dyn Write + Send>>,
        info: impl FnOnce() -> &'a DebugInfo,
    ) -> Watchers<'a> {
        let unit = if options.timing.is_some() { Unit::Cycles } else { Unit::Instructions };
        Watchers {
            trace: trace.map(Trace::new),
            timing: options.timing.map(Timing::new),
            totals: None,
            excerpts: Excerpts::new(options),
            profile: options.profile.as_ref().map(|format| (Profile::new(info(), unit), format)),
        }
    }

    /// Runs `machine` in the fastest way that shows these, and any `tracker`, all that they need.
    pub fn run(
        &mut self,
        machine: &mut Machine,
        limits: &Limits,
        mut tracker: Option<&mut Tracker>,
    ) -> Outcome {
        match (&mut tracker, &self.timing, &mut self.profile) {
            _ if self.trace.is_some() || !self.excerpts.is_empty() => {}
            (None, None, None) => return machine.run(limits),
            (Some(tracker), None, None) => return machine.run_observed(limits, *tracker),
            (None, Some(timing), None) => {
                return machine
                    .run_observed(limits, self.totals.insert(Totals::new(*timing.config())));
            }
            (None, None, Some((profile, _))) => {
                return machine.run_in_blocks(limits, &mut BlockCounter::new(profile));
            }
            _ => {}
        }
        machine.run_observed(limits, &mut (tracker, self))
    }

    pub fn timing(&self) -> Option<Report> {
        self.totals
            .as_ref()
            .map(Totals::report)
            .or_else(|| self.timing.as_ref().map(Timing::report))
    }

    /// `program` is called only if it is needed.
    pub fn finish(
        self,
        program: impl FnOnce() -> &'a Program,
        machine: &Machine,
    ) -> Result<Records, Error> {
        let report = self.timing();
        self.trace.map(Trace::finish).transpose().map_err(Error::Trace)?;
        let timing = self.timing.as_ref();
        let omissions = self.excerpts.omissions(machine.cpu().retired);
        let mut tables = Vec::from_iter(report.map(|it| format!("{it}{omissions}")));
        tables.extend(self.profile.iter().map(|(it, _)| it.table(PROFILE_ROWS).to_string()));
        let profile = self.profile.map(|(profile, format)| render(&profile, format));
        Ok(Records {
            tables: tables.join("\n"),
            files: Files {
                profile: profile.transpose().map_err(Error::Profile)?,
                pipeline: timing
                    .and_then(|it| self.excerpts.diagram(program, machine.memory(), it))
                    .map(Vec::from),
                cache_log: self.excerpts.into_log().map(Vec::from),
                ..Files::default()
            },
        })
    }
}

fn render(profile: &Profile<'_>, format: &ProfileFormat) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match format {
        #[cfg(not(target_family = "wasm"))]
        ProfileFormat::FlameGraph { title } => profile.write_flame_graph(title, &mut bytes)?,
        ProfileFormat::Table => bytes = profile.table(usize::MAX).to_string().into(),
        ProfileFormat::Lcov => profile.write_lcov(&mut bytes)?,
    }
    Ok(bytes)
}

impl Observer for Watchers<'_> {
    #[inline(always)]
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        if let Some(timing) = &mut self.timing {
            timing.retired(step)?;
            self.excerpts.record(step.cpu.retired - 1, step.pc, timing);
        }
        if let Some((profile, _)) = &mut self.profile {
            profile.record(step, self.timing.as_ref());
        }
        self.trace.retired(step)
    }
}
