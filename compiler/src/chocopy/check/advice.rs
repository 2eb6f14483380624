//! What to tell someone who has used a part of Python's library that ChocoPy lacks.

use crate::chocopy::ast::BinaryOp;
use crate::chocopy::symbols::ClassId;
use crate::chocopy::types::Type;

/// For a variable or a function that is not defined.
pub(super) fn for_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "range" | "enumerate" => "count with a `while` loop",
        "super" => "an overridden method cannot be called; give the shared part a name of its own",
        "abs" | "chr" | "isinstance" | "max" | "min" | "ord" | "pow" | "sorted" | "sum" => {
            "the only predefined functions are `print`, `len` and `input`"
        }
        "null" | "nil" => "the absence of an object is `None`",
        _ => return None,
    })
}

/// For a class in an annotation that is not defined.
pub(super) fn for_class(name: &str) -> Option<&'static str> {
    Some(match name {
        "list" | "List" => "a list type is its element's type in brackets, as in `[int]`",
        "string" | "String" | "char" => "text has the type `str`",
        "float" | "dict" | "set" | "tuple" => {
            "the only predefined classes are `int`, `bool`, `str` and `object`"
        }
        _ => return None,
    })
}

/// For a call of `class` that has arguments.
pub(super) fn for_construction(class: ClassId) -> &'static str {
    if Type::of(class).is_value() {
        "ChocoPy has no conversions: write a function that does it"
    } else {
        "an object is made with no arguments; set its attributes afterwards"
    }
}

/// The rule that `op` on these types breaks.
pub(super) fn for_operator(op: BinaryOp, left: Type, right: Type) -> &'static str {
    use BinaryOp::*;
    let either = |test: fn(Type) -> bool| test(left) || test(right);
    match op {
        Add if either(|ty| ty == Type::EMPTY) => {
            "`[]` has no element type, so it cannot be concatenated"
        }
        Add => "`+` takes two integers, two strings or two lists",
        Mul if either(|ty| ty == Type::STR || ty.element().is_some()) => {
            "`*` does not repeat a string or a list: build it with `+` in a loop"
        }
        And | Or => "both sides must be `bool`",
        Eq | Ne if left.is_value() && right.is_value() => "both sides must have the same type",
        Eq | Ne => "both sides must be `int`, `bool` or `str`; compare other values with `is`",
        Is => "compare an `int`, `bool` or `str` with `==`",
        _ => "both sides must be `int`",
    }
}
