//! Expressions. Each is an atom or in parentheses, and has a type that fits the one asked for.

use super::{Generator, Type, Variable};

const EDGE_NUMBERS: [u32; 12] =
    [16, 31, 32, 255, 1000, 2047, 2048, 4096, 65537, 1_000_003, 1 << 30, i32::MAX as u32];
const TEXTS: [&str; 12] = [
    "",
    "a",
    "b",
    "x",
    "0",
    "ab",
    "abc",
    "0123456789",
    "a b",
    r#"q\"\\"#,
    r"t\tn\n",
    "hello, world!",
];

impl Generator {
    pub(super) fn expression(&mut self, ty: &Type, depth: u32) -> String {
        let Some(below) = depth.checked_sub(1) else { return self.leaf(ty) };
        let general = match self.rng.u32(..20) {
            0..3 => Some(self.leaf(ty)),
            3..7 => self.call(Some(ty), below),
            7..9 => self.attribute(ty, below),
            9..11 => self.element(ty, below),
            11 => {
                let [then, otherwise] = [(); 2].map(|()| self.expression(ty, below));
                Some(format!(
                    "({then} if {} else {otherwise})",
                    self.expression(&Type::Bool, below)
                ))
            }
            _ => None,
        };
        general.unwrap_or_else(|| match ty {
            Type::Int => self.integer(below),
            Type::Bool => self.truth(below),
            Type::Str => self.text(below),
            Type::Object => {
                let held = self.pick(&[Type::Int, Type::Bool, Type::Str]);
                self.expression(&held, below)
            }
            Type::Class(_) => self.leaf(ty),
            Type::List(element) => self.list(ty, element, below),
        })
    }

    pub(super) fn variable(&mut self, wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        // The later of two tries, which favours the innermost scope.
        let found: Vec<_> = self.variables.iter().filter(|variable| wanted(variable)).collect();
        let index = self.rng.choice(0..found.len()).max(self.rng.choice(0..found.len()))?;
        Some(found[index].clone())
    }

    fn leaf(&mut self, ty: &Type) -> String {
        let types = self.variables.iter().map(|variable| variable.ty.clone());
        let fitting: Vec<Type> = types.filter(|found| self.fits(found, ty)).collect();
        let variable = self.variable(|variable| fitting.contains(&variable.ty));
        variable.filter(|_| self.chance(75)).map_or_else(|| self.constant(ty), |found| found.name)
    }

    /// An expression that reads no variable. It is a literal unless `ty` is a class or a list.
    pub(super) fn constant(&mut self, ty: &Type) -> String {
        match ty {
            Type::Int if self.chance(15) => self.pick(&EDGE_NUMBERS).to_string(),
            Type::Int => self.rng.u32(..11).to_string(),
            Type::Bool => self.pick(&["True", "False"]).into(),
            Type::Str => format!("\"{}\"", self.pick(&TEXTS)),
            Type::Object => {
                let held = self.pick(&[Type::Int, Type::Bool, Type::Str]);
                self.constant(&held)
            }
            &Type::Class(class) => {
                let all = 0..self.classes.len();
                let subclasses: Vec<_> = all.filter(|&sub| self.extends(sub, class)).collect();
                format!("K{}()", self.pick(&subclasses))
            }
            Type::List(element) => self.display(element, |this| this.constant(element)),
        }
    }

    /// A list display whose type is exactly `[element]`.
    fn display(&mut self, element: &Type, item: impl FnMut(&mut Self) -> String) -> String {
        let most =
            if matches!(element, Type::List(_)) { 2 } else { self.pick(&[1, 3, 3, 5, 5, 10, 24]) };
        let mut items = self.some(1..=most, item);
        match element {
            Type::Class(_) => items.push(format!("{element}()")),
            Type::Object => items.extend([self.constant(&Type::Int), self.constant(&Type::Str)]),
            _ => {}
        }
        self.rng.shuffle(&mut items);
        format!("[{}]", items.join(", "))
    }

