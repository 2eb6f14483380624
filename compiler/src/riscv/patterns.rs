//! The tables from which arithmetic and branches are selected. They are data, so that a solver can
//! prove each row against the meanings of the IR's operations and of the instructions.
//!
//! The first row that matches is used. An operation that commutes matches either way round.

use std::fmt;

use rvkit_isa::Op::{self, *};

use self::Operand::{Previous, Zero};
use crate::ir::BinOp;
use crate::opt::rules::{Term, Variable, term};

/// What a register operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Zero,
    /// What matched a variable of the tree.
    Value(Variable),
    /// The result of the step before.
    Previous,
}

/// One instruction.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub op: Op,
    pub rs1: Operand,
    pub rs2: Operand,
    /// A term of constants, which must fit the instruction whenever the conditions hold.
    pub imm: Term,
}

/// No variable stands twice in the tree.
///
/// If every condition, a term of constants, is nonzero, then `steps` compute `tree`.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    pub tree: Term,
    pub conditions: &'static [Term],
    pub steps: &'static [Step],
}

/// Rows are `tree if conditions => steps;`. A step is `Op(rs1, rs2)` or `Op(rs1; immediate)`.
macro_rules! patterns {
    ($($tree:tt $(if $($condition:tt)and+)? => $($op:ident $operands:tt),+;)*) => {
        &[$(Pattern {
            tree: term!($tree),
            conditions: &[$($(term!($condition)),+)?],
            steps: &[$(step!($op $operands)),+],
        }),*]
    };
}

macro_rules! step {
    ($op:ident ($rs1:expr, $rs2:expr)) => {
        Step { op: $op, rs1: $rs1, rs2: $rs2, imm: Term::Number(0) }
    };
    ($op:ident ($rs1:expr; $imm:tt)) => {
        Step { op: $op, rs1: $rs1, rs2: Zero, imm: term!($imm) }
    };
}

const X: Operand = Operand::Value(Variable::X);
const Y: Operand = Operand::Value(Variable::Y);

/// The last step's result equals the tree.
pub const VALUES: &[Pattern] = patterns! {
    // A comparison's mask, as floor division's fix-up uses it
    (Sub 0 (Lt x 0))                                => Srai(X; 31);
    (Sub 0 (Shr x 31))                              => Srai(X; 31);
    (Sub x (Lt y 0))                                => Srai(Y; 31), Add(X, Previous);
    // A negated comparison
    (Xor (Le x y) 1)                                => Slt(Y, X);
    (Xor (LeU x y) 1)                               => Sltu(Y, X);

    (Add x c) if (IsImm12 c)                        => Addi(X; c);
    (Add x (Sub 0 y))                               => Sub(X, Y);
    (Add x y)                                       => Add(X, Y);
    (Sub x c) if (IsImm12 (Sub 0 c))                => Addi(X; (Sub 0 c));
    (Sub (-1) x)                                    => Xori(X; (-1));
    (Sub x y)                                       => Sub(X, Y);
    (Mul x y)                                       => Mul(X, Y);
    (MulHighU x y)                                  => Mulhu(X, Y);
    (Div x y)                                       => Div(X, Y);
    (Rem x y)                                       => Rem(X, Y);
    (And x c) if (IsImm12 c)                        => Andi(X; c);
    (And x y)                                       => And(X, Y);
    (Or x c) if (IsImm12 c)                         => Ori(X; c);
    (Or x y)                                        => Or(X, Y);
    (Xor x c) if (IsImm12 c)                        => Xori(X; c);
    (Xor x y)                                       => Xor(X, Y);
    (Shl x c)                                       => Slli(X; (And c 31));
    (Shl x y)                                       => Sll(X, Y);
    (Shr x c)                                       => Srli(X; (And c 31));
    (Shr x y)                                       => Srl(X, Y);
    (Sar x c)                                       => Srai(X; (And c 31));
    (Sar x y)                                       => Sra(X, Y);

    (Eq x 0)                                        => Sltiu(X; 1);
    (Eq x c) if (IsImm12 c)                         => Xori(X; c), Sltiu(Previous; 1);
    (Eq x y)                                        => Xor(X, Y), Sltiu(Previous; 1);
    (Ne x 0)                                        => Sltu(Zero, X);
    (Ne x c) if (IsImm12 c)                         => Xori(X; c), Sltu(Zero, Previous);
    (Ne x y)                                        => Xor(X, Y), Sltu(Zero, Previous);
    (Lt x c) if (IsImm12 c)                         => Slti(X; c);
    (Lt x y)                                        => Slt(X, Y);
    (Le x c) if (IsImm12 (Add c 1))                 => Slti(X; (Add c 1));
    (Le 1 x)                                        => Slt(Zero, X);
    (Le c x) if (IsImm12 c)                         => Slti(X; c), Xori(Previous; 1);
    (Le x y)                                        => Slt(Y, X), Xori(Previous; 1);
    (LtU x c) if (IsImm12 c)                        => Sltiu(X; c);
    (LtU x y)                                       => Sltu(X, Y);
    (LeU x c) if (IsImm12 (Add c 1)) and (Add c 1)  => Sltiu(X; (Add c 1));
    (LeU x y)                                       => Sltu(Y, X), Xori(Previous; 1);
};

/// The last step is a branch, which is taken if and only if the tree is nonzero.
pub const BRANCHES: &[Pattern] = patterns! {
    // Comparisons with 1 and -1 that can be with zero
    (Lt x 1)                                        => Bge(Zero, X);
    (Lt (-1) x)                                     => Bge(X, Zero);
    (Le x (-1))                                     => Blt(X, Zero);
    (Le 1 x)                                        => Blt(Zero, X);
    (LtU x 1)                                       => Beq(X, Zero);
    (LeU 1 x)                                       => Bne(X, Zero);

    (Eq (Sub x y) 0)                                => Beq(X, Y);
    (Ne (Sub x y) 0)                                => Bne(X, Y);
    (Eq (Lt x y) 0)                                 => Bge(X, Y);
    (Eq (Le x y) 0)                                 => Blt(Y, X);
    (Eq (Eq x y) 0)                                 => Bne(X, Y);
    (Eq (Ne x y) 0)                                 => Beq(X, Y);
    (Xor (Lt x y) 1)                                => Bge(X, Y);
    (Xor (Le x y) 1)                                => Blt(Y, X);
    (Xor (Eq x y) 1)                                => Bne(X, Y);
    (Xor (Ne x y) 1)                                => Beq(X, Y);

    (Eq x y)                                        => Beq(X, Y);
    (Ne x y)                                        => Bne(X, Y);
    (Lt x y)                                        => Blt(X, Y);
    (Le x y)                                        => Bge(Y, X);
    (LtU x y)                                       => Bltu(X, Y);
    (LeU x y)                                       => Bgeu(Y, X);
    x                                               => Bne(X, Zero);
};

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} =>", self.tree)?;
        self.steps.iter().try_for_each(|step| write!(f, " {}", step.op.mnemonic()))
    }
}
