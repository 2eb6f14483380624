//! Random instructions that only compute, load or store, drawn from the instruction table.

use rvkit_isa::{Arch, Class, Inst, Op, Operand, Reg, RegClass, Xlen};

use super::{DATA_BYTES, RESERVED, Writer, emit};

/// How many of the latest results an operand is likely to be drawn from: as many as a five-stage
/// pipeline has in flight.
const HAZARD_DISTANCE: usize = 3;

/// Words at which arithmetic tends to go wrong, as integers or as parts of floating-point numbers.
#[rustfmt::skip]
const CORNERS: [i32; 16] = [
    0, 1, -1, 2, 31, 32, 0x7ff, -0x800, i32::MAX, i32::MIN,
    0x3f80_0000, 0x7f80_0000, 0x7fc0_0000, 0x0080_0000, 0x3ff0_0000, 0x7ff0_0000,
];

/// The instructions of `arch` whose results every correct machine agrees on. Whether an `sc`
/// succeeds is the machine's own choice.
pub(super) fn usable_ops(arch: Arch) -> Vec<Op> {
    let is_usable = |op: &Op| {
        let is_plain = match op.class() {
            Class::Integer | Class::Multiply | Class::Divide | Class::Float(..) => true,
            Class::Load | Class::Store => true,
            Class::Atomic => !matches!(op, Op::ScW | Op::ScD),
            _ => false,
        };
        is_plain && op.exists_at(arch.xlen) && arch.has(op.extension())
    };
    Op::ALL.iter().copied().filter(is_usable).collect()
}

fn reaches_memory(op: Op) -> bool {
    matches!(op.class(), Class::Load | Class::Store | Class::Atomic)
}

impl Writer {
    /// A load or a store, at a fixed or a computed address.
    pub(super) fn access(&mut self) {
        // There are many atomic instructions, which would crowd out the plain ones.
        let may_be_atomic = self.random.u8(..4) == 0;
        let op = self.op(|op| reaches_memory(op) && (may_be_atomic || op.class() != Class::Atomic));
        let is_atomic = op.class() == Class::Atomic;
        // The low bits of `funct3` give the size.
        let size: u32 = 1 << (Inst::new(op).encode() >> 12 & 3);
        let alignment = if self.options.is_hosted && !is_atomic { 1 } else { size };
        let mask = (DATA_BYTES / 2 - 1) & !(alignment - 1);
        let offset = self.random.u32(..DATA_BYTES / 2 - 8) & mask;
        let address = if is_atomic || self.random.bool() {
            emit!(self, "andi tp, {}, {mask}\nadd tp, tp, gp", self.source());
            if is_atomic { "(tp)".to_owned() } else { format!("{offset}(tp)") }
        } else {
            format!("{}(gp)", 2 * offset)
        };
        self.instruction(op, &address);
    }

    pub(super) fn compute(&mut self) {
        match self.random.u8(..32) {
            0..4 => emit!(self, "li {}, {}", self.destination(), self.value()),
            4 if self.whole_float().is_some() => {
                emit!(self, "fsflags {}, zero", self.destination())
            }
            5 if self.whole_float().is_some() => emit!(self, "fsrmi {}", self.random.u8(..5)),
            _ => {
                let op = self.op(|op| !reaches_memory(op));
                self.instruction(op, "");
            }
        }
    }

    fn op(&mut self, suits: impl Fn(Op) -> bool) -> Op {
        let ops: Vec<Op> = self.ops.iter().copied().filter(|&op| suits(op)).collect();
        self.pick(&ops)
    }

    fn instruction(&mut self, op: Op, address: &str) {
        // From the last, so that sources are drawn before the destination counts as recent.
        let operands = op.operands().iter().rev().filter_map(|&it| self.operand(it, address));
        let mut operands: Vec<String> = operands.collect();
        operands.reverse();
        emit!(self, "{} {}", op.mnemonic(), operands.join(", "));
    }

    /// `None` for one that may be left out.
    fn operand(&mut self, operand: Operand, address: &str) -> Option<String> {
        Some(match operand {
            Operand::Rd => self.destination().to_string(),
            Operand::Rs1 | Operand::Rs2 => self.source().to_string(),
            Operand::Fd => self.written(RegClass::Float).to_string(),
            Operand::Fs1 | Operand::Fs2 | Operand::Fs3 => {
                self.register(RegClass::Float).to_string()
            }
            Operand::Imm12 => (self.word() << 20 >> 20).to_string(),
            Operand::Shamt => (self.word() as u32 % self.options.arch.xlen.bits()).to_string(),
            Operand::WordShamt => (self.word() & 31).to_string(),
            Operand::Upper => (self.word() & 0xfffff).to_string(),
            Operand::LoadAddress | Operand::StoreAddress | Operand::BareAddress => address.into(),
            Operand::Rounding => self.pick(&["rne", "rtz", "rdn", "rup", "rmm", "dyn"]).into(),
            _ => return None,
        })
    }

    pub(super) fn source(&mut self) -> Reg {
        self.register(RegClass::Integer)
    }

    pub(super) fn destination(&mut self) -> Reg {
        self.written(RegClass::Integer)
    }

    fn written(&mut self, class: RegClass) -> Reg {
        let reg = if self.random.u8(..4) == 0 { self.register(class) } else { self.any(class) };
        self.recent.push_front(reg);
        self.recent.truncate(HAZARD_DISTANCE);
        reg
    }

    /// More often than not, one that has just been written.
    fn register(&mut self, class: RegClass) -> Reg {
        let recent: Vec<Reg> =
            self.recent.iter().copied().filter(|it| it.class() == class).collect();
        if !recent.is_empty() && self.random.u8(..5) < 3 {
            self.pick(&recent)
        } else {
            self.any(class)
        }
    }

    fn any(&mut self, class: RegClass) -> Reg {
        loop {
            let reg = Reg::of(class, self.random.u32(..32));
            if !RESERVED.contains(&reg) {
                return reg;
            }
        }
    }

    pub(super) fn word(&mut self) -> i32 {
        match self.random.u8(..4) {
            0 => self.pick(&CORNERS),
            1 => self.random.i32(-40..40),
            _ => self.random.i32(..),
        }
    }

    /// What a whole register may be set to.
    pub(super) fn value(&mut self) -> i64 {
        let low = self.word();
        if self.options.arch.xlen == Xlen::Rv64 && self.random.bool() {
            i64::from(self.word()) << 32 | i64::from(low as u32)
        } else {
            low.into()
        }
    }
}
