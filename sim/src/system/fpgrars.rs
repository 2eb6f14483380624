//! FPGRARS's services: RARS's, and three more.

use super::Display;
use super::call::{Answer, Call, exit};
use super::rars;

const CLEAR_FRAME: [u32; 2] = [48, 148];
const STOP: u32 = 110;

pub(super) fn answer(call: &mut Call, display: Option<Display>) -> Answer {
    match call.record.number {
        STOP => exit(0),
        number if CLEAR_FRAME.contains(&number) => {
            let (color, index) = (call.unsigned(0) as u8, usize::from(call.unsigned(1) != 0));
            if let Some(frame) = display.and_then(|display| display.frames().nth(index)) {
                let pixels = vec![color; (frame.end - frame.start) as usize];
                call.host.charge(pixels.len());
                call.memory.write(frame.start as u32, &pixels)?;
            }
            call.state.keeps_time = true;
            Ok(None)
        }
        _ => rars::answer(call),
    }
}
