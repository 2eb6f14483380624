//! Cutting a run into slices, and keeping a program that a person watches to the wall clock.
//!
//! A worker that waits can take no message, so nothing here waits. The run pauses instead, and the
//! page asks for the next slice when it is due.

use std::collections::BTreeSet;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use rvkit_debug::Pace;
use rvkit_sim::system::{Clock, File, FileAccess, Host, MemoryHost};
use rvkit_sim::{State, Viewer};

/// The wall time after which a run pauses.
const SLICE: Duration = Duration::from_millis(30);

/// The guest's host and its viewer. Clones share everything.
#[derive(Clone)]
pub struct Pacer {
    pub pause: Arc<AtomicBool>,
    pub files: MemoryHost,
    shared: Arc<Mutex<Shared>>,
    started: Duration,
    is_live: bool,
}

#[derive(Default)]
struct Shared {
    /// When the present slice must end, and when the next is due.
    deadline: Duration,
    due: Duration,
    pace: Pace,
    /// Steps before this one are being replayed, which is never held up.
    first_new_step: u64,
    /// The files that the guest has opened to write.
    written: BTreeSet<String>,
}

/// The time since 1970.
fn now() -> Duration {
    cfg_select! {
        target_family = "wasm" => Duration::from_secs_f64(crate::boundary::now() / 1e3),
        _ => std::time::UNIX_EPOCH.elapsed().unwrap_or_default(),
    }
}

impl Pacer {
    /// With no person at the console, it only cuts slices. There are none before the first is
    /// begun.
    pub fn new(is_live: bool) -> Pacer {
        let started = now();
        let shared = Shared { deadline: Duration::MAX, ..Shared::default() };
        Pacer {
            pause: Arc::default(),
            files: MemoryHost::new(started, started.as_micros() as u64),
            shared: Arc::new(shared.into()),
            started,
            is_live,
        }
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().expect("a panic ends the module")
    }

    pub fn begin_slice(&self) {
        self.shared().deadline = now() + SLICE;
        self.pause.store(false, Ordering::Relaxed);
    }

    /// Starts the clocks afresh, for a run that has stood still.
    pub fn begin_motion(&self, furthest_step: u64) {
        let mut shared = self.shared();
        (shared.pace, shared.first_new_step) = (Pace::default(), furthest_step);
        shared.due = Duration::ZERO;
    }

    /// How long it is until the next slice is due.
    pub fn wait(&self) -> Duration {
        self.shared().due.saturating_sub(now())
    }

    pub fn written(&self) -> Vec<String> {
        self.shared().written.iter().cloned().collect()
    }

    fn pause_for(&self, duration: Duration) {
        let mut shared = self.shared();
        shared.due = shared.due.max(now() + duration);
        self.pause.store(true, Ordering::Relaxed);
    }
}

impl Viewer for Pacer {
    fn show(&mut self, State { cpu, system, .. }: &State<'_>) -> bool {
        let (now, mut shared) = (now(), self.shared());
        let is_paced = self.is_live && system.keeps_time() && cpu.retired >= shared.first_new_step;
        let lead = if is_paced { shared.pace.lead(now, cpu.time()) } else { Duration::ZERO };
        let is_over = now >= shared.deadline;
        drop(shared);
        if is_over || !lead.is_zero() {
            self.pause_for(lead);
        }
        true
    }

    fn finish(&mut self, _: &State<'_>) {}
}

impl Host for Pacer {
    fn open(&mut self, name: &str, access: FileAccess) -> io::Result<Box<dyn File>> {
        let file = self.files.open(name, access)?;
        self.shared().written.extend(access.write.then(|| name.to_owned()));
        Ok(file)
    }

    fn file_size(&mut self, name: &str) -> io::Result<u64> {
        self.files.file_size(name)
    }

    fn working_directory(&mut self) -> io::Result<Vec<u8>> {
        self.files.working_directory()
    }

    fn now(&mut self, clock: Clock) -> Duration {
        now().saturating_sub(if clock == Clock::Real { Duration::ZERO } else { self.started })
    }

    fn sleep(&mut self, duration: Duration) {
        self.pause_for(duration);
    }

    fn fill_random(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        self.files.fill_random(bytes)
    }
}
