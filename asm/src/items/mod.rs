//! Typed assembly, for compilers.
//!
//! A list of [`Item`]s assembles straight to an [`Object`](crate::Object). Printed, the same list
//! is GNU source that assembles to the same bytes.
//!
//! ```
//! use rvkit_asm::items::{self, Item, Section};
//!
//! let program = [
//!     Item::Section(Section::text(".text.f")),
//!     Item::Global("f".into()),
//!     Item::Label("f".into()),
//!     Item::Tail("g".into()),
//! ];
//! let object = items::assemble("f.py", &program).unwrap();
//! assert_eq!(object.undefined_symbols().collect::<Vec<_>>(), ["g"]);
//! assert!(items::print(&program).contains("tail"));
//! ```

mod emit;
mod print;

use std::sync::Arc;

use rvkit_isa::{Inst, Op, Reg};

pub use self::emit::assemble;
pub use self::print::print;
pub(crate) use self::print::{INDENT, Quoted, Spelled};

/// The [`Item::Ident`] that parts compiled code without debug information from its runtime
/// routines. The checks then hold each to its own rules.
pub const RUNTIME_FOLLOWS: &str = "rvkit compiler; its runtime follows";

/// A symbol's name. One that starts with `.L` stays out of the symbol table.
pub type Name = Arc<str>;

/// One line of assembly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// Sends what follows to a section. The linker drops the sections that nothing refers to.
    Section(Section),
    Label(Name),
    Global(Name),
    Weak(Name),
    /// Marks a symbol as a function or as data.
    Type(Name, SymbolKind),
    /// Ends the function or datum that began at the label.
    Size(Name),
    /// Gives a symbol a value.
    Set(Name, Value),
    /// Pads to a multiple of so many bytes, a power of two.
    Align(u32),

    /// An instruction whose operands are all known.
    Inst(Inst),
    /// `li`: one instruction or two.
    Li {
        rd: Reg,
        value: i32,
    },
    /// `la`: two instructions, or one if the address is near `gp`.
    La {
        rd: Reg,
        address: Address,
    },
    /// `lw rd, symbol` and the like: two instructions, or one if the address is near `gp`.
    Load {
        op: Op,
        rd: Reg,
        address: Address,
    },
    /// `sw source, symbol, scratch` and the like: two instructions, or one near `gp`.
    Store {
        op: Op,
        source: Reg,
        address: Address,
        scratch: Reg,
    },
    /// `lui rd, %hi(address)`.
    Hi {
        rd: Reg,
        address: Address,
    },
    /// An `addi`, load, store or `jalr` whose immediate is `%lo(address)`.
    Lo {
        inst: Inst,
        address: Address,
    },
    /// A conditional branch, which is lengthened if the target is far.
    Branch {
        op: Op,
        rs1: Reg,
        rs2: Reg,
        target: Name,
    },
    /// `jal rd, target`, which reaches 1 MiB.
    Jal {
        rd: Reg,
        target: Name,
    },
    /// `call`: one `jal` if the target is near.
    Call(Name),
    /// `tail`: one `j` if the target is near; otherwise it overwrites `t1`.
    Tail(Name),

    /// A number of a fixed width.
    Data(Width, Value),
    /// An unsigned number in LEB128.
    Uleb128(Value),
    Bytes(Vec<u8>),
    /// So many zero bytes.
    Zero(u32),

    /// Names a source file, by a number from 1, for [`Item::Loc`].
    File {
        number: u32,
        path: String,
    },
    /// Says where in the source the next instruction comes from. The line table is appended to
    /// `.debug_line`, so a label in that section gives `DW_AT_stmt_list`.
    Loc(Loc),
    /// Call-frame information, which goes to `.debug_frame`.
    Cfi(Cfi),
    /// Names the compiler, which tells debuggers that the code is not hand-written.
    Ident(String),
    /// Words for the reader of the printed form.
    Comment(String),
}

/// A section's name and what it holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section {
    pub name: Name,
    pub kind: SectionKind,
}

/// What a section holds. Those named `.sdata*`, `.srodata*` and `.sbss*` are placed near `gp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SectionKind {
    Text,
    ReadOnly,
    Data,
    /// Writable zeros, which take no room in the file.
    Zeroed,
    /// Not loaded, and no reason to keep the sections that it refers to.
    Debug,
}

impl Section {
    /// A section of any kind.
    pub fn new(name: impl Into<Name>, kind: SectionKind) -> Section {
        Section { name: name.into(), kind }
    }

    /// A section of code.
    pub fn text(name: impl Into<Name>) -> Section {
        Section::new(name, SectionKind::Text)
    }
}

/// What a symbol stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    #[default]
    Unknown,
    Function,
    Object,
}

/// A symbol and an offset from it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub symbol: Name,
    pub offset: i32,
}

impl Address {
    /// The address `offset` bytes after `symbol`.
    pub fn new(symbol: impl Into<Name>, offset: i32) -> Address {
        Address { symbol: symbol.into(), offset }
    }
}

/// A number, which may be known only after linking.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Constant(i64),
    Address(Address),
    /// The distance between two labels, once calls and branches have their final sizes.
    Difference {
        end: Name,
        start: Name,
    },
}

/// The size of a datum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Byte = 1,
    Half = 2,
    Word = 4,
    Double = 8,
}

/// A row of the line table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loc {
    pub file: u32,
    pub line: u32,
    /// Counted from 1; 0 for none.
    pub column: u32,
    /// Whether a debugger should stop here when it steps by line.
    pub is_statement: bool,
    pub prologue_end: bool,
}

/// A step of call-frame information. The canonical frame address (CFA) starts as `sp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cfi {
    StartProc,
    EndProc,
    /// The CFA is a register plus an offset.
    DefCfa(Reg, i32),
    DefCfaRegister(Reg),
    DefCfaOffset(i32),
    /// The register is saved at this offset from the CFA.
    Offset(Reg, i32),
    /// The register's old value is the CFA plus this offset.
    ValueOffset(Reg, i32),
    /// The first register is saved in the second.
    Register(Reg, Reg),
    Restore(Reg),
    Undefined(Reg),
    SameValue(Reg),
    RememberState,
    RestoreState,
}
