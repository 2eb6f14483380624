//! Carrying out one instruction's effect on the scalar registers and memory.

use rvkit_isa::float::{self, Flags, Operation, Precision, Rounding};
use rvkit_isa::semantics::{self, Atomic, Effect, Fill, Inputs, Numbers, System, Width};
use rvkit_isa::{Address, Class, Inst, Op, Xlen};

use crate::engine::code::Slot;
use crate::engine::handlers::{Form, RS1_FORWARDED, RS2_FORWARDED, parts};
use crate::hart::{Access, Cpu, FaultKind, Illegal, Purpose};
use crate::memory::{BadAddress, Memory};

/// What an instruction did, besides writing `rd`.
pub(super) enum Executed {
    Computed,
    Accessed(Access),
    NotTaken,
    Jumped(Address),
}

/// Why an instruction did nothing.
pub(super) enum Unexecuted {
    Fault(FaultKind),
    /// It needs more than the scalar registers and memory.
    System(System),
    /// Its access is one that the fast path leaves to the slow one.
    Uncached,
    /// Its access is one that a device must see.
    Device,
}

impl Executed {
    /// The address that follows the instruction in `slot`, and its load or store.
    #[inline(always)]
    pub fn next_and_access(&self, slot: &Slot) -> (Address, Option<Access>) {
        match *self {
            Executed::Jumped(to) => (to, None),
            Executed::Accessed(access) => (slot.next(), Some(access)),
            Executed::Computed | Executed::NotTaken => (slot.next(), None),
        }
    }
}

/// Stands for an operation that is not known until it runs.
const ANY: Form = usize::MAX;

pub(super) const fn xlen_of(is_rv64: bool) -> Xlen {
    if is_rv64 { Xlen::Rv64 } else { Xlen::Rv32 }
}

/// Runs any instruction.
#[inline(never)]
pub(super) fn execute_any(
    slot: &Slot,
    cpu: &mut Cpu,
    memory: &mut Memory,
) -> Result<Executed, Unexecuted> {
    match cpu.xlen() {
        Xlen::Rv32 => execute::<ANY, false>(slot, cpu, memory, 0),
        Xlen::Rv64 => execute::<ANY, true>(slot, cpu, memory, 0),
    }
}

