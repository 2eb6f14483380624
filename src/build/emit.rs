//! Showing a stage of the compiler as text.

use std::path::PathBuf;

use rvkit_compiler::chocopy;
use rvkit_compiler::pipeline::Language;

use super::inputs::Source;
use super::{Build, Failed};

/// What `--emit` can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Stage {
    /// The tokens, one a line
    Tokens,
    /// ChocoPy's syntax tree, in Berkeley's JSON schema
    AstJson,
    /// The same, with types
    TypedJson,
    /// The optimized IR
    Ir,
    /// Assembly, with the runtime routines that it uses
    Asm,
}

impl Build<'_> {
    /// One ChocoPy or Smpl file, as it is at `stage`.
    pub fn emit(&mut self, paths: &[PathBuf], stage: Stage) -> Result<String, Failed> {
        let Some(source) = self.read_inputs(paths)?.source.filter(|_| paths.len() == 1) else {
            return Err(self.fail("`--emit` takes one ChocoPy or Smpl file"));
        };
        let Source { language, file } = source;
        let sources = &self.sources;
        let text = match (stage, language) {
            (Stage::Tokens, Language::ChocoPy) => chocopy::token_listing(sources, file),
            (Stage::AstJson, Language::ChocoPy) => chocopy::parse(sources, file)
                .map(|program| chocopy::to_json(sources, &program, None)),
            (Stage::TypedJson, Language::ChocoPy) => chocopy::analyze(sources, file)
                .map(|checked| chocopy::to_json(sources, &checked.program, Some(&checked.symbols))),
            (Stage::Tokens | Stage::AstJson | Stage::TypedJson, Language::Smpl) => {
                return Err(self.fail("Berkeley's JSON schema is for ChocoPy: try `--emit ast`"));
            }
            (Stage::Ir, _) => {
                let mut module = self.analyze(source)?.lower();
                self.optimize(&mut module, Default::default(), &mut |_, _| {});
                Ok(module.to_string())
            }
            (Stage::Asm, _) => Ok(self.compile(source)?.listing()),
        };
        self.report(text)
    }
}
