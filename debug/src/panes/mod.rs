//! What each pane of a debugger's screen shows, for a terminal and a web page alike.
//!
//! A screen decides where a [`Pane`] goes and how large it is, and asks for the rows of a window on
//! its content. It gives each [`Role`] a style, and turns what the user does to a [`Target`] into
//! one of the debugger's commands.

mod caches;
mod display;
mod encoding;
mod heap;
mod memory;
mod output;
mod pipeline;
mod radix;
mod registers;
mod row;
mod source;
mod spelling;
mod stack;
mod status;
pub mod syntax;
mod variables;

use std::cell::OnceCell;
use std::ops::Range;

use rvkit_isa::{Reg, named_enum};
use rvkit_sim::Perms;
use rvkit_sim::system::Picture;
use rvkit_sim::timing::Level;

pub use memory::MemoryUnit;
pub use radix::Radix;
pub use row::{Cell, Opening, Role, Row, Span, Target, wrap};
use row::{clip, fit};
pub use source::{LineMark, Mark};
use spelling::RegisterUse;
pub use status::{LEGEND, ProblemView};

use crate::Frame;
use crate::debugger::{BlockView, Debugger, Stop};
use crate::info::FileId;

named_enum! {
    /// A part of the screen.
    pub enum Pane {
        Source = "Source",
        Registers = "Registers",
        Stack = "Stack",
        Variables = "Variables",
        Heap = "Heap",
        Memory = "Memory",
        Output = "Output",
        Vectors = "Vectors",
        Floats = "Floats",
        Encoding = "Encoding",
        Pipeline = "Pipeline",
        Caches = "Caches",
        Display = "Display",
        Board = "Board",
    }
}

/// How the user has asked to see the run, and what has been worked out for that.
#[derive(Default)]
pub struct Viewpoint {
    /// How registers and memory are shown.
    pub radix: Radix,
    /// Whether a float is shown as its sign, exponent and fraction.
    pub splits_floats: bool,
    /// Whether each source line is followed by its instructions.
    pub interleaved: bool,
    /// Whether one pane has the screen to itself, and so leaves nothing out.
    pub zoomed: bool,
    /// How many columns of the source have slid off to the left.
    pub source_shift: usize,
    /// The source file that the user has turned to, in place of the present line's.
    pub file: Option<FileId>,
    /// Where the memory pane starts.
    pub memory_address: u32,
    /// What it shows one at a time.
    pub memory_unit: MemoryUnit,
    /// The cache that is shown, if not the first that there is.
    pub cache: Option<Level>,
    /// Finding what points at each block is slow, so it is done once for each stop.
    heap: OnceCell<Vec<BlockView>>,
    registers: OnceCell<RegisterUse>,
}

impl Viewpoint {
    /// Forgets what it knew of the run's state, which has changed.
    pub fn forget_state(&mut self) {
        self.heap.take();
    }

    /// Forgets what it knew of the program, which has been rebuilt.
    pub fn forget_program(&mut self) {
        self.forget_state();
        self.registers.take();
        self.file = None;
    }

    /// Turns to the next or the previous source file.
    pub fn turn_file(&mut self, debugger: &Debugger, direction: isize) {
        let present = self.file.or(debugger.frame().place.map(|place| place.file));
        let files: Vec<_> = debugger.program().source_files().map(Some).collect();
        self.file = neighbour(&files, &present, direction).flatten();
    }

    /// Turns to the next or the previous cache.
    pub fn turn_cache(&mut self, debugger: &Debugger, direction: isize) {
        let levels: Vec<_> = caches::levels(debugger).map(Some).collect();
        self.cache =
            neighbour(&levels, &self.cache.or(levels.first().copied().flatten()), direction)
                .flatten();
    }

    /// Points the memory pane at the program's data, or if it has none at the stack.
    pub fn show_data(&mut self, debugger: &Debugger) {
        let mut segments = debugger.program().image.segments().iter();
        let data = segments.find(|it| it.perms.allows(Perms::W)).map(|it| it.address);
        self.memory_address = data.unwrap_or(debugger.machine().cpu().reg(Reg::SP));
    }

    /// Points the memory pane at what `expression` stands for.
    pub fn show_memory(&mut self, debugger: &Debugger, expression: &str) -> Result<(), String> {
        let address = debugger.address_of(expression)?;
        let perms = debugger.machine().memory().perms_at(address);
        perms.ok_or_else(|| format!("there is no memory at {address:#x}"))?;
        self.memory_address = address;
        Ok(())
    }
}

/// The item after or before `present`, round the ends.
pub fn neighbour<T: Copy + PartialEq>(items: &[T], present: &T, direction: isize) -> Option<T> {
    let index =
        items.iter().position(|item| item == present).map_or(0, |index| index as isize + direction);
    items.get(index.checked_rem_euclid(items.len() as isize)? as usize).copied()
}

/// What the panes are made from.
pub struct View<'a> {
    debugger: &'a Debugger,
    viewpoint: &'a Viewpoint,
    /// The selected frame.
    frame: Frame,
}

impl<'a> View<'a> {
    /// `debugger`'s present state.
    pub fn new(debugger: &'a Debugger, viewpoint: &'a Viewpoint) -> Self {
        Self { debugger, viewpoint, frame: debugger.frame() }
    }

