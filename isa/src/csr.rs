//! Names of control and status registers.

use std::fmt;
use std::ops::RangeInclusive;

/// A register's 12-bit number. It prints as its name, if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Csr(pub u16);

impl Csr {
    pub const FFLAGS: Csr = Csr(0x001);
    pub const FRM: Csr = Csr(0x002);
    pub const FCSR: Csr = Csr(0x003);
    pub const VSTART: Csr = Csr(0x008);
    pub const MTVEC: Csr = Csr(0x305);
    /// What the processors of Berkeley's courses report their results through.
    pub const TOHOST: Csr = Csr(0x51e);
    pub const CYCLE: Csr = Csr(0xc00);
    pub const TIME: Csr = Csr(0xc01);
    pub const INSTRET: Csr = Csr(0xc02);
    pub const VL: Csr = Csr(0xc20);
    pub const VTYPE: Csr = Csr(0xc21);
    pub const VLENB: Csr = Csr(0xc22);
    pub const CYCLEH: Csr = Csr(0xc80);
    pub const TIMEH: Csr = Csr(0xc81);
    pub const INSTRETH: Csr = Csr(0xc82);

    /// Every register that has a name.
    pub fn named() -> impl Iterator<Item = (String, Csr)> {
        let singles = SINGLES.iter().map(|&(number, name)| (name.to_owned(), Csr(number)));
        singles.chain(FAMILIES.iter().flat_map(|(base, prefix, members, suffix)| {
            members.clone().map(move |n| (format!("{prefix}{n}{suffix}"), Csr(base + n)))
        }))
    }

    pub fn parse(name: &str) -> Option<Csr> {
        let single = SINGLES.iter().find(|&&(_, known)| known == name);
        single.map(|&(number, _)| Csr(number)).or_else(|| {
            FAMILIES.iter().find_map(|(base, prefix, members, suffix)| {
                let n = name.strip_prefix(prefix)?.strip_suffix(suffix)?.parse().ok()?;
                members.contains(&n).then(|| Csr(base + n))
            })
        })
    }
}

impl fmt::Display for Csr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((_, name)) = SINGLES.iter().find(|&&(number, _)| number == self.0) {
            return f.write_str(name);
        }
        let member = |base| self.0.wrapping_sub(base);
        match FAMILIES.iter().find(|(base, _, members, _)| members.contains(&member(*base))) {
            Some(&(base, prefix, _, suffix)) => write!(f, "{prefix}{}{suffix}", member(base)),
            None => write!(f, "{:#x}", self.0),
        }
    }
}

#[rustfmt::skip]
const SINGLES: &[(u16, &str)] = &[
    (0x000, "ustatus"), (0x001, "fflags"), (0x002, "frm"), (0x003, "fcsr"), (0x004, "uie"),
    (0x005, "utvec"), (0x008, "vstart"), (0x009, "vxsat"), (0x00a, "vxrm"), (0x00f, "vcsr"),
    (0x040, "uscratch"), (0x041, "uepc"), (0x042, "ucause"), (0x043, "utval"), (0x044, "uip"),
    (0x100, "sstatus"), (0x104, "sie"), (0x105, "stvec"), (0x106, "scounteren"), (0x10a, "senvcfg"),
    (0x140, "sscratch"), (0x141, "sepc"), (0x142, "scause"), (0x143, "stval"), (0x144, "sip"),
    (0x180, "satp"),
    (0x300, "mstatus"), (0x301, "misa"), (0x302, "medeleg"), (0x303, "mideleg"), (0x304, "mie"),
    (0x305, "mtvec"), (0x306, "mcounteren"), (0x30a, "menvcfg"), (0x310, "mstatush"),
    (0x31a, "menvcfgh"), (0x320, "mcountinhibit"), (0x340, "mscratch"), (0x341, "mepc"),
    (0x342, "mcause"), (0x343, "mtval"), (0x344, "mip"), (0x34a, "mtinst"), (0x34b, "mtval2"),
    (0x7a0, "tselect"), (0x7a1, "tdata1"), (0x7a2, "tdata2"), (0x7a3, "tdata3"), (0x7b0, "dcsr"),
    (0x7b1, "dpc"), (0x7b2, "dscratch0"), (0x7b3, "dscratch1"),
    (0xb00, "mcycle"), (0xb02, "minstret"), (0xb80, "mcycleh"), (0xb82, "minstreth"),
    (0xc00, "cycle"), (0xc01, "time"), (0xc02, "instret"), (0xc20, "vl"), (0xc21, "vtype"),
    (0xc22, "vlenb"), (0xc80, "cycleh"), (0xc81, "timeh"), (0xc82, "instreth"),
    (0xf11, "mvendorid"), (0xf12, "marchid"), (0xf13, "mimpid"), (0xf14, "mhartid"),
    (0xf15, "mconfigptr"),
];

/// Numbered registers: member *n* is at the base plus *n*, and is named prefix, *n*, suffix.
const FAMILIES: &[(u16, &str, RangeInclusive<u16>, &str)] = &[
    (0x320, "mhpmevent", 3..=31, ""),
    (0x3a0, "pmpcfg", 0..=15, ""),
    (0x3b0, "pmpaddr", 0..=63, ""),
    (0xb00, "mhpmcounter", 3..=31, ""),
    (0xb80, "mhpmcounter", 3..=31, "h"),
    (0xc00, "hpmcounter", 3..=31, ""),
    (0xc80, "hpmcounter", 3..=31, "h"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_parse_and_print_back() {
        for (name, csr) in Csr::named() {
            assert_eq!((Csr::parse(&name), csr.to_string()), (Some(csr), name));
        }
        assert_eq!(Csr(0x5c0).to_string(), "0x5c0");
    }
}
