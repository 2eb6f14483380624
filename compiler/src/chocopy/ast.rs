//! The syntax tree. The parser builds it; the checker fills in [`Expr::ty`] and [`Name::binding`].
//!
//! Parentheses leave no node.

use rvkit_source::Span;

use super::symbols::{Binding, ClassId, FunctionId, VariableId};
use super::types::Type;

/// A whole file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub declarations: Vec<Declaration>,
    pub statements: Vec<Stmt>,
    /// Each comment, from its `#` to the end of its line, in source order.
    pub comments: Vec<Span>,
    pub span: Span,
}

/// An identifier.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
    /// What it declares or refers to, once checked.
    pub binding: Option<Binding>,
}

impl Name {
    /// The variable, parameter or attribute that it is bound to, if any.
    pub fn variable(&self) -> Option<VariableId> {
        self.binding?.variable()
    }

    /// The function or method that it is bound to, if any.
    pub fn function(&self) -> Option<FunctionId> {
        self.binding?.function()
    }

    /// The class that it is bound to, if any.
    pub fn class(&self) -> Option<ClassId> {
        self.binding?.class()
    }
}

/// What may stand before the statements of a program, class or function.
#[derive(Clone, Debug, PartialEq)]
pub enum Declaration {
    Variable(VarDef),
    Function(FuncDef),
    Class(ClassDef),
    Global(ScopeDecl),
    Nonlocal(ScopeDecl),
}

impl Declaration {
    /// The name that it introduces.
    pub fn name(&self) -> &Name {
        match self {
            Declaration::Variable(def) => &def.var.name,
            Declaration::Function(def) => &def.name,
            Declaration::Class(def) => &def.name,
            Declaration::Global(decl) | Declaration::Nonlocal(decl) => &decl.name,
        }
    }

    /// From its first token to its last.
    pub fn span(&self) -> Span {
        match self {
            Declaration::Variable(def) => def.span,
            Declaration::Function(def) => def.span,
            Declaration::Class(def) => def.span,
            Declaration::Global(decl) | Declaration::Nonlocal(decl) => decl.span,
        }
    }
}

/// `name: type = literal`
#[derive(Clone, Debug, PartialEq)]
pub struct VarDef {
    pub var: TypedVar,
    pub value: Expr,
    pub span: Span,
}

/// `name: type`
#[derive(Clone, Debug, PartialEq)]
pub struct TypedVar {
    pub name: Name,
    pub annotation: Annotation,
}

impl TypedVar {
    /// The name and the type.
    pub fn span(&self) -> Span {
        self.name.span.to(self.annotation.span)
    }
}

/// A type as written.
#[derive(Clone, Debug, PartialEq)]
pub struct Annotation {
    pub kind: AnnotationKind,
    pub span: Span,
}

/// The forms of an [`Annotation`].
#[derive(Clone, Debug, PartialEq)]
pub enum AnnotationKind {
    Class { name: String, quoted: bool },
    List(Box<Annotation>),
}

/// A function or a method.
#[derive(Clone, Debug, PartialEq)]
pub struct FuncDef {
    pub name: Name,
    pub params: Vec<TypedVar>,
    pub returns: Option<Annotation>,
    pub declarations: Vec<Declaration>,
    pub body: Vec<Stmt>,
    pub span: Span,
}

/// A class. Its body is `pass` when it has no declarations.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassDef {
    pub name: Name,
    pub superclass: Name,
    pub declarations: Vec<Declaration>,
    pub span: Span,
}

/// `global name` or `nonlocal name`
#[derive(Clone, Debug, PartialEq)]
pub struct ScopeDecl {
    pub name: Name,
    pub span: Span,
}

/// A statement.
#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

/// The forms of a [`Stmt`].
#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Pass,
    Expr(Expr),
    Return(Option<Expr>),
    /// Each target is a name, a member or an index.
    Assign {
        targets: Vec<Expr>,
        value: Expr,
    },
    /// The `if` and each `elif` are one arm.
    If {
        arms: Vec<IfArm>,
        otherwise: Option<ElseArm>,
    },
    While {
        condition: Expr,
        body: Vec<Stmt>,
    },
    /// The variable is always an [`ExprKind::Name`].
    For {
        variable: Box<Expr>,
        iterable: Box<Expr>,
        body: Vec<Stmt>,
    },
}

