//! Writing a region as a Cranelift function, with the guest's registers as its variables.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, JumpTableData, MemFlagsData, SigRef, Value};
use cranelift_frontend::{FunctionBuilder, Variable};
use rvkit_isa::semantics::{self, Effect, Inputs, Width};
use rvkit_isa::{Class, Inst, Reg, RegSet};

use super::abi::{self, PASSED, Scratch, Stubs};
use super::cache::{HostCode, Table};
use super::flow::Flow;
use super::region::{Kind, NodeId, Region, Target, knob};
use super::words::{Test, Word, Words};

/// A computed jump with more targets than this goes through a table, if they lie close enough.
const MAX_COMPARED_TARGETS: usize = 3;
const MAX_JUMP_TABLE_SPAN: u32 = 4 * 4096;

/// A guest access may fault, so it must happen even if its result is unused.
const GUEST: MemFlagsData = MemFlagsData::new();
const TRUSTED: MemFlagsData = MemFlagsData::trusted();

pub(super) fn lower(
    builder: &mut FunctionBuilder<'_>,
    region: &Region,
    table: &mut Table,
    stubs: Stubs,
) {
    let flow = Flow::of(region);
    builder.func.signature = abi::signature();
    // A register that is used as an address is kept zero-extended.
    let accesses = region.nodes.iter().filter_map(|node| node.inst());
    let accesses = accesses.filter(|inst| matches!(inst.op.class(), Class::Load | Class::Store));
    let mut wide: RegSet = accesses.map(|inst| inst.rs1).collect();
    if knob("RV_WIDE", 1) == 0 {
        wide = RegSet::EMPTY;
    }
    let register_type = |index| if wide.contains(Reg::new(index as u32)) { I64 } else { I32 };
    Lowering {
        signature: builder.import_signature(abi::signature()),
        registers: std::array::from_fn(|index| builder.declare_var(register_type(index))),
        wide,
        base: builder.declare_var(I64),
        fuel: builder.declare_var(I64),
        target: builder.declare_var(I32),
        blocks: vec![None; region.nodes.len()],
        waiting: flow.predecessors.clone(),
        cold: vec![false; region.nodes.len()],
        leave: None,
        unwind: None,
        builder,
        region,
        flow: &flow,
        table,
        stubs,
    }
    .function();
}

struct Lowering<'a, 'f> {
    builder: &'a mut FunctionBuilder<'f>,
    region: &'a Region,
    flow: &'a Flow,
    table: &'a mut Table,
    stubs: Stubs,
    signature: SigRef,
    registers: [Variable; 32],
    wide: RegSet,
    base: Variable,
    fuel: Variable,
    /// Where the last `jalr` led.
    target: Variable,
    /// The block that starts at each node, once something jumps there.
    blocks: Vec<Option<Block>>,
    /// How many edges into each node are yet to be written.
    waiting: Vec<u32>,
    cold: Vec<bool>,
    /// The shared block that jumps to the function that is its parameter.
    leave: Option<Block>,
    /// The shared block that returns the pc that is its parameter.
    unwind: Option<Block>,
}

