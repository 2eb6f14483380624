//! Chooses the sizes of branches, calls and padding, and fills in the bytes.
//!
//! This is branch relaxation. Each site starts in a short form, and grows if its target is out of
//! reach. That moves other code, so the rounds repeat until nothing grows. Executables and
//! relocatable files share it: in the first every [`Value`] is a number, and in the second an
//! address is an offset from a section or a symbol.

mod gnu;
mod patch;
mod render;

use rvkit_isa::{Compressed, Extension, Operand, Reg, Xlen};
use rvkit_source::Diagnostic;

use self::patch::Reach;
pub(crate) use self::patch::relocation_named;
pub(crate) use self::render::{Relocation, Renderer, Target, UPPER_SIZE};
use crate::object::{Definition, Fixup, Kind, Object, Section, SymbolId, known};
use crate::value::{Term, Value, fits, push_leb128};
use crate::{constant, limits};

/// Where one section lies, and the size of each of its sites.
#[derive(Clone, Debug, Default)]
pub(crate) struct Placement {
    /// Where the section starts.
    pub origin: Value,
    pub size: u32,
    sites: Vec<Site>,
    /// For each [`BLOCK`] of the section as assembled, how many sites come before it.
    blocks: Vec<u32>,
}

const BLOCK: u32 = 256;

/// A relaxation site: a fixup whose size is chosen here.
#[derive(Clone, Copy, Debug)]
struct Site {
    fixup: u32,
    offset: u32,
    size: u32,
    /// How far what follows this site has moved.
    shift: i32,
}

/// What decides between a short form and a long one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Relaxation {
    pub relax: bool,
    /// The global pointer, if the program sets it.
    pub gp: Option<Value>,
    /// How many rounds of layout came before this one.
    pub round: u32,
}

impl Relaxation {
    /// One branch that grows can push another out of range, and so on, a round for each. To keep
    /// the time linear, distances count double after this many rounds, and double again after as
    /// many more.
    const EXACT_ROUNDS: u32 = 12;
    const MAX_ROUNDS: u32 = 64;

    #[inline]
    fn reaches(self, reach: Reach, distance: i64) -> bool {
        let safety_factor = 1 << (self.round / Relaxation::EXACT_ROUNDS);
        reach.holds((distance & !1).saturating_mul(safety_factor))
    }

    /// The bytes that a branch, a jump or a call needs to go `distance`, if that is known.
    #[inline]
    fn jump_size(self, kind: Kind, distance: Option<i64>) -> u32 {
        let reaches = |reach| distance.is_some_and(|distance| self.reaches(reach, distance));
        match kind {
            Kind::Branch { may_compress: true } if reaches(Reach::Short(Compressed::Beqz)) => 2,
            Kind::Branch { .. } if reaches(Reach::Full(Operand::BranchTarget)) => 4,
            Kind::Branch { may_compress: true } if distance.is_some() => 6,
            Kind::Jump | Kind::Call { may_compress: true }
                if reaches(Reach::Short(Compressed::J)) =>
            {
                2
            }
            Kind::Jump => 4,
            Kind::Call { .. } if reaches(Reach::Full(Operand::JumpTarget)) => 4,
            _ => 8,
        }
    }

    /// The rules for another round.
    pub fn next(self) -> Result<Relaxation, Vec<Diagnostic>> {
        if self.round == Relaxation::MAX_ROUNDS {
            let message =
                "the layout does not settle: a `.space` or `.org` depends on its own size";
            return Err(vec![Diagnostic::error(None, message)]);
        }
        Ok(Relaxation { round: self.round + 1, ..self })
    }
}

