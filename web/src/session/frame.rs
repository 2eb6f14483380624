//! All that the page shows of a session at one moment.

use rvkit_debug::debugger::Stop;
use rvkit_debug::panes::{self, LineMark, Pane, Role, View};
use rvkit_debug::text::count;
use rvkit_sim::system::Picture;

use super::panes::{PaneView, Widths};
use super::{Action, Choice, Effect, Outcome, Session};
use crate::text::{Bytes, class};

/// The console scrolls back over this much.
const SCROLLBACK_BYTES: usize = 32 << 10;

messages! {
    pub struct Frame {
        pub activity: Activity,
        /// The milliseconds until the next slice is due.
        pub wait: f64,
        /// How the run stands, in a sentence.
        pub status: Span,
        /// What to do about that.
        pub offers: Vec<Choice>,
        /// The instructions that have run, and the ends of the time line.
        pub step: u64,
        pub first_step: u64,
        pub furthest_step: u64,
        /// What a command has answered, and what it wants of the page.
        pub answer: Option<String>,
        pub effect: Option<Effect>,
        /// The console's text and the display's pixels, if they have changed.
        pub output: Option<String>,
        pub pixels: Option<Pixels>,
        /// Whether the console has left out the start of the output.
        pub is_output_cut: bool,
        /// Whether each key is for the program as soon as it is pressed.
        pub takes_keys: bool,
        /// The files that the program has written.
        pub written: Vec<String>,
        /// The project's files that the program is made of. Only they have marks.
        pub files: Vec<String>,
        pub marks: Vec<Marked>,
        /// While the program runs, only the panes that keep up with it.
        pub panes: Vec<PaneView>,
        /// What is known only while it stands still.
        pub standstill: Option<Standstill>,
    }

    pub enum Activity {
        Running,
        /// For input.
        Waiting,
        Stopped,
        Ended,
    }

    pub struct Standstill {
        /// The next instruction, with its effect.
        pub next: Vec<Span>,
        pub problem: Option<Problem>,
    }

    pub struct Marked {
        pub file: String,
        pub line: u32,
        pub mark: Mark,
    }

    pub enum Mark {
        Present,
        Wrong,
        Caller,
        Cause,
        Breakpoint,
        Disabled,
    }

    pub struct Problem {
        pub title: String,
        /// The message, then the notes and the causes.
        pub paragraphs: Vec<Span>,
        pub offers: Vec<Choice>,
    }

    pub struct Span {
        pub text: String,
        pub role: String,
    }

    pub struct Pixels {
        pub width: u32,
        pub height: u32,
        /// Red, green, blue and opacity, row by row.
        pub bytes: Bytes,
    }
}

/// What is large, as the page last got it.
#[derive(Default)]
pub struct Sent {
    output: Option<String>,
    picture: Option<Picture>,
}

impl From<panes::Span> for Span {
    fn from(panes::Span { text, role }: panes::Span) -> Span {
        Span { text, role: class(role) }
    }
}

impl From<panes::Mark> for Mark {
    fn from(mark: panes::Mark) -> Mark {
        match mark {
            panes::Mark::Present => Mark::Present,
            panes::Mark::Wrong => Mark::Wrong,
            panes::Mark::Caller => Mark::Caller,
            panes::Mark::Cause => Mark::Cause,
            panes::Mark::Breakpoint => Mark::Breakpoint,
            panes::Mark::Disabled => Mark::Disabled,
        }
    }
}

impl From<&Picture> for Pixels {
    fn from(&Picture { width, height, ref pixels }: &Picture) -> Pixels {
        let bytes = pixels.iter().flat_map(|&[red, green, blue]| [red, green, blue, u8::MAX]);
        Pixels { width, height, bytes: Bytes(bytes.collect()) }
    }
}

/// `new`, which then takes the place of `sent`, unless they are the same.
fn if_changed<T: PartialEq>(sent: &mut Option<T>, new: Option<T>) -> Option<&T> {
    if *sent == new { None } else { new.map(|new| &*sent.insert(new)) }
}

