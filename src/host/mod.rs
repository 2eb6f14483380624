//! All that the commands do differently on Unix and on Windows.
//!
//! `unix` and `windows` have the same items, and the rest of the crate never asks which it is on.

#[cfg_attr(not(target_os = "linux"), path = "not_linux.rs")]
mod linux;
mod process;
mod volume;

cfg_select! {
    unix => {
        mod unix;
        use self::unix as system;
    }
    windows => {
        mod windows;
        use self::windows as system;
    }
}

pub(crate) use self::linux::{adopt_orphans, anonymous_file, kill_orphans};
pub use self::process::Limits;
pub(crate) use self::process::{Process, wait};
pub(crate) use self::system::{
    EMPTY_FILE, has_crashed, is_stream, open_stream, permissions, quote_word, shell_status,
    split_words,
};
pub use self::system::{END_OF_INPUT, arguments, catch_interrupt, prepare_console};
pub(crate) use self::volume::Volume;

/// Whether no shell gives any character of `word` a meaning.
fn is_plain_word(word: &str) -> bool {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "-=_.:".contains(it);
    word.chars().all(|it| is_plain(it) || std::path::is_separator(it))
}
