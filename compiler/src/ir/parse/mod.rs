//! Reads the text form. `docs/ir.md` has the grammar.

mod body;
mod line;

use rustc_hash::FxHashMap;

use self::line::Line;
use super::{
    Access, ClassId, Constant, Data, DataId, Effects, Extent, FuncId, Function, Global, GlobalId,
    Item, Linkage, Module, Mutability, Range, Routine, RoutineId, Symbol, Type,
};

/// Why a text is not a module.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

type Result<T> = std::result::Result<T, ParseError>;

/// Reads a module. Whether it makes sense is for [`verify`](super::verify) to say.
pub fn parse(text: &str) -> Result<Module> {
    let lines = Line::all(text);
    let mut parser = Parser {
        module: Module::default(),
        symbols: FxHashMap::default(),
        classes: FxHashMap::from_iter([("local".to_owned(), ClassId::local())]),
        spare_numbers: (1 << 16) + 4 * text.len(),
    };
    for &line in &lines {
        parser.declare(line)?;
    }
    let mut rest = lines.as_slice();
    while let Some((&line, after)) = rest.split_first() {
        rest = parser.define(line, after)?;
    }
    Ok(parser.module)
}

struct Parser {
    module: Module,
    symbols: FxHashMap<String, Named>,
    classes: FxHashMap<String, ClassId>,
    /// Values and blocks keep their numbers. This bounds the memory that the gaps take.
    spare_numbers: usize,
}

#[derive(Clone, Copy)]
enum Named {
    Function(FuncId),
    Routine(RoutineId),
    Global(GlobalId),
    Data(DataId),
}

impl Parser {
    /// Enters the name that `line` defines, so that any line can use it.
    fn declare(&mut self, mut line: Line) -> Result<()> {
        line.keyword("entry");
        let kind = line.word();
        if kind == "class" {
            return self.class_definition(line);
        }
        if !["function", "routine", "global", "data"].contains(&kind) {
            return Ok(());
        }
        let (module, name) = (&mut self.module, line.name("@")?);
        let named = match kind {
            "function" => {
                Named::Function(module.functions.push(Function::new(&name, &[], Type::Void)))
            }
            "routine" => {
                let routine = Routine::new(&name, &[], Type::Void, Effects::NONE);
                Named::Routine(module.routines.push(routine))
            }
            "global" => {
                Named::Global(module.globals.push(Global::new(&name, Type::Int, Constant::Int(0))))
            }
            _ => Named::Data(module.data.push(Data::constant(&name, Vec::new()))),
        };
        match self.symbols.insert(name, named) {
            Some(_) => Err(line.error("this name is already defined")),
            None => Ok(()),
        }
    }

    /// `"class" %name ("immutable" | "private" | "shared") range
    /// [ "from" number "counted_by" %class "[" number "]" ]`
    fn class_definition(&mut self, mut line: Line) -> Result<()> {
        let name = line.name("%")?;
        let mutability = [Mutability::Immutable, Mutability::Private, Mutability::Shared]
            .into_iter()
            .find(|mutability| line.keyword(mutability.name()))
            .ok_or_else(|| line.expected("`immutable`, `private` or `shared`"))?;
        let class = self.module.add_class(&name, mutability, range(&mut line)?);
        self.classes.insert(name, class);
        if line.keyword("from") {
            let start = line.integer()?;
            line.expect("counted_by")?;
            let counter = self.class(&mut line)?;
            line.expect("[")?;
            let length = Access::word(line.integer()?, counter);
            line.expect("]")?;
            self.module[class].extent = Some(Extent { start, length });
        }
        line.finish()
    }

