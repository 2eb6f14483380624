//! The call stack, built from the calls and returns that ran, so that a wrong `sp` cannot hide it.

use std::collections::VecDeque;
use std::rc::Rc;

use rvkit_isa::Reg;

/// A call that has not returned.
#[derive(Clone, Debug)]
pub struct Call {
    /// The instruction that made it; 0 for the code that the program started in.
    pub site: u32,
    /// Where it led.
    pub entry: u32,
    /// Whether the callee has jumped to the start of a routine, which now has its frame.
    pub has_tail_called: bool,
    /// The integer registers as the callee received them, and the caller's writers of them.
    pub(super) integers: RegisterFile,
    /// The same for the floating-point registers, once the program has used any.
    floats: Option<Rc<RegisterFile>>,
    /// Where the callee last loaded `ra` from.
    pub(super) ra_slot: u32,
    /// Whether the callee has taken `sp` from elsewhere, as `longjmp` and coroutines do.
    pub(super) took_sp: bool,
}

/// The scalar registers, by [`Reg::index`].
pub(super) type Values = [u64; Reg::SCALARS];

/// A routine's instruction that last wrote each register, or 0.
type Writers = [u32; Reg::SCALARS];

/// What a call sets aside of 32 registers.
#[derive(Clone, Debug)]
pub(super) struct RegisterFile {
    pub values: [u64; 32],
    writers: [u32; 32],
}

const INTEGERS: usize = 0;
const FLOATS: usize = 1;

impl RegisterFile {
    #[inline(always)]
    fn new(class: usize, values: &Values, writers: &Writers) -> Self {
        Self { values: values.as_chunks().0[class], writers: writers.as_chunks().0[class] }
    }
}

/// The floating-point registers before a program has used them.
static UNUSED: RegisterFile = RegisterFile { values: [0; 32], writers: [0; 32] };

impl Call {
    #[inline(always)]
    fn new(site: u32, entry: u32, values: &Values, writers: &Writers, with_floats: bool) -> Self {
        Self {
            site,
            entry,
            has_tail_called: false,
            integers: RegisterFile::new(INTEGERS, values, writers),
            floats: with_floats.then(|| RegisterFile::new(FLOATS, values, writers).into()),
            ra_slot: 0,
            took_sp: false,
        }
    }

    #[inline(always)]
    fn file_of(&self, reg: Reg) -> &RegisterFile {
        if reg.is_float() { self.floats.as_deref().unwrap_or(&UNUSED) } else { &self.integers }
    }

    /// The value of `reg` as the callee received it.
    #[inline(always)]
    pub fn register(&self, reg: Reg) -> u64 {
        self.file_of(reg).values[reg.number() as usize]
    }

    /// Every register as the callee received it.
    pub fn all_registers(&self) -> [u64; Reg::SCALARS] {
        std::array::from_fn(|index| self.register(Reg::from_index(index)))
    }

    /// The caller's stack pointer.
    #[inline(always)]
    pub fn sp(&self) -> u32 {
        self.register(Reg::SP) as u32
    }

    /// Where it should return to.
    #[inline(always)]
    pub fn link(&self) -> u32 {
        self.register(Reg::RA) as u32
    }

    /// Whether a jump to `target` that leaves these registers is a proper return from it.
    #[inline(always)]
    pub(super) fn is_ended_by(&self, target: u32, registers: &Values) -> bool {
        target == self.link() && registers[Reg::SP.index()] == self.register(Reg::SP)
    }
}

/// The calls that led to an instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Backtrace {
    /// The instructions that made them, innermost first.
    pub sites: Vec<u32>,
    /// How many more there are beyond those.
    pub omitted: usize,
}

/// Older calls are frozen in groups of this many, which checkpoints share.
const GROUP: usize = 64;
/// Calls further out than this many are forgotten, and their returns go unchecked.
pub(super) const MAX_CALLS: usize = 1 << 17;

/// The calls under way.
#[derive(Clone, Debug)]
pub struct CallStack {
    /// The innermost call's.
    writers: Writers,
    /// Never empty.
    recent: Vec<Call>,
    frozen: VecDeque<Rc<[Call]>>,
    depth: usize,
    forgotten: usize,
    /// Whether calls set the floating-point registers aside too, which most programs never need.
    pub(super) has_floats: bool,
    /// The calls up to this depth were under way when a collector last moved objects.
    collected_depth: usize,
}

impl CallStack {
    pub(super) fn new(entry: u32, registers: &Values, depth: usize) -> Self {
        let writers = [0; Reg::SCALARS];
        let recent = vec![Call::new(0, entry, registers, &writers, true)];
        Self {
            writers,
            recent,
            frozen: VecDeque::new(),
            depth,
            forgotten: depth,
            has_floats: false,
            collected_depth: 0,
        }
    }

