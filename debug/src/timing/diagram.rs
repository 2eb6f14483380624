//! Instructions by cycle through the five stages, as textbooks draw them.

use std::fmt::{self, Write};

use rvkit_isa::Address;
use rvkit_sim::Memory;
use rvkit_sim::timing::{Config, Record, Stage};

use super::{Event, EventKind, events};
use crate::Program;

/// A run of cycles in which nothing moves is drawn as one column, if it is longer than this.
const MAX_IDLE_COLUMNS: u64 = 4;
const TEXT_TABLE_ROWS: usize = 48;

/// A stretch of a run in the pipeline.
pub struct Diagram {
    /// In the order in which they were fetched.
    pub rows: Vec<Row>,
}

/// One instruction that was fetched.
pub struct Row {
    /// How many instructions ran before it; `None` if it was flushed.
    pub step: Option<u64>,
    /// Its address.
    pub pc: Address,
    /// The instruction.
    pub text: String,
    /// What is to be said of it.
    pub events: Vec<Event>,
    /// What it shows from each of these cycles on. It ends with the last.
    pub(super) marks: Vec<(u64, Mark)>,
}

/// What a cell shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// The instruction enters this stage.
    Enters(Stage),
    /// It enters EX with a forwarded operand.
    Receives,
    /// It enters this stage, and its result is forwarded.
    Sends(Stage),
    /// It stays where it is.
    Stalled,
    /// It is thrown away.
    Flushed,
}

/// A column of a diagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column {
    /// Its first cycle.
    pub cycle: u64,
    /// How many cycles it stands for.
    pub cycles: u64,
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Enters(stage) => f.pad(stage.name()),
            Self::Receives => f.pad(">EX"),
            Self::Sends(stage) => f.pad(&format!("{stage}>")),
            Self::Stalled => f.pad("--"),
            Self::Flushed => f.pad("xx"),
        }
    }
}

impl Column {
    /// Its heading: the cycle, or `…` for several.
    pub fn heading(self) -> String {
        if self.cycles == 1 { self.cycle.to_string() } else { "…".to_owned() }
    }
}

impl Row {
    /// What it shows in `cycle`.
    pub fn mark(&self, cycle: u64) -> Option<Mark> {
        let next = self.marks.iter().position(|&(from, _)| from >= cycle)?;
        match self.marks[next] {
            (from, mark) if from == cycle => Some(mark),
            _ => (next > 0).then_some(Mark::Stalled),
        }
    }

    /// The cycle in which it was fetched.
    pub fn first_cycle(&self) -> u64 {
        self.marks[0].0
    }

    /// The instruction's mnemonic, which its events' sentences are about.
    pub fn mnemonic(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }
}

impl Diagram {
    /// How to read one, in a line.
    pub const LEGEND: &str = "--  stalled    xx  flushed    MEM> or WB> to >EX  forwarded";

    /// Draws `records` from the step `first` on. Those before it only explain its operands.
    pub fn new(
        program: &Program,
        memory: &Memory,
        config: &Config,
        records: &[Record],
        first: u64,
    ) -> Self {
        /// No latency that matters reaches further back than this many instructions.
        const REACH: usize = 64;
        let mut diagram = Self { rows: Vec::new() };
        let row = |step, pc, events, marks| Row {
            step,
            pc,
            text: program.disassemble(memory, pc),
            events,
            marks,
        };
        for (index, record) in records.iter().enumerate().filter(|(_, it)| it.step >= first) {
            let events = events::of(record, &records[index.saturating_sub(REACH)..index], config);
            let stages = Stage::ALL.iter().map(|&stage| (record.cycle(stage), Mark::Enters(stage)));
            diagram.rows.push(row(Some(record.step), record.pc, events, stages.collect()));
            diagram.mark_forwarding();

            let wrong_path = record
                .wrong_guess
                .into_iter()
                .flat_map(|guess| program.info.decoder.addresses(memory, guess..Address::MAX));
            let flushed = wrong_path.zip(flushed_marks(record));
            diagram.rows.extend(flushed.map(|(pc, marks)| row(None, pc, Vec::new(), marks)));
        }
        diagram
    }

