//! Spike's host interface: two words of the program's own, `tohost` and `fromhost`.

use rvkit_isa::Address;
use rvkit_isa::calls::Linux;

use super::{Bus, Device};
use crate::hart::Cycle;
use crate::image::Image;
use crate::system::call::{Answer, Failure, Portion, exit, give};
use crate::system::errno::Errno;

/// RV32 writes a command in two halves, so the host looks a little after the first.
const DELAY: Cycle = 32;

/// The upper 16 bits of a command: its device, and what that is to do.
const SYSTEM: u64 = 0x0000;
const PRINT_CHARACTER: u64 = 0x0101;

#[derive(Clone, Debug)]
pub(in crate::system::board) struct Htif {
    to_host: Address,
    from_host: Option<Address>,
    looks_at: Option<Cycle>,
}

impl Htif {
    /// The interface of a program that has the symbols for one.
    pub fn of(image: &Image) -> Option<Box<dyn Device>> {
        let to_host = image.symbol("tohost").filter(|address| address.checked_add(8).is_some())?;
        Some(Box::new(Htif { to_host, from_host: image.symbol("fromhost"), looks_at: None }))
    }

    fn serve(&self, command: u64, bus: &mut Bus) -> Result<(), Failure> {
        let payload = command << 16 >> 16;
        let reply = match command >> 48 {
            SYSTEM if payload & 1 != 0 => return exit((payload >> 1) as i32).map(drop),
            SYSTEM => {
                let block = bus.call.as_address(payload)?;
                let result = match forward(block, bus) {
                    Ok(result) => result.unwrap_or(0),
                    Err(Failure::Errno(errno)) => -(errno as i64),
                    Err(stop @ Failure::Stop(_)) => return Err(stop),
                    Err(_) => -(Errno::BadAddress as i64),
                };
                bus.call.memory.write(block, &result.to_le_bytes())?;
                Some(1)
            }
            PRINT_CHARACTER => bus.print(payload as u8).and(Ok(None))?,
            _ => None,
        };
        if let (Some(reply), Some(address)) = (reply, self.from_host) {
            bus.call.memory.write(address, &u64::to_le_bytes(reply))?;
        }
        Ok(())
    }
}

/// Makes the call whose number and arguments are the double words at `block`.
fn forward(block: Address, bus: &mut Bus) -> Answer {
    let call = &mut *bus.call;
    let word = |index: u32| call.memory.read_uint(block.wrapping_add(8 * index), 8);
    let (number, first, second, len) =
        (word(0)?, word(1)?, word(2)?, word(3)?.try_into().unwrap_or(u32::MAX));
    match number.try_into().ok().and_then(Linux::from_number) {
        Some(Linux::Exit | Linux::ExitGroup) => exit(first as i32),
        Some(Linux::Write) => call.write(first as u32, call.as_address(second)?, len),
        Some(Linux::Read) => {
            give(call.read(first as u32, call.as_address(second)?, len, Portion::Available)?)
        }
        _ => Err(Errno::Invalid.into()),
    }
}

impl Device for Htif {
    fn registers(&self) -> Vec<(Address, u32)> {
        vec![(self.to_host, 8)]
    }

    fn write(&mut self, _: usize, _: u64, bus: &mut Bus) -> Result<(), Failure> {
        self.looks_at.get_or_insert(bus.call.cpu.cycles() + DELAY);
        Ok(())
    }

    fn update(&mut self, bus: &mut Bus) -> Result<Option<Cycle>, Failure> {
        if self.looks_at.is_some_and(|cycle| cycle <= bus.call.cpu.cycles()) {
            let command = bus.call.memory.read_uint(self.to_host, 8).unwrap_or(0);
            // Only a pause leaves the command to be served again.
            if command != 0
                && let Err(stop @ Failure::Stop(_)) = self.serve(command, bus)
            {
                return Err(stop);
            }
            bus.call.memory.poke(self.to_host, &[0; 8]).unwrap_or(());
            self.looks_at = None;
        }
        Ok(self.looks_at)
    }
}
