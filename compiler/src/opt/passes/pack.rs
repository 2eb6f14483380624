//! Packs straight-line code: stores to neighbouring elements, of values that are computed alike,
//! become one vector store (Larsen and Amarasinghe, "Exploiting Superword Level Parallelism").
//!
//! The whole pack runs where its last store was. A check in between may then fail before the
//! earlier stores are made, which a program that is ending cannot tell.
//!
//! ```text
//! store a[8], (add (load b[8]), 1)            vle32.v  v8, b + 8
//! store a[12], (add (load b[12]), 1)    =>    vadd.vi  v8, v8, 1
//! ...                                         vse32.v  v8, a + 8
//! ```

use std::mem::take;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_isa::semantics::{Binary, Domain};

use crate::ir::{BinOp, Block, ClassId, Function, Module, Op, Type, Value};
use crate::opt::edit::Appender;
use crate::opt::vector::{
    Affine, Distance, ELEMENT_BYTES, Expr, Intrinsics, Kernel, Lanes, Node, Registers, is_element,
};
use crate::opt::{Options, Scope};

/// The sizes of pack to try. The largest group of registers has 8 lanes on every machine.
const PACK_SIZES: std::ops::RangeInclusive<usize> = 3..=8;
/// How many instructions a pack may be spread over, and how deep its expressions may be.
const MAX_SPREAD: usize = 400;
const MAX_DEPTH: usize = 8;

pub const PASS: Scope = Scope::Module(run);

fn run(module: &mut Module, _: &Options) {
    Intrinsics::each_function(module, |function, intrinsics| {
        let cfg = function.cfg();
        let uses = function.use_counts(cfg.order());
        for &block in cfg.order() {
            pack_block(function, intrinsics, block, &|value| uses[value] == 1);
        }
    });
}

/// A load or a store of an element.
#[derive(Clone)]
struct Access {
    position: usize,
    address: Affine,
    class: ClassId,
    is_store: bool,
}

/// A block, as it was before any packing.
struct Code<'a> {
    insts: Vec<Value>,
    accesses: IndexMap<Value, Access>,
    is_used_once: &'a dyn Fn(Value) -> bool,
}

fn pack_block(
    function: &mut Function,
    intrinsics: &mut Intrinsics<'_>,
    block: Block,
    is_used_once: &dyn Fn(Value) -> bool,
) {
    let insts = take(&mut function[block].insts);
    let mut accesses = IndexMap::new();
    for (position, &inst) in insts.iter().enumerate() {
        if let op @ (Op::Load(access) | Op::Store(access)) = function[inst].op
            && is_element(intrinsics.module, access)
        {
            let address = Affine::of(function, function[inst].args[0]).offset(access.offset);
            let is_store = matches!(op, Op::Store(_));
            accesses.insert(inst, Access { position, address, class: access.class, is_store });
        }
    }
    let code = Code { insts, accesses, is_used_once };
    let stores = || code.accesses.iter().filter(|(_, access)| access.is_store);
    let by_address: FxHashMap<&Affine, Value> =
        stores().map(|(&inst, it)| (&it.address, inst)).collect();

    let mut packs = FxHashMap::default();
    let mut packed = FxHashSet::default();
    let mut free_from = 0;
    for (&first, access) in stores() {
        let above = |lane: i32| {
            by_address.get(&access.address.clone().offset(lane * ELEMENT_BYTES)).copied()
        };
        let run: Vec<Value> =
            [first].into_iter().chain((1..*PACK_SIZES.end() as i32).map_while(above)).collect();
        let plan =
            |size| Pack::plan(function, &code, run.get(..size)?, free_from).map(|it| (size, it));
        if let Some((size, pack)) = PACK_SIZES.rev().find_map(plan) {
            packed.extend(run[..size].iter().copied());
            free_from = pack.end + 1;
            packs.insert(pack.end, pack);
        }
    }
    for (position, &inst) in code.insts.iter().enumerate() {
        if let Some(Pack { prelude, lanes, registers, .. }) = packs.remove(&position) {
            function[block].insts.extend(prelude);
            let (count, span) = (function.int(lanes as i32), function[inst].span);
            let mut at = Appender { function, block, span };
            registers.set_length(intrinsics, &mut at, count);
            registers.write(intrinsics, &mut at);
        } else if !packed.contains(&inst) {
            function[block].insts.push(inst);
        }
    }
}

struct Pack {
    /// The position of its last store.
    end: usize,
    /// The instructions that compute its addresses.
    prelude: Vec<Value>,
    lanes: usize,
    registers: Registers,
}

