//! Follows a run instruction by instruction: its calls, its heap blocks, and which values were
//! ever set. The checks are what it notices on the way.
//!
//! Every word in a register or in memory has a tag beside it, as in Valgrind's Memcheck (Seward
//! and Nethercote, 2005). A tag travels with its word through copies, additions and memory.

mod allocation;
mod calls;
mod code;
mod collection;
mod convention;
mod fast_path;
mod flow;
mod heap;
mod memory;
mod problem;
mod routines;
mod settings;
mod shadow;
mod tag;
mod traps;
mod unset;

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use rvkit_isa::{Reg, RegSet};
use rvkit_sim::{FastStep, Machine, Observer, Outcome, State, Step, Trap};

use crate::Program;
use allocation::Allocations;
pub use calls::{Backtrace, Call, CallStack};
use code::{Author, Code};
use fast_path::OpenEnds;
pub use heap::{Block, BlockHandle, BlockKind, Heap};
use memory::Pointer;
pub use problem::{Handling, MemoryUse, Problem, ProblemKind, RaChange};
pub(crate) use routines::is_ret;
pub use settings::{Rule, Settings, Waiver};
use shadow::Shadow;
pub use tag::Origin;
use tag::Tag;

/// The callers that a [`Problem`] keeps.
const MAX_CALLERS: usize = 256;
/// Problems after this many go unrecorded.
const MAX_PROBLEMS: usize = 1000;
const DEFAULT_MAX_BYTES: u64 = 1 << 30;

/// The observer behind `--check` and the debugger. It stops a run just after an instruction that
/// has a problem, the first time that it has one. A clone shares nearly everything.
#[derive(Clone)]
pub struct Tracker {
    code: Rc<Code>,
    open_ends: OpenEnds,
    registers: [Tag; Reg::SCALARS],
    memory: Shadow,
    /// The store that last wrote each word of the stack.
    slot_writers: Shadow,
    /// For each instruction that has copied an unset register, the tag that it read last.
    copied: Shadow,
    stack: Range<u32>,
    /// No access needs more alignment than the stack starts with, which in RARS is 4.
    max_alignment: u32,
    /// How many bytes at the bottom of the stack lie below `sp`.
    below_sp: u32,
    /// `sp` and the heap pointer, whose changes mean something, and `zero`, which has none.
    watched: RegSet,
    calls: CallStack,
    /// The call stacks of coroutines that are not running, by their `sp`.
    suspended: Rc<BTreeMap<u32, CallStack>>,
    /// The code that traps have left, the latest last.
    interrupted: Rc<Vec<Rc<traps::Interrupted>>>,
    heap: Heap,
    allocations: Allocations,
    problems: Rc<BTreeMap<u32, Problem>>,
    latest: Option<u32>,
    must_stop: bool,
}

impl Tracker {
    /// Starts to follow `machine`, which has run nothing yet.
    pub fn new(program: &Program, machine: &Machine, settings: &Settings) -> Self {
        let (code, cpu, stack) =
            (Code::new(program, settings), machine.cpu(), machine.system().stack());
        let given = match machine.system().board().is_flat() {
            true => !RegSet::EMPTY,
            false => code.reserved.with(Reg::ZERO) | program.image.dialect().start().given,
        };
        let tag = |reg| {
            if given.contains(reg) || cpu.value(reg) != 0 { Tag::PLAIN } else { Tag::NEVER_SET }
        };
        let sp = cpu.reg(Reg::SP);
        let mut memory = Shadow::default();
        memory.fill(stack.start..sp.min(stack.end) & !3, Tag::FRESH.0);
        Self {
            registers: std::array::from_fn(|number| tag(Reg::from_index(number))),
            memory,
            slot_writers: Shadow::default(),
            copied: Shadow::default(),
            max_alignment: if sp.is_multiple_of(8) { 8 } else { 4 },
            below_sp: sp.saturating_sub(stack.start),
            stack,
            watched: code.heap_pointer.into_iter().chain([Reg::ZERO, Reg::SP]).collect(),
            calls: CallStack::new(cpu.pc, cpu.registers(), 0),
            suspended: Rc::default(),
            interrupted: Rc::default(),
            // The other half is left for the tags, and for a sorted list of the blocks.
            heap: Heap::new(settings.max_bytes.unwrap_or(DEFAULT_MAX_BYTES) / 2),
            allocations: Allocations::default(),
            problems: Rc::default(),
            latest: None,
            must_stop: false,
            open_ends: OpenEnds::new(&code.routine_ends),
            code: Rc::new(code),
        }
    }

