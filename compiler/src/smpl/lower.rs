//! Lowers a checked tree to the IR.

use rvkit_isa::dlx::RunError;
use rvkit_source::Span;

use super::ast::{
    self, Builtin, Call, Callee, Condition, Expression, ExpressionKind, Operator, Place, Program,
    Relation, Statement, StatementKind, VariableId,
};
use crate::ir::{
    Access, BinOp, Builder, ClassId, Constant, Data, DataId, DebugType, DebugTypeId, Edge, Effects,
    FuncId, Function, Global, GlobalId, Item, Module, Mutability, Range, Routine, RoutineId, Slot,
    Symbol, Type, Value, Variable, VariableKind,
};

/// A routine that lowered code calls. The runtime library has each; DLX has instructions for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Builtin(Builtin),
    Fail(RunError),
}

impl Primitive {
    const SYMBOLS: [(Primitive, &str); 5] = [
        (Primitive::Builtin(Builtin::InputNum), "_smpl_input"),
        (Primitive::Builtin(Builtin::OutputNum), "_smpl_output"),
        (Primitive::Builtin(Builtin::OutputNewLine), "_smpl_new_line"),
        (Primitive::Fail(RunError::DivisionByZero), "_smpl_division_by_zero"),
        (Primitive::Fail(RunError::IndexOutOfBounds), "_smpl_out_of_bounds"),
    ];

    /// The primitive whose symbol is `name`.
    pub fn named(name: &str) -> Option<Primitive> {
        Self::SYMBOLS.iter().find(|(_, symbol)| *symbol == name).map(|&(primitive, _)| primitive)
    }

    fn routine(self, symbol: &str) -> Routine {
        match self {
            Primitive::Builtin(builtin) => {
                let params = vec![Type::Int; builtin.parameter_count()];
                let result = result_type(builtin.returns_value());
                let clobbers = rvkit_runtime::clobbers(symbol);
                Routine { clobbers, ..Routine::new(symbol, &params, result, Effects::IO) }
            }
            Primitive::Fail(_) => Routine::new(symbol, &[], Type::Void, Effects::EXITS),
        }
    }

    fn id(self) -> RoutineId {
        let index = Self::SYMBOLS.iter().position(|(primitive, _)| *primitive == self);
        RoutineId::from_u32(index.expect("only listed primitives are called") as u32)
    }
}

/// The module for a checked program. Its functions are the routines in order, then `main`.
pub fn lower(program: &Program) -> Module {
    let mut module = Module::default();
    module.routines.extend(Primitive::SYMBOLS.map(|(primitive, name)| primitive.routine(name)));
    let int = module.debug_types.push(DebugType::Int);
    let mut unit = Unit { program, module, int, globals: Vec::new() };
    unit.globals = program.globals.iter().map(|variable| unit.global(variable)).collect();
    for routine in &program.routines {
        unit.routine(routine);
    }
    unit.main();
    unit.module
}

/// Where a variable lives.
#[derive(Clone, Copy)]
enum Home<'t> {
    Global(GlobalId),
    Local(Slot),
    Array { storage: ArrayStorage, class: ClassId, dimensions: &'t [u32] },
}

#[derive(Clone, Copy)]
enum ArrayStorage {
    Static(DataId),
    Frame(Slot),
}

/// The module under construction.
struct Unit<'t> {
    program: &'t Program,
    module: Module,
    int: DebugTypeId,
    globals: Vec<Home<'t>>,
}

impl<'t> Unit<'t> {
    fn global(&mut self, declared: &'t ast::Variable) -> Home<'t> {
        // Symbols get a prefix: a variable and a routine may share a name, and `a0` is a valid one.
        let name = format!("var.{}", declared.name.text);
        let variable = Some(self.describe(declared, VariableKind::Global));
        if declared.is_scalar() {
            let global = Global { variable, ..Global::new(name, Type::Int, Constant::Int(0)) };
            return Home::Global(self.module.globals.push(global));
        }
        let class = self.module.add_class(&name, Mutability::Shared, Range::ANY);
        let zeros = Data::constant(name, vec![Item::Zeros(4 * declared.words())]);
        let data = self.module.data.push(Data { writable: true, variable, ..zeros });
        Home::Array { storage: ArrayStorage::Static(data), class, dimensions: &declared.dimensions }
    }

    fn describe(&mut self, variable: &ast::Variable, kind: VariableKind) -> Variable {
        let ty = variable.dimensions.iter().rfold(self.int, |element, &count| {
            self.module.debug_types.push(DebugType::Array(element, Some(count)))
        });
        Variable::new(&variable.name.text, ty, kind, variable.name.span)
    }

    fn routine(&mut self, routine: &'t ast::Routine) {
        let (name, params) = (&routine.name, vec![Type::Int; routine.parameter_count]);
        let symbol = format!("smpl.{}", name.text);
        let mut function = Function::new(symbol, &params, result_type(routine.returns_value));
        function.source_name = Some(name.text.clone());
        function.span = Some(name.span);
        function.debug_result = routine.returns_value.then_some(self.int);
        let mut body = Body::new(self, function, false);
        for (index, parameter) in routine.parameters().iter().enumerate() {
            body.scalar(parameter, VariableKind::Parameter, body.code.param(index));
        }
        for local in routine.locals() {
            if local.is_scalar() {
                let zero = body.code.int(0);
                body.scalar(local, VariableKind::Local, zero);
            } else {
                body.array(local);
            }
        }
        body.finish(&routine.body, routine.span);
    }

    fn main(&mut self) {
        let Program { body, body_span, .. } = self.program;
        let mut function = Function::new("main", &[], Type::Int);
        function.source_name = Some("main".to_owned());
        function.span = Some(Span { end: body_span.start + 1, ..*body_span });
        self.module.entry = Some(Body::new(self, function, true).finish(body, *body_span));
    }
}

/// The function under construction.
struct Body<'u, 't> {
    unit: &'u mut Unit<'t>,
    code: Builder,
    locals: Vec<Home<'t>>,
    is_main: bool,
}

impl<'u, 't> Body<'u, 't> {
    fn new(unit: &'u mut Unit<'t>, function: Function, is_main: bool) -> Self {
        Body { unit, code: Builder::new(function), locals: Vec::new(), is_main }
    }

