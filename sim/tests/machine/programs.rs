//! Programs that are hard on a translator, each run on every engine.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rvkit_isa::{Inst, Op, Reg};
use rvkit_sim::{Engine, Fault, FaultKind, Image, Limit, Limits, Outcome, Trace};

use crate::guest::{ENGINES, TEXT, assemble, elf, load_constant, run_everywhere, start};

const EXIT: &str = "li a7, 93\n ecall";

/// `a0` when the program exits.
fn result_of(text: &str) -> u32 {
    let (outcome, machine, _) = run_everywhere(&assemble(text), b"");
    assert!(matches!(outcome, Outcome::Exited(_)), "{outcome}");
    machine.cpu().reg(Reg::A0)
}

#[test]
fn the_counters_are_exact() {
    let text = format!(
        "li t1, 100000
        1: rdinstret a1; rdcycle a2; addi t1, t1, -1; bnez t1, 1b
        add a0, a1, a2; {EXIT}"
    );
    let before_last_turn = 2 + 4 * 99_999;
    assert_eq!(result_of(&text), 2 * before_last_turn + 1);
}

#[test]
fn division_is_exact_by_constants_and_by_registers() {
    let values = [0, 1, -1, 2, -2, 3, 7, -7, 10, 641, 1 << 30, i32::MAX, i32::MIN, i32::MIN + 1];
    let mut text = String::from("li s1, 3\n again:\n");
    for (index, divisor) in values.iter().enumerate() {
        text += &format!(
            "la s2, values; la s3, end; 1: lw a1, 0(s2); li a2, {divisor}; lw a3, values + {}\n",
            4 * index
        );
        for op in ["div", "divu", "rem", "remu"] {
            text += &format!("{op} t1, a1, a2; {op} t2, a1, a3; bne t1, t2, wrong\n");
            text += "slli t2, a0, 5; add a0, a0, t2; add a0, a0, t1\n";
        }
        text += "addi s2, s2, 4; bne s2, s3, 1b\n";
    }
    let words = values.map(|value| value.to_string()).join(", ");
    text += &format!(
        "addi s1, s1, -1; bnez s1, again; {EXIT}\n wrong: unimp\n.data\n values: .word {words}\n end:"
    );
    let mut expected = 0_i32;
    for (b, a) in (0..3).flat_map(|_| values).flat_map(|b| values.map(|a| (b, a))) {
        let (ua, ub) = (a as u32, b as u32);
        let results = match b {
            0 => [-1, -1, a, a],
            _ => [a.wrapping_div(b), (ua / ub) as i32, a.wrapping_rem(b), (ua % ub) as i32],
        };
        expected = results.iter().fold(expected, |sum, &r| sum.wrapping_mul(33).wrapping_add(r));
    }
    assert_eq!(result_of(&text), expected as u32);
}

const COUNT_DOWN: &str = "
    down: beqz a0, 1f
        addi sp, sp, -16; sw ra, 0(sp); addi a0, a0, -1
        call down
        lw ra, 0(sp); addi sp, sp, 16; addi a0, a0, 3
    1:  ret";

#[test]
fn recursion_goes_a_million_deep() {
    assert_eq!(result_of(&format!("li a0, 1000000; call down; {EXIT}\n{COUNT_DOWN}")), 3_000_000);
}

/// Translated code does not check its fuel as it returns, so it overruns such a limit.
#[test]
fn a_limit_is_exact_in_a_long_chain_of_returns() {
    let image = assemble(&format!("1: li a0, 9000; call down; j 1b\n{COUNT_DOWN}"));
    for limit in (400_000..500_000).step_by(9973) {
        let [expected, others @ ..] = ENGINES.map(|engine| {
            let (mut machine, _) = start(&image, engine, b"");
            assert_eq!(machine.run(&Limits::steps(limit)), Outcome::Limit(Limit::Steps));
            machine.cpu().clone()
        });
        assert!(expected.retired == limit && others.iter().all(|cpu| *cpu == expected));
    }
}

#[test]
fn longjmp_leaves_frames_behind() {
    let text = format!(
        "li s1, 20000; mv s2, sp; la s3, caught
        again: li a1, 5; call dive; unimp
        caught: addi a0, a0, 2; addi s1, s1, -1; bnez s1, again; {EXIT}
        dive: addi sp, sp, -16; addi a1, a1, -1; beqz a1, throw; call dive; unimp
        throw: mv sp, s2; mv ra, s3; ret"
    );
    assert_eq!(result_of(&text), 40_000);
}

#[test]
fn coroutines_take_turns() {
    let text = format!(
        "li s1, 50000; la s2, producer
        1: call swap; add a0, a0, a1; addi s1, s1, -1; bnez s1, 1b; {EXIT}
        producer: li a1, 1; call swap; li a1, 2; call swap; j producer
        swap: mv t1, ra; mv ra, s2; mv s2, t1; ret"
    );
    assert_eq!(result_of(&text), 75_000);
}

#[test]
fn a_double_made_from_a_single_is_never_read_as_that_single() {
    let text = format!(
        "li s1, 200000
        1: fcvt.s.w ft0, s1; fsqrt.d ft1, ft0; feq.s t0, ft1, ft1; fmv.s ft1, ft0
        add a0, a0, t0; addi s1, s1, -1; bnez s1, 1b; {EXIT}"
    );
    assert_eq!(result_of(&text), 0);
}

