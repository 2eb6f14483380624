//! Writes a function's blocks in order, with the jumps and branches between them.

use rvkit_asm::items::{Address, Item, Name, Value, Width};
use rvkit_isa::Reg as X;

use super::Emitter;
use crate::backend::{Bindings, Block, BlockId, Exit, Kind};
use crate::riscv::op::{Op, inverse};
use crate::riscv::{Code, abi, frame};

/// The label of each block that is reached other than by falling into it.
struct Labels(Vec<Option<Name>>);

impl Labels {
    fn of(&self, block: BlockId) -> Name {
        self.0[block.index()].clone().expect("a target has a label")
    }
}

impl Emitter<'_> {
    pub(super) fn blocks(&mut self, code: &Code) {
        let function = &code.function;
        let with_next = || {
            code.order.iter().enumerate().map(|(nth, &id)| (id, code.order.get(nth + 1).copied()))
        };
        let mut labels = Labels(vec![None; function.blocks.len()]);
        for (id, next) in with_next() {
            let exit = &function[id].exit;
            let falls_into = next.filter(|_| !matches!(exit, Exit::Table(_)));
            for target in exit.targets().iter().filter(|&&target| Some(target) != falls_into) {
                labels.0[target.index()].get_or_insert_with(|| self.new_label());
            }
        }
        let held = frame::held_on_entry(function);
        let mut places = Bindings::on_entry(function);
        for (id, next) in with_next() {
            if let Some(label) = labels.0[id.index()].clone() {
                self.items.push(Item::Label(label));
                // A debugger stops here again even if the code before is of the same line.
                self.line = None;
            }
            self.hold(held[id.index()]);
            self.locator.enter(std::mem::take(&mut places[id.index()]));
            self.block(&function[id], next, &labels);
        }
    }

    fn block(&mut self, block: &Block<Op>, next: Option<BlockId>, labels: &Labels) {
        let mut site = block.code().find_map(|inst| inst.span);
        for inst in &block.insts {
            site = inst.span.filter(|_| !inst.is_note()).or(site);
            match &inst.kind {
                Kind::Variable(..) | Kind::Entry => self.locator.step(inst, self.roots),
                Kind::Jump | Kind::Op(Op::Branch(_)) => {
                    for item in transfer(block, next, labels).into_iter().flatten() {
                        self.locate(site);
                        self.record_locations(|_| false);
                        self.items.push(item);
                    }
                }
                kind => {
                    if let Kind::Op(Op::JumpThrough(table, entries)) = kind {
                        let address = |&nth: &u32| {
                            Address::new(labels.of(block.exit.targets()[nth as usize]), 0)
                        };
                        self.tables.push(Item::Label(self.unit.names.of(*table)));
                        self.tables.extend(
                            entries
                                .iter()
                                .map(|nth| Item::Data(Width::Word, Value::Address(address(nth)))),
                        );
                    }
                    self.locate(site);
                    self.inst(inst, site);
                }
            }
        }
    }
}

/// The branch and the jump, if either is needed, that end `block` when `next` comes after it.
fn transfer(block: &Block<Op>, next: Option<BlockId>, labels: &Labels) -> [Option<Item>; 2] {
    let jump = |target| {
        (Some(target) != next).then(|| Item::Jal { rd: X::ZERO, target: labels.of(target) })
    };
    let last = &block.insts[block.insts.len() - 1];
    match (&last.kind, block.exit.targets()) {
        (&Kind::Op(Op::Branch(op)), &[taken, other]) if taken != other => {
            let inverts = Some(taken) == next || block.chance < 0.5 && Some(other) != next;
            let (op, taken, other) =
                if inverts { (inverse(op), other, taken) } else { (op, taken, other) };
            let (rs1, rs2) = (abi::x(last.uses[0]), abi::x(last.uses[1]));
            [Some(Item::Branch { op, rs1, rs2, target: labels.of(taken) }), jump(other)]
        }
        (_, targets) => [None, jump(targets[0])],
    }
}
