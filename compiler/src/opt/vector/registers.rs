//! Gives a kernel its vector registers, and writes it into the IR.
//!
//! No vector register lives beyond its kernel, so the back end never hears of them: to the IR, each
//! instruction is a call of a routine that stands for it.

use rustc_hash::FxHashMap;
use rvkit_isa::vector::{Shape, VectorType};
use rvkit_isa::{Inst, Op, Reg};

use super::kernel::{Kernel, Place, Source, Step};
use crate::ir::{self, Callee, Effects, Function, Module, Routine, RoutineId, Type, Value};
use crate::opt::edit::Appender;

/// A kernel with registers.
pub struct Registers {
    /// The registers in a group, and so the fewest lanes on any machine.
    group: u32,
    code: Vec<(Inst, Option<Source>)>,
}

impl Registers {
    /// Uses the largest groups of which there are enough for `kernel`.
    pub fn allocate(kernel: &Kernel) -> Option<Registers> {
        [8, 4, 2, 1].into_iter().find_map(|group| Registers::in_groups(kernel, group))
    }

    /// How many lanes there are even if a register holds only one.
    pub fn guaranteed_lanes(&self) -> usize {
        self.group as usize
    }

    fn in_groups(kernel: &Kernel, group: u32) -> Option<Registers> {
        let steps = &kernel.steps;
        let mut last_use = vec![0; steps.len()];
        for (index, step) in steps.iter().enumerate() {
            operands(step).for_each(|operand| last_use[operand] = index);
        }
        // The mask is in v0, and the totals follow it.
        let has_mask = steps.iter().any(|step| step.op.vector_shape() == Some(Shape::Compare));
        let reserved = if has_mask || kernel.totals > 0 { 1 + kernel.totals as u32 } else { 0 };
        let firsts = (reserved.div_ceil(group)..32 / group).rev().map(|nth| Reg::new(nth * group));
        let mut free: Vec<Reg> = firsts.collect();

        let (mut homes, mut code) = (Vec::<Reg>::new(), Vec::new());
        for (index, step) in steps.iter().enumerate() {
            let home = |place| match place {
                Place::Step(step) => homes[step],
                Place::Total(nth) => total_register(nth),
            };
            let shape = step.op.vector_shape()?;
            let mut old = step.old.map(home);
            if let (Shape::Map, Some(Place::Step(kept))) = (shape, step.old)
                && last_use[kept] > index
            {
                old = Some(free.pop()?);
                code.push((Inst::r(Op::VmvVV, old?, homes[kept], Reg::ZERO), None));
            }
            for dead in operands(step).filter(|&it| last_use[it] == index).map(|it| homes[it]) {
                if !free.contains(&dead) && (shape != Shape::Map || old != Some(dead)) {
                    free.push(dead);
                }
            }
            let rd = if shape == Shape::Compare { Reg::ZERO } else { old.or_else(|| free.pop())? };
            let mut inst =
                Inst { rd, rs2: step.element.map_or(Reg::ZERO, home), ..Inst::new(step.op) };
            match step.source {
                Some(Source::Vector(place)) => inst.rs1 = home(place),
                Some(Source::Constant(number)) if !step.op.reads_rs1() => inst.imm = number,
                _ => {}
            }
            code.push((inst, step.source.filter(|_| step.op.reads_rs1())));
            homes.push(rd);
        }
        Some(Registers { group, code })
    }

    /// Sets the vector length to at most `wanted`, and gives it.
    pub fn set_length(
        &self,
        to: &mut Intrinsics<'_>,
        at: &mut Appender<'_>,
        wanted: Value,
    ) -> Value {
        let imm = VectorType::words(self.group).0 as i32;
        match at.function.as_const(wanted) {
            Some(few @ 0..32) => {
                to.call(at, Inst::i(Op::Vsetivli, Reg::ZERO, Reg::new(few as u32), imm), None)
            }
            _ => to.call(at, Inst { imm, ..Inst::new(Op::Vsetvli) }, Some(wanted)),
        }
    }

