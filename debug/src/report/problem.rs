//! The wording of what the checks find.

use rvkit_isa::Reg;

use super::{Report, Subject};
use crate::Program;
use crate::text::{self, count};
use crate::track::{Block, Origin, Problem, ProblemKind, RaChange, Touch};

impl Report {
    /// Describes a problem that the checks found.
    pub fn of_problem(program: &Program, problem: &Problem) -> Self {
        let (message, cause) = wording(program, problem);
        Self {
            causes: problem
                .cause
                .filter(|_| !cause.is_empty())
                .map(|pc| (pc, cause))
                .into_iter()
                .collect(),
            caused_by_step: problem.kind.block().map(|block| block.step),
            callers: problem.callers.clone(),
            omitted: problem.depth.saturating_sub(problem.callers.len()),
            ..Self::new(Subject::Check, problem.pc, message)
        }
    }
}

/// What happened, and what the instruction that caused it did.
fn wording(program: &Program, problem: &Problem) -> (String, String) {
    let word = |word| text::word(&program.info, word);
    let routine = |entry| {
        program.info.function(entry).map_or_else(|| program.address(entry), |it| it.name.clone())
    };
    match problem.kind {
        ProblemKind::NotRestored { entry, reg: Reg::SP, given, returned, .. } => {
            let side = if returned < given { "below" } else { "above" };
            let distance = count(given.abs_diff(returned), "byte");
            (
                format!(
                    "{} returns with sp {distance} {side} where its caller left it",
                    routine(entry)
                ),
                "this is its last change of sp".to_owned(),
            )
        }
        ProblemKind::NotRestored { entry, reg, given, returned, was_saved } => (
            format!(
                "{} returns with {reg} = {}, but its caller left {} there",
                routine(entry),
                word(returned),
                word(given)
            ),
            if was_saved {
                format!("{reg} was saved, but this last write does not restore it")
            } else {
                format!("this changes {reg}, which was never saved")
            },
        ),
        ProblemKind::WrongReturn { entry, target, expected, how } => (
            match expected {
                0 => format!(
                    "{} returns to {}, but nothing called it",
                    routine(entry),
                    program.address(target)
                ),
                _ => format!(
                    "{} returns to {}, and not to its caller at {}",
                    routine(entry),
                    program.address(target),
                    program.mention(expected.wrapping_sub(4), problem.pc)
                ),
            },
            match how {
                RaChange::Call => "this call overwrites ra, which is not restored afterwards",
                RaChange::SlotOverwritten => {
                    "this store wrote the stack slot that ra is loaded from"
                }
                RaChange::Written => "this puts the wrong address in ra",
            }
            .to_owned(),
        ),
        ProblemKind::Unset { reg, origin } => {
            let (why, cause) = match origin {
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
            };
            (format!("{reg} is used, but {why}"), cause.to_owned())
        }
        ProblemKind::UnsetBuffer { call, address, block } => (
            format!("the `{call}` call reads the byte at {address:#x}, which nothing has written"),
            block.as_ref().map(allocates).unwrap_or_default(),
        ),
        ProblemKind::OutsideBlock { touch, block } if block.freed.is_some() => (
            format!("{} block #{}, which was freed", touches(touch, "from", "to"), block.number),
            format!(
                "this frees block #{}, allocated at {}",
                block.number,
                program.mention(block.site, problem.pc)
            ),
        ),
        ProblemKind::OutsideBlock { touch, block } if block.number == 0 => (
            format!("{} an empty block", touches(touch, "from", "to")),
            "this gave the pointer, but no room".to_owned(),
        ),
        ProblemKind::OutsideBlock { touch, block } => {
            let side =
                if touch.address < block.start { "before the start" } else { "past the end" };
            let offset = touch.address.wrapping_sub(block.start) as i32;
            let size = count(block.size, "byte");
            (
                format!(
                    "{} offset {offset}, {side} of block #{} ({size})",
                    touches(touch, "at", "at"),
                    block.number
                ),
                allocates(&block),
            )
        }
        ProblemKind::PastBreak { touch, end } => (
            format!(
                "{} {:#x}, but the heap ends at {end:#x}",
                touches(touch, "from", "to"),
                touch.address
            ),
            String::new(),
        ),
        ProblemKind::BelowStack { touch, sp } => (
            format!(
                "{} sp-{}, below the stack pointer",
                touches(touch, "from", "to"),
                sp - touch.address
            ),
            "this is the routine's last change of sp".to_owned(),
        ),
        ProblemKind::DoubleFree { block } => (
            format!("block #{} is freed a second time", block.number),
            "this freed it first".to_owned(),
        ),
        ProblemKind::Leak { first, blocks, bytes } => (
            match blocks {
                1 => format!("a block of {} is never freed", count(bytes, "byte")),
                _ => format!(
                    "{blocks} blocks, {} in all, are never freed; the first is #{}",
                    count(bytes, "byte"),
                    first.number
                ),
            },
            String::new(),
        ),
    }
}

fn touches(touch: Touch, loading: &str, storing: &str) -> String {
    let size = count(touch.size, "byte");
    if touch.store {
        format!("a store of {size} {storing}")
    } else {
        format!("a load of {size} {loading}")
    }
}

fn allocates(block: &Block) -> String {
    format!("this allocates block #{}", block.number)
}
