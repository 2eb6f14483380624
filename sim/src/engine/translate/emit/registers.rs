//! Host registers as a cache of the guest's.
//!
//! A guest register's home is in the scratch page, so there is nothing to spill to but that. Within
//! a path the register that is wanted furthest ahead is evicted (Belady's rule). A loop's header
//! holds what the loop uses most, any other join holds what its likeliest edge brings, and the
//! remaining edges shuffle to match.

use rvkit_isa::{Reg, RegSet};
use smallvec::SmallVec;

use super::{Convention, Emitter, Host, Location};
use crate::engine::translate::passes::Usage;
use crate::engine::translate::region::Distances;

/// A loop keeps no host register for what it uses less than this often in a turn.
const RARE_USE: f32 = 0.05;

/// A loop that is short of host registers leaves this many at most to its temporaries.
const MAX_TEMPORARIES: usize = 2;

/// Where the guest's registers are at one point of translated code.
#[derive(Clone)]
pub(super) struct Registers {
    convention: &'static Convention,
    hosts: [Option<Host>; Reg::SCALARS],
    /// The inverse of `hosts`.
    guests: [Option<Reg>; Host::COUNT],
    /// Those that are in host registers.
    held: RegSet,
    /// What the enclosing loop, or else the convention, wants in each host register.
    wanted: [Option<Reg>; Host::COUNT],
    /// The inverse of `wanted`.
    wanted_in: [Option<Host>; Reg::SCALARS],
    /// Those whose values are in `values`, and in no host register.
    constants: RegSet,
    values: [u64; 32],
    /// Those whose homes are out of date.
    dirty: RegSet,
    /// A bit for each host register that holds a part of the present node's result.
    reserved: u64,
}

/// One step of getting from one arrangement of registers to another.
pub(super) enum Move {
    Copy(Location, Location),
    Swap(Host, Host),
}

impl Move {
    pub fn emit(&self, asm: &mut impl Emitter) {
        match *self {
            Self::Copy(to, from) => asm.copy(to, from),
            Self::Swap(first, second) => asm.swap(first, second),
        }
    }
}

impl Registers {
    fn empty(convention: &'static Convention) -> Self {
        Self {
            convention,
            hosts: [None; _],
            guests: [None; _],
            held: RegSet::EMPTY,
            wanted: [None; _],
            wanted_in: [None; _],
            constants: RegSet::EMPTY,
            values: [0; _],
            dirty: RegSet::EMPTY,
            reserved: 0,
        }
    }

    /// The arrangement at a call, a jump to other code or a return.
    pub fn conventional(convention: &'static Convention) -> Self {
        let mut registers = Self { dirty: convention.passed_set(), ..Self::empty(convention) };
        let pairs = convention.passed.iter().zip(convention.pools[0]);
        pairs.for_each(|(&reg, &host)| registers.assign(reg, host));
        Self { wanted: registers.guests, wanted_in: registers.hosts, ..registers }
    }

    /// The arrangement for a join that this one arrives at, where only `constants` are constant.
    pub fn for_join(&self, constants: RegSet, live: RegSet) -> Self {
        let mut joined = self.clone();
        joined.retain(live);
        for reg in (joined.constants - constants).iter() {
            joined.constants = joined.constants.without(reg);
            match joined.free_host(reg, None) {
                Some(host) if joined.dirty.contains(reg) => joined.assign(reg, host),
                _ => joined.dirty = joined.dirty.without(reg),
            }
        }
        joined
    }

    /// The arrangement for the header of a loop that this one arrives at.
    pub fn for_loop(&self, constants: RegSet, live: RegSet, body: &Usage) -> Self {
        let mut header = Self { constants, values: self.values, ..Self::empty(self.convention) };
        for (class, pool) in
            [RegSet::INTEGERS, RegSet::FLOATS].into_iter().zip(self.convention.pools)
        {
            let chosen = self.most_used(
                (live - constants) & class,
                (body.written - live) & class,
                body,
                pool.len(),
            );
            // Each goes where a call would want it, or else stays where it is, or else goes
            // anywhere.
            for round in 0..3 {
                for &reg in &chosen {
                    let is_free = |&host: &Host| header.is_free(host);
                    let host = match round {
                        0 => self
                            .convention
                            .passed
                            .iter()
                            .position(|&it| it == reg)
                            .map(|at| pool[at]),
                        1 => self.host(reg),
                        _ => pool.iter().copied().find(is_free),
                    };
                    if let (Some(host), None) = (host.filter(is_free), header.host(reg)) {
                        header.assign(reg, host);
                    }
                }
            }
        }
        Self {
            dirty: (header.held | constants) & (self.dirty | body.written),
            wanted: header.guests,
            wanted_in: header.hosts,
            ..header
        }
    }

    /// Those of the `candidates` that a loop should keep in a pool of this `size`, which its
    /// `temporaries` need room in too.
    fn most_used(
        &self,
        candidates: RegSet,
        temporaries: RegSet,
        body: &Usage,
        size: usize,
    ) -> SmallVec<[Reg; 32]> {
        let is_used = |reg: Reg| body.uses[reg.index()] >= RARE_USE;
        let mut chosen: SmallVec<[Reg; 32]> =
            candidates.iter().filter(|&reg| is_used(reg) || self.host(reg).is_some()).collect();
        chosen.sort_by(|a, b| body.uses[b.index()].total_cmp(&body.uses[a.index()]));
        let temporaries = temporaries.iter().filter(|&reg| is_used(reg)).count();
        let used = chosen.iter().filter(|&&reg| is_used(reg)).count();
        let room = size - temporaries.min(MAX_TEMPORARIES);
        chosen.truncate(room.min(used.max(size.saturating_sub(temporaries))));
        chosen
    }

