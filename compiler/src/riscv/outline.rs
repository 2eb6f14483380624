//! Outlining: keeps one copy of each sequence of instructions that recurs in a module, for `-Os`.
//!
//! It works on the final items, so prologues and epilogues are shared like any other code.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use rvkit_asm::items::{Item, Name, SymbolKind, Value};
use rvkit_isa::{Class, Inst, Op, Reg, RegSet};

use super::abi::SCRATCH;

/// The most instructions in a shared sequence.
const LONGEST: usize = 32;

/// An instruction, and the ways in which a sequence that holds it can be shared.
#[derive(Clone, Copy)]
struct Token {
    /// Equal for equal instructions.
    id: u32,
    item: usize,
    size: u32,
    role: Role,
    /// Whether something jumps to it, so that it can only start a sequence.
    is_target: bool,
    uses_scratch: bool,
    /// Whether it writes only `a0` and `a1`, and does not read `ra`.
    sets_argument: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Plain,
    Call,
    /// A return or a tail call.
    Exit,
    /// It names a label of its own function, and so cannot be moved out.
    Pinned,
}

/// How a sequence is entered and left.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Linkage {
    /// By a jump, as it does not come back.
    Jump,
    /// By a call, and its own last call becomes a tail call.
    Call,
    /// By a jump that links through the scratch register.
    Scratch,
}

struct Candidate {
    length: usize,
    linkage: Linkage,
    size: u32,
    /// Indices of tokens, in order.
    starts: Vec<usize>,
}

impl Candidate {
    fn saving(&self) -> i64 {
        let body = self.size + u32::from(self.linkage == Linkage::Scratch);
        self.starts.len() as i64 * (i64::from(self.size) - 1) - i64::from(body)
    }

    /// Drops the occurrences that overlap an earlier one or what is `taken`.
    fn avoid(&mut self, taken: &[bool]) {
        let mut free_from = 0;
        self.starts.retain(|&start| {
            let free = start >= free_from && !taken[start..start + self.length].contains(&true);
            free_from = if free { start + self.length } else { free_from };
            free
        });
    }
}

/// Rewrites `items`, which are all code, and which the jump `tables` lead into. A branch to one of
/// `routines` can be made from anywhere.
pub fn run(items: Vec<Item>, tables: &[Item], routines: &[Name]) -> Vec<Item> {
    let tokens = tokens(&items, tables, routines);
    let mut taken = vec![false; tokens.len()];
    let mut candidates = candidates(&tokens, &taken);
    candidates.sort_by_key(|candidate| -candidate.saving());

    let mut items: Vec<Option<Item>> = items.into_iter().map(Some).collect();
    let mut bodies = Vec::new();
    let mut shared = 0;
    for mut candidate in candidates {
        candidate.avoid(&taken);
        if candidate.saving() <= 0 {
            continue;
        }
        shared += 1;
        let name = Name::from(format!("shared.{shared}"));
        let mut body = Vec::new();
        for &start in &candidate.starts {
            let range = start..start + candidate.length;
            taken[range.clone()].fill(true);
            body = tokens[range].iter().filter_map(|token| items[token.item].take()).collect();
            let rd = match candidate.linkage {
                Linkage::Jump => Reg::ZERO,
                Linkage::Call => Reg::RA,
                Linkage::Scratch => SCRATCH,
            };
            items[tokens[start].item] = Some(Item::Jal { rd, target: name.clone() });
        }
        match (candidate.linkage, body.last_mut()) {
            (Linkage::Scratch, _) => {
                body.push(Item::Inst(Inst::i(Op::Jalr, Reg::ZERO, SCRATCH, 0)))
            }
            (Linkage::Call, Some(last)) => {
                if let Item::Call(callee) = last {
                    *last = Item::Tail(callee.clone());
                }
            }
            _ => {}
        }
        bodies.extend([Item::Type(name.clone(), SymbolKind::Function), Item::Label(name.clone())]);
        bodies.extend(body.into_iter().chain([Item::Size(name)]));
    }
    items.into_iter().flatten().chain(bodies).collect()
}

