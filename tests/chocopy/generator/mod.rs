//! Seeded, well-typed ChocoPy programs that use every feature of the language.
//!
//! A program always ends: loops count, recursion has a depth, a function calls only earlier ones,
//! and each has a budget of steps. Most operations that can fail are guarded, and a few are not.

mod expression;
mod statement;

use std::fmt::{self, Display};

use fastrand::Rng;

/// What every program is given to read.
pub const INPUT: &str = "first line\n42\n\nx\nlast";

/// How the name of a variable starts that only counting may change.
pub const COUNTER: char = 'i';
const FUNCTION_BUDGET: u32 = 400;
const PROGRAM_BUDGET: u32 = 6000;

/// The text of the program for `seed`.
pub fn generate(seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        classes: Vec::new(),
        functions: Vec::new(),
        variables: Vec::new(),
        body: Body::default(),
        text: String::new(),
        indent: 0,
        names: 0,
        risk: 0,
    };
    generator.program();
    generator.text
}

#[derive(Clone, PartialEq, Eq)]
enum Type {
    Int,
    Bool,
    Str,
    /// An `object` that holds an `int`, a `bool` or a `str`.
    Object,
    Class(usize),
    /// Never empty.
    List(Box<Type>),
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Int => write!(f, "int"),
            Type::Bool => write!(f, "bool"),
            Type::Str => write!(f, "str"),
            Type::Object => write!(f, "object"),
            Type::Class(class) => write!(f, "K{class}"),
            Type::List(element) => write!(f, "[{element}]"),
        }
    }
}

struct Class {
    parent: Option<usize>,
    /// Those of class type may be `None`, which no variable is.
    attributes: Vec<(String, Type)>,
}

#[derive(Clone)]
struct Function {
    name: String,
    class: Option<usize>,
    params: Vec<Type>,
    returns: Option<Type>,
    /// The most steps that a call takes.
    cost: u32,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    is_global: bool,
    is_assignable: bool,
}

/// The state of the function, or the top level, that is being written.
#[derive(Default)]
struct Body {
    returns: Option<Option<Type>>,
    budget: u32,
    /// How often the current statement may run in one call.
    repeats: u32,
    free_counters: Vec<String>,
    /// Counters in use, each with the sequence that it is an index into.
    indices: Vec<(String, Variable)>,
}

struct Generator {
    rng: Rng,
    classes: Vec<Class>,
    /// What may be called from here.
    functions: Vec<Function>,
    /// What is in scope here.
    variables: Vec<Variable>,
    body: Body,
    text: String,
    indent: usize,
    names: u32,
    /// How many operations in a thousand go unguarded.
    risk: u32,
}

impl Generator {
    fn program(&mut self) {
        self.risk = self.pick(&[0, 0, 5, 60]);
        for class in 0..self.rng.usize(0..5) {
            let parent = (class > 0 && self.chance(70)).then(|| self.rng.usize(..class));
            self.classes.push(Class { parent, attributes: Vec::new() });
        }
        for class in 0..self.classes.len() {
            let count = if self.chance(3) { 32..=40 } else { 0..=4 };
            let attributes = self.some(count, |this| (this.name("a"), this.attribute_type()));
            self.classes[class].attributes = attributes;
        }
        let globals = self.definitions(true);
        let mut members: Vec<String> =
            (0..self.classes.len()).map(|k| self.class_head(k)).collect();
        for _ in 0..self.rng.usize(0..8) {
            if self.classes.is_empty() || self.rng.bool() {
                self.new_function(FUNCTION_BUDGET, 2);
            } else {
                self.method_family(&mut members);
            }
        }
        self.text.extend(members);
        self.body = Body { budget: PROGRAM_BUDGET, repeats: 1, ..Body::default() };
        self.counters();
        self.initialize(&globals);
        self.statements(4..=14, 3);
        globals.iter().for_each(|global| self.show(&global.name, &global.ty));
    }

    /// A class's first line, its attributes and perhaps an `__init__`.
    fn class_head(&mut self, class: usize) -> String {
        let outer = std::mem::take(&mut self.text);
        let parent = self.classes[class].parent.map_or(Type::Object, Type::Class);
        self.line(format!("class K{class}({parent}):"));
        self.indent += 1;
        self.line(format!("tag{class}: int = {class}"));
        for (name, ty) in self.classes[class].attributes.clone() {
            self.definition(&name, &ty);
        }
        let is_list = |(_, ty): &(String, Type)| matches!(ty, Type::List(_));
        if self.classes[class].attributes.iter().any(is_list) || self.chance(30) {
            self.line(format!("def __init__(self: \"K{class}\"):"));
            self.line(format!("    self.tag{class} = self.tag{class} + 1"));
            for (name, ty) in self.attributes(class).into_iter().filter(is_list) {
                let value = self.constant(&ty);
                self.line(format!("    self.{name} = {value}"));
            }
        }
        self.indent -= 1;
        std::mem::replace(&mut self.text, outer)
    }

