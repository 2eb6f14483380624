//! Running a DLX object, or a Smpl tree, which reads and writes as DLX does.

use rvkit_compiler::smpl::{self, Halt, Host};
use rvkit_debug::text::printable;
use rvkit_sim::dlx::{Machine, Stop, Terminal};
use rvkit_sim::{Limits, Outcome};
use rvkit_source::{SourceMap, Span};

use super::{Environment, Error, Finished, Options, Stats};
use crate::build::{DlxProgram, TreeProgram};

/// The tree interpreter's frames are some ten times the size of compiled code's.
const TREE_STACK_FACTOR: usize = 16;

pub(super) fn emulate(
    program: &DlxProgram,
    options: &Options,
    environment: Environment,
) -> Result<Finished, Error> {
    let mut terminal = terminal(options, environment)?;
    let mut machine = Machine::new(&program.object, options.guest.max_memory.unwrap_or(u64::MAX));
    let result = machine.run(&mut terminal);
    let word = machine.pc / 4;
    let place = match program.spans.get(word as usize) {
        Some(&Some(span)) => format!("{} (word {word})", place(&program.sources, span)),
        _ => format!("word {word}"),
    };
    let registers = machine.registers.map(i32::cast_unsigned);
    finish(terminal, result, &place, (machine.retired, machine.pc, registers))
}

pub(super) fn interpret(
    program: &TreeProgram,
    options: &Options,
    environment: Environment,
) -> Result<Finished, Error> {
    let mut host = Stepper { terminal: terminal(options, environment)?, steps: 0, allowed: 0 };
    let stack_size = options.guest.stack_size.unwrap_or(rvkit_isa::boot::STACK_SIZE) as usize;
    let halted = smpl::interpret(&program.tree, stack_size * TREE_STACK_FACTOR, &mut host).err();
    let place = halted.as_ref().map(|&(_, span)| place(&program.sources, span)).unwrap_or_default();
    let result = halted.map_or(Ok(()), |(halt, _)| {
        Err(match halt {
            Halt::Error(error) => Stop::Error(error),
            Halt::StackOverflow => Stop::StackOverflow,
            Halt::Host(stop) => stop,
        })
    });
    finish(host.terminal, result, &place, (host.steps, 0, [0; 32]))
}

fn terminal(options: &Options, environment: Environment) -> Result<Terminal, Error> {
    let for_risc_v_only = [
        ("--check", options.check),
        ("--trace", environment.trace.is_some()),
        ("--signature", options.signature.is_some()),
        ("--timing", options.timing.is_some()),
        ("--profile", options.profile.is_some()),
        ("--screenshot", options.takes_screenshot),
    ];
    if let Some((option, _)) = for_risc_v_only.into_iter().find(|&(_, is_given)| is_given) {
        return Err(Error::NeedsRiscV(option));
    }
    let Environment { streams, max_output, interrupt, .. } = environment;
    let limits = Limits { max_steps: options.max_steps, timeout: options.timeout, interrupt };
    Ok(Terminal::new(streams, &limits, max_output))
}

fn finish(
    mut terminal: Terminal,
    result: Result<(), Stop>,
    place: &str,
    (instructions, pc, registers): (u64, u32, [u32; 32]),
) -> Result<Finished, Error> {
    let stop = terminal.finish(result).err();
    let outcome = stop.as_ref().map_or(Outcome::Exited(0), |stop| stop.outcome(pc));
    let (ending, status) = ((&outcome).into(), outcome.status());
    let stats = Stats {
        outcome: ending,
        status,
        instructions,
        pc,
        registers: registers.map(u64::from),
        float_registers: None,
        mix: None,
        timing: None,
    };
    super::require_written(terminal.output_failure())?;
    let report = match stop {
        None | Some(Stop::Outside(Outcome::ClosedPipe)) => String::new(),
        // The program has said what is wrong, as it does on RISC-V.
        Some(Stop::Error(_)) => format!("  --> {place}\n"),
        Some(stop) => format!("error: {stop}\n  --> {place}\n"),
    };
    Ok(Finished { outcome, stats, report, files: Default::default() })
}

fn place(sources: &SourceMap, span: Span) -> String {
    printable(&format!("{}:{}", sources[span.file].path().display(), sources.position(span)))
}

/// Counts the tree interpreter's steps against the limits.
struct Stepper {
    terminal: Terminal,
    steps: u64,
    /// The count at which the limits are looked at again.
    allowed: u64,
}

impl Host for Stepper {
    type Stop = Stop;

    fn step(&mut self) -> Result<(), Stop> {
        if self.steps == self.allowed {
            self.allowed += self.terminal.allowance(self.steps)?;
        }
        self.steps += 1;
        Ok(())
    }

    fn input(&mut self) -> Result<Option<i32>, Stop> {
        self.terminal.read_number()
    }

    fn output(&mut self, number: i32) -> Result<(), Stop> {
        self.terminal.write_number(number)
    }

    fn new_line(&mut self) -> Result<(), Stop> {
        self.terminal.write(b"\n")
    }
}
