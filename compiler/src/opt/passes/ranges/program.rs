//! The ranges that flow between functions: arguments, results, globals and fields.

use cranelift_entity::SecondaryMap;

use crate::ir::{
    Access, Block, Callee, Cfg, ClassId, Dominators, FuncId, Function, GlobalId, Module,
    Mutability, Op, Range, Type, Value,
};
use crate::opt::analysis::calls::CallGraph;
use crate::opt::analysis::effects::{Footprints, LocationSet};
use crate::opt::analysis::ranges::Facts;

/// The unions of what the functions analysed so far pass, return and store.
#[derive(Default)]
pub struct Program {
    arguments: SecondaryMap<FuncId, Option<Vec<Range>>>,
    /// By position, over all indirect calls.
    indirect_arguments: Vec<Range>,
    results: SecondaryMap<FuncId, Option<Range>>,
    globals: SecondaryMap<GlobalId, Option<Range>>,
    classes: SecondaryMap<ClassId, Option<Range>>,
    elements: Option<Range>,
    read_as: SecondaryMap<ClassId, Option<Range>>,
}

/// What one function passes, returns and stores.
#[derive(Default)]
pub struct Flows(Vec<(Destination, Range)>);

#[derive(Clone, Copy)]
enum Destination {
    /// By position. Those of a call come in order.
    Argument(FuncId, usize),
    IndirectArgument(usize),
    Result(FuncId),
    Global(GlobalId),
    Class(ClassId),
    /// Any array of references. Routines copy between arrays, and add what they are passed.
    Elements,
    /// Whether the elements of a class are read as references: 1 if so.
    ReadAs(ClassId),
}

impl Flows {
    /// Notes what `inst` passes or stores.
    pub fn record(&mut self, module: &Module, function: &Function, facts: &Facts, inst: Value) {
        let args = &function[inst].args;
        let ranges = args.iter().map(|&arg| facts.fresh_range(arg));
        match function[inst].op {
            Op::Set(global) => {
                self.0.push((Destination::Global(global), facts.fresh_range(args[0])));
            }
            // Moving a word within its class adds nothing to what the class holds.
            Op::Store(to) if matches!(function[args[1]].op, Op::Load(from) if is_like(from, to)) => {
            }
            Op::Store(access) => {
                let stored = access.stored(facts.fresh_range(args[1]));
                self.0.push((Destination::Class(access.class), stored));
                if function[args[1]].ty == Type::Ref && module[access.class].extent.is_some() {
                    self.0.push((Destination::Elements, stored));
                }
            }
            Op::Load(access) if module[access.class].extent.is_some() => {
                let is_reference = function[inst].ty == Type::Ref;
                self.0
                    .push((Destination::ReadAs(access.class), Range::exactly(is_reference.into())));
            }
            Op::Call(Callee::Routine(id))
                if module[id].effects.reads || module[id].effects.writes =>
            {
                let references =
                    args.iter().zip(ranges).filter(|(arg, _)| function[**arg].ty == Type::Ref);
                self.0.extend(references.map(|(_, range)| (Destination::Elements, range)));
            }
            Op::Call(Callee::Function(callee)) => {
                self.0.extend((0..).map(|nth| Destination::Argument(callee, nth)).zip(ranges));
            }
            Op::Call(Callee::Indirect) => {
                self.0.extend((0..).map(Destination::IndirectArgument).zip(ranges.skip(1)));
            }
            _ => {}
        }
    }

    /// Notes what `function` returns.
    pub fn record_result(&mut self, function: FuncId, range: Range) {
        self.0.push((Destination::Result(function), range));
    }
}

fn is_like(one: Access, other: Access) -> bool {
    (one.class, one.width) == (other.class, other.width)
}

fn include(union: &mut Option<Range>, range: Range) {
    *union = Some(union.map_or(range, |old| old.union(range)));
}

fn include_nth(unions: &mut Vec<Range>, nth: usize, range: Range) {
    match unions.get_mut(nth) {
        Some(union) => *union = union.union(range),
        None => unions.push(range),
    }
}

