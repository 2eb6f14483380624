//! Inference, and the text that the dialects read differently.

use rvkit_isa::Dialect::{self, *};

use crate::{build, build_as};

#[test]
fn the_dialect_follows_the_evidence() {
    for (source, expected) in [
        ("li a7, 93\necall", Rars),
        ("li a7, 10\necall", Rars),
        ("li a0, 1\nli a7, 1\necall", Rars),
        (".eqv EXIT 10\nli a7, EXIT\necall", Rars),
        ("nop\n.data\n.word 0:4", Rars),
        ("li a7, 214\necall\nli a7, 10\necall", Ripes),
        (".data\n.word 7\n.text\nlui t0, 0x10000\nlw a0, 0(t0)\nli a7, 10\necall", Ripes),
        (".data\n.word 7\n.text\nli t0, 0x10000000\nmv t1, t0\nlb a0, 1(t1)", Ripes),
        (".data\n.word 7\n.text\nli t0, 0x10000000\nsw a0, 0(t0)\nlw a0, 0(t0)", Rars),
        ("li a0, 10\necall", Venus),
        ("addi a0 x0 17\nli a1 0\necall", Venus),
        ("seq a0, a1, a2", Venus),
        ("li a7, 8\nmv a1, a7\nli a0, 1\necall", Venus),
        ("li a7, 8\nli a0, 1\necall\nmv a1, a7\nli a0, 17\necall", Venus),
        ("li a7, 1\nj next\nnext: li a0, 4\necall", Rars),
        ("li a7, 1\nj next\nnext: li a0, 10\necall", Venus),
        (".import lib.inc\nnop\n--- lib.inc\nret", Venus),
        (".equiv @exit, 10\nli a0, @exit\necall", Venus164),
        ("li a0, 8\necall", Venus164),
        (".globl _start\n_start: li a7, 93\necall", Gnu),
        (".equ EXIT, 94\nli a7, EXIT\necall", Gnu),
        ("EXIT = 94\nli a7, EXIT\necall", Gnu),
        (".include \"a.inc\"\nli a7, 93\necall\n--- a.inc\n.macro m\n.endm", Gnu),
        ("li a7, 93; li a0, 0; ecall", Gnu),
        (".type f, @function\nf: li a7, 64\ncall f\nli a0, 1\necall", Gnu),
        (".globl _start\n_start: addi a0, zero, len\nstrlen: len = 1 + 2", Gnu),
        ("li a7, SCALL_EXIT\necall", Riscemu),
        ("li a7, 93\nscall", Riscemu),
        ("addi a1, zero, text\nli a7, 93\necall\n.data\ntext: .byte 1", Riscemu),
        ("li a7, 93 ; the exit call\necall ; add nothing here", Riscemu),
        ("# rvkit: dialect ripes\nli a7, 10\necall", Ripes),
        (".globl _start\n_start: li a7, 10\necall", Rars),
        (".globl _start\n_start: li a0, 10\necall", Venus),
        (".type f, @function\nf: li a7, 1\necall", Rars),
        ("li a7, 4\necall\n.data\n.asciiz \"a\"", Rars),
        ("li a7, 64\necall\n.data\n.asciiz \"a\"", Riscemu),
        ("csrw t0, 5\nli a7, 104\necall\nli a7, 10\necall", Rars),
        ("csrw mtvec, t0\nli a7, 1\necall\nli a7, 94\necall", Gnu),
        (".globl main\nmain: li a7, 64\necall\nbeqz a0, out\nnop\nout: ret", Gnu),
        (".globl main\nmain: jal f\nli a7, 93\necall\nf: ret", Rars),
        (".globl main\nmain: jal f\njal out\nf: ret\nout: li a7, 93\necall", Rars),
        ("a-b: j a-b", Venus),
        ("li a0, 0x3f800000\nli a7, 2\necall", Ripes),
        ("fmv.w.x fa0, a0\nli a7, 2\necall", Rars),
        ("csrwi fflags, 5\nli a7, 94\necall", Gnu),
        ("li a7, 10\necall\n.data\n.zero 4", Ripes),
        (".equ EXIT, 10\nli a7, EXIT\necall", Ripes),
        (".equ EXIT, 10\nli a7, EXIT\necall\n.data\n.space 4", Rars),
        ("sw t0 4 sp\nli a7, 10\necall", Ripes),
        ("sw t0, 4(sp), t1\nli a7, 10\necall", Ripes),
        (".data\n.word 7\n.text\nlw a0, 0(gp)\nli a7, 1\necall", Ripes),
        (".data\n.word 7\n.text\nla gp, f\nf: lw a0, 0(gp)\nli a7, 1\necall", Rars),
        ("l: mv a0, t1\nli a7, 1\necall\ncall f\nj l\nf: ret", Ripes),
        ("call f\nli a7, 10\necall\nf: mv a0, t1\nret", Ripes),
        ("call f\nmv a0, t1\nli a7, 1\necall\nf: li t1, 3\nret", Rars),
        ("call f\nmv a0, t1\nli a7, 5\necall\nf: ret", Rars),
        ("li a7, 93\necall\n--- other.s\n.globl _start\n_start: nop", Gnu),
    ] {
        let built = build(source);
        assert_eq!(
            (built.dialect, built.elf.is_some()),
            (expected, true),
            "{source}\n{}",
            built.messages
        );
    }
}

