//! The interpreter: it carries out the effects that `isa` gives for predecoded instructions.

use std::ops::ControlFlow::{self, Break, Continue};

use rvkit_isa::csr::Csr;
use rvkit_isa::semantics::{self, Concrete, Effect, Inputs, System as Special, Width};
use rvkit_isa::{Inst, Op};

use crate::code::{Counts, Targets, Window};
use crate::system::Served;
use crate::{
    Access, BadAddress, Cpu, Fault, FaultKind, Limit, Machine, Memory, Observer, Outcome,
    RegisterWrite, State, Step,
};

/// Why an engine handed control back.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    /// It ran the instructions that it was given.
    Spent,
    /// A call is waiting for the host, and has not retired.
    Waiting,
    /// The profiler asked for it.
    Profiled,
    Outcome(Outcome),
}

/// Sees the jumps and branches, to find hot code. `counts` are those of the present window.
pub(crate) trait Profiler {
    #[inline(always)]
    fn fell_through(&mut self, _counts: &mut [Counts], _index: usize) {}

    #[inline(always)]
    fn transfer(&mut self, _: Transfer, _: &mut [Counts], _: &mut Targets) -> ControlFlow<()> {
        Continue(())
    }
}

/// A jump or a taken branch. `to_index` is out of range if the target is in another window.
pub(crate) struct Transfer {
    pub inst: Inst,
    pub from: u32,
    pub to: u32,
    pub from_index: usize,
    pub to_index: usize,
}

/// The profiler of runs that are never translated.
pub(crate) struct Unprofiled;

impl Profiler for Unprofiled {}

/// What an instruction did, besides writing `rd`.
#[derive(Clone, Copy)]
enum Did {
    Nothing,
    Access(Access),
    /// A store that may have hit code.
    SlowStore(Access),
    FallThrough,
    Transfer(u32),
}

impl Did {
    #[inline(always)]
    fn access(self) -> Option<Access> {
        match self {
            Self::Access(access) | Self::SlowStore(access) => Some(access),
            _ => None,
        }
    }
}

/// Only a closure that is an argument can bear an `inline` attribute.
#[inline(always)]
fn inlined<F: FnMut(Op, Did, &mut Cpu, &Memory)>(show: F) -> F {
    show
}

/// Why the inner loop stopped.
enum Pause {
    /// The next instruction is in another window, not decoded, or past the count.
    Edge,
    Observer,
    Profiler,
    Load(BadAddress),
    Store(BadAddress),
    /// The instruction needs more than the integer registers and memory.
    Special,
}

impl Machine {
    /// Interprets until `until` instructions have retired in all.
    pub(crate) fn interpret(
        &mut self,
        until: u64,
        observer: &mut impl Observer,
        profiler: &mut impl Profiler,
    ) -> Halt {
        while self.cpu.retired < until {
            self.forget_changed_code();
            if let Break(halt) = self.interpret_window(until, observer, profiler) {
                return halt;
            }
        }
        Halt::Spent
    }

