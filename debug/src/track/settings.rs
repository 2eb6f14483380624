//! What the user, or a teacher, can choose about the checks.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use rvkit_isa::{UnknownName, named_enum};

/// How to check a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// The code of a submission. It is held to the rules for hand-written code, whatever its
    /// symbols and debug information say.
    pub by_hand: Vec<Range<u32>>,
    /// The memory that the checks' records may take, if that is not 1 GiB.
    pub max_bytes: Option<u64>,
    /// The rules that are not applied.
    pub waivers: Vec<Waiver>,
}

named_enum! {
    /// A rule that the checks apply.
    pub enum Rule {
        SavedRegister = "saved-register",
        StackPointer = "stack-pointer",
        ReturnAddress = "return-address",
        FallThrough = "fall-through",
        Handler = "handler",
        Unset = "unset",
        Clobbered = "clobbered",
        Misaligned = "misaligned",
        HeapBounds = "heap-bounds",
        Freed = "freed",
        BelowSp = "below-sp",
        Leak = "leak",
    }
}

/// A rule that is not applied. It parses from `RULE` or `RULE:ROUTINE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Waiver {
    /// The rule.
    pub rule: Rule,
    /// The routine that is excused, or `None` for the whole run.
    pub routine: Option<String>,
}

impl FromStr for Waiver {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        let (rule, routine) = match text.split_once(':') {
            Some((rule, routine)) if !routine.is_empty() => (rule, Some(routine.to_owned())),
            _ => (text, None),
        };
        Ok(Self { rule: rule.parse()?, routine })
    }
}

impl fmt::Display for Waiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.rule)?;
        self.routine.iter().try_for_each(|routine| write!(f, ":{routine}"))
    }
}