    /// Whether the user's program has functions that a compiler described, whose variables say
    /// more than the registers do.
    pub fn is_compiled(&self) -> bool {
        let program = self.debugger.program();
        program.info.functions().iter().any(|it| program.place(it.entry()).is_some())
    }

    /// Whether the source pane has only instructions to show.
    pub fn lacks_source(&self) -> bool {
        source::shown_file(self).is_none()
    }

    /// What belongs in the margin of the source, for a screen that shows the source itself.
    pub fn line_marks(&self) -> Vec<LineMark> {
        source::line_marks(self)
    }

    /// The caches that there are, the most asked for first.
    pub fn caches(&self) -> impl Iterator<Item = Level> {
        caches::levels(self.debugger)
    }

    /// What the bitmap display shows, if there is one.
    pub fn picture(&self) -> Option<Picture> {
        let machine = self.debugger.machine();
        machine.system().display().map(|display| display.picture(machine.memory()))
    }

    /// How many columns the source would like.
    pub fn source_width(&self) -> usize {
        source::wanted_width(self)
    }

    /// How many columns the widest register needs, with a border.
    pub fn register_width(&self) -> usize {
        registers::least_pitch(Pane::Registers, self)
    }

    fn register_use(&self) -> &RegisterUse {
        self.viewpoint.registers.get_or_init(|| RegisterUse::of(self.debugger.program()))
    }
}

/// The room for a pane's rows.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    /// In columns.
    pub width: u16,
    /// In rows.
    pub height: u16,
}

/// A window on a pane's content.
#[derive(Default)]
pub struct Content {
    /// The rows in the window.
    pub rows: Vec<Row>,
    /// How many rows there are; of a long list, at least one more than the window's end.
    pub total: usize,
    /// The row to show after the run has moved.
    pub anchor: Option<usize>,
}

impl Content {
    /// Looks no further into `rows` than it must.
    fn window(rows: impl IntoIterator<Item = Row>, window: Range<usize>) -> Self {
        let mut content = Self::default();
        for (index, row) in rows.into_iter().take(window.end + 1).enumerate() {
            content.total += 1;
            content.rows.extend(window.contains(&index).then_some(row));
        }
        content
    }
}

impl Pane {
    /// Its heading.
    pub fn title(self, view: &View) -> String {
        match self {
            Self::Source => source::title(view),
            Self::Registers | Self::Floats => registers::title(self, view),
            Self::Heap => heap::title(view),
            Self::Memory => memory::title(view),
            Self::Encoding => encoding::title(view),
            Self::Pipeline => pipeline::title(view),
            Self::Caches => caches::title(view),
            Self::Display => display::title(view),
            Self::Board => view.debugger.board_title(),
            Self::Variables if view.debugger.program().is_assembly(view.frame.pc) => {
                "Data".to_owned()
            }
            _ => self.name().to_owned(),
        }
    }

    /// Whether it has something to say, so that it should show unasked.
    pub fn is_relevant(self, view: &View) -> bool {
        let debugger = view.debugger;
        match self {
            Self::Source | Self::Registers | Self::Stack => true,
            Self::Variables => view.is_compiled() || debugger.visible_variables(1).next().is_some(),
            Self::Heap => !debugger.tracker().heap().is_unused(),
            Self::Output => !debugger.output().is_empty() || *debugger.stop() == Stop::Blocked,
            Self::Vectors => debugger.machine().cpu().vector.vtype().group().is_some(),
            Self::Floats => debugger.tracker().has_used_floats(),
            Self::Pipeline => debugger.timing().is_some(),
            Self::Display => view.picture().is_some_and(|it| !it.is_black()),
            Self::Board => !debugger.board_lines().is_empty(),
            Self::Memory | Self::Encoding | Self::Caches => false,
        }
    }

    /// The rows of `window`, laid out for `size`.
    pub fn content(self, view: &View, size: Size, window: Range<usize>) -> Content {
        match self {
            Self::Source => source::content(view, size.width, window),
            Self::Registers | Self::Floats => registers::content(self, view, size.width, window),
            Self::Stack => Content::window(stack::rows(view), window),
            Self::Variables => Content::window(variables::rows(view, size.width), window),
            Self::Heap => heap::content(view, size.width, window),
            Self::Memory => memory::content(view, size.width, window),
            Self::Output => output::content(view, size.width, window),
            Self::Vectors => Content::window(registers::vector_rows(view), window),
            Self::Encoding => Content::window(encoding::rows(view), window),
            Self::Pipeline => Content::window(pipeline::rows(view, size), window),
            Self::Caches => caches::content(view, window),
            Self::Display => Content::window(display::rows(view, size), window),
            Self::Board => {
                let lines = view.debugger.board_lines().into_iter();
                Content::window(lines.map(|line| Role::Plain.of(line).into()), window)
            }
        }
    }

    /// Rows that stay at its foot while it scrolls.
    pub fn notes(self, view: &View, width: u16) -> Vec<Row> {
        match self {
            Self::Source => source::notes(view, width),
            Self::Pipeline => pipeline::notes(view),
            Self::Caches => caches::notes(view),
            _ => Vec::new(),
        }
    }
}
