//! Seeded random programs with no structure, made to be hard on the translator.
//!
//! Blocks branch, jump, call and return to one another at random, so loops are irreducible, calls
//! recurse, and returns need not match. Most programs never end, and some fault late.

mod snippets;

use fastrand::Rng;
use rvkit_isa::{Class, Compressed, Inst, Op, Reg};

use crate::guest::{DATA, Flavor, TEXT, load_constant};

/// Each block has this many bytes, so that its address is known before it is written.
const BLOCK_SIZE: u32 = 256;

/// The ELF file for `seed`.
pub fn generate(seed: u64) -> Vec<u8> {
    let mut random = Rng::with_seed(seed);
    // `ra` links, `gp` points to the data, `tp` holds addresses, and `s11` is a source of chance.
    let reserved = [Reg::RA, Reg::SP, Reg::GP, Reg::TP, Reg::S11];
    let mut free: Vec<_> = Reg::all().filter(|reg| !reserved.contains(reg)).collect();
    random.shuffle(&mut free);
    free.truncate(random.usize(2..=free.len()));
    let mut floats: Vec<_> = Reg::floats().collect();
    random.shuffle(&mut floats);
    floats.truncate(if random.bool() { random.usize(2..=32) } else { 0 });
    let blocks = 1 << random.usize(1..=4);
    let flavor = Flavor {
        writable_text: random.u8(..6) == 0,
        compressed: random.bool(),
        ..Flavor::random(&mut random)
    };
    let mut writer = Writer { random, free, floats, blocks, flavor, code: Vec::new() };
    writer.prologue();
    (0..blocks).for_each(|block| writer.block(block));
    flavor.elf(&writer.code)
}

struct Writer {
    random: Rng,
    free: Vec<Reg>,
    /// Those at even places mostly hold singles, and the others doubles.
    floats: Vec<Reg>,
    blocks: usize,
    flavor: Flavor,
    code: Vec<Inst>,
}

fn address_of(block: usize) -> u32 {
    TEXT + BLOCK_SIZE * (block as u32 + 1)
}

fn size_of(code: &[Inst]) -> u32 {
    code.iter().map(|inst| inst.size()).sum()
}

impl Writer {
    fn prologue(&mut self) {
        self.extend(load_constant(Reg::GP, DATA + 0xf00));
        self.extend(load_constant(Reg::RA, address_of(0)));
        for reg in self.free.clone() {
            let value = self.random.u32(..);
            self.extend(load_constant(reg, value));
        }
        self.pad(address_of(0), Inst::NOP);
    }

    fn block(&mut self, block: usize) {
        let end = self.here() + 4 * self.random.u32(1..=28);
        // The first instruction is the one that may be rewritten.
        self.code.push(Inst::i(Op::Addi, Reg::S11, Reg::S11, self.random.i32(1..2048) | 1));
        while self.here() < end {
            match self.random.u8(..if self.floats.is_empty() { 42 } else { 80 }) {
                0..20 => self.compute(),
                20..25 => self.idiom(),
                25..33 => self.access(),
                33..35 => self.branch(),
                35 | 36 => self.choice(),
                37 | 38 => self.call(),
                39 => self.rarity(),
                40 | 41 => self.atomic(),
                42..54 => self.float_value(),
                54..57 => self.float_status(),
                _ => self.float(),
            }
        }
        match self.random.u8(..10) {
            0..3 => self.push(Inst::RET),
            3 => {
                let (link, offset) = (self.reg(), self.random.i32(0..2));
                self.choose_block();
                self.push(Inst::i(Op::Jalr, link, Reg::TP, offset));
            }
            4 => self.push(Inst::i(Op::Jalr, Reg::ZERO, Reg::RA, 1)),
            _ => self.branch(),
        }
        self.push(Inst::u(Op::Jal, Reg::ZERO, self.offset_to((block + 1) % self.blocks)));
        self.pad(address_of(block + 1), Inst::new(Op::Ebreak));
    }

    fn branch(&mut self) {
        let (op, mut rs1, mut rs2) =
            (self.op(|class| class == Class::Branch), self.reg(), self.reg());
        if self.random.bool() {
            let mask = (1 << self.random.u32(1..8)) - 1;
            self.push(Inst::i(Op::Andi, Reg::TP, Reg::S11, mask));
            (rs1, rs2) = (Reg::TP, Reg::ZERO);
        }
        if self.random.bool() {
            let at = self.code.len();
            if self.random.u8(..4) == 0 {
                self.idiom()
            } else {
                self.compute()
            }
            let over = 4 + size_of(&self.code[at..]) as i32;
            self.code.insert(at, Inst::branch(op, rs1, rs2, over));
        } else {
            let block = self.random.usize(..self.blocks);
            self.push(Inst::branch(op, rs1, rs2, self.offset_to(block)));
        }
    }

