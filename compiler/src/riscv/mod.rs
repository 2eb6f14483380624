//! The RISC-V back end: from the optimizer's IR to the assembler's items.
//!
//! Callees are compiled before their callers, so that a caller knows which registers a call spares.
//! Functions that do not wait for each other are compiled at once.

mod abi;
mod data;
mod dwarf;
mod emit;
mod frame;
mod labels;
mod names;
mod new_objects;
mod op;
mod outline;
pub mod patterns;
mod reach;
mod roots;
mod schedule;
mod select;

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rvkit_asm::items::{Address, Item, Section, SectionKind};
use rvkit_isa::{self as isa, Note};
use rvkit_source::{FileId, SourceMap};

use self::data::References;
use self::emit::{StackMaps, Text};
use self::frame::Frame;
use self::names::Names;
use self::op::{Base, Op};
use self::roots::Roots;
use crate::backend::stack_maps::{self, LocalAccess};
use crate::backend::{self, BlockId, Cfg, Exit, Function, Goal, Kind, RegSet, layout};
use crate::ir::{self, FuncId, Module};
use crate::opt::calls::CallGraph;
use crate::opt::{self, Level};
use crate::parallel;
use crate::pipeline::Language;

/// The optional operations that this back end has.
pub const fn target(arch: isa::Arch) -> opt::Target {
    let vectors = arch.has(isa::Extension::Zve32x);
    opt::Target { multiply_high: true, jump_tables: true, vectors }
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
    /// Whether to write stack maps, as the garbage collector will be linked.
    pub stack_maps: bool,
    /// Whether a person will read the code. It then quotes its source lines, and has no unused
    /// label.
    pub for_reading: bool,
}

/// A compiled module.
#[derive(Clone, Debug)]
pub struct Program {
    pub items: Vec<Item>,
    /// What the compiler knows for the ELF note. The dialect and the target are left to the caller.
    pub note: Note,
}

/// Compiles `module`, which [`opt::optimize`] has lowered for [`target`].
pub fn compile(module: &mut Module, sources: &SourceMap, options: &Options) -> Program {
    let roots = if options.stack_maps { roots::prepare(module) } else { SecondaryMap::new() };
    let module = &*module;
    let mut unit = Unit {
        module,
        sources,
        options,
        names: Names::new(module),
        files: if options.debug.is_some() { source_files(module) } else { Vec::new() },
        clobbers: SecondaryMap::with_default(abi::CALLER_SAVED),
        reserved: reserved_registers(module),
        roots,
    };
    let (mut texts, mut references) = (Vec::new(), References::default());
    for layer in CallGraph::new(module).layers() {
        for done in parallel::map(layer, |&id| module[id].values.len(), |id| unit.compile(id)) {
            let id = done.text.subprogram.id;
            unit.clobbers[id] = done.clobbers;
            references.append(done.references);
            texts.push(done.text);
        }
    }
    Program { items: unit.join(texts, &references), note: unit.note() }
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
    sources: &'a SourceMap,
    options: &'a Options,
    names: Names,
    /// The files of the line table, in order.
    files: Vec<FileId>,
    /// What each function overwrites: all that it may, until it has been compiled.
    clobbers: SecondaryMap<FuncId, RegSet>,
    /// The registers that hold program-wide state.
    reserved: isa::RegSet,
    roots: SecondaryMap<FuncId, Roots>,
}

/// A function whose registers are allocated and whose frame is built.
struct Code {
    id: FuncId,
    function: Function<Op>,
    frame: Frame,
    order: Vec<BlockId>,
}

/// A function's text, and what the rest of the module needs to know of it.
struct Compiled {
    text: Text,
    references: References,
    /// What a call of it overwrites.
    clobbers: RegSet,
}

