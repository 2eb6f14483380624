//! Chooses DLX instructions for the IR's.
//!
//! Selection goes backward, uses before definitions, so an operation that every user has folded
//! into its own instruction is never asked for and yields no code.

use cranelift_entity::SecondaryMap;
use rvkit_isa::dlx::{self, Op as Dlx, RunError};
use rvkit_source::{Diagnostic, Span};

use super::{Area, Context, Op, fits_field, unsupported};
use crate::backend::{BlockId, Exit, Fixed, Function, Inst, Kind, Reg, Source};
use crate::ir::{self, Access, BinOp, Callee, Edge, FuncId, Symbol, Terminator, Value, Width};
use crate::smpl::Primitive;
use crate::smpl::ast::Builtin;

const ZERO: Reg = Reg::physical(dlx::Reg::ZERO.index() as u8);

type Selected<T = ()> = Result<T, Diagnostic>;

/// The machine IR for one function.
pub fn function(context: &Context, id: FuncId) -> Selected<Function<Op>> {
    let source = &context.module[id];
    let cfg = source.cfg();
    let mut code = Function::default();
    source.blocks.keys().for_each(|_| _ = code.new_block());
    let mut selector = Selector {
        context,
        source,
        is_entry: context.module.entry == Some(id),
        use_counts: source.use_counts(cfg.order()),
        code,
        registers: SecondaryMap::new(),
        emitted: Vec::new(),
        span: None,
        next_divisor: None,
    };
    cfg.order().iter().rev().try_for_each(|&block| selector.block(block))?;
    Ok(selector.code)
}

struct Selector<'a> {
    context: &'a Context<'a>,
    source: &'a ir::Function,
    is_entry: bool,
    use_counts: SecondaryMap<Value, u32>,
    code: Function<Op>,
    /// The register of each value that has been asked for.
    registers: SecondaryMap<Value, Option<Reg>>,
    /// The code for the instruction being selected.
    emitted: Vec<Inst<Op>>,
    span: Option<Span>,
    /// The divisor of a later division, if nothing can be observed between here and there.
    next_divisor: Option<Value>,
}

