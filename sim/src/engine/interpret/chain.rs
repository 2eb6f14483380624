//! The interpreter's fast path, as threaded code.
//!
//! A handler runs an instruction and ends by calling the next one's, which an optimizing build makes
//! a jump. Rust does not promise that, so a chain is cut short before it could exhaust the stack.
//! That jump is most of the cost, so each pair of common operations has a handler that runs both.

use std::slice;

use rvkit_isa::{Address, Class, Extension, Inst, Op, Xlen};

use super::execute::{Executed, execute, xlen_of};
use super::{Profiler, Transfer};
use crate::engine::code::{COMMON, Code, HandlerId, PADDING, Slot};
use crate::hart::Cpu;
use crate::memory::Memory;
use crate::observer::FastStep;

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

/// The slots that follow, up to the one at which the count would run out if no jump were taken. So
/// only a jump needs to count.
type Ahead<'a> = slice::Iter<'a, Slot>;

/// Runs the instruction in a slot. All of this travels in the host's registers.
type Handler<'a, P> = fn(&mut Chain<'a, P>, &mut Cpu, &'a Slot, Ahead<'a>) -> Stop;

struct Chain<'a, P> {
    memory: &'a mut Memory,
    code: &'a Code,
    slots: &'a [Slot],
    profiler: &'a mut P,
    /// When the chain has ended: how many instructions could still have run, the address of the next,
    /// and any jump that ended it for want of knowing its target's slot.
    left: usize,
    resume: Address,
    unresolved: Option<&'a Slot>,
}

/// Runs from the pc, which is decoded, until `until` instructions have retired or it must stop.
pub(super) fn run(
    code: &Code,
    profiler: &mut impl Profiler,
    cpu: &mut Cpu,
    memory: &mut Memory,
    until: u64,
) -> Stop {
    let mut chain =
        Chain { memory, code, slots: code.slots(), profiler, left: 0, resume: 0, unresolved: None };
    loop {
        let allowed = (until - cpu.retired).min(MAX_CHAIN) as usize;
        let stop = chain.go_to(cpu, cpu.pc, code.find_quickly(cpu.pc), allowed);
        (cpu.pc, cpu.retired) = (chain.resume, cpu.retired + (allowed - chain.left) as u64);
        if let Some(slot) = chain.unresolved.take() {
            code.resolve(slot, cpu.pc);
        }
        if stop != Stop::Edge || chain.left > 0 || cpu.retired == until {
            return stop;
        }
    }
}

/// Whether `P` gets a handler for the operation with this number. An observer's code is inlined into
/// each, so it gets them only where speed matters most.
const fn has_handler<P: Profiler>(number: usize, xlen: Xlen) -> bool {
    let op = Op::ALL[number];
    let is_rv32im = matches!(xlen, Xlen::Rv32)
        && matches!(op.extension(), Extension::I | Extension::Zmmul | Extension::M);
    let is_rare = matches!(
        op.class(),
        Class::Atomic | Class::Fence | Class::Csr | Class::System | Class::Vector(_)
    );
    op.exists_at(xlen) && !is_rare && (is_rv32im || !P::SEES_ALL)
}

impl<'a, P: Profiler> Chain<'a, P> {
    const HANDLERS: [Handler<'a, P>; HandlerId::COUNT] = {
        let slow_path: Handler<'a, P> =
            |chain, _, slot, ahead| chain.stop_at(slot, &ahead, Stop::SlowPath);
        let mut handlers = [slow_path; HandlerId::COUNT];
        handlers[HandlerId::UNDECODED.index()] =
            |chain, _, slot, ahead| chain.stop_at(slot, &ahead, Stop::Edge);
        handlers[HandlerId::LINK.index()] = |chain, cpu, slot, ahead| {
            let target = chain.direct_target(slot);
            chain.go_to(cpu, slot.pc, target, ahead.len() + 1)
        };
        // A generic function is named only with constants, so these macros stand in for loops.
        macro_rules! singles {
            ($is_rv64:literal, [$($high:literal)*] $lows:tt) => { $(singles!($is_rv64, $high, $lows);)* };
            ($is_rv64:literal, $high:literal, [$($low:literal)*]) => {$({
                const OP: usize = 16 * $high + $low;
                if has_handler::<P>(OP, xlen_of($is_rv64)) {
                    handlers[HandlerId::single(Op::ALL[OP], xlen_of($is_rv64)).index()] = Self::single::<OP, $is_rv64>;
                }
            })*};
        }
        macro_rules! pairs {
            ($is_rv64:literal, [$($first:literal)*] $seconds:tt) => { $(pairs!($is_rv64, $first, $seconds);)* };
            ($is_rv64:literal, $first:literal, [$($second:literal)*]) => {$({
                const XLEN: Xlen = xlen_of($is_rv64);
                const OPS: [Op; 2] = [COMMON[XLEN as usize][$first], COMMON[XLEN as usize][$second]];
                handlers[HandlerId::pair($first, $second, XLEN).index()] = match P::FUSES[XLEN as usize] {
                    true => Self::pair::<{ OPS[0] as usize }, { OPS[1] as usize }, $is_rv64>,
                    false => handlers[HandlerId::single(OPS[0], XLEN).index()],
                };
            })*};
        }
        macro_rules! at_width {
            ($is_rv64:literal) => {
                singles!($is_rv64, [0 1 2 3 4 5 6 7 8 9 10 11 12 13] [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15]);
                pairs!($is_rv64, [0 1 2 3 4 5 6 7 8 9 10 11 12 13] [0 1 2 3 4 5 6 7 8 9 10 11 12 13]);
            };
        }
        at_width!(false);
        at_width!(true);
        handlers
    };

