//! The sizes past which input is refused. `docs/assembler.md` lists them.

/// Bytes of code and initialized data, in an object and in a program.
pub const CONTENT_BYTES: u64 = 256 << 20;
/// Bytes of zeroed data, in a section.
pub const ZEROED_BYTES: u64 = 1 << 30;
/// The largest alignment, as a power of two.
pub const ALIGNMENT_LOG2: u32 = 20;
/// Macros, repetitions and included files, one within another.
pub const NESTING: usize = 100;
/// Brackets and signs in an expression, one within another.
pub const EXPRESSION_NESTING: u32 = 200;
/// Bytes of text that a file's macros, repetitions and repeated inclusions expand to.
pub const EXPANDED_BYTES: u64 = 64 << 20;

// These also count towards `EXPANDED_BYTES`, so that it bounds time and memory as well as text.
/// A use of a macro.
pub(crate) const MACRO_USE_COST: u64 = 64;
/// The least for a round of `.rept` or `.irp`.
pub(crate) const REPETITION_COST: u64 = 16;
/// An operand or an operation whose value waits for the layout.
pub(crate) const SYMBOLIC_COST: u64 = 32;
/// A new section.
pub(crate) const SECTION_COST: u64 = 512;
/// Opening a file.
pub(crate) const FILE_COST: u64 = 1024;

/// Sections in an object.
pub const SECTIONS: usize = 1 << 20;
/// Source files in an object's line table.
pub const LINE_FILES: u32 = 1 << 16;
/// Errors, and warnings, that are reported before the rest are left out.
pub const DIAGNOSTICS: usize = 100;
/// Parameters of a macro.
pub const MACRO_PARAMETERS: usize = 256;
