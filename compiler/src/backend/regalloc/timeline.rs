//! For one of the machine's registers: which virtual registers occupy it, and when.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::backend::Reg;
use crate::backend::liveness::Point;

/// The occupants of one register, and the calls that overwrite it.
#[derive(Clone, Default)]
pub struct Timeline {
    /// By start: the end of a live range, and whose it is.
    occupants: BTreeMap<Point, (Point, Reg)>,
    /// The calls that overwrite it. One that only passes an argument in it spares that argument.
    clobbers: Vec<(Point, Option<Reg>)>,
}

impl Timeline {
    /// Notes a call, which must come after all that have been noted.
    pub fn clobber(&mut self, point: Point, spared: Option<Reg>) {
        self.clobbers.push((point, spared));
    }

    pub fn occupy(&mut self, occupant: Reg, ranges: &[Range<Point>]) {
        self.occupants.extend(ranges.iter().map(|range| (range.start, (range.end, occupant))));
    }

    pub fn evict(&mut self, ranges: &[Range<Point>]) {
        ranges.iter().for_each(|range| _ = self.occupants.remove(&range.start));
    }

    /// The virtual registers that occupy this one at some point of `range`.
    pub fn occupants(&self, range: &Range<Point>) -> impl Iterator<Item = Reg> {
        let start = range.start;
        let before_end = self.occupants.range(..range.end).rev();
        before_end.take_while(move |(_, (end, _))| *end > start).map(|(_, &(_, reg))| reg)
    }

    /// Whether a call during `range` would overwrite `reg`.
    pub fn clobbers(&self, range: &Range<Point>, reg: Reg) -> bool {
        let first = self.clobbers.partition_point(|&(point, _)| point < range.start);
        let mut within = self.clobbers[first..].iter().take_while(|(point, _)| *point < range.end);
        within.any(|&(_, spared)| spared != Some(reg))
    }

    /// Whether anything keeps `reg` from living here during `range`.
    pub fn blocks(&self, range: &Range<Point>, reg: Reg) -> bool {
        self.clobbers(range, reg) || self.occupants(range).next().is_some()
    }
}
