//! Calls one guest function with many arguments, on a machine and a thread for each.
//!
//! `cargo run -p rvkit-sim --example many_machines`

use std::error::Error;
use std::ops::ControlFlow;

use rvkit_isa::{Class, Reg};
use rvkit_sim::system::{Options, Streams, System};
use rvkit_sim::{Image, Limits, Machine, Observer, Step};

/// Leaves in `a1` how many steps of the Collatz sequence take `a0` to 1.
const COLLATZ: &str = "
    .globl _start
    _start: li   t1, 1
            li   t2, 3
    next:   beq  a0, t1, done
            addi a1, a1, 1
            andi t3, a0, 1
            bnez t3, odd
            srli a0, a0, 1
            j    next
    odd:    mul  a0, a0, t2
            addi a0, a0, 1
            j    next
    done:   li   a0, 0
            li   a7, 93
            ecall
";

/// An observer sees every instruction that completes.
#[derive(Default)]
struct Multiplications(u64);

impl Observer for Multiplications {
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        self.0 += u64::from(step.inst.op.class() == Class::Multiply);
        ControlFlow::Continue(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    // Any static RV32IM executable will do: `Image::parse(std::fs::read(path)?)`.
    let object = rvkit_asm::assemble_str("collatz.s", COLLATZ)?;
    let linked = rvkit_asm::link(vec![object.into()], &Default::default());
    let image = Image::parse(linked.map_err(|errors| format!("{errors:?}"))?.elf)?;

    std::thread::scope(|scope| {
        for start in [0, 6, 27, 97] {
            let mut machine =
                Machine::new(&image, System::new(Options::default(), Streams::null()))?;
            machine.set_reg(Reg::A0, start);
            scope.spawn(move || println!("{start:3}: {}", examine(&mut machine)));
        }
        Ok(())
    })
}

fn examine(machine: &mut Machine) -> String {
    // At full speed. The sequence from 0 never ends, and the limit stops it.
    let limits = Limits::steps(10_000_000);
    let outcome = machine.run(&limits);
    let (length, retired) = (machine.cpu().reg(Reg::A1), machine.cpu().retired);

    // Back to the start, one instruction by hand, and the rest again under an observer.
    machine.seek(0);
    machine.step();
    let mut multiplications = Multiplications::default();
    machine.run_observed(&limits, &mut multiplications);
    format!(
        "{outcome}; {length} steps, {} of them odd, in {retired} instructions",
        multiplications.0
    )
}
