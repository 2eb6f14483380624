//! Taking a ChocoPy or Smpl file through the compiler.

use std::fmt::Write;

use rvkit_asm::items::{self, Item};
use rvkit_compiler::ir::Module;
use rvkit_compiler::pipeline::{Language, Tree};
use rvkit_compiler::{dlx, opt, riscv, view};
use rvkit_isa::{Arch, Note};
use rvkit_runtime::{ChocoPy, Heap, Library};

use super::clock::Clock;
use super::inputs::Source;
use super::{Build, Course, Dialect, Failed, Target};

/// Sees the IR as it is built and after each pass, with the name of that stage.
pub(super) type Watch<'a> = Option<&'a mut dyn FnMut(&'static str, &Module)>;

/// A program as RISC-V code, with what it needs of the runtime.
pub(super) struct Compiled {
    pub name: String,
    pub items: Vec<Item>,
    pub note: Note,
    pub library: Library,
}

impl Build<'_> {
    /// What compiled code may use. The compilers write RV32IM, so `--march` must have that.
    fn compiled_arch(&mut self) -> Result<Arch, Failed> {
        match self.options.march.unwrap_or(Arch::RV32IM) {
            march if march.intersection(Arch::RV32IM) == Arch::RV32IM => Ok(march),
            march => {
                Err(self.fail(format!("the compiler writes rv32im, which `--march {march}` lacks")))
            }
        }
    }

    /// Takes `source` through the front end, the optimizer and `back_end`.
    pub(super) fn compile<T>(
        &mut self,
        source: Source,
        mut watch: Watch<'_>,
        back_end: impl FnOnce(&Self, Module) -> T,
    ) -> Result<T, Failed> {
        let level = self.options.level();
        let mut clock = Clock::start(self.options.time_passes);
        let tree = self.analyze(source)?;
        clock.lap("front end");

        let mut module = tree.lower(level);
        drop(tree);
        clock.lap("to IR");
        watch.iter_mut().for_each(|watch| watch("to IR", &module));

        let target = match self.options.target {
            Target::Dlx => dlx::TARGET,
            Target::Linux | Target::Bare => riscv::target(self.compiled_arch()?),
        };
        let remarks = opt::Remarks::new(self.options.remarks || watch.is_some());
        let disabled = self.options.disable.clone();
        let mut options = opt::Options { level, target, disabled, remarks };
        // That pass is for programs with no collector, and this one is given one regardless.
        options.disabled.extend(self.options.gc_stress.then(|| "statics".to_owned()));
        if watch.is_none() && !self.options.time_passes && self.options.print_after.is_empty() {
            opt::optimize(&mut module, &options);
        } else {
            opt::optimize_watched(&mut module, &options, &mut |pass, module| {
                clock.lap(pass.name);
                watch.iter_mut().for_each(|watch| watch(pass.name, module));
                if self.options.print_after.iter().any(|name| name == pass.name) {
                    let _ = writeln!(self.log, "; after {}\n{module}", pass.name);
                }
            });
        }
        self.remarks = options.remarks.finish();
        if self.options.remarks {
            self.log += &view::remark_listing(&self.sources[source.file], &self.remarks);
        }

        let product = back_end(self, module);
        clock.lap("back end");
        if self.options.time_passes {
            self.log += &clock.table();
        }
        Ok(product)
    }

    pub(super) fn analyze(&mut self, Source { language, file }: Source) -> Result<Tree, Failed> {
        let (tree, warnings) = self.report(language.analyze(&self.sources, file))?;
        self.diagnostics.extend(warnings);
        Ok(tree)
    }

    /// Assembly that stands alone: the program, then the routines that it uses.
    pub(super) fn listing(&mut self, source: Source) -> Result<String, Failed> {
        let Compiled { name, mut items, library, .. } =
            self.compile(source, None, |build, module| build.riscv_back_end(source, module, true))?;
        if self.options.no_debug_info {
            items.push(Item::Ident(items::RUNTIME_FOLLOWS.into()));
        }
        let object = self.report(items::assemble(&name, &items))?;
        let wanted = object.undefined_symbols().chain(["_start"]);
        Ok(items::print(&items) + &rvkit_runtime::source_for(library, wanted))
    }

    pub(super) fn compile_riscv(
        &mut self,
        source: Source,
        watch: Watch<'_>,
    ) -> Result<Compiled, Failed> {
        self.compile(source, watch, |build, module| build.riscv_back_end(source, module, false))
    }

    fn riscv_back_end(&self, source: Source, mut module: Module, for_reading: bool) -> Compiled {
        let library = self.library(source, &module);
        // Only the collector has start-up code. Without it, the program's entry is the process's.
        if let (Library::ChocoPy(_), false, Some(entry)) =
            (library, library.collects(), module.entry)
        {
            module[entry].name = "_start".into();
        }
        let options = riscv::Options {
            level: self.options.level(),
            debug: (!self.options.no_debug_info).then_some(source.language),
            disabled: self.options.disable.clone(),
            stack_maps: library.collects(),
            for_reading,
        };
        let riscv::Program { items, note } = riscv::compile(&mut module, &self.sources, &options);
        let name = self.sources[source.file].path().display().to_string();
        Compiled { name, items, note, library }
    }

    fn library(&self, source: Source, module: &Module) -> Library {
        if source.language == Language::Smpl {
            return Library::Smpl;
        }
        let heap = match self.options.gc_stress {
            true => Heap::Stress,
            false if opt::needs_collector(module) => Heap::Collected,
            false => Heap::Bounded,
        };
        let is_choc = crate::file_kind::extension(self.sources[source.file].path()) == "choc";
        let course = match self.options.dialect {
            Some(Dialect::ChocoPy(course)) => course,
            _ if is_choc => Course::Edinburgh,
            _ => Course::Berkeley,
        };
        Library::ChocoPy(ChocoPy {
            course,
            heap,
            for_size: self.options.level() == opt::Level::Size,
        })
    }
}