    /// Marks both ends of each path that leads to the last row.
    fn mark_forwarding(&mut self) {
        let Some((last, earlier)) = self.rows.split_last_mut() else { return };
        for event in &last.events {
            let EventKind::Forward { from } = event.kind else { continue };
            last.marks[Stage::Execute as usize].1 = Mark::Receives;
            let producer = earlier.iter_mut().rfind(|row| row.step == Some(from));
            for (cycle, mark) in producer.into_iter().flat_map(|row| &mut row.marks) {
                if let (true, Mark::Enters(stage)) = (*cycle == event.cycles.start, *mark) {
                    *mark = Mark::Sends(stage);
                }
            }
        }
    }

    /// The columns that `rows` span. The cycle `kept` has one of its own.
    pub fn columns(rows: &[Row], kept: Option<u64>) -> Vec<Column> {
        let mut busy: Vec<u64> =
            rows.iter().flat_map(|row| &row.marks).map(|it| it.0).chain(kept).collect();
        busy.sort_unstable();
        busy.dedup();
        let mut columns: Vec<Column> = Vec::new();
        for cycle in busy {
            let idle = columns.last().map_or(cycle, |last| last.cycle + 1)..cycle;
            match idle.end - idle.start {
                ..=MAX_IDLE_COLUMNS => {
                    columns.extend(idle.map(|cycle| Column { cycle, cycles: 1 }))
                }
                cycles => columns.push(Column { cycle: idle.start, cycles }),
            }
            columns.push(Column { cycle, cycles: 1 });
        }
        columns
    }

    /// The rows in groups of `size` that each make a table, as one table would be mostly blank.
    pub(super) fn tables(&self, size: usize) -> impl Iterator<Item = (&[Row], Vec<Column>)> {
        self.rows.chunks(size).map(|rows| (rows, Self::columns(rows, None)))
    }
}

/// The cells of the instructions that were fetched behind a branch before it was resolved.
fn flushed_marks(branch: &Record) -> Vec<Vec<(u64, Mark)>> {
    let [fetch, decode] = [Stage::Fetch, Stage::Decode].map(Mark::Enters);
    let (first, resolved) = (branch.cycle(Stage::Decode), branch.cycle(Stage::Execute));
    match branch.penalty {
        0 => vec![],
        1 => vec![vec![(first, fetch), (resolved, Mark::Flushed)]],
        _ => vec![
            vec![(first, fetch), (resolved, decode), (resolved + 1, Mark::Flushed)],
            vec![(resolved, fetch), (resolved + 1, Mark::Flushed)],
        ],
    }
}

/// Plain text: each table, then a line for each of its events.
impl fmt::Display for Diagram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (rows, columns) in self.tables(TEXT_TABLE_ROWS) {
            let label =
                rows.iter().map(|row| row.text.chars().count()).max().unwrap_or(0).max(5) + 2;
            let width = columns.last().map_or(0, |it| it.heading().len()).max("MEM>".len()) + 1;
            let mut line = |name: &str, cell: &dyn Fn(Column) -> String| {
                let mut line = format!("{name:label$}");
                columns.iter().try_for_each(|&column| write!(line, "{:width$}", cell(column)))?;
                writeln!(f, "{}", line.trim_end())
            };
            line("cycle", &Column::heading)?;
            for row in rows {
                line(&row.text, &|column| {
                    row.mark(column.cycle).map(|it| it.to_string()).unwrap_or_default()
                })?;
            }
            writeln!(f)?;
            for row in rows {
                for event in &row.events {
                    writeln!(f, "cycle {}: {} {}", event.cycles.start, row.mnemonic(), event.text)?;
                }
            }
            if rows.iter().any(|row| !row.events.is_empty()) {
                writeln!(f)?;
            }
        }
        Ok(())
    }
}
