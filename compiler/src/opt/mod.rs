//! The optimizer: a table of passes over [`ir`](crate::ir), and the loop that runs them.
//!
//! It knows no source language, and of the target only what [`Target`] says.

mod analysis;
mod edit;
mod passes;
pub mod rules;
mod vector;

pub(crate) use self::analysis::calls;
pub use self::passes::divide::Reciprocal;
use crate::ir::{Module, verify};

macro_rules! passes {
    (@level) => { Level::Size };
    (@level speed) => { Level::Speed };
    (@level always) => { Level::None };
    ($($name:ident $(($level:ident))?),* $(,)?) => {
        &[$(Pass {
            name: stringify!($name),
            run: passes::$name::run,
            level: passes!(@level $($level)?),
        }),*]
    };
}

/// Every step, in order. A pass runs at `-O2` and `-Os`, unless it is marked for `speed` alone or
/// to run `always`.
pub const PASSES: &[Pass] = passes! {
    // Into SSA form, and down to the program that is really used.
    prune, globals, promote, simplify, dead_code, branches,
    // Functions become as small as they can, and are inlined.
    rows, recursion, unroll(speed), simplify, dead_code, branches, tables,
    prune, inline, prune, arguments, globals, promote, loads, simplify, dead_code, branches,
    // Each run of `ranges` carries facts one step further through the program.
    rows, ranges, unroll(speed), simplify, dead_code, branches, tables,
    promote, loads, stores, ranges, simplify, dead_code, branches,
    // Loops.
    idle, rotate(speed), simplify(speed), dead_code(speed), branches(speed),
    hoist(speed), vectorize(speed), carry(speed), version(speed), simplify(speed), loads,
    ranges, simplify, dead_code, branches, pack(speed), strength(speed),
    // Towards the machine.
    lower(always), divide(speed), simplify, dead_code, branches,
    sink(speed), dead_code, statics, prune,
};

/// A step of the optimizer.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub name: &'static str,
    pub run: fn(&mut Module, &Options),
    /// The lowest level at which it runs. A pass of [`Level::None`] cannot be disabled.
    pub level: Level,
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
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub level: Level,
    pub target: Target,
    /// The names of passes to leave out.
    pub disabled: Vec<String>,
}

/// Runs the passes that `options` select, and calls `after` when each has run.
///
/// A build with debug assertions verifies the module at every step.
pub fn optimize(module: &mut Module, options: &Options, after: &mut dyn FnMut(&Pass, &Module)) {
    assert_valid(module, "the front end");
    for pass in PASSES.iter().filter(|pass| pass.is_selected(options)) {
        (pass.run)(module, options);
        assert_valid(module, pass.name);
        after(pass, module);
    }
}

impl Pass {
    /// The pass called `name`.
    pub fn named(name: &str) -> Option<&'static Pass> {
        PASSES.iter().find(|pass| pass.name == name)
    }

    /// Whether a back end depends on it.
    pub fn is_required(&self) -> bool {
        self.level == Level::None
    }

    fn is_selected(&self, options: &Options) -> bool {
        let is_disabled = options.disabled.iter().any(|name| name == self.name);
        self.is_required() || (self.level <= options.level && !is_disabled)
    }
}

fn assert_valid(module: &Module, culprit: &str) {
    if cfg!(debug_assertions)
        && let Err(fault) = verify(module)
    {
        panic!("invalid IR after {culprit}: {fault}");
    }
}
