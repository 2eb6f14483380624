//! The guest-side library: start-up code, boot code for QEMU and Spike, and each language's
//! routines. It is all assembly, in `guest/`, and makes Linux calls only.
//!
//! [`support`] says what to link with a program. Only the routines that it needs are assembled.

mod causes;
mod clobbers;
pub mod libc;
mod library;
mod pieces;
mod startup;

use rustc_hash::FxHashSet;
use rvkit_asm::Object;
use rvkit_asm::link::{self, Entry};
use rvkit_isa::{Dialect, Target, Xlen};

use self::startup::Main;
pub use causes::cause;
pub use clobbers::clobbers;
pub use library::{ChocoPy, Course, Heap, Library};

/// What a program is, and where it must run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    pub target: Target,
    pub dialect: Dialect,
    /// The routines of the program's language, if it is compiled.
    pub library: Option<Library>,
    /// Whether picolibc is linked, which needs start-up code and system calls.
    pub picolibc: bool,
    /// Whether a program in a teaching dialect must also run on qemu-riscv32.
    pub portable: bool,
}

/// The objects to link after those of `program`.
///
/// They define `__rvkit_start` where the program cannot be entered directly.
pub fn support(program: &[Object], request: &Request, libc: &libc::Selection) -> Vec<Object> {
    let xlen = program.first().map(Object::xlen).unwrap_or_default();
    let mut routines = Vec::new();
    if let Some(library) = request.library {
        let defined: FxHashSet<&str> = program.iter().flat_map(Object::defined_symbols).collect();
        let wanted = program.iter().flat_map(Object::undefined_symbols).chain(["_start"]);
        routines.push(pieces::select(library, wanted, &defined));
    }
    if request.picolibc {
        routines.push(startup::width_macros(xlen) + include_str!("../guest/c.s"));
    }
    routines.push(libc::source(libc, request, xlen));
    let routines: Vec<Object> = routines.iter().filter_map(|text| assemble(text, xlen)).collect();

    let starts = routines.iter().flat_map(Object::defined_symbols).any(|name| name == "_start");
    let calls_main = !starts && link::entry(program, request.dialect) == Entry::Main;
    let main = calls_main.then(|| Main {
        has_constructors: program.iter().chain(&routines).any(Object::has_constructors),
        has_thread_locals: program.iter().any(Object::has_thread_locals),
    });
    assemble(&startup::source(request, main, xlen), xlen).into_iter().chain(routines).collect()
}

/// What C++ needs beside a C library: `new`, `delete` and the like.
pub fn cxx_support(xlen: Xlen) -> Option<Object> {
    assemble(&(startup::width_macros(xlen) + include_str!("../guest/cxx.s")), xlen)
}

/// A `main` for start-up code to link with, in a program whose functions are only called directly.
pub fn unreachable_main(xlen: Xlen) -> Option<Object> {
    assemble(".section .text.main\n.weak main\nmain: unimp\n", xlen)
}

/// The text of the routines called `names` and of all that they need, without comments.
pub fn source_for<'a>(library: Library, names: impl IntoIterator<Item = &'a str>) -> String {
    let text = pieces::select(library, names, &FxHashSet::default());
    let lines = text.lines().map(|line| pieces::without_comment(line).trim_end());
    lines.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
}

fn assemble(text: &str, xlen: Xlen) -> Option<Object> {
    let assemble = || rvkit_asm::assemble_str_at("<runtime>", text, xlen);
    (!text.is_empty()).then(assemble).map(|object| object.expect("the runtime assembles"))
}
