//! Runs seeded random functions before and after allocation, and compares all that they do.

use std::collections::HashMap;

use fastrand::Rng;

use crate::backend::liveness::Liveness;
use crate::backend::{
    BlockId, Cfg, Exit, Fixed, Function, Goal, Inst, Kind, Machine, Reg, RegSet, Storage, allocate,
    layout, tails,
};

/// An operation is a number, which is mixed with its operands to give its results.
type Op = u64;

fn mix(a: u64, b: u64) -> u64 {
    (a.rotate_left(23) ^ b).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(17)
}

fn machine(registers: u8, saved: u8) -> Machine {
    let order: Vec<Reg> = (1..=registers).map(Reg::physical).collect();
    Machine { callee_saved: order.iter().rev().take(saved.into()).copied().collect(), order }
}

/// A function with any shape of control flow, irreducible loops included.
fn generate(rng: &mut Rng, machine: &Machine) -> Function<Op> {
    let mut function = Function::default();
    let blocks: Vec<BlockId> = (0..rng.usize(2..24)).map(|_| function.new_block()).collect();
    let variables: Vec<Reg> = (0..rng.usize(3..20)).map(|_| function.new_reg()).collect();
    let caller_saved: Vec<Reg> = (machine.allocatable() - machine.callee_saved).iter().collect();
    let homes = |rng: &mut Rng, count: usize| {
        let mut homes = caller_saved.clone();
        rng.shuffle(&mut homes);
        homes[..count].into()
    };
    let parameters = rng.usize(0..=caller_saved.len().min(3));
    let fixed = Fixed { defs: homes(rng, parameters), ..Fixed::default() };
    let entry = &mut function[BlockId::ENTRY].insts;
    entry.push(Inst::new(Kind::Entry, &variables[..parameters], &[]).with(fixed));
    entry.extend(variables[parameters..].iter().map(|&reg| Inst::constant(rng.u64(..4), reg)));

    let calls = rng.u32(0..4);
    for (nth, &block) in blocks.iter().enumerate() {
        let mut readable = variables.clone();
        let pick = |rng: &mut Rng, regs: &[Reg], count: usize| -> Vec<Reg> {
            (0..count).map(|_| regs[rng.usize(..regs.len())]).collect()
        };
        for _ in 0..rng.usize(..8) {
            // Half of the variables are never written again.
            let def = if rng.bool() {
                function.new_reg()
            } else {
                variables[rng.usize(..variables.len() / 2)]
            };
            let count = rng.usize(..=caller_saved.len().min(3));
            let uses = pick(rng, &readable, count);
            let inst = match rng.u32(..12) {
                0 | 1 => Inst::copy(def, pick(rng, &readable, 1)[0]),
                2 | 3 => Inst::constant(rng.u64(..4), def),
                choice if choice < 4 + calls => {
                    let clobbers =
                        caller_saved.iter().copied().filter(|_| calls == 1 || rng.bool()).collect();
                    let fixed = Fixed { uses: homes(rng, count), defs: homes(rng, 1), clobbers };
                    Inst::op(rng.u64(..), &[def], &uses).with(fixed)
                }
                9.. => Inst::pure(rng.u64(..4), def, &uses),
                _ => Inst::op(rng.u64(..), &[def], &uses),
            };
            readable.push(def);
            let note = Kind::Variable(rng.u32(..), Storage::Reg(pick(rng, &readable, 1)[0]));
            function[block].insts.extend([inst, Inst::new(note, &[], &[])]);
        }
        let last = Inst::op(rng.u64(..), &[], &pick(rng, &readable, 2));
        let next = blocks.get(nth + 1).copied();
        let any = blocks[rng.usize(1..blocks.len())];
        match (next, rng.u32(..10)) {
            (Some(next), 0..=1) => function[block].jump(next),
            (Some(_), 2) => function[block].jump(any),
            (Some(next), 3..=8) => function[block].end(last, Exit::Branch([any, next])),
            _ => function[block].end(last, if rng.bool() { Exit::Return } else { Exit::Stop }),
        }
    }
    function
}

/// What a run did: the mixed operands of each operation, and what each note said.
#[derive(Default)]
struct Trace {
    operations: Vec<u64>,
    notes: HashMap<(u32, usize), u64>,
}

