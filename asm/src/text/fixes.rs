//! Tries each suggested fix before it is shown, so that a line offered as a fix always assembles.

use rvkit_source::{Diagnostic, Span, has_errors};

use super::assembler::Assembler;
use super::infer::Choice;
use super::options::Width;

/// A longer line is not tried, so that thousands of errors on one line stay cheap.
const LONGEST_TRIED: usize = 400;

impl Assembler<'_, '_> {
    /// `diagnostic`, in which a fix that leaves its line wrong has become plain advice.
    #[cold]
    pub fn with_sound_fixes(&mut self, diagnostic: Diagnostic) -> Diagnostic {
        if self.reports.is_trial {
            return diagnostic;
        }
        diagnostic.demote_fixes(|span, replacement| self.assembles_with(span, replacement))
    }

    /// Whether the line of `span` assembles on its own, as code or as data, with `replacement`.
    fn assembles_with(&mut self, span: Span, replacement: &str) -> bool {
        let text = self.files.sources[span.file].shared();
        let (before, after) = (&text[..span.range().start], &text[span.range().end..]);
        let before = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let after = after.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let line = [before, replacement.as_bytes(), after].concat();
        let choice = Choice { is_guess: self.is_guess, ..Choice::known(self.dialect) };
        let width = Width { is_open: false, ..self.width };
        let assembles_in = |is_data: bool| {
            let mut trial = Assembler::new(self.files, self.options, choice, width, span.file);
            (trial.macros, trial.mode) = (self.macros.clone(), self.mode);
            trial.reports.is_trial = true;
            if is_data {
                trial.switch_to_data();
            }
            trial.run(trial.start_of(&text, span.file).expansion(&line));
            !has_errors(&trial.reports.diagnostics)
        };
        line.len() <= LONGEST_TRIED && [false, true].into_iter().any(assembles_in)
    }
}