    /// A method of some class, and overrides of it in some of the subclasses.
    fn method_family(&mut self, members: &mut [String]) {
        let root = self.rng.usize(..self.classes.len());
        let mut family = Function { class: Some(root), ..self.signature() };
        for (class, text) in members.iter_mut().enumerate() {
            if class == root || (self.extends(class, root) && self.chance(60)) {
                std::mem::swap(&mut self.text, text);
                self.indent += 1;
                let method = Function { class: Some(class), ..family.clone() };
                family.cost = family.cost.max(self.function(&method, FUNCTION_BUDGET, 1));
                self.indent -= 1;
                std::mem::swap(&mut self.text, text);
            }
        }
        self.functions.push(family);
    }

    fn new_function(&mut self, budget: u32, nesting: u32) {
        let mut function = self.signature();
        function.cost = self.function(&function, budget, nesting);
        self.functions.push(function);
    }

    fn signature(&mut self) -> Function {
        let most = if self.chance(10) { 11 } else { 3 };
        let params = self.some(0..=most, Self::any_type);
        let returns = self.chance(80).then(|| self.any_type());
        Function { name: self.name("f"), class: None, params, returns, cost: 0 }
    }

    /// Writes a definition, and gives the cost of a call.
    fn function(&mut self, function: &Function, budget: u32, nesting: u32) -> u32 {
        let (outer_variables, outer_functions) = (self.variables.clone(), self.functions.len());
        let body =
            Body { returns: Some(function.returns.clone()), budget, repeats: 1, ..Body::default() };
        let outer_body = std::mem::replace(&mut self.body, body);
        let inherited = self.inherit();

        let mut params: Vec<_> =
            function.params.iter().map(|ty| (self.name("p"), ty.clone())).collect();
        params.splice(..0, function.class.map(|class| (self.name("self"), Type::Class(class))));
        // A method that recursed could reach an override that does not count down.
        let counts_down = function.class.is_none() && self.chance(40);
        let depth = params.iter_mut().find(|(_, ty)| counts_down && *ty == Type::Int);
        let depth = depth.map(|(name, _)| {
            name.insert(0, COUNTER);
            name.clone()
        });
        let list: Vec<_> =
            params.iter().map(|(name, ty)| format!("{name}: {}", quoted(ty))).collect();
        let returns = function.returns.as_ref().map(|ty| format!(" -> {}", quoted(ty)));
        self.line(format!(
            "def {}({}){}:",
            function.name,
            list.join(", "),
            returns.unwrap_or_default()
        ));
        self.indent += 1;
        inherited.into_iter().for_each(|declaration| self.line(declaration));
        for (name, ty) in params.clone() {
            let is_assignable = !name.starts_with(COUNTER);
            self.variables.push(Variable { name, ty, is_global: false, is_assignable });
        }
        let locals = self.definitions(false);
        while nesting > 0 && self.chance(35) {
            self.new_function(budget / 4, nesting - 1);
        }
        self.counters();
        self.initialize(&locals);
        self.statements(1..=4, 2);
        let calls = depth.map_or(1, |depth| self.recursion(function, &params, &depth));
        self.return_statement();
        self.indent -= 1;

        let spent = budget - std::mem::replace(&mut self.body, outer_body).budget;
        self.variables = outer_variables;
        self.functions.truncate(outer_functions);
        (spent + 1) * calls
    }

    /// Chooses the outer variables that a function may assign, and gives their declarations.
    fn inherit(&mut self) -> Vec<String> {
        let share = self.rng.u32(0..50);
        let mut declarations = Vec::new();
        for variable in &mut self.variables {
            variable.is_assignable =
                !variable.name.starts_with(COUNTER) && self.rng.u32(..100) < share;
            let keyword = if variable.is_global { "global" } else { "nonlocal" };
            declarations
                .extend(variable.is_assignable.then(|| format!("{keyword} {}", variable.name)));
        }
        declarations
    }

