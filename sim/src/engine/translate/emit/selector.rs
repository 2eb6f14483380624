//! The guest's registers as one node sees them: its operands, and a place for its result.

use rvkit_isa::{Reg, RegSet};

use super::registers::Registers;
use super::{Emitter, Host, Location, Stubs};
use crate::engine::translate::region::{Action, Distances, Term, Terms};

/// What an emitter writes one node with.
pub struct Selector<'a, E> {
    pub asm: &'a mut E,
    pub(super) registers: &'a mut Registers,
    pub terms: &'a Terms,
    pub(super) stubs: Stubs,
    /// The registers that the node reads, which are not evicted to make room for one another.
    pub reads: RegSet,
    /// What matters after the node, and how soon.
    pub(super) live: RegSet,
    pub(super) distances: &'a Distances,
    /// Where [`Term::Loaded`] is.
    pub(super) loaded: Option<Host>,
}

impl<E> Drop for Selector<'_, E> {
    fn drop(&mut self) {
        self.registers.clear_reserved();
    }
}

impl<E: Emitter> Selector<'_, E> {
    /// Carries out an action that is no branch and no jump. Its result goes to `rd`.
    pub(super) fn perform(&mut self, rd: Reg, action: Action) {
        match action {
            Action::Write(term) => self.write(rd, term),
            Action::Choose(choice) => self.choose(rd, choice),
            Action::Load { address, width, fill } => self.load(rd, address, width, fill),
            Action::Store { address, width, value } => self.store(address, width, value),
            Action::Reserve { address, width } => self.load_reserved(rd, address, width),
            Action::StoreIfReserved { address, width, value } => {
                self.store_if_reserved(rd, address, width, value)
            }
            Action::Update { address, width, value } => self.update(rd, address, width, value),
            Action::Float(float) => self.float(float),
            Action::Branch(_) | Action::Jump(_) => unreachable!("the layout sees to control"),
        }
    }

    /// Where a register or a constant is now.
    pub fn location(&self, leaf: Term) -> Location {
        match leaf {
            Term::Reg(reg) => self.registers.location(reg),
            Term::Constant(value) => Location::Constant(value),
            Term::Loaded => Location::Host(self.loaded.expect("the update has loaded it")),
            Term::Computed(_) => unreachable!("{leaf:?} has to be worked out"),
        }
    }

    /// An operand to read. A register that will be wanted again soon enough is loaded first.
    /// Only a constant term gives a constant.
    pub fn source(&mut self, leaf: Term) -> Location {
        if let (Term::Reg(reg), Location::Constant(_)) = (leaf, self.location(leaf)) {
            self.resident(reg);
        }
        if let Term::Reg(reg) = leaf
            && self.registers.host(reg).is_none()
            && self.live.contains(reg)
            && let Some(host) = self.allocate(reg, None, self.reads, true)
        {
            self.registers.load(self.asm, reg, host);
        }
        self.location(leaf)
    }

    /// A register in a host register of the pool.
    pub fn resident(&mut self, reg: Reg) -> Host {
        self.registers.host(reg).unwrap_or_else(|| {
            let host = self.allocate(reg, None, self.reads, false).expect("it may not decline");
            self.registers.load(self.asm, reg, host);
            host
        })
    }

    /// Has `compute` put `rd`'s new value in a host register, which may be one of its operands'.
    /// With `may_bypass`, a value that is not wanted soon goes through the temporary to its home.
    pub fn define(
        &mut self,
        rd: Reg,
        operand: Option<Host>,
        may_bypass: bool,
        compute: impl FnOnce(&mut E, Host),
    ) {
        let temporary = E::CONVENTION.temporary(rd);
        if !self.live.contains(rd) {
            return compute(self.asm, temporary);
        }
        let previous = self.registers.host(rd);
        self.registers.retain(self.live.without(rd));
        let operand = operand.filter(|&host| host != temporary && self.registers.is_free(host));
        match self.allocate(rd, operand.or(previous), RegSet::EMPTY, may_bypass) {
            Some(host) => {
                compute(self.asm, host);
                self.registers.define(rd, host);
            }
            None => {
                compute(self.asm, temporary);
                self.asm.copy(Location::home(rd), Location::Host(temporary));
            }
        }
    }

    /// Gives `rd` the value of a register or a constant.
    pub fn assign(&mut self, rd: Reg, leaf: Term) {
        match leaf {
            Term::Constant(value) if self.live.contains(rd) => {
                self.registers.set_constant(rd, value)
            }
            _ if leaf == Term::Reg(rd) || !self.live.contains(rd) => {}
            _ => {
                let from = self.source(leaf);
                self.define(rd, from.host(), true, |asm, to| asm.copy(Location::Host(to), from));
            }
        }
    }

    pub fn define_from_temporary(&mut self, rd: Reg) {
        let from = Location::Host(E::CONVENTION.temporary(rd));
        self.define(rd, None, true, |asm, to| asm.copy(Location::Host(to), from));
    }

    /// Frees one host register in particular.
    #[cfg_attr(
        not(target_arch = "x86_64"),
        expect(dead_code, reason = "only x86 has fixed operands")
    )]
    pub fn vacate(&mut self, host: Host) {
        self.registers.vacate(self.asm, host);
    }

    /// An integer register of the host, which is the node's own until it is released.
    pub(super) fn reserve(&mut self) -> Host {
        let host = self.allocate(Reg::ZERO, None, self.reads, false).expect("it may not decline");
        self.registers.set_reserved(host, true);
        host
    }

    /// Gives back a register if it is reserved. It keeps its value until it is taken again.
    pub(super) fn release(&mut self, location: Location) {
        if let Some(host) = location.host().filter(|&host| Some(host) != self.loaded) {
            self.registers.set_reserved(host, false);
        }
    }

    pub(super) fn release_all(&mut self) {
        self.registers.clear_reserved();
    }

    /// Like [`Emitter::aside`], for code that moves no guest register. None may be reserved.
    pub fn aside(&mut self, write: impl FnOnce(&mut Selector<'_, E>)) -> super::Label {
        let Self { asm, registers, terms, stubs, reads, live, distances, loaded } = self;
        asm.aside(|asm| {
            write(&mut Selector {
                asm,
                registers,
                terms,
                stubs: *stubs,
                reads: *reads,
                live: *live,
                distances,
                loaded: *loaded,
            })
        })
    }

    /// Frees a host register for `reg`. With `may_decline`, it evicts nothing that is wanted
    /// sooner.
    fn allocate(
        &mut self,
        reg: Reg,
        hint: Option<Host>,
        kept: RegSet,
        may_decline: bool,
    ) -> Option<Host> {
        let distance = may_decline.then_some(self.distances[reg.index()]);
        let other_class = if reg.is_float() { RegSet::INTEGERS } else { RegSet::FLOATS };
        (self.registers.free_host(reg, hint)).or_else(|| {
            self.registers.evict(self.asm, self.distances, kept | other_class, distance)
        })
    }
}
