//! Instruction selection: from one function of the IR to the machine IR.
//!
//! It goes backwards, so that it meets a value after all its users. If each user has folded the
//! value into its own instruction, as a load does with an added offset, no code is made for it.

mod calls;
mod control;
mod matcher;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use rvkit_isa as isa;
use smallvec::SmallVec;

use super::op::{Alias, Base, Inst, Op, Symbol, fits, inverse};
use super::roots::{self, Roots};
use super::{Unit, abi, patterns};
use crate::backend::{BlockId, Function, Kind, Reg, Storage};
use crate::ir::{self, Access, BinOp, Block, FuncId, Site, Value, Width};
use crate::opt::Level;

pub(super) fn function(unit: &Unit, id: FuncId) -> Function<Op> {
    let source = &unit.module[id];
    let cfg = source.cfg();
    let mut selector = Selector {
        unit,
        id,
        source,
        roots: &unit.roots[id],
        returns: abi::returns(unit.module, id),
        use_counts: source.use_counts(cfg.order()),
        address_counts: source.value_map(),
        homes: source.homes(cfg.order()),
        regs: source.value_map(),
        needed: EntitySet::with_capacity(source.values.len()),
        block: source.entry(),
        stretch: 0,
        sequence: Vec::new(),
        reversed: Vec::new(),
        function: Function::default(),
    };
    for &inst in cfg.order().iter().flat_map(|&block| &source[block].insts) {
        if let ir::Op::Load(_) | ir::Op::Store(_) = source[inst].op {
            selector.address_counts[source[inst].args[0]] += 1;
        }
    }
    source.blocks.keys().for_each(|_| _ = selector.function.new_block());
    cfg.order().iter().rev().for_each(|&block| selector.block(block));
    selector.function
}

struct Selector<'a> {
    unit: &'a Unit<'a>,
    id: FuncId,
    source: &'a ir::Function,
    roots: &'a Roots,
    returns: bool,
    use_counts: SecondaryMap<Value, u32>,
    /// How many of each value's uses are as the address of a load or a store.
    address_counts: SecondaryMap<Value, u32>,
    homes: SecondaryMap<Value, Option<Block>>,
    regs: SecondaryMap<Value, Option<Reg>>,
    /// The values whose registers some instruction reads.
    needed: EntitySet<Value>,
    block: Block,
    /// Which stretch between safepoints the IR instruction at hand is in.
    stretch: u32,
    /// The code for the IR instruction at hand, in order.
    sequence: Vec<Inst>,
    /// The code for the rest of the block, last first.
    reversed: Vec<Inst>,
    function: Function<Op>,
}

/// The block of the machine IR that starts where `block` does.
fn block_id(block: Block) -> BlockId {
    BlockId(block.index() as u32)
}