    fn single<const OP: usize, const IS_RV64: bool>(
        &mut self,
        cpu: &mut Cpu,
        slot: &'a Slot,
        ahead: Ahead<'a>,
    ) -> Stop {
        self.run::<OP, IS_RV64>(
            cpu,
            slot,
            ahead,
            #[inline(always)]
            |chain, cpu, ahead| chain.go_on(cpu, slot.next(), ahead),
        )
    }

    fn pair<const FIRST: usize, const SECOND: usize, const IS_RV64: bool>(
        &mut self,
        cpu: &mut Cpu,
        first: &'a Slot,
        ahead: Ahead<'a>,
    ) -> Stop {
        self.run::<FIRST, IS_RV64>(
            cpu,
            first,
            ahead,
            #[inline(always)]
            |chain, cpu, mut ahead| match ahead.next() {
                Some(second) => chain.run::<SECOND, IS_RV64>(
                    cpu,
                    second,
                    ahead,
                    #[inline(always)]
                    |chain, cpu, ahead| chain.go_on(cpu, second.next(), ahead),
                ),
                None => chain.stop(first.next(), 0, Stop::Edge),
            },
        )
    }

    /// Runs an instruction, and goes on with `then` unless it jumps.
    #[inline(always)]
    fn run<const OP: usize, const IS_RV64: bool>(
        &mut self,
        cpu: &mut Cpu,
        slot: &'a Slot,
        ahead: Ahead<'a>,
        then: impl FnOnce(&mut Self, &mut Cpu, Ahead<'a>) -> Stop,
    ) -> Stop {
        let op = const { Op::ALL[OP] };
        let overwritten = cpu.value(slot.inst.rd);
        let Ok(executed) = execute::<OP, IS_RV64>(slot, cpu, self.memory) else {
            return self.stop_at(slot, &ahead, Stop::SlowPath);
        };
        let inst = Inst { op, ..slot.inst };
        if P::SEES_ALL {
            let ((next, access), registers) = (executed.next_and_access(slot), cpu.registers());
            let step = FastStep { pc: slot.pc, next, inst, overwritten, access, registers };
            if !self.profiler.accepts(&step) {
                // A store needs no undoing, as it will write the same again.
                cpu.write(slot.destination, overwritten);
                return self.stop_at(slot, &ahead, Stop::SlowPath);
            }
        }
        match executed {
            Executed::NotTaken => self.profiler.fell_through(slot),
            Executed::Jumped(to)
                if const { matches!(Op::ALL[OP].class(), Class::Branch | Class::Jump) } =>
            {
                let target = match op {
                    Op::Jalr => self.code.find_recent(to),
                    _ => self.direct_target(slot),
                };
                let left = ahead.len();
                let transfer = Transfer { inst, from: slot, to, target };
                if self.profiler.transfer(transfer, self.code).is_break() {
                    return self.stop(to, left, Stop::Profiler);
                }
                return self.go_to(cpu, to, target, left);
            }
            _ => {}
        }
        then(self, cpu, ahead)
    }

    /// Goes to `pc`, whose slot is `target`, with `left` instructions to run.
    #[inline(always)]
    fn go_to(&mut self, cpu: &mut Cpu, pc: Address, target: Option<usize>, left: usize) -> Stop {
        match target.and_then(|index| self.slots.get(index..index + left)) {
            Some(ahead) => self.go_on(cpu, pc, ahead.iter()),
            None => self.stop(pc, left, Stop::Edge),
        }
    }

    /// Looking a target up is left until the chain has ended, since a handler that makes any call
    /// must save registers on every path.
    #[inline(always)]
    fn direct_target(&mut self, slot: &'a Slot) -> Option<usize> {
        slot.target().or_else(|| {
            self.unresolved = Some(slot);
            None
        })
    }

    /// Runs the first slot `ahead`, which is that of `pc`.
    #[inline(always)]
    fn go_on(&mut self, cpu: &mut Cpu, pc: Address, mut ahead: Ahead<'a>) -> Stop {
        match ahead.next() {
            Some(slot) => (const { &Self::HANDLERS })[slot.handler.index()](self, cpu, slot, ahead),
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
