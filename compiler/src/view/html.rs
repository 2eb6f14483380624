//! One self-contained page that follows each function from source through the passes to assembly.
//!
//! The page carries its contents as JSON, which its script puts on the screen as text only.

use indexmap::IndexMap;
use rvkit_asm::items::{self, Item};
use rvkit_asm::source::{SourceFile, Span};
use serde_json::{Value, json};

use crate::dlx;
use crate::ir::{Cfg, Function, Module};

/// The stages of one file's compilation, recorded as they happen.
#[derive(Debug)]
pub struct PassPage {
    source: SourceFile,
    stages: Vec<String>,
    /// By symbol.
    functions: IndexMap<String, History>,
    /// The entry function's symbol in the IR. In assembly it may be `_start`.
    entry: String,
}

#[derive(Debug)]
struct History {
    name: String,
    line: Option<u32>,
    /// The function after each stage that changed it, by the stage's number.
    versions: Vec<(usize, Vec<Row>)>,
    /// The last stage after which the function existed.
    last_stage: usize,
    assembly: Vec<Row>,
}

/// A line of text, and the source line that it comes from.
type Row = (String, Option<u32>);

impl PassPage {
    /// A page with no stages yet.
    pub fn new(source: SourceFile) -> PassPage {
        PassPage { source, stages: Vec::new(), functions: IndexMap::new(), entry: String::new() }
    }

    /// Adds a column that shows `module` as `stage` has left it.
    pub fn record(&mut self, stage: &str, module: &Module) {
        let number = self.stages.len();
        self.stages.push(stage.to_owned());
        self.entry = module.entry.map(|id| module[id].name.clone()).unwrap_or_default();
        for function in module.functions.values() {
            let (rows, line) = (self.rows(module, function), self.line(function.span));
            let history = self.functions.entry(function.name.clone()).or_insert_with(|| History {
                name: function.source_name.as_ref().unwrap_or(&function.name).clone(),
                line,
                versions: Vec::new(),
                last_stage: number,
                assembly: Vec::new(),
            });
            history.last_stage = number;
            if history.versions.last().is_none_or(|(_, last)| *last != rows) {
                history.versions.push((number, rows));
            }
        }
    }

    /// Adds the instructions that the DLX back end made.
    pub fn add_listing(&mut self, program: &dlx::Program) {
        let mut function = "";
        for (index, line) in program.lines.iter().enumerate() {
            function = line.function.as_deref().unwrap_or(function);
            self.add_assembly(function, program.row(index), self.line(line.span));
        }
    }

    fn add_assembly(&mut self, function: &str, text: String, line: Option<u32>) {
        if let Some(history) = self.functions.get_mut(function) {
            history.assembly.push((text, line));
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
                let text = items::print(std::slice::from_ref(item)).trim_end().to_owned();
                self.add_assembly(function, text, line.filter(|_| !matches!(item, Item::Label(_))));
            }
        }
    }

    /// The page.
    pub fn finish(mut self) -> String {
        self.functions.sort_by_cached_key(|_, history| history.line.unwrap_or(u32::MAX));
        let function = |History { name, line, versions, last_stage, assembly }| {
            json!({
                "name": name,
                "line": line,
                "versions": versions,
                "lastStage": last_stage,
                "assembly": assembly,
            })
        };
        let contents = json!({
            "path": self.source.path().to_string_lossy(),
            "source": String::from_utf8_lossy(self.source.bytes()),
            "stages": self.stages,
            "functions": self.functions.into_values().map(function).collect::<Value>(),
        });
        // Inside a script, only a `<` can start markup.
        let contents = contents.to_string().replace('<', "\\u003c");
        include_str!("page.html").replacen("CONTENTS", &contents, 1)
    }

    fn rows(&self, module: &Module, function: &Function) -> Vec<Row> {
        let (text, mut rows) = (module.display(function), Vec::new());
        for &block in Cfg::new(function).order() {
            rows.push((text.label(block).to_string(), None));
            for &inst in &function[block].insts {
                rows.push((
                    format!("  {}", text.inst(inst)),
                    self.line(function[inst].span.map(|site| site.span)),
                ));
            }
            rows.push((
                format!("  {}", text.terminator(block)),
                self.line(function[block].span.map(|site| site.span)),
            ));
        }
        rows
    }

    fn line(&self, span: Option<Span>) -> Option<u32> {
        span.map(|span| self.source.line(span.start))
    }
}