impl<'f> Lowering<'_, 'f> {
    fn function(mut self) {
        let state = abi::begin(self.builder);
        self.set_state(&state);
        self.check_on_entry();
        self.load_registers(self.flow.live[0]);
        self.jump(0, 0);
        for &first in &self.flow.order {
            let Some(block) = self.blocks[first] else { continue };
            self.builder.switch_to_block(block);
            let mut id = first;
            while let Some(next) = self.node(id) {
                let owed = self.owed_after(id);
                if self.flow.predecessors[next] > 1 || owed != self.flow.uncounted[next] {
                    self.jump(next, owed);
                    break;
                }
                self.cold[next] |= self.cold[id];
                id = next;
            }
        }
        self.shared_blocks();
    }

    /// Recursion and jumps between regions make cycles too, and recursion takes the host's stack.
    fn check_on_entry(&mut self) {
        let kinds = || self.region.nodes.iter().map(|node| &node.kind);
        let calls = kinds().any(|kind| matches!(kind, Kind::Call { .. }));
        if !calls
            && !kinds().any(|kind| matches!(kind, Kind::Jump(_) | Kind::Miss(Target::Computed)))
        {
            return;
        }
        let out = self.cold_block();
        let fuel = self.builder.use_var(self.fuel);
        let is_spent = self.builder.ins().icmp_imm_s(IntCC::SignedLessThan, fuel, 0);
        self.leave_if(is_spent, out);
        if calls {
            let limit = self.load_scratch(I64, Scratch::STACK_LIMIT);
            let stack = self.builder.ins().get_stack_pointer(I64);
            let is_deep = self.builder.ins().icmp(IntCC::UnsignedLessThan, stack, limit);
            self.leave_if(is_deep, out);
        }
        let body = self.builder.create_block();
        self.builder.ins().jump(body, &[]);
        self.enter_sealed(out);
        self.store_scratch(Word::Constant(self.region.entry), Scratch::PC);
        let resume = self.address_of(self.stubs.resume);
        self.leave_for(resume);
        self.enter_sealed(body);
    }

    /// Writes one node. If it falls into a single successor, that is returned.
    fn node(&mut self, id: NodeId) -> Option<NodeId> {
        let node = &self.region.nodes[id];
        match node.kind {
            Kind::Plain(inst) => {
                self.instruction(inst, node.pc);
                return Some(node.next[0]);
            }
            Kind::Branch(inst, counts) => {
                let Effect::Branch { taken, .. } = self.effect(inst, node.pc) else {
                    unreachable!("the region found a branch here")
                };
                let taken = match taken {
                    Test::Value(taken) => taken,
                    Test::Constant(taken) => self.narrow(Word::Constant(taken.into())),
                };
                let ratio = knob("RV_COLD", 32) as u32;
                let is_rare =
                    |slot: usize| (u32::from(counts[slot]) + 1) * ratio < counts[1 - slot].into();
                self.branch(id, taken, [0, 1], [is_rare(0), is_rare(1)]);
            }
            Kind::CheckFuel => {
                let fuel = self.builder.use_var(self.fuel);
                let is_left =
                    self.builder.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, fuel, 0);
                self.branch(id, is_left, [0, 1], [false, true]);
            }
            Kind::GuardStore(inst) => {
                let Effect::Store { address, .. } = self.effect(inst, node.pc) else {
                    unreachable!("the region found a store here")
                };
                let address = self.narrow(address);
                let start = self.load_scratch(I32, Scratch::GUARDED_START);
                let len = self.load_scratch(I32, Scratch::GUARDED_LEN);
                let offset = self.builder.ins().isub(address, start);
                let hits = self.builder.ins().icmp(IntCC::UnsignedLessThan, offset, len);
                self.branch(id, hits, [1, 0], [true, false]);
            }
            Kind::Switch(ref addresses) => self.switch(id, addresses),
            Kind::Call { target, link } => {
                self.hand_over(id, Some(target));
                let callee = self.look_up(node.pc, target);
                return Some(self.call(id, callee, link));
            }
            Kind::Interpret => {
                self.hand_over(id, Some(Target::Fixed));
                let step = self.address_of(self.stubs.step);
                return Some(self.call(id, step, node.pc.wrapping_add(4)));
            }
            Kind::Return => {
                self.hand_over(id, None);
                let pc = self.builder.use_var(self.target);
                self.return_to(pc);
            }
            Kind::Jump(target) | Kind::Miss(target @ Target::Computed) => {
                self.hand_over(id, Some(target));
                let code = self.look_up(node.pc, target);
                self.leave_for(code);
            }
            Kind::Miss(Target::Fixed) | Kind::Yield => {
                self.hand_over(id, Some(Target::Fixed));
                let resume = self.address_of(self.stubs.resume);
                self.leave_for(resume);
            }
        }
        None
    }

    fn effect(&mut self, inst: Inst, pc: u32) -> Effect<Word, Test> {
        let reads = inst.reads();
        let [rs1, rs2] = [inst.rs1, inst.rs2]
            .map(|reg| if reads.contains(reg) { self.read(reg) } else { Word::Constant(0) });
        let (imm, pc) = (Word::Constant(inst.imm as u32), Word::Constant(pc));
        semantics::effect(&mut Words(self.builder), inst.op, Inputs { rs1, rs2, imm, pc })
    }

    fn instruction(&mut self, inst: Inst, pc: u32) {
        match self.effect(inst, pc) {
            Effect::Write(word) => self.write(inst.rd, word),
            Effect::Load { address, width, signed } => {
                let (host, offset) = self.host_address(address);
                let wide = self.wide.contains(inst.rd);
                let (ins, ty) = (self.builder.ins(), if wide { I64 } else { I32 });
                let value = match (width, signed) {
                    (Width::Byte, true) => ins.sload8(I32, GUEST, host, offset),
                    (Width::Half, true) => ins.sload16(I32, GUEST, host, offset),
                    (Width::Byte, false) => ins.uload8(ty, GUEST, host, offset),
                    (Width::Half, false) => ins.uload16(ty, GUEST, host, offset),
                    (Width::Word, _) if wide => ins.uload32(GUEST, host, offset),
                    (Width::Word, _) => ins.load(I32, GUEST, host, offset),
                };
                self.write(inst.rd, Word::Sum(value, 0));
            }
            Effect::Store { address, width, value } => {
                let (host, offset) = self.host_address(address);
                let value = self.narrow(value);
                match width {
                    Width::Byte => self.builder.ins().istore8(GUEST, value, host, offset),
                    Width::Half => self.builder.ins().istore16(GUEST, value, host, offset),
                    Width::Word => self.builder.ins().store(GUEST, value, host, offset),
                };
            }
            Effect::Jump { target, link } => {
                let target = self.narrow(target);
                self.builder.def_var(self.target, target);
                self.write(inst.rd, link);
            }
            // The region leaves only fences here.
            Effect::Branch { .. } | Effect::System(_) => {}
        }
    }

    /// The offset is not wrapped at 4 GiB. Where that matters the access hits a guard page, and in
    /// the guest it would hit the first or last page, which flat memory never maps.
    fn host_address(&mut self, address: Word) -> (Value, i32) {
        let base = self.builder.use_var(self.base);
        let (index, offset) = match address {
            Word::Constant(address) if address <= i32::MAX as u32 => return (base, address as i32),
            Word::Sum(value, offset @ -2048..2048) => (Word::Sum(value, 0), offset),
            _ => (address, 0),
        };
        let index = Words(self.builder).wide(index);
        (self.builder.ins().iadd(base, index), offset)
    }

    fn switch(&mut self, id: NodeId, addresses: &[u32]) {
        let target = self.builder.use_var(self.target);
        let is_rare = |slot: usize| {
            slot == addresses.len()
                && !matches!(
                    self.region.nodes[self.region.nodes[id].next[slot]].kind,
                    Kind::Call { .. }
                )
        };
        let rare: Vec<_> = (0..=addresses.len()).map(is_rare).collect();
        let edges: Vec<_> =
            (0..=addresses.len()).map(|slot| self.edge(id, slot, rare[slot])).collect();
        let otherwise = edges[addresses.len()].block;
        let low = addresses.iter().copied().min().unwrap_or(0);
        let span = addresses.iter().map(|address| address - low).max().unwrap_or(0);
        let aligned = addresses.iter().all(|address| address.is_multiple_of(4));
        if addresses.len() > MAX_COMPARED_TARGETS && span < MAX_JUMP_TABLE_SPAN && aligned {
            // Every other slot of the table shares one block, rather than an edge each.
            let mut slots = vec![otherwise; span as usize / 4 + 1];
            for (address, edge) in addresses.iter().zip(&edges) {
                slots[(address - low) as usize / 4] = edge.block;
            }
            let dfg = &mut self.builder.func.dfg;
            let slots: Vec<_> = slots.into_iter().map(|to| dfg.block_call(to, &[])).collect();
            let table = JumpTableData::new(dfg.block_call(otherwise, &[]), &slots);
            let table = self.builder.create_jump_table(table);
            let offset = self.narrow(Word::Sum(target, (low as i32).wrapping_neg()));
            let index = self.builder.ins().rotr_imm_u(offset, 2);
            self.builder.ins().br_table(index, table);
        } else {
            for (&address, edge) in addresses.iter().zip(&edges) {
                let address = self.narrow(Word::Constant(address));
                let matches = self.builder.ins().icmp(IntCC::Equal, target, address);
                self.leave_if(matches, edge.block);
            }
            self.builder.ins().jump(otherwise, &[]);
        }
        edges.into_iter().for_each(|edge| self.finish_edge(edge));
    }

    /// Calls `callee`, goes on only if it returns to `link`, and gives the node that follows.
    fn call(&mut self, id: NodeId, callee: Value, link: u32) -> NodeId {
        let state = self.state();
        let call = self.builder.ins().call_indirect(self.signature, callee, &state);
        let results = self.builder.inst_results(call).to_vec();
        self.set_state(&results[1..]);
        let link = self.narrow(Word::Constant(link));
        let is_elsewhere = self.builder.ins().icmp(IntCC::NotEqual, results[0], link);
        let unwind = *self.unwind.get_or_insert_with(|| shared_block(self.builder, I32));
        let back = self.builder.create_block();
        self.builder.ins().brif(is_elsewhere, unwind, &[results[0].into()], back, &[]);
        self.enter_sealed(back);
        let next = self.region.nodes[id].next[0];
        self.load_registers(self.flow.live[next]);
        next
    }

    /// The function for a guest address, which is the `resume` stub if there is no other.
    fn look_up(&mut self, pc: u32, target: Target) -> Value {
        if target == Target::Fixed {
            self.table.set(pc, self.table.get(pc).unwrap_or(self.stubs.resume));
            let cell = self.builder.ins().iconst(I64, self.table.cell(pc).addr() as i64);
            return self.builder.ins().load(I64, TRUSTED, cell, 0);
        }
        let pc = self.builder.use_var(self.target);
        let pc = self.builder.ins().uextend(I64, pc);
        let offset = self.builder.ins().ishl_imm_u(pc, i64::from(Table::SCALE.ilog2()));
        let cell = self.builder.ins().iadd_imm_s(offset, self.table.cell(0).addr() as i64);
        let code = self.builder.ins().load(I64, TRUSTED, cell, 0);
        let resume = self.address_of(self.stubs.resume);
        self.builder.ins().select(code, code, resume)
    }

    /// Brings the fuel and the scratch page up to date, with the pc that control goes to.
    fn hand_over(&mut self, id: NodeId, target: Option<Target>) {
        self.burn(self.flow.uncounted[id]);
        for reg in self.flow.dirty[id].iter() {
            let word = self.read(reg);
            self.store_scratch(word, Scratch::register(reg));
        }
        let node = &self.region.nodes[id];
        if let Kind::Miss(_) = node.kind {
            self.store_scratch(Word::Constant(self.region.entry), Scratch::MISSED_FROM);
        }
        let pc = match target {
            None => return,
            Some(Target::Fixed) => Word::Constant(node.pc),
            Some(Target::Computed) => Word::Sum(self.builder.use_var(self.target), 0),
        };
        self.store_scratch(pc, Scratch::PC);
    }

    fn leave_for(&mut self, code: Value) {
        let leave = *self.leave.get_or_insert_with(|| shared_block(self.builder, I64));
        self.builder.ins().jump(leave, &[code.into()]);
    }

    fn return_to(&mut self, pc: Value) {
        let results: Vec<_> = [pc].into_iter().chain(self.state()).collect();
        self.builder.ins().return_(&results);
    }

    fn shared_blocks(&mut self) {
        if let Some(leave) = self.leave {
            self.enter_sealed(leave);
            let (code, state) = (self.builder.block_params(leave)[0], self.state());
            self.builder.ins().return_call_indirect(self.signature, code, &state);
        }
        if let Some(unwind) = self.unwind {
            self.enter_sealed(unwind);
            self.return_to(self.builder.block_params(unwind)[0]);
        }
    }
}

