//! Seeded random loops round one long block, which has more values than the host has registers.

use fastrand::Rng;
use rvkit_isa::{Inst, Op, Reg};

use crate::guest::{DATA, DATA_SIZE, Flavor, load_constant};

/// The ELF file for `seed`. Chains of instructions, each in its own register, are interleaved as a
/// compiler's scheduler leaves them.
pub fn generate(seed: u64) -> Vec<u8> {
    use Op::*;
    let mut random = Rng::with_seed(seed);
    let mut free: Vec<_> = Reg::all().filter(|reg| ![Reg::ZERO, Reg::S0].contains(reg)).collect();
    let mut code = Vec::from(load_constant(Reg::S0, DATA));
    code.extend(free.iter().flat_map(|&reg| load_constant(reg, random.u32(..))));
    let start = code.len();
    for _ in 0..random.usize(1..4) {
        random.shuffle(&mut free);
        let mut chains = Vec::from_iter(free[..random.usize(8..24)].iter().map(|&rd| {
            let [source, other, total] = [(); 3].map(|()| free[random.usize(..free.len())]);
            let access = match random.u8(..8) {
                0 => Inst::store(Sw, other, rd, 0),
                _ => Inst::i(Lw, rd, rd, 4 * random.i32(0..4)),
            };
            let by = random.i32(1..32);
            let steps = match random.u8(..3) {
                0 => vec![Inst::i(Slli, rd, source, by), Inst::r(Add, rd, rd, other)],
                _ => vec![
                    Inst::i(Srli, rd, source, by),
                    Inst::i(Andi, rd, rd, 63),
                    Inst::i(Slli, rd, rd, 2),
                    Inst::r(Add, rd, rd, Reg::S0),
                    access,
                ],
            };
            let total =
                if free[..24].contains(&total) { free[24 + by as usize % 5] } else { total };
            steps.into_iter().chain([Inst::r(Xor, total, total, rd)])
        }));
        while !chains.is_empty() {
            let index = random.usize(..chains.len());
            match chains[index].next() {
                Some(inst) => code.push(inst),
                None => drop(chains.swap_remove(index)),
            }
        }
    }
    // One in a few walks off the data.
    code.push(Inst::i(
        Addi,
        Reg::S0,
        Reg::S0,
        if random.u8(..8) == 0 { DATA_SIZE as i32 / 32 } else { 0 },
    ));
    code.push(Inst::u(Jal, Reg::ZERO, -4 * (code.len() - start) as i32));
    Flavor::random(&mut random).elf(&code)
}
