//! The text form, which [`parse`](super::parse) reads back. It leaves out spans and source types.

use std::fmt::{self, Display, Formatter, from_fn};

use super::{
    Access, Block, Callee, Constant, Data, Edge, Effects, Extent, Function, Item, Linkage, Module,
    Mutability, Op, Range, Routine, Symbol, Terminator, Type, Value, Width,
};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for class in self.classes.values().skip(1) {
            let (name, mutability) = (name('%', &class.name), class.mutability.name());
            write!(f, "class {name} {mutability}{}", known(class.range))?;
            if let Some(Extent { start, length }) = class.extent {
                let counter = self::name('%', &self[length.class].name);
                write!(f, " from {start} counted_by {counter}[{}]", length.offset)?;
            }
            writeln!(f)?;
        }
        for routine in self.routines.values() {
            self.write_routine(f, routine)?;
        }
        for global in self.globals.values() {
            let (name, initial) = (symbol(&global.name), self.constant(global.initial));
            writeln!(f, "global {name}: {} = {initial}{}", global.ty, known(global.range))?;
        }
        for data in self.data.values() {
            self.write_data(f, data)?;
        }
        for (id, function) in self.functions.iter() {
            let mark = if self.entry == Some(id) { "entry " } else { "" };
            write!(f, "\n{mark}{}", self.display(function))?;
        }
        Ok(())
    }
}

/// Prints a function of a module, or a line of it.
#[derive(Clone, Copy)]
pub struct FunctionText<'a> {
    module: &'a Module,
    function: &'a Function,
}

impl Module {
    /// The text of one of this module's functions.
    pub fn display<'a>(&'a self, function: &'a Function) -> FunctionText<'a> {
        FunctionText { module: self, function }
    }

    fn write_routine(&self, f: &mut Formatter<'_>, routine: &Routine) -> fmt::Result {
        let params = list(&routine.params, |ty| ty);
        write!(f, "routine {}({params}) -> {}", symbol(&routine.name), routine.result)?;
        write!(f, "{}", known(routine.range))?;
        let mut effects = routine.effects;
        for (name, _) in effects.flags().into_iter().filter(|(_, flag)| **flag) {
            write!(f, " {name}")?;
        }
        if let Some(table) = routine.identity_on {
            write!(f, " identity_on {}", symbol(&self[table].name))?;
        }
        if let Some(name) = &routine.repeated_by {
            write!(f, " repeated_by {}", symbol(name))?;
        }
        if let Some(instruction) = routine.instruction {
            write!(f, " instruction {}", instruction.encode())?;
        }
        writeln!(f)
    }

    fn write_data(&self, f: &mut Formatter<'_>, data: &Data) -> fmt::Result {
        let linkage = match data.linkage {
            Linkage::Local => "",
            Linkage::Exported => " exported",
            Linkage::Imported => " imported",
        };
        let writable = if data.writable { " writable" } else { "" };
        let elements = data.elements.map(|class| format!(" of {}", name('%', &self[class].name)));
        let elements = elements.unwrap_or_default();
        let items = list(&data.items, |item| {
            from_fn(move |f| match item {
                Item::Word(constant) => write!(f, "{}", self.constant(*constant)),
                Item::Bytes(bytes) => write!(f, "\"{}\"", bytes.escape_ascii()),
                Item::Zeros(count) => write!(f, "zeros {count}"),
                Item::Method(function, class) => {
                    let class = name('%', &self[*class].name);
                    write!(f, "method {} {class}", symbol(&self[*function].name))
                }
            })
        });
        writeln!(f, "data {}{linkage}{writable}{elements} = [{items}]", symbol(&data.name))
    }

    fn constant(&self, constant: Constant) -> impl Display {
        from_fn(move |f| match constant {
            Constant::Int(number) => write!(f, "{number}"),
            Constant::Address(target, bytes) => {
                write!(f, "{}{}", symbol(self.symbol_name(target)), offset(bytes))
            }
        })
    }
}

