//! Moving by cycles of the pipeline.
//!
//! The machine takes its step when an instruction is fetched. So the present cycle lies between the
//! fetch of the last instruction that has run and that of the next.

use std::ops::Range;

use rvkit_sim::timing::{Record, Stage};

use super::{Debugger, Direction, Motion, MotionListener, Stop};
use crate::timing::Diagram;

impl Debugger {
    /// The cycles that belong to the present step. After an exit, the pipeline drains.
    fn cycles_of_step(&self) -> Option<Range<u64>> {
        let last = self.timing()?.records().next_back()?;
        let has_exited = self.machine().exit_status().is_some();
        let end = if has_exited { last.cycle(Stage::WriteBack) + 1 } else { last.next_fetch() };
        Some(last.cycle(Stage::Fetch)..end)
    }

    /// The present cycle, if cycles are counted and anything has been fetched.
    pub fn cycle(&self) -> Option<u64> {
        Some(self.cycles_of_step()?.start + self.cycles_into_step)
    }

    /// Moves by one cycle, which may take a step.
    pub fn go_a_cycle(&mut self, direction: Direction, listener: &mut dyn MotionListener) {
        let length = |it: &Self| it.cycles_of_step().map_or(0, |cycles| cycles.end - cycles.start);
        let (step, offset) = (self.step(), self.cycles_into_step);
        match direction {
            Direction::Forward if offset + 1 < length(self) => self.cycles_into_step += 1,
            Direction::Backward if offset > 0 => self.cycles_into_step -= 1,
            _ => {
                self.go(direction, Motion::Instruction, listener);
                if self.step() == step {
                    self.cycles_into_step = offset;
                } else if direction == Direction::Backward {
                    self.cycles_into_step = length(self).saturating_sub(1);
                }
                return;
            }
        }
        if let Stop::Start | Stop::Point(..) | Stop::Returned = self.stop {
            self.stop = Stop::Arrived;
        }
    }

    /// The latest instructions in the pipeline, if cycles are counted.
    pub fn diagram(&self) -> Option<Diagram> {
        let timing = self.timing()?;
        let records: Vec<Record> = timing.records().copied().collect();
        Some(Diagram::new(&self.program, self.machine().memory(), timing.config(), &records, 0))
    }

    /// The stalls, flushes and forwarding of the present cycle, a sentence each.
    pub fn cycle_events(&self) -> Vec<String> {
        let Some((diagram, now)) = self.diagram().zip(self.cycle()) else { return Vec::new() };
        let events = diagram.rows.iter().flat_map(|row| {
            let present = row.events.iter().filter(|event| event.cycles.contains(&now));
            present.map(|event| format!("{} {}", row.mnemonic(), event.text))
        });
        events.collect()
    }

    /// `info pipeline`
    pub(super) fn describe_pipeline(&self) -> Option<String> {
        const ROWS: usize = 8;
        let mut diagram = self.diagram()?;
        diagram.rows.drain(..diagram.rows.len().saturating_sub(ROWS));
        Some(diagram.to_string().trim_end().to_owned())
    }
}
