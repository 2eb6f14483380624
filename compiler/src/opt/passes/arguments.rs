//! Narrows the signatures of functions whose callers are all known: a parameter goes if it is
//! unused or always the same constant, and a result if no caller uses it.
//!
//! ```text
//! call @f(x, 10)                    call @f(x)
//! call @f(y, 10)              =>    call @f(y)
//! f(a, b): print(add a, b)          f(a): print(add a, 10)
//! ```

use cranelift_entity::SecondaryMap;

use crate::ir::{Callee, FuncId, Function, Module, Op, Range, Terminator, Type, Value};
use crate::opt::analysis::calls::{CallGraph, instructions};
use crate::opt::edit::{Replacements, retain_marked};
use crate::opt::{Options, Scope};

/// What the callers pass for a parameter.
#[derive(Clone, Copy, PartialEq)]
enum Passed {
    Nothing,
    Constant(Op),
    Various,
}

#[derive(Clone, Default)]
struct Signature {
    passed: Vec<Passed>,
    is_used: Vec<bool>,
    is_result_used: bool,
}

pub const PASS: Scope = Scope::Module(run);

fn run(module: &mut Module, _: &Options) {
    let calls = CallGraph::new(module);
    let mut signatures = SecondaryMap::<FuncId, Signature>::new();
    for (id, function) in module.functions.iter() {
        let (count, is_fixed) =
            (function.params().len(), calls.is_address_taken(id) || module.entry == Some(id));
        let passed = vec![if is_fixed { Passed::Various } else { Passed::Nothing }; count];
        signatures[id] =
            Signature { passed, is_used: vec![is_fixed; count], is_result_used: is_fixed };
    }
    for (id, function) in module.functions.iter() {
        observe(id, function, &mut signatures);
    }
    for signature in signatures.values_mut() {
        for (is_used, &passed) in signature.is_used.iter_mut().zip(&signature.passed) {
            *is_used &= !matches!(passed, Passed::Constant(_));
        }
    }
    for (id, function) in module.functions.iter_mut() {
        rewrite(id, function, &signatures);
    }
}

fn observe(id: FuncId, function: &Function, signatures: &mut SecondaryMap<FuncId, Signature>) {
    let mut uses = function.use_counts(&function.blocks.keys().collect::<Vec<_>>());
    for call in instructions(function) {
        let Op::Call(Callee::Function(callee)) = function[call].op else { continue };
        signatures[callee].is_result_used |= uses[call] > 0;
        for (index, &arg) in function[call].args.iter().enumerate() {
            // A parameter that a recursive call passes on unchanged is not used by that call, and
            // gets no new value from it.
            if callee == id && arg == function.params()[index] {
                uses[arg] -= 1;
                continue;
            }
            let (passed, op) = (&mut signatures[callee].passed[index], function[arg].op);
            let agrees = *passed == Passed::Nothing || *passed == Passed::Constant(op);
            let is_constant = matches!(op, Op::Const(_) | Op::Address(..));
            *passed = if agrees && is_constant { Passed::Constant(op) } else { Passed::Various };
        }
    }
    for (is_used, &param) in signatures[id].is_used.iter_mut().zip(function.params()) {
        *is_used |= uses[param] > 0;
    }
}

fn rewrite(id: FuncId, function: &mut Function, signatures: &SecondaryMap<FuncId, Signature>) {
    let mut gone = SecondaryMap::<Value, bool>::new();
    let mut replacements = Replacements::default();
    let (own, entry) = (&signatures[id], function.entry());
    for (index, param) in std::mem::take(&mut function[entry].params).into_iter().enumerate() {
        match own.passed[index] {
            Passed::Constant(op) => {
                replacements.insert(param, function.constant(op, function[param].ty))
            }
            _ if own.is_used[index] => function[entry].params.push(param),
            _ => gone[param] = true,
        }
    }
    replacements.apply(function);

    let insts: Vec<_> = instructions(function).collect();
    for &inst in &insts {
        if let Op::Call(Callee::Function(callee)) = function[inst].op {
            retain_marked(&mut function[inst].args, &signatures[callee].is_used);
            function.is_cleaned_up &= !signatures[callee].is_used.contains(&false);
            if !signatures[callee].is_result_used {
                (function[inst].ty, gone[inst]) = (Type::Void, true);
            }
        }
    }
    // Only binds can still name these.
    insts.into_iter().for_each(|inst| function[inst].args.retain(|arg| !gone[*arg]));
    if !own.is_result_used && function.result != Type::Void {
        function.is_cleaned_up = false;
        (function.result, function.range, function.debug_result) = (Type::Void, Range::ANY, None);
        for block in function.blocks.values_mut() {
            if let Terminator::Return(value) = &mut block.terminator {
                *value = None;
            }
        }
    }
}