    fn scalar(&mut self, variable: &ast::Variable, kind: VariableKind, initial: Value) {
        let slot = self.code.local(Some(self.unit.describe(variable, kind)));
        self.code.write(slot, initial);
        self.locals.push(Home::Local(slot));
    }

    fn array(&mut self, variable: &'t ast::Variable) {
        let slot = self.code.slot(4 * variable.words());
        self.code.describe(slot, 0, self.unit.describe(variable, VariableKind::Local));
        let name = format!("{}.{}", self.code.function.name, variable.name.text);
        let class = self.unit.module.add_class(name, Mutability::Private, Range::ANY);
        self.clear(slot, class, variable.words().cast_signed());
        let dimensions = &variable.dimensions;
        self.locals.push(Home::Array { storage: ArrayStorage::Frame(slot), class, dimensions });
    }

    /// Zeroes a local array, with a loop that stores several words a turn and then single stores.
    fn clear(&mut self, slot: Slot, class: ClassId, words: i32) {
        const STRIDE: i32 = 8;
        let (base, zero) = (self.code.slot_address(slot), self.code.int(0));
        let looped = if words > 2 * STRIDE { words - words % STRIDE } else { 0 };
        if looped > 0 {
            let ((again, offset), done) = (self.code.join_block(Type::Int), self.code.block());
            self.code.jump(again, &[zero]);
            self.code.switch_to(again);
            let address = self.code.binary(BinOp::Add, base, offset);
            (0..STRIDE).for_each(|at| self.code.store(address, Access::word(4 * at, class), zero));
            let next = self.code.binary_with(BinOp::Add, offset, 4 * STRIDE);
            let more = self.code.binary_with(BinOp::Lt, next, 4 * looped);
            self.code.branch(more, Edge::new(again, &[next]), done);
            self.code.switch_to(done);
        }
        (looped..words).for_each(|at| self.code.store(base, Access::word(4 * at, class), zero));
    }

    /// Lowers the statements and the return at the `}` that ends `extent`.
    fn finish(mut self, statements: &[Statement], extent: Span) -> FuncId {
        self.block(statements);
        self.code.span = Some(Span { start: extent.end - 1, ..extent });
        self.ret(None);
        self.unit.module.functions.push(self.code.finish())
    }

    fn ret(&mut self, value: Option<Value>) {
        let value = value.filter(|_| !self.is_main).unwrap_or_else(|| self.code.int(0));
        self.code.ret((self.code.function.result == Type::Int).then_some(value));
    }

    fn block(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        let span = Some(statement.span);
        match &statement.kind {
            StatementKind::Let { place, value } => {
                let value = self.expression(value);
                self.code.span = span;
                self.assign(place, value);
            }
            StatementKind::Call(call) => _ = self.call(call),
            StatementKind::If { condition, then_body, else_body } => {
                let (then, join) = (self.code.block(), self.code.block());
                let otherwise = if else_body.is_empty() { join } else { self.code.block() };
                let holds = self.condition(condition);
                self.code.branch(holds, then, otherwise);
                for (block, body) in [(then, then_body), (otherwise, else_body)] {
                    if block != join {
                        self.code.switch_to(block);
                        self.block(body);
                        self.code.span = None;
                        self.code.jump(join, &[]);
                    }
                }
                self.code.switch_to(join);
            }
            StatementKind::While { condition, body } => {
                let [test, inside, done] = [(); 3].map(|()| self.code.block());
                self.code.span = Some(condition.span());
                self.code.jump(test, &[]);
                self.code.switch_to(test);
                let holds = self.condition(condition);
                self.code.branch(holds, inside, done);
                self.code.switch_to(inside);
                self.block(body);
                self.code.span = Some(condition.span());
                self.code.jump(test, &[]);
                self.code.switch_to(done);
            }
            StatementKind::Return(value) => {
                let value = value.as_ref().map(|value| self.expression(value));
                self.code.span = span;
                self.ret(value);
            }
        }
    }

