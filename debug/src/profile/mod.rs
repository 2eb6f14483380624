//! Exact profiles: what each instruction cost, and under which calls.

mod blocks;
#[cfg(not(target_family = "wasm"))]
mod flame;
mod lcov;
mod scopes;
mod stacks;
mod table;

use std::iter::Sum;
use std::ops::{AddAssign, Range};

use rustc_hash::FxHashMap;
use rvkit_isa::{Class, Reg};
use rvkit_sim::Step;
use rvkit_sim::timing::{Level, Timing};

pub use self::blocks::BlockCounter;
use self::scopes::{Scope, Scopes};
use self::stacks::{NodeId, Stacks};
use crate::info::DebugInfo;

/// Counts a run, one [`record`](Profile::record) an instruction or through a [`BlockCounter`], and
/// writes it out in three forms: a [`table`](Profile::table), a [flame
/// graph](Profile::write_flame_graph) and [coverage](Profile::write_lcov).
pub struct Profile<'a> {
    info: &'a DebugInfo,
    unit: Unit,
    pages: Vec<Box<Page>>,
    page_numbers: FxHashMap<u32, usize>,
    /// The number and the index of the page that ran last.
    current: Option<(u32, usize)>,
    scopes: Scopes<'a>,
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
    /// Its lookups in the data cache, and how many of them hit.
    pub lookups: u64,
    pub hits: u64,
}

/// Instructions start at multiples of this.
const ALIGNMENT: u32 = 2;
const PAGE_INSTRUCTIONS: u32 = 512;
type Page = [Entry; PAGE_INSTRUCTIONS as usize];

/// What is known of one instruction. It gets its scope when it first runs.
#[derive(Clone, Copy, Default)]
struct Entry {
    cost: Cost,
    scope: Option<Scope>,
}

impl<'a> Profile<'a> {
    /// An empty profile.
    pub fn new(info: &'a DebugInfo, unit: Unit) -> Profile<'a> {
        let (pages, page_numbers, current, scopes, stacks) = Default::default();
        Profile { info, unit, pages, page_numbers, current, scopes, stacks }
    }

    /// Counts an instruction, which `timing` has just seen if cycles are counted.
    #[inline]
    pub fn record(&mut self, step: &Step<'_>, timing: Option<&Timing>) {
        let mut cost = Cost { cycles: 1, instructions: 1, ..Cost::default() };
        if let Some(timing) = timing {
            cost.cycles += timing.latest().total();
            for lookup in timing.lookups(Level::Data) {
                cost.lookups += 1;
                cost.hits += u64::from(lookup.miss.is_none());
            }
        }
        let node = self.charge(step.pc, cost, self.stacks.caller());
        if step.inst.op.class() == Class::Jump {
            self.stacks.jump(Some(node), step.pc, step.inst, step.cpu.pc, step.cpu.reg(Reg::SP));
        }
    }

    /// Adds to the cost of the instruction at `pc`, and gives its place in the tree of calls.
    #[inline]
    fn charge(&mut self, pc: u32, cost: Cost, caller: Option<NodeId>) -> NodeId {
        let (number, offset) = locate(pc);
        let page = match self.current {
            Some((current, index)) if current == number => index,
            _ => self.turn_to(number),
        };
        let entry = &mut self.pages[page][offset];
        entry.cost += cost;
        let scope = *entry.scope.get_or_insert_with(|| self.scopes.at(self.info, pc));
        self.stacks.charge(caller, scope, cost.cycles, &self.scopes)
    }

    /// What the instruction at `pc` cost.
    pub fn at(&self, pc: u32) -> Cost {
        let (number, offset) = locate(pc);
        self.page_numbers
            .get(&number)
            .map_or_else(Cost::default, |&page| self.pages[page][offset].cost)
    }

    /// Every instruction that ran, with its address, in no order.
    fn instructions(&self) -> impl Iterator<Item = (u32, Scope, Cost)> {
        self.page_numbers.iter().flat_map(|(&number, &page)| {
            let addresses =
                (0..PAGE_INSTRUCTIONS).map(move |i| (number * PAGE_INSTRUCTIONS + i) * ALIGNMENT);
            addresses
                .zip(self.pages[page].iter())
                .filter_map(|(pc, it)| Some((pc, it.scope?, it.cost)))
        })
    }

    /// How often the busiest instruction in `code` ran.
    fn runs(&self, code: Range<u32>) -> u64 {
        code.step_by(ALIGNMENT as usize).map(|pc| self.at(pc).instructions).max().unwrap_or(0)
    }

    fn turn_to(&mut self, number: u32) -> usize {
        let index = *self.page_numbers.entry(number).or_insert_with(|| {
            self.pages.push(Box::new([Entry::default(); PAGE_INSTRUCTIONS as usize]));
            self.pages.len() - 1
        });
        self.current = Some((number, index));
        index
    }
}

/// The page of `pc`, and its place there.
fn locate(pc: u32) -> (u32, usize) {
    (pc / ALIGNMENT / PAGE_INSTRUCTIONS, (pc / ALIGNMENT % PAGE_INSTRUCTIONS) as usize)
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Cost) {
        self.cycles += other.cycles;
        self.instructions += other.instructions;
        self.lookups += other.lookups;
        self.hits += other.hits;
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        let mut total = Cost::default();
        costs.for_each(|cost| total += cost);
        total
    }
}
