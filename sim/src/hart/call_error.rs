//! Calls that end a run with a fault.

use rvkit_isa::{Dialect, calls};

/// Why a call could not be served.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    /// `fits` is a dialect in which the registers make a known call, with that call's name.
    #[error("{}", unknown(*dialect, *number, *fits))]
    Unknown { dialect: Dialect, number: u32, fits: Option<(Dialect, &'static str)> },
    #[error("call {number} ({name}) is not supported: {reason}")]
    Unsupported { number: u32, name: &'static str, reason: &'static str },
    #[error("the `{name}` call was given memory at {address:#010x}, which it cannot access")]
    BadAddress { name: &'static str, address: u32 },
    #[error("the `{name}` call failed: {reason}")]
    Failed { name: &'static str, reason: String },
    #[error("{address:#010x} cannot be freed: it is not the start of a live block from malloc")]
    BadFree { address: u32 },
}

fn unknown(dialect: Dialect, number: u32, fits: Option<(Dialect, &str)>) -> String {
    let register = dialect.call_register();
    let convention = if dialect.is_teaching() { dialect.tool() } else { "Linux" };
    let mut text = match calls::name(dialect, number) {
        Some(name) => format!("{convention} call {number} ({name}) is not one that rvkit serves"),
        None => format!("{register} holds {}, which is no {convention} call", number as i32),
    };
    if let Some((other, name)) = fits {
        let register = other.call_register();
        text += &format!("; with `--dialect {other}`, the number in {register} means `{name}`");
    }
    text
}
