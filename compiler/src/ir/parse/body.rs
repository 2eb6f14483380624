//! Reads the text of one function.

use super::line::Line;
use super::{Named, Parser, Result, range, ty};
use crate::ir::{
    Access, BinOp, Block, Callee, DebugType, Edge, FuncId, Function, Inst, Op, Slot, SlotData,
    Table, Terminator, Type, Value, Variable, VariableId, VariableKind, Width,
};

/// `"->" type range "{"` in `head`, and then `lines`.
pub(super) fn function(
    parser: &mut Parser,
    id: FuncId,
    mut head: Line,
    lines: &[Line],
) -> Result<Function> {
    head.expect("->")?;
    let mut function = Function::new(&parser.module[id].name, &[], ty(&mut head)?);
    function.range = range(&mut head)?;
    head.expect("{")?;
    head.finish()?;

    let (values, blocks) = highest_numbers(lines);
    parser.spare_numbers = (parser.spare_numbers.checked_sub(values as usize + blocks as usize))
        .ok_or_else(|| head.error("the numbers of values or blocks are too large"))?;
    for _ in 0..=values {
        function.add_value(Op::Param, Type::Void, &[], None);
    }
    for _ in 0..blocks {
        function.add_block();
    }
    let mut body = Body { parser, function, values, current: None };
    for &(mut line) in lines {
        body.line(&mut line)?;
        line.finish()?;
    }
    Ok(body.function)
}

/// The highest numbers that `lines` give to a value and to a block.
fn highest_numbers(lines: &[Line]) -> (u32, u32) {
    let (mut values, mut blocks) = (0, 0);
    for &(mut line) in lines {
        blocks = blocks.max(line.numbered("b").unwrap_or(0));
        line.eat("(");
        while let Some(value) = line.numbered("v") {
            values = values.max(value);
            if !(line.eat(":")
                && ty(&mut line).is_ok()
                && range(&mut line).is_ok()
                && line.eat(","))
            {
                break;
            }
        }
    }
    (values, blocks)
}

struct Body<'a> {
    parser: &'a mut Parser,
    function: Function,
    values: u32,
    current: Option<Block>,
}

