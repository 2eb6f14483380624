//! If-conversion: replaces a branch round a little work with conditional moves, which spares the
//! processor its wrong guesses.
//!
//! ```text
//! if a0 < a1 { a2 = load(a3 + 4); if a2 < 0 goto out }          a2 = a0 < a1 ? a3 + 4 : a3 + 8
//! else       { a2 = load(a3 + 8); if a2 < 0 goto out }    =>    a2 = load(a2); if a2 < 0 goto out
//! ```
//!
//! Compilers copy what follows a choice into both of its arms, so their common end is merged first.
//! No load is made that the guest would not have made.

use rvkit_isa::semantics::Domain;
use rvkit_isa::{Reg, RegSet};
use smallvec::{SmallVec, smallvec};

use crate::engine::translate::region::{Action, Choice, Flow, Kind, NodeId, Region, Term};

const MAX_ARM_LENGTH: usize = 12;

/// A branch that has gone each way this often is replaced if that costs so many operations at most.
const MIN_SHARE: f32 = 0.02;
const MAX_COST: u32 = 1;
/// One that goes both ways commonly is worth more, and most if it follows no pattern.
const COMMON_SHARE: f32 = 0.15;
const MAX_COMMON_COST: u32 = 2;
const MAX_ERRATIC_COST: u32 = 7;

/// An emitter must have room for all that a choice reads, and for its parts.
const MAX_READS: usize = 6;

/// The nodes on one side of a branch, as far as the next join or branch.
struct Arm {
    nodes: SmallVec<[NodeId; MAX_ARM_LENGTH]>,
    /// What follows them.
    end: NodeId,
}

/// Registers, each with its value in terms of those before the branch.
type Values = SmallVec<[(Reg, Term); 4]>;

/// How two arms differ.
struct Parting {
    /// The first node of what they have in common.
    rest: NodeId,
    /// What each computes before that.
    values: [Values; 2],
    /// If that node loads from another address in each, its register, which takes the address
    /// first.
    load: Option<Reg>,
}

impl Region {
    /// `live` is what [`Region::remove_dead_code`] gave. Every node stays in the region, and in
    /// order.
    pub fn convert_branches(&mut self, flow: &mut Flow, live: &[RegSet]) {
        for rank in (0..flow.order.len()).rev() {
            self.convert(flow.order[rank], flow, live);
        }
    }

    fn convert(&mut self, head: NodeId, flow: &mut Flow, live: &[RegSet]) -> Option<()> {
        let node = &self.nodes[head];
        let (&Kind::Branch(_, outcomes), Some(Action::Branch(test))) = (&node.kind, node.action)
        else {
            return None;
        };
        let limit = match node.probability(0).min(node.probability(1)) {
            ..MIN_SHARE => return None,
            ..COMMON_SHARE => MAX_COST,
            _ if outcomes.is_erratic() => MAX_ERRATIC_COST,
            _ => MAX_COMMON_COST,
        };
        let arms = [self.arm(node.next[0], flow)?, self.arm(node.next[1], flow)?];
        let ends = [arms[0].end, arms[1].end];
        // Unless the arms meet, they must end in twin branches, of which one may be negated.
        let twins =
            if ends[0] == ends[1] { None } else { Some(self.compare_branches(ends, flow)?) };
        // The arm that comes later keeps what the two have in common.
        let ranks = arms
            .each_ref()
            .map(|arm| arm.nodes.first().or(twins.and(Some(&arm.end))).map(|&id| flow.rank[id]));
        let kept = usize::from(ranks.is_sorted());

        let Parting { rest, values, load } = self.parting(&arms, kept)?;
        let wanted = load.map_or(live[rest], |rd| live[self.nodes[rest].next[0]].with(rd));
        let mut choices = self.choices(test, &values, wanted, limit)?;
        let mut chain: SmallVec<[_; 32]> = smallvec![head];
        chain.extend(arms[1 - kept].nodes.iter().copied().chain(twins.and(Some(ends[1 - kept]))));
        chain.extend(arms[kept].nodes.iter().copied().take_while(|&id| id != rest));
        // A register that is constant afterwards must be seen to be.
        let constants = self.nodes[rest].constants & self.nodes[ends[kept]].constants;
        if choices.len() > chain.len() || choices.iter().any(|(rd, _)| constants.contains(*rd)) {
            return None;
        }

        let retires =
            |nodes: &[NodeId]| nodes.iter().map(|&id| self.nodes[id].retires).sum::<i32>();
        let [taken, skipped] = arms.each_ref().map(|arm| retires(&arm.nodes));
        let common = arms[kept]
            .nodes
            .iter()
            .position(|&id| id == rest)
            .map_or(0, |at| retires(&arms[kept].nodes[at..]));
        choices.last_mut()?.1.longer_by = taken - skipped;
        match twins {
            Some(is_negated) => self.merge_branches(ends[kept], ends[1 - kept], is_negated, flow),
            None => flow.predecessors[ends[kept]] -= 1,
        }
        for (place, &id) in chain.iter().enumerate() {
            let (choice, node) = (choices.get(place), &mut self.nodes[id]);
            (node.kind, node.next) =
                (Kind::Onward, smallvec![*chain.get(place + 1).unwrap_or(&rest)]);
            node.retires = if id == head { 1 + taken.max(skipped) - common } else { 0 };
            node.rd = choice.map(|&(rd, _)| rd);
            self.set_action(id, choice.map(|&(_, choice)| Action::Choose(choice)));
        }
        if let Some((rd, action)) = load.zip(self.nodes[rest].action) {
            self.set_action(rest, Some(action.with_operand(Term::Reg(rd))));
        }
        Some(())
    }

