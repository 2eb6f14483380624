//! A program that is being run or debugged, and what the user does to it.

mod frame;
mod pacer;
mod panes;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use rvkit_compiler::opt::Level;
use rvkit_debug::Program;
use rvkit_debug::debugger::{Debugger, Input, Launch, Point, Reply, Stop};
use rvkit_sim::Image;

pub use self::frame::{Frame, Span};
use self::pacer::Pacer;
use self::panes::{Screen, ViewChange, Widths};
use crate::building::{self, Selection};
use crate::calls::Answer;
use crate::project::Project;
use crate::text::Bytes;

/// A run ends when it has written this much.
const MAX_OUTPUT: u64 = 32 << 20;

/// A run stops when going backwards takes this much memory, well before the module has none left.
const MAX_HISTORY_BYTES: usize = 1536 << 20;

messages! {
    pub struct Start {
        pub selection: Selection,
        pub purpose: Purpose,
        pub widths: Widths,
    }

    pub enum Purpose {
        /// To the end, as `rvkit run` would, unless there are breakpoints.
        Run,
        /// To the first line.
        Debug,
    }

    pub struct Act {
        pub action: Action,
        pub widths: Widths,
    }

    pub enum Action {
        /// Runs the next slice.
        Advance,
        Stop,
        /// Runs on to the end, past every breakpoint and problem.
        RunOn,
        /// Makes the panes ready, after a run that was too long to be followed.
        Inspect,
        GoTo(u64),
        /// A line of the debugger's commands.
        Command(String),
        /// Sets or removes the breakpoint at a place, as commands spell it.
        Breakpoint(String),
        /// A line of input, or the end of the input.
        Input(Option<String>),
        Key(String),
        View(ViewChange),
        /// Only shows the panes again.
        Redraw,
    }

    /// Something that the user is offered.
    pub struct Choice {
        pub label: String,
        pub effect: Effect,
    }

    pub enum Effect {
        Act(Action),
        /// Puts this on the command line, to be finished.
        Prompt(String),
        /// Gives a setting a value, and starts the debugger again.
        Set(String, String),
        /// Starts the debugger again.
        Debug,
        /// Leaves the debugger.
        Close,
    }
}

impl Choice {
    fn new(label: impl Into<String>, action: Action) -> Choice {
        Choice { label: label.into(), effect: Effect::Act(action) }
    }

    fn command(label: impl Into<String>, line: impl Into<String>) -> Choice {
        Choice::new(label, Action::Command(line.into()))
    }
}

struct Session {
    debugger: Debugger,
    project: Rc<Project>,
    main: PathBuf,
    pacer: Pacer,
    screen: Screen,
    /// Whether the last motion was a run with the checks off.
    is_free: bool,
    /// What is to be done once the tracker has caught up with the run.
    deferred: Option<Action>,
    /// What the page has been sent.
    sent: frame::Sent,
}

/// What an action has to tell, beyond the state that it leaves.
#[derive(Default)]
struct Outcome {
    answer: Option<String>,
    effect: Option<Effect>,
}

thread_local! {
    static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) };
}

fn with_session<T>(work: impl FnOnce(&mut Session) -> Answer<T>) -> Answer<T> {
    SESSION.with_borrow_mut(|session| work(session.as_mut().ok_or("No program is running.")?))
}

pub fn start(Start { selection, purpose, widths }: Start) -> Answer<Frame> {
    let (mut options, paths) = selection.plan()?;
    let has_breakpoints = selection.project.files.iter().any(|it| !it.breakpoints.is_empty());
    if purpose == Purpose::Debug || has_breakpoints {
        options.build.level.get_or_insert(Level::None);
    }
    let elf = selection.build(&options, |mut build| building::elf(&mut build, &paths))?;
    let unloadable = |error| format!("The program cannot be loaded: {error}.");
    let project = Rc::new(selection.project);
    let program = Program::new(Image::parse(elf).map_err(unloadable)?, project.clone());

    let pacer = Pacer::new(options.run.guest.is_live);
    project.files.iter().for_each(|file| pacer.files.write_file(&file.name, file.bytes()));
    let arguments = options.arguments.iter().map(Into::into);
    let arguments = std::iter::once(paths[0].clone().into()).chain(arguments).collect();
    let (host, viewer) = (pacer.clone(), pacer.clone());
    let mut launch = Launch {
        input: options.input.map_or(Input::Typed, Input::Bytes),
        host: Some(Rc::new(move || Box::new(host.clone()))),
        prepare: Some(Rc::new(move |_, machine| {
            machine.set_viewer(Some(Box::new(viewer.clone())));
            Ok(None)
        })),
        pause: Some(pacer.pause.clone()),
        ..options.run.launch(arguments, None)
    };
    launch.options.max_output = Some(MAX_OUTPUT);

    let mut session = Session {
        debugger: Debugger::new(program, launch).map_err(unloadable)?,
        project,
        main: paths[0].clone(),
        pacer,
        screen: Screen::default(),
        is_free: false,
        deferred: None,
        sent: frame::Sent::default(),
    };
    if let Some(old) = SESSION.take() {
        session.take_over_from(old);
    }
    session.screen.begin(&session.debugger);
    session.adopt_breakpoints();
    SESSION.set(Some(session));
    let action = match purpose {
        Purpose::Debug => Action::Redraw,
        Purpose::Run if has_breakpoints => Action::Command("run".into()),
        Purpose::Run => Action::RunOn,
    };
    act(Act { action, widths })
}

