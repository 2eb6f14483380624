//! The interpreter's fast path, as threaded code.
//!
//! A handler runs an instruction and ends by calling the next one's, which an optimizing build makes
//! a jump. Rust does not promise that, so a chain is cut short before it could exhaust the stack.
//! `handlers` says which there are.

use std::slice;

use rvkit_isa::{Address, Class, Extension, Inst, Op, Xlen};

use super::execute::{Executed, execute, xlen_of};
use super::{Block, Profiler};
use crate::engine::code::{Code, PADDING, Slot};
use crate::engine::handlers::{COMMON, Form, HandlerId, parts, plain};
use crate::hart::Cpu;
use crate::memory::Memory;
use crate::observer::{FastStep, Observer};

const MAX_CHAIN: u64 = PADDING as u64;

/// Why a chain ended.
#[derive(PartialEq, Eq)]
pub(super) enum Stop {
    /// The next instruction is not decoded, or is past the count.
    Edge,
    Profiler,
    /// The next instruction is rare, misses the TLB, or was declined by the observer.
    SlowPath,
}

/// The observer of a chain that has none. Only such a chain has every handler.
pub(super) struct Unobserved;

impl Observer for Unobserved {}

/// The slots that follow, up to the one at which the count would run out if no jump were taken. So
/// only a jump needs to count.
type Ahead<'a> = slice::Iter<'a, Slot>;

/// Runs the instruction in a slot, given the last result. All of this travels in the host's registers.
type Handler<'a, O> = fn(&mut Chain<'a, O>, &mut Cpu, &'a Slot, Ahead<'a>, u64) -> Stop;

struct Chain<'a, O> {
    memory: &'a mut Memory,
    code: &'a Code,
    /// The slots that a jump may go straight to. With a profiler there are none, so that looking for
    /// one costs other runs nothing.
    direct: &'a [Slot],
    observer: &'a mut O,
    profiler: Option<&'a mut dyn Profiler>,
    /// Where the block began that the profiler has yet to see, and how many instructions could run then.
    block_start: usize,
    block_left: usize,
    /// When the chain has ended: how many instructions could still have run, and the address of the next.
    left: usize,
    resume: Address,
}

/// Runs from the pc, which is decoded, until `until` instructions have retired or it must stop.
pub(super) fn run<'a>(
    code: &'a Code,
    observer: &'a mut impl Observer,
    profiler: Option<&'a mut dyn Profiler>,
    cpu: &mut Cpu,
    memory: &'a mut Memory,
    until: u64,
) -> Stop {
    let direct = if profiler.is_some() { &[] } else { code.slots() };
    let mut chain = Chain {
        memory,
        code,
        direct,
        observer,
        profiler,
        block_start: 0,
        block_left: 0,
        left: 0,
        resume: 0,
    };
    loop {
        let allowed = (until - cpu.retired).min(MAX_CHAIN) as usize;
        let stop = chain.begin_block(cpu, cpu.pc, code.find_quickly(cpu.pc), allowed);
        (cpu.pc, cpu.retired) = (chain.resume, cpu.retired + (allowed - chain.left) as u64);
        chain.end_block(cpu, chain.left, None);
        if stop != Stop::Edge || chain.left > 0 || cpu.retired == until {
            return stop;
        }
    }
}

/// Whether `O` gets a handler for an operation. An observer's code is inlined into each, so it gets
/// them only where speed matters most.
const fn has_handler<O: Observer>(op: Op, xlen: Xlen) -> bool {
    let is_rv32im = matches!(xlen, Xlen::Rv32)
        && matches!(op.extension(), Extension::I | Extension::Zmmul | Extension::M);
    let is_rare = matches!(
        op.class(),
        Class::Atomic | Class::Fence | Class::Csr | Class::System | Class::Vector(_)
    );
    op.exists_at(xlen) && !is_rare && (is_rv32im || !O::HAS_FAST_PATH)
}