    fn integer(&mut self, depth: u32) -> String {
        let choice = self.rng.u32(..24);
        if choice < 3 {
            let ty = self.sequence_type();
            return format!("len({})", self.expression(&ty, depth));
        }
        let left = self.expression(&Type::Int, depth);
        match choice {
            3..5 => format!("(-{left})"),
            5 => format!("({left} + int())"),
            6..12 => {
                let divisor = match self.rng.u32(..6) {
                    _ if self.is_reckless() => self.expression(&Type::Int, depth),
                    0 => format!("({} % 7 + 1)", self.expression(&Type::Int, depth)),
                    1 => format!("({} * 2 + 1)", self.expression(&Type::Int, depth)),
                    2 => format!("-{}", self.rng.u32(1..10)),
                    3 => self.pick(&EDGE_NUMBERS).to_string(),
                    _ => self.rng.u32(1..13).to_string(),
                };
                format!("({left} {} {divisor})", self.pick(&["//", "%"]))
            }
            _ => {
                let op = self.pick(&["+", "+", "-", "*"]);
                format!("({left} {op} {})", self.expression(&Type::Int, depth))
            }
        }
    }

    fn truth(&mut self, depth: u32) -> String {
        let (ty, ops): (Type, &[&str]) = match self.rng.u32(..16) {
            0..2 => return format!("(not {})", self.expression(&Type::Bool, depth)),
            2 => return format!("({} == bool())", self.expression(&Type::Bool, depth)),
            3..7 => (Type::Bool, &["and", "or", "and", "or", "==", "!="]),
            7..10 => (Type::Str, &["==", "!="]),
            10 => match self.any_type() {
                ty @ (Type::Class(_) | Type::List(_)) => (ty, &["is"]),
                _ => return "(object() is None)".into(),
            },
            _ => (Type::Int, &["<", "<=", ">", ">=", "==", "!="]),
        };
        let [left, right] = [(); 2].map(|()| self.expression(&ty, depth));
        format!("({left} {} {right})", self.pick(ops))
    }

    fn text(&mut self, depth: u32) -> String {
        match self.rng.u32(..12) {
            0 => self.pick(&["input()", "str()"]).into(),
            1..6 => self.concatenation(&Type::Str, depth),
            _ => {
                if let Some(element) = self.counted_element(|ty| *ty == Type::Str) {
                    return element;
                }
                let index = self.expression(&Type::Int, depth);
                match self.variable(|variable| variable.ty == Type::Str).map(|found| found.name) {
                    Some(text) if self.is_reckless() => format!("{text}[{index} % 3]"),
                    Some(text) if self.rng.bool() => format!("({text} + \"!\")[{index} % 1]"),
                    Some(text) => {
                        let index = self.leaf(&Type::Int);
                        format!("({text}[{index} % len({text})] if len({text}) > 0 else \"b\")")
                    }
                    None => format!("\"0123456789\"[{index} % 10]"),
                }
            }
        }
    }

    fn list(&mut self, ty: &Type, element: &Type, depth: u32) -> String {
        match self.rng.u32(..4) {
            0 if *element == Type::Object => {
                let halves = self.pick(&[[Type::Int, Type::Str], [Type::Bool, Type::Int]]);
                let [left, right] = halves.map(|half| self.leaf(&Type::List(Box::new(half))));
                format!("({left} + {right} if len({left}) + len({right}) < 40 else [1, \"a\"])")
            }
            0 | 1 => self.display(element, |this| this.expression(element, depth.min(1))),
            2 => {
                let (list, item) = (self.leaf(ty), self.expression(element, depth));
                format!("({list} + [{item}] if len({list}) < 40 else {list})")
            }
            _ => self.concatenation(ty, depth),
        }
    }

