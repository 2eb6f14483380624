//! The formatter.

use rvkit_source::SourceMap;

use crate::build;

pub fn formatted(text: &[u8]) -> Option<Vec<u8>> {
    let mut sources = SourceMap::new();
    let file = sources.add("main.s", text);
    rvkit_asm::format(&mut sources, file).ok()
}

#[track_caller]
fn check(before: &str, after: &str) {
    assert_eq!(String::from_utf8(formatted(before.as_bytes()).unwrap()).unwrap(), after);
    assert_eq!(formatted(after.as_bytes()).unwrap(), after.as_bytes());
    assert!(build(before).bytes() == build(after).bytes());
}

#[test]
fn lays_out_in_columns_and_keeps_comments() {
    check(
        "# top\n.data\n  text:.asciiz  \"a , #b\"#says\n\t\t\t# more\n .word 1 ,2 -3\n\n.text\n a_long_label :  lw t0  4(sp)\n  # own\nloop: li a0,' '  \n\n",
        "\
# top
        .data
text:   .asciiz \"a , #b\"                #says
                                        # more
        .word   1, 2 -3

        .text
a_long_label: lw      t0, 4(sp)
        # own
loop:   li      a0, ' '
",
    );
}

#[test]
fn leaves_macro_arguments_and_block_comments_alone() {
    check(
        ".macro say t:vararg\n.ascii \"\\t\"\n.endm\nN=4\nnop;1:nop /* a\n b */\nnop;li a0,N\nsay a,b",
        "        .macro  say t:vararg\n        .ascii  \"\\t\"\n        .endm\nN=4\nnop;1:nop /* a\n b */\n        nop; li a0, N\n        say     a,b\n",
    );
}

#[test]
fn formats_a_file_that_shows_no_dialect() {
    check("mv a0 a1", "        mv      a0, a1\n");
}

#[test]
fn a_file_with_errors_is_refused() {
    assert_eq!(formatted(b"addi a0, a0"), None);
}

#[test]
fn a_guessed_dialect_stays_a_guess() {
    // RARS expands `mv` otherwise, but only once the dialect is known.
    assert_eq!(formatted(b"mv a0 s0").unwrap(), b"        mv      a0, s0\n");
}
