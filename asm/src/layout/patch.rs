//! What each relocation of the RISC-V psABI does to the bytes.

use goblin::elf::reloc::r_to_str;
use object::elf::{self, RelocationType};
use rvkit_isa::{Compressed, Inst, Operand};

use crate::value::fits;

const PAST_THE_END: &str = "the relocation runs past the end of its section";

/// What a relocation's value is measured from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Base {
    Zero,
    /// The address of the bytes that are patched.
    Pc,
    /// The start of thread-local storage.
    ThreadPointer,
    /// 0x800 bytes into thread-local storage, where the psABI has the dynamic thread vector point.
    ThreadVector,
}

/// The operand that holds the distance of a branch or a jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    Full(Operand),
    Short(Compressed),
}

impl Reach {
    #[inline]
    pub fn holds(self, distance: i64) -> bool {
        match self {
            Reach::Full(operand) => fits(operand, distance),
            Reach::Short(form) => i32::try_from(distance).is_ok_and(|imm| form.fits(imm)),
        }
    }

    /// Writes as much of `distance` as fits.
    pub fn set(self, bytes: &mut [u8], distance: i32) -> Result<(), String> {
        match self {
            Reach::Full(operand) => set_operand(bytes, operand, distance),
            Reach::Short(form) => {
                let (mask, bits) = (form.place_immediate(-1), form.place_immediate(distance));
                update(bytes, 16, |half| half & !u64::from(mask) | u64::from(bits))
            }
        }
    }

    fn limit(self) -> &'static str {
        match self {
            Reach::Full(Operand::JumpTarget) => {
                "a jump reaches 1 MiB; `call` and `tail` reach anywhere"
            }
            Reach::Full(_) => "this branch reaches 4 KiB",
            Reach::Short(Compressed::J) => "a compressed jump reaches 2 KiB",
            Reach::Short(_) => "a compressed branch reaches 256 bytes",
        }
    }
}

/// How a value goes into the bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Nothing,
    /// An operand that must hold the whole distance.
    Target(Reach),
    Upper,
    Lower(Operand),
    /// `auipc` and `jalr`.
    UpperAndLower,
    /// The low so many bits of a datum become the value, or have it added or subtracted.
    Set(u32),
    Add(u32),
    Subtract(u32),
    /// A number in LEB128, which keeps its length, becomes the value or has it subtracted.
    Leb128 {
        subtracts: bool,
    },
}

/// `None` for a relocation that a static program has no use for. A `PCREL_LO12` is measured from
/// the `auipc` that it names. There is no global offset table, so `GOT_HI20` and `TLS_GOT_HI20` get
/// the value that the table would hold.
pub(super) fn describe(relocation: RelocationType) -> Option<(Base, Field)> {
    use {Base::*, Field::*, Reach::*};
    Some(match relocation {
        elf::R_RISCV_NONE | elf::R_RISCV_TPREL_ADD => (Zero, Nothing),
        elf::R_RISCV_BRANCH => (Pc, Target(Full(Operand::BranchTarget))),
        elf::R_RISCV_JAL => (Pc, Target(Full(Operand::JumpTarget))),
        elf::R_RISCV_RVC_BRANCH => (Pc, Target(Short(Compressed::Beqz))),
        elf::R_RISCV_RVC_JUMP => (Pc, Target(Short(Compressed::J))),
        elf::R_RISCV_CALL | elf::R_RISCV_CALL_PLT => (Pc, UpperAndLower),
        elf::R_RISCV_PCREL_HI20 | elf::R_RISCV_GOT_HI20 => (Pc, Upper),
        elf::R_RISCV_PCREL_LO12_I => (Pc, Lower(Operand::Imm12)),
        elf::R_RISCV_PCREL_LO12_S => (Pc, Lower(Operand::StoreAddress)),
        elf::R_RISCV_HI20 => (Zero, Upper),
        elf::R_RISCV_LO12_I => (Zero, Lower(Operand::Imm12)),
        elf::R_RISCV_LO12_S => (Zero, Lower(Operand::StoreAddress)),
        elf::R_RISCV_TPREL_HI20 | elf::R_RISCV_TLS_GOT_HI20 => (ThreadPointer, Upper),
        elf::R_RISCV_TPREL_LO12_I => (ThreadPointer, Lower(Operand::Imm12)),
        elf::R_RISCV_TPREL_LO12_S => (ThreadPointer, Lower(Operand::StoreAddress)),
        elf::R_RISCV_TLS_DTPREL32 => (ThreadVector, Set(32)),
        elf::R_RISCV_TLS_DTPREL64 => (ThreadVector, Set(64)),
        elf::R_RISCV_32_PCREL | elf::R_RISCV_PLT32 => (Pc, Set(32)),
        elf::R_RISCV_64 => (Zero, Set(64)),
        elf::R_RISCV_32 | elf::R_RISCV_SET32 => (Zero, Set(32)),
        elf::R_RISCV_SET16 => (Zero, Set(16)),
        elf::R_RISCV_SET8 => (Zero, Set(8)),
        elf::R_RISCV_SET6 => (Zero, Set(6)),
        elf::R_RISCV_ADD64 => (Zero, Add(64)),
        elf::R_RISCV_ADD32 => (Zero, Add(32)),
        elf::R_RISCV_ADD16 => (Zero, Add(16)),
        elf::R_RISCV_ADD8 => (Zero, Add(8)),
        elf::R_RISCV_SUB64 => (Zero, Subtract(64)),
        elf::R_RISCV_SUB32 => (Zero, Subtract(32)),
        elf::R_RISCV_SUB16 => (Zero, Subtract(16)),
        elf::R_RISCV_SUB8 => (Zero, Subtract(8)),
        elf::R_RISCV_SUB6 => (Zero, Subtract(6)),
        elf::R_RISCV_SET_ULEB128 => (Zero, Leb128 { subtracts: false }),
        elf::R_RISCV_SUB_ULEB128 => (Zero, Leb128 { subtracts: true }),
        _ => return None,
    })
}

