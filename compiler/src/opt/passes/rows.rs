//! Passes the index of a table's row in place of its address, to every parameter and from every
//! function that only ever gets such addresses. One-character strings then travel as integers.
//!
//! ```text
//! call @f(row @_chars, 4, code)    =>    call @f(code)
//! f(c: ref): ...                         f(i: int): c = row @_chars, 4, i
//! ```

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use crate::ir::{
    Callee, FuncId, Function, Inst, Module, Op, Range, Table, Terminator, Type, Value,
};
use crate::opt::analysis::calls::{CallGraph, instructions};
use crate::opt::{Options, Scope};

/// A parameter of a block, or with `None` a function's result.
type Receiver = (FuncId, Option<Value>);

pub const PASS: Scope = Scope::Module(run);

fn run(module: &mut Module, _: &Options) {
    let mut tables = Vec::new();
    for function in module.functions.values() {
        for inst in instructions(function) {
            match function[inst].op {
                Op::Row(table) if !tables.contains(&table) => tables.push(table),
                _ => {}
            }
        }
    }
    for table in tables {
        let receivers = receivers_of_rows(module, table);
        if receivers.is_empty() {
            continue;
        }
        let params = module.functions.values().map(|function| function.params().to_vec()).collect();
        let conversion = Conversion { table, receivers, params };
        module.functions.iter_mut().for_each(|(id, function)| conversion.apply(id, function));
    }
}

/// The parameters and results that only ever get rows of `table`.
fn receivers_of_rows(module: &Module, table: Table) -> FxHashSet<Receiver> {
    let calls = CallGraph::new(module);
    let mut receivers = FxHashSet::default();
    let mut flows = FxHashMap::<Receiver, Vec<Receiver>>::default();
    let mut disqualified = Vec::new();
    for (id, function) in module.functions.iter() {
        let mut flow = |value: Value, to: Receiver| {
            if function[value].ty != Type::Ref {
                return;
            }
            receivers.insert(to);
            match function[value].op {
                Op::Row(own) if own == table => {}
                Op::Address(symbol, offset) if table.index_at(symbol, offset).is_some() => {}
                Op::Param => flows.entry((id, Some(value))).or_default().push(to),
                Op::Call(Callee::Function(callee)) => {
                    flows.entry((callee, None)).or_default().push(to)
                }
                _ => disqualified.push(to),
            }
        };
        for call in instructions(function) {
            if let Op::Call(Callee::Function(callee)) = function[call].op {
                let pairs = function[call].args.iter().zip(module[callee].params());
                pairs.for_each(|(&arg, &param)| flow(arg, (callee, Some(param))));
            }
        }
        for block in function.blocks.values() {
            if let Terminator::Return(Some(value)) = block.terminator {
                flow(value, (id, None));
            }
            for edge in block.terminator.edges() {
                let pairs = edge.args.iter().zip(&function[edge.block].params);
                pairs.for_each(|(&arg, &param)| flow(arg, (id, Some(param))));
            }
        }
        if calls.is_address_taken(id) || module.entry == Some(id) {
            disqualified.extend(
                function.params().iter().map(|&param| (id, Some(param))).chain([(id, None)]),
            );
        }
    }
    // A receiver that gets no value is not converted, so what it passes on is no row either.
    disqualified.extend(flows.keys().filter(|receiver| !receivers.contains(receiver)));
    while let Some(receiver) = disqualified.pop() {
        receivers.remove(&receiver);
        disqualified.extend(flows.remove(&receiver).unwrap_or_default());
    }
    receivers
}

struct Conversion {
    table: Table,
    receivers: FxHashSet<Receiver>,
    /// Each function's parameters before the conversion.
    params: PrimaryMap<FuncId, Vec<Value>>,
}

impl Conversion {
    fn apply(&self, id: FuncId, function: &mut Function) {
        let converted = self.receive_indices(id, function);
        let index = |function: &mut Function, row| {
            function.is_cleaned_up = false;
            function.row_index(self.table, row).expect("only rows arrive")
        };
        for call in instructions(function).collect::<Vec<_>>() {
            let Op::Call(Callee::Function(callee)) = function[call].op else { continue };
            for (position, &param) in self.params[callee].iter().enumerate() {
                if self.receivers.contains(&(callee, Some(param))) {
                    function[call].args[position] = index(function, function[call].args[position]);
                }
            }
        }
        let returns_index = self.receivers.contains(&(id, None));
        for block in function.blocks.keys() {
            let mut terminator = std::mem::take(&mut function[block].terminator);
            if returns_index && let Terminator::Return(Some(value)) = &mut terminator {
                *value = index(function, *value);
            }
            for edge in terminator.edges_mut() {
                for (position, arg) in edge.args.iter_mut().enumerate() {
                    if converted[function[edge.block].params[position]] {
                        *arg = index(function, *arg);
                    }
                }
            }
            function[block].terminator = terminator;
        }
        if returns_index {
            (function.result, function.range, function.debug_result) =
                (Type::Int, Range::ANY, None);
        }
    }

    /// Makes parameters and calls give indices, from which their old values are computed. Tells
    /// which values are those indices.
    fn receive_indices(&self, id: FuncId, function: &mut Function) -> SecondaryMap<Value, bool> {
        let mut is_index = SecondaryMap::new();
        let mut split = |function: &mut Function, row: Value| {
            let Inst { op, args, span, .. } = function[row].clone();
            let index = function.add_value(op, Type::Int, &args, span);
            is_index[index] = true;
            (function[row].op, function[row].args) = (Op::Row(self.table), smallvec![index]);
            index
        };
        for block in function.blocks.keys() {
            let old = std::mem::take(&mut function[block].insts);
            for position in 0..function[block].params.len() {
                let param = function[block].params[position];
                if self.receivers.contains(&(id, Some(param))) {
                    function[block].params[position] = split(function, param);
                    function[block].insts.push(param);
                }
            }
            for inst in old {
                if let Op::Call(Callee::Function(callee)) = function[inst].op
                    && self.receivers.contains(&(callee, None))
                {
                    let call = split(function, inst);
                    function[block].insts.push(call);
                }
                function[block].insts.push(inst);
            }
        }
        is_index
    }
}
