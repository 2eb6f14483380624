//! The table of dialects. Outside the inference of a dialect from source, no other code asks which
//! dialect it is in: it asks for a property.

use super::*;
use crate::RegSet;
use crate::calls::CallTable;

/// All that is particular to one tool.
pub(super) struct Row {
    /// What the tool's makers call it.
    pub tool: &'static str,
    pub syntax: Syntax,
    pub memory: MemoryMap,
    pub start: Start,
    pub quirks: Quirks,
    pub calls: CallTable,
    pub board: Option<&'static str>,
}

pub(super) const fn of(dialect: Dialect) -> &'static Row {
    match dialect {
        Dialect::Gnu => &GNU,
        Dialect::Rars => &RARS,
        Dialect::Ripes => &RIPES,
        Dialect::Venus => &VENUS,
        Dialect::Venus164 => &VENUS164,
        Dialect::Riscemu => &RISCEMU,
    }
}

const GNU: Row = Row {
    tool: "GNU as",
    syntax: Syntax {
        semicolon: Semicolon::EndsStatement,
        has_preprocessor: false,
        has_loose_labels: false,
        has_quoted_names: true,
        commas_are_blanks: false,
        leading_zero_is_octal: true,
        escapes: Escapes::C,
        escaped_zero_is_digit: true,
        operators_group_from_right: false,
        float_literals: FloatLiterals::Gnu,
        eqv_is_text: false,
        last_definition_wins: false,
        suggests_end_macro: false,
        predefined: &[],
        align_counts_bytes: false,
        align_pads_only_data: false,
        aligns_data: false,
        lists_continue: false,
        data_in_text: DataInText::Stays,
        allows_code_in_data: true,
        has_one_data_section: false,
        section_number: SectionNumber::Subsection,
        register_as_address: RegisterAsAddress::Symbol,
        number_is_address: false,
        number_is_distance: false,
        store_ignores_scratch: false,
        has_wide_immediates: false,
        hex_immediates_wrap: false,
        has_negative_upper: false,
        li_takes_label: false,
        li_cuts_number: true,
        has_rv64: true,
        short_hex_is_signed: false,
        short_hex_dword_is_signed: false,
        expansions: Expansions { may_relax: true, may_compress: true, ..PLAIN_EXPANSIONS },
    },
    memory: MemoryMap {
        text: 0x1_0000,
        data: None,
        bss: None,
        externs: None,
        heap: None,
        always_mapped: 0..0,
        low_memory_end: 0,
        stack: 0x7fff_fff0,
        gp: 0,
    },
    start: Start {
        entries: &[EntryLabel::Start, EntryLabel::GlobalMain],
        arguments: Arguments::OnStack,
        given: RegSet::EMPTY,
        past_the_end: PastTheEnd::Fault,
    },
    quirks: Quirks { ignores_ebreak: false, ..TEACHING_QUIRKS },
    calls: CallTable::Linux,
    board: None,
};

const PLAIN_EXPANSIONS: Expansions = Expansions {
    may_relax: false,
    may_compress: false,
    mv_is_add: false,
    call_overwrites_t1: false,
    li_always_adds: false,
    store_number_is_address: false,
};

/// What the teaching tools mostly agree on.
const TEACHING_SYNTAX: Syntax = Syntax {
    semicolon: Semicolon::Refused,
    has_quoted_names: false,
    commas_are_blanks: true,
    leading_zero_is_octal: false,
    escaped_zero_is_digit: false,
    allows_code_in_data: false,
    section_number: SectionNumber::Ignored,
    register_as_address: RegisterAsAddress::Refused,
    has_negative_upper: true,
    float_literals: FloatLiterals::Java,
    short_hex_is_signed: true,
    expansions: PLAIN_EXPANSIONS,
    ..GNU.syntax
};

const TEACHING_QUIRKS: Quirks = Quirks {
    misaligned_access_traps: false,
    division_rounds_down: false,
    ignores_ebreak: true,
    cuts_addresses: false,
};

const ARGC_AND_ARGV: RegSet = RegSet::EMPTY.with(Reg::A0).with(Reg::A1);

/// RARS 1.6.
const RARS: Row = Row {
    tool: "RARS",
    syntax: Syntax {
        leading_zero_is_octal: true,
        escapes: Escapes::Java,
        eqv_is_text: true,
        suggests_end_macro: true,
        align_pads_only_data: true,
        aligns_data: true,
        lists_continue: true,
        data_in_text: DataInText::Warned,
        has_one_data_section: true,
        section_number: SectionNumber::Address,
        number_is_address: true,
        li_cuts_number: false,
        short_hex_dword_is_signed: true,
        expansions: Expansions {
            may_relax: false,
            may_compress: false,
            mv_is_add: true,
            call_overwrites_t1: true,
            li_always_adds: true,
            store_number_is_address: true,
        },
        ..TEACHING_SYNTAX
    },
    memory: MemoryMap {
        text: 0x40_0000,
        data: Some(0x1001_0000),
        bss: None,
        externs: Some(0x1000_0000),
        heap: Some(0x1004_0000),
        always_mapped: 0x1000_0000..0x1040_0000,
        low_memory_end: 0,
        stack: 0x7fff_effc,
        gp: 0x1000_8000,
    },
    start: Start {
        entries: &[EntryLabel::OptionalMain],
        arguments: Arguments::InRegisters {
            skipped: 1,
            strings_end: 0x7fff_fffd,
            pushes_count: true,
        },
        given: ARGC_AND_ARGV,
        past_the_end: PastTheEnd::ExitWithZero,
    },
    quirks: Quirks { misaligned_access_traps: true, cuts_addresses: true, ..TEACHING_QUIRKS },
    calls: CallTable::Rars,
    board: Some("rars"),
};

