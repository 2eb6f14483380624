//! Types and operations.

use super::{ClassId, DataId, FuncId, GlobalId, RoutineId, Slot, VariableId};

/// What a value holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Nothing: the type of an instruction with no result.
    Void,
    /// A 32-bit integer. Truth values are 0 and 1.
    Int,
    /// Null, or an address: of code, data, a slot, or any byte of a heap object.
    Ref,
}

impl Type {
    /// Every type.
    pub const ALL: &[Type] = &[Type::Void, Type::Int, Type::Ref];
}

/// What an instruction does. Its operands are in [`Inst::args`](super::Inst::args).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A constant; null is the `Ref` 0. It floats: see [`Op::floats`].
    Const(i32),
    /// The address of a symbol, plus a number of bytes. It floats.
    Address(Symbol, i32),
    /// The address of a stack slot. It floats.
    SlotAddress(Slot),
    /// A parameter of a block. The entry block's are the function's.
    Param,
    /// `[left, right]`.
    Binary(BinOp),
    /// `[index]`: the address of a row of a table. Lowered before a back end runs.
    Row(Table),
    /// `[address]`.
    Load(Access),
    /// `[address, value]`.
    Store(Access),
    /// Reads a global.
    Get(GlobalId),
    /// `[value]`: writes a global.
    Set(GlobalId),
    /// `[arguments...]`, or `[address, arguments...]` when the callee is indirect.
    Call(Callee),
    /// `[bytes, further arguments...]`: calls the routine for a new heap object, never null.
    /// Its contents are undefined, so its header and its references must be stored before the
    /// next allocation. An object that nothing reads need not be allocated.
    Alloc(RoutineId),
    /// `[condition, arguments...]`: if the condition is zero, calls the routine, which does not
    /// return. The arguments, if any, are an index and a length, and the condition says that the
    /// index is below the length, without sign.
    Check(RoutineId),
    /// `[value]`: from here on the source variable holds the value; `[]`: it is optimized out.
    /// It yields no code, and is no reason to keep the value.
    Bind(VariableId),
}

impl Op {
    /// Whether this is a constant of some kind. Those "float": they belong to no block and exist
    /// once in a function, and a back end computes them where it sees fit.
    pub fn floats(self) -> bool {
        matches!(self, Op::Const(_) | Op::Address(..) | Op::SlotAddress(_))
    }

    /// Whether the result depends on the operands alone, and nothing else happens.
    pub fn is_pure(self) -> bool {
        matches!(self, Op::Binary(_) | Op::Row(_))
    }
}

/// Something with a fixed address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Function(FuncId),
    Data(DataId),
}

/// Who is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Function(FuncId),
    Routine(RoutineId),
    /// The function of this module whose address is the first operand.
    Indirect,
}

/// Data that consists of rows of `1 << shift` bytes, such as the strings of one character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    pub data: DataId,
    pub shift: u8,
}

impl Table {
    /// The index of the row that starts at `offset` in `symbol`.
    pub fn index_at(self, symbol: Symbol, offset: i32) -> Option<i32> {
        let index = offset >> self.shift;
        (symbol == Symbol::Data(self.data) && index << self.shift == offset).then_some(index)
    }
}

/// Where a load or a store goes, from its address operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub width: Width,
    pub offset: i32,
    pub class: ClassId,
}

impl Access {
    /// The aligned word at `offset`.
    pub fn word(offset: i32, class: ClassId) -> Access {
        Access { width: Width::Word, offset, class }
    }

    /// The byte at `offset`.
    pub fn byte(offset: i32, class: ClassId) -> Access {
        Access { width: Width::Byte, offset, class }
    }
}

/// How much memory is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    /// A byte, which loads extend with zeros.
    Byte,
    Word,
}

impl Width {
    /// The size in bytes.
    pub fn bytes(self) -> i32 {
        match self {
            Width::Byte => 1,
            Width::Word => 4,
        }
    }
}

macro_rules! binary_operations {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        /// An operation on two words. All wrap, and shifts use the low five bits of their count.
        ///
        /// A division must follow a check of its divisor, and is never moved above it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum BinOp {
            $($(#[$doc])* $variant,)*
        }

        impl BinOp {
            /// Every operation.
            pub const ALL: &[BinOp] = &[$(BinOp::$variant,)*];

            /// The name in the text form.
            pub fn name(self) -> &'static str {
                match self {
                    $(BinOp::$variant => $name,)*
                }
            }
        }
    };
}

binary_operations! {
    /// A `Ref` on the left makes the sum a `Ref`.
    Add "add",
    Sub "sub",
    Mul "mul",
    /// The upper half of the unsigned product. Made only for a target that has it.
    MulHighU "mulhu",
    /// Rounds toward zero.
    Div "div",
    /// Takes the dividend's sign.
    Rem "rem",
    /// Rounds down. Lowered before a back end runs.
    FloorDiv "floordiv",
    /// Takes the divisor's sign. Lowered before a back end runs.
    FloorMod "floormod",
    And "and",
    Or "or",
    Xor "xor",
    Shl "shl",
    /// Shifts zeros in.
    Shr "shr",
    /// Shifts copies of the sign in.
    Sar "sar",
    Eq "eq",
    Ne "ne",
    Lt "lt",
    Le "le",
    LtU "ltu",
    LeU "leu",
}

impl BinOp {
    /// Whether the operands can be swapped.
    pub fn commutes(self) -> bool {
        use BinOp::*;
        matches!(self, Add | Mul | MulHighU | And | Or | Xor | Eq | Ne)
    }

    /// Whether this is a comparison, which gives 0 or 1.
    pub fn compares(self) -> bool {
        self.negated().is_some()
    }

    /// Whether a zero on the right is an error.
    pub fn divides(self) -> bool {
        matches!(self, BinOp::Div | BinOp::Rem | BinOp::FloorDiv | BinOp::FloorMod)
    }

    /// For a comparison of `a` with `b`, the comparison of `b` with `a` that gives the opposite.
    pub fn negated(self) -> Option<BinOp> {
        use BinOp::*;
        Some(match self {
            Eq => Ne,
            Ne => Eq,
            Lt => Le,
            Le => Lt,
            LtU => LeU,
            LeU => LtU,
            _ => return None,
        })
    }
}