/// Runs the instruction in `slot`. `last` is the result of the one before it. Given its form, this
/// compiles to that one meaning, and calls nothing: it declines an access that is misaligned or
/// misses the TLB.
#[cfg_attr(optimized, inline(always))]
pub(super) fn execute<const FORM: Form, const IS_RV64: bool>(
    slot: &Slot,
    cpu: &mut Cpu,
    memory: &mut Memory,
    last: u64,
) -> Result<Executed, Unexecuted> {
    // The optimizer would drop the other arms too, but only after copying them into every handler.
    macro_rules! may_be {
        ($class:pat) => {
            const { FORM == ANY || matches!(parts(FORM).0.class(), $class) }
        };
    }
    let op = if FORM == ANY { slot.inst.op } else { const { parts(FORM).0 } };
    let xlen = const { xlen_of(IS_RV64) };
    let Slot { inst, pc, .. } = slot;
    let forwarded = const { if FORM == ANY { 0 } else { parts(FORM).1 } };
    let rs1 = if forwarded == RS1_FORWARDED { last } else { cpu.value(inst.rs1) };
    let rs2 = if forwarded == RS2_FORWARDED { last } else { cpu.value(inst.rs2) };
    let inputs = Inputs { rs1, rs2, imm: xlen.truncate(inst.imm as u64), pc: u64::from(*pc) };
    if may_be!(Class::Divide)
        && matches!(op, Op::Div | Op::Divu | Op::Rem | Op::Remu)
        && cpu.quirks.division_rounds_down
    {
        return divide_rounding_down(slot, cpu);
    }
    // A direct jump that leaves the address space never gets a handler.
    let is_in_range = const { FORM != ANY && !matches!(parts(FORM).0, Op::Jalr) };
    Ok(match effect(xlen, op, inputs) {
        Effect::Write(value) => {
            cpu.write(slot.destination, value);
            Executed::Computed
        }
        Effect::Load { address, width, fill } if may_be!(Class::Load) => {
            let address = narrow(cpu, xlen, address, Purpose::Load)?;
            let value = match memory.load_cached(address, width.bytes()) {
                Some(value) => value,
                None if FORM != ANY => return Err(Unexecuted::Uncached),
                None => load(cpu, memory, address, width)?,
            };
            cpu.write(slot.destination, fill.apply(value, width, xlen));
            Executed::Accessed(Access { address, size: width.bytes(), store: false, value })
        }
        Effect::Store { address, width, value } if may_be!(Class::Store) => {
            let (address, value) =
                (narrow(cpu, xlen, address, Purpose::Store)?, value & width.mask());
            match memory.store_cached(address, width.bytes(), value) {
                true => {}
                false if FORM != ANY => return Err(Unexecuted::Uncached),
                false => store(cpu, memory, address, width, value)?,
            }
            Executed::Accessed(Access { address, size: width.bytes(), store: true, value })
        }
        Effect::Atomic { address, width, operation } if may_be!(Class::Atomic) => {
            let purpose = if operation == Atomic::Reserve { Purpose::Load } else { Purpose::Store };
            atomic(*inst, narrow(cpu, xlen, address, purpose)?, width, operation, cpu, memory)?
        }
        Effect::Branch { taken: false, .. } => Executed::NotTaken,
        Effect::Branch { taken: true, target } if may_be!(Class::Branch) => {
            Executed::Jumped(if is_in_range {
                target as Address
            } else {
                narrow(cpu, xlen, target, Purpose::Fetch)?
            })
        }
        Effect::Jump { target } if may_be!(Class::Jump) => {
            let target = if is_in_range {
                target as Address
            } else {
                narrow(cpu, xlen, target, Purpose::Fetch)?
            };
            cpu.write(slot.destination, slot.next().into());
            Executed::Jumped(target)
        }
        Effect::Float(precision, operation) if may_be!(Class::Float(..)) => {
            let rounding = match Rounding::resolve(inst.imm, cpu.frm) {
                _ if !operation.rounds() => Rounding::NearestEven,
                Some(rounding) => rounding,
                None => return Err(FaultKind::illegal(*inst, Illegal::RoundingMode).into()),
            };
            let sources = [rs1, rs2, cpu.value(inst.rs3)];
            let result = compute_float(precision, operation, sources, rounding, &mut cpu.fflags);
            cpu.write(
                slot.destination,
                if inst.rd.is_float() { result } else { xlen.truncate(result) },
            );
            Executed::Computed
        }
        Effect::System(system) => return Err(Unexecuted::System(system)),
        _ => unreachable!("an instruction's class says what effect it has"),
    })
}

// These two hold every meaning, and only an optimizer drops those that a handler has no use for.

#[cfg_attr(optimized, inline(always))]
fn effect(xlen: Xlen, op: Op, inputs: Inputs<u64>) -> Effect<u64, bool> {
    semantics::effect(&mut Numbers(xlen), op, inputs)
}

#[cfg_attr(optimized, inline(always))]
fn compute_float(
    precision: Precision,
    operation: Operation,
    sources: [u64; 3],
    rounding: Rounding,
    flags: &mut Flags,
) -> u64 {
    float::compute(precision, operation, sources, rounding, flags)
}

impl From<FaultKind> for Unexecuted {
    #[inline(always)]
    fn from(kind: FaultKind) -> Self {
        Self::Fault(kind)
    }
}

#[inline(always)]
fn narrow(cpu: &Cpu, xlen: Xlen, address: u64, purpose: Purpose) -> Result<Address, FaultKind> {
    cpu.address_at(xlen, address).ok_or(FaultKind::HighAddress { address, purpose })
}

