//! The source, with its instructions on request; where there is none, the instructions alone.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use rvkit_debug::debugger::Stop;
use rvkit_debug::info::{FileId, Language};

use super::{Content, Row, Target, View, fit};

/// Code with no source is listed this far on each side of the pc.
const LISTED_BYTES: u32 = 1024;
/// More of a line than any screen shows.
const MAX_COLUMNS: usize = 1000;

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

fn shown_file(view: &View) -> Option<FileId> {
    let has_exited = matches!(view.debugger.stop(), Stop::Exited(..));
    let first = || view.debugger.program().source_files().next().filter(|_| has_exited);
    view.screen.file.or(present_line(view).map(|(file, _)| file)).or_else(first)
}

pub(super) fn title(view: &View) -> String {
    match shown_file(view) {
        Some(file) => view.debugger.program().short_name(file).to_owned(),
        None => format!("{} (no source)", view.frame.name),
    }
}

pub(super) fn content(view: &View, width: u16, window: Range<usize>) -> Content {
    let (program, pc) = (view.debugger.program(), present(view));
    let mut targets = Vec::new();
    match shown_file(view) {
        Some(file) => {
            for line in 1..=program.source(file).len() as u32 {
                targets.push(Target::Line(file, line));
                if view.screen.interleaved {
                    targets.extend(
                        program
                            .info
                            .lines
                            .code_of(file, line)
                            .flat_map(|code| code.step_by(4).take(LISTED_BYTES as usize))
                            .map(Target::Instruction),
                    );
                }
            }
        }
        None => {
            let near = (pc.saturating_sub(LISTED_BYTES) | (pc % 4)
                ..pc.saturating_add(LISTED_BYTES))
                .step_by(4);
            let is_listed = |&address: &u32| {
                address == pc
                    || program.info.symbols.routine(address).is_some()
                    || program.info.symbols.all().is_empty()
                        && program.info.symbols.is_code(address)
            };
            targets.extend(near.filter(is_listed).map(Target::Instruction));
        }
    }
    let line = present_line(view).map(|(file, line)| Target::Line(file, line));
    let find = |wanted: &Target| targets.iter().position(|target| target == wanted);
    let anchor = find(&Target::Instruction(pc))
        .or_else(|| find(line.as_ref()?))
        .or(view.screen.file.map(|_| 0));
    let rows = targets.iter().skip(window.start).take(window.len()).map(|target| match *target {
        Target::Line(file, number) => {
            line_row(view, width, file, number, line.as_ref() == Some(target))
        }
        Target::Instruction(address) => instruction_row(view, address, address == pc),
        _ => Row::default(),
    });
    Content { rows: rows.collect(), total: targets.len(), anchor }
}

fn line_row(view: &View, width: u16, file: FileId, number: u32, is_present: bool) -> Row {
    let program = view.debugger.program();
    let source = program.source(file);
    let is_here = |pc: u32| {
        program.info.place(pc).is_some_and(|place| (place.file, place.line) == (file, number))
    };
    let digits = source.len().to_string().len().max(2);
    let (marks, style) = marks(view, is_present, is_here);
    let gutter = [Span::styled(
        format!("{number:digits$}"),
        if is_present { style } else { view.theme.faint },
    )];
    let text = fit(&source[number as usize - 1], MAX_COLUMNS);
    let (code, comment) = text.split_at(comment_start(text, program.info.file(file).language));
    let row = Row::default().cell(gutter.into_iter().chain(marks), Target::Line(file, number));
    // A comment that is cut off gives up its alignment first.
    let is_cut = usize::from(row.width()) + text.len() > width.into() && !code.trim().is_empty();
    let code = if is_cut && !comment.is_empty() {
        format!("{} ", code.trim_end())
    } else {
        code.to_owned()
    };
    let hidden = view.screen.source_shift;
    let comment: String =
        comment.chars().skip(hidden.saturating_sub(code.chars().count())).collect();
    row.text(Span::styled(String::from_iter(code.chars().skip(hidden)), style))
        .text(Span::styled(comment, view.theme.faint))
}

