//! Damaged source and damaged objects get an answer, never a panic.

use std::ops::Range;

use fastrand::Rng;
use rvkit_asm::{LinkOptions, Object, assemble_str, disassemble, link};
use rvkit_isa::Dialect;
use rvkit_isa::testing::seeds;

use crate::build_as;
use crate::format::formatted;

const LINES: &str = r#"_start: la gp, __global_pointer$
a: b: call a
1: beq a0, a1, 1f; j 1b
lw a0, %lo(d+4)(a1) /* note */
sw a0, d, t0 # note
2: auipc a0, %pcrel_hi(d)
lw a0, %pcrel_lo(2b)(a0)
li a0, (b - a) / 4 + 'x'
addi a0 a0 N
jalr ra, 4(t0)
csrrw a0, mtvec, 3
.insn i 0x13, 0, a0, a0, 1
.insn cb C1, 6, a0, a
.insn cl 0, 2, a0, 4(a1)
.insn 2, 0x4501
.option rvc
.option arch, rv64gc, -d
.attribute arch, "rv32imafc"
c.lw a0, 4(a1); c.beqz a0, b
c.lui a0, 1; c.addi16sp 16; c.j .+2
ld a0, d; li a0, N << 40
fld fa0, d, t0; fcvt.w.d a0, fa0, rtz
d: .word 1, a, 0:3
.data
.text 4
.bss
.section .tdata, "awT", @progbits
.string "a\0\x41\u0041" "b"
.float 1.5
.reloc ., R_RISCV_CALL, a
.reloc 2b + 1, R_RISCV_PCREL_LO12_I, 2b
.section .text.g, "axG", @progbits, g, comdat
.subsection 2
.uleb128 b - a
.space N, 1
.org 64
.balign 8, 0, 4
.set N, N + 1
N = 3
.eqv R t0
.comm c, 4, 4
.weak a
.size a, . - a
.macro m x, y=1
.macro m(%x)
li \x, \y\()\@
m(a0)
m a0, y=2
.endm
.end_macro
.exitm
.rept 2
.irp x, 1, 2
.irpc x, ab
.endr
.if N > 1
.else
.endif
#define N 4
#if N
#else
#endif
.file 1 "a" "b"
.loc 1 2 3 view v
.cfi_startproc
.cfi_offset ra, -4
.cfi_endproc
ecall"#;

const QUICK: Range<u64> = 0..1500;

fn damaged_source(rng: &mut Rng) -> Vec<u8> {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "'", "\"", "\\", "(", ")", ",", ":", ";", "%", "/*", "-", ".", " ", "=", "@", "\n", "0", "-1",
        "0x7fffffffffffffff", "4294967295", "\u{e9}",
    ];
    let lines: Vec<&str> = LINES.lines().collect();
    let chosen: Vec<&str> = (0..rng.usize(1..8)).map(|_| lines[rng.usize(..lines.len())]).collect();
    let mut text = chosen.join("\n").into_bytes();
    for _ in 0..rng.u32(..3) {
        let start = rng.usize(..=text.len());
        let end = text.len().min(start + [0, 1, 3, 1000][rng.usize(..4)]);
        text.splice(start..end, PIECES[rng.usize(..PIECES.len())].bytes());
    }
    text
}

#[test]
fn source() {
    for seed in seeds(QUICK) {
        let mut rng = Rng::with_seed(seed);
        let text = damaged_source(&mut rng);
        let dialect = Dialect::ALL.get(rng.usize(..8)).copied();
        let outcome = std::panic::catch_unwind(|| {
            let built = build_as(dialect, &text);
            assert!(built.elf.is_some() || built.messages.contains("error"));
            if let Ok(object) = assemble_str("main.s", &String::from_utf8_lossy(&text))
                && let Ok(bytes) = object.write(true)
            {
                disassemble(&bytes).unwrap();
            }
            if let Some(once) = formatted(&text) {
                assert_eq!(
                    formatted(&once).map(|twice| twice.escape_ascii().to_string()),
                    Some(once.escape_ascii().to_string())
                );
            }
        });
        assert!(outcome.is_ok(), "seed {seed}, {dialect:?}:\n{}", String::from_utf8_lossy(&text));
    }
}

#[test]
fn objects() {
    for arch in ["rv32i", "rv64ic"] {
        damage_object(arch);
    }
}

fn damage_object(arch: &str) {
    let source = ".globl _start\n.comm c, 4\n_start: call f\nla a0, d\nlui a0, %hi(c)\nbeqz a0, f\n.data\nd: .word f, d - f\n.section .text.f\nf: ret";
    let source = format!(".attribute arch, \"{arch}\"\n{source}");
    let whole = assemble_str("main.s", &source).unwrap().write(false).unwrap();
    let mut linked = 0;
    for seed in seeds(QUICK) {
        let (mut rng, mut bytes) = (Rng::with_seed(seed), whole.clone());
        for _ in 0..rng.u32(1..4) {
            bytes[rng.usize(..whole.len())] = [0, 1, 43, 51, 0xff, rng.u8(..)][rng.usize(..6)];
        }
        let _ = disassemble(&bytes);
        let object = Object::read("main.o", &bytes);
        linked += u64::from(
            object.is_ok_and(|object| link(vec![object.into()], &LinkOptions::default()).is_ok()),
        );
    }
    assert!((1..seeds(QUICK).count() as u64).contains(&linked));
}
