//! What the next instruction will do, in words.

use rvkit_isa::float::{self, Flags, Rounding};
use rvkit_isa::semantics::{Atomic, Effect, Fill, Inputs, Numbers, System, Width, effect};
use rvkit_isa::{Inst, Reg, calls};

use super::Debugger;
use crate::text;

impl Debugger {
    /// What the next instruction will do, as `a0 ← 16`.
    pub fn next_effect(&self) -> String {
        self.next_instruction().and_then(|inst| self.describe_effect(inst)).unwrap_or_default()
    }

    fn describe_effect(&self, inst: Inst) -> Option<String> {
        let cpu = self.machine().cpu();
        let (mut numbers, rs2) = (Numbers(cpu.xlen()), cpu.value(inst.rs2));
        let imm = cpu.xlen().truncate(i64::from(inst.imm) as u64);
        let inputs = Inputs { rs1: cpu.value(inst.rs1), rs2, imm, pc: cpu.pc.into() };
        let target = |target: u64| match cpu.address(target) {
            Some(address) => self.program.mention(address, cpu.pc),
            None => format!("{target:#x}"),
        };
        Some(match effect(&mut numbers, inst.op, inputs) {
            Effect::Write(_) if inst.rd == Reg::ZERO => "nothing".to_owned(),
            Effect::Write(value) => format!("{} ← {}", inst.rd, self.show_as(inst.rd, value)),
            Effect::Float(precision, operation) => {
                let sources = [inst.rs1, inst.rs2, inst.rs3].map(|reg| cpu.value(reg));
                let rounding =
                    Rounding::resolve(if operation.rounds() { inst.imm } else { 0 }, cpu.frm)?;
                let value =
                    float::compute(precision, operation, sources, rounding, &mut Flags::default());
                format!("{} ← {}", inst.rd, self.show_as(inst.rd, value))
            }
            Effect::Load { address, width, fill } => {
                self.describe_load(inst.rd, address, width, fill)
            }
            Effect::Store { address, width, value } => {
                let value = if inst.rs2.is_float() { rs2 } else { value & width.mask() };
                format!("[{}] ← {}", self.show_target(address), self.show_as(inst.rs2, value))
            }
            Effect::Atomic { address, width, operation: Atomic::Reserve } => {
                self.describe_load(inst.rd, address, width, Fill::Sign) + ", reserved"
            }
            Effect::Atomic { address, operation: Atomic::Conditional, .. } => {
                format!("[{}] ← {}, if reserved", self.show_target(address), self.show_word(rs2))
            }
            Effect::Atomic { address, width, operation: Atomic::Update(update) } => {
                let old = self.load(address, width, Fill::Sign)?;
                let new = Fill::Sign.apply(
                    update.apply(&mut numbers, width, old, rs2),
                    width,
                    cpu.xlen(),
                );
                let [old, new] = [old, new].map(|it| self.show_word(it));
                format!("{} ← {old}, [{}] ← {new}", inst.rd, self.show_target(address))
            }
            Effect::Branch { taken: false, .. } => "not taken".to_owned(),
            Effect::Branch { target: to, .. } => format!("taken, to {}", target(to)),
            Effect::Jump { target: to } => format!("pc ← {}", target(to)),
            Effect::System(System::Call) => {
                let dialect = self.machine().system().dialect_at(cpu.pc);
                let number = cpu.reg(dialect.call_register());
                calls::name(dialect, number)
                    .map_or_else(|| format!("unknown call {}", number as i32), str::to_owned)
            }
            Effect::System(_) => return None,
        })
    }

    fn describe_load(&self, rd: Reg, address: u64, width: Width, fill: Fill) -> String {
        match self.load(address, width, fill) {
            Some(value) => {
                format!("{rd} ← [{}] = {}", self.show_target(address), self.show_as(rd, value))
            }
            None => format!("cannot load from {address:#x}"),
        }
    }

    fn load(&self, address: u64, width: Width, fill: Fill) -> Option<u64> {
        let cpu = self.machine().cpu();
        let bytes = self.machine().memory().read_uint(cpu.address(address)?, width.bytes()).ok()?;
        Some(fill.apply(bytes, width, cpu.xlen()))
    }

    /// `value` as `reg` would show it.
    fn show_as(&self, reg: Reg, value: u64) -> String {
        if reg.is_float() { text::float_register(value) } else { self.show_word(value) }
    }

    /// An address that is about to be used, which is never shown in decimal.
    fn show_target(&self, address: u64) -> String {
        let shown = self.show_word(address);
        if shown.parse::<i64>().is_ok() { format!("{address:#x}") } else { shown }
    }
}