fn instruction_row(view: &View, address: u32, is_present: bool) -> Row {
    let (program, is_alone) = (view.debugger.program(), shown_file(view).is_none());
    let (marks, style) = marks(view, is_present, |pc| pc == address);
    let gutter = [Span::styled(format!("{address:8x}"), view.theme.faint)];
    let text = program.disassemble(view.debugger.machine().memory(), address);
    let label =
        program.info.symbols.at(address).filter(|symbol| is_alone && symbol.address == address);
    let row = Row::default().cell(gutter.into_iter().chain(marks), Target::Instruction(address));
    let row = row.text(Span::styled(
        label.map(|symbol| format!("{}: ", symbol.name)).unwrap_or_default(),
        view.theme.strong,
    ));
    row.text(Span::styled(text, if is_present || is_alone { style } else { view.theme.name }))
}

/// The two columns for a breakpoint and the arrow, and the style of the row's text.
fn marks(
    view: &View,
    is_present: bool,
    is_here: impl Fn(u32) -> bool,
) -> ([Span<'static>; 2], Style) {
    let (debugger, theme) = (view.debugger, view.theme);
    let breakpoint =
        debugger.points().iter().find(|point| point.addresses().iter().any(|&pc| is_here(pc)));
    let is_cause =
        debugger.report().is_some_and(|report| report.causes.iter().any(|cause| is_here(cause.pc)));
    let (arrow, style) = match debugger.stop() {
        Stop::Exited(_, None) => (" ", Style::new()),
        _ if is_present
            && debugger
                .report()
                .is_some_and(|it| it.focus(debugger.program()) == present(view)) =>
        {
            ("▶", theme.trouble)
        }
        _ if is_present && debugger.selected() > 0 => ("▷", theme.strong),
        _ if is_present => ("▶", theme.present),
        _ if is_cause => ("!", theme.changed),
        _ => (" ", Style::new()),
    };
    let dot = breakpoint.map_or(" ", |point| if point.enabled { "●" } else { "○" });
    ([Span::styled(dot, theme.trouble), Span::styled(arrow, style)], style)
}

/// Where a comment starts that runs to the end of the line, or else that end.
fn comment_start(line: &str, language: Language) -> usize {
    let opener = if language == Language::C { "//" } else { "#" };
    let is_outside_quotes =
        |before: &str| before.matches('"').count().is_multiple_of(2) && !before.ends_with('\'');
    line.match_indices(opener)
        .map(|(index, _)| index)
        .find(|&index| is_outside_quotes(&line[..index]))
        .unwrap_or(line.len())
}

/// The next instruction with its effect, and what the last one cost.
pub(super) fn notes(view: &View, width: u16) -> Vec<Line<'static>> {
    let (debugger, theme) = (view.debugger, view.theme);
    let (machine, mut notes) = (debugger.machine(), Vec::new());
    if machine.exit_status().is_none() {
        let inst =
            debugger.program().disassemble(machine.memory(), machine.cpu().pc).replace(", ", ",");
        let effect = Span::styled(format!("  {}", debugger.next_effect()), theme.name);
        let label = Span::styled("next ", theme.faint);
        // The effect is the news, so the operands give way first.
        let fits = label.width() + inst.len() + effect.width() <= width.into();
        let inst = if fits { &inst } else { inst.split(' ').next().unwrap_or_default() };
        notes.push(Line::from(vec![label, Span::raw(inst.to_owned()), effect]));
    }
    if let Some(timing) = debugger.timing() {
        let (cycles, cpi) = (timing.cycles(), timing.report().cycles_per_instruction());
        let style = if timing.latest().total() > 0 { theme.changed } else { theme.faint };
        notes.push(Line::from(vec![
            Span::styled("cycle ", theme.faint),
            Span::raw(format!("{cycles}  CPI {cpi:.2}  ")),
            Span::styled(timing.latest().to_string(), style),
        ]));
    }
    notes
}
