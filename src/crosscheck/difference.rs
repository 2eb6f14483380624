//! The first way in which two runs differ, and how it is told.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use rvkit_isa::{Class, Inst, Op, Reg, Xlen};
use rvkit_sim::Outcome;

use super::log::Snapshot;
use super::{Peer, TraceDifference};

/// A longer line of output is compared in parts.
const MAX_LINE_BYTES: u64 = 200;

#[derive(Clone, Debug)]
pub enum Difference {
    /// The pc or a register.
    Step(Box<Divergence>),
    /// An instruction in a processor's commit log.
    Trace(Box<TraceDifference>),
    /// A line of standard output, which is empty where the output had ended.
    Output { peer: Peer, line: u64, ours: Vec<u8>, theirs: Vec<u8> },
    /// The peer's status is `None` if it did not end.
    Status { peer: Peer, ours: Outcome, theirs: Option<u8> },
}

/// Both states before the first instruction at which they differ.
#[derive(Clone, Debug)]
pub struct Divergence {
    pub(super) peer: Peer,
    /// The instructions that had retired.
    pub(super) step: u64,
    /// The last of them, with its place in the source.
    pub(super) cause: Option<(String, Inst)>,
    /// The place of rvkit's next instruction.
    pub(super) next: String,
    pub(super) ours: Snapshot,
    pub(super) xlen: Xlen,
    /// Whether the floating-point registers were compared.
    pub(super) has_floats: bool,
    /// `None` if the peer had ended, with `status`.
    pub(super) theirs: Option<Snapshot>,
    pub(super) status: Option<u8>,
}

impl Difference {
    /// Whether all that is wrong is that the peer's log ended first.
    pub(super) fn is_early_end(&self) -> bool {
        matches!(self, Difference::Step(step) if step.theirs.is_none())
    }

    /// Compares two ended runs, each an output file and a status.
    pub(super) fn in_results(
        peer: Peer,
        (our_output, outcome): (&Path, &Outcome),
        (their_output, status): (&Path, Option<u8>),
    ) -> io::Result<Option<Difference>> {
        let mut our_output = BufReader::new(File::open(our_output)?);
        let mut their_output = BufReader::new(File::open(their_output)?);
        let (mut line, mut ours, mut theirs) = (1, Vec::new(), Vec::new());
        loop {
            for (output, text) in [(&mut our_output, &mut ours), (&mut their_output, &mut theirs)] {
                text.clear();
                output.take(MAX_LINE_BYTES).read_until(b'\n', text)?;
            }
            if ours != theirs {
                return Ok(Some(Difference::Output { peer, line, ours, theirs }));
            }
            match ours.last() {
                Some(&byte) => line += u64::from(byte == b'\n'),
                None if status == Some(outcome.status()) => return Ok(None),
                None => {
                    let ours = outcome.clone();
                    return Ok(Some(Difference::Status { peer, ours, theirs: status }));
                }
            }
        }
    }
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Difference::Step(divergence) => divergence.fmt(f),
            Difference::Trace(difference) => difference.fmt(f),
            Difference::Output { peer, line, ours, theirs } => {
                write!(f, "the output of rvkit and {peer} differs in line {line}")?;
                for (name, text) in [("rvkit", ours), (peer.name(), theirs)] {
                    match &text[..] {
                        [] => write!(f, "\n  {name:5}  (the output has ended)")?,
                        text => write!(f, "\n  {name:5}  {:?}", String::from_utf8_lossy(text))?,
                    }
                }
                Ok(())
            }
            Difference::Status { peer, ours, theirs } => {
                writeln!(f, "rvkit and {peer} end differently")?;
                writeln!(f, "  rvkit  status {}: {ours}", ours.status())?;
                match theirs {
                    Some(status) => write!(f, "  {peer:5}  status {status}"),
                    None => write!(f, "  {peer:5}  did not end, and was stopped"),
                }
            }
        }
    }
}

impl Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Divergence { peer, step, cause, next, ours, xlen, has_floats, theirs, status } = self;
        match cause {
            Some((place, inst)) => {
                write!(f, "rvkit and {peer} differ after instruction {step}, `{inst}` at {place}")?;
                if matches!(inst.op.class(), Class::Csr) {
                    write!(f, "\nnote: a counter or other CSR may rightly differ between hosts")?;
                } else if inst.op == Op::Ecall {
                    write!(f, "\nnote: time, random bytes and mapped addresses rightly differ")?;
                }
            }
            None => write!(f, "rvkit and {peer} differ before the first instruction")?,
        }
        let Some(theirs) = theirs else {
            let status = status.map(|status| format!(" with status {status}")).unwrap_or_default();
            return write!(f, "\n{peer} ends there{status}, and rvkit goes on to {next}");
        };
        let digits = 2 * xlen.bytes() as usize;
        let cell = |name: &str, ours: u64, theirs: u64, digits: usize| {
            let mark = if ours == theirs { ' ' } else { '*' };
            format!("{mark} {name:4} {ours:0digits$x} {theirs:0digits$x}")
        };
        let values = |reg: Reg| (ours.registers[reg.index()], theirs.registers[reg.index()]);
        let register = |reg: Reg, digits| cell(reg.name(), values(reg).0, values(reg).1, digits);
        let heading = format!("       {:digits$} {:digits$}", "rvkit", peer.name());
        write!(f, "\n{heading}  {}", heading.trim_end())?;
        let pc = ours.pc.unwrap_or_default();
        let pcs = cell("pc", pc.into(), theirs.pc.unwrap_or(pc).into(), digits);
        write!(f, "\n{pcs}  (rvkit is at {next})")?;
        for (left, right) in Reg::all().zip(Reg::all().skip(16)) {
            write!(f, "\n{}  {}", register(left, digits), register(right, digits))?;
        }
        let differs = |&reg: &Reg| *has_floats && values(reg).0 != values(reg).1;
        Reg::floats().filter(differs).try_for_each(|reg| write!(f, "\n{}", register(reg, 16)))
    }
}