impl Display for FunctionText<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let function = self.function;
        let (name, range) = (symbol(&function.name), known(function.range));
        writeln!(f, "function {name} -> {}{range} {{", function.result)?;
        for (slot, data) in function.slots.iter() {
            writeln!(f, "    slot {slot} {}", data.size)?;
        }
        for (id, variable) in function.variables.iter() {
            write!(f, "    variable {id} \"{}\"", variable.name.as_bytes().escape_ascii())?;
            if let Some((slot, bytes)) = variable.home {
                write!(f, " in {slot}{}", offset(bytes as i32))?;
            }
            writeln!(f)?;
        }
        for &block in function.cfg().order() {
            writeln!(f, "{}", self.label(block))?;
            for &inst in &function[block].insts {
                writeln!(f, "    {}", self.inst(inst))?;
            }
            writeln!(f, "    {}", self.terminator(block))?;
        }
        writeln!(f, "}}")
    }
}

impl FunctionText<'_> {
    /// The line that starts `block`.
    pub fn label(self, block: Block) -> impl Display {
        from_fn(move |f| {
            let data = &self.function[block];
            write!(f, "{block}")?;
            if !data.params.is_empty() {
                let typed = |&param| {
                    let range = self.function.param_ranges.get(&param).copied();
                    let range = known(range.unwrap_or(Range::ANY));
                    from_fn(move |f| write!(f, "{param}: {}{range}", self.ty(param)))
                };
                write!(f, "({})", list(&data.params, typed))?;
            }
            f.write_str(if data.cold { " cold:" } else { ":" })
        })
    }

    /// The line of an instruction.
    pub fn inst(self, value: Value) -> impl Display {
        from_fn(move |f| {
            let (module, inst) = (self.module, &self.function[value]);
            match inst.ty {
                Type::Void => {}
                Type::Int => write!(f, "{value} = ")?,
                ty => write!(f, "{value}: {ty} = ")?,
            }
            let all = self.operands(&inst.args);
            match inst.op {
                Op::Const(_) | Op::Address(..) | Op::SlotAddress(_) | Op::Param => {
                    write!(f, "{}", self.operand(value))
                }
                Op::Binary(op) => write!(f, "{} {all}", op.name()),
                Op::Row(table) => {
                    write!(f, "row {}, {}, {all}", symbol(&module[table.data].name), table.shift)
                }
                Op::Load(access) => write!(f, "load {}", self.place(inst.args[0], access)),
                Op::Store(access) => {
                    let stored = self.operand(inst.args[1]);
                    write!(f, "store {}, {stored}", self.place(inst.args[0], access))
                }
                Op::Get(global) => write!(f, "get {}", symbol(&module[global].name)),
                Op::Set(global) => write!(f, "set {}, {all}", symbol(&module[global].name)),
                Op::Call(Callee::Function(callee)) => {
                    write!(
                        f,
                        "call {}({all})",
                        symbol(module.symbol_name(Symbol::Function(callee)))
                    )
                }
                Op::Call(Callee::Routine(callee)) => {
                    write!(f, "call {}({all})", symbol(&module[callee].name))
                }
                Op::Call(Callee::Indirect) => {
                    let (target, rest) = (self.operand(inst.args[0]), &inst.args[1..]);
                    write!(f, "call_indirect {target}({})", self.operands(rest))
                }
                Op::Alloc(routine) => write!(f, "alloc {}({all})", symbol(&module[routine].name)),
                Op::Check(routine) => {
                    let (condition, rest) = (self.operand(inst.args[0]), &inst.args[1..]);
                    write!(f, "check {condition}, {}", symbol(&module[routine].name))?;
                    if rest.is_empty() { Ok(()) } else { write!(f, "({})", self.operands(rest)) }
                }
                Op::Bind(variable) => write!(f, "bind {variable}({all})"),
            }
        })
    }

    /// The line that ends `block`.
    pub fn terminator(self, block: Block) -> impl Display {
        from_fn(move |f| {
            let terminator = &self.function[block].terminator;
            let edges = list(terminator.edges(), |edge| self.edge(edge));
            match *terminator {
                Terminator::Jump(_) => write!(f, "jump {edges}"),
                Terminator::Branch(on, _) => write!(f, "branch {}, {edges}", self.operand(on)),
                Terminator::Switch(on, _) => write!(f, "switch {}, {edges}", self.operand(on)),
                Terminator::Return(Some(value)) => write!(f, "return {}", self.operand(value)),
                Terminator::Return(None) => f.write_str("return"),
                Terminator::Unreachable => f.write_str("unreachable"),
            }
        })
    }

    /// A value as an operand: its name, or the constant that it is.
    pub fn operand(self, value: Value) -> impl Display {
        from_fn(move |f| match self.function[value].op {
            Op::Const(0) if self.ty(value) == Type::Ref => f.write_str("null"),
            Op::Const(number) => write!(f, "{number}"),
            Op::Address(target, bytes) => {
                write!(f, "{}", self.module.constant(Constant::Address(target, bytes)))
            }
            Op::SlotAddress(slot) => write!(f, "{slot}"),
            _ => write!(f, "{value}"),
        })
    }

    fn ty(self, value: Value) -> Type {
        self.function[value].ty
    }

    fn operands(self, values: &[Value]) -> impl Display {
        list(values, move |&value| self.operand(value))
    }

    fn edge(self, edge: &Edge) -> impl Display {
        from_fn(move |f| match edge.args.as_slice() {
            [] => write!(f, "{}", edge.block),
            args => write!(f, "{}({})", edge.block, self.operands(args)),
        })
    }

    fn place(self, address: Value, access: Access) -> impl Display {
        from_fn(move |f| {
            let width = if access.width == Width::Byte { "byte " } else { "" };
            let class = name('%', &self.module[access.class].name);
            write!(f, "{width}{class} {}[{}]", self.operand(address), access.offset)
        })
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Type::Void => "void",
            Type::Int => "int",
            Type::Ref => "ref",
        })
    }
}

