//! riscemu's services. A number that it lacks is Linux's, since `choco-opt`'s own output runs in
//! this dialect, and asks for memory as on Linux.

use rvkit_isa::calls::Riscemu;

use super::call::{Answer, Call, Portion, give};
use super::linux;

pub(super) fn answer(call: &mut Call) -> Answer {
    match Riscemu::from_number(call.record.number) {
        Some(Riscemu::Read) => {
            let (descriptor, address, len) = (call.descriptor(0), call.address(1)?, call.size(2));
            give(call.read(descriptor, address, len, Portion::Line)?)
        }
        Some(Riscemu::Open) => Err(call.unsupported("riscemu opens no file either")),
        Some(Riscemu::Close) => {
            let descriptor = call.descriptor(0);
            call.close(descriptor).and(give(0))
        }
        Some(Riscemu::Write | Riscemu::Exit) | None => linux::answer(call),
    }
}
