//! Every request that a guest can make of the host. Each goes through the journal.

use std::io::SeekFrom;
use std::time::{Duration, Instant, SystemTime};

use super::call::Failure;
use super::console::{Channel, Console, Need};
use super::errno::Errno;
use super::files::{Files, Mode, OpenFile};
use super::journal::{Journal, Origin, Reply};
use super::streams::{PATIENCE, Streams};
use super::{Options, Served};

/// What a file operation costs in bytes: as work, and against the output limit if it may create
/// a file.
const FILE_COST: usize = 4096;

/// The bytes that calls may move before the run's limits are checked. A count of instructions
/// says nothing of that time.
const WORK_BETWEEN_PAUSES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Clock {
    /// Since 1970.
    Real,
    /// Since the run began.
    Monotonic,
}

pub(super) struct Host {
    pub journal: Journal,
    pub console: Console,
    files: Files,
    /// The output that is still allowed.
    allowance: u64,
    work: usize,
    started: Instant,
    /// The end of the sleep in progress.
    wake: Option<Instant>,
}

impl Host {
    pub fn new(options: &Options, streams: Streams) -> Host {
        Host {
            journal: Journal::default(),
            console: Console::new(streams),
            files: Files::new(options.directories.clone(), options.max_open_files),
            allowance: options.max_output.unwrap_or(u64::MAX),
            work: 0,
            started: Instant::now(),
            wake: None,
        }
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
            let fitting = &bytes[..self.allowance.min(bytes.len() as u64) as usize];
            let written = match descriptor {
                1 => Ok(self.console.write(Channel::Stdout, fitting)?),
                2 => Ok(self.console.write(Channel::Stderr, fitting)?),
                _ => self.files.get(descriptor).and_then(|file| file.write(fitting)),
            };
            if written.is_ok() {
                self.allowance -= fitting.len() as u64;
                if fitting.len() < bytes.len() {
                    return Err(Served::OutputLimit);
                }
            }
            Ok(written.map(|()| Vec::new()))
        })?;
        Ok(reply.map(drop)?)
    }

    pub fn read_console(&mut self, need: Need) -> Result<Vec<u8>, Failure> {
        let live = || Ok(self.console.read(need)?.map_err(Errno::from));
        let bytes = self.journal.ask(Origin::Stdin, live)??;
        self.charge(bytes.len());
        Ok(bytes)
    }

    pub fn read_file(&mut self, descriptor: u32, most: usize) -> Result<Vec<u8>, Failure> {
        self.bytes(|files| files.get(descriptor)?.read(most))
    }

    pub fn open(&mut self, name: &[u8], mode: Mode) -> Result<u32, Failure> {
        self.charge(FILE_COST);
        let reply = self.journal.ask(Origin::Elsewhere, || {
            let cost = if mode.create { FILE_COST as u64 } else { 0 };
            self.allowance = self.allowance.checked_sub(cost).ok_or(Served::OutputLimit)?;
            Ok(self.files.open(name, mode).map(|descriptor| encode(descriptor.into())))
        })?;
        Ok(decode(&reply?) as u32)
    }

    /// Closes a file. The three streams are the caller's, and stay open.
    pub fn close(&mut self, descriptor: u32) -> Result<(), Failure> {
        if descriptor > 2 {
            self.bytes(|files| files.close(descriptor).map(|()| Vec::new()))?;
        }
        Ok(())
    }

    /// Moves by `offset` from the start, the present position or the end, as `whence` counts them.
    pub fn seek(&mut self, descriptor: u32, offset: i64, whence: u32) -> Result<u64, Failure> {
        let to = match whence {
            _ if descriptor <= 2 => Err(Errno::NotSeekable),
            0 => offset.try_into().map(SeekFrom::Start).map_err(|_| Errno::Invalid),
            1 => Ok(SeekFrom::Current(offset)),
            2 => Ok(SeekFrom::End(offset)),
            _ => Err(Errno::Invalid),
        }?;
        self.of_file(descriptor, |file| file.seek(to))
    }

    /// A number that `ask` finds out from an open file.
    pub fn of_file(
        &mut self,
        descriptor: u32,
        ask: impl FnOnce(&mut OpenFile) -> Result<u64, Errno>,
    ) -> Result<u64, Failure> {
        self.number(|files| ask(files.get(descriptor)?))
    }

    pub fn size_of(&mut self, name: &[u8]) -> Result<u64, Failure> {
        self.number(|files| files.size(name))
    }

    pub fn working_directory(&mut self) -> Result<Vec<u8>, Failure> {
        self.bytes(|files| Ok(files.working_directory()?.into_os_string().into_encoded_bytes()))
    }

    pub fn time(&mut self, clock: Clock) -> Result<Duration, Failure> {
        let elapsed = match clock {
            Clock::Real => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            Clock::Monotonic => self.started.elapsed(),
        };
        self.number(|_| Ok(elapsed.as_nanos() as u64)).map(Duration::from_nanos)
    }

    pub fn random_bytes(&mut self, count: usize) -> Result<Vec<u8>, Failure> {
        self.bytes(|_| {
            let mut bytes = vec![0; count];
            getrandom::fill(&mut bytes).map_err(|_| Errno::Io)?;
            Ok(bytes)
        })
    }

    pub fn random_seed(&mut self) -> Result<u64, Failure> {
        self.number(|_| getrandom::u64().map_err(|_| Errno::Io))
    }

    /// Sleeps a little at a time, so that the run's limits are checked meanwhile.
    pub fn sleep(&mut self, duration: Duration) -> Result<(), Failure> {
        self.charge(WORK_BETWEEN_PAUSES);
        let reply = self.journal.ask(Origin::Elsewhere, || {
            self.console.flush()?;
            let wake = *self.wake.get_or_insert_with(|| Instant::now() + duration);
            std::thread::sleep(PATIENCE.min(wake.saturating_duration_since(Instant::now())));
            self.wake.take_if(|wake| *wake <= Instant::now()).ok_or(Served::Waiting)?;
            Ok(Ok(Vec::new()))
        })?;
        Ok(reply.map(drop)?)
    }

    fn bytes(&mut self, live: impl FnOnce(&mut Files) -> Reply) -> Result<Vec<u8>, Failure> {
        self.charge(FILE_COST);
        let bytes = self.journal.ask(Origin::Elsewhere, || Ok(live(&mut self.files)))??;
        self.charge(bytes.len());
        Ok(bytes)
    }

    fn number(
        &mut self,
        live: impl FnOnce(&mut Files) -> Result<u64, Errno>,
    ) -> Result<u64, Failure> {
        self.bytes(|files| live(files).map(encode)).map(|bytes| decode(&bytes))
    }
}

fn encode(number: u64) -> Vec<u8> {
    number.to_le_bytes().into()
}

fn decode(bytes: &[u8]) -> u64 {
    bytes.try_into().map_or(0, u64::from_le_bytes)
}