impl Mutability {
    pub(super) fn name(self) -> &'static str {
        match self {
            Mutability::Immutable => "immutable",
            Mutability::Private => "private",
            Mutability::Shared => "shared",
        }
    }
}

impl Effects {
    pub(super) fn flags(&mut self) -> [(&'static str, &mut bool); 6] {
        [
            ("reads", &mut self.reads),
            ("writes", &mut self.writes),
            ("allocates", &mut self.allocates),
            ("observable", &mut self.observable),
            ("diverges", &mut self.diverges),
            ("grows", &mut self.grows),
        ]
    }
}

/// Whether `byte` can stand in a name without quotes.
pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.$".contains(&byte)
}

fn symbol(text: &str) -> impl Display {
    name('@', text)
}

fn name(sigil: char, text: &str) -> impl Display {
    from_fn(move |f| {
        if !text.is_empty() && text.bytes().all(is_name_byte) {
            write!(f, "{sigil}{text}")
        } else {
            write!(f, "{sigil}\"{}\"", text.as_bytes().escape_ascii())
        }
    })
}

fn offset(bytes: i32) -> impl Display {
    from_fn(move |f| if bytes == 0 { Ok(()) } else { write!(f, "{bytes:+}") })
}

fn known(range: Range) -> impl Display {
    from_fn(move |f| match range {
        Range::ANY => Ok(()),
        Range { min, max } => write!(f, " in [{min}, {max}]"),
    })
}

fn list<'a, T, D: Display>(items: &'a [T], show: impl Fn(&'a T) -> D) -> impl Display {
    from_fn(move |f| {
        items.iter().enumerate().try_for_each(|(index, item)| {
            write!(f, "{}{}", if index == 0 { "" } else { ", " }, show(item))
        })
    })
}
