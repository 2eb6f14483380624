//! Calls of functions, methods, classes and the built-in functions.

use super::captures::Capture;
use super::place::Place;
use super::routines::{Failure, Routine};
use super::{Body, representation, result_representation};
use crate::chocopy::ast::{Expr, Name};
use crate::chocopy::symbols::{Binding, ClassId, FunctionId, INIT};
use crate::chocopy::types::Type;
use crate::ir::{self, BinOp, Value};

impl Body<'_, '_> {
    pub(super) fn call(&mut self, callee: &Name, args: &[Expr]) -> Value {
        match callee.binding {
            Some(Binding::Function(FunctionId::PRINT)) => self.print(&args[0]),
            Some(Binding::Function(FunctionId::LEN)) => self.len(&args[0]),
            Some(Binding::Function(FunctionId::INPUT)) => self.call_routine(Routine::Input, &[]),
            Some(Binding::Function(function)) => {
                let values = self.arguments(function, None, args);
                self.call_directly(function, values)
            }
            Some(Binding::Class(ClassId::INT | ClassId::BOOL)) => self.code.int(0),
            Some(Binding::Class(ClassId::STR)) => self.string(""),
            Some(Binding::Class(class)) => self.construct(class),
            _ => unreachable!("a checked callee is a function or a class"),
        }
    }

    /// The receiver is checked before the arguments are evaluated.
    pub(super) fn method_call(&mut self, object: &Expr, name: &Name, args: &[Expr]) -> Value {
        let method = name.function().expect("a checked method is bound");
        let receiver = self.object(object, Failure::OnNone);
        let class = object.ty.class().expect("only classes have methods");
        let values = self.arguments(method, Some(receiver), args);
        if !self.unit.layout.is_overridden_below(class, method) {
            return self.call_directly(method, values);
        }
        let descriptor = self.code.load(ir::Type::Ref, receiver, self.unit.layout.descriptor);
        if class != ClassId::OBJECT {
            return self.dispatch(descriptor, method, &values);
        }
        // The descriptor of a string or a list has no methods: its `__init__` does nothing.
        let (instance, done) = (self.code.block(), self.code.block());
        let is_sequence = self.describes_sequence(descriptor);
        self.code.branch(is_sequence, done, instance);
        self.code.switch_to(instance);
        let none = self.dispatch(descriptor, method, &values);
        self.code.jump(done, &[]);
        self.code.switch_to(done);
        none
    }

    fn arguments(
        &mut self,
        callee: FunctionId,
        receiver: Option<Value>,
        args: &[Expr],
    ) -> Vec<Value> {
        let params = &self.symbols[callee].params[receiver.iter().len()..];
        let values = args.iter().zip(params).map(|(arg, &ty)| self.expr_as(arg, ty));
        receiver.into_iter().chain(values).collect()
    }

    fn call_directly(&mut self, callee: FunctionId, mut values: Vec<Value>) -> Value {
        if callee == FunctionId::OBJECT_INIT {
            return self.code.null();
        }
        for capture in self.unit.captures.needed_by(callee).to_vec() {
            values.push(match capture {
                Capture::Value(variable) => {
                    let place = self.variable(variable);
                    self.copy(place, representation(self.symbols[variable].ty))
                }
                Capture::Frame(owner) => self.frames[&owner],
            });
        }
        let ty = result_representation(self.symbols[callee].returns);
        let result = self.code.call(ty, self.unit.function(callee), &values);
        if ty == ir::Type::Void { self.code.null() } else { result }
    }

    fn dispatch(&mut self, descriptor: Value, method: FunctionId, values: &[Value]) -> Value {
        let code = self.code.load(ir::Type::Ref, descriptor, self.unit.layout.method_slot(method));
        let ty = result_representation(self.symbols[method].returns);
        let result = self.code.call_indirect(ty, code, values);
        if ty == ir::Type::Void { self.code.null() } else { result }
    }

    fn construct(&mut self, class: ClassId) -> Value {
        let object = self.allocate(Type::of(class), self.unit.layout.instance_size(class));
        for attribute in self.unit.layout.attributes(class).to_vec() {
            let default = self.unit.layout.default(attribute);
            let value = self.initial_value(default, self.symbols[attribute].ty);
            self.assign(Place::in_memory(object, self.unit.layout.field(attribute)), value);
        }
        let init = self.symbols.method(class, INIT).expect("every class inherits one");
        self.call_directly(init, vec![object]);
        object
    }

    fn print(&mut self, arg: &Expr) -> Value {
        let value = self.inspect(arg, None);
        match arg.ty {
            ty if ty.is_value() => _ = self.call_routine(printer(ty), &[value]),
            _ => self.print_object(arg, value),
        }
        self.code.null()
    }

    fn print_object(&mut self, arg: &Expr, object: Value) {
        let no_descriptor = self.code.null();
        self.check_type(object, Failure::Print, arg, no_descriptor);
        let descriptor = self.code.load(ir::Type::Ref, object, self.unit.layout.descriptor);
        if arg.ty != Type::OBJECT {
            return self.refuse(Failure::Print, arg, descriptor);
        }
        let done = self.code.block();
        for ty in [Type::INT, Type::BOOL, Type::STR] {
            let candidate = self.descriptor(ty);
            let matches = self.code.binary(BinOp::Eq, descriptor, candidate);
            if ty == Type::STR {
                self.check_type(matches, Failure::Print, arg, descriptor);
                self.call_routine(printer(ty), &[object]);
                self.code.jump(done, &[]);
            } else {
                let (unbox, other) = (self.code.block(), self.code.block());
                self.code.branch(matches, unbox, other);
                self.code.switch_to(unbox);
                let value = self.code.load(ir::Type::Int, object, self.unit.layout.payload(ty));
                self.call_routine(printer(ty), &[value]);
                self.code.jump(done, &[]);
                self.code.switch_to(other);
            }
        }
        self.code.switch_to(done);
    }

    fn len(&mut self, arg: &Expr) -> Value {
        let value = self.inspect(arg, None);
        self.check_not_none(arg, value, Failure::LenNone);
        if arg.ty == Type::OBJECT {
            let descriptor = self.code.load(ir::Type::Ref, value, self.unit.layout.descriptor);
            let is_sequence = self.describes_sequence(descriptor);
            self.check_type(is_sequence, Failure::Len, arg, descriptor);
        } else if arg.ty.class().is_some_and(|class| class != ClassId::STR) {
            let descriptor = match arg.ty.is_scalar() {
                true => self.descriptor(arg.ty),
                false => self.code.load(ir::Type::Ref, value, self.unit.layout.descriptor),
            };
            self.refuse(Failure::Len, arg, descriptor);
            return self.code.int(0);
        }
        self.length(value)
    }

    fn describes_sequence(&mut self, descriptor: Value) -> Value {
        let size = self.code.load(ir::Type::Int, descriptor, self.unit.layout.size);
        self.code.binary_with(BinOp::Lt, size, 0)
    }
}

fn printer(ty: Type) -> Routine {
    match ty {
        Type::INT => Routine::PrintInt,
        Type::BOOL => Routine::PrintBool,
        _ => Routine::PrintStr,
    }
}
