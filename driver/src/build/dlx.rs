//! Building for DLX, and for the tree interpreter: the two ways that only Smpl can run.

use std::sync::Arc;

use rvkit_compiler::backend::Goal;
use rvkit_compiler::opt::Level;
use rvkit_compiler::pipeline::Language;
use rvkit_compiler::{dlx, smpl};
use rvkit_isa::dlx::Object;
use rvkit_source::{SourceMap, Span};

use super::compile::Watch;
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
        let source = self.require_smpl(source, "--engine ast")?;
        let (tree, warnings) = self.report(smpl::analyze(&self.sources, source.file))?;
        self.diagnostics.extend(warnings);
        Ok(TreeProgram { tree, sources: Arc::new(self.sources.clone()) })
    }

    pub(super) fn dlx_program(&mut self, source: Option<Source>) -> Result<DlxProgram, Failed> {
        let program = self.compile_dlx(source, None)?;
        let spans = program.lines.iter().map(|line| line.span).collect();
        Ok(DlxProgram { object: program.object(), spans, sources: Arc::new(self.sources.clone()) })
    }

    pub(super) fn compile_dlx(
        &mut self,
        source: Option<Source>,
        watch: Watch<'_>,
    ) -> Result<dlx::Program, Failed> {
        let source = self.require_smpl(source, "--target dlx")?;
        let registers = self.options.registers.unwrap_or(*dlx::REGISTER_COUNTS.end());
        let goal = if self.options.level() == Level::Size { Goal::Size } else { Goal::Speed };
        let program =
            self.compile(source, watch, |_, module| dlx::compile(&module, registers, goal))?;
        self.report(program.map_err(|error| vec![error]))
    }

    fn require_smpl(&mut self, source: Option<Source>, option: &str) -> Result<Source, Failed> {
        let hint = match source {
            Some(source) if source.language == Language::Smpl => return Ok(source),
            Some(_) => "; ChocoPy runs only on RISC-V",
            None => "",
        };
        Err(self.fail(format!("`{option}` takes one Smpl file{hint}")))
    }
}