/// An `if` or `elif` with its block.
#[derive(Clone, Debug, PartialEq)]
pub struct IfArm {
    pub keyword: Span,
    pub condition: Expr,
    pub body: Vec<Stmt>,
}

impl IfArm {
    /// From its keyword to the end of the whole `statement`.
    pub fn span_in(&self, statement: Span) -> Span {
        Span { start: self.keyword.start, ..statement }
    }
}

/// An `else` with its block.
#[derive(Clone, Debug, PartialEq)]
pub struct ElseArm {
    pub keyword: Span,
    pub body: Vec<Stmt>,
}

/// An expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    /// [`Type::UNKNOWN`] until checked.
    pub ty: Type,
}

/// The forms of an [`Expr`].
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    Name(Name),
    List(Vec<Expr>),
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `then if condition else otherwise`
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Index {
        sequence: Box<Expr>,
        index: Box<Expr>,
    },
    Member {
        object: Box<Expr>,
        member: Name,
    },
    /// A call of a function, or of a class to make an object.
    Call {
        callee: Name,
        args: Vec<Expr>,
    },
    MethodCall {
        object: Box<Expr>,
        method: Name,
        args: Vec<Expr>,
    },
}

/// A constant. A string has its escapes resolved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    None,
    Bool(bool),
    Int(i32),
    Str(String),
}

impl Literal {
    /// The type that it always has.
    pub fn ty(&self) -> Type {
        match self {
            Literal::None => Type::NONE,
            Literal::Bool(_) => Type::BOOL,
            Literal::Int(_) => Type::INT,
            Literal::Str(_) => Type::STR,
        }
    }
}

/// How tightly a form binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    /// Groups to the right.
    Conditional,
    Or,
    And,
    Not,
    /// Does not group: `a < b < c` is an error.
    Comparison,
    Sum,
    Product,
    Negation,
}

impl Expr {
    /// The variable that it is, if it is a checked name.
    pub fn variable(&self) -> Option<VariableId> {
        if let ExprKind::Name(name) = &self.kind { name.variable() } else { None }
    }

    /// The variable or the attribute that it is, if it is a checked name or member.
    pub fn variable_or_attribute(&self) -> Option<VariableId> {
        match &self.kind {
            ExprKind::Name(name) | ExprKind::Member { member: name, .. } => name.variable(),
            _ => None,
        }
    }
}

/// An operator before one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
}

impl UnaryOp {
    /// Its spelling.
    pub fn symbol(self) -> &'static str {
        match self {
            UnaryOp::Negate => "-",
            UnaryOp::Not => "not",
        }
    }
}

/// An operator between two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Or,
    And,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Is,
    Add,
    Sub,
    Mul,
    Div,
    Mod,
}

impl BinaryOp {
    /// Its spelling.
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Or => "or",
            BinaryOp::And => "and",
            BinaryOp::Eq => "==",
            BinaryOp::Ne => "!=",
            BinaryOp::Lt => "<",
            BinaryOp::Le => "<=",
            BinaryOp::Gt => ">",
            BinaryOp::Ge => ">=",
            BinaryOp::Is => "is",
            BinaryOp::Add => "+",
            BinaryOp::Sub => "-",
            BinaryOp::Mul => "*",
            BinaryOp::Div => "//",
            BinaryOp::Mod => "%",
        }
    }

    /// How tightly it binds. All but the comparisons group to the left.
    pub fn precedence(self) -> Precedence {
        match self {
            BinaryOp::Or => Precedence::Or,
            BinaryOp::And => Precedence::And,
            BinaryOp::Add | BinaryOp::Sub => Precedence::Sum,
            BinaryOp::Mul | BinaryOp::Div | BinaryOp::Mod => Precedence::Product,
            _ => Precedence::Comparison,
        }
    }
}
