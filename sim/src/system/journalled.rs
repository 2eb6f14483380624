//! Every request that a call can make of the host. Each goes through the journal, and counts
//! against the run's limits.

use std::io::{self, SeekFrom};
use std::time::Duration;

use super::call::Failure;
use super::console::{Blocking, Channel, Console};
use super::errno::Errno;
use super::files::{Files, Mode};
use super::host::{Clock, Host};
use super::journal::{Journal, Origin, Reply};
use super::streams::{LONGEST_WAIT, Streams};
use super::{Options, Served};

/// What a file operation costs in bytes: as work, and against the output limit if it may create
/// a file.
const FILE_COST: usize = 4096;

/// The bytes that calls may move before the run's limits are checked. They are otherwise checked
/// every so many instructions, and one call can take long.
const WORK_BETWEEN_PAUSES: usize = 16 << 20;

pub(super) struct JournalledHost {
    pub journal: Journal,
    pub console: Console,
    /// Whether a person is at the console.
    pub is_live: bool,
    host: Box<dyn Host>,
    files: Files,
    /// The bytes of output that are still allowed.
    output_left: u64,
    /// The bytes moved since the last pause.
    work: usize,
    /// The end of the sleep in progress, on the monotonic clock.
    wake: Option<Duration>,
}

impl JournalledHost {
    pub fn new(options: &Options, streams: Streams, host: Box<dyn Host>) -> JournalledHost {
        JournalledHost {
            journal: Journal::default(),
            console: Console::new(streams),
            is_live: options.is_live,
            host,
            files: Files::new(options.max_open_files),
            output_left: options.max_output.unwrap_or(u64::MAX),
            work: 0,
            wake: None,
        }
    }

    pub fn failure(&self) -> Option<&io::Error> {
        self.files.host_failure()
    }

    /// Counts `bytes` of work towards the next pause.
    pub fn charge(&mut self, bytes: usize) {
        self.work = self.work.saturating_add(bytes);
    }

    pub fn is_due_a_pause(&mut self) -> bool {
        self.work >= WORK_BETWEEN_PAUSES && std::mem::take(&mut self.work) > 0
    }

    /// Writes all of `bytes`. At the output limit, the console gets the part that fits.
    #[inline]
    pub fn write(&mut self, descriptor: u32, bytes: &[u8]) -> Result<(), Failure> {
        self.charge(bytes.len() + if descriptor > 2 { FILE_COST } else { 0 });
        let reply = self.journal.ask(Origin::Elsewhere, || {
            if descriptor > 2 {
                // Not every file system leaves a hole unstored, so it could fill the disk.
                let left = self.output_left.checked_sub(self.files.take_hole(descriptor));
                self.output_left = left.ok_or(Served::OutputLimit)?;
            }
            let fitting = &bytes[..self.output_left.min(bytes.len() as u64) as usize];
            let written = match descriptor {
                1 => Ok(self.console.write(Channel::Stdout, fitting)?),
                2 => Ok(self.console.write(Channel::Stderr, fitting)?),
                _ => self.files.write(descriptor, fitting),
            };
            if written.is_ok() {
                self.output_left -= fitting.len() as u64;
                if fitting.len() < bytes.len() {
                    return Err(Served::OutputLimit);
                }
            }
            Ok(written.map(|()| Vec::new()))
        })?;
        Ok(reply.map(drop)?)
    }

    pub fn read_console(&mut self, blocking: Blocking) -> Result<Vec<u8>, Failure> {
        let live = || Ok(self.console.read(blocking)?.map_err(|error| Errno::from(&error)));
        let bytes = self.journal.ask(Origin::Stdin, live)??;
        self.charge(bytes.len());
        Ok(bytes)
    }

    pub fn read_file(&mut self, descriptor: u32, most: usize) -> Result<Vec<u8>, Failure> {
        self.bytes(|files, _| files.read(descriptor, most))
    }

