//! Assembly that calls the small C library.

use std::process::Command;

use libtest_mimic::Trial;

use crate::differential::MACHINES;
use crate::sandbox::{Said, Sandbox};
use crate::support::{self, GCC, QEMU};
use crate::{QEMU_64, trials};

const AR: &str = "riscv64-unknown-elf-ar";

pub fn trials() -> Vec<Trial> {
    let alone = trials![&[];
        output_keeps_its_order_and_survives_a_fault,
        a_teaching_program_may_read_in_both_ways,
        a_program_s_own_routine_wins,
        a_missing_label_is_still_an_error,
        the_checks_know_the_heap,
        freeing_what_is_no_block_ends_the_run,
        what_is_unused_is_not_linked,
    ];
    let with_tools = trials![&[GCC, AR, QEMU, QEMU_64];
        every_dialect_and_host_is_served,
        a_given_library_wins_and_may_use_the_rest,
        sysy_s_routines_follow_each_convention,
        the_standard_is_followed_where_glibc_departs_from_it,
        the_heap_reuses_memory_and_shares_the_break,
    ];
    [alone, with_tools].into_iter().flatten().collect()
}

/// A global `main` that runs `body` and returns 0, with the strings at `text0`, `text1` and so on.
pub fn program(texts: &[&str], body: &str) -> String {
    let data: String =
        (0..).zip(texts).map(|(n, it)| format!("text{n}: .asciz {it:?}\n")).collect();
    let body = body.replace("; ", "\n");
    format!(
        ".data\n{data}.text\n.globl main\nmain:\naddi sp, sp, -16\nsw ra, 0(sp)\nsw s0, 4(sp)\n\
         {body}\nlw ra, 0(sp)\nlw s0, 4(sp)\naddi sp, sp, 16\nli a0, 0\nret\n"
    )
}

/// Has gcc compile `a.c` to `a.s`, so that rvkit sees only assembly.
fn compiled(source: &str, march: &str, abi: &str) -> Sandbox {
    let folder = Sandbox::with(&[("a.c", source)]);
    let mut gcc = Command::new(GCC);
    gcc.args([
        "-S",
        "-w",
        "-fno-builtin",
        "a.c",
        &format!("-march={march}"),
        &format!("-mabi={abi}"),
    ]);
    support::stdout(gcc.current_dir(folder.path(""))).unwrap();
    folder
}

fn output_keeps_its_order_and_survives_a_fault() {
    let body = "la a0, text0; li a1, 1; call printf; \
                li a0, 1; la a1, text1; li a2, 1; li a7, 64; ecall; \
                li a0, 'c'; call putchar; la a0, text2; li a1, 8; call printf";
    let folder = Sandbox::with(&[("a.s", &program(&["a%d", "b", "d%s"], body))]);
    assert_eq!(folder.rvkit("run a.s").expect(139, &["a.s:"]).stdout, "a1bcd");
}

fn a_teaching_program_may_read_in_both_ways() {
    let scan = "la a0, text0; addi a1, sp, 8; call scanf; lw a0, 8(sp); li a7, 1; ecall";
    let body = format!("{scan}; li a7, 5; ecall; li a7, 1; ecall; {scan}");
    let folder = Sandbox::with(&[("a.s", &program(&["%d"], &body))]);
    let ran = support::output(support::rvkit(["run"]).arg(folder.path("a.s")), b"1\n2\n3\n");
    assert_eq!(ran.unwrap().stdout, b"123");
}

fn a_program_s_own_routine_wins() {
    let main = program(
        &["%d\n", "abc"],
        "la a0, text1; call strlen; mv a1, a0; la a0, text0; call printf; la a0, text1; call puts",
    );
    let own = ".globl strlen, putchar\nstrlen: li a0, 99\nputchar: ret\n";
    let folder = Sandbox::with(&[("a.s", &main), ("own.s", own)]);
    assert_eq!(folder.rvkit("run a.s").expect(0, &[]).stdout, "3\nabc\n");
    assert_eq!(folder.rvkit("run a.s own.s").expect(0, &[]).stdout, "99\nabc\n");
}