pub fn act(Act { action, widths }: Act) -> Answer<Frame> {
    with_session(|session| {
        session.pacer.begin_slice();
        let mut outcome = session.act(action)?;
        if !session.is_running()
            && let Some(action) = session.deferred.take()
        {
            outcome = session.act(action).unwrap_or_else(Outcome::saying);
        }
        if session.is_running() && session.debugger.history_bytes() > MAX_HISTORY_BYTES {
            session.debugger.cancel();
            outcome = Outcome::saying("The run has used all the memory that the page has.".into());
        }
        Ok(session.frame(outcome, widths))
    })
}

/// What can be done to the cell of this number in the last frame.
pub fn choices(cell: usize) -> Answer<Vec<Choice>> {
    with_session(|session| Ok(session.screen.choices(cell, &session.debugger)))
}

/// All that the program has printed.
pub fn output((): ()) -> Answer<Bytes> {
    with_session(|session| Ok(Bytes(session.debugger.output().to_vec())))
}

/// A file that the program has written.
pub fn written(name: String) -> Answer<Bytes> {
    with_session(|session| Ok(Bytes(session.pacer.files.read_file(&name).unwrap_or_default())))
}

impl Outcome {
    fn saying(answer: String) -> Outcome {
        Outcome { answer: Some(answer), effect: None }
    }
}

impl Session {
    fn is_running(&self) -> bool {
        *self.debugger.stop() == Stop::Paused
    }

    /// Keeps how the panes are shown, and for the same program its conditions and watchpoints.
    fn take_over_from(&mut self, old: Session) {
        self.screen = old.screen;
        if (&old.project.name, &old.main) == (&self.project.name, &self.main) {
            self.debugger.take_over_from(old.debugger);
        }
    }

    /// Makes the breakpoints on lines those that the editor has.
    fn adopt_breakpoints(&mut self) {
        let line_of = |point: &Point| {
            let place = self.debugger.program().place(*point.addresses().first()?)?;
            let file = self.project.source(&self.debugger.program().info.file(place.file).path)?;
            Some((point.number, file, place.line))
        };
        let held = Vec::from_iter(self.debugger.points().iter().filter_map(line_of));
        let unwanted = held.iter().filter(|(_, file, line)| !file.breakpoints.contains(line));
        let unwanted = Vec::from_iter(unwanted.map(|&(number, ..)| number));
        self.debugger.remove_points(|point| unwanted.contains(&point.number));
        for file in &self.project.files {
            let is_held = |line| held.iter().any(|it| it.1.name == file.name && it.2 == line);
            for line in file.breakpoints.iter().filter(|&&line| !is_held(line)) {
                // One in another program's file, or past the last instruction, has no place.
                _ = self.debugger.execute(&format!("break {}:{line}", file.name), &mut ());
            }
        }
    }

    fn act(&mut self, action: Action) -> Answer<Outcome> {
        let debugger = &mut self.debugger;
        match action {
            Action::Redraw => return Ok(Outcome::default()),
            Action::View(change) => {
                return self.screen.change(change, debugger).map(|()| Outcome::default());
            }
            Action::Breakpoint(place) => _ = debugger.toggle_breakpoint(&place)?,
            Action::Advance if *debugger.stop() == Stop::Paused => debugger.resume(&mut ()),
            Action::Advance => return Ok(Outcome::default()),
            Action::Stop => {
                self.deferred = None;
                debugger.cancel();
            }
            Action::Input(line) => {
                debugger.type_input(line.as_deref())?;
                self.resume_after_input();
            }
            Action::Key(key) => {
                debugger.press_key(&key);
                self.resume_after_input();
            }
            Action::RunOn => self.begin_motion(true).run_freely(&mut ()),
            Action::GoTo(step) => self.begin_motion(false).go_to_step(step, &mut ()),
            Action::Command(line) if !debugger.is_ahead() => return self.execute(&line),
            Action::Command(_) | Action::Inspect => {
                let step = debugger.step();
                self.begin_motion(false).go_to_step(step, &mut ());
                self.deferred = Some(action).filter(|action| *action != Action::Inspect);
            }
        }
        self.screen.follow();
        Ok(Outcome::default())
    }

    fn begin_motion(&mut self, is_free: bool) -> &mut Debugger {
        (self.is_free, self.deferred) = (is_free, None);
        self.pacer.begin_motion(self.debugger.furthest_step());
        &mut self.debugger
    }

    fn resume_after_input(&mut self) {
        if *self.debugger.stop() == Stop::Blocked {
            self.begin_motion(self.is_free).resume(&mut ());
        }
    }

    fn execute(&mut self, line: &str) -> Answer<Outcome> {
        let reply = self.begin_motion(false).execute(line, &mut ())?;
        self.screen.follow();
        let (answer, effect) = match reply {
            Reply::Text(text) => (Some(text), None),
            Reply::Moved(_) => (None, None),
            Reply::Reload => (None, Some(Effect::Debug)),
            Reply::Quit => (None, Some(Effect::Close)),
        };
        Ok(Outcome { answer, effect })
    }
}
