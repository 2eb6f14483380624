//! The debugger's panes for a page: which of them show, a window on each, and their controls.

use std::collections::HashMap;

use rvkit_debug::debugger::Debugger;
use rvkit_debug::panes::{self, MemoryUnit, Opening, Pane, Radix, Size, Target, View, Viewpoint};
use rvkit_sim::timing::Stage;

use super::{Action, Choice, Effect, Span};
use crate::calls::Answer;

/// The page gets this many rows of a pane at a time.
const WINDOW: usize = 96;
/// The rows of the pipeline's diagram.
const DIAGRAM_ROWS: u16 = 8;

/// The panes in the page's order. It has a console in place of the output's.
#[rustfmt::skip]
const ORDER: [Pane; 13] = [
    Pane::Source, Pane::Display, Pane::Pipeline, Pane::Caches, Pane::Encoding, Pane::Registers,
    Pane::Floats, Pane::Vectors, Pane::Variables, Pane::Stack, Pane::Heap, Pane::Memory, Pane::Board,
];

messages! {
    /// In columns.
    #[derive(Copy)]
    pub struct Widths {
        pub instructions: u16,
        pub others: u16,
    }

    pub enum ViewChange {
        /// A pane by its name, and whether it is to show.
        Show(String, bool),
        /// A pane by its name, and the first row of its window.
        Scroll(String, usize),
        Radix(String),
        MemoryUnit(String),
        /// An expression for the address that the memory pane starts at.
        Memory(String),
        Cache(usize),
        SplitsFloats(bool),
        ShowsAll(bool),
    }

    pub struct PaneView {
        pub name: String,
        pub label: String,
        /// Its place among the others.
        pub rank: usize,
        /// Unless it is hidden.
        pub body: Option<Body>,
    }

    pub struct Body {
        pub title: String,
        pub tools: Vec<Tool>,
        pub rows: Vec<Row>,
        /// The one of those to bring into sight.
        pub anchor: Option<usize>,
        /// What shows the rows before those, and after.
        pub earlier: Option<Choice>,
        pub later: Option<Choice>,
        pub notes: Vec<Row>,
    }

    pub enum Tool {
        Button(Choice),
        /// What is being chosen, the choices, and the one in force.
        Select(String, Vec<Choice>, usize),
    }

    pub struct Row {
        pub pieces: Vec<Piece>,
        pub is_emphasized: bool,
    }

    pub struct Piece {
        pub spans: Vec<Span>,
        /// The number by which to ask for its choices, if it has any.
        pub cell: Option<usize>,
    }
}

/// How the user wants to see the run. It outlasts a session.
#[derive(Default)]
pub struct Screen {
    viewpoint: Viewpoint,
    shown: HashMap<Pane, bool>,
    /// The first row of each pane that has been scrolled.
    scrolled: HashMap<Pane, usize>,
    /// What each cell of the last frame is.
    targets: Vec<Target>,
}

impl Screen {
    /// Turns to a new program.
    pub fn begin(&mut self, debugger: &Debugger) {
        self.viewpoint.show_data(debugger);
        (self.viewpoint.interleaved, self.viewpoint.cache) = (true, None);
        self.viewpoint.forget_program();
        self.scrolled.clear();
    }

    /// Takes note that the run has moved.
    pub fn follow(&mut self) {
        self.viewpoint.forget_state();
        self.scrolled.retain(|&pane, _| pane == Pane::Memory);
    }

    pub fn view<'a>(&'a self, debugger: &'a Debugger) -> View<'a> {
        View::new(debugger, &self.viewpoint)
    }

    pub fn change(&mut self, change: ViewChange, debugger: &Debugger) -> Answer<()> {
        let unknown = |error: rvkit_isa::UnknownName| error.to_string();
        if matches!(
            change,
            ViewChange::Radix(_) | ViewChange::MemoryUnit(_) | ViewChange::Memory(_)
        ) {
            self.scrolled.remove(&Pane::Memory);
        }
        match change {
            ViewChange::Show(pane, shows) => {
                _ = self.shown.insert(pane.parse().map_err(unknown)?, shows)
            }
            ViewChange::Scroll(pane, row) => {
                _ = self.scrolled.insert(pane.parse().map_err(unknown)?, row)
            }
            ViewChange::Radix(name) => self.viewpoint.radix = name.parse().map_err(unknown)?,
            ViewChange::MemoryUnit(name) => {
                self.viewpoint.memory_unit = name.parse().map_err(unknown)?
            }
            ViewChange::Memory(expression) => {
                self.viewpoint.show_memory(debugger, &expression)?;
                self.shown.insert(Pane::Memory, true);
            }
            ViewChange::Cache(index) => {
                let level = self.view(debugger).caches().nth(index);
                self.viewpoint.cache = level;
            }
            ViewChange::SplitsFloats(splits) => self.viewpoint.splits_floats = splits,
            ViewChange::ShowsAll(all) => self.viewpoint.zoomed = all,
        }
        Ok(())
    }

