//! Seeded random RV32IM programs, for holding simulators and engines to each other.
//!
//! A program always ends: it writes its registers and data to standard output and exits, or one
//! time in eight it faults. Its results do not depend on where the host puts the stack.

use std::fmt::Write;

use fastrand::Rng;

const FUNCTIONS: usize = 4;
const DATA_BYTES: i32 = 256;

/// What random instructions may write. The rest have jobs: `ra`, `sp`, `gp` for the data, `tp`
/// for addresses, and `s10` and `s11` to count loops.
const FREE: [&str; 26] = [
    "zero", "t0", "t1", "t2", "t3", "t4", "t5", "t6", "a0", "a1", "a2", "a3", "a4", "a5", "a6",
    "a7", "s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9",
];
const COUNTERS: [&str; 2] = ["s10", "s11"];

const REGISTER_OPS: [&str; 18] = [
    "add", "sub", "sll", "slt", "sltu", "xor", "srl", "sra", "or", "and", "mul", "mulh", "mulhsu",
    "mulhu", "div", "divu", "rem", "remu",
];
const CORNERS: [i32; 10] = [0, 1, -1, 2, 31, 32, 0x7ff, -0x800, i32::MAX, i32::MIN];

/// The program for `seed`, in GNU syntax.
pub fn generate(seed: u64) -> String {
    let random = Rng::with_seed(seed);
    let mut writer = Writer { random, text: String::new(), labels: 0, callable: 0..FUNCTIONS };
    writer.program();
    writer.text
}

struct Writer {
    random: Rng,
    text: String,
    labels: u32,
    /// A function calls only later ones, so there is no recursion.
    callable: std::ops::Range<usize>,
}

macro_rules! emit {
    ($writer:ident, $($format:tt)*) => {{
        let line = format!($($format)*);
        writeln!($writer.text, "{line}").unwrap()
    }};
}

impl Writer {
    fn program(&mut self) {
        emit!(self, ".data\ndata:");
        for _ in 0..DATA_BYTES / 4 + 1 {
            emit!(self, ".word {}", self.value());
        }
        emit!(self, "registers: .zero {}", 4 * FREE.len());
        emit!(self, ".text\n.globl _start\n_start:\n.option norelax\nla gp, data");
        for reg in FREE {
            emit!(self, "li {reg}, {}", self.value());
        }
        self.block(30, 0);
        if self.random.u8(..8) == 0 {
            self.fault();
        }
        emit!(self, "la tp, registers");
        for (index, reg) in FREE.iter().enumerate() {
            emit!(self, "sw {reg}, {}(tp)", 4 * index);
        }
        emit!(self, "li a0, 1\nmv a1, gp\nli a2, {}", DATA_BYTES as usize + 4 + 4 * FREE.len());
        emit!(self, "li a7, 64\necall\nandi a0, s0, 63\nli a7, 93\necall");
        (0..FUNCTIONS).for_each(|index| self.function(index));
    }

    /// Every call is followed by an instruction that an odd return may skip.
    fn function(&mut self, index: usize) {
        self.callable = index + 1..FUNCTIONS;
        emit!(self, "f{index}:\naddi sp, sp, -16\nsw ra, 12(sp)\nsw s10, 8(sp)\nsw s11, 4(sp)");
        self.block(6, 1);
        emit!(self, "lw ra, 12(sp)\nlw s10, 8(sp)\nlw s11, 4(sp)\naddi sp, sp, 16");
        match (self.random.u8(..8), self.random.choice(self.callable.clone())) {
            (0, _) => emit!(self, "jalr zero, 4(ra)"),
            (1, _) => emit!(self, "andi tp, {}, 4\nadd ra, ra, tp\nret", self.reg()),
            (2, _) => emit!(self, "mv tp, ra\njalr zero, 1(tp)"),
            (3, Some(callee)) => emit!(self, "j f{callee}"),
            _ => emit!(self, "ret"),
        }
    }

    fn block(&mut self, most: usize, loops: usize) {
        for _ in 0..self.random.usize(most / 2..=most) {
            match self.random.u8(..20) {
                0 if loops < COUNTERS.len() && most > 2 => self.counted_loop(most / 2, loops),
                1 | 2 if most > 2 => self.branch(most / 3, loops),
                3 if most > 2 => self.switch(loops),
                4 => self.call(),
                5..=9 => self.access(),
                _ => self.compute(),
            }
        }
    }

