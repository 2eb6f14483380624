//! `choco-opt`: the course's passes, as stages of rvkit's own compiler.

use std::collections::BTreeSet;
use std::path::Path;
use std::str::FromStr;

use rvkit_compiler::chocopy;
use rvkit_compiler::chocopy::lint::{self, DeadCode, DeadKind};
use rvkit_compiler::opt::Level;
use rvkit_compiler::pipeline::Language;
use rvkit_source::SourceMap;

use crate::build::{self, Build, Course, Dialect, Stage};
use crate::file_kind::is_mlir;

/// A point on the way from source to assembly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Parsed,
    Typed,
    Warned,
    Flat,
    Folded,
    Assembly,
}

/// The course's passes in order, with the point that each reaches.
const PASSES: [(&str, Step); 12] = [
    ("check-assign-target", Step::Parsed),
    ("name-analysis", Step::Typed),
    ("type-checking", Step::Typed),
    ("warn-dead-code", Step::Warned),
    ("choco-ast-to-choco-flat", Step::Flat),
    ("choco-flat-introduce-library-calls", Step::Flat),
    ("choco-flat-constant-folding", Step::Folded),
    ("choco-flat-dead-code-elimination", Step::Folded),
    ("for-to-while", Step::Folded),
    ("choco-flat-to-riscv-ssa", Step::Folded),
    ("riscv-ssa-to-riscv", Step::Assembly),
    ("riscv-function-lowering", Step::Assembly),
];

/// Names for all the passes up to a point.
const SHORT_FORMS: [(&str, Step); 6] = [
    ("type", Step::Typed),
    ("warn", Step::Warned),
    ("ir", Step::Flat),
    ("fold", Step::Folded),
    ("riscv", Step::Folded),
    ("all", Step::Assembly),
];

/// The passes that `-p` names, separated by commas.
#[derive(Clone, Debug, Default)]
pub struct Passes(BTreeSet<Step>);

impl FromStr for Passes {
    type Err = String;

    fn from_str(list: &str) -> Result<Passes, String> {
        let known = || SHORT_FORMS.iter().chain(&PASSES);
        let mut steps = BTreeSet::new();
        for name in list.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            let Some(&(_, step)) = known().find(|&&(known, _)| known == name) else {
                let names: Vec<_> = known().map(|&(name, _)| name).collect();
                return Err(format!(
                    "there is no pass `{name}`; the passes are {}",
                    names.join(", ")
                ));
            };
            steps.insert(step);
        }
        Ok(Passes(steps))
    }
}

/// What `choco-opt` is asked to do.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub passes: Passes,
    /// Whether to go on to assembly, whatever the passes.
    pub to_assembly: bool,
    /// Whether to print every stage on the way.
    pub print_between_passes: bool,
    /// Whether error messages have colour.
    pub color: bool,
}

impl Request {
    /// Whether it goes all the way to assembly.
    pub fn gives_assembly(&self) -> bool {
        self.to_assembly || self.passes.0.contains(&Step::Assembly)
    }
}

/// What `choco-opt` prints for the program `source` from `path`, or its error messages.
pub fn choco_opt(path: &Path, source: &[u8], request: &Request) -> Result<String, String> {
    let Passes(steps) = &request.passes;
    let last = steps.last().copied().unwrap_or(Step::Parsed);
    let last = if request.to_assembly { Step::Assembly } else { last };
    if steps.contains(&Step::Warned) {
        let warnings = warnings(path, source);
        if !warnings.is_empty() {
            return Ok(warnings);
        }
    }

    let is_known = Language::of(path) == Some(Language::ChocoPy) || is_mlir(path, source);
    let paths = [if is_known { path.into() } else { path.with_added_extension("choc") }];
    let read = |_: &Path| Ok(source.to_vec());
    let print = |step| {
        let (stage, level) = match step {
            Step::Parsed => (Stage::AstJson, Level::None),
            Step::Typed | Step::Warned => (Stage::Ast, Level::None),
            Step::Flat => (Stage::Ir, Level::None),
            Step::Folded => (Stage::Ir, Level::Size),
            Step::Assembly => (Stage::Asm, Level::Size),
        };
        let options = build::Options {
            level: Some(level),
            dialect: Some(Dialect::ChocoPy(Course::Edinburgh)),
            no_debug_info: true,
            ..Default::default()
        };
        let mut build = Build::new(&options).reading_with(&read);
        let text = build.emit(&paths, stage).ok().filter(|_| !build.has_failed());
        let text = text.ok_or_else(|| build.messages(request.color))?;
        Ok(if step == Step::Assembly { without_symbol_details(&text) } else { text })
    };
    let earlier = [Step::Parsed, Step::Typed, Step::Flat, Step::Folded].into_iter();
    let is_new = |step| step < last && (step, last) != (Step::Typed, Step::Warned);
    earlier
        .filter(|&step| request.print_between_passes && is_new(step))
        .chain([last])
        .map(print)
        .collect()
}

/// The course counts lines, and nothing that it runs reads a symbol's type or size.
fn without_symbol_details(assembly: &str) -> String {
    let is_needed =
        |line: &&str| !matches!(line.split_whitespace().next(), None | Some(".type" | ".size"));
    assembly.lines().filter(is_needed).flat_map(|line| [line, "\n"]).collect()
}

/// The dead code of a program in the course's words. One with errors has none.
fn warnings(path: &Path, source: &[u8]) -> String {
    let mut sources = SourceMap::new();
    let file = sources.add(path, source);
    let found = chocopy::analyze(&sources, file).map(|checked| lint::dead_code(&checked));
    let line = |DeadCode { kind, span }| {
        let unused = |what, name| format!("The following {what} is unused: {name}.");
        let text = match kind {
            DeadKind::UnreachableStatement => "Program contains unreachable statements.".into(),
            DeadKind::UnreachableExpression => "Program contains unreachable expressions.".into(),
            DeadKind::UnusedFunction(name) => unused("function", name),
            DeadKind::UnusedParameter(name) => unused("function argument", name),
            DeadKind::UnusedVariable(name) => unused("variable", name),
            DeadKind::UnusedStore(name) => unused("store operation", name),
            DeadKind::UnusedExpression => {
                unused("expression", String::from_utf8_lossy(sources.slice(span)).into())
            }
        };
        format!("[Warning] Dead code found: {text}\n")
    };
    found.unwrap_or_default().into_iter().map(line).collect()
}