#[test]
fn hot_code_can_rewrite_itself() {
    let adding = |amount| Inst::i(Op::Addi, Reg::A0, Reg::A0, amount);
    let mut code = Vec::from(load_constant(Reg::T1, TEXT));
    code.extend(load_constant(Reg::T2, adding(5).encode()));
    code.extend([
        Inst::u(Op::Lui, Reg::S1, 0x10000),
        adding(1),
        Inst::i(Op::Addi, Reg::S1, Reg::S1, -1),
        Inst::branch(Op::Bne, Reg::S1, Reg::ZERO, -8),
        Inst::store(Op::Sw, Reg::T2, Reg::T1, 20),
        Inst::new(Op::FenceI),
        Inst::i(Op::Xori, Reg::S2, Reg::S2, 1),
        Inst::branch(Op::Bne, Reg::S2, Reg::ZERO, -28),
        Inst::new(Op::Ebreak),
    ]);
    let (_, machine, _) = run_everywhere(&Image::parse(elf(&code, true)).unwrap(), b"");
    assert_eq!(machine.cpu().reg(Reg::A0), 6 * 0x10000);
    let (outcome, ..) = run_everywhere(&Image::parse(elf(&code, false)).unwrap(), b"");
    let kind = FaultKind::Store { address: TEXT + 20 };
    assert_eq!(outcome, Outcome::Faulted(Fault { pc: TEXT + 32, kind }));
}

#[test]
fn a_late_fault_is_exact_and_repeats_no_input_or_output() {
    let text = "
        la s2, buffer
        1: li a0, 0; mv a1, s2; li a2, 1; li a7, 63; ecall
           mv s3, a0; li a0, 1; li a7, 64; ecall
           li t1, 500
        2: mul t2, s2, s3; lw zero, 0(t2); addi t1, t1, -1; bnez t1, 2b
           j 1b
        .data; buffer: .word 0";
    let input: Vec<u8> = (0..=255).collect();
    let (outcome, machine, output) = run_everywhere(&assemble(text), &input);
    assert!(matches!(
        outcome,
        Outcome::Faulted(Fault { kind: FaultKind::Load { address: 0 }, .. })
    ));
    assert_eq!((&output[..256], output.len(), machine.cpu().reg(Reg::T1)), (&input[..], 257, 500));
}

#[test]
fn an_offset_that_wraps_faults_at_the_wrapped_address() {
    for (base, offset, address) in [(4, -8, 0xffff_fffc), (-4, 8, 4)] {
        let text = format!(
            "li s1, 60000; mv t1, sp; addi t1, t1, -16
            1: sw s1, {offset}(t1); addi s1, s1, -1; bnez s1, 1b
            li t1, {base}; j 1b"
        );
        let (Outcome::Faulted(fault), ..) = run_everywhere(&assemble(&text), b"") else { panic!() };
        assert_eq!(fault.kind, FaultKind::Store { address });
    }
}

#[test]
fn a_loop_with_vector_instructions_is_translated() {
    let mut code = vec![Inst::i(Op::Vsetvli, Reg::T1, Reg::ZERO, 0x10)];
    code.push(Inst::i(Op::VaddVi, Reg::ZERO, Reg::ZERO, 3));
    code.extend([Inst::i(Op::Addi, Reg::A0, Reg::A0, 1), Inst::u(Op::Jal, Reg::ZERO, -8)]);
    let (mut machine, _) = start(&Image::parse(elf(&code, false)).unwrap(), Engine::Auto, b"");
    machine.run(&Limits::steps(1 + 3 * 200_000));
    assert_eq!(machine.cpu().vector.register(Reg::ZERO), [600_000; 4]);
    if Engine::CAN_TRANSLATE {
        assert!(machine.translation_stats().translated > 300_000, "all but the vector steps");
    }
}

#[test]
fn a_timeout_or_an_interrupt_ends_an_endless_loop() {
    let image = assemble("j _start");
    for engine in ENGINES {
        let (mut machine, _) = start(&image, engine, b"");
        let timeout = Some(Duration::from_millis(10));
        assert_eq!(
            machine.run(&Limits { timeout, ..Limits::default() }),
            Outcome::Limit(Limit::Time)
        );
        let interrupt = Some(Arc::new(AtomicBool::new(true)));
        assert_eq!(machine.run(&Limits { interrupt, ..Limits::default() }), Outcome::Interrupted);
    }
}

#[test]
fn machines_fault_side_by_side_on_many_threads() {
    let image = assemble("mv t1, sp; 1: addi t1, t1, -512; sw t1, 0(t1); j 1b");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert!(matches!(run_everywhere(&image, b"").0, Outcome::Faulted(_))));
        }
    });
}

#[test]
fn the_trace_has_spikes_form() {
    let mut code = Vec::from(load_constant(Reg::A0, 0x80_0abc));
    code.extend([
        Inst::store(Op::Sh, Reg::A0, Reg::A0, 0),
        Inst::i(Op::Lb, Reg::T0, Reg::A0, 0),
        Inst::NOP,
    ]);
    let (mut machine, _) = start(&Image::parse(elf(&code, false)).unwrap(), Engine::Auto, b"");
    let mut trace = Trace::new(Vec::new());
    machine.run_observed(&Limits::default(), &mut trace);
    assert_eq!(
        String::from_utf8(trace.finish().unwrap()).unwrap(),
        "core   0: 0 0x00010000 (0x00801537) x10 0x00801000\n\
         core   0: 0 0x00010004 (0xabc50513) x10 0x00800abc\n\
         core   0: 0 0x00010008 (0x00a51023) mem 0x00800abc 0x0abc\n\
         core   0: 0 0x0001000c (0x00050283) x5  0xffffffbc mem 0x00800abc\n\
         core   0: 0 0x00010010 (0x00000013)\n"
    );
}