    fn condition(&mut self, condition: &Condition) -> Value {
        let (left, right) = (self.expression(&condition.left), self.expression(&condition.right));
        self.code.span = Some(condition.span());
        match condition.relation {
            Relation::Equal => self.code.binary(BinOp::Eq, left, right),
            Relation::NotEqual => self.code.binary(BinOp::Ne, left, right),
            Relation::Less => self.code.binary(BinOp::Lt, left, right),
            Relation::LessOrEqual => self.code.binary(BinOp::Le, left, right),
            Relation::Greater => self.code.binary(BinOp::Lt, right, left),
            Relation::GreaterOrEqual => self.code.binary(BinOp::Le, right, left),
        }
    }

    fn expression(&mut self, expression: &Expression) -> Value {
        match &expression.kind {
            ExpressionKind::Number(number) => self.code.int(*number),
            ExpressionKind::Place(place) => self.read(place),
            ExpressionKind::Call(call) => self.call(call),
            ExpressionKind::Chain { first, rest } => {
                let first = self.expression(first);
                rest.iter().fold(first, |left, (operator, operand)| {
                    let right = self.expression(operand);
                    self.code.span = Some(operand.span);
                    self.arithmetic(*operator, left, right)
                })
            }
        }
    }

    fn arithmetic(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        let op = match operator {
            Operator::Add => BinOp::Add,
            Operator::Subtract => BinOp::Sub,
            Operator::Multiply => BinOp::Mul,
            Operator::Divide => {
                self.code.check(right, Primitive::Fail(RunError::DivisionByZero).id());
                BinOp::Div
            }
        };
        self.code.binary(op, left, right)
    }

    fn call(&mut self, call: &Call) -> Value {
        let arguments: Vec<_> = call.arguments.iter().map(|it| self.expression(it)).collect();
        self.code.span = Some(call.span);
        match call.callee() {
            Callee::Routine(index) => {
                let result = result_type(self.unit.program.routines[index].returns_value);
                self.code.call(result, FuncId::from_u32(index as u32), &arguments)
            }
            Callee::Builtin(builtin) => {
                let result = result_type(builtin.returns_value());
                self.code.call_routine(result, Primitive::Builtin(builtin).id(), &arguments)
            }
        }
    }

    fn read(&mut self, place: &Place) -> Value {
        self.code.span = Some(place.span);
        match self.home(place) {
            Home::Global(global) => self.code.get(Type::Int, global),
            Home::Local(slot) => self.code.read(Type::Int, slot),
            Home::Array { storage, class, dimensions } => {
                let address = self.element(place, storage, dimensions);
                self.code.load(Type::Int, address, Access::word(0, class))
            }
        }
    }

    fn assign(&mut self, place: &Place, value: Value) {
        match self.home(place) {
            Home::Global(global) => self.code.set(global, value),
            Home::Local(slot) => self.code.write(slot, value),
            Home::Array { storage, class, dimensions } => {
                let address = self.element(place, storage, dimensions);
                self.code.store(address, Access::word(0, class), value);
            }
        }
    }

    fn home(&self, place: &Place) -> Home<'t> {
        match place.variable() {
            VariableId::Global(index) => self.unit.globals[index],
            VariableId::Local(index) => self.locals[index],
        }
    }

    /// The address of an array's element. Each index is checked as soon as it is known.
    fn element(&mut self, place: &Place, storage: ArrayStorage, dimensions: &[u32]) -> Value {
        let (span, mut number) = (self.code.span, None);
        for (expression, size) in place.indices.iter().zip(dimensions) {
            let (index, size) = (self.expression(expression), size.cast_signed());
            self.code.span = Some(expression.span);
            let inside = self.code.binary_with(BinOp::LtU, index, size);
            self.code.check(inside, Primitive::Fail(RunError::IndexOutOfBounds).id());
            number = Some(number.map_or(index, |row| {
                let first = self.code.binary_with(BinOp::Mul, row, size);
                self.code.binary(BinOp::Add, first, index)
            }));
        }
        self.code.span = span;
        let base = match storage {
            ArrayStorage::Static(data) => self.code.address(Symbol::Data(data)),
            ArrayStorage::Frame(slot) => self.code.slot_address(slot),
        };
        self.code.element(base, number.expect("an array has a dimension"))
    }
}

fn result_type(returns_value: bool) -> Type {
    if returns_value { Type::Int } else { Type::Void }
}