    /// The inner loop. It runs for as long as the next instruction is decoded and in one window.
    fn interpret_window<O: Observer>(
        &mut self,
        until: u64,
        observer: &mut O,
        profiler: &mut impl Profiler,
    ) -> ControlFlow<Halt> {
        let Machine { cpu, memory, system, code, .. } = self;
        let (Window { start, slots, counts }, targets) = match code.reach(cpu.pc, memory) {
            Ok(reached) => reached,
            Err(kind) => return self.fault(kind),
        };
        let (start, slots) = (*start, &**slots);
        let is_watched = observer.is_watching();
        let mut index = Window::index(start, cpu.pc);
        let mut left = until - cpu.retired;
        // Instructions are counted only at taken jumps. Those from `first` on have yet to be, and
        // `straight` ends where the count would run out.
        let mut first = index;
        let within = |first: usize, left: u64| {
            &slots[..(slots.len() as u64).min((first as u64).saturating_add(left)) as usize]
        };
        let mut straight = within(first, left);
        let pause = loop {
            let Some(Some(inst)) = straight.get(index) else { break Pause::Edge };
            if is_watched && observer.before(&State { cpu, memory, system }, *inst).is_break() {
                break Pause::Observer;
            }
            let (operands, old) = ([cpu.reg(inst.rs1), cpu.reg(inst.rs2)], cpu.reg(inst.rd));
            let mut stops = false;
            let mut show = inlined(#[inline(always)] |op, did, cpu, memory| {
                let pc = Window::address(start, index);
                cpu.pc = if let Did::Transfer(to) = did { to } else { pc.wrapping_add(4) };
                cpu.retired += 1;
                let (inst, access, call_writes) = (Inst { op, ..*inst }, did.access(), &[][..]);
                let write = inst.writes().map(|reg| RegisterWrite { reg, old, new: cpu.reg(reg) });
                let step = Step { pc, inst, operands, write, access, call_writes, cpu, memory, system };
                stops = observer.retired(&step).is_break();
            });
            let did = match dispatch::<O>(inst, (start, index), cpu, memory, &mut show) {
                Ok(did) => did,
                Err(pause) => break pause,
            };
            if is_watched && !O::IS_SPECIALIZED {
                show(inst.op, did, cpu, memory);
            }
            let pc = Window::address(start, index);
            index += 1;
            match did {
                Did::Transfer(to) => {
                    left -= (index - first) as u64;
                    let from_index = index - 1;
                    index = Window::index(start, to);
                    (first, straight) = (index, within(index, left));
                    let transfer =
                        Transfer { inst: *inst, from: pc, to, from_index, to_index: index };
                    if profiler.transfer(transfer, counts, targets).is_break() {
                        break Pause::Profiler;
                    }
                }
                Did::SlowStore(_) if memory.code_has_changed() => straight = &[],
                Did::FallThrough => profiler.fell_through(counts, index - 1),
                _ => {}
            }
            if stops {
                break Pause::Observer;
            }
        };
        cpu.pc = Window::address(start, index);
        cpu.retired = until - left + (index - first) as u64;
        match pause {
            Pause::Edge => Continue(()),
            Pause::Observer => Break(Halt::Outcome(Outcome::Stopped)),
            Pause::Profiler => Break(Halt::Profiled),
            Pause::Load(BadAddress { address }) => self.fault(FaultKind::Load { address }),
            Pause::Store(BadAddress { address }) => self.fault(FaultKind::Store { address }),
            Pause::Special => {
                let inst = slots[index].expect("it was just dispatched");
                self.execute_special(inst, observer)
            }
        }
    }

    /// Runs an instruction that needs more than the integer registers and memory.
    #[inline(never)]
    fn execute_special(&mut self, inst: Inst, observer: &mut impl Observer) -> ControlFlow<Halt> {
        let pc = self.cpu.pc;
        let operands @ [rs1, rs2] = [self.cpu.reg(inst.rs1), self.cpu.reg(inst.rs2)];
        let old = self.cpu.reg(inst.rd);
        let inputs = Inputs { rs1, rs2, imm: inst.imm as u32, pc };
        let Effect::System(special) = semantics::effect(&mut Concrete, inst.op, inputs) else {
            unreachable!("`dispatch` runs every other instruction")
        };
        self.memory.begin_call();
        let access = self.perform(inst, special)?;
        self.cpu.retired += 1;
        if self.exit_status.is_none() {
            self.cpu.pc = pc.wrapping_add(4);
        }
        let Machine { cpu, memory, system, .. } = self;
        let write = inst.writes().map(|reg| RegisterWrite { reg, old, new: cpu.reg(reg) });
        let call_writes = memory.call_writes();
        let step = Step { pc, inst, operands, write, access, call_writes, cpu, memory, system };
        let flow = observer.retired(&step);
        match self.exit_status {
            Some(status) => Break(Halt::Outcome(Outcome::Exited(status))),
            None => flow.map_break(|()| Halt::Outcome(Outcome::Stopped)),
        }
    }

    fn perform(&mut self, inst: Inst, special: Special) -> ControlFlow<Halt, Option<Access>> {
        let illegal = || FaultKind::Illegal { word: inst.encode() };
        match special {
            // Stores reach instruction fetch at once, so there is nothing to synchronize.
            Special::Nothing | Special::SyncInstructions => {}
            Special::Call | Special::TeachingCall => self.call()?,
            Special::Breakpoint if self.dialect.is_teaching() => {}
            Special::Breakpoint => self.fault(FaultKind::Breakpoint)?,
            Special::TrapReturn => self.fault(illegal())?,
            Special::Csr => {
                let rs1 = self.cpu.reg(inst.rs1);
                let only_reads = |&old: &u32| semantics::csr_write(inst, rs1, old).is_none();
                match self.cpu.csr(Csr(inst.imm as u16)).filter(only_reads) {
                    Some(value) => self.cpu.set_reg(inst.rd, value),
                    None => self.fault(illegal())?,
                }
            }
            Special::Vector => match self.cpu.execute_vector(inst, &mut self.memory) {
                Ok(access) => return Continue(access),
                Err(kind) => self.fault(kind)?,
            },
        }
        Continue(None)
    }

    fn call(&mut self) -> ControlFlow<Halt> {
        match self.system.call(&mut self.cpu, &mut self.memory) {
            Ok(served) => self.heed(served),
            Err(error) => self.fault(FaultKind::Call(error)),
        }
    }

    /// Acts on what the system said after a call or a flush.
    pub(crate) fn heed(&mut self, served: Served) -> ControlFlow<Halt> {
        match served {
            Served::Continue => Continue(()),
            Served::Exit(status) => {
                self.exit_status = Some(status);
                Continue(())
            }
            Served::Waiting => Break(Halt::Waiting),
            Served::Blocked => Break(Halt::Outcome(Outcome::Blocked)),
            Served::OutputLimit => Break(Halt::Outcome(Outcome::Limit(Limit::Output))),
            Served::ClosedPipe => Break(Halt::Outcome(Outcome::ClosedPipe)),
        }
    }

    #[cold]
    fn fault(&self, kind: FaultKind) -> ControlFlow<Halt> {
        Break(Halt::Outcome(Outcome::Faulted(Fault { pc: self.cpu.pc, kind })))
    }
}