fn tokens(items: &[Item], tables: &[Item], routines: &[Name]) -> Vec<Token> {
    let routines: FxHashSet<&Name> = routines.iter().collect();
    let targets: FxHashSet<&Name> = (items.iter().chain(tables))
        .filter_map(|item| match item {
            Item::Branch { target, .. } | Item::Jal { target, .. } | Item::Type(target, _) => {
                Some(target)
            }
            Item::Data(_, Value::Address(address)) => Some(&address.symbol),
            _ => None,
        })
        .collect();
    let mut ids = FxHashMap::default();
    let mut tokens = Vec::new();
    let mut is_target = false;
    for (index, item) in items.iter().enumerate() {
        let only = |reg: Reg| RegSet::EMPTY.with(reg);
        let (role, reads, writes) = match *item {
            Item::Label(ref name) => {
                is_target |= targets.contains(name);
                continue;
            }
            Item::Inst(Inst::RET) | Item::Tail(_) => (Role::Exit, only(Reg::RA), RegSet::EMPTY),
            Item::Inst(inst) if matches!(inst.op.class(), Class::Jump | Class::System) => {
                (Role::Pinned, inst.reads(), RegSet::EMPTY)
            }
            Item::Inst(inst) => (Role::Plain, inst.reads(), inst.writes().into_iter().collect()),
            Item::Li { rd, .. } | Item::La { rd, .. } | Item::Load { rd, .. } => {
                (Role::Plain, RegSet::EMPTY, only(rd))
            }
            Item::Store { source, scratch, .. } => {
                (Role::Plain, only(source).with(scratch), RegSet::EMPTY)
            }
            Item::Branch { ref target, .. } if routines.contains(target) => {
                (Role::Plain, RegSet::EMPTY, RegSet::EMPTY)
            }
            Item::Branch { .. } | Item::Jal { .. } => (Role::Pinned, RegSet::EMPTY, RegSet::EMPTY),
            Item::Call(_) => (Role::Call, RegSet::EMPTY, RegSet::EMPTY),
            _ => continue,
        };
        let is_long = match *item {
            Item::Li { value, .. } => !matches!(Inst::split(value as u32), (0, _) | (_, 0)),
            _ => false,
        };
        let next_id = ids.len() as u32;
        tokens.push(Token {
            id: *ids.entry(item).or_insert(next_id),
            item: index,
            size: 1 + u32::from(is_long),
            role,
            is_target: std::mem::take(&mut is_target),
            uses_scratch: (reads | writes).contains(SCRATCH),
            sets_argument: writes.without(Reg::A0).without(Reg::A1).is_empty()
                && !reads.contains(Reg::RA),
        });
    }
    tokens
}

fn linkage(sequence: &[Token]) -> Option<Linkage> {
    match sequence.last()?.role {
        Role::Exit => Some(Linkage::Jump),
        // A debugger takes such a sequence for the start of the callee, so it may set only
        // arguments.
        Role::Call => sequence.iter().all(|token| token.sets_argument).then_some(Linkage::Call),
        Role::Plain => sequence.iter().all(|token| !token.uses_scratch).then_some(Linkage::Scratch),
        Role::Pinned => None,
    }
}

/// Finds the repeats by splitting each set of equal sequences by the instruction that follows.
fn candidates(tokens: &[Token], taken: &[bool]) -> Vec<Candidate> {
    let mut found = Vec::new();
    let mut pending = vec![(0, (0..tokens.len()).collect::<Vec<_>>())];
    while let Some((known, starts)) = pending.pop() {
        let mut longer = IndexMap::<u32, Vec<usize>, FxBuildHasher>::default();
        for start in starts {
            if let Some(next) =
                tokens.get(start + known).filter(|next| known == 0 || !next.is_target)
            {
                longer.entry(next.id).or_default().push(start);
            }
        }
        for starts in longer.into_values().filter(|starts| starts.len() > 1) {
            let sequence = &tokens[starts[0]..=starts[0] + known];
            if let Some(linkage) = linkage(sequence) {
                let size = sequence.iter().map(|token| token.size).sum();
                let mut candidate =
                    Candidate { length: sequence.len(), linkage, size, starts: starts.clone() };
                candidate.avoid(taken);
                found.extend((candidate.saving() > 0).then_some(candidate));
            }
            if sequence[known].role == Role::Plain && sequence.len() < LONGEST {
                pending.push((sequence.len(), starts));
            }
        }
    }
    found
}