    fn counted_loop(&mut self, most: usize, loops: usize) {
        let (top, counter) = (self.label(), COUNTERS[loops]);
        emit!(self, "li {counter}, {}\n{top}:", self.random.u8(1..8));
        self.block(most, loops + 1);
        emit!(self, "addi {counter}, {counter}, -1\nbnez {counter}, {top}");
    }

    fn branch(&mut self, most: usize, loops: usize) {
        let (op, over) = (self.pick(&["beq", "bne", "blt", "bge", "bltu", "bgeu"]), self.label());
        emit!(self, "{op} {}, {}, {over}", self.reg(), self.reg());
        self.block(most, loops);
        emit!(self, "{over}:");
    }

    /// A jump through a table.
    fn switch(&mut self, loops: usize) {
        let [table, end] = [(); 2].map(|()| self.label());
        let arms = [(); 4].map(|()| self.label());
        let index = self.pick(&FREE[1..]);
        emit!(self, ".section .rodata\n.balign 4\n{table}: .word {}\n.text", arms.join(", "));
        emit!(self, "andi {index}, {index}, 12\nla tp, {table}\nadd tp, tp, {index}");
        emit!(self, "lw tp, 0(tp)\njr tp");
        for arm in arms {
            emit!(self, "{arm}:");
            self.block(2, loops);
            emit!(self, "jal {}, {end}", self.reg());
        }
        emit!(self, "{end}:");
    }

    fn call(&mut self) {
        let Some(callee) = self.random.choice(self.callable.clone()) else { return };
        match self.random.u8(..3) {
            0 => emit!(self, "la tp, f{callee}\njalr tp"),
            1 => emit!(self, "call f{callee}"),
            _ => emit!(self, "jal f{callee}"),
        }
        emit!(self, "xori {0}, {0}, 1", self.reg());
    }

    /// A load or a store of any alignment, at a fixed or a computed address.
    fn access(&mut self) {
        let op = self.pick(&["lb", "lbu", "lh", "lhu", "lw", "lw", "sb", "sh", "sw", "sw"]);
        let (reg, offset) = (self.reg(), self.random.i32(0..DATA_BYTES / 2));
        if self.random.bool() {
            emit!(self, "{op} {reg}, {}(gp)", 2 * offset);
        } else {
            emit!(self, "andi tp, {}, {}\nadd tp, tp, gp", self.reg(), DATA_BYTES / 2 - 1);
            emit!(self, "{op} {reg}, {offset}(tp)");
        }
    }

    fn compute(&mut self) {
        let (rd, rs1, rs2) = (self.reg(), self.reg(), self.reg());
        match self.random.u8(..16) {
            0 | 1 => emit!(self, "li {rd}, {}", self.value()),
            2 => emit!(self, "{} {rd}, {}", self.pick(&["lui", "auipc"]), self.value() & 0xfffff),
            3..=5 => {
                let op = self.pick(&["addi", "slti", "sltiu", "xori", "ori", "andi"]);
                emit!(self, "{op} {rd}, {rs1}, {}", self.value() << 20 >> 20);
            }
            6 | 7 => {
                let op = self.pick(&["slli", "srli", "srai"]);
                emit!(self, "{op} {rd}, {rs1}, {}", self.value() & 31);
            }
            _ => emit!(self, "{} {rd}, {rs1}, {rs2}", self.pick(&REGISTER_OPS)),
        }
    }

    fn fault(&mut self) {
        let fault = self.pick(&[
            "lw zero, 0(zero)",
            "sb t0, 16(zero)",
            "auipc tp, 0\nsw t0, 0(tp)",
            "jr zero",
            "jr gp",
            "unimp",
            "ebreak",
        ]);
        emit!(self, "{fault}");
    }

    fn value(&mut self) -> i32 {
        match self.random.u8(..4) {
            0 => CORNERS[self.random.usize(..CORNERS.len())],
            1 => self.random.i32(-40..40),
            _ => self.random.i32(..),
        }
    }

    fn reg(&mut self) -> &'static str {
        self.pick(&FREE)
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!(".L{}", self.labels)
    }
}
