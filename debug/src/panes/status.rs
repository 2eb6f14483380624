//! What a screen says around its panes: where the run is, what has gone wrong, and the legend.

use rvkit_isa::Reg;

use super::{Role, Row, Span, View, wrap};
use crate::debugger::Stop;
use crate::report::Subject;

/// The marks that the panes use, each with its role and its meaning.
pub const LEGEND: &[(&str, Role, &str)] = &[
    ("▶", Role::Present, "the line about to run"),
    ("●", Role::Problem, "a breakpoint"),
    ("!", Role::Changed, "the cause of a problem"),
    ("»", Role::Changed, "changed by the last move"),
    ("?", Role::Strong, "doubtful: a call may change it"),
    ("·", Role::Faint, "never set"),
    ("0x2a", Role::Plain, "hexadecimal; 42 is decimal"),
    ("#2+4", Role::Plain, "4 bytes into heap block 2"),
    ("sp+8", Role::Plain, "an address on the stack"),
    ("f+12", Role::Plain, "12 bytes past the label f"),
    ("[a]", Role::Plain, "what is in memory at a"),
    ("←t0", Role::Name, "t0 points at this heap block"),
];

/// The header names this many of the innermost functions.
const HEADER_FRAMES: usize = 4;

/// What has gone wrong at the present step.
pub struct ProblemView {
    /// What kind of thing it is.
    pub title: &'static str,
    /// The message, then the notes and the causes.
    pub rows: Vec<Row>,
    /// Where the `cause` command would go, as `line 5`.
    pub cause: Option<String>,
}

impl View<'_> {
    /// The step, and the calls under way.
    pub fn header(&self) -> Row {
        let (debugger, program) = (self.debugger, self.debugger.program());
        let dialect =
            program.is_assembly(self.frame.pc).then(|| format!("{}  ", program.image.dialect()));
        let (step, furthest) = (debugger.step(), debugger.furthest_step());
        let of =
            (furthest > step && debugger.report().is_none()).then(|| format!(" of {furthest}"));
        let mut names: Vec<String> =
            debugger.frames().take(HEADER_FRAMES + 1).map(|frame| frame.name).collect();
        if let Some(outer) = names.get_mut(HEADER_FRAMES) {
            *outer = "…".to_owned();
        }
        let calls = names.into_iter().enumerate().rev().flat_map(|(index, name)| {
            let role = if index == debugger.selected() { Role::Strong } else { Role::Plain };
            [role.of(name), Role::Faint.of(if index > 0 { " > " } else { "" })]
        });
        let start =
            format!("{}step {step}{}   ", dialect.unwrap_or_default(), of.unwrap_or_default());
        Row::default().text(start).spans(calls)
    }

    /// The state of the run in a few words, unless it has merely stopped.
    pub fn state(&self) -> Option<Span> {
        match self.debugger.stop() {
            _ if self.debugger.report().is_some() => Some(Role::Problem.of("1 problem")),
            Stop::Exited(status, _) => Some(Role::Present.of(format!("exited with {status}"))),
            Stop::Blocked => Some(Role::Changed.of("waiting for input")),
            _ => None,
        }
    }

    /// What has gone wrong, if anything, in lines of at most `width` columns.
    pub fn problem(&self, width: u16) -> Option<ProblemView> {
        let (report, program) = (self.debugger.report()?, self.debugger.program());
        let mention = |pc| program.mention(pc, report.focus(program));
        let place = match self.debugger.stop() {
            Stop::Exited(..) => format!("{}: ", mention(report.focus(program))),
            _ => String::new(),
        };
        let causes = report.causes.iter().map(|it| format!("{}: {}.", mention(it.pc), it.action));
        let details = report.notes.iter().cloned().chain(causes).map(|it| (Role::Plain, it));
        let paragraphs =
            std::iter::once((Role::Strong, format!("{place}{}.", report.message))).chain(details);
        let rows = paragraphs.flat_map(|(role, text)| {
            wrap(&text, width.into()).into_iter().map(move |line| role.of(line).into())
        });
        let title = match report.subject {
            Subject::Fault => "Fault",
            Subject::Error => "Run-time error",
            Subject::Check => "Problem",
            Subject::Stop => "Stopped",
        };
        Some(ProblemView {
            title,
            rows: rows.collect(),
            cause: self.debugger.blamed().map(mention),
        })
    }

    /// The register that the next line of assembly most depends on, to offer to `who`.
    pub fn likely_value(&self) -> Option<String> {
        let inst = self.debugger.next_instruction()?;
        let is_compiled =
            self.debugger.program().info.function(self.debugger.machine().cpu().pc).is_some();
        (!is_compiled && inst.op.reads_rs1() && inst.rs1 != Reg::ZERO)
            .then(|| self.respell(inst.rs1.name()))
    }
}
