//! DLX as UC Irvine's CS 241 defines it: its instructions, their encoding and its object format.

use std::fmt;

/// One of the 32 registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u8);

impl Reg {
    /// Always 0.
    pub const ZERO: Reg = Reg(0);
    /// The stack pointer, by convention.
    pub const STACK: Reg = Reg(29);
    /// Set by the loader to the last word of memory; globals lie below it.
    pub const GLOBALS: Reg = Reg(30);
    /// The return address.
    pub const LINK: Reg = Reg(31);

    /// The register that the low five bits of `number` name.
    pub const fn new(number: u32) -> Reg {
        Reg(number as u8 % 32)
    }

    /// Its number.
    pub const fn index(self) -> usize {
        self.0 as usize % 32
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "R{}", self.0)
    }
}

/// How an instruction's field `c` is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A signed 16-bit constant.
    F1,
    /// A register.
    F2,
    /// An unsigned 26-bit byte address, with no fields `a` and `b`.
    F3,
}

macro_rules! operations {
    ($($variant:ident $opcode:literal $name:literal $format:ident $fields:literal,)*) => {
        /// An operation, whose value is its opcode.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($variant = $opcode,)*
        }

        impl Op {
            /// The operation with `opcode`.
            pub fn from_opcode(opcode: u32) -> Option<Op> {
                match opcode {
                    $($opcode => Some(Op::$variant),)*
                    _ => None,
                }
            }

            /// The mnemonic, the format, and the fields that are operands.
            fn row(self) -> (&'static str, Format, &'static str) {
                match self {
                    $(Op::$variant => ($name, Format::$format, $fields),)*
                }
            }
        }
    };
}

operations! {
    Add 0 "ADD" F2 "abc",
    Sub 1 "SUB" F2 "abc",
    Mul 2 "MUL" F2 "abc",
    Div 3 "DIV" F2 "abc",
    Mod 4 "MOD" F2 "abc",
    Cmp 5 "CMP" F2 "abc",
    Or 8 "OR" F2 "abc",
    And 9 "AND" F2 "abc",
    Bic 10 "BIC" F2 "abc",
    Xor 11 "XOR" F2 "abc",
    Lsh 12 "LSH" F2 "abc",
    Ash 13 "ASH" F2 "abc",
    Chk 14 "CHK" F2 "ac",
    AddI 16 "ADDI" F1 "abc",
    SubI 17 "SUBI" F1 "abc",
    MulI 18 "MULI" F1 "abc",
    DivI 19 "DIVI" F1 "abc",
    ModI 20 "MODI" F1 "abc",
    CmpI 21 "CMPI" F1 "abc",
    OrI 24 "ORI" F1 "abc",
    AndI 25 "ANDI" F1 "abc",
    BicI 26 "BICI" F1 "abc",
    XorI 27 "XORI" F1 "abc",
    LshI 28 "LSHI" F1 "abc",
    AshI 29 "ASHI" F1 "abc",
    ChkI 30 "CHKI" F1 "ac",
    Ldw 32 "LDW" F1 "abc",
    Ldx 33 "LDX" F2 "abc",
    Pop 34 "POP" F1 "abc",
    Stw 36 "STW" F1 "abc",
    Stx 37 "STX" F2 "abc",
    Psh 38 "PSH" F1 "abc",
    Beq 40 "BEQ" F1 "ac",
    Bne 41 "BNE" F1 "ac",
    Blt 42 "BLT" F1 "ac",
    Bge 43 "BGE" F1 "ac",
    Ble 44 "BLE" F1 "ac",
    Bgt 45 "BGT" F1 "ac",
    Bsr 46 "BSR" F1 "c",
    Jsr 48 "JSR" F3 "c",
    Ret 49 "RET" F2 "c",
    Rdd 50 "RDD" F2 "a",
    Wrd 51 "WRD" F2 "b",
    Wrh 52 "WRH" F2 "b",
    Wrl 53 "WRL" F1 "",
}

impl Op {
    /// How the field `c` is encoded.
    pub fn format(self) -> Format {
        self.row().1
    }

    /// The form that takes a register as `c` where this one takes a constant.
    pub fn with_register(self) -> Option<Op> {
        match self {
            Op::Ldw => Some(Op::Ldx),
            Op::Stw => Some(Op::Stx),
            _ if (16..32).contains(&(self as u32)) => Op::from_opcode(self as u32 - 16),
            _ => None,
        }
    }

    /// For a conditional branch, the one that is taken exactly when this one is not.
    pub fn negated(self) -> Option<Op> {
        let is_branch = (Op::Beq as u32..=Op::Bgt as u32).contains(&(self as u32));
        Op::from_opcode(self as u32 ^ 1).filter(|_| is_branch)
    }
}

