//! The wording of what the checks find.

use rvkit_isa::{Class, Reg};

use super::{Cause, Report, Subject};
use crate::Program;
use crate::text::{self, count};
use crate::track::{Block, Origin, Problem, ProblemKind, RaChange, Touch};

impl Report {
    /// Describes a problem that the checks found.
    pub fn of_problem(program: &Program, problem: &Problem) -> Self {
        let (message, deed) = wording(program, problem);
        let cause = problem.cause.filter(|_| !deed.is_empty()).map(|pc| Cause { pc, deed });
        Self {
            notes: missing_end(program, problem).into_iter().collect(),
            causes: cause.into_iter().collect(),
            caused_by_step: problem.kind.block().map(|block| block.step),
            backtrace: problem.backtrace.clone(),
            ..Self::new(Subject::Check, problem.pc, message)
        }
    }
}

/// A hint for a wrong return from another routine, which the called one leads straight into.
fn missing_end(program: &Program, problem: &Problem) -> Option<String> {
    let ProblemKind::WrongReturn { entry, .. } = problem.kind else { return None };
    let symbols = &program.info.symbols;
    let (called, next) = (symbols.routine(entry)?, symbols.routine(problem.pc)?);
    let end = next.address.checked_sub(4)?;
    let (_, last) = program.instructions(end..next.address).next()?;
    let leaves = last.op.class() == Class::Jump && last.rd == Reg::ZERO;
    (!leaves && called.address < next.address && symbols.routine(end)?.address == called.address).then(|| {
        let (called, next, end) = (&called.name, &next.name, program.mention(end, problem.pc));
        format!("{called} may have run on into {next}, for want of an exit call or a `ret` after {end}")
    })
}

/// What happened, and what the instruction that caused it did.
fn wording(program: &Program, problem: &Problem) -> (String, String) {
    match problem.kind {
        ProblemKind::NotRestored { entry, reg: Reg::SP, given, returned, .. } => {
            let side = if returned < given { "below" } else { "above" };
            let (routine, distance) =
                (routine(program, entry), count(given.abs_diff(returned), "byte"));
            (
                format!("{routine} returns with sp {distance} {side} where its caller left it"),
                "this is its last change of sp".to_owned(),
            )
        }
        ProblemKind::NotRestored { entry, reg, given, returned, was_saved } => {
            let routine = routine(program, entry);
            let [given, returned] = [given, returned].map(|word| text::word(&program.info, word));
            let deed = if was_saved {
                format!("{reg} was saved, but this last write does not restore it")
            } else {
                format!("this changes {reg}, which was never saved")
            };
            (
                format!(
                    "{routine} returns with {reg} = {returned}, but its caller left {given} there"
                ),
                deed,
            )
        }
        ProblemKind::WrongReturn { entry, target, expected, how } => {
            let (routine, target) = (routine(program, entry), program.address(target));
            let rightly = match expected.checked_sub(4).map(|it| program.mention(it, problem.pc)) {
                Some(call) => format!("and not to its caller at {call}"),
                None => "but nothing called it".to_owned(),
            };
            (format!("{routine} returns to {target}, {rightly}"), ra_change(how).to_owned())
        }
        ProblemKind::Unset { reg, origin } => {
            let (why, deed) = unset_origin(origin);
            (format!("{reg} is used, but {why}"), deed.to_owned())
        }
        ProblemKind::UnsetBuffer { call, address, block } => (
            format!("the `{call}` call reads the byte at {address:#x}, which nothing has written"),
            block.as_ref().map(allocates).unwrap_or_default(),
        ),
        ProblemKind::OutsideBlock { touch, block } => outside(program, problem.pc, touch, &block),
        ProblemKind::PastBreak { touch, end } => (
            format!("{} {:#x}, but the heap ends at {end:#x}", directed(touch), touch.address),
            String::new(),
        ),
        ProblemKind::BelowStack { touch, sp } => (
            format!("{} sp-{}, below the stack pointer", directed(touch), sp - touch.address),
            "this is the routine's last change of sp".to_owned(),
        ),
        ProblemKind::DoubleFree { block } => (
            format!("block #{} is freed a second time", block.number),
            "this freed it first".to_owned(),
        ),
        ProblemKind::Leak { first, blocks, bytes } => {
            let (bytes, first) = (count(bytes, "byte"), first.number);
            let message = match blocks {
                1 => format!("a block of {bytes} is never freed"),
                _ => format!(
                    "{blocks} blocks, {bytes} in all, are never freed; the first is #{first}"
                ),
            };
            (message, String::new())
        }
    }
}

fn routine(program: &Program, entry: u32) -> String {
    program.info.function(entry).map_or_else(|| program.address(entry), |it| it.name.clone())
}

fn ra_change(how: RaChange) -> &'static str {
    match how {
        RaChange::Call => "this call overwrites ra, which is not restored afterwards",
        RaChange::SlotOverwritten => "this store wrote the stack slot that ra is loaded from",
        RaChange::Written => "this puts the wrong address in ra",
    }
}

fn unset_origin(origin: Origin) -> (&'static str, &'static str) {
    match origin {
        Origin::Start | Origin::Fresh => ("its value was never set", ""),
        Origin::MayClobber => (
            "a call may have overwritten its value",
            "this call need not preserve t and a registers",
        ),
        Origin::Clobber => ("a call has overwritten its value", "this call overwrote it"),
        Origin::Stack => (
            "its value comes from uninitialised stack",
            "this loads stack memory that nothing has written",
        ),
        Origin::Heap => (
            "its value comes from uninitialised heap",
            "this loads heap memory that nothing has written",
        ),
    }
}

fn outside(program: &Program, pc: u32, touch: Touch, block: &Block) -> (String, String) {
    let number = block.number;
    if block.freed.is_some() {
        let site = program.mention(block.site, pc);
        return (
            format!("{} block #{number}, which was freed", directed(touch)),
            format!("this frees block #{number}, allocated at {site}"),
        );
    }
    if number == 0 {
        let message = format!("{} an empty block", directed(touch));
        return (message, "this gave the pointer, but no room".to_owned());
    }
    let side = if touch.address < block.start { "before the start" } else { "past the end" };
    let offset = touch.address.wrapping_sub(block.start) as i32;
    let (touch, size) = (named(touch), count(block.size, "byte"));
    (format!("{touch} at offset {offset}, {side} of block #{number} ({size})"), allocates(block))
}

/// `a load of 4 bytes`
fn named(touch: Touch) -> String {
    format!("a {} of {}", if touch.store { "store" } else { "load" }, count(touch.size, "byte"))
}

/// `a load of 4 bytes from`
fn directed(touch: Touch) -> String {
    format!("{} {}", named(touch), if touch.store { "to" } else { "from" })
}

fn allocates(block: &Block) -> String {
    format!("this allocates block #{}", block.number)
}
