//! A profile as a flame graph.

use std::io::{self, Write};

use inferno::flamegraph;

use super::{Profile, Scope, Unit};
use crate::text::printable;

impl Profile<'_> {
    /// Writes an SVG file that a browser can zoom and search.
    pub fn write_flame_graph(&self, title: &str, out: impl Write) -> io::Result<()> {
        let folded = |(path, cycles): (Vec<Scope>, u64)| {
            let names = path.into_iter().flat_map(|scope| self.scopes.names(scope));
            // A semicolon would start another frame.
            let frames: Vec<_> = names.map(|name| printable(name).replace(';', ",")).collect();
            format!("{} {cycles}", frames.join(";"))
        };
        let lines: Vec<String> = self.stacks.paths().map(folded).collect();
        let mut options = flamegraph::Options::default();
        options.title = printable(title);
        options.deterministic = true;
        options.count_name = match self.unit {
            Unit::Instructions => "instructions".into(),
            Unit::Cycles => "cycles".into(),
        };
        flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), out)
    }
}
