//! Arithmetic on ranges.

use crate::ir::{Access, BinOp, Callee, Constant, Function, Module, Op, Range, Type, Value, Width};

impl Range {
    /// The range of one number.
    pub const fn exactly(number: i32) -> Range {
        Range::new(number, number)
    }

    /// The range from `min` to `max`, unless that takes more than a word.
    pub fn fitting(min: i64, max: i64) -> Option<Range> {
        Some(Range::new(min.try_into().ok()?, max.try_into().ok()?))
    }

    /// Its only number, if it has just one.
    pub fn single(self) -> Option<i32> {
        (self.min == self.max).then_some(self.min)
    }

    /// Whether `number` lies in it.
    pub fn contains(self, number: i32) -> bool {
        self.min <= number && number <= self.max
    }

    /// The smallest range that holds both.
    pub fn union(self, other: Range) -> Range {
        Range::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// What lies in both. If nothing does, the code is never reached and any answer is right:
    /// this one is the nearest number of `limit`.
    pub fn within(self, limit: Range) -> Range {
        Range::new(self.min.clamp(limit.min, limit.max), self.max.clamp(limit.min, limit.max))
    }

    /// The ends, in a type in which their sums and products do not overflow.
    pub fn wide(self) -> (i64, i64) {
        (self.min.into(), self.max.into())
    }

    /// Whether it counts as true, if all its numbers agree.
    pub fn truth(self) -> Option<bool> {
        if self.contains(0) { self.single().map(|_| false) } else { Some(true) }
    }

    /// What `op` can give for integers from `self` and `right`.
    pub fn apply(self, op: BinOp, right: Range) -> Range {
        if let (Some(left), Some(right)) = (self.single(), right.single()) {
            return Range::exactly(op.evaluate(left, right));
        }
        match op.compares() {
            true => self.compare(op, right).map_or(Range::BOOL, |is| Range::exactly(is.into())),
            false => self.without_overflow(op, right).unwrap_or(Range::ANY),
        }
    }

    /// What the arithmetic `op` can give, if it cannot wrap.
    pub fn without_overflow(self, op: BinOp, right: Range) -> Option<Range> {
        let ((a, b), (c, d)) = (self.wide(), right.wide());
        let corners = |f: fn(i64, i64) -> i64| {
            let all = [f(a, c), f(a, d), f(b, c), f(b, d)];
            Range::fitting(all.into_iter().min()?, all.into_iter().max()?)
        };
        let is_count = 0 <= c && d < 32;
        match op {
            BinOp::Add => Range::fitting(a + c, b + d),
            BinOp::Sub => Range::fitting(a - d, b - c),
            BinOp::Mul => corners(|x, y| x * y),
            BinOp::MulHighU if a >= 0 => Range::fitting(0, b),
            BinOp::Div if c > 0 => corners(|x, y| x / y),
            BinOp::FloorDiv if c > 0 => corners(i64::div_euclid),
            BinOp::Rem if c > 0 => Range::fitting(a.clamp(1 - d, 0), b.clamp(0, d - 1)),
            BinOp::Rem if a >= 0 => Range::fitting(0, b),
            BinOp::FloorMod if c > 0 => {
                Range::fitting(0, if a >= 0 { b.min(d - 1) } else { d - 1 })
            }
            BinOp::And if a >= 0 && c >= 0 => Range::fitting(0, b.min(d)),
            BinOp::And if a >= 0 || c >= 0 => Range::fitting(0, if a >= 0 { b } else { d }),
            BinOp::Or | BinOp::Xor if a >= 0 && c >= 0 => {
                Range::fitting(0, (b.max(d) as u64 + 1).next_power_of_two() as i64 - 1)
            }
            BinOp::Shl if is_count => corners(|x, y| x << y),
            BinOp::Sar if is_count => corners(|x, y| x >> y),
            BinOp::Shr if is_count && a >= 0 => corners(|x, y| x >> y),
            BinOp::Shr if is_count => Range::fitting(0, i64::from(u32::MAX) >> c),
            _ => None,
        }
    }

    fn compare(self, op: BinOp, right: Range) -> Option<bool> {
        let unsigned = |range: Range| match range.min < 0 && range.max >= 0 {
            true => (0, u32::MAX.into()),
            false => ((range.min as u32).into(), (range.max as u32).into()),
        };
        let ((a, b), (c, d)) = match op {
            BinOp::LtU | BinOp::LeU => (unsigned(self), unsigned(right)),
            _ => (self.wide(), right.wide()),
        };
        let (always, never) = match op {
            BinOp::Eq => (false, b < c || d < a),
            BinOp::Ne => (b < c || d < a, false),
            BinOp::Lt | BinOp::LtU => (b < c, d <= a),
            _ => (b <= c, d < a),
        };
        (always || never).then_some(always)
    }
}

impl Constant {
    /// What it can be.
    pub fn range(self) -> Range {
        match self {
            Constant::Int(number) => Range::exactly(number),
            Constant::Address(..) => Range::NON_NULL,
        }
    }
}

impl Access {
    /// What is left in memory by storing a value from `range`.
    pub fn stored(self, range: Range) -> Range {
        let is_whole = self.width == Width::Word || range.within(BYTE) == range;
        if is_whole { range } else { BYTE }
    }
}

const BYTE: Range = Range::new(0, u8::MAX as i32);

/// What `value` can be, going by its own instruction and the module's declarations.
pub fn declared(module: &Module, function: &Function, value: Value) -> Range {
    let range = match function[value].op {
        Op::Const(number) => return Range::exactly(number),
        Op::Address(..) | Op::SlotAddress(_) | Op::Row(_) | Op::Alloc(_) => return Range::NON_NULL,
        Op::Binary(op) if op.compares() => return Range::BOOL,
        Op::Load(access) if access.width == Width::Byte => module[access.class].range.within(BYTE),
        Op::Load(access) => module[access.class].range,
        Op::Get(global) => module[global].range,
        Op::Call(Callee::Function(callee)) => module[callee].range,
        Op::Call(Callee::Routine(callee)) => module[callee].range,
        Op::Param => function.param_ranges.get(&value).copied().unwrap_or(Range::ANY),
        _ => Range::ANY,
    };
    if function[value].ty == Type::Ref { range.within(Range::BOOL) } else { range }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_hold_every_result() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut number = || match random.u8(..4) {
            0 => random.i32(..),
            1 => i32::MAX.wrapping_add(random.i32(-3..4)),
            2 => random.i32(0..34),
            _ => random.i32(-4..5),
        };
        for _ in 0..5000 {
            let [(left, x), (right, y)] = [(); 2].map(|()| {
                let mut three = [number(), number(), number()];
                three.sort();
                (Range::new(three[0], three[2]), three)
            });
            for &op in BinOp::ALL {
                for (x, y) in x.into_iter().flat_map(|x| y.map(|y| (x, y))) {
                    let range = left.apply(op, right);
                    assert!(
                        range.contains(op.evaluate(x, y)),
                        "{x} {op:?} {y} is not in {range:?}"
                    );
                }
            }
        }
    }
}
