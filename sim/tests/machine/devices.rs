//! The boards' devices, as programs use them.

use rvkit_isa::Reg;
use rvkit_sim::system::{Board, Indicators, Keys, Options, Streams, System};
use rvkit_sim::{Limits, Machine, Outcome};

use crate::guest::{assemble, run_everywhere};
use crate::traps::EXIT;

const LINUX_EXIT: &str = "li a0, 0\nli a7, 93\necall\n";

fn run_on(board: Board, keys: &str, text: &str) -> (Machine, Vec<u8>) {
    let options =
        Options { board: Some(board), keys: Keys::parse(keys).ok(), ..Options::default() };
    let (streams, output, _) = Streams::captured("");
    let mut machine = Machine::new(&assemble(text), System::new(options, streams)).unwrap();
    assert_eq!(machine.run(&Limits::steps(50_000_000)), Outcome::Exited(0));
    (machine, output.take())
}

fn named(name: &str) -> Board {
    Board::named(name).unwrap()
}

#[test]
fn the_uart_echoes_through_the_interrupt_controller() {
    let text = format!(
        "la t0, handler\ncsrw mtvec, t0\nli s0, 0x10000000\nli s1, 0xc200004\n\
         li t0, 0xc000028\nli t1, 1\nsw t1, 0(t0)\nsb t1, 1(s0)\nli t0, 0xc002000\nli t1, 1 << 10\nsw t1, 0(t0)\n\
         li t0, 0x800\ncsrs mie, t0\ncsrsi mstatus, 8\n1: wfi\nli t0, '.'\nbne a0, t0, 1b\n{EXIT}\
         handler: lw t2, 0(s1)\nlbu a0, 0(s0)\nsb a0, 0(s0)\nsw t2, 0(s1)\nmret"
    );
    let (outcome, _, output) = run_everywhere(&assemble(&text), b"echo.");
    assert_eq!((outcome, &output[..]), (Outcome::Exited(0), &b"echo."[..]));
}

#[test]
fn a_scripted_key_arrives_at_its_time() {
    let text = format!(
        "li s0, 0xffff0000\n1: lw t0, 0(s0)\nbeqz t0, 1b\nlw s1, 4(s0)\nsw s1, 12(s0)\n{LINUX_EXIT}"
    );
    let (machine, output) = run_on(named("rars"), "3ms type k", &text);
    assert_eq!(output, b"k");
    assert!((300_000..300_010).contains(&machine.cpu().cycles()), "{}", machine.cpu().cycles());
}

#[test]
fn polling_sees_each_change_at_its_step() {
    // It sums the timer and the UART's status until a character comes, and then until the next.
    let text = format!(
        "csrw mtvec, zero\nli s0, 0x10000000\nli s1, 0x200bff8\nli s2, 5\n\
         1: lw t0, 0(s1)\nlbu t1, 5(s0)\nadd s3, s3, t0\nadd s3, s3, t1\nandi t1, t1, 1\nbeqz t1, 1b\n\
         lbu t1, 0(s0)\nsb t1, 0(s0)\naddi s2, s2, -1\nbnez s2, 1b\n{EXIT}"
    );
    let (outcome, machine, output) = run_everywhere(&assemble(&text), b"polls");
    assert_eq!((outcome, &output[..]), (Outcome::Exited(0), &b"polls"[..]));
    assert!(machine.cpu().retired > 300_000);
}

#[test]
fn a_transparent_byte_leaves_the_pixel() {
    let text = format!(
        "li s0, 0xff000000\nli t0, 0x07070707\nsw t0, 0(s0)\nli t0, 0x38c7c0c7\nsw t0, 0(s0)\n{LINUX_EXIT}"
    );
    let (machine, _) = run_on(named("fpgrars"), "", &text);
    let picture = machine.system().display().unwrap().picture(machine.memory());
    assert_eq!(picture.pixels[..4], [[255, 0, 0], [0, 0, 255], [255, 0, 0], [0, 255, 0]]);
}

#[test]
fn a_teachers_board_shows_lamps_and_digits() {
    let file = "version = 1\n[device]\nlamps = [{ address = 0x5000_0000, count = 4 }]\n\
                digits = [{ address = 0x6000_0000, count = 2 }]\nswitches = [{ address = 0x7000_0004, count = 4 }]";
    let text = format!(
        "li t0, 0x70000004\nlw t1, 0(t0)\nli t0, 0x50000000\nsb t1, 0(t0)\nli t0, 0x60000000\nli t1, 0x665b\nsh t1, 0(t0)\n{LINUX_EXIT}"
    );
    let (machine, _) = run_on(Board::parse("lab", file).unwrap(), "0s switches 0b0110", &text);
    let Indicators { lamps, digits, .. } =
        machine.system().panel(machine.cpu(), machine.memory()).indicators;
    assert_eq!(
        (lamps, Indicators::spell(&digits[0])),
        (vec![vec![false, true, true, false]], "42".to_owned())
    );
}

#[test]
fn a_flat_board_has_memory_everywhere_and_ends_after_the_code() {
    let text = "or s1, sp, gp\nli t0, 7\nsw t0, -4(sp)\nsw t0, 0(zero)\ncsrw 0x51e, t0\ncsrr s2, 0x51e\nlw s3, -4(zero)";
    let (machine, _) = run_on(named("flat"), "", text);
    assert_eq!([Reg::S1, Reg::S2, Reg::S3].map(|reg| machine.cpu().reg(reg)), [0, 7, 7]);
}

#[test]
fn code_can_be_copied_to_a_boards_memory_and_run() {
    let text = format!(
        "csrw mtvec, zero\nli s0, 0x80400000\nlw t0, 1f\nsw t0, 0(s0)\nlw t0, 2f\nsw t0, 4(s0)\nfence.i\njalr s0\n{EXIT}1: li s1, 5\n2: ret"
    );
    let (outcome, machine, _) = run_everywhere(&assemble(&text), b"");
    assert_eq!((outcome, machine.cpu().reg(Reg::S1)), (Outcome::Exited(0), 5));
}
