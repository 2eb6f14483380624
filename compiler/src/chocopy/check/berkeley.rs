//! The checker's errors as Berkeley's reference compiler words them, for the JSON that the course's
//! second assignment is marked by.
//!
//! That compiler reports one error for a node at most, and checks no types while a declaration is
//! wrong. It gives a faulty expression a real type, mostly `object`, which can cause further
//! errors.

use rustc_hash::FxHashSet;
use rvkit_source::{SourceFile, Span};

use super::{Checker, Recovery};
use crate::chocopy::ast::{BinaryOp, Program, UnaryOp};
use crate::chocopy::symbols::Symbols;
use crate::chocopy::types::Type;

/// A rule that a program breaks.
pub(super) enum Violation {
    /// A wrong declaration, with the name at fault.
    Declaration(Rule, String),
    /// A wrong use of a name.
    Use(Rule, String),
    Mismatch {
        expected: Type,
        found: Type,
        parameter: Option<usize>,
    },
    BareReturn(Type),
    ReturnAtTop,
    NoneListShared,
    ArgumentCount {
        expected: usize,
        found: usize,
    },
    Condition(Type),
    Unary(UnaryOp, Type),
    Binary(BinaryOp, Type, Type),
    NotIndexable(Type),
    NotIterable(Type),
    IndexType(Type),
    StoreInString,
    /// "attribute" or "method", its name, and the type that lacks it.
    NoMember(&'static str, String, Type),
}

/// A rule whose message ends with a name. Those about declarations are checked in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rule {
    UndefinedSuperclass,
    SuperclassNoClass,
    SpecialSuperclass,
    Duplicate,
    Redefined,
    BadOverride,
    BadSelf,
    ShadowsClass,
    NotGlobal,
    NotNonlocal,
    UnknownClass,
    MissingReturn,
    NotVariable,
    NotCallable,
    NotDeclaredHere,
}

impl Rule {
    fn words(self) -> &'static str {
        match self {
            Rule::UndefinedSuperclass => "Super-class not defined",
            Rule::SuperclassNoClass => "Super-class must be a class",
            Rule::SpecialSuperclass => "Cannot extend special class",
            Rule::Duplicate => "Duplicate declaration of identifier in same scope",
            Rule::Redefined => "Cannot re-define attribute",
            Rule::BadOverride => "Method overridden with different type signature",
            Rule::BadSelf => {
                "First parameter of the following method must be of the enclosing class"
            }
            Rule::ShadowsClass => "Cannot shadow class name",
            Rule::NotGlobal => "Not a global variable",
            Rule::NotNonlocal => "Not a nonlocal variable",
            Rule::UnknownClass => "Invalid type annotation; there is no class named",
            Rule::MissingReturn => "All paths in this function/method must have a return statement",
            Rule::NotVariable => "Not a variable",
            Rule::NotCallable => "Not a function or class",
            Rule::NotDeclaredHere => {
                "Cannot assign to variable that is not explicitly declared in this scope"
            }
        }
    }
}

impl Violation {
    pub fn mismatch(expected: Type, found: Type) -> Violation {
        Violation::Mismatch { expected, found, parameter: None }
    }

    fn message(&self, symbols: &Symbols) -> String {
        let show = |ty: &Type| format!("`{}`", symbols.type_name(*ty));
        match self {
            Violation::Declaration(rule, name) | Violation::Use(rule, name) => {
                format!("{}: {name}", rule.words())
            }
            Violation::Mismatch { expected, found, parameter } => {
                let place = parameter.map(|nth| format!(" in parameter {nth}")).unwrap_or_default();
                format!("Expected type {}; got type {}{place}", show(expected), show(found))
            }
            Violation::BareReturn(expected) => {
                format!("Expected type {}; got `None`", show(expected))
            }
            Violation::ReturnAtTop => "Return statement cannot appear at the top level".into(),
            Violation::NoneListShared => {
                "Right-hand side of multiple assignment may not be [<None>]".into()
            }
            Violation::ArgumentCount { expected, found } => {
                format!("Expected {expected} arguments; got {found}")
            }
            Violation::Condition(ty) => {
                format!("Condition expression cannot be of type {}", show(ty))
            }
            Violation::Unary(op, ty) => {
                format!("Cannot apply operator `{}` on type {}", op.symbol(), show(ty))
            }
            Violation::Binary(op, left, right) => {
                let (op, left, right) = (op.symbol(), show(left), show(right));
                format!("Cannot apply operator `{op}` on types {left} and {right}")
            }
            Violation::NotIndexable(ty) => format!("Cannot index into type {}", show(ty)),
            Violation::NotIterable(ty) => format!("Cannot iterate over value of type {}", show(ty)),
            Violation::IndexType(ty) => format!("Index is of non-integer type {}", show(ty)),
            Violation::StoreInString => "`str` is not a list type".into(),
            Violation::NoMember(_, _, ty) if ty.element().is_some() => {
                format!("Cannot access member of non-class type {}", show(ty))
            }
            Violation::NoMember(sought, name, ty) => {
                format!("There is no {sought} named `{name}` in class {}", show(ty))
            }
        }
    }
}

/// Checks `program`, and gives each error with the span of its node. There are no symbols if the
/// declarations are wrong, and then the tree's types do not count.
pub fn as_berkeley_does(
    mut program: Program,
    file: &SourceFile,
) -> (Program, Option<Symbols>, Vec<(Span, String)>) {
    let Checker { symbols, mut violations, .. } = Checker::run(&mut program, Recovery::Berkeley);
    let is_declaration = |(_, rule): &(Span, Violation)| matches!(rule, Violation::Declaration(..));
    let has_types = !violations.iter().any(is_declaration);
    violations.retain(|error| has_types || is_declaration(error));
    violations.sort_by_key(|(node, violation)| {
        let late = match *violation {
            Violation::Declaration(rule, _) => {
                Some(rule).filter(|&rule| rule >= Rule::UnknownClass)
            }
            _ => None,
        };
        (late, file.line(node.start))
    });
    let mut nodes = FxHashSet::default();
    violations.retain(|&(node, _)| nodes.insert(node));
    let errors = violations.iter().map(|(node, rule)| (*node, rule.message(&symbols))).collect();
    (program, has_types.then_some(symbols), errors)
}
