//! Decoded instructions, and what the interpreter has learnt about them by running them.
//!
//! Each instruction has a slot. Slots are laid out in runs, in which the next slot is the next
//! instruction, whatever the length of each. A run ends with a link to the slot where code goes on.

use std::cell::{Cell, RefCell};
use std::num::NonZero;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_isa::{Address, Extension, Inst, Op, Xlen};

use super::handlers::HandlerId;
use crate::hart::{Cpu, Destination, FaultKind, Illegal};
use crate::memory::{Memory, PAGE_SIZE};

/// A longer run would save few links, and a tiny program would pay for all of it.
const MAX_RUN: usize = 256;

/// This many empty slots follow the last run, so that any slot has as many after it.
pub(crate) const PADDING: usize = if cfg!(debug_assertions) { 64 } else { 1024 };

/// How many targets of computed jumps are remembered.
const RECENT: usize = 1024;

/// Every instruction that has been reached, decoded.
pub(crate) struct Code {
    /// The first is no instruction's, so that index 0 can stand for none.
    slots: Vec<Slot>,
    /// For each page, the index of the slot at each even address.
    pages: FxHashMap<u32, Box<[u32; PAGE_SIZE as usize / 2]>>,
    /// A direct-mapped cache in front of `pages`.
    recent: Box<[Cell<u32>; RECENT]>,
    targets: RefCell<Targets>,
    /// How often decoded instructions have been forgotten.
    version: u64,
    /// The addresses of the floating-point instructions.
    floats: FxHashSet<Address>,
    /// The instructions that have reached a device, raised an exception or changed code. They are
    /// never translated.
    pub exceptional: FxHashSet<Address>,
}

/// An instruction is decoded when it is first reached, so an empty slot also says that it never
/// ran.
#[derive(Clone)]
#[repr(align(32))]
pub(crate) struct Slot {
    /// This means nothing in an empty slot or a link.
    pub inst: Inst,
    pub pc: Address,
    /// The length of the instruction that the run was laid out for.
    size: u8,
    pub destination: Destination,
    /// See [`Self::distance`].
    distance: Cell<Option<NonZero<i32>>>,
    pub handler: HandlerId,
    /// How often control has arrived here, weighted by how it came.
    pub heat: Cell<u16>,
    outcomes: Cell<Outcomes>,
}

/// Which ways a jump or a branch has gone.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outcomes {
    /// How often it has been taken, and how often not.
    pub counts: [u16; 2],
    /// A bit for each of the latest times.
    history: u16,
}

impl Outcomes {
    /// Whether it has lately changed its way often, and in no short cycle. A processor cannot
    /// predict such a branch.
    pub fn is_erratic(self) -> bool {
        let misfits =
            |period: u32| ((self.history ^ self.history >> period) << period).count_ones();
        misfits(1) >= 4 && (2..=6).all(|period| misfits(period) > 0)
    }

    /// Adds the counts of a branch that does the same, or with `is_negated` the opposite.
    pub fn absorb(&mut self, other: Self, is_negated: bool) {
        for (way, count) in self.counts.iter_mut().enumerate() {
            *count = count.saturating_add(other.counts[way ^ usize::from(is_negated)]);
        }
    }
}

impl Slot {
    fn new(pc: Address, size: u32, handler: HandlerId) -> Self {
        let (distance, heat, outcomes) = Default::default();
        let (inst, destination) = (Inst::NOP, Destination::of(Inst::NOP.rd));
        Self { inst, pc, size: size as u8, destination, distance, handler, heat, outcomes }
    }

    /// No instruction has an odd address.
    fn unused() -> Self {
        Self::new(1, 0, HandlerId::UNDECODED)
    }

    #[inline(always)]
    pub fn get(&self) -> Option<&Inst> {
        (self.handler != HandlerId::UNDECODED && self.handler != HandlerId::LINK)
            .then_some(&self.inst)
    }

    /// The address of the next instruction.
    #[inline(always)]
    pub fn next(&self) -> Address {
        self.pc.wrapping_add(self.size.into())
    }

    /// How many bytes beyond the next slot is the one that a branch, a `jal` or a link leads to, if
    /// [`Code::resolve`] has found it.
    #[inline(always)]
    pub fn distance(&self) -> Option<isize> {
        self.distance.get().map(|distance| distance.get() as isize)
    }

    /// The instruction, unless it needs the slow path for being a jump that would wrap on RV64.
    fn handled(&self, xlen: Xlen) -> Option<Inst> {
        let inst = *self.get()?;
        let wraps =
            inst.target(self.pc).is_some() && self.pc.checked_add_signed(inst.imm).is_none();
        Some(if wraps && xlen == Xlen::Rv64 { Inst::new(Op::Ecall) } else { inst })
    }

    #[inline(always)]
    pub fn count(&self, taken: bool) {
        let Outcomes { mut counts, history } = self.outcomes.get();
        counts[usize::from(!taken)] = counts[usize::from(!taken)].saturating_add(1);
        self.outcomes.set(Outcomes { counts, history: history << 1 | u16::from(taken) });
    }
}

