//! RARS's dialogs, as prompts on the console. The end of the input stands for "Cancel".

use rvkit_isa::Reg;

use super::call::{Answer, Call, Failure, give};
use super::rars::store_line;

/// What an input dialog leaves in `a1`.
#[derive(Clone, Copy)]
enum Status {
    Done = 0,
    Malformed = -1,
    Cancelled = -2,
    Empty = -3,
    Cut = -4,
}

/// Shows the message in `a0`, with `rest` after it.
pub(super) fn tell(
    call: &mut Call,
    rest: impl FnOnce(&mut Call) -> Result<Vec<u8>, Failure>,
) -> Answer {
    let line = [call.string(0, u32::MAX)?, rest(call)?, b"\n".into()].concat();
    call.print(line)
}

/// Gives 0 for yes, 1 for no, and otherwise 2.
pub(super) fn confirm(call: &mut Call) -> Answer {
    let reply = ask(call, " [y/n]")?.map(|line| line.trim_ascii().to_ascii_lowercase());
    give(match reply.as_deref() {
        Some(b"y" | b"yes") => 0,
        Some(b"n" | b"no") => 1,
        _ => 2,
    })
}

/// Asks for a number, and gives it, or zero if there is none.
pub(super) fn ask_number<T: Default>(
    call: &mut Call,
    parse: fn(&str) -> Option<T>,
) -> Result<T, Failure> {
    let parsed = ask_text(call)?
        .and_then(|text| parse(String::from_utf8_lossy(&text).trim()).ok_or(Status::Malformed));
    call.set(Reg::A1, *parsed.as_ref().err().unwrap_or(&Status::Done) as u64);
    Ok(parsed.unwrap_or_default())
}

/// Stores the reply in the `a2` bytes at `a1`.
pub(super) fn ask_string(call: &mut Call) -> Answer {
    let room = call.int(2).max(1) as usize - 1;
    let status = match ask_text(call)? {
        Ok(text) => {
            let status = if text.len() > room { Status::Cut } else { Status::Done };
            store_line(call, 1, text, room).map(|()| status)?
        }
        Err(status) => status,
    };
    call.set(Reg::A1, status as u64);
    Ok(None)
}

fn ask_text(call: &mut Call) -> Result<Result<Vec<u8>, Status>, Failure> {
    let reply = ask(call, "")?.ok_or(Status::Cancelled);
    Ok(reply.and_then(|text| if text.is_empty() { Err(Status::Empty) } else { Ok(text) }))
}

/// A call that waits for input is made again, and must not repeat its prompt then.
fn ask(call: &mut Call, hint: &str) -> Result<Option<Vec<u8>>, Failure> {
    if !call.state.has_prompted {
        tell(call, |_| Ok(hint.into()))?;
        call.state.has_prompted = true;
    }
    let line = call.read_line()?;
    call.state.has_prompted = false;
    Ok(line)
}
