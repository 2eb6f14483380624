//! Writing a region as one host function. All of it is the same on every host but the choice of
//! instructions, which an [`Emitter`] makes.
//!
//! - `layout` orders the paths, joins them and counts their instructions.
//! - `registers` keeps guest registers in the host's, and `selector` hands them to one node.
//! - `compute`, `access` and `software` break a node's action into what an emitter does.
//! - `exits` writes the ways out.
//!
//! Across a call, a jump or a return, the [passed](Convention::passed) guest registers are in fixed
//! host registers and the rest at their homes in the [`Scratch`](super::scratch::Scratch) page. A
//! function has no frame and saves nothing. The *pc register*, which is the integer temporary, says
//! where the guest goes on.

mod access;
mod compute;
mod exits;
mod layout;
mod registers;
mod selector;
mod software;

use std::mem::offset_of;
use std::ops::Not;

use rvkit_isa::float::{Flags, Rounding};
use rvkit_isa::semantics::{Compare, Fill, Width};
use rvkit_isa::{Address, Reg, RegSet, Xlen};

pub use layout::compile;
pub use selector::Selector;
pub use software::conversion_limit;

use super::region::{Float, Sum, Term, Test, Tile};
use super::scratch::{Helpers, Scratch};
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

/// Where a value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Host(Host),
    /// Eight bytes at this offset in the scratch page.
    Field(usize),
    Constant(u64),
}

impl Location {
    /// Where a guest register lives when it is in no host register.
    pub fn home(reg: Reg) -> Self {
        Self::Field(offset_of!(Scratch, registers) + 8 * reg.index())
    }

    /// Room for a part of one instruction's result.
    pub fn operand(index: usize) -> Self {
        assert!(index < Scratch::OPERANDS);
        Self::Field(offset_of!(Scratch, operands) + 8 * index)
    }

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

    pub fn temporary(&self, reg: Reg) -> Host {
        self.temporaries[usize::from(reg.is_float())]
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
    /// Each jump or call to a fixed guest address. It is pointed at that address's translation
    /// whenever there is a new one.
    pub links: Vec<(Address, Link)>,
    /// How far its count of instructions may be from the truth between two hand-overs.
    pub count_error: u32,
}

/// A [transfer](Emitter::transfer), and the host address at which it starts.
pub type Link = (Transfer, usize);

/// The code that is not translated from the guest's.
#[derive(Clone, Copy)]
pub struct Stubs {
    /// Called from Rust with the scratch page and a translated function, which it runs on that
    /// page's state. See [`Scratch::follows_returns`]. It keeps no register.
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
    /// Whether a guest address is the host's too. Otherwise it is an offset from a base register.
    pub is_at_origin: bool,
}

/// Whether control comes back from a transfer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Call,
    Jump,
}

/// A host's instructions.
pub trait Emitter: Sized {
    /// A test of what was last compared.
    type Condition: Copy + Not<Output = Self::Condition>;

    const CONVENTION: &Convention;
    /// The bit of each flag that accrues in the floating-point control word.
    const FLAG_BITS: &[(Flags, u32)];

    /// Whether this processor has the instructions that are used.
    fn is_supported() -> bool;
    /// Writes the stubs, to run at the first of `origins`.
    fn stubs(origins: [usize; 2], xlen: Xlen, helpers: Helpers) -> ([Piece; 2], Stubs);
    /// Where to write which bytes, so that the [transfer](Self::transfer) at `start` leads to
    /// `target`.
    fn relink(kind: Transfer, start: usize, target: usize) -> (usize, [u8; 4]);
    /// The host's floating-point control word for a mode, which is never 0, if it has that mode.
    fn mode_bits(rounding: Rounding) -> Option<u32>;

    fn new(surroundings: Surroundings) -> Self;
    /// The code, and the host address of each of these `labels`, unless the function is too large.
    /// Every label that was used must be bound.
    fn finish(self, labels: &[Label]) -> Option<([Piece; 2], Vec<usize>)>;

