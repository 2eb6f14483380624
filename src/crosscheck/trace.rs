//! Holds a processor's commit log to rvkit's own trace of the same program.
//!
//! The comparison is the sink that the trace is written to, so the two are in one format by
//! construction, and neither is ever held in memory.

use std::fmt::{self, Display};
use std::io::{self, BufRead, Read, Write};
use std::ops::Range;

use rvkit_debug::info::DebugInfo;
use rvkit_debug::text::printable;
use rvkit_isa::{Address, Inst};
use rvkit_sim::{Cpu, Fault, FaultKind, Image, Limits, Machine, Outcome, Trace};

use super::commit::Commit;
use super::log::MAX_LINE_BYTES;
use super::{Difference, Error, Verdict};

/// A test bench whose processor has hung may print other lines for ever.
const MAX_SKIPPED_BYTES: usize = 64 << 20;

/// The first instruction at which a log differs from rvkit.
#[derive(Clone, Debug)]
pub struct TraceDifference {
    /// Counted from 1.
    step: u64,
    /// The instruction with its place in the source, unless the program had ended.
    at: Option<String>,
    /// The line of the log, unless that is Spike's, which nobody keeps.
    line: Option<u64>,
    /// The instruction before, if the two went to different addresses after it.
    after: Option<String>,
    ours: String,
    theirs: String,
}

/// Runs `machine`, which has `image` loaded, against `log`. A processor is given only `own_code`,
/// so a program that runs off the end of that has ended, whatever its log goes on to say.
pub fn against_trace(
    (machine, image): (&mut Machine, &Image),
    own_code: &[Range<Address>],
    log: &mut dyn BufRead,
    limits: &Limits,
) -> Result<Verdict, Error> {
    let (progress, outcome) = follow(machine, log, limits)?;
    if progress.agreed == 0 && progress.theirs.is_empty() {
        return Err(Error::EmptyLog);
    }
    Ok(match progress.is_at_end(machine.cpu(), &outcome, own_code) {
        true => Verdict::Agree { status: outcome.status(), instructions: progress.agreed },
        false => Verdict::Differ(Difference::Trace(progress.difference(image, &outcome).into())),
    })
}

/// The first instruction at which Spike's log differs. After a program has asked to exit, each
/// simulator lets it spin for a time of its own, so either log may be the longer.
pub(super) fn against_spike(
    (machine, image): (&mut Machine, &Image),
    log: &mut dyn BufRead,
) -> Result<Option<Difference>, Error> {
    let (progress, outcome) = follow(machine, log, &Limits::default())?;
    let difference = || TraceDifference { line: None, ..progress.difference(image, &outcome) };
    let differs = progress.ours.is_some() && !progress.theirs.is_empty();
    Ok(differs.then(|| Difference::Trace(difference().into())))
}

/// Runs `machine` until it ends or `log` differs.
fn follow(
    machine: &mut Machine,
    log: &mut dyn BufRead,
    limits: &Limits,
) -> Result<(Progress, Outcome), Error> {
    let mut comparer = LogComparer { log, progress: Progress::default() };
    let mut trace = Trace::new(&mut comparer);
    let outcome = machine.run_observed(limits, &mut trace);
    let written = trace.finish().map(drop);
    if comparer.progress.ours.is_none() {
        written.map_err(Error::Log)?;
        if !matches!(outcome, Outcome::Exited(_) | Outcome::Faulted(_)) {
            return Err(Error::Unended(outcome));
        }
        comparer.read_theirs().map_err(Error::Log)?;
    }
    Ok((comparer.progress, outcome))
}

struct LogComparer<'a> {
    log: &'a mut dyn BufRead,
    progress: Progress,
}

/// How far the two have agreed.
#[derive(Default)]
struct Progress {
    /// The number of instructions.
    agreed: u64,
    /// The line of the last of them.
    previous: Vec<u8>,
    /// rvkit's next instruction, once that is found to differ.
    ours: Option<Commit>,
    /// The log's latest line, which is empty at its end, and that line's number.
    theirs: Vec<u8>,
    line: u64,
}

impl LogComparer<'_> {
    fn read_theirs(&mut self) -> io::Result<()> {
        let Progress { theirs, line, .. } = &mut self.progress;
        let mut skipped = 0;
        while skipped <= MAX_SKIPPED_BYTES {
            theirs.clear();
            *line += 1;
            let length = self.log.take(MAX_LINE_BYTES).read_until(b'\n', theirs)?;
            if let Some(rest) = theirs.strip_prefix("\u{feff}".as_bytes()) {
                *theirs = rest.to_vec();
            }
            if length == 0 || Commit::is_in(theirs) {
                return Ok(());
            }
            skipped += length;
        }
        let mebibytes = MAX_SKIPPED_BYTES >> 20;
        Err(io::Error::other(format!(
            "no line of the {mebibytes} MiB up to line {line} is a commit"
        )))
    }
}

