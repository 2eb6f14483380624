//! Seeded random programs with no structure, made to be hard on the translator.
//!
//! Blocks branch, jump, call and return to one another at random, so loops are irreducible, calls
//! recurse, and returns need not match. Most programs never end, and some fault late.

use fastrand::Rng;
use rvkit_isa::vector::VectorType;
use rvkit_isa::{Class, Inst, Op, Reg};

use crate::guest::{DATA, TEXT, elf, load_constant};

/// Each block has this many words, so that its address is known before it is written.
const BLOCK_WORDS: usize = 64;
const CORNERS: [i32; 12] = [0, 1, -1, 2, -2, 7, 31, 255, 0xffff, 1 << 20, i32::MAX, i32::MIN];

/// The ELF file for `seed`.
pub fn generate(seed: u64) -> Vec<u8> {
    let mut random = Rng::with_seed(seed);
    // `ra` links, `gp` points to the data, `tp` holds addresses, and `s11` is a source of chance.
    let reserved = [Reg::RA, Reg::SP, Reg::GP, Reg::TP, Reg::S11];
    let mut free: Vec<_> = Reg::all().filter(|reg| !reserved.contains(reg)).collect();
    random.shuffle(&mut free);
    free.truncate(random.usize(2..=free.len()));
    let blocks = 1 << random.usize(1..=4);
    let rewrites_itself = random.u8(..6) == 0;
    let mut writer = Writer { random, free, blocks, rewrites_itself, code: Vec::new() };
    writer.prologue();
    (0..blocks).for_each(|block| writer.block(block));
    elf(&writer.code, rewrites_itself)
}

struct Writer {
    random: Rng,
    free: Vec<Reg>,
    blocks: usize,
    rewrites_itself: bool,
    code: Vec<Inst>,
}

fn address_of(block: usize) -> u32 {
    TEXT + (4 * BLOCK_WORDS * (block + 1)) as u32
}

impl Writer {
    fn prologue(&mut self) {
        self.code.extend(load_constant(Reg::GP, DATA + 0xf00));
        self.code.extend(load_constant(Reg::RA, address_of(0)));
        for reg in self.free.clone() {
            let value = self.random.u32(..);
            self.code.extend(load_constant(reg, value));
        }
        self.code.resize(BLOCK_WORDS, Inst::NOP);
    }

    fn block(&mut self, block: usize) {
        let start = self.code.len();
        let len = self.random.usize(1..=36);
        // The first instruction is the one that may be rewritten.
        self.code.push(Inst::i(Op::Addi, Reg::S11, Reg::S11, self.random.i32(1..2048) | 1));
        while self.code.len() < start + len {
            match self.random.u8(..40) {
                0..20 => self.compute(),
                20..25 => self.idiom(),
                25..33 => self.access(),
                33..37 => self.branch(),
                37 | 38 => self.call(),
                _ => self.rarity(),
            }
        }
        match self.random.u8(..10) {
            0..3 => self.code.push(Inst::RET),
            3 => {
                let link = self.reg();
                self.choose_block();
                self.code.push(Inst::i(Op::Jalr, link, Reg::TP, self.random.i32(0..2)));
            }
            4 => self.code.push(Inst::i(Op::Jalr, Reg::ZERO, Reg::RA, 1)),
            _ => self.branch(),
        }
        let next = self.offset_to((block + 1) % self.blocks);
        self.code.push(Inst::u(Op::Jal, Reg::ZERO, next));
        assert!(self.code.len() <= start + BLOCK_WORDS);
        self.code.resize(start + BLOCK_WORDS, Inst::new(Op::Ebreak));
    }

