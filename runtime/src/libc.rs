//! The small C library, for assembly that calls `printf`, `malloc` or SysY's `getint`.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use rvkit_isa::{Target, Xlen};

use crate::pieces::{self, File};
use crate::{Request, startup};

/// The names that the C standard, or glibc's headers, give.
#[rustfmt::skip]
pub const STANDARD: &[&str] = &[
    "printf", "fprintf", "sprintf", "snprintf", "vprintf", "vsnprintf",
    "puts", "fputs", "putchar", "fputc", "putc", "fwrite", "fflush",
    "scanf", "sscanf", "__isoc99_scanf", "__isoc99_sscanf", "getchar", "fgetc", "getc", "fgets",
    "stdin", "stdout", "stderr",
    "malloc", "calloc", "realloc", "free", "atoi", "exit", "abort",
    "memset", "memcmp", "memcpy", "memmove",
    "strlen", "strcpy", "strncpy", "strcat", "strcmp", "strncmp", "strchr",
];

#[rustfmt::skip]
const SYSY: &[&str] = &[
    "getint", "getch", "getarray", "getfloat", "getfarray",
    "putint", "putch", "putarray", "putfloat", "putfarray", "putf",
    "starttime", "stoptime", "_sysy_starttime", "_sysy_stoptime",
];

macro_rules! files {
    ($($name:literal),*) => { [$(File::new(include_str!(concat!("../guest/libc/", $name, ".s")))),*] };
}

#[rustfmt::skip]
static FILES: LazyLock<[File; 14]> = LazyLock::new(|| files![
    "macros", "console", "output", "input", "string", "malloc", "digits", "specification", "sink",
    "printf", "print_float", "scanf", "scan_float", "sysy"
]);

/// What a program takes from the library.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The routines that it gets. No other has a name that the program could use.
    pub routines: Vec<&'static str>,
    /// Whether it passes a `float` in a floating-point register.
    pub hard_float: bool,
    /// Whether it has a full C library too, through which input and output must go.
    pub is_hosted: bool,
}

/// The library's own copy of `name`, if it has such a routine.
pub fn routine(name: &str) -> Option<&'static str> {
    routines().find(|&routine| routine == name)
}

fn routines() -> impl Iterator<Item = &'static str> {
    STANDARD.iter().chain(SYSY).copied()
}

/// The assembly of the routines in `selection`, and of all that they need.
pub(crate) fn source(selection: &Selection, request: &Request, xlen: Xlen) -> String {
    if selection.routines.is_empty() {
        return String::new();
    }
    let is_bare = request.target == Target::Bare;
    // On QEMU the break lies in memory that a teaching dialect's shim has taken for its own.
    let maps_heap = request.dialect.is_teaching() && request.portable && !is_bare;
    let settings = [
        ("HARD_FLOAT", selection.hard_float),
        ("HOSTED", selection.is_hosted),
        ("BARE", is_bare),
        ("MAPS_HEAP", maps_heap),
        ("READS_AHEAD", !request.dialect.is_teaching()),
    ];
    let mut text = startup::width_macros(xlen);
    text.extend(settings.map(|(name, value)| format!(".equ {name}, {}\n", u8::from(value))));
    let others: FxHashSet<&str> =
        routines().filter(|it| !selection.routines.contains(it)).collect();
    text + &pieces::select_from(&FILES.each_ref(), selection.routines.clone(), &others)
}

#[test]
fn each_routine_stands_alone_and_defines_only_its_own_name() {
    for (name, xlen) in routines().flat_map(|name| [(name, Xlen::Rv32), (name, Xlen::Rv64)]) {
        let selection = Selection { routines: vec![name], hard_float: true, is_hosted: false };
        let text = source(&selection, &Request::default(), xlen);
        let object = rvkit_asm::assemble_str_at(name, &text, xlen).unwrap();
        assert_eq!(object.defined_symbols().collect::<Vec<_>>(), [name]);
        let needs: Vec<_> = object.undefined_symbols().collect();
        assert!(needs.iter().all(|it| it.starts_with("__fini_array_")), "{name} needs {needs:?}");
    }
}
