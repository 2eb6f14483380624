//! One instruction of a listing.

use std::fmt;

use object::elf;
use rvkit_isa::{Class, Inst, Op, Operand, Reg};

use super::Line;
use super::listing::{Label, Listing, Relocation, Section};
use crate::items::{Address, Spelled};
use crate::text::mnemonic::{ALIASES, FLOAT_MOVES, relocations};

const MNEMONIC_WIDTH: usize = 7;

impl Listing<'_> {
    /// Writes the instruction at `offset`, if one lies there and ends by `end`, and gives its size.
    pub fn instruction(
        &self,
        section: &Section,
        offset: u32,
        end: u32,
        line: &mut Line,
    ) -> Option<u32> {
        let at = |offset: u32| {
            section.instruction(offset, self.arch).filter(|inst| inst.size() <= end - offset)
        };
        let (inst, address) = (at(offset)?, section.address.wrapping_add(offset));
        let relocation = section.relocations.get(&offset).and_then(|all| all.first());
        let bits = fmt::from_fn(|f| write!(f, "{:01$x}", inst.encode(), 2 * inst.size() as usize));
        if let Some(call) = relocation
            .filter(|found| matches!(found.kind, elf::R_RISCV_CALL | elf::R_RISCV_CALL_PLT))
        {
            let jump = at(inst.next(offset))?;
            write_call(jump, &call.target, line);
            line.add_remark(bits);
            return Some(inst.size() + jump.size());
        }
        line.add_remark(bits);
        line.needs = line.needs.with(inst.op.extension());
        let before = line.previous.replace((inst, address));
        let before = before.filter(|(before, at)| before.next(*at) == address);
        if let Some(address) = self.address_formed(before, inst) {
            self.remark_on_address(address, line);
        }
        let has_open_immediate = relocation.is_some() && inst.target(0).is_none();
        let operands = match self.shorthand(inst).filter(|_| !has_open_immediate) {
            Some((mnemonic, operands)) => {
                line.text += mnemonic;
                operands
            }
            None => {
                line.push(inst.mnemonic());
                inst.op.operands()
            }
        };
        line.pad(MNEMONIC_WIDTH);
        for (index, &operand) in operands.iter().filter(|&&it| inst.shows(it)).enumerate() {
            line.text += if index == 0 { " " } else { ", " };
            write_operand(section, offset, inst, operand, relocation, line);
        }
        if let Some(found) = relocation.filter(|found| found.kind == elf::R_RISCV_TPREL_ADD) {
            line.push(format_args!(", %tprel_add({})", found.target));
        }
        Some(inst.size())
    }

    /// Remarks on an address as the label before it and an offset.
    pub fn remark_on_address(&self, address: u32, line: &mut Line) {
        match self.label_before(address) {
            Some((name, 0)) => line.add_remark(Spelled(name)),
            Some((name, offset)) => line.add_remark(format_args!("{}+{offset}", Spelled(name))),
            None => {}
        }
    }

    /// A shorter way to write `inst` as one instruction of the same size.
    fn shorthand(&self, inst: Inst) -> Option<(&'static str, &'static [Operand])> {
        if let Some(form) = inst.compressed {
            return Some((form.mnemonic(), form.operands()));
        }
        let is_spelled_by = |template: Inst, operands: &[Operand]| {
            let written = operands.iter().fold(0, |mask, operand| mask | operand.mask());
            inst.encode() & !written == template.encode()
        };
        let alias = ALIASES.iter().find(|(_, template, operands)| {
            template.op == inst.op && is_spelled_by(*template, operands)
        });
        Some(match (alias, inst) {
            (Some(&(name, _, operands)), _) => (name, operands),
            (_, Inst { op: Op::Addi, rs1: Reg::ZERO, .. }) => {
                ("li", &[Operand::Rd, Operand::Imm12])
            }
            (_, Inst { op: Op::Addi, imm: 0, .. }) => ("mv", &[Operand::Rd, Operand::Rs1]),
            (_, Inst { op: Op::Jal, rd: Reg::RA, .. }) => ("jal", &[Operand::JumpTarget]),
            (_, Inst { op: Op::Jalr, rd: Reg::ZERO, imm: 0, .. }) => ("jr", &[Operand::Rs1]),
            _ => {
                let found =
                    FLOAT_MOVES.iter().find(|(_, op)| *op == inst.op && inst.rs1 == inst.rs2);
                (found?.0, &[Operand::Fd, Operand::Fs1])
            }
        })
    }

    /// The address that `inst` makes from `gp`, or from the `lui` or `auipc` just before it.
    fn address_formed(&self, before: Option<(Inst, u32)>, inst: Inst) -> Option<u32> {
        if !matches!(
            (inst.op, inst.op.class()),
            (Op::Addi | Op::Jalr, _) | (_, Class::Load | Class::Store)
        ) {
            return None;
        }
        let base = match before.filter(|(before, _)| before.writes() == Some(inst.rs1)) {
            Some((Inst { op: Op::Lui, imm, .. }, _)) => imm as u32,
            Some((Inst { op: Op::Auipc, imm, .. }, address)) => address.wrapping_add_signed(imm),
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
    section: &Section,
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
        (Operand::Imm12 | Operand::Upper, Some(section), _) => line.push(section),
        (Operand::BranchTarget | Operand::JumpTarget, _, Some(found)) => line.push(&found.target),
        (Operand::BranchTarget | Operand::JumpTarget, _, None) => {
            let labels = section.labels.get(&offset.wrapping_add_signed(inst.imm));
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