impl Selector<'_> {
    fn block(&mut self, block: ir::Block) -> Selected {
        let data = &self.source[block];
        (self.span, self.next_divisor) = (data.span.map(|site| site.span), None);
        let exit = self.terminator(&data.terminator)?;
        let mut backward: Vec<_> = self.emitted.drain(..).rev().collect();
        for &value in data.insts.iter().rev() {
            self.span = self.source[value].span.map(|site| site.span);
            self.inst(value)?;
            backward.extend(self.emitted.drain(..).rev());
        }
        if block == self.source.entry() {
            self.span = self.source.span;
            self.parameters();
        }
        let selected = &mut self.code[BlockId(block.as_u32())];
        selected.insts = self.emitted.drain(..).chain(backward.into_iter().rev()).collect();
        (selected.exit, selected.cold) = (exit, data.cold);
        Ok(())
    }

    fn parameters(&mut self) {
        let homes: Vec<_> = self.source.params().iter().map(|&param| self.home(param)).collect();
        let registers = self.context.argument_registers();
        let (near, far) = homes.split_at(homes.len().min(registers.len()));
        let fixed = Fixed { defs: registers[..near.len()].into(), ..Fixed::default() };
        self.push(Inst::new(Kind::Entry, near, &[]).with(fixed));
        for (offset, &home) in (0..).step_by(4).zip(far) {
            self.push(Inst::op(Op::At(Dlx::Ldw, Area::Incoming, offset), &[home], &[]));
        }
    }

    fn terminator(&mut self, terminator: &Terminator) -> Selected<Exit> {
        let (last, exit) = match terminator {
            Terminator::Jump(edge) => (Inst::jump(), Exit::Jump(self.edge(edge)?)),
            Terminator::Branch(condition, [then, otherwise]) => {
                let (branch, tested) = self.test(*condition)?;
                let targets = [self.edge(then)?, self.edge(otherwise)?];
                (Inst::op(Op::Branch(branch), &[], &[tested]), Exit::Branch(targets))
            }
            Terminator::Return(Some(value)) if !self.is_entry => {
                let fixed = Fixed { uses: [self.result_register()][..].into(), ..Fixed::default() };
                (Inst::op(Op::Return, &[], &[self.allocatable(*value)?]).with(fixed), Exit::Return)
            }
            Terminator::Return(_) => (Inst::op(Op::Return, &[], &[]), Exit::Return),
            Terminator::Unreachable => (Inst::op(Op::Plain(Dlx::Ret, 0), &[], &[]), Exit::Stop),
            Terminator::Switch(..) => return Err(unsupported(self.span, "jump tables")),
        };
        self.push(last);
        Ok(exit)
    }

    /// The block to go to: the edge's own if it has arguments to copy.
    fn edge(&mut self, edge: &Edge) -> Selected<BlockId> {
        let target = BlockId(edge.block.as_u32());
        if edge.args.is_empty() {
            return Ok(target);
        }
        let mut moves = Vec::new();
        for (&param, &argument) in self.source[edge.block].params.iter().zip(&edge.args) {
            let source = match self.constant(argument)? {
                Some(op) => Source::Constant(op),
                None => Source::Reg(self.home(argument)),
            };
            moves.push((self.home(param), source));
        }
        let middle = self.code.new_block();
        self.code.parallel_copy(middle, moves);
        self.code[middle].jump(target);
        self.code[middle].cold = self.source[edge.block].cold;
        Ok(middle)
    }

    fn inst(&mut self, value: Value) -> Selected {
        let (inst, is_wanted) = (&self.source[value], self.registers[value].is_some());
        match inst.op {
            ir::Op::Bind(_) => {}
            ir::Op::Binary(_) | ir::Op::Load(_) | ir::Op::Get(_) if !is_wanted => {}
            ir::Op::Binary(op) => {
                let result = self.binary(op, inst.args[0], inst.args[1])?;
                self.define(value, result);
            }
            ir::Op::Load(access) => {
                let home = self.home(value);
                self.access(Dlx::Ldw, home, inst.args[0], access)?;
            }
            ir::Op::Store(access) => {
                let stored = self.operand(inst.args[1])?;
                self.access(Dlx::Stw, stored, inst.args[0], access)?;
            }
            ir::Op::Get(global) => {
                let load = Op::At(Dlx::Ldw, Area::Globals, self.context.globals.scalars[global]);
                let result = self.compute(load, &[]);
                self.define(value, result);
            }
            ir::Op::Set(global) => {
                let store = Op::At(Dlx::Stw, Area::Globals, self.context.globals.scalars[global]);
                let stored = self.operand(inst.args[0])?;
                self.push(Inst::op(store, &[], &[stored]));
            }
            ir::Op::Call(Callee::Function(callee)) => self.call(value, callee)?,
            ir::Op::Call(Callee::Routine(routine)) => self.primitive(value, routine)?,
            ir::Op::Check(routine) => match Primitive::named(&self.context.module[routine].name) {
                Some(Primitive::Fail(error)) => self.check(inst.args[0], error)?,
                _ => return Err(unsupported(self.span, "such check")),
            },
            _ => return Err(unsupported(self.span, "heap or indirect calls")),
        }
        if matches!(inst.op, ir::Op::Call(_) | ir::Op::Check(_)) {
            self.next_divisor = None;
        }
        Ok(())
    }

    fn binary(&mut self, op: BinOp, mut left: Value, mut right: Value) -> Selected<Reg> {
        if op.commutes() && self.source[left].op.floats() {
            (left, right) = (right, left);
        }
        let dlx = match op {
            BinOp::Add => Dlx::AddI,
            BinOp::Sub => Dlx::SubI,
            BinOp::Mul => Dlx::MulI,
            BinOp::Div => Dlx::DivI,
            BinOp::Rem => Dlx::ModI,
            BinOp::And => Dlx::AndI,
            BinOp::Or => Dlx::OrI,
            BinOp::Xor => Dlx::XorI,
            BinOp::Shl => return self.shift(Dlx::LshI, left, right, 1),
            BinOp::Shr => return self.shift(Dlx::LshI, left, right, -1),
            BinOp::Sar => return self.shift(Dlx::AshI, left, right, -1),
            _ if op.compares() => return self.truth(op, left, right),
            _ => return Err(unsupported(self.span, op.name())),
        };
        if op.divides() {
            self.next_divisor = Some(right);
        }
        let left = self.operand(left)?;
        self.arithmetic(dlx, left, right)
    }

    /// The F1 operation `op`, or its F2 form if `right` is no short constant.
    fn arithmetic(&mut self, op: Dlx, left: Reg, right: Value) -> Selected<Reg> {
        match self.source.as_const(right) {
            Some(number) if fits_field(number) => Ok(self.compute(Op::Plain(op, number), &[left])),
            _ => {
                let right = self.operand(right)?;
                Ok(self.compute(on_registers(op), &[left, right]))
            }
        }
    }

    /// DLX shifts right by a negative count.
    fn shift(&mut self, op: Dlx, value: Value, count: Value, direction: i32) -> Selected<Reg> {
        let value = self.operand(value)?;
        if let Some(count) = self.source.as_const(count) {
            return Ok(self.compute(Op::Plain(op, direction * (count & 31)), &[value]));
        }
        let count = self.operand(count)?;
        let count = self.compute(Op::Plain(Dlx::AndI, 31), &[count]);
        let count = self.compute(Op::Plain(Dlx::MulI, direction), &[count]);
        Ok(self.compute(on_registers(op), &[value, count]))
    }

    /// A branch that is taken if `condition` is not zero, and the register that it tests.
    fn test(&mut self, condition: Value) -> Selected<(Dlx, Reg)> {
        match self.source.as_binary(condition) {
            Some((op, left, right)) if op.compares() => self.comparison(op, left, right),
            _ => Ok((Dlx::Bne, self.operand(condition)?)),
        }
    }

    fn comparison(&mut self, op: BinOp, left: Value, right: Value) -> Selected<(Dlx, Reg)> {
        let (forward, mirrored) = match op {
            BinOp::Eq => (Dlx::Beq, Dlx::Beq),
            BinOp::Ne => (Dlx::Bne, Dlx::Bne),
            BinOp::Lt | BinOp::LtU => (Dlx::Blt, Dlx::Bgt),
            _ => (Dlx::Ble, Dlx::Bge),
        };
        if matches!(op, BinOp::LtU | BinOp::LeU) {
            let operands = [self.flip_sign(left)?, self.flip_sign(right)?];
            return Ok((forward, self.compute(on_registers(Dlx::CmpI), &operands)));
        }
        let is_mirrored = self.source.as_const(left).is_some();
        let (branch, left, right) =
            if is_mirrored { (mirrored, right, left) } else { (forward, left, right) };
        let left = self.operand(left)?;
        Ok(match (branch, self.source.as_const(right)) {
            (_, Some(0)) => (branch, left),
            (Dlx::Blt, Some(1)) => (Dlx::Ble, left),
            (Dlx::Bge, Some(1)) => (Dlx::Bgt, left),
            (Dlx::Ble, Some(-1)) => (Dlx::Blt, left),
            (Dlx::Bgt, Some(-1)) => (Dlx::Bge, left),
            _ => (branch, self.arithmetic(Dlx::CmpI, left, right)?),
        })
    }

    /// Maps the unsigned order of words onto the signed one, the only one that `CMP` knows.
    fn flip_sign(&mut self, value: Value) -> Selected<Reg> {
        if let Some(number) = self.source.as_const(value) {
            return Ok(self.materialize(Op::Number(number ^ i32::MIN)));
        }
        let operands = [self.operand(value)?, self.materialize(Op::Number(i32::MIN))];
        Ok(self.compute(on_registers(Dlx::XorI), &operands))
    }

    /// A comparison as 0 or 1.
    fn truth(&mut self, op: BinOp, left: Value, right: Value) -> Selected<Reg> {
        let (branch, tested) = self.comparison(op, left, right)?;
        let bit = match branch {
            Dlx::Blt | Dlx::Bge => self.compute(Op::Plain(Dlx::LshI, -31), &[tested]),
            _ => {
                let negated_sign = self.compute(on_registers(Dlx::CmpI), &[ZERO, tested]);
                let is_order = matches!(branch, Dlx::Bgt | Dlx::Ble);
                let pick =
                    if is_order { Op::Plain(Dlx::LshI, -31) } else { Op::Plain(Dlx::AndI, 1) };
                self.compute(pick, &[negated_sign])
            }
        };
        let is_inverse = matches!(branch, Dlx::Beq | Dlx::Bge | Dlx::Ble);
        Ok(if is_inverse { self.compute(Op::Plain(Dlx::XorI, 1), &[bit]) } else { bit })
    }

    /// `CHK` and `DIV` halt by themselves, so a check needs no branch.
    fn check(&mut self, condition: Value, error: RunError) -> Selected {
        let limit = |value| self.source.as_const(value).filter(|it| (0..i32::MAX).contains(it));
        let (op, uses) = match (error, self.source.as_binary(condition)) {
            (RunError::DivisionByZero, _) if self.next_divisor == Some(condition) => return Ok(()),
            (RunError::DivisionByZero, _) => {
                (on_registers(Dlx::DivI), vec![ZERO, ZERO, self.operand(condition)?])
            }
            (_, Some((op @ (BinOp::LtU | BinOp::LeU), index, bound)))
                if let Some(bound) = limit(bound) =>
            {
                let size = bound + i32::from(op == BinOp::LeU);
                (Op::Plain(Dlx::ChkI, size), vec![self.operand(index)?])
            }
            (_, binary) => {
                let mut truth = self.operand(condition)?;
                if !binary.is_some_and(|(op, ..)| op.compares()) {
                    let sign = self.compute(Op::Plain(Dlx::CmpI, 0), &[truth]);
                    truth = self.compute(Op::Plain(Dlx::AndI, 1), &[sign]);
                }
                (on_registers(Dlx::ChkI), vec![ZERO, ZERO, truth])
            }
        };
        self.push(Inst::op(op, &[], &uses));
        Ok(())
    }

    /// `LDW` into `data`, or `STW` from it.
    fn access(&mut self, op: Dlx, data: Reg, address: Value, access: Access) -> Selected {
        if access.width != Width::Word {
            return Err(unsupported(self.span, "bytes"));
        }
        let (addressed, place) = self.addressing(op, address, access.offset)?;
        self.push(match op {
            Dlx::Ldw => Inst::op(addressed, &[data], &place),
            _ => Inst::op(addressed, &[], &[&[data], &place[..]].concat()),
        });
        Ok(())
    }

    fn addressing(&mut self, op: Dlx, address: Value, offset: i32) -> Selected<(Op, Vec<Reg>)> {
        if let Some(Op::At(_, area, start)) = self.constant(address)? {
            return Ok((Op::At(op, area, start.wrapping_add(offset)), Vec::new()));
        }
        if let Some((BinOp::Add, base, index)) = self.source.as_binary(address) {
            if let Some(more) = self.source.as_const(index) {
                return Ok((Op::Plain(op, offset.wrapping_add(more)), vec![self.operand(base)?]));
            }
            let base = match self.constant(base)? {
                Some(Op::At(add, area, start)) => {
                    Some(self.materialize(Op::At(add, area, start.wrapping_add(offset))))
                }
                _ if offset == 0 && self.use_counts[address] == 1 => Some(self.operand(base)?),
                _ => None,
            };
            if let Some(base) = base {
                return Ok((on_registers(op), vec![base, self.operand(index)?]));
            }
        }
        Ok((Op::Plain(op, offset), vec![self.operand(address)?]))
    }

    fn call(&mut self, value: Value, callee: FuncId) -> Selected {
        let (inst, registers) = (&self.source[value], self.context.argument_registers());
        let (near, far) = inst.args.split_at(inst.args.len().min(registers.len()));
        for (offset, &argument) in (0..).step_by(4).zip(far) {
            let stored = self.operand(argument)?;
            self.push(Inst::op(Op::At(Dlx::Stw, Area::Outgoing, offset), &[], &[stored]));
        }
        let uses = near.iter().map(|&it| self.allocatable(it)).collect::<Selected<Vec<_>>>()?;
        let result = self.registers[value];
        let fixed = Fixed {
            uses: registers[..near.len()].into(),
            defs: result.iter().map(|_| self.result_register()).collect(),
            clobbers: self.context.clobbers[callee] & self.context.machine.allocatable(),
        };
        self.push(Inst::op(Op::Call(callee), result.as_slice(), &uses).with(fixed));
        Ok(())
    }

    fn primitive(&mut self, value: Value, routine: ir::RoutineId) -> Selected {
        let name = &self.context.module[routine].name;
        let plain = |op, defs: &[Reg], uses: &[Reg]| Inst::op(Op::Plain(op, 0), defs, uses);
        let inst = match Primitive::named(name) {
            Some(Primitive::Builtin(Builtin::InputNum)) => {
                plain(Dlx::Rdd, &[self.home(value)], &[])
            }
            Some(Primitive::Builtin(Builtin::OutputNum)) => {
                plain(Dlx::Wrd, &[], &[ZERO, self.operand(self.source[value].args[0])?])
            }
            Some(Primitive::Builtin(Builtin::OutputNewLine)) => plain(Dlx::Wrl, &[], &[]),
            Some(Primitive::Fail(RunError::DivisionByZero)) => plain(Dlx::DivI, &[], &[]),
            Some(Primitive::Fail(_)) => plain(Dlx::ChkI, &[], &[]),
            None => return Err(unsupported(self.span, &format!("routine `{name}`"))),
        };
        self.push(inst);
        Ok(())
    }
}

