//! Turning one guest instruction's action into host instructions.

use std::mem::offset_of;

use iced_x86::Code::*;
use iced_x86::{MemoryOperand, Register};
use rvkit_isa::semantics::{Binary, Compare, Effect, Width};
use rvkit_isa::{Reg, RegSet};

use super::abi::{BASE, FUEL, home, scratch};
use super::arithmetic::{divides, spares_rax};
use super::assembler::{Assembler, Condition, Host, Operand, address};
use super::registers::Registers;
use super::skip::Skipped;
use crate::translate::batch::Source;
use crate::translate::dispatch::Scratch;
use crate::translate::flow::Distances;
use crate::translate::terms::{Action, Operation, Term, Terms};

const RAX: Host = Host::RAX;
const RDX: Host = Host::RDX;

/// Writes the code of one node. `rax` is free for it to use.
pub(super) struct Selector<'a> {
    pub asm: &'a mut Assembler,
    pub registers: &'a mut Registers,
    pub terms: &'a Terms,
    /// The registers that the node reads.
    pub reads: RegSet,
    /// What matters after the node, and how soon.
    pub live: RegSet,
    pub distances: &'a Distances,
}

impl Selector<'_> {
    /// Carries out an action that is no branch. With `needs_target`, a jump leaves that in `eax`.
    pub fn action(&mut self, action: Action, rd: Reg, link: u32, needs_target: bool) {
        match action {
            Effect::Write(term) => self.write(rd, term),
            Effect::Load { address, width, fill } => {
                let signed = fill == rvkit_isa::semantics::Fill::Sign;
                let memory = self.guest_memory(address);
                let code = extension(width, signed);
                // A load happens even if nothing wants its result, as it may fault.
                self.define(rd, None, true, |asm, to| asm.op2(code, to, memory));
            }
            Effect::Store { address, width, value } => self.store(address, width, value),
            Effect::Jump { target } => {
                if needs_target {
                    self.jump_target(target);
                }
                self.write(rd, Term::Constant(link));
            }
            // A region leaves only fences to translated code.
            _ => {}
        }
    }

    /// Sets the flags for a branch, and gives the condition under which it is taken.
    pub fn test(&mut self, test: Term) -> Condition {
        let (op, left, right) = self.comparison(test);
        let (left, right) = if left.is_leaf() && right.is_leaf() {
            (self.source(left), self.source(right))
        } else {
            self.registers.vacate(self.asm, RDX);
            self.operands(left, right, 0, None)
        };
        self.asm.compare(op, left, right)
    }

    /// Does and counts what is `skipped`, unless the branch is `taken`, with no jump.
    pub fn skip(&mut self, taken: Term, &Skipped { instructions, rd, value }: &Skipped) {
        let (op, left, right) = self.comparison(taken);
        self.reads = (self.reads | self.terms.reads(Effect::Write(value))).with(rd);
        let to = self.resident(rd);
        let [left, right] = [left, right].map(|leaf| match leaf {
            Term::Reg(reg) => self.resident(reg).into(),
            constant => self.place(constant),
        });
        if value.is_leaf() {
            self.asm.copy(RAX, self.place(value));
        } else {
            // A result that nothing wants goes to `rax`.
            self.write(Reg::ZERO, value);
        }
        let runs = self.asm.compare(op, left, right).negated();
        self.asm.op2(runs.move_word(), to, RAX);
        self.registers.define(rd, to);
        self.asm.op2(Lea_r64_m, RAX.wide(), address(Some(FUEL), None, -instructions));
        self.asm.op2(runs.move_wide(), FUEL.wide(), RAX.wide());
    }

    /// Sets the flags, and gives the condition under which a store to `address` may hit code.
    pub fn hits_code(&mut self, address: Term) -> Condition {
        self.sum_into_rax(address);
        self.asm.op2(Sub_r32_rm32, RAX, scratch(offset_of!(Scratch, guarded_start)));
        let len = scratch(offset_of!(Scratch, guarded_len));
        self.asm.compare(Compare::LtUnsigned, RAX.into(), len.into())
    }

    /// Stores a batch at `address`. `value` is what to fill it with, or where to copy it from.
    pub fn batch(&mut self, source: Source, address: Term, width: Width, value: Term) {
        const VECTOR: Register = Register::XMM0;
        match source {
            Source::Copy(_) => {
                let from = self.guest_memory(value);
                self.asm.op2(Movups_xmm_xmmm128, VECTOR, from);
            }
            Source::Fill(_) => {
                let ones = u32::MAX / (u32::MAX >> (32 - 8 * width.bytes()));
                self.asm.copy(RAX, self.place(value));
                self.asm.op2(extension(width, false), RAX, part_of(RAX, width));
                self.asm.binary(Binary::Mul, RAX, RAX.into(), (ones as i32).into());
                self.asm.op2(Movd_xmm_rm32, VECTOR, RAX);
                self.asm.op3(Pshufd_xmm_xmmm128_imm8, VECTOR, VECTOR.into(), 0);
            }
        }
        let to = self.guest_memory(address);
        self.asm.op2(Movups_xmmm128_xmm, to, VECTOR);
    }

    /// A host register that holds nothing.
    pub fn spare(&mut self) -> Host {
        self.allocate(Reg::ZERO, None, RegSet::EMPTY, false).expect("it may not decline")
    }

    fn write(&mut self, rd: Reg, term: Term) {
        let operation = match term {
            Term::Constant(_) if !self.live.contains(rd) => return,
            Term::Constant(value) => return self.registers.set_constant(rd, value),
            Term::Reg(source) if source == rd => return,
            Term::Reg(source) => {
                let from = self.source(Term::Reg(source));
                return self.define(rd, from.host(), true, |asm, to| asm.copy(to, from));
            }
            Term::Computed(_) => self.terms.operation(term).expect("it is computed"),
        };
        match operation {
            Operation::Binary(op, left, right)
                if left.is_leaf() && right.is_leaf() && !divides(op) =>
            {
                let (left, right) = (self.source(left), self.source(right));
                let may_bypass = spares_rax(op, right);
                self.define(rd, left.host(), may_bypass, |asm, to| asm.binary(op, to, left, right));
            }
            Operation::Compare(op, left, right) if left.is_leaf() && right.is_leaf() => {
                let (left, right) = (self.source(left), self.source(right));
                self.define(rd, None, true, |asm, to| asm.set_if(op, to, left, right));
            }
            Operation::RotateRight(source, by) => {
                let from = self.index(source);
                self.define(rd, Some(from), true, |asm, to| {
                    asm.op3(VEX_Rorx_r32_rm32_imm8, to.word(), from.into(), by as i32);
                });
            }
            Operation::Extend { source, width, signed } => {
                let (from, code) = (self.index(source), extension(width, signed));
                self.define(rd, Some(from), true, |asm, to| {
                    asm.op2(code, to, part_of(from, width))
                });
            }
            Operation::Scaled { base, index, shift } => {
                let (base, offset) = match base {
                    Term::Reg(base) => (Some(self.resident(base)), 0),
                    _ => (None, self.summands(base).1),
                };
                let index = self.index(index);
                let sum = address(base, Some((index, 1 << shift)), offset);
                self.define(rd, Some(index), true, |asm, to| asm.op2(Lea_r32_m, to, sum));
            }
            _ => {
                self.registers.vacate(self.asm, RDX);
                self.evaluate(term, 0, None);
                self.define(rd, Some(RDX), true, |asm, to| asm.copy(to, RDX));
            }
        }
    }

    /// Works out any term into `rdx`, keeping right operands in the scratch page from `depth` on.
    /// A select becomes a branch, inside which the `decided` test is known.
    fn evaluate(&mut self, term: Term, depth: usize, decided: Option<(Term, bool)>) {
        let term = self.resolve(term, decided);
        match self.terms.operation(term) {
            None => self.asm.copy(RDX, self.place(term)),
            Some(Operation::Binary(op, left, right)) => {
                let (left, right) = self.operands(left, right, depth, decided);
                self.asm.binary(op, RDX, left, right);
            }
            Some(Operation::Compare(op, left, right)) => {
                let (left, right) = self.operands(left, right, depth, decided);
                self.asm.set_if(op, RDX, left, right);
            }
            Some(Operation::Select { test, then, otherwise }) => {
                let (op, left, right) = self.comparison(test);
                let (left, right) = self.operands(left, right, depth, decided);
                let condition = self.asm.compare(op, left, right);
                let done = self.asm.label();
                // The semantics select only for corner cases.
                let Self { registers, terms, reads, live, distances, .. } = self;
                let corner = self.asm.aside(|asm| {
                    let (reads, live) = (*reads, *live);
                    let mut selector = Selector { asm, registers, terms, reads, live, distances };
                    selector.evaluate(then, depth, Some((test, true)));
                    asm.jump(done);
                });
                self.asm.jump_if(condition, corner);
                self.evaluate(otherwise, depth, Some((test, false)));
                self.asm.bind(done);
            }
            Some(idiom) => unreachable!("{idiom:?} is never part of another term"),
        }
    }

    fn operands(
        &mut self,
        left: Term,
        right: Term,
        depth: usize,
        decided: Option<(Term, bool)>,
    ) -> (Operand, Operand) {
        let [left, right] = [left, right].map(|term| self.resolve(term, decided));
        let right = if let Term::Computed(_) = right {
            assert!(depth < Scratch::OPERANDS);
            let slot = scratch(offset_of!(Scratch, operands) + 4 * depth);
            self.evaluate(right, depth, decided);
            self.asm.copy(slot, RDX);
            slot.into()
        } else {
            self.place(right)
        };
        // Nothing takes two constants, which a decided select can leave.
        let are_constant = matches!((left, right), (Term::Constant(_), Operand::Immediate(_)));
        if are_constant || matches!(left, Term::Computed(_)) {
            self.evaluate(left, depth + 1, decided);
            return (RDX.into(), right);
        }
        (self.place(left), right)
    }

    fn resolve(&self, term: Term, decided: Option<(Term, bool)>) -> Term {
        match (self.terms.operation(term), decided) {
            (Some(Operation::Select { test, then, .. }), Some((known, true))) if test == known => {
                then
            }
            (Some(Operation::Select { test, otherwise, .. }), Some((known, false)))
                if test == known =>
            {
                otherwise
            }
            _ => term,
        }
    }

    fn store(&mut self, address: Term, width: Width, value: Term) {
        let (codes, mask) = match width {
            Width::Byte => ([Mov_rm8_r8, Mov_rm8_imm8], 0xff),
            Width::Half => ([Mov_rm16_r16, Mov_rm16_imm16], 0xffff),
            _ => ([Mov_rm32_r32, Mov_rm32_imm32], !0),
        };
        let (code, value) = match value {
            Term::Reg(reg) => (codes[0], part_of(self.resident(reg), width)),
            _ => (codes[1], (self.summands(value).1 & mask).into()),
        };
        let memory = self.guest_memory(address);
        self.asm.op2(code, memory, value);
    }

    /// The offset is not wrapped at 4 GiB. Where that matters the access hits a guard page, and in
    /// the guest it would hit the first or last page, which flat memory never maps.
    fn guest_memory(&mut self, sum: Term) -> MemoryOperand {
        let (index, offset) = match self.summands(sum) {
            (Some(reg), offset) => (Some(self.index(reg)), offset),
            (None, low @ 0..) => (None, low),
            (None, high) => {
                self.asm.copy(RAX, high);
                (Some(RAX), 0)
            }
        };
        address(Some(BASE), index.map(|index| (index, 1)), offset)
    }

    fn jump_target(&mut self, target: Term) {
        match self.terms.operation(target) {
            Some(Operation::Binary(Binary::And, sum, mask)) => {
                self.sum_into_rax(sum);
                self.asm.binary(Binary::And, RAX, RAX.into(), self.place(mask));
            }
            _ => self.sum_into_rax(target),
        }
    }

    fn sum_into_rax(&mut self, sum: Term) {
        match self.summands(sum) {
            (None, constant) => self.asm.copy(RAX, constant),
            (Some(reg), 0) => self.asm.copy(RAX, self.registers.place(reg)),
            (Some(reg), offset) => {
                self.asm.binary(Binary::Add, RAX, self.registers.place(reg), offset.into());
            }
        }
    }

    /// Takes apart a truth value that is not constant.
    fn comparison(&self, test: Term) -> (Compare, Term, Term) {
        match self.terms.operation(test) {
            Some(Operation::Compare(op, left, right)) => (op, left, right),
            other => unreachable!("{other:?} gives no truth value"),
        }
    }

    /// Takes apart an address: a register, a constant, or their sum.
    fn summands(&self, sum: Term) -> (Option<Reg>, i32) {
        match (sum, self.terms.operation(sum)) {
            (Term::Constant(value), _) => (None, value as i32),
            (Term::Reg(reg), _) => (Some(reg), 0),
            (_, Some(Operation::Binary(Binary::Add, Term::Reg(reg), Term::Constant(offset)))) => {
                (Some(reg), offset as i32)
            }
            (_, operation) => unreachable!("{operation:?} is no address"),
        }
    }

    /// Where a register or a constant is now.
    fn place(&self, leaf: Term) -> Operand {
        match self.summands(leaf) {
            (Some(reg), _) => self.registers.place(reg),
            (None, constant) => constant.into(),
        }
    }

    /// An operand to read. A register that will be wanted again soon enough is loaded first.
    fn source(&mut self, leaf: Term) -> Operand {
        if let Term::Reg(reg) = leaf
            && self.registers.host(reg).is_none()
            && self.live.contains(reg)
            && let Some(host) = self.allocate(reg, None, self.reads, true)
        {
            self.registers.load(self.asm, reg, host);
        }
        self.place(leaf)
    }

    /// A register in a host register, which may be `rax`.
    fn index(&mut self, reg: Reg) -> Host {
        let place = self.source(Term::Reg(reg));
        self.asm.fetch(place).host().expect("the register is not constant")
    }

    /// A register in a host register of the pool.
    fn resident(&mut self, reg: Reg) -> Host {
        self.registers.host(reg).unwrap_or_else(|| {
            let host = self.allocate(reg, None, self.reads, false).expect("it may not decline");
            self.registers.load(self.asm, reg, host);
            host
        })
    }

    /// Has `compute` put `rd`'s new value in a host register, which may be one of its operands'.
    /// With `may_bypass`, a value that is not wanted soon goes through `rax` to its home.
    fn define(
        &mut self,
        rd: Reg,
        operand: Option<Host>,
        may_bypass: bool,
        compute: impl FnOnce(&mut Assembler, Host),
    ) {
        if !self.live.contains(rd) {
            return compute(self.asm, RAX);
        }
        let previous = self.registers.host(rd);
        self.registers.retain(self.live.without(rd));
        let operand = operand.filter(|&host| self.registers.is_free(host));
        match self.allocate(rd, operand.or(previous), RegSet::EMPTY, may_bypass) {
            Some(host) => {
                compute(self.asm, host);
                self.registers.define(rd, host);
            }
            None => {
                compute(self.asm, RAX);
                self.asm.copy(home(rd), RAX);
            }
        }
    }

    /// Frees a host register for `reg`. With `may_decline`, it evicts nothing that is wanted sooner.
    fn allocate(
        &mut self,
        reg: Reg,
        hint: Option<Host>,
        kept: RegSet,
        may_decline: bool,
    ) -> Option<Host> {
        let distance = may_decline.then_some(self.distances[reg.index()]);
        (self.registers.free_host(reg, hint))
            .or_else(|| self.registers.evict(self.asm, self.distances, kept, distance))
    }
}

fn part_of(host: Host, width: Width) -> Operand {
    match width {
        Width::Byte => host.byte().into(),
        Width::Half => host.half().into(),
        _ => host.into(),
    }
}

fn extension(width: Width, signed: bool) -> iced_x86::Code {
    match (width, signed) {
        (Width::Byte, true) => Movsx_r32_rm8,
        (Width::Byte, false) => Movzx_r32_rm8,
        (Width::Half, true) => Movsx_r32_rm16,
        (Width::Half, false) => Movzx_r32_rm16,
        _ => Mov_r32_rm32,
    }
}
