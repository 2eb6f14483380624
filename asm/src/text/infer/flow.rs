//! Questions about the paths through a program, answered roughly from its text.

use std::cell::Cell;

use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_isa::Reg;
use rvkit_isa::calls::Linux;
use rvkit_source::Span;

use super::evidence::Constants;
use super::statement::{self, Flow, Statement};
use crate::text::cursor::Cursor;

/// The statements that are kept, and the most that all searches together visit. It keeps inference
/// cheap on generated code.
const BUDGET: usize = 100_000;

pub(super) struct Graph<'t> {
    statements: Vec<Statement<'t>>,
    labels: FxHashMap<&'t [u8], usize>,
    visits_left: Cell<usize>,
}

/// What a search does at a statement.
enum Visit {
    Found,
    /// This path shows nothing.
    Stop,
    Continue,
}

impl<'t> Graph<'t> {
    pub fn new(texts: &[Cursor<'t>]) -> Graph<'t> {
        let statements: Vec<_> = statement::all(texts).take(BUDGET).collect();
        let labels = statements.iter().enumerate();
        let labels = labels.flat_map(|(index, it)| it.labels().map(move |name| (name, index)));
        Graph { labels: labels.collect(), statements, visits_left: BUDGET.into() }
    }

    /// Whether `main` can reach a `ret` of its own, with no exit call on the way.
    pub fn main_returns(&self, constants: &Constants) -> bool {
        let Some(&main) = self.labels.get(&b"main"[..]) else { return false };
        let calls = self.statements.iter().filter(|it| it.flow == Flow::Call);
        let functions: FxHashSet<_> = calls.map(Statement::target).collect();
        self.reaches(main, |it| {
            let loaded = it.constant.and_then(|text| statement::value(text, constants));
            let exits = it.destination == Some(Reg::A7) && loaded == Some(Linux::Exit as u32);
            // Falling into a function shows only that the call before it does not return.
            let is_function = it.labels().any(|name| name != b"main" && functions.contains(name));
            match it.flow {
                _ if exits || is_function => Visit::Stop,
                Flow::Return => Visit::Found,
                _ => Visit::Continue,
            }
        })
    }

    /// The first `call` that is expected to leave `t1` alone: the callee reads it, or returns
    /// without writing it to code that does.
    pub fn call_with_live_t1(&self) -> Option<Span> {
        let writes = |it: &Statement| it.destination == Some(Reg::T1);
        let is_read_from = |start| {
            self.reaches(start, |it| match it.sources.contains(Reg::T1) {
                true => Visit::Found,
                false if writes(it) => Visit::Stop,
                false => Visit::Continue,
            })
        };
        let is_kept_from = |start| {
            self.reaches(start, |it| match it.flow {
                Flow::Return => Visit::Found,
                _ if writes(it) => Visit::Stop,
                _ => Visit::Continue,
            })
        };
        let mut calls = self.statements.iter().enumerate().filter(|(_, it)| it.word == b"call");
        let found = calls.find(|&(index, call)| {
            self.labels.get(call.target()).is_some_and(|&callee| {
                is_read_from(callee) || is_kept_from(callee) && is_read_from(index + 1)
            })
        });
        found.map(|(_, call)| call.span)
    }

    /// Whether any path from `start` finds what `visit` looks for. Calls are stepped over.
    fn reaches(&self, start: usize, visit: impl Fn(&Statement) -> Visit) -> bool {
        let (mut queue, mut seen) = (vec![start], FxHashSet::default());
        while let Some(index) = queue.pop()
            && let Some(left) = self.visits_left.get().checked_sub(1)
        {
            self.visits_left.set(left);
            let Some(it) = self.statements.get(index).filter(|_| seen.insert(index)) else {
                continue;
            };
            match (visit(it), it.flow) {
                (Visit::Found, _) => return true,
                (Visit::Stop, _) | (_, Flow::Return | Flow::Unknown) => {}
                (_, flow) => {
                    queue.extend((flow != Flow::Jump).then_some(index + 1));
                    let has_target = matches!(flow, Flow::Branch | Flow::Jump);
                    queue.extend(self.labels.get(it.target()).filter(|_| has_target));
                }
            }
        }
        false
    }
}
