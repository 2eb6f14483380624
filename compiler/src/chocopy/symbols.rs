//! The classes, functions and variables of a checked program, and how types relate.

use std::fmt;
use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use rvkit_source::Span;

use super::types::Type;

/// A class in [`Symbols`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(u32);
entity_impl!(ClassId, "class");

/// A function or method in [`Symbols`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// A variable, parameter or attribute in [`Symbols`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(u32);
entity_impl!(VariableId, "variable");

impl ClassId {
    pub const OBJECT: ClassId = ClassId(0);
    pub const INT: ClassId = ClassId(1);
    pub const BOOL: ClassId = ClassId(2);
    pub const STR: ClassId = ClassId(3);
}

impl FunctionId {
    /// `object.__init__`, which does nothing.
    pub const OBJECT_INIT: FunctionId = FunctionId(0);
    pub const PRINT: FunctionId = FunctionId(1);
    pub const LEN: FunctionId = FunctionId(2);
    pub const INPUT: FunctionId = FunctionId(3);
}

/// The name of the method that a new object runs.
pub const INIT: &str = "__init__";

/// What a name stands for. A method call's is the method of the receiver's static class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binding {
    Variable(VariableId),
    Function(FunctionId),
    Class(ClassId),
}

impl Binding {
    /// The variable, parameter or attribute that it is, if any.
    pub fn variable(self) -> Option<VariableId> {
        if let Binding::Variable(variable) = self { Some(variable) } else { None }
    }

    /// The function or method that it is, if any.
    pub fn function(self) -> Option<FunctionId> {
        if let Binding::Function(function) = self { Some(function) } else { None }
    }

    /// The class that it is, if any.
    pub fn class(self) -> Option<ClassId> {
        if let Binding::Class(class) = self { Some(class) } else { None }
    }
}

/// A class.
#[derive(Clone, Debug)]
pub struct Class {
    pub name: String,
    /// Its name in its definition; `None` if predefined.
    pub span: Option<Span>,
    pub superclass: Option<ClassId>,
    pub subclasses: Vec<ClassId>,
    /// The attributes and methods that it defines itself, in order.
    pub members: IndexMap<String, Binding>,
}

/// A function or method.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// Its name in its definition; `None` if predefined.
    pub span: Option<Span>,
    pub owner: Owner,
    pub params: Vec<Type>,
    pub returns: Type,
    /// The inherited method that it replaces.
    pub overrides: Option<FunctionId>,
}

/// A variable, parameter or attribute.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// Its name in its definition.
    pub span: Span,
    pub owner: Owner,
    pub ty: Type,
}

/// Where something is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Program,
    Class(ClassId),
    Function(FunctionId),
}

/// Everything that a program defines, after what is predefined.
#[derive(Clone, Debug)]
pub struct Symbols {
    pub classes: PrimaryMap<ClassId, Class>,
    pub functions: PrimaryMap<FunctionId, Function>,
    pub variables: PrimaryMap<VariableId, Variable>,
}

impl Symbols {
    /// The predefined classes and functions alone.
    pub(super) fn predefined() -> Symbols {
        let class = |name: &str, superclass| Class {
            name: name.into(),
            span: None,
            superclass,
            subclasses: Vec::new(),
            members: IndexMap::new(),
        };
        let mut object = class("object", None);
        object.subclasses = vec![ClassId::INT, ClassId::BOOL, ClassId::STR];
        object.members.insert(INIT.into(), Binding::Function(FunctionId::OBJECT_INIT));
        let values = ["int", "bool", "str"].map(|name| class(name, Some(ClassId::OBJECT)));

        let function = |name: &str, owner, params: &[Type], returns| Function {
            name: name.into(),
            span: None,
            owner,
            params: params.to_vec(),
            returns,
            overrides: None,
        };
        let functions = [
            function(INIT, Owner::Class(ClassId::OBJECT), &[Type::OBJECT], Type::NONE),
            function("print", Owner::Program, &[Type::OBJECT], Type::NONE),
            function("len", Owner::Program, &[Type::OBJECT], Type::INT),
            function("input", Owner::Program, &[], Type::STR),
        ];
        Symbols {
            classes: [object].into_iter().chain(values).collect(),
            functions: functions.into_iter().collect(),
            variables: PrimaryMap::new(),
        }
    }

