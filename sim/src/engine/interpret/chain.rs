//! The interpreter's fast path, as threaded code.
//!
//! A handler runs an instruction and ends by calling the next one's, which an optimizing build
//! makes a jump. Rust does not promise that, so a chain is cut short before it could exhaust the
//! stack. `handlers` says which there are. WebAssembly has no such jumps, and goes through
//! `switch`.

#[cfg(target_family = "wasm")]
mod switch;

use rvkit_isa::float::{Fused, Operation};
use rvkit_isa::{Address, Class, Extension, Inst, Op, Xlen};

use super::Profiler;
use super::block::{Blocks, Span};
use super::cursor::Cursor;
use super::execute::{Executed, execute, xlen_of};
use crate::engine::code::{Code, PADDING};
use crate::engine::handlers::{COMMON, Form, HandlerId, USES_COMMON, parts, plain};
use crate::hart::Cpu;
use crate::memory::Memory;
use crate::observer::{FastStep, Observer};

/// The most instructions in a chain. An observer's handlers are compiled with the observer's crate,
/// and where that is not optimized each can take 20 KiB of the stack.
const fn max_chain<O: Observer>() -> u64 {
    if cfg!(debug_assertions) && O::HAS_FAST_PATH { 8 } else { PADDING as u64 }
}

/// Why a chain ended.
#[derive(Clone, Copy, PartialEq, Eq)]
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

/// The most blocks that a profiler is shown at once.
const MAX_SPANS: usize = 32;

/// Runs an instruction, given the last result. All of this travels in the host's registers.
type Handler<'a, O> = fn(&mut Chain<'a, O>, &mut Cpu, Cursor<'a>, u64) -> Next<'a>;

/// What a handler leaves for its caller to run, which is nothing where it can run that itself.
#[cfg(not(target_family = "wasm"))]
type Next<'a> = Option<std::convert::Infallible>;
#[cfg(target_family = "wasm")]
type Next<'a> = Option<Cursor<'a>>;

struct Chain<'a, O> {
    memory: &'a mut Memory,
    code: &'a Code,
    observer: &'a mut O,
    profiling: Option<Profiling<'a>>,
    /// When the chain has ended: why, how many instructions could still have run, and the address
    /// of the next.
    stop: Stop,
    left: usize,
    resume: Address,
}

/// The blocks that a profiler has yet to be shown.
struct Profiling<'a> {
    profiler: &'a mut dyn Profiler,
    /// Those that have ended in a taken branch, and then the one that is running, as if it were to
    /// take all the instructions that were left when it began.
    spans: &'a mut [Span; MAX_SPANS],
    ended: usize,
    /// How many may end before it is shown them.
    backlog: usize,
}

/// Runs from the pc, which is decoded, until `until` instructions have retired or it must stop.
pub(super) fn run<O: Observer>(
    code: &Code,
    observer: &mut O,
    profiler: Option<&mut dyn Profiler>,
    cpu: &mut Cpu,
    memory: &mut Memory,
    until: u64,
) -> Stop {
    let mut spans;
    let mut profiling = None;
    if let Some(profiler) = profiler {
        spans = [Span::default(); _];
        let backlog = if profiler.is_prompt() { 0 } else { MAX_SPANS - 1 };
        profiling = Some(Profiling { profiler, spans: &mut spans, ended: 0, backlog });
    }
    let mut chain =
        Chain { memory, code, observer, profiling, stop: Stop::Edge, left: 0, resume: 0 };
    loop {
        let allowed = (until - cpu.retired).min(max_chain::<O>()) as usize;
        let next = chain.begin_block(cpu, cpu.pc, code.find_quickly(cpu.pc), allowed);
        chain.finish(cpu, next);
        let stop = chain.stop;
        (cpu.pc, cpu.retired) = (chain.resume, cpu.retired + (allowed - chain.left) as u64);
        if chain.profiling.is_some() && stop != Stop::Profiler {
            chain.show_blocks(cpu, chain.left, None, 0);
        }
        if stop != Stop::Edge || chain.left > 0 || cpu.retired == until {
            return stop;
        }
    }
}

/// Whether `O` gets a handler for an operation. An observer's code is inlined into each, which is
/// slow to build, so it gets them only for what programs run most.
const fn has_handler<O: Observer>(op: Op, xlen: Xlen) -> bool {
    use Operation::{Add, Mul, Sub};
    op.exists_at(xlen)
        && match op.class() {
            Class::Atomic | Class::Fence | Class::Csr | Class::System | Class::Vector(_) => false,
            Class::Load | Class::Store => true,
            Class::Float(_, Add | Sub | Mul | Operation::Fused(Fused::MulAdd)) => true,
            _ if !O::HAS_FAST_PATH => true,
            _ => matches!(op.extension(), Extension::I | Extension::Zmmul | Extension::M),
        }
}

/// See [`FastStep::is_offered_again`].
const fn is_offered_twice(form: Form) -> bool {
    matches!(parts(form).0, Op::Addi | Op::Sb | Op::Sh | Op::Sw)
}

