//! The optimizer: a table of passes over [`ir`](crate::ir), and the loop that runs them.
//!
//! It knows no source language, and of the target only what [`Target`] says.

mod analysis;
mod certain;
mod edit;
mod passes;
mod remarks;
pub mod rules;
mod stage;
mod vector;

pub(crate) use self::analysis::calls;
pub(crate) use self::analysis::effects::Footprints;
pub use self::analysis::heap::needs_collector;
pub use self::certain::{Certain, certain_failures};
pub use self::passes::divide::Reciprocal;
use self::remarks::Survey;
pub use self::remarks::{Remark, Remarks};
use self::stage::{Context, FunctionPass, Stage};
use crate::ir::{Module, verify};

macro_rules! passes {
    (@when) => { When::Optimizing };
    (@when $when:ident) => { When::$when };
    ($($name:ident $(($when:ident))?),* $(,)?) => {
        &[$(Pass {
            name: stringify!($name),
            scope: passes::$name::PASS,
            when: passes!(@when $($when)?),
        }),*]
    };
}

/// Every step, in order. A pass runs at `-O2` and `-Os`, unless it is marked otherwise.
pub const PASSES: &[Pass] = passes! {
    // Into SSA form, and down to the program that is really used.
    prune, globals, promote, simplify, dead_code, branches,
    // Functions become as small as they can, and are inlined.
    rows, endless, recursion, unroll(Speed), simplify, dead_code, branches, tables,
    prune, inline, prune, arguments, globals, promote, loads, simplify, dead_code, branches,
    // Each run of `ranges` carries facts one step further through the program.
    rows, ranges, unroll(Speed), simplify, dead_code, branches, tables,
    promote, loads, allocations, stores, ranges, simplify, dead_code, branches,
    // Loops.
    idle, fill(Speed), rotate(Speed), simplify(Speed), dead_code(Speed), branches(Speed),
    hoist(Speed), reserve(Speed), vectorize(Vectors), carry(Speed), version(Speed),
    simplify(Speed), loads, signs(Speed), ranges, simplify, dead_code, branches,
    pack(Vectors), strength(Speed), dead_code(Speed), partial_unroll(Speed), dead_code(Speed),
    // Towards the machine.
    lower(Always), divide(Speed), simplify, dead_code, branches,
    sink(Speed), dead_code, statics(Size), prune, endless,
};

/// A step of the optimizer.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub name: &'static str,
    scope: Scope,
    when: When,
}

/// What a pass works on.
#[derive(Clone, Copy, Debug)]
enum Scope {
    Module(fn(&mut Module, &Options)),
    Function(FunctionPass),
    /// One function, knowing what each of its callees may do.
    FunctionAndEffects(FunctionPass),
}

/// When a pass runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum When {
    /// A back end depends on it.
    Always,
    Optimizing,
    Size,
    Speed,
    /// For speed, on a target with vectors.
    Vectors,
}

/// What to optimize for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// `-O0`: every variable stays in memory.
    None,
    /// `-Os`.
    Size,
    /// `-O2`.
    #[default]
    Speed,
}

/// The optional operations that a back end has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target {
    /// [`BinOp::MulHighU`](crate::ir::BinOp::MulHighU).
    pub multiply_high: bool,
    /// [`Terminator::Switch`](crate::ir::Terminator::Switch).
    pub jump_tables: bool,
    /// The vector instructions of [`rvkit_isa`].
    pub vectors: bool,
}

/// How to optimize.
#[derive(Debug, Default)]
pub struct Options {
    pub level: Level,
    pub target: Target,
    /// The names of passes to leave out.
    pub disabled: Vec<String>,
    pub remarks: Remarks,
}

/// Runs the passes that `options` select.
///
/// A build with debug assertions verifies the module at every step.
pub fn optimize(module: &mut Module, options: &Options) {
    if cfg!(debug_assertions) {
        optimize_watched(module, options, &mut |_, _| {});
    } else {
        run_selected(module, options, None);
    }
}

/// As [`optimize`], with the same result, but one pass at a time: calls `after` when each has run.
pub fn optimize_watched(module: &mut Module, options: &Options, after: Watcher<'_>) {
    assert_valid(module, "the front end");
    let mut after = |pass: &Pass, module: &Module| {
        assert_valid(module, pass.name);
        after(pass, module);
    };
    run_selected(module, options, Some(&mut after));
}

