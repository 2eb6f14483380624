//! The IR as a graph.

use super::dot;
use crate::ir::{Cfg, Dominators, FuncId, Module, Terminator};

/// A cluster for each function, with its branches solid and its dominator tree dotted in blue.
pub fn flow_graph(module: &Module) -> String {
    let clusters: String = module.functions.keys().map(|id| cluster(module, id)).collect();
    dot::open("ir") + &clusters + "}\n"
}

fn cluster(module: &Module, id: FuncId) -> String {
    let function = &module[id];
    let (cfg, text) = (Cfg::new(function), module.display(function));
    let dominators = Dominators::new(&cfg);
    let name = dot::escape(function.source_name.as_ref().unwrap_or(&function.name));
    let mut graph = format!("  subgraph cluster_{id} {{\n    label=\"{name}\";\n");
    for &block in cfg.order() {
        let mut lines = vec![text.label(block).to_string()];
        lines.extend(function[block].insts.iter().map(|&inst| format!("  {}", text.inst(inst))));
        lines.push(format!("  {}", text.terminator(block)));
        graph += &format!("    {id}_{block} [label={}];\n", dot::listing(&lines));

        let terminator = &function[block].terminator;
        for (index, next) in terminator.successors().enumerate() {
            let attributes = match terminator {
                Terminator::Branch(..) => format!(" [label={}]", index == 0),
                Terminator::Switch(..) => format!(" [label={index}]"),
                _ => String::new(),
            };
            graph += &format!("    {id}_{block} -> {id}_{next}{attributes};\n");
        }
        if let Some(parent) = dominators.parent(block) {
            let look = "style=dotted, color=blue, fontcolor=blue, label=dom";
            graph += &format!("    {id}_{parent} -> {id}_{block} [{look}];\n");
        }
    }
    graph + "  }\n"
}