    /// The moves that turn this arrangement into `goal`, for the `live` registers.
    pub fn moves_to(&self, goal: &Self, live: RegSet) -> SmallVec<[Move; 8]> {
        let stores = ((self.dirty & live) - goal.dirty).iter();
        let mut moves: SmallVec<_> =
            stores.map(|reg| Move::Copy(Location::home(reg), self.location(reg))).collect();
        let arrivals = || (goal.held & live).iter().filter_map(|reg| Some((goal.host(reg)?, reg)));
        let mut copies: SmallVec<[(Host, Host); 12]> = arrivals()
            .filter_map(|(to, reg)| Some((to, self.host(reg).filter(|&from| from != to)?)))
            .collect();
        while !copies.is_empty() {
            let is_unread = |&(to, _): &(Host, Host)| copies.iter().all(|&(_, from)| from != to);
            if let Some(ready) = copies.iter().position(is_unread) {
                let (to, from) = copies.swap_remove(ready);
                moves.push(Move::Copy(Location::Host(to), Location::Host(from)));
            } else {
                // Only cycles are left, and a swap shortens one.
                let (to, from) = copies.swap_remove(0);
                moves.push(Move::Swap(to, from));
                copies.iter_mut().filter(|copy| copy.1 == to).for_each(|copy| copy.1 = from);
                copies.retain(|&mut (to, from)| to != from);
            }
        }
        let loads = arrivals().filter(|&(_, reg)| self.host(reg).is_none());
        moves.extend(loads.map(|(to, reg)| Move::Copy(Location::Host(to), self.location(reg))));
        moves
    }

    pub fn host(&self, reg: Reg) -> Option<Host> {
        self.hosts[reg.index()]
    }

    /// Whether `host`, which is of a pool, can take a guest register.
    pub fn is_free(&self, host: Host) -> bool {
        self.guests[host.index()].is_none() && self.reserved >> host.index() & 1 == 0
    }

    pub fn set_reserved(&mut self, host: Host, is_reserved: bool) {
        self.reserved =
            self.reserved & !(1 << host.index()) | u64::from(is_reserved) << host.index();
    }

    pub fn clear_reserved(&mut self) {
        self.reserved = 0;
    }

    /// Where a register's value is now.
    pub fn location(&self, reg: Reg) -> Location {
        match self.host(reg) {
            Some(host) => Location::Host(host),
            None if self.constants.contains(reg) => Location::Constant(self.values[reg.index()]),
            None => Location::home(reg),
        }
    }

    /// Forgets every register but those that are `live`.
    pub fn retain(&mut self, live: RegSet) {
        self.constants = self.constants & live;
        self.dirty = self.dirty & live;
        (self.held - live).iter().for_each(|reg| self.release(reg));
    }

    pub fn set_constant(&mut self, reg: Reg, value: u64) {
        self.release(reg);
        self.values[reg.index()] = value;
        self.constants = self.constants.with(reg);
        self.dirty = self.dirty.with(reg);
    }

    /// Notes that `reg`, which is in no other host register, has a new value in `host`.
    pub fn define(&mut self, reg: Reg, host: Host) {
        self.assign(reg, host);
        self.dirty = self.dirty.with(reg);
    }

    /// Brings `reg`, which is in no host register, into `host`, which is free.
    pub fn load(&mut self, asm: &mut impl Emitter, reg: Reg, host: Host) {
        asm.copy(Location::Host(host), self.location(reg));
        self.constants = self.constants.without(reg);
        self.assign(reg, host);
    }

    /// A free host register for `reg`: the one that it is wanted in, or else `second_choice`, or
    /// else one that nothing is wanted in.
    pub fn free_host(&self, reg: Reg, second_choice: Option<Host>) -> Option<Host> {
        let free = || self.convention.pool(reg).iter().copied().filter(|&host| self.is_free(host));
        (self.wanted_in[reg.index()].filter(|&host| self.is_free(host)))
            .or(second_choice.filter(|&host| self.is_free(host)))
            .or_else(|| free().find(|host| self.wanted[host.index()].is_none()))
            .or_else(|| free().next())
    }

    /// Frees the host register whose guest is wanted furthest ahead, and is not among `kept`, if
    /// that is further than `distance`.
    pub fn evict(
        &mut self,
        asm: &mut impl Emitter,
        distances: &Distances,
        kept: RegSet,
        distance: Option<u16>,
    ) -> Option<Host> {
        let reg = ((self.held - kept).iter())
            .max_by_key(|&reg| (distances[reg.index()], !self.dirty.contains(reg)))?;
        let host = self.host(reg)?;
        (Some(distances[reg.index()]) > distance).then(|| {
            self.spill(asm, host, reg);
            host
        })
    }

    /// Frees one host register in particular.
    pub fn vacate(&mut self, asm: &mut impl Emitter, host: Host) {
        let Some(reg) = self.guests[host.index()] else { return };
        match self.free_host(reg, None) {
            Some(other) => {
                asm.copy(Location::Host(other), Location::Host(host));
                self.release(reg);
                self.assign(reg, other);
            }
            None => self.spill(asm, host, reg),
        }
    }

    fn spill(&mut self, asm: &mut impl Emitter, host: Host, reg: Reg) {
        if self.dirty.contains(reg) {
            asm.copy(Location::home(reg), Location::Host(host));
            self.dirty = self.dirty.without(reg);
        }
        self.release(reg);
    }

    fn assign(&mut self, reg: Reg, host: Host) {
        self.hosts[reg.index()] = Some(host);
        self.guests[host.index()] = Some(reg);
        self.held = self.held.with(reg);
    }

    fn release(&mut self, reg: Reg) {
        if let Some(host) = self.hosts[reg.index()].take() {
            self.guests[host.index()] = None;
            self.held = self.held.without(reg);
        }
    }
}
