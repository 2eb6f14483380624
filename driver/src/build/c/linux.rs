//! C and C++ programs that only a toolchain for Linux can build, such as those that use <iostream>.

use std::path::PathBuf;

use rvkit_asm::Object;
use rvkit_isa::{Abi, Arch, Extension, Xlen};
use rvkit_source::Diagnostic;

use super::{File, Language, Machine, System, Unit};
use crate::build::{Build, Failed, Target};

/// What glibc is compiled for.
const RV64GC: Arch = Arch::base(Xlen::Rv64)
    .with(Extension::M)
    .with(Extension::A)
    .with(Extension::D)
    .with(Extension::C);

impl Build<'_> {
    /// What to compile for with a toolchain for Linux, if there is one, and if the options and the
    /// program's other `objects` allow. A program under test is always linked by rvkit.
    pub(in crate::build) fn linux_machine(&self, objects: &[Object]) -> Option<Machine> {
        let options = self.options;
        let arch = options.march.unwrap_or(RV64GC);
        let mut widths = options.width().into_iter().chain(objects.iter().map(Object::xlen));
        let is_possible = !options.is_under_test
            && options.target == Target::Linux
            && arch.intersection(RV64GC) == RV64GC
            && widths.all(|xlen| xlen == Xlen::Rv64)
            && options.abi.is_none_or(|abi| abi == Abi::Lp64d)
            && self.toolchain.serves(System::Linux);
        is_possible.then_some(Machine { arch, abi: Abi::Lp64d, system: System::Linux })
    }

    /// Compiles `units`, and has the toolchain link them with `objects` and `archives`.
    pub(in crate::build) fn link_for_linux(
        &mut self,
        units: &[Unit],
        objects: Vec<Object>,
        archives: &[PathBuf],
        machine: Machine,
    ) -> Result<Vec<u8>, Failed> {
        let mut files: Vec<File> = Vec::new();
        for (unit, text) in units.iter().zip(self.translate_all(units, machine)?) {
            files.push((self.sources[unit.file].path().with_added_extension("s"), text));
        }
        for object in objects {
            let name = PathBuf::from(format!("{}.o", object.name()));
            files.push((name, self.report(object.with_abi(machine.abi).write(true))?));
        }
        for path in archives {
            let bytes = (self.read)(path).map_err(|cause| {
                self.fail(format!("`{}` cannot be read: {cause}", path.display()))
            })?;
            files.push((path.clone(), bytes));
        }
        let has_cxx = units.iter().any(|unit| unit.language == Language::Cxx);
        let linked = self.toolchain.link(&files, has_cxx);
        let linked = self.if_available(linked)?.map_err(|lines| {
            let error =
                Diagnostic::error(None, "the toolchain for Linux could not link the program");
            vec![lines.into_iter().fold(error, Diagnostic::note)]
        });
        self.report(linked)
    }
}
