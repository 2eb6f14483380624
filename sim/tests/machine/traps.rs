//! Exceptions and interrupts: every engine, and a replay, takes each at the same step.

use rvkit_isa::Reg;
use rvkit_sim::{Engine, FaultKind, Illegal, Limits, Machine, Outcome, Privilege};

use crate::guest::{assemble, run_everywhere, start};

/// Ends the run through `virt`'s finisher.
pub const EXIT: &str = "li t0, 0x100000\nli t1, 0x5555\nsw t1, 0(t0)\n";

/// Runs `body` in machine mode. The handler leaves `mcause` in `s2` and `mtval` in `s3`, and exits.
fn trap_of(body: &str) -> (u64, u64) {
    let text = format!(
        "la t0, 9f\ncsrw mtvec, t0\n{body}\nli s2, -1\n{EXIT}9: csrr s2, mcause\ncsrr s3, mtval\n{EXIT}"
    );
    let (outcome, machine, _) = run_everywhere(&assemble(&text), b"");
    assert_eq!(outcome, Outcome::Exited(0), "{body}");
    (machine.cpu().value(Reg::S2), machine.cpu().value(Reg::S3))
}

const ENTER_USER_MODE: &str = "la t0, 1f\ncsrw mepc, t0\nmret\n1:";

#[test]
fn each_exception_has_its_cause_and_value() {
    for (body, expected) in [
        ("li a0, 0x40\njr a0".to_owned(), (1, 0x40)),
        (".word 0xffffffff".to_owned(), (2, 0xffff_ffff)),
        ("fmv.w.x f0, zero".to_owned(), (2, 0xf000_0053)),
        ("csrw mhartid, zero".to_owned(), (2, 0xf140_1073)),
        ("lw a0, 0x44(zero)".to_owned(), (5, 0x44)),
        ("li a0, 0x80000002\namoadd.w a1, a1, (a0)".to_owned(), (6, 0x8000_0002)),
        ("sb a0, 0x48(zero)".to_owned(), (7, 0x48)),
        (format!("{ENTER_USER_MODE} ecall"), (8, 0)),
        (format!("{ENTER_USER_MODE} csrr a0, mstatus"), (2, 0x3000_2573)),
        ("ecall".to_owned(), (11, 0)),
    ] {
        assert_eq!(trap_of(&body), expected, "{body}");
    }
}

#[test]
fn turning_floating_point_off_stops_code_that_has_run() {
    let body = "li a0, 0x6000\ncsrs mstatus, a0\nli a1, 3000\n\
                1: fmv.w.x f0, zero\naddi a1, a1, -1\nbnez a1, 1b\ncsrc mstatus, a0\nj 1b";
    assert_eq!(trap_of(body).0, 2);
}

#[test]
fn protection_binds_user_mode_in_a_hot_loop() {
    let body = format!(
        "li t0, 0x80010000 >> 2\ncsrw pmpaddr0, t0\ncsrwi pmpcfg0, 0xf\n{ENTER_USER_MODE}\n\
         li a0, 0x80000000\n2: sw a0, 0(a0)\naddi a0, a0, 4\nj 2b"
    );
    assert_eq!(trap_of(&body), (7, 0x8001_0000));
}

#[test]
fn a_handler_that_traps_for_ever_is_reported() {
    let (outcome, machine, _) =
        run_everywhere(&assemble("la t0, 1f\ncsrw mtvec, t0\necall\n1: unimp"), b"");
    let Outcome::Faulted(fault) = outcome else { panic!("{outcome}") };
    assert!(
        matches!(fault.kind, FaultKind::Illegal { cause: Illegal::NoSuchRegister, .. }),
        "{fault}"
    );
    assert_eq!(machine.cpu().privilege(), Privilege::Machine);
}

#[test]
fn a_wait_that_nothing_can_end_is_reported() {
    let image = assemble("la t0, 1f\ncsrw mtvec, t0\ncsrwi mie, 8\n1: wfi");
    assert_eq!(run_everywhere(&image, b"").0, Outcome::Asleep);
}

/// A hot loop full of dead values, calls, faults and device accesses, under a timer. The handler
/// hashes every register that the loop uses, so one that is wrong at any trap shows at the end.
fn interrupted_loop(random: &mut fastrand::Rng) -> String {
    let registers = ["a0", "a1", "a2", "a3", "a4", "a5"];
    let mut body = String::new();
    for _ in 0..random.usize(4..40) {
        let [rd, rs1, rs2] = [(); 3].map(|()| registers[random.usize(..registers.len())]);
        body += &match random.u8(..16) {
            0 => "call leaf\n".to_owned(),
            1 => format!("bltu {rs1}, {rs2}, 2f\naddi {rd}, {rd}, 77\n2:\n"),
            // One turn in thousands, these reach no memory, and a device.
            2 => format!(
                "andi {rd}, s1, 0x7ff\nsnez {rd}, {rd}\nmul {rd}, {rd}, sp\nlw {rd}, 0({rd})\n"
            ),
            3 => format!(
                "andi {rd}, s1, 0x3ff\nmv a6, sp\nbnez {rd}, 2f\nmv a6, s5\n2: lw {rd}, 0(a6)\n"
            ),
            4 if random.bool() => "ecall\n".to_owned(),
            5 => format!("sw {rs1}, 0(sp)\n"),
            6 => format!("li {rd}, {}\n", random.i16(..)),
            kind => format!(
                "{} {rd}, {rs1}, {rs2}\n",
                ["add", "xor", "mul", "sub"][usize::from(kind % 4)]
            ),
        };
    }
    let hash = registers.map(|reg| format!("mul s2, s2, s3\nadd s2, s2, {reg}\n")).concat();
    let period = random.u32(15..200);
    format!(
        "la t0, handler\ncsrw mtvec, t0\nli s1, 9000\nli s3, 31\nli s4, 0x2004000\nli s5, 0x200bff8\n\
         li t0, 0x80\ncsrs mie, t0\ncsrsi mstatus, 8\n\
         1: add a0, a0, s1\n{body}addi s1, s1, -1\nbnez s1, 1b\n{EXIT}\
         leaf: xor a1, a1, a0\nslli a2, a1, 3\nret\n\
         handler: {hash}csrr t5, mepc\nadd s2, s2, t5\naddi s6, s6, 1\ncsrr t6, mcause\nbltz t6, 3f\n\
         addi t5, t5, 4\ncsrw mepc, t5\nmret\n\
         3: lw t5, 0(s5)\naddi t5, t5, {period}\nsw t5, 0(s4)\nmret"
    )
}

#[test]
fn every_engine_and_a_replay_take_each_trap_at_the_same_step() {
    let (mut translated, mut steps) = (0, 0);
    for seed in 0..24 {
        let image = assemble(&interrupted_loop(&mut fastrand::Rng::with_seed(seed)));
        let (outcome, first, _) = run_everywhere(&image, b"");
        assert_eq!(outcome, Outcome::Exited(0), "seed {seed}");
        assert!(first.cpu().reg(Reg::S6) > 20, "seed {seed} has too few traps");

        let (mut machine, _) = start(&image, Engine::Eager(3), b"");
        let finish =
            |machine: &mut Machine| (machine.run(&Limits::default()), machine.cpu().clone());
        let end = finish(&mut machine);
        machine.seek(machine.cpu().retired / 3);
        assert_eq!(finish(&mut machine), end, "seed {seed}");
        translated += machine.translation_stats().translated;
        steps += machine.cpu().retired;
    }
    if Engine::CAN_TRANSLATE {
        assert!(2 * translated > steps, "{translated} of {steps}");
    }
}
