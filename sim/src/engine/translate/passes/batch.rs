//! Gives a loop that only fills or copies memory a second version, which does a batch of turns with
//! one wide store. C libraries for small machines write `memset` and `memcpy` a byte at a time.
//!
//! ```text
//! header: if a whole batch cannot be done, go to `single`
//!         do a batch, and go to `header`
//! single: the loop as it was
//! ```
//!
//! A batch touches the bytes that its turns would have, and leaves every register as they would.

use rvkit_isa::semantics::{Compare, Width};
use rvkit_isa::{Inst, Op, Reg, RegSet, Xlen};
use smallvec::smallvec;

use crate::engine::translate::region::{
    Action, Assumptions, Batch, Guard, Kind, Node, NodeId, Offset, Region, Source, Term, Terms,
};

const BATCH_BYTES: i32 = Batch::BYTES as i32;

/// What one turn of a loop does, in terms of the registers at its start.
#[derive(Default)]
struct Turn {
    size: i32,
    /// What it adds to each register.
    steps: [i32; 32],
    load: Option<Access>,
    store: Option<Access>,
    /// The comparison that holds while the loop goes on.
    test: Option<(Compare, Offset, Offset)>,
}

#[derive(Clone, Copy)]
struct Access {
    inst: Inst,
    address: Offset,
    width: Width,
}

impl Turn {
    /// Adds an instruction, unless the loop is then more than a fill or a copy. `stays_if_taken`
    /// is for a branch.
    fn add(&mut self, inst: Inst, stays_if_taken: bool, xlen: Xlen) -> Option<()> {
        self.size += 1;
        let now = |base: Reg| Offset { base, offset: self.steps[base.index()] };
        let access = |width| Some(Access { inst, address: now(inst.rs1).plus(inst.imm), width });
        let mut terms = Terms::new(xlen);
        match Action::of(&mut terms, inst, 0, Term::Reg)? {
            _ if inst.rd.is_float() || inst.rs2.is_float() => return None,
            _ if inst.op == Op::Addi
                && inst.writes() == Some(inst.rs1)
                && self.step(inst.rs1) == 0 =>
            {
                self.steps[inst.rs1.index()] = inst.imm;
            }
            _ if inst.op == Op::Jal && inst.writes().is_none() => {}
            Action::Load { width, .. } if self.load.or(self.store).is_none() => {
                self.load = access(width);
            }
            Action::Store { width, .. } if self.store.is_none() => self.store = access(width),
            Action::Branch(taken) if self.test.is_none() => {
                let (op, left, right, _) = terms.comparison(taken);
                debug_assert_eq!([left, right], [inst.rs1, inst.rs2].map(Term::Reg));
                let op = if stays_if_taken { op } else { op.negated() };
                self.test = Some((op, now(inst.rs1), now(inst.rs2)));
            }
            _ => return None,
        }
        Some(())
    }

    fn step(&self, reg: Reg) -> i32 {
        self.steps[reg.index()]
    }

    /// The registers that it adds to.
    fn counters(&self) -> RegSet {
        Reg::all().filter(|&reg| self.step(reg) != 0).collect()
    }

