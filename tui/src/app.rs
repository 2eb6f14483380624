//! Turns keys and clicks into the debugger's commands, and their replies into the screen's state.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::Frame;
use ratatui::layout::Position;
use rvkit_debug::Program;
use rvkit_debug::debugger::{Debugger, MotionListener, Reply, Stop};
use rvkit_debug::panes::{Opening, Pane, Target, View, neighbour};

use crate::keys::{self, Action};
use crate::prompt::{Ending, Prompt, Purpose};
use crate::screen::{Cursor, Popup};
use crate::{Screen, Theme, help};

const WHEEL_ROWS: isize = 3;
const SHIFT_COLUMNS: isize = 8;
const POPUP_PAGE: isize = 16;

/// Builds the program again, or gives the errors as plain text.
pub type Rebuild<'a> = &'a mut dyn FnMut() -> Result<Program, String>;

/// The terminal, as a long run needs it.
pub trait Host {
    /// Whether the user wants the run to stop.
    fn interrupts(&mut self) -> bool {
        false
    }

    /// Offers a run in progress, to be drawn now and then.
    fn progress(&mut self, _screen: &mut Screen, _debugger: &Debugger) {}
}

impl Host for () {}

struct Waiting<'a> {
    host: &'a mut dyn Host,
    screen: &'a mut Screen,
}

impl MotionListener for Waiting<'_> {
    fn interrupts(&mut self) -> bool {
        self.host.interrupts()
    }

    fn progress(&mut self, debugger: &Debugger) {
        self.screen.running = true;
        self.screen.follow();
        self.host.progress(self.screen, debugger);
    }
}

/// The debugger with its screen.
pub struct App<'a> {
    debugger: Debugger,
    screen: Screen,
    rebuild: Rebuild<'a>,
    /// The commands that were typed.
    history: Vec<String>,
    has_quit: bool,
}

impl<'a> App<'a> {
    /// Shows `debugger` where it is.
    pub fn new(debugger: Debugger, rebuild: Rebuild<'a>, theme: Theme) -> Self {
        let mut screen = Screen::new(theme);
        if let Some(damage) = debugger.program().info.damage() {
            screen.complain(
                "Warning",
                &format!("Part of the debug information is damaged: {damage}"),
            );
        }
        Self { debugger, screen, rebuild, history: Vec::new(), has_quit: false }
    }

    /// Whether the user has asked to leave.
    pub fn has_quit(&self) -> bool {
        self.has_quit
    }

    /// Draws the screen. Keys act on what was drawn last.
    pub fn draw(&mut self, frame: &mut Frame) {
        self.screen.draw(frame, &self.debugger);
    }

    /// Acts on a key or the mouse.
    pub fn handle(&mut self, event: &Event, host: &mut dyn Host) {
        match *event {
            Event::Key(key) if key.kind == KeyEventKind::Release => {}
            // A terminal sends Esc and a quick next key just as it sends Alt with that key.
            Event::Key(key) if key.modifiers - KeyModifiers::SHIFT == KeyModifiers::ALT => {
                [KeyCode::Esc, key.code]
                    .into_iter()
                    .for_each(|code| self.handle(&Event::Key(code.into()), host));
            }
            Event::Key(key) if self.screen.prompt.is_some() => self.type_key(key, host),
            Event::Key(key) => self.press(key, host),
            Event::Mouse(mouse) => self.use_mouse(mouse),
            _ => {}
        }
    }

