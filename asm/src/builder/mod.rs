//! Builds an [`Object`] from first byte to last. Typed items and text both go through this, which
//! is why they give the same bytes.

mod sections;
mod symbols;

use object::elf;
use rustc_hash::FxHashMap;
use rvkit_isa::{Compressed, Extension, Inst, Op, Reg, Xlen};
use rvkit_source::Diagnostic;

pub(crate) use self::sections::SectionKey;
use crate::items::{Cfi, Loc};
use crate::names::Names;
use crate::object::{
    Attributes, Definition, Fixup, Frame, Kind, Object, Row, Section, SourceLocation, SymbolId,
};
use crate::value::{Term, push_leb128};
use crate::{constant, limits};

/// An error message. The caller knows the place in the source, and adds it.
pub(crate) type Refusal = &'static str;

pub(crate) struct Builder {
    pub object: Object,
    /// The section that is being written.
    pub current: usize,
    /// Where the next fixups were written, for their error messages.
    pub source: SourceLocation,
    /// Whether the linker may shorten what comes next.
    pub relax: bool,
    /// Whether what comes next takes its 16-bit form where it has one.
    pub compress: bool,
    /// Whether the whole file is for a machine with C, so that its code needs to be aligned only to
    /// two bytes.
    pub is_for_compressed: bool,
    names: Names,
    /// Whether each symbol was ever set to a number. [`Builder::fold`] looks here first, which
    /// saves it a cache miss on each label of a large file.
    was_constant: Vec<bool>,
    sections: FxHashMap<SectionKey, usize>,
    /// For each section, the offsets of the fixups that layout sizes.
    resizable: Vec<Vec<u32>>,
    sizes: Vec<(SymbolId, Term)>,
    frame: Option<Frame>,
    filled: u64,
}

impl Builder {
    pub fn new(name: &str, xlen: Xlen) -> Builder {
        let mut builder = Builder {
            object: Object::new(name, xlen),
            current: 0,
            source: SourceLocation::default(),
            relax: true,
            compress: false,
            is_for_compressed: false,
            names: Names::default(),
            was_constant: Vec::new(),
            sections: FxHashMap::default(),
            resizable: Vec::new(),
            sizes: Vec::new(),
            frame: None,
            filled: 0,
        };
        for name in [".text", ".data", ".bss"] {
            builder.switch(SectionKey::plain(name), Attributes::of_name(name));
        }
        builder.current = 0;
        builder
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.section().data.extend_from_slice(bytes);
    }

    /// Writes `inst`, compressed if that is asked for and it can be.
    #[inline]
    pub fn inst(&mut self, inst: Inst) {
        self.exact(self.compressed(inst).unwrap_or(inst));
    }

    /// Writes `inst` in the form that it has.
    #[inline]
    pub fn exact(&mut self, inst: Inst) {
        self.need(inst.op.extension());
        let bytes = inst.encode().to_le_bytes();
        if inst.compressed.is_some() { self.encoded(&bytes[..2]) } else { self.bytes(&bytes) }
    }

    /// Writes the bytes of an instruction, which need not be one that rvkit knows.
    pub fn encoded(&mut self, bytes: &[u8]) {
        if bytes.len() == 2 {
            self.need(Extension::C);
        }
        self.bytes(bytes);
    }

    #[inline]
    fn need(&mut self, extension: Extension) {
        let needs = &mut self.section().needs;
        if !needs.has(extension) {
            *needs = needs.with(extension);
        }
    }

    /// The 16-bit form of `inst`, if that is asked for and it has one.
    #[inline]
    pub fn compressed(&self, inst: Inst) -> Option<Inst> {
        if self.compress { Compressed::choose(inst, self.object.xlen()) } else { None }
    }

    /// Makes the bytes that come next depend on `value`.
    pub fn fixup(&mut self, kind: Kind, value: Term) {
        let offset = self.section().len();
        self.fixup_at(offset, kind, value);
    }

    #[inline]
    fn fixup_at(&mut self, offset: u32, kind: Kind, mut value: Term) {
        if i32::try_from(value.addend).is_err() {
            let symbol = self.object.add_symbol(b"", Definition::Undefined);
            self.set(symbol, value);
            value = Term::at(symbol);
        }
        let (symbol, addend) = (value.symbol, value.addend as i32);
        let fixup = Fixup { offset, kind, symbol, addend, source: self.source };
        if fixup.placeholder().is_some() {
            self.resizable[self.current].push(offset);
        }
        self.section().fixups.push(fixup);
    }