/// Values and registers.
impl Selector<'_> {
    /// The operation that gives `value`, if that is a number or a fixed address.
    fn constant(&self, value: Value) -> Selected<Option<Op>> {
        Ok(Some(match self.source[value].op {
            ir::Op::Const(number) => Op::Number(number),
            ir::Op::SlotAddress(slot) => Op::At(Dlx::AddI, Area::Slot(slot), 0),
            ir::Op::Address(Symbol::Data(data), offset) => {
                let offset = self.context.globals.arrays[data].wrapping_add(offset);
                Op::At(Dlx::AddI, Area::Globals, offset)
            }
            ir::Op::Address(..) => return Err(unsupported(self.span, "addresses of functions")),
            _ => return Ok(None),
        }))
    }

    /// A register that holds `value`.
    fn operand(&mut self, value: Value) -> Selected<Reg> {
        if self.source.as_const(value) == Some(0) { Ok(ZERO) } else { self.allocatable(value) }
    }

    /// A virtual register that holds `value`, which the allocator can put where a call wants it.
    fn allocatable(&mut self, value: Value) -> Selected<Reg> {
        Ok(match self.constant(value)? {
            Some(op) => self.materialize(op),
            None => self.home(value),
        })
    }

    /// The register that the definition of `value` writes.
    fn home(&mut self, value: Value) -> Reg {
        *self.registers[value].get_or_insert_with(|| self.code.new_reg())
    }

    /// Makes the last instruction, which computed `result`, the definition of `value`.
    fn define(&mut self, value: Value, result: Reg) {
        let home = self.home(value);
        let last = self.emitted.last_mut().expect("an instruction has computed the result");
        last.rename(|reg| if reg == result { home } else { reg });
    }

    fn result_register(&self) -> Reg {
        self.context.machine.order[0]
    }

    fn materialize(&mut self, op: Op) -> Reg {
        let result = self.code.new_reg();
        self.push(Inst::constant(op, result));
        result
    }

    fn compute(&mut self, op: Op, uses: &[Reg]) -> Reg {
        let result = self.code.new_reg();
        self.push(Inst::op(op, &[result], uses));
        result
    }

    fn push(&mut self, inst: Inst<Op>) {
        self.emitted.push(inst.at(self.span.map(Into::into)));
    }
}

/// The F2 form of an F1 operation.
fn on_registers(op: Dlx) -> Op {
    Op::Plain(op.with_register().expect("the operation has both forms"), 0)
}
