//! One self-contained page that follows each function from source through the passes to assembly.
//!
//! The page carries its contents as JSON, which its script puts on the screen as text only. Most
//! passes leave most lines of IR alone, so each distinct line (a *row*) is stored once, and each
//! version of a function is a list of row numbers.

use std::borrow::Cow;
use std::fmt::{Display, Write};

use cranelift_entity::PrimaryMap;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use rvkit_asm::items::Item;
use rvkit_source::{SourceFile, Span};
use serde::{Serialize, Serializer};

use super::remarks::sentence;
use crate::dlx;
use crate::ir::{Block, BlockData, Cfg, Function, Inst, Module, Range, Site, Value};
use crate::opt::Remark;

/// The stages of one file's compilation, recorded as they happen.
#[derive(Debug)]
pub struct PassPage {
    source: SourceFile,
    stages: Vec<String>,
    /// By symbol.
    functions: IndexMap<String, FunctionHistory, FxBuildHasher>,
    /// The entry function's symbol in the IR. In assembly it may be `_start`.
    entry: String,
}

/// What the page's script reads.
#[derive(Serialize)]
struct Contents<'a> {
    path: Cow<'a, str>,
    source: Cow<'a, str>,
    stages: Vec<String>,
    functions: Vec<FunctionHistory>,
    /// Each with its source line, and whether it is about an optimization that was missed.
    remarks: Vec<(String, u32, bool)>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct FunctionHistory {
    name: String,
    line: Option<u32>,
    /// Every row of every version.
    #[serde(serialize_with = "as_list")]
    rows: IndexSet<Row, FxBuildHasher>,
    /// The function after each stage that changed it.
    versions: Vec<Version>,
    /// The last stage after which the function existed.
    last_stage: usize,
    assembly: Vec<Row>,
    #[serde(skip)]
    latest: Snapshot,
}

#[derive(Debug, Serialize)]
struct Version {
    stage: usize,
    /// Indices into [`FunctionHistory::rows`].
    rows: Vec<usize>,
}

/// A line of text, and the source line that it comes from.
type Row = (String, Option<u32>);

/// A copy of a function's IR. Comparing with it shows whether a pass changed anything, and is
/// quicker than printing the function again.
#[derive(Debug, Default)]
struct Snapshot {
    values: PrimaryMap<Value, Inst>,
    blocks: PrimaryMap<Block, BlockData>,
    param_ranges: FxHashMap<Value, Range>,
}

impl PassPage {
    /// A page with no stages yet.
    pub fn new(source: SourceFile) -> PassPage {
        PassPage {
            source,
            stages: Vec::new(),
            functions: IndexMap::default(),
            entry: String::new(),
        }
    }

    /// Adds a column that shows `module` as `stage` has left it.
    pub fn record(&mut self, stage: &str, module: &Module) {
        let number = self.stages.len();
        self.stages.push(stage.to_owned());
        self.entry = module.entry.map(|id| module[id].name.clone()).unwrap_or_default();
        for function in module.functions.values() {
            let history =
                self.functions.entry(function.name.clone()).or_insert_with(|| FunctionHistory {
                    name: function.source_name.as_ref().unwrap_or(&function.name).clone(),
                    line: line(&self.source, function.span),
                    ..FunctionHistory::default()
                });
            history.last_stage = number;
            if history.latest.update(function) {
                let rows = history.number_rows(&self.source, module, function);
                if history.versions.last().is_none_or(|last| last.rows != rows) {
                    history.versions.push(Version { stage: number, rows });
                }
            }
        }
    }

    /// Adds the instructions that the DLX back end made.
    pub fn add_listing(&mut self, program: &dlx::Program) {
        let mut function = "";
        for (index, word) in program.lines.iter().enumerate() {
            function = word.function.as_deref().unwrap_or(function);
            self.add_assembly(function, (program.row(index), line(&self.source, word.span)));
        }
    }

    /// Adds the labels and instructions that the RISC-V back end made.
    pub fn add_items(&mut self, items: &[Item]) {
        let (entry, mut function, mut line) = (self.entry.clone(), "", None);
        for item in items {
            match item {
                Item::Label(name) if &**name == "_start" => (function, line) = (&entry, None),
                Item::Label(name) if self.functions.contains_key(&**name) => {
                    (function, line) = (name, None);
                }
                Item::Section(_) | Item::Size(_) => function = "",
                Item::Loc(loc) => line = Some(loc.line).filter(|&line| line > 0),
                _ => {}
            }
            if !function.is_empty() && !matches!(item, Item::Loc(_) | Item::Cfi(_)) {
                let line = line.filter(|_| !matches!(item, Item::Label(_)));
                self.add_assembly(function, (item.to_string(), line));
            }
        }
    }

    fn add_assembly(&mut self, function: &str, row: Row) {
        if let Some(history) = self.functions.get_mut(function) {
            history.assembly.push(row);
        }
    }

    /// The page, with `remarks` under their source lines.
    pub fn finish(self, remarks: &[Remark]) -> String {
        let mut functions: Vec<FunctionHistory> = self.functions.into_values().collect();
        functions.sort_by_key(|history| history.line.unwrap_or(u32::MAX));
        let row = |it: &Remark| {
            (sentence(&self.source, it), self.source.line(it.span.start), it.is_missed)
        };
        let contents = Contents {
            path: self.source.path().to_string_lossy(),
            source: String::from_utf8_lossy(self.source.bytes()),
            stages: self.stages,
            functions,
            remarks: remarks.iter().map(row).collect(),
        };
        let contents = serde_json::to_string(&contents).expect("no map is among the contents");
        // Inside a script, only a `<` can start markup.
        include_str!("page.html").replacen("CONTENTS", &contents.replace('<', "\\u003c"), 1)
    }
}

impl FunctionHistory {
    /// The numbers of the rows that show `function`.
    fn number_rows(
        &mut self,
        source: &SourceFile,
        module: &Module,
        function: &Function,
    ) -> Vec<usize> {
        let (mut numbers, mut row) = (Vec::new(), Row::default());
        let mut add = |indent: &str, text: &dyn Display, site: Option<Site>| {
            row.0.clear();
            _ = write!(row.0, "{indent}{text}");
            row.1 = line(source, site.map(|site| site.span));
            let known = self.rows.get_index_of(&row);
            numbers.push(known.unwrap_or_else(|| self.rows.insert_full(row.clone()).0));
        };
        let text = module.display(function);
        for &block in Cfg::new(function).order() {
            add("", &text.label(block), None);
            for &inst in &function[block].insts {
                add("  ", &text.inst(inst), function[inst].span);
            }
            add("  ", &text.terminator(block), function[block].span);
        }
        numbers
    }
}

impl Snapshot {
    /// Copies `function`, and says whether it differed from the previous copy.
    fn update(&mut self, Function { values, blocks, param_ranges, .. }: &Function) -> bool {
        let is_same =
            (&self.values, &self.blocks, &self.param_ranges) == (values, blocks, param_ranges);
        if !is_same {
            self.values.clone_from(values);
            self.blocks.clone_from(blocks);
            self.param_ranges.clone_from(param_ranges);
        }
        !is_same
    }
}

fn line(source: &SourceFile, span: Option<Span>) -> Option<u32> {
    span.map(|span| source.line(span.start))
}

fn as_list<S: Serializer>(rows: &IndexSet<Row, FxBuildHasher>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(rows)
}