/// Runs the instruction at `place` in a window, with one jump on its operation.
#[inline(always)]
fn dispatch<O: Observer>(
    inst: &Inst,
    place: (u32, usize),
    cpu: &mut Cpu,
    memory: &mut Memory,
    show: &mut impl FnMut(Op, Did, &mut Cpu, &Memory),
) -> Result<Did, Pause> {
    // Each operation gets its own copy of `execute`, with the choice of effect folded away.
    macro_rules! specialize {
        ($($op:ident)*) => {
            match inst.op {
                $(Op::$op if O::IS_SPECIALIZED => {
                    let did = execute(Op::$op, inst, place, cpu, memory)?;
                    show(Op::$op, did, cpu, memory);
                    Ok(did)
                })*
                $(Op::$op => execute(Op::$op, inst, place, cpu, memory),)*
                _ => Err(Pause::Special),
            }
        };
    }
    specialize! {
        Lui Auipc Jal Jalr Beq Bne Blt Bge Bltu Bgeu Lb Lh Lw Lbu Lhu Sb Sh Sw
        Addi Slti Sltiu Xori Ori Andi Slli Srli Srai Add Sub Sll Slt Sltu Xor Srl Sra Or And
        Mul Mulh Mulhsu Mulhu Div Divu Rem Remu
    }
}

#[inline(always)]
fn execute(
    op: Op,
    inst: &Inst,
    (start, index): (u32, usize),
    cpu: &mut Cpu,
    memory: &mut Memory,
) -> Result<Did, Pause> {
    let (rs1, rs2) = (cpu.reg(inst.rs1), cpu.reg(inst.rs2));
    let inputs = Inputs { rs1, rs2, imm: inst.imm as u32, pc: Window::address(start, index) };
    Ok(match semantics::effect(&mut Concrete, op, inputs) {
        Effect::Write(value) => {
            cpu.set_reg(inst.rd, value);
            Did::Nothing
        }
        Effect::Load { address, width, signed } => {
            let cached = match width {
                Width::Byte => memory.load_cached::<1>(address),
                Width::Half => memory.load_cached::<2>(address),
                Width::Word => memory.load_cached::<4>(address),
            };
            let size = width.bytes();
            let value = match cached {
                Some(value) => value,
                None => memory.load(address, size).map_err(Pause::Load)?,
            };
            let unused = 32 - 8 * size;
            let extended = if signed { ((value << unused) as i32 >> unused) as u32 } else { value };
            cpu.set_reg(inst.rd, extended);
            Did::Access(Access { address, size, store: false, value })
        }
        Effect::Store { address, width, value } => {
            let size = width.bytes();
            let value = value & u32::MAX >> (32 - 8 * size);
            let access = Access { address, size, store: true, value };
            let cached = match width {
                Width::Byte => memory.store_cached::<1>(address, value),
                Width::Half => memory.store_cached::<2>(address, value),
                Width::Word => memory.store_cached::<4>(address, value),
            };
            if cached {
                Did::Access(access)
            } else {
                memory.store(address, size, value).map_err(Pause::Store)?;
                Did::SlowStore(access)
            }
        }
        Effect::Branch { taken: false, .. } => Did::FallThrough,
        Effect::Branch { taken: true, target } => Did::Transfer(target),
        Effect::Jump { target, link } => {
            cpu.set_reg(inst.rd, link);
            Did::Transfer(target)
        }
        Effect::System(_) => return Err(Pause::Special),
    })
}
