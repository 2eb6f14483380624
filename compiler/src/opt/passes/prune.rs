//! Removes the functions, methods, data, globals and routines that the entry cannot reach, and
//! devirtualises a method that has one implementation left.
//!
//! A method is reached when its table is and some reached code loads its class: Bacon and
//! Sweeney's rapid type analysis.
//!
//! ```text
//! m = load %area descriptor[8]    =>    call_indirect @Circle.area(p)
//! call_indirect m(p)
//! ```

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashSet;

use crate::ir::{
    Callee, ClassId, Constant, DataId, FuncId, GlobalId, Item, Linkage, Module, Op, RoutineId,
    Symbol, Table, Type, retain,
};
use crate::opt::analysis::calls::{instructions, symbols};
use crate::opt::edit::{Replacements, clear_unreachable};
use crate::opt::{Options, Scope};

pub const PASS: Scope = Scope::Module(run);

fn run(module: &mut Module, _: &Options) {
    let Some(entry) = module.entry else { return };
    for function in module.functions.values_mut() {
        clear_unreachable(function, &function.cfg());
    }
    let reached = Reached::from(module, entry);
    devirtualise(module, &reached);
    keep_names(module, entry, &reached);
    compact(module, &reached);
}

#[derive(Default)]
struct Reached {
    symbols: FxHashSet<Symbol>,
    globals: SecondaryMap<GlobalId, bool>,
    routines: SecondaryMap<RoutineId, bool>,
    loaded: SecondaryMap<ClassId, bool>,
    /// The implementations in reached tables.
    methods: SecondaryMap<ClassId, Vec<FuncId>>,
    pending: Vec<Symbol>,
}

impl Reached {
    fn from(module: &Module, entry: FuncId) -> Reached {
        let mut reached = Reached::default();
        let exported = module.data.iter().filter(|(_, data)| data.linkage == Linkage::Exported);
        reached.pending.extend(exported.map(|(id, _)| Symbol::Data(id)));
        reached.pending.push(Symbol::Function(entry));
        while let Some(symbol) = reached.pending.pop() {
            match symbol {
                _ if !reached.symbols.insert(symbol) => {}
                Symbol::Function(function) => reached.scan_function(module, function),
                Symbol::Data(data) => reached.scan_data(module, data),
            }
        }
        reached
    }

    fn scan_function(&mut self, module: &Module, id: FuncId) {
        let function = &module[id];
        self.pending.extend(symbols(function));
        for inst in instructions(function) {
            match function[inst].op {
                Op::Call(Callee::Function(callee)) => self.pending.push(Symbol::Function(callee)),
                Op::Call(Callee::Routine(routine)) | Op::Alloc(routine) | Op::Check(routine) => {
                    self.routines[routine] = true;
                    self.pending.extend(module[routine].identity_on.map(Symbol::Data));
                }
                Op::Row(table) => self.pending.push(Symbol::Data(table.data)),
                Op::Get(global) | Op::Set(global) => {
                    self.globals[global] = true;
                    self.scan_constant(module[global].initial);
                }
                Op::Load(access) if !std::mem::replace(&mut self.loaded[access.class], true) => {
                    self.pending
                        .extend(self.methods[access.class].iter().map(|&f| Symbol::Function(f)));
                }
                _ => {}
            }
        }
    }

    fn scan_data(&mut self, module: &Module, id: DataId) {
        for item in &module[id].items {
            match *item {
                Item::Word(constant) => self.scan_constant(constant),
                Item::Method(function, class) => {
                    self.methods[class].push(function);
                    self.pending.extend(self.loaded[class].then_some(Symbol::Function(function)));
                }
                Item::Bytes(_) | Item::Zeros(_) => {}
            }
        }
    }

    fn scan_constant(&mut self, constant: Constant) {
        if let Constant::Address(symbol, _) = constant {
            self.pending.push(symbol);
        }
    }
}