/// Divides as Python does, which is how riscemu does.
#[cold]
fn divide_rounding_down(&Slot { inst, .. }: &Slot, cpu: &mut Cpu) -> Result<Executed, Unexecuted> {
    let [dividend, divisor] = [inst.rs1, inst.rs2].map(|reg| match inst.op {
        Op::Div | Op::Rem => i128::from(cpu.xlen().signed(cpu.value(reg))),
        _ => i128::from(cpu.value(reg)),
    });
    let remainder = dividend.checked_rem(divisor).ok_or(FaultKind::DivisionByZero)?;
    let remainder = (remainder + divisor) % divisor;
    let result = if matches!(inst.op, Op::Rem | Op::Remu) {
        remainder
    } else {
        (dividend - remainder) / divisor
    };
    cpu.set_value(inst.rd, result as u64);
    Ok(Executed::Computed)
}

fn check_alignment(
    address: Address,
    width: Width,
    alignment: u32,
    store: bool,
) -> Result<(), FaultKind> {
    match address.is_multiple_of(alignment) {
        true => Ok(()),
        false => Err(FaultKind::Misaligned { address, size: width.bytes(), store }),
    }
}

fn check_for_device(memory: &Memory, address: Address, width: Width) -> Result<(), Unexecuted> {
    if memory.intercepts(address, width.bytes()) { Err(Unexecuted::Device) } else { Ok(()) }
}

#[cold]
fn load(cpu: &Cpu, memory: &mut Memory, address: Address, width: Width) -> Result<u64, Unexecuted> {
    check_alignment(address, width, cpu.quirks.alignment(width.bytes()), false)?;
    check_for_device(memory, address, width)?;
    Ok(memory
        .load(address, width.bytes())
        .map_err(|BadAddress { address }| FaultKind::Load { address })?)
}

#[cold]
fn store(
    cpu: &Cpu,
    memory: &mut Memory,
    address: Address,
    width: Width,
    value: u64,
) -> Result<(), Unexecuted> {
    check_alignment(address, width, cpu.quirks.alignment(width.bytes()), true)?;
    check_for_device(memory, address, width)?;
    Ok(memory
        .store(address, width.bytes(), value)
        .map_err(|BadAddress { address }| FaultKind::Store { address })?)
}

#[inline(never)]
fn atomic(
    inst: Inst,
    address: Address,
    width: Width,
    operation: Atomic,
    cpu: &mut Cpu,
    memory: &mut Memory,
) -> Result<Executed, Unexecuted> {
    let (xlen, size, rs2) = (cpu.xlen(), width.bytes(), cpu.value(inst.rs2));
    check_alignment(address, width, size, operation != Atomic::Reserve)?;
    let (result, stored) = match operation {
        Atomic::Reserve => {
            let value = load(cpu, memory, address, width)?;
            cpu.reservation = Some(address);
            cpu.set_value(inst.rd, Fill::Sign.apply(value, width, xlen));
            return Ok(Executed::Accessed(Access { address, size, store: false, value }));
        }
        Atomic::Conditional if cpu.reservation != Some(address) => {
            cpu.reservation = None;
            cpu.set_value(inst.rd, 1);
            return Ok(Executed::Computed);
        }
        Atomic::Conditional => (0, rs2),
        Atomic::Update(update) => {
            check_for_device(memory, address, width)?;
            let old =
                memory.load_cached(address, size).map_or_else(|| memory.load(address, size), Ok);
            let old = old.map_err(|_| FaultKind::Store { address })?;
            (Fill::Sign.apply(old, width, xlen), update.apply(&mut Numbers(xlen), width, old, rs2))
        }
    };
    let value = stored & width.mask();
    if !memory.store_cached(address, size, value) {
        store(cpu, memory, address, width, value)?;
    }
    if operation == Atomic::Conditional {
        cpu.reservation = None;
    }
    cpu.set_value(inst.rd, result);
    Ok(Executed::Accessed(Access { address, size, store: true, value }))
}
