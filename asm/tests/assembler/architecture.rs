//! Widths, extensions, compression and calling conventions.

use rvkit_asm::{Input, LinkOptions, Object, Options, assemble_str, assemble_str_at, link};
use rvkit_isa::{Dialect, Xlen};
use rvkit_source::Severity;

use crate::{Built, build, build_as, build_with, gnu};

const RVC: u32 = 1;

fn under(march: &str, dialect: Dialect, source: &str) -> Built {
    let (march, dialect) = (Some(march.parse().unwrap()), Some(dialect));
    build_with(Options { march, dialect, ..Options::default() }, source)
}

#[test]
fn with_nothing_named_any_scalar_instruction_is_allowed_and_none_is_shortened() {
    let built = gnu("mv a0, a1\nsext.b a0, a0\nclz a0, a0\nczero.nez a0, a1, a2\nfmv.d f0, f1");
    let code = built.code();
    assert_eq!(code[..3], ["addi a0, a1, 0", "slli a0, a0, 24", "srai a0, a0, 24"]);
    assert_eq!(code[3..], ["clz a0, a0", "czero.nez a0, a1, a2", "fsgnj.d ft0, ft1, ft1"]);
    assert_eq!(built.file().header.e_flags & RVC, 0);
    gnu("vid.v v1").assert_refused("--march rv32im_zve32x");
}

#[test]
fn a_compressed_mnemonic_sets_the_flag_and_compresses_nothing_else() {
    for first in ["c.li a0, 1", ".insn 0x4505"] {
        let built = gnu(format!("{first}\nli a0, 1\nc.nop"));
        assert_eq!(built.code()[..2], ["c: addi a0, zero, 1", "addi a0, zero, 1"]);
        assert_eq!(built.file().header.e_flags & RVC, RVC);
    }
}

/// GNU as 2.40 has no Zicond to compare with, so these are the fields that its specification gives.
#[test]
fn zicond_has_its_specified_encodings() {
    let by_fields = gnu(".insn r OP, 5, 7, a0, a1, a2\n.insn r OP, 7, 7, t0, t1, t2");
    assert_eq!(by_fields.code(), ["czero.eqz a0, a1, a2", "czero.nez t0, t1, t2"]);
}

#[test]
fn directives_bind() {
    for directive in [".option arch, rv32i", ".option arch, -m", ".attribute 5, \"rv32e1p9\""] {
        gnu(format!("{directive}\nmul a0, a0, a0")).assert_refused("the M extension");
        gnu(format!("{directive}\n.option arch, +m, +zicbom\nmul a0, a0, a0")).bytes();
        gnu(format!(".option push\n{directive}\n.option pop\nmul a0, a0, a0")).bytes();
        gnu(format!("{directive}\ncsrr a0, cycle\nfence.i\nmret")).bytes();
    }
    gnu(".option norvc\nc.nop").assert_refused("the C extension");
}

#[test]
fn march_is_a_ceiling() {
    let under = |source| under("rv32i", Dialect::Gnu, source);
    under(".option arch, +m\nmul a0, a0, a0").assert_refused("--march rv32im");
    under("frcsr a0\nfmv.s f0, f1").assert_refused("the F extension");
    under(".attribute arch, \"rv64i\"").assert_refused("asks for RV64");
    under("ld a0, 0(sp)").assert_refused("`ld` is an RV64 instruction");
    assert_eq!(under(".attribute arch, \"rv32gc\"\nnop").code(), ["addi zero, zero, 0"]);
}

#[test]
fn the_teaching_tools_compress_nothing() {
    assert_eq!(under("rv32gc", Dialect::Rars, "li a0, 1").code(), ["addi a0, zero, 1"]);
}

#[test]
fn calls_shrink_to_two_bytes_within_reach() {
    let source = "near: call near\ntail near\ncall far\n.zero 2048\nfar: ret";
    let code = |march| under(march, Dialect::Gnu, source).code();
    assert_eq!(code("rv32ic")[..3], ["c: jal ra, .+0", "c: jal zero, .-2", "jal ra, .+2052"]);
    assert_eq!(code("rv64ic")[..2], ["jal ra, .+0", "c: jal zero, .-4"]);
}

#[test]
fn an_rv64_instruction_widens_every_file_with_a_note() {
    let built = gnu("li a0, 1 << 32\nslli a0, a0, 40\n--- other.s\nzext.w a0, a0\nld a0, (sp)");
    assert!(built.file().is_64);
    assert_eq!(built.code()[..3], ["addiw a0, zero, 1", "slli a0, a0, 32", "slli a0, a0, 40"]);
    let severities: Vec<_> = built.diagnostics.iter().map(|it| it.severity).collect();
    assert_eq!(severities, [Severity::Note]);
    assert!(built.messages.contains("other.s:1:1"), "{}", built.messages);

    let declared = gnu(".attribute arch, \"rv64i2p1\"\nld a0, (sp)");
    assert!(declared.file().is_64 && declared.messages.is_empty());
}

#[test]
fn the_width_stays_where_it_is_fixed() {
    const WIDE: &str = "ld a0, 0(sp)";
    for dialect in [Dialect::Venus, Dialect::Venus164, Dialect::Riscemu] {
        build_as(Some(dialect), WIDE).assert_refused("has only RV32");
        under("rv64i", dialect, "nop").assert_refused("has only RV32");
    }
    let narrow = Options { xlen: Some(Xlen::Rv32), ..Options::default() };
    build_with(narrow, WIDE).assert_refused("the program is RV32");
    gnu(format!(".option arch, rv32i\n{WIDE}")).assert_refused("the program is RV32");
    gnu(format!(".option arch, rv32i\n--- b.s\n{WIDE}")).assert_refused("the program is RV64");
    gnu(format!("{WIDE}\nc.jal .+2")).assert_refused("is an RV32 instruction");
}

