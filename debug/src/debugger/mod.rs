//! The debugger, with no terminal: a run that goes both ways, breakpoints, views of its state, and
//! gdb's commands.
//!
//! ```no_run
//! use rvkit_debug::Program;
//! use rvkit_debug::debugger::{Debugger, Launch};
//!
//! let image = rvkit_sim::Image::parse(std::fs::read("a.out")?)?;
//! let mut debugger = Debugger::new(Program::new(image, ()), Launch::default())?;
//! for command in ["break square", "continue", "reverse-step", "print a0"] {
//!     println!("{:?}", debugger.execute(command, &mut ())?);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assign;
mod board;
mod commands;
mod console;
mod cycles;
mod describe;
mod displays;
mod effect;
mod forward;
mod heap_view;
mod lines;
mod locations;
mod motion;
mod objects;
mod points;
mod prefilter;
mod print;
mod rewind;
mod script;
mod search;
mod views;
mod watched;

use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rvkit_isa::{Address, Arch, Inst, Reg};
use rvkit_sim::system::{self, Host, System};
use rvkit_sim::timing::{self, Timing};
use rvkit_sim::{Edit, FastStep, History, Image, LoadError, Machine, Observer, Step, Vlen};

use crate::Program;
use crate::eval::{Expression, Scope, Value, Values};
use crate::frames::{Frame, Stack};
use crate::report::Report;
use crate::track::{Settings, Tracker};
pub use commands::{COMMANDS, Command, Reply};
use console::Console;
pub use console::Input;
pub use heap_view::{BlockView, Referrer};
pub use motion::{Direction, Motion, MotionListener, Stop};
use points::Points;
pub use points::{Point, Trigger};
pub use script::{ScriptError, run_script};
pub use views::{Slot, VariableKind, VariableView};
pub use watched::Watched;

/// The debugger keeps the guest's output, so it ends a run that writes more than this.
const MAX_OUTPUT: u64 = 256 << 20;

/// How to start the program, at first and after each reload.
#[derive(Clone, Default)]
pub struct Launch {
    /// Its arguments, directories and limits.
    pub options: system::Options,
    /// Where its input comes from.
    pub input: Input,
    /// The width of its vector registers.
    pub vlen: Vlen,
    /// The pipeline to count cycles on, if any.
    pub timing: Option<timing::Config>,
    /// Whether a problem that the checks find does not stop it.
    pub unchecked: bool,
    /// How it is checked.
    pub checks: Settings,
    /// All that its machine runs, if that is not every extension.
    pub arch: Option<Arch>,
    /// Sets the machine up before its first instruction.
    pub prepare: Option<Prepare>,
    /// Makes its files, clock and random bytes, in place of this computer's.
    pub host: Option<Rc<dyn Fn() -> Box<dyn Host>>>,
    /// Once this is set, a motion soon returns as [`Stop::Paused`], to be resumed later.
    pub pause: Option<Arc<AtomicBool>>,
}

/// Puts a test case's registers and memory into a machine. If the case calls one function, it gives
/// the address that the function returns to.
pub type Prepare = Rc<dyn Fn(&Image, &mut Machine) -> Result<Option<Address>, String>>;

/// What observes the run, and goes back in time with it.
#[derive(Clone)]
struct Observers {
    tracker: Tracker,
    timing: Option<Box<Timing>>,
}

/// About how many times as long a run takes with the timing model.
const TIMING_SLOWDOWN: u64 = 8;

impl Observers {
    fn bytes_apart_from(&self, other: &Self) -> usize {
        self.tracker.bytes_apart_from(&other.tracker)
            + self.timing.as_deref().map_or(0, Timing::host_bytes)
    }
}

impl Observer for Observers {
    const HAS_FAST_PATH: bool = true;

    /// This is inlined into each of the interpreter's handlers. With the pipeline's model too they
    /// would spill registers, and run at less than half the speed even while it is off.
    #[inline(always)]
    fn retired_fast(&mut self, step: &FastStep) -> bool {
        self.timing.is_none() && self.tracker.retired_fast(step)
    }

    #[inline]
    fn retired(&mut self, step: &Step) -> ControlFlow<()> {
        (self.timing.as_deref_mut(), &mut self.tracker).retired(step)
    }