fn devirtualise(module: &mut Module, reached: &Reached) {
    let mut only = SecondaryMap::<ClassId, Option<FuncId>>::new();
    for (class, methods) in reached.methods.iter() {
        only[class] = methods.first().copied().filter(|&first| methods.iter().all(|&m| m == first));
    }
    if only.values().all(Option::is_none) {
        return;
    }
    for function in module.functions.values_mut() {
        let known = instructions(function).filter_map(|inst| match function[inst].op {
            Op::Load(access) => Some((inst, only[access.class]?)),
            _ => None,
        });
        let mut replacements = Replacements::default();
        for (load, method) in known.collect::<Vec<_>>() {
            let address = function.constant(Op::Address(Symbol::Function(method), 0), Type::Ref);
            replacements.insert(load, address);
        }
        replacements.apply(function);
    }
}

/// Lets the debugger say that a variable is optimized out, and not that there is none.
fn keep_names(module: &mut Module, entry: FuncId, reached: &Reached) {
    let globals = module.globals.iter_mut().filter(|&(id, _)| !reached.globals[id]);
    let data =
        module.data.iter_mut().filter(|&(id, _)| !reached.symbols.contains(&Symbol::Data(id)));
    let variables = globals
        .map(|(_, global)| &mut global.variable)
        .chain(data.map(|(_, data)| &mut data.variable));
    module.functions[entry].variables.extend(variables.filter_map(Option::take));
}

fn compact(module: &mut Module, reached: &Reached) {
    let functions =
        retain(&mut module.functions, |id| reached.symbols.contains(&Symbol::Function(id)));
    let data = retain(&mut module.data, |id| reached.symbols.contains(&Symbol::Data(id)));
    let globals = retain(&mut module.globals, |id| reached.globals[id]);
    let routines = retain(&mut module.routines, |id| reached.routines[id]);
    let symbol = |symbol| match symbol {
        Symbol::Function(id) => functions[id].map(Symbol::Function),
        Symbol::Data(id) => data[id].map(Symbol::Data),
    };
    let renumber = |constant: &mut Constant| {
        if let Constant::Address(target, _) = constant {
            *target = symbol(*target).expect("what is reached reaches its symbols");
        }
    };

    module.entry = module.entry.and_then(|entry| functions[entry]);
    module.globals.values_mut().for_each(|global| renumber(&mut global.initial));
    for routine in module.routines.values_mut() {
        routine.identity_on = routine.identity_on.and_then(|table| data[table]);
    }
    for item in module.data.values_mut().flat_map(|data| &mut data.items) {
        match *item {
            Item::Word(ref mut constant) => renumber(constant),
            Item::Method(function, class) => {
                let method = functions[function].filter(|_| reached.loaded[class]);
                *item = method.map_or(Item::Zeros(4), |method| Item::Method(method, class));
            }
            Item::Bytes(_) | Item::Zeros(_) => {}
        }
    }
    if is_whole(&functions) && is_whole(&data) && is_whole(&globals) && is_whole(&routines) {
        return;
    }
    for function in module.functions.values_mut() {
        function.map_ops(|op| {
            Some(match op {
                Op::Address(target, offset) => Op::Address(symbol(target)?, offset),
                Op::Row(table) => Op::Row(Table { data: data[table.data]?, ..table }),
                Op::Get(id) => Op::Get(globals[id]?),
                Op::Set(id) => Op::Set(globals[id]?),
                Op::Call(Callee::Function(id)) => Op::Call(Callee::Function(functions[id]?)),
                Op::Call(Callee::Routine(id)) => Op::Call(Callee::Routine(routines[id]?)),
                Op::Alloc(id) => Op::Alloc(routines[id]?),
                Op::Check(id) => Op::Check(routines[id]?),
                _ => op,
            })
        });
    }
}

fn is_whole<K: EntityRef>(new_keys: &PrimaryMap<K, Option<K>>) -> bool {
    new_keys.values().all(Option::is_some)
}