    /// Makes the bytes at `place` depend on `value`. No later ones may depend on anything yet.
    pub fn relocate_at(
        &mut self,
        place: Term,
        relocation: elf::RelocationType,
        value: Term,
    ) -> Result<(), Refusal> {
        let section = &self.object.sections[self.current];
        let free = section.fixups.last().map_or(0, |it| it.offset + it.placeholder().unwrap_or(0));
        let offset = match self.object[place.symbol].definition {
            _ if section.attributes.is_zeroed() => None,
            Definition::Label { section, offset } if section as usize == self.current => {
                i32::try_from(place.addend)
                    .ok()
                    .and_then(|addend| offset.checked_add_signed(addend))
            }
            _ => None,
        };
        let offset = offset.filter(|offset| (free..=section.len()).contains(offset)).ok_or(
            "rvkit takes a `.reloc` only at `.`, or at a label since the last use of a symbol",
        )?;
        self.fixup_at(offset, Kind::elf(relocation), value);
        Ok(())
    }

    /// Writes a one-byte placeholder for padding or data whose size layout chooses.
    pub fn resizable(&mut self, kind: Kind, value: Term) {
        self.fixup(kind, value);
        self.bytes(&[0]);
    }

    pub fn relocated(&mut self, inst: Inst, relocation: elf::RelocationType, value: Term) {
        self.fixup(Kind::elf(relocation), value);
        self.exact(inst);
    }

    #[inline]
    pub fn load_immediate(&mut self, rd: Reg, value: i64) {
        constant::load(rd, value, self.object.xlen(), &mut |inst| self.inst(inst));
    }

    /// A branch or a `jal`. One that is given compressed stays so while `target` is in its reach.
    #[inline]
    pub fn jump(&mut self, inst: Inst, target: Term) {
        let may_compress = inst.compressed.is_some();
        let kind = match inst.op {
            Op::Jal if may_compress => Kind::Jump,
            Op::Jal => Kind::elf(elf::R_RISCV_JAL),
            _ => Kind::Branch { may_compress },
        };
        if may_compress {
            self.need(Extension::C);
        }
        self.fixup(kind, target);
        self.exact(Inst { compressed: None, ..inst });
    }

    pub fn call(&mut self, link: Reg, scratch: Reg, target: Term) {
        let kind = match self.relax {
            true => Kind::call(link, self.compress, self.object.xlen()),
            false => Kind::elf(elf::R_RISCV_CALL_PLT),
        };
        self.fixup(kind, target);
        self.exact(Inst::u(Op::Auipc, scratch, 0));
        self.exact(Inst::i(Op::Jalr, link, scratch, 0));
    }

    /// Writes an `auipc` into the base register of `user`, and then `user`, so that together they
    /// reach `address`.
    pub fn pair(&mut self, user: Inst, address: Term) {
        let may_use_gp = self.relax && user.rs1 != Reg::GP;
        self.fixup(if may_use_gp { Kind::Pair } else { Kind::FixedPair }, address);
        self.exact(Inst::u(Op::Auipc, user.rs1, 0));
        self.exact(user);
    }

    pub fn datum(&mut self, bytes: u8, value: Term) {
        if value.as_number().is_none() {
            self.fixup(Kind::Data(bytes), value);
        }
        self.bytes(&value.as_number().unwrap_or(0).to_le_bytes()[..bytes.into()]);
    }

    pub fn leb128(&mut self, value: Term, is_signed: bool) {
        match value.as_number() {
            Some(number) => push_leb128(&mut self.section().data, number, is_signed, 1),
            None => self.resizable(Kind::Leb128 { is_signed }, value),
        }
    }

    /// `count` copies of `pattern`.
    pub fn fill(&mut self, count: u64, pattern: &[u8]) -> Result<(), Refusal> {
        let size = count.saturating_mul(pattern.len() as u64);
        let section = self.section();
        if section.attributes.is_zeroed() && pattern.iter().all(|&byte| byte == 0) {
            if size.saturating_add(section.len().into()) > limits::ZEROED_BYTES {
                return Err("this makes the section larger than the limit of 1 GiB");
            }
            section.zeros += size as u32;
        } else if size > 0 {
            self.charge(size)?;
            let data = &mut self.section().data;
            match *pattern {
                [byte] => data.resize(data.len() + size as usize, byte),
                _ => data.extend(pattern.repeat(count as usize)),
            }
        }
        Ok(())
    }

    fn charge(&mut self, bytes: u64) -> Result<(), Refusal> {
        let total = self.filled.saturating_add(bytes);
        if total > limits::CONTENT_BYTES {
            return Err("this makes the file's code and data larger than the limit of 256 MiB");
        }
        self.filled = total;
        Ok(())
    }

