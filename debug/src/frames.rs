//! The frames of a stopped program, from the calls that ran or from call-frame information.

use rvkit_isa::{Address, Reg};
use rvkit_sim::{Cpu, Memory};

use crate::Program;
use crate::info::{NO_REGISTERS, Registers, SourcePosition};
use crate::track::{Call, CallStack};

/// A function that is under way. One that was inlined shares its caller's registers.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The function.
    pub name: String,
    /// Its next instruction, or in a caller, its call.
    pub pc: Address,
    /// Where that is in its source.
    pub place: Option<SourcePosition>,
    /// Its registers, where they are known.
    pub registers: Registers,
    /// The registers that it was entered with, where they are known.
    pub entry_registers: Registers,
    /// Where the call led. After a tail call, that is another function.
    pub entry: Option<Address>,
    /// What `sp` was when it was entered.
    pub address: Option<Address>,
    /// How many calls it is below the program's start.
    pub depth: usize,
    /// Which inlined call of its function it is.
    pub inlined: Option<usize>,
}

impl Frame {
    /// Its stack pointer, if that is known.
    pub fn sp(&self) -> Option<Address> {
        self.registers[Reg::SP.index()].map(|sp| sp as Address)
    }
}

/// The calls under way in a stopped program.
#[derive(Clone, Copy)]
pub(crate) struct Stack<'a> {
    pub program: &'a Program,
    pub calls: &'a CallStack,
    pub cpu: &'a Cpu,
    pub memory: &'a Memory,
}

impl<'a> Stack<'a> {
    /// The frames, innermost first.
    pub fn frames(self) -> impl Iterator<Item = Frame> + use<'a> {
        let Self { program, calls, cpu, .. } = self;
        let mut inner = (cpu.pc, cpu.registers().map(Some));
        calls.iter().enumerate().flat_map(move |(index, call)| {
            let ((pc, mut registers), depth) = (inner, calls.depth() - index);
            let at_entry = call.all_registers().map(Some);
            let is_stale = calls.spans_collection(depth);
            inner =
                (call.site, if is_stale { self.unwound(pc, &registers, call) } else { at_entry });
            // Reserved registers hold program-wide state, which every frame sees as it is now.
            for reg in program.image.note().reserved.iter() {
                registers[reg.index()] = Some(cpu.value(reg));
            }
            let mut frames = at(program, pc, registers);
            for frame in &mut frames {
                if !is_stale && !call.has_tail_called {
                    frame.entry_registers = at_entry;
                }
                (frame.entry, frame.address, frame.depth) =
                    (Some(call.entry), Some(call.sp()), depth);
            }
            // A routine that is reached only through a pointer is not known as one before the run.
            let routine = program.info.symbols.routine(pc);
            if routine.is_none_or(|it| it.address < call.entry && call.entry <= pc)
                && program.info.function(pc).is_none()
                && let Some(label) = program.info.symbols.label(call.entry)
            {
                frames[0].name = label;
            }
            frames
        })
    }

    /// The registers of the caller of `call`, as its callee at `pc` has them saved now.
    fn unwound(self, pc: Address, registers: &Registers, call: &Call) -> Registers {
        let read_word = |address| self.memory.read_uint(address, self.cpu.xlen().bytes()).ok();
        let mut caller =
            self.program.info.unwind(pc, registers, read_word).map_or(NO_REGISTERS, |it| it.1);
        caller[Reg::SP.index()] = Some(call.sp().into());
        caller
    }

    /// The frame of `outer` whose variables `inner`, a function nested in it, can see.
    ///
    /// Where functions are not values, that is the nearest caller that is not itself nested in
    /// `outer`. A tail call may have taken that frame away.
    pub fn enclosing_frame(self, inner: &Frame, outer: &str) -> Option<Frame> {
        let is_nested = |name: &str| name.strip_prefix(outer).is_some_and(|it| it.starts_with('.'));
        let was_called_as_nested = |frame: &Frame| {
            let called = frame.entry.and_then(|entry| self.program.info.function_name(entry));
            frame.inlined.is_some() || called.is_some_and(is_nested)
        };
        let is_inner =
            |it: &Frame| (it.depth, it.inlined, it.pc) == (inner.depth, inner.inlined, inner.pc);
        let mut callers = self.frames().skip_while(|frame| !is_inner(frame));
        let first_other = callers.find(|it| !(is_nested(&it.name) && was_called_as_nested(it)));
        first_other.filter(|frame| frame.name == outer)
    }
}

/// The calls that led to `cpu.pc` by call-frame information, innermost first, and whether they
/// reach the program's start.
pub(crate) fn unwind(program: &Program, cpu: &Cpu, memory: &Memory) -> (Vec<Address>, bool) {
    /// Damaged information could lead the walk through all of memory.
    const MAX_CALLERS: usize = 1 << 20;
    let (info, mut pc, mut registers) = (&program.info, cpu.pc, cpu.registers().map(Some));
    let read_word = |address| memory.read_uint(address, cpu.xlen().bytes()).ok();
    let mut callers = Vec::new();
    while !is_outermost(program, pc)
        && callers.len() < MAX_CALLERS
        && let Some((address, caller)) = info.unwind(pc, &registers, read_word)
        // Only the innermost function can be without a frame.
        && (callers.is_empty() || Some(address.into()) > registers[Reg::SP.index()])
        && let Some(link) = caller[Reg::RA.index()].and_then(|link| cpu.address(link))
        && let Some(site) = info.decoder.call_before(memory, link)
    {
        callers.push(site);
        (pc, registers) = (site, caller);
    }
    (callers, is_outermost(program, pc))
}

fn is_outermost(program: &Program, pc: Address) -> bool {
    let entry = program.info.symbols.routine(pc).map(|routine| routine.address);
    ["_start", "__rvkit_entry", "__rvkit_start"]
        .iter()
        .any(|name| entry.is_some() && program.info.symbols.address(name) == entry)
}

/// The function at `pc`, preceded by those inlined into it there.
pub(crate) fn at(program: &Program, pc: Address, registers: Registers) -> Vec<Frame> {
    let info = &program.info;
    let frame = |name: &str, place, inlined| Frame {
        name: name.to_owned(),
        pc,
        place,
        registers,
        entry_registers: NO_REGISTERS,
        entry: None,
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
