//! Runs a checked tree directly: the oracle for Smpl's compiled code.
//!
//! The interpreter does not recurse. It keeps its own stack of tasks, so a guest can recurse deeply
//! without overflowing the host's stack, and the guest's memory can be counted exactly.

use rvkit_isa::dlx::RunError;
use rvkit_source::Span;

use super::ast::{
    Builtin, Call, Callee, Condition, Expression, ExpressionKind, Operator, Place, Program,
    Relation, Statement, StatementKind, Variable, VariableId,
};

/// The world outside a running program.
pub trait Host {
    /// Why the host ends a run early.
    type Stop;

    /// Called before each statement and each further test of a loop, so that limits can apply.
    fn step(&mut self) -> Result<(), Self::Stop>;

    /// `InputNum`: the next integer, if the input goes on with one.
    fn input(&mut self) -> Result<Option<i32>, Self::Stop>;

    /// `OutputNum`.
    fn output(&mut self, number: i32) -> Result<(), Self::Stop>;

    /// `OutputNewLine`.
    fn new_line(&mut self) -> Result<(), Self::Stop>;
}

/// Why a run ended before its program did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt<Stop> {
    Error(RunError),
    /// The calls in progress hold more than the stack's size.
    StackOverflow,
    Host(Stop),
}

/// Runs `program` with a stack of `stack_bytes`. A halt comes with the place reached.
pub fn interpret<H: Host>(
    program: &Program,
    stack_bytes: usize,
    host: &mut H,
) -> Result<(), (Halt<H::Stop>, Span)> {
    let globals = Layout::of(&program.globals);
    let mut machine = Machine {
        program,
        host,
        stack_bytes,
        memory: vec![0; globals.words],
        globals,
        locals: program.routines.iter().map(|routine| Layout::of(&routine.variables)).collect(),
        frames: Vec::new(),
        tasks: vec![Task::Block(&program.body)],
        values: Vec::new(),
        span: program.body_span,
    };
    while let Some(task) = machine.tasks.pop() {
        machine.perform(task).map_err(|halt| (halt, machine.span))?;
    }
    Ok(())
}

/// Where the variables of one scope lie, in words from its start.
struct Layout {
    offsets: Vec<usize>,
    words: usize,
}

impl Layout {
    fn of(variables: &[Variable]) -> Layout {
        let mut layout = Layout { offsets: Vec::new(), words: 0 };
        for variable in variables {
            layout.offsets.push(layout.words);
            layout.words += variable.words() as usize;
        }
        layout
    }
}

