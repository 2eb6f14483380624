//! A stub for gdb's remote protocol, over the same debugger as the terminal's.

mod registers;

use std::io;
use std::rc::Rc;

use gdbstub::common::Signal;
use gdbstub::conn::ConnectionExt;
use gdbstub::stub::run_blocking::{BlockingEventLoop, Event, WaitForStopReasonError};
use gdbstub::stub::{DisconnectReason, GdbStub, SingleThreadStopReason};
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::reverse_exec::{
    ReplayLogPosition, ReverseCont, ReverseContOps, ReverseStep, ReverseStepOps,
};
use gdbstub::target::ext::base::singlethread::{
    SingleThreadBase, SingleThreadResume, SingleThreadResumeOps, SingleThreadSingleStep,
    SingleThreadSingleStepOps,
};
use gdbstub::target::ext::breakpoints::{
    Breakpoints, BreakpointsOps, HwWatchpoint, HwWatchpointOps, SwBreakpoint, SwBreakpointOps,
    WatchKind,
};
use gdbstub::target::ext::monitor_cmd::{ConsoleOutput, MonitorCmd, MonitorCmdOps, outputln};
use gdbstub::target::ext::target_description_xml_override::{
    TargetDescriptionXmlOverride, TargetDescriptionXmlOverrideOps,
};
use gdbstub::target::{Target, TargetError, TargetResult};
use rvkit_sim::{Edit, Machine};

use self::registers::{RegisterBytes, RiscV};
use crate::Program;
use crate::debugger::{
    Debugger, Direction, Launch, Motion, MotionListener, Reply, Stop, Trigger, Watched,
};

/// How a session with gdb ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disconnect {
    /// The guest has exited, or gdb has left it to run on.
    Released,
    /// gdb has killed it.
    Killed,
}

/// A link to gdb, such as a `TcpStream`.
pub type Connection = Box<dyn ConnectionExt<Error = io::Error>>;

/// Lets the gdb at the other end of `connection` drive `machine`, which has run nothing yet.
/// A problem that the checks find stops it with `SIGABRT`, unless `launch` says otherwise.
pub fn serve(
    program: Rc<Program>,
    machine: Machine,
    launch: Launch,
    connection: Connection,
) -> io::Result<(Machine, Disconnect)> {
    let debugger = Debugger::attach(program, machine, launch);
    let mut stub = Stub { debugger, order: (Direction::Forward, Motion::Continue) };
    let disconnect = match GdbStub::new(connection).run_blocking::<Stub>(&mut stub) {
        Ok(DisconnectReason::Kill) => Disconnect::Killed,
        Ok(_) => Disconnect::Released,
        Err(error) => return Err(io::Error::other(error.to_string())),
    };
    Ok((stub.debugger.into_machine(), disconnect))
}

struct Stub {
    debugger: Debugger,
    /// What gdb has asked for, to be carried out while its connection is watched.
    order: (Direction, Motion),
}

type StopReason = SingleThreadStopReason<u64>;

