//! Input past a limit is refused, and input within it is not.

use goblin::elf::Elf;
use rvkit_asm::{Object, assemble_str, disassemble};
use rvkit_isa::Dialect;

use crate::{build, build_as, gnu};

#[test]
fn runaway_input_is_refused() {
    for (source, words) in [
        (".macro m\nm\nm\n.endm\nm", "limit of 100"),
        (".include \"a.inc\"\n--- a.inc\n.include \"a.inc\"\n.include \"a.inc\"", "limit of 100"),
        (
            ".macro m x\nm \\x\\x\\x\\x\\x\\x\\x\\x\\x\\x\\x\\x\\x\\x\\x\\x\n.endm\nm a",
            "limit of 64 MiB",
        ),
        (".rept 1000000000\nnop\n.endr", "limit of 64 MiB"),
        (".rept 1000000000\n.endr", "limit of 64 MiB"),
        (".data\n.space 0x100000000", "limit of 256 MiB"),
        (".bss\n.space 0x100000000", "limit of 1 GiB"),
        ("nop\n.space N\n.set N, 0x100000000", "limit of 256 MiB"),
        (".fill 1 << 62, 8, 1", "limit of 256 MiB"),
        (".data\n.word 1:1000000000", "limit of 256 MiB"),
        (".org 0x7fffffff", "limit of 256 MiB"),
        (".data\n.word a:100000000\na:", "limit of 64 MiB"),
        (".align 31", "limit of 1 MiB"),
        (".set a, b\n.set b, a + 1\n.word a", "depends on itself"),
        ("a: nop\n.space b - a\nb:", "does not settle"),
    ] {
        gnu(source).assert_refused(words);
    }
    gnu(format!("li a0, {}1", "(-".repeat(100_000))).assert_refused("limit of 200");
}

#[test]
fn the_deepest_nesting_fits_on_a_test_thread() {
    let operand = format!("{}1{}", "1||2&&3<4+5|6*(".repeat(200), ")".repeat(200));
    let source =
        format!(".macro m n\n.if \\n\nm (\\n-1)\n.else\nli a0, {operand}\n.endif\n.endm\nm 99");
    assert_eq!(gnu(source).code(), ["addi a0, zero, 1"]);
}

#[test]
fn a_long_chain_of_forward_definitions_needs_no_stack() {
    let chain: String =
        (0..20_000).map(|index| format!(".set s{index}, s{} + 1\n", index + 1)).collect();
    assert_eq!(
        gnu(format!("nop\n.data\n.word s0\n{chain}.set s20000, 0")).section(".data"),
        20_000u32.to_le_bytes()
    );
}

#[test]
fn errors_stop_at_a_hundred() {
    assert_eq!(build("oops a0\n".repeat(500)).messages.matches("error:").count(), 100);
}

#[test]
fn what_repeated_text_makes_counts_towards_the_limit() {
    // The first takes all but a mebibyte, so that the test is quick.
    let spend = ".macro m\n.rept 63 << 16\n.exitm\n.endr\n.endm\nm";
    gnu(format!("{spend}\na: .rept 20000\n.word 1, 1\n.endr")).bytes();
    gnu(format!("{spend}\na: .rept 20000\n.word a, a\n.endr")).assert_refused("limit of 64 MiB");
    gnu(format!("{spend}\n.macro s\n.section a\\@\n.endm\n.rept 3000\ns\n.endr"))
        .assert_refused("limit of 64 MiB");
}

#[test]
fn a_small_source_makes_no_huge_file() {
    let aligned = ".irpc n, 12345\n.section .debug_\\n\n.align 20\n.byte 1\n.endr";
    assert!(gnu(format!("nop\n{aligned}")).bytes().len() < 1 << 14);
    build_as(Some(Dialect::Rars), "nop\n.bss\n.space 0x3ffffff0\n.data 0x5000fff8\n.word 1")
        .assert_refused("larger than the limit");
    let late = assemble_str("late.s", "nop\n.data\n.space N\nN = 0xffffff0").unwrap();
    assert!(late.write(true).unwrap_err()[0].message.contains("limit of 256 MiB"));
}

#[test]
fn an_object_whose_sections_overlap_is_refused() {
    let mut bytes = assemble_str("a.s", ".zero 4000").unwrap().write(true).unwrap();
    const HEADER_SIZE: usize = 40;
    let text = Elf::parse(&bytes).unwrap().header.e_shoff as usize + HEADER_SIZE;
    bytes.copy_within(text..text + HEADER_SIZE, text + HEADER_SIZE);
    assert!(Object::read("a.o", &bytes).is_err() && disassemble(&bytes).is_err());
}

#[cfg(unix)]
#[test]
fn an_endless_device_is_refused_at_once() {
    for directive in [".include", ".incbin"] {
        let error = assemble_str("a.s", &format!("{directive} \"/dev/zero\"")).unwrap_err();
        assert!(error.contains("a device, not a file"), "{error}");
        assemble_str("a.s", &format!("{directive} \"/dev/null\"")).unwrap();
    }
}
