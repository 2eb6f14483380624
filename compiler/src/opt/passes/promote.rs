//! Turns the words of stack slots, and of heap objects that do not escape, into SSA values. This is
//! known elsewhere as mem2reg, and as scalar replacement of aggregates.
//!
//! A slot or an object qualifies when its address is used only to load and store whole words. An
//! object's address then passes through no block parameter, so only the newest object from each
//! allocation can be reached, and one set of variables serves them all.
//!
//! ```text
//! store s0[0], 1          return 1
//! x = load s0[0]    =>
//! return x
//! ```

use std::cmp::Reverse;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Block, Cfg, Function, Op, Slot, Type, Value, VariableId, Width};
use crate::opt::Scope;
use crate::opt::analysis::calls::instructions;
use crate::opt::edit::{Replacements, clear_unreachable, code, ssa};

pub const PASS: Scope = Scope::Function(|function, _| promote(function));

pub fn promote(function: &mut Function) {
    let allocates = |inst: Value| matches!(function[inst].op, Op::Alloc(_));
    if function.slots.is_empty() && !instructions(function).any(allocates) {
        return;
    }
    let cfg = function.cfg();
    let mut escapes = escaping(function, &cfg);
    limit_promotion(function, &cfg, &mut escapes);
    let words = Words::find(function, &cfg, &escapes);
    if !words.variables.is_empty() {
        rename(function, &cfg, &words);
        function.is_cleaned_up = false;
    }
    drop_slots(function, &cfg, &escapes);
}

/// The address and the offset of the word that `inst` loads or stores, and the word's type.
fn word_access(function: &Function, inst: Value) -> Option<((Value, i32), Type)> {
    let data = &function[inst];
    let (access, ty) = match data.op {
        Op::Load(access) => (access, data.ty),
        Op::Store(access) => (access, function[data.args[1]].ty),
        _ => return None,
    };
    let is_local = matches!(function[data.args[0]].op, Op::SlotAddress(_) | Op::Alloc(_));
    (is_local && access.width == Width::Word).then_some(((data.args[0], access.offset), ty))
}