/// A decoded instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub a: Reg,
    pub b: Reg,
    /// A constant, a register's number or an address, by the operation's [`Format`].
    pub c: i32,
}

/// The bytes that `JSR` can reach, and so the size of the largest program.
pub const MAX_CODE_BYTES: usize = 1 << 26;

impl Inst {
    /// The instruction that `word` holds, if its opcode is assigned.
    pub fn decode(word: u32) -> Option<Inst> {
        let op = Op::from_opcode(word >> 26)?;
        let (a, b) = (Reg::new(word >> 21), Reg::new(word >> 16));
        Some(match op.format() {
            Format::F1 => Inst { op, a, b, c: i32::from(word as i16) },
            Format::F2 => Inst { op, a, b, c: (word % 32) as i32 },
            Format::F3 => Inst { op, a: Reg::ZERO, b: Reg::ZERO, c: (word % (1 << 26)) as i32 },
        })
    }

    /// The word for this instruction, if `c` fits its field.
    pub fn encode(self) -> Option<u32> {
        let registers = u32::from(self.a.0) << 21 | u32::from(self.b.0) << 16;
        let fields = match self.op.format() {
            Format::F1 => registers | u32::from(i16::try_from(self.c).ok()?.cast_unsigned()),
            Format::F2 => registers | u32::try_from(self.c).ok().filter(|&c| c < 32)?,
            Format::F3 => u32::try_from(self.c).ok().filter(|&c| c < 1 << 26)?,
        };
        Some((self.op as u32) << 26 | fields)
    }
}

impl fmt::Display for Inst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, format, fields) = self.op.row();
        let operand = |field| match (field, format) {
            ('a', _) => self.a.to_string(),
            ('b', _) => self.b.to_string(),
            (_, Format::F2) => Reg::new(self.c.cast_unsigned()).to_string(),
            _ => self.c.to_string(),
        };
        let operands: Vec<_> = fields.chars().map(operand).collect();
        f.pad(format!("{name:<5}{}", operands.join(", ")).trim_end())
    }
}

/// An object file: big-endian instruction words with no header, loaded and entered at address 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    pub words: Vec<u32>,
}

impl Object {
    /// Reads a file's contents, or says why they are no object.
    pub fn read(bytes: &[u8]) -> Result<Object, &'static str> {
        match bytes.as_chunks() {
            _ if bytes.len() > MAX_CODE_BYTES => Err("a DLX object holds at most 64 MiB"),
            ([], []) => Err("a DLX object holds at least one instruction"),
            (words, []) => {
                Ok(Object { words: words.iter().map(|&it| u32::from_be_bytes(it)).collect() })
            }
            _ => Err("the size of a DLX object is a multiple of 4 bytes"),
        }
    }

    /// The file's contents.
    pub fn write(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_be_bytes()).collect()
    }
}

/// A line for each word: its index, and the instruction if it is one.
impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, &word) in self.words.iter().enumerate() {
            let text = Inst::decode(word).map_or("?".to_owned(), |inst| inst.to_string());
            writeln!(f, "{index:>5}  {word:08x}  {text}")?;
        }
        Ok(())
    }
}

/// An error that halts a DLX program, and a Smpl program on any engine.
///
/// Its value is the exit status, and its text goes to standard error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunError {
    BadInput = 1,
    DivisionByZero = 2,
    IndexOutOfBounds = 3,
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            RunError::BadInput => "Expected a 32-bit integer in the input",
            RunError::DivisionByZero => "Division by zero",
            RunError::IndexOutOfBounds => "Index out of bounds",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_has_the_handouts_layout() {
        let cases = [
            (0x4022_fffe, "ADDI R1, R2, -2"),
            (0x0464_0005, "SUB  R3, R4, R5"),
            (0xc100_0010, "JSR  16777232"),
            (0xa0e0_fffd, "BEQ  R7, -3"),
            (0xc400_001f, "RET  R31"),
            (0xd400_0000, "WRL"),
        ];
        for (word, text) in cases {
            let inst = Inst::decode(word).unwrap();
            assert_eq!((inst.to_string().as_str(), inst.encode()), (text, Some(word)));
        }
        assert_eq!(Inst::decode(u32::MAX), None);
    }

    #[test]
    fn a_field_that_does_not_fit_is_refused() {
        for (op, c) in [(Op::AddI, 32768), (Op::Add, 32), (Op::Jsr, -4), (Op::Jsr, 1 << 26)] {
            assert_eq!(Inst { op, a: Reg::ZERO, b: Reg::ZERO, c }.encode(), None);
        }
    }

    #[test]
    fn objects_are_whole_big_endian_words() {
        assert_eq!(Object::read(&[0xc4, 0, 0, 1]).unwrap().words, [0xc400_0001]);
        assert!(Object::read(&[0xc4, 0, 0]).is_err() && Object::read(&[]).is_err());
    }
}
