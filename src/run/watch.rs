//! The observers that a run's options ask for.

use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use rvkit_debug::info::DebugInfo;
use rvkit_debug::profile::{Profile, Unit};
use rvkit_sim::timing::Timing;
use rvkit_sim::{Observer, Step, Trace};

use super::Options;
use crate::files::{self, Mode, WriteError};

/// The functions, and the lines, in the table on standard error.
const PROFILE_ROWS: usize = 8;

pub(super) struct Watchers<'a> {
    trace: Option<(Trace<File>, &'a Path)>,
    pub timing: Option<Timing>,
    profile: Option<(Profile<'a>, &'a Path)>,
}

impl<'a> Watchers<'a> {
    /// `info` is called only if it is needed.
    pub fn new(
        options: &'a Options,
        info: impl FnOnce() -> &'a DebugInfo,
    ) -> Result<Watchers<'a>, WriteError> {
        let open = |path| Ok((Trace::new(File::create(path).map_err(WriteError::at(path))?), path));
        let unit = if options.timing.is_some() { Unit::Cycles } else { Unit::Instructions };
        Ok(Watchers {
            trace: options.trace.as_deref().map(open).transpose()?,
            timing: options.timing.map(Timing::new),
            profile: options.profile.as_deref().map(|path| (Profile::new(info(), unit), path)),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.trace.is_none() && self.timing.is_none() && self.profile.is_none()
    }

    /// Writes the files, and gives the tables for the user.
    pub fn finish(self) -> Result<String, WriteError> {
        if let Some((trace, path)) = self.trace {
            trace.finish().map_err(WriteError::at(path))?;
        }
        let mut tables = Vec::from_iter(self.timing.map(|timing| timing.report().to_string()));
        if let Some((profile, path)) = self.profile {
            files::replace(
                path,
                &render(&profile, path).map_err(WriteError::at(path))?,
                Mode::Data,
            )?;
            tables.push(profile.table(PROFILE_ROWS).to_string());
        }
        Ok(tables.join("\n"))
    }
}

fn render(profile: &Profile<'_>, path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match &*files::extension(path) {
        "svg" => {
            let title = path.file_stem().unwrap_or_default().to_string_lossy();
            profile.write_flame_graph(&title, &mut bytes)?;
        }
        "txt" => bytes = profile.table(usize::MAX).to_string().into(),
        _ => profile.write_lcov(&mut bytes)?,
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
        self.trace.as_mut().map(|(trace, _)| trace).retired(step)
    }
}
