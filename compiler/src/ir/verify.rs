//! Checks that a module is well formed:
//!
//! - symbols and alias classes have distinct names;
//! - no edge leads to an entry block, and nothing calls the entry function;
//! - a value is defined once, and its definition dominates its uses;
//! - constants and parameters are not listed as instructions;
//! - every instruction, call, edge and return has operands of the right number and types;
//! - a check names a routine that does not return.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::{BinOp, Block, Callee, Function, Module, Op, Terminator, Type, Value, Width};

/// What is wrong with a module.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct VerifyError(String);

/// Finds the first fault of `module`.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    let symbols = (module.functions.values().map(|function| &function.name))
        .chain(module.routines.values().map(|routine| &routine.name))
        .chain(module.globals.values().map(|global| &global.name))
        .chain(module.data.values().map(|data| &data.name));
    distinct(symbols)?;
    distinct(module.classes.values().map(|class| &class.name))?;
    module.functions.values().try_for_each(|function| {
        verify_function(module, function)
            .map_err(|fault| VerifyError(format!("in @{}: {fault}", function.name)))
    })
}

fn distinct<'a>(mut names: impl Iterator<Item = &'a String>) -> Result<(), VerifyError> {
    let mut seen = FxHashSet::default();
    let repeated = names.find(|&name| !seen.insert(name));
    repeated.map_or(Ok(()), |name| Err(VerifyError(format!("the name `{name}` is used twice"))))
}

fn verify_function(module: &Module, function: &Function) -> Result<(), String> {
    let cfg = function.cfg();
    let dominators = cfg.dominators();
    let text = module.display(function);
    let mut homes = SecondaryMap::<Value, Option<Block>>::new();
    for &block in cfg.order() {
        let available = |homes: &SecondaryMap<_, Option<Block>>, value: Value| {
            let is_dominated = homes[value].is_some_and(|home| dominators.dominates(home, block));
            require(is_dominated || function[value].op.floats(), "an operand is not defined here")
        };
        for &param in &function[block].params {
            let is_param = function[param].op == Op::Param && function[param].ty != Type::Void;
            require(is_param && homes[param].replace(block).is_none(), "bad parameter")
                .map_err(|fault| format!("`{}`: {fault}", text.label(block)))?;
        }
        for &value in &function[block].insts {
            (function[value].args.iter().try_for_each(|&arg| available(&homes, arg)))
                .and(require(homes[value].replace(block).is_none(), "defined twice"))
                .and_then(|()| verify_inst(module, function, value))
                .map_err(|fault| format!("`{}`: {fault}", text.inst(value)))?;
        }
        (function[block].terminator.uses().try_for_each(|value| available(&homes, value)))
            .and_then(|()| verify_terminator(function, &function[block].terminator))
            .map_err(|fault| format!("`{}` in {block}: {fault}", text.terminator(block)))?;
    }
    Ok(())
}

type Verdict = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn types(function: &Function, values: &[Value]) -> Vec<Type> {
    values.iter().map(|&value| function[value].ty).collect()
}

fn verify_inst(module: &Module, function: &Function, value: Value) -> Verdict {
    use Type::{Int, Ref, Void};
    let inst = &function[value];
    let args = types(function, &inst.args);
    require(!args.contains(&Void), "an operand has no value")?;
    let fits = |width, ty| ty == Int || (ty == Ref && width == Width::Word);
    let is_typed = match (inst.op, &args[..], inst.ty) {
        (Op::Const(_) | Op::Address(..) | Op::SlotAddress(_) | Op::Param, ..) => {
            return Err("not an instruction");
        }
        (Op::Binary(_), [Int, Int], Int) | (Op::Binary(BinOp::Add), [Ref, Int], Ref) => true,
        (Op::Binary(op), [Ref, Ref], Int) => op.compares() || op == BinOp::Sub,
        (Op::Row(_), [Int], Ref) => true,
        (Op::Load(access), [Ref], ty) | (Op::Store(access), &[Ref, ty], Void) => {
            fits(access.width, ty)
        }
        (Op::Get(global), [], ty) | (Op::Set(global), &[ty], Void) => module[global].ty == ty,
        (Op::Call(Callee::Function(id)), args, ty) => {
            require(module.entry != Some(id), "the entry function is called")?;
            let callee = &module[id];
            types(callee, callee.params()) == args && callee.result == ty
        }
        (Op::Call(Callee::Routine(id)), args, ty) | (Op::Alloc(id), args @ [Int, ..], ty @ Ref) => {
            module[id].params == args && module[id].result == ty
        }
        (Op::Call(Callee::Indirect), [Ref, ..], _) | (Op::Bind(_), [] | [_], Void) => true,
        (Op::Check(error), [_, args @ ..], Void) if module[error].params == args => {
            return require(module[error].effects.diverges, "the routine must not return");
        }
        _ => false,
    };
    require(is_typed, "wrong number or types of operands or result")
}

fn verify_terminator(function: &Function, terminator: &Terminator) -> Verdict {
    for edge in terminator.edges() {
        require(edge.block != function.entry(), "an edge leads to the entry")?;
        let params = types(function, &function[edge.block].params);
        require(types(function, &edge.args) == params, "arguments do not match parameters")?;
    }
    let ty = terminator.operand().map_or(Type::Void, |value| function[value].ty);
    match terminator {
        Terminator::Branch(..) => require(ty != Type::Void, "the condition has no value"),
        Terminator::Switch(..) => require(ty == Type::Int, "the index is not an integer"),
        Terminator::Return(_) => require(ty == function.result, "wrong type of result"),
        Terminator::Jump(_) | Terminator::Unreachable => Ok(()),
    }
}