    fn compute(&mut self) {
        let (rd, rs1, rs2, value) = (self.reg(), self.reg(), self.reg(), self.value());
        match self.random.u8(..10) {
            0 => self.code.extend(load_constant(rd, value as u32)),
            1 => self.code.push(Inst::r(Op::Xor, rd, rs1, Reg::S11)),
            _ => {
                let op = self.op(&[Class::Integer, Class::Multiply, Class::Divide]);
                let operands = op.operands().iter().fold(0, |bits, operand| bits | operand.mask());
                let immediate = op.immediate().map_or(0, |field| field.place_immediate(value));
                let registers = Inst::r(Op::Add, rd, rs1, rs2).encode() & operands;
                let taken = op.immediate().map_or(0, |field| field.mask());
                let word = Inst::new(op).encode() | registers & !taken | immediate;
                self.code.extend(Inst::decode(word));
            }
        }
    }

    /// A rotation, extension, scaled addition or division, perhaps spoilt by what comes between.
    fn idiom(&mut self) {
        let [rd, source, first, second] = [(); 4].map(|()| self.reg());
        let first = if self.random.bool() { source } else { first };
        let by = [1, 2, 3, 7, 16, 24][self.random.usize(..6)];
        let right = [Op::Srli, Op::Srai][usize::from(self.random.u8(..3) == 0)];
        let join = [Op::Or, Op::Xor, Op::Add][self.random.usize(..3)];
        let shift = Inst::i(Op::Slli, first, source, by);
        let steps = match self.random.u8(..4) {
            0 => vec![
                Inst::i(right, second, source, 32 - by),
                shift,
                Inst::r(join, rd, first, second),
            ],
            1 => vec![shift, Inst::i(right, rd, first, by)],
            2 => vec![
                Inst::r([Op::Div, Op::Divu][self.random.usize(..2)], first, source, second),
                Inst::r([Op::Rem, Op::Remu][self.random.usize(..2)], rd, source, second),
            ],
            _ => vec![shift, Inst::r(Op::Add, rd, second, first)],
        };
        for step in steps {
            self.code.push(step);
            if self.random.u8(..4) == 0 {
                self.compute();
            }
        }
    }

    /// A load or a store of any alignment, which may straddle two pages.
    fn access(&mut self) {
        let (op, reg, index) = (self.op(&[Class::Load, Class::Store]), self.reg(), self.reg());
        let base = match (self.random.u8(..3), self.reg()) {
            (0, _) | (_, Reg::ZERO) => Reg::GP,
            (1, base) => {
                self.code.extend(load_constant(base, DATA + 0xff0));
                base
            }
            (_, base) => {
                self.code.push(Inst::i(Op::Andi, base, index, 0x1ff));
                self.code.push(Inst::r(Op::Add, base, base, Reg::GP));
                base
            }
        };
        let offset = self.random.i32(-16..300);
        self.code.push(match op.class() {
            Class::Load => Inst::i(op, reg, base, offset),
            _ => Inst::store(op, reg, base, offset),
        });
    }

    fn branch(&mut self) {
        let (op, mut rs1, mut rs2) = (self.op(&[Class::Branch]), self.reg(), self.reg());
        if self.random.bool() {
            let mask = (1 << self.random.u32(1..8)) - 1;
            self.code.push(Inst::i(Op::Andi, Reg::TP, Reg::S11, mask));
            (rs1, rs2) = (Reg::TP, Reg::ZERO);
        }
        if self.random.bool() {
            let at = self.code.len();
            if self.random.u8(..4) == 0 {
                self.idiom()
            } else {
                self.compute()
            }
            let over = 4 * (self.code.len() - at + 1) as i32;
            self.code.insert(at, Inst::branch(op, rs1, rs2, over));
        } else {
            let block = self.random.usize(..self.blocks);
            self.code.push(Inst::branch(op, rs1, rs2, self.offset_to(block)));
        }
    }

