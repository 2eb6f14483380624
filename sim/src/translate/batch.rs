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

use rvkit_isa::semantics::{Binary, Compare, Domain, Effect, Inputs, Width, effect};
use rvkit_isa::{Inst, Op, Reg, RegSet};
use smallvec::smallvec;

use super::region::{Kind, Node, NodeId, Region};
use super::terms::{Action, Operation, Term, Terms};

/// How many bytes a batch stores.
const BATCH_BYTES: i32 = 16;

/// A condition for doing a batch.
#[derive(Clone, Copy)]
pub(super) enum Guard {
    Holds(Compare, Reg, Reg),
    /// `high - low`, taken as unsigned, is at least `gap`.
    Apart {
        low: Reg,
        high: Address,
        gap: i32,
    },
}

/// The store of a batch.
#[derive(Clone, Copy)]
pub(super) struct Batch {
    /// The lowest address that it writes.
    to: Address,
    pub source: Source,
    width: Width,
    /// The instructions that it stands for, less those that follow it as nodes of their own.
    pub retires: i32,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    /// Every element gets this register's value.
    Fill(Reg),
    /// The bytes come from this address on.
    Copy(Address),
}

#[derive(Clone, Copy)]
pub(super) struct Address {
    base: Reg,
    offset: i32,
}

impl Guard {
    /// The guard as a branch that is taken if it holds. `value` gives the term for a register.
    pub fn action(self, terms: &mut Terms, value: impl Fn(Reg) -> Term) -> Action {
        let taken = match self {
            Self::Holds(op, left, right) => terms.compare(op, value(left), value(right)),
            Self::Apart { low, high, gap } => {
                let high = high.term(terms, &value);
                let distance = terms.binary(Binary::Sub, high, value(low));
                terms.compare(Compare::GeUnsigned, distance, Term::Constant(gap as u32))
            }
        };
        Effect::Branch { taken, target: Term::Constant(0) }
    }
}

impl Batch {
    /// The batch as a store, whose value for a copy is the address to copy from.
    pub fn action(self, terms: &mut Terms, value: impl Fn(Reg) -> Term) -> Action {
        let address = self.to.term(terms, &value);
        let value = match self.source {
            Source::Fill(reg) => value(reg),
            Source::Copy(from) => from.term(terms, &value),
        };
        Effect::Store { address, width: self.width, value }
    }
}

impl Address {
    fn term(self, terms: &mut Terms, value: impl Fn(Reg) -> Term) -> Term {
        terms.binary(Binary::Add, value(self.base), Term::Constant(self.offset as u32))
    }

    fn plus(self, bytes: i32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

/// What one turn of a loop does, in terms of the registers at its start.
#[derive(Default)]
struct Turn {
    size: i32,
    /// What it adds to each register.
    steps: [i32; 32],
    load: Option<Access>,
    store: Option<Access>,
    /// The comparison that holds while the loop goes on.
    test: Option<(Compare, Address, Address)>,
}

#[derive(Clone, Copy)]
struct Access {
    inst: Inst,
    address: Address,
    width: Width,
}

impl Turn {
    /// Adds an instruction, unless the loop is then more than a fill or a copy. `stays_if_taken`
    /// is for a branch.
    fn add(&mut self, inst: Inst, stays_if_taken: bool) -> Option<()> {
        self.size += 1;
        let now = |base: Reg| Address { base, offset: self.steps[base.index()] };
        let access = |width| Some(Access { inst, address: now(inst.rs1).plus(inst.imm), width });
        let mut terms = Terms::default();
        let [rs1, rs2] = [inst.rs1, inst.rs2].map(Term::Reg);
        let inputs = Inputs { rs1, rs2, imm: Term::Constant(0), pc: Term::Constant(0) };
        match effect(&mut terms, inst.op, inputs) {
            _ if inst.op == Op::Addi
                && inst.writes() == Some(inst.rs1)
                && self.step(inst.rs1) == 0 =>
            {
                self.steps[inst.rs1.index()] = inst.imm;
            }
            _ if inst.op == Op::Jal && inst.writes().is_none() => {}
            Effect::Load { width, .. } if self.load.or(self.store).is_none() => {
                self.load = access(width);
            }
            Effect::Store { width, .. } if self.store.is_none() => self.store = access(width),
            Effect::Branch { taken, .. } if self.test.is_none() => {
                let Operation::Compare(op, ..) = terms.operation(taken)? else { return None };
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
                kinds.push(Kind::Plain(Inst { imm: from.offset + to_last, ..load.inst }));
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
        let far_enough = Guard::Apart { low: low.base, high: Address { offset: 0, ..high }, gap };
        Some(in_order.into_iter().chain([far_enough]))
    }
}

impl Region {
    /// Gives the loop at `header` its second version, if it is a fill or a copy.
    pub fn batch(&mut self, header: NodeId, body: &[NodeId]) -> Option<()> {
        let (turn, latch) = self.turn(header, body)?;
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
            turn.add(node.inst()?, slot == 0)?;
            if node.next[slot] == header {
                return Some((turn, id));
            }
            id = node.next[slot];
        }
        None
    }
}
