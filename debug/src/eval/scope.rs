//! The meaning of names in one frame.

use rvkit_isa::Reg;

use super::{Expression, Value, Values};
use crate::frames::{Frame, Stack};
use crate::info::{
    Bound, Context, Encoding, Function, Language, Length, MAX_CHAIN, Storage, Type, TypeRef,
    Variable,
};
use crate::text::{float_size, suggestion};

/// A frame of a stopped guest.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub values: Values<'a>,
    pub frame: &'a Frame,
    /// The calls under way, among which the frames of enclosing functions are.
    pub stack: Stack<'a>,
}

/// A variable that a frame can name, with its value unless that was optimized out.
pub(crate) struct Binding<'a> {
    pub variable: &'a Variable,
    pub value: Option<Value>,
}

impl<'a> Scope<'a> {
    fn function(&self) -> Option<&'a Function> {
        self.values.info.function(self.frame.pc)
    }

    /// The frame's parameters, locals and `extern` declarations. A later one hides an earlier.
    fn declared(&self) -> impl DoubleEndedIterator<Item = &'a Variable> + use<'a> {
        let Frame { inlined, pc, .. } = *self.frame;
        let all = self.function().map_or(&[][..], |function| &function.variables);
        all.iter().filter(move |it| it.inlined == inlined && it.in_scope(pc))
    }

    /// The frame's parameters and locals.
    pub fn locals(&self) -> impl Iterator<Item = &'a Variable> + use<'a> {
        self.declared().filter(|variable| !variable.is_extern)
    }

    /// The variables of enclosing functions that the frame can name, nearest first.
    pub fn outer_variables(&self) -> Vec<Binding<'a>> {
        let mut hidden: Vec<&str> = self.declared().map(|it| it.name.as_str()).collect();
        let mut visible = Vec::new();
        for binding in self.enclosing_declarations() {
            if !hidden.contains(&binding.variable.name.as_str()) {
                hidden.push(&binding.variable.name);
                visible.extend((!binding.variable.is_extern).then_some(binding));
            }
        }
        visible
    }

    /// The functions that the frame's own is nested in, nearest first: `a.b` and `a` for `a.b.c`.
    fn enclosing_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let nests = self.function().is_some_and(|it| it.language == Language::Python);
        let (name, types) =
            (if nests { self.frame.name.as_str() } else { "" }, &self.values.info.types);
        let prefixes = name.rmatch_indices('.').map(move |(end, _)| &name[..end]);
        prefixes.filter(|prefix| types.named(&format!("struct {prefix}")).is_none())
    }

    /// All that the enclosing functions declare, nearest first.
    fn enclosing_declarations(&self) -> Vec<Binding<'a>> {
        let (info, mut bindings) = (self.values.info, Vec::new());
        for name in self.enclosing_names() {
            match self.stack.enclosing_frame(self.frame, name) {
                Some(frame) => {
                    let scope = Scope { frame: &frame, ..*self };
                    let all = info.function(frame.pc).into_iter().flat_map(|it| &it.variables);
                    let own = all.filter(|it| it.inlined == frame.inlined);
                    bindings.extend(own.map(|it| Binding { variable: it, value: scope.read(it) }));
                }
                None => {
                    let variables = info.variables_of(name).into_iter().flatten();
                    bindings.extend(variables.map(|variable| Binding { variable, value: None }));
                }
            }
        }
        bindings
    }

    /// The value of a local or a global, unless it was optimized out.
    pub fn read(&self, variable: &Variable) -> Option<Value> {
        let context = Context {
            pc: self.frame.pc,
            registers: &self.frame.registers,
            entry_registers: &self.frame.entry_registers,
            frame_address: self.frame.address,
            frame_base: self.function().and_then(|function| function.frame_base.as_ref()),
            read: &|address, size| self.values.memory.read_vec(address, size).ok(),
        };
        let storage = variable.location.as_ref()?.evaluate(&context)?;
        let ty =
            self.with_lengths(&variable.ty, &context, 0).unwrap_or_else(|| variable.ty.clone());
        Some(Value { ty, language: variable.language, storage })
    }

    /// `ty` with the lengths that its variable-length arrays have in this frame, if it has any.
    fn with_lengths(&self, ty: &TypeRef, context: &Context, depth: usize) -> Option<TypeRef> {
        let inner = |ty| self.with_lengths(ty, context, depth + 1);
        let resolved = match self.values.info.types.get(ty) {
            _ if depth > MAX_CHAIN => return None,
            Type::Pointer(target) => Type::Pointer(inner(target)?),
            Type::Array(element, Length::Variable(bound)) => Type::Array(
                inner(element).unwrap_or_else(|| element.clone()),
                self.length(bound, context).map_or(Length::Variable(bound.clone()), Length::Fixed),
            ),
            Type::Array(element, length) => Type::Array(inner(element)?, length.clone()),
            _ => return None,
        };
        Some(resolved.into())
    }

    fn length(&self, bound: &Bound, context: &Context) -> Option<u32> {
        let number = match bound.location.evaluate(context)? {
            Storage::Memory(address) if bound.is_variable => {
                self.values.memory.read_u32(address).ok()?
            }
            storage => storage.word()? as u32,
        };
        Some(number.wrapping_add(bound.is_last_index.into()))
    }

    /// Checks that every name in `expression` means something here, whatever its value.
    pub fn check_names(&self, expression: &Expression) -> Result<(), String> {
        match expression {
            Expression::Number(_) | Expression::Float(_) | Expression::String(_) => Ok(()),
            Expression::Name(name) if self.variable(name).is_some() => Ok(()),
            Expression::Name(name) => self.look_up(name).map(drop),
            Expression::Unary(_, inner)
            | Expression::Member(inner, _)
            | Expression::Cast(_, inner) => self.check_names(inner),
            Expression::Binary(_, left, right)
            | Expression::Index(left, right)
            | Expression::Repeat(left, right) => {
                self.check_names(left).and(self.check_names(right))
            }
        }
    }

    /// The value of the variable `name`, or why it has none; `None` if there is no such variable.
    fn variable(&self, name: &str) -> Option<Result<Value, String>> {
        let bind = |variable| Binding { variable, value: self.read(variable) };
        let local = self.declared().rfind(|it| it.name == name).map(bind).or_else(|| {
            self.enclosing_declarations().into_iter().find(|it| it.variable.name == name)
        });
        let binding = match local {
            Some(local) if !local.variable.is_extern => local,
            Some(_) => bind(self.global(name)?),
            None if let Some(member) = self.member_of_this(name) => return Some(member),
            None if let Some(outer) =
                self.undescribed_function().filter(|_| !name.contains("::")) =>
            {
                let reason = format!("`{name}` may belong to `{outer}`, which is optimized out");
                return self
                    .global(name)
                    .map(|_| Err(format!("{reason}; `::{name}` is the global")));
            }
            None => bind(self.global(name)?),
        };
        Some(binding.value.ok_or_else(|| format!("`{name}` is optimized out")))
    }

    /// An enclosing function of which the debug information says nothing.
    fn undescribed_function(&self) -> Option<&'a str> {
        self.enclosing_names().find(|name| self.values.info.variables_of(name).is_none())
    }

    fn member_of_this(&self, name: &str) -> Option<Result<Value, String>> {
        let this = self.locals().find(|it| it.name == "this" && it.language == Language::C)?;
        let Type::Pointer(class) = self.values.info.types.get(&this.ty) else { return None };
        match self.read(this).and_then(|this| self.values.pointee(&this).ok()) {
            Some(object) => self.member(&object, name),
            None => {
                let object = Value { ty: class.clone(), ..Value::word(0) };
                self.values.member(&object, name).map(|_| Err("`this` is optimized out".to_owned()))
            }
        }
    }

    /// The field or the static member `name` of a record, if it has one.
    pub(super) fn member(&self, object: &Value, name: &str) -> Option<Result<Value, String>> {
        self.values.member(object, name).or_else(|| {
            let variable = self.values.with_bases(object.clone()).iter().find_map(|holder| {
                let Type::Record(class) = self.values.type_of(holder) else { return None };
                let wanted = format!("::{}::{name}", class.name);
                let mut globals = self.values.info.globals().iter();
                globals.find(|it| it.name == wanted[2..] || it.name.ends_with(&wanted))
            })?;
            Some(self.read(variable).ok_or_else(|| format!("`{name}` is optimized out")))
        })
    }

    /// The global that `name` means here: in the function's classes and namespaces from the
    /// innermost out, and of several alike the one in its own unit.
    pub fn global(&self, name: &str) -> Option<&'a Variable> {
        let (function, unit) = (self.frame.name.as_str(), self.function().map(|it| it.unit));
        let named = |name: &str| {
            let alike = self.values.info.globals().iter().filter(|it| it.name == name);
            alike.min_by_key(|it| (Some(it.unit) != unit, it.location.is_none()))
        };
        let mut prefixes = function.rmatch_indices("::").map(|(end, _)| &function[..end]);
        match name.strip_prefix("::") {
            Some(name) => named(name),
            None => prefixes.find_map(|it| named(&format!("{it}::{name}"))).or_else(|| named(name)),
        }
    }

    pub(super) fn look_up(&self, name: &str) -> Result<Value, String> {
        let info = self.values.info;
        if let Some(value) = self.variable(name) {
            return self.values.through_reference(value?);
        }
        let bare = name.strip_prefix('$').unwrap_or(name);
        let symbol = info.symbols.address(name);
        // A label may be called `f1`, which is no register in a program without floats.
        let float = || Reg::parse_float(bare).filter(|_| symbol.is_none());
        if let Some(reg) = Reg::parse(bare).or_else(float) {
            return self.register(reg);
        }
        if bare == "pc" {
            return Ok(Value::word(self.frame.pc));
        }
        let enumerator = || {
            let (ty, number) = info.types.enumerator(name.rsplit("::").next()?)?;
            Some(Value::scalar(ty, number))
        };
        symbol.map(Value::word).or_else(enumerator).ok_or_else(|| {
            let variables = self.locals().chain(info.globals()).map(|it| it.name.as_str());
            let names = variables.chain(info.symbols.all().iter().map(|it| it.name.as_str()));
            format!("there is no `{name}` here{}", suggestion(name, names))
        })
    }

    fn register(&self, reg: Reg) -> Result<Value, String> {
        let held = self.frame.registers[reg.index()];
        let held = held.ok_or_else(|| format!("{reg} is not known in this frame"))?;
        let mut value = Value::untyped(Storage::Register(reg, held));
        if reg.is_float() {
            value.ty = Type::Scalar(Encoding::Float, float_size(held)).into();
        }
        Ok(value)
    }
}
