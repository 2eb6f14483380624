//! The debugger's commands and expressions, on a program in assembly and one in ChocoPy.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use rvkit::build::Options;
use rvkit::compiler::opt::Level;
use rvkit::debug::debugger::{Debugger, Launch, MotionListener};
use rvkit::debug::{Program, SourceFiles};
use rvkit::sim::Image;

const PROGRAMS: [(&str, &str); 2] = [
    ("squares.s", include_str!("../../examples/squares.s")),
    ("shapes.py", include_str!("../../tests/debug/programs/shapes.py")),
];

static IMAGES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let options = Options { level: Some(Level::None), ..Default::default() };
    PROGRAMS.map(|(name, source)| rvkit_fuzz::fixture(name, source, &options))
});

struct Sources;

impl SourceFiles for Sources {
    fn exists(&self, path: &Path) -> bool {
        self.read(path).is_some()
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        PROGRAMS.iter().find(|(name, _)| path.ends_with(name)).map(|&(_, source)| source.into())
    }
}

/// Stops every long motion, since a command may have made the program endless.
struct Impatient;

impl MotionListener for Impatient {
    fn interrupts(&mut self) -> bool {
        true
    }
}

libfuzzer_sys::fuzz_target!(|script: &str| {
    let image = Image::parse(IMAGES[usize::from(script.contains(".py"))].clone()).unwrap();
    let mut debugger = Debugger::new(Program::new(image, Sources), Launch::default()).unwrap();
    script.lines().take(24).for_each(|command| _ = debugger.execute(command, &mut Impatient));
});
