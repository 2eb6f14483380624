//! What a program's source shows of the tool that it was written for.

use rustc_hash::FxHashMap;
use rvkit_isa::Dialect;
use rvkit_source::Span;

/// A set of dialects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Dialects(u32);

impl Dialects {
    pub fn of(dialects: &[Dialect]) -> Dialects {
        Dialects::that(|dialect| dialects.contains(&dialect))
    }

    /// Those for which `holds` is true.
    pub fn that(holds: impl Fn(Dialect) -> bool) -> Dialects {
        let chosen = Dialect::ALL.iter().filter(|&&dialect| holds(dialect));
        Dialects(chosen.fold(0, |bits, &dialect| bits | 1 << dialect as u32))
    }

    pub fn contains(self, dialect: Dialect) -> bool {
        self.0 >> dialect as u32 & 1 != 0
    }

    pub fn overlaps(self, other: Dialects) -> bool {
        self.0 & other.0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Dialect> {
        Dialect::ALL.iter().copied().filter(move |&dialect| self.contains(dialect))
    }
}

/// Something in the source that rules dialects out: their tools would refuse it, or could not serve
/// it.
#[derive(Clone, Debug)]
pub(super) struct Sign {
    /// The dialects that are left.
    pub dialects: Dialects,
    pub span: Span,
    /// Completes "this ...".
    pub what: String,
}

/// Adds a sign, unless an earlier one leaves the same dialects.
pub(super) fn add_sign(
    signs: &mut Vec<Sign>,
    dialects: Dialects,
    span: Span,
    what: impl Into<String>,
) {
    if signs.iter().all(|sign| sign.dialects != dialects) {
        signs.push(Sign { dialects, span, what: what.into() });
    }
}

/// Something that speaks for some dialects and rules none out. The strongest is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hint {
    /// The symbol of one of Ripes's devices.
    Ripes,
    /// `scall`, `;` comments, or a label as an immediate.
    Riscemu,
    /// `_start`, a directive that only GNU as has, or a machine-mode trap handler.
    Gnu,
    /// `#define`, or a label with `-` in it.
    Venus,
    /// `.asciiz`, which RARS skips.
    Asciiz,
}

impl Hint {
    /// The dialects that it speaks for, best first.
    pub fn dialects(self) -> &'static [Dialect] {
        match self {
            Hint::Ripes => &[Dialect::Ripes],
            Hint::Riscemu => &[Dialect::Riscemu],
            Hint::Gnu => &[Dialect::Gnu],
            Hint::Venus => &[Dialect::Venus, Dialect::Venus164],
            Hint::Asciiz => &[Dialect::Venus, Dialect::Venus164, Dialect::Riscemu],
        }
    }
}

/// A line that gives different results in RARS and in Ripes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Difference {
    pub span: Span,
    /// Each completes "RARS ..." or "Ripes ...".
    pub in_rars: &'static str,
    pub in_ripes: &'static str,
}

/// Each equated name, with its value if that is a plain number.
pub(super) type Constants = FxHashMap<Vec<u8>, Option<u64>>;

#[derive(Default)]
pub(super) struct Evidence {
    /// The first sign of each set of dialects.
    pub signs: Vec<Sign>,
    pub hints: std::collections::BTreeSet<Hint>,
    pub differences: Vec<Difference>,
    /// The comments that name a dialect.
    pub declared: Vec<(Span, String)>,
    pub constants: Constants,
    pub first_ecall: Option<Span>,
    pub has_global_main: bool,
    /// Whether it has the call that prints `fa0` in RARS, and `a0` in Ripes.
    pub prints_float: bool,
    pub jupiter_start: Option<Span>,
}

impl Evidence {
    /// Whether no sign rules `dialect` out.
    pub fn allows(&self, dialect: Dialect) -> bool {
        self.signs.iter().all(|sign| sign.dialects.contains(dialect))
    }

    /// Notes a difference, unless one of its kind is known.
    pub fn differ(&mut self, span: Span, in_rars: &'static str, in_ripes: &'static str) {
        if self.differences.iter().all(|known| known.in_rars != in_rars) {
            self.differences.push(Difference { span, in_rars, in_ripes });
        }
    }
}
