//! Finds the functions that recurse on every path.
//!
//! It works out which functions can return: those with a path to a return that calls only
//! functions that can. Of the others, those on a cycle of calls are endless.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::calls::components;
use crate::ir::{Block, Callee, FuncId, Function, Item, Module, Op, Terminator, Value};

/// The functions that cannot return, because every way through them leads to a recursive call.
pub fn endless_functions(module: &Module) -> Vec<FuncId> {
    // A callee is a function, or after those an alias class, which stands for any method in it.
    let functions = module.functions.len();
    let mut search = Search {
        module,
        can_return: vec![false; functions + module.classes.len()],
        blocked: vec![Vec::new(); functions + module.classes.len()],
        method_of: SecondaryMap::new(),
        seen: SecondaryMap::new(),
        pending: Vec::new(),
    };
    let mut edges = vec![Vec::new(); search.blocked.len()];
    for item in module.data.values().flat_map(|data| &data.items) {
        if let Item::Method(method, class) = *item {
            search.method_of[method].push(functions + class.index());
            edges[functions + class.index()].push(method.index());
        }
    }
    for (id, function) in module.functions.iter() {
        search.seen[id].resize(function.blocks.len());
        search.pending.push(Point { function: id, block: function.entry(), next: 0 });
    }
    while let Some(point) = search.pending.pop() {
        search.walk(point);
    }

    for (callee, points) in search.blocked.iter().enumerate() {
        points.iter().for_each(|point| edges[point.function.index()].push(callee));
    }
    // One that can return is on no endless cycle, even if some of its paths lead into one.
    edges
        .iter_mut()
        .zip(&search.can_return)
        .filter(|(_, can)| **can)
        .for_each(|(it, _)| it.clear());
    let is_cycle = |group: &Vec<usize>| group.len() > 1 || edges[group[0]].contains(&group[0]);
    let members = components(&edges).into_iter().filter(is_cycle).flatten();
    members.filter(|&node| node < functions).map(FuncId::new).collect()
}

/// A place before an instruction.
#[derive(Clone, Copy)]
struct Point {
    function: FuncId,
    block: Block,
    next: usize,
}

struct Search<'a> {
    module: &'a Module,
    /// By callee.
    can_return: Vec<bool>,
    /// By callee, the points after its calls, which are reached once it is known to return.
    blocked: Vec<Vec<Point>>,
    /// The callees that each method is one of.
    method_of: SecondaryMap<FuncId, Vec<usize>>,
    seen: SecondaryMap<FuncId, SecondaryMap<Block, bool>>,
    pending: Vec<Point>,
}

impl Search<'_> {
    /// Goes on from `point` to the end of its block, or to a call that may not return.
    fn walk(&mut self, point: Point) {
        let (id, function) = (point.function, &self.module[point.function]);
        for (index, &inst) in function[point.block].insts.iter().enumerate().skip(point.next) {
            if let Some(callee) = self.callee(function, inst).filter(|&it| !self.can_return[it]) {
                return self.blocked[callee].push(Point { next: index + 1, ..point });
            }
        }
        let terminator = &function[point.block].terminator;
        for block in terminator.successors() {
            if !std::mem::replace(&mut self.seen[id][block], true) {
                self.pending.push(Point { block, next: 0, ..point });
            }
        }
        if let Terminator::Return(_) = terminator {
            for callee in std::mem::take(&mut self.method_of[id]).into_iter().chain([id.index()]) {
                self.can_return[callee] = true;
                self.pending.append(&mut self.blocked[callee]);
            }
        }
    }

    fn callee(&self, function: &Function, inst: Value) -> Option<usize> {
        match function[inst].op {
            Op::Call(Callee::Function(callee)) => Some(callee.index()),
            Op::Call(Callee::Indirect) => match function[function[inst].args[0]].op {
                Op::Load(access) => Some(self.module.functions.len() + access.class.index()),
                _ => None,
            },
            _ => None,
        }
    }
}
