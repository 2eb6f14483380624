//! The lint for naming conventions.

use heck::{ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use rvkit_source::{Diagnostic, Span};

/// A way to join the words of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Case {
    Snake,
    UpperSnake,
    Camel,
    UpperCamel,
}

/// A warning unless `name` is in one of the `allowed` cases, the first of which is suggested.
pub(super) fn lint(role: &str, name: &str, span: Span, allowed: &[Case]) -> Option<Diagnostic> {
    let core = name.trim_matches('_');
    if core.is_empty() || allowed.iter().any(|case| case.describes(core)) {
        return None;
    }
    let message = format!("{role} `{name}` is not in {}", allowed[0].name());
    let renamed = name.replacen(core, &allowed[0].convert(core), 1);
    Some(Diagnostic::warning(span, message).help(format!("rename it to `{renamed}`")))
}

impl Case {
    fn name(self) -> &'static str {
        match self {
            Case::Snake => "snake_case",
            Case::UpperSnake => "UPPER_CASE",
            Case::Camel => "camelCase",
            Case::UpperCamel => "CapWords",
        }
    }

    fn describes(self, name: &str) -> bool {
        let (lower, upper) = (char::is_lowercase, char::is_uppercase);
        match self {
            Case::Snake => !name.contains(upper),
            Case::UpperSnake => !name.contains(lower),
            Case::Camel => !name.contains('_') && !name.starts_with(upper),
            Case::UpperCamel => !name.contains('_') && !name.starts_with(lower),
        }
    }

    fn convert(self, name: &str) -> String {
        match self {
            Case::Snake => name.to_snake_case(),
            Case::UpperSnake => name.to_shouty_snake_case(),
            Case::Camel => name.to_lower_camel_case(),
            Case::UpperCamel => name.to_upper_camel_case(),
        }
    }
}
