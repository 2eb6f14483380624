//! Calls that fail on purpose, so that a test can reach a program's error handling.

use std::num::NonZeroU32;

use rvkit_isa::named_enum;

use super::errno::Errno;

named_enum! {
    /// What can be made to fail. The three streams never do.
    pub enum Service {
        /// `malloc` and its kin, `sbrk`, raising the break, and `mmap`.
        Allocation = "allocation",
        Open = "open",
        Read = "read",
        Write = "write",
        Close = "close",
    }
}

/// Which use of each service fails, counted from 1 and from this point of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Failing([Option<NonZeroU32>; Service::ALL.len()]);

impl FromIterator<(Service, NonZeroU32)> for Failing {
    fn from_iter<I: IntoIterator<Item = (Service, NonZeroU32)>>(uses: I) -> Failing {
        let mut failing = Failing::default();
        uses.into_iter().for_each(|(service, nth)| failing.0[service as usize] = Some(nth));
        failing
    }
}

impl Failing {
    /// Counts one use of `service`, and fails if it is the chosen one.
    pub(super) fn count(&mut self, service: Service) -> Result<(), Errno> {
        let countdown = &mut self.0[service as usize];
        let Some(nth) = *countdown else { return Ok(()) };
        *countdown = NonZeroU32::new(nth.get() - 1);
        let errno = if service == Service::Allocation { Errno::NoMemory } else { Errno::Io };
        countdown.map(drop).ok_or(errno)
    }

    /// The same, for a use of `descriptor`.
    pub(super) fn count_on(&mut self, descriptor: u32, service: Service) -> Result<(), Errno> {
        if descriptor > 2 { self.count(service) } else { Ok(()) }
    }
}