/// The symbols of Ripes's devices, as the board `ripes` places them.
#[rustfmt::skip]
const RIPES_DEVICES: &[(&str, u32)] = &[
    ("LED_MATRIX_0_BASE", 0xf000_0000), ("LED_MATRIX_0_SIZE", 4 * 35 * 25),
    ("LED_MATRIX_0_WIDTH", 35), ("LED_MATRIX_0_HEIGHT", 25),
    ("SWITCHES_0_BASE", 0xf000_1000), ("SWITCHES_0_SIZE", 4), ("SWITCHES_0_N", 8),
    ("D_PAD_0_BASE", 0xf000_1010), ("D_PAD_0_SIZE", 16),
    ("D_PAD_0_UP", 0xf000_1010), ("D_PAD_0_UP_OFFSET", 0),
    ("D_PAD_0_DOWN", 0xf000_1014), ("D_PAD_0_DOWN_OFFSET", 4),
    ("D_PAD_0_LEFT", 0xf000_1018), ("D_PAD_0_LEFT_OFFSET", 8),
    ("D_PAD_0_RIGHT", 0xf000_101c), ("D_PAD_0_RIGHT_OFFSET", 12),
];

const RIPES: Row = Row {
    tool: "Ripes",
    syntax: Syntax {
        escapes: Escapes::Only(b"n\""),
        operators_group_from_right: true,
        align_counts_bytes: true,
        number_is_address: true,
        number_is_distance: true,
        store_ignores_scratch: true,
        hex_immediates_wrap: true,
        li_takes_label: true,
        predefined: RIPES_DEVICES,
        ..TEACHING_SYNTAX
    },
    memory: MemoryMap { bss: Some(0x1100_0000), ..VENUS164.memory },
    start: Start { entries: &[], ..RARS.start },
    quirks: TEACHING_QUIRKS,
    calls: CallTable::Ripes,
    board: Some("ripes"),
};

/// CS 61C's Venus, as of February 2023.
const VENUS: Row = Row {
    tool: "Venus",
    syntax: Syntax {
        has_preprocessor: true,
        has_rv64: false,
        float_literals: FloatLiterals::JavaOrBits,
        has_loose_labels: true,
        escapes: Escapes::Only(b"nrtb\"'\\"),
        last_definition_wins: true,
        align_pads_only_data: true,
        data_in_text: DataInText::MovesToData,
        number_is_distance: true,
        expansions: Expansions { li_always_adds: true, ..PLAIN_EXPANSIONS },
        ..TEACHING_SYNTAX
    },
    memory: MemoryMap {
        text: 0x1_0000,
        data: Some(0x1000_0000),
        bss: None,
        externs: None,
        heap: Some(0x1000_8000),
        always_mapped: 0x1000_0000..0x1000_8000,
        low_memory_end: 0x100_0000,
        stack: 0x7fff_fff0,
        gp: 0x1000_0000,
    },
    start: Start {
        entries: &[EntryLabel::GlobalMain],
        arguments: Arguments::InRegisters {
            skipped: 0,
            strings_end: 0x7fff_fff0,
            pushes_count: false,
        },
        given: ARGC_AND_ARGV,
        past_the_end: PastTheEnd::ExitWithA0,
    },
    quirks: TEACHING_QUIRKS,
    calls: CallTable::Venus,
    board: None,
};

const VENUS164: Row = Row {
    tool: "Venus164",
    syntax: Syntax {
        has_preprocessor: false,
        expansions: Expansions { call_overwrites_t1: true, ..VENUS.syntax.expansions },
        ..VENUS.syntax
    },
    memory: MemoryMap { always_mapped: RARS.memory.always_mapped, ..VENUS.memory },
    start: Start {
        arguments: Arguments::None,
        // The start-up code that Berkeley gives every student adds to `s11` before it is set.
        given: ARGC_AND_ARGV.with(Reg::S11),
        past_the_end: PastTheEnd::ExitWithZero,
        ..VENUS.start
    },
    quirks: TEACHING_QUIRKS,
    calls: CallTable::Venus164,
    board: None,
};

const RISCEMU: Row = Row {
    tool: "riscemu",
    syntax: Syntax {
        semicolon: Semicolon::StartsComment,
        predefined: &[
            ("SCALL_READ", 63),
            ("SCALL_WRITE", 64),
            ("SCALL_EXIT", 93),
            ("SCALL_OPEN", 1024),
            ("SCALL_CLOSE", 1025),
        ],
        align_counts_bytes: true,
        register_as_address: RegisterAsAddress::Base,
        has_wide_immediates: true,
        has_rv64: false,
        li_takes_label: true,
        ..TEACHING_SYNTAX
    },
    memory: GNU.memory,
    start: Start {
        entries: &[EntryLabel::Start, EntryLabel::Main],
        arguments: Arguments::None,
        given: ARGC_AND_ARGV,
        past_the_end: PastTheEnd::Fault,
    },
    quirks: Quirks { division_rounds_down: true, ..TEACHING_QUIRKS },
    calls: CallTable::Riscemu,
    board: None,
};
