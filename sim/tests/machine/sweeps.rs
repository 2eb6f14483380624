//! Seeded random loops that fill or copy memory, or very nearly do.
//!
//! They go either way, overlap by any amount, test their counters in every manner, and sometimes
//! run off the end of the data.

use fastrand::Rng;
use rvkit_isa::{Inst, Op, Reg};

use crate::guest::{DATA, DATA_SIZE, Flavor, load_constant};

const FROM: Reg = Reg::A1;
const TO: Reg = Reg::A0;
const COUNTER: Reg = Reg::T3;
const BOUND: Reg = Reg::A3;
const VALUE: Reg = Reg::T2;
const CHANCE: Reg = Reg::S11;

/// The ELF file for `seed`.
pub fn generate(seed: u64) -> Vec<u8> {
    let mut random = Rng::with_seed(seed);
    let flavor = Flavor::random(&mut random);
    let mut code = Vec::from(load_constant(Reg::S10, 0x9e37_79b1));
    for _ in 0..random.usize(1..4) {
        code.extend(sweep(&mut random, flavor));
    }
    code.push(Inst::u(Op::Jal, Reg::ZERO, -4 * code.len() as i32));
    flavor.elf(&code)
}

fn sweep(random: &mut Rng, flavor: Flavor) -> Vec<Inst> {
    let widths = [
        (1, Op::Lb, Op::Sb),
        (1, Op::Lbu, Op::Sb),
        (2, Op::Lh, Op::Sh),
        (4, Op::Lw, Op::Sw),
        (8, Op::Ld, Op::Sd),
    ];
    let usable = match flavor.dialect.quirks().misaligned_access_traps {
        true => 2,
        false => 4 + usize::from(Op::Ld.exists_at(flavor.xlen)),
    };
    let (width, load, store) = pick(random, &widths[..usable]);
    let stride = width * pick(random, &[1, 1, -1]);
    let own_step = pick(random, &[1, -1, 3]);
    let (counter, step) = pick(random, &[(TO, stride), (COUNTER, own_step)]);

    let mut code = Vec::new();
    let start = DATA + pick(random, &[0x400, 0x400, 0x400, 0xfc0, DATA_SIZE - 0x140]);
    for pointer in [FROM, TO] {
        code.extend(load_constant(pointer, start));
        code.extend(draw(VALUE, 31));
        code.extend([
            Inst::r(Op::Add, pointer, pointer, VALUE),
            Inst::store(store, CHANCE, pointer, 8),
        ]);
    }
    code.extend(load_constant(COUNTER, pick(random, &[0, 20, -20, i32::MAX - 20]) as u32));
    code.extend(draw(BOUND, 63));
    code.extend([
        Inst::i(Op::Addi, BOUND, BOUND, pick(random, &[1, 1, 1, 1, 1, -3])),
        Inst::i(Op::Addi, VALUE, Reg::ZERO, step),
        Inst::r(Op::Mul, BOUND, BOUND, VALUE),
        Inst::r(Op::Add, BOUND, BOUND, counter),
        Inst::i(Op::Addi, VALUE, pick(random, &[CHANCE, Reg::ZERO]), random.i32(-300..300)),
    ]);

    let mut body = vec![Inst::store(store, VALUE, TO, random.i32(-4..5))];
    let mut insert = |random: &mut Rng, inst| body.insert(random.usize(..=body.len()), inst);
    insert(random, Inst::i(Op::Addi, TO, TO, stride));
    insert(random, Inst::i(Op::Addi, COUNTER, COUNTER, own_step));
    if random.bool() {
        insert(random, Inst::i(Op::Addi, FROM, FROM, stride));
        let before = random.usize(..=body.iter().position(|inst| inst.op == store).unwrap());
        body.insert(before, Inst::i(load, VALUE, FROM, random.i32(-4..5)));
    }
    if random.u8(..5) == 0 {
        spoil(random, &mut body);
    }
    close_loop(random, &mut body, if step > 0 { [counter, BOUND] } else { [BOUND, counter] });
    code.into_iter().chain(body).collect()
}

/// Changes or adds one instruction.
fn spoil(random: &mut Rng, body: &mut Vec<Inst>) {
    let (place, reg) =
        (random.usize(..body.len()), pick(random, &[FROM, TO, COUNTER, BOUND, VALUE]));
    match random.u8(..4) {
        0 => body[place].rs1 = reg,
        1 => body[place].imm *= 2,
        2 => body.rotate_left(place),
        _ => body.insert(place, Inst::i(Op::Addi, reg, reg, random.i32(-1..2))),
    }
}

/// Makes `body` repeat until `low` has met `high`, with the test at the end or anywhere.
fn close_loop(random: &mut Rng, body: &mut Vec<Inst>, [low, high]: [Reg; 2]) {
    let tests = [
        (Op::Bne, Op::Beq, low, high),
        (Op::Bne, Op::Beq, high, low),
        (Op::Blt, Op::Bge, low, high),
        (Op::Bltu, Op::Bgeu, low, high),
        (Op::Bge, Op::Blt, high, low),
        (Op::Bgeu, Op::Bltu, high, low),
    ];
    let (stays, leaves, left, right) = pick(random, &tests);
    let len = body.len() as i32;
    if random.bool() {
        body.push(Inst::branch(stays, left, right, -4 * len));
    } else {
        let place = random.i32(0..=len);
        body.insert(place as usize, Inst::branch(leaves, left, right, 4 * (len + 2 - place)));
        body.push(Inst::u(Op::Jal, Reg::ZERO, -4 * (len + 1)));
    }
}

/// Leaves in `rd` a number up to `mask` that differs from turn to turn.
fn draw(rd: Reg, mask: i32) -> [Inst; 4] {
    [
        Inst::i(Op::Addi, CHANCE, CHANCE, 1),
        Inst::r(Op::Mul, CHANCE, CHANCE, Reg::S10),
        Inst::i(Op::Srli, rd, CHANCE, 20),
        Inst::i(Op::Andi, rd, rd, mask),
    ]
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}