    /// A concatenation that cannot double a length again and again.
    fn concatenation(&mut self, ty: &Type, depth: u32) -> String {
        let (a, b) = (self.leaf(ty), self.leaf(ty));
        match self.rng.u32(..4) {
            0 => format!("({} + {})", self.constant(ty), self.expression(ty, depth)),
            1 => format!(
                "({} + {} + {})",
                self.constant(ty),
                self.expression(ty, depth),
                self.constant(ty)
            ),
            _ => format!("({a} + {b} if len({a}) + len({b}) < 40 else {a})"),
        }
    }

    pub(super) fn sequence_type(&mut self) -> Type {
        let list = self.variable(|variable| matches!(variable.ty, Type::List(_)));
        list.filter(|_| self.chance(70)).map_or(Type::Str, |list| list.ty)
    }

    /// `sequence[counter]`, inside a loop that counts along a sequence of a wanted type.
    fn counted_element(&mut self, wanted: impl Fn(&Type) -> bool) -> Option<String> {
        let indices = self.body.indices.iter().filter(|(_, sequence)| wanted(&sequence.ty));
        let (counter, sequence) = self.rng.choice(indices.cloned().collect::<Vec<_>>())?;
        let offset = if self.is_reckless() { self.pick(&[" + 1", " - 1"]) } else { "" };
        Some(format!("{}[{counter}{offset}]", sequence.name))
    }

    /// An element of a list of `ty`.
    pub(super) fn element(&mut self, ty: &Type, depth: u32) -> Option<String> {
        let list_type = Type::List(Box::new(ty.clone()));
        if let Some(element) = self.counted_element(|found| *found == list_type) {
            return Some(element);
        }
        let Some(list) = self.variable(|variable| variable.ty == list_type).map(|found| found.name)
        else {
            let list = self.attribute(&list_type, depth).or_else(|| {
                let rows = Type::List(Box::new(list_type.clone()));
                Some(format!("{}[0]", self.variable(|variable| variable.ty == rows)?.name))
            });
            return Some(format!("{}[0]", list?));
        };
        let index = self.expression(&Type::Int, depth);
        Some(match self.rng.u32(..5) {
            _ if self.is_reckless() => format!("{list}[{index} % 4 - 1]"),
            0 => format!("{list}[len({list}) - 1]"),
            _ => format!("{list}[{index} % len({list})]"),
        })
    }

    /// An attribute of exactly type `ty`, which may be `None` if that is a class.
    pub(super) fn attribute_place(&mut self, ty: &Type, depth: u32) -> Option<String> {
        let mut places = Vec::new();
        for (class, definition) in self.classes.iter().enumerate() {
            let own = definition.attributes.iter().filter(|(_, found)| found == ty);
            places.extend(own.map(|(name, _)| (class, name.clone())));
        }
        let (class, name) = self.rng.choice(places)?;
        Some(format!("{}.{name}", self.expression(&Type::Class(class), depth)))
    }

    fn attribute(&mut self, ty: &Type, depth: u32) -> Option<String> {
        if matches!(ty, Type::Class(_)) && !self.is_reckless() {
            let place = self.attribute_place(ty, 0)?;
            return Some(format!("({} if {place} is None else {place})", self.leaf(ty)));
        }
        self.attribute_place(ty, depth)
    }

    /// A call with a result that fits `ty`, or any call.
    pub(super) fn call(&mut self, ty: Option<&Type>, depth: u32) -> Option<String> {
        let fits = |returns: &Option<Type>| {
            ty.is_none_or(|ty| returns.as_ref().is_some_and(|found| self.fits(found, ty)))
        };
        let callable: Vec<_> =
            self.functions.iter().filter(|f| fits(&f.returns)).cloned().collect();
        let callee = self.rng.choice(callable).filter(|callee| self.afford(callee.cost))?;
        let receiver = callee.class.map(|class| self.expression(&Type::Class(class), depth) + ".");
        let args: Vec<_> =
            callee.params.iter().map(|ty| self.expression(ty, depth.min(1))).collect();
        Some(format!("{}{}({})", receiver.unwrap_or_default(), callee.name, args.join(", ")))
    }
}
