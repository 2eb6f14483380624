//! The wording of what the checks find.

use rvkit_isa::{Class, Reg};

use super::{Cause, Report, Subject};
use crate::Program;
use crate::text::{self, count};
use crate::track::{Block, Handling, MemoryUse, Origin, Problem, ProblemKind, RaChange};

impl Report {
    /// Describes a problem that the checks found.
    pub fn of_problem(program: &Program, problem: &Problem) -> Self {
        let (message, action) = wording(program, problem);
        let cause = problem.cause.filter(|_| !action.is_empty()).map(|pc| Cause { pc, action });
        let mut caused_by_step = problem.kind.block().map(|block| block.step);
        let causes = match problem.kind {
            ProblemKind::Unset { copy: Some(Handling { pc, reg }), .. } => {
                [Some(Cause { pc, action: format!("this copies {reg}") }), cause]
            }
            ProblemKind::OutsideBlock { moved: Some(Handling { pc, reg }), block, .. }
                if block.freed.is_none() =>
            {
                caused_by_step = None;
                [cause, Some(Cause { pc, action: format!("this moves {reg} there") })]
            }
            _ => [cause, None],
        };
        Self {
            notes: missing_end(program, problem).into_iter().collect(),
            causes: causes.into_iter().flatten().collect(),
            caused_by_step,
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
    let (end, last) = program.instructions(called.address..next.address).last()?;
    let leaves = last.op.class() == Class::Jump && last.rd == Reg::ZERO;
    (!leaves && called.address < next.address && symbols.routine(end)?.address == called.address).then(|| {
        let (called, next, end) = (&called.name, &next.name, program.mention(end, problem.pc));
        format!("{called} may have run on into {next}, for want of an exit call or a `ret` after {end}")
    })
}

fn value(program: &Program, reg: Reg, word: u64) -> String {
    if reg.is_float() { text::float_register(word) } else { text::word(&program.info, word) }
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
            let [given, returned] = [given, returned].map(|word| value(program, reg, word));
            let action = if was_saved {
                format!("{reg} was saved, but this last write does not restore it")
            } else {
                format!("this changes {reg}, which was never saved")
            };
            (
                format!(
                    "{routine} returns with {reg} = {returned}, but its caller left {given} there"
                ),
                action,
            )
        }
        ProblemKind::HandlerChanged { entry, reg, given, returned } => {
            let [given, returned] = [given, returned].map(|word| value(program, reg, word));
            let handler = routine(program, entry);
            (
                format!(
                    "{handler} returns with {reg} = {returned}, but the interrupted code had {given} there"
                ),
                format!("this changes {reg}; a handler must restore every register"),
            )
        }
        ProblemKind::WrongReturn { entry, target, expected, how } => {
            let (routine, target) = (routine(program, entry), program.address(target));
            let call = problem.backtrace.sites.first().copied().or(expected.checked_sub(1));
            let rightly = match call.map(|it| program.mention(it, problem.pc)) {
                Some(call) => format!("and not to its caller at {call}"),
                None => "but nothing called it".to_owned(),
            };
            (format!("{routine} returns to {target}, {rightly}"), ra_change(how).to_owned())
        }
        ProblemKind::FallThrough { entry, next } => {
            let beyond = match program.info.symbols.routine(next) {
                Some(routine) if !program.is_runtime(next) => {
                    format!(", and on into {}", routine.name)
                }
                _ => String::new(),
            };
            (
                format!("{} runs off its end with no `ret`{beyond}", routine(program, entry)),
                "this call is its last instruction".to_owned(),
            )
        }
        ProblemKind::Unset { reg, origin, copy } => {
            let (why, action) = unset_origin(origin, copy.map_or(reg, |it| it.reg));
            let used = match copy {
                Some(copy) => format!("{} is used, through a copy in {reg},", copy.reg),
                None => format!("{reg} is used,"),
            };
            (format!("{used} but {why}"), action.to_owned())
        }
        ProblemKind::Misaligned { access, alignment, base } => (
            format!(
                "{} {:#x}, which is misaligned: it is no multiple of {alignment}",
                directed(access),
                access.address
            ),
            format!("this sets {base}"),
        ),
        ProblemKind::TooManyBlocks { blocks } => (
            format!(
                "the checks cannot follow more than {blocks} heap blocks within the memory limit"
            ),
            String::new(),
        ),
        ProblemKind::UnsetBuffer { call, address, block } => (
            format!("the `{call}` call reads the byte at {address:#x}, which nothing has written"),
            block.as_ref().map(allocates).unwrap_or_default(),
        ),
        ProblemKind::OutsideBlock { access, block, .. } => {
            outside(program, problem.pc, access, &block)
        }
        ProblemKind::PastBreak { access, end } => (
            format!("{} {:#x}, but the heap ends at {end:#x}", directed(access), access.address),
            String::new(),
        ),
        ProblemKind::BelowStack { access, sp } => (
            format!("{} sp-{}, below the stack pointer", directed(access), sp - access.address),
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

fn unset_origin(origin: Origin, reg: Reg) -> (&'static str, &'static str) {
    match origin {
        Origin::Start | Origin::Fresh | Origin::Copy => ("its value was never set", ""),
        Origin::MayClobber => (
            "a call may have overwritten its value",
            if reg.is_float() {
                "this call need not preserve ft and fa registers"
            } else {
                "this call need not preserve t and a registers"
            },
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

fn outside(program: &Program, pc: u32, access: MemoryUse, block: &Block) -> (String, String) {
    let number = block.number;
    if block.freed.is_some() {
        let site = program.mention(block.site, pc);
        return (
            format!("{} block #{number}, which was freed", directed(access)),
            format!("this frees block #{number}, allocated at {site}"),
        );
    }
    if number == 0 {
        let message = format!("{} an empty block", directed(access));
        return (message, "this gave the pointer, but no room".to_owned());
    }
    let side = if access.address < block.start { "before the start" } else { "past the end" };
    let offset = access.address.wrapping_sub(block.start) as i32;
    let (access, size) = (named(access), count(block.size, "byte"));
    (format!("{access} at offset {offset}, {side} of block #{number} ({size})"), allocates(block))
}

/// `a load of 4 bytes`
fn named(access: MemoryUse) -> String {
    format!("a {} of {}", if access.store { "store" } else { "load" }, count(access.size, "byte"))
}

/// `a load of 4 bytes from`
fn directed(access: MemoryUse) -> String {
    format!("{} {}", named(access), if access.store { "to" } else { "from" })
}

fn allocates(block: &Block) -> String {
    format!("this allocates block #{}", block.number)
}
