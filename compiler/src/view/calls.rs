//! The call graph of a source program, and the recursion in it.

use std::collections::BTreeSet;

use super::dot;
use crate::opt::calls::components;

/// Which functions may call which. Functions are numbered in the order in which they are added.
#[derive(Debug, Default)]
pub struct CallGraph {
    functions: Vec<Function>,
}

#[derive(Debug)]
struct Function {
    name: String,
    is_builtin: bool,
    callees: BTreeSet<usize>,
}

impl CallGraph {
    /// Adds a function, and gives its number.
    pub fn add_function(&mut self, name: impl Into<String>, is_builtin: bool) -> usize {
        self.functions.push(Function { name: name.into(), is_builtin, callees: BTreeSet::new() });
        self.functions.len() - 1
    }

    /// Records that `caller` may call `callee`.
    pub fn add_call(&mut self, caller: usize, callee: usize) {
        self.functions[caller].callees.insert(callee);
    }

    /// `NAME - recursive` for each function that calls itself, then `A, B - mutually recursive`
    /// for each largest group whose members all reach each other.
    pub fn recursion(&self) -> String {
        let mut report = String::new();
        for (index, function) in self.functions.iter().enumerate() {
            if function.callees.contains(&index) {
                report += &format!("{} - recursive\n", function.name);
            }
        }
        for group in self.groups().iter().filter(|group| group.len() > 1) {
            let names: Vec<_> = group.iter().map(|&it| self.functions[it].name.as_str()).collect();
            report += &format!("{} - mutually recursive\n", names.join(", "));
        }
        report
    }

    /// The graph for Graphviz. Calls on a cycle are red, and built-ins that are called are dashed.
    pub fn dot(&self) -> String {
        let mut group_of = vec![0; self.functions.len()];
        for (number, group) in self.groups().iter().enumerate() {
            group.iter().for_each(|&member| group_of[member] = number);
        }
        let called: BTreeSet<_> = self.functions.iter().flat_map(|it| &it.callees).collect();
        let mut graph = dot::open("calls");
        for (index, Function { name, is_builtin, callees }) in self.functions.iter().enumerate() {
            if !is_builtin || called.contains(&index) {
                let style = if *is_builtin { ", style=dashed" } else { "" };
                graph += &format!("  f{index} [label=\"{}\"{style}];\n", dot::escape(name));
            }
            for &callee in callees {
                let color = if group_of[callee] == group_of[index] { " [color=red]" } else { "" };
                graph += &format!("  f{index} -> f{callee}{color};\n");
            }
        }
        graph + "}\n"
    }

    /// The strongly connected components, in the order of their definitions.
    fn groups(&self) -> Vec<Vec<usize>> {
        let callees: Vec<_> =
            self.functions.iter().map(|it| Vec::from_iter(it.callees.iter().copied())).collect();
        let mut groups = components(&callees);
        groups.iter_mut().for_each(|group| group.sort_unstable());
        groups.sort_unstable();
        groups
    }
}