impl<'a, O: Observer> Chain<'a, O> {
    /// Whether the common forms and their pairs take the general handlers, as theirs would seldom
    /// run.
    const LACKS_COMMON: bool = O::HAS_FAST_PATH || !USES_COMMON;

    const HANDLERS: [Handler<'a, O>; HandlerId::COUNT] = {
        let slow_path: Handler<'a, O> = |chain, _, at, _| chain.stop_at(at, Stop::SlowPath);
        let mut handlers = [slow_path; HandlerId::COUNT];
        handlers[HandlerId::UNDECODED.index()] = |chain, _, at, _| chain.stop_at(at, Stop::Edge);
        handlers[HandlerId::LINK.index()] = Self::link;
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
                handlers[HandlerId::common($first, None, XLEN).index()] = match Self::LACKS_COMMON {
                    false => Self::single::<{ FORMS[$first] }, $is_rv64>,
                    true => general,
                };
                $(handlers[HandlerId::common($first, Some($second), XLEN).index()] = match Self::LACKS_COMMON {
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
        at: Cursor<'a>,
        last: u64,
    ) -> Next<'a> {
        self.run::<FORM, IS_RV64, true>(
            cpu,
            at,
            last,
            #[inline(always)]
            |chain, cpu, at, last| chain.dispatch(cpu, at, last),
        )
    }

    #[inline(never)]
    fn offer_again<const FORM: Form, const IS_RV64: bool>(
        &mut self,
        cpu: &mut Cpu,
        at: Cursor<'a>,
        overwritten: u64,
    ) -> Next<'a> {
        cpu.write(at.slot().destination, overwritten);
        self.run::<FORM, IS_RV64, false>(
            cpu,
            at,
            0,
            #[inline(always)]
            |chain, cpu, at, last| chain.dispatch(cpu, at, last),
        )
    }

    /// Undoes an instruction that the observer leaves to the slow path. A store needs no undoing,
    /// as it will write the same again.
    #[cold]
    #[inline(never)]
    fn decline(&mut self, cpu: &mut Cpu, at: Cursor<'a>, overwritten: u64) -> Next<'a> {
        cpu.write(at.slot().destination, overwritten);
        self.stop_at(at, Stop::SlowPath)
    }

    fn pair<const FIRST: Form, const SECOND: Form, const IS_RV64: bool>(
        &mut self,
        cpu: &mut Cpu,
        at: Cursor<'a>,
        last: u64,
    ) -> Next<'a> {
        self.run::<FIRST, IS_RV64, true>(
            cpu,
            at,
            last,
            #[inline(always)]
            |chain, cpu, at, last| chain.single::<SECOND, IS_RV64>(cpu, at, last),
        )
    }

    /// Runs an instruction, and then the `next` handler unless it jumps.
    #[inline(always)]
    fn run<const FORM: Form, const IS_RV64: bool, const IS_FIRST_OFFER: bool>(
        &mut self,
        cpu: &mut Cpu,
        at: Cursor<'a>,
        last: u64,
        next: impl FnOnce(&mut Self, &mut Cpu, Cursor<'a>, u64) -> Next<'a>,
    ) -> Next<'a> {
        let (op, slot) = (const { parts(FORM).0 }, at.slot());
        let (destination, overwritten) = (slot.destination, cpu.written(slot.destination));
        let Ok(executed) = execute::<FORM, IS_RV64>(slot, cpu, self.memory, last) else {
            return self.stop_at(at, Stop::SlowPath);
        };
        if const { O::HAS_FAST_PATH } {
            let ((next, access), registers) = (executed.next_and_access(slot), cpu.registers());
            let step = FastStep {
                pc: slot.pc,
                next,
                inst: Inst { op, ..slot.inst },
                overwritten,
                access,
                registers,
                is_offered_again: const { IS_FIRST_OFFER && is_offered_twice(FORM) },
            };
            if !self.observer.retired_fast(&step) {
                if const { IS_FIRST_OFFER && is_offered_twice(FORM) } {
                    return self.offer_again::<FORM, IS_RV64>(cpu, at, overwritten);
                }
                return self.decline(cpu, at, overwritten);
            }
        }
        match executed {
            Executed::Jumped(to) if op == Op::Jalr => self.jump_indirectly(cpu, at, to),
            Executed::Jumped(_)
                if const { matches!(parts(FORM).0.class(), Class::Branch | Class::Jump) } =>
            {
                match at.follow().filter(|_| O::HAS_FAST_PATH || self.profiling.is_none()) {
                    Some(target) => self.enter(cpu, target),
                    None if op == Op::Jal => self.jump(cpu, at),
                    None => self.branch(cpu, at),
                }
            }
            _ => match at.advance() {
                Some(after) if const { parts(FORM).0.writes_rd() && !O::HAS_FAST_PATH } => {
                    let result = cpu.written(destination);
                    next(self, cpu, after, result)
                }
                Some(after) => next(self, cpu, after, if O::HAS_FAST_PATH { 0 } else { last }),
                None => self.stop(slot.next(), 0, Stop::Edge),
            },
        }
    }

