//! C and C++ under test: which such files are programs, and what their compiler may take.

use std::path::{Path, PathBuf};

use super::access::Access;
use super::budget::{Budget, Phase};
use super::find::PROGRAM_EXTENSIONS;
use super::{Cause, Failure, text};
use crate::build::c::{
    File, Job, Language, Libraries, Linked, Machine, System, Toolchain, Translation, Unavailable,
};
use crate::host::Limits;
use crate::toolchain::Installed;

pub(super) fn is_c(path: &Path) -> bool {
    Language::of(path).is_some()
}

/// Whether `path` is a C program with a case of its own. Beside `sort.s`, `sort.c` is only what
/// that was compiled or translated from.
pub(super) fn stands_alone(path: &Path) -> bool {
    is_c(path) && !PROGRAM_EXTENSIONS.iter().any(|other| path.with_extension(other).exists())
}

/// Refuses C that was handed in for an assignment whose `wanted` files are in another language.
pub(super) fn require_wanted(own: &[PathBuf], wanted: &[PathBuf]) -> Result<(), Failure> {
    match own.iter().zip(wanted).find(|(own, wanted)| is_c(own) && !is_c(wanted)) {
        Some((_, wanted)) => {
            let summary = format!("it is C, and the assignment is {}", text::name(wanted));
            Err(Failure::new(summary).because(Cause::Missing))
        }
        None => Ok(()),
    }
}

/// The installed toolchain, within a case's limits, for files that may lie under other names.
pub(super) struct Limited<'a> {
    installed: Installed,
    access: &'a Access,
}

impl<'a> Limited<'a> {
    pub fn new(budget: Budget, access: &'a Access) -> Limited<'a> {
        let (processor_time, memory) = budget.for_process(Phase::Building);
        Limited { installed: Installed { limits: Some(Limits { processor_time, memory }) }, access }
    }
}

impl Toolchain for Limited<'_> {
    fn serves(&self, system: System) -> bool {
        self.installed.serves(system)
    }

    fn translate(&self, job: &Job<'_>) -> Result<Translation, Unavailable> {
        let path = &self.access.real(job.path);
        let mut translation = self.installed.translate(&Job { path, ..*job })?;
        for line in &mut translation.messages {
            *line = line.replace(&*path.to_string_lossy(), &job.path.to_string_lossy());
        }
        Ok(translation)
    }

    fn libraries(&self, machine: Machine) -> Result<Libraries, Unavailable> {
        self.installed.libraries(machine)
    }

    fn link(&self, files: &[File], has_cxx: bool) -> Result<Linked, Unavailable> {
        self.installed.link(files, has_cxx)
    }
}
