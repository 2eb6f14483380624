//! The privileged state and the devices, in words.

use rvkit_isa::csr::Csr;
use rvkit_sim::{Cpu, Privilege, TrapModel};

use super::Debugger;

/// A CSR's field: its name, its lowest bit, and how many it has.
type Field = (&'static str, u32, u32);

/// How a CSR's value is explained.
#[derive(Clone, Copy)]
enum Meaning {
    Fields(&'static [Field]),
    Address,
    /// The top bit tells an interrupt from an exception, and the rest is a code.
    Cause,
}

#[rustfmt::skip]
const CSRS: &[(&str, Meaning)] = {
    use Meaning::*;
    &[
        ("mstatus", Fields(&[("MIE", 3, 1), ("MPIE", 7, 1), ("MPP", 11, 2), ("FS", 13, 2), ("MPRV", 17, 1), ("TW", 21, 1)])),
        ("mie", Fields(&[("MSIE", 3, 1), ("MTIE", 7, 1), ("MEIE", 11, 1)])),
        ("mip", Fields(&[("MSIP", 3, 1), ("MTIP", 7, 1), ("MEIP", 11, 1)])),
        ("mtvec", Address), ("mepc", Address), ("mcause", Cause), ("mtval", Address), ("mscratch", Address),
        ("ustatus", Fields(&[("UIE", 0, 1), ("UPIE", 4, 1)])),
        ("uie", Fields(&[("USIE", 0, 1), ("UTIE", 4, 1), ("UEIE", 8, 1)])),
        ("uip", Fields(&[("USIP", 0, 1), ("UTIP", 4, 1), ("UEIP", 8, 1)])),
        ("utvec", Address), ("uepc", Address), ("ucause", Cause), ("utval", Address), ("uscratch", Address),
    ]
};

impl Debugger {
    /// The CSRs that are in use, and the state of each device that is.
    pub fn board_lines(&self) -> Vec<String> {
        let (machine, cpu) = (self.machine(), self.machine().cpu());
        let panel = machine.system().panel(cpu, machine.memory());
        let csrs = CSRS.iter().filter_map(|&(name, meaning)| self.csr_line(cpu, name, meaning));
        let devices = panel.devices.iter().map(|(name, state)| format!("{name}: {state}"));
        csrs.chain(panel.indicators.lines()).chain(devices).collect()
    }

    /// The board's name, the mode if there are two, and the virtual time.
    pub fn board_title(&self) -> String {
        let cpu = self.machine().cpu();
        let mode = match (cpu.trap_model(), cpu.privilege()) {
            (TrapModel::Machine, Privilege::Machine) => ", machine mode",
            (TrapModel::Machine, Privilege::User) => ", user mode",
            _ => "",
        };
        let name = crate::text::printable(self.machine().system().board().name());
        format!("Board: {name}{mode}, {:.3?}", cpu.time())
    }

    fn csr_line(&self, cpu: &Cpu, name: &str, meaning: Meaning) -> Option<String> {
        let value = cpu.csr(Csr::parse(name)?).filter(|&value| value != 0)?;
        let text = match meaning {
            Meaning::Fields(fields) => {
                let values = fields
                    .iter()
                    .map(|&(name, low, bits)| (name, value >> low & ((1 << bits) - 1)));
                let set = values
                    .filter(|&(_, value)| value != 0)
                    .map(|(name, value)| format!("{name}={value}"));
                Some(Vec::from_iter(set).join(" ")).filter(|text| !text.is_empty())?
            }
            Meaning::Address => crate::text::word(&self.program.info, value),
            Meaning::Cause => match cpu.xlen().signed(value) {
                ..0 => format!("interrupt {}", value as u8),
                code => format!("exception {code}"),
            },
        };
        Some(format!("{name:8} {text}"))
    }
}
