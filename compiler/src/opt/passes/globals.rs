//! Gets rid of globals: one that is never written is a constant, one that is never read needs no
//! stores, and one that only the entry function uses is a local variable of it.
//!
//! ```text
//! global @size = 8          =>    x = mul i, 8
//! x = mul i, (get @size)
//! ```

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::ir::{
    Access, ClassId, Function, Global, GlobalId, Module, Op, SlotData, Type, Value, Variable,
};
use crate::opt::analysis::calls::instructions;
use crate::opt::edit::{Replacements, retain};
use crate::opt::{Options, Scope};

#[derive(Clone, Copy, Default)]
struct Usage {
    is_read: bool,
    is_changed: bool,
    is_shared: bool,
}

pub const PASS: Scope = Scope::Module(run);

fn run(module: &mut Module, _: &Options) {
    let Some(entry) = module.entry else { return };
    let mut usage = SecondaryMap::<GlobalId, Usage>::new();
    for (id, function) in module.functions.iter() {
        for inst in instructions(function) {
            let (Op::Get(global) | Op::Set(global)) = function[inst].op else { continue };
            usage[global].is_shared |= id != entry;
            match function[inst].args.first() {
                None => usage[global].is_read = true,
                Some(&new) => {
                    usage[global].is_changed |= function[new].op != module[global].initial.into()
                }
            }
        }
    }

    let mut main = module[entry].take();
    let mut homes = SecondaryMap::<GlobalId, Option<Value>>::new();
    let mut start = Vec::new();
    for (id, global) in module.globals.iter_mut() {
        let Usage { is_read, is_changed, is_shared } = usage[id];
        if !is_shared || !is_changed {
            homes[id] = Some(make_local(&mut main, global, &mut start));
        } else if !is_read && let Some(variable) = global.variable.take() {
            main.variables.push(variable);
        }
    }
    let first = main.entry();
    main[first].insts.splice(..0, start);
    for inst in instructions(&main).collect::<Vec<_>>() {
        let access = Access::word(0, ClassId::local());
        let (op, home) = match main[inst].op {
            Op::Get(global) => (Op::Load(access), homes[global]),
            Op::Set(global) => (Op::Store(access), homes[global]),
            _ => continue,
        };
        if let Some(home) = home {
            main[inst].op = op;
            main[inst].args.insert(0, home);
        }
    }
    module[entry] = main;
    module.functions.values_mut().for_each(|function| fold(function, &module.globals, &usage));
}

/// Makes a slot for `global`, and adds the store of its first value to `start`.
fn make_local(main: &mut Function, global: &mut Global, start: &mut Vec<Value>) -> Value {
    let slot = main.slots.push(SlotData { size: 4 });
    if let Some(variable) = global.variable.take() {
        main.variables.push(Variable { home: Some((slot, 0)), ..variable });
    }
    let address = main.constant(Op::SlotAddress(slot), Type::Ref);
    let initial = main.constant(global.initial.into(), global.ty);
    let store = Op::Store(Access::word(0, ClassId::local()));
    start.push(main.add_value(store, Type::Void, &[address, initial], None));
    address
}

fn fold(
    function: &mut Function,
    globals: &PrimaryMap<GlobalId, Global>,
    usage: &SecondaryMap<GlobalId, Usage>,
) {
    let mut replacements = Replacements::default();
    for block in function.blocks.keys() {
        retain(function, block, |function, inst| match function[inst].op {
            Op::Get(global) if !usage[global].is_changed => {
                let Global { initial, ty, .. } = globals[global];
                replacements.insert(inst, function.constant(initial.into(), ty));
                false
            }
            Op::Set(global) => usage[global].is_changed && usage[global].is_read,
            _ => true,
        });
    }
    replacements.apply(function);
}
