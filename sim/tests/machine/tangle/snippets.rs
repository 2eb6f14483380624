//! The few instructions at a time that a block is made of.

use rvkit_isa::csr::Csr;
use rvkit_isa::float::{Precision, Rounding};
use rvkit_isa::testing::{awkward_double, awkward_single};
use rvkit_isa::vector::VectorType;
use rvkit_isa::{Class, Extension, Inst, Op, Operand, Reg, Xlen};

use super::{Writer, address_of};
use crate::guest::{DATA, load_constant};

const CORNERS: [i32; 12] = [0, 1, -1, 2, -2, 7, 31, 255, 0xffff, 1 << 20, i32::MAX, i32::MIN];

impl Writer {
    pub(super) fn compute(&mut self) {
        let (rd, rs1, rs2, value) = (self.reg(), self.reg(), self.reg(), self.value());
        let rs1 = self.pick(&[rs1, rs1, rd]);
        match self.random.u8(..20) {
            0 | 1 => self.extend(load_constant(rd, value as u32)),
            2 | 3 => self.push(Inst::r(Op::Xor, rd, rs1, Reg::S11)),
            4 => {
                let by = self.random.i32(..).rem_euclid(self.flavor.xlen.bits() as i32);
                self.extend([
                    Inst::i(Op::Addi, rd, Reg::ZERO, value % 2048),
                    Inst::i(Op::Rori, rd, rd, by),
                ]);
            }
            _ => {
                let op = self
                    .op(|class| matches!(class, Class::Integer | Class::Multiply | Class::Divide));
                let word = Inst { rd, rs1, rs2, imm: value, ..Inst::new(op) }.encode();
                self.extend(Inst::decode_at(word, self.flavor.xlen));
            }
        }
    }

    /// An instruction that the translator may fold into another.
    pub(super) fn simple(&mut self) -> Inst {
        use Op::*;
        let (rd, rs1, rs2, by) =
            (self.reg(), self.reg(), self.reg(), self.pick(&[0, 1, 1, 2, 3, 16, 31]));
        let rs1 = self.pick(&[rs1, rd]);
        let narrow = self.flavor.xlen == Xlen::Rv64 && self.random.u8(..3) == 0;
        match self.random.bool() {
            true if narrow => Inst::i(self.pick(&[Addiw, Slliw, Srliw]), rd, rs1, by),
            true => Inst::i(self.pick(&[Addi, Addi, Slli, Srli, Xori, Andi, Sltiu]), rd, rs1, by),
            false if narrow => Inst::r(self.pick(&[Addw, Subw]), rd, rs1, rs2),
            false => Inst::r(self.pick(&[Add, Add, Sub, Xor, Or, Sltu, Slt]), rd, rs1, rs2),
        }
    }

    /// A rotation, extension, scaled addition or division, perhaps spoilt by what comes between.
    pub(super) fn idiom(&mut self) {
        use Op::*;
        let [rd, source, first, second] = [(); 4].map(|()| self.reg());
        let first = if self.random.bool() { source } else { first };
        // On RV64, each instruction may be the 32-bit one.
        let usual = self.random.bool();
        let mut choose = |choices: &[[Op; 2]]| {
            let is_narrow = self.flavor.xlen == Xlen::Rv64 && usual == (self.random.u8(..8) > 0);
            self.pick(choices)[usize::from(is_narrow)]
        };
        let (left, right) =
            (choose(&[[Slli, Slliw]]), choose(&[[Srli, Srliw], [Srli, Srliw], [Srai, Sraiw]]));
        let (add, join) = (choose(&[[Add, Addw]]), choose(&[[Or, Or], [Xor, Xor], [Add, Addw]]));
        let division =
            [choose(&[[Div, Divw], [Divu, Divuw]]), choose(&[[Rem, Remw], [Remu, Remuw]])];
        let bits = if left == Slli && right.exists_at(Xlen::Rv32) {
            self.flavor.xlen.bits() as i32
        } else {
            32
        };
        let by = self.pick(&[1, 2, 3, 7, bits / 2, bits - 16, bits - 8]);
        let shift = Inst::i(left, first, source, by);
        let steps = match self.random.u8(..7) {
            4.. => (0..4).map(|_| self.simple()).collect(),
            0 => vec![
                Inst::i(right, second, source, bits - by),
                shift,
                Inst::r(join, rd, first, second),
            ],
            1 => vec![shift, Inst::i(right, rd, first, by)],
            2 => vec![
                Inst::r(division[0], first, source, second),
                Inst::r(division[1], rd, source, second),
            ],
            _ => vec![shift, Inst::r(add, rd, second, first)],
        };
        for step in steps {
            self.push(step);
            if self.random.u8(..4) == 0 {
                self.compute();
            }
        }
    }