    /// Works back from the arms' ends for as long as they do the same.
    fn parting(&mut self, arms: &[Arm; 2], kept: usize) -> Option<Parting> {
        let mut work = arms.each_ref().map(|arm| {
            SmallVec::<[_; MAX_ARM_LENGTH]>::from_iter(
                arm.nodes.iter().copied().filter(|&id| self.nodes[id].action.is_some()),
            )
        });
        let (mut rest, mut load) = (arms[kept].end, None);
        while let ([.., first], [.., second], None) = (&work[0][..], &work[1][..], load) {
            let pair = [*first, *second];
            if !self.are_alike(pair) {
                let Some(found) = self.load_alike(pair) else { break };
                load = Some(found);
            }
            rest = pair[kept];
            work.iter_mut().for_each(|nodes| _ = nodes.pop());
        }
        let mut values = [self.run(&work[0])?, self.run(&work[1])?];
        if let Some((rd, addresses)) = load {
            for (values, address) in values.iter_mut().zip(addresses) {
                let address = self.terms.substitute(address, &|reg| value_of(values, reg));
                values.push((rd, address));
            }
        }
        Some(Parting { rest, values, load: load.map(|(rd, _)| rd) })
    }

    fn arm(&self, mut end: NodeId, flow: &Flow) -> Option<Arm> {
        let mut nodes = SmallVec::new();
        while !flow.is_join(end) && end != 0 && matches!(self.nodes[end].kind, Kind::Plain(_)) {
            nodes.push(end);
            end = self.nodes[end].next[0];
        }
        (nodes.len() <= MAX_ARM_LENGTH).then_some(Arm { nodes, end })
    }

    /// If two nodes are branches that lead the same ways, whether one's test is the other's
    /// opposite.
    fn compare_branches(&mut self, ids: [NodeId; 2], flow: &Flow) -> Option<bool> {
        let [first, second] = ids.map(|id| match (&self.nodes[id].kind, self.nodes[id].action) {
            (Kind::Branch(..), Some(Action::Branch(test))) if !flow.is_join(id) && id != 0 => {
                Some(test)
            }
            _ => None,
        });
        let (first, second, [one, other]) = (first?, second?, ids.map(|id| &self.nodes[id].next));
        let is_negated = one != other;
        let (op, left, right, _) = self.terms.comparison(second);
        let lead_alike = !is_negated || one.iter().eq(other.iter().rev());
        let second =
            if is_negated { self.terms.compare(op.negated(), left, right) } else { second };
        (lead_alike && self.terms.are_equal(first, second)).then_some(is_negated)
    }

