//! The way that front ends write functions.
//!
//! A local variable is a stack slot, where an unoptimized build leaves it for the debugger. The
//! optimizer's first pass turns such slots into SSA values.

use rvkit_source::Span;

use super::{
    Access, BinOp, Block, Callee, ClassId, Edge, FuncId, Function, GlobalId, InlineId, Op,
    RoutineId, Site, Slot, SlotData, Symbol, Table, Terminator, Type, Value, Variable,
};

/// Appends instructions to a function. It borrows nothing, so the module can grow meanwhile.
///
/// After a terminator, instructions go to a block that nothing reaches, until
/// [`Builder::switch_to`].
#[derive(Debug)]
pub struct Builder {
    pub function: Function,
    /// The place in the source that new instructions are given.
    pub span: Option<Span>,
    call: Option<InlineId>,
    current: Option<Block>,
}

impl Builder {
    /// Starts at the entry of `function`.
    pub fn new(function: Function) -> Builder {
        Builder { current: Some(function.entry()), span: function.span, call: None, function }
    }

    /// The function, in which a block that was never ended counts as unreachable.
    pub fn finish(self) -> Function {
        self.function
    }

    /// Lends a finished function to a builder.
    pub fn edit<T>(function: &mut Function, edit: impl FnOnce(&mut Builder) -> T) -> T {
        let mut builder = Builder::new(function.take());
        let result = edit(&mut builder);
        *function = builder.finish();
        result
    }

    /// The function's parameter numbered `index`.
    pub fn param(&self, index: usize) -> Value {
        self.function.params()[index]
    }

    /// A new block.
    pub fn block(&mut self) -> Block {
        self.function.add_block()
    }

    /// A new block that seldom runs.
    pub fn cold_block(&mut self) -> Block {
        let block = self.block();
        self.function[block].cold = true;
        block
    }

    /// A new block with one parameter, for the value of a conditional expression.
    pub fn join_block(&mut self, ty: Type) -> (Block, Value) {
        let block = self.block();
        (block, self.function.add_param(block, ty))
    }

    /// Goes on in `block`.
    pub fn switch_to(&mut self, block: Block) {
        self.current = Some(block);
    }

    /// A slot of `size` bytes: an array, or variables that other functions reach by address.
    pub fn slot(&mut self, size: u32) -> Slot {
        self.function.slots.push(SlotData { size })
    }

    /// Tells the debugger that `variable` lives at `offset` in `slot`.
    pub fn describe(&mut self, slot: Slot, offset: u32, variable: Variable) {
        self.function.variables.push(Variable { home: Some((slot, offset)), ..variable });
    }

    /// Tells the debugger of a `variable` that lives outside the function.
    pub fn declare(&mut self, variable: Variable) {
        self.function.variables.push(variable);
    }

    /// A one-word variable for [`Builder::read`] and [`Builder::write`], to be written first.
    pub fn local(&mut self, variable: Option<Variable>) -> Slot {
        let slot = self.slot(4);
        if let Some(variable) = variable {
            self.describe(slot, 0, variable);
        }
        slot
    }

    /// The value of a local variable.
    pub fn read(&mut self, ty: Type, local: Slot) -> Value {
        let address = self.slot_address(local);
        self.load(ty, address, Access::word(0, ClassId::local()))
    }

    /// Assigns to a local variable.
    pub fn write(&mut self, local: Slot, value: Value) {
        let address = self.slot_address(local);
        self.store(address, Access::word(0, ClassId::local()), value);
    }

    /// An integer.
    pub fn int(&mut self, number: i32) -> Value {
        self.function.int(number)
    }

    /// The null reference.
    pub fn null(&mut self) -> Value {
        self.function.constant(Op::Const(0), Type::Ref)
    }

    /// The address of `symbol`.
    pub fn address(&mut self, symbol: Symbol) -> Value {
        self.function.constant(Op::Address(symbol, 0), Type::Ref)
    }

