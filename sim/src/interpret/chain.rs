//! The interpreter's fast path, as threaded code.
//!
//! A handler runs an instruction and ends by calling the next one's, which an optimizing build makes
//! a jump. Rust does not promise that, so a chain is cut short before it could exhaust the stack.
//! That jump is most of the cost, so each pair of common operations has a handler that runs both.

use rvkit_isa::{Inst, Op};

use super::execute::{Did, execute, with_ops};
use super::{Profiler, Transfer};
use crate::code::{Counts, Slot, Targets, Window};
use crate::{Brief, Cpu, Memory};

const MAX_CHAIN: u64 = if cfg!(debug_assertions) { 64 } else { 1024 };

macro_rules! ranks {
    ([$($common:ident)*] [$($other:ident)*]) => {
        /// The operations that have handlers, beginning with the [`COMMON`] ones.
        const RANKED: &[Op] = &[$(Op::$common,)* $(Op::$other,)*];
        const COMMON: usize = [$(Op::$common),*].len();
    };
}
with_ops!(ranks);

/// Each operation's place in [`RANKED`], or its length.
static RANKS: [u8; 256] = {
    let mut ranks = [RANKED.len() as u8; 256];
    let mut rank = 0;
    while rank < RANKED.len() {
        ranks[RANKED[rank] as usize] = rank as u8;
        rank += 1;
    }
    ranks
};

/// The table of handlers has a row for each common operation, with a pair for each that may follow.
/// Then come the single ones by rank, one for all other operations, and one for an empty slot.
const SINGLES: usize = COMMON * COMMON;
const HANDLER_COUNT: usize = 256;

/// An index into the table of handlers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct HandlerId(u8);

impl HandlerId {
    pub const UNDECODED: Self = Self((SINGLES + RANKED.len() + 1) as u8);

    /// The handler for `op`, when `next` is decoded after it.
    pub fn of(op: Op, next: Option<Op>) -> Self {
        const { assert!(SINGLES + RANKED.len() + 1 < HANDLER_COUNT) };
        let rank = |op: Op| usize::from(RANKS[op as usize]);
        Self(match (rank(op), next.map(rank)) {
            (first @ ..COMMON, Some(second @ ..COMMON)) => first * COMMON + second,
            (only, _) => SINGLES + only,
        } as u8)
    }
}

/// Why a chain ended.
#[derive(PartialEq, Eq)]
pub(super) enum Stop {
    /// The next instruction is in another window, not decoded, or past the count.
    Edge,
    Profiler,
    /// The next instruction is rare, misses the TLB, or was not accepted.
    Undone,
}

/// A window's slots, up to the one at which the count would run out if no jump were taken.
type Straight<'a> = &'a [Slot];

/// Runs the instruction, which is at that index. All of this travels in the host's registers.
type Handler<'a, P> = fn(&mut Chain<'a, P>, &mut Cpu, Straight<'a>, &Inst, usize) -> Stop;

struct Chain<'a, P> {
    memory: &'a mut Memory,
    start: u32,
    slots: &'a [Slot],
    counts: &'a mut [Counts],
    targets: &'a mut Targets,
    profiler: &'a mut P,
    /// The index at which the count would run out if no jump were taken. So only a jump counts.
    horizon: usize,
    /// The index of the next instruction, when the chain has ended.
    resume: usize,
}

/// Runs from the pc, which is in `window`, until `until` instructions have retired or it must stop.
pub(super) fn run(
    window: &mut Window,
    targets: &mut Targets,
    profiler: &mut impl Profiler,
    cpu: &mut Cpu,
    memory: &mut Memory,
    until: u64,
) -> Stop {
    let Window { start, ref slots, ref mut counts } = *window;
    let resume = Window::index(start, cpu.pc);
    let mut chain = Chain { memory, start, slots, counts, targets, profiler, horizon: 0, resume };
    loop {
        let allowed = (until - cpu.retired).min(MAX_CHAIN) as usize;
        chain.horizon = chain.resume.wrapping_add(allowed);
        let stop = chain.go_on(cpu, chain.resume);
        let left = chain.horizon.wrapping_sub(chain.resume);
        cpu.retired += (allowed - left) as u64;
        if stop != Stop::Edge || left > 0 || cpu.retired == until {
            cpu.pc = Window::address(start, chain.resume);
            return stop;
        }
    }
}

