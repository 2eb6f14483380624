//! The calling conventions, as `-mabi` names them and as an ELF header records them.

use crate::{Arch, Extension, Xlen, named_enum};

named_enum! {
    /// A calling convention. Code can call only code that has the same one.
    pub enum Abi {
        Ilp32 = "ilp32",
        Ilp32f = "ilp32f",
        Ilp32d = "ilp32d",
        /// For machines with 16 registers. Its code runs on any RV32.
        Ilp32e = "ilp32e",
        Lp64 = "lp64",
        Lp64f = "lp64f",
        Lp64d = "lp64d",
    }
}

// The bits of `e_flags` that the psABI gives to the convention.
const SINGLE: u32 = 0x2;
const DOUBLE: u32 = 0x4;
const EMBEDDED: u32 = 0x8;

impl Abi {
    /// The one that GNU as assumes for `arch`: it uses the floating-point registers that there are.
    pub const fn implied_by(arch: Arch) -> Abi {
        match (arch.xlen, arch.has(Extension::F), arch.has(Extension::D)) {
            (Xlen::Rv32, _, true) => Abi::Ilp32d,
            (Xlen::Rv32, true, _) => Abi::Ilp32f,
            (Xlen::Rv32, ..) => Abi::Ilp32,
            (Xlen::Rv64, _, true) => Abi::Lp64d,
            (Xlen::Rv64, true, _) => Abi::Lp64f,
            (Xlen::Rv64, ..) => Abi::Lp64,
        }
    }

    /// The one that an ELF header's `e_flags` name.
    pub fn of_elf(xlen: Xlen, flags: u32) -> Option<Abi> {
        let flags = flags & (SINGLE | DOUBLE | EMBEDDED);
        Abi::ALL.iter().copied().find(|abi| abi.xlen() == xlen && abi.elf_flags() == flags)
    }

    pub const fn elf_flags(self) -> u32 {
        match self {
            Abi::Ilp32 | Abi::Lp64 => 0,
            Abi::Ilp32f | Abi::Lp64f => SINGLE,
            Abi::Ilp32d | Abi::Lp64d => DOUBLE,
            Abi::Ilp32e => EMBEDDED,
        }
    }

    pub const fn xlen(self) -> Xlen {
        match self {
            Abi::Ilp32 | Abi::Ilp32f | Abi::Ilp32d | Abi::Ilp32e => Xlen::Rv32,
            Abi::Lp64 | Abi::Lp64f | Abi::Lp64d => Xlen::Rv64,
        }
    }

    /// What sets it apart, to follow its name in a sentence.
    pub const fn summary(self) -> &'static str {
        match self.elf_flags() {
            SINGLE => "passes only a `float` in floating-point registers",
            DOUBLE => "passes a `float` or a `double` in floating-point registers",
            EMBEDDED => "has only six argument registers",
            _ => "passes every value in integer registers",
        }
    }
}