type Watcher<'a> = &'a mut dyn FnMut(&Pass, &Module);

fn run_selected(module: &mut Module, options: &Options, after: Option<Watcher<'_>>) {
    let passes: Vec<_> = PASSES.iter().copied().filter(|pass| pass.is_selected(options)).collect();
    let is_surveyed = options.remarks.are_wanted() && options.level != Level::None;
    let survey = is_surveyed.then(|| Survey::new(module));
    run(module, &passes, options, after);
    if let Some(survey) = survey {
        survey.report(module, &options.remarks);
    }
}

fn run(module: &mut Module, passes: &[Pass], options: &Options, mut after: Option<Watcher<'_>>) {
    for group in passes.chunk_by(|a, b| a.on_function().and(b.on_function()).is_some()) {
        if let Scope::Module(run) = group[0].scope {
            run(module, options);
            after.iter_mut().for_each(|after| after(&group[0], module));
            continue;
        }
        let needs_effects = |pass: &Pass| matches!(pass.scope, Scope::FunctionAndEffects(_));
        let footprints = match group.iter().any(needs_effects) {
            true => Footprints::new(module),
            false => Footprints::of_routines(module),
        };
        let stage = Stage::new(module, options, footprints);
        let steps: Vec<FunctionPass> = group.iter().filter_map(Pass::on_function).collect();
        match &mut after {
            None => stage.run(module, &steps),
            Some(after) => {
                for (pass, step) in group.iter().zip(steps) {
                    stage.run(module, &[step]);
                    after(pass, module);
                }
            }
        }
        stage.finish(module);
    }
}

impl Pass {
    /// The pass called `name`.
    pub fn named(name: &str) -> Option<&'static Pass> {
        PASSES.iter().find(|pass| pass.name == name)
    }

    /// Whether a back end depends on it.
    pub fn is_required(&self) -> bool {
        self.when == When::Always
    }

    /// Runs this pass alone, whatever the level.
    pub fn run(&self, module: &mut Module, options: &Options) {
        run(module, &[*self], options, None);
    }

    fn on_function(&self) -> Option<FunctionPass> {
        match self.scope {
            Scope::Function(run) | Scope::FunctionAndEffects(run) => Some(run),
            Scope::Module(_) => None,
        }
    }

    fn is_selected(&self, options: &Options) -> bool {
        let is_wanted = match self.when {
            When::Always => return true,
            When::Optimizing => options.level != Level::None,
            When::Size => options.level == Level::Size,
            When::Speed => options.level == Level::Speed,
            When::Vectors => options.level == Level::Speed && options.target.vectors,
        };
        is_wanted && !options.disabled.iter().any(|name| name == self.name)
    }
}

fn assert_valid(module: &Module, culprit: &str) {
    if cfg!(debug_assertions)
        && let Err(fault) = verify(module)
    {
        panic!("invalid IR after {culprit}: {fault}");
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::ir::parse;

    /// Large enough to be shared among threads.
    fn many_functions() -> Module {
        let mut text = String::from("global @total: int = 0\n");
        for n in 0..300 {
            let callee = n / 2;
            let _ = writeln!(
                text,
                "function @f{n} -> int {{
                b0(v0: int):
                    jump b1(0)
                b1(v1: int):
                    v2 = lt v1, v0
                    branch v2, b2, b3
                b2:
                    v3 = get @total
                    v4 = floordiv v3, {n}1
                    v5 = add v4, v1
                    set @total, v5
                    v6 = add v1, 1
                    jump b1(v6)
                b3:
                    v7 = call @f{callee}(v1)
                    v8 = xor v7, {n}
                    return v8
                }}"
            );
        }
        parse(&text).unwrap()
    }

    #[test]
    fn watching_changes_nothing() {
        let (options, mut watched) = (Options::default(), many_functions());
        let mut unwatched = watched.clone();
        optimize_watched(&mut watched, &options, &mut |_, _| {});
        run_selected(&mut unwatched, &options, None);
        assert_eq!(watched.to_string(), unwatched.to_string());
    }
}