impl<'a, O: Observer> Chain<'a, O> {
    const HANDLERS: [Handler<'a, O>; HandlerId::COUNT] = {
        let slow_path: Handler<'a, O> =
            |chain, _, slot, ahead, _| chain.stop_at(slot, &ahead, Stop::SlowPath);
        let mut handlers = [slow_path; HandlerId::COUNT];
        handlers[HandlerId::UNDECODED.index()] =
            |chain, _, slot, ahead, _| chain.stop_at(slot, &ahead, Stop::Edge);
        handlers[HandlerId::LINK.index()] = |chain, cpu, slot, ahead, _| {
            chain.go_to(cpu, slot, slot.pc, slot.target(), ahead.len() + 1)
        };
        // A generic function is named only with constants, so these macros stand in for loops.
        macro_rules! singles {
            ($is_rv64:literal, [$($high:literal)*] $lows:tt) => { $(singles!($is_rv64, $high, $lows);)* };
            ($is_rv64:literal, $high:literal, [$($low:literal)*]) => {$({
                const OP: Op = Op::ALL[16 * $high + $low];
                if has_handler::<O>(OP, xlen_of($is_rv64)) {
                    handlers[HandlerId::single(OP, xlen_of($is_rv64)).index()] = Self::single::<{ plain(OP) }, $is_rv64>;
                }
            })*};
        }
        macro_rules! common {
            ($is_rv64:literal, $all:tt) => { common!($is_rv64, $all $all) };
            ($is_rv64:literal, [$($first:literal)*] $seconds:tt) => { $(common!($is_rv64, $first, $seconds);)* };
            ($is_rv64:literal, $first:literal, [$($second:literal)*]) => {{
                const XLEN: Xlen = xlen_of($is_rv64);
                const FORMS: &[Form] = COMMON[XLEN as usize];
                assert!(FORMS.len() == [$($second),*].len());
                let general = handlers[HandlerId::single(parts(FORMS[$first]).0, XLEN).index()];
                handlers[HandlerId::common($first, None, XLEN).index()] = match O::HAS_FAST_PATH {
                    false => Self::single::<{ FORMS[$first] }, $is_rv64>,
                    true => general,
                };
                $(handlers[HandlerId::common($first, Some($second), XLEN).index()] = match O::HAS_FAST_PATH {
                    false => Self::pair::<{ FORMS[$first] }, { FORMS[$second] }, $is_rv64>,
                    true => general,
                };)*
            }};
        }
        singles!(false, [0 1 2 3 4 5 6 7 8 9 10 11 12 13] [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15]);
        singles!(true, [0 1 2 3 4 5 6 7 8 9 10 11 12 13] [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15]);
        common!(false, [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25]);
        common!(true, [0 1 2 3 4 5 6 7 8 9 10 11 12 13]);
        handlers
    };

    #[inline(always)]
    fn single<const FORM: Form, const IS_RV64: bool>(
        &mut self,
        cpu: &mut Cpu,
        slot: &'a Slot,
        ahead: Ahead<'a>,
        last: u64,
    ) -> Stop {
        self.run::<FORM, IS_RV64>(
            cpu,
            slot,
            ahead,
            last,
            #[inline(always)]
            |chain, cpu, ahead, last| chain.go_on(cpu, slot.next(), ahead, last),
        )
    }

    fn pair<const FIRST: Form, const SECOND: Form, const IS_RV64: bool>(
        &mut self,
        cpu: &mut Cpu,
        first: &'a Slot,
        ahead: Ahead<'a>,
        last: u64,
    ) -> Stop {
        self.run::<FIRST, IS_RV64>(
            cpu,
            first,
            ahead,
            last,
            #[inline(always)]
            |chain, cpu, mut ahead, last| match ahead.next() {
                Some(second) => chain.single::<SECOND, IS_RV64>(cpu, second, ahead, last),
                None => chain.stop(first.next(), 0, Stop::Edge),
            },
        )
    }

