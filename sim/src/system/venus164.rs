//! Venus164's services: a few of Venus's, and two of its own that read standard input.

use std::sync::Arc;

use rvkit_isa::calls::Venus164;

use super::call::{Answer, Call, Failure, exit, give};
use super::venus;

/// The line that was read last, with a newline at its end.
#[derive(Clone, Debug, Default)]
pub(super) struct LineBuffer {
    line: Arc<[u8]>,
    /// How much of it has been copied out.
    copied: usize,
}

pub(super) fn answer(call: &mut Call) -> Answer {
    use Venus164::*;
    match Venus164::from_number(call.record.number).ok_or_else(|| call.unknown())? {
        PrintInt | PrintString | PrintChar | Sbrk | Exit => venus::answer(call),
        ExitWithStatus => {
            let status = call.int(1);
            call.print(format!("Exited with error code {status}\n")).and(exit(status))
        }
        FillLine => {
            let line = next_line(call)?;
            let len = line.line.len() as i64 - 1;
            call.state.line = line;
            give(len)
        }
        ReadString => read_string(call),
    }
}

/// It is empty at the end of the input.
fn next_line(call: &mut Call) -> Result<LineBuffer, Failure> {
    let line = call.read_line()?.map(|line| [&line[..], b"\n"].concat());
    Ok(LineBuffer { line: line.unwrap_or_default().into(), copied: 0 })
}

/// Copies `a2` bytes to `a1`, from this line and from as many more as that takes, and adds a NUL.
fn read_string(call: &mut Call) -> Answer {
    let (address, len) = (call.address(1)?, call.int(2).max(0) as u32);
    let wanted = len.min(call.room(address, len)) as usize;
    // The call is made again after a wait for input, so lines are taken only once all have come.
    let waiting = wanted.saturating_sub(call.state.line.line.len() - call.state.line.copied);
    call.state.input.await_lines(waiting, call.host)?;
    let (mut buffer, mut text) = (call.state.line.clone(), Vec::new());
    while text.len() < wanted {
        if buffer.copied == buffer.line.len() {
            buffer = next_line(call)?;
        }
        let rest = &buffer.line[buffer.copied..];
        let part = &rest[..rest.len().min(wanted - text.len())];
        if part.is_empty() {
            break;
        }
        text.extend_from_slice(part);
        buffer.copied += part.len();
    }
    let count = text.len() as u32;
    text.push(0);
    call.memory.write(address, &text)?;
    call.state.line = buffer;
    give(count)
}
