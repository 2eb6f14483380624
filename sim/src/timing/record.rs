//! When one instruction was in each stage.

use rvkit_isa::{Address, Inst, Reg, named_enum};

use super::Stall;

named_enum! {
    /// A stage of the pipeline.
    pub enum Stage {
        Fetch = "IF",
        Decode = "ID",
        Execute = "EX",
        Memory = "MEM",
        WriteBack = "WB",
    }
}

/// One instruction's way through the pipeline. Cycles count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    /// How many instructions ran before it.
    pub step: u64,
    pub pc: Address,
    pub inst: Inst,
    /// The cycle in which it entered each [`Stage`].
    pub entered: [u64; 5],
    /// The cycles that its fetch waited for a line.
    pub fetch_miss: u32,
    /// What it waited for before it could execute.
    pub hazard: Option<Hazard>,
    /// What was fetched after it, if that was the wrong instruction.
    pub wrong_guess: Option<Address>,
    /// The cycles that the wrong guess lost.
    pub penalty: u32,
}

/// A wait for an operand, or for the divider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hazard {
    pub cause: Stall,
    /// `None` if it waited only for the divider.
    pub operand: Option<Reg>,
    pub cycles: u32,
}

impl Record {
    /// Stands before the first instruction, so that this is fetched in cycle 1.
    pub(super) const BEFORE_START: Record = Record {
        step: 0,
        pc: 0,
        inst: Inst::NOP,
        entered: [0, 1, 2, 3, 4],
        fetch_miss: 0,
        hazard: None,
        wrong_guess: None,
        penalty: 0,
    };

    /// The cycle in which it entered `stage`.
    #[inline]
    pub fn cycle(&self, stage: Stage) -> u64 {
        self.entered[stage as usize]
    }

    /// The cycle in which the next instruction that runs is fetched.
    #[inline]
    pub fn next_fetch(&self) -> u64 {
        match self.penalty {
            0 => self.cycle(Stage::Decode),
            penalty => self.cycle(Stage::Execute) + u64::from(penalty) - 1,
        }
    }
}
