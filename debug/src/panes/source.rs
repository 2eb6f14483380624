//! The source, with its instructions on request; where there is none, the instructions alone.

use std::ops::Range;

use super::syntax::{self, State};
use super::{Content, Role, Row, Span, Target, View};
use crate::debugger::{Point, Stop};
use crate::info::{FileId, Language};

/// Code with no source is listed this far on each side of the pc.
const LISTED_BYTES: u32 = 1024;

/// What can stand in the margin of a line or an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// It is about to run.
    Present,
    /// It is about to go wrong.
    Wrong,
    /// It has made the call that is running, and its frame is selected.
    Caller,
    /// The problem comes of it.
    Cause,
    /// The run stops there.
    Breakpoint,
    /// It has a breakpoint that is switched off.
    Disabled,
}

/// A mark on a line of source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineMark {
    /// The file.
    pub file: FileId,
    /// The line, from 1.
    pub line: u32,
    /// The mark.
    pub mark: Mark,
}

impl Mark {
    fn of_point(point: &Point) -> Self {
        if point.enabled { Self::Breakpoint } else { Self::Disabled }
    }

    fn span(self) -> Span {
        match self {
            Self::Present => Role::Present.of("▶"),
            Self::Wrong => Role::Problem.of("▶"),
            Self::Caller => Role::Strong.of("▷"),
            Self::Cause => Role::Changed.of("!"),
            Self::Breakpoint => Role::Problem.of("●"),
            Self::Disabled => Role::Problem.of("○"),
        }
    }
}

/// The instruction to point at: after a leak, the allocation.
fn present(view: &View) -> u32 {
    match view.debugger.stop() {
        Stop::Exited(_, Some(leak)) => leak.pc,
        _ => view.frame.pc,
    }
}

fn present_line(view: &View) -> Option<(FileId, u32)> {
    let (program, pc) = (view.debugger.program(), present(view));
    let place = if pc == view.frame.pc { view.frame.place } else { program.place(pc) };
    place.filter(|place| program.line(*place).is_some()).map(|place| (place.file, place.line))
}

pub(super) fn shown_file(view: &View) -> Option<FileId> {
    let has_exited = matches!(view.debugger.stop(), Stop::Exited(..));
    let first = || view.debugger.program().source_files().next().filter(|_| has_exited);
    view.viewpoint.file.or(present_line(view).map(|(file, _)| file)).or_else(first)
}

pub(super) fn title(view: &View) -> String {
    match shown_file(view) {
        Some(file) => view.debugger.program().short_name(file).to_owned(),
        None => format!("{} (no source)", view.frame.name),
    }
}

pub(super) fn wanted_width(view: &View) -> usize {
    /// The line's number, its marks and the borders.
    const MARGINS: usize = 8;
    /// An address, machine code and an instruction.
    const INSTRUCTION: usize = 52;
    let lines = shown_file(view).map(|file| view.debugger.program().source(file));
    let longest = lines.into_iter().flatten().map(|line| line.len() + MARGINS).max();
    longest.unwrap_or(INSTRUCTION).max(if view.viewpoint.interleaved { INSTRUCTION } else { 0 })
}

/// The lines and instructions that the pane lists.
fn targets(view: &View) -> Vec<Target> {
    let (program, pc) = (view.debugger.program(), present(view));
    let (info, memory) = (&program.info, view.debugger.machine().memory());
    let Some(file) = shown_file(view) else {
        // Instructions of two lengths can be told apart only from a known start.
        let earliest = pc.saturating_sub(LISTED_BYTES);
        let routines = info.symbols.routines().map(|(code, _)| code.start);
        let start = match info.decoder.compressed {
            true => routines.filter(|start| (earliest..=pc).contains(start)).min().unwrap_or(pc),
            false => earliest | (pc % 4),
        };
        let is_listed = |&address: &u32| {
            address == pc
                || info.symbols.routine(address).is_some()
                || info.symbols.all().is_empty() && info.symbols.is_code(address)
        };
        let near = [start..pc, pc..pc.saturating_add(LISTED_BYTES)].into_iter();
        let addresses = near.flat_map(|code| info.decoder.addresses(memory, code));
        return addresses.filter(is_listed).map(Target::Instruction).collect();
    };
    let mut targets = Vec::new();
    for line in 1..=program.source(file).len() as u32 {
        targets.push(Target::Line(file, line));
        if view.viewpoint.interleaved {
            let code = info.lines.code_of(file, line);
            let addresses = code
                .flat_map(|code| info.decoder.addresses(memory, code).take(LISTED_BYTES as usize));
            targets.extend(addresses.map(Target::Instruction));
        }
    }
    targets
}