impl Default for Code {
    fn default() -> Self {
        Self {
            slots: vec![Slot::unused(); 1 + PADDING],
            pages: FxHashMap::default(),
            recent: Box::new([const { Cell::new(0) }; RECENT]),
            targets: RefCell::default(),
            version: 0,
            floats: FxHashSet::default(),
            exceptional: FxHashSet::default(),
        }
    }
}

impl Code {
    /// Decodes the instruction at `pc` if need be, and gives the index of its slot.
    #[inline]
    pub fn reach(
        &mut self,
        pc: Address,
        memory: &mut Memory,
        cpu: &Cpu,
    ) -> Result<usize, FaultKind> {
        match self.find_quickly(pc) {
            Some(index) if self.slots[index].get().is_some() => Ok(index),
            found => self.decode(pc, found, memory, cpu),
        }
    }

    #[inline(always)]
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// The index of one of [`Self::slots`].
    #[inline(always)]
    pub fn index_of(&self, slot: &Slot) -> usize {
        (std::ptr::from_ref(slot).addr() - self.slots.as_ptr().addr()) / size_of::<Slot>()
    }

    /// The slot for `pc`, if one has been laid out.
    pub fn slot(&self, pc: Address) -> Option<&Slot> {
        self.find(pc).map(|index| &self.slots[index])
    }

    /// The instruction at `pc`, if it has been reached.
    pub fn get(&self, pc: Address) -> Option<Inst> {
        self.slot(pc)?.get().copied()
    }

    pub fn outcomes(&self, pc: Address) -> Outcomes {
        self.slot(pc).map(|slot| slot.outcomes.get()).unwrap_or_default()
    }

    /// The index of the slot for `pc`, if that has been asked for lately.
    #[inline(always)]
    pub fn find_recent(&self, pc: Address) -> Option<usize> {
        let index = self.recent[pc as usize / 2 % RECENT].get() as usize;
        self.slots.get(index).filter(|slot| slot.pc == pc && index > 0).map(|_| index)
    }

    /// The index of the slot for `pc`, which is likely to have been asked for before.
    #[inline]
    pub fn find_quickly(&self, pc: Address) -> Option<usize> {
        self.find_recent(pc).or_else(|| self.find_into(pc, &self.recent[pc as usize / 2 % RECENT]))
    }

    /// The index of the slot for `pc`, to which the slot at `from` always leads.
    #[inline(always)]
    pub fn resolve(&self, from: usize, pc: Address) -> Option<usize> {
        match self.slots[from].distance() {
            Some(distance) => {
                Some((from + 1).wrapping_add_signed(distance / size_of::<Slot>() as isize))
            }
            None => self.find_for(from, pc),
        }
    }

    /// Notes that the computed jump or call at `site` has gone to `target`.
    pub fn record_target(&self, site: Address, target: Address) {
        self.targets.borrow_mut().record(site, target);
    }

    /// Where the computed jump or call at `site` has gone, the commonest first.
    pub fn targets(&self, site: Address) -> Vec<Case> {
        self.targets.borrow().of(site)
    }

    /// A number that changes whenever a decoded instruction does.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// Forgets the instructions that have a byte in `span`.
    pub fn forget(&mut self, span: Range<u64>, xlen: Xlen) {
        let overlaps = |slot: &Slot| {
            let start = u64::from(slot.pc);
            slot.get()
                .is_some_and(|inst| start < span.end && span.start < start + u64::from(inst.size()))
        };
        let addresses = span.start.saturating_sub(2) & !1..span.end;
        let mut changed: Vec<usize> =
            match addresses.end - addresses.start > self.slots.len() as u64 {
                true => (0..self.slots.len()).collect(),
                false => addresses.step_by(2).filter_map(|pc| self.find(pc as Address)).collect(),
            };
        changed.retain(|&index| overlaps(&self.slots[index]));
        self.version += u64::from(!changed.is_empty());
        changed.into_iter().for_each(|index| self.set(index, None, xlen));
    }

    /// Forgets the floating-point instructions, so that decoding can refuse them.
    pub fn forget_floats(&mut self, xlen: Xlen) {
        for pc in std::mem::take(&mut self.floats) {
            self.forget(pc.into()..u64::from(pc) + 1, xlen);
        }
    }

    fn find(&self, pc: Address) -> Option<usize> {
        let index = self.pages.get(&(pc / PAGE_SIZE))?[(pc % PAGE_SIZE / 2) as usize];
        (index != 0 && pc.is_multiple_of(2)).then_some(index as usize)
    }

    #[cold]
    #[inline(never)]
    fn find_into(&self, pc: Address, cache: &Cell<u32>) -> Option<usize> {
        self.find(pc).inspect(|&index| cache.set(index as u32))
    }

    #[cold]
    #[inline(never)]
    fn find_for(&self, from: usize, pc: Address) -> Option<usize> {
        let index = self.find(pc)?;
        let distance = (index as isize - from as isize - 1) * size_of::<Slot>() as isize;
        self.slots[from].distance.set(distance.try_into().ok().and_then(NonZero::new));
        Some(index)
    }

