//! The guest's outside world: how it starts, and the calls that it makes.
//!
//! Each table of calls (`linux`, `rars`, `ripes`, `venus`, `venus164`, `riscemu`) reads a call's
//! arguments and gives its result. What follows from the guest's own actions, such as the break, is
//! part of a snapshot. Everything else is a request to the [`Host`] or the console, whose answers
//! are journalled, so that a replay performs no I/O.

mod allocator;
mod arguments;
mod board;
mod call;
pub(crate) mod console;
mod dialogs;
mod errno;
mod failing;
mod files;
mod float_text;
mod fpgrars;
mod host;
mod input;
mod java_random;
mod journal;
mod journalled;
mod linux;
mod rars;
mod record;
mod ripes;
mod riscemu;
mod semihosting;
mod space;
mod start;
mod streams;
#[cfg(test)]
mod tests;
mod venus;
mod venus164;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::num::NonZero;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rvkit_isa::calls::CallTable;
use rvkit_isa::{Address, Dialect};

pub use crate::hart::CallError;
use crate::hart::{Cpu, Cycle, DEFAULT_CLOCK};
use crate::memory::Memory;
use allocator::Allocator;
use board::Peripherals;
pub use board::{
    Bitmap, Board, Display, FileError, Indicators, Keys, MAX_DISPLAY_SIDE, Panel, Picture,
    PixelFormat,
};
use call::{Call, Stop};
pub use failing::{Failing, Service};
#[cfg(not(target_family = "wasm"))]
pub use host::NativeHost;
pub use host::{Clock, File, FileAccess, Host, MemoryHost};
use input::Input;
use java_random::JavaRandom;
use journal::Position;
use journalled::JournalledHost;
pub use record::{CallRecord, HeapChange};
use space::Space;
pub use streams::{Capture, Feed, Streams};

/// What a guest is given, and how much it may take.
#[derive(Clone, Debug)]
pub struct Options {
    /// The program's name, then its arguments.
    pub args: Vec<OsString>,
    /// With [`System::new`], the guest opens files only beneath these. The first is its working
    /// directory.
    pub directories: Vec<PathBuf>,
    /// The bytes of heap and mappings past which `brk`, `sbrk` and `mmap` fail.
    pub max_memory: u64,
    /// The bytes, to the console and to files together, past which the run ends.
    pub max_output: Option<u64>,
    pub max_open_files: usize,
    /// The size of the stack in bytes.
    pub stack_size: u32,
    /// The traps and devices, if they are not to be inferred from the program.
    pub board: Option<Board>,
    /// A bitmap display, in place of any that the board has.
    pub display: Option<Bitmap>,
    /// What the input devices are given, in place of standard input.
    pub keys: Option<Keys>,
    /// Cycles in a second of virtual time.
    pub clock: NonZero<u64>,
    /// Whether a person is at the console. Only then do a teaching tool's calls keep to the wall
    /// clock.
    pub is_live: bool,
    pub failing: Failing,
}

impl Default for Options {
    /// No arguments and no files, with 1 GiB of heap and Linux's 8 MiB of stack.
    fn default() -> Options {
        Options {
            args: Vec::new(),
            directories: Vec::new(),
            max_memory: 1 << 30,
            max_output: None,
            max_open_files: 256,
            stack_size: rvkit_isa::boot::STACK_SIZE,
            board: None,
            display: None,
            keys: None,
            clock: DEFAULT_CLOCK,
            is_live: false,
            failing: Failing::default(),
        }
    }
}

/// How a call ended. Only after `Continue` and `Exit` has it been made; otherwise it may be made
/// again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Served {
    Continue,
    Exit(u8),
    /// The call needs input that the caller has yet to supply.
    Blocked,
    /// Time has passed. Check the run's limits, then call again.
    Waiting,
    OutputLimit,
    /// Output cannot be written: [`System::output_failure`] says why.
    ClosedPipe,
}

/// Serves a guest's system calls and environment calls.
pub struct System {
    options: Options,
    dialect: Dialect,
    /// The code whose calls are Linux's, in a program of a teaching dialect.
    linux_code: Vec<Range<Address>>,
    null_guard: Range<Address>,
    board: Board,
    display: Option<Display>,
    end_of_code: Option<Address>,
    load_expiry: Cycle,
    host: JournalledHost,
    state: State,
    last_call: CallRecord,
}

/// A [`System`] at one moment. It is cheap to take and to clone.
#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    state: State,
    position: Position,
}

/// What calls have changed, apart from registers, memory and the host.
#[derive(Clone, Debug, Default)]
struct State {
    space: Space,
    input: Input,
    console_bytes: u64,
    failing: Failing,
    allocator: Arc<Allocator>,
    generators: Arc<BTreeMap<i32, JavaRandom>>,
    line: venus164::LineBuffer,
    /// The handler of each signal that has been given one.
    signal_actions: BTreeMap<i32, u64>,
    /// The board's devices, if it has any that do more than show memory.
    peripherals: Option<Box<Peripherals>>,
    next_event: Cycle,
    /// Whether the program has used a timer or the keys.
    keeps_time: bool,
    /// Whether a device has looked for a key on standard input.
    reads_keys: bool,
    /// The time since 1970 at which virtual time began, once that has been asked.
    epoch: Option<Duration>,
    semihosting: semihosting::Session,
    /// Whether the dialog that is waiting for its reply has been shown.
    has_prompted: bool,
}