impl Placement {
    /// The layout from which relaxation starts.
    pub fn new(
        object: &Object,
        section: &Section,
        rules: Relaxation,
    ) -> Result<Placement, Vec<Diagnostic>> {
        let sites = (0..).zip(&section.fixups).filter_map(|(index, fixup)| {
            let placeholder = fixup.placeholder()?;
            let size = match fixup.kind {
                Kind::Call { .. } if rules.relax => rules.jump_size(fixup.kind, Some(0)),
                Kind::Pair if rules.gp.is_some() => 4,
                Kind::Branch { .. } | Kind::Jump => {
                    // Without relaxation this is GNU as, which cannot see past the section.
                    let may_be_near = rules.relax || is_within(object, section, fixup.symbol);
                    rules.jump_size(fixup.kind, may_be_near.then_some(0))
                }
                Kind::LoadImmediate => 4,
                _ => placeholder,
            };
            Some(Site { fixup: index, offset: fixup.offset, size, shift: 0 })
        });
        let mut placement = Placement { sites: sites.collect(), ..Placement::default() };
        for (index, site) in (0..).zip(&placement.sites) {
            placement.blocks.resize((site.offset / BLOCK + 1) as usize, index);
        }
        if section.needs.has(Extension::C) {
            placement.size_as_gnu_does(object, section, rules);
        }
        placement.pack(object, section)?;
        Ok(placement)
    }

    /// Where the byte that was assembled at `offset` now lies.
    pub fn final_offset(&self, offset: u32) -> u32 {
        offset.wrapping_add_signed(self.shift_after(self.sites_before(offset)))
    }

    fn sites_before(&self, offset: u32) -> usize {
        let block = self
            .blocks
            .get((offset / BLOCK) as usize)
            .map_or(self.sites.len(), |&sites| sites as usize);
        block + self.sites[block..].iter().take_while(|site| site.offset < offset).count()
    }

    /// [`Placement::final_offset`] for offsets that never decrease, in constant time each.
    pub fn final_offsets(&self) -> impl FnMut(u32) -> u32 {
        let mut before = 0;
        move |offset| {
            while self.sites.get(before).is_some_and(|site| site.offset < offset) {
                before += 1;
            }
            offset.wrapping_add_signed(self.shift_after(before))
        }
    }

    /// The final size of what was assembled as `size` bytes at `offset`.
    pub fn final_size(&self, offset: u32, size: u32) -> u32 {
        if size == 0 {
            0
        } else {
            self.final_offset(offset.saturating_add(size)).wrapping_sub(self.final_offset(offset))
        }
    }

    fn shift_after(&self, sites: usize) -> i32 {
        sites.checked_sub(1).map_or(0, |last| self.sites[last].shift)
    }

    /// Lengthens whatever is too short for `values`, and says whether anything was.
    pub fn grow(
        &mut self,
        object: &Object,
        section: &Section,
        values: &[Value],
        rules: Relaxation,
    ) -> Result<bool, Vec<Diagnostic>> {
        let (mut shift, mut has_changed, xlen) = (0, false, object.xlen());
        for site in &mut self.sites {
            let fixup = &section.fixups[site.fixup as usize];
            let is_longest = site.size == 8
                && matches!(fixup.kind, Kind::Branch { .. } | Kind::Call { .. } | Kind::Pair);
            if is_longest {
                shift = site.shift;
                continue;
            }
            let value = values[fixup.symbol.index()].offset_by(fixup.addend);
            let here = self.origin.offset_by(site.offset.wrapping_add_signed(shift));
            let short_if_near = |origin: Option<Value>| {
                let distance = origin.and_then(|origin| value.distance_from(origin, xlen));
                let is_near = distance.is_some_and(|distance| fits(Operand::Imm12, distance));
                site.size.max(if is_near { 4 } else { 8 })
            };
            let size = match fixup.kind {
                Kind::Branch { .. } | Kind::Jump | Kind::Call { .. } => {
                    site.size.max(rules.jump_size(fixup.kind, value.distance_from(here, xlen)))
                }
                Kind::Pair => short_if_near(rules.gp),
                Kind::LoadImmediate => match value.as_number().filter(|_| xlen == Xlen::Rv64) {
                    Some(number) => {
                        let mut size = 0;
                        constant::load(Reg::RA, number, xlen, &mut |inst| size += inst.size());
                        site.size.max(size)
                    }
                    None => short_if_near(Some(Value::number(0))),
                },
                Kind::Space { .. } => {
                    value.as_number().map_or(0, |bytes| bytes.clamp(0, u32::MAX.into()) as u32)
                }
                Kind::Leb128 { is_signed } => {
                    let mut bytes = Vec::new();
                    push_leb128(&mut bytes, value.offset, is_signed, site.size as usize);
                    bytes.len() as u32
                }
                _ => site.size,
            };
            has_changed |= size != site.size;
            (site.size, shift) = (size, site.shift);
        }
        if has_changed {
            self.pack(object, section)?;
        }
        Ok(has_changed)
    }