    /// Runs an instruction, and goes on with `then` unless it jumps.
    #[inline(always)]
    fn run<const FORM: Form, const IS_RV64: bool>(
        &mut self,
        cpu: &mut Cpu,
        slot: &'a Slot,
        ahead: Ahead<'a>,
        last: u64,
        then: impl FnOnce(&mut Self, &mut Cpu, Ahead<'a>, u64) -> Stop,
    ) -> Stop {
        let (op, destination) = (const { parts(FORM).0 }, slot.destination);
        let overwritten = cpu.written(destination);
        let Ok(executed) = execute::<FORM, IS_RV64>(slot, cpu, self.memory, last) else {
            return self.stop_at(slot, &ahead, Stop::SlowPath);
        };
        let result = if const { parts(FORM).0.writes_rd() && !O::HAS_FAST_PATH } {
            cpu.written(destination)
        } else {
            last
        };
        if O::HAS_FAST_PATH {
            let ((next, access), registers) = (executed.next_and_access(slot), cpu.registers());
            let step = FastStep {
                pc: slot.pc,
                next,
                inst: Inst { op, ..slot.inst },
                overwritten,
                access,
                registers,
            };
            if !self.observer.retired_fast(&step) {
                // A store needs no undoing, as it will write the same again.
                cpu.write(destination, overwritten);
                return self.stop_at(slot, &ahead, Stop::SlowPath);
            }
        }
        match executed {
            Executed::Jumped(to)
                if const { matches!(parts(FORM).0.class(), Class::Branch | Class::Jump) } =>
            {
                let target = if op == Op::Jalr { self.code.find_recent(to) } else { slot.target() };
                self.go_to(cpu, slot, to, target, ahead.len())
            }
            _ => then(self, cpu, ahead, result),
        }
    }

    /// Goes `from` a jump or a link to `pc`, whose slot is `target`, with `left` instructions to run.
    #[inline(always)]
    fn go_to(
        &mut self,
        cpu: &mut Cpu,
        from: &'a Slot,
        pc: Address,
        target: Option<usize>,
        left: usize,
    ) -> Stop {
        match target.and_then(|index| self.direct.get(index - 1..index + left)) {
            Some(slots) => self.enter(cpu, pc, slots),
            None => self.go_the_long_way(cpu, from, pc, left),
        }
    }

    /// This is apart from the handlers, since one that makes any call must save registers on every path.
    #[inline(never)]
    fn go_the_long_way(&mut self, cpu: &mut Cpu, from: &'a Slot, pc: Address, left: usize) -> Stop {
        let target = match from.get() {
            Some(Inst { op: Op::Jalr, .. }) => self.code.find_quickly(pc),
            _ => from.target().or_else(|| self.code.resolve(from, pc)),
        };
        match self.end_block(cpu, left, from.get().map(|_| (pc, target))) {
            true => self.begin_block(cpu, pc, target, left),
            false => self.stop(pc, left, Stop::Profiler),
        }
    }

    #[inline(always)]
    fn begin_block(
        &mut self,
        cpu: &mut Cpu,
        pc: Address,
        target: Option<usize>,
        left: usize,
    ) -> Stop {
        (self.block_start, self.block_left) = (target.unwrap_or(0), left);
        match target.and_then(|index| self.code.slots().get(index - 1..index + left)) {
            Some(slots) => self.enter(cpu, pc, slots),
            None => self.stop(pc, left, Stop::Edge),
        }
    }

    /// Shows any profiler what has run since the block began, and says whether to go on.
    #[inline(always)]
    fn end_block(
        &mut self,
        cpu: &Cpu,
        left: usize,
        jump: Option<(Address, Option<usize>)>,
    ) -> bool {
        let Some(profiler) = &mut self.profiler else { return true };
        let (first, len) = (self.block_start, std::mem::replace(&mut self.block_left, left) - left);
        len == 0
            || profiler.ran(&Block::new(self.code, first..first + len, jump, cpu)).is_continue()
    }

    /// Runs the second of `slots`, which is that of `pc`, as if the first had just run.
    #[inline(always)]
    fn enter(&mut self, cpu: &mut Cpu, pc: Address, slots: &'a [Slot]) -> Stop {
        let mut ahead = slots.iter();
        let last = ahead.next().map_or(0, |before| cpu.written(before.destination));
        self.go_on(cpu, pc, ahead, last)
    }

    /// Runs the first slot `ahead`, which is that of `pc`.
    #[inline(always)]
    fn go_on(&mut self, cpu: &mut Cpu, pc: Address, mut ahead: Ahead<'a>, last: u64) -> Stop {
        match ahead.next() {
            Some(slot) => {
                (const { &Self::HANDLERS })[slot.handler.index()](self, cpu, slot, ahead, last)
            }
            None => self.stop(pc, 0, Stop::Edge),
        }
    }

    /// Stops before the instruction in `slot`.
    #[inline(always)]
    fn stop_at(&mut self, slot: &Slot, ahead: &Ahead<'a>, stop: Stop) -> Stop {
        self.stop(slot.pc, ahead.len() + 1, stop)
    }

    #[inline(always)]
    fn stop(&mut self, pc: Address, left: usize, stop: Stop) -> Stop {
        std::hint::cold_path();
        (self.resume, self.left) = (pc, left);
        stop
    }
}
