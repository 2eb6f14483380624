//! A section's final bytes, and the relocations that are left for a later link.

use object::elf::{self, RelocationType};
use rvkit_isa::{Class, Compressed, Inst, Op, Operand, Reg, Xlen};
use rvkit_source::Diagnostic;

use super::Placement;
use super::patch::{self, Base, Field};
use crate::builder::pad_code;
use crate::object::{Definition, Fixup, Kind, Object, Section, SymbolId};
use crate::value::{Value, fits_bytes, push_leb128};
use crate::{constant, limits};

const OPCODE: u64 = 0x7f;
const OPCODE_AND_FUNCT3: u64 = 0x707f;
/// The bit that turns each branch into its opposite.
const BRANCH_SENSE: u32 = 0x1000;
/// The size of the `auipc` or `lui` that begins a pair of instructions.
pub(crate) const UPPER_SIZE: u32 = Inst::new(Op::Auipc).size();
const JUMP: Inst = Inst::new(Op::Jal);

/// A relocation for an ELF relocatable file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Relocation {
    pub offset: u32,
    pub kind: RelocationType,
    pub target: Target,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Target {
    Symbol(SymbolId, i64),
    /// The `auipc` just before, which needs a label.
    PreviousInstruction,
}

/// Writes one section.
pub(crate) struct Renderer<'a> {
    pub object: &'a Object,
    pub section: &'a Section,
    pub placement: &'a Placement,
    pub values: &'a [Value],
    pub gp: Option<Value>,
    /// The start of thread-local storage. `None` while writing a relocatable file.
    pub thread_pointer: Option<Value>,
    pub relocations: Vec<Relocation>,
}

