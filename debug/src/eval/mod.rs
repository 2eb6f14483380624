//! Expressions, and the values of variables in a stopped guest.

mod expression;
mod operators;
mod printer;
mod scope;
mod value;

pub(crate) use expression::{Expression, Unary};
pub(crate) use printer::show_float;
pub(crate) use scope::{Binding, Scope};
pub(crate) use value::{Value, Values, extend};