    pub fn open(&mut self, name: &str, mode: Mode) -> Result<u32, Failure> {
        self.charge(FILE_COST);
        let reply = self.journal.ask(Origin::Elsewhere, || {
            let cost = if mode.access.create { FILE_COST as u64 } else { 0 };
            self.output_left = self.output_left.checked_sub(cost).ok_or(Served::OutputLimit)?;
            Ok(self
                .files
                .open(&mut *self.host, name, mode)
                .map(|descriptor| encode(descriptor.into())))
        })?;
        Ok(decode(&reply?) as u32)
    }

    /// Closes a file. The three streams are the caller's, and stay open.
    pub fn close(&mut self, descriptor: u32) -> Result<(), Failure> {
        if descriptor > 2 {
            self.bytes(|files, _| files.close(descriptor).map(|()| Vec::new()))?;
        }
        Ok(())
    }

    /// Moves by `offset` from the start, the present position or the end, as `whence` counts them.
    pub fn seek(&mut self, descriptor: u32, offset: i64, whence: i32) -> Result<u64, Failure> {
        let to = match whence {
            _ if descriptor <= 2 => Err(Errno::NotSeekable),
            0 => offset.try_into().map(SeekFrom::Start).map_err(|_| Errno::Invalid),
            1 => Ok(SeekFrom::Current(offset)),
            2 => Ok(SeekFrom::End(offset)),
            _ => Err(Errno::Invalid),
        }?;
        self.number(|files, _| files.seek(descriptor, to))
    }

    /// The size of an open file.
    pub fn size(&mut self, descriptor: u32) -> Result<u64, Failure> {
        self.number(|files, _| files.size(descriptor))
    }

    pub fn size_of(&mut self, name: &str) -> Result<u64, Failure> {
        self.number(|files, host| files.for_guest(host.file_size(name)))
    }

    pub fn working_directory(&mut self) -> Result<Vec<u8>, Failure> {
        self.bytes(|files, host| files.for_guest(host.working_directory()))
    }

    pub fn time(&mut self, clock: Clock) -> Result<Duration, Failure> {
        self.number(|_, host| Ok(host.now(clock).as_nanos() as u64)).map(Duration::from_nanos)
    }

    pub fn random_bytes(&mut self, count: usize) -> Result<Vec<u8>, Failure> {
        self.bytes(|files, host| {
            let mut bytes = vec![0; count];
            files.for_guest(host.fill_random(&mut bytes)).map(|()| bytes)
        })
    }

    pub fn random_seed(&mut self) -> Result<u64, Failure> {
        self.random_bytes(size_of::<u64>()).map(|bytes| decode(&bytes))
    }

    /// Sleeps a little at a time, so that the run's limits are checked meanwhile.
    pub fn sleep(&mut self, duration: Duration) -> Result<(), Failure> {
        self.charge(WORK_BETWEEN_PAUSES);
        let reply = self.journal.ask(Origin::Elsewhere, || {
            self.console.flush()?;
            let now = self.host.now(Clock::Monotonic);
            let left = self.wake.get_or_insert(now.saturating_add(duration)).saturating_sub(now);
            self.host.sleep(left.min(LONGEST_WAIT));
            self.wake.take_if(|_| left <= LONGEST_WAIT).ok_or(Served::Waiting)?;
            Ok(Ok(Vec::new()))
        })?;
        Ok(reply.map(drop)?)
    }

    /// The journal's answer, or else that of `live`.
    fn bytes(
        &mut self,
        live: impl FnOnce(&mut Files, &mut dyn Host) -> Reply,
    ) -> Result<Vec<u8>, Failure> {
        self.charge(FILE_COST);
        let ask = || Ok(live(&mut self.files, &mut *self.host));
        let bytes = self.journal.ask(Origin::Elsewhere, ask)??;
        self.charge(bytes.len());
        Ok(bytes)
    }

    fn number(
        &mut self,
        live: impl FnOnce(&mut Files, &mut dyn Host) -> Result<u64, Errno>,
    ) -> Result<u64, Failure> {
        self.bytes(|files, host| live(files, host).map(encode)).map(|bytes| decode(&bytes))
    }
}

fn encode(number: u64) -> Vec<u8> {
    number.to_le_bytes().into()
}

fn decode(bytes: &[u8]) -> u64 {
    bytes.try_into().map_or(0, u64::from_le_bytes)
}
