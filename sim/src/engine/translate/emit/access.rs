//! Reaching guest memory, and the checks that come before that.

use std::mem::offset_of;

use rvkit_isa::semantics::{Binary, Compare, Domain, Fill, Width};
use rvkit_isa::{Address, Reg, Xlen};

use super::{Emitter, Host, Location, Selector};
use crate::engine::translate::region::{Action, Checks, Source, Sum, Term, Test, Tile};
use crate::engine::translate::scratch::Scratch;
use crate::memory::{FetchedCode, PAGE_SIZE, Perms};

const RESERVATION: usize = offset_of!(Scratch, reservation);

impl<E: Emitter> Selector<'_, E> {
    /// Makes the checks for an action. One that fails faults, as a bad access does.
    pub(super) fn check(&mut self, checks: Checks, action: Action) {
        for reg in checks.in_range.iter() {
            let base = self.source(Term::Reg(reg));
            self.asm.fail_if_high(base);
        }
        checks.boxed.iter().for_each(|reg| {
            let host = self.resident(reg);
            let is_boxed = self.asm.is_boxed(host);
            self.asm.fail_if(!is_boxed);
        });
        let Some((address, width)) = action.access() else { return };
        if checks.alignment_mask != 0 {
            self.check_alignment(address, checks.alignment_mask.into());
        }
        if let Some(wanted) = checks.rights {
            self.check_rights(address, wanted);
        }
        if checks.avoids_code {
            self.check_for_code(address, width);
        }
    }

    /// A load happens even if nothing wants its result, as it may fault.
    pub(super) fn load(&mut self, rd: Reg, address: Term, width: Width, fill: Fill) {
        let address = self.address(address);
        self.define(rd, None, true, |asm, to| asm.load(to, address, width, fill));
    }

    pub(super) fn store(&mut self, address: Term, width: Width, value: Term) {
        let (value, address) = (self.evaluate_in_host(value), self.address(address));
        self.asm.store(address, width, value);
    }

    pub(super) fn load_reserved(&mut self, rd: Reg, address: Term, width: Width) {
        let reserved = self.address_in_host(address);
        self.asm.copy(Location::Field(RESERVATION), reserved);
        self.load(rd, address, width, Fill::Sign);
    }

    pub(super) fn store_if_reserved(&mut self, rd: Reg, address: Term, width: Width, value: Term) {
        let (value, address, failed) =
            (self.evaluate_in_host(value), self.address(address), self.reserve());
        let (wanted, done) = (self.add_up(address), self.asm.label());
        self.asm.operate(
            failed,
            Tile::Compare(Compare::Ne, wanted, Location::Field(RESERVATION)),
            Xlen::Rv32,
        );
        let has_failed = self.asm.compare_for_jump(is_not_zero(failed), Xlen::Rv32);
        self.asm.jump_if(has_failed, done);
        self.asm.store(address, width, value);
        self.asm.bind(done);
        self.asm.record(RESERVATION, Scratch::UNRESERVED);
        self.define_from(rd, failed);
    }

    pub(super) fn update(&mut self, rd: Reg, address: Term, width: Width, value: Term) {
        let (sum, old) = (self.address(address), self.reserve());
        self.asm.load(old, sum, width, Fill::Sign);
        self.loaded = Some(old);
        self.store(address, width, value);
        self.define_from(rd, old);
    }

    /// Stores a batch at `address`. `value` is what to fill it with, or where to copy it from.
    pub(super) fn batch(&mut self, source: Source, address: Term, width: Width, value: Term) {
        let to = self.address(address);
        match source {
            Source::Copy(_) => {
                let from = self.address(value);
                self.asm.copy_batch(to, from);
            }
            Source::Fill(_) => self.asm.fill_batch(to, width, self.location(value)),
        }
    }

    fn address(&mut self, term: Term) -> Sum<Location> {
        if let Some(high) = term.constant().filter(|&value| Address::try_from(value).is_err()) {
            let temporary = Location::Host(E::CONVENTION.temporaries[0]);
            self.asm.copy(temporary, Location::Constant(high));
            self.asm.fail_if_high(temporary);
            return Sum { base: None, index: None, offset: 0 };
        }
        self.locate_sum(self.terms.sum(term, self.terms.xlen()))
    }

    /// An address in a host register, which may be the temporary.
    fn address_in_host(&mut self, term: Term) -> Location {
        let sum = self.address(term);
        self.add_up(sum)
    }

    fn check_alignment(&mut self, address: Term, mask: u64) {
        let sum = self.address(address);
        let low_bits = self.add_up(Sum { offset: sum.offset & mask as i64, ..sum });
        let is_misaligned = self.asm.compare_for_jump(
            Test::Bits(Compare::Ne, low_bits, Location::Constant(mask)),
            Xlen::Rv32,
        );
        self.asm.fail_if(is_misaligned);
    }

    /// Looks up the page of an aligned access.
    fn check_rights(&mut self, address: Term, wanted: Perms) {
        let address = self.address_in_host(address);
        let page =
            Tile::Binary(Binary::ShiftRight, address, Location::Constant(PAGE_SIZE.ilog2().into()));
        let rights = Location::Host(self.look_up(offset_of!(Scratch, rights), page, Width::Byte));
        let is_denied = self.asm.compare_for_jump(
            Test::Bits(Compare::Eq, rights, Location::Constant(wanted.bits().into())),
            Xlen::Rv32,
        );
        self.asm.fail_if(is_denied);
    }

    /// Most stores lie outside the span of the code, and need no look at its marks.
    fn check_for_code(&mut self, address: Term, width: Width) {
        let (sum, temporary) = (self.address(address), E::CONVENTION.temporaries[0]);
        let [start, len] =
            [offset_of!(Scratch, code_start), offset_of!(Scratch, code_len)].map(Location::Field);
        let address = self.add_up(sum);
        self.asm.operate(temporary, Tile::Binary(Binary::Sub, address, start), Xlen::Rv32);
        let is_near = self.asm.compare(
            Test::Compare(Compare::LtUnsigned, Location::Host(temporary), len),
            Xlen::Rv32,
        );
        let done = self.asm.label();
        let look_closer = self.aside(|selector| {
            let mask = Location::Constant(FetchedCode::MARKS as u64 - 1);
            let index = Tile::Binary(Binary::And, selector.add_up(sum), mask);
            let marks = selector.look_up(offset_of!(Scratch, code_marks), index, width);
            let is_marked = selector.asm.compare_for_jump(is_not_zero(marks), Xlen::Rv64);
            selector.asm.fail_if(is_marked);
            selector.asm.jump(done);
        });
        self.asm.jump_if(is_near, look_closer);
        self.asm.bind(done);
    }

    /// Reads into the temporary from a table of bytes, whose address is at `field` of the scratch
    /// page.
    fn look_up(&mut self, field: usize, index: Tile<Location>, width: Width) -> Host {
        let temporary = E::CONVENTION.temporaries[0];
        self.asm.operate(temporary, index, Xlen::Rv32);
        self.asm.operate(
            temporary,
            Tile::Binary(Binary::Add, Location::Host(temporary), Location::Field(field)),
            Xlen::Rv64,
        );
        self.asm.load_from_host(temporary, width);
        temporary
    }
}

fn is_not_zero(host: Host) -> Test<Location> {
    Test::Compare(Compare::Ne, Location::Host(host), Location::Constant(0))
}