    fn press(&mut self, key: KeyEvent, host: &mut dyn Host) {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            self.has_quit = matches!(key.code, KeyCode::Char('c' | 'd'));
            return;
        }
        let action = keys::action(key.code);
        if let Some(popup) = &mut self.screen.popup {
            match (action, key.code) {
                (Some(Action::Move(rows, _)), _) => {
                    popup.scroll = popup.scroll.saturating_add_signed(rows)
                }
                (Some(Action::Page(pages)), _) => {
                    popup.scroll = popup.scroll.saturating_add_signed(pages * POPUP_PAGE)
                }
                (_, KeyCode::Char(' ')) => popup.scroll += POPUP_PAGE as usize,
                (_, KeyCode::Esc | KeyCode::Enter | KeyCode::Char('q' | '?')) => {
                    self.screen.popup = None
                }
                _ => {
                    self.screen.popup = None;
                    self.press(key, host);
                }
            }
        } else if let Some(action) = action {
            self.screen.say("");
            self.act(action, host);
        }
    }

    fn act(&mut self, action: Action, host: &mut dyn Host) {
        let focus = self.screen.focus;
        match action {
            Action::Run(command) => self.execute(command, host),
            Action::AtCursor(command) => {
                self.execute(&format!("{command} {}", self.cursor_place()), host)
            }
            Action::OnValue(command) => match self.cursor_value() {
                Some(value) => self.execute(&format!("{command} {value}"), host),
                None => self
                    .ask(format!("{command} {}", self.view().likely_value().unwrap_or_default())),
            },
            Action::Ask(text) => self.ask(text),
            Action::ToggleBreakpoint => self.toggle_breakpoint(),
            Action::ConditionalBreakpoint => self.ask(format!("break {} if ", self.cursor_place())),
            Action::Edit => self.ask(
                self.cursor_value().map_or("set ".to_owned(), |value| format!("set {value} = ")),
            ),
            Action::Open => self.open(host),
            Action::Move(0, direction) if focus == Pane::Source => {
                self.screen.viewpoint.source_shift = self
                    .screen
                    .viewpoint
                    .source_shift
                    .saturating_add_signed(direction * SHIFT_COLUMNS);
            }
            Action::Move(0, direction) if focus == Pane::Caches => {
                self.screen.viewpoint.turn_cache(&self.debugger, direction);
                self.screen.pane_mut(Pane::Caches).follows = true;
            }
            Action::Move(rows, cells) => self.screen.pane_mut(focus).move_cursor(rows, cells),
            Action::Page(direction) => self.screen.pane_mut(focus).page(direction),
            Action::Focus(direction) => self.move_focus(direction),
            Action::Toggle(pane) => self.toggle_pane(pane),
            Action::Radix => {
                self.screen.viewpoint.radix = self.screen.viewpoint.radix.next();
                self.screen.say(format!("Base: {}.", self.screen.viewpoint.radix));
                self.screen.pane_mut(Pane::Memory).follows = true;
            }
            Action::SplitFloats => self.screen.viewpoint.splits_floats ^= true,
            Action::Zoom => self.screen.viewpoint.zoomed ^= true,
            Action::Interleave => {
                self.screen.viewpoint.interleaved ^= true;
                self.screen.pane_mut(Pane::Source).follows = true;
            }
            Action::Memory => self.screen.prompt = Some(Prompt::new(Purpose::Address, "")),
            Action::MemoryUnit => {
                self.screen.viewpoint.memory_unit = self.screen.viewpoint.memory_unit.next();
                self.screen.pane_mut(Pane::Memory).follows = true;
            }
            Action::File(direction) => {
                self.screen.viewpoint.turn_file(&self.debugger, direction);
                self.screen.pane_mut(Pane::Source).follows = true;
            }
            Action::Dismiss => {
                if focus == Pane::Memory {
                    self.screen.pane_mut(Pane::Memory).shown = None;
                }
                (
                    self.screen.viewpoint.zoomed,
                    self.screen.focus,
                    self.screen.viewpoint.source_shift,
                ) = (false, Pane::Source, 0);
                self.screen.follow();
            }
            Action::Help => {
                let title = "Marks, keys and commands".to_owned();
                self.screen.popup = Some(Popup { title, rows: help::rows(), scroll: 0 });
            }
        }
    }

    fn view(&self) -> View<'_> {
        View::new(&self.debugger, &self.screen.viewpoint)
    }

    fn ask(&mut self, text: impl Into<String>) {
        self.screen.prompt = Some(Prompt::new(Purpose::Command, text));
    }

    fn ask_for_input(&mut self) {
        self.screen.say("Type a line of input. Ctrl-D ends the input; Esc returns to the keys.");
        self.screen.prompt = Some(Prompt::new(Purpose::Input, ""));
    }

    fn type_key(&mut self, key: KeyEvent, host: &mut dyn Host) {
        let Some(ending) =
            self.screen.prompt.as_mut().and_then(|prompt| prompt.press(key, &self.history))
        else {
            return;
        };
        match (self.screen.prompt.take().map(|prompt| prompt.purpose), ending) {
            (Some(Purpose::Command), Ending::Entered(line)) => {
                // As in gdb, an empty line repeats the last command.
                self.history.extend(Some(line).filter(|line| !line.trim().is_empty()));
                self.history.dedup();
                if let Some(line) = self.history.last().cloned() {
                    self.execute(&line, host);
                }
            }
            (Some(Purpose::Input), Ending::Entered(line)) => {
                self.screen.say("");
                let typed = self.debugger.type_input(Some(&line));
                self.debugger.resume(&mut Waiting { host, screen: &mut self.screen });
                self.show("input", typed.map(|()| Reply::Moved(String::new())));
            }
            (Some(Purpose::Input), Ending::EndOfInput) => self.execute("eof", host),
            (Some(Purpose::Address), Ending::Entered(text)) => {
                self.show_memory(if text.is_empty() { "sp" } else { &text })
            }
            (Some(Purpose::Input), Ending::Cancelled) => {
                self.screen.say("The program is waiting for input. Enter lets you type it.");
            }
            _ => {}
        }
    }

    fn execute(&mut self, command: &str, host: &mut dyn Host) {
        self.screen.say("");
        let reply = self.debugger.execute(command, &mut Waiting { host, screen: &mut self.screen });
        self.show(command, reply);
    }

    fn show(&mut self, command: &str, reply: Result<Reply, String>) {
        self.screen.running = false;
        self.screen.viewpoint.forget_state();
        let title = rvkit_debug::text::printable(command);
        match reply {
            Ok(Reply::Text(text)) => self.screen.answer(&title, &text),
            Ok(Reply::Moved(_)) => {
                self.screen.follow();
                self.screen.answer(&title, &self.debugger.reason());
                if *self.debugger.stop() == Stop::Blocked {
                    self.ask_for_input();
                }
            }
            Ok(Reply::Reload) => self.reload(),
            Ok(Reply::Quit) => self.has_quit = true,
            Err(error) => self.screen.complain(&title, &error),
        }
    }

    fn reload(&mut self) {
        match (self.rebuild)()
            .and_then(|program| self.debugger.reload(program).map_err(|error| error.to_string()))
        {
            Ok(lost) => {
                self.screen.viewpoint.forget_program();
                self.screen.follow();
                self.screen
                    .answer("Rebuilt", &format!("Rebuilt and restarted.\n{}", lost.join("\n")));
            }
            Err(errors) => {
                self.screen.complain("The build failed, so the old program stays", &errors)
            }
        }
    }

    /// The line or instruction under the source cursor, as commands spell it.
    fn cursor_place(&self) -> String {
        let target = self.screen.target(Pane::Source);
        target.and_then(|it| it.place(self.debugger.program())).unwrap_or_default()
    }

    fn cursor_value(&self) -> Option<String> {
        self.screen.target(self.screen.focus)?.expression()
    }

    fn toggle_breakpoint(&mut self) {
        let toggled = self.debugger.toggle_breakpoint(&self.cursor_place());
        self.show("break", toggled.map(Reply::Text));
    }

    fn open(&mut self, host: &mut dyn Host) {
        match self.screen.target(self.screen.focus).and_then(Target::opening) {
            Some(Opening::Command(command)) => self.execute(&command, host),
            Some(Opening::Memory(expression)) => self.show_memory(&expression),
            _ if *self.debugger.stop() == Stop::Blocked => self.ask_for_input(),
            _ if let Some(report) = self.debugger.report().cloned() => {
                self.execute("cause", host);
                if let (None, Some(cause)) = (self.debugger.report(), report.causes.last()) {
                    self.screen.say(format!("The cause: {}.", cause.action));
                }
            }
            _ => {}
        }
    }

    fn show_memory(&mut self, expression: &str) {
        if let Err(error) = self.screen.viewpoint.show_memory(&self.debugger, expression) {
            return self.screen.complain("Memory", &error);
        }
        self.screen.focus = Pane::Memory;
        let state = self.screen.pane_mut(Pane::Memory);
        (state.shown, state.follows, state.cursor.cell) = (Some(true), true, 0);
    }

    /// A pane that there was no room for gets it when it has the focus.
    fn move_focus(&mut self, direction: isize) {
        let open = if self.screen.viewpoint.zoomed {
            Pane::ALL.to_vec()
        } else {
            self.screen.shown(&self.view())
        };
        self.screen.focus = neighbour(&open, &self.screen.focus, direction).unwrap_or(Pane::Source);
    }

    fn toggle_pane(&mut self, pane: Pane) {
        let state = self.screen.pane_mut(pane);
        let shows = state.area.is_empty() || pane == Pane::Source;
        (state.shown, state.follows) = (Some(shows), true);
        if pane == Pane::Memory && shows && self.screen.viewpoint.memory_address == 0 {
            self.screen.viewpoint.show_data(&self.debugger);
        }
        if shows {
            self.screen.focus = pane;
        }
    }

    fn use_mouse(&mut self, mouse: MouseEvent) {
        let position = Position::new(mouse.column, mouse.row);
        let pane =
            Pane::ALL.iter().copied().find(|&pane| self.screen.pane(pane).area.contains(position));
        let rows = if mouse.kind == MouseEventKind::ScrollUp { -WHEEL_ROWS } else { WHEEL_ROWS };
        match (mouse.kind, &mut self.screen.popup, pane) {
            (MouseEventKind::ScrollUp | MouseEventKind::ScrollDown, Some(popup), _) => {
                popup.scroll = popup.scroll.saturating_add_signed(rows)
            }
            (MouseEventKind::ScrollUp | MouseEventKind::ScrollDown, None, Some(pane)) => {
                self.screen.pane_mut(pane).scroll_by(rows)
            }
            (MouseEventKind::Down(MouseButton::Left), Some(_), _) => self.screen.popup = None,
            (MouseEventKind::Down(MouseButton::Left), None, Some(pane)) => {
                self.screen.focus = pane;
                let state = self.screen.pane_mut(pane);
                let (row, column) =
                    (usize::from(position.y - state.area.y), position.x - state.area.x);
                let Some(cells) = state.cells.get(row) else { return };
                let is_on_cell = cells.iter().any(|cell| cell.columns.contains(&column));
                let cell = cells.iter().rposition(|cell| cell.columns.start <= column).unwrap_or(0);
                state.cursor = Cursor { row: state.scroll + row, cell };
                if pane == Pane::Source && is_on_cell {
                    self.toggle_breakpoint();
                }
            }
            _ => {}
        }
    }
}
