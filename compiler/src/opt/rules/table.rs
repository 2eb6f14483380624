//! The rules. The first that fits is used. Constants stand on the right of what commutes.

use super::{Rule, Term, Variable};
use crate::ir::BinOp;

/// Builds a [`Term`] from prefix notation.
macro_rules! term {
    (x) => { Term::Variable(Variable::X) };
    (y) => { Term::Variable(Variable::Y) };
    (z) => { Term::Variable(Variable::Z) };
    (c) => { Term::Variable(Variable::C) };
    (d) => { Term::Variable(Variable::D) };
    ((Log2 $a:tt)) => { Term::Log2(&term!($a)) };
    // A power of two that is positive as a signed number.
    ((IsPower $a:tt)) => { term!((And (Lt 0 $a) (Eq (And $a (Sub $a 1)) 0))) };
    // A signed number of 12 bits.
    ((IsImm12 $a:tt)) => { term!((LtU (Add $a 2048) 4096)) };
    ((IsBool $a:tt)) => { term!((LeU $a 1)) };
    (($op:ident $a:tt $b:tt)) => { Term::Binary(BinOp::$op, &term!($a), &term!($b)) };
    (($number:expr)) => { Term::Number($number) };
    ($number:literal) => { Term::Number($number) };
}
pub(crate) use term;

macro_rules! rules {
    (@all) => { Term::Number(1) };
    (@all $only:tt) => { term!($only) };
    (@all $first:tt $($rest:tt)+) => {
        Term::Binary(BinOp::And, &term!($first), &rules!(@all $($rest)+))
    };
    ($($pattern:tt => $result:tt $(if $($condition:tt)&&+)?;)*) => {
        &[$(Rule {
            pattern: term!($pattern),
            condition: rules!(@all $($($condition)+)?),
            result: term!($result),
        }),*]
    };
}