    /// Reads the definition that starts at `line`, and gives the lines after it.
    fn define<'a, 'b>(&mut self, mut line: Line, after: &'b [Line<'a>]) -> Result<&'b [Line<'a>]> {
        let is_entry = line.keyword("entry");
        match line.word() {
            "class" => return Ok(after),
            "function" | "routine" | "global" | "data" => {}
            _ => return Err(line.error("expected a definition")),
        }
        match self.named(&mut line)? {
            Named::Routine(id) => self.routine_definition(id, &mut line)?,
            Named::Global(id) => self.global_definition(id, &mut line)?,
            Named::Data(id) => self.data_definition(id, &mut line)?,
            Named::Function(id) => {
                let end = after.iter().position(|line| line.starts_with("}"));
                let end = end.ok_or_else(|| line.error("the function has no closing `}`"))?;
                self.module[id] = body::function(self, id, line, &after[..end])?;
                self.module.entry = is_entry.then_some(id).or(self.module.entry);
                return Ok(&after[end + 1..]);
            }
        }
        line.finish().map(|()| after)
    }

    /// `"(" types ")" "->" type range { effect } [ "identity_on" @data ]
    /// [ "repeated_by" @name ] [ "instruction" word ]`
    fn routine_definition(&mut self, id: RoutineId, line: &mut Line) -> Result<()> {
        line.expect("(")?;
        let routine = &mut self.module[id];
        routine.params = line.list(")", ty)?;
        line.expect("->")?;
        routine.result = ty(line)?;
        routine.range = range(line)?;
        for (name, flag) in routine.effects.flags() {
            *flag = line.keyword(name);
        }
        if line.keyword("identity_on") {
            self.module[id].identity_on = Some(self.data(line)?);
        }
        if line.keyword("repeated_by") {
            self.module[id].repeated_by = Some(line.name("@")?);
        }
        if line.keyword("instruction") {
            self.module[id].instruction = rvkit_isa::Inst::decode(line.integer()?);
        }
        Ok(())
    }

    /// `":" type "=" constant range`
    fn global_definition(&mut self, id: GlobalId, line: &mut Line) -> Result<()> {
        line.expect(":")?;
        self.module[id].ty = ty(line)?;
        line.expect("=")?;
        self.module[id].initial = self.constant(line)?;
        self.module[id].range = range(line)?;
        Ok(())
    }

    /// `[ "exported" | "imported" ] [ "writable" ] [ "of" %class ] "=" "[" items "]"`
    fn data_definition(&mut self, id: DataId, line: &mut Line) -> Result<()> {
        if line.keyword("exported") {
            self.module[id].linkage = Linkage::Exported;
        } else if line.keyword("imported") {
            self.module[id].linkage = Linkage::Imported;
        }
        self.module[id].writable = line.keyword("writable");
        if line.keyword("of") {
            self.module[id].elements = Some(self.class(line)?);
        }
        line.expect("=")?;
        line.expect("[")?;
        self.module[id].items = line.list("]", |line| self.item(line))?;
        Ok(())
    }

    /// `string | "zeros" count | "method" @function %class | constant`
    fn item(&self, line: &mut Line) -> Result<Item> {
        if line.starts_with("\"") {
            line.string().map(Item::Bytes)
        } else if line.keyword("zeros") {
            line.integer().map(Item::Zeros)
        } else if line.keyword("method") {
            let Named::Function(function) = self.named(line)? else {
                return Err(line.error("a method must be a function"));
            };
            Ok(Item::Method(function, self.class(line)?))
        } else {
            self.constant(line).map(Item::Word)
        }
    }

    /// `number | @symbol offset`
    fn constant(&self, line: &mut Line) -> Result<Constant> {
        if !line.starts_with("@") {
            return line.integer().map(Constant::Int);
        }
        let symbol = match self.named(line)? {
            Named::Function(function) => Symbol::Function(function),
            Named::Data(data) => Symbol::Data(data),
            _ => return Err(line.error("only functions and data have addresses")),
        };
        Ok(Constant::Address(symbol, line.offset()?))
    }

    fn named(&self, line: &mut Line) -> Result<Named> {
        let name = line.name("@")?;
        self.symbols.get(&name).copied().ok_or_else(|| line.error(format!("@{name} is undefined")))
    }

    fn class(&self, line: &mut Line) -> Result<ClassId> {
        let name = line.name("%")?;
        self.classes.get(&name).copied().ok_or_else(|| line.error(format!("%{name} is undefined")))
    }

    fn data(&self, line: &mut Line) -> Result<DataId> {
        match self.named(line)? {
            Named::Data(data) => Ok(data),
            _ => Err(line.error("expected the name of data")),
        }
    }

    fn global(&self, line: &mut Line) -> Result<GlobalId> {
        match self.named(line)? {
            Named::Global(global) => Ok(global),
            _ => Err(line.error("expected the name of a global")),
        }
    }

    fn routine(&self, line: &mut Line) -> Result<RoutineId> {
        match self.named(line)? {
            Named::Routine(routine) => Ok(routine),
            _ => Err(line.error("expected the name of a routine")),
        }
    }
}

fn ty(line: &mut Line) -> Result<Type> {
    let found = Type::ALL.iter().find(|ty| line.keyword(&ty.to_string()));
    found.copied().ok_or_else(|| line.expected("a type"))
}

/// `range = [ "in" "[" number "," number "]" ]`
fn range(line: &mut Line) -> Result<Range> {
    if !line.keyword("in") {
        return Ok(Range::ANY);
    }
    line.expect("[")?;
    match line.list("]", Line::integer)?[..] {
        [min, max] if min <= max => Ok(Range::new(min, max)),
        _ => Err(line.error("a range is its least and its greatest number")),
    }
}