impl Stub {
    fn obey(&mut self, connection: &mut Connection) -> Option<StopReason> {
        struct Listener<'a>(&'a mut Connection);
        impl MotionListener for Listener<'_> {
            fn interrupts(&mut self) -> bool {
                !matches!(ConnectionExt::peek(self.0), Ok(None))
            }
        }
        let (direction, motion) = self.order.clone();
        self.debugger.go(direction, motion, &mut Listener(connection));
        Some(match self.debugger.stop().clone() {
            Stop::Interrupted | Stop::Paused => return None,
            Stop::Start => StopReason::ReplayLog { tid: None, pos: ReplayLogPosition::Begin },
            Stop::Arrived | Stop::Returned | Stop::Blocked => StopReason::DoneStep,
            Stop::Ebreak | Stop::Asleep => StopReason::Signal(Signal::SIGTRAP),
            Stop::Point(number, _) => self.point_reason(number, direction),
            Stop::Problem(report) => {
                StopReason::Signal(report.signal.map_or(Signal::SIGABRT, gdb_signal))
            }
            Stop::Exited(status, _) => StopReason::Exited(status),
            Stop::CaseEnded => StopReason::Exited(0),
            Stop::OutputEnded => StopReason::Terminated(Signal::SIGPIPE),
        })
    }

    /// On RISC-V gdb expects a watchpoint to stop short of the access, and steps over it itself.
    fn point_reason(&mut self, number: u32, direction: Direction) -> StopReason {
        let point = self.debugger.points().iter().find(|point| point.number == number);
        let (kind, range) = match point.map(|point| point.trigger.clone()) {
            Some(Trigger::Write(Watched::Memory(range))) => (WatchKind::Write, range),
            Some(Trigger::Read(Watched::Memory(range))) => (WatchKind::Read, range),
            Some(Trigger::Access(Watched::Memory(range))) => (WatchKind::ReadWrite, range),
            _ => return StopReason::SwBreak(()),
        };
        let step = self.debugger.step();
        self.debugger
            .go_to_step(if direction == Direction::Forward { step - 1 } else { step + 1 }, &mut ());
        StopReason::Watch { tid: (), kind, addr: range.start.into() }
    }

    fn order(&mut self, direction: Direction, motion: Motion) -> io::Result<()> {
        self.order = (direction, motion);
        Ok(())
    }

    fn edit(&mut self, edit: &Edit) -> TargetResult<(), Self> {
        self.debugger.edit(edit).map_err(|_| TargetError::NonFatal)
    }

    fn add(&mut self, trigger: Trigger) -> TargetResult<bool, Self> {
        self.debugger.add_point(trigger, "");
        Ok(true)
    }

    fn remove(&mut self, trigger: &Trigger) -> TargetResult<bool, Self> {
        Ok(self.debugger.remove_points(|point| point.trigger == *trigger))
    }
}

/// gdb numbers most signals as Linux does.
fn gdb_signal(linux: u8) -> Signal {
    const LINUX_SIGSYS: u8 = 31;
    if linux == LINUX_SIGSYS { Signal::SIGSYS } else { Signal(linux) }
}

/// The guest has no memory above 4 GiB.
fn narrow(address: u64) -> TargetResult<u32, Stub> {
    address.try_into().map_err(|_| TargetError::NonFatal)
}

fn watch_trigger(address: u64, size: u64, kind: WatchKind) -> TargetResult<Trigger, Stub> {
    let watched = Watched::Memory(narrow(address)?..narrow(address)?.saturating_add(narrow(size)?));
    Ok(match kind {
        WatchKind::Write => Trigger::Write(watched),
        WatchKind::Read => Trigger::Read(watched),
        WatchKind::ReadWrite => Trigger::Access(watched),
    })
}

impl BlockingEventLoop for Stub {
    type Target = Self;
    type Connection = Connection;
    type StopReason = StopReason;

    fn wait_for_stop_reason(
        stub: &mut Self,
        connection: &mut Connection,
    ) -> Result<Event<StopReason>, WaitForStopReasonError<io::Error, io::Error>> {
        match stub.obey(connection) {
            Some(reason) => Ok(Event::TargetStopped(reason)),
            None => connection
                .read()
                .map(Event::IncomingData)
                .map_err(WaitForStopReasonError::Connection),
        }
    }

    fn on_interrupt(_: &mut Self) -> io::Result<Option<StopReason>> {
        Ok(Some(StopReason::Signal(Signal::SIGINT)))
    }
}

impl Target for Stub {
    type Arch = RiscV;
    type Error = io::Error;

