//! Seeded random programs, for holding a processor or a simulator to another.
//!
//! A program sets every register and byte that it uses, so its results depend on nothing round it,
//! and it always ends. Most operands are the results of the last few instructions, which keeps a
//! pipeline's forwarding and stalls busy. This file writes the control flow, and `instruction` what
//! lies between.

mod instruction;

use std::collections::VecDeque;
use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;
use rvkit_isa::{Arch, Extension, Op, Reg, Xlen};

const FUNCTIONS: usize = 4;

/// The memory that loads and stores reach, from `gp`.
const DATA_BYTES: u32 = 128;

/// Registers with jobs, which random instructions leave alone: `gp` points to the data, `tp` holds
/// computed addresses, and the last two count loops.
const RESERVED: [Reg; 6] = [Reg::RA, Reg::SP, Reg::GP, Reg::TP, Reg::S10, Reg::S11];
const COUNTERS: [Reg; 2] = [Reg::S10, Reg::S11];

/// What kind of program to write.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The instructions that it may use. Vectors are never used.
    pub arch: Arch,
    /// The most statements in its main block. A loop, a branch or a call is one.
    pub length: usize,
    /// Whether it also does what only a simulator of Linux need handle: it writes its signature to
    /// standard output, makes misaligned accesses, and one time in eight faults.
    pub is_hosted: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { arch: Arch::base(Xlen::Rv32), length: 30, is_hosted: false }
    }
}

/// The program for `seed`, in GNU syntax.
pub fn generate(seed: u64, options: Options) -> String {
    let mut writer = Writer {
        options,
        random: Rng::with_seed(seed),
        text: String::new(),
        labels: 0,
        callable: 0..FUNCTIONS,
        ops: instruction::usable_ops(options.arch),
        recent: VecDeque::new(),
    };
    writer.program(seed);
    writer.text
}

struct Writer {
    options: Options,
    random: Rng,
    text: String,
    labels: u32,
    /// A function calls only later ones, so there is no recursion.
    callable: Range<usize>,
    ops: Vec<Op>,
    /// The registers that were written last.
    recent: VecDeque<Reg>,
}

/// Writes lines, and indents those that are not labels.
macro_rules! emit {
    ($writer:ident, $($format:tt)*) => {{
        let lines = format!($($format)*);
        $writer.lines(&lines)
    }};
}
use emit;

impl Writer {
    fn lines(&mut self, lines: &str) {
        for line in lines.lines() {
            let indent = if line.ends_with(':') || line.starts_with('#') { "" } else { "    " };
            writeln!(self.text, "{indent}{line}").expect("a String takes any text");
        }
    }

    /// The instructions that store and load a whole integer register, and its size in bytes.
    fn whole_register(&self) -> (Op, Op, u32) {
        match self.options.arch.xlen {
            Xlen::Rv32 => (Op::Sw, Op::Lw, 4),
            Xlen::Rv64 => (Op::Sd, Op::Ld, 8),
        }
    }

    /// The instructions that store and load a whole floating-point register, if there are any.
    fn whole_float(&self) -> Option<(Op, Op)> {
        let forms = [(Extension::D, (Op::Fsd, Op::Fld)), (Extension::F, (Op::Fsw, Op::Flw))];
        forms.into_iter().find_map(|(needed, ops)| self.options.arch.has(needed).then_some(ops))
    }

    fn program(&mut self, seed: u64) {
        let Options { arch, length, is_hosted } = self.options;
        emit!(self, "# A random test program for {arch}, from seed {seed}.");
        emit!(self, ".attribute arch, \"{arch}\"\n.option norelax\n.text\n.globl _start\n_start:");
        self.set_everything();
        self.block(length, 0);
        if is_hosted && self.random.u8(..8) == 0 {
            self.fault();
        }
        let signature_bytes = self.save_registers();
        if is_hosted {
            emit!(self, "li a0, 1\nmv a1, gp\nli a2, {signature_bytes}\nli a7, 64\necall");
        }
        emit!(self, "li a0, 0\nli a7, 93\necall");
        (0..FUNCTIONS).for_each(|index| self.function(index));
        emit!(self, ".bss\n.balign 16\n.globl begin_signature, end_signature");
        emit!(self, "begin_signature:\n.zero {signature_bytes}\nend_signature:");
        emit!(self, ".balign 16\n.zero {}\nstack_top:", 32 * FUNCTIONS);
    }