impl Selector<'_> {
    fn block(&mut self, block: Block) {
        (self.block, self.stretch) = (block, self.roots.stretches.at_end(block));
        let data = &self.source[block];
        let last_call = self.last_call();
        let insts = match last_call {
            Some((index, ending)) => {
                self.end_with_call(data.insts[index], ending);
                self.flush(self.source[data.insts[index]].span);
                &data.insts[..index]
            }
            None => {
                self.terminator();
                self.flush(data.span);
                &data.insts
            }
        };
        for &value in insts.iter().rev() {
            self.stretch = self.roots.stretches.of(value);
            self.inst(value);
            self.flush(self.source[value].span);
        }
        if block == self.source.entry() {
            self.parameters();
            self.flush(self.source.span.map(Into::into));
        }
        let selected = &mut self.function[block_id(block)];
        (selected.insts, selected.cold) = (self.reversed.drain(..).rev().collect(), data.cold);
    }

    /// Puts the sequence, as code for `span`, before the rest of the block.
    fn flush(&mut self, span: Option<Site>) {
        self.reversed.extend(self.sequence.drain(..).rev().map(|inst| inst.at(span)));
    }

    fn inst(&mut self, value: Value) {
        let inst = &self.source[value];
        let args = inst.args.as_slice();
        match inst.op {
            ir::Op::Binary(_) | ir::Op::Load(_) | ir::Op::Get(_)
                if !self.needed.contains(value) => {}
            ir::Op::Binary(_) => {
                let (op, imm, uses) = self.apply(patterns::VALUES, value);
                let def = self.reg(value);
                // A later pass might move a pure instruction past a safepoint.
                let op = Op::Compute(op, imm);
                self.sequence.push(match self.compares_references(value) {
                    true => Inst::op(op, &[def], &uses),
                    false => Inst::pure(op, def, &uses),
                });
            }
            ir::Op::Load(access) => {
                let op = if access.width == Width::Word { isa::Op::Lw } else { isa::Op::Lbu };
                let (op, base) = self.access(op, args[0], access);
                self.define(value, op, base.as_slice());
            }
            ir::Op::Store(access) => {
                let op = if access.width == Width::Word { isa::Op::Sw } else { isa::Op::Sb };
                let (op, base) = self.access(op, args[0], access);
                let stored = self.operand(args[1]);
                let uses: SmallVec<[Reg; 2]> = base.into_iter().chain([stored]).collect();
                self.push(op, &[], &uses);
            }
            ir::Op::Get(global) => _ = self.define(value, global_access(isa::Op::Lw, global), &[]),
            ir::Op::Set(global) => {
                let stored = self.operand(args[0]);
                self.push(global_access(isa::Op::Sw, global), &[], &[stored]);
            }
            ir::Op::Call(callee) => self.call(value, callee),
            ir::Op::Alloc(routine) => self.allocate(value, routine),
            ir::Op::Check(routine) => {
                let (passes, _, uses) = match *args {
                    // The report of an error finds both values in the operands of this branch.
                    [_, index, length] => {
                        (isa::Op::Bltu, 0, [index, length].map(|arg| self.operand(arg)).into())
                    }
                    _ => self.test(args[0]),
                };
                self.push(Op::Check(inverse(passes), routine), &[], &uses);
            }
            ir::Op::Bind(variable) if self.unit.options.debug.is_some() => {
                let place =
                    args.first().map_or(Storage::Nowhere, |&bound| match self.source[bound].op {
                        ir::Op::Const(number) => Storage::Constant(number),
                        op if op.floats() => Storage::Nowhere,
                        _ => Storage::Reg(self.reg(bound)),
                    });
                self.sequence.push(Inst::new(Kind::Variable(variable.as_u32(), place), &[], &[]));
            }
            ir::Op::Bind(_) => {}
            op => unreachable!("{op:?} is not an instruction of lowered IR"),
        }
    }

    fn push(&mut self, op: Op, defs: &[Reg], uses: &[Reg]) {
        self.sequence.push(Inst::op(op, defs, uses));
    }

    /// Adds an instruction that gives `value`, which may be a reference to an object.
    fn define(&mut self, value: Value, op: Op, uses: &[Reg]) -> &mut Inst {
        let mut inst = Inst::op(op, &[self.reg(value)], uses);
        inst.references = self.reference_bit(value);
        self.sequence.push_mut(inst)
    }

    /// 1 if `value` is a reference, as a bit of [`Inst::references`].
    fn reference_bit(&self, value: Value) -> u8 {
        (self.source[value].ty == ir::Type::Ref).into()
    }

    /// Whether `value` is computed from references that a collection may change.
    fn compares_references(&self, value: Value) -> bool {
        !self.roots.safepoints.is_empty() && roots::compares_references(self.source, value)
    }

    /// Whether the operation that gives `value`, earlier in this block, can be done here instead.
    fn can_delay(&self, value: Value) -> bool {
        !self.compares_references(value) || self.roots.stretches.of(value) == self.stretch
    }

    /// The register that `value` is computed into, if it is needed.
    fn reg(&mut self, value: Value) -> Reg {
        *self.regs[value].get_or_insert_with(|| self.function.new_reg())
    }

    /// The operation that makes `value`, if it is some kind of constant.
    fn as_constant(&self, value: Value) -> Option<Op> {
        match self.source[value].op {
            ir::Op::Const(number) => Some(Op::Li(number)),
            ir::Op::Address(symbol, offset) => Some(Op::La(Base::Symbol(symbol.into()), offset)),
            ir::Op::SlotAddress(slot) => Some(Op::La(Base::Slot(slot), 0)),
            _ => None,
        }
    }

    fn constant(&mut self, op: Op) -> Reg {
        let reg = self.function.new_reg();
        self.sequence.push(Inst::constant(op, reg));
        reg
    }

    /// A register that holds `value`.
    fn operand(&mut self, value: Value) -> Reg {
        match self.as_constant(value) {
            Some(Op::Li(0)) => abi::ZERO,
            Some(op) => self.constant(op),
            None => {
                self.needed.insert(value);
                self.reg(value)
            }
        }
    }

    fn compute(&mut self, op: isa::Op, imm: i32, uses: &[Reg]) -> Reg {
        let def = self.function.new_reg();
        self.sequence.push(Inst::pure(Op::Compute(op, imm), def, uses));
        def
    }

    /// A load or a store, with its base register if it needs one.
    fn access(&mut self, op: isa::Op, mut address: Value, access: Access) -> (Op, Option<Reg>) {
        let mut offset = access.offset;
        if let Some((BinOp::Add, base, added)) = self.source.as_binary(address)
            && let Some(sum) = self.source.as_const(added).map(|added| added.wrapping_add(offset))
            && fits(sum)
            && self.address_counts[address] == self.use_counts[address]
            && self.unit.options.level != Level::None
        {
            (address, offset) = (base, sum);
        }
        let memory = |base, offset| Op::Memory(op, base, offset, Alias::Class(access.class));
        if let Some(Op::La(base, start)) = self.as_constant(address) {
            return (memory(base, start.wrapping_add(offset)), None);
        }
        let mut base = self.operand(address);
        let (high, low) = isa::Inst::split(offset as u32);
        if high != 0 {
            let high = self.constant(Op::Li(high));
            base = self.compute(isa::Op::Add, 0, &[base, high]);
        }
        (memory(Base::Register, low), Some(base))
    }
}

fn global_access(op: isa::Op, global: ir::GlobalId) -> Op {
    Op::Memory(op, Base::Symbol(Symbol::Global(global)), 0, Alias::Global(global))
}
