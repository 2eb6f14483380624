//! Shows a running program's display and lamps in the terminal, at the pace of the wall clock.
//!
//! It does nothing until the program draws or looks for a key, so any run may be given a [`Live`].

mod console;
mod input;
mod scene;

use std::io::{self, Stdout, stdout};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::{Duration, Instant};

use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::prelude::CrosstermBackend;
use ratatui::{Terminal, TerminalOptions, Viewport};
use ratatui_image::picker::Picker;
use rvkit_debug::Pace;
use rvkit_sim::system::Streams;
use rvkit_sim::{State, Viewer};
use signal_hook::consts::SIGTERM;

use self::console::Console;
use self::scene::Scene;

/// The wall time between two drawings.
const REFRESH: Duration = Duration::from_millis(33);

/// The longest wait before the run's limits are looked at.
const LONGEST_WAIT: Duration = Duration::from_millis(10);

/// A [`Viewer`] on this process's terminal, which it gives back when it is dropped.
pub struct Live {
    console: Console,
    screen: Option<Screen>,
    /// What was drawn last, and when that was looked for.
    scene: Option<Scene>,
    refreshed: Option<Instant>,
    started: Instant,
    pace: Pace,
    /// The virtual time at the last call.
    time: Duration,
}

/// The terminal's alternate screen.
struct Screen {
    terminal: Terminal<CrosstermBackend<Stdout>>,
    picker: Picker,
}

impl Live {
    /// A viewer for a guest with these `streams`, which it goes between. A signal to end the
    /// process now sets `interrupt`, so that the terminal is restored first.
    pub fn new(streams: &mut Streams, interrupt: &Arc<AtomicBool>) -> Live {
        _ = signal_hook::flag::register(SIGTERM, interrupt.clone());
        let console = Console::new(streams);
        Live {
            console,
            screen: None,
            scene: None,
            refreshed: None,
            started: Instant::now(),
            pace: Pace::default(),
            time: Duration::ZERO,
        }
    }

    fn refresh(&mut self, state: &State<'_>) -> io::Result<()> {
        let scene = Scene::of(state);
        if self.screen.is_none() && scene.is_dark() {
            return Ok(());
        }
        if self.console.is_full() {
            self.close_screen()?;
        }
        let screen = match &mut self.screen {
            Some(screen) => screen,
            empty => {
                self.console.take_terminal(state.system.reads_keys())?;
                let picker = Picker::from_query_stdio().unwrap_or_else(|_| Picker::halfblocks());
                let terminal = Terminal::new(CrosstermBackend::new(stdout()))?;
                self.console.hold();
                let screen = empty.insert(Screen { terminal, picker });
                execute!(stdout(), EnterAlternateScreen)?;
                screen
            }
        };
        if self.console.take_echo() {
            screen.terminal.clear()?;
        }
        let Screen { terminal, picker } = screen;
        let scene = scene.after(self.scene.take());
        let scene = self.scene.insert(scene);
        let (text, shows_cursor) = (self.console.tail(), !state.system.reads_keys());
        terminal.draw(|frame| scene.draw_with_text(frame, picker, &text, shows_cursor)).map(drop)
    }

    /// Goes back to the main screen, and writes the output that was held back there.
    fn close_screen(&mut self) -> io::Result<Option<Picker>> {
        let Some(Screen { picker, .. }) = self.screen.take() else { return Ok(None) };
        execute!(stdout(), LeaveAlternateScreen, cursor::Show)?;
        self.console.release()?;
        Ok(Some(picker))
    }

    /// Leaves the last picture on the main screen.
    fn leave_picture(&mut self, state: &State<'_>) -> io::Result<()> {
        let (picker, mut scene) = (self.close_screen()?, Scene::of(state));
        if scene.is_dark() {
            return Ok(());
        }
        self.console.end_line()?;
        let picker =
            picker.or_else(|| Picker::from_query_stdio().ok()).unwrap_or_else(Picker::halfblocks);
        let height = scene.height(&picker, crossterm::terminal::size()?.into());
        let options = TerminalOptions { viewport: Viewport::Inline(height) };
        let mut terminal = Terminal::with_options(CrosstermBackend::new(stdout()), options)?;
        let mut bottom = 0;
        terminal.draw(|frame| {
            bottom = frame.area().bottom();
            scene.draw(frame, frame.area());
        })?;
        execute!(
            stdout(),
            cursor::MoveTo(0, bottom.saturating_sub(1)),
            crossterm::style::Print("\n"),
            cursor::Show
        )
    }
}

impl Viewer for Live {
    // A terminal that cannot be drawn on is no reason to stop the guest, whose own writes will
    // fail.
    fn show(&mut self, state: &State<'_>) -> bool {
        if state.system.reads_keys() {
            _ = self.console.take_terminal(true);
        }
        if self.refreshed.is_none_or(|then| then.elapsed() >= REFRESH) {
            self.refreshed = Some(Instant::now());
            _ = self.refresh(state);
        }
        let time = state.cpu.time();
        let is_stalled = std::mem::replace(&mut self.time, time) == time;
        let lead = if self.screen.is_some() || state.system.keeps_time() {
            self.pace.lead(self.started.elapsed(), time)
        } else {
            Duration::ZERO
        };
        // Input no longer waits once keys are polled, so a guest that waits for a line does so
        // here.
        let pause = Duration::from_millis((is_stalled && state.system.reads_keys()).into());
        thread::sleep(lead.clamp(pause, LONGEST_WAIT));
        lead <= LONGEST_WAIT
    }

    fn finish(&mut self, state: &State<'_>) {
        _ = self.leave_picture(state);
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        _ = self.close_screen();
    }
}