/// Something that remains to be done. Operands are on the stack of values.
#[derive(Clone, Copy)]
enum Task<'t> {
    Block(&'t [Statement]),
    /// Pushes the expression's value.
    Evaluate(&'t Expression),
    /// Applies each operator in turn to the value on top.
    Chain(&'t [(Operator, Expression)]),
    Apply(&'t (Operator, Expression)),
    /// Pops an index for the given dimension, and adds it to the element number beneath it:
    /// `number * size + index`.
    Index(&'t Place, u8),
    Load(&'t Place),
    Store(&'t Place),
    /// Pops and compares the two sides of an `if`'s or a `while`'s condition, and picks what runs
    /// next.
    Decide(&'t Statement),
    /// Runs a `while` again.
    Repeat(&'t Statement),
    /// Calls with the arguments on top, and leaves a value even if the callee has none.
    Invoke(&'t Call),
    Discard,
    /// Pushes 0, the result of a bare `return` and of a routine that runs to its end.
    Zero,
    Return,
}

/// A call in progress.
struct Frame {
    routine: usize,
    /// Where its variables start in memory.
    base: usize,
    /// How many tasks belong to its callers.
    outer_tasks: usize,
}

struct Machine<'t, H> {
    program: &'t Program,
    host: &'t mut H,
    stack_bytes: usize,
    globals: Layout,
    locals: Vec<Layout>,
    /// The globals, then the variables of each frame.
    memory: Vec<i32>,
    frames: Vec<Frame>,
    tasks: Vec<Task<'t>>,
    values: Vec<i32>,
    span: Span,
}

type Outcome<H> = Result<(), Halt<<H as Host>::Stop>>;

impl<'t, H: Host> Machine<'t, H> {
    fn perform(&mut self, task: Task<'t>) -> Outcome<H> {
        match task {
            Task::Block([]) | Task::Chain([]) => {}
            Task::Block([statement, rest @ ..]) => {
                self.tasks.push(Task::Block(rest));
                self.start(statement)?;
            }
            Task::Repeat(statement) => self.start(statement)?,
            Task::Evaluate(expression) => match &expression.kind {
                ExpressionKind::Number(number) => self.values.push(*number),
                ExpressionKind::Place(place) => self.locate_then(place, Task::Load(place)),
                ExpressionKind::Call(call) => self.call(call),
                ExpressionKind::Chain { first, rest } => {
                    self.next([Task::Evaluate(first), Task::Chain(rest)]);
                }
            },
            Task::Chain([link, rest @ ..]) => {
                self.next([Task::Evaluate(&link.1), Task::Apply(link), Task::Chain(rest)]);
            }
            Task::Apply((operator, operand)) => {
                let (right, left) = (self.pop(), self.pop());
                self.span = operand.span;
                self.values.push(apply(*operator, left, right).map_err(Halt::Error)?);
            }
            Task::Index(place, dimension) => self.index(place, dimension)?,
            Task::Load(place) => {
                let address = self.pop_address(place);
                self.values.push(self.memory[address]);
            }
            Task::Store(place) => {
                let address = self.pop_address(place);
                self.memory[address] = self.pop();
            }
            Task::Decide(statement) => self.decide(statement),
            Task::Invoke(call) => self.invoke(call)?,
            Task::Discard => _ = self.pop(),
            Task::Zero => self.values.push(0),
            Task::Return => match self.frames.pop() {
                Some(frame) => {
                    self.memory.truncate(frame.base);
                    self.tasks.truncate(frame.outer_tasks);
                }
                None => self.tasks.clear(),
            },
        }
        Ok(())
    }

    fn start(&mut self, statement: &'t Statement) -> Outcome<H> {
        self.span = statement.span;
        self.host.step().map_err(Halt::Host)?;
        match &statement.kind {
            StatementKind::Let { place, value } => {
                self.locate_then(place, Task::Store(place));
                self.tasks.push(Task::Evaluate(value));
            }
            StatementKind::Call(call) => {
                self.tasks.push(Task::Discard);
                self.call(call);
            }
            StatementKind::If { condition, .. } | StatementKind::While { condition, .. } => {
                let Condition { left, right, .. } = condition;
                self.next([Task::Evaluate(left), Task::Evaluate(right), Task::Decide(statement)]);
            }
            StatementKind::Return(value) => {
                self.next([value.as_ref().map_or(Task::Zero, Task::Evaluate), Task::Return]);
            }
        }
        Ok(())
    }

    fn decide(&mut self, statement: &'t Statement) {
        let (right, left) = (self.pop(), self.pop());
        match &statement.kind {
            StatementKind::If { condition, then_body, else_body } => {
                let holds = holds(condition.relation, left, right);
                self.tasks.push(Task::Block(if holds { then_body } else { else_body }));
            }
            StatementKind::While { condition, body } if holds(condition.relation, left, right) => {
                self.next([Task::Block(body), Task::Repeat(statement)]);
            }
            _ => {}
        }
    }

    fn call(&mut self, call: &'t Call) {
        self.tasks.push(Task::Invoke(call));
        self.tasks.extend(call.arguments.iter().rev().map(Task::Evaluate));
    }

    fn invoke(&mut self, call: &'t Call) -> Outcome<H> {
        self.span = call.span;
        let result = match call.callee() {
            Callee::Routine(routine) => return self.enter(routine),
            Callee::Builtin(Builtin::InputNum) => self.host.input(),
            Callee::Builtin(Builtin::OutputNum) => {
                let number = self.pop();
                self.host.output(number).map(|()| Some(0))
            }
            Callee::Builtin(Builtin::OutputNewLine) => self.host.new_line().map(|()| Some(0)),
        };
        self.values.push(result.map_err(Halt::Host)?.ok_or(Halt::Error(RunError::BadInput))?);
        Ok(())
    }

    fn enter(&mut self, index: usize) -> Outcome<H> {
        let (routine, base) = (&self.program.routines[index], self.memory.len());
        self.frames.push(Frame { routine: index, base, outer_tasks: self.tasks.len() });
        self.memory.extend(self.values.drain(self.values.len() - routine.parameter_count..));
        self.memory.resize(base + self.locals[index].words, 0);
        self.next([Task::Block(&routine.body), Task::Zero, Task::Return]);
        let used = size_of_val(&self.memory[self.globals.words..])
            + size_of_val(&self.values[..])
            + size_of_val(&self.frames[..])
            + size_of_val(&self.tasks[..]);
        if used > self.stack_bytes { Err(Halt::StackOverflow) } else { Ok(()) }
    }

    /// Evaluates and checks the indices of `place` in order, and then does `access`.
    fn locate_then(&mut self, place: &'t Place, access: Task<'t>) {
        self.tasks.push(access);
        for (dimension, index) in place.indices.iter().enumerate().rev() {
            self.next([Task::Evaluate(index), Task::Index(place, dimension as u8)]);
        }
    }

    fn index(&mut self, place: &Place, dimension: u8) -> Outcome<H> {
        let size = self.variable(place).0.dimensions[usize::from(dimension)].cast_signed();
        let index = self.pop();
        if !(0..size).contains(&index) {
            self.span = place.indices[usize::from(dimension)].span;
            return Err(Halt::Error(RunError::IndexOutOfBounds));
        }
        let outer = if dimension == 0 { 0 } else { self.pop() };
        self.values.push(outer * size + index);
        Ok(())
    }

    fn pop_address(&mut self, place: &Place) -> usize {
        let element = if place.indices.is_empty() { 0 } else { self.pop() };
        self.variable(place).1 + element as usize
    }

    /// The declaration of `place`, and where the variable starts in memory.
    fn variable(&self, place: &Place) -> (&'t Variable, usize) {
        match place.variable() {
            VariableId::Global(index) => {
                (&self.program.globals[index], self.globals.offsets[index])
            }
            VariableId::Local(index) => {
                let frame = self.frames.last().expect("the main block has no locals");
                let variable = &self.program.routines[frame.routine].variables[index];
                (variable, frame.base + self.locals[frame.routine].offsets[index])
            }
        }
    }

    /// Schedules `tasks` to be done in order, before all others.
    fn next<const N: usize>(&mut self, tasks: [Task<'t>; N]) {
        self.tasks.extend(tasks.into_iter().rev());
    }

    fn pop(&mut self) -> i32 {
        self.values.pop().expect("a task's operands are evaluated before it")
    }
}

fn apply(operator: Operator, left: i32, right: i32) -> Result<i32, RunError> {
    Ok(match operator {
        Operator::Add => left.wrapping_add(right),
        Operator::Subtract => left.wrapping_sub(right),
        Operator::Multiply => left.wrapping_mul(right),
        Operator::Divide if right == 0 => return Err(RunError::DivisionByZero),
        Operator::Divide => left.wrapping_div(right),
    })
}

fn holds(relation: Relation, left: i32, right: i32) -> bool {
    match relation {
        Relation::Equal => left == right,
        Relation::NotEqual => left != right,
        Relation::Less => left < right,
        Relation::LessOrEqual => left <= right,
        Relation::Greater => left > right,
        Relation::GreaterOrEqual => left >= right,
    }
}
