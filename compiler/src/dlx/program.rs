//! Gives every instruction its address, and presents the result as an object or a listing.

use std::fmt;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_isa::dlx::{Inst, MAX_CODE_BYTES, Object, Op, Reg};
use rvkit_source::{Diagnostic, Span};

use super::fits_field;
use crate::backend::BlockId;
use crate::ir::{FuncId, Module};

/// The register for what is too long for an instruction's field.
pub(super) const SCRATCH: Reg = Reg::new(27);

/// The words of a branch that goes through [`SCRATCH`] to reach far.
const FAR_BRANCH: usize = 5;

/// An instruction whose target may have no address yet.
#[derive(Clone, Copy)]
pub(super) enum Draft {
    Inst(Inst),
    Label(BlockId),
    Branch(Op, Reg, BlockId),
    Call(FuncId),
}

type Drafts = Vec<(Draft, Option<Span>)>;

/// A compiled program. It displays as a listing.
#[derive(Clone, Debug)]
pub struct Program {
    /// One for each word, from address 0.
    pub lines: Vec<Line>,
}

/// An instruction, with what a listing says about it.
#[derive(Clone, Debug)]
pub struct Line {
    pub inst: Inst,
    pub span: Option<Span>,
    /// The symbol of the function that starts here.
    pub function: Option<String>,
    /// Whether a branch leads here.
    pub is_target: bool,
    /// The label or the symbol that the instruction leads to.
    pub leads_to: Option<String>,
}

impl Program {
    pub(super) fn link(
        module: &Module,
        functions: Vec<(FuncId, Drafts)>,
    ) -> Result<Program, Diagnostic> {
        let (mut program, mut calls) = (Program { lines: Vec::new() }, Vec::new());
        let mut starts = SecondaryMap::<FuncId, usize>::new();
        for (id, drafts) in functions {
            starts[id] = program.lines.len();
            program.append(&drafts, &mut calls);
            program.lines[starts[id]].function = Some(module[id].name.clone());
        }
        if program.lines.len() > MAX_CODE_BYTES / 4 {
            return Err(Diagnostic::error(None, "the program exceeds DLX's 64 MiB of code"));
        }
        for (index, callee) in calls {
            program.lines[index].inst.c = 4 * starts[callee] as i32;
            program.lines[index].leads_to = Some(module[callee].name.clone());
        }
        Ok(program)
    }

    /// Adds a function, and notes its calls for later.
    fn append(&mut self, drafts: &Drafts, calls: &mut Vec<(usize, FuncId)>) {
        // Lay the code out as if every branch were far. One that reaches its target even so is
        // near.
        let (longest, labels) = place(drafts, 0, |_| true);
        let is_far = |index: usize| match drafts[index].0 {
            Draft::Branch(.., to) => !fits_field(labels[&to] as i32 - longest[index] as i32),
            _ => false,
        };
        let (positions, labels) = place(drafts, self.lines.len(), is_far);
        let mut targets = FxHashSet::default();
        for (index, &(draft, span)) in drafts.iter().enumerate() {
            let mut push = |op, a, b, c, leads_to| {
                let inst = Inst { op, a, b, c };
                self.lines.push(Line { inst, span, function: None, is_target: false, leads_to });
            };
            match draft {
                Draft::Label(_) => {}
                Draft::Inst(Inst { op, a, b, c }) => push(op, a, b, c, None),
                Draft::Call(callee) => {
                    calls.push((positions[index], callee));
                    push(Op::Jsr, Reg::ZERO, Reg::ZERO, 0, None);
                }
                Draft::Branch(op, tested, to) => {
                    let (target, label) = (labels[&to] as i32, Some(label(labels[&to])));
                    targets.insert(labels[&to]);
                    if !is_far(index) {
                        push(op, tested, Reg::ZERO, target - positions[index] as i32, label);
                        continue;
                    }
                    let skip = op.negated().expect("a branch has an opposite");
                    push(skip, tested, Reg::ZERO, FAR_BRANCH as i32, None);
                    push(Op::AddI, SCRATCH, Reg::ZERO, target >> 12, None);
                    push(Op::LshI, SCRATCH, SCRATCH, 14, None);
                    push(Op::OrI, SCRATCH, SCRATCH, 4 * (target & 0xfff), None);
                    push(Op::Ret, Reg::ZERO, Reg::ZERO, SCRATCH.index() as i32, label);
                }
            }
        }
        targets.into_iter().for_each(|index| self.lines[index].is_target = true);
    }

    /// The program in the course's object format.
    pub fn object(&self) -> Object {
        let encode = |line: &Line| line.inst.encode().expect("every field has been made to fit");
        Object { words: self.lines.iter().map(encode).collect() }
    }

    /// The listing's row for the word numbered `index`: number, label, instruction and target.
    pub fn row(&self, index: usize) -> String {
        let Line { inst, is_target, leads_to, .. } = &self.lines[index];
        let label = if *is_target { label(index) + ":" } else { String::new() };
        match leads_to {
            Some(target) => format!("{index:>5}  {label:<7} {inst:<20} # {target}"),
            None => format!("{index:>5}  {label:<7} {inst}"),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, line) in self.lines.iter().enumerate() {
            if let Some(name) = &line.function {
                writeln!(f, "{}{name}:", if index == 0 { "" } else { "\n" })?;
            }
            writeln!(f, "{}", self.row(index))?;
        }
        Ok(())
    }
}

fn label(index: usize) -> String {
    format!("L{index}")
}

/// The word at which each draft and each label lies, given which branches are far.
fn place(
    drafts: &Drafts,
    mut next: usize,
    is_far: impl Fn(usize) -> bool,
) -> (Vec<usize>, FxHashMap<BlockId, usize>) {
    let (mut positions, mut labels) = (Vec::new(), FxHashMap::default());
    for (index, (draft, _)) in drafts.iter().enumerate() {
        positions.push(next);
        match draft {
            Draft::Label(block) => _ = labels.insert(*block, next),
            Draft::Branch(..) if is_far(index) => next += FAR_BRANCH,
            _ => next += 1,
        }
    }
    (positions, labels)
}
