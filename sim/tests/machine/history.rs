//! Going backwards.

use std::ops::ControlFlow;

use rvkit_isa::Reg;
use rvkit_sim::system::Capture;
use rvkit_sim::{Edit, Engine, History, Image, Limits, Observer, Outcome, Step};

use crate::guest::{assemble, start};

/// Echoes its input a byte at a time, with two million instructions of adding up after each.
fn echo() -> Image {
    assemble(
        "la a1, byte; li a2, 1
        1: li a0, 0; li a7, 63; ecall; beqz a0, 3f
           li a7, 64; ecall; li t1, 500000
        2: lbu t2, 0(a1); add s1, s1, t2; addi t1, t1, -1; bnez t1, 2b
           j 1b
        3: li a7, 93; ecall
        .data; byte: .byte 0",
    )
}

#[derive(Clone, Default)]
struct Counter(u64);

impl Observer for Counter {
    fn retired(&mut self, _: &Step<'_>) -> ControlFlow<()> {
        self.0 += 1;
        ControlFlow::Continue(())
    }
}

fn never(_: &Counter, _: &Step) -> bool {
    false
}

fn finished_echo() -> (History<Counter>, Capture) {
    let (machine, output) = start(&echo(), Engine::Auto, b"abc");
    let mut history = History::new(machine, Counter::default());
    assert_eq!(history.forward(u64::MAX, &mut never), Outcome::Exited(0));
    assert_eq!(output.take(), b"abc");
    (history, output)
}

#[test]
fn any_step_comes_back_with_its_tracker_and_no_output() {
    let (mut history, output) = finished_echo();
    for step in [history.step() - 1, 0, 4_200_000, 2_097_152, 7, history.step()] {
        history.go_to(step);
        let (mut fresh, _) = start(&echo(), Engine::Auto, b"abc");
        fresh.run(&Limits::steps(step));
        assert_eq!((history.machine().cpu(), history.tracker().0), (fresh.cpu(), step));
    }
    assert_eq!(output.take(), b"");
}

#[test]
fn a_search_finds_the_latest_hits_first() {
    let (mut history, _) = finished_echo();
    let mut bytes = Vec::new();
    let mut reads = |_: &Counter, step: &Step| !step.call_writes.is_empty();
    while history.back_until(&mut reads, &mut || false) {
        let machine = history.machine();
        bytes.extend(machine.memory().read_vec(machine.cpu().reg(Reg::A1), 1).unwrap());
    }
    assert_eq!((&bytes[..], history.step()), (&b"cba"[..], 0));
}

#[test]
fn an_edit_discards_the_future_and_is_replayed() {
    let (mut history, output) = finished_echo();
    let total = history.machine().cpu().reg(Reg::S1);
    history.go_to(100);
    let edited = history.machine().cpu().reg(Reg::S1) + 5;
    history.edit(&Edit::Register(Reg::S1, edited.into()), |_| {}).unwrap();
    assert_eq!(history.furthest_step(), 100);
    history.go_to(10);
    history.forward(u64::MAX, &mut never);
    assert_eq!((history.machine().cpu().reg(Reg::S1), output.take()), (total + 5, b"bc".into()));
}

#[test]
fn a_plain_run_can_seek_back() {
    let (mut machine, output) = start(&echo(), Engine::Auto, b"abc");
    machine.run(&Limits::steps(3_000_000));
    let midway = machine.cpu().clone();
    assert_eq!(machine.run(&Limits::default()), Outcome::Exited(0));
    machine.seek(3_000_000);
    assert_eq!(machine.cpu(), &midway);
    assert_eq!(
        (machine.run(&Limits::default()), output.take()),
        (Outcome::Exited(0), b"abc".into())
    );
}
