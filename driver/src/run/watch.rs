//! The observers that a run's options ask for.

use std::io::{self, Write};
use std::ops::ControlFlow;

use rvkit_debug::info::DebugInfo;
use rvkit_debug::profile::{Profile, Unit};
use rvkit_sim::timing::Timing;
use rvkit_sim::{Observer, Step, Trace};

use super::{Error, Options, ProfileFormat};

/// How many functions, and how many lines, the profile's table shows in a report.
const PROFILE_ROWS: usize = 8;

pub(super) struct Watchers<'a> {
    trace: Option<Trace<Box<dyn Write + Send>>>,
    pub timing: Option<Timing>,
    profile: Option<(Profile<'a>, &'a ProfileFormat)>,
}

/// What the watchers have made of a run.
pub(super) struct Records {
    /// For the user to read.
    pub tables: String,
    pub profile: Option<Vec<u8>>,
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
            profile: options.profile.as_ref().map(|format| (Profile::new(info(), unit), format)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.trace.is_none() && self.timing.is_none() && self.profile.is_none()
    }

    pub fn finish(self) -> Result<Records, Error> {
        self.trace.map(Trace::finish).transpose().map_err(Error::Trace)?;
        let mut tables = Vec::from_iter(self.timing.map(|timing| timing.report().to_string()));
        tables.extend(self.profile.iter().map(|(it, _)| it.table(PROFILE_ROWS).to_string()));
        let profile = self.profile.map(|(profile, format)| render(&profile, format));
        Ok(Records {
            tables: tables.join("\n"),
            profile: profile.transpose().map_err(Error::Profile)?,
        })
    }
}

fn render(profile: &Profile<'_>, format: &ProfileFormat) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match format {
        ProfileFormat::FlameGraph { title } => profile.write_flame_graph(title, &mut bytes)?,
        ProfileFormat::Table => bytes = profile.table(usize::MAX).to_string().into(),
        ProfileFormat::Lcov => profile.write_lcov(&mut bytes)?,
    }
    Ok(bytes)
}

impl Observer for Watchers<'_> {
    #[inline(always)]
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        self.timing.retired(step)?;
        if let Some((profile, _)) = &mut self.profile {
            profile.record(step, self.timing.as_ref().map_or(0, |timing| timing.latest().total()));
        }
        self.trace.retired(step)
    }
}
