//! The one table of keys. Dispatch, the footer and the help are all made from it.

use crossterm::event::KeyCode::{self, Char};
use rvkit_debug::panes::Pane;

/// What a key does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// Runs this command.
    Run(&'static str),
    /// Runs this command on the line or instruction under the source cursor.
    AtCursor(&'static str),
    /// Runs this command on the value under the cursor, or asks for one.
    OnValue(&'static str),
    /// Opens the command line with this text.
    Ask(&'static str),
    ToggleBreakpoint,
    ConditionalBreakpoint,
    Edit,
    Open,
    /// Moves the cursor by rows and by values within a row.
    Move(isize, isize),
    Page(isize),
    Focus(isize),
    /// Shows or hides a pane.
    Toggle(Pane),
    Zoom,
    Interleave,
    Memory,
    MemoryUnit,
    Radix,
    SplitFloats,
    File(isize),
    Dismiss,
    Help,
}

/// Keys that belong together, as a step forwards and a step back do.
pub(crate) struct Binding {
    keys: &'static [(KeyCode, Action)],
    help: &'static str,
    /// A word for each of the first keys, and how early the footer makes room for them.
    footer: (&'static [&'static str], u8),
}

const fn bind(
    keys: &'static [(KeyCode, Action)],
    help: &'static str,
    footer: (&'static [&'static str], u8),
) -> Binding {
    Binding { keys, help, footer }
}

/// The rank of a key that comes first while the pipeline shows, and otherwise not at all.
const WITH_PIPELINE: u8 = u8::MAX;
const UNLISTED: (&[&str], u8) = (&[], 0);

use Action::*;

#[rustfmt::skip]
const BINDINGS: &[Binding] = &[
    bind(&[(Char('s'), Run("step")), (Char('S'), Run("reverse-step"))], "step a line, into calls; a capital goes backwards", (&["step", "back"], 1)),
    bind(&[(Char('n'), Run("next")), (Char('N'), Run("reverse-next"))], "step a line, over calls", (&["over"], 2)),
    bind(&[(Char('i'), Run("stepi")), (Char('I'), Run("reverse-stepi"))], "step an instruction", (&["instruction"], 5)),
    bind(&[(Char('f'), Run("finish")), (Char('F'), Run("reverse-finish"))], "run out of the function", (&["out"], 4)),
    bind(&[(Char('u'), AtCursor("until")), (Char('U'), AtCursor("reverse-until"))], "run until the cursor's line", (&["to cursor"], 7)),
    bind(&[(Char('c'), Run("continue")), (Char('C'), Run("reverse-continue"))], "run to a breakpoint or a problem; any key interrupts", (&["run", "run back"], 1)),
    bind(&[(Char('g'), Ask("goto ")), (Char('r'), Run("goto start")), (Char('R'), Run("reload"))], "go to step N; go to the start; rebuild and restart", UNLISTED),
    bind(&[(Char('b'), ToggleBreakpoint), (Char('B'), ConditionalBreakpoint)], "set or remove a breakpoint; set one with a condition", (&["break"], 2)),
    bind(&[(Char('w'), OnValue("who")), (Char('W'), OnValue("watch"))], "who last wrote the value under the cursor; watch it", (&["who wrote"], 4)),
    bind(&[(Char('e'), Edit)], "edit the value under the cursor", UNLISTED),
    bind(&[(KeyCode::Enter, Open)], "go to a problem's cause, a frame, or what a value points at", UNLISTED),
    bind(&[(KeyCode::Tab, Focus(1)), (KeyCode::BackTab, Focus(-1))], "move to the next or the previous pane; so does a click", (&["pane"], 4)),
    bind(&[(KeyCode::Up, Move(-1, 0)), (KeyCode::Down, Move(1, 0)), (KeyCode::Left, Move(0, -1)), (KeyCode::Right, Move(0, 1))], "move the cursor", UNLISTED),
    bind(&[(Char('k'), Move(-1, 0)), (Char('j'), Move(1, 0)), (Char('h'), Move(0, -1)), (Char('l'), Move(0, 1))], "the same", UNLISTED),
    bind(&[(KeyCode::PageUp, Page(-1)), (KeyCode::PageDown, Page(1))], "scroll; so does the wheel", UNLISTED),
    bind(&[(Char('<'), Run("up")), (Char('>'), Run("down"))], "look at the caller; at the callee", UNLISTED),
    bind(&[(Char('['), File(-1)), (Char(']'), File(1))], "show the previous or the next source file", UNLISTED),
    bind(&[(Char('v'), Radix), (Char('V'), SplitFloats)], "change the base; show floats as sign, exponent and fraction", (&["base"], 3)),
    bind(&[(Char('d'), Interleave), (Char('D'), Toggle(Pane::Encoding))], "show addresses and machine code; the next one's bit fields", (&["instructions"], 6)),
    bind(&[(Char('p'), Toggle(Pane::Pipeline)), (Char('P'), Toggle(Pane::Caches))], "show the pipeline; a cache, which ← and → change", UNLISTED),
    bind(&[(Char('o'), Toggle(Pane::Display)), (Char('O'), Toggle(Pane::Board))], "show the bitmap display; the CSRs and the devices", UNLISTED),
    bind(&[(Char('.'), Run("cycle")), (Char(','), Run("cycle -1"))], "run a cycle of the pipeline; go back one", (&["cycle"], WITH_PIPELINE)),
    bind(&[(Char('m'), Memory), (Char('x'), MemoryUnit)], "show memory at an address; as words, bytes or text", (&["memory"], 6)),
    bind(&[(Char('z'), Zoom), (Char('2'), Toggle(Pane::Registers))], "fill the screen with a pane; 2 to 9 show or hide the panes", (&["zoom"], 7)),
    bind(&[(KeyCode::Esc, Dismiss)], "close what is open, and return to the present line", UNLISTED),
    bind(&[(Char(':'), Ask(""))], "type a command, in gdb's words", (&["command"], 5)),
    bind(&[(Char('?'), Help), (Char('q'), Run("quit"))], "this help; quit", (&["help", "quit"], 0)),
];

pub(crate) fn action(key: KeyCode) -> Option<Action> {
    if let Char(digit @ '1'..='9') = key {
        return Some(Toggle(Pane::ALL[usize::from(digit as u8 - b'1')]));
    }
    BINDINGS
        .iter()
        .flat_map(|binding| binding.keys)
        .find(|(code, _)| *code == key)
        .map(|&(_, action)| action)
}

/// The most useful keys that fit in `width` columns, each with its word.
pub(crate) fn footer(width: usize, shows_pipeline: bool) -> Vec<(String, &'static str)> {
    let up_to = |rank: u8| {
        let listed = BINDINGS.iter().filter(move |it| {
            it.footer.1 <= rank || it.footer.1 == WITH_PIPELINE && shows_pipeline
        });
        listed
            .flat_map(|binding| binding.keys.iter().zip(binding.footer.0))
            .map(|((key, _), &word)| (name(*key), word))
    };
    let fits = |&rank: &u8| {
        up_to(rank).map(|(key, word)| key.len() + word.len() + 3).sum::<usize>() <= width + 1
    };
    up_to((0..8).rev().find(fits).unwrap_or(0)).collect()
}

/// Every group of keys with what it does.
pub fn key_help() -> impl Iterator<Item = (String, &'static str)> {
    BINDINGS.iter().map(|binding| {
        (binding.keys.iter().map(|&(key, _)| name(key)).collect::<Vec<_>>().join(" "), binding.help)
    })
}

fn name(key: KeyCode) -> String {
    match key {
        KeyCode::Up => "↑",
        KeyCode::Down => "↓",
        KeyCode::Left => "←",
        KeyCode::Right => "→",
        KeyCode::Enter => "Enter",
        KeyCode::BackTab => "Shift-Tab",
        KeyCode::PageUp => "PgUp",
        KeyCode::PageDown => "PgDn",
        other => return other.to_string(),
    }
    .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_is_bound_twice() {
        for &(key, bound) in BINDINGS.iter().flat_map(|binding| binding.keys) {
            assert_eq!(action(key), Some(bound), "{key}");
        }
    }
}