#[test]
fn li_loads_a_wide_constant_that_is_defined_later() {
    for value in ["5", "0x7fffffff", "0x80000000", "0x123456789abcdef0", "-1 << 63"] {
        let code = |source: String| under("rv64i", Dialect::Gnu, &source).code();
        assert_eq!(code(format!("li a0, N\nN = {value}")), code(format!("li a0, {value}")));
    }
}

#[test]
fn rars_and_ripes_read_eight_hex_digits_as_a_signed_word() {
    for dialect in [Dialect::Rars, Dialect::Ripes] {
        let code = under("rv64i", dialect, "li a0, 0xffffffff\nandi a0, a0, 0xfffffff0").code();
        assert_eq!(code, ["addi a0, zero, -1", "andi a0, a0, -16"]);
    }
    assert_eq!(under("rv64i", Dialect::Rars, "li a0, 0x0ffffffff").code().len(), 8);
    let dword =
        |dialect| build_as(Some(dialect), "nop\n.data\n.dword 0x80000000").section(".data")[7];
    assert_eq!([Dialect::Rars, Dialect::Ripes, Dialect::Gnu].map(dword), [0xff, 0, 0]);
    build("ld a0, (sp)\nli a0, 0xffffffff").assert_refused("two meanings");
}

#[test]
fn ripes_spells_compressed_instructions_its_own_way() {
    let ripes = "c.addi16sp 496\nc.addi4spn a0, 8\nc.lw a0, a1, 4\nc.swsp a0, 12\nc.lui s0, -4096";
    let usual = "c.addi16sp sp, 496\nc.addi4spn a0, sp, 8\nc.lw a0, 4(a1)\nc.swsp a0, 12(sp)\n\
                 c.lui s0, 0xfffff";
    assert_eq!(build_as(Some(Dialect::Ripes), ripes).code(), gnu(usual).code());
}

/// Ripes's own tests of doubles have this line.
#[test]
fn ripes_aligns_to_a_multiple_of_three() {
    let built = build_as(Some(Dialect::Ripes), "nop\n.data\n.word 1\n.align 3\n.double 1");
    assert_eq!(built.section(".data").len(), 6 + 8);
}

#[test]
fn each_tool_reads_floats_its_own_way() {
    let bits = |dialect, value| {
        let built = build_as(Some(dialect), format!("nop\n.data\n.float {value}"));
        u32::from_le_bytes(built.section(".data").try_into().unwrap())
    };
    // Just above a tie between two floats, and exactly the tie as a double.
    const NEAR_TIE: &str = "1.00000005960464478";
    assert_eq!(bits(Dialect::Gnu, NEAR_TIE), 0x3f80_0001);
    assert_eq!(bits(Dialect::Rars, NEAR_TIE), 0x3f80_0000);
    assert_eq!(bits(Dialect::Rars, "NaN"), 0x7fc0_0000);
    assert_eq!(bits(Dialect::Rars, "-Inf"), 0xff80_0000);
    assert_eq!(bits(Dialect::Rars, "1.5f"), 0x3fc0_0000);
    assert_eq!(bits(Dialect::Venus, "0x7f800001"), 0x7f80_0001);
}

#[test]
fn rars_loads_a_float_through_a_spare_register() {
    let built = build_as(Some(Dialect::Rars), "flw f1, 0x10010004, t3\nfld f1, -8\nfsw f1, (t2)");
    let expected = ["lui t3, 0x10010", "flw ft1, 4(t3)", "fld ft1, -8(zero)", "fsw ft1, 0(t2)"];
    assert_eq!(built.code(), expected);
}

#[test]
fn a_list_in_rars_may_go_on_with_a_label_that_zbb_has_as_a_mnemonic() {
    let built = build_as(Some(Dialect::Rars), "nop\n.data\nmax: .word 1\nmax, max");
    assert_eq!(built.section(".data").len(), 12);
}

fn link_error(objects: Vec<Object>, base: Option<u32>) -> Option<String> {
    let inputs = objects.into_iter().map(Input::from).collect();
    let linked = link(inputs, &LinkOptions { base, ..LinkOptions::default() });
    linked.err().map(|errors| errors[0].message.clone())
}

#[test]
fn objects_of_two_widths_or_conventions_are_refused() {
    let stored = |name, source| {
        Object::read(name, &assemble_str(name, source).unwrap().write(true).unwrap()).unwrap()
    };
    let (soft, hard) = (stored("a.o", "nop"), stored("b.o", "fmv.d f0, f1"));
    let (data, source) = (stored("c.o", ".data\n.word 1"), assemble_str("d.s", "nop").unwrap());
    assert_eq!(link_error(vec![source, data, hard.clone()], None), None);
    assert_eq!(
        link_error(vec![soft.clone(), hard], None).unwrap(),
        "a.o follows the ilp32 calling convention, and b.o ilp32d"
    );
    let wide = assemble_str_at("e.s", "nop", Xlen::Rv64).unwrap();
    assert_eq!(
        link_error(vec![soft, wide], None).unwrap(),
        "a.o is RV32 code, and e.s is RV64 code"
    );
}

#[test]
fn on_rv64_an_upper_part_reaches_2_gib() {
    let error = |source| {
        link_error(vec![assemble_str_at("a.s", source, Xlen::Rv64).unwrap()], Some(0x9000_0000))
    };
    assert!(error("x: lui a0, %hi(x)").unwrap().contains("-mcmodel=medany"));
    assert_eq!(error(".weak absent\nx: la a0, x\nla a0, absent\ncall absent"), None);
}