    /// The address of `slot`.
    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.function.constant(Op::SlotAddress(slot), Type::Ref)
    }

    /// `left op right`. For `>` and `>=`, swap the operands.
    pub fn binary(&mut self, op: BinOp, left: Value, right: Value) -> Value {
        self.push(Op::Binary(op), self.function.binary_type(op, left), &[left, right])
    }

    /// `left op number`.
    pub fn binary_with(&mut self, op: BinOp, left: Value, number: i32) -> Value {
        let right = self.int(number);
        self.binary(op, left, right)
    }

    /// The address of the word numbered `index` from `base`. Leave a header's size to the
    /// offset of the access.
    pub fn element(&mut self, base: Value, index: Value) -> Value {
        let bytes = self.binary_with(BinOp::Shl, index, 2);
        self.binary(BinOp::Add, base, bytes)
    }

    /// The address of a row that `table` has.
    pub fn row(&mut self, table: Table, index: Value) -> Value {
        self.push(Op::Row(table), Type::Ref, &[index])
    }

    /// Reads memory.
    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.push(Op::Load(access), ty, &[address])
    }

    /// Writes memory.
    pub fn store(&mut self, address: Value, access: Access, value: Value) {
        self.push(Op::Store(access), Type::Void, &[address, value]);
    }

    /// Reads a global.
    pub fn get(&mut self, ty: Type, global: GlobalId) -> Value {
        self.push(Op::Get(global), ty, &[])
    }

    /// Writes a global.
    pub fn set(&mut self, global: GlobalId, value: Value) {
        self.push(Op::Set(global), Type::Void, &[value]);
    }

    /// Calls a function whose result is of type `ty`.
    pub fn call(&mut self, ty: Type, function: FuncId, args: &[Value]) -> Value {
        self.push(Op::Call(Callee::Function(function)), ty, args)
    }

    /// Calls a runtime routine whose result is of type `ty`.
    pub fn call_routine(&mut self, ty: Type, routine: RoutineId, args: &[Value]) -> Value {
        self.push(Op::Call(Callee::Routine(routine)), ty, args)
    }

    /// Calls the function at `address`.
    pub fn call_indirect(&mut self, ty: Type, address: Value, args: &[Value]) -> Value {
        self.push(Op::Call(Callee::Indirect), ty, &[&[address], args].concat())
    }

    /// A new heap object. The first argument is its size in bytes.
    pub fn alloc(&mut self, routine: RoutineId, args: &[Value]) -> Value {
        self.push(Op::Alloc(routine), Type::Ref, args)
    }

    /// Ends the program through `error` if `condition` is zero or null.
    pub fn check(&mut self, condition: Value, error: RoutineId) {
        self.push(Op::Check(error), Type::Void, &[condition]);
    }

    /// Ends the program through `error`, which is given both, unless `index` is below `length`.
    pub fn check_bounds(&mut self, index: Value, length: Value, error: RoutineId) {
        let is_within = self.binary(BinOp::LtU, index, length);
        self.push(Op::Check(error), Type::Void, &[is_within, index, length]);
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, block: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(Edge::new(block, args)));
    }

    /// Ends the block with a branch. Each way is a [`Block`], or an [`Edge`] with arguments.
    pub fn branch(&mut self, condition: Value, then: impl Into<Edge>, otherwise: impl Into<Edge>) {
        self.terminate(Terminator::Branch(condition, [then.into(), otherwise.into()]));
    }

    /// Ends the block with a return.
    pub fn ret(&mut self, value: Option<Value>) {
        self.terminate(Terminator::Return(value));
    }

    /// Ends the block.
    pub fn terminate(&mut self, terminator: Terminator) {
        if let Some(block) = self.current.take() {
            self.function[block].terminator = terminator;
            self.function[block].span = self.site();
        }
    }

    /// Appends any instruction.
    pub fn push(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.function.add_value(op, ty, args, self.site());
        self.append(value);
        value
    }

    /// Appends an instruction that no block lists.
    pub fn append(&mut self, value: Value) {
        let block = *self.current.get_or_insert_with(|| self.function.add_block());
        self.function[block].insts.push(value);
    }

    /// Appends `value`, which no block lists, as `left op right`.
    pub fn redefine(&mut self, value: Value, op: BinOp, left: Value, right: Value) {
        self.function[value].op = Op::Binary(op);
        self.function[value].args = [left, right].into_iter().collect();
        self.append(value);
    }

    /// Attributes what follows to `site`, which may lie in an inlined call.
    pub fn set_site(&mut self, site: Option<Site>) {
        (self.span, self.call) = (site.map(|site| site.span), site.and_then(|site| site.call));
    }

    fn site(&self) -> Option<Site> {
        self.span.map(|span| Site { span, call: self.call })
    }
}