fn a_missing_label_is_still_an_error() {
    let folder = Sandbox::with(&[
        ("jump.s", "beqz a0, exit\nj exit\nExit: li a7, 10\necall\n"),
        ("a.s", &program(&[], "call strlen")),
        ("private.s", "strlen: ret\n"),
    ]);
    folder.write("tail.s", ".globl main\nmain: li a0, 65\nj putchar\n");
    assert_eq!(folder.rvkit("run tail.s").expect(65, &[]).stdout, "A");
    folder.rvkit("run jump.s").expect(125, &["undefined symbol `exit`", "`Exit`"]);
    folder.rvkit("run a.s private.s").expect(125, &[".globl strlen"]);
    folder.rvkit("run --march rv32i a.s").expect(125, &["needs the M extension"]);
}

fn the_checks_know_the_heap() {
    let cases = [
        ("sw zero, 8(s0)", "heap-bounds"),
        ("mv a0, s0; la a1, text0; call strcpy", "heap-bounds"),
        ("mv a0, s0; call free; sw zero, 0(s0)", "freed"),
        ("mv a0, s0; call free; mv a0, s0; call free", "freed"),
        ("mv a0, s0; call puts", "unset"),
    ];
    for (misuse, rule) in cases {
        let body = format!("li a0, 8; call malloc; mv s0, a0; {misuse}");
        let folder = Sandbox::with(&[("a.s", &program(&["12345678"], &body))]);
        let said = folder.rvkit("run --check a.s");
        assert!(said.status != 0 && said.stderr.contains("a.s:"), "{misuse}: {said:?}");
        let waived = folder.rvkit(&format!("run --check --waive {rule} a.s"));
        assert!(!waived.stderr.contains("a.s:"), "{misuse}: {waived:?}");
    }
}

fn freeing_what_is_no_block_ends_the_run() {
    for misuse in ["mv a0, s0; call free; mv a0, s0", "addi a0, s0, 4", "la a0, text0"] {
        let body = format!("li a0, 8; call malloc; mv s0, a0; {misuse}; call free");
        let folder = Sandbox::with(&[("a.s", &program(&["text"], &body))]);
        folder.rvkit("run a.s").expect(134, &["not in use"]);
    }
}

fn what_is_unused_is_not_linked() {
    let folder = Sandbox::with(&[("a.s", &program(&[], "li a0, 7; call putint"))]);
    let listing = folder.rvkit("disasm a.s").expect(0, &[]).stdout;
    assert!(listing.contains("putint:") && !listing.contains("format"), "{listing}");
}

fn every_dialect_and_host_is_served() {
    // The stack is left unaligned, and a pair of registers must still start at an even one.
    let body = "addi sp, sp, -4; li a0, 5000000; call malloc; mv s0, a0; la a1, text1; call strcpy; \
                la a0, text0; li a2, -1; li a3, 1; mv a4, s0; call printf";
    let exits = [
        ("gnu", "li a0, 0; li a7, 93"),
        ("rars", "li a7, 10"),
        ("ripes", "li a7, 10"),
        ("venus", "li a0, 10"),
    ];
    for (dialect, exit) in exits {
        let text = program(&["%lld %s\n", "ok"], &format!("{body}; {exit}; ecall"));
        let folder = Sandbox::with(&[("a.s", &text)]);
        let expected = "8589934591 ok\n";
        assert_eq!(
            folder.rvkit(&format!("run --dialect {dialect} a.s")).expect(0, &[]).stdout,
            expected
        );
        for target in ["linux", "bare"] {
            folder
                .rvkit(&format!("build --dialect {dialect} --target {target} a.s -o a"))
                .expect(0, &[]);
            assert_eq!(folder.rvkit("run a").expect(0, &[]).stdout, expected);
            let on_qemu = Said::by(Command::new(QEMU).arg(folder.path("a")), "");
            assert_eq!(on_qemu.expect(0, &[]).stdout, expected, "{dialect} {target}");
        }
    }
}

fn a_given_library_wins_and_may_use_the_rest() {
    let library = ".data\nform: .asciz \"<%d>\"\n.text\n.globl putint\n\
                   putint: mv a1, a0\nla a0, form\ntail printf\n";
    let folder =
        Sandbox::with(&[("a.s", &program(&[], "li a0, 7; call putint")), ("lib.s", library)]);
    folder.rvkit("build -c lib.s").expect(0, &[]);
    support::stdout(Command::new(AR).args(["rcs", "lib.a", "lib.o"]).current_dir(folder.path("")))
        .unwrap();
    assert_eq!(folder.rvkit("run a.s lib.a").expect(0, &[]).stdout, "<7>");
}

