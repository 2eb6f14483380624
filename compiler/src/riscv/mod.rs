//! The RISC-V back end: from the optimizer's IR to the assembler's items.
//!
//! Callees are compiled before their callers, so that a caller knows which registers a call spares.

mod abi;
mod data;
mod dwarf;
mod emit;
mod frame;
mod names;
mod op;
mod outline;
pub mod patterns;
mod roots;
mod schedule;
mod select;

use cranelift_entity::SecondaryMap;
use rvkit_asm::items::Item;
use rvkit_asm::source::SourceMap;
use rvkit_isa::Note;

use self::frame::Frame;
use self::op::Op;
use self::roots::Roots;
use crate::backend::{self, BlockId, Cfg, Exit, Function, Goal, RegSet, layout};
use crate::ir::{FuncId, Module};
use crate::opt::calls::CallGraph;
use crate::opt::{self, Level};
use crate::parallel;
use crate::pipeline::Language;

/// The optional operations that this back end has.
pub const fn target(march: rvkit_isa::March) -> opt::Target {
    opt::Target { multiply_high: true, jump_tables: true, vectors: march.has_vectors() }
}

/// The steps that [`Options::disabled`] may name.
pub const OPTIONAL_STEPS: &[&str] = &["schedule", "tail-calls", "merge-tails", "outline"];

/// How to generate code.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub level: Level,
    /// The language to name in debug information. Without one there is none, and no line table.
    pub debug: Option<Language>,
    /// Names of steps to leave out. Those that are not in [`OPTIONAL_STEPS`] are ignored.
    pub disabled: Vec<String>,
}

/// A compiled module.
#[derive(Clone, Debug)]
pub struct Program {
    pub items: Vec<Item>,
    /// What the compiler knows for the ELF note. The dialect and the target are left to the caller.
    pub note: Note,
}

/// Compiles `module`, which [`opt::optimize`] has lowered for [`target`].
pub fn compile(module: &Module, sources: &SourceMap, options: &Options) -> Program {
    let clobbers = SecondaryMap::with_default(abi::CALLER_SAVED);
    let mut unit = Unit { module, options, clobbers, roots: Roots::new(module) };
    let mut functions = Vec::new();
    for layer in CallGraph::new(module).layers() {
        for code in parallel::map(layer, |&id| module[id].values.len(), |id| unit.compile(id)) {
            unit.clobbers[code.id] = code.clobbers;
            unit.roots.record(code.id, &code.function);
            functions.push(code);
        }
    }
    functions.sort_by_key(|code| (Some(code.id) != module.entry, code.id));
    Program { items: emit::module(module, sources, options, &functions), note: note(module) }
}

impl Options {
    fn goal(&self) -> Goal {
        if self.level == Level::Size { Goal::Size } else { Goal::Speed }
    }

    /// Whether one of [`OPTIONAL_STEPS`] is to run.
    fn runs(&self, step: &str) -> bool {
        debug_assert!(OPTIONAL_STEPS.contains(&step));
        self.level != Level::None && !self.disabled.iter().any(|name| name == step)
    }
}

/// The module, and what is known of it so far.
struct Unit<'a> {
    module: &'a Module,
    options: &'a Options,
    /// What each function overwrites: all that it may, until it has been compiled.
    clobbers: SecondaryMap<FuncId, RegSet>,
    roots: Roots<'a>,
}

/// A function whose registers are allocated and whose frame is built.
struct Code {
    id: FuncId,
    function: Function<Op>,
    frame: Frame,
    order: Vec<BlockId>,
    /// What a call of it overwrites.
    clobbers: RegSet,
}

impl Unit<'_> {
    fn compile(&self, id: FuncId) -> Code {
        let goal = self.options.goal();
        let mut function = select::function(self, id);
        let returns = abi::returns(self.module, id);
        let schedules = goal == Goal::Speed && self.options.runs("schedule");
        let schedule = |function: &mut Function<Op>, cfg: &Cfg| {
            if schedules {
schedule::before_allocation(function, cfg);
}
        };
        backend::allocate_scheduled(&mut function, &abi::machine(returns), goal, schedule);
        self.roots.scrub(id, &mut function);
        // With a frame from the first instruction, a debugger finds every variable at every line.
        let wrapping = if self.options.level == Level::Speed { Goal::Speed } else { Goal::Size };
        let frame = frame::build(&mut function, &self.module[id], returns, wrapping);
        if schedules {
            schedule::within_blocks(&mut function);
        }
        if goal == Goal::Size && self.options.runs("merge-tails") {
            backend::tails::merge(&mut function);
        }
        let order = layout::order(&mut function, goal);
        let returning = function.blocks.iter().filter(|block| block.exit != Exit::Stop);
        let insts = returning.flat_map(|block| &block.insts);
        let written = insts.fold(RegSet::EMPTY, |all, inst| all | inst.writes());
        Code { id, function, frame, order, clobbers: written & abi::CALLER_SAVED }
    }
}

fn note(module: &Module) -> Note {
    let errors = module.routines.values().filter(|routine| routine.effects.diverges);
    let allocates = module.routines.values().any(|routine| routine.effects.allocates);
    Note {
        reserved: [rvkit_isa::Reg::GP, abi::HEAP_POINTER].into_iter().collect(),
        error_routines: errors.map(|routine| routine.name.clone()).collect(),
        allocators: allocates.then(|| abi::ALLOCATOR.to_owned()).into_iter().collect(),
        heap_pointer: allocates.then_some(abi::HEAP_POINTER),
        ..Note::default()
    }
}
