//! Turns variables with many definitions into SSA values, after Cytron and others, "Efficiently
//! Computing Static Single Assignment Form and the Control Dependence Graph".

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::ir::{Block, Cfg, Dominators, Function, Op, Type, Value};

/// Something that is assigned in several places.
pub struct Variable {
    pub ty: Type,
    /// The blocks that assign it.
    pub assigned_in: Vec<Block>,
    /// The blocks that may read it before they assign it. Without them, it gets parameters even
    /// where it is dead, which is quicker in structured code and lets the debugger see more.
    pub read_in: Option<Vec<Block>>,
}

/// The value of each variable, by its index, at one point of a function.
pub struct Scope<'a> {
    variables: &'a [Variable],
    current: Vec<Option<Value>>,
    undo: Vec<(usize, Option<Value>)>,
}

impl Variable {
    /// One that nothing assigns yet.
    pub fn new(ty: Type) -> Variable {
        Variable { ty, assigned_in: Vec::new(), read_in: None }
    }
}

impl Scope<'_> {
    /// The value of a variable. One that has not been assigned is 0.
    pub fn get(&self, function: &mut Function, variable: usize) -> Value {
        let ty = self.variables[variable].ty;
        self.current[variable].unwrap_or_else(|| function.constant(Op::Const(0), ty))
    }

    /// Assigns a variable.
    pub fn set(&mut self, variable: usize, value: Value) {
        self.undo.push((variable, self.current[variable].replace(value)));
    }
}

/// Adds block parameters wherever assignments meet, and has `rewrite` go through each block,
/// dominators first. It is told which variables have just been given a parameter.
pub fn construct(
    function: &mut Function,
    cfg: &Cfg,
    variables: &[Variable],
    mut rewrite: impl FnMut(&mut Function, Block, &[usize], &mut Scope),
) {
    let dominators = cfg.dominators();
    let merged = merge_points(cfg, dominators, variables);
    let mut scope = Scope { variables, current: vec![None; variables.len()], undo: Vec::new() };
    let mut marks = Vec::new();
    for &block in dominators.preorder() {
        if let Some(&mark) = marks.get(dominators.depth(block)) {
            marks.truncate(dominators.depth(block));
            for (variable, old) in scope.undo.drain(mark..).rev() {
                scope.current[variable] = old;
            }
        }
        marks.push(scope.undo.len());

        for &variable in &merged[block] {
            scope.set(variable, function.add_param(block, variables[variable].ty));
        }
        rewrite(function, block, &merged[block], &mut scope);
        if function[block].terminator.successors().all(|next| merged[next].is_empty()) {
            continue;
        }
        let mut terminator = std::mem::take(&mut function[block].terminator);
        for edge in terminator.edges_mut() {
            let passed = merged[edge.block].iter().map(|&variable| scope.get(function, variable));
            edge.args.extend(passed);
        }
        function[block].terminator = terminator;
    }
}

/// The variables that need a parameter in each block: their iterated dominance frontiers.
fn merge_points(
    cfg: &Cfg,
    dominators: &Dominators,
    variables: &[Variable],
) -> SecondaryMap<Block, SmallVec<[usize; 4]>> {
    let mut frontiers = cfg.block_map::<SmallVec<[Block; 4]>>();
    for &join in cfg.order().iter().filter(|&&block| cfg.predecessors(block).len() > 1) {
        for &source in cfg.predecessors(join) {
            let mut runner = Some(source);
            while let Some(block) = runner.filter(|_| runner != dominators.parent(join)) {
                if frontiers[block].last() == Some(&join) {
                    break;
                }
                frontiers[block].push(join);
                runner = dominators.parent(block);
            }
        }
    }

    let mut merged = cfg.block_map::<SmallVec<[usize; 4]>>();
    // The last variable that each block assigned, and that was live at its start.
    let mut assigns = cfg.block_map::<Option<usize>>();
    let mut live = assigns.clone();
    let mut pending = Vec::new();
    for (index, variable) in variables.iter().enumerate() {
        variable.assigned_in.iter().for_each(|&block| assigns[block] = Some(index));
        pending.extend(variable.read_in.iter().flatten());
        while let Some(block) = pending.pop() {
            if live[block].replace(index) != Some(index) {
                let sources = cfg.predecessors(block).iter();
                pending.extend(sources.filter(|&&from| assigns[from] != Some(index)));
            }
        }

        pending.extend_from_slice(&variable.assigned_in);
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block] {
                let is_needed = variable.read_in.is_none() || live[join] == Some(index);
                if is_needed && merged[join].last() != Some(&index) {
                    merged[join].push(index);
                    pending.push(join);
                }
            }
        }
    }
    merged
}
