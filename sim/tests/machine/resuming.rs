//! Translated code across faults and limits: exact, and still translated afterwards.

use rvkit_isa::{Dialect, Inst, Op, Reg, Xlen};
use rvkit_sim::{Engine, FaultKind, Image, Limits, Machine, Outcome, Perms};

use crate::guest::{DATA, Flavor, assemble, load_constant, run_everywhere, start};

fn assert_mostly_translated(machine: &Machine, share: f64) {
    let stats = machine.translation_stats();
    assert_eq!(stats.unexplained_faults, 0);
    if Engine::CAN_TRANSLATE {
        assert!(stats.translated as f64 > share * machine.cpu().retired as f64, "{stats:?}");
    }
}

/// A loop that loads through `a0`, and adds `a1` to that at its 200,000th turn.
fn late_step(flavor: Flavor, step: [Inst; 2]) -> Image {
    let mut code = [load_constant(Reg::A0, DATA), step, load_constant(Reg::A2, 200_000)].concat();
    code.extend([
        Inst::i(Op::Addi, Reg::A2, Reg::A2, -1),
        Inst::i(Op::Sltiu, Reg::T0, Reg::A2, 1),
        Inst::r(Op::Mul, Reg::T0, Reg::T0, Reg::A1),
        Inst::r(Op::Add, Reg::A0, Reg::A0, Reg::T0),
        Inst::i(Op::Lw, Reg::A3, Reg::A0, 0),
        Inst::u(Op::Jal, Reg::ZERO, -20),
    ]);
    Image::parse(flavor.elf(&code)).unwrap()
}

fn fault_of(image: &Image) -> FaultKind {
    let (Outcome::Faulted(fault), machine, _) = run_everywhere(image, b"") else {
        panic!("no fault")
    };
    assert_eq!(machine.cpu().retired, 6 * 200_000 + 4);
    fault.kind
}

#[test]
fn a_high_address_never_stands_for_a_low_one() {
    let flavor = Flavor { xlen: Xlen::Rv64, ..Flavor::default() };
    for (one, shift) in [(1, 32), (-1, 32), (1, 63)] {
        let step = [
            Inst::i(Op::Addi, Reg::A1, Reg::ZERO, one),
            Inst::i(Op::Slli, Reg::A1, Reg::A1, shift),
        ];
        let address = ((one as u64) << shift).wrapping_add(DATA.into());
        let fault = fault_of(&late_step(flavor, step));
        assert!(
            matches!(fault, FaultKind::HighAddress { address: found, .. } if found == address),
            "{fault}"
        );
    }
}

#[test]
fn a_misaligned_access_stops_a_rars_program() {
    let image = late_step(
        Flavor { dialect: Dialect::Rars, ..Flavor::default() },
        load_constant(Reg::A1, 2),
    );
    assert_eq!(
        fault_of(&image),
        FaultKind::Misaligned { address: DATA + 2, size: 4, store: false }
    );
}

#[test]
fn translation_goes_on_after_a_fault_is_mended() {
    let image = late_step(Flavor::default(), load_constant(Reg::A1, DATA));
    let (mut machine, _) = start(&image, Engine::Auto, b"");
    assert!(matches!(machine.run(&Limits::default()), Outcome::Faulted(_)));
    machine.memory_mut().map(2 * DATA, 4, Perms::R).unwrap();
    machine.run(&Limits::steps(5_000_000));
    assert_mostly_translated(&machine, 0.8);
}

#[test]
fn an_access_that_wraps_is_left_to_the_interpreter_alone() {
    let image = assemble(
        "li t1, -4\n1: lw t0, 8(t1); addi t0, t0, 1; sw t0, 8(t1); .rept 20; add a0, a0, t0; .endr; j 1b",
    );
    let (mut machine, _) = start(&image, Engine::Auto, b"");
    machine.memory_mut().map(0, 8, Perms::RW).unwrap();
    machine.run(&Limits::steps(1 + 24 * 100_000));
    assert_eq!(machine.memory().read_u32(4), Ok(100_000));
    assert_mostly_translated(&machine, 0.8);
}

#[test]
fn a_page_with_no_permissions_keeps_its_contents_and_the_speed() {
    let (mut machine, _) = start(&assemble("1: addi a0, a0, 1; j 1b"), Engine::Auto, b"");
    machine.memory_mut().map(DATA, 4, Perms::RW).unwrap();
    machine.poke(DATA, b"kept").unwrap();
    machine.run(&Limits::steps(1_000_000));
    machine.memory_mut().map(DATA, 4, Perms::NONE).unwrap();
    machine.run(&Limits::steps(4_000_000));
    assert_mostly_translated(&machine, 0.9);
    let checkpoint = machine.checkpoint();
    machine.restore(&checkpoint);
    machine.memory_mut().map(DATA, 4, Perms::R).unwrap();
    assert_eq!(machine.memory().read_vec(DATA, 4).unwrap(), b"kept");
}

#[test]
fn stopping_often_leaves_little_to_the_interpreter() {
    let image = assemble(
        "1: li a0, 30; call count; j 1b\ncount: addi a0, a0, -1; add a1, a1, a0; bnez a0, count; ret",
    );
    let (mut machine, _) = start(&image, Engine::Auto, b"");
    for limit in (1..=4000).map(|turn| 1000 * turn) {
        machine.run(&Limits::steps(limit));
        assert_eq!(machine.cpu().retired, limit);
    }
    assert_mostly_translated(&machine, 0.9);
}
