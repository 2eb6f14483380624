//! The stages that a program passes through, whatever its language.

use std::path::Path;

use rvkit_source::{Diagnostic, FileId, SourceMap};

use crate::chocopy::lint::{DeadCode, dead_code};
use crate::ir::Module;
use crate::opt::Level;
use crate::view::Viewable;
use crate::view::layout::CallStyle;
use crate::{chocopy, mistakes, smpl, view};

/// A language that has a front end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    ChocoPy,
    Smpl,
}

impl Language {
    /// The language of a file, by its extension.
    pub fn of(path: &Path) -> Option<Language> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "py" | "choc" => Some(Language::ChocoPy),
            "smpl" => Some(Language::Smpl),
            _ => None,
        }
    }

    /// The text of `file` in the one layout, or its syntax errors.
    pub fn format(
        self,
        sources: &SourceMap,
        file: FileId,
        style: CallStyle,
    ) -> Result<Vec<u8>, Vec<Diagnostic>> {
        match self {
            Language::ChocoPy => chocopy::format(sources, file, style),
            Language::Smpl => smpl::format(sources, file, style),
        }
    }

    /// The tokens of `file`, one a line with its place and category, or its lexical errors.
    pub fn token_listing(
        self,
        sources: &SourceMap,
        file: FileId,
    ) -> Result<String, Vec<Diagnostic>> {
        let tokens = match self {
            Language::ChocoPy => chocopy::categorized_tokens(sources, file)?,
            Language::Smpl => smpl::categorized_tokens(sources, file)?,
        };
        Ok(view::token_listing(&sources[file], &tokens))
    }

    /// Parses and checks `file`. Gives the tree with its warnings, or the errors.
    pub fn analyze(
        self,
        sources: &SourceMap,
        file: FileId,
    ) -> Result<(Tree, Vec<Diagnostic>), Vec<Diagnostic>> {
        match self {
            Language::ChocoPy => {
                Ok((Tree::ChocoPy(Box::new(chocopy::analyze(sources, file)?)), Vec::new()))
            }
            Language::Smpl => smpl::analyze(sources, file)
                .map(|(program, warnings)| (Tree::Smpl(program), warnings)),
        }
    }
}

/// A program that has passed its language's checks.
pub enum Tree {
    ChocoPy(Box<chocopy::Checked>),
    Smpl(smpl::ast::Program),
}

impl Tree {
    /// The tree as the views and the shared lints see it.
    pub fn view(&self) -> &dyn Viewable {
        match self {
            Tree::ChocoPy(checked) => &**checked,
            Tree::Smpl(program) => program,
        }
    }

    /// What is legal, but probably not meant.
    pub fn lints(&self) -> Vec<Diagnostic> {
        let (mut lints, wording): (Vec<_>, mistakes::Wording) = match self {
            Tree::ChocoPy(checked) => {
                let dead = dead_code(checked).iter().map(DeadCode::diagnostic).collect();
                (dead, chocopy::lint::certain_error)
            }
            Tree::Smpl(_) => (Vec::new(), smpl::certain_error),
        };
        lints.extend(mistakes::warnings(self.lower(Level::None), wording));
        lints.sort_by_key(|lint| lint.span);
        lints
    }

    /// The program's IR, for the optimizer to work on at `level`.
    pub fn lower(&self, level: Level) -> Module {
        match self {
            Tree::ChocoPy(checked) => chocopy::lower(checked, level),
            Tree::Smpl(program) => smpl::lower(program),
        }
    }
}