impl Session {
    pub(super) fn frame(&mut self, Outcome { answer, effect }: Outcome, widths: Widths) -> Frame {
        let debugger = &self.debugger;
        let stands_still = !self.is_running() && !debugger.is_ahead();
        let panes = self.screen.panes(debugger, widths, stands_still);
        let view = self.screen.view(debugger);
        let (status, offers) = self.status();
        let standstill = stands_still.then(|| self.standstill(&view));
        let program = debugger.program();
        let name = |file| Some(self.project.source(&program.info.file(file).path)?.name.clone());
        let is_lasting = |mark| matches!(mark, panes::Mark::Breakpoint | panes::Mark::Disabled);
        let marks = view.line_marks().into_iter().filter(|it| stands_still || is_lasting(it.mark));
        let marks = marks.filter_map(|LineMark { file, line, mark }| {
            Some(Marked { file: name(file)?, line, mark: mark.into() })
        });
        let output = debugger.output_lines(SCROLLBACK_BYTES).join("\n");
        Frame {
            activity: match debugger.stop() {
                Stop::Paused => Activity::Running,
                Stop::Blocked => Activity::Waiting,
                Stop::Exited(..) => Activity::Ended,
                _ => Activity::Stopped,
            },
            wait: self.pacer.wait().as_secs_f64() * 1e3,
            status: status.into(),
            offers,
            step: debugger.step(),
            first_step: debugger.first_step(),
            furthest_step: debugger.furthest_step(),
            answer,
            effect,
            output: if_changed(&mut self.sent.output, Some(output)).cloned(),
            pixels: if_changed(&mut self.sent.picture, view.picture()).map(Pixels::from),
            is_output_cut: debugger.output().len() > SCROLLBACK_BYTES,
            takes_keys: debugger.machine().system().reads_keys(),
            written: self.pacer.written(),
            files: program.source_files().filter_map(name).collect(),
            marks: marks.collect(),
            panes,
            standstill,
        }
    }

    fn status(&self) -> (panes::Span, Vec<Choice>) {
        let debugger = &self.debugger;
        let status = match debugger.stop() {
            Stop::Paused if debugger.step() < debugger.furthest_step() => {
                Role::Plain.of("Going over the run again…")
            }
            Stop::Paused => Role::Present.of("Running…"),
            Stop::Blocked => {
                Role::Changed.of("The program is waiting for input: type it in the console.")
            }
            Stop::Exited(status, _) => {
                let instructions = count(debugger.machine().cpu().instructions(), "instruction");
                let role = if *status == 0 { Role::Present } else { Role::Changed };
                role.of(format!("Exited with status {status}, after {instructions}."))
            }
            Stop::Problem(_) => Role::Problem.of("Stopped at a problem."),
            Stop::Interrupted => Role::Plain.of("Stopped."),
            _ => Role::Plain.of(debugger.reason()),
        };
        let mut offers = Vec::new();
        if self.is_free && *debugger.stop() == Stop::Interrupted {
            offers.push(Choice::new("Run on", Action::RunOn));
        }
        if debugger.is_ahead() && !self.is_running() {
            offers.push(Choice::new("Inspect", Action::Inspect));
        }
        if let (true, Stop::Exited(status, _)) = (self.is_free, debugger.stop()) {
            let has_errors = !debugger.program().image.note().error_routines.is_empty();
            if debugger.tracker().first_problem().is_some() || *status != 0 && has_errors {
                offers.push(Choice::command("Something went wrong on the way: show me", "run"));
            }
        }
        (status, offers)
    }

    fn standstill(&self, view: &View) -> Standstill {
        let spans =
            |rows: Vec<panes::Row>| rows.into_iter().flat_map(|row| row.spans).map(Span::from);
        let problem = view.problem(u16::MAX).map(|problem| Problem {
            title: problem.title.into(),
            paragraphs: spans(problem.rows).collect(),
            offers: Vec::from_iter(
                problem.cause.map(|place| Choice::command(format!("Go back to {place}"), "cause")),
            ),
        });
        Standstill { next: spans(Pane::Source.notes(view, u16::MAX)).collect(), problem }
    }
}