impl System {
    /// A system on this computer's own host: the native one, or in a browser an empty one in
    /// memory.
    pub fn new(options: Options, streams: Streams) -> System {
        #[cfg(not(target_family = "wasm"))]
        let host = NativeHost::new(options.directories.clone());
        #[cfg(target_family = "wasm")]
        let host = MemoryHost::default();
        System::with_host(options, streams, Box::new(host))
    }

    pub fn with_host(options: Options, streams: Streams, host: Box<dyn Host>) -> System {
        System {
            host: JournalledHost::new(&options, streams, host),
            state: State { failing: options.failing, ..State::default() },
            options,
            dialect: Dialect::default(),
            linux_code: Vec::new(),
            null_guard: 0..0,
            board: Board::none(),
            display: None,
            end_of_code: None,
            load_expiry: 0,
            last_call: CallRecord::default(),
        }
    }

    /// Serves the `ecall` at `cpu.pc`, and leaves the pc there.
    pub(crate) fn call(&mut self, cpu: &mut Cpu, memory: &mut Memory) -> Result<Served, CallError> {
        if self.host.is_due_a_pause() {
            return Ok(Served::Waiting);
        }
        let dialect = self.dialect_at(cpu.pc);
        // A number with bits in its upper half is no call, and must not be taken for its lower
        // half.
        let number = cpu.value(dialect.call_register()).try_into().unwrap_or(u32::MAX);
        self.last_call.begin(dialect, number);
        // Only a teaching call can fail after it has consumed something.
        let before =
            dialect.is_teaching().then(|| (self.host.journal.position(), self.state.input.clone()));
        let (host, state, record) = (&mut self.host, &mut self.state, &mut self.last_call);
        let call = &mut Call { cpu, memory, host, state, record };
        let answer = match dialect.calls() {
            CallTable::Linux => linux::answer(call),
            CallTable::Rars if self.board.serves_fpgrars_calls() => {
                fpgrars::answer(call, self.display)
            }
            CallTable::Rars => rars::answer(call),
            CallTable::Ripes => ripes::answer(call),
            CallTable::Venus => venus::answer(call),
            CallTable::Venus164 => venus164::answer(call),
            CallTable::Riscemu => riscemu::answer(call),
        };
        match call.finish(answer) {
            Ok(()) => Ok(Served::Continue),
            Err(Stop::Served(served)) => Ok(served),
            Err(Stop::Error(error)) => {
                // The call is not retired, so making it again must give the same error.
                if let Some((position, input)) = before {
                    self.host.journal.seek(position);
                    self.state.input = input;
                }
                Err(*error)
            }
        }
    }

    /// The buffers of the guest's streams, for the run to flush.
    pub(crate) fn console(&mut self) -> &mut console::Console {
        &mut self.host.console
    }

    /// The first error of a call on a file that was the host's fault and not the guest's, such as a
    /// full disk. The guest was only told that its call failed.
    pub fn host_failure(&self) -> Option<&io::Error> {
        self.host.failure()
    }

    /// Why output could not be written, such as a closed pipe or a full disk.
    pub fn output_failure(&self) -> Option<&io::Error> {
        self.host.console.failure()
    }

    /// What the latest call used and did. It is right in a replay too.
    pub fn last_call(&self) -> &CallRecord {
        &self.last_call
    }

    /// The heap, from its start to the break.
    pub fn heap(&self) -> Range<u32> {
        self.state.space.heap()
    }

    /// The addresses that the stack may use.
    pub fn stack(&self) -> Range<u32> {
        self.state.space.stack()
    }

    /// The bytes written to standard output and standard error up to this point of the run.
    pub fn output_len(&self) -> u64 {
        self.state.console_bytes
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        Snapshot { state: self.state.clone(), position: self.host.journal.position() }
    }

    /// Moves to `snapshot`. Calls that have been made before are then answered from the journal.
    pub(crate) fn restore(&mut self, snapshot: &Snapshot) {
        self.state = snapshot.state.clone();
        self.host.journal.seek(snapshot.position);
    }

    /// Makes every call from here on a live one. Input that the lost future read is read again.
    pub(crate) fn discard_future(&mut self) {
        let unread = self.host.journal.discard_future();
        self.host.console.unread(unread);
    }

    /// Drops the journal before this point. Earlier snapshots must not be restored afterwards.
    pub(crate) fn forget_past(&mut self) {
        self.host.journal.forget_past();
    }

    /// The memory that the journal takes.
    pub fn journal_bytes(&self) -> usize {
        self.host.journal.bytes()
    }
}
