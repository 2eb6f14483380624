//! What each instruction and function may read, write and otherwise do.

use std::ops::BitOrAssign;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::alias::object;
use super::calls::CallGraph;
use crate::ir::{
    Callee, ClassId, FuncId, Function, GlobalId, Loop, Loops, Module, Mutability, Op, RoutineId,
    Value,
};

/// A set of alias classes and globals. In a large module several share a bit, which only makes
/// the set larger.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LocationSet {
    classes: u128,
    globals: u128,
}

impl LocationSet {
    const ALL: LocationSet = LocationSet { classes: u128::MAX, globals: u128::MAX };

    /// The memory of one class.
    pub fn class(class: ClassId) -> LocationSet {
        LocationSet { classes: 1 << (class.index() % u128::BITS as usize), globals: 0 }
    }

    /// One global.
    pub fn global(global: GlobalId) -> LocationSet {
        LocationSet { classes: 0, globals: 1 << (global.index() % u128::BITS as usize) }
    }

    /// Whether the sets have anything in common.
    pub fn overlaps(self, other: LocationSet) -> bool {
        self.classes & other.classes | self.globals & other.globals != 0
    }

    /// Whether the set is empty.
    pub fn is_empty(self) -> bool {
        self == LocationSet::default()
    }
}

impl BitOrAssign for LocationSet {
    fn bitor_assign(&mut self, other: LocationSet) {
        self.classes |= other.classes;
        self.globals |= other.globals;
    }
}

/// What running some code may do besides giving a value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    /// Immutable memory is left out.
    pub reads: LocationSet,
    pub writes: LocationSet,
    pub allocates: bool,
    /// Input or output.
    pub is_observable: bool,
    /// It may end the program, or never finish.
    pub may_stop: bool,
}

impl Footprint {
    const WORST: Footprint = Footprint {
        reads: LocationSet::ALL,
        writes: LocationSet::ALL,
        allocates: true,
        is_observable: true,
        may_stop: true,
    };

    /// Whether it can be dropped when its result is unused.
    pub fn is_removable(&self) -> bool {
        self.writes.is_empty() && !self.is_observable && !self.may_stop
    }

    /// Whether running it again with the same operands gives the same and changes nothing.
    pub fn is_repeatable(&self) -> bool {
        self.reads.is_empty() && self.writes.is_empty() && !self.is_observable && !self.allocates
    }
}

impl BitOrAssign for Footprint {
    fn bitor_assign(&mut self, other: Footprint) {
        self.reads |= other.reads;
        self.writes |= other.writes;
        self.allocates |= other.allocates;
        self.is_observable |= other.is_observable;
        self.may_stop |= other.may_stop;
    }
}

/// The footprint of every function of a module. It stays true while passes keep their meaning.
pub struct Footprints {
    functions: SecondaryMap<FuncId, Footprint>,
    indirect: Footprint,
    shared: LocationSet,
}

impl Footprints {
    /// Takes no time, but assumes the worst of every function.
    pub fn of_routines(module: &Module) -> Footprints {
        let mut shared = LocationSet::default();
        for (id, class) in module.classes.iter() {
            if class.mutability == Mutability::Shared {
                shared |= LocationSet::class(id);
            }
        }
        let functions = SecondaryMap::with_default(Footprint::WORST);
        Footprints { functions, indirect: Footprint::WORST, shared }
    }

    /// Analyses `module`.
    pub fn new(module: &Module) -> Footprints {
        let (functions, indirect) = Default::default();
        let mut all = Footprints { functions, indirect, ..Footprints::of_routines(module) };
        let calls = CallGraph::visiting(module, |id, inst| {
            let function = &module[id];
            let is_idle = matches!(function[inst].op, Op::Binary(_) | Op::Bind(_));
            if !is_idle && !is_private(function, inst) {
                let footprint = all.of(module, function, inst);
                all.functions[id] |= footprint;
            }
        });
        for group in calls.all_groups() {
            let mut total = Footprint { may_stop: group.is_recursive, ..Footprint::default() };
            for &id in &group.members {
                total |= all.functions[id];
                calls.callees(id).iter().for_each(|&callee| total |= all.functions[callee]);
                if calls.calls_indirectly(id) {
                    total |= all.indirect;
                }
                total.may_stop = total.may_stop || module[id].cfg().has_cycle();
            }
            for &id in &group.members {
                all.functions[id] = total;
                if calls.is_address_taken(id) {
                    all.indirect |= total;
                }
            }
        }
        all
    }

    /// Whether a call of `function` can be dropped or shared.
    pub fn is_pure(&self, function: FuncId) -> bool {
        self.functions[function].is_removable() || self.functions[function].is_repeatable()
    }

    /// The footprint of an instruction.
    pub fn of(&self, module: &Module, function: &Function, inst: Value) -> Footprint {
        let none = Footprint::default();
        match function[inst].op {
            Op::Load(access) if module[access.class].mutability == Mutability::Immutable => none,
            Op::Load(access) => Footprint { reads: LocationSet::class(access.class), ..none },
            Op::Store(access) => Footprint { writes: LocationSet::class(access.class), ..none },
            Op::Get(global) => Footprint { reads: LocationSet::global(global), ..none },
            Op::Set(global) => Footprint { writes: LocationSet::global(global), ..none },
            Op::Call(Callee::Function(callee)) => self.functions[callee],
            Op::Call(Callee::Indirect) => self.indirect,
            Op::Call(Callee::Routine(routine)) => self.of_routine(module, routine),
            Op::Alloc(_) => Footprint { allocates: true, ..none },
            Op::Check(_) => Footprint { may_stop: true, ..none },
            Op::Const(_) | Op::Address(..) | Op::SlotAddress(_) | Op::Param => none,
            Op::Binary(_) | Op::Row(_) | Op::Bind(_) => none,
        }
    }

    /// What each loop may write, but for the objects that it allocates itself.
    pub fn written_in_loops(
        &self,
        module: &Module,
        function: &Function,
        loops: &Loops,
    ) -> SecondaryMap<Loop, LocationSet> {
        let mut written = SecondaryMap::<Loop, LocationSet>::new();
        let mut allocated_in = FxHashMap::default();
        for (id, data) in loops.iter() {
            let own_blocks =
                data.blocks.iter().filter(|&&block| loops.innermost(block) == Some(id));
            for &inst in own_blocks.flat_map(|&block| &function[block].insts) {
                let args = &function[inst].args;
                match function[inst].op {
                    Op::Alloc(_) => drop(allocated_in.insert(inst, id)),
                    Op::Store(_) if allocated_in.get(&object(function, args[0])) == Some(&id) => {}
                    _ => written[id] |= self.of(module, function, inst).writes,
                }
            }
            if let Some(parent) = data.parent {
                let inner = written[id];
                written[parent] |= inner;
            }
        }
        written
    }

    fn of_routine(&self, module: &Module, routine: RoutineId) -> Footprint {
        let effects = module[routine].effects;
        let shared_if = |touches| if touches { self.shared } else { LocationSet::default() };
        Footprint {
            reads: shared_if(effects.reads),
            writes: shared_if(effects.writes),
            allocates: effects.allocates,
            is_observable: effects.observable,
            may_stop: effects.observable || effects.diverges,
        }
    }
}

/// Whether `inst` touches only memory that did not exist when its function was called.
fn is_private(function: &Function, inst: Value) -> bool {
    let is_new = |address| {
        matches!(function[object(function, address)].op, Op::Alloc(_) | Op::SlotAddress(_))
    };
    matches!(function[inst].op, Op::Load(_) | Op::Store(_)) && is_new(function[inst].args[0])
}
