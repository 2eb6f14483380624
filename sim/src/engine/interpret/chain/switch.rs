//! Going from handler to handler in WebAssembly.
//!
//! There LLVM makes no jump of a handler's last call, and a browser checks each indirect call. So a
//! handler returns to a loop, which has those of RV32IM inlined in one `match`.

use rvkit_isa::{Op, Xlen};

use super::{Chain, Cursor, Stop};
use crate::engine::handlers::plain;
use crate::hart::Cpu;
use crate::observer::Observer;

impl<'a, O: Observer> Chain<'a, O> {
    #[inline(always)]
    pub(super) fn dispatch(&mut self, _: &mut Cpu, at: Cursor<'a>, _: u64) -> Stop {
        self.next = Some(at);
        Stop::Edge
    }

    /// Runs instructions for as long as each asks for the next.
    #[inline(never)]
    pub(super) fn switch(&mut self, cpu: &mut Cpu, mut stop: Stop) -> Stop {
        while cpu.xlen() == Xlen::Rv64
            && let Some(at) = self.next.take()
        {
            stop = self.call_handler(cpu, at);
        }
        while let Some(at) = self.next.take() {
            macro_rules! inlining {
                ($($op:ident)*) => {
                    match at.slot().inst.op {
                        _ if !at.slot().handler.runs_its_instruction() => self.call_handler(cpu, at),
                        $(Op::$op => self.single::<{ plain(Op::$op) }, false>(cpu, at, 0),)*
                        _ => self.call_handler(cpu, at),
                    }
                };
            }
            stop = inlining!(
                Lui Auipc Jal Jalr Beq Bne Blt Bge Bltu Bgeu Lb Lh Lw Lbu Lhu Sb Sh Sw Addi Slti Sltiu
                Xori Ori Andi Slli Srli Srai Add Sub Sll Slt Sltu Xor Srl Sra Or And Mul Div Rem
            );
        }
        stop
    }

    #[inline(never)]
    fn call_handler(&mut self, cpu: &mut Cpu, at: Cursor<'a>) -> Stop {
        let last = cpu.written(at.previous().destination);
        (const { &Self::HANDLERS })[at.slot().handler.index()](self, cpu, at, last)
    }
}