    fn trapped(&mut self, state: &rvkit_sim::State, trap: &rvkit_sim::Trap) -> ControlFlow<()> {
        self.tracker.trapped(state, trap)
    }
}

/// A program under the debugger.
pub struct Debugger {
    program: Rc<Program>,
    launch: Launch,
    history: History<Observers>,
    console: Console,
    points: Points,
    /// The step at which the user's own code starts.
    first_step: u64,
    /// Where the function that a test case calls returns to.
    return_address: Option<Address>,
    stop: Stop,
    /// What is left of the motion that is paused, or waiting for input.
    suspended: Option<motion::Leg>,
    /// The motions that are to follow a paused one.
    repeats: Option<motion::Repeats>,
    /// The frame that names are looked up in, counted from the innermost.
    selected: usize,
    /// How many cycles the present one is after the fetch of the last instruction that ran.
    cycles_into_step: u64,
    /// The registers before the last motion or edit.
    earlier: [u64; Reg::SCALARS],
    /// The expressions that are shown at every stop.
    displays: displays::Displays,
}

impl Debugger {
    /// Loads `program` and runs it to the first line of its own source.
    pub fn new(program: Program, launch: Launch) -> Result<Self, LoadError> {
        // The user may edit a file before it is first shown.
        program.source_files().for_each(|file| _ = program.source(file));
        let mut debugger = Self::at_entry(Rc::new(program), launch)?;
        debugger.skip_start_up();
        Ok(debugger)
    }

    fn at_entry(program: Rc<Program>, launch: Launch) -> Result<Self, LoadError> {
        let (console, streams) = Console::new(&launch.input);
        let options = system::Options {
            max_output: launch.options.max_output.or(Some(MAX_OUTPUT)),
            ..launch.options.clone()
        };
        let system = match &launch.host {
            Some(make) => System::with_host(options, streams, make()),
            None => System::new(options, streams),
        };
        let mut machine =
            Machine::new(&program.image, system)?.with_arch(launch.arch).with_vlen(launch.vlen);
        let prepared = launch.prepare.as_ref().map(|prepare| prepare(&program.image, &mut machine));
        let return_address = prepared.transpose().map_err(LoadError::Start)?.flatten();
        Ok(Self { console, return_address, ..Self::attach(program, machine, launch) })
    }

    /// Takes over a machine that has run nothing yet, and leaves it its own streams.
    pub(crate) fn attach(program: Rc<Program>, machine: Machine, launch: Launch) -> Self {
        let observers = Observers {
            tracker: Tracker::new(&program, &machine, &launch.checks),
            timing: launch.timing.map(|it| Timing::new(it).into()),
        };
        Self {
            earlier: *machine.cpu().registers(),
            history: History::new(machine, observers)
                .weighing(Observers::bytes_apart_from)
                .pausing_on(launch.pause.clone())
                .denser(if launch.timing.is_some() { TIMING_SLOWDOWN } else { 1 }),
            points: Points::new(&program),
            program,
            launch,
            console: Console::default(),
            first_step: 0,
            return_address: None,
            stop: Stop::Start,
            suspended: None,
            repeats: None,
            selected: 0,
            cycles_into_step: 0,
            displays: Default::default(),
        }
    }

    /// Starts again with a rebuilt program, keeping breakpoints and watchpoints. Returns a
    /// sentence for each that no longer has a place.
    pub fn reload(&mut self, program: Program) -> Result<Vec<String>, LoadError> {
        let old = std::mem::replace(self, Self::new(program, self.launch.clone())?);
        Ok(self.take_over_from(old))
    }

    /// Takes the points and the displays of a run of an earlier build. Returns a sentence for each
    /// point that no longer has a place.
    pub fn take_over_from(&mut self, old: Self) -> Vec<String> {
        self.displays = old.displays;
        self.adopt_points(old.points)
    }

    pub(crate) fn into_machine(self) -> Machine {
        self.history.into_machine()
    }

    /// The program.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The machine at the present step.
    pub fn machine(&self) -> &Machine {
        self.history.machine()
    }