    fn base_ops(&mut self) -> BaseOps<'_, RiscV, io::Error> {
        BaseOps::SingleThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_target_description_xml_override(
        &mut self,
    ) -> Option<TargetDescriptionXmlOverrideOps<'_, Self>> {
        Some(self)
    }

    fn support_monitor_cmd(&mut self) -> Option<MonitorCmdOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadBase for Stub {
    fn read_registers(&mut self, registers: &mut RegisterBytes) -> TargetResult<(), Self> {
        *registers = RegisterBytes::of(self.debugger.machine().cpu());
        Ok(())
    }

    fn write_registers(&mut self, registers: &RegisterBytes) -> TargetResult<(), Self> {
        let edits = registers.edits(self.debugger.machine().cpu()).ok_or(TargetError::NonFatal)?;
        edits.iter().try_for_each(|edit| self.edit(edit))
    }

    fn read_addrs(&mut self, start: u64, bytes: &mut [u8]) -> TargetResult<usize, Self> {
        let (start, memory) = (narrow(start)?, self.debugger.machine().memory());
        let readable = memory
            .read(start, bytes)
            .map_or_else(|bad| bad.address.wrapping_sub(start) as usize, |()| bytes.len());
        memory
            .read(start, &mut bytes[..readable])
            .ok()
            .filter(|()| readable > 0)
            .map(|()| readable)
            .ok_or(TargetError::NonFatal)
    }

    fn write_addrs(&mut self, start: u64, bytes: &[u8]) -> TargetResult<(), Self> {
        if bytes.is_empty() {
            Ok(())
        } else {
            self.edit(&Edit::Memory(narrow(start)?, bytes.to_vec()))
        }
    }

    fn support_resume(&mut self) -> Option<SingleThreadResumeOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadResume for Stub {
    fn resume(&mut self, _: Option<Signal>) -> io::Result<()> {
        self.order(Direction::Forward, Motion::Continue)
    }

    fn support_single_step(&mut self) -> Option<SingleThreadSingleStepOps<'_, Self>> {
        Some(self)
    }

    fn support_reverse_step(&mut self) -> Option<ReverseStepOps<'_, (), Self>> {
        Some(self)
    }

    fn support_reverse_cont(&mut self) -> Option<ReverseContOps<'_, (), Self>> {
        Some(self)
    }
}

impl SingleThreadSingleStep for Stub {
    fn step(&mut self, _: Option<Signal>) -> io::Result<()> {
        self.order(Direction::Forward, Motion::Instruction)
    }
}

impl ReverseStep<()> for Stub {
    fn reverse_step(&mut self, (): ()) -> io::Result<()> {
        self.order(Direction::Backward, Motion::Instruction)
    }
}

impl ReverseCont<()> for Stub {
    fn reverse_cont(&mut self) -> io::Result<()> {
        self.order(Direction::Backward, Motion::Continue)
    }
}

impl Breakpoints for Stub {
    fn support_sw_breakpoint(&mut self) -> Option<SwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_watchpoint(&mut self) -> Option<HwWatchpointOps<'_, Self>> {
        Some(self)
    }
}

impl SwBreakpoint for Stub {
    fn add_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.add(Trigger::Arrive(vec![narrow(address)?]))
    }

    fn remove_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.remove(&Trigger::Arrive(vec![narrow(address)?]))
    }
}

impl HwWatchpoint for Stub {
    fn add_hw_watchpoint(
        &mut self,
        address: u64,
        size: u64,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        self.add(watch_trigger(address, size, kind)?)
    }

    fn remove_hw_watchpoint(
        &mut self,
        address: u64,
        size: u64,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        self.remove(&watch_trigger(address, size, kind)?)
    }
}

impl MonitorCmd for Stub {
    /// gdb would not know of a motion or an edit, so only the commands that look are offered.
    fn handle_monitor_cmd(&mut self, command: &[u8], mut out: ConsoleOutput<'_>) -> io::Result<()> {
        let command = String::from_utf8_lossy(command);
        let text = match command.split([' ', '/']).next() {
            Some("why") => self.debugger.describe_stop(),
            Some("info" | "print" | "bt") => match self.debugger.execute(&command, &mut ()) {
                Ok(Reply::Text(text)) | Err(text) => text,
                Ok(_) => String::new(),
            },
            _ => "The monitor commands are why, bt, print EXPR and info TOPIC.".to_owned(),
        };
        outputln!(out, "{text}");
        Ok(())
    }
}

impl TargetDescriptionXmlOverride for Stub {
    fn target_description_xml(
        &self,
        _annex: &[u8],
        offset: u64,
        length: usize,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let xml = registers::description(self.debugger.machine().cpu().xlen());
        let rest = xml.as_bytes().get(offset as usize..).unwrap_or_default();
        let count = rest.len().min(length).min(buffer.len());
        buffer[..count].copy_from_slice(&rest[..count]);
        Ok(count)
    }
}
