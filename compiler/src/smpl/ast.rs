//! Smpl's syntax tree. The parser builds it and the checker resolves its names.

use std::fmt;

use rvkit_source::Span;

/// A whole source file.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub globals: Vec<Variable>,
    pub routines: Vec<Routine>,
    /// The main block.
    pub body: Vec<Statement>,
    /// The main block with its braces.
    pub body_span: Span,
    pub span: Span,
}

/// A name where it is declared or used.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// A parameter, or one name of a `var` or `array` declaration.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    /// An array's sizes, outermost first. A scalar has none.
    pub dimensions: Vec<u32>,
}

impl Variable {
    /// Whether this holds one integer.
    pub fn is_scalar(&self) -> bool {
        self.dimensions.is_empty()
    }

    /// The number of integers held, or `u32::MAX` if there are more.
    pub fn words(&self) -> u32 {
        self.dimensions.iter().fold(1, |words, &size| words.saturating_mul(size))
    }

    /// `int`, or such as `int[2][3]`.
    pub fn type_name(&self) -> String {
        self.dimensions.iter().fold("int".into(), |name, size| format!("{name}[{size}]"))
    }
}

/// A function or a procedure.
#[derive(Clone, Debug)]
pub struct Routine {
    pub name: Name,
    /// False for a `procedure` and a `void function`.
    pub returns_value: bool,
    /// The parameters, then the other locals.
    pub variables: Vec<Variable>,
    pub parameter_count: usize,
    pub body: Vec<Statement>,
    pub span: Span,
}

impl Routine {
    /// The variables that a call binds.
    pub fn parameters(&self) -> &[Variable] {
        &self.variables[..self.parameter_count]
    }

    /// The variables that start at zero on each call.
    pub fn locals(&self) -> &[Variable] {
        &self.variables[self.parameter_count..]
    }
}

/// A statement and its place.
#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

/// What a statement does.
#[derive(Clone, Debug)]
pub enum StatementKind {
    Let { place: Place, value: Expression },
    Call(Call),
    If { condition: Condition, then_body: Vec<Statement>, else_body: Vec<Statement> },
    While { condition: Condition, body: Vec<Statement> },
    Return(Option<Expression>),
}

/// A comparison, which is not a value.
#[derive(Clone, Debug)]
pub struct Condition {
    pub left: Expression,
    pub relation: Relation,
    pub right: Expression,
}

impl Condition {
    /// Both sides and the relation between them.
    pub fn span(&self) -> Span {
        self.left.span.to(self.right.span)
    }
}

/// An integer expression and its place.
#[derive(Clone, Debug)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
}

/// What an expression computes.
#[derive(Clone, Debug)]
pub enum ExpressionKind {
    Number(i32),
    Place(Place),
    Call(Call),
    /// Operators of one precedence, applied from the left. As a list, a long sum needs no deep
    /// recursion.
    Chain {
        first: Box<Expression>,
        rest: Vec<(Operator, Expression)>,
    },
}

/// A scalar variable or an array element.
#[derive(Clone, Debug)]
pub struct Place {
    pub name: Name,
    pub indices: Vec<Expression>,
    pub span: Span,
    pub(super) resolved: Option<VariableId>,
}

impl Place {
    /// The variable named. Panics if the tree has not been checked.
    pub fn variable(&self) -> VariableId {
        self.resolved.expect("the checker resolves every place")
    }
}

/// Where a variable is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VariableId {
    /// An index into [`Program::globals`].
    Global(usize),
    /// An index into the enclosing [`Routine::variables`].
    Local(usize),
}

/// A call, as a statement or as a value.
#[derive(Clone, Debug)]
pub struct Call {
    pub name: Name,
    pub arguments: Vec<Expression>,
    pub span: Span,
    pub(super) resolved: Option<Callee>,
}

impl Call {
    /// The routine named. Panics if the tree has not been checked.
    pub fn callee(&self) -> Callee {
        self.resolved.expect("the checker resolves every call")
    }
}

/// What a call runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// An index into [`Program::routines`].
    Routine(usize),
    Builtin(Builtin),
}

/// A predeclared routine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    InputNum,
    OutputNum,
    OutputNewLine,
}

impl Builtin {
    /// Each built-in under both spellings in use.
    pub const NAMES: [(&str, Builtin); 6] = [
        ("InputNum", Builtin::InputNum),
        ("OutputNum", Builtin::OutputNum),
        ("OutputNewLine", Builtin::OutputNewLine),
        ("inputNum", Builtin::InputNum),
        ("outputNum", Builtin::OutputNum),
        ("outputNewLine", Builtin::OutputNewLine),
    ];

    /// How many arguments a call takes.
    pub fn parameter_count(self) -> usize {
        usize::from(self == Builtin::OutputNum)
    }

    /// Whether a call is a value.
    pub fn returns_value(self) -> bool {
        self == Builtin::InputNum
    }
}

/// An arithmetic operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide => "/",
        })
    }
}

/// A signed comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Relation::Equal => "==",
            Relation::NotEqual => "!=",
            Relation::Less => "<",
            Relation::LessOrEqual => "<=",
            Relation::Greater => ">",
            Relation::GreaterOrEqual => ">=",
        })
    }
}