    /// The calls under way.
    pub fn calls(&self) -> &CallStack {
        &self.calls
    }

    /// Whether the program has used a floating-point register yet.
    pub fn has_used_floats(&self) -> bool {
        self.calls.has_floats
    }

    /// The heap's blocks.
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    /// The problem that was found last.
    pub fn problem(&self) -> Option<&Problem> {
        self.problems.get(&self.latest?)
    }

    /// The first problem that did damage, as an unset value need not, or else the first of all.
    pub fn first_problem(&self) -> Option<&Problem> {
        let is_mild = |kind: &ProblemKind| {
            matches!(
                kind,
                ProblemKind::Unset { .. }
                    | ProblemKind::UnsetBuffer { .. }
                    | ProblemKind::BelowStack { .. }
                    | ProblemKind::Misaligned { .. }
                    | ProblemKind::TooManyBlocks { .. }
            )
        };
        self.problems.values().min_by_key(|problem| (is_mild(&problem.kind), problem.step))
    }

    /// The block that the pointer in `reg` was made from, wherever it points now.
    pub fn block_of(&self, reg: Reg) -> Option<&Block> {
        self.block_with(self.registers[reg.index()])
    }

    /// The block that the pointer at `address` was made from, wherever it points now.
    pub fn block_at(&self, address: u32) -> Option<&Block> {
        self.block_with(self.tag_at(address))
    }

    fn block_with(&self, tag: Tag) -> Option<&Block> {
        tag.block().map(|id| self.heap.get(id)).filter(|block| block.number > 0)
    }

    /// Why `reg` holds no defined value, if it does not.
    pub fn unset(&self, reg: Reg) -> Option<Origin> {
        let tag = self.registers[reg.index()];
        tag.is_unset().then(|| self.original(tag).origin())
    }

    /// Whether the word at `address` is stack or heap that nothing has written.
    pub fn is_fresh(&self, address: u32) -> bool {
        self.tag_at(address) == Tag::FRESH
    }

    /// Whether nothing has written any of the `size` bytes at `address`.
    pub fn is_all_fresh(&self, address: u32, size: u32) -> bool {
        let is_fresh = |byte: u32| {
            let tag = self.tag_at(byte);
            tag.is_fresh() && tag.unset_bytes() >> (byte % 4) & 1 != 0
        };
        size > 0 && (address..address.saturating_add(size)).all(is_fresh)
    }

    /// The store that wrote the word of the stack at `address`.
    pub fn slot_writer(&self, address: u32) -> Option<u32> {
        Some(self.slot_writers.get(address)).filter(|&pc| pc != 0 && !self.is_fresh(address))
    }

    /// Roughly the memory that it does not share with `other`, a clone from another step.
    pub(crate) fn bytes_apart_from(&self, other: &Self) -> usize {
        self.memory.bytes_apart_from(&other.memory)
            + self.slot_writers.bytes_apart_from(&other.slot_writers)
            + self.heap.bytes_apart_from(&other.heap)
            + self.calls.bytes_apart_from(&other.calls)
    }

    /// Takes note that the user gave `reg` the value `word`.
    pub fn register_edited(&mut self, reg: Reg, word: u64) {
        self.registers[reg.index()] = Tag::PLAIN;
        self.calls.has_floats |= reg.is_float();
        if reg == Reg::SP {
            self.locate_sp(word as u32);
        }
    }

