//! Values and addresses as sums, so that two can be compared.

use std::collections::BTreeMap;

use crate::ir::{BinOp, Function, Op, Type, Value};
use crate::opt::analysis::alias::are_distinct;
use crate::opt::edit::Emit;

/// How far into a value's definition [`Affine::of`] looks.
const MAX_DEPTH: u32 = 6;

/// `object + terms + constant + step * iteration`, with wrapping.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Affine {
    /// The reference that an address is reached from.
    object: Option<Value>,
    /// Integers with their factors, none of which is 0.
    terms: BTreeMap<Value, i32>,
    constant: i32,
    pub step: i32,
}

/// How far one address lies beyond another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distance {
    /// They are in different objects.
    Apart,
    /// So many bytes, if they are in the same object.
    Bytes(i32),
    Unknown,
}

impl Affine {
    /// A value that is the same in every iteration.
    pub fn of(function: &mut Function, value: Value) -> Affine {
        Affine::expand(function, value, MAX_DEPTH)
    }

    fn expand(function: &mut Function, value: Value, depth: u32) -> Affine {
        if let Some((op, left, right)) = function.as_binary(value).filter(|_| depth > 0) {
            let [left, right] = [left, right].map(|it| Affine::expand(function, it, depth - 1));
            if let Some(combined) = left.combine(op, &right) {
                return combined;
            }
        }
        match (function[value].op, function[value].ty) {
            (Op::Const(constant), Type::Int) => Affine { constant, ..Affine::default() },
            (Op::Address(symbol, constant), _) => {
                let object = Some(function.constant(Op::Address(symbol, 0), Type::Ref));
                Affine { object, constant, ..Affine::default() }
            }
            (_, Type::Ref) => Affine { object: Some(value), ..Affine::default() },
            _ => Affine { terms: [(value, 1)].into(), ..Affine::default() },
        }
    }

    /// `self op other`, if that is a sum too.
    pub fn combine(&self, op: BinOp, other: &Affine) -> Option<Affine> {
        match op {
            BinOp::Add => self.plus(other, 1),
            BinOp::Sub if self.object.is_none() => self.plus(other, -1),
            BinOp::Shl => Affine::default().plus(self, op.evaluate(1, other.as_constant()?)),
            BinOp::Mul => match (self.as_constant(), other.as_constant()) {
                (Some(factor), _) => Affine::default().plus(other, factor),
                (_, factor) => Affine::default().plus(self, factor?),
            },
            _ => None,
        }
    }

    /// `self + other * factor`, unless `other` is an address.
    fn plus(&self, other: &Affine, factor: i32) -> Option<Affine> {
        if other.object.is_some() {
            return None;
        }
        let mut sum = self.clone();
        let add = |to: &mut i32, part: i32| *to = to.wrapping_add(part.wrapping_mul(factor));
        for (&term, &count) in &other.terms {
            add(sum.terms.entry(term).or_default(), count);
        }
        sum.terms.retain(|_, count| *count != 0);
        add(&mut sum.constant, other.constant);
        add(&mut sum.step, other.step);
        Some(sum)
    }

    #[must_use]
    pub fn offset(self, by: i32) -> Affine {
        Affine { constant: self.constant.wrapping_add(by), ..self }
    }

    #[must_use]
    pub fn moving_by(self, step: i32) -> Affine {
        Affine { step, ..self }
    }

    /// `self - other`, if that is a constant.
    pub fn beyond(&self, other: &Affine) -> Option<i32> {
        let is_alike = self.object == other.object && self.terms == other.terms;
        is_alike.then(|| self.constant.wrapping_sub(other.constant))
    }

    fn as_constant(&self) -> Option<i32> {
        (self.object.is_none() && self.terms.is_empty() && self.step == 0).then_some(self.constant)
    }

    /// How far this address lies beyond `other` in the first iteration.
    pub fn distance(&self, other: &Affine, function: &Function) -> Distance {
        let (Some(one), Some(another)) = (self.object, other.object) else {
            return Distance::Unknown;
        };
        // A block's parameter may point into the middle of an object. Nothing else does.
        let is_whole = |object: Value| match function[object].op {
            Op::Param => function.params().contains(&object),
            op => !op.is_pure(),
        };
        if are_distinct(function, one, another) {
            Distance::Apart
        } else if self.terms == other.terms
            && (one == another || is_whole(one) && is_whole(another))
        {
            Distance::Bytes(self.constant.wrapping_sub(other.constant))
        } else {
            Distance::Unknown
        }
    }

    /// Computes the value of the first iteration.
    pub fn emit(&self, emit: &mut impl Emit) -> Value {
        let mut sum = self.object;
        let mut add = |emit: &mut _, part| {
            sum = Some(sum.map_or(part, |so_far| Emit::binary(emit, BinOp::Add, so_far, part)));
        };
        for (&term, &factor) in &self.terms {
            let part = if factor == 1 { term } else { emit.binary_with(BinOp::Mul, term, factor) };
            add(emit, part);
        }
        let constant = emit.function().int(self.constant);
        if self.constant != 0 {
            add(emit, constant);
        }
        sum.unwrap_or(constant)
    }
}