    /// A load or a store, which may be misaligned and straddle two pages.
    pub(super) fn access(&mut self) {
        let op = self.op(|class| matches!(class, Class::Load | Class::Store));
        let reg = match op.extension() {
            Extension::I => self.reg(),
            _ if self.floats.is_empty() => return,
            Extension::F => self.float_reg(Precision::Single),
            _ => self.float_reg(Precision::Double),
        };
        let must_align = self.flavor.dialect.quirks().misaligned_access_traps;
        let (base, offset) = (self.base(must_align), self.random.i32(-16..300));
        let offset = if must_align || self.random.bool() { offset & !3 } else { offset };
        self.push(match op.class() {
            Class::Load => Inst::i(op, reg, base, offset),
            _ => Inst::store(op, reg, base, offset),
        });
    }

    pub(super) fn atomic(&mut self) {
        let (op, base, rd, rs2) =
            (self.op(|class| class == Class::Atomic), self.base(true), self.reg(), self.reg());
        if op.mnemonic().starts_with("sc") && self.random.bool() {
            self.push(Inst::i(Op::LrW, Reg::TP, base, 0));
        }
        let rs2 = if op.reads_rs2() { rs2 } else { Reg::ZERO };
        self.push(Inst::r(op, rd, base, rs2));
    }

    /// A register that points into the data. With `aligned`, it is nearly always a multiple of 8.
    fn base(&mut self, aligned: bool) -> Reg {
        match (self.random.u8(..3), self.reg()) {
            (0, _) | (_, Reg::ZERO) => Reg::GP,
            (1, base) => {
                self.extend(load_constant(base, DATA + 0xff0));
                base
            }
            (_, base) => {
                let (index, is_aligned) = (self.reg(), aligned && self.random.u8(..100) > 0);
                self.push(Inst::i(Op::Andi, base, index, if is_aligned { 0x1f8 } else { 0x1ff }));
                if self.random.bool() {
                    let (offset, by) = (8 * self.random.i32(-20..20), self.random.i32(0..3));
                    self.extend([
                        Inst::i(Op::Addi, base, base, offset),
                        Inst::i(Op::Slli, base, base, by),
                    ]);
                }
                self.push(Inst::r(Op::Add, base, base, Reg::GP));
                base
            }
        }
    }

    pub(super) fn float(&mut self) {
        let op = self.op(|class| matches!(class, Class::Float(..)));
        let Class::Float(precision, operation) = op.class() else { unreachable!() };
        let source = operation.source(precision).unwrap_or(precision);
        let mut inst = Inst::new(op);
        for operand in op.operands() {
            match operand {
                Operand::Rd => inst.rd = self.reg(),
                Operand::Rs1 => inst.rs1 = self.reg(),
                Operand::Fd => inst.rd = self.float_reg(precision),
                Operand::Fs1 => inst.rs1 = self.float_reg(source),
                Operand::Fs2 if self.random.u8(..4) == 0 => inst.rs2 = inst.rs1,
                Operand::Fs2 => inst.rs2 = self.float_reg(source),
                Operand::Fs3 => inst.rs3 = self.float_reg(source),
                _ if self.random.u8(..3) == 0 => inst.imm = self.random.i32(0..5),
                _ => inst.imm = Rounding::DYNAMIC,
            }
        }
        self.push(inst);
    }

    /// Puts an awkward number in a register, as arithmetic soon makes them all NaNs.
    pub(super) fn float_value(&mut self) {
        let (random, tp) = (self.random.u64(..), Reg::TP);
        if self.random.bool() {
            let rd = self.float_reg(Precision::Single);
            self.extend(load_constant(tp, awkward_single(random) as u32));
            return self.push(Inst::i(Op::FmvWX, rd, tp, 0));
        }
        for (offset, half) in [(0, 0), (4, 32)] {
            self.extend(load_constant(tp, (awkward_double(random) >> half) as u32));
            self.push(Inst::store(Op::Sw, tp, Reg::GP, offset));
        }
        let rd = self.float_reg(Precision::Double);
        self.push(Inst::i(Op::Fld, rd, Reg::GP, 0));
    }