    fn label(&mut self) -> Label;
    /// A label for code that lies elsewhere in the arena.
    fn label_at(&mut self, code: HostCode) -> Label;
    fn bind(&mut self, label: Label);
    /// Goes on in `section`, and gives the one that was left.
    fn switch_to(&mut self, section: Section) -> Section;
    fn align_loop(&mut self) {}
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
    /// Gives `instructions` back if `condition` holds, which it then still does.
    fn refund_if(&mut self, condition: Self::Condition, instructions: i32);
    fn fuel_is_below(&mut self, instructions: u32) -> Self::Condition;
    fn stack_is_deep(&mut self) -> Self::Condition;

    /// This is a link, which [`Self::relink`] can redirect.
    fn transfer(&mut self, kind: Transfer, to: Label);
    /// Goes to the translation of the pc, or else to the `resume` stub.
    fn transfer_to_pc(&mut self, kind: Transfer);
    fn ret(&mut self);
    /// Jumps to `slots[(pc - low) / stride]`, and keeps the pc if that leads to `otherwise`.
    fn jump_table(
        &mut self,
        spare: Host,
        low: Address,
        stride: u32,
        slots: Vec<Label>,
        otherwise: Label,
    );

    /// Works out a tile, none of whose operands is the temporary unless `to` is. `to` may be an
    /// operand.
    fn operate(&mut self, to: Host, tile: Tile<Location>, xlen: Xlen);
    /// Whether [`Self::operate`] can put the result of `tile` in the temporary.
    fn can_use_temporary(_tile: Tile<Location>) -> bool {
        true
    }
    /// Gives `rd` the value of a term that is not left to tiles, and says whether it is one.
    fn write_specially(_selector: &mut Selector<'_, Self>, _rd: Reg, _term: Term) -> bool {
        false
    }
    fn compare(&mut self, test: Test<Location>, xlen: Xlen) -> Self::Condition;
    /// The same, when nothing but a jump comes next.
    fn compare_for_jump(&mut self, test: Test<Location>, xlen: Xlen) -> Self::Condition {
        self.compare(test, xlen)
    }
    /// `to = condition ? then : otherwise`. The condition still holds afterwards.
    fn select(&mut self, condition: Self::Condition, to: Host, then: Location, otherwise: Location);
    /// Faults if `condition` holds.
    fn fail_if(&mut self, condition: Self::Condition);

    /// An `address` need not wrap at 4 GiB if it is a register and an offset that stays in the
    /// guard.
    fn load(&mut self, to: Host, address: Sum<Location>, width: Width, fill: Fill);
    /// `from` is a register of the pool, or a constant.
    fn store(&mut self, address: Sum<Location>, width: Width, from: Location);
    /// Replaces the host address in a register with what is there, extended with zeros.
    fn load_from_host(&mut self, address: Host, width: Width);
    fn copy_batch(&mut self, to: Sum<Location>, from: Sum<Location>);
    fn fill_batch(&mut self, to: Sum<Location>, width: Width, element: Location);

    /// The condition is that a register holds a NaN-boxed single.
    fn is_boxed(&mut self, host: Host) -> Self::Condition;
    /// Carries out an instruction that has the dynamic rounding mode, or converts to an integer.
    fn float(selector: &mut Selector<'_, Self>, float: Float);

    fn set_pc(&mut self, pc: Address) {
        self.copy(Location::Host(Self::CONVENTION.temporaries[0]), Location::Constant(pc.into()));
    }

    fn pc_is(&mut self, pc: Address) -> Self::Condition {
        let (held, pc) =
            (Location::Host(Self::CONVENTION.temporaries[0]), Location::Constant(pc.into()));
        self.compare_for_jump(Test::Compare(Compare::Eq, held, pc), Xlen::Rv32)
    }

    /// Faults unless an RV64 `address` is below 4 GiB.
    fn fail_if_high(&mut self, address: Location) {
        let upper_half = Location::Constant(u64::MAX << Address::BITS);
        let is_high =
            self.compare_for_jump(Test::Bits(Compare::Ne, address, upper_half), Xlen::Rv64);
        self.fail_if(is_high);
    }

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
