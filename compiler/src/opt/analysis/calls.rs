//! The call graph, and its cycles by Tarjan's algorithm.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::ir::{Callee, Constant, FuncId, Function, Item, Module, Op, Symbol, Value};

/// Who calls whom. It reads every block, so it is exact once unreachable ones are emptied.
pub struct CallGraph {
    nodes: SecondaryMap<FuncId, Node>,
    count: usize,
}

#[derive(Clone, Default)]
struct Node {
    /// One for each direct call.
    callees: Vec<FuncId>,
    calls_indirectly: bool,
    call_sites: usize,
    is_address_taken: bool,
}

/// Functions that can each reach all the others, or a single one.
pub struct Group {
    pub members: Vec<FuncId>,
    pub is_recursive: bool,
}

/// Every instruction in the blocks of `function`.
pub fn instructions(function: &Function) -> impl Iterator<Item = Value> {
    function.blocks.values().flat_map(|block| block.insts.iter().copied())
}

/// The symbols whose addresses `function` uses.
pub fn symbols(function: &Function) -> impl Iterator<Item = Symbol> {
    let operands = instructions(function).flat_map(|inst| function[inst].args.iter().copied());
    let passed = function.blocks.values().flat_map(|block| block.terminator.uses());
    operands.chain(passed).filter_map(|value| match function[value].op {
        Op::Address(symbol, _) => Some(symbol),
        _ => None,
    })
}

impl CallGraph {
    /// Analyses `module`.
    pub fn new(module: &Module) -> CallGraph {
        CallGraph::visiting(module, |_, _| {})
    }

    /// As [`CallGraph::new`], and shows `visit` each instruction but the calls of functions.
    pub fn visiting(module: &Module, mut visit: impl FnMut(FuncId, Value)) -> CallGraph {
        let mut nodes = SecondaryMap::<FuncId, Node>::new();
        nodes.resize(module.functions.len());
        let mut taken = Vec::new();
        for (id, function) in module.functions.iter() {
            nodes[id].is_address_taken = module.entry.is_none();
            for inst in instructions(function) {
                match function[inst].op {
                    Op::Call(Callee::Function(callee)) => {
                        nodes[id].callees.push(callee);
                        nodes[callee].call_sites += 1;
                    }
                    Op::Call(Callee::Indirect) => nodes[id].calls_indirectly = true,
                    _ => visit(id, inst),
                }
            }
            if function.has_function_address() {
                taken.extend(symbols(function));
            }
        }
        let initial = module.globals.values().map(|global| Item::Word(global.initial));
        let initial: Vec<_> = initial.collect();
        for item in module.data.values().flat_map(|data| &data.items).chain(&initial) {
            match *item {
                Item::Method(function, _) => taken.push(Symbol::Function(function)),
                Item::Word(Constant::Address(symbol, _)) => taken.push(symbol),
                _ => {}
            }
        }
        for symbol in taken {
            if let Symbol::Function(function) = symbol {
                nodes[function].is_address_taken = true;
            }
        }
        CallGraph { nodes, count: module.functions.len() }
    }

    /// Whether an indirect call can reach `function`. In a module with no entry, anything can.
    pub fn is_address_taken(&self, function: FuncId) -> bool {
        self.nodes[function].is_address_taken
    }

    /// The functions that `function` calls directly, once for each call.
    pub fn callees(&self, function: FuncId) -> &[FuncId] {
        &self.nodes[function].callees
    }

    /// Whether `function` calls through an address.
    pub fn calls_indirectly(&self, function: FuncId) -> bool {
        self.nodes[function].calls_indirectly
    }

    /// The number of direct calls of `function`.
    pub fn call_sites(&self, function: FuncId) -> usize {
        self.nodes[function].call_sites
    }

    /// Every function, in a later layer than those that it calls directly, unless they call it too.
    /// The functions of one layer can be worked on at once.
    pub fn layers(&self) -> Vec<Vec<FuncId>> {
        let mut layers: Vec<Vec<FuncId>> = Vec::new();
        let mut next_layer = SecondaryMap::<FuncId, usize>::new();
        for id in self.direct_groups().into_iter().flat_map(|group| group.members) {
            let callees = self.nodes[id].callees.iter();
            let layer = callees.map(|&callee| next_layer[callee]).max().unwrap_or(0);
            layers.resize_with(layers.len().max(layer + 1), Vec::new);
            layers[layer].push(id);
            next_layer[id] = layer + 1;
        }
        layers
    }

    /// The groups that direct calls form, callees before their callers.
    pub fn direct_groups(&self) -> Vec<Group> {
        self.groups(false)
    }

    /// As [`CallGraph::direct_groups`], with an indirect call reaching every open function.
    pub fn all_groups(&self) -> Vec<Group> {
        self.groups(true)
    }

    fn groups(&self, follow_indirect: bool) -> Vec<Group> {
        // Each indirect call leads to one extra node, and that to every possible callee. Direct
        // edges between the two would be quadratic in number.
        let hub = self.count;
        let functions = (0..hub).map(FuncId::new);
        let mut edges: Vec<Vec<usize>> = Vec::with_capacity(hub + 1);
        for node in functions.clone().map(|id| &self.nodes[id]) {
            let indirect = (follow_indirect && node.calls_indirectly).then_some(hub);
            edges.push(node.callees.iter().map(|id| id.index()).chain(indirect).collect());
        }
        edges.push(
            functions
                .filter(|&id| follow_indirect && self.is_address_taken(id))
                .map(|id| id.index())
                .collect(),
        );
        let group = |nodes: Vec<usize>| Group {
            is_recursive: nodes.len() > 1 || edges[nodes[0]].contains(&nodes[0]),
            members: nodes.into_iter().filter(|&node| node != hub).map(FuncId::new).collect(),
        };
        components(&edges).into_iter().map(group).collect()
    }
}

/// The strongly connected components, each after all that it reaches.
pub fn components(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    const NEW: usize = 0;
    const DONE: usize = usize::MAX;
    let mut lowest = vec![NEW; edges.len()];
    let (mut found, mut open, mut path) = (Vec::new(), Vec::new(), Vec::new());
    for root in 0..edges.len() {
        let mut entering = (lowest[root] == NEW).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                open.push(node);
                lowest[node] = open.len();
                path.push((node, open.len(), 0));
            }
            let Some((node, height, next)) = path.last_mut() else { break };
            match edges[*node].get(*next) {
                Some(&target) if lowest[target] == NEW => entering = Some(target),
                Some(&target) => {
                    lowest[*node] = lowest[*node].min(lowest[target]);
                    *next += 1;
                }
                None => {
                    if lowest[*node] == *height {
                        let mut members = open.split_off(*height - 1);
                        members.iter().for_each(|&member| lowest[member] = DONE);
                        members.reverse();
                        found.push(members);
                    }
                    path.pop();
                }
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn components_follow_what_they_reach() {
        let edges = [vec![1, 4], vec![2], vec![1, 3], vec![], vec![3, 0]];
        assert_eq!(super::components(&edges), [vec![3], vec![2, 1], vec![4, 0]]);
    }
}
