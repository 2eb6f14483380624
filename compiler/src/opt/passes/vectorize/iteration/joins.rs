//! Turns the branches within an iteration into selections.

use rvkit_isa::semantics::Domain;

use super::{Memory, Walk};
use crate::ir::{Block, Edge, Value};
use crate::opt::vector::{Expr, Node};

impl Walk<'_> {
    /// Gives the parameters of `block` their lanes, and says what memory holds there.
    pub(super) fn join(&mut self, block: Block) -> Option<Memory> {
        let fork = self.flow.dominators.parent(block)?;
        for (index, param) in self.function[block].params.clone().into_iter().enumerate() {
            let node = self.merge(fork, block, &|walk, _, edge| walk.node(edge.args[index]))??;
            self.sums.insert(param, None);
            self.nodes.insert(param, node);
        }
        let sources = self.flow.cfg.predecessors(block);
        let mut memory = self.memories.get(&sources[0])?.clone();
        let is_held =
            |source, pointer: &Value| self.memories.get(source).map(|it| it.contains_key(pointer));
        // A store on some paths only must not be forgotten, even if all of them load later.
        for source in sources {
            for (pointer, &held) in self.memories.get(source)? {
                let is_partial = sources.iter().any(|other| is_held(other, pointer) != Some(true));
                if is_partial && self.lanes.expr(held) != Expr::Load(*pointer) {
                    return None;
                }
                if is_partial {
                    memory.shift_remove(pointer);
                }
            }
        }
        for (pointer, held) in &mut memory {
            *held =
                self.merge(fork, block, &|walk, from, _| Some(walk.memories[&from][pointer]))??;
        }
        Some(memory)
    }

    /// Selects among what `pick` gives for each edge into `join`, by the branches from `from` on.
    /// The inner `None` says that no path leads there.
    fn merge(
        &mut self,
        from: Block,
        join: Block,
        pick: &dyn Fn(&mut Self, Block, &Edge) -> Option<Node>,
    ) -> Option<Option<Node>> {
        let terminator = self.function[from].terminator.clone();
        let position = |block| self.flow.cfg.position(block);
        let between = position(from) + 1..position(join);
        let mut arms = Vec::new();
        for edge in terminator.edges() {
            if edge.block == join {
                arms.push(pick(self, from, edge)?);
            } else if self.stays(edge) && between.contains(&self.flow.cfg.position(edge.block)) {
                arms.extend(self.merge(edge.block, join, pick)?);
            }
        }
        let [then, otherwise] = arms[..] else { return Some(arms.pop()) };
        if then == otherwise {
            return Some(Some(then));
        }
        let condition = self.node(terminator.operand()?)?;
        let test = self.lanes.is_set(condition);
        let choice = self.lanes.select(test, then, otherwise);
        Some(Some(self.lanes.without_idle_test(self.function, choice)))
    }
}
