//! Text and bytes as JavaScript has them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rvkit_debug::panes::Role;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Bytes, which travel in base 64.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "string"))]
pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        BASE64_STANDARD.decode(text).map(Bytes).map_err(serde::de::Error::custom)
    }
}

/// The length of `text` in JavaScript, which counts in UTF-16.
pub fn js_length(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

/// The byte at which JavaScript's `offset` lies in `text`.
pub fn byte_offset(text: &str, offset: usize) -> usize {
    let mut passed = 0;
    let is_past = |c: char| {
        passed += c.len_utf16();
        passed > offset
    };
    text.find(is_past).unwrap_or(text.len())
}

/// The class that the page's styles have for `role`.
pub fn class(role: Role) -> String {
    let name = match role {
        Role::Plain | Role::Pixels(_) => "plain",
        Role::Faint => "faint",
        Role::Strong => "strong",
        Role::Name => "name",
        Role::Present => "present",
        Role::Changed => "changed",
        Role::Problem => "problem",
        Role::Keyword => "keyword",
        Role::Literal => "literal",
        Role::Comment => "comment",
    };
    name.to_owned()
}
