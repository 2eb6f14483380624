//! Selects the ends of blocks: jumps, branches, jump tables and returns.

use indexmap::IndexSet;
use rvkit_isa as isa;

use super::{Selector, block_id};
use crate::backend::{BlockId, Exit, Fixed, Reg, Source};
use crate::ir::{Edge, Terminator, Value};
use crate::riscv::abi;
use crate::riscv::op::{Base, Inst, Op, Symbol};

impl Selector<'_> {
    pub(super) fn terminator(&mut self) {
        let (last, exit) = match &self.source[self.block].terminator {
            Terminator::Jump(edge) => {
                let own = block_id(self.block);
                self.pass_arguments(own, edge);
                self.sequence.append(&mut self.function[own].insts);
                (Inst::jump(), Exit::Jump(block_id(edge.block)))
            }
            Terminator::Branch(condition, edges) => {
                let (op, _, uses) = self.test(*condition);
                self.function[block_id(self.block)].chance = chance(op, &uses);
                let targets = edges.each_ref().map(|edge| self.edge(edge));
                (Inst::op(Op::Branch(op), &[], &uses), Exit::Branch(targets))
            }
            Terminator::Switch(index, edges) => self.switch(*index, edges),
            Terminator::Return(result) => (self.leave(*result), Exit::Return),
            Terminator::Unreachable => (Inst::op(Op::Unreachable, &[], &[]), Exit::Stop),
        };
        self.end(last, exit);
    }

    pub(super) fn end(&mut self, last: Inst, exit: Exit) {
        self.sequence.push(last);
        self.function[block_id(self.block)].exit = exit;
    }

    /// Appends to `block` the copies into the parameters of `edge`'s target.
    fn pass_arguments(&mut self, block: BlockId, edge: &Edge) {
        let mut moves = Vec::new();
        for (&param, &arg) in self.source[edge.block].params.iter().zip(&edge.args) {
            if self.use_counts[param] > 0 {
                let source = self
                    .as_constant(arg)
                    .map_or_else(|| Source::Reg(self.operand(arg)), Source::Constant);
                moves.push((self.reg(param), source));
            }
        }
        self.function.parallel_copy(block, moves);
    }

    /// The block to branch to in order to take `edge`.
    fn edge(&mut self, edge: &Edge) -> BlockId {
        if edge.args.is_empty() {
            return block_id(edge.block);
        }
        let middle = self.function.new_block();
        self.pass_arguments(middle, edge);
        let block = &mut self.function[middle];
        block.jump(block_id(edge.block));
        block.insts.iter_mut().for_each(|inst| inst.span = self.source[self.block].span);
        middle
    }

    fn switch(&mut self, index: Value, edges: &[Edge]) -> (Inst, Exit) {
        let (default, cases) = edges.split_last().expect("a switch has a default");
        let mut distinct = IndexSet::new();
        let table = cases
            .iter()
            .map(|edge| distinct.insert_full((edge.block, &edge.args)).0 as u32)
            .collect();
        let mut targets: Vec<BlockId> =
            distinct.iter().map(|&(block, args)| self.edge(&Edge::new(block, args))).collect();
        let index = self.operand(index);
        let otherwise = self.edge(default);
        let within = if targets.len() < 2 {
            targets.pop().unwrap_or(otherwise)
        } else {
            let symbol = Symbol::Table(self.id, self.block);
            let before = self.sequence.len();
            let offset = self.compute(isa::Op::Slli, abi::WORD.ilog2() as i32, &[index]);
            let start = self.constant(Op::La(Base::Symbol(symbol), 0));
            let entry = self.compute(isa::Op::Add, 0, &[start, offset]);
            self.push(Op::JumpThrough(symbol, table), &[], &[entry]);
            let (dispatch, span) = (self.function.new_block(), self.source[self.block].span);
            self.function[dispatch].insts =
                self.sequence.drain(before..).map(|inst| inst.at(span)).collect();
            self.function[dispatch].exit = Exit::Table(targets);
            dispatch
        };
        let count = self.constant(Op::Li(cases.len() as i32));
        (
            Inst::op(Op::Branch(isa::Op::Bltu), &[], &[index, count]),
            Exit::Branch([within, otherwise]),
        )
    }

    fn leave(&mut self, result: Option<Value>) -> Inst {
        let op = if self.returns { Op::Return } else { Op::Exit };
        match result.map(|result| self.operand(result)).or((!self.returns).then_some(abi::ZERO)) {
            Some(result) => Inst::op(op, &[], &[result])
                .with(Fixed { uses: [abi::RESULT][..].into(), ..Fixed::default() }),
            None => Inst::op(op, &[], &[]),
        }
    }
}

/// The chance that a branch is taken: numbers are seldom negative, and two are seldom equal.
fn chance(op: isa::Op, operands: &[Reg]) -> f32 {
    match (op, operands[1] == abi::ZERO) {
        (isa::Op::Blt, true) => 0.125,
        (isa::Op::Bge, true) => 0.875,
        (isa::Op::Beq, false) => 0.375,
        (isa::Op::Bne, false) => 0.625,
        _ => 0.5,
    }
}