impl Body<'_> {
    fn line(&mut self, line: &mut Line) -> Result<()> {
        if let Some(number) = line.numbered("b") {
            return self.label(Block::from_u32(number), line);
        }
        if line.keyword("slot") {
            line.word();
            self.function.slots.push(SlotData { size: line.integer()? });
            return Ok(());
        }
        if line.keyword("variable") {
            return self.variable(line);
        }
        let block = self.current.ok_or_else(|| line.expected("a label"))?;
        if let Some(terminator) = self.terminator(line)? {
            self.function[block].terminator = terminator;
            self.current = None;
            return Ok(());
        }
        let value = self.instruction(line)?;
        self.function[block].insts.push(value);
        Ok(())
    }

    /// `block [ "(" { value ":" type range } ")" ] [ "cold" ] ":"`
    fn label(&mut self, block: Block, line: &mut Line) -> Result<()> {
        if self.current.replace(block).is_some() {
            return Err(line.error("the block before this one has no terminator"));
        }
        if line.eat("(") {
            self.function[block].params = line.list(")", |line| {
                let param = self.value(line).ok_or_else(|| line.expected("a value"))?;
                line.expect(":")?;
                self.function[param].ty = ty(line)?;
                self.function.param_ranges.insert(param, range(line)?);
                Ok(param)
            })?;
        }
        self.function[block].cold = line.keyword("cold");
        line.expect(":")
    }

    /// `"variable" variable string [ "in" slot offset ]`
    fn variable(&mut self, line: &mut Line) -> Result<()> {
        line.word();
        let name = line.text()?;
        let mut home = None;
        if line.keyword("in") {
            let slot = self.slot(line).ok_or_else(|| line.expected("a declared slot"))?;
            home = Some((slot, line.offset()? as u32));
        }
        let types = &mut self.parser.module.debug_types;
        let ty = types.keys().next().unwrap_or_else(|| types.push(DebugType::Int));
        let kind = VariableKind::Local;
        self.function.variables.push(Variable { name, ty, kind, span: None, home, call: None });
        Ok(())
    }

    /// `[ value [ ":" type ] "=" ] operation`
    fn instruction(&mut self, line: &mut Line) -> Result<Value> {
        let Some(value) = self.value(line) else {
            let (op, args) = self.operation(line)?;
            return Ok(self.function.add_value(op, Type::Void, &args, None));
        };
        let ty = if line.eat(":") { ty(line)? } else { Type::Int };
        line.expect("=")?;
        let (op, args) = self.operation(line)?;
        self.function[value] = Inst { op, ty, args: args.into(), span: None };
        Ok(value)
    }

    fn operation(&mut self, line: &mut Line) -> Result<(Op, Vec<Value>)> {
        Ok(match line.word() {
            "row" => {
                let data = self.parser.data(line)?;
                line.expect(",")?;
                (Op::Row(Table { data, shift: line.integer()? }), vec![self.next_operand(line)?])
            }
            "load" => {
                let (address, access) = self.place(line)?;
                (Op::Load(access), vec![address])
            }
            "store" => {
                let (address, access) = self.place(line)?;
                (Op::Store(access), vec![address, self.next_operand(line)?])
            }
            "get" => (Op::Get(self.parser.global(line)?), Vec::new()),
            "set" => (Op::Set(self.parser.global(line)?), vec![self.next_operand(line)?]),
            "call" => {
                let callee = match self.parser.named(line)? {
                    Named::Function(function) => Callee::Function(function),
                    Named::Routine(routine) => Callee::Routine(routine),
                    _ => return Err(line.error("only functions and routines can be called")),
                };
                (Op::Call(callee), self.arguments(line)?)
            }
            "call_indirect" => {
                let target = vec![self.operand(line)?];
                (Op::Call(Callee::Indirect), [target, self.arguments(line)?].concat())
            }
            "alloc" => (Op::Alloc(self.parser.routine(line)?), self.arguments(line)?),
            "check" => {
                let condition = self.operand(line)?;
                line.expect(",")?;
                let routine = self.parser.routine(line)?;
                let has_arguments = !self.parser.module[routine].params.is_empty();
                let rest = if has_arguments { self.arguments(line)? } else { Vec::new() };
                (Op::Check(routine), [vec![condition], rest].concat())
            }
            "bind" => {
                let number = line.numbered_below("var", self.function.variables.len());
                let number = number.ok_or_else(|| line.error("expected a declared variable"))?;
                (Op::Bind(VariableId::from_u32(number)), self.arguments(line)?)
            }
            word => {
                let op = BinOp::ALL.iter().find(|op| op.name() == word);
                let op = op.ok_or_else(|| line.error(format!("`{word}` is not an operation")))?;
                (Op::Binary(*op), vec![self.operand(line)?, self.next_operand(line)?])
            }
        })
    }

    fn terminator(&mut self, line: &mut Line) -> Result<Option<Terminator>> {
        Ok(Some(if line.keyword("jump") {
            Terminator::Jump(self.edge(line)?)
        } else if line.keyword("branch") {
            let (condition, edges) = self.choice(line)?;
            let edges = edges.try_into().map_err(|_| line.error("a branch has two edges"))?;
            Terminator::Branch(condition, edges)
        } else if line.keyword("switch") {
            let (index, edges) = self.choice(line)?;
            Terminator::Switch(index, edges)
        } else if line.keyword("return") {
            Terminator::Return(if line.is_done() { None } else { Some(self.operand(line)?) })
        } else if line.keyword("unreachable") {
            Terminator::Unreachable
        } else {
            return Ok(None);
        }))
    }

    /// `operand "," edge { "," edge }`
    fn choice(&mut self, line: &mut Line) -> Result<(Value, Vec<Edge>)> {
        let operand = self.operand(line)?;
        line.expect(",")?;
        let mut edges = vec![self.edge(line)?];
        while line.eat(",") {
            edges.push(self.edge(line)?);
        }
        Ok((operand, edges))
    }

    /// `block [ arguments ]`
    fn edge(&mut self, line: &mut Line) -> Result<Edge> {
        let number = line.numbered_below("b", self.function.blocks.len());
        let block = Block::from_u32(number.ok_or_else(|| line.error("expected a defined block"))?);
        let args = if line.starts_with("(") { self.arguments(line)? } else { Vec::new() };
        Ok(Edge::new(block, &args))
    }

    /// `[ "byte" ] %class operand "[" number "]"`
    fn place(&mut self, line: &mut Line) -> Result<(Value, Access)> {
        let width = if line.keyword("byte") { Width::Byte } else { Width::Word };
        let (class, address) = (self.parser.class(line)?, self.operand(line)?);
        line.expect("[")?;
        let offset = line.integer()?;
        line.expect("]")?;
        Ok((address, Access { width, offset, class }))
    }

    fn arguments(&mut self, line: &mut Line) -> Result<Vec<Value>> {
        line.expect("(")?;
        line.list(")", |line| self.operand(line))
    }

    fn next_operand(&mut self, line: &mut Line) -> Result<Value> {
        line.expect(",")?;
        self.operand(line)
    }

    /// `value | slot | "null" | constant`
    fn operand(&mut self, line: &mut Line) -> Result<Value> {
        if let Some(value) = self.value(line) {
            Ok(value)
        } else if let Some(slot) = self.slot(line) {
            Ok(self.function.constant(Op::SlotAddress(slot), Type::Ref))
        } else if line.keyword("null") {
            Ok(self.function.constant(Op::Const(0), Type::Ref))
        } else {
            let ty = if line.starts_with("@") { Type::Ref } else { Type::Int };
            Ok(self.function.constant(self.parser.constant(line)?.into(), ty))
        }
    }

    fn value(&self, line: &mut Line) -> Option<Value> {
        line.numbered_below("v", self.values as usize + 1).map(Value::from_u32)
    }

    fn slot(&self, line: &mut Line) -> Option<Slot> {
        line.numbered_below("s", self.function.slots.len()).map(Slot::from_u32)
    }
}
