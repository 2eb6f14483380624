//! Going from handler to handler in WebAssembly.
//!
//! There LLVM makes no jump of a handler's last call, and a browser checks each indirect call. So a
//! handler returns to a loop, which has those of RV32IM inlined in one `match`.

use rvkit_isa::{Op, Xlen};

use super::{Chain, Cursor, Next};
use crate::engine::handlers::{Form, HandlerId, plain};
use crate::hart::Cpu;
use crate::observer::Observer;

impl<'a, O: Observer> Chain<'a, O> {
    #[inline(always)]
    pub(super) fn dispatch(&mut self, _: &mut Cpu, at: Cursor<'a>, _: u64) -> Next<'a> {
        Some(at)
    }

    /// Runs instructions for as long as each asks for the next.
    #[inline(never)]
    pub(super) fn finish(&mut self, cpu: &mut Cpu, mut next: Next<'a>) {
        while let Some(at) = next {
            macro_rules! inlining {
                ($($op:ident)*) => {
                    match at.slot().handler {
                        $(id if id == const { HandlerId::single(Op::$op, Xlen::Rv32) } => {
                            self.run_with_addi::<{ plain(Op::$op) }>(cpu, at)
                        })*
                        _ => self.call_handler(cpu, at),
                    }
                };
            }
            next = inlining!(
                Lui Auipc Jal Jalr Beq Bne Blt Bge Bltu Bgeu Lb Lh Lw Lbu Lhu Sb Sh Sw Addi Slti Sltiu
                Xori Ori Andi Slli Srli Srai Add Sub Sll Slt Sltu Xor Srl Sra Or And Mul Div Rem
            );
        }
    }

    #[inline(never)]
    fn call_handler(&mut self, cpu: &mut Cpu, at: Cursor<'a>) -> Next<'a> {
        (const { &Self::HANDLERS })[at.slot().handler.index()](self, cpu, at, 0)
    }

    /// Runs an instruction, and an `addi` that follows it. A direct branch finds that commonest of
    /// operations sooner than the `match` does.
    #[inline(always)]
    fn run_with_addi<const FORM: Form>(&mut self, cpu: &mut Cpu, at: Cursor<'a>) -> Next<'a> {
        let at = self.single::<FORM, false>(cpu, at, 0)?;
        let is_addi = at.slot().handler == const { HandlerId::single(Op::Addi, Xlen::Rv32) };
        // An observer's code is too large to have twice in each arm.
        match const { !O::HAS_FAST_PATH } && is_addi {
            true => self.single::<{ plain(Op::Addi) }, false>(cpu, at, 0),
            false => Some(at),
        }
    }
}