    /// Data is stored by the program itself, so that a processor need be given only its text.
    fn set_everything(&mut self) {
        emit!(self, "lla gp, begin_signature\nlla sp, stack_top\nli ra, 0\nli s10, 0\nli s11, 0");
        for offset in (0..DATA_BYTES).step_by(4) {
            emit!(self, "li tp, {}\nsw tp, {offset}(gp)", self.word());
        }
        for reg in Reg::all().skip(1).filter(|reg| !RESERVED.contains(reg)) {
            emit!(self, "li {reg}, {}", self.value());
        }
        let Some((_, widest)) = self.whole_float() else { return };
        emit!(self, "fscsr zero");
        for reg in Reg::floats() {
            let load = if self.random.bool() { widest } else { Op::Flw };
            emit!(self, "{} {reg}, {}(gp)", load.mnemonic(), 8 * self.random.u32(..DATA_BYTES / 8));
        }
    }

    /// Stores the registers after the data, and gives the size of both together.
    fn save_registers(&mut self) -> u32 {
        let (store, _, size) = self.whole_register();
        let mut end = DATA_BYTES;
        let mut save = |writer: &mut Writer, op: Op, reg: Reg, size: u32| {
            emit!(writer, "{} {reg}, {end}(gp)", op.mnemonic());
            end += size;
        };
        if let Some((store_float, _)) = self.whole_float() {
            for reg in Reg::floats() {
                save(self, store_float, reg, if store_float == Op::Fsd { 8 } else { 4 });
            }
            emit!(self, "frflags tp");
            save(self, store, Reg::TP, size);
        }
        for reg in Reg::all().filter(|reg| !RESERVED.contains(reg)) {
            save(self, store, reg, size);
        }
        end
    }

    /// A function may return to 4 bytes past the call, so each call is followed by an instruction
    /// of that size.
    fn function(&mut self, index: usize) {
        self.callable = index + 1..FUNCTIONS;
        let (store, load, size) = self.whole_register();
        let move_saved = |writer: &mut Writer, op: Op| {
            for (slot, reg) in (0..).zip([Reg::RA, Reg::S10, Reg::S11]) {
                emit!(writer, "{} {reg}, {}(sp)", op.mnemonic(), slot * size);
            }
        };
        emit!(self, "function{index}:\naddi sp, sp, -32");
        move_saved(self, store);
        self.block(6, 1);
        move_saved(self, load);
        emit!(self, "addi sp, sp, 32");
        match (self.random.u8(..8), self.random.choice(self.callable.clone())) {
            (0, _) => emit!(self, "jalr zero, 4(ra)"),
            (1, _) => emit!(self, "andi tp, {}, 4\nadd ra, ra, tp\nret", self.source()),
            (2, _) => emit!(self, "mv tp, ra\njalr zero, 1(tp)"),
            (3, Some(callee)) => emit!(self, "j function{callee}"),
            _ => emit!(self, "ret"),
        }
    }

    fn block(&mut self, most: usize, loops: usize) {
        let inner = most.min(30);
        for _ in 0..self.random.usize(most / 2..=most) {
            match self.random.u8(..20) {
                0 if loops < COUNTERS.len() && most > 2 => self.counted_loop(inner / 2, loops),
                1 | 2 if most > 2 => self.branch(inner / 3, loops),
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
        emit!(self, "{op} {}, {}, {over}", self.source(), self.source());
        self.block(most, loops);
        emit!(self, "{over}:");
    }

    /// A jump to a computed address, which is that of one of four jumps.
    fn switch(&mut self, loops: usize) {
        let [table, end] = [(); 2].map(|()| self.label());
        let arms = [(); 4].map(|()| self.label());
        let source = self.source();
        let index = Some(self.destination()).filter(|&reg| reg != Reg::ZERO).unwrap_or(Reg::T0);
        emit!(self, "andi {index}, {source}, 12\nlla tp, {table}\nadd tp, tp, {index}\njr tp");
        emit!(self, "{table}:\n.option push\n.option norvc");
        arms.iter().for_each(|arm| emit!(self, "j {arm}"));
        emit!(self, ".option pop");
        for arm in arms {
            emit!(self, "{arm}:");
            self.block(2, loops);
            emit!(self, "jal {}, {end}", self.destination());
        }
        emit!(self, "{end}:");
    }

    fn call(&mut self) {
        let Some(callee) = self.random.choice(self.callable.clone()) else { return };
        match self.random.u8(..3) {
            0 => emit!(self, "lla tp, function{callee}\njalr tp"),
            1 => emit!(self, "call function{callee}"),
            _ => emit!(self, "jal function{callee}"),
        }
        emit!(self, "xori {0}, {0}, 1", self.destination());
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

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.u32(..choices.len() as u32) as usize]
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!(".L{}", self.labels)
    }
}
