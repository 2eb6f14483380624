use super::frame::{Activity, Mark};
use super::*;
use crate::project::tests::project;

const WIDTHS: Widths = Widths { instructions: 50, others: 70 };

/// Counts `t0` down from 3 million, which is too long to be tracked, then does what follows.
const LONG_LOOP: &str = "li s0, 7\nli t0, 3000000\ntop: addi t0, t0, -1\nbnez t0, top\n";

fn finish(mut frame: Frame) -> Frame {
    while frame.activity == Activity::Running {
        frame = act(Act { action: Action::Advance, widths: WIDTHS }).unwrap();
    }
    frame
}

fn begin(project: Project, purpose: Purpose) -> Frame {
    let selection = Selection { file: project.files[0].name.clone(), project };
    start(Start { selection, purpose, widths: WIDTHS }).unwrap()
}

fn perform(action: Action) -> Frame {
    finish(act(Act { action, widths: WIDTHS }).unwrap())
}

fn command(line: &str) -> Frame {
    perform(Action::Command(line.into()))
}

fn lines_with(frame: &Frame, mark: Mark) -> Vec<u32> {
    frame.marks.iter().filter(|it| it.mark == mark).map(|it| it.line).collect()
}

#[test]
fn a_long_run_is_inspected_when_a_command_needs_it() {
    let source = format!("{LONG_LOOP}li a7, 10\necall");
    let frame = finish(begin(project(&[("a.s", &source)]), Purpose::Run));
    assert_eq!((frame.activity, frame.step, frame.standstill), (Activity::Ended, 6_000_005, None));
    assert_eq!(lines_with(&command("reverse-step"), Mark::Present), [6]);
    assert_eq!(lines_with(&command("who s0"), Mark::Present), [1]);
}

#[test]
fn a_fault_after_a_long_run_is_explained() {
    let source = format!("{LONG_LOOP}lw a0, 0(t0)");
    let frame = finish(begin(project(&[("a.s", &source)]), Purpose::Run));
    assert_eq!(lines_with(&frame, Mark::Wrong), [5]);
}

#[test]
fn an_endless_loop_stops_and_a_sleep_is_left_to_the_page() {
    let source = "top: li a0, 100000\nli a7, 32\necall\nj top";
    let frame = begin(project(&[("a.s", source)]), Purpose::Run);
    assert!(frame.activity == Activity::Running && frame.step == 3, "{frame:?}");
    assert_eq!(perform(Action::Stop).activity, Activity::Stopped);
    assert_eq!(lines_with(&perform(Action::Advance), Mark::Present), [3]);
}

#[test]
fn conditions_outlast_a_rebuild_and_the_editor_has_the_last_word() {
    let mut project = project(&[("a.s", "li t0, 9\ntop: addi t0, t0, -1\nbnez t0, top\nnop")]);
    begin(project.clone(), Purpose::Debug);
    command("break 3 if t0 == 4");
    command("break 2");
    project.files[0].breakpoints = vec![3, 4];
    assert_eq!(lines_with(&finish(begin(project, Purpose::Run)), Mark::Breakpoint), [3, 4]);
    assert_eq!(command("print t0").answer.as_deref(), Some("t0 = 4"));
}

#[test]
fn input_is_awaited_and_echoed() {
    let source = "li a7, 5\necall\naddi a0, a0, 1\nli a7, 1\necall";
    assert_eq!(begin(project(&[("a.s", source)]), Purpose::Run).activity, Activity::Waiting);
    assert_eq!(perform(Action::Input(Some("41".into()))).output.as_deref(), Some("41\n42"));
}
