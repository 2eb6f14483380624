//! A stub for gdb's remote protocol, over the same debugger as the terminal's.

use std::io;

use std::rc::Rc;

use gdbstub::arch::{Arch, Registers};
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
use gdbstub::target::{Target, TargetError, TargetResult};
use rvkit_isa::Reg;
use rvkit_sim::{Edit, Machine};

use crate::Program;
use crate::debugger::{
    Debugger, Direction, Launch, Motion, Reply, Stop, Supervisor, Trigger, Watched,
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

type StopReason = SingleThreadStopReason<u32>;

impl Stub {
    fn obey(&mut self, connection: &mut Connection) -> Option<StopReason> {
        struct Listener<'a>(&'a mut Connection);
        impl Supervisor for Listener<'_> {
            fn interrupts(&mut self) -> bool {
                !matches!(ConnectionExt::peek(self.0), Ok(None))
            }
        }
        let (direction, motion) = self.order.clone();
        self.debugger.go(direction, motion, &mut Listener(connection));
        Some(match self.debugger.stop().clone() {
            Stop::Interrupted => return None,
            Stop::Start => StopReason::ReplayLog { tid: None, pos: ReplayLogPosition::Begin },
            Stop::Arrived | Stop::Returned | Stop::Blocked => StopReason::DoneStep,
            Stop::Ebreak => StopReason::Signal(Signal::SIGTRAP),
            Stop::Point(number, _) => self.point_reason(number, direction),
            Stop::Problem(report) => {
                StopReason::Signal(report.signal.map_or(Signal::SIGABRT, gdb_signal))
            }
            Stop::Exited(status, _) => StopReason::Exited(status),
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
        StopReason::Watch { tid: (), kind, addr: range.start }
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

fn watch_trigger(address: u32, size: u32, kind: WatchKind) -> Trigger {
    let watched = Watched::Memory(address..address.saturating_add(size));
    match kind {
        WatchKind::Write => Trigger::Write(watched),
        WatchKind::Read => Trigger::Read(watched),
        WatchKind::ReadWrite => Trigger::Access(watched),
    }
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
    type Arch = Rv32;
    type Error = io::Error;

    fn base_ops(&mut self) -> BaseOps<'_, Rv32, io::Error> {
        BaseOps::SingleThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_monitor_cmd(&mut self) -> Option<MonitorCmdOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadBase for Stub {
    fn read_registers(&mut self, registers: &mut Rv32) -> TargetResult<(), Self> {
        let cpu = self.debugger.machine().cpu();
        *registers = Rv32 { x: cpu.words(), pc: cpu.pc };
        Ok(())
    }

    fn write_registers(&mut self, registers: &Rv32) -> TargetResult<(), Self> {
        let cpu = self.debugger.machine().cpu().clone();
        let mut changed =
            Reg::all().skip(1).filter(|&reg| cpu.reg(reg) != registers.x[reg.index()]);
        changed
            .try_for_each(|reg| self.edit(&Edit::Register(reg, registers.x[reg.index()].into())))?;
        if cpu.pc == registers.pc { Ok(()) } else { self.edit(&Edit::Pc(registers.pc)) }
    }

    fn read_addrs(&mut self, start: u32, bytes: &mut [u8]) -> TargetResult<usize, Self> {
        let memory = self.debugger.machine().memory();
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

    fn write_addrs(&mut self, start: u32, bytes: &[u8]) -> TargetResult<(), Self> {
        if bytes.is_empty() { Ok(()) } else { self.edit(&Edit::Memory(start, bytes.to_vec())) }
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
    fn add_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        self.add(Trigger::Arrive(vec![address]))
    }

    fn remove_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        self.remove(&Trigger::Arrive(vec![address]))
    }
}

impl HwWatchpoint for Stub {
    fn add_hw_watchpoint(
        &mut self,
        address: u32,
        size: u32,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        self.add(watch_trigger(address, size, kind))
    }

    fn remove_hw_watchpoint(
        &mut self,
        address: u32,
        size: u32,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        self.remove(&watch_trigger(address, size, kind))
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

/// The architecture, and its registers in gdb's order.
#[derive(Clone, Debug, Default, PartialEq)]
struct Rv32 {
    x: [u32; 32],
    pc: u32,
}

impl Arch for Rv32 {
    type Usize = u32;
    type Registers = Self;
    type BreakpointKind = usize;
    type RegId = ();

    fn target_description_xml() -> Option<&'static str> {
        static XML: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
            let register = |name: &str| {
                let kind = match name {
                    "pc" | "ra" => "code_ptr",
                    "sp" | "gp" | "tp" => "data_ptr",
                    _ => "int",
                };
                format!(r#"<reg name="{name}" bitsize="32" type="{kind}"/>"#)
            };
            let registers: String = Reg::all().map(Reg::name).chain(["pc"]).map(register).collect();
            format!(
                r#"<target version="1.0"><architecture>riscv:rv32</architecture><feature name="org.gnu.gdb.riscv.cpu">{registers}</feature></target>"#
            )
        });
        Some(&XML)
    }
}

impl Registers for Rv32 {
    type ProgramCounter = u32;

    fn pc(&self) -> u32 {
        self.pc
    }

    fn gdb_serialize(&self, write_byte: impl FnMut(Option<u8>)) {
        self.x
            .iter()
            .chain([&self.pc])
            .flat_map(|word| word.to_le_bytes())
            .map(Some)
            .for_each(write_byte);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> Result<(), ()> {
        let words: &[[u8; 4]; 33] = bytes.as_chunks().0.try_into().map_err(drop)?;
        let [x @ .., pc] = words.map(u32::from_le_bytes);
        *self = Self { x, pc };
        Ok(())
    }
}
