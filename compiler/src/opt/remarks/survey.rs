//! Says what became of each check and allocation, and which calls are still indirect.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use rvkit_source::Span;

use super::Remarks;
use crate::ir::{BinOp, Block, Callee, Function, Module, Op, Type, Value};
use crate::opt::analysis::ranges::{Facts, Observer, Subject, analyse};
use crate::opt::edit::code;

/// The checks and allocations of a module, by their source and the routine that they call.
pub struct Survey(BTreeMap<(Span, String), Entry>);

struct Entry {
    kind: Kind,
    /// The source name of the function that it was written in.
    function: Option<String>,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Bounds,
    Null,
    Zero,
    Type,
    Allocation,
}

/// The worst fate of any copy counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Removed,
    Cold,
    Kept(&'static str),
}

impl Survey {
    /// Lists those of a module that is about to be optimized.
    pub fn new(module: &Module) -> Survey {
        let mut entries = BTreeMap::new();
        for function in module.functions.values() {
            for &block in function.cfg().order() {
                let insts: Vec<Value> = code(function, block).collect();
                for (index, &inst) in insts.iter().enumerate() {
                    if let Some(key) = key(module, function, inst)
                        && let Some(kind) = Kind::of(function, inst, insts.get(index + 1))
                    {
                        let function = function.source_name.clone();
                        entries.insert(key, Entry { kind, function, fate: Fate::Removed });
                    }
                }
            }
        }
        Survey(entries)
    }

    /// Finds them again in the optimized module. Those of functions that never run are left out.
    pub fn report(mut self, module: &Module, remarks: &Remarks) {
        let mut used = FxHashSet::default();
        for (id, function) in module.functions.iter() {
            let inlined = function.inlined.values().map(|call| &call.name);
            used.extend(function.source_name.iter().chain(inlined));
            let mut finder = Finder { module, function, survey: &mut self, remarks };
            analyse(&Subject { module, id, function, arguments: None }, &mut finder);
        }
        for ((span, _), Entry { kind, function, fate }) in self.0 {
            let (site, name) = (Some(span.into()), kind.name());
            match fate {
                _ if !function.is_some_and(|name| used.contains(&name)) => {}
                Fate::Removed => remarks.done(site, format_args!("{name} removed")),
                _ if kind == Kind::Allocation => {}
                Fate::Cold => remarks.done(site, format_args!("{name} left to a rare path")),
                Fate::Kept(why) => remarks.missed(site, format_args!("{name} kept: {why}")),
            }
        }
    }
}

fn key(module: &Module, function: &Function, inst: Value) -> Option<(Span, String)> {
    let (Op::Check(routine) | Op::Alloc(routine) | Op::Call(Callee::Routine(routine))) =
        function[inst].op
    else {
        return None;
    };
    Some((function[inst].span?.span, module[routine].name.clone()))
}

impl Kind {
    /// What `inst` is, going by its operand and the instruction after it.
    fn of(function: &Function, inst: Value, next: Option<&Value>) -> Option<Kind> {
        let &operand = function[inst].args.first()?;
        let next = next.and_then(|&next| function.as_binary(next));
        Some(match (function[inst].op, function.as_binary(operand)) {
            (Op::Alloc(_), _) => Kind::Allocation,
            (Op::Call(_), _) => return None,
            // A constant that passes is not worth a word.
            _ if function[operand].op.floats() && function.as_const(operand) != Some(0) => {
                return None;
            }
            _ if function[operand].ty == Type::Ref => Kind::Null,
            _ if next.is_some_and(|(op, _, divisor)| op.divides() && divisor == operand) => {
                Kind::Zero
            }
            (_, Some((BinOp::LtU, ..))) => Kind::Bounds,
            _ => Kind::Type,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Kind::Bounds => "bounds check",
            Kind::Null => "check for None",
            Kind::Zero => "check for zero",
            Kind::Type => "type check",
            Kind::Allocation => "allocation",
        }
    }
}

struct Finder<'a> {
    module: &'a Module,
    function: &'a Function,
    survey: &'a mut Survey,
    remarks: &'a Remarks,
}

impl Observer for Finder<'_> {
    fn inst(&mut self, facts: &Facts, block: Block, inst: Value) {
        let (function, data) = (self.function, &self.function[inst]);
        if data.op == Op::Call(Callee::Indirect) {
            self.remarks.missed(data.span, "call not inlined: the method is chosen at run time");
        }
        let key = key(self.module, function, inst);
        let Some(entry) = key.and_then(|key| self.survey.0.get_mut(&key)) else { return };
        let fate = match (data.op, entry.kind) {
            _ if function[block].cold => Fate::Cold,
            (Op::Call(_), _) => Fate::Kept("it is sure to fail on some path"),
            (_, Kind::Bounds) => Fate::Kept(why_out_of_bounds(function, facts, data.args[0])),
            (_, Kind::Null) => Fate::Kept("the value may be None"),
            (_, Kind::Zero) => Fate::Kept("the divisor may be zero"),
            (_, Kind::Type | Kind::Allocation) => Fate::Kept("the type is known only at run time"),
        };
        entry.fate = entry.fate.max(fate);
    }
}

fn why_out_of_bounds(function: &Function, facts: &Facts, condition: Value) -> &'static str {
    match function.as_binary(condition) {
        Some((BinOp::LtU, index, length)) if facts.fresh_range(index).min < 0 => {
            match facts.proves(index, 1, length) {
                true => "the index may be negative",
                false => "the index may be negative, or too large",
            }
        }
        _ => "the index may be too large",
    }
}