    #[inline(always)]
    fn jump_indirectly(&mut self, cpu: &mut Cpu, at: Cursor<'a>, to: Address) -> Next<'a> {
        match self.code.find_recent(to).filter(|_| O::HAS_FAST_PATH || self.profiling.is_none()) {
            Some(index) => self.go_to(cpu, to, index, at.left() - 1),
            None => self.look_up_and_jump(cpu, at, to),
        }
    }

    /// This and the next few are apart from the handlers, since one that makes any call must save
    /// registers on every path.
    #[inline(never)]
    fn branch(&mut self, cpu: &mut Cpu, at: Cursor<'a>) -> Next<'a> {
        let (Some(target), Some(profiling)) = (at.follow(), &mut self.profiling) else {
            return self.jump(cpu, at);
        };
        if profiling.ended >= profiling.backlog {
            return self.jump(cpu, at);
        }
        profiling.spans[profiling.ended % MAX_SPANS].len -= target.left() as u32;
        profiling.spans[(profiling.ended + 1) % MAX_SPANS] =
            Span { first: self.code.index_of(target.slot()) as u32, len: target.left() as u32 };
        profiling.ended += 1;
        self.enter(cpu, target)
    }

    #[inline(never)]
    fn jump(&mut self, cpu: &mut Cpu, at: Cursor<'a>) -> Next<'a> {
        let to = at.slot().pc.wrapping_add_signed(at.slot().inst.imm);
        let target = self.code.resolve(self.code.index_of(at.slot()), to);
        self.change_block(cpu, to, target, at.left() - 1, true)
    }

    #[inline(never)]
    fn look_up_and_jump(&mut self, cpu: &mut Cpu, at: Cursor<'a>, to: Address) -> Next<'a> {
        self.change_block(cpu, to, self.code.find_quickly(to), at.left() - 1, true)
    }

    fn link(&mut self, cpu: &mut Cpu, at: Cursor<'a>, _: u64) -> Next<'a> {
        let target = self.code.resolve(self.code.index_of(at.slot()), at.slot().pc);
        self.change_block(cpu, at.slot().pc, target, at.left(), false)
    }

    /// Goes to `pc`, whose slot is `target`, with `left` instructions to run.
    #[inline(always)]
    fn change_block(
        &mut self,
        cpu: &mut Cpu,
        pc: Address,
        target: Option<usize>,
        left: usize,
        has_jumped: bool,
    ) -> Next<'a> {
        match self.profiling.is_none()
            || self.show_blocks(cpu, left, has_jumped.then_some(pc), target.unwrap_or(0))
        {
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
    ) -> Next<'a> {
        if let Some(profiling) = &mut self.profiling {
            profiling.spans[0] = Span { first: target.unwrap_or(0) as u32, len: left as u32 };
        }
        match target {
            Some(index) => self.go_to(cpu, pc, index, left),
            None => self.stop(pc, left, Stop::Edge),
        }
    }

    /// Shows the profiler what has run, and says whether to go on. A `target` of 0 is unknown.
    #[inline(never)]
    fn show_blocks(
        &mut self,
        cpu: &Cpu,
        left: usize,
        jump: Option<Address>,
        target: usize,
    ) -> bool {
        let Some(Profiling { profiler, spans, ended, .. }) = &mut self.profiling else {
            return true;
        };
        let ended = std::mem::take(ended);
        spans[ended].len -= left as u32;
        let blocks = Blocks {
            code: self.code,
            spans: &spans[..=ended],
            jump,
            target: Some(target).filter(|&it| it > 0),
            cpu,
        };
        profiler.ran(&blocks).is_continue()
    }

    #[inline(always)]
    fn go_to(&mut self, cpu: &mut Cpu, pc: Address, index: usize, left: usize) -> Next<'a> {
        match Cursor::new(self.code, index, left) {
            Some(at) => self.enter(cpu, at),
            None => self.stop(pc, 0, Stop::Edge),
        }
    }

    /// Runs an instruction as if the one before it had just run.
    #[inline(always)]
    fn enter(&mut self, cpu: &mut Cpu, at: Cursor<'a>) -> Next<'a> {
        let last = if O::HAS_FAST_PATH { 0 } else { cpu.written(at.previous().destination) };
        self.dispatch(cpu, at, last)
    }

    #[cfg(not(target_family = "wasm"))]
    #[inline(always)]
    fn dispatch(&mut self, cpu: &mut Cpu, at: Cursor<'a>, last: u64) -> Next<'a> {
        (const { &Self::HANDLERS })[at.slot().handler.index()](self, cpu, at, last)
    }

    #[cfg(not(target_family = "wasm"))]
    fn finish(&mut self, _: &mut Cpu, None: Next<'a>) {}

    /// Stops before an instruction.
    #[inline(always)]
    fn stop_at(&mut self, at: Cursor<'a>, stop: Stop) -> Next<'a> {
        self.stop(at.slot().pc, at.left(), stop)
    }

    #[inline(always)]
    fn stop(&mut self, pc: Address, left: usize, stop: Stop) -> Next<'a> {
        std::hint::cold_path();
        (self.stop, self.resume, self.left) = (stop, pc, left);
        None
    }
}
