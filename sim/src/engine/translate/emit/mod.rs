//! Writing a region as one host function. All of it is the same on every host but the choice of
//! instructions, which an [`Emitter`] makes.
//!
//! - `layout` orders the paths, joins them and counts their instructions.
//! - `registers` keeps guest registers in the host's, and `selector` hands them to one node.
//! - `skip` finds the branches that a conditional move can replace.
//! - `exits` writes the ways out.
//!
//! Across a call, a jump or a return, the [passed](Convention::passed) guest registers are in fixed
//! host registers and the rest at their homes in the [`Scratch`](super::scratch::Scratch) page. A
//! function has no frame and saves nothing. The *pc register* says where the guest goes on.

mod exits;
mod layout;
mod registers;
mod selector;
mod skip;

use std::ops::Not;

use rvkit_isa::float::{Flags, Rounding};
use rvkit_isa::semantics::Width;
use rvkit_isa::{Address, Inst, Reg, RegSet, Xlen};

pub use layout::compile;
pub use selector::Selector;
pub use skip::Skipped;

use super::region::{Action, Checks, Source, Term};
use super::scratch::Helpers;
use crate::host::HostCode;

/// A register of the host. Floating-point ones are numbered from 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Host(pub u8);

impl Host {
    const COUNT: usize = 64;

    pub const fn float(number: u8) -> Self {
        Self(32 + number)
    }

    pub fn is_float(self) -> bool {
        self.0 >= 32
    }

    fn index(self) -> usize {
        usize::from(self.0) % Self::COUNT
    }
}

/// Where a guest register's value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Host(Host),
    /// In the scratch page.
    Home(Reg),
    Constant(u64),
}

impl Location {
    pub fn host(self) -> Option<Host> {
        if let Self::Host(host) = self { Some(host) } else { None }
    }
}

/// How translated code uses a host's registers.
pub struct Convention {
    /// The integer and the floating-point registers that may hold the guest's.
    pub pools: [&'static [Host]; 2],
    /// One more of each class, which any node may use.
    pub temporaries: [Host; 2],
    /// The guest registers that travel in the first of the integer pool.
    pub passed: &'static [Reg],
}

impl Convention {
    fn pool(&self, reg: Reg) -> &'static [Host] {
        self.pools[usize::from(reg.is_float())]
    }

    fn passed_set(&self) -> RegSet {
        self.passed.iter().copied().collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(pub usize);

/// Code is written in two places at once, so that what runs lies close together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Body,
    Rare,
}

/// Code, and the host address that it is to run at.
pub struct Piece {
    pub origin: usize,
    pub bytes: Vec<u8>,
}

/// A region as host code.
pub struct Function {
    /// The body, and then what rarely runs.
    pub pieces: [Piece; 2],
    /// Each jump or call to a fixed guest address, with the host address at which it ends. It is
    /// pointed at that address's translation whenever there is a new one.
    pub links: Vec<(Address, usize)>,
    /// How far its count of instructions may be from the truth between two hand-overs.
    pub count_error: u32,
}

/// The code that is not translated from the guest's.
#[derive(Clone, Copy)]
pub struct Stubs {
    /// Called from Rust with the base of guest memory and a translated function, which it runs on
    /// the scratch page's state. It keeps no register.
    pub enter: HostCode,
    /// Stands in for a function that has not been translated.
    pub resume: HostCode,
    /// Stands in for a function that runs one instruction.
    pub step: HostCode,
    /// Calls [`Helpers::float`], and keeps every register but the temporaries.
    pub float: HostCode,
}

/// What code that is about to be written can refer to.
#[derive(Clone, Copy)]
pub struct Surroundings {
    /// Where the body and the rare code are to run. The second is the higher.
    pub origins: [usize; 2],
    pub xlen: Xlen,
    pub stubs: Stubs,
    /// The address of the [`Table`](super::cache::Table) of translations.
    pub table: usize,
}

/// Whether control comes back from a transfer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Call,
    Jump,
}

/// A host's instructions.
pub trait Emitter: Sized {
    /// A test of what was last compared. Nothing but a jump comes between the two.
    type Condition: Copy + Not<Output = Self::Condition>;

    const CONVENTION: &Convention;

