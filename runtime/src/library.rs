//! The files that make up each language's library.

use std::sync::LazyLock;

use crate::pieces::File;

/// A language's run-time routines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Library {
    /// ChocoPy, with Berkeley's input and errors.
    Berkeley(Heap),
    /// ChocoPy, with Edinburgh's.
    Edinburgh(Heap),
    Smpl,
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
    /// The files to search for a name. The first that defines it wins.
    pub(crate) fn files(self) -> Vec<&'static File> {
        match self {
            Library::Berkeley(heap) => chocopy(guest!("chocopy/berkeley.s"), heap),
            Library::Edinburgh(heap) => chocopy(guest!("chocopy/edinburgh.s"), heap),
            Library::Smpl => vec![guest!("smpl.s")],
        }
    }

    /// Assembly that goes before the routines, to configure them.
    pub(crate) fn settings(self) -> &'static str {
        match self {
            Library::Berkeley(Heap::Stress) | Library::Edinburgh(Heap::Stress) => {
                ".equ GC_STRESS, 1\n"
            }
            _ => "",
        }
    }
}

fn chocopy(dialect: &'static File, heap: Heap) -> Vec<&'static File> {
    let heap = match heap {
        Heap::Bounded => guest!("chocopy/bounded_heap.s"),
        Heap::Collected | Heap::Stress => guest!("chocopy/collected_heap.s"),
    };
    let input = guest!("chocopy/input.s");
    vec![heap, guest!("chocopy/output.s"), guest!("chocopy/sequences.s"), input, dialect]
}