impl<'a, P: Profiler> Chain<'a, P> {
    const HANDLERS: [Handler<'a, P>; HANDLER_COUNT] = {
        let decline: Handler<'a, P> = |chain, _, _, _, index| chain.stop(index, Stop::Undone);
        let mut handlers = [decline; HANDLER_COUNT];
        let mut next = 0;
        macro_rules! pairs {
            ($first:ident [$($second:ident)*]) => {$(
                // A profiler that sees all would gain little from pairs, for many times the code.
                handlers[next] = if P::SEES_ALL {
                    Self::single::<{ Op::$first as usize }>
                } else {
                    Self::pair::<{ Op::$first as usize }, { Op::$second as usize }>
                };
                next += 1;
            )*};
        }
        macro_rules! table {
            ($common:tt $other:tt) => { table!($common $common $other) };
            ([$($first:ident)*] $common:tt [$($other:ident)*]) => {
                $(pairs!($first $common);)*
                $(handlers[next] = Self::single::<{ Op::$first as usize }>; next += 1;)*
                $(handlers[next] = Self::single::<{ Op::$other as usize }>; next += 1;)*
            };
        }
        with_ops!(table);
        handlers[next + 1] = |chain, _, _, _, index| chain.stop(index, Stop::Edge);
        handlers
    };

    fn single<const OP: usize>(
        &mut self,
        cpu: &mut Cpu,
        straight: Straight<'a>,
        inst: &Inst,
        index: usize,
    ) -> Stop {
        self.run::<OP>(cpu, inst, index, |chain, cpu| chain.next(cpu, straight, index + 1))
    }

    fn pair<const FIRST: usize, const SECOND: usize>(
        &mut self,
        cpu: &mut Cpu,
        straight: Straight<'a>,
        inst: &Inst,
        index: usize,
    ) -> Stop {
        self.run::<FIRST>(
            cpu,
            inst,
            index,
            #[inline(always)]
            |chain, cpu| match straight.get(index + 1) {
                Some(Slot { inst: second, .. }) => chain.run::<SECOND>(
                    cpu,
                    second,
                    index + 1,
                    #[inline(always)]
                    |chain, cpu| chain.next(cpu, straight, index + 2),
                ),
                _ => chain.stop(index + 1, Stop::Edge),
            },
        )
    }

    /// Runs an instruction, and goes on with `then` unless it jumps.
    #[inline(always)]
    fn run<const OP: usize>(
        &mut self,
        cpu: &mut Cpu,
        inst: &Inst,
        index: usize,
        then: impl FnOnce(&mut Self, &mut Cpu) -> Stop,
    ) -> Stop {
        let from = Window::address(self.start, index);
        let overwritten = cpu.reg(inst.rd);
        let Ok(did) = execute::<OP, true>(inst, from, cpu, self.memory) else {
            return self.stop(index, Stop::Undone);
        };
        let inst = Inst { op: const { Op::ALL[OP] }, ..*inst };
        if P::SEES_ALL {
            let ((next, access), registers) = (did.outcome(from), cpu.registers());
            let brief = Brief { pc: from, next, inst, overwritten, access, registers };
            if !self.profiler.accepts(&brief) {
                // A store needs no undoing, as it will write the same again.
                cpu.set_reg(inst.rd, overwritten);
                return self.stop(index, Stop::Undone);
            }
        }
        match did {
            Did::Nothing | Did::Access(_) => {}
            Did::FallThrough => self.profiler.fell_through(self.counts, index),
            Did::Transfer(to) => {
                let to_index = Window::index(self.start, to);
                self.horizon = to_index.wrapping_add(self.horizon - (index + 1));
                let transfer = Transfer { inst, from, to, from_index: index, to_index };
                if self.profiler.transfer(transfer, self.counts, self.targets).is_break() {
                    return self.stop(to_index, Stop::Profiler);
                }
                return self.go_on(cpu, to_index);
            }
        }
        then(self, cpu)
    }

    #[inline(always)]
    fn go_on(&mut self, cpu: &mut Cpu, index: usize) -> Stop {
        self.next(cpu, &self.slots[..self.horizon.min(self.slots.len())], index)
    }

    #[inline(always)]
    fn next(&mut self, cpu: &mut Cpu, straight: Straight<'a>, index: usize) -> Stop {
        let Some(Slot { inst, handler }) = straight.get(index) else {
            return self.stop(index, Stop::Edge);
        };
        (const { &Self::HANDLERS })[usize::from(handler.0)](self, cpu, straight, inst, index)
    }

    #[inline(always)]
    fn stop(&mut self, index: usize, stop: Stop) -> Stop {
        std::hint::cold_path();
        self.resume = index;
        stop
    }
}