pub(super) fn content(view: &View, width: u16, window: Range<usize>) -> Content {
    let (targets, pc) = (targets(view), present(view));
    let line = present_line(view).map(|(file, line)| Target::Line(file, line));
    let find = |wanted: &Target| targets.iter().position(|target| target == wanted);
    let anchor = find(&Target::Instruction(pc))
        .or_else(|| find(line.as_ref()?))
        .or(view.viewpoint.file.map(|_| 0));
    let mut state = None;
    let rows = targets.iter().skip(window.start).take(window.len()).map(|target| match *target {
        Target::Line(file, number) => {
            let state = state.get_or_insert_with(|| state_before(view, file, number));
            line_row(view, width, (file, number), line.as_ref() == Some(target), state)
        }
        Target::Instruction(address) => instruction_row(view, address, address == pc),
        _ => Row::default(),
    });
    Content { rows: rows.collect(), total: targets.len(), anchor }
}

/// Whether a line starts inside a comment.
fn state_before(view: &View, file: FileId, number: u32) -> State {
    let program = view.debugger.program();
    let earlier = program.source(file)[..number as usize - 1].iter().map(String::as_str);
    State::after(earlier, program.info.file(file).language)
}

fn line_row(
    view: &View,
    width: u16,
    (file, number): (FileId, u32),
    is_present: bool,
    state: &mut State,
) -> Row {
    let program = view.debugger.program();
    let source = program.source(file);
    let is_here = |pc: u32| {
        program.info.place(pc).is_some_and(|place| (place.file, place.line) == (file, number))
    };
    let [dot, arrow] = marks(view, is_present, is_here);
    let digits = source.len().to_string().len().max(2);
    let gutter = if is_present { arrow.role } else { Role::Faint }.of(format!("{number:digits$}"));
    let row = Row::default().cell([gutter, dot, arrow], Target::Line(file, number));

    let text = &source[number as usize - 1];
    let mut spans = syntax::colour(text, program.info.file(file).language, state);
    // A comment that is cut off gives up its alignment first.
    let code_end = spans.iter().rposition(|it| it.role != Role::Comment && it.text != " ");
    if let Some(end) = code_end.filter(|&end| end + 2 < spans.len())
        && usize::from(row.width()) + text.len() > width.into()
    {
        spans.drain(end + 2..spans.len() - 1);
    }
    let mut hidden = view.viewpoint.source_shift;
    let shifted = spans.into_iter().map(|span| {
        let shown = span.role.of(String::from_iter(span.text.chars().skip(hidden)));
        hidden = hidden.saturating_sub(span.text.chars().count());
        shown
    });
    Row { is_emphasized: is_present, ..row.spans(shifted) }
}

