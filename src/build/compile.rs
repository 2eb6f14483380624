//! Taking a ChocoPy or Smpl file through the compiler.

use std::fmt::Write;
use std::time::{Duration, Instant};

use rvkit_asm::items::{self, Item};
use rvkit_compiler::chocopy;
use rvkit_compiler::ir::Module;
use rvkit_compiler::opt;
use rvkit_compiler::pipeline::{Language, Tree};
use rvkit_compiler::riscv;
use rvkit_isa::Note;
use rvkit_runtime::{ChocoPy, Heap, Library};

use super::inputs::Source;
use super::{Build, Course, Dialect, Failed};

/// A program as RISC-V code, with what it needs of the runtime.
pub(super) struct Compiled {
    pub name: String,
    pub items: Vec<Item>,
    pub note: Note,
    pub library: Library,
}

impl Build<'_> {
    /// Assembly that stands alone: the program, then the routines that it uses.
    pub(super) fn listing(&mut self, source: Source) -> Result<String, Failed> {
        let Compiled { name, items, library, .. } = self.compile(source)?;
        let object = self.report(items::assemble(&name, &items))?;
        let wanted = object.undefined_symbols().chain(["_start"]);
        Ok(items::print(&items) + &rvkit_runtime::source_for(library, wanted))
    }

    pub(super) fn compile(&mut self, source: Source) -> Result<Compiled, Failed> {
        self.compile_watched(source, &mut |_, _| {})
    }

    /// Calls `after` with the IR as it is built and after each pass.
    pub(super) fn compile_watched(
        &mut self,
        source: Source,
        after: &mut dyn FnMut(&'static str, &Module),
    ) -> Result<Compiled, Failed> {
        let mut clock = Clock::start();
        let tree = self.analyze(source)?;
        clock.lap("front end");
        let mut module = tree.lower(self.options.level.unwrap_or_default());
        clock.lap("to IR");
        after("to IR", &module);
        self.optimize(&mut module, riscv::target(self.options.march), &mut |pass, module| {
            clock.lap(pass);
            after(pass, module);
        });
        let library = self.library(source, &module);
        // Only the collector has start-up code. Without it, the program's entry is the process's.
        if let (Library::ChocoPy(_), false, Some(entry)) =
            (library, library.collects(), module.entry)
        {
            module[entry].name = "_start".into();
        }
        let options = riscv::Options {
            level: self.options.level.unwrap_or_default(),
            debug: (!self.options.no_debug_info).then_some(source.language),
            disabled: self.options.disable.clone(),
        };
        let riscv::Program { items, note } = riscv::compile(&module, &self.sources, &options);
        clock.lap("back end");
        if self.options.time_passes {
            self.log += &clock.table();
        }

        let name = self.sources[source.file].path().display().to_string();
        Ok(Compiled { name, items, note, library })
    }

    pub(super) fn analyze(&mut self, Source { language, file }: Source) -> Result<Tree, Failed> {
        let (tree, warnings) = self.report(language.analyze(&self.sources, file))?;
        self.diagnostics.extend(warnings);
        Ok(tree)
    }

    /// Runs the passes that the options select, and calls `after` with the name of each.
    pub(super) fn optimize(
        &mut self,
        module: &mut Module,
        target: opt::Target,
        after: &mut dyn FnMut(&'static str, &Module),
    ) {
        let level = self.options.level.unwrap_or_default();
        let options = opt::Options { level, target, disabled: self.options.disable.clone() };
        opt::optimize(module, &options, &mut |pass, module| {
            after(pass.name, module);
            if self.options.print_after.iter().any(|name| name == pass.name) {
                let _ = writeln!(self.log, "; after {}\n{module}", pass.name);
            }
        });
    }

    fn library(&self, source: Source, module: &Module) -> Library {
        if source.language == Language::Smpl {
            return Library::Smpl;
        }
        let heap = match self.options.gc_stress {
            true => Heap::Stress,
            false if chocopy::needs_collector(module) => Heap::Collected,
            false => Heap::Bounded,
        };
        let is_choc = crate::files::extension(self.sources[source.file].path()) == "choc";
        let course = match self.options.dialect {
            Some(Dialect::ChocoPy(course)) => course,
            _ if is_choc => Course::Edinburgh,
            _ => Course::Berkeley,
        };
        Library::ChocoPy(ChocoPy {
            course,
            heap,
            for_size: self.options.level == Some(opt::Level::Size),
        })
    }
}

/// The time that each stage has taken, in the order of their first runs.
pub(super) struct Clock {
    last: Instant,
    stages: Vec<(&'static str, Duration)>,
}

impl Clock {
    pub fn start() -> Clock {
        Clock { last: Instant::now(), stages: Vec::new() }
    }

    /// Charges the time since the last call to `stage`.
    pub fn lap(&mut self, stage: &'static str) {
        let elapsed = std::mem::replace(&mut self.last, Instant::now()).elapsed();
        match self.stages.iter_mut().find(|(name, _)| *name == stage) {
            Some((_, time)) => *time += elapsed,
            None => self.stages.push((stage, elapsed)),
        }
    }

    pub fn table(&self) -> String {
        let total = ("total", self.stages.iter().map(|&(_, time)| time).sum());
        let row = |(stage, time): &(&str, Duration)| {
            format!("{:>10.3} ms  {stage}\n", time.as_secs_f64() * 1e3)
        };
        self.stages.iter().chain([&total]).map(row).collect()
    }
}