/// The relocation that `.reloc` calls `name`, if [`describe`] knows it.
pub(crate) fn relocation_named(name: &[u8]) -> Option<RelocationType> {
    match name {
        b"BFD_RELOC_NONE" => Some(elf::R_RISCV_NONE),
        b"BFD_RELOC_32" => Some(elf::R_RISCV_32),
        b"BFD_RELOC_64" => Some(elf::R_RISCV_64),
        _ => (0..=u8::MAX.into()).map(RelocationType).find(|&relocation| {
            describe(relocation).is_some()
                && r_to_str(relocation.0, elf::EM_RISCV.0).as_bytes() == name
        }),
    }
}

impl Field {
    /// Puts `value` into the start of `bytes`.
    pub fn patch(self, bytes: &mut [u8], value: i64) -> Result<(), String> {
        let (upper, lower) = Inst::split(value as u32);
        match self {
            Field::Nothing => Ok(()),
            Field::Target(reach) if reach.holds(value) => reach.set(bytes, value as i32),
            Field::Target(_) if value % 2 != 0 => Err("the target is at an odd address".to_owned()),
            Field::Target(reach) => {
                let (distance, limit) = (value.unsigned_abs(), reach.limit());
                Err(format!("the target is {distance} bytes away, and {limit}"))
            }
            Field::Upper => set_operand(bytes, Operand::Upper, upper),
            Field::Lower(operand) => set_operand(bytes, operand, lower),
            Field::UpperAndLower => {
                set_operand(bytes, Operand::Upper, upper)?;
                set_operand(&mut bytes[4..], Operand::Imm12, lower)
            }
            Field::Leb128 { subtracts } => {
                let length = 1 + bytes.iter().take(8).take_while(|&&byte| byte & 0x80 != 0).count();
                let bytes = bytes.get_mut(..length).ok_or(PAST_THE_END)?;
                let old = bytes.iter().rfold(0, |old, byte| old << 7 | i64::from(byte & 0x7f));
                let new = if subtracts { old.wrapping_sub(value) } else { value };
                for (index, byte) in bytes.iter_mut().enumerate() {
                    *byte = *byte & 0x80 | (new >> (7 * index)) as u8 & 0x7f;
                }
                Ok(())
            }
            Field::Set(bits) => update(bytes, bits, |_| value as u64),
            Field::Add(bits) => update(bytes, bits, |old| old.wrapping_add_signed(value)),
            Field::Subtract(bits) => update(bytes, bits, |old| old.wrapping_sub(value as u64)),
        }
    }
}

pub(super) fn set_operand(bytes: &mut [u8], operand: Operand, imm: i32) -> Result<(), String> {
    let (mask, bits) = (operand.place_immediate(-1), operand.place_immediate(imm));
    update(bytes, 32, |word| word & !u64::from(mask) | u64::from(bits))
}

/// Changes the low `bits` of the little-endian number at the start of `bytes`.
#[inline]
pub(super) fn update(
    bytes: &mut [u8],
    bits: u32,
    change: impl FnOnce(u64) -> u64,
) -> Result<(), String> {
    let length = bits.div_ceil(8) as usize;
    let bytes = bytes.get_mut(..length).ok_or(PAST_THE_END)?;
    let mut old = [0; 8];
    old[..length].copy_from_slice(bytes);
    let (old, mask) = (u64::from_le_bytes(old), u64::MAX >> (64 - bits));
    bytes.copy_from_slice(&(old & !mask | change(old) & mask).to_le_bytes()[..length]);
    Ok(())
}
