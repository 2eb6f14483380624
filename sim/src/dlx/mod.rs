//! An emulator for DLX, as UC Irvine's CS 241 defines it.
//!
//! It follows the course's simulator, but for three things: memory is large, the program's code
//! cannot be overwritten, and `CMP` is right even where a subtraction would overflow.

mod terminal;

use rvkit_isa::dlx::{Format, Inst, Object, Op, Reg, RunError};

use crate::hart::{Fault, FaultKind, Illegal};
use crate::outcome::Outcome;
pub use terminal::Terminal;

/// The size of memory, unless the caller asks for less.
pub const MEMORY_BYTES: u32 = 256 << 20;

/// Why a run ended before its program did.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("{0}")]
    Error(RunError),
    #[error("cannot load from {0:#010x}, which is outside memory")]
    Load(u32),
    #[error("cannot store to {0:#010x}, which is code or outside memory; did the stack overflow?")]
    Store(u32),
    #[error("the stack overflowed")]
    StackOverflow,
    #[error("there is no code at this address")]
    Fetch,
    #[error("{0:#010x} is not a DLX instruction")]
    Illegal(u32),
    #[error("a shift count is from -31 to 31, and this one is {0}")]
    Shift(i32),
    /// A limit, an interrupt or a closed pipe.
    #[error("{0}")]
    Outside(Outcome),
}

impl From<Outcome> for Stop {
    fn from(outcome: Outcome) -> Stop {
        Stop::Outside(outcome)
    }
}

impl Stop {
    /// The like outcome of a RISC-V run that stops at `pc`, which gives the exit status.
    pub fn outcome(&self, pc: u32) -> Outcome {
        let illegal = |word| FaultKind::Illegal { word, inst: None, cause: Illegal::Unknown };
        let kind = match *self {
            Stop::Error(error) => return Outcome::Exited(error as u8),
            Stop::Outside(ref outcome) => return outcome.clone(),
            Stop::Load(address) => FaultKind::Load { address },
            Stop::Store(address) => FaultKind::Store { address },
            Stop::StackOverflow => FaultKind::Store { address: 0 },
            Stop::Fetch => FaultKind::Fetch,
            Stop::Illegal(word) => illegal(word),
            Stop::Shift(count) => illegal(count.cast_unsigned()),
        };
        Outcome::Faulted(Fault { pc, kind })
    }
}

/// A DLX machine with a program loaded.
pub struct Machine {
    /// The byte address of the next instruction, or of the one that stopped the run.
    pub pc: u32,
    pub registers: [i32; 32],
    /// How many instructions have completed.
    pub retired: u64,
    /// The program, decoded, with each instruction's format.
    code: Vec<Option<(Inst, Format)>>,
    memory: Vec<i32>,
}

impl Machine {
    /// Loads `object` at address 0, with `data_bytes` of memory after it, up to [`MEMORY_BYTES`].
    pub fn new(object: &Object, data_bytes: u64) -> Machine {
        let data_words = data_bytes.min(MEMORY_BYTES.into()) as usize / 4;
        let mut memory = vec![0; object.words.len() + data_words + 1];
        memory.iter_mut().zip(&object.words).for_each(|(cell, word)| *cell = word.cast_signed());
        let mut registers = [0; 32];
        registers[Reg::GLOBALS.index()] = 4 * (memory.len() as i32 - 1);
        let decode = |&word| Inst::decode(word).map(|inst| (inst, inst.op.format()));
        let code = object.words.iter().map(decode).collect();
        Machine { pc: 0, registers, retired: 0, code, memory }
    }

    /// Runs until `RET 0`.
    pub fn run(&mut self, terminal: &mut Terminal) -> Result<(), Stop> {
        loop {
            for _ in 0..terminal.allowance(self.retired)? {
                let next = self.execute(terminal)?;
                self.retired += 1;
                self.registers[0] = 0;
                let Some(next) = next else { return Ok(()) };
                self.pc = next;
            }
        }
    }

