//! The real terminal: taking it over, reading it, and giving it back on every way out.

use std::io::{self, stdout};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossterm::event::{
    self, DisableMouseCapture, EnableMouseCapture, Event, KeyCode, KeyModifiers,
};
use crossterm::{cursor, execute};
use ratatui::DefaultTerminal;
use rvkit_debug::debugger::Debugger;
use signal_hook::consts::TERM_SIGNALS;

use crate::{App, Host, Rebuild, Screen, Theme};

/// How often a signal is noticed, and a long run is drawn. Keys pressed before a run is this old
/// are typed ahead, and do not interrupt it.
const TICK: Duration = Duration::from_millis(250);

const ALT_GR: KeyModifiers = KeyModifiers::CONTROL.union(KeyModifiers::ALT);

/// Runs the debugger on this process's terminal until the user quits or a signal ends it.
pub fn run(debugger: Debugger, rebuild: Rebuild) -> io::Result<()> {
    let signalled = Arc::new(AtomicBool::new(false));
    for &signal in TERM_SIGNALS {
        signal_hook::flag::register(signal, signalled.clone())?;
    }
    let mut app = App::new(debugger, rebuild, Theme::from_environment());
    let mut session = Session::open(signalled)?;
    while !app.has_quit() {
        session.terminal.draw(|frame| app.draw(frame))?;
        let Some(event) = session.next_event()? else { break };
        if matches!(event, Event::Key(key) if key.code == KeyCode::Char('l') && key.modifiers == KeyModifiers::CONTROL)
        {
            session.terminal.clear()?;
        }
        (session.started, session.drawn) = (Instant::now(), Instant::now());
        app.handle(&event, &mut session);
    }
    Ok(())
}

struct Session {
    terminal: DefaultTerminal,
    signalled: Arc<AtomicBool>,
    /// When the present command started, and when its progress was last drawn.
    started: Instant,
    drawn: Instant,
}

impl Session {
    /// ratatui's panic hook restores the screen before the message, and `drop` does the rest.
    fn open(signalled: Arc<AtomicBool>) -> io::Result<Self> {
        let session = Self {
            terminal: ratatui::try_init()?,
            signalled,
            started: Instant::now(),
            drawn: Instant::now(),
        };
        execute!(stdout(), EnableMouseCapture)?;
        Ok(session)
    }

    /// Waits for something that may change the screen; `None` after a signal.
    fn next_event(&self) -> io::Result<Option<Event>> {
        while !self.signalled.load(Ordering::Relaxed) {
            if event::poll(TICK)? {
                match event::read()? {
                    Event::Mouse(mouse) if mouse.kind.is_moved() => {}
                    // Windows reports AltGr, with which many keyboards type `[` or `@`, as these
                    // two.
                    Event::Key(mut key) if key.modifiers.contains(ALT_GR) => {
                        key.modifiers -= ALT_GR;
                        return Ok(Some(Event::Key(key)));
                    }
                    event => return Ok(Some(event)),
                }
            }
        }
        Ok(None)
    }
}

impl Host for Session {
    fn interrupts(&mut self) -> bool {
        let key_is_pressed = || -> io::Result<bool> {
            while event::poll(Duration::ZERO)? {
                if event::read()?.is_key_press() {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        self.signalled.load(Ordering::Relaxed)
            || self.started.elapsed() > TICK && key_is_pressed().unwrap_or(true)
    }

    fn progress(&mut self, screen: &mut Screen, debugger: &Debugger) {
        if self.drawn.elapsed() > TICK {
            // A terminal that has gone shows in the next draw of the main loop.
            self.terminal.draw(|frame| screen.draw(frame, debugger)).ok();
            self.drawn = Instant::now();
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // If the terminal has gone, there is nothing to restore and nobody to tell.
        execute!(stdout(), DisableMouseCapture, cursor::Show).ok();
        ratatui::try_restore().ok();
    }
}