#[test]
fn a_line_that_rars_and_ripes_run_differently_says_which_was_taken() {
    let hex = "li a7, 34\necall\n";
    assert!(build(hex).messages.contains("as in RARS, which prints eight digits"));
    assert!(build("call f\nli a7, 10\necall\nf: mv a0, t1").messages.contains("as in Ripes"));
    for settled in ["li a7, 5\necall", "li a0, 'a'", ".data\n.zero 1", "# rvkit: dialect rars"] {
        assert_eq!(build(format!("{hex}{settled}")).messages, "");
    }
}

#[test]
fn a_space_that_is_not_ascii_is_the_first_error() {
    for line in ["\u{a0}\u{a0}main: nop", "li a7,\u{a0}10", "nop \u{a0}# note", ".word\u{a0}1"] {
        let source = format!("li a0, 1\necall\n{line}\nli a7, 10\necall");
        assert!(
            build(source).messages.starts_with("error: this is a non-breaking space"),
            "{line}"
        );
    }
    build(b"nop\n\xa0nop").assert_refused("a non-breaking space");
    build(".include \"a.inc\"\n--- a.inc\n\u{3000}nop").assert_refused("U+3000");
    assert_eq!(build("nop # \u{a0}\n.data\n.string \"\u{a0}\"").messages, "");
}