impl Program {
    /// Starts with the initial values that can be read.
    pub fn new(module: &Module) -> Program {
        let mut program = Program::default();
        let is_overwritten = overwritten_first(module);
        for (id, global) in module.globals.iter().filter(|&(id, _)| !is_overwritten[id]) {
            program.globals[id] = Some(global.initial.range());
        }
        program
    }

    /// What the direct calls seen so far pass to `function`.
    pub fn arguments(&self, function: FuncId) -> Option<&[Range]> {
        self.arguments[function].as_deref()
    }

    /// Adds what a function has been found to do.
    pub fn include(&mut self, flows: Flows) {
        for (destination, range) in flows.0 {
            match destination {
                Destination::Argument(callee, nth) => {
                    include_nth(self.arguments[callee].get_or_insert_default(), nth, range);
                }
                Destination::IndirectArgument(nth) => {
                    include_nth(&mut self.indirect_arguments, nth, range);
                }
                Destination::Result(function) => include(&mut self.results[function], range),
                Destination::Global(global) => include(&mut self.globals[global], range),
                Destination::Class(class) => include(&mut self.classes[class], range),
                Destination::Elements => include(&mut self.elements, range),
                Destination::ReadAs(class) => include(&mut self.read_as[class], range),
            }
        }
    }

    /// Narrows the declared ranges, once every function has been analysed.
    pub fn declare(&self, module: &mut Module, calls: &CallGraph) {
        let narrow = |declared: &mut Range, found: Option<Range>| {
            *declared = found.map_or(*declared, |found| found.within(*declared));
        };
        module
            .functions
            .iter_mut()
            .for_each(|(id, function)| narrow(&mut function.range, self.results[id]));
        if module.entry.is_none() {
            return;
        }
        module
            .globals
            .iter_mut()
            .for_each(|(id, global)| narrow(&mut global.range, self.globals[id]));
        // A later pass may make new locals with any values, so their class gets no range.
        for (id, class) in module.classes.iter_mut().filter(|&(id, _)| id != ClassId::local()) {
            let stored = match class.mutability {
                Mutability::Private => self.classes[id],
                _ => self.elements.filter(|_| self.read_as[id] == Some(Range::exactly(1))),
            };
            narrow(&mut class.range, stored);
        }
        for (id, function) in module.functions.iter_mut() {
            let mut ranges = self.arguments[id].clone().unwrap_or_default();
            if calls.is_address_taken(id) {
                for (nth, &range) in self.indirect_arguments.iter().enumerate() {
                    include_nth(&mut ranges, nth, range);
                }
            }
            for (param, range) in function.params().to_vec().into_iter().zip(ranges) {
                narrow(function.param_ranges.entry(param).or_insert(Range::ANY), Some(range));
            }
        }
    }
}

/// The globals that the entry function writes before anything can read them. It looks only at the
/// writes that all later code depends on.
fn overwritten_first(module: &Module) -> SecondaryMap<GlobalId, bool> {
    let mut is_overwritten = SecondaryMap::new();
    let Some(entry) = module.entry.filter(|_| !module.globals.is_empty()) else {
        return is_overwritten;
    };
    let (main, footprints) = (&module[entry], Footprints::new(module));
    let cfg = main.cfg();
    let dominators = cfg.dominators();
    let is_passed = bottlenecks(&cfg, dominators);
    let mut read = LocationSet::default();
    for &block in cfg.order() {
        for &inst in &main[block].insts {
            read |= footprints.of(module, main, inst).reads;
            if let Op::Set(global) = main[inst].op {
                is_overwritten[global] |=
                    is_passed[block] && !read.overlaps(LocationSet::global(global));
            }
        }
    }
    is_overwritten
}

/// The blocks that dominate all later ones in the order.
fn bottlenecks(cfg: &Cfg, dominators: &Dominators) -> SecondaryMap<Block, bool> {
    let mut is_bottleneck = SecondaryMap::new();
    let mut common: Option<Block> = None;
    for &block in cfg.order().iter().rev() {
        let above = common.map_or(block, |common| dominators.common(common, block));
        is_bottleneck[block] = above == block;
        common = Some(above);
    }
    is_bottleneck
}
