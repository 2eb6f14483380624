//! How a tool reads source text, wherever the tools differ.

/// The assembler's part of a dialect's row. A form that has one meaning in every tool that takes it
/// is always accepted, and has no property here.
#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    pub semicolon: Semicolon,
    /// Whether `#define` and `#if` are acted on. Otherwise they are comments.
    pub has_preprocessor: bool,
    /// Whether a label may hold `-`, and may be followed by more than one colon.
    pub has_loose_labels: bool,
    /// Whether `"a b"` in an expression is a symbol's name.
    pub has_quoted_names: bool,
    /// Whether a comma is only white space, so that `5 -3` is two values and `1, 2,` is two too.
    pub commas_are_blanks: bool,
    /// Whether `010` is 8. Otherwise it is 10.
    pub leading_zero_is_octal: bool,
    pub escapes: Escapes,
    /// Whether `'\0'` is the digit, 48. Otherwise it is 0.
    pub escaped_zero_is_digit: bool,
    /// Whether operators have no precedence, so that `2*3+1` is `2*(3+1)`.
    pub operators_group_from_right: bool,
    pub float_literals: FloatLiterals,

    /// Whether `.eqv NAME, TEXT` substitutes text. Otherwise it defines a constant.
    pub eqv_is_text: bool,
    /// Whether the last `.set` of a name holds for the uses above it too.
    pub last_definition_wins: bool,
    /// Whether a macro with no end is told to add `.end_macro`, and not `.endm`.
    pub suggests_end_macro: bool,
    /// The constants that every program has.
    pub predefined: &'static [(&'static str, u32)],

    /// Whether `.align 4` means 4 bytes. Otherwise it means 2 to that power.
    pub align_counts_bytes: bool,
    /// Whether `.align` in the text pads the data instead.
    pub align_pads_only_data: bool,
    /// Whether `.half` and `.word` are aligned, and a label before any padding moves past it.
    pub aligns_data: bool,
    /// Whether a line with values and no directive adds to the list above it.
    pub lists_continue: bool,
    pub data_in_text: DataInText,
    /// Whether an instruction may be in a data section.
    pub allows_code_in_data: bool,
    /// Whether `.section .rodata` and its like are all `.data`.
    pub has_one_data_section: bool,
    pub section_number: SectionNumber,

    pub register_as_address: RegisterAsAddress,
    /// Whether `lw t0, 64` loads from address 64.
    pub number_is_address: bool,
    /// Whether `beq t0, t1, 8` goes 8 bytes on. Otherwise it is refused.
    pub number_is_distance: bool,
    /// Whether `sw t0, 0(t1), t2` is taken, with the last register unused.
    pub store_ignores_scratch: bool,
    /// Whether an immediate may have 32 bits, or be a label.
    pub has_wide_immediates: bool,
    /// Whether `0xfff` as a 12-bit immediate is a pattern of bits, and so -1.
    pub hex_immediates_wrap: bool,
    /// Whether `lui` takes a negative number.
    pub has_negative_upper: bool,
    /// Whether `li` loads a label's address.
    pub li_takes_label: bool,
    /// Whether `li` cuts a number that is wider than a register. Otherwise it refuses it.
    pub li_cuts_number: bool,
    /// Whether the tool has an RV64 mode.
    pub has_rv64: bool,
    /// Whether up to eight hexadecimal digits are a signed word, so that `li t0, 0xffffffff` loads
    /// -1 on RV64 too.
    pub short_hex_is_signed: bool,
    /// Whether that holds for `.dword 0xffffffff` too, at either width.
    pub short_hex_dword_is_signed: bool,
    pub expansions: Expansions,
}

/// The instructions that pseudo-instructions become.
#[derive(Clone, Copy, Debug)]
pub struct Expansions {
    /// Whether the linker may shorten calls. The teaching tools do not, and their users count
    /// instructions.
    pub may_relax: bool,
    /// Whether an instruction takes its 16-bit form once the architecture has C. Otherwise only a
    /// `c.` mnemonic does.
    pub may_compress: bool,
    /// Whether `mv` is an `add`. Otherwise it is an `addi`.
    pub mv_is_add: bool,
    /// Whether `call` builds its target in `t1`. Otherwise it uses `ra`.
    pub call_overwrites_t1: bool,
    /// Whether `li` has an `addi` after its `lui` even to add zero, and eight instructions for any
    /// number that is wider than a word.
    pub li_always_adds: bool,
    /// Whether `sw t0, 64, t1` stores to address 64, with `t1` as scratch. Otherwise `t1` is the
    /// base.
    pub store_number_is_address: bool,
}

/// How `.float` and `.double` read a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatLiterals {
    /// It is rounded once, may begin with `0f` or `0d`, and `nan` has every bit of its fraction
    /// set.
    Gnu,
    /// It is read as a double, which `.float` rounds again, and may end in `f` or `d`.
    Java,
    /// As in Java, but a hexadecimal number gives the bits themselves.
    JavaOrBits,
}

/// What `;` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Semicolon {
    EndsStatement,
    StartsComment,
    Refused,
}

/// The escapes in a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escapes {
    /// `\n` and its like, `\101` and `\x41`.
    C,
    /// `\n` and its like, `\0` and `\u0041`.
    Java,
    /// Only these letters. Before any other, the backslash stays in the string.
    Only(&'static [u8]),
}

/// What becomes of `.word` and its like in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataInText {
    Stays,
    /// The tool refuses it. rvkit keeps it there, with a warning.
    Warned,
    MovesToData,
}

/// What the number in `.data 64` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionNumber {
    Subsection,
    Address,
    Ignored,
}

/// What `sp` is in `lw t0, sp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterAsAddress {
    /// A C program may call a variable `sp`.
    Symbol,
    /// The base, with an offset after it: `lw t0, sp, 8`.
    Base,
    Refused,
}
