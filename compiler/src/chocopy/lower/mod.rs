//! A checked program to the IR, with every run-time check spelled out for the optimizer to remove.
//!
//! The result is the same for both dialects, which differ only in their runtime routines.

mod call;
mod captures;
mod debug;
mod expression;
mod growth;
mod layout;
mod place;
mod routines;
mod sequence;
mod statement;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use rvkit_source::Span;

use super::ast::{Declaration, FuncDef, Stmt, VarDef};
use super::symbols::{FunctionId, VariableId};
use super::types::Type;
use super::{Checked, Symbols};
use crate::ir::{self, Builder, FuncId, Module, Value, VariableKind};
use crate::opt::Level;
use captures::{Capture, Captures};
use debug::DebugTypes;
pub(super) use expression::operation;
use growth::Growth;
use layout::{Field, Layout};
use place::Place;
use routines::Routines;

/// The IR of a program. Its entry is `main`, which runs the top-level statements and returns 0.
pub fn lower(checked: &Checked, level: Level) -> Module {
    let Checked { program, symbols } = checked;
    let mut module = Module::default();
    let growth =
        if level == Level::Speed { Growth::analyze(program, symbols) } else { Growth::default() };
    let captures = Captures::analyze(program, symbols, &growth);
    let mut functions = SecondaryMap::new();
    for (id, _) in symbols.functions.iter() {
        if symbols[id].span.is_some() || id == FunctionId::OBJECT_INIT {
            functions[id] = Some(module.functions.push(declare(symbols, &captures, id)));
        }
    }
    let layout = Layout::new(&mut module, symbols, &functions, &growth);
    let mut unit = Unit {
        debug: DebugTypes::new(&mut module, symbols, &layout),
        routines: Routines::default(),
        growth,
        globals: SecondaryMap::new(),
        frame_fields: FxHashMap::default(),
        module,
        symbols,
        captures,
        functions,
        layout,
    };
    for declaration in &program.declarations {
        if let Declaration::Variable(def) = declaration {
            unit.define_global(def);
        }
    }
    unit.object_init();
    unit.definitions(&program.declarations);
    unit.main(&program.statements, program.span);
    unit.module
}

/// How values of a type are held.
fn representation(ty: Type) -> ir::Type {
    if ty.is_scalar() { ir::Type::Int } else { ir::Type::Ref }
}

/// The type of a call's result: a function that can only return `None` returns nothing.
fn result_representation(ty: Type) -> ir::Type {
    if ty == Type::NONE { ir::Type::Void } else { representation(ty) }
}

/// The symbol for a name of the user's, kept apart from the runtime's and from registers.
fn symbol(name: &str) -> String {
    format!("py.{name}")
}

/// A function with its signature and no code yet. What it captures follows its parameters.
fn declare(symbols: &Symbols, captures: &Captures, id: FunctionId) -> ir::Function {
    let declared = symbols[id].params.iter().map(|&ty| representation(ty));
    let captured = captures.needed_by(id).iter().map(|capture| match *capture {
        Capture::Value(variable) => representation(symbols[variable].ty),
        Capture::Frame(_) => ir::Type::Ref,
    });
    let params: Vec<_> = declared.chain(captured).collect();
    let name = symbols.qualified_name(id);
    let result = result_representation(symbols[id].returns);
    let mut function = ir::Function::new(symbol(&name), &params, result);
    function.span = symbols[id].span;
    function.source_name = function.span.map(|_| name);
    function
}

/// What is shared by the lowering of all functions.
struct Unit<'a> {
    module: Module,
    symbols: &'a Symbols,
    captures: Captures,
    growth: Growth,
    layout: Layout<'a>,
    routines: Routines,
    debug: DebugTypes,
    functions: SecondaryMap<FunctionId, Option<FuncId>>,
    globals: SecondaryMap<VariableId, Option<Place>>,
    frame_fields: FxHashMap<VariableId, Field>,
}

impl<'a> Unit<'a> {
    fn object_init(&mut self) {
        let id = self.function(FunctionId::OBJECT_INIT);
        let entry = self.module[id].entry();
        self.module[id][entry].terminator = ir::Terminator::Return(None);
    }