/// An edge out of a node with several. If fuel must be counted on it, it has a block of its own.
struct Edge {
    block: Block,
    to: NodeId,
    owed: i64,
    has_own_block: bool,
}

/// Edges, and the fuel that is counted on them.
impl Lowering<'_, '_> {
    /// The instructions that are uncounted on leaving a node.
    fn owed_after(&self, id: NodeId) -> i64 {
        let node = &self.region.nodes[id];
        if node.hands_over() { 0 } else { self.flow.uncounted[id] + node.weight() }
    }

    fn burn(&mut self, instructions: i64) {
        if instructions != 0 {
            let fuel = self.builder.use_var(self.fuel);
            let fuel = self.builder.ins().iadd_imm_s(fuel, -instructions);
            self.builder.def_var(self.fuel, fuel);
        }
    }

    fn block_at(&mut self, id: NodeId) -> Block {
        *self.blocks[id].get_or_insert_with(|| self.builder.create_block())
    }

    fn jump(&mut self, to: NodeId, owed: i64) {
        self.burn(owed - self.flow.uncounted[to]);
        let block = self.block_at(to);
        self.builder.ins().jump(block, &[]);
        self.arrived(to);
    }

    /// Seals a node's block as soon as it can be, which spares Cranelift needless parameters.
    fn arrived(&mut self, to: NodeId) {
        self.waiting[to] -= 1;
        if let (0, Some(block)) = (self.waiting[to], self.blocks[to]) {
            self.builder.seal_block(block);
        }
    }

