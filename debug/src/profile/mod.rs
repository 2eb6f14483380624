//! Exact profiles: what each instruction cost, and under which calls.

mod flame;
mod lcov;
mod stacks;
mod table;

use std::iter::Sum;
use std::ops::{AddAssign, Range};

use rustc_hash::FxHashMap;
use rvkit_isa::Class;
use rvkit_sim::Step;

use self::stacks::Stacks;
use crate::info::DebugInfo;

/// Counts a run, one [`record`](Profile::record) an instruction, and writes it out in three forms:
/// a [`table`](Profile::table), a [flame graph](Profile::write_flame_graph) and
/// [coverage](Profile::write_lcov).
pub struct Profile<'a> {
    info: &'a DebugInfo,
    unit: Unit,
    pages: Vec<Box<Page>>,
    page_numbers: FxHashMap<u32, usize>,
    /// The number and the index of the page that ran last.
    current: Option<(u32, usize)>,
    stacks: Stacks,
}

/// What a profile ranks by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Instructions,
    Cycles,
}

/// What some code cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    /// The instructions and their stalls.
    pub cycles: u64,
    pub instructions: u64,
}

const PAGE_INSTRUCTIONS: u32 = 256;
type Page = [Cost; PAGE_INSTRUCTIONS as usize];

impl<'a> Profile<'a> {
    /// An empty profile of a run that starts at `entry`.
    pub fn new(info: &'a DebugInfo, entry: u32, unit: Unit) -> Profile<'a> {
        let stacks = Stacks::new(info, entry);
        Profile { info, unit, pages: Vec::new(), page_numbers: FxHashMap::default(), current: None, stacks }
    }

    /// Counts an instruction that took one cycle and `stalls` more.
    #[inline]
    pub fn record(&mut self, step: &Step<'_>, stalls: u64) {
        let cost = Cost { cycles: 1 + stalls, instructions: 1 };
        let (number, offset) = locate(step.pc);
        let page = match self.current {
            Some((current, index)) if current == number => index,
            _ => self.turn_to(number),
        };
        self.pages[page][offset] += cost;
        self.stacks.charge(cost.cycles);
        if step.inst.op.class() == Class::Jump {
            self.stacks.jump(self.info, step);
        } else {
            self.stacks.arrive(self.info, step.cpu.pc);
        }
    }

    /// What the instruction at `pc` cost.
    pub fn at(&self, pc: u32) -> Cost {
        let (number, offset) = locate(pc);
        self.page_numbers.get(&number).map_or_else(Cost::default, |&page| self.pages[page][offset])
    }

    /// Every instruction that ran, with its address, in no order.
    pub fn instructions(&self) -> impl Iterator<Item = (u32, Cost)> {
        let all = self.page_numbers.iter().flat_map(|(&number, &page)| {
            let addresses = (0..PAGE_INSTRUCTIONS).map(move |i| (number * PAGE_INSTRUCTIONS + i) * 4);
            addresses.zip(self.pages[page].iter().copied())
        });
        all.filter(|(_, cost)| cost.instructions > 0)
    }

    /// How often the busiest instruction in `code` ran.
    fn runs(&self, code: Range<u32>) -> u64 {
        code.step_by(4).map(|pc| self.at(pc).instructions).max().unwrap_or(0)
    }

    fn turn_to(&mut self, number: u32) -> usize {
        let index = *self.page_numbers.entry(number).or_insert_with(|| {
            self.pages.push(Box::new([Cost::default(); PAGE_INSTRUCTIONS as usize]));
            self.pages.len() - 1
        });
        self.current = Some((number, index));
        index
    }
}

/// The page of `pc`, and its place there.
fn locate(pc: u32) -> (u32, usize) {
    (pc / 4 / PAGE_INSTRUCTIONS, (pc / 4 % PAGE_INSTRUCTIONS) as usize)
}

fn function_name(info: &DebugInfo, pc: u32) -> &str {
    info.function_name(pc).unwrap_or("(no symbol)")
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Cost) {
        self.cycles += other.cycles;
        self.instructions += other.instructions;
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        let mut total = Cost::default();
        costs.for_each(|cost| total += cost);
        total
    }
}