    /// Every pane if the run `stands_still`, and otherwise those that show the devices.
    pub fn panes(
        &mut self,
        debugger: &Debugger,
        widths: Widths,
        stands_still: bool,
    ) -> Vec<PaneView> {
        let mut targets = Vec::new();
        let view = self.view(debugger);
        let is_fresh =
            |(_, pane): &(usize, Pane)| stands_still || matches!(pane, Pane::Display | Pane::Board);
        let panes = ORDER.into_iter().enumerate().filter(is_fresh).map(|(rank, pane)| {
            let is_source = pane == Pane::Source;
            let shows = self.shown.get(&pane).copied();
            let shows = shows.unwrap_or_else(|| is_relevant(pane, &view, debugger));
            let width = if is_source { widths.instructions } else { widths.others };
            PaneView {
                name: pane.name().into(),
                rank,
                label: if is_source { "Instructions" } else { pane.name() }.into(),
                body: shows.then(|| self.body(pane, debugger, width.max(20), &mut targets)),
            }
        });
        let panes = panes.collect();
        self.targets = targets;
        panes
    }

    fn body(&self, pane: Pane, debugger: &Debugger, width: u16, targets: &mut Vec<Target>) -> Body {
        let view = &self.view(debugger);
        let mut body = Body {
            title: match pane {
                Pane::Source => format!("Instructions of {}", pane.title(view)),
                _ => pane.title(view),
            },
            tools: self.tools(pane, view),
            rows: Vec::new(),
            anchor: None,
            earlier: None,
            later: None,
            notes: Vec::new(),
        };
        if let Some(offer) = missing_part(pane, debugger) {
            return Body { tools: vec![Tool::Button(offer)], ..body };
        }
        if pane == Pane::Display {
            return body;
        }
        let size = Size { width, height: DIAGRAM_ROWS };
        let anchor = pane.content(view, size, 0..0).anchor;
        let first = match (self.scrolled.get(&pane), anchor.unwrap_or(0)) {
            (Some(&first), _) => first,
            (None, anchor) if pane == Pane::Memory => anchor,
            (None, anchor) => anchor.saturating_sub(WINDOW / 2),
        };
        let content = pane.content(view, size, first..first + WINDOW);
        let scroll = |label, row| {
            Choice::new(label, Action::View(ViewChange::Scroll(pane.name().into(), row)))
        };
        body.earlier = (first > 0).then(|| scroll("Earlier", first.saturating_sub(WINDOW / 2)));
        body.later = (content.total > first + WINDOW).then(|| scroll("Later", first + WINDOW / 2));
        body.anchor = anchor.and_then(|anchor| anchor.checked_sub(first));
        body.rows = content.rows.into_iter().map(|it| row(it, targets)).collect();
        if pane == Pane::Pipeline {
            let spans =
                body.rows.iter_mut().flat_map(|it| &mut it.pieces).flat_map(|it| &mut it.spans);
            spans.for_each(add_stage);
        }
        if pane != Pane::Source {
            body.notes = pane.notes(view, width).into_iter().map(|it| row(it, targets)).collect();
        }
        body
    }

    fn tools(&self, pane: Pane, view: &View) -> Vec<Tool> {
        let viewpoint = &self.viewpoint;
        let radix = || {
            let names = Radix::NAMES.iter().map(|&it| (it.into(), ViewChange::Radix(it.into())));
            select("Base", names, viewpoint.radix as usize)
        };
        let either = |label, names: [&str; 2], change: fn(bool) -> ViewChange, chosen: bool| {
            select(
                label,
                names.map(String::from).into_iter().zip([false, true].map(change)),
                chosen.into(),
            )
        };
        match pane {
            Pane::Registers => {
                vec![
                    either(
                        "Registers shown",
                        ["used", "all"],
                        ViewChange::ShowsAll,
                        viewpoint.zoomed,
                    ),
                    radix(),
                ]
            }
            Pane::Floats => {
                vec![either(
                    "Floats as",
                    ["values", "fields"],
                    ViewChange::SplitsFloats,
                    viewpoint.splits_floats,
                )]
            }
            Pane::Memory => {
                let names = MemoryUnit::NAMES
                    .iter()
                    .map(|&it| (it.into(), ViewChange::MemoryUnit(it.into())));
                vec![select("Memory as", names, viewpoint.memory_unit as usize), radix()]
            }
            Pane::Pipeline => [("‹ Cycle", "cycle -1"), ("Cycle ›", "cycle")]
                .map(|(label, line)| Tool::Button(Choice::command(label, line)))
                .into(),
            Pane::Caches if view.caches().count() > 1 => {
                let names = view
                    .caches()
                    .enumerate()
                    .map(|(index, it)| (it.to_string(), ViewChange::Cache(index)));
                let chosen = view.caches().position(|it| Some(it) == viewpoint.cache);
                vec![select("Cache", names, chosen.unwrap_or(0))]
            }
            _ => Vec::new(),
        }
    }

