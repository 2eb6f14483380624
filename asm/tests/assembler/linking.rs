//! Relaxation, symbol resolution and the dropping of sections.

use crate::gnu;

#[test]
fn a_branch_is_lengthened_only_past_its_reach() {
    let first =
        |gap: u32| gnu(format!("beq a0, a1, far\n.zero {gap}\nfar: nop")).code()[..2].to_vec();
    assert_eq!(first(4088), ["beq a0, a1, .+4092", "0x0"]);
    assert_eq!(first(4092), ["bne a0, a1, .+8", "jal zero, .+4096"]);
}

#[test]
fn a_chain_of_branches_that_push_each_other_settles() {
    let mut source = String::new();
    for index in 0..300 {
        source += &format!(
            "beqz a0, end{index}\n.zero 2040\nend{}:\n.zero {}\n",
            index - 1,
            if index == 299 { 4096 } else { 4 }
        );
    }
    let code = gnu(source.replace("end-1", "before") + "end299: nop").code();
    assert_eq!(code.iter().filter(|line| line.starts_with("bne a0, zero, .+8")).count(), 300);
}

#[test]
fn a_call_is_shortened_if_a_jump_reaches() {
    let first = |source: &str| gnu(source).code().swap_remove(0);
    assert_eq!(first("call f\n.zero 0xffff8\nf: ret"), "jal ra, .+1048572");
    assert_eq!(first("call f\n.zero 0xffffc\nf: ret"), "auipc ra, 0x100");
    assert_eq!(first(".option norelax\ntail f\nf: ret"), "auipc t1, 0x0");
}

#[test]
fn gp_is_used_only_by_a_program_that_sets_it() {
    let rest = "lw a0, x\nsw a0, x, t0\n.data\nx: .word 1";
    assert_eq!(gnu(rest).code()[0], "auipc a0, 0x1");
    let code = gnu(format!("la gp, __global_pointer$\n{rest}")).code();
    assert_eq!(code[2..], ["lw a0, -2048(gp)", "sw a0, -2048(gp)"]);
    assert_eq!(gnu(format!("la t1, __global_pointer$\n{rest}")).code()[2], "auipc a0, 0x1");
    assert_eq!(
        gnu(format!("la sp, x\nla gp, __global_pointer$\n{rest}")).code()[0],
        "auipc sp, 0x1"
    );
    let unreached = format!("{rest}\n.section .text.unused\nla gp, __global_pointer$");
    assert_eq!(gnu(unreached).code()[0], "auipc a0, 0x1");
}

#[test]
fn distances_and_padding_follow_the_final_sizes() {
    let built = gnu(
        "a: call b\n.balign 16\nb: li a0, (c - a) / 4\n.org 32\nc: .size a, b - a\n.data\n.word b - a\n.uleb128 (c - a) * 8",
    );
    assert_eq!(built.code()[4], "addi a0, zero, 8");
    assert_eq!(built.section(".data"), [16, 0, 0, 0, 0x80, 2]);
}

#[test]
fn sections_that_nothing_reaches_are_dropped() {
    let built = gnu(
        "call a\n.section .text.a\na: la a0, d\n.section .text.b\nb: call missing\n.section .data.d\nd: .word 1\n.section .data.e,\"awR\"\ne: .word 2",
    );
    assert_eq!(
        ["a", "b", "d", "e"].map(|name| built.symbol(name).is_some()),
        [true, false, true, true]
    );
}

#[test]
fn a_strong_definition_wins_over_weak_and_common_ones() {
    let built = gnu("
        .weak f, absent
        .comm small, 4
        .comm set, 4
        f: nop
        .data
        .word absent, f, set, small, _end - small, size
--- other.s
        .globl f, set, size
        .comm small, 64
        f: ret
        .data
        set: .word 7
        .set size, last - f
        .text
        call f
        last:");
    let words = [0, 0x1_0004, 0x1_1018, 0x1_1020, 64, 8, 7];
    assert_eq!(built.section(".data"), words.map(u32::to_le_bytes).concat());
}

#[test]
fn a_section_that_c_can_name_has_bounds() {
    let built = gnu(
        "nop\n.data\n.word __stop_list - __start_list\n.section list, \"a\"\n.word 1\n--- other.s\n.section list, \"a\"\n.word 2",
    );
    assert_eq!(built.section(".data"), [8, 0, 0, 0]);
}

#[test]
fn an_include_is_sought_beside_its_file_first() {
    let built = gnu(
        ".include \"sub/a.inc\"\n--- sub/a.inc\n.include \"b.inc\"\n.incbin \"c.bin\", 1, 4\n--- sub/b.inc\nret\n--- lib/b.inc\nnop\n--- lib/c.bin\n-abcde",
    );
    assert_eq!(built.section(".text"), b"\x67\x80\0\0abcd");
}

#[test]
fn subsections_lie_in_the_order_of_their_numbers() {
    let built = gnu(
        "nop\n.data 2\nc: .byte 3\n.section .data.x,\"awR\"\n.byte 4\n.data 1\n.byte 2\n.data\n.byte 1",
    );
    assert_eq!(built.section(".data"), [1, 2, 3, 4]);
    assert_eq!(built.symbol("c"), Some(0x1_1002));
}

#[test]
fn only_the_first_copy_of_a_comdat_group_counts() {
    let copy = ".section .text.f, \"axG\", @progbits, f, comdat\n.globl f\nf: ret\n\
                .section .init_array, \"awG\", @init_array, f, comdat\n.word f\n";
    let built = gnu(format!("{copy}--- other.s\n{copy}.section .init_array\n.word 7\n.text\nj f"));
    assert_eq!(built.code(), ["jalr zero, 0(ra)", "jal zero, .-4"]);
    assert_eq!(built.section(".init_array"), [0x1_0000, 7].map(u32::to_le_bytes).concat());
}

#[test]
fn reloc_patches_the_bytes_that_it_names() {
    let built = gnu(
        ".reloc ., R_RISCV_JAL, f\n.word 0x6f\n1: .word 0\n.reloc 1b, R_RISCV_32, f + 1\nf: ret",
    );
    assert_eq!(built.code()[0], "jal zero, .+8");
    assert_eq!(built.section(".text")[4..8], 0x10009u32.to_le_bytes());
    gnu("1: call 1b\n.reloc 1b, R_RISCV_NONE").assert_refused("only at `.`");
    gnu(".reloc ., R_RISCV_ALIGN, 4").assert_refused("expected a relocation");
}
