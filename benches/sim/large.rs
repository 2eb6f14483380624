//! A megabyte of code with no hot spot, which a translator pays for in full.

use std::fmt::Write;

use fastrand::Rng;

const FUNCTIONS: usize = 2048;
/// With its call and its return, a function takes 512 bytes.
const BODY: usize = 126;
const REGISTERS: [&str; 12] =
    ["a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "t1", "t2", "t3", "t4"];

/// Assembly that runs all of the code `rounds` times, and prints four bytes of what it computed.
pub fn program(rounds: u32) -> String {
    let mut random = Rng::with_seed(1);
    let mut text = format!(".globl _start\n_start: li s1, {rounds}\nla s0, data\nround:\n");
    (0..FUNCTIONS).for_each(|index| writeln!(text, "jal f{index}").unwrap());
    text += "addi s1, s1, -1\nbeqz s1, 1f\nj round\n";
    text += "1: li a0, 1\nmv a1, s0\nli a2, 4\nli a7, 64\necall\nli a0, 0\nli a7, 93\necall\n";
    for index in 0..FUNCTIONS {
        writeln!(text, "f{index}:").unwrap();
        for place in 0..BODY {
            let [rd, rs1, rs2] = [(); 3].map(|()| REGISTERS[random.usize(..REGISTERS.len())]);
            let op = ["add", "sub", "xor", "or", "mul"][random.usize(..5)];
            let small = random.u32(1..32);
            match random.u8(..16) {
                // The processor can predict these, so that they do not hide all else.
                0 if place + 1 < BODY => writeln!(text, "{} s1, .+8", ["beqz", "bnez"][place % 2]),
                0..3 => writeln!(text, "lw {rd}, {}(s0)", 4 * (small - 1)),
                3..5 => writeln!(text, "sw {rs1}, {}(s0)", 4 * (small - 1)),
                5..8 => writeln!(text, "addi {rd}, {rs1}, {small}"),
                8 => writeln!(text, "srli {rd}, {rs1}, {small}"),
                _ => writeln!(text, "{op} {rd}, {rs1}, {rs2}"),
            }
            .unwrap();
        }
        text += "ret\n";
    }
    text + ".data\ndata: .zero 128\n"
}