fn execute(function: &Function<Op>) -> Trace {
    const OPERATIONS: usize = 150;
    let mut trace = Trace::default();
    let mut regs = HashMap::<Reg, u64>::new();
    let mut slots = HashMap::new();
    let mut block = BlockId::ENTRY;
    for _ in 0..20 * OPERATIONS {
        let mut value = 0;
        for inst in &function[block].insts {
            let operands: Vec<u64> = inst.uses.iter().map(|reg| regs[reg]).collect();
            let results = match inst.kind {
                Kind::Op(op) if inst.is_pure() => vec![operands.iter().copied().fold(op, mix)],
                Kind::Op(op) => {
                    value =
                        operands.iter().copied().fold(mix(op, trace.operations.len() as u64), mix);
                    trace.operations.push(value);
                    vec![value]
                }
                Kind::Constant(op) => vec![op],
                Kind::Entry => (100..).take(inst.defs.len()).collect(),
                Kind::Copy => operands,
                Kind::Swap => vec![operands[1], operands[0]],
                Kind::Reload(slot) => vec![slots[&slot]],
                Kind::Spill(slot) => {
                    slots.insert(slot, operands[0]);
                    continue;
                }
                Kind::Variable(name, place) => {
                    let held = match place {
                        Storage::Reg(reg) => regs.get(&reg),
                        Storage::Slot(slot) => slots.get(&slot),
                        _ => continue,
                    };
                    trace
                        .notes
                        .insert((name, trace.operations.len()), held.copied().unwrap_or(u64::MAX));
                    continue;
                }
                Kind::Jump => continue,
            };
            let clobbers = inst.fixed.as_ref().map_or(RegSet::EMPTY, |fixed| fixed.clobbers);
            regs.retain(|&reg, _| !clobbers.contains(reg));
            regs.extend(inst.defs.iter().copied().zip(results));
            if trace.operations.len() == OPERATIONS {
                return trace;
            }
        }
        match function[block].exit.targets() {
            [] => break,
            targets => block = targets[(value >> 32) as usize % targets.len()],
        }
    }
    trace
}

#[test]
fn allocation_preserves_behaviour() {
    for seed in rvkit_isa::testing::seeds(0..400) {
        let mut rng = Rng::with_seed(seed);
        let (registers, saved) = [(3, 0), (5, 0), (5, 2), (12, 6), (27, 12)][seed as usize % 5];
        let machine = machine(registers, saved);
        let goal = if rng.u8(..4) == 0 { Goal::Size } else { Goal::Speed };
        let original = generate(&mut rng, &machine);
        let mut allocated = original.clone();
        allocate(&mut allocated, &machine, goal);
        if goal == Goal::Size {
            tails::merge(&mut allocated);
        }
        let mut order = layout::order(&mut allocated, goal);
        assert_eq!(order[0], BlockId::ENTRY, "seed {seed}");
        order.sort();
        assert!(order.into_iter().eq(allocated.block_ids()), "seed {seed}");
        for reg in allocated.insts().flat_map(|inst| inst.defs.iter().chain(&inst.uses)) {
            assert!(machine.allocatable().contains(*reg), "seed {seed}: {reg:?}\n{allocated:?}");
        }
        let (before, after) = (execute(&original), execute(&allocated));
        assert!(before.operations == after.operations, "seed {seed}\n{original:?}\n{allocated:?}");
        for (note, value) in after.notes {
            assert!(
                before.notes.get(&note).is_none_or(|&was| was == value),
                "seed {seed}: {note:?}\n{original:?}\n{allocated:?}"
            );
        }
    }
}

/// Each value is read in its own arm of a long chain of tests, so its range has a hole at every
/// arm before that one.
#[test]
fn values_whose_ranges_would_be_quadratic_are_kept_in_memory() {
    let mut function = Function::<Op>::default();
    let [mut test, end] = [(); 2].map(|()| function.new_block());
    let values: Vec<Reg> = (0..600).map(|_| function.new_reg()).collect();
    let result = function.new_reg();
    function[test].insts.push(Inst::constant(0, result));
    function[test].insts.extend((0..).zip(&values).map(|(op, &reg)| Inst::pure(op, reg, &[])));
    for (op, &value) in (0..).zip(&values) {
        let [arm, next] = [(); 2].map(|()| function.new_block());
        let farthest = values[values.len() - 1];
        function[test].end(Inst::op(op, &[], &[farthest]), Exit::Branch([arm, next]));
        function[arm].insts.push(Inst::copy(result, value));
        function[arm].jump(end);
        test = next;
    }
    function[test].jump(end);
    function[end].end(Inst::op(1, &[], &[result]), Exit::Return);

    let cfg = Cfg::new(&function);
    assert!(!Liveness::bounded(&mut function.clone(), &cfg, |_| true).skipped.is_empty());
    let mut allocated = function.clone();
    allocate(&mut allocated, &machine(12, 6), Goal::Speed);
    assert!(execute(&function).operations == execute(&allocated).operations);
}

#[test]
fn a_loop_keeps_its_values_in_registers_under_pressure() {
    let mut function = Function::<Op>::default();
    let [entry, body, end] = [(); 3].map(|()| function.new_block());
    let idle: Vec<Reg> = (0..8).map(|_| function.new_reg()).collect();
    let [sum, step] = [(); 2].map(|()| function.new_reg());
    function[entry]
        .insts
        .extend([sum, step].iter().chain(&idle).map(|&reg| Inst::op(1, &[reg], &[])));
    function[entry].jump(body);
    function[body].insts.push(Inst::op(2, &[sum], &[sum, step]));
    function[body].end(Inst::op(3, &[], &[sum]), Exit::Branch([body, end]));
    function[end].insts.extend(idle.iter().map(|&reg| Inst::op(4, &[], &[reg, step])));
    function[end].end(Inst::op(5, &[], &[sum]), Exit::Return);
    allocate(&mut function, &machine(5, 0), Goal::Speed);
    layout::order(&mut function, Goal::Speed);
    assert_eq!(
        (function[body].insts.len(), function[body].exit.targets()[0]),
        (2, body),
        "{function:?}"
    );
}