    /// A section such as `.bss` has a size and no bytes. If the current one is such, this checks
    /// that what was just written is all zeros, and adds it to the size.
    pub fn count_zeros(&mut self) -> Result<(), Refusal> {
        let section = self.section();
        if !section.attributes.is_zeroed() || section.data.is_empty() {
            return Ok(());
        }
        let data = std::mem::take(&mut section.data);
        if !std::mem::take(&mut section.fixups).is_empty() || data.iter().any(|&byte| byte != 0) {
            return Err("this section can hold only zeros; put other values in `.data`");
        }
        self.fill(data.len() as u64, &[0])
    }

    /// Pads to a multiple of `1 << log2`, unless that takes more than `most` bytes. With no `fill`,
    /// code is padded with `nop`.
    pub fn align(&mut self, log2: u32, fill: Option<u8>, most: i32) -> Result<(), Refusal> {
        if log2 > limits::ALIGNMENT_LOG2 {
            return Err("this alignment is larger than the limit of 1 MiB");
        }
        let section = self.section();
        section.alignment = section.alignment.max(1 << log2);
        let (length, is_code) = (section.len(), section.attributes.is_code());
        let fill = fill.or((!is_code).then_some(0));
        let padding = length.wrapping_neg() % (1 << log2);
        if !self.has_final_offsets() && log2 > 0 {
            self.resizable(Kind::Align { log2: log2 as u8, fill }, Term::number(most.into()));
        } else if i64::from(padding) <= most.into() {
            match fill {
                Some(byte) => self.fill(padding.into(), &[byte])?,
                None => {
                    self.charge(padding.into())?;
                    pad_code(&mut self.section().data, padding);
                }
            }
        }
        Ok(())
    }

    /// Whether the offsets in this section are final so far.
    pub fn has_final_offsets(&self) -> bool {
        self.resizable[self.current].is_empty()
    }

    pub fn name_file(&mut self, number: u32, path: &[u8]) -> Result<(), Refusal> {
        if number >= limits::LINE_FILES {
            return Err("this file number is past the limit of 65535");
        }
        let files = &mut self.object.files;
        files.resize(files.len().max(number as usize + 1), None);
        files[number as usize] = Some(path.to_vec());
        Ok(())
    }

    pub fn loc(&mut self, loc: Loc) -> Result<(), Refusal> {
        if !matches!(self.object.files.get(loc.file as usize), Some(Some(_))) {
            return Err("no `.file` has this number");
        }
        let section = self.section();
        section.rows.push(Row::new(section.len(), loc));
        Ok(())
    }

    pub fn cfi(&mut self, step: Cfi) -> Result<(), Refusal> {
        let (section, offset) = (self.current, self.section().len());
        match (step, &mut self.frame) {
            (Cfi::StartProc, None) => {
                self.frame = Some(Frame { section, extent: offset..offset, steps: Vec::new() });
            }
            (Cfi::StartProc, Some(_)) => return Err("the last `.cfi_startproc` is still open"),
            (_, None) => return Err("no `.cfi_startproc` is open"),
            (_, Some(frame)) if frame.section != section => {
                return Err("the open `.cfi_startproc` is in another section");
            }
            (Cfi::EndProc, Some(frame)) => {
                frame.extent.end = offset;
                self.object.frames.extend(self.frame.take());
            }
            (_, Some(frame)) => frame.steps.push((offset, step)),
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Object, Box<Diagnostic>> {
        // An undefined symbol that has a section's name, such as `.text`, means that section's
        // start.
        for index in 0..self.object.sections.len() {
            let section = &self.object.sections[index];
            if let Some(id) = self
                .find(section.name.as_bytes())
                .filter(|&id| section.name.starts_with('.') && !self.object[id].is_defined())
            {
                self.object[id].definition = Definition::Label { section: index as u32, offset: 0 };
                self.object[id].is_temporary = true;
            }
        }
        for (symbol, size) in std::mem::take(&mut self.sizes) {
            self.object[symbol].size = self.size_as_assembled(size).unwrap_or(0) as u32;
        }
        self.order_computed()?;
        self.object.align_code(self.is_for_compressed);
        // As in GNU as, code ends at a multiple of its alignment.
        for index in 0..self.object.sections.len() {
            self.current = index;
            let Section { attributes, alignment, .. } = *self.section();
            if attributes.is_code() && !attributes.is_zeroed() {
                self.align(alignment.ilog2(), None, i32::MAX)
                    .map_err(|why| Diagnostic::error(None, why))?;
            }
        }
        self.order_subsections();
        Ok(self.object)
    }
}

/// Appends `count` bytes of padding as GNU as does: a zero if `count` is odd, a `c.nop` if two
/// bytes are left over, and then `nop`s.
pub(crate) fn pad_code(out: &mut Vec<u8>, count: u32) {
    out.extend([&[][..], &[0], &[1, 0], &[0, 1, 0]][count as usize % 4]);
    out.extend(Inst::NOP.encode().to_le_bytes().repeat(count as usize / 4));
}