    /// The instruction that is about to run, if there is one.
    pub fn next_instruction(&self) -> Option<Inst> {
        self.program.instruction(self.machine().memory(), self.machine().cpu().pc)
    }

    /// The calls, the heap and the unset values at the present step.
    pub fn tracker(&self) -> &Tracker {
        &self.history.tracker().tracker
    }

    /// The pipeline at the present step, if cycles are counted.
    pub fn timing(&self) -> Option<&Timing> {
        self.history.tracker().timing.as_deref()
    }

    /// How many instructions have run up to the present.
    pub fn step(&self) -> u64 {
        self.history.step()
    }

    /// The step at which the user's own code starts.
    pub fn first_step(&self) -> u64 {
        self.first_step
    }

    /// Whether [`run_freely`](Self::run_freely) has left the tracker behind, so that only the
    /// machine and its output are up to date. Going to a step mends that.
    pub fn is_ahead(&self) -> bool {
        self.history.is_ahead()
    }

    /// The furthest step that has been reached.
    pub fn furthest_step(&self) -> u64 {
        self.history.furthest_step()
    }

    /// The memory that going backwards takes, in bytes.
    pub fn history_bytes(&self) -> usize {
        self.history.bytes()
    }

    /// Why the run is where it is.
    pub fn stop(&self) -> &Stop {
        &self.stop
    }

    /// What has gone wrong here, if anything.
    pub fn report(&self) -> Option<&Report> {
        match &self.stop {
            Stop::Problem(report) | Stop::Exited(_, Some(report)) => Some(report),
            _ => None,
        }
    }

    /// The functions under way, innermost first, without rvkit's start-up code.
    pub fn frames(&self) -> impl Iterator<Item = Frame> {
        self.stack()
            .frames()
            .enumerate()
            .filter(|(index, it)| *index == 0 || it.depth > 0 || !self.program.is_runtime(it.pc))
            .map(|(_, it)| it)
    }

    /// The number of the frame that names are looked up in; 0 is the innermost.
    pub fn selected(&self) -> usize {
        self.selected
    }

    /// The frame that names are looked up in.
    pub fn frame(&self) -> Frame {
        self.frames().take(self.selected + 1).last().expect("a run always has a frame")
    }

    /// Chooses the frame that names are looked up in.
    pub fn select(&mut self, frame: usize) -> Result<(), String> {
        self.frames().nth(frame).ok_or("there is no such frame")?;
        self.selected = frame;
        Ok(())
    }

    /// Changes a register or memory at the present step, and discards the future.
    pub fn edit(&mut self, edit: &Edit) -> Result<(), String> {
        if self.machine().exit_status().is_some() {
            return Err("the program has exited; go back a step to change it".to_owned());
        }
        self.earlier = *self.machine().cpu().registers();
        let adjust = |Observers { tracker, .. }: &mut Observers| match *edit {
            Edit::Register(reg, word) => tracker.register_edited(reg, word),
            Edit::Memory(address, ref bytes) => {
                tracker.memory_edited(address..address.saturating_add(bytes.len() as u32))
            }
            Edit::Pc(_) => {}
        };
        self.history.edit(edit, adjust).map_err(|error| error.to_string())?;
        self.console.discard_after(self.step(), self.history.machine().system().output_len());
        self.first_step = self.first_step.min(self.step());
        (self.stop, self.suspended, self.repeats) = (Stop::Arrived, None, None);
        Ok(())
    }

    fn values(&self) -> Values<'_> {
        Values { info: &self.program.info, memory: self.machine().memory() }
    }

    fn scope<'a>(&'a self, frame: &'a Frame) -> Scope<'a> {
        Scope { values: self.values(), frame, stack: self.stack() }
    }

    fn stack(&self) -> Stack<'_> {
        Stack {
            program: &self.program,
            calls: self.tracker().calls(),
            cpu: self.machine().cpu(),
            memory: self.machine().memory(),
        }
    }

    fn parse(&self, text: &str) -> Result<Expression, String> {
        Expression::parse(text, &self.program.info.types)
    }

    /// The value of an expression in the selected frame.
    fn evaluate(&self, text: &str) -> Result<Value, String> {
        self.scope(&self.frame()).evaluate(&self.parse(text)?)
    }
}