impl Unit<'_> {
    fn compile(&self, id: FuncId) -> Compiled {
        let goal = self.options.goal();
        let mut function = select::function(self, id);
        new_objects::delay_addresses(&mut function);
        let returns = abi::returns(self.module, id);
        let schedules = goal == Goal::Speed && self.options.runs("schedule");
        let schedule = |function: &mut Function<Op>, cfg: &Cfg| {
            if schedules {
                schedule::before_allocation(function, cfg);
            }
        };
        let machine = abi::machine(returns, self.reserved);
        backend::allocate_scheduled(&mut function, &machine, goal, schedule);
        self.record_stack_maps(id, &mut function);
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
        // On the way to the program's end, only the collector reads the callers' registers.
        let observed = function.blocks.iter().filter(|block| {
            block.exit != Exit::Stop || block.insts.iter().any(|inst| inst.safepoint.is_some())
        });
        let insts = observed.flat_map(|block| &block.insts);
        let written = insts.fold(RegSet::EMPTY, |all, inst| all | inst.writes());
        let references = References::of(&function);
        let text = emit::function(self, Code { id, function, frame, order });
        Compiled { text, references, clobbers: written & abi::CALLER_SAVED }
    }

    fn record_stack_maps(&self, id: FuncId, function: &mut Function<Op>) {
        let locals = &self.roots[id].locals;
        stack_maps::record(function, |op| match *op {
            Op::Memory(op, Base::Slot(slot), offset, _) => {
                locals.access((slot, offset), op.class() == isa::Class::Store)
            }
            Op::KeepAlive(slot) => Some(LocalAccess::Read(locals.in_slot(slot))),
            _ => None,
        });
        for block in &mut function.blocks {
            block.insts.retain(|inst| !matches!(inst.kind, Kind::Op(Op::KeepAlive(_))));
        }
    }

    fn note(&self) -> Note {
        let errors = self.module.routines.values().filter(|routine| routine.effects.diverges);
        let with_cause =
            |it: &ir::Routine| Some((it.name.clone(), rvkit_runtime::cause(&it.name)?));
        let allocates = allocates(self.module);
        let allocators = [abi::ALLOCATOR].into_iter().chain(abi::INNER_ALLOCATORS);
        let collects = allocates && self.options.stack_maps;
        Note {
            reserved: self.reserved,
            error_routines: errors.clone().map(|routine| routine.name.clone()).collect(),
            error_causes: errors.filter_map(with_cause).collect(),
            allocators: allocators.filter(|_| allocates).map(str::to_owned).collect(),
            heap_pointer: allocates.then_some(abi::HEAP_POINTER),
            collector: collects.then(|| abi::COLLECTOR.to_owned()),
            mover: collects.then(|| abi::MOVER.to_owned()),
            ..Note::default()
        }
    }

    /// The whole program: the functions, the entry first, and then data and debug information.
    fn join(&self, mut texts: Vec<Text>, references: &References) -> Vec<Item> {
        let Unit { module, sources, options, ref names, ref files, .. } = *self;
        let is_entry = |text: &Text| Some(text.subprogram.id) == module.entry;
        texts.sort_by_key(|text| (!is_entry(text), text.subprogram.id));
        let near = data::near_gp(module, references);
        // The collector's start-up code sets `gp` itself.
        if let Some(entry) = texts.first_mut().filter(|text| is_entry(text) && !options.stack_maps)
            && (options.level != Level::Size || references.is_gp_worth_setting(&near))
        {
            let address = Address::new("__global_pointer$", 0);
            entry.items.insert(entry.start, Item::La { rd: isa::Reg::GP, address });
        }

        let mut items = Vec::with_capacity(texts.iter().map(|text| 2 * text.items.len()).sum());
        items.push(Item::Section(Section::text(".text")));
        for (number, &file) in (1..).zip(files) {
            items.push(Item::File { number, path: sources[file].path().to_string_lossy().into() });
        }
        let (mut tables, mut operands, mut subprograms) = (Vec::new(), Vec::new(), Vec::new());
        let mut stack_maps = StackMaps::default();
        for mut text in texts {
            stack_maps.append(text.stack_maps);
            items.append(&mut text.items);
            tables.append(&mut text.tables);
            operands.append(&mut text.operands);
            subprograms.push(text.subprogram);
        }
        let is_far = reach::lengthen(&mut items, "program", |target| !target.starts_with(".L"));
        if options.goal() == Goal::Size && options.runs("outline") && !is_far {
            items = outline::run(items, &tables, names.routines());
        }

        data::write(module, names, &near, &mut items);
        if !tables.is_empty() {
            items.push(Item::Section(Section::new(".rodata", SectionKind::ReadOnly)));
            items.push(Item::Align(abi::WORD as u32));
            items.append(&mut tables);
        }
        if options.stack_maps {
            stack_maps.write(module, names, &mut items);
        }
        if let Some(language) = options.debug.filter(|_| !files.is_empty()) {
            let unit = dwarf::Unit { module, sources, language, names, files };
            unit.describe(&subprograms, &mut items);
            emit::operands::write(operands, &mut items);
        }
        if options.for_reading {
            labels::remove_unused(&mut items);
        }
        items
    }
}

/// The files in which the functions are written.
fn source_files(module: &Module) -> Vec<FileId> {
    let file = |function: &ir::Function| {
        let first_site = || function.values.values().find_map(|inst| Some(inst.span?.span));
        Some(function.span.or_else(first_site)?.file)
    };
    IndexSet::<FileId>::from_iter(module.functions.values().filter_map(file)).into_iter().collect()
}

fn allocates(module: &Module) -> bool {
    module.routines.values().any(|routine| routine.effects.allocates)
}

fn reserved_registers(module: &Module) -> isa::RegSet {
    let limit = allocates(module).then_some(abi::HEAP_LIMIT);
    [isa::Reg::GP, abi::HEAP_POINTER].into_iter().chain(limit).collect()
}