    /// Reads and clears the flags, or changes the rounding mode.
    pub(super) fn float_status(&mut self) {
        let rd = self.reg();
        let (csr, value) = match self.random.u8(..200) {
            0 => (Csr::FRM, 5),
            1..4 => (Csr::FRM, 4),
            4..40 => (Csr::FRM, self.random.u32(0..4)),
            _ => (Csr::FFLAGS, 0),
        };
        self.push(Inst::i(Op::Csrrwi, Reg::TP, Reg::new(value), csr.0.into()));
        self.push(Inst::r(Op::Sh1add, rd, rd, Reg::TP));
    }

    pub(super) fn rarity(&mut self) {
        let (rd, tp, is_rv64) = (self.reg(), Reg::TP, self.flavor.xlen == Xlen::Rv64);
        let (toggle, call, shift) =
            (self.random.i32(0..2), self.random.i32(63..=64), self.random.i32(3..9));
        let access = self.pick(&[Inst::i(Op::Lw, rd, tp, 0), Inst::store(Op::Sh, rd, tp, 0)]);
        match self.random.u8(..8) {
            0 => self.push(Inst::i(Op::Csrrs, rd, Reg::ZERO, Csr::INSTRET.0.into())),
            1 => self.extend([
                Inst::i(Op::Addi, Reg::A0, Reg::ZERO, 1),
                Inst::i(Op::Addi, Reg::A1, Reg::GP, 0),
                Inst::i(Op::Addi, Reg::A2, Reg::ZERO, 4),
                Inst::i(Op::Addi, Reg::A7, Reg::ZERO, call),
                Inst::new(Op::Ecall),
            ]),
            // This runs off the data once `s11` has grown.
            2 | 3 => self.extend([
                Inst::i(Op::Srli, tp, Reg::S11, shift),
                Inst::r(Op::Add, tp, tp, Reg::GP),
                access,
            ]),
            // And this to where only the upper half of the address is wrong.
            4 if is_rv64 => self.extend([
                Inst::i(Op::Srli, tp, Reg::S11, shift + 12),
                Inst::i(Op::Slli, tp, tp, 32),
                Inst::r(Op::Add, tp, tp, Reg::GP),
                access,
            ]),
            5 => self.push(Inst::i(Op::Xori, Reg::GP, Reg::GP, 8 * toggle)),
            _ if self.flavor.writable_text => self.rewrite_code(),
            _ if is_rv64 => {}
            _ => self.extend([
                Inst::i(Op::Vsetvli, tp, Reg::S11, VectorType::words(2).0 as i32),
                Inst::i(Op::Vle32V, Reg::new(2), Reg::GP, 0),
                Inst::r(Op::VaddVx, Reg::new(2), rd, Reg::new(2)),
                Inst::i(Op::Vse32V, Reg::new(2), Reg::GP, 0),
            ]),
        }
    }

    /// Changes the immediate of a block's first instruction, or puts others in its place.
    fn rewrite_code(&mut self) {
        let (value, block) = (self.reg(), self.random.usize(..self.blocks));
        self.extend(load_constant(Reg::TP, address_of(block)));
        if self.flavor.compressed && value != Reg::ZERO {
            let whole = Inst::i(Op::Addi, Reg::S11, Reg::S11, 7);
            let word = self.pick(&[whole.encode(), self.compressed(whole).encode() * 0x1_0001]);
            self.extend(load_constant(value, word));
            self.push(Inst::store(Op::Sw, value, Reg::TP, 0));
        } else {
            self.push(Inst::store(Op::Sb, value, Reg::TP, 3));
        }
        let fence = self.pick(&[Inst::new(Op::FenceI), Inst::NOP]);
        self.push(fence);
    }

    fn float_reg(&mut self, precision: Precision) -> Reg {
        let place = self.random.usize(..self.floats.len() / 2) * 2 + precision as usize;
        self.floats[place ^ usize::from(self.random.u8(..60) == 0)]
    }

    fn value(&mut self) -> i32 {
        match self.random.u8(..3) {
            0 => self.pick(&CORNERS),
            1 => self.random.i32(-300..300),
            _ => self.random.i32(..),
        }
    }
}