    /// The nodes that do a batch of turns, if that can be done.
    fn batched(&self) -> Option<Vec<Kind>> {
        let store = self.store?;
        let (width, stride) = (store.width, self.step(store.address.base));
        if stride.unsigned_abs() != width.bytes() {
            return None;
        }
        let turns = BATCH_BYTES / stride.abs();
        let to_last = (turns - 1) * stride;
        let lowest = |access: Access| access.address.plus(to_last.min(0));
        let mut kinds: Vec<_> = self.goes_on_for(turns)?.map(Kind::Guard).collect();
        let value = store.inst.rs2;
        let source = match self.load {
            _ if self.step(value) != 0 => return None,
            None => Source::Fill(value),
            Some(load) => {
                let (_, left, right) = self.test?;
                let others = [load.address.base, store.address.base, left.base, right.base];
                let only_copies = load.inst.writes() == Some(value) && !others.contains(&value);
                if !only_copies || load.width != width || self.step(load.address.base) != stride {
                    return None;
                }
                // No turn may load what an earlier one of the batch stores.
                let (from, to) = (load.address, store.address);
                let (low, high) = if stride > 0 { (from, to) } else { (to, from) };
                let high = high.plus(-low.offset);
                kinds.push(Kind::Guard(Guard::Apart { low: low.base, high, gap: BATCH_BYTES }));
                // The last turn's load leaves its value in the register.
                kinds.push(Kind::Plain(Inst {
                    imm: from.offset + to_last,
                    compressed: None,
                    ..load.inst
                }));
                Source::Copy(lowest(load))
            }
        };
        let counted = self.counters().len() as i32 + i32::from(self.load.is_some());
        let retires = turns * self.size - counted;
        kinds.push(Kind::Batch(Batch { to: lowest(store), source, width, retires }));
        let count = |reg| Kind::Plain(Inst::i(Op::Addi, reg, reg, turns * self.step(reg)));
        kinds.extend(self.counters().iter().map(count));
        Some(kinds)
    }

    /// Guards under which the loop's test holds in each of the next `turns`.
    fn goes_on_for(&self, turns: i32) -> Option<impl Iterator<Item = Guard>> {
        let (op, left, right) = self.test?;
        let gain = match (self.step(left.base), self.step(right.base)) {
            (0, 0) => return None,
            (step, 0) => step,
            (0, step) => -step,
            _ => return None,
        };
        // The counter must be closing on its bound.
        let in_order = match (op, gain > 0) {
            (Compare::Ne, _) => None,
            (Compare::Lt | Compare::LtUnsigned, true)
            | (Compare::Ge | Compare::GeUnsigned, false) => {
                Some(Guard::Holds(op, left.base, right.base))
            }
            _ => return None,
        };
        let (low, high) = if gain > 0 { (left, right) } else { (right, left) };
        let gap = low.offset - high.offset + (turns - 1) * gain.abs() + 1;
        let far_enough = Guard::Apart { low: low.base, high: Offset { offset: 0, ..high }, gap };
        Some(in_order.into_iter().chain([far_enough]))
    }
}

impl Region {
    /// Gives the loop at `header` its second version, if it is a fill or a copy.
    pub fn batch(&mut self, header: NodeId, body: &[NodeId]) -> Option<()> {
        let (turn, latch) = self.turn(header, body)?;
        let Assumptions { quirks, addressing, has_writable_code, .. } = self.assumptions;
        let must_align = quirks.misaligned_access_traps && turn.store?.width != Width::Byte;
        if must_align || addressing.checks_rights || has_writable_code {
            return None;
        }
        let kinds = turn.batched()?;
        let pc = self.nodes[header].pc;
        let single = self.nodes.len();
        // The first new node takes the header's number, and so every way in.
        let ids = [header].into_iter().chain(single + 1..).take(kinds.len()).chain([header]);
        for to in self.nodes[latch].next.iter_mut().filter(|to| **to == header) {
            *to = single;
        }
        self.nodes.extend(kinds.into_iter().zip(ids.skip(1)).map(|(kind, next)| match kind {
            Kind::Guard(_) => Node::new(pc, kind, smallvec![next, single]),
            _ => Node::new(pc, kind, smallvec![next]),
        }));
        self.nodes.swap(header, single);
        Some(())
    }

    /// Reads a loop that has one way round. The node is the last before the header.
    fn turn(&self, header: NodeId, body: &[NodeId]) -> Option<(Turn, NodeId)> {
        let (mut turn, mut id) = (Turn::default(), header);
        for _ in 0..body.len() {
            let node = &self.nodes[id];
            let slot = node.next.iter().position(|to| body.contains(to))?;
            turn.add(node.inst()?, slot == 0, self.assumptions.xlen)?;
            if node.next[slot] == header {
                return Some((turn, id));
            }
            id = node.next[slot];
        }
        None
    }
}
