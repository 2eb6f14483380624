//! What a right run cost, for a leaderboard.

use std::str::FromStr;

use rvkit_isa::named_enum;
use serde::{Deserialize, Serialize};

use crate::run::{Kind, Mix};

/// The figures of one run. One that was not asked for is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measures {
    pub instructions: u64,
    /// Under `--timing`.
    pub cycles: Option<u64>,
    /// Under `--weights`.
    pub weighted: Option<u64>,
    /// In bytes, without the suite's driver or any library.
    pub code_size: Option<u64>,
}

named_enum! {
    /// One of the [`Measures`]. Less is better.
    pub enum Metric {
        Instructions = "instructions",
        Cycles = "cycles",
        Weighted = "weighted",
        CodeSize = "code_size",
    }
}

impl Measures {
    pub fn get(&self, metric: Metric) -> Option<u64> {
        match metric {
            Metric::Instructions => Some(self.instructions),
            Metric::Cycles => self.cycles,
            Metric::Weighted => self.weighted,
            Metric::CodeSize => self.code_size,
        }
    }
}

/// What an instruction of each kind counts for, written like `multiply=4,load=64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Weights([u32; Kind::ALL.len()]);

/// Those of ravel, the simulator of SJTU's compiler course.
const RAVEL: &str = "multiply=4,branch=8,divide=8,load=64,store=64,atomic=64";

impl Weights {
    pub(super) fn total(self, mix: &Mix) -> u64 {
        let share = |&kind: &Kind| mix[kind].saturating_mul(self.0[kind as usize].into());
        Kind::ALL.iter().map(share).fold(0, u64::saturating_add)
    }
}

impl FromStr for Weights {
    type Err = String;

    /// A kind that is not named counts for 1. With none named, the weights are ravel's.
    fn from_str(text: &str) -> Result<Weights, String> {
        let mut weights = [1; Kind::ALL.len()];
        for setting in if text.is_empty() { RAVEL } else { text }.split(',') {
            let parse = |(kind, weight): (&str, &str)| {
                Some((kind.trim().parse::<Kind>().ok()?, weight.trim().parse().ok()?))
            };
            let (kind, weight) = setting.split_once('=').and_then(parse).ok_or_else(|| {
                format!("`{setting}` is not KIND=N; the kinds are {}", Kind::NAMES.join(", "))
            })?;
            weights[kind as usize] = weight;
        }
        Ok(Weights(weights))
    }
}