    /// Whether two nodes do the same. Only those that the passes rewrite are compared.
    fn are_alike(&self, ids: [NodeId; 2]) -> bool {
        let [first, second] = ids.map(|id| &self.nodes[id]);
        let Some((one, other)) = first.action.zip(second.action) else { return false };
        let is_same_operand =
            one.operand().zip(other.operand()).is_some_and(|(a, b)| self.terms.are_equal(a, b));
        is_same_operand
            && first.rd == second.rd
            && one.with_operand(Term::Loaded) == other.with_operand(Term::Loaded)
    }

    /// The register and the addresses of two loads that differ in nothing else.
    fn load_alike(&self, ids: [NodeId; 2]) -> Option<(Reg, [Term; 2])> {
        let [first, second] = ids.map(|id| &self.nodes[id]);
        let (one @ Action::Load { address, .. }, other) = (first.action?, second.action?) else {
            return None;
        };
        let rd = first.rd.filter(|&rd| second.rd == Some(rd) && !rd.is_float())?;
        let addresses = [address, other.operand()?];
        (one == other.with_operand(address)).then_some((rd, addresses))
    }

    /// What these nodes leave in the registers, if they only compute.
    fn run(&mut self, nodes: &[NodeId]) -> Option<Values> {
        let mut values = Values::new();
        for &id in nodes {
            let (Action::Write(term), rd) = (self.nodes[id].action?, self.nodes[id].rd?) else {
                return None;
            };
            self.terms.cost(term)?;
            let value = self.terms.substitute(term, &|reg| value_of(&values, reg));
            self.terms.cost(value).filter(|&cost| cost <= MAX_ERRATIC_COST)?;
            values.push((rd, value));
        }
        Some(values)
    }

    /// A choice for each `wanted` register that an arm writes, in an order in which none changes
    /// what a later one reads, if together they cost no more than `limit`.
    fn choices(
        &self,
        test: Term,
        values: &[Values; 2],
        wanted: RegSet,
        limit: u32,
    ) -> Option<SmallVec<[(Reg, Choice); 4]>> {
        let written: RegSet = values.iter().flatten().map(|&(reg, _)| reg).collect();
        let choose = |rd| {
            (
                rd,
                Choice {
                    test,
                    then: value_of(&values[0], rd),
                    otherwise: value_of(&values[1], rd),
                    longer_by: 0,
                },
            )
        };
        let mut left: SmallVec<[_; 4]> = (written & wanted).iter().map(choose).collect();
        let reads = |choice: Choice| Action::Choose(choice).reads(&self.terms);
        let cost = |&(_, choice): &(Reg, Choice)| {
            let parts = self.terms.cost(choice.then)? + self.terms.cost(choice.otherwise)?;
            (reads(choice).len() <= MAX_READS).then_some(1 + parts)
        };
        left.iter().map(cost).sum::<Option<u32>>().filter(|&total| total <= limit)?;
        let mut ordered = SmallVec::new();
        while !left.is_empty() {
            let is_unread = |&(rd, _): &(Reg, Choice)| {
                left.iter().all(|&(other, it)| other == rd || !reads(it).contains(rd))
            };
            ordered.push(left.remove(left.iter().position(is_unread)?));
        }
        Some(ordered)
    }

    /// Has the `kept` branch stand for its twin too.
    fn merge_branches(&mut self, kept: NodeId, twin: NodeId, is_negated: bool, flow: &mut Flow) {
        self.nodes[twin].next.iter().for_each(|&to| flow.predecessors[to] -= 1);
        if let (Kind::Branch(_, theirs), Kind::Branch(_, own)) =
            (self.nodes[twin].kind.clone(), &mut self.nodes[kept].kind)
        {
            own.absorb(theirs, is_negated);
        }
    }
}

fn value_of(values: &Values, reg: Reg) -> Term {
    values.iter().rfind(|&&(written, _)| written == reg).map_or(Term::Reg(reg), |&(_, value)| value)
}