fn instruction_row(view: &View, address: u32, is_present: bool) -> Row {
    let (info, is_alone) = (&view.debugger.program().info, shown_file(view).is_none());
    let gutter = [Role::Faint.of(format!("{address:#010x}"))];
    let marks = marks(view, is_present, |pc| pc == address);
    let mut row =
        Row::default().cell(gutter.into_iter().chain(marks), Target::Instruction(address));
    if view.viewpoint.interleaved {
        let bits = info.decoder.bits(view.debugger.machine().memory(), address);
        let code = bits
            .map(|it| format!("{it:#0digits$x}", digits = 2 + 2 * info.decoder.size(it) as usize));
        row = row.span(Role::Faint.of(format!("{:10} ", code.unwrap_or_default())));
    }
    let label = info.symbols.at(address).filter(|symbol| is_alone && symbol.address == address);
    let text = label.map(|it| format!("{}: ", it.name)).unwrap_or_default()
        + &view.disassemble(address).replace(", ", ",");
    let spans = syntax::colour(&text, Language::Assembly, &mut State::default());
    Row { is_emphasized: is_present, ..row.spans(spans) }
}

/// The mark of the instruction that is pointed at, unless the program has ended.
fn arrow(view: &View) -> Option<Mark> {
    let debugger = view.debugger;
    match (debugger.stop(), debugger.report()) {
        (Stop::Exited(_, None), _) => None,
        (_, Some(report)) if report.focus(debugger.program()) == present(view) => Some(Mark::Wrong),
        _ if debugger.selected() > 0 => Some(Mark::Caller),
        _ => Some(Mark::Present),
    }
}

fn causes(view: &View) -> impl Iterator<Item = u32> {
    view.debugger.report().into_iter().flat_map(|report| &report.causes).map(|cause| cause.pc)
}

/// The two columns for a breakpoint and the arrow.
fn marks(view: &View, is_present: bool, is_here: impl Fn(u32) -> bool) -> [Span; 2] {
    let mut points = view.debugger.points().iter();
    let point = points.find(|point| point.addresses().iter().any(|&pc| is_here(pc)));
    let arrow =
        if is_present { arrow(view) } else { causes(view).any(is_here).then_some(Mark::Cause) };
    [point.map(Mark::of_point), arrow].map(|mark| mark.map_or(Role::Plain.of(" "), Mark::span))
}

pub(super) fn line_marks(view: &View) -> Vec<LineMark> {
    let points = view.debugger.points().iter();
    let points = points.flat_map(|it| it.addresses().iter().map(|&pc| (pc, Mark::of_point(it))));
    let by_address =
        points.chain(causes(view).map(|pc| (pc, Mark::Cause))).filter_map(|(pc, mark)| {
            let place = view.debugger.program().place(pc)?;
            Some(LineMark { file: place.file, line: place.line, mark })
        });
    let present = present_line(view).zip(arrow(view));
    by_address.chain(present.map(|((file, line), mark)| LineMark { file, line, mark })).collect()
}

/// The next instruction, with its effect.
pub(super) fn notes(view: &View, width: u16) -> Vec<Row> {
    let (debugger, pc) = (view.debugger, view.debugger.machine().cpu().pc);
    if debugger.machine().exit_status().is_some() {
        return Vec::new();
    }
    let label = Role::Faint.of(part_of_line(view, pc).unwrap_or_else(|| "next".to_owned()) + " ");
    let effect = Role::Name.of(format!("  {}", view.respell(&debugger.next_effect())));
    let inst = view.disassemble(pc).replace(", ", ",");
    let row = |inst: &str| Row::from(label.clone()).text(inst).span(effect.clone());
    // The effect is the news, so the operands give way first.
    let whole = Some(row(&inst)).filter(|row| row.width() <= width);
    vec![whole.unwrap_or_else(|| row(inst.split(' ').next().unwrap_or_default()))]
}

/// `1/2`, for the first of the two instructions that a line of assembly became.
fn part_of_line(view: &View, pc: u32) -> Option<String> {
    let program = view.debugger.program();
    let line = program.place(pc).filter(|_| program.is_assembly(pc))?;
    let code = program.info.lines.code_of(line.file, line.line).find(|code| code.contains(&pc))?;
    let addresses: Vec<u32> = program.instructions(code).map(|(address, _)| address).collect();
    let index = addresses.iter().position(|&address| address == pc)?;
    (addresses.len() > 1).then(|| format!("{}/{}", index + 1, addresses.len()))
}