    /// Whether this processor has the instructions that are used.
    fn is_supported() -> bool;
    /// Writes the stubs, to run at the first of `origins`.
    fn stubs(origins: [usize; 2], xlen: Xlen, helpers: Helpers) -> ([Piece; 2], Stubs);
    /// Where to write which bytes, so that the link that ends at `end` leads to `target`.
    fn relink(end: usize, target: usize) -> (usize, [u8; 4]);
    /// The host's floating-point control word for this state, which is never 0, if it has the mode.
    fn float_control(rounding: Rounding, flags: Flags) -> Option<u32>;
    /// The exceptions that have accrued in such a word.
    fn float_flags(control: u32) -> Flags;

    fn new(surroundings: Surroundings) -> Self;
    /// The code. Every label that was used must be bound.
    fn finish(self) -> [Piece; 2];

    fn label(&mut self) -> Label;
    /// A label for code that lies elsewhere in the arena.
    fn label_at(&mut self, code: HostCode) -> Label;
    fn bind(&mut self, label: Label);
    /// Goes on in `section`, and gives the one that was left.
    fn switch_to(&mut self, section: Section) -> Section;
    fn align_loop(&mut self);
    fn jump(&mut self, to: Label);
    fn jump_if(&mut self, condition: Self::Condition, to: Label);

    /// One of the two is a host register, or `from` is a constant. This keeps the pc register.
    fn copy(&mut self, to: Location, from: Location);
    /// This keeps the pc register.
    fn swap(&mut self, first: Host, second: Host);
    /// Stores 32 bits at `offset` in the scratch page.
    fn record(&mut self, offset: usize, value: u32);

    /// Takes `instructions` from the fuel. The condition is that the rest is not negative.
    fn burn(&mut self, instructions: i32) -> Self::Condition;
    fn fuel_is_below(&mut self, instructions: u32) -> Self::Condition;
    fn stack_is_deep(&mut self) -> Self::Condition;

    fn set_pc(&mut self, pc: Address);
    fn pc_is(&mut self, pc: Address) -> Self::Condition;
    /// Gives the host address at which the link ends, for [`Self::relink`].
    fn transfer(&mut self, kind: Transfer, to: Label) -> usize;
    /// Goes to the translation of the pc, or else to the `resume` stub.
    fn transfer_to_pc(&mut self, kind: Transfer);
    fn ret(&mut self);
    /// Jumps to `slots[(pc - low) / stride]`, and keeps the pc if that leads to `otherwise`.
    fn jump_table(&mut self, spare: Host, low: Address, stride: u32, slots: Vec<Label>, otherwise: Label);

    /// Makes the checks for an action. One that fails faults, as a bad access does.
    fn check(selector: &mut Selector<'_, Self>, checks: Checks, action: Action);
    /// Carries out the action of `inst`, which is no branch and no jump.
    fn action(selector: &mut Selector<'_, Self>, inst: Inst, action: Action);
    /// Puts a computed jump's target in the pc register.
    fn compute_pc(selector: &mut Selector<'_, Self>, target: Term);
    /// Compares for a branch, and gives the condition under which it is taken.
    fn test(selector: &mut Selector<'_, Self>, taken: Term) -> Self::Condition;
    /// Does and counts what is `skipped`, unless the branch is `taken`, with no jump.
    fn skip(selector: &mut Selector<'_, Self>, taken: Term, skipped: &Skipped);
    /// Gives the condition under which a store to `address` may hit code.
    fn hits_code(selector: &mut Selector<'_, Self>, address: Term) -> Self::Condition;
    /// Stores a batch at `address`. `value` is what to fill it with, or where to copy it from.
    fn batch(selector: &mut Selector<'_, Self>, source: Source, address: Term, width: Width, value: Term);

    /// Has `write` write rare code, which ends with a jump, and gives its label.
    fn aside(&mut self, write: impl FnOnce(&mut Self)) -> Label {
        let [start, past] = [(); 2].map(|()| self.label());
        let section = self.switch_to(Section::Rare);
        if section == Section::Rare {
            self.jump(past);
        }
        self.bind(start);
        write(self);
        self.bind(past);
        self.switch_to(section);
        start
    }
}
