//! Guessing where a branch or jump leads, at the time that it is fetched.

use rvkit_isa::{Inst, JumpKind, Op, named_enum};

named_enum! {
    /// How branches are guessed. All but `not-taken` and `perfect` know the target of a `jal`,
    /// guess a return from a stack of calls, and guess that another `jalr` repeats itself.
    pub enum Prediction {
        /// Fetches straight on, so every taken branch and every jump is a miss.
        NotTaken = "not-taken",
        /// Backward branches are taken, forward ones are not.
        BackwardTaken = "backward-taken",
        /// Two-bit counters, indexed by address, that start as weakly not taken.
        Bimodal = "bimodal",
        /// Those counters, indexed by the address xor the latest outcomes.
        Gshare = "gshare",
        Perfect = "perfect",
    }
}

const RETURN_STACK_DEPTH: usize = 16;
const WEAKLY_NOT_TAKEN: u8 = 1;
const STRONGLY_TAKEN: u8 = 3;

#[derive(Clone, Debug)]
pub(super) struct Predictor {
    kind: Prediction,
    counters: Vec<u8>,
    outcomes: usize,
    last_targets: Vec<u32>,
    returns: [u32; RETURN_STACK_DEPTH],
    top: usize,
}

impl Predictor {
    /// `entries` is a power of two.
    pub(super) fn new(kind: Prediction, entries: u32) -> Predictor {
        Predictor {
            kind,
            counters: vec![WEAKLY_NOT_TAKEN; entries as usize],
            outcomes: 0,
            last_targets: vec![0; entries as usize],
            returns: [0; RETURN_STACK_DEPTH],
            top: 0,
        }
    }

    /// Where the branch or jump at `pc` was expected to lead. It learns from the answer, `next`.
    #[inline(always)]
    pub(super) fn guess(&mut self, pc: u32, inst: Inst, next: u32) -> u32 {
        let taken = next != inst.next(pc);
        let expects_taken = match (self.kind, inst.op) {
            (Prediction::Perfect, _) => return next,
            (Prediction::NotTaken, _) => false,
            (_, Op::Jal | Op::Jalr) => return self.guess_jump(pc, inst, next),
            (Prediction::BackwardTaken, _) => inst.imm <= 0,
            (Prediction::Bimodal, _) => self.count(pc, 0, taken),
            (Prediction::Gshare, _) => {
                let outcomes = self.outcomes;
                self.outcomes = outcomes << 1 | usize::from(taken);
                self.count(pc, outcomes, taken)
            }
        };
        if expects_taken { pc.wrapping_add_signed(inst.imm) } else { inst.next(pc) }
    }

    /// Whether the branch's counter expected it to be taken.
    #[inline(always)]
    fn count(&mut self, pc: u32, outcomes: usize, taken: bool) -> bool {
        let index = (pc as usize >> 2 ^ outcomes) & (self.counters.len() - 1);
        let counter = &mut self.counters[index];
        let guess = *counter > WEAKLY_NOT_TAKEN;
        *counter = if taken { STRONGLY_TAKEN.min(*counter + 1) } else { counter.saturating_sub(1) };
        guess
    }

    #[inline(always)]
    fn guess_jump(&mut self, pc: u32, inst: Inst, next: u32) -> u32 {
        let guess = if inst.op == Op::Jal {
            next
        } else if inst.jump_kind() == Some(JumpKind::Return) {
            self.top = (self.top + RETURN_STACK_DEPTH - 1) % RETURN_STACK_DEPTH;
            self.returns[self.top]
        } else {
            let index = pc as usize >> 2 & (self.last_targets.len() - 1);
            std::mem::replace(&mut self.last_targets[index], next)
        };
        if inst.jump_kind() == Some(JumpKind::Call) {
            self.returns[self.top] = inst.next(pc);
            self.top = (self.top + 1) % RETURN_STACK_DEPTH;
        }
        // With nothing on record, it fetches straight on.
        if guess == 0 && next != 0 { inst.next(pc) } else { guess }
    }
}