/// The values that are used as more than the address of words that each have one type.
fn escaping(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, bool> {
    let mut escapes = function.value_map();
    let mut types = FxHashMap::default();
    for &block in cfg.order() {
        for inst in code(function, block) {
            let is_plain = word_access(function, inst)
                .is_some_and(|(word, ty)| *types.entry(word).or_insert(ty) == ty);
            function[inst].args[usize::from(is_plain)..]
                .iter()
                .for_each(|&arg| escapes[arg] = true);
        }
        function[block].terminator.uses().for_each(|value| escapes[value] = true);
    }
    escapes
}

/// Leaves all but the busiest slots in memory if there are so many, in so large a function, that
/// their live ranges could make every later step quadratic.
fn limit_promotion(function: &Function, cfg: &Cfg, escapes: &mut SecondaryMap<Value, bool>) {
    const MAX_SLOTS_TIMES_BLOCKS: usize = 1 << 18;
    const ALWAYS_PROMOTED: usize = 32;
    if function.slots.len() * cfg.order().len() <= MAX_SLOTS_TIMES_BLOCKS {
        return;
    }
    let loops = cfg.loops();
    let mut weights = SecondaryMap::<Value, u64>::new();
    for &block in cfg.order() {
        function
            .for_each_use(block, |value| weights[value] += 1 << (3 * loops.depth(block).min(8)));
    }
    let is_slot = |&value: &Value| matches!(function[value].op, Op::SlotAddress(_));
    let mut slots: Vec<_> =
        function.constants().filter(is_slot).filter(|&slot| !escapes[slot]).collect();
    slots.sort_by_key(|&slot| (Reverse(weights[slot]), slot));
    slots.iter().skip(ALWAYS_PROMOTED).for_each(|&slot| escapes[slot] = true);
}

/// The words to promote.
#[derive(Default)]
struct Words {
    variables: Vec<ssa::Variable>,
    /// The word that each load and store touches.
    touched: SecondaryMap<Value, Option<u32>>,
    /// The source variable that each word is.
    names: Vec<Option<VariableId>>,
}

impl Words {
    fn find(function: &Function, cfg: &Cfg, escapes: &SecondaryMap<Value, bool>) -> Words {
        let homes =
            function.variables.iter().filter_map(|(id, variable)| Some((variable.home?, id)));
        let names: FxHashMap<_, _> = homes.collect();
        let mut words = Words { touched: function.value_map(), ..Words::default() };
        let mut indices = FxHashMap::default();
        for &block in cfg.order() {
            for &inst in &function[block].insts {
                let Some((word, ty)) =
                    word_access(function, inst).filter(|((base, _), _)| !escapes[*base])
                else {
                    continue;
                };
                let index = *indices.entry(word).or_insert_with(|| {
                    words.variables.push(ssa::Variable::new(ty));
                    words.names.push(match function[word.0].op {
                        Op::SlotAddress(slot) => names.get(&(slot, word.1 as u32)).copied(),
                        _ => None,
                    });
                    words.variables.len() - 1
                });
                words.touched[inst] = Some(index as u32);
                if let Op::Store(_) = function[inst].op {
                    words.variables[index].assigned_in.push(block);
                }
            }
        }
        words
    }
}

fn rename(function: &mut Function, cfg: &Cfg, words: &Words) {
    let mut replacements = Replacements::default();
    let rewrite =
        |function: &mut Function, block: Block, merged: &[usize], scope: &mut ssa::Scope| {
            let old = std::mem::take(&mut function[block].insts);
            let mut insts = Vec::with_capacity(old.len());
            for &index in merged {
                if let Some(name) = words.names[index] {
                    let value = scope.get(function, index);
                    insts.push(function.add_value(Op::Bind(name), Type::Void, &[value], None));
                }
            }
            for inst in old {
                replacements.apply_to(function, inst);
                match words.touched[inst].map(|index| (index as usize, function[inst].args.get(1)))
                {
                    None => insts.push(inst),
                    Some((index, None)) => replacements.insert(inst, scope.get(function, index)),
                    Some((index, Some(&stored))) => {
                        scope.set(index, stored);
                        if let Some(name) = words.names[index] {
                            function[inst].op = Op::Bind(name);
                            function[inst].args = SmallVec::from_slice(&[stored]);
                            insts.push(inst);
                        }
                    }
                }
            }
            function[block].insts = insts;
            replacements.apply_to_end(function, block);
        };
    ssa::construct(function, cfg, &words.variables, rewrite);
}

/// Removes the slots that do not escape, and numbers the rest anew.
fn drop_slots(function: &mut Function, cfg: &Cfg, escapes: &SecondaryMap<Value, bool>) {
    let mut used = SecondaryMap::<Slot, bool>::new();
    for constant in function.constants() {
        if let Op::SlotAddress(slot) = function[constant].op {
            used[slot] = escapes[constant];
        }
    }
    if function.slots.keys().all(|slot| used[slot]) {
        return;
    }
    let mut kept = PrimaryMap::new();
    let numbers: PrimaryMap<Slot, Option<Slot>> =
        function.slots.iter().map(|(slot, &data)| used[slot].then(|| kept.push(data))).collect();
    function.slots = kept;
    for variable in function.variables.values_mut() {
        variable.home = variable.home.and_then(|(slot, offset)| Some((numbers[slot]?, offset)));
    }
    clear_unreachable(function, cfg);
    for &block in cfg.order() {
        for index in 0..function[block].insts.len() {
            let inst = function[block].insts[index];
            if let (Op::Bind(_), &[bound]) = (function[inst].op, &function[inst].args[..])
                && matches!(function[bound].op, Op::SlotAddress(slot) if !used[slot])
            {
                function[inst].args.clear();
            }
        }
    }
    function.map_ops(|op| match op {
        Op::SlotAddress(slot) => numbers[slot].map(Op::SlotAddress),
        _ => Some(op),
    });
}
