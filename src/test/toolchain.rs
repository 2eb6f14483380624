//! The C compiler, as a program under test may use it.

use super::access::Access;
use super::budget::{Budget, Phase};
use crate::build::c::{
    File, Job, Libraries, Linked, Machine, System, Toolchain, Translation, Unavailable,
};
use crate::host::Limits;
use crate::toolchain::Installed;

/// The installed toolchain, within a case's limits, for files that may lie under other names.
pub(super) struct LimitedToolchain<'a> {
    installed: Installed,
    access: &'a Access,
}

impl<'a> LimitedToolchain<'a> {
    pub fn new(budget: Budget, access: &'a Access) -> LimitedToolchain<'a> {
        let (processor_time, memory) = budget.for_process(Phase::Building);
        LimitedToolchain {
            installed: Installed { limits: Some(Limits { processor_time, memory }) },
            access,
        }
    }
}

impl Toolchain for LimitedToolchain<'_> {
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
