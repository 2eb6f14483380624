//! Building for DLX, and for the tree interpreter: the two ways that only Smpl can run.

use std::sync::Arc;

use rvkit_asm::source::{SourceMap, Span};
use rvkit_compiler::backend::Goal;
use rvkit_compiler::ir::Module;
use rvkit_compiler::opt::Level;
use rvkit_compiler::pipeline::Tree;
use rvkit_compiler::{dlx, smpl};
use rvkit_isa::dlx::Object;

use super::compile::Clock;
use super::inputs::Source;
use super::{Build, Failed};

/// A DLX object, with where its words come from if it has just been compiled.
#[derive(Clone, Debug)]
pub struct DlxProgram {
    pub object: Object,
    pub spans: Vec<Option<Span>>,
    pub sources: Arc<SourceMap>,
}

/// A checked Smpl program.
#[derive(Clone, Debug)]
pub struct TreeProgram {
    pub tree: smpl::ast::Program,
    pub sources: Arc<SourceMap>,
}

impl From<Object> for DlxProgram {
    fn from(object: Object) -> DlxProgram {
        DlxProgram { object, spans: Vec::new(), sources: Arc::default() }
    }
}

impl Build<'_> {
    pub(super) fn tree_program(&mut self, source: Option<Source>) -> Result<TreeProgram, Failed> {
        let tree = self.smpl_alone(source, "--engine ast")?;
        Ok(TreeProgram { tree, sources: Arc::new(self.sources.clone()) })
    }

    pub(super) fn dlx_program(&mut self, source: Option<Source>) -> Result<DlxProgram, Failed> {
        let program = self.compile_for_dlx(source, &mut |_, _| {})?;
        let spans = program.lines.iter().map(|line| line.span).collect();
        Ok(DlxProgram { object: program.object(), spans, sources: Arc::new(self.sources.clone()) })
    }

    /// Calls `after` with the IR as it is built and after each pass.
    pub(super) fn compile_for_dlx(
        &mut self,
        source: Option<Source>,
        after: &mut dyn FnMut(&'static str, &Module),
    ) -> Result<dlx::Program, Failed> {
        let mut clock = Clock::start();
        let tree = self.smpl_alone(source, "--target dlx")?;
        clock.lap("front end");
        let mut module = smpl::lower(&tree);
        clock.lap("to IR");
        after("to IR", &module);
        self.optimize(&mut module, dlx::TARGET, &mut |pass, module| {
            clock.lap(pass);
            after(pass, module);
        });
        let registers = self.options.registers.unwrap_or(*dlx::REGISTER_COUNTS.end());
        let goal = if self.options.level == Some(Level::Size) { Goal::Size } else { Goal::Speed };
        let program = dlx::compile(&module, registers, goal);
        clock.lap("back end");
        if self.options.time_passes {
            self.log += &clock.table();
        }
        self.report(program.map_err(|error| vec![error]))
    }

    fn smpl_alone(
        &mut self,
        source: Option<Source>,
        option: &str,
    ) -> Result<smpl::ast::Program, Failed> {
        let hint = match source.map(|source| self.analyze(source)).transpose()? {
            Some(Tree::Smpl(program)) => return Ok(program),
            Some(Tree::ChocoPy(_)) => "; ChocoPy runs only on RISC-V",
            None => "",
        };
        Err(self.fail(format!("`{option}` takes one Smpl file{hint}")))
    }
}
