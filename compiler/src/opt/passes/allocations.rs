//! Delays an allocation, with the stores that fill the new object, until the object is needed.
//!
//! A constructor stores default values, which the program then often overwrites. Once all those
//! stores stand together, only the last one to each field is kept.
//!
//! ```text
//! node = alloc 8                      value = call @next()
//! store node[4], 0                    node = alloc 8
//! value = call @next()        =>      store node[4], value
//! store node[4], value                return node
//! return node
//! ```

use crate::ir::{Block, Callee, Function, Op, Type, Value};
use crate::opt::Scope;

/// How many objects may wait at once, and how many instructions for each.
const MAX_OBJECTS: usize = 8;
const MAX_WAITING: usize = 32;

pub const PASS: Scope = Scope::Function(|function, _| run(function));

fn run(function: &mut Function) {
    for block in function.blocks.keys() {
        if function[block].insts.iter().any(|&inst| is_plain_allocation(function, inst)) {
            let mut delayer = Delayer { function, block, waiting: Vec::new() };
            for inst in std::mem::take(&mut delayer.function[block].insts) {
                delayer.visit(inst);
            }
            delayer.release(|_, _| true);
        }
    }
}

fn is_plain_allocation(function: &Function, inst: Value) -> bool {
    matches!(function[inst].op, Op::Alloc(_))
        && function[inst].args.iter().all(|&arg| function[arg].op.floats())
}

/// Rebuilds one block.
struct Delayer<'a> {
    function: &'a mut Function,
    block: Block,
    /// For each delayed object, its allocation and then the stores and binds that name it.
    waiting: Vec<Vec<Value>>,
}

impl Delayer<'_> {
    fn visit(&mut self, inst: Value) {
        let (op, args) = (self.function[inst].op, self.function[inst].args.clone());
        if is_plain_allocation(self.function, inst) {
            let is_full = self.waiting.len() == MAX_OBJECTS;
            self.release(|_, _| is_full);
            return self.waiting.push(vec![inst]);
        }
        // The address of a store and the operand of a bind are the uses that can wait.
        let can_wait = matches!(op, Op::Store(_) | Op::Bind(_));
        let owner = args.first().copied().filter(|_| can_wait);
        let is_call = matches!(op, Op::Call(Callee::Function(_) | Callee::Indirect));
        self.release(|function, group| {
            let is_used = args.contains(&group[0]) && owner != Some(group[0]);
            is_used || group.len() == MAX_WAITING || is_call && held_values(function, group) > 1
        });

        let function = &mut *self.function;
        for group in &mut self.waiting {
            // A later bind of a variable, or store to a field, replaces one that is waiting.
            if matches!(op, Op::Bind(_)) || owner == Some(group[0]) {
                group.retain(|&earlier| function[earlier].op != op);
            }
        }
        match self.waiting.iter_mut().find(|group| Some(group[0]) == owner) {
            None => function[self.block].insts.push(inst),
            Some(group) => {
                group.push(inst);
                function.is_cleaned_up = false;
                if let Op::Bind(_) = op {
                    let optimized_out = function.add_value(op, Type::Void, &[], None);
                    function[self.block].insts.push(optimized_out);
                }
            }
        }
    }

    /// Allocates and fills each waiting object that `is_due`.
    fn release(&mut self, is_due: impl Fn(&Function, &[Value]) -> bool) {
        self.waiting.retain(|group| {
            let is_due = is_due(self.function, group);
            if is_due {
                self.function[self.block].insts.extend(group);
            }
            !is_due
        });
    }
}

/// How many computed values the stores of `group` hold. Each must be saved across a call.
fn held_values(function: &Function, group: &[Value]) -> usize {
    let stored = group.iter().filter_map(|&inst| function[inst].args.get(1));
    stored.filter(|&&value| !function[value].op.floats()).count()
}
