//! Gives each instruction of a region its action, with the registers that are constant there folded
//! in, and cuts the edges that those rule out. This is Wegman and Zadeck's conditional constant
//! propagation. A constant needs no host register, and an inlined call's return becomes a plain
//! edge.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use rvkit_isa::{Address, Inst, Reg, RegSet, Xlen};

use crate::engine::translate::region::{Action, Kind, NodeId, Region, Term};

/// What is certain on entering a node.
#[derive(Clone, Copy)]
struct Facts {
    known: RegSet,
    /// Only integer registers are ever known.
    values: [u64; 32],
    /// Where the last `jalr` led.
    target: Option<Address>,
}

impl Facts {
    /// What holds wherever control comes from other code.
    fn on_entry(global_pointer: Option<u64>) -> Self {
        let mut facts =
            Self { known: RegSet::EMPTY.with(Reg::ZERO), values: [0; 32], target: None };
        if let Some(value) = global_pointer {
            facts.known = facts.known.with(Reg::GP);
            facts.values[Reg::GP.index()] = value;
        }
        facts
    }

    fn term(&self, reg: Reg) -> Term {
        if self.known.contains(reg) {
            Term::Constant(self.values[reg.index()])
        } else {
            Term::Reg(reg)
        }
    }

    fn apply(&mut self, inst: Inst, pc: Address, action: Action, xlen: Xlen) {
        let written = match action {
            Action::Write(term) => term.constant(),
            Action::Jump(target) => {
                self.target = target.constant().and_then(|target| xlen.address(target));
                Some(inst.next(pc).into())
            }
            _ => None,
        };
        match (inst.writes(), written) {
            (Some(rd), Some(value)) => {
                (self.known, self.values[rd.index()]) = (self.known.with(rd), value)
            }
            (Some(rd), None) => self.known = self.known.without(rd),
            (None, _) => {}
        }
    }

    /// Keeps what `other` agrees with. Returns whether anything was lost.
    fn meet(&mut self, other: &Self) -> bool {
        let before = (self.known, self.target);
        let agrees = |reg: &Reg| self.values[reg.index()] == other.values[reg.index()];
        self.known = (self.known & other.known).iter().filter(agrees).collect();
        self.target = self.target.filter(|_| self.target == other.target);
        (self.known, self.target) != before
    }
}

impl Region {
    pub fn propagate_constants(&mut self) {
        for (id, only_edge) in self.evaluate_all().into_iter().enumerate() {
            let Some(slot) = only_edge else { continue };
            self.set_action(id, None);
            let node = &mut self.nodes[id];
            node.next = smallvec::smallvec![node.next[slot]];
            node.kind = match node.kind {
                Kind::Branch(inst, _) => Kind::Plain(inst),
                _ => Kind::Onward,
            };
        }
        // A jump whose target is settled only links.
        for id in 0..self.nodes.len() {
            let node = &self.nodes[id];
            if let (&Kind::Plain(inst), Some(Action::Jump(_))) = (&node.kind, node.action)
                && !self.needs_target(node.next[0])
            {
                self.set_action(id, Some(Action::Write(Term::Constant(inst.next(node.pc).into()))));
            }
        }
    }

    /// Evaluates nodes until the facts settle, and gives what [`Self::evaluate`] last did for each.
    fn evaluate_all(&mut self) -> Vec<Option<usize>> {
        let flow = self.search();
        let on_entry = Facts::on_entry(self.assumptions.global_pointer);
        let mut at_joins = FxHashMap::from_iter([(0, on_entry)]);
        // The joins whose facts have changed, by rank.
        let mut due = BTreeSet::from([0]);
        let mut only_edges = vec![None; self.nodes.len()];
        // A node with one way in needs no facts of its own.
        let mut paths = Vec::new();
        while let Some(rank) = due.pop_first() {
            paths.push((flow.order[rank], at_joins[&flow.order[rank]]));
            while let Some((id, facts)) = paths.last_mut() {
                let only_edge = self.evaluate(*id, facts, &on_entry);
                only_edges[*id] = only_edge;
                let next = &self.nodes[*id].next;
                let next = only_edge.map_or(&next[..], |slot| &next[slot..=slot]);
                if let [to] = *next
                    && flow.predecessors[to] == 1
                {
                    *id = to;
                    continue;
                }
                let facts = *facts;
                paths.pop();
                for &to in next {
                    if flow.predecessors[to] == 1 {
                        paths.push((to, facts));
                    } else if at_joins.get_mut(&to).is_none_or(|old| old.meet(&facts)) {
                        at_joins.entry(to).or_insert(facts);
                        due.insert(flow.rank[to]);
                    }
                }
            }
        }
        only_edges
    }

    /// Works out a node's action, and takes `facts` past it. Returns the one edge that can be
    /// taken, if the others cannot.
    fn evaluate(&mut self, id: NodeId, facts: &mut Facts, on_entry: &Facts) -> Option<usize> {
        let node = &mut self.nodes[id];
        node.constants = facts.known - on_entry.known;
        let action = match node.kind {
            Kind::Plain(inst) | Kind::Branch(inst, _) => {
                let action = Action::of(&mut self.terms, inst, node.pc, |reg| facts.term(reg))?;
                facts.apply(inst, node.pc, action, self.assumptions.xlen);
                action
            }
            Kind::Guard(guard) => guard.action(&mut self.terms, |reg| facts.term(reg)),
            Kind::Batch(batch) => batch.action(&mut self.terms, |reg| facts.term(reg)),
            Kind::Switch(ref cases) => {
                let target = facts.target?;
                return Some(
                    cases.iter().position(|case| case.address == target).unwrap_or(cases.len()),
                );
            }
            _ => {
                if node.hands_over() {
                    *facts = *on_entry;
                }
                return None;
            }
        };
        self.set_action(id, Some(action));
        let Action::Branch(Term::Constant(taken)) = action else { return None };
        Some(usize::from(taken == 0))
    }
}
