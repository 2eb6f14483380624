//! The files that make up each language's library.

use std::sync::LazyLock;

use rvkit_isa::named_enum;

use crate::pieces::File;

/// A language's run-time routines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Library {
    ChocoPy(ChocoPy),
    Smpl,
}

/// The choices among ChocoPy's routines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChocoPy {
    pub course: Course,
    pub heap: Heap,
    /// Whether small routines are better than fast ones.
    pub for_size: bool,
}

named_enum! {
    /// Whose ChocoPy a program is: they differ in input and in run-time errors.
    pub enum Course {
        Berkeley = "berkeley",
        Edinburgh = "edinburgh",
    }
}

/// How a ChocoPy program's objects are allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Heap {
    /// With no collector, for a program that cannot allocate without bound.
    Bounded,
    Collected,
    /// Collected at every allocation, to test the compiler.
    Stress,
}

/// A file of `guest/`, cut into pieces when it is first needed.
macro_rules! guest {
    ($path:literal) => {{
        static FILE: LazyLock<File> =
            LazyLock::new(|| File::new(include_str!(concat!("../guest/", $path))));
        &*FILE
    }};
}

impl Library {
    /// Whether the garbage collector is linked, with its own start-up code.
    pub fn collects(self) -> bool {
        matches!(self, Library::ChocoPy(choices) if choices.heap != Heap::Bounded)
    }

    /// The files to search for a name. The first that defines it wins.
    pub(crate) fn files(self) -> Vec<&'static File> {
        match self {
            Library::ChocoPy(choices) => choices.files(),
            Library::Smpl => vec![guest!("smpl.s")],
        }
    }

    /// Assembly that goes before the routines, to configure them.
    pub(crate) fn settings(self) -> &'static str {
        match self {
            Library::ChocoPy(ChocoPy { heap: Heap::Stress, .. }) => ".equ GC_STRESS, 1\n",
            _ => "",
        }
    }
}

impl ChocoPy {
    fn files(self) -> Vec<&'static File> {
        let heap = match self.heap {
            Heap::Bounded => vec![guest!("chocopy/bounded_heap.s")],
            Heap::Collected | Heap::Stress => vec![
                guest!("chocopy/collected_heap.s"),
                guest!("chocopy/collector.s"),
                guest!("chocopy/roots.s"),
            ],
        };
        let copying = match self.for_size {
            true => guest!("chocopy/copy_small.s"),
            false => guest!("chocopy/copy_fast.s"),
        };
        let course = match self.course {
            Course::Berkeley => guest!("chocopy/berkeley.s"),
            Course::Edinburgh => guest!("chocopy/edinburgh.s"),
        };
        let (output, input) = (guest!("chocopy/output.s"), guest!("chocopy/input.s"));
        let (sequences, growth) = (guest!("chocopy/sequences.s"), guest!("chocopy/growth.s"));
        [heap, vec![output, input, sequences, growth, copying, course]].concat()
    }
}