    /// Goes to successor `slots[0]` if `test` holds, and otherwise to `slots[1]`.
    fn branch(&mut self, id: NodeId, test: Value, slots: [usize; 2], rare: [bool; 2]) {
        let edges = [0, 1].map(|arm| self.edge(id, slots[arm], rare[arm]));
        self.builder.ins().brif(test, edges[0].block, &[], edges[1].block, &[]);
        edges.into_iter().for_each(|edge| self.finish_edge(edge));
    }

    fn edge(&mut self, from: NodeId, slot: usize, is_rare: bool) -> Edge {
        let (to, owed) = (self.region.nodes[from].next[slot], self.owed_after(from));
        let has_own_block = owed != self.flow.uncounted[to];
        let block = if has_own_block { self.builder.create_block() } else { self.block_at(to) };
        let is_exit = matches!(self.region.nodes[to].kind, Kind::Miss(_));
        let is_alone = self.flow.predecessors[to] == 1;
        if is_exit || (is_rare || self.cold[from]) && (has_own_block || is_alone) {
            self.builder.set_cold_block(block);
            self.cold[to] = is_alone;
        }
        Edge { block, to, owed, has_own_block }
    }

    fn finish_edge(&mut self, edge: Edge) {
        if edge.has_own_block {
            self.enter_sealed(edge.block);
            self.jump(edge.to, edge.owed);
        } else {
            self.arrived(edge.to);
        }
    }