fn sysy_s_routines_follow_each_convention() {
    let source = "float getfloat(void); void putfloat(float); int a[9]; float f[9];
        int main() {
            starttime();
            putint(getint()); putch(getch()); putint(getint()); putch(10);
            putarray(getarray(a), a);
            putfloat(getfloat()); putch(10);
            putfarray(getfarray(f), f);
            stoptime(); _sysy_starttime(3); _sysy_stoptime(4);
            putf(\"%d %s\", getch(), \"end\");
            return getch();
        }";
    let input = " -2147483648,+12\n3 1 -2 3\n0x1.8p1\n5 0.1 -0 1e-45 inf 16777217\n";
    let expected = "-2147483648,12\n3: 1 -2 3\n0x1.8p+1\n\
                    5: 0x1.99999ap-4 -0x0p+0 0x1p-149 inf 0x1p+24\n10 end";
    for (abi, march, qemu) in MACHINES {
        let folder = compiled(source, march, abi);
        folder.rvkit("build a.s -o a").expect(0, &[]);
        let mut on_qemu = Command::new(qemu);
        on_qemu.arg(folder.path("a"));
        for mut command in [folder.command("run --check a"), on_qemu] {
            let said = Said::by(&mut command, input)
                .expect(255, &["Timer@0003-0004: 0H-0M-", "TOTAL: 0H"]);
            assert_eq!(said.stdout, expected, "{abi}");
        }
    }
}

fn the_standard_is_followed_where_glibc_departs_from_it() {
    let source = r#"extern void *stdin, *stdout, *stderr;
        int printf(const char *, ...);
        int main() {
            float f; int i; char text[9] = ""; void *p = text;
            printf("%d %d ", sscanf("100ergs", "%f", &f), sscanf("0xg", "%x", &i));
            printf("%d %d ", sscanf("ab", "%3c", text), sscanf("nan(1a)z", "%f%c", &f, text));
            printf("%d ", sscanf("(nil)", "%p", &p) + !p);
            printf("%#g %d ", 999999.5, printf("%lc", 0xe9));
            while (fgets(text, 4, stdin)) { fputs(text, stdout); fputc('|', stdout); }
            fprintf(stderr, "%d", fwrite("abcd", 2, 2, stdout));
            exit(fflush(stdout) + 3);
        }"#;
    let said = Said::by(&mut compiled(source, "rv32im", "ilp32").command("run a.s"), "12345\n6");
    assert_eq!(said.expect(3, &["2"]).stdout, "0 0 0 2 2 1.00000e+06 -1 123|45\n|6|abcd");
}

fn the_heap_reuses_memory_and_shares_the_break() {
    let source = r#"char *malloc(), *calloc(), *realloc(), *small[4000];
        char *brk(char *end) {
            register char *a0 asm("a0") = end;
            asm volatile("li a7, 214; ecall" : "+r"(a0) : : "a7");
            return a0;
        }
        int main() {
            if (malloc(-1l) || malloc(9l << 20) || calloc(-1l, 2l) || !malloc(0l)) return 1;
            for (int round = 0; round < 20; round++) {
                for (int i = 0; i < 4000; i++) if (!(small[i] = malloc(1000l + round))) return 2;
                char *pin = malloc(1l), *grown = 0, *own = brk(0);
                memset(own, 7, brk(own + 100) - own);
                for (int i = 0; i < 4000; i++) free(small[i * 7 % 4000]);
                for (long size = 1; size < 2000000; size += 20000) {
                    if (!(grown = realloc(grown, size))) return 3;
                }
                free(grown);
                free(pin);
                if (own[0] != 7 || own[99] != 7) return 4;
            }
            return 0;
        }"#;
    for (march, abi) in [("rv32im", "ilp32"), ("rv64im", "lp64")] {
        compiled(source, march, abi).rvkit("run --max-memory 8M a.s").expect(0, &[]);
    }
}