    fn decode(
        &mut self,
        pc: Address,
        found: Option<usize>,
        memory: &mut Memory,
        cpu: &Cpu,
    ) -> Result<usize, FaultKind> {
        let arch = cpu.arch;
        let alignment = if arch.has(Extension::C) { 2 } else { 4 };
        if !pc.is_multiple_of(alignment) {
            return Err(FaultKind::MisalignedFetch { alignment });
        }
        let word = memory
            .fetch(pc, |bits| Inst::size_of(bits).max(alignment))
            .map_err(|_| FaultKind::Fetch)?;
        let illegal = |inst, cause| FaultKind::Illegal { word, inst, cause };
        let inst = Inst::decode_at(word, arch.xlen).ok_or(illegal(None, Illegal::Unknown))?;
        if let Some(extension) = inst.missing_extension(arch) {
            return Err(illegal(Some(inst), Illegal::Missing(extension)));
        }
        if matches!(inst.op.extension(), Extension::F | Extension::D) {
            if !cpu.floats_are_on() {
                return Err(illegal(Some(inst), Illegal::FloatsOff));
            }
            self.floats.insert(pc);
        }
        let index = match found {
            Some(index) if self.slots[index].next() == inst.next(pc) => index,
            _ => {
                // What was here had another length. Jumps that know its slot are passed on.
                if let Some(index) = found {
                    self.slots[index] = Slot::new(pc, 0, HandlerId::LINK);
                    self.recent[pc as usize / 2 % RECENT].set(0);
                }
                self.lay_out(pc, memory, alignment)
            }
        };
        self.set(index, Some(inst), arch.xlen);
        Ok(index)
    }

    /// Adds a run of empty slots from `pc`, which can be fetched, and gives the index of the first.
    fn lay_out(&mut self, mut pc: Address, memory: &Memory, alignment: u32) -> usize {
        self.slots.truncate(self.slots.len() - PADDING);
        let (first, page) = (self.slots.len(), pc / PAGE_SIZE);
        let bytes = memory.page(page);
        let indices = self.pages.entry(page).or_insert_with(|| Box::new([0; _]));
        loop {
            let offset = (pc % PAGE_SIZE) as usize;
            indices[offset / 2] = self.slots.len() as u32;
            let size = Inst::size_of(bytes[offset].into()).max(alignment);
            self.slots.push(Slot::new(pc, size, HandlerId::UNDECODED));
            pc = pc.wrapping_add(size);
            let is_laid_out = indices[(pc % PAGE_SIZE / 2) as usize] != 0;
            if pc / PAGE_SIZE != page || is_laid_out || self.slots.len() - first == MAX_RUN {
                self.slots.push(Slot::new(pc, 0, HandlerId::LINK));
                self.slots.extend(std::iter::repeat_n(Slot::unused(), PADDING));
                return first;
            }
        }
    }

    /// Fills a slot or empties it. A handler depends on the instructions on either side too.
    fn set(&mut self, index: usize, inst: Option<Inst>, xlen: Xlen) {
        let slot = &mut self.slots[index];
        slot.inst = inst.unwrap_or(Inst::NOP);
        slot.destination = Destination::of(slot.inst.rd);
        slot.handler = inst.map_or(HandlerId::UNDECODED, |_| HandlerId::SLOW_PATH);
        slot.distance.set(None);
        let around = [-2, -1, 0, 1, 2]
            .map(|offset| self.slots[index.saturating_add_signed(offset)].handled(xlen));
        for (at, window) in (index - 1..).zip(around.windows(3)) {
            if let [before, Some(own), after] = *window {
                self.slots[at].handler = HandlerId::of(before, own, after, xlen);
            }
        }
    }
}

/// One place that a computed jump has gone to.
#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub address: Address,
    /// The part of the jumps that went there.
    pub share: f32,
}

/// Where each computed jump or call has gone, and how often.
#[derive(Default)]
struct Targets {
    counts: FxHashMap<(u32, u32), u32>,
    by_site: FxHashMap<u32, Vec<u32>>,
}

impl Targets {
    const MAX_PER_SITE: usize = 512;

    fn record(&mut self, site: u32, target: u32) {
        if let Some(count) = self.counts.get_mut(&(site, target)) {
            *count = count.saturating_add(1);
            return;
        }
        let known = self.by_site.entry(site).or_default();
        if known.len() < Self::MAX_PER_SITE {
            known.push(target);
            self.counts.insert((site, target), 1);
        }
    }

    /// Where the jump at `site` has gone, the commonest first.
    fn of(&self, site: u32) -> Vec<Case> {
        let known = self.by_site.get(&site).into_iter().flatten();
        let count = |address| self.counts[&(site, address)] as f32;
        let total: f32 = known.clone().map(|&address| count(address)).sum();
        let mut cases: Vec<_> =
            known.map(|&address| Case { address, share: count(address) / total }).collect();
        cases.sort_by(|a, b| b.share.total_cmp(&a.share));
        cases
    }
}