#[test]
fn ripes_reads_its_own_way() {
    let data =
        |text| build_as(Some(Ripes), format!("nop\n.data\n{text}")).section(".data").to_vec();
    assert_eq!(data(".byte 010\n.half 2\n.align 2\n.byte 3"), [10, 2, 0, 0, 3]);
    assert_eq!(data(r#".string "\t\n""#), b"\\t\n\0");
    assert_eq!(data(".byte (2*3)+1, 1+2*3 -1"), [7, 7, 255]);
    assert_eq!(build_as(Some(Ripes), "nop\n.bss\nb: .zero 4").symbol("b"), Some(0x1100_0000));
    check_code(Ripes, "andi t0, t0, 0xfff", &["andi t0, t0, -1"]);
    build_as(Some(Ripes), "li t0, 2*3+1").assert_refused("from the right");
}

#[test]
fn rars_lays_data_out_in_one_segment() {
    let built = build_as(
        Some(Rars),
        ".extern x 1\n.extern y 4\nla t0, y\nla t0, x\n.data\n.word 1\nd: .dword 2\n\
         .section .rodata\nr: .byte 3\n.text\n.align 3\n.data\ne: .byte 4",
    );
    assert_eq!(
        ["x", "y", "d", "r", "e"].map(|name| built.symbol(name).unwrap()),
        [0x1000_0000, 0x1000_0001, 0x1001_0004, 0x1001_000c, 0x1001_0010]
    );
}

#[test]
fn only_venus_has_loose_labels() {
    check_code(Venus164, "done:: j done", &["jal zero, .+0"]);
    build_as(Some(Rars), "count-down: nop").assert_refused("a label cannot hold `-`");
}

#[test]
fn a_mistake_before_a_call_is_reported_as_itself() {
    build("mov a7, 10\necall").assert_refused("there is no instruction `mov`");
}

#[test]
fn a_mistake_after_a_list_is_not_taken_for_more_of_it() {
    for (line, words) in [
        ("text .asciz \"x\"", "a label ends with a colon"),
        ("m: word 4", "a directive starts with a dot"),
        (".byte \"a\"", "a character has single quotes"),
    ] {
        build_as(Some(Rars), format!("nop\n.data\n.word 1\n{line}")).assert_refused(words);
    }
}

#[test]
fn gcc_writes_binary_data_in_base64() {
    assert_eq!(build("nop\n.data\n.base64 \"AP8Q\", \"YQ==\"").section(".data"), b"\0\xff\x10a");
}

#[test]
fn an_option_wins_over_all_evidence() {
    let built =
        build_as(Some(Venus), "# rvkit: dialect rars\n.globl _start\n_start: li a7, 10\necall");
    assert_eq!((built.dialect, built.elf.is_some()), (Venus, true));
}

/// The data of `directives` in GNU, RARS and Venus. With no dialect they are refused.
#[track_caller]
fn check_data(directives: &str, expected: [&[u8]; 3]) {
    let source = format!(".data\n{directives}\n.text\nnop");
    for (dialect, bytes) in [Gnu, Rars, Venus].into_iter().zip(expected) {
        assert_eq!(build_as(Some(dialect), &source).section(".data"), bytes, "{dialect}");
    }
    build(&source).assert_refused("two meanings");
}

#[test]
fn data_is_read_as_each_tool_reads_it() {
    check_data(".byte 010", [&[8], &[8], &[10]]);
    check_data(r".byte '\0'", [b"0", &[0], &[0]]);
    check_data(".byte 5 -3", [&[2], &[5, 253], &[5, 253]]);
    check_data(".byte 1, 2,", [&[1, 2, 0], &[1, 2], &[1, 2]]);
    check_data(".byte 1\n.half 2", [&[1, 2, 0], &[1, 0, 2, 0], &[1, 2, 0]]);
    check_data(r#".ascii "a\0b""#, [b"a\0b", b"a\0b", br"a\0b"]);
    check_data(r#".ascii "\101\x41""#, [b"AA", b"101x41", br"\101\x41"]);
    check_data(r#".ascii "\u0041""#, [b"u0041", b"A", br"\u0041"]);
    check_data(r#".string "a" "b""#, [b"ab\0", b"a\0b\0", b"a\0b\0"]);
}

#[test]
fn rars_moves_a_label_past_padding() {
    for padded in ["e: .word 2", "e:\n.word 2", "e: .align 2\n.byte 2"] {
        let source = format!("nop\n.data\n.byte 1\n{padded}");
        assert_eq!(build_as(Some(Rars), &source).symbol("e"), Some(0x1001_0004));
        assert_eq!(build_as(Some(Venus), &source).symbol("e"), Some(0x1000_0001));
    }
    assert_eq!(
        build_as(Some(Rars), "nop\n.data\n.byte 1\n.align 0\ne: .word 2").symbol("e"),
        Some(0x1001_0001)
    );
    assert_eq!(
        build_as(Some(Rars), "nop\n.data 0x10010100\ne: .word 2").symbol("e"),
        Some(0x1001_0100)
    );
}

#[track_caller]
fn check_code(dialect: Dialect, source: &str, expected: &[&str]) {
    assert_eq!(build_as(Some(dialect), source).code(), expected);
}

#[test]
fn pseudo_instructions_expand_as_in_each_tool() {
    let source = "f: mv a0, a1\nli t2, 0x1000\ncall f";
    check_code(Gnu, source, &["addi a0, a1, 0", "lui t2, 0x1", "jal ra, .-8"]);
    check_code(
        Rars,
        source,
        &["add a0, zero, a1", "lui t2, 0x1", "addi t2, t2, 0", "auipc t1, 0x0", "jalr ra, -12(t1)"],
    );
    check_code(
        Rars,
        "lw t0, 16\nlw t0, 0x10010800",
        &["lw t0, 16(zero)", "lui t0, 0x10011", "lw t0, -2048(t0)"],
    );
    check_code(Venus, "f: call f", &["auipc ra, 0x0", "jalr ra, 0(ra)"]);
    check_code(Venus164, "f: call f", &["auipc t1, 0x0", "jalr ra, 0(t1)"]);
    check_code(Venus, "lw t0 4 t1\nj my-end\nmy-end:", &["lw t0, 4(t1)", "jal zero, .+4"]);
}

#[test]
fn a_constant_is_redefined_from_there_on_except_in_venus() {
    let source = ".set N, 1\nli t0, N\n.set N, 2";
    check_code(Gnu, source, &["addi t0, zero, 1"]);
    check_code(Venus, source, &["addi t0, zero, 2"]);
    check_code(Gnu, "li t0, N\n.set N, 5000\n.set N, 2", &["lui t0, 0x1", "addi t0, t0, 904"]);
}

#[test]
fn venus_acts_on_hash_lines() {
    let source =
        "#define R t1\n#ifdef R\nli R, 1\n#else\nli t0, 2\n#endif\n#if x\nli t0, 3\n#endif";
    check_code(Venus, source, &["addi t1, zero, 1"]);
}

#[test]
fn riscemu_takes_an_immediate_of_any_width() {
    check_code(Riscemu, "addi a0, zero, 100000", &["lui a0, 0x18", "addi a0, a0, 1696"]);
    check_code(Riscemu, "addi gp, gp, 4096", &["lui tp, 0x1", "add gp, gp, tp"]);
    check_code(Riscemu, "sw a0, 4096(sp)", &["lui gp, 0x1", "add gp, gp, sp", "sw a0, 0(gp)"]);
}

#[test]
fn ecall_is_the_same_word_in_every_dialect() {
    for &dialect in Dialect::ALL {
        assert_eq!(build_as(Some(dialect), "ecall").section(".text"), 0x73u32.to_le_bytes());
    }
}

#[test]
fn each_dialect_has_its_entry() {
    let entry = |dialect, source: &str| {
        let built = build_as(Some(dialect), source);
        built.file().entry as u32 - dialect.memory_map().text
    };
    let source = ".globl main, _start\nf: ret\nmain: j f\n_start: nop";
    assert_eq!([Gnu, Riscemu, Venus, Rars].map(|dialect| entry(dialect, source)), [8, 8, 4, 4]);
    assert_eq!(build(".globl main\nunused: ret\nmain: nop").file().entry, 0x40_0004);
    assert_eq!(entry(Ripes, source), 0);
    assert!(build_as(Some(Ripes), source).messages.contains("and not at `_start`"));
    assert_eq!(entry(Venus, "nop\nmain: nop"), 0);
    assert_eq!(entry(Riscemu, "nop\nmain: nop"), 4);
    assert_eq!(entry(Rars, ".globl main\njal main\nmain: nop"), 0);
}

#[test]
fn a_file_as_people_save_it_builds_the_same() {
    let clean = ".data\nx: .string \"a\" # note\n.text\nla a0, x\nli a7, 4\necall\n";
    let saved = [
        b"\xef\xbb\xbf",
        &clean.trim_end().replace('\n', "\r\n").replace(' ', "\t").into_bytes()[..],
        b" # \xff\0'\"",
    ]
    .concat();
    assert_eq!(build(saved).bytes(), build(clean).bytes());
}
