//! A profile as a flame graph.

use std::io::{self, Write};

use inferno::flamegraph;

use super::{Profile, Unit, function_name};
use crate::text::printable;

impl Profile<'_> {
    /// Writes an SVG file that a browser can zoom and search.
    pub fn write_flame_graph(&self, title: &str, out: impl Write) -> io::Result<()> {
        // A semicolon would start another frame.
        let name = |routine| printable(function_name(self.info, routine)).replace(';', ",");
        let folded = |(path, cycles): (Vec<u32>, u64)| {
            format!("{} {cycles}", path.into_iter().map(name).collect::<Vec<_>>().join(";"))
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