    /// Calls of `function` by itself while its parameter `depth` is small. Gives the most runs.
    fn recursion(&mut self, function: &Function, params: &[(String, Type)], depth: &str) -> u32 {
        let is_tail = self.rng.bool();
        let calls = if is_tail { 1 } else { self.rng.u32(1..=2) };
        let deepest = if calls == 1 { 6 } else { 3 };
        self.line(format!("if 0 < {depth} and {depth} < {deepest}:"));
        for _ in 0..calls {
            let argument = |(name, ty): &(String, Type)| match name == depth {
                true => format!("{depth} - 1"),
                false => self.expression(ty, 1),
            };
            let args: Vec<_> = params.iter().map(argument).collect();
            let call = format!("{}({})", function.name, args.join(", "));
            let target = function
                .returns
                .as_ref()
                .and_then(|ty| self.variable(|v| v.is_assignable && v.ty == *ty));
            let line = match (target, &function.returns) {
                (_, Some(Type::Int)) if is_tail && self.rng.bool() => {
                    format!("    return {call} + {depth}")
                }
                _ if is_tail => format!("    return {call}"),
                (Some(target), _) => format!("    {} = {call}", target.name),
                _ => format!("    {call}"),
            };
            self.line(line);
        }
        if calls == 1 { deepest } else { (1 << deepest) - 1 }
    }

    fn definitions(&mut self, is_global: bool) -> Vec<Variable> {
        let count = if is_global { 2..=9 } else { 0..=4 };
        let variables = self.some(count, |this| Variable {
            name: this.name("v"),
            ty: this.any_type(),
            is_global,
            is_assignable: true,
        });
        variables.iter().for_each(|variable| self.definition(&variable.name, &variable.ty));
        self.variables.extend(variables.clone());
        variables
    }

    fn definition(&mut self, name: &str, ty: &Type) {
        let value = match ty {
            Type::Class(_) | Type::List(_) => "None".into(),
            _ => self.constant(ty),
        };
        self.line(format!("{name}: {} = {value}", quoted(ty)));
    }

    /// Declares the counters for loops, which no other function sees.
    fn counters(&mut self) {
        self.body.free_counters = self.some(3..=3, |this| this.name("i"));
        for counter in self.body.free_counters.clone() {
            self.line(format!("{counter}: int = 0"));
        }
    }

    fn initialize(&mut self, variables: &[Variable]) {
        for Variable { name, ty, .. } in variables {
            if let Type::Class(_) | Type::List(_) = ty {
                let value = self.constant(ty);
                self.line(format!("{name} = {value}"));
            }
        }
    }

    fn any_type(&mut self) -> Type {
        match self.rng.u32(..20) {
            0..3 if !self.classes.is_empty() => Type::Class(self.rng.usize(..self.classes.len())),
            3..7 => Type::List(Box::new(self.any_type())),
            7..10 => Type::Str,
            10..12 => Type::Bool,
            12 => Type::Object,
            _ => Type::Int,
        }
    }

    /// No list of objects, as `__init__` fills lists and might never end.
    fn attribute_type(&mut self) -> Type {
        let ty = self.any_type();
        let is_list_of_objects = ty.to_string().contains("[K");
        if is_list_of_objects { self.attribute_type() } else { ty }
    }

    fn extends(&self, class: usize, ancestor: usize) -> bool {
        class == ancestor || self.classes[class].parent.is_some_and(|up| self.extends(up, ancestor))
    }

    fn fits(&self, from: &Type, to: &Type) -> bool {
        match (from, to) {
            (Type::Int | Type::Bool | Type::Str, Type::Object) => true,
            (&Type::Class(from), &Type::Class(to)) => self.extends(from, to),
            _ => from == to,
        }
    }

    /// A class's attributes, inherited ones included.
    fn attributes(&self, class: usize) -> Vec<(String, Type)> {
        let Class { parent, attributes } = &self.classes[class];
        [parent.map_or(Vec::new(), |parent| self.attributes(parent)), attributes.clone()].concat()
    }

    /// Takes `steps` from the budget for each run of the current statement, if it has as many.
    fn afford(&mut self, steps: u32) -> bool {
        let left = self.body.budget.checked_sub(steps * self.body.repeats);
        self.body.budget = left.unwrap_or(self.body.budget);
        left.is_some()
    }

    fn line(&mut self, text: impl Display) {
        self.text += &format!("{}{text}\n", "    ".repeat(self.indent));
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn is_reckless(&mut self) -> bool {
        self.rng.u32(..1000) < self.risk
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn some<T>(
        &mut self,
        count: std::ops::RangeInclusive<usize>,
        mut make: impl FnMut(&mut Self) -> T,
    ) -> Vec<T> {
        (0..self.rng.usize(count)).map(|_| make(self)).collect()
    }
}

/// A type as an annotation, where a class may come before its definition.
fn quoted(ty: &Type) -> String {
    match ty {
        Type::Class(_) => format!("\"{ty}\""),
        Type::List(element) => format!("[{}]", quoted(element)),
        _ => ty.to_string(),
    }
}
