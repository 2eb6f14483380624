//! The frames of a stopped program, from the calls that ran or from call-frame information.

use rvkit_isa::{Reg, RegSet};
use rvkit_sim::{Cpu, Memory};

use crate::Program;
use crate::info::{Registers, SourcePosition};
use crate::program::instruction;
use crate::track::CallStack;

/// A function that is under way. One that was inlined shares its caller's registers.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The function.
    pub name: String,
    /// Its next instruction, or in a caller, its call.
    pub pc: u32,
    /// Where that is in its source.
    pub place: Option<SourcePosition>,
    /// Its registers, where they are known.
    pub registers: Registers,
    /// What `sp` was when it was entered.
    pub address: Option<u32>,
    /// How many calls it is below the program's start.
    pub depth: usize,
    /// Which inlined call of its function it is.
    pub inlined: Option<usize>,
}

/// The frames that `calls` records, innermost first.
pub(crate) fn from_calls<'a>(
    program: &'a Program,
    calls: &'a CallStack,
    cpu: &'a Cpu,
) -> impl Iterator<Item = Frame> {
    let reserved = program.image.note().reserved;
    let mut inner = (cpu.pc, cpu.words());
    calls.iter().enumerate().flat_map(move |(index, call)| {
        let (pc, registers) = std::mem::replace(&mut inner, (call.site, call.registers));
        let mut frames = at(program, pc, with_reserved(registers.map(Some), reserved, cpu));
        for frame in &mut frames {
            (frame.address, frame.depth) = (Some(call.register(Reg::SP)), calls.depth() - index);
        }
        // A routine that is reached only through a pointer is not known as one before the run.
        let is_unlisted = program
            .info
            .symbols
            .routine(pc)
            .is_none_or(|it| it.address < call.entry && call.entry <= pc);
        if is_unlisted
            && program.info.function(pc).is_none()
            && let Some(label) = program.info.symbols.label(call.entry)
        {
            frames[0].name = label;
        }
        frames
    })
}

/// The calls that led to `cpu.pc` by call-frame information, innermost first, and whether they
/// reach the program's start.
pub(crate) fn unwind(program: &Program, cpu: &Cpu, memory: &Memory) -> (Vec<u32>, bool) {
    /// Damaged information could lead the walk through all of memory.
    const MAX_CALLERS: usize = 1 << 20;
    let (mut pc, mut registers) = (cpu.pc, cpu.words().map(Some));
    let mut callers = Vec::new();
    let is_call = |&site: &u32| instruction(memory, site).is_some_and(|it| it.rd == Reg::RA);
    while !is_outermost(program, pc)
        && callers.len() < MAX_CALLERS
        && let Some((address, caller)) = program.info.unwind(pc, &registers, |it| memory.read_u32(it).ok())
        // Only the innermost function can be without a frame.
        && (callers.is_empty() || Some(address) > registers[Reg::SP.index()])
        && let Some(site) = caller[Reg::RA.index()].map(|link| link.wrapping_sub(4)).filter(is_call)
    {
        callers.push(site);
        (pc, registers) = (site, caller);
    }
    (callers, is_outermost(program, pc))
}

fn is_outermost(program: &Program, pc: u32) -> bool {
    let entry = program.info.symbols.routine(pc).map(|routine| routine.address);
    ["_start", "__rvkit_entry", "__rvkit_start"]
        .iter()
        .any(|name| entry.is_some() && program.info.symbols.address(name) == entry)
}

/// The function at `pc`, preceded by those inlined into it there.
pub(crate) fn at(program: &Program, pc: u32, registers: Registers) -> Vec<Frame> {
    let info = &program.info;
    let frame = |name: &str, place, inlined| Frame {
        name: name.to_owned(),
        pc,
        place,
        registers,
        address: None,
        depth: 0,
        inlined,
    };
    let mut place = info.place(pc);
    let mut frames = Vec::new();
    for (index, call) in
        info.function(pc).into_iter().flat_map(|function| function.inlined_at(pc).rev())
    {
        frames.push(frame(&call.name, std::mem::replace(&mut place, call.call), Some(index)));
    }
    frames.push(frame(info.function_name(pc).unwrap_or("?"), place, None));
    frames
}

/// Reserved registers hold program-wide state, which every frame sees as it is now.
fn with_reserved(mut registers: Registers, reserved: RegSet, cpu: &Cpu) -> Registers {
    for reg in reserved.iter() {
        registers[reg.index()] = Some(cpu.reg(reg));
    }
    registers
}
