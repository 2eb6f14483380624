//! Puts a copy of a callee's body in place of a call.

use std::mem::take;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::ir::{
    Block, BlockData, Edge, Function, InlineId, InlinedCall, Op, Site, Slot, Terminator, Type,
    Value, Variable, VariableId,
};

/// Inlines each call for which `body` gives one.
pub fn splice_all<'a>(
    function: &mut Function,
    body: impl Fn(&Function, Value) -> Option<&'a Function>,
) {
    for block in function.blocks.keys() {
        if !function[block].insts.iter().any(|&inst| body(function, inst).is_some()) {
            continue;
        }
        let BlockData { params, insts, terminator, span, cold } = take(&mut function[block]);
        (function[block].params, function[block].cold) = (params, cold);
        let mut current = block;
        for inst in insts {
            match body(function, inst) {
                Some(callee) => current = splice(function, current, inst, callee),
                None => function[current].insts.push(inst),
            }
        }
        (function[current].terminator, function[current].span) = (terminator, span);
    }
}

/// Ends `from` with a jump to a copy of `callee`, and gives the block that the copy returns to.
/// The value of `call` becomes that block's parameter.
fn splice(function: &mut Function, from: Block, call: Value, callee: &Function) -> Block {
    let cfg = callee.cfg();
    let cold = function[from].cold;
    let mut blocks = cfg.block_map::<Option<Block>>();
    cfg.order().iter().for_each(|&block| blocks[block] = Some(function.add_block()));
    let copy_of = |block: Block| blocks[block].expect("a successor is reachable");
    let after = function.add_block();
    function[after].cold = cold;
    let args = take(&mut function[call].args);
    function[from].terminator = Terminator::Jump(Edge { block: copy_of(callee.entry()), args });
    if function[call].ty != Type::Void {
        function[call].op = Op::Param;
        function[after].params.push(call);
        function.param_ranges.insert(call, callee.range);
    }

    let slots: PrimaryMap<Slot, Slot> =
        callee.slots.values().map(|&slot| function.slots.push(slot)).collect();
    let origin = Origin::add(function, callee, function[call].span, &slots);
    let mut import = Import { callee, slots, origin, values: callee.value_map() };
    for &block in cfg.order() {
        let mut copy = import.block(function, block);
        copy.cold |= cold;
        copy.terminator.edges_mut().iter_mut().for_each(|edge| edge.block = copy_of(edge.block));
        if let Terminator::Return(result) = copy.terminator {
            copy.terminator = Terminator::Jump(Edge::new(after, result.as_slice()));
        }
        function[copy_of(block)] = copy;
    }
    after
}

/// Brings a callee's values into a caller.
struct Import<'a> {
    callee: &'a Function,
    slots: PrimaryMap<Slot, Slot>,
    origin: Origin,
    values: SecondaryMap<Value, Option<Value>>,
}

impl Import<'_> {
    /// A copy of one of the callee's blocks, whose edges still name the callee's.
    fn block(&mut self, function: &mut Function, block: Block) -> BlockData {
        let mut copy = self.callee[block].clone();
        for value in copy.params.iter_mut().chain(&mut copy.insts) {
            *value = self.define(function, *value);
        }
        copy.terminator.map_uses(|value| self.operand(function, value));
        BlockData { span: self.origin.site(copy.span), ..copy }
    }

    fn define(&mut self, function: &mut Function, value: Value) -> Value {
        let mut inst = self.callee[value].clone();
        inst.span = self.origin.site(inst.span);
        match &mut inst.op {
            Op::Bind(variable) => *variable = self.origin.variable(*variable),
            // A parameter that was once a call still has that call's span.
            Op::Param => inst.span = None,
            _ => {}
        }
        inst.args.iter_mut().for_each(|arg| *arg = self.operand(function, *arg));
        let copy = function.values.push(inst);
        if function[copy].op == Op::Param
            && let Some(&range) = self.callee.param_ranges.get(&value)
        {
            function.param_ranges.insert(copy, range);
        }
        *self.values[value].insert(copy)
    }

    fn operand(&self, function: &mut Function, value: Value) -> Value {
        self.values[value].unwrap_or_else(|| match self.callee[value].op {
            Op::SlotAddress(slot) => {
                function.constant(Op::SlotAddress(self.slots[slot]), Type::Ref)
            }
            op => function.constant(op, self.callee[value].ty),
        })
    }
}

/// Tells a debugger which call some inlined code came from.
struct Origin {
    /// Where the call was.
    site: Option<Site>,
    /// The call that the callee's own code belongs to.
    call: Option<InlineId>,
    /// The new numbers of the callee's first inlined call and first variable.
    first_call: u32,
    first_variable: u32,
}

impl Origin {
    /// Gives `function` a record of the call, and `callee`'s records and variables.
    fn add(
        function: &mut Function,
        callee: &Function,
        site: Option<Site>,
        slots: &PrimaryMap<Slot, Slot>,
    ) -> Origin {
        let call = match callee.source_name.clone().zip(site) {
            Some((name, site)) => Some(function.inlined.push(InlinedCall { name, site })),
            None => site.and_then(|site| site.call),
        };
        let (first_call, first_variable) =
            (function.inlined.len() as u32, function.variables.len() as u32);
        let origin = Origin { site, call, first_call, first_variable };
        for inner in callee.inlined.values() {
            let site = Site { call: origin.call(inner.site.call), ..inner.site };
            function.inlined.push(InlinedCall { site, ..inner.clone() });
        }
        for variable in callee.variables.values() {
            let home = variable.home.map(|(slot, offset)| (slots[slot], offset));
            function.variables.push(Variable {
                home,
                call: origin.call(variable.call),
                ..variable.clone()
            });
        }
        origin
    }

    fn call(&self, inner: Option<InlineId>) -> Option<InlineId> {
        inner.map(|inner| InlineId::from_u32(self.first_call + inner.as_u32())).or(self.call)
    }

    fn site(&self, inner: Option<Site>) -> Option<Site> {
        inner.map(|site| Site { call: self.call(site.call), ..site }).or(self.site)
    }

    fn variable(&self, inner: VariableId) -> VariableId {
        VariableId::from_u32(self.first_variable + inner.as_u32())
    }
}
