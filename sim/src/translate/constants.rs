//! Gives each instruction of a region its action, with the registers that are constant there folded
//! in, and cuts the edges that those rule out. This is Wegman and Zadeck's conditional constant
//! propagation. A constant needs no host register, and an inlined call's return becomes a plain edge.

use rvkit_isa::semantics::{self, Effect, Inputs};
use rvkit_isa::{Inst, Reg, RegSet};

use super::region::{Kind, NodeId, Region};
use super::terms::{Action, Term};

/// What is certain on entering a node.
#[derive(Clone, Copy)]
struct Facts {
    known: RegSet,
    values: [u32; 32],
    /// Where the last `jalr` led.
    target: Option<u32>,
}

impl Facts {
    /// What holds wherever control comes from other code.
    fn on_entry(global_pointer: Option<u32>) -> Self {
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

    fn apply(&mut self, inst: Inst, action: Action) {
        let constant = |term| if let Term::Constant(value) = term { Some(value) } else { None };
        let written = match action {
            Effect::Write(term) => constant(term),
            Effect::Jump { target, link } => {
                self.target = constant(target);
                constant(link)
            }
            _ => None,
        };
        if let Some(rd) = inst.writes() {
            self.known =
                if written.is_some() { self.known.with(rd) } else { self.known.without(rd) };
            self.values[rd.index()] = written.unwrap_or(0);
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
        let order = self.search().order;
        let on_entry = Facts::on_entry(self.assumptions.global_pointer);
        let mut entering: Vec<Option<Facts>> = vec![None; self.nodes.len()];
        let mut is_due = vec![false; self.nodes.len()];
        let mut only_edges = vec![None; self.nodes.len()];
        (entering[0], is_due[0]) = (Some(on_entry), true);
        while is_due.contains(&true) {
            for &id in &order {
                let (true, Some(mut facts)) = (std::mem::take(&mut is_due[id]), entering[id])
                else {
                    continue;
                };
                only_edges[id] = self.evaluate(id, &mut facts, &on_entry);
                let next = &self.nodes[id].next;
                for &to in only_edges[id].map_or(&next[..], |slot| &next[slot..=slot]) {
                    is_due[to] |= match &mut entering[to] {
                        Some(old) => old.meet(&facts),
                        unreached => unreached.replace(facts).is_none(),
                    };
                }
            }
        }
        for (node, only_edge) in self.nodes.iter_mut().zip(only_edges) {
            let Some(slot) = only_edge else { continue };
            node.next = smallvec::smallvec![node.next[slot]];
            node.action = None;
            node.kind = match node.kind {
                Kind::Branch(inst, _) => Kind::Plain(inst),
                _ => Kind::Nothing,
            };
        }
    }

    /// Works out a node's action, and takes `facts` past it. Returns the one edge that can be
    /// taken, if the others cannot.
    fn evaluate(&mut self, id: NodeId, facts: &mut Facts, on_entry: &Facts) -> Option<usize> {
        let node = &mut self.nodes[id];
        node.constants = facts.known - on_entry.known;
        match node.kind {
            Kind::Plain(inst) | Kind::Branch(inst, _) | Kind::GuardStore(inst) => {
                let (imm, pc) = (Term::Constant(inst.imm as u32), Term::Constant(node.pc));
                let inputs =
                    Inputs { rs1: facts.term(inst.rs1), rs2: facts.term(inst.rs2), imm, pc };
                let action = semantics::effect(&mut self.terms, inst.op, inputs);
                node.action = Some(action);
                facts.apply(inst, action);
                if let Effect::Branch { taken: Term::Constant(taken), .. } = action {
                    return Some(usize::from(taken == 0));
                }
            }
            Kind::Switch(ref cases) => {
                let target = facts.target?;
                return Some(cases.iter().position(|&(to, _)| to == target).unwrap_or(cases.len()));
            }
            _ if node.hands_over() => *facts = *on_entry,
            _ => {}
        }
        None
    }
}