    /// A branch with two short arms. They may end alike, and each with its own copy of a branch.
    fn choice(&mut self) {
        let (rd, load) = (self.reg(), self.pick(&[Op::Lw, Op::Lbu, Op::Lh]));
        let [loads, shares, branches] = [(); 3].map(|()| self.random.bool());
        let shared = shares.then(|| self.simple());
        let [mut first, mut second] = [(); 2].map(|()| {
            let mut arm = Vec::from_iter((0..self.random.u8(..3)).map(|_| self.simple()));
            arm.extend(loads.then(|| Inst::i(load, rd, Reg::GP, 4 * self.random.i32(0..8))));
            arm.extend(shared);
            arm
        });
        let [op, last] = [(); 2].map(|()| self.op(|class| class == Class::Branch));
        let (rs1, mask) = (self.reg(), 1 << self.random.u32(0..8));
        let second_size = size_of(&second) as i32 + 4 * i32::from(branches);
        if branches {
            let target = self.random.usize(..self.blocks);
            let to_first = self.offset_to(target) - 8 - size_of(&first) as i32;
            first.push(Inst::branch(last, rd, rs1, to_first));
            second.push(Inst::branch(last, rd, rs1, to_first - 4 - second_size));
        }
        first.push(Inst::u(Op::Jal, Reg::ZERO, 4 + second_size));
        let (left, right) = self.pick(&[(Reg::TP, Reg::ZERO), (rd, rs1)]);
        let head = [
            Inst::i(Op::Andi, Reg::TP, Reg::S11, mask),
            Inst::branch(op, left, right, 4 + size_of(&first) as i32),
        ];
        self.code.extend([&head[..], &first, &second].concat());
    }

    fn call(&mut self) {
        let block = self.random.usize(..self.blocks);
        self.push(Inst::i(Op::Addi, Reg::SP, Reg::SP, -16));
        self.push(Inst::store(Op::Sw, Reg::RA, Reg::SP, 0));
        match self.random.u8(..3) {
            0 => self.push(Inst::u(Op::Jal, Reg::RA, self.offset_to(block))),
            1 => {
                let (upper, lower) = Inst::split(self.offset_to(block) as u32);
                self.push(Inst::u(Op::Auipc, Reg::RA, upper));
                self.push(Inst::i(Op::Jalr, Reg::RA, Reg::RA, lower));
            }
            _ => {
                self.choose_block();
                self.push(Inst::i(Op::Jalr, Reg::RA, Reg::TP, 0));
            }
        }
        self.push(Inst::i(Op::Lw, Reg::RA, Reg::SP, 0));
        self.push(Inst::i(Op::Addi, Reg::SP, Reg::SP, 16));
    }

    /// Leaves the address of some block in `tp`.
    fn choose_block(&mut self) {
        self.extend([
            Inst::i(Op::Andi, Reg::TP, Reg::S11, self.blocks as i32 - 1),
            Inst::i(Op::Addi, Reg::TP, Reg::TP, (address_of(0) / BLOCK_SIZE) as i32),
            Inst::i(Op::Slli, Reg::TP, Reg::TP, BLOCK_SIZE.ilog2() as i32),
        ]);
    }

    /// Adds an instruction, which is mostly compressed if it can be.
    fn push(&mut self, inst: Inst) {
        let compresses = self.flavor.compressed && self.random.u8(..4) > 0;
        self.code.push(if compresses { self.compressed(inst) } else { inst });
    }

    fn extend(&mut self, code: impl IntoIterator<Item = Inst>) {
        code.into_iter().for_each(|inst| self.push(inst));
    }

    fn compressed(&self, inst: Inst) -> Inst {
        let mut forms = Compressed::ALL.iter();
        forms.find_map(|form| form.compress(inst, self.flavor.xlen)).unwrap_or(inst)
    }

    fn pad(&mut self, end: u32, filler: Inst) {
        if self.here() % 4 == 2 {
            self.code.push(self.compressed(filler));
        }
        self.code.extend(vec![filler; (end - self.here()) as usize / 4]);
    }

    fn here(&self) -> u32 {
        TEXT + size_of(&self.code)
    }

    fn offset_to(&self, block: usize) -> i32 {
        address_of(block).wrapping_sub(self.here()) as i32
    }

    fn op(&mut self, is_wanted: impl Fn(Class) -> bool) -> Op {
        let ops =
            Op::ALL.iter().filter(|op| is_wanted(op.class()) && op.exists_at(self.flavor.xlen));
        self.pick(&ops.copied().collect::<Vec<_>>())
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn reg(&mut self) -> Reg {
        self.free[self.random.usize(..self.free.len())]
    }
}
