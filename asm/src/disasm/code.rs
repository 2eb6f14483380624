//! One instruction of a listing.

use std::fmt;

use object::elf;
use rvkit_isa::{Class, Inst, Op, Operand, Reg};

use super::Line;
use super::listing::{Label, Listing, Part, Relocation};
use crate::items::{Address, Spelled};
use crate::text::mnemonic::{ALIASES, relocations};

const MNEMONIC_WIDTH: usize = 7;

impl Listing<'_> {
    /// Writes the instruction at `offset`, if one lies there and ends by `end`, and gives its size.
    pub fn instruction(&self, part: &Part, offset: u32, end: u32, line: &mut Line) -> Option<u32> {
        let is_in_place = part.attributes.is_code()
            && part.address.wrapping_add(offset).is_multiple_of(4)
            && end - offset >= 4;
        let word = part.word(offset).filter(|_| is_in_place)?;
        let inst =
            Inst::decode(word).filter(|inst| inst.encode() == word && inst.op.is_assembled())?;
        let relocation = part.relocations.get(&offset).and_then(|all| all.first());
        if let Some(call) = relocation
            .filter(|found| matches!(found.kind, elf::R_RISCV_CALL | elf::R_RISCV_CALL_PLT))
        {
            let jump = Inst::decode(part.word(offset + 4)?).filter(|_| end - offset >= 8)?;
            write_call(jump, &call.target, line);
            line.add_remark(format_args!("{word:08x}"));
            return Some(8);
        }
        line.add_remark(format_args!("{word:08x}"));
        if let Some(address) = self.address_formed(part, offset, inst) {
            self.remark_on_address(address, line);
        }
        let (mnemonic, operands) = match relocation {
            Some(_) if inst.target(0).is_none() => (inst.op.mnemonic(), inst.op.operands()),
            _ => self.spelling(inst),
        };
        line.text += mnemonic;
        line.pad(MNEMONIC_WIDTH);
        for (index, &operand) in operands.iter().enumerate() {
            line.text += if index == 0 { " " } else { ", " };
            write_operand(part, offset, inst, operand, relocation, line);
        }
        if let Some(found) = relocation.filter(|found| found.kind == elf::R_RISCV_TPREL_ADD) {
            line.push(format_args!(", %tprel_add({})", found.target));
        }
        Some(4)
    }

    /// Remarks on an address as the label before it and an offset.
    pub fn remark_on_address(&self, address: u32, line: &mut Line) {
        match self.label_before(address) {
            Some((name, 0)) => line.add_remark(Spelled(name)),
            Some((name, offset)) => line.add_remark(format_args!("{}+{offset}", Spelled(name))),
            None => {}
        }
    }

    /// The shortest way to write `inst` as one instruction.
    fn spelling(&self, inst: Inst) -> (&'static str, &'static [Operand]) {
        let is_spelled_by = |template: Inst, operands: &[Operand]| {
            let written = operands.iter().fold(0, |mask, operand| mask | operand.mask());
            inst.encode() & !written == template.encode()
        };
        let alias = ALIASES.iter().find(|(_, template, operands)| {
            template.op == inst.op && is_spelled_by(*template, operands)
        });
        match (alias, inst) {
            (Some(&(name, _, operands)), _) => (name, operands),
            (_, Inst { op: Op::Addi, rs1: Reg::ZERO, .. }) => {
                ("li", &[Operand::Rd, Operand::Imm12])
            }
            (_, Inst { op: Op::Addi, imm: 0, .. }) => ("mv", &[Operand::Rd, Operand::Rs1]),
            (_, Inst { op: Op::Jal, rd: Reg::RA, .. }) => ("jal", &[Operand::JumpTarget]),
            (_, Inst { op: Op::Jalr, rd: Reg::ZERO, imm: 0, .. }) => ("jr", &[Operand::Rs1]),
            (_, Inst { op: Op::Ecall, .. }) if self.is_teaching => ("scall", &[]),
            _ => (inst.op.mnemonic(), inst.op.operands()),
        }
    }

    /// The address that `inst` makes from `gp`, or from the `lui` or `auipc` just before it.
    fn address_formed(&self, part: &Part, offset: u32, inst: Inst) -> Option<u32> {
        if !matches!(
            (inst.op, inst.op.class()),
            (Op::Addi | Op::Jalr, _) | (_, Class::Load | Class::Store)
        ) {
            return None;
        }
        let before = offset.checked_sub(4).and_then(|at| Inst::decode(part.word(at)?));
        let base = match before.filter(|before| before.writes() == Some(inst.rs1)) {
            Some(Inst { op: Op::Lui, imm, .. }) => imm as u32,
            Some(Inst { op: Op::Auipc, imm, .. }) => {
                part.address.wrapping_add(offset - 4).wrapping_add_signed(imm)
            }
            _ => self.gp.filter(|_| inst.rs1 == Reg::GP)?,
        };
        Some(base.wrapping_add_signed(inst.imm))
    }
}

fn write_call(jump: Inst, target: &Address, line: &mut Line) {
    match (jump.rd, jump.rs1) {
        (Reg::RA, Reg::RA) => line.push(format_args!("call    {target}")),
        (Reg::ZERO, Reg::T1) => line.push(format_args!("tail    {target}")),
        (Reg::ZERO, scratch) => line.push(format_args!("jump    {target}, {scratch}")),
        (link, _) => line.push(format_args!("call    {link}, {target}")),
    }
}

fn write_operand(
    part: &Part,
    offset: u32,
    inst: Inst,
    operand: Operand,
    relocation: Option<&Relocation>,
    line: &mut Line,
) {
    let operator = relocation.and_then(|found| {
        let (name, _) = relocations(operand).iter().find(|(_, kind)| *kind == found.kind)?;
        Some(fmt::from_fn(move |f| write!(f, "%{name}({})", found.target)))
    });
    match (operand, operator, relocation) {
        (Operand::LoadAddress | Operand::StoreAddress, Some(low), _) => {
            line.push(format_args!("{low}({})", inst.rs1));
        }
        (Operand::Imm12 | Operand::Upper, Some(part), _) => line.push(part),
        (Operand::BranchTarget | Operand::JumpTarget, _, Some(found)) => line.push(&found.target),
        (Operand::BranchTarget | Operand::JumpTarget, _, None) => {
            let labels = part.labels.get(&offset.wrapping_add_signed(inst.imm));
            // A branch to a weak label would be lengthened, as another file may define it.
            let is_usable =
                |label: &&Label| label.binding != Some(".weak") || operand == Operand::JumpTarget;
            match labels.into_iter().flatten().find(is_usable) {
                Some(label) => line.push(Spelled(&label.name)),
                None => line.push(inst.operand(operand)),
            }
        }
        _ => line.push(inst.operand(operand)),
    }
}
