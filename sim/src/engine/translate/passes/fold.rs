//! Folds the instruction that computes an operand into the one that uses it, where a host can do
//! both as one. This propagates copies, and finds addresses, rotations, extensions and carries.
//!
//! ```text
//! a5 = a1 << 2; a5 = a5 + a0; a5 = load(a5 + 8)    =>    a5 = load(a0 + (a1 << 2) + 8)
//! ```

use std::ops::Range;

use rvkit_isa::{Reg, RegSet, Xlen};
use smallvec::SmallVec;

use crate::engine::translate::region::{Action, Flow, Kind, NodeId, Region, Term};

/// How far back an operand's definition is looked for.
const WINDOW: usize = 48;

/// The write to a register that an instruction reads.
#[derive(Clone, Copy)]
struct Definition {
    /// Its place on the path.
    at: usize,
    reg: Reg,
    value: Term,
    /// Whether nothing but that instruction sees it.
    is_private: bool,
}

struct Folder<'a> {
    region: &'a mut Region,
    live: &'a [RegSet],
    /// The nodes since the last join, which have all run when the last of them does.
    path: Vec<NodeId>,
    /// What each node read before it was folded away. Its user may lie on another path, where
    /// `live` does not show that read.
    former_reads: Vec<RegSet>,
}

impl Region {
    /// `live` is what [`Region::remove_dead_code`] gave.
    pub fn fold_operands(&mut self, flow: &Flow, live: &[RegSet]) {
        let former_reads = vec![RegSet::EMPTY; self.nodes.len()];
        let mut folder = Folder { region: self, live, path: Vec::new(), former_reads };
        let joins = flow.order.iter().filter(|&&id| id == 0 || flow.is_join(id));
        let mut pending: Vec<_> = joins.map(|&id| (id, 0)).collect();
        while let Some((id, depth)) = pending.pop() {
            folder.path.truncate(depth);
            folder.path.push(id);
            folder.fold();
            let next = folder.region.nodes[id].next.iter();
            pending.extend(
                next.filter(|&&to| to != 0 && !flow.is_join(to)).map(|&to| (to, depth + 1)),
            );
        }
    }
}

impl Folder<'_> {
    /// Folds what it can into the last node of the path.
    fn fold(&mut self) -> Option<()> {
        let node = &self.region.nodes[*self.path.last()?];
        if matches!(node.kind, Kind::Batch(_) | Kind::Guard(_)) {
            return None;
        }
        node.action?.operand()?;
        let definitions: SmallVec<[_; 4]> =
            node.reads.iter().filter_map(|reg| self.definition(reg)).collect();
        if definitions.len() < 2 || self.try_with(&definitions).is_none() {
            let mut has_folded = false;
            for &found in &definitions {
                // One fold changes who sees what, so the next starts afresh.
                let definition = if has_folded { self.definition(found.reg) } else { Some(found) };
                has_folded |= definition.and_then(|it| self.try_with(&[it])).is_some();
            }
        }
        Some(())
    }

    fn definition(&self, reg: Reg) -> Option<Definition> {
        let (nodes, last) = (&self.region.nodes, self.path.len() - 1);
        let user = &nodes[self.path[last]];
        let is_live = |to: &NodeId| self.live[*to].contains(reg);
        let mut is_private = user.writes.contains(reg) || !user.next.iter().any(is_live);
        for at in (last.saturating_sub(WINDOW)..last).rev() {
            let node = &nodes[self.path[at]];
            if node.writes.contains(reg) || node.hands_over() {
                let Action::Write(value) = node.action? else { return None };
                let is_usable = user.reads.contains(reg)
                    && value.constant().is_none()
                    && self.region.terms.cost(value)? <= 1;
                return is_usable.then_some(Definition { at, reg, value, is_private });
            }
            let mut side_exits = node.next.iter().filter(|&&to| to != self.path[at + 1]);
            is_private &= !(node.reads | self.former_reads[self.path[at]]).contains(reg)
                && !side_exits.any(is_live);
        }
        None
    }

    /// Puts the values of `definitions` in place of their registers, if that saves work.
    fn try_with(&mut self, definitions: &[Definition]) -> Option<()> {
        definitions.iter().find(|it| it.is_private)?;
        let last = self.path.len() - 1;
        let id = self.path[last];
        let action = self.region.nodes[id].action?;
        let operand = action.operand()?;
        let terms = &self.region.terms;
        let (before, others) =
            (terms.registers(operand), action.with_operand(Term::Constant(0)).reads(terms));
        let is_removed = |it: &&Definition| it.is_private && !others.contains(it.reg);
        let removed: SmallVec<[_; 4]> = definitions.iter().filter(is_removed).copied().collect();
        if !definitions.iter().all(|it| before.contains(it.reg)) || removed.is_empty() {
            return None;
        }
        let value =
            |reg| definitions.iter().find(|it| it.reg == reg).map_or(Term::Reg(reg), |it| it.value);
        let folded = self.region.terms.substitute(operand, &value);
        if folded.constant().is_some() || !self.is_one_operation(action, folded) {
            return None;
        }

        // Each register that is read must still hold, where the result is worked out, what it held
        // where it was read before.
        let kept = before - definitions.iter().map(|it| it.reg).collect();
        let reads = definitions
            .iter()
            .map(|it| (it.at, self.region.terms.registers(it.value)))
            .chain([(last, kept)]);
        let is_possible_at = |place: usize| {
            reads.clone().all(|(at, regs)| {
                // A register that a removed definition wrote is no longer what a later one read.
                let lost = removed.iter().filter(|it| it.at < at).map(|it| it.reg).collect();
                (regs & (self.written(at.min(place)..at.max(place), &removed) | lost)).is_empty()
            })
        };
        let place = match action {
            _ if is_possible_at(last) => None,
            Action::Write(_) => Some(*removed.iter().find(|it| is_possible_at(it.at))?),
            _ => return None,
        };
        for id in removed.iter().map(|it| self.path[it.at]) {
            self.former_reads[id] |= self.region.nodes[id].reads;
            self.region.set_action(id, None);
        }
        let operand = place.map_or(folded, |Definition { at, reg, .. }| {
            self.region.set_action(self.path[at], Some(Action::Write(folded)));
            Term::Reg(reg)
        });
        self.region.set_action(id, Some(action.with_operand(operand)));
        Some(())
    }

    /// The registers that are written at these places on the path, but by the `removed` nodes.
    fn written(&self, places: Range<usize>, removed: &[Definition]) -> RegSet {
        let places = places.filter(|&at| removed.iter().all(|it| it.at != at));
        places.fold(RegSet::EMPTY, |all, at| all | self.region.nodes[self.path[at]].writes)
    }

    /// Whether `action` costs no more with this `operand` than with a register.
    fn is_one_operation(&self, action: Action, operand: Term) -> bool {
        let (terms, xlen) = (&self.region.terms, self.region.assumptions.xlen);
        let mut are_leaves = true;
        match action {
            Action::Write(_) => return terms.cost(operand).is_some_and(|cost| cost <= 1),
            Action::Branch(_) => _ = terms.test(operand).0.map(|term| are_leaves &= term.is_leaf()),
            _ => {
                let sum = terms.sum(operand, xlen).map(|term| are_leaves &= term.is_leaf());
                are_leaves &= xlen == Xlen::Rv32 || !sum.must_wrap();
            }
        }
        are_leaves
    }
}
