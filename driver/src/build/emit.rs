//! Showing a stage of the compiler as text.

use std::path::PathBuf;

use rvkit_compiler::Recovered;
use rvkit_compiler::chocopy::json;
use rvkit_compiler::ir::Module;
use rvkit_compiler::pipeline::Language;
use rvkit_compiler::view::{self, PassPage};

use super::inputs::Source;
use super::{Build, Failed, Target};

/// What `--emit` can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The tokens, one a line
    Tokens,
    /// The syntax tree, indented, with source ranges and types
    Ast,
    /// The same, for Graphviz
    AstDot,
    /// ChocoPy's syntax tree, in Berkeley's JSON schema
    AstJson,
    /// The same, with types
    TypedJson,
    /// The call graph, for Graphviz
    CallDot,
    /// The optimized IR
    Ir,
    /// The same, for Graphviz, with dominators
    IrDot,
    /// Assembly, with the runtime routines that it uses; for DLX, a listing
    Asm,
    /// A page that follows each function from source through every pass to assembly
    Html,
}

impl Build<'_> {
    /// One source file, as it is at `stage`. A JSON tree lists the program's errors, so it is given
    /// even if [`Build::has_failed`].
    pub fn emit(&mut self, paths: &[PathBuf], stage: Stage) -> Result<String, Failed> {
        let inputs = self.read_inputs(paths)?;
        if let (&[unit], 1, Stage::Asm) = (&inputs.c[..], paths.len(), stage) {
            let text = self.translate(unit, self.c_machine(&[]), false)?;
            return Ok(String::from_utf8_lossy(&text).into_owned());
        }
        let Some(source) = inputs.source.filter(|_| paths.len() == 1) else {
            return Err(self.fail("`--emit` takes one ChocoPy or Smpl file, or for `asm` one in C"));
        };
        let Source { language, file } = source;
        let sources = &self.sources;
        let text = match (stage, language) {
            (Stage::Tokens, _) => language.token_listing(sources, file),
            (Stage::Ast, _) => Ok(self.analyze(source)?.view().outline().text(&self.sources)),
            (Stage::AstDot, _) => Ok(self.analyze(source)?.view().outline().dot(&self.sources)),
            (Stage::AstJson | Stage::TypedJson, Language::ChocoPy) => {
                let write = if stage == Stage::AstJson { json::untyped } else { json::typed };
                let Recovered { tree, errors } = write(sources, file, &self.locations);
                self.diagnostics.extend(errors);
                Ok(tree)
            }
            (Stage::AstJson | Stage::TypedJson, Language::Smpl) => {
                return Err(self.fail("Berkeley's JSON schema is for ChocoPy: try `--emit ast`"));
            }
            (Stage::CallDot, _) => Ok(self.analyze(source)?.view().call_graph().dot()),
            (Stage::Ir, _) => Ok(self.optimized(source)?.to_string()),
            (Stage::IrDot, _) => Ok(view::flow_graph(&self.optimized(source)?)),
            (Stage::Asm, _) if self.options.target == Target::Dlx => {
                Ok(self.compile_dlx(Some(source), None)?.to_string())
            }
            (Stage::Asm, _) => Ok(self.listing(source)?),
            (Stage::Html, _) => Ok(self.page(source)?),
        };
        self.report(text)
    }

    fn optimized(&mut self, source: Source) -> Result<Module, Failed> {
        self.compile(source, None, |_, module| module)
    }

    fn page(&mut self, source: Source) -> Result<String, Failed> {
        let mut page = PassPage::new(self.sources[source.file].clone());
        let record = &mut |stage, module: &Module| page.record(stage, module);
        if self.options.target == Target::Dlx {
            let program = self.compile_dlx(Some(source), Some(record))?;
            page.add_listing(&program);
        } else {
            let compiled = self.compile_riscv(source, Some(record))?;
            page.add_items(&compiled.items);
        }
        Ok(page.finish(&self.remarks))
    }
}
