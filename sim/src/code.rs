//! Decoded instructions, and what the interpreter has learnt about them by running them.

use std::ops::Range;

use rustc_hash::FxHashMap;
use rvkit_isa::Inst;

use crate::interpret::HandlerId;
use crate::{FaultKind, Memory, Perms};

/// Executable memory is decoded in aligned windows of at most this many bytes.
const WINDOW_SIZE: u32 = 1 << 18;

/// Every instruction that has been reached, decoded.
#[derive(Default)]
pub(crate) struct Code {
    /// Disjoint, and in ascending order.
    windows: Vec<Window>,
    pub targets: Targets,
}

/// A stretch of executable memory.
pub(crate) struct Window {
    pub start: u32,
    pub slots: Box<[Slot]>,
    pub counts: Box<[Counts]>,
}

/// An instruction is decoded when it is first reached, so an empty slot also says that it never ran.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    /// This means nothing in an empty slot.
    pub inst: Inst,
    pub handler: HandlerId,
}

impl Slot {
    const EMPTY: Self = Self { inst: Inst::NOP, handler: HandlerId::UNDECODED };

    #[inline(always)]
    pub fn get(&self) -> Option<&Inst> {
        (self.handler != HandlerId::UNDECODED).then_some(&self.inst)
    }
}

/// What the interpreter has counted at one instruction.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    /// How often control has arrived here, weighted by how it came.
    pub heat: u16,
    /// How often a jump or branch here has been taken, and how often not.
    outcomes: [u16; 2],
}

impl Counts {
    #[inline(always)]
    pub fn count(&mut self, taken: bool) {
        let count = &mut self.outcomes[usize::from(!taken)];
        *count = count.saturating_add(1);
    }
}

impl Window {
    /// The slot for `pc`. An address that is misaligned or outside gives one that is out of range.
    #[inline(always)]
    pub fn index(start: u32, pc: u32) -> usize {
        pc.wrapping_sub(start).rotate_right(2) as usize
    }

    /// The inverse of [`Self::index`].
    #[inline(always)]
    pub fn address(start: u32, index: usize) -> u32 {
        start.wrapping_add((index as u32).rotate_left(2))
    }

    /// Fills a slot or empties it. A handler depends on the next instruction too.
    fn set(&mut self, index: usize, inst: Option<Inst>) {
        let op_at = |index: usize| Some(self.slots.get(index)?.get()?.op);
        let (before, after) = (op_at(index.wrapping_sub(1)), op_at(index + 1));
        self.slots[index] =
            inst.map_or(Slot::EMPTY, |inst| Slot { inst, handler: HandlerId::of(inst.op, after) });
        if let Some(before) = before {
            self.slots[index - 1].handler = HandlerId::of(before, inst.map(|inst| inst.op));
        }
    }

    fn end(&self) -> u64 {
        u64::from(self.start) + 4 * self.slots.len() as u64
    }
}

impl Code {
    /// Decodes the instruction at `pc` if need be, and returns its window.
    pub fn reach(
        &mut self,
        pc: u32,
        memory: &mut Memory,
    ) -> Result<(&mut Window, &mut Targets), FaultKind> {
        if !pc.is_multiple_of(4) {
            return Err(FaultKind::MisalignedFetch);
        }
        let position = match self.position(pc) {
            Ok(position) => position,
            Err(position) => self.open_window(position, pc, memory)?,
        };
        let window = &mut self.windows[position];
        let index = Window::index(window.start, pc);
        if window.slots[index].get().is_none() {
            let word = memory.fetch(pc).map_err(|_| FaultKind::Fetch)?;
            window.set(index, Some(Inst::decode(word).ok_or(FaultKind::Illegal { word })?));
        }
        Ok((window, &mut self.targets))
    }

    /// The instruction at `pc`, if it has been reached.
    pub fn get(&self, pc: u32) -> Option<Inst> {
        let window = &self.windows[self.position(pc).ok()?];
        window.slots.get(Window::index(window.start, pc))?.get().copied()
    }

    /// The counts at `pc`, if that lies in a window.
    pub fn counts(&mut self, pc: u32) -> Option<&mut Counts> {
        let position = self.position(pc).ok()?;
        let window = &mut self.windows[position];
        window.counts.get_mut(Window::index(window.start, pc))
    }

    /// How often the jump or branch at `pc` has been taken, and how often not.
    pub fn outcomes(&self, pc: u32) -> [u16; 2] {
        let window = self.position(pc).ok().map(|position| &self.windows[position]);
        let counts = window.and_then(|window| window.counts.get(Window::index(window.start, pc)));
        counts.map_or([0; 2], |counts| counts.outcomes)
    }

    /// Forgets the instructions in `span`. Returns whether there were any.
    pub fn forget(&mut self, span: Range<u64>) -> bool {
        let mut any = false;
        self.windows.retain_mut(|window| {
            let start = u64::from(window.start);
            let within = |address: u64| address.clamp(start, window.end()) - start;
            let slots = within(span.start) as usize / 4..within(span.end).div_ceil(4) as usize;
            let keep = slots.len() < window.slots.len();
            for index in slots {
                any |= window.slots[index].get().is_some();
                window.set(index, None);
            }
            keep
        });
        any
    }

    fn position(&self, pc: u32) -> Result<usize, usize> {
        let position = self.windows.partition_point(|window| window.end() <= u64::from(pc));
        let found = self.windows.get(position).is_some_and(|window| window.start <= pc);
        if found { Ok(position) } else { Err(position) }
    }

    fn open_window(&mut self, at: usize, pc: u32, memory: &Memory) -> Result<usize, FaultKind> {
        let region = memory.region_at(pc).filter(|region| region.perms.allows(Perms::X));
        let region = region.ok_or(FaultKind::Fetch)?;
        // A region may have grown since its neighbouring windows were opened.
        let previous_end = at.checked_sub(1).map_or(0, |before| self.windows[before].end() as u32);
        let next_start = self.windows.get(at).map_or(u64::MAX, |window| window.start.into());
        let aligned = pc / WINDOW_SIZE * WINDOW_SIZE;
        let start = aligned.max(region.start).max(previous_end);
        let end = (u64::from(aligned) + u64::from(WINDOW_SIZE)).min(region.end).min(next_start);
        let len = (end - u64::from(start)) as usize / 4;
        let window = Window {
            start,
            slots: vec![Slot::EMPTY; len].into(),
            counts: vec![Counts::default(); len].into(),
        };
        self.windows.insert(at, window);
        Ok(at)
    }
}

/// One place that a computed jump has gone to.
#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub address: u32,
    /// The part of the jumps that went there.
    pub share: f32,
}

/// Where each computed jump or call has gone, and how often.
#[derive(Default)]
pub(crate) struct Targets {
    counts: FxHashMap<(u32, u32), u32>,
    by_site: FxHashMap<u32, Vec<u32>>,
}

impl Targets {
    const MAX_PER_SITE: usize = 512;

    pub fn record(&mut self, site: u32, target: u32) {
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
    pub fn of(&self, site: u32) -> Vec<Case> {
        let known = self.by_site.get(&site).into_iter().flatten();
        let count = |address| self.counts[&(site, address)] as f32;
        let total: f32 = known.clone().map(|&address| count(address)).sum();
        let mut cases: Vec<_> =
            known.map(|&address| Case { address, share: count(address) / total }).collect();
        cases.sort_by(|a, b| b.share.total_cmp(&a.share));
        cases
    }
}
