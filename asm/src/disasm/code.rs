//! One instruction of a listing.

use object::elf;
use rvkit_isa::{Class, Inst, Op, Operand, Reg};

use super::Line;
use super::listing::{Listing, Part, Relocation};
use crate::items::Spelled;
use crate::text::mnemonic::{ALIASES, relocations};

impl Listing<'_> {
    /// The instruction at `offset`, if one lies there and ends by `end`.
    pub fn instruction(&self, part: &Part, offset: u32, end: u32) -> Option<Line> {
        let is_in_place = part.attributes.is_code()
            && part.address.wrapping_add(offset).is_multiple_of(4)
            && end - offset >= 4;
        let word = part.word(offset).filter(|_| is_in_place)?;
        let inst = Inst::decode(word).filter(|inst| inst.encode() == word)?;
        let relocation = part.relocations.get(&offset).and_then(|all| all.first());
        let mut remark = format!("  {word:08x}");
        if let Some(call) = relocation
            .filter(|found| matches!(found.kind, elf::R_RISCV_CALL | elf::R_RISCV_CALL_PLT))
        {
            let jump = Inst::decode(part.word(offset + 4)?).filter(|_| end - offset >= 8)?;
            return Some(Line { size: 8, text: call_text(jump, &call.target.to_string()), remark });
        }
        if let Some(name) =
            self.address_formed(part, offset, inst).and_then(|address| self.describe(address))
        {
            remark = format!("{remark}  {name}");
        }
        let (mnemonic, operands) = match relocation {
            Some(_) if inst.target(0).is_none() => (inst.op.mnemonic(), inst.op.operands()),
            _ => self.spelling(inst),
        };
        let mut operands: Vec<String> = operands
            .iter()
            .map(|&operand| operand_text(part, offset, inst, operand, relocation))
            .collect();
        if let Some(found) = relocation.filter(|found| found.kind == elf::R_RISCV_TPREL_ADD) {
            operands.push(format!("%tprel_add({})", found.target));
        }
        Some(Line { size: 4, text: format!("{mnemonic:7} {}", operands.join(", ")), remark })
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

fn call_text(jump: Inst, target: &str) -> String {
    match (jump.rd, jump.rs1) {
        (Reg::RA, Reg::RA) => format!("call    {target}"),
        (Reg::ZERO, Reg::T1) => format!("tail    {target}"),
        (Reg::ZERO, scratch) => format!("jump    {target}, {scratch}"),
        (link, _) => format!("call    {link}, {target}"),
    }
}

fn operand_text(
    part: &Part,
    offset: u32,
    inst: Inst,
    operand: Operand,
    relocation: Option<&Relocation>,
) -> String {
    let operator = relocation.and_then(|found| {
        let (name, _) = relocations(operand).iter().find(|(_, kind)| *kind == found.kind)?;
        Some(format!("%{name}({})", found.target))
    });
    match (operand, operator, relocation) {
        (Operand::LoadAddress | Operand::StoreAddress, Some(low), _) => {
            format!("{low}({})", inst.rs1)
        }
        (Operand::Imm12 | Operand::Upper, Some(part), _) => part,
        (Operand::BranchTarget | Operand::JumpTarget, _, Some(found)) => found.target.to_string(),
        (Operand::BranchTarget | Operand::JumpTarget, _, None) => {
            // A branch to a weak label would be lengthened, as another file may define it.
            let labels =
                part.labels.get(&offset.wrapping_add_signed(inst.imm)).into_iter().flatten();
            match labels
                .into_iter()
                .find(|label| label.binding != Some(".weak") || operand == Operand::JumpTarget)
            {
                Some(label) => Spelled(&label.name).to_string(),
                None => inst.operand(operand).to_string(),
            }
        }
        _ => inst.operand(operand).to_string(),
    }
}
