//! Spells out one instruction of the machine IR.

use rvkit_asm::items::{Address, Item};
use rvkit_isa::{self as isa, Class, Reg as X};

use super::Emitter;
use crate::backend::Kind;
use crate::ir::Site;
use crate::riscv::abi::{self, SCRATCH, x};
use crate::riscv::frame;
use crate::riscv::op::{Base, Inst, Op, Symbol, fits};

/// Linux's number for `exit`.
const EXIT_CALL: i32 = 93;

impl Emitter<'_> {
    /// Writes any instruction but a jump or a branch between blocks.
    pub(super) fn inst(&mut self, inst: &Inst, span: Option<Site>) {
        let rd = inst.defs.first().map_or(X::ZERO, |&reg| x(reg));
        let [rs1, rs2] = [0, 1].map(|nth| inst.uses.get(nth).map_or(X::ZERO, |&reg| x(reg)));
        let calls = matches!(inst.kind, Kind::Op(Op::Call(_)));
        let roots = self.roots;
        self.record_locations(|places| calls && places.step(inst, roots));
        match &inst.kind {
            Kind::Op(op) | Kind::Constant(op) => self.op(op, inst, [rd, rs1, rs2], span),
            Kind::Copy => self.copy(rd, rs1),
            Kind::Swap => [(SCRATCH, rs1), (rs1, rs2), (rs2, SCRATCH)]
                .into_iter()
                .for_each(|(to, from)| self.copy(to, from)),
            Kind::Spill(slot) => self.on_stack(isa::Op::Sw, rs1, self.frame.spill_offset(*slot)),
            Kind::Reload(slot) => self.on_stack(isa::Op::Lw, rd, self.frame.spill_offset(*slot)),
            Kind::Entry | Kind::Jump | Kind::Variable(..) => {}
        }
        if let Some(safepoint) = inst.safepoint.as_ref().filter(|_| calls) {
            self.map_safepoint(safepoint, abi::RA);
        }
        self.locator.step(inst, roots);
        let mut held = self.held;
        frame::track(&mut held, inst);
        self.hold(held);
    }

    fn op(&mut self, op: &Op, inst: &Inst, [rd, rs1, rs2]: [X; 3], span: Option<Site>) {
        let last_use = inst.uses.last().map_or(X::ZERO, |&reg| x(reg));
        match *op {
            Op::Compute(op, imm) => {
                self.push(isa::Inst { rd, rs1, rs2, imm, ..isa::Inst::new(op) })
            }
            Op::Li(value) => self.items.push(Item::Li { rd, value }),
            Op::La(Base::Symbol(symbol), offset) => {
                self.items.push(Item::La {
                    rd,
                    address: Address::new(self.unit.names.of(symbol), offset),
                });
            }
            Op::La(base, offset) => {
                self.on_stack(isa::Op::Addi, rd, self.stack_offset(base) + offset)
            }
            Op::Memory(op, base, offset, _) => {
                let is_store = op.class() == Class::Store;
                let value = if is_store { last_use } else { rd };
                match base {
                    Base::Register => self.push(access(op, value, rs1, offset)),
                    Base::Symbol(symbol) => {
                        let address = Address::new(self.unit.names.of(symbol), offset);
                        self.items.push(match is_store {
                            true => Item::Store { op, source: value, address, scratch: SCRATCH },
                            false => Item::Load { op, rd, address },
                        });
                    }
                    _ => self.on_stack(op, value, self.stack_offset(base) + offset),
                }
            }
            Op::Encoded(encoded) => {
                let rd = if inst.defs.is_empty() { encoded.rd } else { rd };
                let rs1 = if inst.uses.is_empty() { encoded.rs1 } else { rs1 };
                self.push(isa::Inst { rd, rs1, ..encoded });
            }
            Op::Check(op, routine) => self.check(op, [rs1, rs2], routine, span),
            Op::Allocate(bytes) => self.allocate(bytes, inst.safepoint.clone(), span),
            Op::Call(Some(symbol)) => self.call(symbol, span),
            Op::Call(None) => self.push(isa::Inst::i(isa::Op::Jalr, X::RA, last_use, 0)),
            Op::TailCall(Some(symbol)) => self.items.push(Item::Tail(self.unit.names.of(symbol))),
            Op::TailCall(None) => self.push(isa::Inst::i(isa::Op::Jalr, X::ZERO, last_use, 0)),
            Op::OpenFrame => self.move_sp(-self.frame.size),
            Op::CloseFrame => self.move_sp(self.frame.size),
            Op::JumpThrough(..) => {
                self.push(isa::Inst::i(isa::Op::Lw, SCRATCH, rs1, 0));
                self.push(isa::Inst::i(isa::Op::Jalr, X::ZERO, SCRATCH, 0));
            }
            Op::Return => self.push(isa::Inst::RET),
            Op::Exit => {
                self.items.push(Item::Li { rd: X::A7, value: EXIT_CALL });
                self.push(isa::Inst::new(isa::Op::Ecall));
            }
            Op::Unreachable => self.push(isa::Inst::new(isa::Op::Ebreak)),
            Op::KeepAlive(_) => {}
            Op::Branch(_) => unreachable!("a branch is written with its block's exit"),
        }
    }

    pub(super) fn call(&mut self, callee: Symbol, span: Option<Site>) {
        self.items.push(Item::Call(self.unit.names.of(callee)));
        if let Symbol::Routine(routine) = callee {
            self.describe_operand(routine, span);
        }
    }

    pub(super) fn push(&mut self, inst: isa::Inst) {
        self.items.push(Item::Inst(inst));
    }

    pub(super) fn copy(&mut self, to: X, from: X) {
        self.push(isa::Inst::i(isa::Op::Addi, to, from, 0));
    }

    /// The distance from `sp` to `base`. Arguments can be read with the frame closed.
    fn stack_offset(&self, base: Base) -> i32 {
        self.frame.offset(base) - self.frame.size + self.depth()
    }

    /// A load, a store or an `addi` at any distance from `sp`.
    pub(super) fn on_stack(&mut self, op: isa::Op, value: X, offset: i32) {
        let (high, low) = isa::Inst::split(offset as u32);
        let mut base = x(abi::SP);
        if high != 0 {
            self.push(isa::Inst::u(isa::Op::Lui, SCRATCH, high));
            self.push(isa::Inst::r(isa::Op::Add, SCRATCH, SCRATCH, base));
            base = SCRATCH;
        }
        self.push(access(op, value, base, low));
    }

    pub(super) fn move_sp(&mut self, bytes: i32) {
        if fits(bytes) {
            self.push(isa::Inst::i(isa::Op::Addi, X::SP, X::SP, bytes));
        } else {
            self.items.push(Item::Li { rd: SCRATCH, value: bytes });
            self.push(isa::Inst::r(isa::Op::Add, X::SP, X::SP, SCRATCH));
        }
    }
}

fn access(op: isa::Op, value: X, base: X, offset: i32) -> isa::Inst {
    match op.class() {
        Class::Store => isa::Inst::store(op, value, base, offset),
        _ => isa::Inst::i(op, value, base, offset),
    }
}
