//! Shows a running program's display and lamps in the terminal, at the pace of the wall clock.
//!
//! It does nothing until the program draws or looks for a key, so any run may be given a [`Live`].

mod console;
mod graphics;
mod input;
mod scene;

use std::cell::OnceCell;
use std::io::{self, Stdout, stdout};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::{Duration, Instant};

use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::layout::{Position, Rect};
use ratatui::prelude::CrosstermBackend;
use ratatui::{Terminal, TerminalOptions, Viewport};
use rvkit_debug::Pace;
use rvkit_sim::system::Streams;
use rvkit_sim::{State, Viewer};
use signal_hook::consts::SIGTERM;

use self::console::Console;
use self::graphics::Graphics;
use self::scene::Scene;

/// The wall time between two drawings.
const REFRESH: Duration = Duration::from_millis(33);

/// The longest wait before the run's limits are looked at.
const LONGEST_WAIT: Duration = Duration::from_millis(10);

/// A [`Viewer`] on this process's terminal, which it gives back when it is dropped.
pub struct Live {
    console: Console,
    /// The terminal's alternate screen.
    screen: Option<Terminal<CrosstermBackend<Stdout>>>,
    graphics: OnceCell<Option<Graphics>>,
    /// What was drawn last, and when that was looked for.
    scene: Option<Scene>,
    refreshed: Option<Instant>,
    started: Instant,
    pace: Pace,
    /// The virtual time at the last call.
    time: Duration,
}

impl Live {
    /// A viewer for a guest with these `streams`, which it goes between. A signal to end the process
    /// now sets `interrupt`, so that the terminal is restored first.
    pub fn new(streams: &mut Streams, interrupt: &Arc<AtomicBool>) -> Live {
        _ = signal_hook::flag::register(SIGTERM, interrupt.clone());
        let console = Console::new(streams);
        Live {
            console,
            screen: None,
            scene: None,
            refreshed: None,
            graphics: OnceCell::new(),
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
        let graphics = self.graphics();
        let terminal = match &mut self.screen {
            Some(terminal) => terminal,
            empty => {
                self.console.take_terminal(state.system.reads_keys())?;
                let terminal = empty.insert(Terminal::new(CrosstermBackend::new(stdout()))?);
                self.console.hold();
                self.scene = None;
                execute!(stdout(), EnterAlternateScreen)?;
                terminal
            }
        };
        if self.console.take_echo() {
            terminal.clear()?;
            self.scene = None;
        }
        let scene = scene.after(self.scene.take());
        let scene = self.scene.insert(scene);
        let (text, shows_cursor) = (self.console.tail(), !state.system.reads_keys());
        terminal.draw(|frame| scene.draw_with_text(frame, graphics, &text, shows_cursor))?;
        scene.send_pixels(Position::ORIGIN)
    }

    fn graphics(&self) -> Option<Graphics> {
        *self.graphics.get_or_init(|| Graphics::detect(|| self.console.device_attributes()))
    }

    /// Goes back to the main screen, and writes the output that was held back there.
    fn close_screen(&mut self) -> io::Result<()> {
        if self.screen.take().is_some() {
            execute!(stdout(), LeaveAlternateScreen, cursor::Show)?;
            self.console.release()?;
        }
        Ok(())
    }

    /// Leaves the last picture on the main screen.
    fn leave_picture(&mut self, state: &State<'_>) -> io::Result<()> {
        self.close_screen()?;
        let mut scene = Scene::of(state);
        if scene.is_dark() {
            return Ok(());
        }
        self.console.end_line()?;
        let height = scene.height(self.graphics(), crossterm::terminal::size()?.into());
        let options = TerminalOptions { viewport: Viewport::Inline(height) };
        let mut terminal = Terminal::with_options(CrosstermBackend::new(stdout()), options)?;
        let mut area = Rect::ZERO;
        terminal.draw(|frame| {
            area = frame.area();
            scene.draw(frame, area);
        })?;
        scene.send_pixels(area.as_position())?;
        execute!(
            stdout(),
            cursor::MoveTo(0, area.bottom().saturating_sub(1)),
            crossterm::style::Print("\n"),
            cursor::Show
        )
    }
}

impl Viewer for Live {
    // A terminal that cannot be drawn on is no reason to stop the guest, whose own writes will fail.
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
        // Input no longer waits once keys are polled, so a guest that waits for a line does so here.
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