    /// How many calls have not returned.
    #[inline]
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The calls that are remembered, innermost first.
    pub fn iter(&self) -> impl Iterator<Item = &Call> {
        let frozen = self.frozen.iter().rev().flat_map(|group| group.iter().rev());
        self.recent.iter().rev().chain(frozen)
    }

    /// The instructions that made those calls.
    pub fn sites(&self) -> impl Iterator<Item = u32> {
        self.iter().map(|call| call.site).take_while(|&site| site != 0)
    }

    /// All the calls that are remembered.
    pub fn backtrace(&self) -> Backtrace {
        self.innermost(usize::MAX)
    }

    pub(super) fn innermost(&self, most: usize) -> Backtrace {
        let sites: Vec<u32> = self.sites().take(most).collect();
        Backtrace { omitted: self.depth.saturating_sub(sites.len()), sites }
    }

    /// The innermost call.
    #[inline(always)]
    pub fn top(&self) -> &Call {
        &self.recent[self.recent.len() - 1]
    }

    #[inline(always)]
    pub(super) fn top_mut(&mut self) -> &mut Call {
        let last = self.recent.len() - 1;
        &mut self.recent[last]
    }

    /// The innermost routine's instruction that last wrote `reg`.
    #[inline]
    pub fn writer(&self, reg: Reg) -> Option<u32> {
        Some(self.writers[reg.index()]).filter(|&pc| pc != 0)
    }

    /// That, or else the same of its nearest caller that wrote `reg`.
    pub fn nearest_writer(&self, reg: Reg) -> Option<u32> {
        let writer = |call: &Call| call.file_of(reg).writers[reg.number() as usize];
        let of_callers = || self.iter().map(writer).find(|&pc| pc != 0);
        self.writer(reg).or_else(of_callers)
    }

    #[inline(always)]
    pub(super) fn note_write(&mut self, reg: Reg, pc: u32) {
        self.writers[reg.index()] = pc;
    }

    #[inline(never)]
    pub(super) fn push(&mut self, site: u32, entry: u32, registers: &Values) {
        if self.recent.len() == 2 * GROUP {
            self.freeze();
        }
        // Unlike `push`, this builds the call in place.
        self.recent.extend(std::iter::once_with(|| {
            Call::new(site, entry, registers, &self.writers, self.has_floats)
        }));
        self.writers[..32].fill(0);
        if self.has_floats {
            self.writers[32..].fill(0);
        }
        self.depth += 1;
    }

    #[cold]
    fn freeze(&mut self) {
        self.frozen.push_back(self.recent.drain(..GROUP).collect());
        if self.frozen.len() > MAX_CALLS / GROUP {
            self.frozen.pop_front();
            self.forgotten += GROUP;
        }
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) {
        self.depth = self.depth.saturating_sub(1);
        self.collected_depth = self.collected_depth.min(self.depth);
        let call = &self.recent[self.recent.len() - 1];
        self.writers[..32].copy_from_slice(&call.integers.writers);
        if self.has_floats {
            self.writers[32..].copy_from_slice(&call.file_of(Reg::FT0).writers);
        }
        if self.recent.len() > 1 {
            self.recent.truncate(self.recent.len() - 1);
        } else {
            self.thaw();
        }
    }

    #[cold]
    fn thaw(&mut self) {
        match self.frozen.pop_back() {
            Some(group) => self.recent = group.to_vec(),
            None => (self.recent[0].site, self.forgotten) = (0, self.depth),
        }
    }

    pub(super) fn note_collection(&mut self) {
        self.collected_depth = self.depth;
    }

    /// Whether objects have moved during the call at `depth`. The references in the registers that
    /// it was given are then out of date.
    #[inline(always)]
    pub fn spans_collection(&self, depth: usize) -> bool {
        (1..=self.collected_depth).contains(&depth)
    }

    /// How many calls it keeps in memory.
    pub(super) fn remembered(&self) -> usize {
        self.recent.len() + self.frozen.len() * GROUP
    }

    /// Counts what the innermost routine of `other` wrote as written by this one's.
    pub(super) fn adopt_writes(&mut self, other: &Self) {
        self.overlay_writers(other.writers);
    }

    /// Takes the innermost call for a jump, so that what it wrote counts as its caller's.
    pub(super) fn merge_into_caller(&mut self) {
        let inner = self.writers;
        self.pop();
        self.overlay_writers(inner);
    }

    fn overlay_writers(&mut self, inner: Writers) {
        for (outer, inner) in self.writers.iter_mut().zip(inner) {
            *outer = if inner == 0 { *outer } else { inner };
        }
    }

    pub(super) fn bytes_apart_from(&self, other: &Self) -> usize {
        let shared = self
            .frozen
            .iter()
            .zip(&other.frozen)
            .take_while(|(own, theirs)| Rc::ptr_eq(own, theirs));
        (self.frozen.len() - shared.count()) * GROUP * size_of::<Call>()
    }

    /// Whether the outermost call that is remembered is the program's start.
    pub fn is_complete(&self) -> bool {
        self.forgotten == 0
    }
}
