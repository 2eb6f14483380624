//! Chooses one dialect for a whole program, from the evidence in its source.
//!
//! Signs rule dialects out, and hints rank those that are left. `scan` finds both in one quick
//! pass. The closer looks in `flow` and `ripes` are taken only when that leaves the choice open.

mod calls;
mod data_address;
mod evidence;
mod flow;
mod ripes;
mod scan;
mod statement;

use rvkit_isa::dialect::{Expansions, Syntax};
use rvkit_isa::{Dialect, Reg};
use rvkit_source::{Diagnostic, FileId, Span};

use self::evidence::{Difference, Evidence, Sign};
use self::flow::Graph;
use super::cursor::Cursor;
use super::files::Files;
use super::{Options, Parsed};

pub(super) const HOW_TO_CHOOSE: &str =
    "say which with `--dialect NAME`, or with a comment such as `# rvkit: dialect venus`";

#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub dialect: Dialect,
    /// Whether nothing in the source points to any dialect.
    pub is_guess: bool,
    /// An `ecall` of such a program. That is an error, unless a mistake elsewhere explains it.
    pub unexplained_call: Option<Span>,
}

impl Choice {
    pub fn known(dialect: Dialect) -> Choice {
        Choice { dialect, is_guess: false, unexplained_call: None }
    }

    /// Source that shows no dialect is assembled as by GNU as, wherever it has one meaning.
    pub fn syntax(self) -> Syntax {
        let (own, plain) = (*self.dialect.syntax(), Dialect::Gnu.syntax());
        if !self.is_guess {
            return own;
        }
        Syntax {
            float_literals: plain.float_literals,
            has_quoted_names: plain.has_quoted_names,
            align_pads_only_data: plain.align_pads_only_data,
            has_one_data_section: plain.has_one_data_section,
            expansions: Expansions { may_relax: own.expansions.may_relax, ..plain.expansions },
            ..own
        }
    }
}

/// Adds to `warnings` the lines that another dialect, which fits as well, would run differently.
pub(super) fn choose(
    files: &mut Files,
    units: &[FileId],
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
) -> Parsed<Choice> {
    if let Some(dialect) = options.dialect {
        return Ok(Choice::known(dialect));
    }
    let (mut evidence, texts) = scan::collect(files, units);
    if let Some(dialect) = declared(&evidence)? {
        return Ok(Choice::known(dialect));
    }
    let has_a0_calls = !calls::with_number_in(Reg::A7).iter().any(|it| evidence.allows(it));
    if let Some(span) = evidence.jupiter_start.filter(|_| has_a0_calls) {
        let error =
            Diagnostic::error(span, "this program is for Jupiter, whose calls rvkit does not have");
        let help = "`--dialect venus` runs it \
                    if it starts at its first instruction and only prints and exits";
        return Err(error.help(help).into());
    }
    // After the default, they rank in the order of their table.
    let mut ranked = [options.default_dialect].into_iter().chain(Dialect::ALL.iter().copied());
    let highest =
        ranked.find(|&it| evidence.allows(it)).ok_or_else(|| conflict(&evidence.signs))?;
    let favoured = favoured(&mut evidence, &texts.cursors(), highest);
    let dialect = favoured.unwrap_or(highest);

    if evidence.allows(Dialect::Rars) && evidence.allows(Dialect::Ripes) {
        warnings.extend(evidence.differences.iter().filter_map(|it| reading_taken(it, dialect)));
    }
    let is_guess = evidence.signs.is_empty() && favoured.is_none() && dialect.is_teaching();
    Ok(Choice { dialect, is_guess, unexplained_call: evidence.first_ecall.filter(|_| is_guess) })
}

/// The dialect that the text speaks for, among those that no sign rules out.
fn favoured(evidence: &mut Evidence, texts: &[Cursor], highest: Dialect) -> Option<Dialect> {
    let mut hinted = evidence.hints.iter().flat_map(|hint| hint.dialects()).copied();
    if let Some(dialect) = hinted.find(|&dialect| evidence.allows(dialect)) {
        return Some(dialect);
    }
    if highest != Dialect::Rars {
        return None;
    }
    // Neither RARS nor Ripes gives `main` anywhere to return to.
    let is_like_c = evidence.has_global_main
        && evidence.allows(Dialect::Gnu)
        && Graph::new(texts).main_returns(&evidence.constants);
    let ripes = evidence.allows(Dialect::Ripes).then(|| ripes::instead_of_rars(texts, evidence));
    if is_like_c { Some(Dialect::Gnu) } else { ripes.flatten() }
}

fn reading_taken(difference: &Difference, dialect: Dialect) -> Option<Diagnostic> {
    let &Difference { span, in_rars, in_ripes } = difference;
    let (taken, other, not_taken) = match dialect {
        Dialect::Rars => (in_rars, Dialect::Ripes, in_ripes),
        Dialect::Ripes => (in_ripes, Dialect::Rars, in_rars),
        _ => return None,
    };
    let warning =
        Diagnostic::warning(span, format!("this runs as in {}, which {taken}", dialect.tool()));
    let note = format!("the program also fits {}, which {not_taken}", other.tool());
    let help =
        format!("say which with `--dialect NAME`, or with a comment: `# rvkit: dialect {dialect}`");
    Some(warning.note(note).help(help))
}

pub(super) fn unexplained_call(span: Span) -> Diagnostic {
    Diagnostic::error(span, "nothing shows which register holds the number of this call")
        .note("Linux and RARS read `a7`, and Venus reads `a0`")
        .help(HOW_TO_CHOOSE)
}

fn declared(evidence: &Evidence) -> Parsed<Option<Dialect>> {
    let Some((first, name)) = evidence.declared.first() else { return Ok(None) };
    if let Some((other, _)) = evidence.declared.iter().find(|(_, other)| other != name) {
        return Err(Diagnostic::error(*other, "a program has one dialect")
            .related(*first, "another is named here")
            .into());
    }
    name.parse()
        .map(Some)
        .map_err(|error| Diagnostic::error(*first, format!("the dialect {error}")).into())
}

/// Shows two signs that no dialect has both of.
fn conflict(signs: &[Sign]) -> Box<Diagnostic> {
    let with_earlier = |(index, later)| signs[..index].iter().map(move |earlier| (earlier, later));
    let mut pairs = signs.iter().enumerate().flat_map(with_earlier);
    let (earlier, later) = pairs
        .find(|&(a, b): &(&Sign, &Sign)| !a.dialects.overlaps(b.dialects))
        .unwrap_or((&signs[0], &signs[signs.len() - 1]));
    let reading = |sign: &Sign| {
        let names: Vec<&str> = sign.dialects.iter().map(Dialect::name).collect();
        format!("this {}, as in {}", sign.what, names.join(" or "))
    };
    Diagnostic::error(later.span, "this program mixes two dialects, which would run it differently")
        .label(reading(later))
        .related(earlier.span, reading(earlier))
        .help(HOW_TO_CHOOSE)
        .into()
}