    /// Appends the kernel.
    pub fn write(&self, to: &mut Intrinsics<'_>, at: &mut Appender<'_>) {
        for &(inst, source) in &self.code {
            let operand = match source {
                Some(Source::Scalar(value)) => Some(value),
                Some(Source::Constant(number)) => Some(at.function.int(number)),
                _ => None,
            };
            to.call(at, inst, operand);
        }
    }

    /// Starts the reduction numbered `nth` at `value`. The vector length must not be 0.
    pub fn set_total(to: &mut Intrinsics<'_>, at: &mut Appender<'_>, nth: usize, value: Value) {
        to.call(at, Inst { rd: total_register(nth), ..Inst::new(Op::VmvSX) }, Some(value));
    }

    /// The result of the reduction numbered `nth`.
    pub fn total(to: &mut Intrinsics<'_>, at: &mut Appender<'_>, nth: usize) -> Value {
        to.call(at, Inst { rs2: total_register(nth), ..Inst::new(Op::VmvXS) }, None)
    }
}

fn total_register(nth: usize) -> Reg {
    Reg::new(1 + nth as u32)
}

/// The earlier steps whose results `step` reads.
fn operands(step: &Step) -> impl Iterator<Item = usize> {
    let source = match step.source {
        Some(Source::Vector(place)) => Some(place),
        _ => None,
    };
    [step.old, step.element, source].into_iter().filter_map(|place| match place? {
        Place::Step(index) => Some(index),
        Place::Total(_) => None,
    })
}

/// A module, with the routines in it that stand for instructions.
pub struct Intrinsics<'a> {
    pub module: &'a mut Module,
    known: FxHashMap<String, RoutineId>,
}

impl<'a> Intrinsics<'a> {
    /// Lends each function to `change`, with the rest of the module.
    pub fn each_function(module: &'a mut Module, mut change: impl FnMut(&mut Function, &mut Self)) {
        let mut intrinsics = Intrinsics::new(module);
        for id in intrinsics.module.functions.keys() {
            let mut function = intrinsics.module[id].take();
            change(&mut function, &mut intrinsics);
            intrinsics.module[id] = function;
        }
    }

    fn new(module: &'a mut Module) -> Intrinsics<'a> {
        let intrinsics =
            module.routines.iter().filter(|(_, routine)| routine.instruction.is_some());
        let known = intrinsics.map(|(id, routine)| (routine.name.clone(), id)).collect();
        Intrinsics { module, known }
    }

    fn call(&mut self, at: &mut Appender<'_>, inst: Inst, operand: Option<Value>) -> Value {
        let params = Vec::from_iter(operand.map(|value| at.function[value].ty));
        let result = if inst.op.writes_rd() { Type::Int } else { Type::Void };
        let shape = inst.op.vector_shape();
        let routine = *self.known.entry(name(inst, &params)).or_insert_with_key(|name| {
            // Marking the routines as observable stops other passes from reordering or dropping
            // them.
            let (reads, writes) = (shape == Some(Shape::Load), shape == Some(Shape::Store));
            let effects = Effects { reads, writes, ..Effects::IO };
            let routine = Routine::new(name, &params, result, effects);
            self.module.routines.push(Routine { instruction: Some(inst), ..routine })
        });
        at.push(ir::Op::Call(Callee::Routine(routine)), result, operand.as_slice())
    }
}

/// As `vadd.vx.v8.v16.int`: the instruction, with a type for its scalar operand.
fn name(inst: Inst, params: &[Type]) -> String {
    let operands = inst.op.operands().iter().map(|&operand| inst.operand(operand).to_string());
    let vectors = operands.filter(|text| !text.contains(Reg::ZERO.name()));
    let scalar = params.iter().map(|&ty| if ty == Type::Ref { "ref" } else { "int" }.to_owned());
    let words: Vec<String> =
        [inst.op.mnemonic().to_owned()].into_iter().chain(vectors).chain(scalar).collect();
    words.join(".").replace(", ", ".").replace('-', "minus")
}