    /// A class, then its superclasses up to `object`.
    pub fn lineage(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self[class].superclass)
    }

    /// A class's attribute or method, its own or inherited.
    pub fn member(&self, class: ClassId, name: &str) -> Option<Binding> {
        self.lineage(class).find_map(|class| self[class].members.get(name).copied())
    }

    /// The method that runs when `name` is called on an object of exactly this class.
    pub fn method(&self, class: ClassId, name: &str) -> Option<FunctionId> {
        self.member(class, name)?.function()
    }

    /// The methods that some subclass replaces.
    pub fn overridden(&self) -> FxHashSet<FunctionId> {
        self.functions.values().filter_map(|method| method.overrides).collect()
    }

    /// Every method that may run when `name` is called on a receiver of static class `class`.
    pub fn dispatch_targets(&self, class: ClassId, name: &str) -> Vec<FunctionId> {
        let mut targets = Vec::from_iter(self.method(class, name));
        let mut pending = self[class].subclasses.clone();
        while let Some(class) = pending.pop() {
            if let Some(&Binding::Function(method)) = self[class].members.get(name) {
                targets.push(method);
            }
            pending.extend(&self[class].subclasses);
        }
        targets
    }

    /// A function's name after those of its owners, as in `Point.move.step`.
    pub fn qualified_name(&self, function: FunctionId) -> String {
        let Function { name, owner, .. } = &self[function];
        match *owner {
            Owner::Program => name.clone(),
            Owner::Class(class) => format!("{}.{name}", self[class].name),
            Owner::Function(outer) => format!("{}.{name}", self.qualified_name(outer)),
        }
    }

    /// A type as the manual writes it: `[int]`, `<None>`.
    pub fn type_name(&self, ty: Type) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write_type(f, ty))
    }

    fn write_type(&self, f: &mut fmt::Formatter, ty: Type) -> fmt::Result {
        match (ty, ty.element(), ty.class()) {
            (_, Some(element), _) => {
                f.write_str("[")?;
                self.write_type(f, element)?;
                f.write_str("]")
            }
            (.., Some(class)) => f.write_str(&self[class].name),
            (Type::NONE, ..) => f.write_str("<None>"),
            (Type::EMPTY, ..) => f.write_str("<Empty>"),
            _ => f.write_str("<Unknown>"),
        }
    }

    /// Whether a value of type `from` may be stored where a `to` is declared (manual, 2.4).
    pub fn fits(&self, from: Type, to: Type) -> bool {
        match (from, to) {
            _ if from == to => true,
            (Type::UNKNOWN, _) | (_, Type::UNKNOWN | Type::OBJECT) => true,
            // `None` fits the type of `[]`, so that `[None, [], [1]]` is a list of lists, as it is
            // for Berkeley.
            (Type::NONE, _) => !to.is_value(),
            (Type::EMPTY, _) => to.element().is_some(),
            _ => match (from.class(), to.class(), from.element(), to.element()) {
                (Some(from), Some(to), ..) => self.lineage(from).any(|class| class == to),
                (.., Some(Type::NONE), Some(element)) => self.fits(Type::NONE, element),
                _ => false,
            },
        }
    }

    /// The least type that both fit.
    pub fn join(&self, a: Type, b: Type) -> Type {
        if a == Type::UNKNOWN || b == Type::UNKNOWN {
            Type::UNKNOWN
        } else if self.fits(a, b) {
            b
        } else if self.fits(b, a) {
            a
        } else if let (Some(mut a), Some(mut b)) = (a.class(), b.class()) {
            // A class is defined after its superclass, so the later of the two cannot be the common
            // one.
            while a != b {
                let later = if a > b { &mut a } else { &mut b };
                *later = self[*later].superclass.unwrap_or(ClassId::OBJECT);
            }
            Type::of(a)
        } else {
            Type::OBJECT
        }
    }

    /// Where something is defined; `None` if predefined.
    pub fn definition(&self, binding: Binding) -> Option<Span> {
        match binding {
            Binding::Variable(variable) => Some(self[variable].span),
            Binding::Function(function) => self[function].span,
            Binding::Class(class) => self[class].span,
        }
    }
}

impl Index<ClassId> for Symbols {
    type Output = Class;

    fn index(&self, class: ClassId) -> &Class {
        &self.classes[class]
    }
}

impl Index<FunctionId> for Symbols {
    type Output = Function;

    fn index(&self, function: FunctionId) -> &Function {
        &self.functions[function]
    }
}

impl Index<VariableId> for Symbols {
    type Output = Variable;

    fn index(&self, variable: VariableId) -> &Variable {
        &self.variables[variable]
    }
}