impl Write for LogComparer<'_> {
    /// The trace writes whole lines. An error stops the run.
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            self.read_theirs()?;
            let progress = &mut self.progress;
            if line != progress.theirs {
                let (ours, theirs) = (Commit::parse(line), Commit::parse(&progress.theirs));
                if ours.as_ref().zip(theirs).is_none_or(|(a, b)| a.difference(&b).is_some()) {
                    progress.ours = ours;
                    return Err(io::Error::other("the log differs"));
                }
            }
            progress.agreed += 1;
            std::mem::swap(&mut progress.previous, &mut progress.theirs);
        }
        Ok(lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Progress {
    /// Whether the two have agreed on all of the program that a processor runs.
    fn is_at_end(&self, cpu: &Cpu, outcome: &Outcome, own_code: &[Range<Address>]) -> bool {
        let pc = self.ours.as_ref().map_or(cpu.pc, Commit::pc);
        let previous = Commit::parse(&self.previous);
        let is_own = |pc| own_code.iter().any(|range| range.contains(&pc));
        if previous.as_ref().is_some_and(|it| is_own(it.pc()) && it.next() == pc && !is_own(pc)) {
            return true;
        }
        match (&self.ours, outcome) {
            // A processor may commit the `ebreak` that rvkit stops before.
            (None, Outcome::Faulted(Fault { kind: FaultKind::Breakpoint, .. }))
                if Commit::parse(&self.theirs).is_some_and(|it| it.pc() == pc) =>
            {
                true
            }
            _ if !self.theirs.is_empty() => false,
            (None, _) => true,
            // A test bench often stops before it has logged the exit, or at a jump to itself.
            (Some(_), Outcome::Exited(_)) => self.agreed + 1 == cpu.instructions(),
            (Some(_), _) => previous.is_some_and(|it| it.pc() == pc),
        }
    }

    fn difference(&self, image: &Image, outcome: &Outcome) -> TraceDifference {
        let info = DebugInfo::parse(image.bytes());
        let place = |commit: &Commit| {
            let inst = Inst::decode_at(commit.bits.value.unwrap_or(0) as u32, image.arch().xlen);
            let inst = inst.map(|inst| inst.to_string()).unwrap_or_default();
            format!("`{inst}` at {}", info.locate(commit.pc()))
        };
        let unmatched = match self.theirs.trim_ascii() {
            [] => "has ended".to_owned(),
            line => format!("has {}", printable(&String::from_utf8_lossy(line))),
        };
        let both = self.ours.as_ref().zip(Commit::parse(&self.theirs));
        let (ours, theirs) = match (&both, &self.ours) {
            (Some((ours, theirs)), _) => ours.difference(theirs).unwrap_or_default(),
            (None, Some(_)) => ("runs this instruction".to_owned(), unmatched),
            (None, None) => (format!("has ended: {outcome}"), unmatched),
        };
        let is_elsewhere = both.is_none_or(|(ours, theirs)| ours.pc.value != theirs.pc.value);
        TraceDifference {
            step: self.agreed + 1,
            at: self.ours.as_ref().map(place),
            after: Commit::parse(&self.previous).as_ref().filter(|_| is_elsewhere).map(place),
            line: Some(self.line),
            ours,
            theirs,
        }
    }
}

impl Commit {
    fn pc(&self) -> Address {
        self.pc.value.unwrap_or_default() as Address
    }

    /// The address after the instruction.
    fn next(&self) -> Address {
        self.pc().wrapping_add(Inst::size_of(self.bits.value.unwrap_or_default() as u32))
    }

    /// What each side did, in the first respect in which they differ.
    fn difference(&self, theirs: &Commit) -> Option<(String, String)> {
        let tell = |verb: &dyn Fn(&Commit) -> String| Some((verb(self), verb(theirs)));
        let write = |it: &Commit| it.write.map(|(reg, number)| (reg, number.value));
        let address = |it: &Commit| it.address.map(|number| number.value);
        let access = |it: &Commit| match (it.address, it.stored) {
            (Some(address), Some(value)) => format!("stores {value} to {address}"),
            (Some(address), None) => format!("loads from {address}"),
            (None, _) => "does not use memory".to_owned(),
        };
        if self.pc.value != theirs.pc.value {
            tell(&|it| format!("is at {}", it.pc))
        } else if self.bits.value != theirs.bits.value {
            tell(&|it| format!("fetches {}", it.bits))
        } else if self.stored != theirs.stored
            // A load's address may be left out, as its value shows whether that was right.
            || theirs.address.is_some() && address(self) != address(theirs)
        {
            tell(&access)
        } else if write(self) != write(theirs) {
            let text = |(reg, value)| format!("writes {value} to {reg}");
            tell(&|it| it.write.map_or("writes no register".to_owned(), text))
        } else {
            None
        }
    }
}

impl Display for TraceDifference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let TraceDifference { step, at, after, line, ours, theirs } = self;
        let other = if line.is_some() { "the log" } else { "spike" };
        write!(f, "rvkit and {other} differ at instruction {step}")?;
        at.iter().try_for_each(|place| write!(f, ", {place}"))?;
        after.iter().try_for_each(|place| write!(f, "\nthe one before is {place}"))?;
        write!(f, "\n  rvkit    {ours}\n  {other:7}  {theirs}")?;
        match line {
            Some(line) => write!(f, "  (its line {line})"),
            None => {
                write!(f, "\nnote: timers, counters and the wait for `fromhost` rightly differ")
            }
        }
    }
}