    /// Works out the padding and the shifts that follow from the sites' sizes.
    fn pack(&mut self, object: &Object, section: &Section) -> Result<(), Vec<Diagnostic>> {
        let mut shift = 0;
        for site in &mut self.sites {
            let fixup = &section.fixups[site.fixup as usize];
            let offset = site.offset.wrapping_add_signed(shift);
            site.size = padding(fixup, offset).unwrap_or(site.size);
            if u64::from(offset) + u64::from(site.size) > limits::CONTENT_BYTES {
                let message = "this makes the section larger than the limit of 256 MiB";
                return Err(vec![object.error(section, fixup, message.to_owned())]);
            }
            shift += site.size as i32 - fixup.placeholder().unwrap_or(0) as i32;
            site.shift = shift;
        }
        self.size = section.len().wrapping_add_signed(shift);
        Ok(())
    }
}

/// The size of a fixup that depends only on its own offset.
fn padding(fixup: &Fixup, offset: u32) -> Option<u32> {
    let addend = fixup.addend as u32;
    Some(match fixup.kind {
        Kind::Align { log2, .. } => {
            Some(offset.wrapping_neg() % (1 << log2)).filter(|&bytes| bytes <= addend).unwrap_or(0)
        }
        Kind::ElfAlign => offset.wrapping_neg() % (addend + 1).next_power_of_two(),
        Kind::Org { .. } => addend.saturating_sub(offset),
        _ => return None,
    })
}

fn is_within(object: &Object, section: &Section, symbol: SymbolId) -> bool {
    match object[symbol].definition {
        Definition::Label { section: index, .. } => {
            object.sections[index as usize].start == section.start
        }
        other => matches!(other, Definition::Computed(_)),
    }
}

/// Sets the values of an object's constants, and of the labels in each section for which
/// `has_moved` is true.
pub(crate) fn evaluate_labels(
    object: &Object,
    placements: &[Option<Placement>],
    values: &mut [Value],
    has_moved: impl Fn(&Section) -> bool,
) {
    for (symbol, value) in object.symbols.iter().zip(values) {
        match symbol.definition {
            Definition::Absolute(number) => *value = Value::number(number),
            Definition::Label { section, offset }
                if has_moved(&object.sections[section as usize]) =>
            {
                if let Some(placement) = &placements[section as usize] {
                    *value = placement.origin.offset_by(placement.final_offset(offset));
                }
            }
            _ => {}
        }
    }
}

/// Sets the values of the symbols that are expressions over others.
pub(crate) fn evaluate_computed(
    object: &Object,
    values: &mut [Value],
) -> Result<(), Vec<Diagnostic>> {
    for computed in &object.computed {
        let value = |term: Term| values[term.symbol.index()].offset_by(term.addend);
        let result = value(computed.left).apply(computed.operator, value(computed.right));
        let span = known(object[computed.symbol].span);
        values[computed.symbol.index()] =
            result.map_err(|why| vec![Diagnostic::error(span, why)])?;
    }
    Ok(())
}
