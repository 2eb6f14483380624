//! Under `-Os`, makes static data of an object that is allocated at most once, in a program that
//! needs no collector.
//!
//! The constants that are first stored in it become its contents. This runs last, as the passes
//! before it would take the data's immutable parts to be complete.
//!
//! ```text
//! p = alloc 8            data @object.0 = [0, 7]
//! store p[4], 7    =>    call @f(@object.0)
//! call @f(p)
//! ```

use rustc_hash::FxHashMap;

use crate::ir::{
    Block, Constant, Data, DataId, Function, Item, Module, Op, Symbol, Type, Value, Width,
};
use crate::opt::edit::{ControlFlow, Replacements, retain};
use crate::opt::{Options, Scope, needs_collector};

/// The size of the largest object that is made static.
const MAX_BYTES: i32 = 4096;

pub const PASS: Scope = Scope::Module(run);

fn run(module: &mut Module, _: &Options) {
    let Some(entry) = module.entry else { return };
    // The collector does not look for references in static data.
    if needs_collector(module) {
        return;
    }
    let flow = ControlFlow::new(&module[entry]);
    let mut function = module[entry].take();
    let mut replacements = Replacements::default();
    for &block in flow.cfg.order().iter().filter(|&&block| flow.loops.depth(block) == 0) {
        place(module, &mut function, block, &mut replacements);
    }
    replacements.apply(&mut function);
    module[entry] = function;
}

fn place(
    module: &mut Module,
    function: &mut Function,
    block: Block,
    replacements: &mut Replacements,
) {
    // The objects that nothing can have read yet, each with the words that code stores in it.
    let mut untouched: FxHashMap<Value, (DataId, Vec<i32>)> = FxHashMap::default();
    retain(function, block, |function, inst| {
        replacements.apply_to(function, inst);
        let args = function[inst].args.clone();
        match (function[inst].op, &args[..]) {
            (Op::Alloc(_), &[size]) => {
                let Some(size @ 1..=MAX_BYTES) = function.as_const(size) else { return true };
                let items = vec![Item::Word(Constant::Int(0)); (size as usize).div_ceil(4)];
                let name = format!("object.{}", module.data.len());
                let data = module.data.push(Data { writable: true, ..Data::constant(name, items) });
                let address = function.constant(Op::Address(Symbol::Data(data), 0), Type::Ref);
                replacements.insert(inst, address);
                untouched.insert(address, (data, Vec::new()));
                false
            }
            (Op::Store(access), &[address, value]) if access.width == Width::Word => {
                untouched.remove(&value);
                let Some((data, stored)) = untouched.get_mut(&address) else { return true };
                let constant = match function[value].op {
                    Op::Const(number) => Some(Constant::Int(number)),
                    Op::Address(symbol, offset) => Some(Constant::Address(symbol, offset)),
                    _ => None,
                };
                let word = module[*data].items.get_mut(access.offset as usize / 4);
                match word.zip(constant).filter(|_| !stored.contains(&access.offset)) {
                    Some((word, constant)) => *word = Item::Word(constant),
                    None => stored.push(access.offset),
                }
                stored.contains(&access.offset)
            }
            (Op::Bind(_), _) => true,
            _ => {
                args.iter().for_each(|arg| _ = untouched.remove(arg));
                true
            }
        }
    });
}