    pub fn choices(&self, cell: usize, debugger: &Debugger) -> Vec<Choice> {
        let Some(target) = self.targets.get(cell) else { return Vec::new() };
        let mut choices = Vec::from_iter(target.opening().map(|opening| match opening {
            Opening::Command(line) if matches!(target, Target::Frame(_)) => {
                Choice::command("Look at this frame", line)
            }
            Opening::Command(line) => Choice::command("Show it in full", line),
            Opening::Memory(expression) => Choice::new(
                "Show the memory that it points at",
                Action::View(ViewChange::Memory(expression)),
            ),
        }));
        if let Some(value) = target.expression() {
            choices.extend([
                Choice::command("Go back to what wrote it", format!("who {value}")),
                Choice::command("Stop when it is written", format!("watch {value}")),
                Choice {
                    label: "Change it…".into(),
                    effect: Effect::Prompt(format!("set {value} = ")),
                },
            ]);
        }
        if let Some(place) = target.place(debugger.program()) {
            choices.extend([
                Choice::command("Run to here", format!("until {place}")),
                Choice::command("Run back to here", format!("reverse-until {place}")),
                Choice::new("Set or remove a breakpoint", Action::Breakpoint(place)),
            ]);
        }
        choices
    }
}

fn is_relevant(pane: Pane, view: &View, debugger: &Debugger) -> bool {
    let system = debugger.machine().system();
    match pane {
        // The editor has the source itself.
        Pane::Source => view.is_compiled() || view.lacks_source(),
        Pane::Display if system.display().is_some() && system.keeps_time() => true,
        Pane::Caches => view.caches().next().is_some(),
        _ => pane.is_relevant(view),
    }
}

/// The offer to attach the part of the machine that `pane` is about, if that is absent.
fn missing_part(pane: Pane, debugger: &Debugger) -> Option<Choice> {
    let (label, key, value) = match pane {
        Pane::Pipeline if debugger.timing().is_none() => {
            ("Start again with a pipeline", "timing", "textbook")
        }
        Pane::Caches if debugger.timing().is_none() => ("Start again with caches", "timing", "on"),
        Pane::Display if debugger.machine().system().display().is_none() => {
            ("Start again with a display of 64 by 64", "display", "64x64")
        }
        _ => return None,
    };
    Some(Choice { label: label.into(), effect: Effect::Set(key.into(), value.into()) })
}

/// Gives a cell of the pipeline's diagram a class for its stage, which has a colour of its own.
fn add_stage(span: &mut Span) {
    let name = span.text.trim_matches('>');
    if Stage::ALL.iter().any(|stage| stage.name() == name) {
        span.role += &format!(" stage {name}");
    }
}

fn select(label: &str, changes: impl Iterator<Item = (String, ViewChange)>, chosen: usize) -> Tool {
    let choices = changes.map(|(name, change)| Choice::new(name, Action::View(change)));
    Tool::Select(label.into(), choices.collect(), chosen)
}

/// `row` for the page, whose cells are added to `targets`.
fn row(row: panes::Row, targets: &mut Vec<Target>) -> Row {
    let mut pieces: Vec<Piece> = Vec::new();
    for (span, cell) in row.spans_by_cell().filter(|(span, _)| !span.text.is_empty()) {
        let cell = cell.map(|index| targets.len() + index);
        match pieces.last_mut() {
            Some(last) if last.cell == cell => last.spans.push(span.clone().into()),
            _ => pieces.push(Piece { spans: vec![span.clone().into()], cell }),
        }
    }
    targets.extend(row.cells.into_iter().map(|cell| cell.target));
    Row { pieces, is_emphasized: row.is_emphasized }
}