/// Every rewrite rule.
pub const RULES: &[Rule] = rules! {
    // Sums. Constants move outwards, where they meet.
    (Add x 0) => x;
    (Add (Add x c) d) => (Add x (Add c d));
    (Add (Sub c x) d) => (Sub (Add c d) x);
    (Add (Sub x y) y) => x;
    (Add x (Sub 0 y)) => (Sub x y);
    (Add (Add x c) (Add y d)) => (Add (Add x y) (Add c d));
    (Add (Add x c) y) => (Add (Add x y) c);
    (Add (Mul x c) (Mul x d)) => (Mul x (Add c d));
    (Add (Mul x c) x) => (Mul x (Add c 1));
    (Add (Mul x y) (Mul x z)) => (Mul x (Add y z));
    (Sub x x) => 0;
    (Sub x c) => (Add x (Sub 0 c));
    (Sub (Add x y) y) => x;
    (Sub x (Add x y)) => (Sub 0 y);
    (Sub x (Sub x y)) => y;
    (Sub (Sub x y) x) => (Sub 0 y);
    (Sub 0 (Sub x y)) => (Sub y x);
    (Sub x (Sub 0 y)) => (Add x y);
    (Sub c (Add x d)) => (Sub (Sub c d) x);
    (Sub c (Sub d x)) => (Add x (Sub c d));
    (Sub (Add x c) y) => (Add (Sub x y) c);
    (Sub x (Add y c)) => (Add (Sub x y) (Sub 0 c));
    (Sub x (Mul (Div x y) y)) => (Rem x y);
    (Sub x (Mul (FloorDiv x y) y)) => (FloorMod x y);

    // Products.
    (Mul x 0) => 0;
    (Mul x 1) => x;
    (Mul x (-1)) => (Sub 0 x);
    (Mul (Mul x c) d) => (Mul x (Mul c d));
    (Mul (Shl x c) d) => (Mul x (Shl d c));
    (Mul (Sub 0 x) c) => (Mul x (Sub 0 c));
    (Mul x c) => (Shl x (Log2 c)) if (IsPower c);

    // Quotients and remainders. Rounding down is truncating when nothing is negative.
    (Div x 1) => x;
    (Div x (-1)) => (Sub 0 x);
    (Div x y) => 0 if (Le 0 x) && (Lt x y);
    (Div x c) => (Sar x (Log2 c)) if (IsPower c) && (Le 0 x);
    (Rem x 1) => 0;
    (Rem x (-1)) => 0;
    (Rem x y) => x if (Le 0 x) && (Lt x y);
    (Rem x c) => (And x (Sub c 1)) if (IsPower c) && (Le 0 x);
    (FloorDiv x (-1)) => (Sub 0 x);
    (FloorDiv x c) => (Sar x (Log2 c)) if (IsPower c);
    (FloorDiv x y) => (Div x y) if (Le 0 x) && (Le 0 y) && (Ne y 0);
    (FloorMod x (-1)) => 0;
    (FloorMod x c) => (And x (Sub c 1)) if (IsPower c);
    (FloorMod x y) => (Rem x y) if (Le 0 x) && (Le 0 y);

    // Bits.
    (And x 0) => 0;
    (And x (-1)) => x;
    (And x x) => x;
    (And (And x c) d) => (And x (And c d));
    (And x c) => x if (IsPower (Add c 1)) && (LeU x c);
    (Or x 0) => x;
    (Or x (-1)) => (-1);
    (Or x x) => x;
    (Xor x 0) => x;
    (Xor x x) => 0;
    (Xor (Xor x c) d) => (Xor x (Xor c d));
    (Xor x 1) => (Eq x 0) if (IsBool x);
    (Shl x 0) => x;
    (Shl (Shl x c) d) => (Shl x (Add c d)) if (LtU c 32) && (LtU d (Sub 32 c));
    (Shl (Mul x c) d) => (Mul x (Shl c d));
    (Shr x 0) => x;
    (Sar x 0) => x;
    (Sar (Sar x c) d) => (Sar x (Add c d)) if (LtU c 32) && (LtU d (Sub 32 c));

    // Equality. `(Eq x 0)` is "not".
    (Eq x x) => 1;
    (Eq (Eq x y) 0) => (Ne x y);
    (Eq (Ne x y) 0) => (Eq x y);
    (Eq (Lt x y) 0) => (Le y x);
    (Eq (Le x y) 0) => (Lt y x);
    (Eq (LtU x y) 0) => (LeU y x);
    (Eq (LeU x y) 0) => (LtU y x);
    (Eq (Sub x y) 0) => (Eq x y);
    (Eq (Xor x y) 0) => (Eq x y);
    (Eq (FloorMod x y) 0) => (Eq (Rem x y) 0);
    (Eq (Rem x c) 0) => (Eq (And x (Sub c 1)) 0) if (IsPower c);
    (Eq (Add x c) d) => (Eq x (Sub d c)) if (Ne d 0);
    (Eq x 1) => x if (IsBool x);
    (Eq (And x 1) 1) => (And x 1);
    (Ne x x) => 0;
    (Ne (Sub x y) 0) => (Ne x y);
    (Ne (Xor x y) 0) => (Ne x y);
    (Ne (FloorMod x y) 0) => (Ne (Rem x y) 0);
    (Ne (Rem x c) 0) => (Ne (And x (Sub c 1)) 0) if (IsPower c);
    (Ne (Add x c) d) => (Ne x (Sub d c)) if (Ne d 0);
    (Ne x 0) => x if (IsBool x);
    (Ne x 1) => (Eq x 0) if (IsBool x);

    // Order. Zero is the cheapest number to compare with.
    (Lt x x) => 0;
    (Lt x 1) => (Le x 0);
    (Lt (-1) x) => (Le 0 x);
    (Le x x) => 1;
    (Le x (-1)) => (Lt x 0);
    (Le 1 x) => (Lt 0 x);
    (LtU x x) => 0;
    (LtU x 1) => (Eq x 0);
    (LtU 0 x) => (Ne x 0);
    (LeU x x) => 1;
};