impl Renderer<'_> {
    /// Appends the section to `out`.
    pub fn render(&mut self, out: &mut Vec<u8>, errors: &mut Vec<Diagnostic>) {
        let start = out.len();
        self.copy(out);
        let (section, mut final_offset, mut sites) =
            (self.section, self.placement.final_offsets(), self.placement.sites.iter());
        for fixup in &section.fixups {
            let size = fixup.placeholder().and_then(|_| sites.next()).map_or(0, |site| site.size);
            let offset = final_offset(fixup.offset);
            if let Err(message) = self.apply(&mut out[start..], fixup, offset, size)
                && errors.len() < limits::DIAGNOSTICS
            {
                errors.push(self.object.error(section, fixup, message));
            }
        }
    }

    /// Copies the data, with each site in the form that its size calls for.
    fn copy(&self, out: &mut Vec<u8>) {
        let (section, mut copied) = (self.section, 0);
        for site in &self.placement.sites {
            let fixup = &section.fixups[site.fixup as usize];
            out.extend_from_slice(&section.data[copied..site.offset as usize]);
            copied = (site.offset + fixup.placeholder().unwrap_or(0)) as usize;
            let (first, second) =
                (section.word(site.offset), || section.word(site.offset + UPPER_SIZE));
            let based_on = |base| {
                second() & !Operand::Rs1.mask()
                    | Inst::i(Op::Addi, Reg::ZERO, base, 0).encode() & Operand::Rs1.mask()
            };
            let mut push = |word: u32, size: u32| match size {
                2 => out.extend(self.compress(word).to_le_bytes()),
                _ => out.extend(word.to_le_bytes()),
            };
            match (fixup.kind, site.size) {
                (Kind::Branch { .. } | Kind::Jump, size @ (2 | 4)) => push(first, size),
                (Kind::Branch { .. }, size) => {
                    let over_jump = Operand::BranchTarget.place_immediate(size as i32);
                    push(first ^ BRANCH_SENSE | over_jump, size - JUMP.size());
                    push(JUMP.encode(), JUMP.size());
                }
                (Kind::Call { .. }, size @ (2 | 4)) => {
                    push(JUMP.encode() | second() & Operand::Rd.mask(), size)
                }
                (Kind::Pair, 4) => push(based_on(Reg::GP), 4),
                (Kind::LoadImmediate, 4) => push(based_on(Reg::ZERO), 4),
                (Kind::Call { .. } | Kind::Pair | Kind::LoadImmediate, 8) => {
                    push(first, 4);
                    push(second(), 4);
                }
                (
                    Kind::Align { fill: Some(fill), .. }
                    | Kind::Org { fill }
                    | Kind::Space { fill },
                    size,
                ) => {
                    out.resize(out.len() + size as usize, fill);
                }
                (_, size) => pad_code(out, size),
            }
        }
        out.extend_from_slice(&section.data[copied..]);
    }

    /// The 16-bit form of a branch or a jump that is known to have one.
    fn compress(&self, word: u32) -> u16 {
        let inst = self.decode(word).and_then(|inst| Compressed::choose(inst, self.object.xlen()));
        inst.map_or(0, |inst| inst.encode() as u16)
    }

    fn decode(&self, word: u32) -> Option<Inst> {
        Inst::decode_at(word, self.object.xlen())
    }

    fn value(&self, fixup: &Fixup) -> Value {
        self.values[fixup.symbol.index()].offset_by(fixup.addend)
    }

    /// The value of `fixup`, taking its section's start or its undefined symbol to be 0.
    fn offset_in_section(&self, fixup: &Fixup) -> u32 {
        match self.object[fixup.symbol].definition {
            Definition::Label { section, offset } if self.is_own(section) => {
                self.placement.final_offset(offset).wrapping_add_signed(fixup.addend)
            }
            _ => self.value(fixup).offset as u32,
        }
    }

    fn is_own(&self, section: u32) -> bool {
        self.object.sections[section as usize].start == self.section.start
    }

    fn number(&self, fixup: &Fixup) -> Result<i64, String> {
        let unknown = "this must be a number that is known within the file";
        Ok(self.value(fixup).as_number().ok_or(unknown)?)
    }

    fn apply(&mut self, bytes: &mut [u8], fixup: &Fixup, at: u32, size: u32) -> Result<(), String> {
        let here = &mut bytes[at as usize..];
        match (fixup.kind, size) {
            (Kind::Elf(number), _) => {
                self.relocate(bytes, fixup, at, RelocationType(number.into()))
            }
            (Kind::Data(width), _) => self.datum(here, fixup, at, width),
            (Kind::Immediate, _) => self.immediate(here, fixup),
            (Kind::Branch { .. }, 2) => self.relocate(bytes, fixup, at, elf::R_RISCV_RVC_BRANCH),
            (Kind::Branch { .. }, 4) => self.relocate(bytes, fixup, at, elf::R_RISCV_BRANCH),
            (Kind::Jump | Kind::Call { .. }, 2) => {
                self.relocate(bytes, fixup, at, elf::R_RISCV_RVC_JUMP)
            }
            (Kind::Call { .. }, 8) => self.relocate(bytes, fixup, at, elf::R_RISCV_CALL_PLT),
            (Kind::Branch { .. } | Kind::Jump | Kind::Call { .. }, _) => {
                self.relocate(bytes, fixup, at + size - JUMP.size(), elf::R_RISCV_JAL)
            }
            (Kind::Pair, 4) => {
                let (value, xlen) = (self.value(fixup), self.object.xlen());
                let distance = self.gp.and_then(|gp| value.distance_from(gp, xlen));
                patch::set_operand(here, self.lower_part(fixup).0, distance.unwrap_or(0) as i32)
            }
            (Kind::Pair | Kind::FixedPair, _) => {
                let ((operand, kind), offset) = (self.lower_part(fixup), at + UPPER_SIZE);
                self.relocate(bytes, fixup, at, elf::R_RISCV_PCREL_HI20)?;
                let Some((_, distance)) = self.measure(fixup, at, elf::R_RISCV_PCREL_HI20) else {
                    let target = Target::PreviousInstruction;
                    self.relocations.push(Relocation { offset, kind, target });
                    return Ok(());
                };
                Field::Lower(operand).patch(&mut bytes[offset as usize..], distance)
            }
            (Kind::LoadImmediate, _) => self.load_immediate(bytes, fixup, at, size),
            (Kind::Leb128 { is_signed }, _) => {
                let mut encoded = Vec::new();
                push_leb128(&mut encoded, self.number(fixup)?, is_signed, size as usize);
                here[..encoded.len()].copy_from_slice(&encoded);
                Ok(())
            }
            (Kind::Space { .. }, _) if self.number(fixup)? < 0 => {
                Err("this size is negative".to_owned())
            }
            (Kind::Org { .. }, _) if at > fixup.addend as u32 => {
                Err(format!("`.org` cannot move back from offset {at}"))
            }
            _ => Ok(()),
        }
    }

    /// Where the second instruction of a pair keeps the low 12 bits, and their relocation.
    fn lower_part(&self, pair: &Fixup) -> (Operand, RelocationType) {
        match self.decode(self.section.word(pair.offset + UPPER_SIZE)) {
            Some(inst) if inst.op.class() == Class::Store => {
                (Operand::StoreAddress, elf::R_RISCV_PCREL_LO12_S)
            }
            _ => (Operand::Imm12, elf::R_RISCV_PCREL_LO12_I),
        }
    }

    fn load_immediate(
        &mut self,
        bytes: &mut [u8],
        fixup: &Fixup,
        at: u32,
        size: u32,
    ) -> Result<(), String> {
        let xlen = self.object.xlen();
        if let Some(number) = self.value(fixup).as_number().filter(|_| xlen == Xlen::Rv64) {
            let rd = self.decode(self.section.word(fixup.offset)).map_or(Reg::ZERO, |lui| lui.rd);
            let mut code = Vec::new();
            constant::load(rd, number, xlen, &mut |inst| code.extend(inst.encode().to_le_bytes()));
            pad_code(&mut code, size);
            bytes[at as usize..][..size as usize].copy_from_slice(&code[..size as usize]);
            return Ok(());
        }
        if size == UPPER_SIZE {
            return self.relocate(bytes, fixup, at, elf::R_RISCV_LO12_I);
        }
        self.relocate(bytes, fixup, at, elf::R_RISCV_HI20)?;
        self.relocate(bytes, fixup, at + UPPER_SIZE, elf::R_RISCV_LO12_I)
    }

    /// The number that a relocation at `at` puts in place, if that is known by now, and what it is
    /// measured from.
    fn measure(&self, fixup: &Fixup, at: u32, kind: RelocationType) -> Option<(Base, i64)> {
        let (value, (base, field)) = (self.value(fixup), patch::describe(kind)?);
        let origin = match base {
            Base::Zero => return Some((base, value.as_number()?)),
            Base::ThreadPointer => self.thread_pointer?,
            Base::ThreadVector => self.thread_pointer?.offset_by(0x800),
            // GNU as leaves the others to the linker, even within a section.
            Base::Pc if self.thread_pointer.is_some() || matches!(field, Field::Target(_)) => {
                self.placement.origin.offset_by(at)
            }
            Base::Pc => return None,
        };
        let distance = value.distance_from(origin, self.object.xlen())?;
        // From high addresses an `auipc` cannot reach an undefined weak symbol, which is at 0.
        let needs_lui = self.overflows(field, distance) && !self.overflows(field, value.offset);
        Some(if needs_lui { (Base::Zero, value.offset) } else { (base, distance) })
    }

    /// Whether `field` is an upper part that cannot hold `value`. RV64 extends its sign.
    fn overflows(&self, field: Field, value: i64) -> bool {
        self.object.xlen() == Xlen::Rv64
            && matches!(field, Field::Upper | Field::UpperAndLower)
            && i32::try_from(value.wrapping_add(0x800)).is_err()
    }

    fn relocate(
        &mut self,
        bytes: &mut [u8],
        fixup: &Fixup,
        at: u32,
        kind: RelocationType,
    ) -> Result<(), String> {
        let bytes = &mut bytes[at as usize..];
        let is_final = self.thread_pointer.is_some();
        let Some((_, field)) = patch::describe(kind) else {
            return match is_final {
                true => Err(format!(
                    "relocation type {} is not supported; compile without `-fPIC`",
                    kind.0
                )),
                false => self.leave(fixup, at, kind),
            };
        };
        if is_final && matches!(kind, elf::R_RISCV_PCREL_LO12_I | elf::R_RISCV_PCREL_LO12_S) {
            return self.low_part(bytes, fixup, field);
        }
        let Some((base, value)) = self.measure(fixup, at, kind) else {
            // A linker overwrites these bits. They are set only to give the same file as GNU as.
            let _ = match kind {
                elf::R_RISCV_HI20 | elf::R_RISCV_LO12_I | elf::R_RISCV_LO12_S => {
                    field.patch(bytes, fixup.addend.into())
                }
                elf::R_RISCV_JAL => patch::set_operand(
                    bytes,
                    Operand::JumpTarget,
                    self.offset_in_section(fixup).wrapping_sub(at) as i32,
                ),
                _ => Ok(()),
            };
            return self.leave(fixup, at, kind);
        };
        if self.overflows(field, value) {
            let name = self.object.show(fixup.symbol);
            return Err(match base {
                Base::Zero => format!(
                    "`%hi` reaches only the first 2 GiB on RV64, and `{name}` is at {value:#x}; \
                     use `la`, or compile with `-mcmodel=medany`"
                ),
                _ => format!("`{name}` is more than 2 GiB away; `li` loads any number"),
            });
        }
        let is_auipc = matches!(field, Field::Upper | Field::UpperAndLower)
            && !matches!(kind, elf::R_RISCV_HI20 | elf::R_RISCV_TPREL_HI20);
        if is_auipc && base != Base::Pc {
            set_bits(bytes, OPCODE, Op::Lui)?;
        }
        field.patch(bytes, value)
    }

    /// `%pcrel_lo`, whose symbol labels the `auipc` that has the real target.
    fn low_part(&self, bytes: &mut [u8], low: &Fixup, field: Field) -> Result<(), String> {
        let missing = "`%pcrel_lo` needs the label of an `auipc` with `%pcrel_hi` in this section";
        let offset = match self.object[low.symbol].definition {
            Definition::Label { section, offset } if self.is_own(section) => offset,
            _ => return Err(missing.to_owned()),
        };
        let fixups = &self.section.fixups;
        let high = fixups.get(fixups.partition_point(|fixup| fixup.offset < offset));
        let kinds = [elf::R_RISCV_PCREL_HI20, elf::R_RISCV_GOT_HI20, elf::R_RISCV_TLS_GOT_HI20];
        let high = high.filter(|high| high.offset == offset).ok_or(missing)?;
        let kind = kinds.into_iter().find(|&kind| high.kind == Kind::elf(kind)).ok_or(missing)?;
        if kind != elf::R_RISCV_PCREL_HI20 {
            // There is no global offset table, so turn the load from it into an `addi` that
            // computes the same value.
            set_bits(bytes, OPCODE_AND_FUNCT3, Op::Addi)?;
        }
        let (_, value) =
            self.measure(high, self.placement.final_offset(offset), kind).ok_or(missing)?;
        if Inst::split(value as u32).0 != Inst::split((value + i64::from(low.addend)) as u32).0 {
            return Err("this offset needs another upper part; add it in `%pcrel_hi`".to_owned());
        }
        field.patch(bytes, value + i64::from(low.addend))
    }

    fn datum(&mut self, bytes: &mut [u8], fixup: &Fixup, at: u32, width: u8) -> Result<(), String> {
        let value = self.value(fixup);
        if let Some(number) = value.as_number() {
            if !fits_bytes(number, width) {
                return Err(format!("the value {number:#x} does not fit in {} bits", width * 8));
            }
            return Field::Set(u32::from(width) * 8).patch(bytes, number);
        }
        let (set, add, subtract) = match width {
            1 => (elf::R_RISCV_SET8, elf::R_RISCV_ADD8, elf::R_RISCV_SUB8),
            2 => (elf::R_RISCV_SET16, elf::R_RISCV_ADD16, elf::R_RISCV_SUB16),
            4 => (elf::R_RISCV_32, elf::R_RISCV_ADD32, elf::R_RISCV_SUB32),
            _ => (elf::R_RISCV_64, elf::R_RISCV_ADD64, elf::R_RISCV_SUB64),
        };
        if value.minus == SymbolId::ZERO {
            return self.leave(fixup, at, set);
        }
        for (kind, symbol, addend) in [(add, value.plus, value.offset), (subtract, value.minus, 0)]
        {
            self.relocations.push(Relocation {
                offset: at,
                kind,
                target: Target::Symbol(symbol, addend),
            });
        }
        Ok(())
    }

    fn immediate(&self, bytes: &mut [u8], fixup: &Fixup) -> Result<(), String> {
        let op = self.decode(self.section.word(fixup.offset)).map(|inst| inst.op);
        let operand = op.and_then(Op::immediate).unwrap_or(Operand::Imm12);
        let is_address = matches!(
            self.object[fixup.symbol].definition,
            Definition::Label { .. } | Definition::Imported { .. } | Definition::Undefined
        );
        let xlen = self.object.xlen();
        match self.number(fixup).and_then(|number| crate::value::immediate(operand, number, xlen)) {
            Ok(imm) => patch::set_operand(bytes, operand, imm),
            Err(_) if is_address => Err(format!(
                "`{0}` is an address, which does not fit in this instruction; \
                 put it in a register first, as in `la t0, {0}`",
                self.object.show(fixup.symbol)
            )),
            Err(why) => Err(why),
        }
    }

    /// Leaves a relocation for a later link.
    fn leave(&mut self, fixup: &Fixup, offset: u32, kind: RelocationType) -> Result<(), String> {
        let value = self.value(fixup);
        let target = match self.object[fixup.symbol].definition {
            Definition::Computed(_) | Definition::Absolute(_) if value.minus == SymbolId::ZERO => {
                Target::Symbol(value.plus, value.offset)
            }
            Definition::Computed(_) => {
                return Err("an object file cannot hold this difference of addresses".to_owned());
            }
            _ => Target::Symbol(fixup.symbol, fixup.addend.into()),
        };
        self.relocations.push(Relocation { offset, kind, target });
        Ok(())
    }
}

/// Gives an instruction the bits of `op` under `mask`.
fn set_bits(bytes: &mut [u8], mask: u64, op: Op) -> Result<(), String> {
    patch::update(bytes, 32, |word| word & !mask | u64::from(Inst::new(op).encode()) & mask)
}