    /// Takes note that the user wrote to memory.
    pub fn memory_edited(&mut self, range: Range<u32>) {
        self.mark(range, Tag::PLAIN);
    }

    /// The first problem of a run that has ended with `outcome`.
    pub fn verdict(&self, machine: &Machine, outcome: &Outcome) -> Option<Problem> {
        self.problem().cloned().or_else(|| match outcome {
            Outcome::Exited(_) => self.leak(machine),
            Outcome::Faulted(_) => self.explain_fault(machine),
            _ => None,
        })
    }

    /// What the checks have to say about the instruction that `machine` has faulted on.
    pub fn explain_fault(&self, machine: &Machine) -> Option<Problem> {
        let (pc, step) = (machine.cpu().pc, machine.cpu().retired);
        let inst = self.code.decoder.at(machine.memory(), pc)?;
        if !inst.op.reads_rs1() {
            return None;
        }
        let pointer = Pointer { reg: inst.rs1, value: machine.cpu().reg(inst.rs1) };
        let access = memory::memory_use_of(inst, machine.cpu());
        let findings = [
            self.use_of_unset(machine.memory(), pc, inst.rs1),
            access.and_then(|access| self.misuse(pc, Some(pointer), access)),
            access.and_then(|access| self.misalignment(pc, inst, access)),
        ];
        let (kind, cause) = findings.into_iter().flatten().find(|it| self.applies(&it.0, pc))?;
        Some(self.problem_at(pc, step, kind, cause))
    }

    fn is_checked(&self, pc: u32) -> bool {
        self.code.author(pc) != Author::Runtime && !self.allocations.is_inside_allocator()
    }

    /// Whether the instruction at `pc` is held to the rule that it has broken.
    fn applies(&self, kind: &ProblemKind, pc: u32) -> bool {
        // A routine that ends in a jump to the library answers for how that returns.
        let ends_own_routine = kind.entry().is_some_and(|it| self.code.author(it) == Author::Hand);
        let is_waived =
            |rule| [pc, self.calls.top().entry].into_iter().any(|it| self.code.waives(rule, it));
        (ends_own_routine || self.is_checked(pc)) && !kind.rule().is_some_and(is_waived)
    }

    /// Whether such a problem at `pc` would be recorded, as only an instruction's first is.
    fn would_report(&self, kind: &ProblemKind, pc: u32) -> bool {
        self.problems.len() < MAX_PROBLEMS
            && !self.problems.contains_key(&pc)
            && self.applies(kind, pc)
    }

    #[cold]
    fn report(&mut self, step: &Step, kind: ProblemKind, cause: Option<u32>) {
        if self.would_report(&kind, step.pc) {
            self.record(step, kind, cause);
        }
    }

    fn record(&mut self, step: &Step, kind: ProblemKind, cause: Option<u32>) {
        let problem = self.problem_at(step.pc, step.cpu.retired - 1, kind, cause);
        Rc::make_mut(&mut self.problems).insert(step.pc, problem);
        (self.latest, self.must_stop) = (Some(step.pc), true);
    }

    fn problem_at(&self, pc: u32, step: u64, kind: ProblemKind, cause: Option<u32>) -> Problem {
        Problem { kind, pc, step, cause, backtrace: self.calls.innermost(MAX_CALLERS) }
    }
}

impl Observer for Tracker {
    const HAS_FAST_PATH: bool = true;

    #[inline(always)]
    fn retired_fast(&mut self, step: &FastStep) -> bool {
        self.follow_fast(step)
    }

    #[inline]
    fn retired(&mut self, step: &Step) -> ControlFlow<()> {
        self.follow(step);
        if std::mem::take(&mut self.must_stop) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn trapped(&mut self, state: &State, trap: &Trap) -> ControlFlow<()> {
        self.enter_handler(state, trap);
        ControlFlow::Continue(())
    }
}