    fn call(&mut self) {
        let block = self.random.usize(..self.blocks);
        self.code.push(Inst::i(Op::Addi, Reg::SP, Reg::SP, -16));
        self.code.push(Inst::store(Op::Sw, Reg::RA, Reg::SP, 0));
        match self.random.u8(..3) {
            0 => self.code.push(Inst::u(Op::Jal, Reg::RA, self.offset_to(block))),
            1 => {
                let (upper, lower) = Inst::split(self.offset_to(block) as u32);
                self.code.push(Inst::u(Op::Auipc, Reg::RA, upper));
                self.code.push(Inst::i(Op::Jalr, Reg::RA, Reg::RA, lower));
            }
            _ => {
                self.choose_block();
                self.code.push(Inst::i(Op::Jalr, Reg::RA, Reg::TP, 0));
            }
        }
        self.code.push(Inst::i(Op::Lw, Reg::RA, Reg::SP, 0));
        self.code.push(Inst::i(Op::Addi, Reg::SP, Reg::SP, 16));
    }

    /// Leaves the address of some block in `tp`.
    fn choose_block(&mut self) {
        let [upper, lower] = load_constant(Reg::TP, address_of(0));
        self.code.extend([
            Inst::i(Op::Andi, Reg::TP, Reg::S11, self.blocks as i32 - 1),
            Inst::i(Op::Addi, Reg::TP, Reg::TP, (upper.imm + lower.imm) / (4 * BLOCK_WORDS as i32)),
            Inst::i(Op::Slli, Reg::TP, Reg::TP, (4 * BLOCK_WORDS).ilog2() as i32),
        ]);
    }

    fn rarity(&mut self) {
        let (rd, tp) = (self.reg(), Reg::TP);
        match self.random.u8(..7) {
            6 => self.code.push(Inst::i(Op::Xori, Reg::GP, Reg::GP, self.random.i32(0..2))),
            0 => self.code.push(Inst::i(Op::Csrrs, rd, Reg::ZERO, 0xc02)),
            1 => self.code.extend([
                Inst::i(Op::Addi, Reg::A0, Reg::ZERO, 1),
                Inst::i(Op::Addi, Reg::A1, Reg::GP, 0),
                Inst::i(Op::Addi, Reg::A2, Reg::ZERO, 4),
                Inst::i(Op::Addi, Reg::A7, Reg::ZERO, self.random.i32(63..=64)),
                Inst::new(Op::Ecall),
            ]),
            // This runs off the data once `s11` has grown.
            2 | 3 => self.code.extend([
                Inst::i(Op::Srli, tp, Reg::S11, self.random.i32(3..9)),
                Inst::r(Op::Add, tp, tp, Reg::GP),
                [Inst::i(Op::Lw, rd, tp, 0), Inst::store(Op::Sh, rd, tp, 0)]
                    [self.random.usize(..2)],
            ]),
            _ if self.rewrites_itself => {
                let target = address_of(self.random.usize(..self.blocks));
                self.code.extend(load_constant(tp, target));
                self.code.push(Inst::store(Op::Sb, rd, tp, 3));
                self.code.push([Inst::new(Op::FenceI), Inst::NOP][self.random.usize(..2)]);
            }
            _ => self.code.extend([
                Inst::i(Op::Vsetvli, tp, Reg::S11, VectorType::words(2).0 as i32),
                Inst::i(Op::Vle32V, Reg::new(2), Reg::GP, 0),
                Inst::r(Op::VaddVx, Reg::new(2), rd, Reg::new(2)),
                Inst::i(Op::Vse32V, Reg::new(2), Reg::GP, 0),
            ]),
        }
    }

    fn offset_to(&self, block: usize) -> i32 {
        (address_of(block) - TEXT) as i32 - 4 * self.code.len() as i32
    }

    fn op(&mut self, classes: &[Class]) -> Op {
        let ops: Vec<_> = Op::ALL
            .iter()
            .filter(|op| classes.contains(&op.class()) && op.is_assembled())
            .collect();
        *ops[self.random.usize(..ops.len())]
    }

    fn reg(&mut self) -> Reg {
        self.free[self.random.usize(..self.free.len())]
    }

    fn value(&mut self) -> i32 {
        match self.random.u8(..3) {
            0 => CORNERS[self.random.usize(..CORNERS.len())],
            1 => self.random.i32(-300..300),
            _ => self.random.i32(..),
        }
    }
}
