//! Chooses one dialect for a whole program, from the evidence in its source.

use rvkit_isa::Dialect;
use rvkit_source::{Diagnostic, FileId, Span};

use super::evidence::{self, Evidence, Sign};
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

pub(super) fn choose(files: &mut Files, units: &[FileId], options: &Options) -> Parsed<Choice> {
    let known = |dialect| Choice { dialect, is_guess: false, unexplained_call: None };
    if let Some(dialect) = options.dialect {
        return Ok(known(dialect));
    }
    let evidence = evidence::collect(files, units);
    if let Some(dialect) = declared(&evidence)? {
        return Ok(known(dialect));
    }
    let mut signs: Vec<&Sign> = evidence.signs.iter().collect();
    // A compiler may load `a7` far from its `ecall`, and then `a0` is only an argument.
    let excludes_venus = signs.iter().any(|sign| {
        !sign.dialects.contains(&Dialect::Venus164) && !sign.dialects.contains(&Dialect::Venus)
    });
    if !(evidence.mentions_a7 && excludes_venus) {
        signs.extend(&evidence.a0_calls);
    }
    if let Some(span) = evidence.jupiter_start.filter(|_| !evidence.a0_calls.is_empty()) {
        let error =
            Diagnostic::error(span, "this program is for Jupiter, whose calls rvkit does not have");
        let help = "`--dialect venus` runs it \
                    if it starts at its first instruction and only prints and exits";
        return Err(error.help(help).into());
    }
    let possible = |dialect: &Dialect| signs.iter().all(|sign| sign.dialects.contains(dialect));
    if !Dialect::ALL.iter().any(possible) {
        return Err(conflict(&signs));
    }
    let hinted = [Dialect::Riscemu, Dialect::Gnu, Dialect::Venus, Dialect::Ripes]
        .into_iter()
        .find(|dialect| evidence.hints.contains(dialect) && possible(dialect));
    // A global `_start` is GNU's unless something else says riscemu.
    let default = Some(options.default_dialect).filter(possible);
    let dialect =
        hinted.or(default).or(Dialect::ALL.iter().copied().find(possible)).unwrap_or_default();
    let is_guess = signs.is_empty() && hinted.is_none() && dialect != Dialect::Gnu;
    Ok(Choice { dialect, is_guess, unexplained_call: evidence.first_ecall.filter(|_| is_guess) })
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
fn conflict(signs: &[&Sign]) -> Box<Diagnostic> {
    let disagree =
        |a: &Sign, b: &Sign| !a.dialects.iter().any(|dialect| b.dialects.contains(dialect));
    let pairs = signs
        .iter()
        .enumerate()
        .flat_map(|(index, later)| signs[..index].iter().map(move |earlier| (*earlier, *later)));
    let (earlier, later) = pairs
        .into_iter()
        .find(|(a, b)| disagree(a, b))
        .unwrap_or((signs[0], signs[signs.len() - 1]));
    let reading = |sign: &Sign| {
        let names: Vec<&str> = sign.dialects.iter().map(|dialect| dialect.name()).collect();
        format!("this {}, as in {}", sign.what, names.join(" or "))
    };
    Diagnostic::error(later.span, "this program mixes two dialects, which would run it differently")
        .label(reading(later))
        .related(earlier.span, reading(earlier))
        .help(HOW_TO_CHOOSE)
        .into()
}