    fn definitions(&mut self, declarations: &'a [Declaration]) {
        // Methods may make objects of any class, so all the defaults come first.
        for declaration in declarations {
            if let Declaration::Class(class) = declaration {
                self.layout.record_defaults(&class.declarations);
            }
        }
        for declaration in declarations {
            match declaration {
                Declaration::Function(def) => self.definition(def),
                Declaration::Class(def) => self.definitions(&def.declarations),
                _ => {}
            }
        }
    }

    fn definition(&mut self, def: &'a FuncDef) {
        let source = def.name.function().expect("a checked function is bound");
        let id = self.function(source);
        let mut function = self.module[id].clone();
        let returns = self.symbols[source].returns;
        function.debug_result = (returns != Type::NONE).then(|| self.debug_type(returns));
        let mut body = Body::new(self, function, Some(source));
        body.prologue(source, def);
        body.block(&def.body);
        if !returns.is_value() {
            body.code.span = Some(Span { start: def.span.end - 1, ..def.span });
            body.return_value(None);
        }
        self.module[id] = body.code.finish();
        self.definitions(&def.declarations);
    }

    fn main(&mut self, statements: &[Stmt], file: Span) {
        let mut function = ir::Function::new("main", &[], ir::Type::Int);
        function.source_name = Some("<module>".into());
        function.span =
            Some(statements.first().map_or(Span { end: 0, ..file }, |first| first.span));
        let mut body = Body::new(self, function, None);
        body.block(statements);
        body.code.span =
            statements.last().map(|last| Span { start: last.span.end - 1, ..last.span });
        let success = body.code.int(0);
        body.code.ret(Some(success));
        let function = body.code.finish();
        self.module.entry = Some(self.module.functions.push(function));
    }

    fn function(&self, id: FunctionId) -> FuncId {
        self.functions[id].expect("built-in functions are lowered where they are called")
    }

    fn debug_type(&mut self, ty: Type) -> ir::DebugTypeId {
        self.debug.of(&mut self.module, self.symbols, ty)
    }

    fn debug_variable(&mut self, id: VariableId, kind: VariableKind) -> ir::Variable {
        let variable = &self.symbols[id];
        ir::Variable::new(&variable.name, self.debug_type(variable.ty), kind, variable.span)
    }
}

fn bound_variable(name: &super::ast::Name) -> VariableId {
    name.variable().expect("a checked variable is bound")
}

/// The lowering of one function.
struct Body<'u, 'a> {
    unit: &'u mut Unit<'a>,
    symbols: &'a Symbols,
    code: Builder,
    function: Option<FunctionId>,
    locals: FxHashMap<VariableId, Place>,
    /// The address of each function's shared frame that is within reach.
    frames: FxHashMap<FunctionId, Value>,
}

impl<'u, 'a> Body<'u, 'a> {
    fn new(unit: &'u mut Unit<'a>, code: ir::Function, function: Option<FunctionId>) -> Self {
        let (locals, frames) = Default::default();
        Body { symbols: unit.symbols, unit, code: Builder::new(code), function, locals, frames }
    }

    /// Gives the parameters, the variables and the captures their homes and first values.
    fn prologue(&mut self, function: FunctionId, def: &FuncDef) {
        let size = self.unit.captures.frame_size(function);
        let frame = (size > 0).then(|| self.code.slot(size));
        if let Some(frame) = frame {
            self.frames.insert(function, self.code.slot_address(frame));
        }
        for (index, param) in def.params.iter().enumerate() {
            let value = self.code.param(index);
            self.define(bound_variable(&param.name), VariableKind::Parameter, frame, value);
        }
        for (index, capture) in self.unit.captures.needed_by(function).to_vec().iter().enumerate() {
            let value = self.code.param(def.params.len() + index);
            match *capture {
                Capture::Value(variable) => self.define(variable, VariableKind::Local, None, value),
                Capture::Frame(owner) => _ = self.frames.insert(owner, value),
            }
        }
        for declaration in &def.declarations {
            if let Declaration::Variable(VarDef { var, value, .. }) = declaration {
                let variable = bound_variable(&var.name);
                let value = self.initial_value(value, self.symbols[variable].ty);
                self.define(variable, VariableKind::Local, frame, value);
            } else if let Declaration::Global(global) = declaration {
                let variable = bound_variable(&global.name);
                self.code.declare(self.unit.debug_variable(variable, VariableKind::Extern));
            }
        }
    }
}