    /// Carries out one instruction, and gives the address of the next unless the program ends.
    #[inline(always)]
    fn execute(&mut self, terminal: &mut Terminal) -> Result<Option<u32>, Stop> {
        let index = self.pc as usize / 4;
        let decoded = self.code.get(index).ok_or(Stop::Fetch)?;
        let (inst, format) = decoded.ok_or_else(|| Stop::Illegal(self.memory[index] as u32))?;
        let (a, b) = (self.registers[inst.a.index()], self.registers[inst.b.index()]);
        let x = if format == Format::F2 { self.registers[inst.c as usize % 32] } else { inst.c };
        let (next, target) = (self.pc + 4, self.pc.wrapping_add_signed(x.wrapping_mul(4)));
        let branch = |taken| Ok(Some(if taken { target } else { next }));
        self.registers[inst.a.index()] = match inst.op {
            Op::Add | Op::AddI => b.wrapping_add(x),
            Op::Sub | Op::SubI => b.wrapping_sub(x),
            Op::Mul | Op::MulI => b.wrapping_mul(x),
            Op::Div | Op::DivI | Op::Mod | Op::ModI if x == 0 => {
                return Err(Stop::Error(RunError::DivisionByZero));
            }
            Op::Div | Op::DivI => b.wrapping_div(x),
            Op::Mod | Op::ModI => b.wrapping_rem(x),
            Op::Cmp | Op::CmpI => b.cmp(&x) as i32,
            Op::Or | Op::OrI => b | x,
            Op::And | Op::AndI => b & x,
            Op::Bic | Op::BicI => b & !x,
            Op::Xor | Op::XorI => b ^ x,
            Op::Lsh | Op::LshI | Op::Ash | Op::AshI if x.unsigned_abs() > 31 => {
                return Err(Stop::Shift(x));
            }
            Op::Lsh | Op::LshI | Op::Ash | Op::AshI if x >= 0 => b << x,
            Op::Lsh | Op::LshI => (b.cast_unsigned() >> -x).cast_signed(),
            Op::Ash | Op::AshI => b >> -x,
            Op::Chk | Op::ChkI if (0..x).contains(&a) => a,
            Op::Chk | Op::ChkI => return Err(Stop::Error(RunError::IndexOutOfBounds)),
            Op::Ldw | Op::Ldx => self.load(b.wrapping_add(x))?,
            Op::Stw | Op::Stx => self.store(b.wrapping_add(x), a).map(|()| a)?,
            Op::Pop => {
                self.registers[inst.a.index()] = self.load(b)?;
                self.registers[inst.b.index()] = self.registers[inst.b.index()].wrapping_add(x);
                return Ok(Some(next));
            }
            Op::Psh => {
                let top = b.wrapping_add(x);
                self.store(top, if inst.a == inst.b { top } else { a })?;
                self.registers[inst.b.index()] = top;
                return Ok(Some(next));
            }
            Op::Beq => return branch(a == 0),
            Op::Bne => return branch(a != 0),
            Op::Blt => return branch(a < 0),
            Op::Bge => return branch(a >= 0),
            Op::Ble => return branch(a <= 0),
            Op::Bgt => return branch(a > 0),
            Op::Bsr | Op::Jsr => {
                self.registers[Reg::LINK.index()] = next.cast_signed();
                return Ok(Some(if inst.op == Op::Bsr { target } else { x.cast_unsigned() }));
            }
            Op::Ret => return Ok((inst.c != 0).then_some(x.cast_unsigned())),
            Op::Rdd => terminal.read_number()?.ok_or(Stop::Error(RunError::BadInput))?,
            Op::Wrd => terminal.write_number(b).map(|()| a)?,
            Op::Wrh => terminal.write(format!("{b:#x}  ").as_bytes()).map(|()| a)?,
            Op::Wrl => terminal.write(b"\n").map(|()| a)?,
        };
        Ok(Some(next))
    }

    fn load(&self, address: i32) -> Result<i32, Stop> {
        let address = address.cast_unsigned();
        self.memory.get(address as usize / 4).copied().ok_or(Stop::Load(address))
    }

    fn store(&mut self, address: i32, value: i32) -> Result<(), Stop> {
        let (address, code_words) = (address.cast_unsigned(), self.code.len());
        let index = address as usize / 4;
        let cell = self.memory.get_mut(index).filter(|_| index >= code_words);
        cell.map(|cell| *cell = value).ok_or(Stop::Store(address))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::Streams;
    use crate::{Limit, Limits};

    fn run(program: &[(Op, u32, u32, i32)], input: &str) -> (Result<(), Stop>, String, u64) {
        let encode = |&(op, a, b, c)| Inst { op, a: Reg::new(a), b: Reg::new(b), c }.encode();
        let object = Object { words: program.iter().map(encode).collect::<Option<_>>().unwrap() };
        let (streams, stdout, _) = Streams::captured(input);
        let mut machine = Machine::new(&object, 10_000);
        let result = machine.run(&mut Terminal::new(streams, &Limits::steps(100), None));
        (result, String::from_utf8(stdout.take()).unwrap(), machine.retired)
    }

    const END: (Op, u32, u32, i32) = (Op::Ret, 0, 0, 0);

    #[test]
    fn arithmetic_follows_the_handout() {
        let cases = [
            (Op::Div, -7, 2, -3),
            (Op::Div, i32::MIN, -1, i32::MIN),
            (Op::Mod, -7, 2, -1),
            (Op::Cmp, i32::MIN, 1, -1),
            (Op::Bic, 15, 6, 9),
            (Op::Lsh, -8, -1, i32::MAX - 3),
            (Op::Ash, -8, -1, -4),
            (Op::Ash, 3, 4, 48),
        ];
        for (op, left, right, expected) in cases {
            let read = [(Op::Rdd, 1, 0, 0), (Op::Rdd, 2, 0, 0)];
            let program = [read[0], read[1], (op, 3, 1, 2), (Op::Wrd, 0, 3, 0), END];
            let ran = run(&program, &format!("{left}\r\n {right}"));
            assert_eq!(ran, (Ok(()), format!("{expected}  "), 5), "{op:?}");
        }
    }

    #[test]
    fn a_subroutine_pushes_pops_and_returns() {
        let program = [
            (Op::AddI, 1, 0, -255),
            (Op::Psh, 1, 30, -4),
            (Op::Bsr, 0, 0, 2),
            END,
            (Op::Pop, 2, 30, 4),
            (Op::Wrh, 0, 2, 0),
            (Op::Wrl, 0, 0, 0),
            (Op::Ret, 0, 0, 31),
        ];
        assert_eq!(run(&program, ""), (Ok(()), "0xffffff01  \n".to_owned(), 8));
    }

    #[test]
    fn each_fault_and_limit_stops_the_run() {
        let cases = [
            ((Op::ChkI, 0, 0, 0), Stop::Error(RunError::IndexOutOfBounds)),
            ((Op::ModI, 1, 1, 0), Stop::Error(RunError::DivisionByZero)),
            ((Op::Ldw, 1, 30, 4), Stop::Load(10_008)),
            ((Op::Stw, 1, 0, 0), Stop::Store(0)),
            ((Op::LshI, 1, 1, 32), Stop::Shift(32)),
            ((Op::Add, 0, 0, 0), Stop::Fetch),
            ((Op::Beq, 0, 0, 0), Stop::Outside(Outcome::Limit(Limit::Steps))),
        ];
        for (inst, stop) in cases {
            assert_eq!(run(&[inst], "").0, Err(stop));
        }
    }
}
