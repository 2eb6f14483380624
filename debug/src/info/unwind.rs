//! Call-frame information: from a function's registers to its caller's.

use std::sync::OnceLock;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, LittleEndian, RegisterRule, UnwindContext, UnwindSection,
};
use rvkit_isa::{Reg, RegSet, Xlen};

use super::Reader;

/// The registers of a frame, by [`Reg::index`]. A caller's are not all known.
pub type Registers = [Option<u64>; Reg::SCALARS];

/// Registers of which none is known.
pub const NO_REGISTERS: Registers = [None; Reg::SCALARS];

#[derive(Debug, Default)]
pub(super) struct CallFrames {
    debug_frame: Section,
    eh_frame: Section,
    xlen: Xlen,
}

#[derive(Debug, Default)]
struct Section {
    bytes: Vec<u8>,
    bases: BaseAddresses,
    /// The first address and the offset of each description, sorted at first use.
    index: OnceLock<Vec<(u64, usize)>>,
}

impl CallFrames {
    pub fn new(debug_frame: &[u8], (address, eh_frame): (u64, &[u8]), xlen: Xlen) -> Self {
        let bases = BaseAddresses::default().set_eh_frame(address);
        Self {
            debug_frame: Section { bytes: debug_frame.to_vec(), ..Section::default() },
            eh_frame: Section { bytes: eh_frame.to_vec(), bases, ..Section::default() },
            xlen,
        }
    }

    pub fn unwind(
        &self,
        pc: u32,
        registers: &Registers,
        read_word: impl Fn(u32) -> Option<u64>,
    ) -> Option<(u32, Registers)> {
        let mut debug_frame = gimli::DebugFrame::new(&self.debug_frame.bytes, LittleEndian);
        debug_frame.set_address_size(self.xlen.bytes() as u8);
        let mut eh_frame = gimli::EhFrame::new(&self.eh_frame.bytes, LittleEndian);
        eh_frame.set_address_size(self.xlen.bytes() as u8);
        let row =
            self.debug_frame.row(&debug_frame, pc).or_else(|| self.eh_frame.row(&eh_frame, pc))?;

        let value = |register: gimli::Register| *registers.get(usize::from(register.0))?;
        let CfaRule::RegisterAndOffset { register, offset } = *row.cfa() else { return None };
        let frame_address = (value(register)? as u32).wrapping_add(offset as u32);
        let mut caller = NO_REGISTERS;
        for reg in Reg::all() {
            let kept = RegSet::CALLEE_SAVED.contains(reg)
                || matches!(reg, Reg::ZERO | Reg::RA | Reg::GP | Reg::TP);
            caller[reg.index()] = match row.register(gimli::Register(reg.index() as u16)) {
                None => registers[reg.index()].filter(|_| kept),
                Some(RegisterRule::SameValue) => registers[reg.index()],
                Some(RegisterRule::Offset(offset)) => {
                    read_word(frame_address.wrapping_add(offset as u32))
                }
                Some(RegisterRule::ValOffset(offset)) => {
                    Some(frame_address.wrapping_add(offset as u32).into())
                }
                Some(RegisterRule::Register(other)) => value(other),
                Some(_) => None,
            };
        }
        caller[Reg::SP.index()] = Some(frame_address.into());
        Some((frame_address, caller))
    }
}

impl Section {
    fn row<'a, S: UnwindSection<Reader<'a>>>(
        &self,
        section: &S,
        pc: u32,
    ) -> Option<gimli::UnwindTableRow<usize>> {
        let index = self.index.get_or_init(|| {
            let mut index = Vec::new();
            let mut entries = section.entries(&self.bases);
            while let Ok(Some(entry)) = entries.next() {
                if let CieOrFde::Fde(partial) = entry
                    && let Ok(description) = partial.parse(S::cie_from_offset)
                {
                    index.push((description.initial_address(), description.offset()));
                }
            }
            index.sort_unstable();
            index
        });
        let &(start, offset) =
            index[..index.partition_point(|&(start, _)| start <= u64::from(pc))].last()?;
        // The linker leaves the descriptions of dropped functions at address 0.
        if start == 0 {
            return None;
        }
        let description =
            section.fde_from_offset(&self.bases, offset.into(), S::cie_from_offset).ok()?;
        let mut context = UnwindContext::new();
        description
            .unwind_info_for_address(section, &self.bases, &mut context, pc.into())
            .ok()
            .cloned()
    }
}