impl Pack {
    /// The pack for `stores`, if it is right, saves instructions, and starts at `free_from` or
    /// later.
    fn plan(
        function: &mut Function,
        code: &Code<'_>,
        stores: &[Value],
        free_from: usize,
    ) -> Option<Pack> {
        let (prelude, lanes, loads) = Default::default();
        let mut zip = Zip { function, code, prelude, lanes, loads, saved: stores.len() };
        let data: Vec<Value> = stores.iter().map(|&store| zip.function[store].args[1]).collect();
        let node = zip.node(&data, MAX_DEPTH)?;
        let address = zip.address(stores[0]);
        let Zip { function, prelude, mut lanes, loads, saved, .. } = zip;

        let members = || stores.iter().chain(&loads).map(|inst| code.accesses[inst].position);
        let (start, end) = (members().min()?, members().max()?);
        if start < free_from || end - start > MAX_SPREAD {
            return None;
        }
        for inst in &code.insts[start..=end] {
            let is_member = stores.contains(inst);
            match (code.accesses.get(inst), function[*inst].op) {
                (Some(other), _) => {
                    // The whole pack runs at its last store. Its loads must be able to move down
                    // past every
                    // store on the way, and its stores past every access but the pack's own.
                    let sinking =
                        loads.iter().filter(|_| other.is_store && !is_member).chain(stores);
                    let mut passing = sinking
                        .map(|it| &code.accesses[it])
                        .filter(|it| it.position < other.position);
                    let is_reordered = !(is_member && other.is_store);
                    if is_reordered && passing.any(|it| may_overlap(function, it, other)) {
                        return None;
                    }
                }
                (None, Op::Call(_) | Op::Alloc(_)) => return None,
                _ => {}
            }
        }

        let kernel = Kernel::select(&mut lanes, &[], &[(address, node)])?;
        let registers =
            Registers::allocate(&kernel).filter(|it| it.guaranteed_lanes() >= stores.len())?;
        (1 + kernel.cost() + prelude.len() < saved).then_some(Pack {
            end,
            prelude,
            lanes: stores.len(),
            registers,
        })
    }
}

fn may_overlap(function: &Function, one: &Access, other: &Access) -> bool {
    one.class == other.class
        && matches!(
            one.address.distance(&other.address, function),
            Distance::Bytes(0) | Distance::Unknown
        )
}

/// Reads several expressions side by side, as the lanes of one.
struct Zip<'a> {
    function: &'a mut Function,
    code: &'a Code<'a>,
    prelude: Vec<Value>,
    lanes: Lanes,
    loads: Vec<Value>,
    /// The scalar instructions that nothing will need.
    saved: usize,
}

impl Zip<'_> {
    fn node(&mut self, values: &[Value], depth: usize) -> Option<Node> {
        let first = values[0];
        if values.iter().all(|&value| value == first) {
            return Some(self.lanes.uniform(self.function, first));
        }
        let op = self.function[first].op;
        let sums: Vec<Affine> = match op {
            Op::Load(_) => values
                .iter()
                .map(|it| Some(self.code.accesses.get(it)?.address.clone()))
                .collect::<Option<_>>()?,
            _ => values.iter().map(|&value| Affine::of(self.function, value)).collect(),
        };
        let step = progression(&sums);
        self.saved += values.iter().filter(|&&value| (self.code.is_used_once)(value)).count();
        match op {
            Op::Load(_) if step == Some(ELEMENT_BYTES) => {
                self.loads.extend(values);
                let address = self.address(first);
                Some(self.lanes.node(Expr::Load(address)))
            }
            Op::Load(_) => None,
            _ if step.is_some() && self.function[first].ty == Type::Int => {
                let (start, offsets) =
                    (self.lanes.uniform(self.function, first), self.lanes.multiples(step?));
                Some(self.lanes.binary(Binary::Add, offsets, start))
            }
            Op::Binary(binary)
                if depth > 0 && values.iter().all(|&it| self.function[it].op == op) =>
            {
                let [left, right] = [0, 1].map(|side| {
                    Vec::from_iter(values.iter().map(|&it| self.function[it].args[side]))
                });
                let (left, right) = (self.node(&left, depth - 1)?, self.node(&right, depth - 1)?);
                Some(binary.apply(&mut self.lanes, left, right))
            }
            _ => None,
        }
    }

    /// The address that `access` reads or writes.
    fn address(&mut self, access: Value) -> Value {
        let inst = &self.function[access];
        let (Op::Load(at) | Op::Store(at)) = inst.op else { unreachable!("it is an access") };
        let (base, span) = (inst.args[0], inst.span);
        if at.offset == 0 {
            return base;
        }
        let offset = self.function.int(at.offset);
        let sum = self.function.add_value(Op::Binary(BinOp::Add), Type::Ref, &[base, offset], span);
        self.prelude.push(sum);
        sum
    }
}

/// What each of `sums` adds to the one before, if that is one constant.
fn progression(sums: &[Affine]) -> Option<i32> {
    let step = sums[1].beyond(&sums[0])?;
    sums.windows(2).all(|pair| pair[1].beyond(&pair[0]) == Some(step)).then_some(step)
}