    /// Goes to `block` if `test` holds, and otherwise on.
    fn leave_if(&mut self, test: Value, block: Block) {
        let on = self.builder.create_block();
        self.builder.ins().brif(test, block, &[], on, &[]);
        self.enter_sealed(on);
    }

    fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    fn enter_sealed(&mut self, block: Block) {
        self.builder.seal_block(block);
        self.builder.switch_to_block(block);
    }
}

/// The guest's registers.
impl Lowering<'_, '_> {
    fn read(&mut self, reg: Reg) -> Word {
        let value = self.builder.use_var(self.registers[reg.index()]);
        Words(self.builder).of(value)
    }

    fn write(&mut self, reg: Reg, word: Word) {
        if reg != Reg::ZERO {
            let mut words = Words(self.builder);
            let value = if self.wide.contains(reg) { words.wide(word) } else { words.narrow(word) };
            self.builder.def_var(self.registers[reg.index()], value);
        }
    }

    fn narrow(&mut self, word: Word) -> Value {
        Words(self.builder).narrow(word)
    }

    fn load_registers(&mut self, registers: RegSet) {
        for reg in registers.iter() {
            let value = self.load_scratch(I32, Scratch::register(reg));
            self.write(reg, Word::Sum(value, 0));
        }
    }

    /// What a translated function is passed.
    fn state(&mut self) -> Vec<Value> {
        let mut state = vec![self.builder.use_var(self.base), self.builder.use_var(self.fuel)];
        for reg in PASSED.iter() {
            let word = self.read(reg);
            state.push(self.narrow(word));
        }
        state
    }

    fn set_state(&mut self, state: &[Value]) {
        self.builder.def_var(self.base, state[0]);
        self.builder.def_var(self.fuel, state[1]);
        for (reg, &value) in PASSED.iter().zip(&state[2..]) {
            self.write(reg, Word::Sum(value, 0));
        }
    }

    fn load_scratch(&mut self, ty: cranelift_codegen::ir::Type, offset: i32) -> Value {
        let base = self.builder.use_var(self.base);
        self.builder.ins().load(ty, TRUSTED, base, offset)
    }

    fn store_scratch(&mut self, word: Word, offset: i32) {
        let (value, base) = (self.narrow(word), self.builder.use_var(self.base));
        self.builder.ins().store(TRUSTED, value, base, offset);
    }

    fn address_of(&mut self, code: HostCode) -> Value {
        self.builder.ins().iconst(I64, code.address())
    }
}

fn shared_block(
    builder: &mut FunctionBuilder<'_>,
    parameter: cranelift_codegen::ir::Type,
) -> Block {
    let block = builder.create_block();
    builder.append_block_param(block, parameter);
    builder.set_cold_block(block);
    block
}
